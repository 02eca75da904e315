"""No fake can pass these, so they show that traffic reached the real build."""

import uuid
from array import array

import pytest

LOUD = 1000  # Of 32,767.


@pytest.mark.qa_case("CASE-301")
def test_proxy_health(real_proxy):
    """The real proxy reaches its model service."""
    assert real_proxy.get("/health").json()["status"] == "healthy"


@pytest.mark.qa_case("CASE-302")
def test_proxy_answers(real_proxy, conversation):
    """A request goes through the command center to the real proxy, whose MOCK backend echoes it."""
    word = uuid.uuid4().hex
    reply = conversation.say(f"repeat {word}.", "/voice/command").json()
    assert not reply["commands"], reply
    assert "[mock-text:" in reply["assistant_message"]
    assert word in reply["assistant_message"]


@pytest.mark.qa_case("CASE-311")
def test_real_speech(real_tts, node):
    """The real TTS, through the command center, makes a sentence's worth of sound."""
    audio = node.post("/media/tts/speak/stream", {"text": "Your five minute timer is running."}).expect(200)
    size = len(audio.body)
    assert size > 1000, f"{size} bytes are too few to be speech"
    loud_samples = sum(abs(sample) > LOUD for sample in array("h", audio.body))
    loud_seconds = loud_samples / int(audio.headers["X-Audio-Sample-Rate"])
    assert loud_seconds > 0.25, "the audio is all but silent"


@pytest.mark.qa_case("CASE-321")
def test_real_hearing(real_whisper, node, recording):
    """The real whisper, through the command center, hears the words of a recording."""
    heard = node.upload("/media/whisper/transcribe", "recording.wav", recording).json()
    assert "shopping list" in heard["text"].lower()
    assert isinstance(heard["segments"], list)
    assert "speaker" in heard
