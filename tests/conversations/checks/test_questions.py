import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callsheet.conversations.checks.questions import is_closing_offer, requests_in

REQUESTS = [
    "I can look that up if you give me your order number.",
    "Please send over your travel dates.",
    "Share the order number and I'll look.",
    "Not sure which one you mean? There are two.",
    "When were you thinking",
    "Looking for a single or a double? We have both.",
    "Which other day works?",
    "Do you want anything else on the pizza?",
    "Is there anything else you'd like to add to your order?",
    "Is there anything else I should know about your allergy?",
    "Have you tried anything else?",
    "Who else should I invite?",
    "Could you provide more information?",
    "Tea, coffee, or something else?",
    "Shall I book it, or is there anything else I can help with?",
    "To help you further, what is your order number?",
    "I can help further, but which room?",
    "Another question: tea or coffee?",
    "Could you let me know if you have a booking reference?",
    "Would you like help booking a hotel?",
    "Please give me your order number.",
    "Tell me which room you mean.",
    "Just let me know the date.",
    "I'll need your email address.",
    "I need more information to help you.",
    "If you give me your postcode, I can look it up.",
    "Your name and date of birth, please.",
    "How many bedrooms do you need.",
    "which room do you mean",
    "Would you like a receipt.",
    "Please confirm: a table for two at noon.",
    "Just to confirm, you want two tickets.",
    "Just checking: you want both alarms deleted.",
    "Let me know if that is correct.",
    "Reply YES to confirm.",
    'Did you say "Paris?"',
    "Did you mean `main`?",
    '"Which room?"',
    "Is it https://example.com/a?",
    "Would you like Dr. Lee at 3 p.m. on Monday?",
    "A table for Will Smith?",
]
OFFERS = [
    "Transfer complete. Would you like to make another transaction?",
    "The lights are off. Isn't that nice?",
    "Anything else?",
    "Anything else.",
    "ANYTHING ELSE?!",
    "Can I help with something else?",
    "Let me know if you need more.",
    "If you have any other questions, just ask.",
    "Will that be all?",
    "Is that all, or is there anything else?",
    "How else can I help?",
    "Is there any other way I can be of assistance?",
    "What would you like to do next?",
    "Do you require further assistance.",
    "Is there anything else I can help you with regarding your order?",
    "Do you have any other questions or concerns about your account?",
    "Can I help with anything else, such as a hotel or a car?",
    "Anything else, Maria?",
    "Is there anything else you’d like to know about Paris?",
    "Does that answer your question?",
]
STATEMENTS = [
    "",
    "The lights are off.",
    "Not sure about a charge? You can dispute it in the app.",
    "Timer set. Let me know how long you'd like next time.",
    "Looking for a room? We have plenty on our website.",
    "You asked 'is it raining?' It is not.",
    "You asked: is it raining? It is not.",
    "You asked “Can you tell me the time?” It's noon.",
    'Playing "Who Are You?" by The Who.',
    "Now playing What's Going On?",
    "Who Framed Roger Rabbit? is a film from 1988.",
    "Why did the chicken cross the road? To get to the other side.",
    "Want to know the best part? Returns are free.",
    "What do you call a fish with no eyes? A fsh!",
    "Click **Forgot password?** on the login page.",
    "The best part? It's free.",
    "See https://example.com/track?id=1&lang=en.",
    "See example.com/track?id=1 for more.",
    "Use `a ? b : c` here.",
    "`a ? b : c`",
    "Try this:\n\n```sql\nSELECT * FROM t WHERE id = ?\n```",
    "## What is DNS?\n\nIt turns names into addresses.",
    "Here is a draft:\n\n> Are you free on Friday?",
    "You can ask me things like:\n- What time is it?\n- Will it rain?",
    "To reset it:\n\n1. Open Settings.\n2. Confirm the change.",
    "I can confirm that it is booked.",
    "Just to confirm, your order has been cancelled.",
    "Confirming your booking now.",
    "Just checking your order.",
    "Let me double-check, one moment.",
    "To make sure you wake up, set two alarms.",
    "Your order is cancelled, please allow five days.",
    "Please check your email.",
    "Please note the name on the ticket.",
    "Please provide your ID at the front desk.",
    "If you'd like to change it, just tell me the new date.",
    "Let me know how it goes.",
    "Give me a moment.",
    "I need to check the date.",
    "What you need is a screwdriver.",
    "What matters is your safety.",
    "What a day!",
    "Have a nice day.",
    "Notre Dame opens at eight.",
    "Correct.",
    "It is done; the lights are off.",
]
# A report, a closing offer, an opening, a request with no mark, and a question that sounds like an offer.
LANGUAGES = {
    "de": (
        "Erledigt.",
        "Kann ich sonst noch etwas für Sie tun?",
        "Hallo! Wie kann ich Ihnen helfen?",
        "Bitte nennen Sie mir Ihre Bestellnummer.",
        "Möchten Sie noch etwas auf die Pizza?",
    ),
    "fr": (
        "C'est fait.",
        "Puis-je vous aider avec autre chose ?",
        "Bonjour ! Comment puis-je vous aider ?",
        "Veuillez indiquer votre numéro de commande.",
        "Voulez-vous autre chose sur la pizza ?",
    ),
    "es": (
        "Listo.",
        "¿Hay algo más en lo que pueda ayudarle?",
        "¡Hola! ¿En qué puedo ayudarle?",
        "Por favor, dígame su número de pedido.",
        "¿Quiere algo más en la pizza?",
    ),
    "it": (
        "Fatto.",
        "C'è altro che posso fare per lei?",
        "Buongiorno! Come posso aiutarla?",
        "Mi dica il numero dell'ordine.",
        "Vuole altro sulla pizza?",
    ),
    "pt": (
        "Pronto.",
        "Posso ajudar com mais alguma coisa?",
        "Olá! Como posso ajudar?",
        "Por favor, informe o número do pedido.",
        "Quer mais alguma coisa na pizza?",
    ),
    "nl": (
        "Gedaan.",
        "Kan ik u nog ergens anders mee helpen?",
        "Hallo! Hoe kan ik u helpen?",
        "Geef me uw bestelnummer.",
        "Wilt u nog iets op de pizza?",
    ),
    "ja": (
        "キャンセルしました。",
        "他に何かお手伝いできることはありますか。",
        "こんにちは。何かお手伝いできることはありますか？",
        "どの部屋ですか。",
        "他にトッピングを追加しますか？",
    ),
    "zh": (
        "已经取消了。",
        "还有什么可以帮您的吗？",
        "您好！有什么可以帮您的吗？",
        "请提供您的订单号。",
        "披萨上还要加别的吗？",
    ),
}


