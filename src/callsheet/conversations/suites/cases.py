"""Building a Case for each wording of a written case, with its suite's defaults filled in."""

import math
from itertools import product
from pathlib import Path
from typing import Any

from callsheet.conversations.suites import fields
from callsheet.conversations.suites.expectations import build_expectation, check_rules, checks_something
from callsheet.conversations.suites.goals import check_goal_keys, with_goal_defaults
from callsheet.conversations.suites.ids import settle_ids, slug
from callsheet.conversations.suites.key import Level, Role, sets_any, stored_at, structs_at
from callsheet.conversations.suites.key_reading import read_keys, unknown_key
from callsheet.conversations.suites.keys import (
    CASE_KEYS,
    EXTENSION_PREFIX,
    KEYS,
    SPEECH_KEYS_IN_WORDS,
    SUITE_KEYS,
    TURN_KEYS,
    TURN_STARTERS,
    keys_at,
)
from callsheet.conversations.suites.toolsets import NO_TOOLS, Toolset, Toolsets, check_tool
from callsheet.conversations.suites.turn_taking_keys import check_call_keys, check_order_of_turns
from callsheet.model.case import Case, ForbiddenCall, Turn, UnusableCheck, digest
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Place, Source

_CASE_FIELDS = frozenset(Case.__struct_fields__) - {"id", "turns"}
_SETTINGS = frozenset(keys_at(Level.CASE)) - {"id", "turns"}
_CASE_CHECKS = frozenset(name for name in _SETTINGS if KEYS[name].role is Role.JUDGED)
_COMBINED = {name: key.combine for name, key in KEYS.items() if key.combine}
_ONLY_IN_A_TURN = frozenset(TURN_KEYS) - _SETTINGS
_ALSO_IN_A_TURN = frozenset(TURN_KEYS) & _SETTINGS
_RULES = _CASE_CHECKS & _COMBINED.keys()
_RULES_OF_A_TURN = _RULES & _ALSO_IN_A_TURN
_TURN_FIELDS = frozenset(keys_at(Level.TURN)) - {"utterance", "audio"}
_PAST_FIRST_RESPONSE = [
    (name, level, sets_any(level, [key]))
    for name, key in KEYS.items()
    if key.turn_end == "required"
    for level in stored_at(key)
]


def turn_fields(read: dict[str, Any]) -> dict[str, Any]:
    """Those of a turn's keys that go into its Turn as they were read."""
    return {name: read[name] for name in _TURN_FIELDS if name in read}


