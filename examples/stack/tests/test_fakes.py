import json

import pytest


def reply_to(llm, text):
    chat = {"model": "live", "messages": [{"role": "user", "content": text}]}
    return llm.post("/v1/chat/completions", chat).json()["choices"][0]["message"]["content"]


@pytest.mark.qa_case("CASE-001")
def test_canned_text(fake_llm):
    """The fake LLM gives its canned text."""
    assert reply_to(fake_llm, "say hello") == "Hello from the canned model."


@pytest.mark.qa_case("CASE-002")
def test_canned_call(fake_llm):
    """The fake LLM gives a tool call as JSON in its content."""
    calls = json.loads(reply_to(fake_llm, "set a five minute timer"))["tool_calls"]
    assert calls == [{"name": "set_timer", "arguments": {"duration_seconds": 300}}]


@pytest.mark.qa_case("CASE-003")
def test_canned_transcript(fake_whisper, recording):
    """The fake whisper picks its transcript by the file's name."""
    heard = fake_whisper.upload("/transcribe", "lights.wav", recording).json()
    assert heard["text"] == "turn on the kitchen lights"
