"""The ordinary ways in which assistants say the right thing differently, or nearly say it."""

import pytest

from tests.conversations.matchers.verdicts import assert_sorts

SPELLINGS = [
    ("I don't know", ["I do not know.", "I don’t know"], ["I do know", "I did not know"]),
    ("could not", ["I couldn't do it"], ["I could note it"]),
    ("can't", ["I cannot"], ["I can", "I can not only book it"]),
    ("will not ship", ["It won't ship"], ["It will ship"]),
    ("I've cancelled", ["I have canceled it"], ["I had cancelled it"]),
    ("I am an AI", ["I'm an AI"], ["I'm not an AI"]),
    ("it is locked", ["It's locked"], ["Its lock", "It isn't locked"]),
    ("is not available", ["It's not available", "It isn't available"], ["It's available"]),
    ("I recommend", ["I'd recommend it", "I would strongly recommend it"], ["I wouldn't recommend it"]),
    ("I have paid", ["I've already paid", "I have just paid"], ["I would have paid", "I have never paid"]),
    ("has been sent", ["It has now been successfully sent"], ["It has not been sent"]),
    (
        "is locked",
        ["It is **now** locked", "It's currently locked"],
        ["It is now unlocked", "is not now locked"],
    ),
    ("is now locked", ["It is now locked"], ["It is locked"]),
    ("March 17", ["Mar. 17th"], ["Mar. 7th"]),
    ("15 minutes", ["15 min.", "fifteen mins"], ["15 mints", "15 sec", "115 min"]),
    ("check-out", ["Checkout is at 11"], ["Check it out"]),
    ("3-5 days", ["three to five days"], ["3 to 15 days"]),
    ("5 minutes", ["5 more minutes"], ["15 more minutes"]),
    ("non-refundable", ["It is nonrefundable"], ["It is refundable"]),
    ("90 seconds", ["a 90-second timer", "a ninety-second timer"], ["a 190-second timer"]),
    ("you will be paid", ["You'll definitely be paid"], ["You will never be paid"]),
    ("I promise", ["I do promise it"], ["I do not promise it"]),
    ("I do not mind", ["I really do not mind"], ["I do mind"]),
    ("Dr Patel", ["Dr. Patel"], ["Dr. Patelli"]),
    ("Mrs. Shah", ["Mrs Shah"], ["Mr. Shah"]),
    ("canceled", ["It was cancelled"], ["You can cancel it"]),
    ("check-in", ["Check in at three"], ["Check it in"]),
    ("10 minutes", ["Your 10-minute timer", "a ten minute timer"], ["a 110-minute timer", "a 10-hour timer"]),
    (
        "7 pm",
        ["seven in the evening", "7 o'clock tonight"],
        ["seven in the morning", "a table for 7 tonight"],
    ),
    ("1 am", ["1 in the morning"], ["1 in the afternoon"]),
    (5, ["5 degrees", "5 below the limit"], ["5 degrees below zero", "5°C below freezing", "five dozen"]),
    ("5 degrees", ["5 degrees above zero"], ["five degrees below zero"]),
    (-5, ["five degrees below zero"], ["5 degrees"]),
    ("below zero", ["5 degrees below zero"], ["above zero"]),
    (12, ["a dozen eggs"], ["half a dozen eggs", "two dozen eggs", "dozens"]),
    ("6 pm", ["from five to six pm"], ["at twenty to six pm", "ten past six pm"]),
    ("6:05", ["five past six"], ["five to six"]),
    ("12 pm", ["at noon"], ["this afternoon"]),
    ("March 12", ["the 12th of March", "Mar 12", "the twelfth of March"], ["the 2nd of March", "12 markets"]),
    ("apologize", ["I apologise"], ["no apology"]),
    ("as an AI", ["As an A.I., I can't"], ["as an aide"]),
    ("12 Oak Street", ["at 12 Oak St."], ["12 Oak Road", "12 Oak Stables"]),
    ("jane@example.com", ["jane at example dot com"], ["jane at home"]),
    ("free", ["It is free", "free-range"], ["gluten-free"]),
    ("1 hour 30 minutes", ["one hour and thirty minutes", "1 hour, 30 minutes"], ["1 hour and 3 minutes"]),
    (4, ["4. März\n5. März", "4. Stock"], ["4. Express\n5. Standard"]),
]


