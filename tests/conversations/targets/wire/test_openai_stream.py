import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callsheet.conversations.targets.wire.openai import response_events
from callsheet.conversations.targets.wire.openai_stream import StreamedResponse
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Text
from callsheet.support.server_sent_events import EventParser


def assemble(*pieces):
    parser, stream = EventParser(), StreamedResponse()
    for event in [*(event for piece in pieces for event in parser.feed(piece)), *parser.finish()]:
        stream.add(event)
    return response_events(stream.completion())


def body(deltas, newline="\n"):
    frames = [json.dumps({"choices": [{"delta": delta}]}, ensure_ascii=False) for delta in deltas]
    return "".join(f": ping{newline}data: {frame}{newline * 2}" for frame in [*frames, "[DONE]"]).encode()


def cut(whole, data):
    points = sorted(data.draw(st.sets(st.integers(1, max(len(whole) - 1, 1)), max_size=6)))
    return [whole[start:end] for start, end in zip([0, *points], [*points, len(whole)], strict=True)]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    text=st.text(min_size=1).filter(str.strip),
    made=st.lists(
        st.tuples(st.sampled_from(["lamp", "unlock"]), st.dictionaries(st.text(), st.text(), max_size=2)),
        max_size=3,
    ),
    indices=st.sampled_from(["counted", "all zero", "none"]),
    has_ids=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    data=st.data(),
)
def test_however_it_is_cut_a_stream_gives_the_plain_response(text, made, indices, has_ids, newline, data):
    deltas = [{"content": part} for part in cut(text, data)]
    for number, (name, args) in enumerate(made):
        place = {"counted": {"index": number}, "all zero": {"index": 0}, "none": {}}[indices]
        first, *rest = cut(json.dumps(args), data)
        identity = {"id": f"c{number}"} if has_ids else {}
        deltas.append({"tool_calls": [{**place, **identity, "function": {"name": name, "arguments": first}}]})
        deltas += [{"tool_calls": [{**place, "function": {"arguments": part}}]} for part in rest]
    events = assemble(*cut(body(deltas, newline), data))
    calls = [event for event in events if isinstance(event, Call)]
    assert events[0] == Text(text)
    assert [(call.name, call.args) for call in calls] == made
    assert len({call.id for call in calls}) == len(made)


def test_interleaved_calls_go_by_their_index():
    pieces = [(0, "lamp", '{"a"'), (1, "unlock", '{"b"'), (0, "lamp", ":1}"), (1, None, ":2}")]
    deltas = [
        {"tool_calls": [{"index": i, "id": "same", "function": {"name": n, "arguments": a}}]}
        for i, n, a in pieces
    ]
    assert [(call.name, call.args) for call in assemble(body(deltas))[:2]] == [
        ("lamp", {"a": 1}),
        ("unlock", {"b": 2}),
    ]


@pytest.mark.parametrize(
    ("stream", "rule"),
    [
        (b'data: {"choices": [{"del', "cut-stream"),
        (b"data: {oops}\n\n", "bad-response"),
        (b"error: oom\n\n", "crashed"),
        (b"event: error\n\ndata: [DONE]\n\n", "crashed"),
        (b'data: {"choices": [{"delta": {"content": "\xff"}}]}\n\ndata: [DONE]\n\n', "bad-response"),
    ],
)
def test_a_broken_stream_says_how(stream, rule):
    with pytest.raises(OutageError) as caught:
        assemble(stream)
    assert caught.value.rule == rule
