"""Checks that neither a model's reasoning nor an unparsed call was left in what the assistant said."""

import re
from collections.abc import Iterator

from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import Case
from callsheet.model.events import Question, Text
from callsheet.model.findings import Finding
from callsheet.model.reasoning import without_reasoning
from callsheet.model.rules import failure, warning
from callsheet.support.text import shown

_CALL_MARKUP = re.compile(
    r"<\|?(?:\w+:)?(?:tool_calls?|function_calls?|tool_use|tool_code|python_tag)\b"
    r"|<function[= ]|<invoke name="
    r"|\[TOOL_CALLS\]|<｜tool▁call|```tool_(?:code|call)|\bto=functions\.\w"
    r"""|["'](?:tool_calls?|function_call)["']\s*:\s*\[?\s*\{"""
    r"""|["'](?:name|tool|function)["']\s*:\s*["'][\w.-]+["']\s*,\s*["'](?:arguments|parameters|args)["']\s*:"""
)
_NAMED_LIKE_A_CALL = re.compile(
    r"""["'](?:name|tool|function)["']\s*:\s*["']([\w.-]+)["']|(?<![\w.])([\w.]+)\(\s*(?:\w+\s*=|\{|\))"""
)


def check_text_is_clean(context: TurnContext) -> Iterator[Finding]:
    for position, event in enumerate(context.record.events):
        if isinstance(event, Text | Question):
            visible = without_reasoning(event.text)
            if visible != event.text.strip():
                yield warning("leaked-reasoning", "reasoning was left in the reply", event=position)
            if holds_a_call(visible, context.case):
                message = f"a call was written into the reply's text: {shown(visible)}"
                hint = "the server did not parse it; check its chat template and tool-call parser"
                yield failure("call-in-text", message, event=position, hint=hint)


def holds_a_call(text: str, case: Case) -> bool:
    if _CALL_MARKUP.search(text):
        return True
    names = {match[1] or match[2] for match in _NAMED_LIKE_A_CALL.finditer(text)}
    if not names:
        return False
    tools = {tool.name for tool in case.briefing.tools} | {call.tool for call in case.expected_calls()}
    return not names.isdisjoint(tools)
