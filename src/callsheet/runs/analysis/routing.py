"""Which tools succeed, and which are taken for each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from callsheet.model.findings import Finding
from callsheet.model.results import ConversationDetail, Result
from callsheet.model.rules import NO_CALL
from callsheet.runs.analysis.tally import Tally, grouped

_MISROUTINGS = ("wrong-tool", "missing-call", "unexpected-call")


class Routing(Struct, frozen=True, kw_only=True):
    rates: dict[str, Tally]  # By expected tool, worst first.
    matrix: dict[tuple[str, str], int]  # (expected, actual), with the right answers on the diagonal.
    confused: dict[tuple[str, str], list[Result]]  # The cells off the diagonal, most frequent first.
    argument_faults: dict[str, list[Result]]  # By tool: the right one was called, wrongly.


def routing_of(results: Sequence[Result]) -> Routing:
    judged = [
        each for each in results if each.outcome != "skip" and isinstance(each.detail, ConversationDetail)
    ]
    rates = {name: Tally.of(each) for name, each in grouped(judged, command_of).items() if name}
    matrix: Counter[tuple[str, str]] = Counter()
    confused = defaultdict(list)
    for result in judged:
        for expected, actual in cells_of(result):
            matrix[expected, actual] += 1
            if expected != actual:
                confused[expected, actual].append(result)
    wrongly_called = grouped((each for each in judged if each.layer == "arguments"), command_of)
    return Routing(
        rates=dict(sorted(rates.items(), key=lambda item: (item[1].pass_rate, item[0]))),
        matrix=dict(matrix),
        confused=dict(sorted(confused.items(), key=lambda item: -len(item[1]))),
        argument_faults={name: each for name, each in wrongly_called.items() if name},
    )


def command_of(result: Result) -> str | None:
    """The tool that a case is about: the expected one at fault, else its first."""
    if not isinstance(result.detail, ConversationDetail):
        return None
    case, blamed = result.detail.case, result.blamed
    tools = [call.tool for call in case.expected_calls()]
    if blamed and blamed.tool in tools:
        return blamed.tool
    return tools[0] if tools else NO_CALL if any(turn.expect.calls == () for turn in case.turns) else None


def cells_of(result: Result) -> list[tuple[str, str]]:
    """The (expected, actual) pairs of one result. A misheard case says nothing about routing."""
    attempt = result.detail.shown if isinstance(result.detail, ConversationDetail) else None
    if not attempt or result.outcome not in ("pass", "fail") or result.layer == "hearing":
        return []
    assert isinstance(result.detail, ConversationDetail)
    cells = []
    for index, (turn, record) in enumerate(
        zip(result.detail.case.turns, attempt.transcript.turns, strict=False)
    ):
        wrong = _misroutings(finding for finding in attempt.findings if finding.turn == index)
        made = [call.name for call in record.calls]
        cells += wrong
        if turn.expect.calls == () and not wrong:
            cells.append((NO_CALL, NO_CALL))
        for expected in turn.expect.calls or ():
            if expected.tool in made:
                made.remove(expected.tool)
                cells.append((expected.tool, expected.tool))
    return cells


def _misroutings(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    return [
        (each.expected, each.actual)
        for each in findings
        if each.rule in _MISROUTINGS and each.expected and each.actual and each.expected != each.actual
    ]


def utterance_at_fault(result: Result) -> str:
    assert isinstance(result.detail, ConversationDetail)
    blamed = result.blamed
    turn = result.detail.case.turns[(blamed.turn or 0) if blamed else 0]
    return turn.utterance or result.key.id
