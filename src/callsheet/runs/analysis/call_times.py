"""Picks out the times that live calls measured. A turn that measured nothing gives no time, and never 0."""

from collections.abc import Callable

from callsheet.model.results import Result


def latencies(result: Result) -> list[float]:
    """From the caller's last sound to the assistant's first, for each turn that was answered."""
    attempts = result.conversation.attempts if result.conversation else ()
    turns = (turn for attempt in attempts for turn in attempt.transcript.turns)
    return [turn.seconds for turn in turns if turn.live and turn.is_timed]


def stop_times(result: Result) -> list[float]:
    """For each interruption that was meant to stop a reply, and came before that reply's own end."""
    if (detail := result.conversation) is None:
        return []
    times = []
    for attempt in detail.attempts:
        untested = {each.turn for each in attempt.findings if each.rule == "nothing-interrupted"}
        played = zip(attempt.as_played(detail.case).turns, attempt.transcript.turns, strict=False)
        for index, (turn, record) in enumerate(played):
            seconds = record.live.time_to_stop if record.live and not record.outage else None
            if seconds is not None and index not in untested and not turn.expect.keeps_talking:
                times.append(seconds)
    return times


# By the name that each has in the results file.
CALL_TIMES: dict[str, Callable[[Result], list[float]]] = {
    "voice_to_voice": latencies,
    "time_to_stop": stop_times,
}
