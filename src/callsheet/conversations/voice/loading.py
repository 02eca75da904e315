"""Setting up speech for a run. This module can be imported without the voice extra."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Protocol

from callsheet.conversations.voice.options import Condition, SpeechOptions
from callsheet.model.case import Case
from callsheet.model.transcript import AudioStats, Hearing
from callsheet.support.config import Config
from callsheet.support.extras import require_extra


class Rig(Protocol):
    """`tag` tells targets and attempts apart in the names of saved files.

    Both methods raise OutageError or UnreachableError, naming the engine.
    """

    @property
    def engines(self) -> dict[str, str]:
        """Those in use, by role: "tts" and "stt"."""

    async def hear(
        self, case: Case, turn_index: int, condition: Condition, *, tag: str = ""
    ) -> tuple[Hearing, float]:
        """Play or speak the turn's utterance and transcribe it. The seconds are those of transcription."""

    async def speak(
        self, text: str, case: Case, turn_index: int, condition: Condition, *, tag: str = ""
    ) -> tuple[AudioStats, float]:
        """Speak a reply. The seconds are those to its first audio. Only for a `full` run."""


@asynccontextmanager
async def open_rig(
    options: SpeechOptions, config: Config, cases: Iterable[Case], timeout: float | None = None
) -> AsyncIterator[Rig]:
    """Check the noise and the recordings, then load and warm the embedded engines that `cases` need.

    `timeout` limits each request to an engine.
    """
    require_extra("voice", "numpy", "soundfile", "soxr", "jiwer", "wyoming")
    from callsheet.conversations.voice.pipeline import Studio

    studio = Studio(options, config, [case for case in cases if case.skip is None], timeout)
    try:
        await studio.prepare()
        yield studio
    finally:
        await studio.close()
