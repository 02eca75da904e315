"""Works out each tool's pass rate, and which tools were called in place of which."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from callsheet.model.findings import Finding, Outcome
from callsheet.model.results import Result
from callsheet.model.rules import NO_CALL
from callsheet.runs.analysis.tally import Tally, grouped
from callsheet.runs.analysis.tool_outcomes import tool_outcomes

_MISROUTINGS = ("wrong-tool", "missing-call", "unexpected-call")


class Routing(Struct, frozen=True, kw_only=True):
    rates: dict[str, Tally]  # As Jarvis counts: each case once, under `command_of`, errors included.
    answered_rates: dict[str, Tally]  # By `tool_outcomes`, without the errors. Both are worst first.
    failures: dict[str, list[Result]]  # By expected tool, the results in which it is at fault.
    matrix: dict[tuple[str, str], int]  # (expected, actual), with the right answers on the diagonal.
    confused: dict[tuple[str, str], list[Result]]  # The cells off the diagonal, most frequent first.
    argument_faults: dict[str, list[Result]]  # By tool: the right one was called, wrongly.


def _worst_first(outcomes: Mapping[str, Iterable[Outcome]]) -> dict[str, Tally]:
    rates = [(name, Tally.of_outcomes(each)) for name, each in outcomes.items()]
    return dict(sorted(rates, key=lambda item: (item[1].pass_rate, item[0])))


def routing_of(results: Sequence[Result]) -> Routing:
    judged = [each for each in results if each.outcome != "skip" and each.conversation]
    by_command: dict[str, list[Outcome]] = defaultdict(list)
    by_tool: dict[str, list[Outcome]] = defaultdict(list)
    matrix: Counter[tuple[str, str]] = Counter()
    confused, failures = defaultdict(list), defaultdict(list)
    for result in judged:
        if command := command_of(result):
            by_command[command].append(result.outcome)
        if result.outcome == "error":
            continue
        tools = tool_outcomes(result)
        for tool, outcome in tools.expected.items():
            by_tool[tool].append(outcome)
            if outcome == "fail":
                failures[tool].append(result)
        for tool in tools.unwanted:
            by_tool[tool].append("fail")
        for expected, actual in cells_of(result):
            matrix[expected, actual] += 1
            if expected != actual:
                confused[expected, actual].append(result)
    wrongly_called = grouped(
        (each for each in judged if (each.outcome, each.layer) == ("fail", "arguments")), command_of
    )
    return Routing(
        rates=_worst_first(by_command),
        answered_rates=_worst_first(by_tool),
        failures=dict(failures),
        matrix=dict(matrix),
        confused=dict(sorted(confused.items(), key=lambda item: -len(item[1]))),
        argument_faults={name: each for name, each in wrongly_called.items() if name},
    )


def command_of(result: Result) -> str | None:
    """The one tool that a case is about: the expected one at fault, else its first."""
    if not (detail := result.conversation):
        return None
    case, blamed = detail.shown_case, result.blamed
    tools = [call.tool for call in case.expected_calls()]
    if blamed and blamed.tool in tools:
        return blamed.tool
    return tools[0] if tools else NO_CALL if any(turn.expect.calls == () for turn in case.turns) else None


def cells_of(result: Result) -> list[tuple[str, str]]:
    """The (expected, actual) pairs of one result. A misheard case says nothing about routing."""
    detail = result.conversation
    attempt = detail.shown if detail else None
    if not (detail and attempt) or result.outcome not in ("pass", "fail") or result.layer == "hearing":
        return []
    cells = []
    played = zip(attempt.as_played(detail.case).turns, attempt.transcript.turns, strict=False)
    for index, (turn, record) in enumerate(played):
        wrong = (
            _misroutings(finding for finding in attempt.findings if finding.turn == index)
            if attempt.findings
            else []
        )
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
