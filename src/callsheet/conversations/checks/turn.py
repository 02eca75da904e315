"""Runs all the checks of one turn, and puts the earliest finding first."""

from collections.abc import Iterator

from msgspec.structs import replace

from callsheet.conversations.checks import always, calls, execution, leaks, reply
from callsheet.conversations.checks.pairing import Pairing
from callsheet.conversations.checks.speech import check_speech
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers import PatternTimeoutError
from callsheet.model.case import Case, Expectation
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import LAYER_ORDER, Finding, outcome_of
from callsheet.model.rules import undecided
from callsheet.model.transcript import Transcript


def check_turn(case: Case, transcript: Transcript, index: int, budget: float | None = None) -> list[Finding]:
    """`case.until` must be filled in. `budget` is a limit in seconds for every turn."""
    context = TurnContext.of(case, transcript, index)
    if outage := context.record.outage:  # A fragment is not judged.
        findings = [undecided(outage.rule, outage.message, hint=outage.hint)]
    elif lost := always.lost_calls(context):
        findings = [lost]
    else:
        try:
            findings = list(_check(context, budget))
        except PatternTimeoutError as error:
            findings = [undecided("slow-pattern", str(error), hint="simplify the regex")]
    if not findings:
        return findings
    line = case.turns[index].line or case.line
    placed = [replace(each, file=case.suite, line=each.line or line, turn=index) for each in findings]
    return sorted(placed, key=lambda finding: _moment(finding, context))


def _check(context: TurnContext, budget: float | None) -> Iterator[Finding]:
    record, expectation = context.record, context.case.turns[context.index].expect
    findings = _check_expectation(expectation, context)
    for call in context.calls:
        findings += always.check_call_is_sound(call, context)
    findings += leaks.check_text_is_clean(context)
    findings += always.check_ending(context)
    if record.hearing or record.reply_audio:
        findings += check_speech(record, expects_silence=any(each.silent for each in expectation.walk()))
    if always.was_cut_short(context):
        # The turn never reached its reply, so only what it did until then can be held against it.
        findings = [
            each for each in findings if each.layer not in ("reply", "speech") and each.rule != "missing-call"
        ]
        if outcome_of(findings) != "fail" or context.calls[-1].round >= always.MAX_ROUNDS:
            findings.append(always.why_cut_short(context))
    if findings and any(each.rule == "not-answered" for each in findings):
        # The reply rests on a result that the case did not choose.
        findings = [each for each in findings if each.rule not in ("wrong-reply", "judge")]
    yield from findings
    within = expectation.within or context.case.within
    limit = min(within, budget) if within and budget else within or budget
    yield from always.check_time(record.seconds, limit, expectation.lines.get("within"))


def _check_expectation(
    expectation: Expectation, context: TurnContext, *, calls_judged: bool = False
) -> list[Finding]:
    """`calls_judged` says that the turn around this alternative names the calls."""
    pairing = Pairing(expectation, context.calls, context.case, context.clock)
    names_calls = expectation.calls is not None
    findings = list(calls.check_calls_are_visible(expectation, context))
    if expectation.never:
        findings += calls.check_never(expectation, context)
    if names_calls:
        findings += calls.check_named_calls(expectation, pairing, context)
    elif not (calls_judged or expectation.either):
        findings += calls.check_unnamed_calls(expectation, pairing, context)
    if names_calls or not (calls_judged or expectation.either):
        findings += execution.check_tool_results(pairing, context)
    if expectation.state is not None:
        findings += execution.check_state(expectation, context)
    if expectation.asks is not None:
        surplus = [] if calls_judged else calls.surplus_calls(pairing, context)
        findings += reply.check_question(expectation, surplus, context)
    findings += reply.check_reply(expectation, context)
    if expectation.judge:
        findings += reply.check_verdicts(expectation, context)
    if expectation.either:
        findings += _check_either(expectation, context, calls_judged=calls_judged or names_calls)
    elif not expectation.silent:
        findings += always.check_something_happened(expectation, context)
    return findings


def _check_either(expectation: Expectation, context: TurnContext, *, calls_judged: bool) -> list[Finding]:
    """Those of the alternative that holds, else of one undecided, else of the one that got furthest."""
    tries = []
    for alternative in expectation.either:
        inherited = replace(
            expectation.passed_down(alternative), silent=alternative.silent or expectation.silent
        )
        findings = _check_expectation(inherited, context, calls_judged=calls_judged)
        if alternative.within is not None and context.record.seconds > alternative.within:
            findings += always.check_time(context.record.seconds, alternative.within)
        tries.append(findings)

    def distance(findings: list[Finding]) -> tuple[int, int, int]:
        layers = [LAYER_ORDER.index(each.layer) for each in findings if each.severity == "error"]
        return ("pass", "error", "fail").index(outcome_of(findings)), -min(layers, default=0), len(findings)

    prefix = f"none of the {len(tries)} alternatives holds; the nearest: "
    return [
        replace(each, message=prefix + each.message)
        if each.severity == "error" and not each.undecided
        else each
        for each in min(tries, key=distance)
    ]


def _moment(finding: Finding, context: TurnContext) -> tuple[int, int]:
    """Hearing comes first, then the calls as they happened, then all else in the order of the layers."""
    events, layer = context.record.events, LAYER_ORDER.index(finding.layer)
    if finding.layer == "hearing":
        return -1, layer
    if finding.event is not None and isinstance(events[finding.event], Call | ToolResult):
        # A guess in place of a question is a fault of dialogue, also where the turn says `tool: null`.
        is_guess = finding.rule == "unexpected-call" and context.case.turns[context.index].expect.asks
        return finding.event, len(LAYER_ORDER) if is_guess else layer
    return len(events), 0 if finding.rule == "call-in-text" else layer
