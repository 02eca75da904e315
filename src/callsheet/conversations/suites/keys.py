"""Every key of a suite, by level. The loader, its hints and the JSON Schema all draw on these tables."""

from collections.abc import Callable
from typing import Any, NamedTuple

from callsheet.conversations.matchers import KINDS
from callsheet.conversations.suites import fields
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Source
from callsheet.support.text import did_you_mean, nearest

EXTENSION_PREFIX = "x-"  # A top-level key for the user's own anchors.


class Key(NamedTuple):
    read: Callable[[Source, Any, str], Any]
    schema: dict[str, Any]
    summary: str


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/definitions/{name}"}


def _list_of(item: dict[str, Any], least: int = 1) -> dict[str, Any]:
    return {"type": "array", "items": item, "minItems": least}


def _one_or_list(item: dict[str, Any], least: int = 1) -> dict[str, Any]:
    return {"anyOf": [item, _list_of(item, least)]}


_TEXT = {"type": ["string", "integer"], "minLength": 1}
_FLAG = {"type": "boolean"}
_MAP = {"type": "object"}
_REASON = {"type": ["string", "boolean"], "minLength": 1}
_MATCHERS = {"type": "object", "additionalProperties": _ref("matcher")}
_WITHIN = Key(fields.seconds, {"type": "number", "exclusiveMinimum": 0}, "Seconds that a turn may take.")

CALL_KEYS = {
    "tool": Key(
        fields.tool, {"type": ["string", "null"], "minLength": 1}, "The tool to call; null for no call."
    ),
    "args": Key(fields.arguments, _MATCHERS | {"type": ["object", "null"]}, "A matcher for each argument."),
    "result": Key(fields.anything, {}, "What the tool answers."),
    "error": Key(fields.text, _TEXT, "The error that the tool answers with."),
    "raises": Key(fields.raises, _ref("matcher"), "The real tool fails: true, or a matcher for its message."),
}
EXPECTATION_KEYS = CALL_KEYS | {
    "calls": Key(fields.maps, _list_of(_ref("call")), "Several calls, in any order unless ordered."),
    "ordered": Key(fields.flag, _FLAG, "The calls must come in the order given."),
    "extra_calls": Key(fields.flag, _FLAG, "Further calls are permitted."),
    "extra_args": Key(fields.flag, _FLAG, "false fails an argument that is not listed."),
    "never": Key(fields.names, _one_or_list(_TEXT), "Tools that must not be called."),
    "asks": Key(fields.asks, _ref("matcher"), "Whether it asks a question, or a matcher for the question."),
    "silent": Key(fields.flag, _FLAG, "There must be no reply."),
    "reply": Key(fields.reply, _ref("matcher"), "A matcher for the reply."),
    "either": Key(fields.maps, _list_of(_ref("expectation")), "Expectations, one of which must hold."),
    "judge": Key(fields.texts, _one_or_list(_TEXT), "Criteria for the model given with --judge."),
    "state": Key(fields.state, {"anyOf": [{"const": "unchanged"}, _MATCHERS]}, "The world after the turn."),
    "within": _WITHIN,
}
TURN_KEYS = {
    "utterance": Key(fields.texts, _one_or_list(_TEXT), "What the user says. A list gives a case for each."),
    "audio": Key(fields.text, _TEXT, "A recording, from the suite's folder."),
} | EXPECTATION_KEYS
SHARED_KEYS = {
    "tools": Key(
        fields.anything, {"anyOf": [_TEXT, _list_of(_MAP, 0)]}, "OpenAI function schemas, or their file."
    ),
    "system": Key(fields.text_or_none, {"type": ["string", "null"]}, "The system prompt."),
    "context": Key(fields.mapping, _MAP, "Values for the target."),
    "allow": Key(
        fields.names_or_none, _one_or_list(_TEXT, 0), "Tools that may be called anywhere, unjudged."
    ),
    "results": Key(fields.mapping, _MAP, "A default answer for each tool."),
    "until": Key(fields.depth, {"enum": list(fields.DEPTHS)}, "How far each turn runs."),
    "within": _WITHIN,
    "repeat": Key(
        fields.repeat, {"type": "integer", "minimum": 1, "maximum": fields.MAX_REPEAT}, "Attempts."
    ),
    "min_pass_rate": Key(
        fields.percent,
        {"type": "number", "exclusiveMinimum": 1, "maximum": 100},
        "The percentage of attempts that must pass.",
    ),
}
OWN_CASE_KEYS = {
    "id": Key(fields.text, _TEXT, "Its name in this file. By default, a slug of the first utterance."),
    "description": Key(fields.label, {"type": ["string", "null"]}, "What it is for."),
    "category": Key(fields.label, {"type": ["string", "null"]}, "A group, for -c and for reports."),
    "critical": Key(fields.flag, _FLAG, "--min-pass-rate never forgives it."),
    "skip": Key(fields.reason, _REASON, "Why it is not run."),
    "xfail": Key(fields.reason, _REASON, "Why it is known to fail."),
    "history": Key(fields.history, _list_of(_MAP, 0), "Messages before the first turn."),
    "given": Key(fields.mapping, _MAP, "States to set before the first turn."),
    "turns": Key(fields.maps, _list_of(_ref("turn")), "A conversation, turn by turn."),
}
CASE_KEYS = OWN_CASE_KEYS | TURN_KEYS | SHARED_KEYS
SUITE_KEYS = {
    "cases": Key(fields.anything, _list_of(_ref("case")), "What is said, and what should happen."),
    "timezone": Key(fields.timezone, _TEXT, "An IANA name, such as America/New_York."),
    "now": Key(fields.moment, _TEXT, "Pins the clock, in ISO 8601."),
    "language": Key(fields.text, _TEXT, "The language spoken, such as en or de."),
    "execute": Key(
        fields.executor,
        {"type": "string", "pattern": f"^({'|'.join(fields.EXECUTORS)}):."},
        "What really runs the tools.",
    ),
    "hooks": Key(fields.executor, {"type": "string", "pattern": "^python:."}, "before, after and state."),
    "format_version": Key(fields.version, {"const": fields.FORMAT_VERSION}, "The version of this format."),
    "$schema": Key(fields.text, _TEXT, "For editors."),
} | SHARED_KEYS

_HOMES = (
    (TURN_KEYS, 'in a turn, beside "utterance"'),
    (OWN_CASE_KEYS, "on a case"),
    (SHARED_KEYS, "on a case, or at the top of the suite"),
    (SUITE_KEYS, "at the top of the suite"),
)


def read_keys(source: Source, written: dict[str, Any], table: dict[str, Key]) -> dict[str, Any]:
    if not written.keys() <= table.keys():
        unknown = next(name for name in written if name not in table)
        raise unknown_key(source, written, unknown, table)
    return {name: table[name].read(source, written, name) for name in written}


def unknown_key(source: Source, owner: object, name: str, table: dict[str, Key]) -> UsageError:
    if home := next((place for keys, place in _HOMES if name in keys), None):
        hint = f"it belongs {home}; check the indentation"
    elif name in KINDS:
        hint = 'a matcher goes under "reply" or under an argument; check the indentation'
    elif "\u00a0" in name:
        hint = "it holds a no-break space; use plain spaces"
    elif nearest(name, table) or "args" not in table:
        hint = did_you_mean(name, table)
    else:
        hint = f'an argument goes under "args"; otherwise {did_you_mean(name, table)}'
    return source.error(f'unknown key "{name}"', owner, name, hint=hint)
