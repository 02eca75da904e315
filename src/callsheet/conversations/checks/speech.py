"""Checks what was heard and what was spoken, by the signal and never by a file's size."""

import re
from collections.abc import Iterator

from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided, warning
from callsheet.model.transcript import AudioStats, Hearing, TurnRecord
from callsheet.support.text import excerpt

SHORTEST_SPEECH_SECONDS = 0.1  # Anything shorter is a click.
MOST_CLIPPED_SHARE = 0.001

# Engines mark what is not speech as [BLANK_AUDIO] or (wind blowing).
_ANNOTATION = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")


def is_silent(audio: AudioStats) -> bool:
    return audio.active_seconds < SHORTEST_SPEECH_SECONDS


def check_speech(record: TurnRecord, *, expects_silence: bool = False) -> Iterator[Finding]:
    """`expects_silence` is the turn's `silent: true`."""
    if record.hearing:
        yield from _check_hearing(record.hearing, expects_silence)
    if record.reply_audio and record.reply:
        yield from _check_reply(record.reply_audio, record.reply)
    elif record.reply_audio and not expects_silence:
        yield failure(
            "empty-turn", "there was no reply to speak", hint="if silence is right, say `silent: true`"
        )


def _check_hearing(hearing: Hearing, expects_silence: bool) -> Iterator[Finding]:
    has_words = any(map(str.isalnum, _ANNOTATION.sub("", hearing.heard)))
    if is_silent(hearing.audio):
        if has_words:
            yield failure(
                "words-from-silence",
                f'silence was transcribed as "{excerpt(hearing.heard)}"',
                hint="a voice activity filter in front of the engine stops it from making words up",
                expected="",
                actual=hearing.heard,
            )
        elif hearing.said or not expects_silence:
            hint = "check the file; a test of silence needs `silent: true` and no `utterance`"
            yield undecided("silent-utterance", "the recording is silent", hint=hint)
    elif not has_words and (hearing.said or not expects_silence):
        said = f'"{excerpt(hearing.said)}"' if hearing.said else "the recording"
        message = f"no words were heard in {said} ({hearing.audio.active_seconds:.1f} s of sound)"
        yield failure("nothing-heard", message, expected=hearing.said, actual=hearing.heard)


def _check_reply(audio: AudioStats, reply: str) -> Iterator[Finding]:
    if is_silent(audio):
        sound = f"{audio.seconds:.1f} s of silence" if audio.seconds else "no audio at all"
        message = f'the reply "{excerpt(reply, 80)}" came out as {sound}'
        yield failure("silent-reply", message)
    elif audio.clipped_share > MOST_CLIPPED_SHARE:
        message = f"the spoken reply is clipped: {audio.clipped_share:.1%} of its samples are at full scale"
        yield warning("clipped-reply", message, hint="turn the engine's volume down")
