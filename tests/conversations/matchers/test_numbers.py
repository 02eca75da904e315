import subprocess
import sys

import pytest

from callsheet.conversations.matchers import read
from tests.conversations.matchers.verdicts import assert_sorts

# What `contains` is given, replies that hold it, and replies that do not.
ENGLISH = [
    (
        5,
        ["five", "Five minutes.", "a five-minute timer", "March fifth", "ten minus five", "05", "五分钟"],
        [
            *("forty-five", "forty five", "five hundred", "a hundred and five", "minus five", "negative 5"),
            *("five point five", "point five", "five and a half", "5 and a half", "five thirty", "5 million"),
            *("four five six", "half past five", "the fifth wheel", "fives", "四十五", "負五", "$5k"),
        ],
    ),
    ("five", ["five", "5"], ["forty-five", "five thousand", "15", "2026-01-05"]),
    ("twenty", ["twenty", "20"], ["twenty-one", "the twenty-first"]),
    ("五", ["五个"], ["四十五", "五百"]),
    (
        1,
        ["One.", "one minute left", "one new message", "one o'clock", "1"],
        ["One moment", "Which one?", "No one is in", "One second, please", "First, stir", "一下"],
    ),
    ("one", ["one moment", "1"], ["twenty-one", "someone"]),
    ("table for 1", ["a table for one"], ["a table for one hundred"]),
    (2, ["two five-minute timers", "two, thirty"], ["one second", "1/2 cup", "two thirds of it"]),
    (30, ["a thirty second timer", "thirty-second timer"], ["the thirty-second of them"]),
    (200, ["between one hundred and two hundred"], ["two hundred thousand"]),
    (2000, ["between one thousand and two thousand", "two thousand, five of them red"], []),
    (1234, ["one thousand, two hundred and thirty-four", "twelve hundred thirty-four"], []),
    (1999, ["nineteen ninety-nine"], []),
    (2_500_000, ["2.5 million", "two and a half million", "two point five million", "250万"], ["2.5"]),
    (500_000, ["half a million"], ["a million"]),
    (-5, ["minus five", "negative five degrees", "minus 5"], ["five", "ten minus five"]),
    (3.14, ["three point one four", "three point fourteen"], ["three point one"]),
    ("million people", ["two million people"], []),
    ("8.3 million", ["8.3 million", "8,300,000"], ["18.3 million"]),
    (
        "$50",
        ["$50.00", "fifty dollars", "50 USD", "$40-$50"],
        ["-$50", "$-50", "minus fifty dollars", "$50.25", "€50", "50", "fifty dollars and ten cents"],
    ),
    ("$12.50", ["twelve dollars and fifty cents", "$12.5"], ["twelve dollars"]),
    ("20%", ["twenty percent", "20 %"], ["120%", "20"]),
    ("72°F", ["seventy-two degrees Fahrenheit", "72 °F"], ["72°C"]),
    ("5 minutes", ["five minutes", "5minutes"], ["twenty-five minutes", "five hours"]),
    ("2 cup", ["2 cup", "a two-cup jug"], ["½ cup", "1/2 cup", "1 1/2 cup"]),
    ("1/2", ["½", "1/2", "0.5", "half a cup"], ["1½", "11/2", "2/4"]),
    ("½ cup", ["1/2 cup", "half a cup"], ["1 1/2 cup"]),
    ("7:30", ["07:30", "7:30pm", "seven thirty", "half past seven"], ["17:30", "7:35", "730", "7:30:15"]),
    ("07:05", ["7:05", "seven oh five"], []),
    ("7:00", ["seven o'clock", "7 am"], ["7 items"]),
    ("7:30 pm", ["7:30 P.M.", "19:30", "seven thirty pm"], ["7:30 am", "7:30"]),
    ("5th", ["the fifth", "5th"], ["twenty-fifth", "5"]),
    ("02134", ["02134", "zero two one three four", "oh two one three four", "0 2 1 3 4"], ["2134", "2,134"]),
    ("+15", ["+15"], ["15"]),
    (4321, ["4 3 2 1", "4-3-2-1", "four, three, two, one"], ["5 4 3 2 1", "43.21", "43-21"]),
    ("555-0142", ["5550142", "five five five, zero one four two", "212-555-0142"], ["555-0143"]),
    (42, [], ["won 4-2", "won four two"]),
    ("refundable", ["refundable", "not refundable"], ["non-refundable", "non refundable", "un-refundable"]),
    ("non-refundable", ["It is non-refundable"], []),
    ("France", ["Ile-de-France"], []),
    ("可用", ["现在可用"], ["现在不可用"]),
    ("完了", ["完了しました"], ["未完了です"]),
    ("가능", ["예약 가능합니다"], ["예약 불가능합니다"]),
]
OTHERS = [
    ("de", 5, ["fünf Minuten"], ["fünfundvierzig", "fünfhundert", "minus fünf", "fünf Komma zwei", "five"]),
    ("de-AT", 1500, ["1.500 Euro", "1 500", "eintausendfünfhundert"], ["1,500 kg"]),
    ("de", 1, ["eine Minute", "Eins."], ["einen Moment", "eine Lampe"]),
    ("fr", 5, ["cinq", "au moins cinq"], ["vingt-cinq", "quatre-vingt-cinq", "moins cinq"]),
    ("fr", 100, ["cent euros"], ["dix pour cent", "deux cents", "1 100 €"]),
    ("fr_BE", 75, ["septante-cinq", "soixante-quinze"], []),
    ("es-MX", 1500, ["1,500 pesos", "mil quinientos"], ["1.500"]),
    ("es", 5, ["cinco"], ["cuarenta y cinco", "ciento cinco"]),
    ("it", 6, ["sei minuti"], ["Sei sicuro?"]),
    ("ru", 5, ["пять минут", "до пяти"], ["сорок пять"]),
    ("zh", 3, ["三个人", "三分钟"], ["三明治", "十三个", "三点五", "三万"]),
    ("zh", 35000, ["3万5000", "三万五千"], []),
    ("zh", 2, ["两个"], ["两百"]),
    ("ko", 5, ["오 분", "다섯 개"], ["오늘", "사십오 분"]),
    ("tlh", 5, ["5"], ["five"]),
]


