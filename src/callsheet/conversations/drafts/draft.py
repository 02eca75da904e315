"""Turns a recorded answer into the case that expects it, and those cases into the text of a suite."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.checks.verdict import judge_transcript
from callsheet.conversations.drafts.draft_keys import as_written, holds_fixed_date, matcher_for
from callsheet.conversations.matchers.markup import split_markup
from callsheet.conversations.matchers.similarity import has_content
from callsheet.conversations.runner.plan import depth_of
from callsheet.conversations.suites.toolsets import check_arguments
from callsheet.conversations.suites.writing import suite_text
from callsheet.model.case import Case, Expectation, ExpectedCall, Matcher, Tool
from callsheet.model.errors import Location, UsageError
from callsheet.model.events import Call, ToolResult
from callsheet.model.transcript import Transcript
from callsheet.runs.outputs import Outputs
from callsheet.support.documents.source import Source
from callsheet.support.secrets import MASK, scrub, scrubbed
from callsheet.support.text import excerpt, printable

AS_IT_WENT = "not what is right: its mistakes are in here too"
_HEADER = """\
# A DRAFT. It holds {holds}.
# Read every case, correct what is wrong, and then delete these lines.
"""
_LONGEST_REPLY = 200
_FEWEST_WORDS = 3
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])|\n")


class Drafted(Struct, frozen=True):
    keys: dict[str, Any]
    remarks: list[str]  # For whoever reviews it.
    suite_keys: dict[str, Any] = {}  # Those that only the top of a suite can have, such as `timezone`.
    is_from_test: bool = False  # It holds what another tool's test expected, not what happened.


class Unrecorded(Struct, frozen=True):
    line: int | None
    utterance: str
    reason: str
    hint: str | None = None


def check_draft_path(path: Path, inputs: Iterable[Path], *, force: bool) -> None:
    where = Location(str(path))
    Outputs(results=path).check(inputs)
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError("a draft is written as YAML", where=where, hint="give a name that ends in .yaml")
    if path.exists() and not force:
        raise UsageError("this file exists", where=where, hint="name another, or replace it with --force")


def draft_case(case: Case, transcript: Transcript) -> Drafted | Unrecorded:
    """A case that passes on `transcript`. An answer that fails whatever is expected gives none."""
    context, turn = TurnContext.of(case, transcript, 0), case.turns[0]
    for expect in _expectations(context):
        drafted = replace(case, turns=(replace(turn, expect=expect),))
        attempt = judge_transcript(drafted, transcript)
        if attempt.outcome == "pass":
            keys = {"utterance": turn.utterance, **as_written(expect)}
            is_waiting = any(not call.observed for call in context.calls)
            stops_early = is_waiting and case.until == "first_response"
            if stops_early and depth_of(replace(drafted, until=None)) != case.until:
                keys["until"] = case.until
            if _holds_secret(keys):  # Masked, it would say or expect something else.
                return Unrecorded(turn.line, turn.utterance or "", "its case would hold a secret")
            return Drafted(keys, _remarks(context, expect))
    fault = next(each for each in attempt.findings if each.severity == "error")
    return Unrecorded(turn.line, turn.utterance or "", fault.message, fault.hint)


def _holds_secret(keys: dict[str, Any]) -> bool:
    text = suite_text(keys)
    return scrub(text) != text or scrubbed(keys) != keys


def _expectations(context: TurnContext) -> list[Expectation]:
    """The best first."""
    reply = scrub(context.reply)
    if context.calls:
        return [Expectation(tuple(expected_call(call, context) for call in context.calls))]
    no_call = None if context.calls_are_hidden else ()
    if not reply:
        return [Expectation(no_call, silent=context.transcript.replies)]
    options = [Expectation(no_call)]
    if context.calls_are_hidden:  # The words are all that there is to check.
        options = [Expectation(reply=matcher) for matcher in _reply_matchers(reply)]
    return [replace(options[0], asks=True), *options]


def _reply_matchers(reply: str) -> list[Matcher]:
    """Its sentences word for word, which no opposite holds. A word or two must be the whole reply."""
    words = split_markup(reply.replace(MASK, "\n")).words
    sentences = [each.strip() for each in _SENTENCE_END.split(words) if has_content(each)]
    if len(reply) > _LONGEST_REPLY:
        del sentences[1:]
    # "Not done." holds "Done."
    is_short = sum(len(each.split()) for each in sentences) < _FEWEST_WORDS
    if not sentences or (is_short and len(reply) <= _LONGEST_REPLY and MASK not in reply):
        return [{"equals": reply}]
    return [{"contains": sentences if len(sentences) > 1 else sentences[0]}, {"equals": reply}]


def expected_call(call: Call, context: TurnContext) -> ExpectedCall:
    tool = context.case.briefing.tool(call.name)
    args = {
        name: matcher_for(value, context.record.sent, context.clock)
        for name, value in (call.args or {}).items()
        if _may_name(tool, name)
    }
    result = result_of(call, context)
    return ExpectedCall(call.name, args, raises=True if result and result.error is not None else None)


def result_of(call: Call, context: TurnContext) -> ToolResult | None:
    """Some servers use one id again in each round, so its results are handed out in order."""
    calls = (each for each in context.calls if each.id == call.id)
    results = (each for each in context.record.tool_results if each.call_id == call.id)
    return next((result for each, result in zip(calls, results, strict=False) if each is call), None)


def _may_name(tool: Tool | None, argument: str) -> bool:
    try:
        if tool:
            check_arguments(Source(Path()), tool, {argument: None})
    except UsageError:
        return False
    return True


def _remarks(context: TurnContext, expect: Expectation) -> list[str]:
    remarks = []
    if context.reply and expect.reply not in ({"contains": context.reply}, {"equals": context.reply}):
        remarks.append(f"It said: {excerpt(context.reply, _LONGEST_REPLY)}")
    for call, expected in zip(context.calls, expect.calls or (), strict=True):
        if unknown := [name for name in call.args or {} if name not in expected.args]:
            remarks.append(f"It also passed {', '.join(unknown)}, which {call.name} does not take.")
        if dated := [name for name, matcher in expected.args.items() if holds_fixed_date(matcher)]:
            remarks.append(f"Fixed date in {', '.join(dated)}: if it should move with the day, use `date`.")
    return remarks


def draft_text(
    top: dict[str, Any],
    origin: str,
    cases: Sequence[Drafted],
    lost: Sequence[Unrecorded],
    *,
    holds: str = f"what the assistant does at present, {AS_IT_WENT}",
) -> str:
    blocks = [
        "".join(_comment(each, "  ") for each in case.remarks)
        + suite_text({"cases": [case.keys]}).removeprefix("cases:\n")
        for case in cases
    ]
    if lost:
        blocks.append("".join(_comment(f'Not recorded: "{each.utterance}": {each.reason}') for each in lost))
    head = _HEADER.format(holds=holds) + _comment(origin)
    if _holds_secret(top):
        head += _comment(f"{MASK} stands for a secret, which was left out.")
    return scrub(head + suite_text(scrubbed(top)) + "\ncases:\n" + "\n".join(blocks))


def _comment(text: str, indent: str = "") -> str:
    return f"{indent}# {printable(excerpt(text, 1000))}\n"
