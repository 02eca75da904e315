import json

import pytest

TIMER = "set a five minute timer"


def calls_in(answer):
    reply = answer.json(202)
    assert reply["stop_reason"] == "tool_calls", reply
    return reply["tool_calls"]


def described(calls):
    return [(call["function"]["name"], json.loads(call["function"]["arguments"])) for call in calls]


def assert_audio(answer):
    assert answer.expect(200).headers.get_content_type() == "audio/raw"
    assert int(answer.headers["X-Audio-Sample-Rate"]) >= 8000
    assert answer.body, "the audio is empty"


@pytest.mark.qa_case("CASE-203")
def test_start(conversation):
    """Starting a conversation echoes its id."""
    assert conversation.started["status"] == "success"
    assert conversation.started["conversation_id"] == conversation.id


@pytest.mark.qa_case("CASE-204")
def test_call(fake_llm, conversation):
    """A request for a tool gets 202 and one call."""
    assert described(calls_in(conversation.say(TIMER))) == [("set_timer", {"duration_seconds": 300})]


@pytest.mark.qa_case("CASE-205")
def test_continue(fake_llm, conversation):
    """A tool's result completes the turn with text."""
    reply = conversation.answer(calls_in(conversation.say(TIMER)), "/voice/command/continue").json()
    assert (reply["stop_reason"], reply["assistant_message"]) == ("complete", "Your timer is running.")


@pytest.mark.qa_case("CASE-206")
def test_continue_with_audio(fake_llm, conversation):
    """On the streaming route, a tool's result completes the turn with audio."""
    assert_audio(conversation.answer(calls_in(conversation.say(TIMER)), "/voice/command/continue/stream"))


@pytest.mark.qa_case("CASE-207")
def test_acknowledge(node):
    """An acknowledgement has words."""
    assert node.post("/voice/acknowledge", {"voice_command": TIMER}).json()["text"].strip()


@pytest.mark.qa_case("CASE-208")
def test_transcription(fake_whisper, node, recording):
    """An upload passes through the command center to whisper."""
    heard = node.upload("/media/whisper/transcribe", "lights.wav", recording).json()
    assert heard["text"] == "turn on the kitchen lights"


@pytest.mark.qa_case("CASE-209")
def test_spoken_answer(fake_llm, conversation):
    """A plain answer comes as audio."""
    assert_audio(conversation.say("say hello"))


@pytest.mark.qa_case("CASE-210")
def test_question(fake_llm, conversation):
    """An ambiguous request gets 202 and a question."""
    reply = conversation.say("how did the panthers do").json(202)
    assert reply["stop_reason"] == "validation_required"
    asked = reply["validation_request"]
    assert (asked["question"], asked["options"]) == ("Which Panthers?", ["Carolina", "Florida"])


@pytest.mark.qa_case("CASE-211")
def test_two_calls(fake_llm, conversation):
    """Two calls keep their order, and have different ids."""
    calls = calls_in(conversation.say("time my tea and check the weather"))
    assert [name for name, _ in described(calls)] == ["set_timer", "get_weather"]
    assert calls[0]["id"] != calls[1]["id"]


@pytest.mark.qa_case("CASE-213")
def test_mixed_calls(fake_llm, conversation):
    """A server tool beside a client tool causes a second round, and only that round reaches the client."""
    calls = calls_in(conversation.say("remember that I like soft eggs, and time them"))
    assert described(calls) == [("set_timer", {"duration_seconds": 360})]
