"""The user that needs no model."""

import pytest

import callsheet
from callsheet.conversations.runner.simulated.picking import load_similarity
from tests.scripted import call, last_said

FACTS = "facts: {order number: '1002', email address: jo@example.com, city: Paris}"
ASK, ORDER, END = "What is your order number?", "My order number is 1002.", (call("refund"), "Done.")
ALL = "The order number is 1002. The email address is jo@example.com. The city is Paris."


@pytest.fixture(autouse=True)
def without_the_search_extra(monkeypatch):
    monkeypatch.setattr("callsheet.conversations.runner.session.load_similarity", lambda: None)


@pytest.mark.parametrize(
    ("question", "line", "is_guess"),
    [
        (ASK, ORDER, False),
        ("Can you confirm your email?", "My email address is jo@example.com.", False),
        ("Do you have the order number?", "The order number is 1002.", False),
        ("Please tell me your order number and city.", f"{ORDER} The city is Paris.", False),
        ("Where are you?", "The city is Paris.", False),
        ("Paris or London?", "The city is Paris.", False),
        ("What have you got for me?", ALL, False),
        ("Hello! How can I help you today?", "my order arrived broken", False),
        ("That is order one zero zero two, right?", "Yes.", False),
        ("Shall I refund $1250 for order 1002?", "Yes.", False),
        ("I have order 1003. Is that correct?", "No. The order number is 1002.", False),
        ("Order 1002 for al@example.com, correct?", "No. The email address is jo@example.com.", False),
        ("So the city is London, right?", "No. The city is Paris.", False),
        ("Is order 1002 right? And what is your city?", "Yes. My city is Paris.", False),
        ("Shall I also send a receipt to jo@example.com?", "No, thank you.", False),
        ("Can you also give me your order number?", ORDER, False),
        ("Shall I go ahead?", "Yes.", True),
        ("Would you like store credit?", "No, to my card.", False),
    ],
)
def test_what_it_answers(play, question, line, is_guess):
    user = FACTS + ", answers: [{asked: store credit, say: 'No, to my card.'}]"
    assert play(user, question, *END) == ("pass", [line])
    assert (play.transcript.simulation.user, bool(play.transcript.simulation.guesses)) == (
        "shared words",
        is_guess,
    )


def test_facts_in_the_opening_line_count_as_told(play):
    _, lines = play(FACTS, "What have you got?", *END, opening="refund 1002 in Paris")
    assert lines == ["The email address is jo@example.com."]


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ([ASK, ASK, *END], "pass"),
        ([ASK], "fail dialogue asked-again"),
        (["How can I help?"], "fail dialogue asked-again"),
        (["What is your order date?"], "error harness user-stuck"),
        (["When did you order?"], "error harness user-stuck"),
        (["What is the order number of your last gift?"], "error harness user-stuck"),
        (["What is your order date?", "What is your order date?", ASK, ASK, *END], "pass"),
        (["Is order 1002 right?"], "fail dialogue too-many-turns"),
        (["Is order 1003 right?"], "fail dialogue too-many-turns"),
        (["Shall I pay it back in 2027?"], "error harness user-stuck"),
    ],
)
def test_only_what_it_really_told_counts_against_the_assistant(play, answers, verdict):
    assert play(FACTS, *answers)[0] == verdict
    assert "stuck" not in verdict or answers[0] in play.ran.findings[0]["message"]


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        (["What is your order reference?", "What is your order reference?", *END], "pass"),
        (
            ["What is your order reference?", "No, I mean the booking code. What is it?"],
            "error harness user-stuck",
        ),
        ([ASK, "What is your city?"], "fail dialogue too-many-turns"),
    ],
)
def test_a_wasted_turn_is_never_one_too_many(play, answers, verdict):
    assert play(FACTS + ", max_turns: 2", *answers)[0] == verdict


@pytest.mark.parametrize(
    ("language", "answers", "lines"),
    [
        (
            "de",
            [
                "Wie lautet Ihre Bestellnummer?",
                "Ist 1003 richtig?",
                "Ist 1002 richtig?",
                "Soll ich auch anrufen?",
            ],
            ["Bestellnummer: 1002.", "Nein. Bestellnummer: 1002.", "Ja.", "Nein, danke."],
        ),
        ("sv", ["Vilket nummer?", "Är det 1002?"], ["Bestellnummer: 1002."] * 2),
    ],
)
def test_it_speaks_no_english_in_another_language(play, language, answers, lines):
    user = "facts: {Bestellnummer: '1002'}"
    assert play(user, *answers, *END, top=f"language: {language}") == ("pass", lines)


@pytest.fixture
def with_meaning(monkeypatch):
    if load_similarity() is None:
        pytest.skip("the embedding model cannot be loaded")
    monkeypatch.setattr("callsheet.conversations.runner.session.load_similarity", load_similarity)


def test_it_picks_by_meaning_where_no_word_is_shared(play, with_meaning):
    user = "facts: {medication: aspirin, pet: cat, car: Fiat}"
    assert play(user, "Which drug?", *END) == ("pass", ["The medication is aspirin."])
    assert play.transcript.simulation.user == "meaning (MiniLM)"


def test_the_same_case_gives_the_same_transcript_20_times(play, with_meaning):
    def agent(request):
        if request["messages"][-1]["role"] == "tool":
            return "Done."
        said = last_said(request)
        follows = {
            "broken": "Which purchase was it?",
            "Paris": "Is Paris right?",
            "1002": "Where do you live?",
        }
        return next((reply for word, reply in follows.items() if word in said), call("refund"))

    assert play(FACTS, agent, flags=("--repeat", 20))[0] == "pass"
    attempts = callsheet.read_results("out.json").results[0].detail.attempts
    (transcript,) = {tuple((turn.sent, turn.reply) for turn in each.transcript.turns) for each in attempts}
    assert (len(attempts), transcript[-1]) == (20, ("Yes.", "Done."))
