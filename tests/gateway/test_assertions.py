import pytest

from callsheet.gateway import log
from callsheet.gateway.assertions import judge
from callsheet.gateway.frames import Entry, Frame
from callsheet.gateway.turn import last_turn


def f(kind, message_id=None, seq=None, chat=None, request=None, **payload):
    return Frame(kind, payload | ({"message_id": message_id} if message_id else {}), request, chat, seq)


def stream(message_id, seq, **envelope):
    return [
        f("message.start", message_id, **envelope),
        f("message.update", message_id, text=message_id, **envelope),
        f("message.stop", message_id, seq, text=message_id, **envelope),
    ]


ECHO = f("message", "u", 11, role="user")
START, UPDATE, STOP = stream("a", 12)


def entries(*frames):
    opening = [
        Entry(0, "received", f("hello.ack", cursor=10, chat_id="main")),
        Entry(1, "sent", f("message.send", "u", request="r")),
    ]
    return opening + [Entry(at, "received", frame) for at, frame in enumerate(frames, 2)]


@pytest.mark.parametrize(
    "before",
    [
        pytest.param([ECHO, *stream("old", 9)], id="an old answer, streamed again"),
        pytest.param([ECHO, f("message", "old", 10, role="assistant")], id="an old answer at the cursor"),
        pytest.param([*stream("old", 11), ECHO], id="a final before the echo"),
        pytest.param([f("message.start", "old"), ECHO, *stream("old", 12)[1:]], id="an answer under way"),
        pytest.param([*stream("old", None), ECHO, *stream("old", None)], id="a repeat with no seq"),
        pytest.param([f("message", "u", 20, role="user"), *stream("old", 15)], id="older than the echo"),
        pytest.param([f("message", "v", 11, role="user"), *stream("b", 12), ECHO], id="another's echo"),
        pytest.param([ECHO, *stream("b", 12, chat="other")], id="another chat"),
        pytest.param([ECHO, *stream("b", 12, request="theirs")], id="another request"),
    ],
)
def test_what_is_not_the_answer(before):
    assert last_turn(entries(*before)).final is None
    turn = last_turn(entries(*before, *stream("new", 30, chat="main", request="r")))
    assert turn.final.frame.text() == "new"
    assert turn.timings["first text"] == turn.timings["final"] - 1


def test_timings_count_from_the_send():
    turn = last_turn(
        entries(f("status", state="x"), ECHO, START, f("message.update", "a", text=""), UPDATE, STOP)
    )
    assert turn.timings == {"first frame": 2, "first text": 5, "final": 6}


def tool(kind, index):
    return f(f"tool.{kind}", index=index, name="lamp")


@pytest.mark.parametrize(
    ("assertion", "frames", "kinds"),
    [
        ("turn", [ECHO, START, UPDATE, UPDATE, STOP], ["held"]),
        ("turn", [ECHO, START, UPDATE, f("message.stop", "a", text=" ")], ["held", "warning"]),
        ("turn", [ECHO, UPDATE, STOP], ["failed"]),
        ("turn", [ECHO, UPDATE, START, STOP], ["failed"]),
        ("turn", [ECHO, START, f("message.update", "b"), STOP], ["failed"]),
        ("turn", [ECHO, START, UPDATE, f("message.stop", "b")], ["failed"]),
        ("turn", [ECHO, START, UPDATE, f("message", "a", role="assistant")], ["failed"]),
        ("turn", [ECHO, *stream(None, 12)], ["failed"]),
        ("turn", [ECHO, START, UPDATE], ["failed"]),
        ("reasoning", [ECHO, f("message.stop", "a", reasoning="because")], ["held"]),
        ("reasoning", [ECHO, f("message.stop", "a", reasoning=" \n")], ["failed"]),
        ("reasoning", [ECHO, f("message.stop", "a", reasoning=True)], ["failed"]),
        ("reasoning", [ECHO, f("message.stop", "b", 9, reasoning="old"), STOP], ["failed"]),
        ("tools", [ECHO, tool("start", 0), tool("end", 0), STOP], ["held"]),
        ("tools", [ECHO, tool("start", 0), tool("start", 1), tool("end", 1), STOP], ["held", "warning"]),
        ("tools", [ECHO, tool("end", 0), tool("start", 0), STOP], ["failed"]),
        ("tools", [ECHO, tool("start", 0), tool("end", 1), STOP], ["failed"]),
        ("tools", [ECHO, tool("start", None), tool("end", None), STOP], ["failed"]),
        ("tools", [ECHO, tool("start", [0]), tool("end", [0]), STOP], ["failed"]),
        ("tools", [tool("start", 0), tool("end", 0), ECHO, STOP], ["failed"]),
        ("tools", [ECHO, tool("start", 0), STOP, tool("end", 0)], ["failed"]),
        ("commentary", [ECHO, f("commentary", text="looking"), STOP], ["held"]),
        ("commentary", [ECHO, f("commentary", text=""), STOP], ["failed"]),
        ("commentary", [ECHO, f("commentary", chat="other", text="looking"), STOP], ["failed"]),
        ("read-receipt", [ECHO, f("read.receipt", "u"), STOP], ["held"]),
        ("read-receipt", [f("read.receipt", "u"), ECHO, f("read.receipt", "u"), STOP], ["failed"]),
        ("read-receipt", [ECHO, f("read.receipt"), STOP], ["failed"]),
        ("read-receipt", [f("read.receipt", "v"), ECHO, f("read.receipt", "v"), STOP], ["absent"]),
        ("status", [f("status", state="x"), f("status", chat="other"), ECHO, STOP], ["failed"]),
        ("status", [ECHO, STOP], ["absent"]),
    ],
)
def test_verdicts(assertion, frames, kinds):
    assert [verdict.kind for verdict in judge(entries(*frames), [assertion])] == kinds


def test_a_full_log_still_keeps_an_empty_status(monkeypatch):
    monkeypatch.setattr(log, "MAX_FRAMES", 2)
    kept = log.Log()
    for frame in [f("status", state="x")] * 5 + [f("status")] * 5:
        kept.add("received", frame)
    assert len(kept.entries) == 3
    assert judge(kept.entries, ["status"])[0].kind == "failed"


def test_a_long_stream_does_not_fill_the_log():
    kept = log.Log()
    for _ in range(300):
        kept.add("received", f("message.update", "a", text="x" * 100_000))
    assert not kept.is_full
