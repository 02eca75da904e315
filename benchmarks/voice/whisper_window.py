"""What the embedded Whisper's short window saves and costs: `python -m benchmarks.voice.whisper_window`.

Each clip is transcribed with both windows in turn. The barista clips have no transcripts, so their word
errors are counted over the words of the labelled slots, such as "medium roast".
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.voice import running
from callsheet.conversations.voice.audio import HEARING_RATE, Audio, decode_pcm, read_audio
from callsheet.conversations.voice.spoken_words import words
from callsheet.conversations.voice.word_errors import compare
from callsheet_engines.piper import DEFAULT_VOICES, load_piper
from callsheet_engines.whisper import DEFAULT_MODEL, Whisper, load_whisper

ROOT = Path(__file__).parents[2]
Clip = tuple[Audio, str]


def commands() -> Iterator[Clip]:
    piper = load_piper(DEFAULT_VOICES["en"])
    for case in yaml.safe_load(running.COMMANDS.read_bytes())["cases"]:
        sound = decode_pcm(b"".join(piper.sentences(case["utterance"])), piper.rate, 2, 1)
        yield sound.at_rate(HEARING_RATE).padded(0.25), case["utterance"]


def orders(data: Path) -> Iterator[Clip]:
    for clip, label in json.loads((data / "labels.json").read_bytes()).items():
        yield read_audio(data / "clips" / clip).at_rate(HEARING_RATE), " ".join(label["slots"].values())


def measure(title: str, clips: list[Clip], whisper: Whisper, *, is_transcript: bool) -> None:
    seconds, errors = [0.0, 0.0], [0, 0]
    for sound, reference in clips:
        for short in (False, True):
            started = time.process_time()
            heard = " ".join(
                segment.text for segment in whisper.transcribe(sound.samples, short_window=short)
            )
            seconds[short] += time.process_time() - started
            if is_transcript:
                errors[short] += compare(reference, heard, sound.stats(), None).word_errors
            else:
                errors[short] += (Counter(words(reference)) - Counter(words(heard))).total()
    total = sum(len(words(reference)) for _, reference in clips)
    rates = (f"{count} of {total} ({count / total:.1%})" for count in errors)
    running.print_row(f"{len(clips)} {title}", f"{seconds[True] / seconds[False]:.2f}", *rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "barista")
    data = parser.parse_args().data
    if not (data / "labels.json").is_file():
        parser.error(f"there is no labels.json in {data}: give the recordings' folder with --data")
    whisper = load_whisper(DEFAULT_MODEL)
    running.print_header(
        "Clips", "CPU time, over the whole window's", "Word errors, whole window", "Word errors"
    )
    measure("commands", list(commands()), whisper, is_transcript=True)
    measure("barista orders", list(orders(data)), whisper, is_transcript=False)


if __name__ == "__main__":
    main()
