"""Checks that neither a model's reasoning nor an unparsed call was left in what the assistant said."""

import re
from collections.abc import Iterator, Sequence

from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import Case
from callsheet.model.events import Question, Text, ToolResult
from callsheet.model.findings import Finding
from callsheet.model.reasoning import without_reasoning
from callsheet.model.rules import failure, warning
from callsheet.model.tool_names import aliases_of
from callsheet.support.text import shown

_QUOTE = "[\"']"
_COLON = rf"{_QUOTE}\s*+:\s*+"
_THEN = rf"{_QUOTE}\s*+,\s*+{_QUOTE}"
_ARGUMENTS = "(?:arguments|parameters|args)"
_ACTION = r"\bAction\**+:[\s*`]*+"

# These are calls, whatever they name.
_CALL_MARKUP = re.compile(
    r"<\|?(?:\w++:)?(?:tool_calls?|function_calls?|tool_use|tool_code|python_tag)\b"
    r"|<function[= ]|<invoke name="
    r"|\[TOOL_CALLS\]|<｜tool▁call|```tool_(?:code|call)|\bto=functions\.\w"
    rf"|{_ACTION}[\w.-]++[\s*`]*+Action Input\**+:"
    rf"|{_QUOTE}(?:tool_calls?|function_call){_COLON}\[?\s*+\{{"
    rf"|{_QUOTE}action{_COLON}{_QUOTE}[\w.-]++{_THEN}action_input{_COLON}"
    rf"|{_QUOTE}(?:tool|function){_COLON}{_QUOTE}[\w.-]++{_THEN}{_ARGUMENTS}{_COLON}"
    rf"|{_QUOTE}name{_COLON}{_QUOTE}[\w.-]++{_THEN}arguments{_COLON}{_QUOTE}?\{{"
)
# Settings that a reply quotes have this shape too. A call is named like a function, or opens the reply.
_NAME_WITH_ARGUMENTS = re.compile(
    rf"{_QUOTE}name{_COLON}{_QUOTE}([\w.-]++){_THEN}{_ARGUMENTS}{_COLON}{_QUOTE}?\{{"
)
_FUNCTION_NAME = re.compile(r"_|[a-z][A-Z]")
_JSON_OPENING = re.compile(r"(?:```\w*+)?[\s\[]*+\{\s*+")
# These are calls only where they name a tool.
_NAMED_LIKE_A_CALL = re.compile(
    rf"{_QUOTE}(?:name|tool|function){_COLON}{_QUOTE}([\w.-]++){_QUOTE}"
    rf"|(?<![\w.])(?:functions\.|default_api\.)?([\w.]++)\(\s*+(?:\w++\s*+=|[{{)]|{_QUOTE})"
    rf"|{_ACTION}([\w.-]++)[*` \r]*+(?:[\[(]|$)"
    r"|</([\w.-]++)>",
    re.MULTILINE,
)


def check_text_is_clean(context: TurnContext) -> Iterator[Finding]:
    for position, event in enumerate(context.record.events):
        # A note of progress may well quote the call that it is about.
        if isinstance(event, Question) or (isinstance(event, Text) and not event.interim):
            visible = without_reasoning(event.text)
            if visible != event.text.strip():
                yield warning("leaked-reasoning", "reasoning was left in the reply", event=position)
            if holds_a_call(visible, context.case, context.record.tool_results):
                message = f"a call was written into the reply's text: {shown(visible)}"
                hint = "the server did not parse it; check its chat template and tool-call parser"
                yield failure("call-in-text", message, event=position, hint=hint)


def holds_a_call(text: str, case: Case, results: Sequence[ToolResult] = ()) -> bool:
    """A tool's error among `results` may name the tool, as in "lamp() needs a room", and may be quoted."""
    if _CALL_MARKUP.search(text):
        return True
    opening = _JSON_OPENING.match(text)
    for match in _NAME_WITH_ARGUMENTS.finditer(text):
        if _FUNCTION_NAME.search(match[1]) or (opening and opening.end() == match.start()):
            return True
    errors = [each.error for each in results if each.error]
    names = {
        match[match.lastindex or 0]
        for match in _NAMED_LIKE_A_CALL.finditer(text)
        if not any(match[0] in error for error in errors)
    }
    return bool(names) and not names.isdisjoint(_tool_names(case))


def _tool_names(case: Case) -> set[str]:
    forbidden = [*case.never, *(rule for each in case.expectations() for rule in each.forbidden_calls)]
    return {
        *(tool.name for tool in case.briefing.tools),
        *aliases_of(case.briefing.tools).values(),
        *(call.tool for call in case.expected_calls()),
        *(rule.tool for rule in forbidden),
        *(name for rule in case.only_after for name in (rule.tool, *rule.after)),
        *case.allow,
        *case.results,
    }
