"""Works out a spoken run's word error rate, and its most often misheard words."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from callsheet.model.results import Result

MOST_LISTED = 10


class HearingSummary(Struct, frozen=True):
    words: int
    errors: int
    word_error_rate: float  # In percent. Added words count, so it can pass 100.
    most_misheard: list[tuple[str, str, int]]  # (said, heard, count); "" is a dropped or an added word.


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
