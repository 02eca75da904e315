"""Text to speech with Piper. Everything here blocks."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from callsheet_engines.models import ModelError, download, fingerprint

DEFAULT_VOICES = {
    "en": "en_US-john-medium",
    "de": "de_DE-thorsten-medium",
    "es": "es_ES-davefx-medium",
    "fr": "fr_FR-siwis-medium",
    "it": "it_IT-paola-medium",
    "nl": "nl_NL-pim-medium",
    "pt": "pt_BR-faber-medium",
}
_REPOSITORY = "rhasspy/piper-voices"
_VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<speaker>\w+)-(?P<quality>\w+)")


class Piper:
    def __init__(self, model: Path, settings: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reports to its maker unless told not to.
        import onnxruntime
        from piper import PiperConfig, PiperVoice, SynthesisConfig

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Idle threads that spin take the cores from the next stage of the turn.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Both hold on to memory for each new length of sentence, so a long run would keep growing.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        self._voice = PiperVoice(
            session=onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]),
            config=PiperConfig.from_dict(json.loads(settings.read_bytes())),
        )
        self._repeatable = SynthesisConfig(noise_scale=0, noise_w_scale=0)
        self.rate: int = self._voice.config.sample_rate
        self.version = f"piper {version('piper-tts')} {fingerprint(model, settings)}"

    def sentences(self, text: str) -> Iterator[bytes]:
        """Mono 16-bit PCM at `rate`, a sentence at a time. The same text gives the same sound."""
        plain = text.replace("[[", "[ [")  # Piper would read what follows as phonemes.
        for chunk in self._voice.synthesize(plain, self._repeatable):
            yield chunk.audio_int16_bytes


@cache
def load_piper(voice: str) -> Piper:
    """A warm voice, from its name in Piper's catalogue or its .onnx file. Raises ModelError."""
    files = voice_files(voice)
    try:
        piper = Piper(*files)
        list(piper.sentences("Ready."))
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        hint = "a voice is an .onnx file with its .onnx.json beside it"
        raise ModelError(f"cannot load {voice}: {error}", hint) from error
    return piper


def voice_files(voice: str) -> tuple[Path, Path]:
    """The model and its settings, downloaded if need be."""
    if voice.endswith(".onnx"):
        return Path(voice).expanduser(), Path(f"{voice}.json").expanduser()
    if parts := _VOICE_NAME.fullmatch(voice):
        place = "/".join([*parts.group("language", "locale", "speaker", "quality"), voice])
        return download(_REPOSITORY, f"{place}.onnx"), download(_REPOSITORY, f"{place}.onnx.json")
    hint = f"give an .onnx file, or a name from {_REPOSITORY} such as en_GB-cori-high"
    raise ModelError(f'there is no Piper voice "{voice}"', hint)
