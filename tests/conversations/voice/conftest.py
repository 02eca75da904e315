import pytest

from tests.conversations.voice.sounds import ScriptedSpeech


@pytest.fixture
def speech(serve):
    return ScriptedSpeech(serve)
