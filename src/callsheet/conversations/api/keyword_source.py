"""Reads a suite's keys from Python keyword arguments, with the suite's own readers."""

import os
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from callsheet.conversations.suites import fields
from callsheet.conversations.suites.cases import CaseBuilder, turn_fields
from callsheet.conversations.suites.expectations import build_expectation, checks_something
from callsheet.conversations.suites.key_reading import read_keys
from callsheet.conversations.suites.keys import CASE_KEYS, OWN_CASE_KEYS, SUITE_KEYS, TURN_KEYS, TURN_STARTERS
from callsheet.conversations.suites.toolsets import Toolsets
from callsheet.conversations.suites.turn_taking_keys import check_call_keys
from callsheet.model.case import Case, Matcher, Turn
from callsheet.model.errors import Location, UsageError
from callsheet.support.documents.source import Mark, Source
from callsheet.support.text import did_you_mean

_CASE_KEYS = tuple(name for name, key in OWN_CASE_KEYS.items() if not key.only_in_files)
_TURN_KEYS = {name: key for name, key in TURN_KEYS.items() if not key.only_in_files and name != "utterance"}
CONVERSATION_KEYS = (*(name for name, key in SUITE_KEYS.items() if not key.only_in_files), *_CASE_KEYS)


class WrappedMatcher:
    """Stands for its matcher wherever a suite's keys are written."""

    matcher: Matcher


class KeywordSource(Source):
    """The keywords of one call, as plain data. All of it has that call's line as its place."""

    def __init__(self, keys: dict[str, Any]) -> None:
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals.get("__name__", "").partition(".")[0] == "callsheet":
            caller = caller.f_back
        super().__init__(Path(caller.f_code.co_filename))
        self.mark = Mark(caller.f_lineno - 1)
        self.keys: dict[str, Any] = self.placed({key: self._plain(key, keys[key]) for key in keys})

    @property
    def where(self) -> Location:
        return self.at(self.mark)

    def placed(self, value: Any) -> Any:
        if isinstance(value, dict | list):
            keys = list(value) if isinstance(value, dict) else range(len(value))
            self.places[id(value)] = dict.fromkeys([None, *keys], self.mark)
            for key in keys:
                self.placed(value[key])
        return value

    def _plain(self, key: str, value: object) -> Any:
        try:
            return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_unwrapped))
        except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
            hint = "give text, numbers, lists and dicts, as a suite would"
            raise UsageError(f'"{key}" is not plain data: {error}', where=self.where, hint=hint) from None


def _unwrapped(value: object) -> Any:
    if isinstance(value, WrappedMatcher):
        return value.matcher
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str):
        return "".join(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")


def opening_case(written: KeywordSource, name: str) -> Case:
    """A case with the settings of a conversation, and no turns yet."""
    for key in written.keys:
        if key not in CONVERSATION_KEYS:
            if key in _TURN_KEYS:
                hint = "it belongs in a turn"
            elif key in CASE_KEYS or key in SUITE_KEYS:
                hint = "it is for suite files only"
            else:
                hint = did_you_mean(key, CONVERSATION_KEYS)
            raise UsageError(f'unknown key "{key}"', where=written.where, hint=hint)
    top = written.placed({key: value for key, value in written.keys.items() if key not in _CASE_KEYS})
    own = {key: value for key, value in written.keys.items() if key in _CASE_KEYS}
    builder = CaseBuilder(written, top, suite=str(written.path), toolsets=Toolsets({}), tools=None, files={})
    builder.add(written, written.placed({"utterance": name, "tool": None, **own}), written.mark)
    case = builder.finish()[0]
    if check := case.unusable:
        raise UsageError(check.message, where=written.where, hint=check.hint)
    return replace(case, id=name, turns=(), until="turn_end")


def next_turn(written: KeywordSource, case: Case) -> Turn:
    utterance = fields.text(written, written.keys, "utterance") if "utterance" in written.keys else None
    keys = written.placed({key: value for key, value in written.keys.items() if key != "utterance"})
    for key in keys.keys() - _TURN_KEYS.keys():
        hint = "it belongs to the conversation" if key in CONVERSATION_KEYS else None
        hint = "it is for suite files only" if key in TURN_KEYS else hint
        if hint:
            raise UsageError(f'unknown key "{key}"', where=written.where, hint=hint)
    tools = {tool.name: tool for tool in case.briefing.tools}
    read = read_keys(written, keys, _TURN_KEYS)
    if utterance is None and read.keys().isdisjoint(TURN_STARTERS):
        hint = "give an utterance, or on a call `wait` or `press`"
        raise UsageError("nothing is said", where=written.where, hint=hint)
    expect = build_expectation(written, keys, read, tools)
    check_call_keys(written, written.keys, expect)
    for error in written.unusable:
        raise error
    if not checks_something(expect):  # The caller looks at the calls itself, so they earn no warning.
        expect = replace(expect, extra_calls=True)
    return Turn(expect, utterance, line=written.where.line, **turn_fields(read))
