"""The faults of a live call, made from its spans of speech alone, and the keys that catch them."""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import Mutant
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.checks.turn_taking import STOPS_WITHIN
from callsheet.model.case import Case, Expectation
from callsheet.model.live import LONGEST_PAUSE, LiveTurn, Span
from callsheet.model.transcript import TurnRecord

LATER_ANSWER = 3.0  # Seconds.
LATER_STOP = 1.0
_LEAST_LATER_STOP = 0.5  # A limit between two times that are closer would fail by chance.
_WITHIN_MARGIN = 1.0
_HANG_UP_DELAY = 0.2


def live_mutants(saved: SavedTurn) -> Iterator[Mutant]:
    if (live := saved.record.live) is None:
        return
    if saved.record.is_timed and live.latency is not None:
        yield _slow_answer(saved.record, live, live.latency)
    if live.time_to_stop is not None and not saved.expect.keeps_talking:
        yield from _slow_stop(saved, live, live.time_to_stop)
    if not saved.index and waits_for_greeting(saved.case) and live.assistant:
        mute = replace(live, spans=(), before=(), audio_seconds=0)
        yield Mutant("no-greeting", "says no greeting", TurnRecord("", live=mute))
    following = saved.case.turns[saved.index + 1 : saved.index + 2]
    is_last = all(each.new_conversation for each in following)  # Before that, any suite fails a hang-up.
    if is_last and live.assistant and live.hung_up is None:
        hung_up = replace(live, hung_up=max(span.end for span in live.spans) + _HANG_UP_DELAY)
        yield Mutant("unwanted-hang-up", "hangs up after its reply", replace(saved.record, live=hung_up))


def waits_for_greeting(case: Case) -> bool:
    return case.turns[0].wait is not None and not case.turns[0].expect.silent


def lost_greeting(saved: SavedTurn) -> Mutant | None:
    """For a first turn whose caller let a greeting pass unchecked."""
    live = saved.record.live
    if not (live and live.greeting):
        return None
    mute = replace(live, spans=tuple(span for span in live.spans if span not in live.greeting), before=())
    return Mutant("no-greeting", "says no greeting", replace(saved.record, live=mute))


def _slow_answer(record: TurnRecord, live: LiveTurn, latency: float) -> Mutant:
    late = _postponed(live, live.answer, LATER_ANSWER)
    change = f"begins to answer after {latency + LATER_ANSWER:.1f} s, not {latency:.1f} s"
    return Mutant("slow-answer", change, replace(record, live=late, seconds=record.seconds + LATER_ANSWER))


def _slow_stop(saved: SavedTurn, live: LiveTurn, seconds: float) -> Iterator[Mutant]:
    """It stays inside the default limit, beyond which any suite would fail it."""
    slower = seconds + LATER_STOP
    if saved.expect.stops_within is None:
        slower = min(slower, STOPS_WITHIN - 0.1)
    if slower - seconds < _LEAST_LATER_STOP:
        return
    stop, answer = live.begins + slower, live.new_speech
    moved = _postponed(live, answer, max(stop + LONGEST_PAUSE - answer[0].start, 0) if answer else 0)
    others = (span for span in moved.spans if span not in live.old_speech)
    spans = sorted([*others, Span("assistant", live.begins, stop)], key=lambda span: span.start)
    late = replace(moved, spans=tuple(spans), clears=(stop,), end=max(moved.end, stop))
    change = f"talks on for {slower:.1f} s after the caller cuts in, not {seconds:.1f} s"
    yield Mutant("slow-stop", change, replace(saved.record, live=late))


def _postponed(live: LiveTurn, speech: Sequence[Span], seconds: float) -> LiveTurn:
    spans = (
        Span(span.speaker, span.start + seconds, span.end + seconds) if span in speech else span
        for span in live.spans
    )
    return replace(
        live,
        spans=tuple(sorted(spans, key=lambda span: span.start)),
        end=live.end + seconds,
        hung_up=live.hung_up and live.hung_up + seconds,
    )


def with_live_check(expect: Expectation, saved: SavedTurn, mutant: Mutant) -> Expectation:
    """Each limit leaves room above the saved time, since no two calls take the same."""
    live, broken = saved.record.live, mutant.record.live
    assert live
    assert broken
    match mutant.mutation:
        case "slow-answer":
            return replace(expect, within=math.ceil(2 * ((live.latency or 0) + _WITHIN_MARGIN)) / 2)
        case "slow-stop":
            halfway = ((live.time_to_stop or 0) + (broken.time_to_stop or 0)) / 2
            return replace(expect, stops_within=round(halfway, 1))
        case "unwanted-hang-up":
            return replace(expect, hangs_up=False)
    return expect
