"""Reading a goal case: its simulated `user`, its `solution`, and the defaults that its checks get."""

from typing import Any

from msgspec.structs import replace

from callsheet.conversations.suites import fields
from callsheet.model.case import Answer, SolutionCall, Turn, UserProfile
from callsheet.support.documents.source import Source
from callsheet.support.text import did_you_mean

MAX_TURNS = 200
_USER_KEYS = ("facts", "answers", "goal", "persona", "max_turns")
_OF_ONE_TURN = ("turns", "asks", "silent", "new_conversation", "press", "hangs_up", "interrupt")


def _refuse_unknown(source: Source, written: dict[str, Any], known: tuple[str, ...]) -> None:
    for name in written:
        if name not in known:
            raise source.error(f'unknown key "{name}"', written, name, hint=did_you_mean(name, known))


def user(source: Source, owner: Any, key: str) -> UserProfile:
    written = fields.mapping(source, owner, key)
    _refuse_unknown(source, written, _USER_KEYS)
    read: dict[str, Any] = {
        name: fields.text(source, written, name) for name in ("goal", "persona") if name in written
    }
    if "facts" in written:
        facts = fields.mapping(source, written, "facts")
        read["facts"] = {name: _fact(source, facts, name) for name in facts}
    if "answers" in written:
        read["answers"] = tuple(_answer(source, each) for each in fields.maps(source, written, "answers"))
    if "max_turns" in written:
        read["max_turns"] = fields.count(source, written, "max_turns")
        if read["max_turns"] > MAX_TURNS:
            raise fields.wrong(source, written, "max_turns", f"at most {MAX_TURNS}")
    return UserProfile(**read)


def _fact(source: Source, facts: dict[str, Any], name: str) -> str:
    value = facts[name]
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, float) else ", ".join(fields.texts(source, facts, name))


def _answer(source: Source, written: dict[str, Any]) -> Answer:
    _refuse_unknown(source, written, ("asked", "say"))
    if len(written) < 2:
        hint = "write {asked: {contains: WORDS}, say: TEXT}"
        raise source.error('an answer needs "asked" and "say"', written, hint=hint)
    asked = fields.reply(source, written, "asked")
    say = written["say"]
    say = _fact(source, written, "say") if isinstance(say, bool) else fields.text(source, written, "say")
    return Answer(asked if isinstance(asked, dict) else {"contains": asked}, say)


def solution(source: Source, owner: Any, key: str) -> tuple[SolutionCall, ...]:
    calls = []
    for written in fields.maps(source, owner, key):
        _refuse_unknown(source, written, ("tool", "args"))
        if "tool" not in written:
            raise source.error("a call needs a tool", written, hint='name the tool with "tool"')
        args = fields.mapping(source, written, "args") if "args" in written else {}
        calls.append(SolutionCall(fields.name(source, written, "tool", key), args))
    return tuple(calls)


def check_goal_keys(source: Source, written: dict[str, Any], settings: dict[str, Any]) -> None:
    if "user" not in written:
        hint = "add user: {}, or give the user's facts"
        raise source.error('"solution" is for a case with a simulated user', written, "solution", hint=hint)
    for key in _OF_ONE_TURN:
        if key in written:
            hint = "the user decides the turns, and the checks apply to the whole conversation"
            raise source.error(f'"{key}" cannot stand beside "user"', written, key, hint=hint)
    if "solution" in written and not (settings.get("execute") and settings.get("hooks")):
        hint = "give the suite `execute`, and `hooks` with before(case) and state(context)"
        raise source.error('"solution" needs real tools and a world', written, "solution", hint=hint)


def with_goal_defaults(turn: Turn, written: dict[str, Any]) -> Turn:
    """Other tools are free, but other changes are not."""
    expect = turn.expect
    names_state = "solution" in written or any(each.state is not None for each in expect.walk())
    extra_calls = written.get("extra_calls", expect.calls != ())
    extra_changes = written.get("extra_changes", not names_state)
    return replace(turn, expect=replace(expect, extra_calls=extra_calls, extra_changes=extra_changes))
