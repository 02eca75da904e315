"""Works out a spoken run's word error rate, and its most often misheard words."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from callsheet.model.results import Result
from callsheet.model.transcript import TurnRecord

MOST_LISTED = 10
_GOT_TEXT = "The assistant was sent text, so its own audio was not tested. A live call tests that."
_STREAMED = "The assistant was sent a transcript. Only the replies that it streamed are its own audio."


class HearingSummary(Struct, frozen=True):
    words: int
    errors: int
    word_error_rate: float  # In percent. Added words count, so it can pass 100.
    most_misheard: list[tuple[str, str, int]]  # (said, heard, count); "" is a dropped or an added word.


def untested_audio(turns: Iterable[TurnRecord]) -> str | None:
    """What to say where latency and word errors could be taken for those of the assistant's own audio."""
    sent_as_text = [turn for turn in turns if turn.hearing and not turn.live]
    if any(map(_came_as_audio, sent_as_text)):
        return _STREAMED
    return _GOT_TEXT if sent_as_text else None


def _came_as_audio(turn: TurnRecord) -> bool:
    """A reply that we spoke ourselves has the time that took, as the stage `synthesis`."""
    return turn.reply_is_transcript or bool(
        turn.reply_audio and turn.reply and "synthesis" not in turn.stages
    )


def hearing_summary(results: Iterable[Result]) -> HearingSummary | None:
    """Over every spoken turn that has a reference text, or None when there is none."""
    hearings = [
        turn.hearing
        for result in results
        if (detail := result.conversation)
        for attempt in detail.attempts
        for turn in attempt.transcript.turns
        if turn.hearing and turn.hearing.reference_words
    ]
    if not hearings:
        return None
    words = sum(hearing.reference_words for hearing in hearings)
    errors = sum(hearing.word_errors for hearing in hearings)
    misheard = Counter(pair for hearing in hearings for pair in hearing.misheard)
    listed = [(said, heard, count) for (said, heard), count in misheard.most_common(MOST_LISTED)]
    return HearingSummary(words, errors, round(100 * errors / words, 2), listed)
