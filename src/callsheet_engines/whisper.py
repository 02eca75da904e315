"""Speech to text with Whisper, on the CPU. Everything here blocks."""

import contextlib
import copy
import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callsheet_engines.models import DownloadError, ModelError, cached, download
from callsheet_engines.whisper_conversion import SOURCE_FILES, converted

DEFAULT_MODEL = "base"
RATE = 16_000
SIZES = (
    *(size + only for size in ("tiny", "base", "small", "medium") for only in ("", ".en")),
    *("large-v2", "large-v3", "large-v3-turbo"),
)
_MOST_THREADS = 4
# Far more than anyone says, yet it cuts short the loops that Whisper falls into on noise.
_TOKENS_A_SECOND = 14
_WINDOW_SECONDS = 30
# Whisper pads every clip to its window, and most of its time goes into encoding that. Half a window changes
# few words, where a third changes one in seven.
_SHORT_WINDOW_FRAMES = 1500
_SHORT_CLIP_SECONDS = 12  # It needs some padding after the last word.
_LEAST_SURE_LOG_PROBABILITY = -0.3


@dataclass(frozen=True, slots=True)
class Segment:
    start: float
    end: float
    text: str


class Whisper:
    def __init__(self, folder: Path) -> None:
        from faster_whisper import WhisperModel

        threads = 0 if os.environ.get("OMP_NUM_THREADS") else min(_MOST_THREADS, os.cpu_count() or 1)
        self._model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
        self._short_model = copy.copy(self._model)  # It shares the weights.
        self._short_model.encode = lambda features: self._model.encode(features[..., :_SHORT_WINDOW_FRAMES])
        self.languages: list[str] = self._model.supported_languages

    def warm_up(self) -> None:
        _decode(self._short_model, np.zeros(RATE // 2, np.float32), "en")

    def transcribe(
        self, samples: NDArray[np.float32], language: str = "en", *, short_window: bool = True
    ) -> list[Segment]:
        """`samples` are mono, at RATE. Decoding is greedy, so the same audio gives the same words.

        A short clip is heard in half a window, and again in a whole one only if the model is unsure of it.
        """
        is_short = short_window and len(samples) <= _SHORT_CLIP_SECONDS * RATE
        segments = _decode(self._short_model, samples, language) if is_short else []
        if not segments or any(each.avg_logprob < _LEAST_SURE_LOG_PROBABILITY for each in segments):
            segments = _decode(self._model, samples, language)
        return [Segment(each.start, each.end, each.text.strip()) for each in segments]


def _decode(model: Any, samples: NDArray[np.float32], language: str) -> list[Any]:
    segments, _ = model.transcribe(
        samples,
        language=language,
        beam_size=1,
        temperature=0,
        without_timestamps=True,
        condition_on_previous_text=False,
        max_new_tokens=int(_TOKENS_A_SECOND * min(len(samples) / RATE + 1, _WINDOW_SECONDS)),
    )
    return list(segments)


@cache
def load_whisper(name: str) -> Whisper:
    """A warm model, from one of SIZES, a folder, or OWNER/NAME on Hugging Face. Raises ModelError."""
    # By default OpenMP's idle threads spin for so long that, on a busy machine, they starve the working one.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    try:
        whisper = Whisper(model_folder(name))
    except ModelError:
        raise
    except Exception as error:  # Each library that reads a part of the model has errors of its own.
        hint = "give a Whisper model in CTranslate2's format, or as safetensors"
        raise ModelError(f"cannot load {name}: {type(error).__name__}: {error}", hint) from error
    whisper.warm_up()
    return whisper


def model_folder(name: str) -> Path:
    """The model in CTranslate2's format, downloaded and converted if need be."""
    folder = Path(name).expanduser()
    if name in SIZES:
        return _from_hub(f"openai/whisper-{name}")
    if folder.is_dir():
        is_ready = (folder / "model.bin").is_file()
        # Without its tokenizer, faster-whisper would fetch another model's.
        for needed in ("tokenizer.json",) if is_ready else SOURCE_FILES:
            if not (folder / needed).is_file():
                raise ModelError(f"the folder {name} has no {needed}", "give the folder of a Whisper model")
        return folder if is_ready else converted({file: folder / file for file in SOURCE_FILES})
    if name.count("/") == 1 and name[0].isalnum() and not folder.parent.is_dir():
        return _from_hub(name)
    hint = f"give a folder, OWNER/NAME on Hugging Face, or one of {', '.join(SIZES)}"
    raise ModelError(f'there is no Whisper model "{name}"', hint)


def _from_hub(repository: str) -> Path:
    if "encoder_layers" in json.loads(download(repository, "config.json").read_bytes()):
        return converted({file: download(repository, file) for file in SOURCE_FILES})
    download(repository, "tokenizer.json")
    if weights := cached(repository, "model.bin"):  # It is fetched last, so the rest is there too.
        return weights.parent
    # Converted models have one vocabulary or the other, and only the newest have the third file.
    for optional in ("vocabulary.json", "vocabulary.txt", "preprocessor_config.json"):
        with contextlib.suppress(DownloadError):
            download(repository, optional)
    return download(repository, "model.bin").parent
