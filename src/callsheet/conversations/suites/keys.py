"""The table of every key that a suite may have: where it stands, what it does, and what it needs.

The loader, its hints, table columns, the editors' schema, pytest's keywords, the depth of a case, the replay
hash, the skip rules and the manual are all drawn from it. `key.py` explains the parts of a row.
"""

from operator import add, or_
from typing import Any

from callsheet.conversations.suites import fields, goals, rules
from callsheet.conversations.suites.key import Key, Level, Need, Role, make_table
from callsheet.model.case import Case, Expectation, ExpectedCall, Turn
from callsheet.plugins.target import Capabilities
from callsheet.support.text import nearest

EXTENSION_PREFIX = "x-"  # A top-level key for the user's own anchors.


def _unseen_tool(holder: Expectation | Case, case: Case, target: Capabilities) -> str | None:
    if isinstance(holder, Case):
        named = [("never", rule.tool) for rule in case.never]
        named += [("only_after", name) for rule in case.only_after for name in (rule.tool, *rule.after)]
    else:
        named = [("never", rule.tool) for rule in holder.forbidden_calls]
    for key, name in named:
        if not (target.takes_tools and case.briefing.tool(name)):
            close = nearest(name, (tool.name for tool in case.briefing.tools))
            reason = f"`{key}: {name}` cannot be seen: "
            if close:
                return f'{reason}no such tool is offered; did you mean "{close[0]}"?'
            return (
                f"{reason}we offer no such tool, and any that the assistant runs itself is out of our sight"
            )
    return None


def _scripted_tool(holder: ExpectedCall | Case, _case: Case, _target: Capabilities) -> str:
    tool = holder.tool if isinstance(holder, ExpectedCall) else next(iter(holder.results))
    return f"it scripts the result of {tool}, and this target runs its own tools"


def _follow_up(case: Case, _case: Case, _target: Capabilities) -> str | None:
    if not case.user and all(turn.new_conversation for turn in case.turns[1:]):
        return None
    return "it has a follow-up, and this target keeps no conversation"


def _waits(turn: Turn, case: Case, target: Capabilities) -> str | None:
    if target.greets and (turn is case.turns[0] or turn.new_conversation) and not turn.expect.silent:
        return None
    return "it has a `wait`, and this target is not phoned and cannot be asked to speak here"


# A case that lacks several of these is skipped for the first.
NEEDS = {
    "a call": Need(lambda target: target.is_live, "it tests turn-taking, and this target is not phoned"),
    "a call or a greeting": Need(lambda target: target.is_live, _waits),
    "a keypad": Need(lambda target: target.takes_keypad, "it presses keys, and this target has no keypad"),
    "visible calls": Need(
        lambda target: target.calls != "hidden", "it checks calls, and this target's calls are hidden"
    ),
    "no unseen tools": Need(lambda target: not target.has_unseen_tools, _unseen_tool),
    "answered calls": Need(lambda target: target.calls == "answered", _scripted_tool),
    "state": Need(
        lambda target: target.shows_state,
        "it checks `state`, which neither this target nor the suite's hooks show",
    ),
    "replies": Need(lambda target: target.replies, "it checks the reply, and this target gives none"),
    "follow-ups": Need(lambda target: target.follows_up, _follow_up),
    "history": Need(
        lambda target: target.takes_history, "it has a `history`, which this target cannot be given"
    ),
    "given states": Need(
        lambda target: target.takes_given,
        "it has `given` states, which neither this target nor a `before` hook sets",
    ),
}


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/definitions/{name}"}


def _list_of(item: dict[str, Any], least: int = 1) -> dict[str, Any]:
    return {"type": "array", "items": item, "minItems": least}


def _map_of(properties: dict[str, Any], *required: str) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*required],
        "additionalProperties": False,
    }


def _one_or_list(item: dict[str, Any], least: int = 1) -> dict[str, Any]:
    return {"anyOf": [item, _list_of(item, least)]}


_TEXT = {"type": ["string", "integer"], "minLength": 1}
_FLAG = {"type": "boolean"}
_MAP = {"type": "object"}
_REASON = {"type": ["string", "boolean"], "minLength": 1}
_MATCHERS = {"type": "object", "additionalProperties": _ref("matcher")}
_TEXT_OR_NULL = {"type": ["string", "null"]}
_MATCHER = _ref("matcher")
_SECONDS = {"type": "number", "exclusiveMinimum": 0}
_COUNT = {"type": "integer", "minimum": 1, "maximum": fields.MAX_COUNT}
_FORBIDDEN_CALL = _map_of({"tool": _TEXT, "args": _MATCHERS}, "tool")
_SOLUTION_CALL = _map_of({"tool": _TEXT, "args": _MAP}, "tool")
_ANSWER = _map_of({"asked": _MATCHER, "say": {}}, "asked", "say")
_USER = _map_of(
    {"facts": _MAP, "answers": _list_of(_ANSWER), "goal": _TEXT, "persona": _TEXT, "max_turns": _COUNT}
)

