import pytest

from callsheet.conversations.voice.word_errors import compare
from callsheet.model.transcript import AudioStats

SOUND = AudioStats(1, 1, 0.5)


@pytest.mark.parametrize(
    ("said", "heard", "language"),
    [
        ("set a timer for five minutes", "Set a timer for 5 minutes.", None),
        ("a ten-minute timer", "A 10 minute timer", "en-GB"),
        ("a hundred and twenty five", "125", None),
        ("five thousand two hundred eighty feet", "5,280 feet", None),
        ("three point one four", "3.14", None),
        ("minus five degrees celsius", "-5°C", None),
        ("fifty per cent", "50%", None),
        ("one dollar and twenty dollars", "$1 & $20", None),
        ("the twenty-third", "the 23rd", None),
        ("seven thirty pm", "7:30 p.m.", None),
        ("seven oh five am", "7:05am", None),
        ("seven o'clock", "7:00", None),
        ("what is the weather, okay", "What’s the weather? OK", None),
        ("do not stop", "[MUSIC] Don't stop!", None),
        ("Timer für fünfundzwanzig Minuten", "timer für 25 minuten", "de_DE"),
        ("cafe\N{COMBINING ACUTE ACCENT} dans vingt et une", "Café dans vingt-et-une", "fr"),
        ("五分钟", "5分钟。", "zh"),
        ("code 1234567890123456789", "Code 1234567890123456789", None),
        ("five five five zero one four two", "555-0142", None),
        ("five five five oh one four two", "5550142", None),
        ("call 555-0142", "call 5550142", None),
        ("call 5550142", "call 5 5 5 0 1 4 2", None),
        ("call 555-0142", "call five hundred fifty-five, zero one four two", None),
        ("code 0042", "code zero zero four two", None),
        ("in twenty twenty-four or nineteen oh five", "in 2024 or 1905", None),
        ("null acht eins fünf", "0815", "de"),
        ("the zero five", "the 05", None),
        ("at 07:30 on 03/09", "at 7:30 on 3/9", None),
        ("twelve dollars and fifty cents", "$12.50", None),
        ("hello", "(silence) hello *music*", None),
        ("qapla 5", "Qapla' 5", "tlh"),
    ],
)
def test_spelling_is_not_mishearing(said, heard, language):
    hearing = compare(said, heard, SOUND, language)
    assert hearing.misheard == ()
    assert hearing.reference_words > 0


@pytest.mark.parametrize(
    ("said", "heard", "words", "misheard"),
    [
        ("five minutes", "15 minutes", 2, [("five", "fifteen")]),
        ("0042", "42", 4, [("zero", "")] * 2),
        ("007", "7", 3, [("zero", "")] * 2),
        ("five five five zero one four two", "555-0143", 7, [("two", "three")]),
        ("5", "-5", 1, [("", "minus")]),
        ("2.5", "25", 3, [("two", "twenty"), ("point", "")]),
        ("lock the door", "unlock door now", 3, [("lock", "unlock"), ("the", "door"), ("door", "now")]),
        ("turn it off", "", 3, [("turn", ""), ("it", ""), ("off", "")]),
        ("打开灯", "打开门", 3, [("灯", "门")]),
        ("बत्ती जलाओ", "बत्ती बुझाओ", 2, [("जलाओ", "बुझाओ")]),
    ],
)
def test_errors_are_counted_and_paired(said, heard, words, misheard):
    hearing = compare(said, heard, SOUND, None)
    assert (hearing.reference_words, hearing.word_errors) == (words, len(misheard))
    assert hearing.misheard[0] == misheard[0]


@pytest.mark.parametrize("said", [None, "…"])
def test_without_a_reference_there_is_no_rate(said):
    hearing = compare(said, "Bye, everyone.", SOUND, None)
    assert (hearing.heard, hearing.reference_words, hearing.word_errors) == ("Bye, everyone.", 0, 0)