class CaseBuilder:
    def __init__(
        self,
        source: Source,
        top: dict[str, Any],
        *,
        suite: str,
        toolsets: Toolsets,
        tools: Toolset | None,
        files: dict[Path, Path],
    ) -> None:
        """`top` holds the suite's own keys. `tools`, from the command line, replaces the suite's."""
        self._source = source
        self._toolsets = toolsets
        self._files = files
        self._cases: list[Case] = []
        self._hashes: list[str | None] = []
        read = self._read_top(top)
        self._tools = tools or (toolsets.written(source, top) if "tools" in top else NO_TOOLS)
        self._check_tool_names(top, read, self._tools)
        self._system = read.get("system")
        self._has_rules = not _RULES.isdisjoint(read)
        self._unusable_for_all = self._take_unusable()
        self._defaults: dict[str, Any] = {
            "results": {},
            "given": {},
            **{key: value for key, value in read.items() if key in _CASE_FIELDS},
            "suite": suite,
            "briefing": toolsets.briefing(self._tools, self._system),
        }

    def _read_top(self, top: dict[str, Any]) -> dict[str, Any]:
        if "format_version" in top:  # First, since a newer format's keys would read as mistakes.
            fields.version(self._source, top, "format_version")
        names = [name for name in top if not name.startswith(EXTENSION_PREFIX)]
        for name in names:
            if name not in SUITE_KEYS:
                raise unknown_key(self._source, top, name, SUITE_KEYS)
        return {name: SUITE_KEYS[name].read(self._source, top, name) for name in names}

    def finish(self) -> list[Case]:
        return settle_ids(self._cases, self._hashes, self._source.path)

    def add(self, source: Source, written: Any, place: Place) -> None:
        self._source = source
        if not isinstance(written, dict):
            hint = 'write "- utterance: TEXT", with what should happen beneath it'
            message = f"a case must be a map, not {fields.kind_of(written)}"
            raise UsageError(message, where=source.at(place), hint=hint)
        read = read_keys(source, written, CASE_KEYS)
        tools = self._toolsets.written(source, written) if "tools" in read else self._tools
        settings, has_own_check = self._defaults, self._has_rules
        if not _SETTINGS.isdisjoint(read):
            has_own_check |= not _CASE_CHECKS.isdisjoint(read)
            # A key that may stand in both places is the case's, but a rule goes to the case's only turn.
            of_turn = () if "turns" in read or "user" in read else _RULES_OF_A_TURN
            own = {key: value for key, value in read.items() if key not in of_turn}
            settings = self._settings(written, own, tools)
            read = {key: value for key, value in read.items() if key not in _ALSO_IN_A_TURN or key in of_turn}
        if "user" in read or "solution" in read:
            check_goal_keys(source, written, settings)
            for call in settings.get("solution", ()):
                check_tool(source, tools, call.tool, written, "solution")
                has_own_check = True
        wordings = self._turns(written, read, tools)
        if unusable := self._take_unusable() or self._unusable_for_all:
            settings = settings | {"unusable": unusable}
        if "never" in settings:
            self._refuse_forbidden(written, wordings, settings["never"])
        if not has_own_check and not any(_can_fail(each[0]) for each in wordings):
            hint = 'add "tool", "reply" or "asks"; for no call, write tool: null (in a table, none)'
            raise source.error("the case expects nothing, so it can never fail", written, hint=hint)
        if settings.get("until") == "first_response":
            self._refuse_unjudged(written, Case(id="", turns=tuple(each[0] for each in wordings), **settings))
        if "user" in read:
            wordings = [[with_goal_defaults(turn, written) for turn in wordings[0]]]
        count = math.prod(map(len, wordings))
        for turns in product(*wordings):
            name, content = self._identity(written, read.get("id"), turns, is_one_of_many=count > 1)
            self._cases.append(Case(id=name, turns=turns, line=place.line + 1, **settings))
            self._hashes.append(content)

    def _take_unusable(self) -> UnusableCheck | None:
        """The first unusable check that was read since the last call."""
        if not self._source.unusable:
            return None
        error = self._source.unusable[0]
        self._source.unusable.clear()
        return UnusableCheck(error.message, error.hint, error.where.line if error.where else None)

    def _refuse_forbidden(
        self, written: dict[str, Any], wordings: list[list[Turn]], rules: tuple[ForbiddenCall, ...]
    ) -> None:
        expected = {call.tool for turns in wordings for call in turns[0].expect.calls or ()}
        for rule in rules:
            if rule.tool in expected and not rule.args:
                hint = f"`never` is on line {rule.line}; move it to the cases that it is for"
                raise self._source.error(f"{rule.tool} is both expected and forbidden", written, hint=hint)

    def _identity(
        self, written: dict[str, Any], given: str | None, turns: tuple[Turn, ...], *, is_one_of_many: bool
    ) -> tuple[str, str | None]:
        if given and not is_one_of_many:
            return given.strip(), None
        first = turns[0]
        name = slug(first.utterance or Path(first.audio or "").stem or first.press or "greeting")
        content = digest((written, [turn.utterance for turn in turns]) if is_one_of_many else written)
        return f"{given.strip()}-{name}" if given else name, content

    def _settings(self, written: dict[str, Any], read: dict[str, Any], tools: Toolset) -> dict[str, Any]:
        self._check_tool_names(written, read, tools)
        settings = self._defaults | {key: value for key, value in read.items() if key in _CASE_FIELDS}
        for key, combine in _COMBINED.items():
            if key in read and key in self._defaults:
                settings[key] = combine(self._defaults[key], read[key])
        settings["briefing"] = self._toolsets.briefing(tools, read.get("system", self._system))
        return settings

    def _check_tool_names(self, written: dict[str, Any], read: dict[str, Any], tools: Toolset) -> None:
        check_rules(self._source, written, read, tools)
        for name in read.get("allow", ()):
            check_tool(self._source, tools, name, written, "allow")
        for name in read.get("results", ()):
            check_tool(self._source, tools, name, read["results"], name)

    def _turns(self, written: dict[str, Any], read: dict[str, Any], tools: Toolset) -> list[list[Turn]]:
        """For each turn, its wordings."""
        if "turns" not in read:
            check_order_of_turns(self._source, [written])
            return [self._wordings(written, read, tools)]
        for key in read:
            if key in _ONLY_IN_A_TURN:
                hint = "move it into a turn; check the indentation"
                raise self._source.error(f'"{key}" cannot stand beside "turns"', written, key, hint=hint)
        check_order_of_turns(self._source, read["turns"])
        return [
            self._wordings(turn, read_keys(self._source, turn, TURN_KEYS), tools) for turn in read["turns"]
        ]

    def _wordings(self, written: dict[str, Any], read: dict[str, Any], tools: Toolset) -> list[Turn]:
        source = self._source
        utterances, audio = read.get("utterance", (None,)), None
        if "audio" in read:
            path = fields.beside(source, written, "audio")
            self._files.setdefault(path.resolve(), path)
            audio = str(path)
            if len(utterances) > 1:
                raise source.error(
                    "a recording has one wording", written, "utterance", hint="give its words alone"
                )
        elif read.keys().isdisjoint(TURN_STARTERS):
            raise source.error(
                "nothing is said",
                written,
                hint=f'every turn needs {SPEECH_KEYS_IN_WORDS}, or on a call "wait" or "press"',
            )
        expect = build_expectation(source, written, read, tools)
        line, others = source.line(written), turn_fields(read)
        check_call_keys(source, written, expect)
        if len(utterances) == 1:
            return [Turn(expect, utterances[0], audio, line, **others)]
        listed = written["utterance"]
        return [
            Turn(expect, each, audio, source.line(listed, index), **others)
            for index, each in enumerate(utterances)
        ]

    def _refuse_unjudged(self, written: dict[str, Any], case: Case) -> None:
        if unreached := _past_first_response(case):
            message = f"with until: first_response, the case would never reach {unreached}"
            raise self._source.error(message, written, "until", hint="give this case until: turn_end")


def _can_fail(turn: Turn) -> bool:
    return checks_something(turn.expect) or bool(turn.wait or turn.interrupt or len(turn.spoken_pieces) > 1)


def _past_first_response(case: Case) -> str | None:
    if len(case.turns) > 1:
        return "its later turns"
    for name, level, is_set in _PAST_FIRST_RESPONSE:
        if any(map(is_set, structs_at(level, case))):
            return "its scripted result" if name in ("result", "error") else f'"{name}"'
    return None
