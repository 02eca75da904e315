"""How listening judges healthy replies and broken ones: `python -m benchmarks.voice.listening`.

wyoming-piper speaks each reply, a fault is planted in its text or sound, and the embedded Whisper listens.
"""

import argparse
import asyncio
import random
import re
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import numpy as np
import yaml

from benchmarks.voice import running
from benchmarks.voice.wyoming_servers import piper_server
from callsheet.conversations.checks.speech import check_speech
from callsheet.conversations.voice.audio import HEARING_RATE, Audio, read_audio
from callsheet.conversations.voice.engines.registry import listener_named, speaker_named
from callsheet.conversations.voice.word_errors import compare_reply
from callsheet.model.case import digest
from callsheet.model.events import Text
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.transcript import TurnRecord
from callsheet.support.config import Config

REPLIES = Path(__file__).with_name("replies.yaml")
FAULTS = ("cut short", "repeated", "wrong speed", "static", "a number left out")
# Audio that is played at another common sample rate than its own.
WRONG_SPEEDS = (16_000 / 22_050, 22_050 / 16_000, 16_000 / 24_000, 24_000 / 16_000, 0.5, 2.0)
_NUMBER = re.compile(r"(?<!\S)[$(-]?\d(?:[\d,.:/-]*\d)?(?:st|nd|rd|th|%)?(?=[\s.,?]|$)")
Speak = Callable[[str], Awaitable[Audio]]


async def planted(kind: str, reply: str, number: int, speak: Speak) -> Audio:
    """The sound of `reply`. `number` counts the replies of this kind, and picks the form of the fault."""
    chance = random.Random(reply)
    if kind == "a number left out":
        start, end = chance.choice(list(_NUMBER.finditer(reply))).span()
        return await speak(reply[:start] + reply[end:])
    sound = await speak(reply)
    samples, half = sound.samples, len(sound.samples) // 2
    match kind:
        case "healthy, at 8 kHz":
            return sound.at_rate(8000)
        case "cut short":
            samples = samples[: int(len(samples) * chance.uniform(0.3, 0.8))]
        case "repeated":
            samples = np.concatenate([samples, samples[half * (number % 2) :]])
        case "wrong speed":
            return Audio(samples, round(sound.rate * WRONG_SPEEDS[number % len(WRONG_SPEEDS)]))
        case "static":
            static = np.random.default_rng(number).uniform(-0.5, 0.5, len(samples)).astype(np.float32)
            kept = half * (number % 2)
            samples = np.concatenate([samples[:kept], static[kept:]])
    return Audio(samples, sound.rate)


def replies_for(kind: str, replies: list[str], count: int) -> list[str]:
    if kind not in FAULTS:
        return replies
    fitting = [each for each in replies if kind != "a number left out" or _NUMBER.search(each)]
    return random.Random(kind).sample(fitting, min(count, len(fitting)))


class Bench:
    """Keeps each sound and transcript in `cache`, so that a changed check is measured on the same ones."""

    def __init__(self, tts: str, cache: Path) -> None:
        self._cache = cache
        self._speaker, self.listener = speaker_named(tts, Config(cache)), listener_named(None, Config(cache))

    async def _speak(self, text: str) -> Audio:
        path = self._cache / f"{digest(text)}.wav"
        if not path.exists():
            sound, _ = await self._speaker.speak(text, None, None)
            path.write_bytes(sound.wav())
        return read_audio(path)

    async def judge(self, kind: str, replies: list[str]) -> AsyncIterator[tuple[TurnRecord, list[Finding]]]:
        for number, reply in enumerate(replies):
            sound = await planted(kind, reply, number, self._speak)
            path = self._cache / f"{digest((kind, number, reply))}.txt"
            if not path.exists():
                path.write_text((await self.listener.transcribe(sound.at_rate(HEARING_RATE), None, ""))[0])
            heard = compare_reply(reply, path.read_text(), sound.stats(), None)
            record = TurnRecord("", (Text(reply),), reply_audio=heard.audio, reply_heard=heard)
            yield record, list(check_speech(record))


async def measure(bench: Bench, replies: list[str], faults: int, *, shows_wrong: bool) -> None:
    await bench.listener.load_languages([])
    running.print_header("Replies", "Failed", "Warned")
    for kind in ("healthy", *FAULTS, "healthy, at 8 kHz"):
        judged = [each async for each in bench.judge(kind, replies_for(kind, replies, faults))]
        failed = [outcome_of(findings) == "fail" for _, findings in judged]
        warned = sum(bool(findings) for _, findings in judged) - sum(failed)
        running.print_row(kind, f"{sum(failed)} of {len(judged)}", warned)
        for (record, findings), has_failed in zip(judged, failed, strict=True):
            if shows_wrong and has_failed != (kind in FAULTS) and record.reply_heard:
                print(
                    f"  {record.reply}\n  → {record.reply_heard.heard}", [each.message for each in findings]
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", choices=("reported", "tuning"), default="reported")
    parser.add_argument("--faults", type=int, default=24, metavar="N", help="of each kind")
    parser.add_argument("--cache", type=Path, help="a folder that keeps sounds and transcripts")
    parser.add_argument("--show-wrong", action="store_true", help="print each reply that was judged wrongly")
    arguments = parser.parse_args()
    replies = yaml.safe_load(REPLIES.read_bytes())[arguments.replies]
    with tempfile.TemporaryDirectory() as name, piper_server(Path(name)) as tts:
        cache = arguments.cache or Path(name)
        cache.mkdir(exist_ok=True)
        asyncio.run(measure(Bench(tts, cache), replies, arguments.faults, shows_wrong=arguments.show_wrong))


if __name__ == "__main__":
    main()