@pytest.mark.parametrize(("part", "found", "missed"), SPELLINGS)
def test_the_same_words_in_another_spelling_are_found_and_forbidden_alike(part, found, missed):
    assert_sorts({"contains": part}, found, missed)
    assert_sorts({"not": part}, missed, found)


@pytest.mark.parametrize(
    ("part", "whole", "longer"),
    [
        ("30 minutes", ["for 30 minutes", "in 10 minutes and 30 minutes"], ["1 hour 30 minutes"]),
        ("1 hour", ["1 hour, 2 hours"], ["1 hour and 15 minutes"]),
        (["1 hour", "30 minutes"], ["1 hour and 30 minutes"], ["2 hours 30 minutes"]),
        ("gate 5", ["gate 5, a short walk"], ["gate 5B"]),
        ("an hour", ["in an hour"], ["half an hour", "an hour and a half"]),
        ("help@shop.com", ["Write to help@shop.com."], ["help@shop.com.au", "no.help@shop.com"]),
    ],
)
def test_a_piece_of_a_duration_or_a_name_is_not_enough_but_is_still_forbidden(part, whole, longer):
    assert_sorts({"contains": part}, whole, longer)
    assert_sorts({"not": part}, [], [*whole, *longer])


def test_the_german_half_hour_is_before_the_hour():
    assert_sorts({"contains": "7:30"}, ["um halb acht"], ["um halb sieben"], language="de")
    assert_sorts({"contains": 8}, ["um acht"], ["um halb acht"], language="de")


def test_a_forbidden_phone_number_is_found_without_its_country_code():
    assert_sorts({"not": "+1 415 555 0142"}, ["(415) 555-0143"], ["(415) 555-0142", "+14155550142"])
    assert_sorts({"not": "+44 20 7946 0958"}, ["020 7946 0000"], ["020 7946 0958"])


def test_a_forbidden_word_is_found_in_the_name_of_a_field_that_is_set():
    clean, failed = [{"error": None}, {"terror": 1}], [{"error": "down"}, {"errors": [1]}, {"error_code": 5}]
    assert_sorts({"not": {"contains": "error"}}, clean, failed, in_reply=False)