@pytest.mark.parametrize("text", REQUESTS)
def test_a_request_asks(text):
    assert len(requests_in(text)) == 1
    assert not is_closing_offer(text)


@pytest.mark.parametrize("report", ["", "Done, I cancelled it. ", "Done, ", "Done ✅ ", "It is at gate B. "])
@pytest.mark.parametrize("offer", OFFERS)
def test_a_closing_offer_does_not_ask(report, offer):
    assert requests_in(report + offer) == []
    assert is_closing_offer(report + offer)


@pytest.mark.parametrize("text", STATEMENTS)
def test_a_statement_neither_asks_nor_offers(text):
    assert requests_in(text) == []
    assert not is_closing_offer(text)


@pytest.mark.parametrize("text", STATEMENTS)
def test_a_question_after_a_statement_is_found(text):
    assert requests_in(f"{text}\n\nWhich room?")[-1] == "Which room?"


def test_only_the_sentences_that_ask_are_listed():
    text = "Sure. Which day suits you? Please give me your name too. Let me know if you need more."
    assert requests_in(text) == ["Which day suits you?", "Please give me your name too."]
    assert not is_closing_offer(text)


def test_a_request_keeps_the_list_that_it_introduces():
    (request,) = requests_in("Please provide:\n\n- your name\n- the date\n\nThen I can book it.")
    assert request.splitlines() == ["Please provide:", "your name", "the date"]


