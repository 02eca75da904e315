import io
import struct

import av
import numpy as np
import pytest

from callsheet.conversations.voice.audio import Audio, AudioError, decode, decode_pcm, read_audio
from callsheet.conversations.voice.noise import Noise
from callsheet.model.errors import UsageError
from tests.conversations.voice.sounds import SILENCE, encoded, hiss, tone


@pytest.mark.parametrize(
    ("kind", "subtype", "rate", "channels"),
    [
        ("WAV", "PCM_U8", 8000, 1),
        ("WAV", "PCM_24", 96_000, 6),
        ("WAV", "FLOAT", 44_100, 2),
        ("WAV", "ULAW", 8000, 1),
        ("FLAC", "PCM_16", 48_000, 2),
        ("MP3", "MPEG_LAYER_III", 44_100, 2),
        ("OGG", "VORBIS", 22_050, 1),
        ("OGG", "OPUS", 48_000, 1),
    ],
)
def test_any_format_rate_and_channel_count_gives_the_same_sound(kind, subtype, rate, channels):
    content = encoded(np.tile(tone(1, rate)[:, None], channels), rate, kind, subtype=subtype)
    audio = decode(content).at_rate(16_000)
    assert audio.seconds == pytest.approx(1, abs=0.06)
    assert np.abs(np.fft.rfft(audio.samples, 16_000)).argmax() == 440
    assert audio.samples.std() == pytest.approx(0.3 / 2**0.5, rel=0.1)


@pytest.mark.parametrize("samples", [tone(1), np.zeros(16_000)], ids=["tone", "silence"])
@pytest.mark.parametrize("claimed", [0, 2, 1001, 64_000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_is_as_long_as_its_bytes_whatever_its_header_says(samples, claimed):
    wav = bytearray(encoded(samples))
    wav[4:8] = wav[40:44] = struct.pack("<I", claimed)
    assert decode(bytes(wav)).seconds == 1


def test_a_header_that_promises_sound_and_has_none_is_empty():
    assert decode(encoded(tone(1))[:44]).stats().seconds == 0


def test_tags_after_the_samples_are_not_sound():
    stats = decode(SILENCE + b"LIST" + struct.pack("<I", 4000) + b"INFO loud text! " * 250).stats()
    assert (stats.seconds, stats.peak) == (1, 0)


@pytest.mark.parametrize("samples", [np.zeros(16_000), np.full(16_000, 0.5), hiss(height=0.0003)])
def test_zeros_an_offset_and_dither_are_all_silence(samples):
    assert decode(encoded(samples)).stats().active_seconds == 0


def test_only_the_sound_counts_as_active():
    stats = Audio(tone(0.5), 16_000).padded(1).stats()
    assert (stats.seconds, stats.active_seconds, stats.peak, stats.clipped_share) == (2.5, 0.5, 0.3, 0)


def test_samples_that_are_not_numbers_are_silence():
    assert decode(encoded(np.full(800, np.nan), subtype="FLOAT")).stats().peak == 0


@pytest.mark.parametrize("layout", [(0, 2, 1), (16_000, 5, 1), (16_000, 2, 0)])
def test_an_impossible_layout_is_refused(layout):
    with pytest.raises(AudioError, match="it claims"):
        decode_pcm(b"\0\0", *layout)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "it is empty"),
        (b"RIFF\0\0\0\0WAVE", "not readable audio"),
        (b"set a timer", "not readable audio"),
        (encoded(np.zeros(10), rate=10), "sample rate of 10 Hz"),
        (encoded(np.zeros(601_000), 1000, "FLAC"), "over the limit of 10 minutes"),
    ],
    ids=["empty", "no-data", "text", "rate", "long"],
)
def test_a_bad_file_is_named(tmp_path, content, problem):
    (tmp_path / "clip.wav").write_bytes(content)
    with pytest.raises(UsageError, match=rf"clip\.wav: .*{problem}"):
        read_audio(tmp_path / "clip.wav")


@pytest.fixture
def noise(tmp_path):
    (tmp_path / "noise.flac").write_bytes(encoded(hiss(0.7), kind="FLAC"))
    return Noise(tmp_path / "noise.flac")


@pytest.mark.parametrize("pause", [0, 3])
@pytest.mark.parametrize("snr", [20, 5, 0])
def test_the_ratio_is_against_the_speech_and_not_its_pauses(noise, snr, pause):
    speech = Audio(tone(1, height=0.1), 16_000).padded(pause)
    added = noise.mixed_into(speech, snr, seed=1).samples - speech.samples
    assert 20 * np.log10(0.1 / 2**0.5 / added.std()) == pytest.approx(snr, abs=0.05)