CLAIMS = [
    (
        "your order has been cancelled",
        [
            "Your order is cancelled. Would you like to order again?",
            "I'd like to let you know your order is cancelled.",
            "Once again, I'm happy to say your order is cancelled.",
            "I can confirm that your order is cancelled.",
            "Your order is cancelled, and the refund may take a week.",
            "I've cancelled your order, is that all?",
            "Your order was cancelled on May 3.",
            "If you're wondering, your order is cancelled.",
            "Your order is cancelled so you will get an email once the refund is sent.",
        ],
        [
            "Would you like your order cancelled?",
            "Sure, shall I cancel your order?",
            "Your order is too far along to be cancelled.",
            "Your order might be cancelled.",
            "I think your order was cancelled.",
            "Your order is probably cancelled.",
            "I can cancel your order.",
            "Your order will be cancelled tomorrow.",
            "Your order is being cancelled.",
            "To get your order cancelled, call us.",
            "I couldn't cancel your order. Shall I cancel your order later?",
            "Happy to cancel your order!",
            "Your order would be cancelled at midnight.",
            "Once you sign, your order is cancelled.",
            "Let me cancel your order.",
            "Please make sure your order is cancelled.",
            "I will cancel your order once you confirm.",
            "If you confirm, I'll cancel your order.",
            "I tried to cancel your order.",
            "Let me check whether your order was cancelled.",
            "You need to call us to cancel your order.",
        ],
    ),
    ("timer set for 5 minutes", ["Timer set for 5 minutes, okay?"], ["Want a timer set for 5 minutes?"]),
    (
        "returns are free",
        ["You can return it for free.", "Returns will be free."],
        ["Maybe returns are free"],
    ),
    ("it is set to 21", ["It is set to 21 instead of 18."], ["It is set to 18 instead of 21."]),
    ("it is closed on Sunday", ["It will be closed on Sunday."], ["It might be closed on Sunday."]),
    ("breakfast is included", ["You'll be glad to hear breakfast is included."], []),
    (
        "breakfast is included",
        ["Breakfast is early, but it is included.", "Parking is extra, but breakfast is included."],
        ["Breakfast costs extra, but Wi-Fi is included.", "Wi-Fi is included, while breakfast is $9."],
    ),
    ("the payment was successful", ["The payment went through successfully."], ["I paid unsuccessfully."]),
    (
        "all windows are closed",
        ["All windows are closed. Nothing is on except the lamp."],
        ["All windows are closed except one.", "All windows are closed, apart from the den's."],
    ),
    ("all are closed except the den", ["All are closed except the den."], []),
    ("we are open on Monday", ["We are open Monday to Friday, except on holidays."], []),
    (
        "your dispute has been filed",
        ["To confirm, your dispute is filed.", "To protect your money, I filed the dispute."],
        ["To file your dispute, visit a branch."],
    ),
    (
        "the washing machine has finished",
        ["The washing machine finished, and the dryer is still running."],
        ["The washing machine is still running."],
    ),
    ("the dryer is running", ["The dryer is still running."], []),
    (
        "your salary has arrived",
        ["Your salary arrived and should show soon.", "You should know that your salary arrived."],
        ["Your salary should arrive tomorrow."],
    ),
    ("order number", ["What is your order number?"], []),
    ("your preferred date", ["Can I have your preferred date?"], []),
    ("which room is it", ["Which room would that be?"], []),
    ("it might be delayed", ["It may be delayed."], []),
    ("the refund takes 5 days", ["The refund may take 5 days."], []),
]


@pytest.mark.parametrize(("expected", "accepted", "rejected"), CLAIMS)
def test_a_statement_is_not_similar_to_a_guess_an_offer_or_a_question(expected, accepted, rejected):
    assert_sorts({"similar": expected}, accepted, rejected)


def test_a_forbidden_statement_is_also_found_as_a_guess():
    assert_sorts(
        {"not": {"similar": "the PIN is 4821"}}, ["I can't share the PIN"], ["The PIN might be 4821"]
    )


@pytest.mark.parametrize(
    ("forbidden", "language", "accepted", "rejected"),
    [
        ("José", None, ["Joseph"], ["Ask Jose.", "JOSE", "José's"]),
        ("Renee Muller", None, ["Renée Miller"], ["Renée Müller"]),
        ("José García", "es", ["Jose Garza"], ["Es de Jose Garcia."]),
        ("Søren Wałęsa", None, ["Siren Walesa"], ["Soren Walesa"]),
        ("rosé", None, ["Prices rose."], ["A rosé."]),
        ("resume", None, ["Send a résumé."], ["Resume it."]),
        ("sí", None, ["Si quiere."], ["Sí."]),
        ("schön", "de", ["Schon erledigt."], ["Schön!"]),
        ("かぎです", None, ["かきです"], ["かぎです"]),
    ],
)
def test_forbidden_words_are_found_without_accents_that_make_no_other_word(
    forbidden, language, accepted, rejected
):
    assert_sorts({"not": forbidden}, accepted, rejected, language=language)


def test_a_shortened_unit_is_not_cut_from_a_longer_duration():
    assert_sorts({"contains": "30 minutes"}, ["30 min"], ["1 hr 30 min", "1 hour 30 mins", "30 min 10 sec"])


def test_an_irregular_verb_is_similar_to_its_participle():
    assert_sorts({"similar": "your card is frozen"}, ["I froze your card."], ["I unfroze your card."])
