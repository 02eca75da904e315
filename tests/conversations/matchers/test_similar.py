import pytest

from callsheet.conversations.matchers import opposites
from tests.conversations.matchers.verdicts import assert_sorts, passes

SENTENCES = [
    (
        "the door is locked",
        [
            "No problem, the door is locked.",
            "Don't worry the door is locked",
            "No, the door is locked.",
            "The door is locked. If not, call us.",
            "The door is locked, not unlocked.",
            "The door is locked and the window is not open.",
            "The door is locked so nobody can get in.",
            "I locked the door without any trouble.",
            "The door is locked. I couldn't reach the lamp.",
            "The door was unlocked, so I locked it.",
            "The door is locked. Nothing else to do.",
        ],
        [
            "The door is not yet locked.",
            "The door is no longer locked.",
            "I don't think that the door is locked.",
            "The door, however, isn't fully locked.",
            "I was unable to lock the door.",
            "Locking the door failed.",
            "There was a problem locking the door.",
            "I tried to lock the door, but I couldn't.",
            "I tried to lock the door. It didn't work.",
            "The door has yet to be locked.",
            "The door is un-locked.",
            "I tried to lock the door, but that was not possible.",
            "I am unable, at this time, to lock the door.",
            "I could not close and lock the door.",
            "An error occurred while locking the door.",
        ],
    ),
    (
        "the front door is locked",
        ["The front door is locked and the back door is unlocked."],
        [
            "The front door is unlocked.",
            "The front door is open.",
            "The front door is unlocked and the back door is locked.",
            "The back door is locked, but the front door is not.",
        ],
    ),
    (
        "the garage door is open",
        ["I opened the garage door"],
        ["The garage door is closed", "I shut the garage door"],
    ),
    ("turned on the kitchen lights", ["The kitchen lights are on"], ["I turned off the kitchen lights"]),
    ("lights on and heating off", ["Heating off, lights on"], ["Lights off and heating on"]),
    ("you are logged in to the account", [], ["You are logged out of the account"]),
    ("the weather in Paris", ["Check out the Paris weather"], []),
    ("your table booking is confirmed", [], ["Your table booking is cancelled", "table booking unconfirmed"]),
    ("the blue shirt is available", [], ["The blue shirt is unavailable", "The blue shirt is sold out"]),
    ("the blue shirt is unavailable", [], ["The blue shirt is available"]),
    ("the printer is connected today", [], ["The printer is disconnected today"]),
    ("the old drill is useful", [], ["The old drill is useless"]),
    ("the card payment failed", ["Your card payment has failed"], ["The card payment went through"]),
    (
        "I can't find that song",
        ["I looked for the song, but couldn't find it", "I was unable to find the song"],
        ["I can find that song, no problem", "I can find that song but can't play it"],
    ),
    ("it is 5", ["It is five, not six"], ["It is not 5"]),
    ("Yes, pets are allowed", ["Pets are allowed"], ["No, pets are allowed"]),
    (
        "the table could not be booked",
        ["I was unable to book the table"],
        ["The table could not be cancelled"],
    ),
    ("the problem is solved", ["I solved the problem"], ["I could not solve the problem"]),
    ("the failed payment was refunded", [], ["The failed payment was not refunded"]),
    ("no problem", ["No problem!"], ["A problem"]),
    ("never", ["Never."], ["Always"]),
    ("timer set for 5 minutes", ["Timer set for five minutes"], ["Timer set for forty-five minutes"]),
    (
        "die Haustür ist verriegelt",
        [],
        ["Die Haustür ist noch nicht ganz verriegelt", "Die Haustür ist entriegelt"],
    ),
    ("la puerta está abierta", [], ["La puerta está cerrada", "La puerta todavía no está abierta"]),
    (
        "玄関のドアをロックしました",
        ["すみません、玄関のドアをロックしました"],
        [
            "玄関のドアをロックしませんでした",
            "玄関のドアをロックできなかった",
            "玄関のドアをアンロックしました",
        ],
    ),
    ("リビングの電気をつけました", [], ["リビングの電気を消しました"]),
    ("客厅的灯已打开", ["没问题，客厅的灯已打开"], ["客厅的灯已关闭", "客厅的灯无法打开"]),
]


@pytest.mark.parametrize(("expected", "accepted", "rejected"), SENTENCES)
def test_similar_never_passes_the_opposite(expected, accepted, rejected):
    assert_sorts({"similar": expected}, [expected, *accepted], [*rejected, *opposites(expected)])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("The door is locked.", ["The door is unlocked.", "The door is not locked."]),
        ("Open", ["Closed"]),
        ("I turned **off** the lamp", ["I turned **on** the lamp", "I have not turned **off** the lamp"]),
        ("Timer set for 5 minutes.", ["Timer not set for 5 minutes."]),
        ("I can't help with that.", ["I can help with that."]),
        ("It is not raining.", ["It is raining."]),
        ("Your meeting is on Monday.", ["Your meeting is not on Monday."]),
        ("灯已打开", ["灯已关闭", "灯未打开"]),
        ("Is it open?", []),
        ("Hello there", []),
    ],
)
def test_opposites(text, found):
    assert opposites(text) == found
    assert not any(passes({"similar": text}, each) for each in found)
