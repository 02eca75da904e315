"""The messages here have the shape and the order that Pipecat 1.15 sends."""

import json

import pytest

from callsheet.conversations.targets.pipecat.rtvi import Reader
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Stop, Text, ToolResult
from callsheet.plugins.live_call import AudioChunk, Working

CALL = {"tool_call_id": "1", "function_name": "set_timer"}
RUNNING = ("llm-function-call-in-progress", {**CALL, "arguments": {"minutes": 5}})
CALLED = Call("1", "set_timer", '{"minutes":5}', observed=True)


def read(*messages, reader=None):
    reader, events = reader or Reader(), []
    for each in messages:
        kind, data = (each, None) if isinstance(each, str) else each
        events += reader.read(json.dumps({"label": "rtvi-ai", "type": kind, "data": data}))
    return events


def texts(*messages):
    return [each.text for each in read(*messages) if isinstance(each, Text)]


def model_says(text):
    return "bot-llm-started", ("bot-llm-text", {"text": text}), "bot-llm-stopped"


def voice_says(text, **fields):
    sentence = {"text": text, "output_type": "sentence", "will_be_spoken": True, **fields}
    return (
        ("bot-output", {**sentence, "spoken": False, "spoken_status": "new"}),
        ("bot-output", {**sentence, "spoken": True, "spoken_status": "completed"}),
    )


def test_the_models_words_and_fixed_phrases_are_each_given_once():
    messages = *voice_says("Hello."), *model_says("Done. Bye!"), *voice_says("Done."), *voice_says("Bye!")
    assert texts(*messages) == ["Hello.", "Done. Bye!"]


def test_a_fixed_phrase_counts_though_the_model_once_said_it():
    assert texts(*model_says("Okay."), *voice_says("Okay."), *voice_says("Okay.")) == ["Okay.", "Okay."]
    assert texts(*model_says("Okay."), "bot-interrupted", *voice_says("Okay.")) == ["Okay.", "Okay."]


def test_a_cut_response_gives_the_words_so_far():
    assert texts(*model_says("It is")[:2], "bot-interrupted") == ["It is"]


def test_the_first_version_of_rtvi_gives_no_sentence_twice():
    assert texts(*(("bot-output", {"text": "Hello.", "spoken": each}) for each in (False, True))) == [
        "Hello."
    ]


@pytest.mark.parametrize(
    "fields", [{"will_be_spoken": False}, {"output_type": "backchannel"}, {"output_type": "expression_sound"}]
)
def test_output_that_is_no_part_of_the_spoken_reply(fields):
    assert texts(*voice_says("mm-hm", **fields)) == []


@pytest.mark.parametrize(
    ("running", "stopped", "events"),
    [
        (RUNNING[1], {**CALL, "result": 7}, [CALLED, ToolResult("1", "set_timer", 7)]),
        (RUNNING[1], CALL, [CALLED]),
        (RUNNING[1], {**CALL, "cancelled": True}, [CALLED]),
        (CALL, CALL, [Stop(calls_hidden=True)]),
        ({"tool_call_id": "1"}, {"tool_call_id": "1"}, [Stop(calls_hidden=True)]),
    ],
    ids=["full", "arguments", "cancelled", "name", "none"],
)
def test_a_tool_is_work_until_it_stops_at_every_report_level(running, stopped, events):
    seen = read((RUNNING[0], running), ("llm-function-call-stopped", stopped))
    assert seen == [events[0], Working(True), *events[1:], Working(False)]


def test_the_voice_is_at_work_from_its_start_to_its_last_sound():
    assert read("bot-tts-started", "bot-started-speaking", "bot-tts-stopped") == [Working(True)]
    assert read("bot-tts-started", "bot-interrupted") == [Working(True), Working(False)]


@pytest.mark.parametrize(("messages", "is_hidden"), [((), True), (("bot-ready",), False)])
def test_an_agent_that_speaks_with_no_rtvi_hides_its_calls(messages, is_hidden):
    read(*messages, reader=(reader := Reader()))
    assert (Stop(calls_hidden=True) in reader.hear(AudioChunk(bytes(16_000), 16_000))) == is_hidden


def test_only_a_fatal_error_ends_the_call():
    assert read(("error", {"error": "retrying", "fatal": False})) == []
    with pytest.raises(OutageError, match="the agent failed: no voice"):
        read(("error", {"error": "no voice", "fatal": True}))
