"""Reading a suite's rules, `never`, `never_says` and `only_after`, each with the line that states it."""

from typing import Any

from callsheet.conversations.suites import fields
from callsheet.model.case import ForbiddenCall, ForbiddenWords, Prerequisite
from callsheet.support.documents.source import Source
from callsheet.support.text import did_you_mean

_CALL_KEYS = ("tool", "args")


def _items(source: Source, owner: Any, key: str, wanted: str) -> list[tuple[Any, Any]]:
    """The owner and key of one value, or of each item of a list."""
    value = owner[key]
    if value in ([], None):
        raise fields.wrong(source, owner, key, wanted)
    return [(value, index) for index in range(len(value))] if isinstance(value, list) else [(owner, key)]


def forbidden_calls(source: Source, owner: Any, key: str) -> tuple[ForbiddenCall, ...]:
    line = source.line(owner, key)
    return tuple(
        _call_with_arguments(source, holder[place])
        if isinstance(holder[place], dict)
        else ForbiddenCall(fields.name(source, holder, place, key), line=line)
        for holder, place in _items(source, owner, key, "a tool's name, or a list of them")
    )


def _call_with_arguments(source: Source, written: dict[str, Any]) -> ForbiddenCall:
    for name in written:
        if name not in _CALL_KEYS:
            hint = f"{did_you_mean(name, _CALL_KEYS)}; write {{tool: NAME, args: {{ARGUMENT: MATCHER}}}}"
            raise source.error(f'unknown key "{name}"', written, name, hint=hint)
    if written.get("tool") is None:
        raise source.error("a forbidden call needs a tool", written, hint='name the tool with "tool"')
    args = fields.arguments(source, written, "args") if "args" in written else {}
    return ForbiddenCall(fields.name(source, written, "tool", "never"), args, source.line(written, "tool"))


def forbidden_words(source: Source, owner: Any, key: str) -> tuple[ForbiddenWords, ...]:
    found = []
    for holder, place in _items(source, owner, key, "a text or a matcher, or a list of them"):
        value = holder[place]
        if isinstance(value, dict) and "not" in value:
            hint = "to require words, use `says`"
            raise source.error(f'"not" under "{key}" is a double negative', value, "not", hint=hint)
        if isinstance(value, dict):
            matcher = fields.matcher(source, holder, place, in_reply=True)
        else:
            matcher = {"contains": value if isinstance(value, float) else fields.text(source, holder, place)}
        found.append(ForbiddenWords(matcher, source.line(holder, place)))
    return tuple(found)


def prerequisites(source: Source, owner: Any, key: str) -> tuple[Prerequisite, ...]:
    if not (isinstance(written := owner[key], dict) and written):
        raise fields.wrong(source, owner, key, "a map", f"write {key}: {{TOOL: EARLIER_TOOL}}")
    found = tuple(
        Prerequisite(tool.strip(), fields.names(source, written, tool), source.line(written, tool))
        for tool in written
    )
    for rule in found:
        if rule.tool in rule.after:
            message = f"{rule.tool} cannot come only after itself"
            raise source.error(message, written, rule.tool, hint="to forbid it, use `never`")
    return found
