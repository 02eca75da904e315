"""Takes an attempt again, alone, if other code blocked the event loop while it was being timed."""

from collections.abc import Callable

from callsheet.conversations.runner.repeats import Repeats
from callsheet.model.case import Case
from callsheet.model.results import Attempt, ConversationDetail, Result
from callsheet.plugins.target import Capabilities
from callsheet.support.notices import notify
from callsheet.support.text import counted
from callsheet.support.time_limit import HELD_UP_HINT

_NOTICEABLE_SECONDS = 0.1


class Retakes:
    """Passes results on to `on_result`, except for those that must wait until all the others have run."""

    def __init__(self, capabilities: Capabilities, on_result: Callable[[Result], None]) -> None:
        self._acts, self._on_result = capabilities.acts, on_result
        self._kept: list[tuple[Repeats, list[int]]] = []
        self._held_up = 0

    def keep_or_report(self, result: Result, repeats: Repeats) -> None:
        detail = result.detail_as(ConversationDetail)
        numbers = [number for number, each in enumerate(detail.attempts) if _needs_retake(each, detail.case)]
        if numbers and not self._acts:
            self._kept.append((repeats, numbers))
        else:
            self._report(result)

    async def run(self) -> None:
        for repeats, numbers in self._kept:
            results = [await repeats.run(range(number, number + 1)) for number in numbers]
            assert results[-1]
            self._report(results[-1])
        if self._held_up:
            cases = counted(self._held_up, "case")
            notify(f"other code held up {cases}, so the times shown may be too low; {HELD_UP_HINT}")

    def _report(self, result: Result) -> None:
        attempts = result.detail_as(ConversationDetail).attempts
        turns = (turn for attempt in attempts for turn in attempt.transcript.turns if not turn.outage)
        self._held_up += any(turn.held_up > _NOTICEABLE_SECONDS for turn in turns)
        self._on_result(result)


def _needs_retake(attempt: Attempt, case: Case) -> bool:
    """Never one with a fault of its own, which a second try might hide, nor one that ran a real tool."""
    if not attempt.findings:
        return False
    rules = {each.rule for each in attempt.findings if each.severity == "error" or each.layer == "harness"}
    return rules == {"time-unknown"} and not any(
        call.observed or case.execute for turn in attempt.transcript.turns for call in turn.calls
    )
