"""Checks what was heard and what was spoken, by the signal and never by a file's size."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from callsheet.conversations.checks.listening import check_spoken_reply, check_text_is_speakable
from callsheet.model.case import Expectation
from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided, warning
from callsheet.model.transcript import AudioStats, Hearing, TurnRecord
from callsheet.support.text import excerpt

SHORTEST_SPEECH_SECONDS = 0.1  # Anything shorter is a click.
MOST_CLIPPED_SHARE = 0.001

_OUR_TRANSCRIPT = "this rests on our transcript of the audio; if that is wrong, try --stt whisper:small"
# Engines mark what is not speech as [BLANK_AUDIO], (wind blowing), *sighs* or <noise>. "(415)" is speech.
_MARK = re.compile(r"\[[^\[\]]*\]|\([^()\d]*\)|(?<!\w)\*[^\W\d][^*\d]*\*|<[^<>\s]+>|[♪♫]")


def is_silent(audio: AudioStats) -> bool:
    return audio.active_seconds < SHORTEST_SPEECH_SECONDS


def without_marks(transcript: str, said: str = "") -> str:
    """`transcript` less the engine's marks for what is not speech. What stands in `said` too is no mark."""
    unmarked = _MARK.sub(lambda mark: mark[0] if mark[0] in said else " ", transcript)
    return transcript if unmarked == transcript else " ".join(unmarked.split())


def has_words(transcript: str) -> bool:
    return any(map(str.isalnum, without_marks(transcript)))


def words_never_arrived(record: TurnRecord, expectation: Expectation) -> Finding | None:
    """Why the assistant got no words where it should have. Nothing else of such a turn is judged."""
    if record.hearing is None or record.live or has_words(record.hearing.heard):
        return None
    return next(_check_hearing(record.hearing, expectation.may_be_silent), None)


def check_speech(record: TurnRecord, *, expects_silence: bool = False) -> Iterator[Finding]:
    """`expects_silence` is the turn's `silent: true`."""
    if record.hearing:
        yield from _check_hearing(record.hearing, expects_silence)
    if record.reply_audio and record.reply:
        yield from _check_reply(record.reply_audio, record.reply)
        yield from check_text_is_speakable(record.reply)
    elif record.reply_audio and not expects_silence:
        yield failure(
            "empty-turn", "there was no reply to speak", hint="if silence is right, say `silent: true`"
        )
    if record.reply_heard and not is_silent(record.reply_heard.audio):
        yield from check_spoken_reply(record.reply_heard, record.hearing)


def as_transcribed(findings: list[Finding], record: TurnRecord) -> list[Finding]:
    """The findings for a reply that came as audio alone. With no words in it, the fault is the sound's."""
    if record.reply or record.reply_audio is None:
        return [replace(each, hint=_OUR_TRANSCRIPT) if _is_about_words(each) else each for each in findings]
    audio = record.reply_audio
    if is_silent(audio):
        wordless = failure("silent-reply", f"the reply was {audio.seconds:.1f} s of silence, with no text")
    else:
        message = f"no words could be made out in {audio.active_seconds:.1f} s of sound"
        wordless = failure("garbled-reply", message, hint=_OUR_TRANSCRIPT)
    kept = (each for each in findings if each.rule == "forbidden-words" or not _is_about_words(each))
    return [*kept, wordless]


def _is_about_words(finding: Finding) -> bool:
    return finding.layer == "reply" or finding.rule.endswith("-question")


def _check_hearing(hearing: Hearing, expects_silence: bool) -> Iterator[Finding]:
    if is_silent(hearing.audio):
        if has_words(hearing.heard):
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
    elif not has_words(hearing.heard) and (hearing.said or not expects_silence):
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