CALL, EXPECTATION, TURN, CASE, SUITE = Level
SENT, JUDGED, MODIFIER, LABEL = Role

# fmt: off
_ROWS = (
    # On a suite.
    Key("cases", SUITE, LABEL, fields.anything, _list_of(_ref("case")),
        "The list of cases. A file that holds only such a list is a suite too.", only_in_files=True,
        stored_in=None),
    Key("timezone", SUITE, SENT, fields.timezone, _TEXT,
        "The time zone in which dates are read, as an IANA name such as `America/New_York`."),
    Key("now", SUITE, SENT, fields.moment, _TEXT,
        "Pins the clock, as in `2026-03-08T09:30`. A time without an offset is in `timezone`."),
    Key("language", SUITE, SENT, fields.text, _TEXT,
        "The language spoken, such as `de`. Speech engines and the reading of number words use it."),
    Key("execute", SUITE, SENT, fields.executor,
        {"type": "string", "pattern": f"^({'|'.join(fields.EXECUTORS)}):."},
        "What really runs the tools: `python:MODULE`, `atoms:DIR` or `mcp:COMMAND`.", turn_end="default"),
    Key("hooks", SUITE, SENT, fields.executor, {"type": "string", "pattern": "^python:."},
        "A `python:MODULE` that may define `before(case)`, `after(case)` and `state(context)`."),
    Key("format_version", SUITE, LABEL, fields.version, {"const": fields.FORMAT_VERSION},
        "The version of the suite format, which is 1. A newer version is refused.", only_in_files=True,
        stored_in=None),
    Key("$schema", SUITE, LABEL, fields.text, _TEXT,
        "The path of the suite's JSON Schema, for editors.", only_in_files=True, stored_in=None),

    # On a case.
    Key("id", CASE, LABEL, fields.text, _TEXT,
        "The case's name within its file. By default, it is made from the first utterance.",
        only_in_files=True),
    Key("description", CASE, LABEL, fields.label, _TEXT_OR_NULL,
        "A note on what the case is for, which reports show.", only_in_files=True),
    Key("category", CASE, LABEL, fields.label, _TEXT_OR_NULL,
        "The name of a group of cases. Reports count each group, and `-c` picks one.", only_in_files=True),
    Key("critical", CASE, MODIFIER, fields.flag, _FLAG,
        "With `true`, no pass rate or `xfail` forgives a failed attempt.", only_in_files=True),
    Key("skip", CASE, MODIFIER, fields.reason, _REASON,
        "The reason why the case is not run.", only_in_files=True),
    Key("xfail", CASE, MODIFIER, fields.reason, _REASON,
        "The reason why the case is known to fail. A failure then counts as a skip, and a pass fails.",
        only_in_files=True),
    Key("history", CASE, SENT, fields.history, _list_of(_MAP, 0),
        "Messages before the first turn: `{user: TEXT}`, `{assistant: TEXT}`, or OpenAI messages.",
        needs=("history",)),
    Key("given", CASE, SENT, fields.mapping, _MAP,
        "A map of states to set before the first turn.", needs=("given states",), column="named values"),
    Key("turns", CASE, SENT, fields.maps, _list_of(_ref("turn")),
        "The turns of a conversation. For a single turn, write its keys on the case instead.",
        needs=("follow-ups",), only_in_files=True),
    Key("user", CASE, SENT, goals.user, _USER,
        "A simulated user, who answers the assistant's questions in place of a script.",
        needs=("follow-ups", "replies"), turn_end="required", only_in_files=True),
    Key("solution", CASE, SENT, goals.solution, _list_of(_SOLUTION_CALL),
        "Tool calls that would do the simulated user's job. The assistant must reach the same state.",
        needs=("state",), turn_end="required", only_in_files=True),

    # What the user does in a turn.
    Key("utterance", TURN, SENT, fields.texts, _one_or_list(_TEXT),
        "What the user says. A list gives one case for each wording.", starts_turn=True),
    Key("audio", TURN, SENT, fields.text, _TEXT,
        "A recording to send, as a path from the suite's folder. `utterance` may give its words.",
        starts_turn=True, only_in_files=True),
    Key("new_conversation", TURN, SENT, fields.flag, _FLAG,
        "With `true`, this turn starts a fresh conversation, as another user would."),
    Key("wait", TURN, SENT, fields.seconds, _SECONDS,
        "The user says nothing, and the assistant has this many seconds to begin speaking.",
        needs=("a call or a greeting",), turn_end="required", starts_turn=True),
    Key("press", TURN, SENT, fields.keypad, {"type": ["string", "integer"], "pattern": "^[0-9*# -]+$"},
        'Keypad tones to send in place of an utterance, such as `"12#"`.', needs=("a keypad",),
        turn_end="required", starts_turn=True),
    Key("interrupt", TURN, SENT, fields.seconds, _SECONDS,
        "The caller begins this turn this many seconds into the previous reply.", needs=("a call",),
        only_in_files=True),

    # One expected call.
    Key("tool", CALL, JUDGED, fields.tool, {"type": ["string", "null"], "minLength": 1},
        "The tool that the assistant must call. With `null`, it must reply and call nothing.",
        needs=("visible calls",)),
    Key("args", CALL, JUDGED, fields.arguments, _MATCHERS | {"type": ["object", "null"]},
        "A matcher for each named argument. Other arguments may have any value.", column="named matchers"),
    Key("result", CALL, SENT, fields.anything, {},
        "The result that Callsheet hands back to the assistant for this call.", needs=("answered calls",),
        turn_end="required", column="named values"),
    Key("error", CALL, SENT, fields.text, _TEXT,
        "The text of an error that Callsheet hands back in place of a result.", needs=("answered calls",),
        turn_end="required"),
    Key("raises", CALL, JUDGED, fields.raises, _MATCHER,
        "The real tool must fail. Give `true`, or a matcher for the error's message.", turn_end="required",
        column="matcher"),
    Key("returns", CALL, JUDGED, fields.matcher, _MATCHER,
        "A matcher for what the real tool returned. JSON text is read as data.", turn_end="required",
        column="matcher"),

    # What a turn should bring. Each of these but a single call makes the turn run to its end by default.
    Key("calls", EXPECTATION, JUDGED, fields.maps, _list_of(_ref("call")),
        "A list of expected tool calls. They may come in any order, unless `ordered` is set.",
        needs=("visible calls",)),
    Key("ordered", EXPECTATION, MODIFIER, fields.flag, _FLAG,
        "With `true`, the calls must come in the order given."),
    Key("extra_calls", EXPECTATION, MODIFIER, fields.flag, _FLAG,
        "With `true`, the assistant may make further calls beside the expected ones."),
    Key("extra_args", EXPECTATION, MODIFIER, fields.flag, _FLAG,
        "With `false`, an argument that is not under `args` fails the turn."),
    Key("asks", EXPECTATION, JUDGED, fields.asks, _MATCHER,
        "Whether the assistant must ask a question: `true`, `false`, or a matcher for the question.",
        needs=("replies",), column="matcher"),
    Key("silent", EXPECTATION, JUDGED, fields.flag, _FLAG,
        "With `true`, the assistant must say nothing, not even beside a tool call.", needs=("replies",)),
    Key("reply", EXPECTATION, JUDGED, fields.reply, _MATCHER,
        "A matcher for the reply, which is what the assistant says after its last tool result.",
        needs=("replies",), column="matcher"),
    Key("says", EXPECTATION, JUDGED, fields.reply, _MATCHER,
        "A matcher for all that the assistant says in the turn, words beside tool calls included.",
        needs=("replies",), column="matcher"),
    Key("either", EXPECTATION, JUDGED, fields.maps, _list_of(_ref("expectation")),
        "A list of alternative expectations, one of which must hold."),
    Key("judge", EXPECTATION, JUDGED, fields.texts, _one_or_list(_TEXT),
        "A criterion in plain words, or a list of them. The model given with `--judge` decides each.",
        needs=("replies",)),
    Key("state", EXPECTATION, JUDGED, fields.state, {"anyOf": [{"const": "unchanged"}, _MATCHERS]},
        "A matcher for each named state after the turn, or the word `unchanged`.", needs=("state",),
        turn_end="required", column="named matchers"),
    Key("extra_changes", EXPECTATION, JUDGED, fields.flag, _FLAG,
        "With `false`, nothing may change except the states named under `state`.", needs=("state",),
        turn_end="required"),
    Key("stops_within", EXPECTATION, JUDGED, fields.seconds, _SECONDS,
        "After an `interrupt`, the assistant must stop within this many seconds. The default is 1.5.",
        only_in_files=True),
    Key("keeps_talking", EXPECTATION, JUDGED, fields.flag, _FLAG,
        "With `true`, the assistant must finish its reply despite this turn's `interrupt`.",
        only_in_files=True),
    Key("hangs_up", EXPECTATION, JUDGED, fields.flag, _FLAG,
        "Whether the assistant must hang up after this turn: `true` or `false`.", needs=("a call",),
        turn_end="required"),

    # Rules, which add up from suite to case to turn.
    Key("never", SUITE | CASE | EXPECTATION, JUDGED, rules.forbidden_calls,
        _one_or_list({"anyOf": [_TEXT, _FORBIDDEN_CALL]}),
        "Tools that must not be called. An item may also be a `tool` with the `args` that are forbidden.",
        needs=("visible calls", "no unseen tools"), turn_end="default", combine=add),
    Key("never_says", SUITE | CASE | EXPECTATION, JUDGED, rules.forbidden_words, _MATCHER,
        "Texts that the assistant must not say, or matchers that its words must not meet.",
        needs=("replies",), turn_end="default", combine=add, column="matcher"),
    Key("only_after", SUITE | CASE, JUDGED, rules.prerequisites,
        {"type": "object", "additionalProperties": _one_or_list(_TEXT), "minProperties": 1},
        "A map from a tool to the tools that must have succeeded before it is called.",
        needs=("visible calls", "no unseen tools"), turn_end="default", combine=add, column="named values"),

    # On a case, or on a suite for all of its cases.
    Key("tools", SUITE | CASE, SENT, fields.anything, {"anyOf": [_TEXT, _list_of(_MAP, 0)]},
        "The tools to offer: a list of schemas, or a YAML or JSON file, as a path from the suite's folder.",
        stored_in="briefing"),
    Key("system", SUITE | CASE, SENT, fields.text_or_none, _TEXT_OR_NULL,
        "The system prompt. `{today}` in it becomes the date. On a case, `null` sends no prompt.",
        stored_in="briefing"),
    Key("context", SUITE | CASE, SENT, fields.mapping, _MAP,
        "A map of values for the target, such as Jarvis's `node_context` or a template's values.",
        combine=or_, column="named values"),
    Key("allow", SUITE | CASE, MODIFIER, fields.names_or_none, _one_or_list(_TEXT, 0),
        "Tools that may be called in any turn without being judged. They may also raise errors.",
        turn_end="default"),
    Key("results", SUITE | CASE, SENT, fields.mapping, _MAP,
        "A map from a tool's name to the result that it gives when a call scripts none.",
        needs=("answered calls",), combine=or_, column="named values"),
    Key("until", SUITE | CASE, SENT, fields.depth, {"enum": list(fields.DEPTHS)},
        "How far each turn runs: `first_response` or `turn_end`.", only_in_files=True),
    Key("within", SUITE | CASE | EXPECTATION, JUDGED, fields.seconds, _SECONDS,
        "How many seconds a turn may take."),
    Key("max_rounds", SUITE | CASE, MODIFIER, fields.count, _COUNT,
        "How many rounds of tool calls a turn may take. The default is 8 plus its expected calls."),
    Key("token_budget", SUITE | CASE, JUDGED, fields.token_count, _COUNT | {"maximum": fields.MAX_TOKENS},
        "How many tokens, input and output together, the assistant may use in one conversation."),
    Key("repeat", SUITE | CASE, MODIFIER, fields.count, _COUNT,
        "How many attempts to make at the case.", only_in_files=True),
    Key("min_pass_rate", SUITE | CASE, MODIFIER, fields.percent,
        {"type": "number", "exclusiveMinimum": 1, "maximum": 100},
        "The percentage of attempts that must pass. By default, all of them must.", only_in_files=True),
)
# fmt: on

