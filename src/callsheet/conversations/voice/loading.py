"""Opens the speech pipeline for a run. This module can be imported without the voice extra."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from callsheet.conversations.voice.options import SpeechOptions
from callsheet.model.case import Case
from callsheet.support.config import Config
from callsheet.support.extras import require_extra

if TYPE_CHECKING:
    from callsheet.conversations.voice.pipeline import SpeechPipeline


@asynccontextmanager
async def open_speech_pipeline(
    options: SpeechOptions, config: Config, cases: Iterable[Case], timeout: float | None = None
) -> AsyncIterator["SpeechPipeline"]:
    """Check the noise and the recordings, then load and warm the embedded engines that `cases` need.

    `timeout` limits each request to an engine.
    """
    require_extra("voice", "av", "numpy", "soundfile", "soxr", "jiwer", "wyoming")
    from callsheet.conversations.voice.pipeline import SpeechPipeline

    pipeline = SpeechPipeline(options, config, [case for case in cases if case.skip is None], timeout)
    try:
        await pipeline.prepare()
        yield pipeline
    finally:
        await pipeline.close()
