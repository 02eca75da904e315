"""Real Piper and real Whisper. The first run downloads them."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from callsheet.conversations.voice.audio import decode_pcm
from callsheet.conversations.voice.options import Condition
from callsheet.model.errors import OutageError, UnreachableError, UsageError
from callsheet_engines import models, whisper_conversion
from callsheet_engines.models import ModelError
from callsheet_engines.piper import load_piper
from callsheet_engines.whisper import load_whisper, model_folder
from callsheet_engines.whisper_conversion import SOURCE_FILES, converted
from tests.conversations.voice.sounds import PLAIN, case_of, rig_for

CASE = case_of("set a timer for five minutes", language="en-US")


def base_files():
    return {name: models.download("openai/whisper-base", name) for name in SOURCE_FILES}


async def test_real_speech_is_heard_while_the_event_loop_goes_on(tmp_path):
    async with rig_for(tmp_path, CASE) as pipeline:
        hearing = asyncio.create_task(pipeline.hear(CASE, 0, PLAIN))
        ticks = 0
        while not (await asyncio.wait([hearing], timeout=0.002))[0]:
            ticks += 1
        reply, *_ = await pipeline.speak("The [[timer]] is set. Anything else?", CASE, 0, PLAIN)
        assert all(name.endswith("(embedded stand-in)") for name in pipeline.engines.values())
        assert pipeline.engines["stt"].startswith("whisper:base")
    heard, _ = hearing.result()
    assert (heard.reference_words, heard.word_errors) == (6, 0)
    assert ticks > 20
    assert reply.active_seconds > 1
    assert reply.clipped_share < 0.001


async def test_a_voice_may_be_a_file_and_always_sounds_the_same(speech, tmp_path):
    for ending in (".onnx", ".onnx.json"):
        name = f"en/en_US/john/medium/en_US-john-medium{ending}"
        (tmp_path / f"mine{ending}").symlink_to(models.download("rhasspy/piper-voices", name))
    voices = (str(tmp_path / "mine.onnx"), "en_US-john-medium")
    async with rig_for(tmp_path, CASE, voices=voices, stt=speech.engine) as pipeline:
        for voice in voices:
            await pipeline.hear(CASE, 0, Condition(voice))
        with pytest.raises(OutageError, match=r"piper:.* gave silence"):
            await pipeline.hear(case_of("…"), 0, Condition(voices[0]))
    assert speech.uploads[0]["wav"] == speech.uploads[1]["wav"]


@pytest.mark.parametrize(
    ("role", "problem"), [("stt", "no default Piper voice"), ("tts", "does not know the language")]
)
async def test_a_language_that_the_engine_lacks_is_refused(speech, tmp_path, role, problem):
    with pytest.raises(UsageError, match=f'{problem}.* "tlh"'):
        async with rig_for(tmp_path, case_of(language="tlh"), **{role: speech.engine}):
            pass


def test_each_model_is_loaded_once():
    assert load_whisper("base") is load_whisper("base")
    assert load_piper("en_US-john-medium") is load_piper("en_US-john-medium")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Stands in for Hugging Face with the files of a folder, since it has no converted model here."""
    import huggingface_hub

    def download(repository, filename):
        return (tmp_path / repository / filename).resolve(strict=True)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return tmp_path


def test_converted_weights_are_used_as_they_are(hub, monkeypatch):
    shutil.copytree(converted(base_files()), hub / "someone/ready")
    monkeypatch.setenv("XDG_CACHE_HOME", str(hub / "cache"))
    assert "de" in load_whisper("someone/ready").languages
    assert not (hub / "cache").exists()


def test_a_cached_converted_model_costs_no_request(tmp_path, monkeypatch):
    folder, requests = converted(base_files()), []
    in_cache = {file.name: str(file) for file in folder.iterdir()}
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda _, name: in_cache.get(name))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *file: requests.append(file))
    assert (model_folder("someone/cached"), requests) == (folder, [])


def test_a_clip_that_outlasts_the_short_window_is_heard_to_its_end():
    piper = load_piper("en_US-john-medium")
    speech = (
        decode_pcm(b"".join(piper.sentences("Open the window.")), piper.rate, 2, 1).at_rate(16_000).samples
    )
    late = np.concatenate([speech, np.zeros(15 * 16_000, np.float32), speech])
    heard = " ".join(segment.text for segment in load_whisper("base").transcribe(late))
    assert heard.lower().count("window") == 2


async def test_a_failed_download_names_the_engine(hub, speech):
    with pytest.raises(UnreachableError, match="whisper:someone/absent failed: cannot download") as raised:
        async with rig_for(hub, tts=speech.engine, stt="whisper:someone/absent"):
            pass
    assert raised.value.rule == "stt-failed"


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ([], "has no config.json"),
        (["model.bin"], "has no tokenizer.json"),
        (["model.bin", "tokenizer.json"], "cannot load"),
        (SOURCE_FILES, "cannot load"),
    ],
)
def test_a_folder_that_is_no_model_is_refused(tmp_path, monkeypatch, files, problem):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in files:
        (tmp_path / name).write_text("junk")
    with pytest.raises(ModelError, match=problem):
        load_whisper(str(tmp_path))


def test_parallel_first_uses_convert_once_and_agree_with_the_cached_model(tmp_path, monkeypatch):
    sources, conversions = base_files(), []
    cached = converted(sources)
    convert = whisper_conversion._convert
    monkeypatch.setattr(whisper_conversion, "_convert", lambda *args: conversions.append(convert(*args)))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(converted, [sources] * 3))
    assert len(conversions) == 1
    assert folder != cached
    assert (folder / "model.bin").read_bytes() == (cached / "model.bin").read_bytes()
