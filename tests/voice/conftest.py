import pytest

from tests.voice.sounds import ScriptedSpeech


@pytest.fixture
def speech(serve):
    return ScriptedSpeech(serve)
