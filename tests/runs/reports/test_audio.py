import os
from base64 import b64decode, b64encode

import pytest
from msgspec.structs import replace

from callsheet.runs.reports.html import audio
from callsheet.runs.reports.html.audio import Clips
from tests.runs.reports.runs import render_html, run_of, spoken, tone


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lampe-küche.turn1.SNR-10-dB.utterance.wav"


def test_only_the_samples_are_copied(path):
    sound, clips = tone(path), Clips()
    clean = path.read_bytes()
    path.write_bytes(clean + b"a private note")
    assert clips.add(sound) == 0
    assert b64decode(clips.embedded[0]) == clean


def test_what_save_audio_writes_is_taken(tmp_path):
    np = pytest.importorskip("numpy")
    from callsheet.conversations.voice.audio import Audio
    from callsheet.conversations.voice.audio_files import SavedAudio

    case = spoken("turn on the lamp!", None).detail.case
    sound = Audio(np.sin(np.arange(9001, dtype=np.float32)) * 0.731, 22050)
    file = SavedAudio(tmp_path, [case]).keep(sound, case, 0, "amy, SNR -2.5 dB", "", "reply")
    assert Clips().add(replace(sound.stats(), file=file)) == 0


def test_an_utterance_is_taken_though_noise_has_changed_its_level(path):
    assert Clips().add(replace(tone(path), peak=0.2)) == 0


def test_stereo_is_not_ours(path):
    sound = tone(path)
    header = bytearray(path.read_bytes())
    header[22] = 2  # The number of channels.
    path.write_bytes(header)
    assert "left out" in Clips().add(sound)


def _link(path):
    path.symlink_to(tone(path.with_name("voicemail.wav")).file)


@pytest.mark.parametrize(
    "make",
    [
        lambda path: None,
        lambda path: path.write_text("TOKEN=private"),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"RIFF\x24\0\0\0WAVEfmt "),
        lambda path: path.mkdir(),
        lambda path: tone(path, seconds=0.7),
        os.mkfifo,
        _link,
    ],
    ids=["gone", "text", "empty", "cut", "folder", "another sound", "pipe", "link"],
)
def test_anything_but_the_saved_sound_stays_out(path, make):
    sound, clips = tone(path), Clips()
    path.unlink()
    make(path)
    assert "left out" in clips.add(sound)
    assert (clips.embedded, clips.missing) == ([], 1)


def test_a_recording_that_is_not_ours_stays_out(tmp_path, path):
    clips = Clips()
    clips.add(tone(tmp_path / "voicemail.wav"))
    clips.add(replace(tone(path), seconds=0.51))
    clips.add(replace(tone(path), file="a\0/b.turn1.reply.wav"))
    assert (clips.embedded, clips.missing) == ([], 3)


def test_failures_have_the_first_claim_on_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_AUDIO_BYTES", 20_000)
    good, bad = tmp_path / "good.turn1.utterance.wav", tmp_path / "bad.turn1.utterance.wav"
    page = render_html(run_of(spoken("good", tone(good, 0.4)), spoken("bad", tone(bad), heard="bat")))
    assert b64encode(bad.read_bytes()).decode() in page
    assert "1 clip in this file; 1 left out" in page