@pytest.mark.parametrize(
    ("language", "part", "accepted", "rejected"), [(None, *row) for row in ENGLISH] + OTHERS
)
def test_a_value_is_found_in_any_spelling_and_only_whole(language, part, accepted, rejected):
    assert_sorts({"contains": part}, accepted, rejected, language=language)
    assert_sorts({"not": part}, [], accepted, language=language)


@pytest.mark.parametrize(
    ("matcher", "accepted", "rejected"),
    [
        (5, ["five", "Five.", "5.", "05"], ["five minutes", "forty-five"]),
        (1, ["One."], ["One moment."]),
        ("set for 5 minutes", ["Set for five minutes"], ["Set for five minutes or so"]),
        ("02134", ["02134"], ["2134"]),
        ({"between": [20, 22]}, ["twenty-one degrees"], ["twenty-five", "minus twenty"]),
        ({"above": 500}, ["$500.01", "six hundred", "2 million"], ["500", "-600", "at seven thirty", "none"]),
        ({"below": 2}, ["-3", "one minute"], ["2", "One moment, it is 5"]),
    ],
)
def test_the_other_matchers_share_the_reading(matcher, accepted, rejected):
    assert_sorts(matcher, accepted, rejected)


@pytest.mark.parametrize(
    ("matcher", "accepted", "rejected"),
    [
        ("02134", ["02134"], [2134, "2134"]),
        ({"in": ["+15551234", "007"]}, ["+15551234"], [15551234, 7]),
        ("0.5", [0.5], []),
        (5, ["05", "+5"], ["five"]),
        ({"contains": "5 minutes"}, ["5 minutes", "in 5 minutesish"], ["15 minutes", "2.5 minutes"]),
        ({"contains": "$50"}, ["pay $50."], ["$500", "-$50"]),
        ({"contains": "7:30"}, ["2026-03-05T07:30:00+01:00"], ["17:30", "2026-03-05T17:30"]),
        ({"any_of": ["555", "2026-03", "ORD-10"]}, ["5550142", "2026-03-05", "ord-1002"], []),
        (
            {"above": 500},
            [500.5, "600", "$600.00", "1,200", "600 USD", "EUR600", "six hundred dollars"],
            [500, "$500.00", "-$600", "2 of 600", "2026-03-05", True, None, [600]],
        ),
        ({"below": "0.5"}, [0, "-$3"], [0.5, False, ""]),
        ({"between": [500, 700]}, ["$600.00"], ["600 hours"]),
    ],
)
def test_numbers_in_arguments(matcher, accepted, rejected):
    assert_sorts(matcher, accepted, rejected, in_reply=False)


def test_the_numbers_of_a_text_can_be_listed():
    reading = read("One moment: **forty-five** seats at 7:30, code 0042, for $1,200.50.", "en-US")
    assert [reading.text[each.start : each.end] for each in reading.numbers] == [
        "forty-five",
        "7:30",
        "0042",
        "1,200.50",
    ]
    assert reading.values == [45, 42, 1200.5]


def test_plain_text_loads_no_library():
    code = """if True:
        import sys
        from callsheet.conversations.matchers import matches
        matcher = {"contains": ["timer", 5], "not": "sorry", "similar": "timer set"}
        assert matches(matcher, "Your timer is set for 5 minutes.", clock=None, in_reply=True)
        assert not {"markdown_it", "unicode_rbnf"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", code], check=True)
