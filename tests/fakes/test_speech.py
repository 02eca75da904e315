import io
import wave

import pytest

from callsheet.fakes.tts import tts_app
from callsheet.fakes.whisper import whisper_app
from tests.fakes.calling import call

CANNED = """
transcripts:
  - {filename_regex: timer, transcript: set a timer}
  - {filename_regex: silence, transcript: ""}
  - {filename_regex: crash, error: {}}
speech:
  - {text_regex: crash, error: {status: 503}}
"""
MULTIPART = {"Content-Type": "multipart/form-data; boundary=cut"}


def upload(url, filename, **fields):
    parts = [f'name="file"; filename="{filename}"\r\n\r\nRIFF']
    parts += [f'name="{name}"\r\n\r\n{value}' for name, value in fields.items()]
    body = "".join(f"--cut\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + "--cut--\r\n"
    return call(url, body.encode(), headers=MULTIPART)


def test_whisper_answers_by_filename(fake):
    url = fake(whisper_app, CANNED)
    assert upload(f"{url}/transcribe", "my-TIMER.wav").json == {
        "text": "set a timer",
        "speaker": {"user_id": None, "confidence": 0.0},
        "fake": True,
    }
    assert upload(f"{url}/transcribe", "other.wav").json["text"] == "fake transcript"
    assert upload(f"{url}/transcribe", "silence.wav").json["text"] == ""
    assert upload(f"{url}/transcribe", "crash.wav").status == 500
    assert call(f"{url}/health").json == {"status": "ok", "fake": True, "transcript_count": 3}
    logged = call(f"{url}/fake/requests").json["requests"][0]
    assert logged["body"] == {"file": {"filename": "my-TIMER.wav", "bytes": 4}}


def test_whisper_has_openais_route(fake):
    url = fake(whisper_app, CANNED) + "/v1/audio/transcriptions"
    assert upload(url, "timer.wav", model="whisper-1").json == {"text": "set a timer"}
    assert upload(url, "timer.wav", response_format="text").body == b"set a timer\n"


@pytest.mark.parametrize("headers", [None, MULTIPART])
def test_whisper_refuses_a_request_with_no_file(fake, headers):
    assert call(fake(whisper_app) + "/transcribe", b"{}", headers=headers).status == 400


def test_tts_streams_32_bytes_of_silence(fake):
    url = fake(tts_app)
    answer = call(f"{url}/speak/stream", {"text": "hello"})
    assert answer.body == bytes(32)
    names = (
        "Content-Type",
        "X-Audio-Sample-Rate",
        "X-Audio-Channels",
        "X-Audio-Sample-Width",
        "X-Audio-Provider",
    )
    assert [answer.headers[name] for name in names] == ["audio/raw", "22050", "1", "2", "fake"]
    assert call(f"{url}/audio/format").json["sample_rate"] == 22050
    assert call(f"{url}/ping").json == {"message": "pong"}


@pytest.mark.parametrize(("route", "key"), [("/speak", "text"), ("/v1/audio/speech", "input")])
def test_tts_gives_a_wav_or_its_scripted_error(fake, route, key):
    url = fake(tts_app, CANNED) + route
    with wave.open(io.BytesIO(call(url, {key: "hello"}).body)) as file:
        assert (file.getframerate(), file.readframes(100)) == (22050, bytes(32))
    assert call(url, {key: "now crash"}).status == 503


def test_tts_edge_cases(fake):
    url = fake(tts_app)
    assert "error" in call(f"{url}/speak", {"text": ""}).json
    assert call(f"{url}/v1/audio/speech", {"input": "hi", "response_format": "pcm"}).body == bytes(32)
    assert call(f"{url}/v1/audio/speech", {"input": "hi", "response_format": "mp3"}).status == 400