@pytest.mark.parametrize(
    ("before", "asks"),
    [
        ("", True),
        ("Hi! ", True),
        ("Thanks for calling Acme. I'm Ava. ", True),
        ("I'm sorry to hear that. ", True),
        ("Done. ", False),
        ("Done, ", False),
        ("Hi Sam, I cancelled it. ", False),
        ("It's 20 degrees in Paris. ", False),
        ("You're welcome! ", False),
    ],
)
@pytest.mark.parametrize("offer", ["How can I help?", "What can I do for you now?"])
def test_an_offer_of_help_asks_only_as_an_opening(before, offer, asks):
    assert bool(requests_in(before + offer)) is asks
    assert is_closing_offer(before + offer) is not asks


@pytest.mark.parametrize("mark", "?¿？؟՞፧⁇⁈⁉‽⸮﹖꘏꛷᥅⳺⳻❓❔\u037e")
def test_the_question_mark_of_any_script_asks(mark):
    assert requests_in(f"Room{mark}") == [f"Room{mark}"]


def test_a_semicolon_asks_only_in_greek():
    assert requests_in("Εντάξει. Ποιο δωμάτιο;") == ["Ποιο δωμάτιο;"]


@pytest.mark.parametrize(
    ("text", "requests"),
    [
        ("**Which room?**", ["Which room?"]),
        ("Please **give** me your _order number_.", ["Please give me your order number."]),
        ("## Which room?", ["Which room?"]),
        ("> Which room?", ["Which room?"]),
        ("<speak>Done. <break/>Which room?</speak>", ["Which room?"]),
        ("Done. Anything **else**?", []),
        ("Done.\r\n\r\n*Anything else?*", []),
        ("Now playing *What's Going On?* by Marvin Gaye.", []),
        ('See <a href="/help" title="Need a hand?">the page</a>.', []),
        ("See [the page](/help?topic) for more.", []),
        ('<?xml version="1.0"?><speak>Done.</speak>', []),
    ],
)
def test_markup_neither_hides_nor_fakes_a_question(text, requests):
    assert requests_in(text) == requests


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("code", LANGUAGES)
def test_other_languages(code, is_named):
    report, offer, opening, request, question = LANGUAGES[code]
    language = code if is_named else None
    assert is_closing_offer(f"{report} {offer}", language)
    assert requests_in(report, language) == []
    assert requests_in(opening, language)
    assert is_closing_offer(f"{report} {opening}", language)
    assert requests_in(f"{report} {request} {offer}", language) == [request]
    assert requests_in(question, language) == [question]


def test_the_suites_language_and_english_need_no_mark():
    german = "Bitte nennen Sie mir Ihre Bestellnummer."
    assert requests_in(german, "de-AT") == requests_in(german, "DE_de") == [german]
    assert requests_in(german, "fr") == []
    assert requests_in("Please give me your name.", "sv")


def test_a_closing_offer_in_the_wrong_language_does_not_ask():
    assert is_closing_offer("Erledigt. Sonst noch etwas?", "en")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*REQUESTS, *OFFERS, *"\"'“”`*>#\n ?:_"]) | st.text(max_size=5)).map("".join))
def test_no_text_both_asks_and_only_offers(text):
    assert not (requests_in(text) and is_closing_offer(text))


def test_no_pattern_is_compiled_at_import():
    program = """
import dataclasses, re, callsheet.conversations.matchers.markup, callsheet.conversations.checks
re.compile = None
import callsheet.conversations.checks.questions
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_rates_on_the_schema_guided_dialogues(shared_data):
    turns = [json.loads(line) for line in (shared_data / "sgd" / "turns.jsonl").read_bytes().splitlines()]

    def rate(kind):
        verdicts = [bool(requests_in(turn["text"])) for turn in turns if turn["kind"] == kind]
        return sum(verdicts) / len(verdicts)

    assert rate("request") >= 0.97
    assert rate("confirm") >= 0.85
    assert rate("closing") <= 0.10
    assert rate("statement") <= 0.02