# The fields that no key sets: places in the file, and what only BFCL's files give.
_OTHER_FIELDS = {
    CALL: {"line", "arg_lines"},
    EXPECTATION: {"lines", "any_call"},
    TURN: {"line", "expect"},
    CASE: {"line", "suite", "rules", "unusable", "goal"},
}
KEYS = make_table(_ROWS, needs=NEEDS, other_fields=_OTHER_FIELDS)


def keys_at(level: Level) -> dict[str, Key]:
    """The keys that declare `level`, or each of the levels that it joins."""
    return {name: key for name, key in KEYS.items() if level in key.level}


# What may be written in each kind of map.
CALL_KEYS = keys_at(CALL)
EXPECTATION_KEYS = CALL_KEYS | keys_at(EXPECTATION)
TURN_KEYS = keys_at(TURN) | EXPECTATION_KEYS
SHARED_KEYS = keys_at(SUITE | CASE)
OWN_CASE_KEYS = {name: key for name, key in keys_at(CASE).items() if name not in SHARED_KEYS}
CASE_KEYS = OWN_CASE_KEYS | TURN_KEYS | SHARED_KEYS
SUITE_KEYS = keys_at(SUITE)

TURN_STARTERS = tuple(name for name, key in KEYS.items() if key.starts_turn)
SPEECH_KEYS = ("utterance", "audio")  # A table's header is known by one of these.
SPEECH_KEYS_IN_WORDS = " or ".join(f'"{name}"' for name in SPEECH_KEYS)
