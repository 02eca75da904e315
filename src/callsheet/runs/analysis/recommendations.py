"""Suggests what to change in the assistant, from the cases that failed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from callsheet.model.results import ConversationDetail, Result
from callsheet.model.rules import NO_CALL
from callsheet.runs.analysis.routing import Routing
from callsheet.runs.analysis.tally import Tally, grouped
from callsheet.runs.analysis.turn_at_fault import turn_at_fault
from callsheet.support.text import counted, excerpt

LOW_PASS_RATE = 70
MOST_CONFUSIONS = 5
LEAST_ARGUMENT_FAULTS = 3
_MOST_QUOTED = 3
_LONGEST_QUOTE = 80

_REMEDIES = {
    "routing": "Add these wordings to its description or examples.",
    "arguments": "Give each argument's unit and format in the schema, with an example.",
    "hearing": "Work on the speech-to-text engine: try a larger model, or prompt it with these words.",
    "turn-taking": "Play the call in --html. Then check that a barge-in clears queued audio, how much speech "
    "counts as one, and how long a silence ends the caller's turn.",
    "execution": "Read the calls and their results: a tool failed, or the expected change was not made.",
    "dialogue": "Check that earlier turns reach the model, and tell it to ask when a request is ambiguous.",
    "reply": "Tell the assistant to word its reply from the tool's result, and to say so when a tool fails.",
    "speech": "The words were there but the audio was not: check the speech engine.",
    "latency": "Look at the slowest stage first; a shorter prompt or fewer tools usually speeds routing up.",
}
# For a target that is not sent the suite's tools, whose descriptions and schemas then change nothing.
_OWN_ROUTING = "The assistant routes by itself: change its own sentences, device names or prompt."
_OWN_ARGUMENTS = "look at how the assistant itself reads it."
_REPLY_WITHOUT_TOOLS = "No tool ran, so look at what the prompt tells the assistant to say."
_SERVER_FAULTS = {
    "call-in-text": "The server left calls unparsed: check its chat template and tool-call parser.",
    "malformed-arguments": "Raise the token limit, or have the server constrain calls to the schema.",
}
_REMEDIES_BY_RULE = _SERVER_FAULTS | {
    "over-token-budget": "Shorten the prompt, the tools or their results: each is sent with every request.",
}


class Recommendation(Struct, frozen=True):
    priority: Literal["HIGH", "MEDIUM"]
    command: str | None
    issue: str
    suggestion: str


def recommend(results: Sequence[Result], routing: Routing) -> list[Recommendation]:
    failures = [each for each in results if each.outcome == "fail" and each.blamed]
    weak = list(_weak_tools(routing))
    return [*weak, *_confusions(routing), *_arguments(routing), *_other_causes(failures, weak)]


def _weak_tools(routing: Routing) -> Iterator[Recommendation]:
    for name, tally in routing.answered_rates.items():
        failed = routing.failures.get(name, [])
        expected = Tally(tally.passed, len(failed))  # Calls by mistake have their own advice, as confusions.
        if failed and expected.pass_rate < LOW_PASS_RATE:
            layer = Counter(each.layer for each in failed).most_common(1)[0][0]
            share = f"{expected.passed} of {expected.judged}" + " that expect it" * (expected != tally)
            issue = f"{name} passes {share}, failing most in {layer}: {_quoted(failed)}"
            remedy = _remedy(str(layer), failed) or "Start with the first of its failures."
            if layer == "routing" and not _were_offered_tools(failed):
                remedy = _OWN_ROUTING
            elif layer == "routing" and name == NO_CALL:
                remedy = "Say in the system prompt that small talk needs no tool."
            elif layer == "arguments":
                remedy = _argument_remedy(name, failed)
            yield Recommendation("HIGH", name, issue, remedy)


def _remedy(layer: str, failures: Sequence[Result]) -> str | None:
    attempts = (each.conversation.shown for each in failures if each.conversation)
    turns = (turn for attempt in attempts if attempt for turn in attempt.transcript.turns)
    if layer == "reply" and not any(turn.tool_results for turn in turns):
        return _REPLY_WITHOUT_TOOLS
    return _REMEDIES.get(layer)


def _confusions(routing: Routing) -> Iterator[Recommendation]:
    for (expected, actual), results in list(routing.confused.items())[:MOST_CONFUSIONS]:
        times = f"{counted(len(results), 'time')}: {_quoted(results)}"
        if actual == NO_CALL:
            issue, remedy = (
                f"{expected} was not called, {times}",
                f"Add these wordings to the examples of {expected}.",
            )
        elif expected == NO_CALL:
            issue, remedy = (
                f"{actual} was called needlessly, {times}",
                f"Say in the description of {actual} when not to use it.",
            )
        else:
            issue = f"{expected} was taken for {actual}, {times}"
            remedy = f"Add these to the examples of {expected}, and rule them out in those of {actual}."
        if not _were_offered_tools(results):
            remedy = _OWN_ROUTING
        yield Recommendation("MEDIUM", actual if expected == NO_CALL else expected, issue, remedy)


def _arguments(routing: Routing) -> Iterator[Recommendation]:
    for name, results in routing.argument_faults.items():
        if len(results) >= LEAST_ARGUMENT_FAULTS:
            issue = f"{name} got wrong arguments {len(results)} times: {_quoted(results)}"
            yield Recommendation("MEDIUM", name, issue, _argument_remedy(name, results))


def _argument_remedy(tool: str, results: Sequence[Result]) -> str:
    faults = [
        finding
        for result in results
        for finding in result.findings
        if finding.argument and not finding.undecided
    ]
    if not faults:
        return _SERVER_FAULTS["malformed-arguments"]
    worst = Counter(finding.argument for finding in faults).most_common(1)[0][0]
    example = next(finding for finding in faults if finding.argument == worst)
    remedy = f"give its unit and format in the schema of {tool}, with an example."
    if not _were_offered_tools(results):
        remedy = _OWN_ARGUMENTS
    return f"`{worst}` is most often wrong (expected {example.expected}, got {example.actual}): {remedy}"


def _were_offered_tools(results: Sequence[Result]) -> bool:
    details = filter(None, (each.conversation for each in results))
    return any(attempt.transcript.offered_tools for detail in details for attempt in detail.attempts)


def _other_causes(failures: Sequence[Result], said: Sequence[Recommendation]) -> Iterator[Recommendation]:
    def cause_of(result: Result) -> str:
        assert result.blamed
        return result.blamed.rule if result.blamed.rule in _REMEDIES_BY_RULE else result.blamed.layer

    for cause, results in grouped(failures, cause_of).items():
        remedy = _REMEDIES_BY_RULE.get(cause) or _remedy(cause, results)
        if (
            remedy
            and cause not in ("routing", "arguments")
            and all(each.suggestion != remedy for each in said)
        ):
            issue = f"{counted(len(results), 'case')} failed in {cause}: {_quoted(results)}"
            yield Recommendation("MEDIUM", None, issue, remedy)


def _utterances_at_fault(result: Result) -> tuple[str, ...]:
    """A later turn, such as "Boston", means little without the request that it follows."""
    turn = turn_at_fault(result).turn
    if not (turn and turn.utterance):
        return (result.key.id,)
    turns = result.detail_as(ConversationDetail).shown_case.turns
    opening = next(each.utterance for each in turns if each.utterance)
    return (opening,) if opening == turn.utterance else (opening, turn.utterance)


def _quoted(results: Sequence[Result]) -> str:
    distinct = list(dict.fromkeys(map(_utterances_at_fault, results)))
    more = f" and {len(distinct) - _MOST_QUOTED} more" if len(distinct) > _MOST_QUOTED else ""
    quotes = (" … ".join(excerpt(each, _LONGEST_QUOTE) for each in said) for said in distinct[:_MOST_QUOTED])
    return ", ".join(f'"{each}"' for each in quotes) + more
