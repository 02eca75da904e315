"""Warns when "no call" checks pass on a target that may be running its own tools out of our sight."""

from collections.abc import Iterable, Iterator

from callsheet.model.case import Case
from callsheet.model.results import Result
from callsheet.model.transcript import Transcript


def notices_of_unseen_calls(results: Iterable[Result]) -> Iterator[str]:
    """One for each target that passed such a check and never showed a call."""
    suspects: dict[str, None] = {}
    cleared: set[str] = set()
    for result in results:
        target, detail = result.key.target, result.conversation
        if target in cleared or detail is None or not detail.attempts:
            continue
        transcripts = [attempt.transcript for attempt in detail.attempts]
        if any(turn.calls for each in transcripts for turn in each.turns):
            cleared.add(target)
        elif result.outcome == "pass" and _may_hide_calls(transcripts[0]) and _forbids_a_call(detail.case):
            suspects[target] = None
    for target in suspects:
        if target not in cleared:
            yield (
                f"note: {target} showed no call in this run. If it runs tools of its own, `tool: null` and "
                "`never` cannot fail on those: check `state` instead. "
                "If it takes none of your tools, say so with --calls hidden"
            )


def _may_hide_calls(transcript: Transcript) -> bool:
    """A voice agent can be set to report none of its calls."""
    return transcript.unseen_tools or transcript.may_hide_calls or any(turn.live for turn in transcript.turns)


def _forbids_a_call(case: Case) -> bool:
    return bool(case.never or case.only_after) or any(
        each.calls == () or each.never for each in case.expectations()
    )
