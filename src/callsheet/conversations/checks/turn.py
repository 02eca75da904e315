"""Runs all the checks of one turn, and puts the earliest finding first."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from callsheet.conversations.checks import always, calls, execution, leaks, reply, rounds, rules, state
from callsheet.conversations.checks.live import check_live_turn
from callsheet.conversations.checks.pairing import Pairing
from callsheet.conversations.checks.speech import as_transcribed, check_speech, words_never_arrived
from callsheet.conversations.checks.tokens import check_tokens
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers.patterns import possible_verdicts
from callsheet.model.case import Case, Expectation
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import LAYER_ORDER, Finding, outcome_of
from callsheet.model.rules import LAYERS, NO_CALL, undecided
from callsheet.model.transcript import Transcript

# An assistant that talks on does not hear, and one that cuts in acts on half a sentence.
_EXPLAIN_WHAT_FOLLOWS = ("did-not-stop", "stopped-talking", "talked-over", "never-stopped", "machine-busy")
_NEED_THE_WHOLE_TURN = {"missing-call", "judge-failed"} | {
    rule for rule, layer in LAYERS.items() if layer in ("reply", "speech") and rule != "forbidden-words"
}


def check_turn(case: Case, transcript: Transcript, index: int, budget: float | None = None) -> list[Finding]:
    """`case.until` must be filled in. `budget` is a limit in seconds for every turn."""
    context = TurnContext.of(case, transcript, index)
    if outage := context.record.outage:  # A fragment is not judged.
        findings = [undecided(outage.rule, outage.message, hint=outage.hint)]
        if outage.rule == "slow-pattern":  # We stopped it ourselves, so the calls until then are whole.
            findings += [each for each in _certain(context, budget) if _is_past_mending(each, context)]
    elif lost := always.lost_calls(context) or words_never_arrived(context.record, case.turns[index].expect):
        findings = [lost]
    else:
        findings = _certain(context, budget)
    if case.token_budget and not outage:
        is_over = case.goal is None and index == len(case.turns) - 1
        findings += check_tokens(case.token_budget, transcript.turns[: index + 1], is_over=is_over)
    if not findings:
        return findings
    line = case.turns[index].line or case.line
    placed = [replace(each, file=case.suite, line=each.line or line, turn=index) for each in findings]
    return sorted(placed, key=lambda finding: _moment(finding, context))


def _certain(context: TurnContext, budget: float | None) -> list[Finding]:
    return certain_findings(lambda: list(_check(context, budget)))


def certain_findings(check: Callable[[], list[Finding]]) -> list[Finding]:
    """The findings that stand whatever a pattern that was too slow would have said."""
    (first, *others), error = possible_verdicts(check)
    if error is None:
        return first
    shared = set(first).intersection(*others)
    return [
        *filter(shared.__contains__, first),
        undecided("slow-pattern", str(error), hint="simplify the regex"),
    ]


def _is_past_mending(finding: Finding, context: TurnContext) -> bool:
    """Whether it would fail the turn however that had gone on."""
    if finding.undecided or finding.event is None:
        return False
    expectation = context.case.turns[context.index].expect
    has_no_second_chance = not (expectation.either or expectation.extra_calls)
    is_about_a_call = isinstance(context.record.events[finding.event], Call)
    return finding.rule in ("forbidden-call", "forbidden-words", "call-too-soon") or (
        has_no_second_chance and is_about_a_call and finding.layer in ("routing", "arguments")
    )


def _check(context: TurnContext, budget: float | None) -> Iterator[Finding]:
    case, record = context.case, context.record
    expectation = case.turns[context.index].expect
    findings = (
        list(rules.check_call_rules(context)) if context.calls and case.has_call_rules(expectation) else []
    )
    if case.never_says or expectation.never_says:
        findings += rules.check_never_says((*case.never_says, *expectation.never_says), context)
    findings += check_expectation(expectation, context)
    for call in context.calls:
        findings += always.check_call_is_sound(call, context)
    if too_many := rounds.check_rounds(context):
        findings.append(too_many)
    findings += leaks.check_text_is_clean(context)
    findings += always.check_ending(context)
    if record.hearing or record.reply_audio:
        spoken = replace(record, hearing=None) if record.live else record  # A call's hearing is not ours.
        findings += check_speech(spoken, expects_silence=expectation.may_be_silent)
    if rounds.was_cut_short(context):
        # The turn never reached its reply, so only what it did until then can be held against it.
        findings = [each for each in findings if each.rule not in _NEED_THE_WHOLE_TURN]
        if not any(each.severity == "error" for each in findings):
            findings.append(rounds.ends_too_soon())
    if record.reply_is_transcript:
        findings = as_transcribed(findings, record)
    if cut := rounds.gave_up(context) or (findings and always.cut_before_its_call(findings, context)):
        findings = [cut, *(each for each in findings if not _follows_from_a_cut(each))]
    if findings and any(each.rule == "not-answered" for each in findings):
        # The reply rests on a result that the case did not choose.
        findings = [each for each in findings if each.rule not in ("wrong-reply", "judge")]
    within = expectation.within or context.case.within
    limit = min(within, budget) if within and budget else within or budget
    if record.live:
        yield from check_live_turn(record.live, findings, limit, context)
        return
    yield from findings
    limit = case.turns[context.index].wait or limit
    yield from always.check_time(record, limit, expectation.lines.get("within"))


def _follows_from_a_cut(finding: Finding) -> bool:
    return finding.actual == NO_CALL or finding.rule in (*_NEED_THE_WHOLE_TURN, "wrong-state", "no-question")


class _Around(NamedTuple):
    """What the expectations around an alternative settle for it."""

    names_calls: bool = False
    states: tuple[str, ...] = ()
    options: Sequence[Expectation] = ()  # Each way to meet the turn's calls.


_WHOLE_TURN = _Around()


def check_expectation(
    expectation: Expectation, context: TurnContext, around: _Around = _WHOLE_TURN
) -> list[Finding]:
    pairing = Pairing(expectation, context.calls, context.case, context.clock)
    names_calls = expectation.calls is not None
    findings = list(calls.check_calls_are_visible(expectation, context))
    if names_calls:
        findings += calls.check_named_calls(expectation, pairing, context)
    elif not (around.names_calls or expectation.either):
        findings += calls.check_calls_of_other_alternatives(around.options, context)
        findings += calls.check_unnamed_calls(expectation, pairing, context)
    if names_calls or not (around.names_calls or expectation.either):
        findings += execution.check_tool_results(pairing, context)
    states = (*around.states, *state.named_states(expectation, context))
    if expectation.state is not None:
        findings += state.check_state(expectation, context)
    if not (expectation.extra_changes or expectation.either or expectation.state == "unchanged"):
        findings += state.check_changes(states, expectation.lines.get("extra_changes"), context)
    if expectation.asks is not None:
        are_permitted = around.names_calls or expectation.extra_calls or expectation.either
        surplus = [] if are_permitted else calls.surplus_calls(pairing, context)
        findings += reply.check_question(expectation, surplus, context)
    findings += reply.check_words(expectation, context)
    if expectation.judge:
        findings += reply.check_verdicts(expectation, context)
    if expectation.either:
        options = around.options or list(expectation.alternatives())
        findings += _check_either(
            expectation, context, _Around(around.names_calls or names_calls, states, options)
        )
    elif not expectation.silent:
        findings += always.check_something_happened(expectation, context)
    return findings


def _check_either(expectation: Expectation, context: TurnContext, around: _Around) -> list[Finding]:
    """Those of the alternative that holds, else of one undecided, else of the one that got furthest."""
    tries = []
    for alternative in expectation.either:
        inherited = replace(
            expectation.passed_down(alternative), silent=alternative.silent or expectation.silent
        )
        if expectation.asks and inherited.asks is None:  # Only the alternative knows which calls it names.
            inherited = replace(inherited, asks=True)
        findings = [
            *rules.check_never(alternative.forbidden_calls, context),
            *rules.check_never_says(alternative.never_says, context),
            *check_expectation(inherited, context, around),
        ]
        if alternative.within is not None:
            timed = always.check_time(context.record, alternative.within)
            findings += [each for each in timed if each.severity == "error"]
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
    if finding.layer == "hearing" or finding.rule in _EXPLAIN_WHAT_FOLLOWS:
        return -1, layer if finding.layer == "hearing" else -1
    if finding.event is not None and isinstance(events[finding.event], Call | ToolResult):
        # A guess in place of a question is a fault of dialogue, also where the turn says `tool: null`.
        is_guess = finding.rule == "unexpected-call" and context.case.turns[context.index].expect.asks
        return finding.event, len(LAYER_ORDER) if is_guess else layer
    return len(events), 0 if finding.rule == "call-in-text" else layer