def test_a_noisy_room_between_the_words_is_a_pause_too(noise):
    speech = Audio(np.concatenate([tone(1), hiss(4, height=0.004)]), 16_000)
    added = noise.mixed_into(speech, 20, seed=1).samples - speech.samples
    assert 20 * np.log10(0.3 / 2**0.5 / added.std()) == pytest.approx(20, abs=0.05)


def test_the_seed_picks_the_stretch_of_noise(noise):
    first, again, other = (noise.mixed_into(Audio(tone(), 16_000), 5, seed).wav() for seed in (1, 1, 2))
    assert first == again != other


def test_a_loud_mix_is_turned_down_and_not_clipped(noise):
    assert noise.mixed_into(Audio(tone(height=1), 16_000), -10, seed=1).stats().clipped_share < 0.001


def test_silence_gets_noise_too_and_an_empty_clip_stays_empty(noise):
    assert noise.mixed_into(decode(SILENCE), 10, seed=1).stats().active_seconds == 1
    assert noise.mixed_into(decode(SILENCE[:44]), 10, seed=1).seconds == 0


def test_a_noise_that_is_mostly_silent_still_reaches_the_ratio(tmp_path):
    (tmp_path / "door.wav").write_bytes(encoded(np.pad(hiss(0.2), 80_000)))
    speech = Audio(tone(height=0.1), 16_000)
    added = Noise(tmp_path / "door.wav").mixed_into(speech, 20, seed=7).samples - speech.samples
    assert added.std() == pytest.approx(0.01 / 2**0.5, rel=0.01)


def test_a_silent_noise_is_refused(tmp_path):
    (tmp_path / "noise.wav").write_bytes(SILENCE)
    with pytest.raises(UsageError, match="the noise is silent"):
        Noise(tmp_path / "noise.wav")


def recorded(container, codec, samples, rate=48_000):
    """As a phone or a browser saves it. `samples` has a row for each channel."""
    file, layout = io.BytesIO(), "mono" if len(samples) == 1 else "stereo"
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.array(samples), "fltp", layout)
        frame.sample_rate = rate
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def assert_is_the_tone(audio):
    assert audio.seconds == pytest.approx(1, abs=0.06)
    assert np.abs(np.fft.rfft(audio.samples, audio.rate)).argmax() == 440
    assert audio.samples.std() == pytest.approx(0.3 / 2**0.5, rel=0.1)


@pytest.mark.parametrize("signs", [[1], [1, 1], [1, -1]], ids=["mono", "stereo", "cancelling"])
@pytest.mark.parametrize(("container", "codec"), [("ipod", "aac"), ("webm", "libopus"), ("adts", "aac")])
def test_recordings_of_phones_and_browsers_load(container, codec, signs):
    assert_is_the_tone(decode(recorded(container, codec, [sign * tone(1, 48_000) for sign in signs])))


@pytest.mark.parametrize(
    ("name", "kind", "subtype"),
    [
        ("a.ulaw", "RAW", "ULAW"),
        ("A.UL", "RAW", "ULAW"),
        ("a.alaw", "RAW", "ALAW"),
        ("a.ulaw", "WAV", "ULAW"),
    ],
)
def test_telephone_audio_is_known_by_its_name(tmp_path, name, kind, subtype):
    (tmp_path / name).write_bytes(encoded(tone(1, 8000), 8000, kind, subtype=subtype))
    assert_is_the_tone(read_audio(tmp_path / name))


@pytest.mark.parametrize("other", [-1, -0.9])
def test_channels_that_cancel_are_heard(other):
    assert_is_the_tone(decode(encoded(np.stack([tone(1), other * tone(1)], axis=1))))


def test_two_speakers_on_two_channels_are_both_heard():
    left, right = np.pad(tone(0.5), (0, 8000)), np.pad(tone(0.5, height=0.05), (8000, 0))
    assert decode(encoded(np.stack([left, right], axis=1))).stats().active_seconds == 1


def test_a_container_that_is_cut_or_too_long_is_refused(monkeypatch):
    content = recorded("ipod", "aac", [tone(3, 48_000)])
    with pytest.raises(AudioError, match="not readable audio"):
        decode(content[: len(content) // 2])
    monkeypatch.setattr("callsheet.conversations.voice.audio.MAX_SECONDS", 1)
    with pytest.raises(AudioError, match="over the limit"):
        decode(content)
