"""Building an Expectation from a turn's keys, and refusing keys that contradict or check nothing."""

from typing import Any

from callsheet.conversations.suites.key import Level, Role, sets_any
from callsheet.conversations.suites.key_reading import read_keys
from callsheet.conversations.suites.keys import CALL_KEYS, EXPECTATION_KEYS, KEYS
from callsheet.conversations.suites.toolsets import Toolset, check_arguments, check_tool
from callsheet.model.case import Expectation, ExpectedCall
from callsheet.support.documents.source import Source

# One empty map for all cases, where each default would otherwise be a map of its own.
_NOTHING: dict[str, Any] = {}

_ANSWERS = ("result", "error", "raises", "returns")  # A call has one of these at most.
_CALL_DETAILS = tuple(name for name in CALL_KEYS if name not in ("tool", "args"))
_BEYOND_ONE_CALL = frozenset(EXPECTATION_KEYS.keys() - CALL_KEYS.keys())
_AS_READ = _BEYOND_ONE_CALL - {"calls", "either", "never"}
_has_a_check = sets_any(Level.EXPECTATION, (key for key in KEYS.values() if key.role is Role.JUDGED))


def build_expectation(
    source: Source, written: dict[str, Any], read: dict[str, Any], tools: Toolset
) -> Expectation:
    """`read` holds the values of `written`, as their keys' readers gave them."""
    calls = _calls(source, written, read, tools)
    if calls and _BEYOND_ONE_CALL.isdisjoint(read):
        return Expectation(calls, lines=_NOTHING)
    placed = [key for key in read if key in _BEYOND_ONE_CALL or (key == "tool" and not calls)]
    expectation = Expectation(
        calls,
        either=tuple(_alternative(source, each, tools) for each in read.get("either", ())),
        never=tuple(rule if rule.args else rule.tool for rule in read.get("never", ())),
        lines={key: line for key in placed if (line := source.line(written, key))},
        **{key: value for key, value in read.items() if key in _AS_READ},
    )
    check_rules(source, written, read, tools)
    _refuse_contradictions(source, written, expectation)
    return expectation


def check_rules(source: Source, written: dict[str, Any], read: dict[str, Any], tools: Toolset) -> None:
    """`never` may name a tool that is not offered, but the other names in a rule must fit the schemas."""
    for rule in read.get("never", ()):
        if rule.tool in tools:
            check_arguments(source, tools[rule.tool], rule.args)
    for rule in read.get("only_after", ()):
        for name in (rule.tool, *rule.after):
            check_tool(source, tools, name, written["only_after"], rule.tool)


def checks_something(expect: Expectation) -> bool:
    return _has_a_check(expect)


def _alternative(source: Source, written: dict[str, Any], tools: Toolset) -> Expectation:
    expectation = build_expectation(source, written, read_keys(source, written, EXPECTATION_KEYS), tools)
    if not checks_something(expectation):
        message = 'this alternative expects nothing, so "either" can never fail'
        raise source.error(message, written, hint='give it "tool", "reply" or "asks"')
    return expectation


def _calls(
    source: Source, written: dict[str, Any], read: dict[str, Any], tools: Toolset
) -> tuple[ExpectedCall, ...] | None:
    if "calls" in read:
        for key in read.keys() & CALL_KEYS.keys():
            raise source.error(
                f'"{key}" cannot stand beside "calls"', written, key, hint='move it into "calls"'
            )
        return tuple(_call(source, each, read_keys(source, each, CALL_KEYS), tools) for each in read["calls"])
    if read.get("tool") or read.get("args") or not read.keys().isdisjoint(_CALL_DETAILS):
        return (_call(source, written, read, tools),)
    return () if "tool" in read else None


def _call(source: Source, written: dict[str, Any], read: dict[str, Any], tools: Toolset) -> ExpectedCall:
    name, args = read.get("tool"), read.get("args") or _NOTHING
    if name is None:
        key = next((key for key in ("args", *_CALL_DETAILS) if key in read), None)
        message = f'"{key}" needs a tool' if key else "a call needs a tool"
        raise source.error(message, written, key, hint='name the tool with "tool"')
    if len(answers := read.keys() & _ANSWERS) > 1:
        first, second, *_ = (key for key in read if key in answers)
        raise source.error(f'a call has "{first}" or "{second}", not both', written, second, hint="keep one")
    if tools:
        check_tool(source, tools, name, written, "tool")
        check_arguments(source, tools[name], args)
    line = source.line(written, "tool")
    places = source.places_of(args)
    arg_lines = {name: at for name in args if (at := places[name].line + 1) != line}
    details = {key: read[key] for key in _CALL_DETAILS if key in read}
    return ExpectedCall(name, args, line=line, arg_lines=arg_lines or _NOTHING, **details)


def _refuse_contradictions(source: Source, written: dict[str, Any], expect: Expectation) -> None:
    if expect.calls == () and expect.extra_calls:
        message = 'with "extra_calls", tool: null can never fail'
        raise source.error(message, written, "extra_calls", hint='name the permitted tools in "allow"')
    for call in expect.calls or ():
        if call.tool in expect.never:
            raise source.error(
                f"{call.tool} is both expected and forbidden", written, "never", hint="keep one"
            )
    if expect.silent and (expect.reply is not None or expect.asks not in (None, False)):
        raise source.error("a silent turn has no reply to check", written, "silent", hint='remove "silent"')
