"""The table of every key that a suite may have: where it stands, what it does, and what it needs.

The loader, its hints, table columns, the editors' schema, pytest's keywords, the depth of a case, the replay
hash and the skip rules are all drawn from it. `key.py` explains the parts of a row.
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
        "What is said, and what should happen.", only_in_files=True, stored_in=None),
    Key("timezone", SUITE, SENT, fields.timezone, _TEXT, "An IANA name, such as America/New_York."),
    Key("now", SUITE, SENT, fields.moment, _TEXT, "Pins the clock, in ISO 8601."),
    Key("language", SUITE, SENT, fields.text, _TEXT, "The language spoken, such as en or de."),
    Key("execute", SUITE, SENT, fields.executor,
        {"type": "string", "pattern": f"^({'|'.join(fields.EXECUTORS)}):."},
        "What really runs the tools.", turn_end="default"),
    Key("hooks", SUITE, SENT, fields.executor, {"type": "string", "pattern": "^python:."},
        "before, after and state."),
    Key("format_version", SUITE, LABEL, fields.version, {"const": fields.FORMAT_VERSION},
        "The version of this format.", only_in_files=True, stored_in=None),
    Key("$schema", SUITE, LABEL, fields.text, _TEXT, "For editors.", only_in_files=True, stored_in=None),

    # On a case.
    Key("id", CASE, LABEL, fields.text, _TEXT,
        "Its name in this file. By default, a slug of the first utterance.", only_in_files=True),
    Key("description", CASE, LABEL, fields.label, _TEXT_OR_NULL, "What it is for.", only_in_files=True),
    Key("category", CASE, LABEL, fields.label, _TEXT_OR_NULL,
        "A group, for -c and for reports.", only_in_files=True),
    Key("critical", CASE, MODIFIER, fields.flag, _FLAG,
        "--min-pass-rate never forgives it.", only_in_files=True),
    Key("skip", CASE, MODIFIER, fields.reason, _REASON, "Why it is not run.", only_in_files=True),
    Key("xfail", CASE, MODIFIER, fields.reason, _REASON, "Why it is known to fail.", only_in_files=True),
    Key("history", CASE, SENT, fields.history, _list_of(_MAP, 0),
        "Messages before the first turn.", needs=("history",)),
    Key("given", CASE, SENT, fields.mapping, _MAP,
        "States to set before the first turn.", needs=("given states",), column="named values"),
    Key("turns", CASE, SENT, fields.maps, _list_of(_ref("turn")),
        "A conversation, turn by turn.", needs=("follow-ups",), only_in_files=True),
    Key("user", CASE, SENT, goals.user, _USER, "A simulated user, who answers whatever is asked.",
        needs=("follow-ups", "replies"), turn_end="required", only_in_files=True),
    Key("solution", CASE, SENT, goals.solution, _list_of(_SOLUTION_CALL),
        "Calls that would do the job. The assistant must reach the same state.",
        needs=("state",), turn_end="required", only_in_files=True),

    # What the user does in a turn.
    Key("utterance", TURN, SENT, fields.texts, _one_or_list(_TEXT),
        "What the user says. A list gives a case for each.", starts_turn=True),
    Key("audio", TURN, SENT, fields.text, _TEXT,
        "A recording, from the suite's folder.", starts_turn=True, only_in_files=True),
    Key("new_conversation", TURN, SENT, fields.flag, _FLAG, "The turn starts afresh, as another user would."),
    Key("wait", TURN, SENT, fields.seconds, _SECONDS,
        "The caller says nothing, and the assistant has this many seconds to begin.",
        needs=("a call or a greeting",), turn_end="required", starts_turn=True),
    Key("press", TURN, SENT, fields.keypad, {"type": ["string", "integer"], "pattern": "^[0-9*# -]+$"},
        "Keypad tones, in place of an utterance.",
        needs=("a keypad",), turn_end="required", starts_turn=True),
    Key("interrupt", TURN, SENT, fields.seconds, _SECONDS,
        "The caller begins this many seconds into the previous reply.",
        needs=("a call",), only_in_files=True),

    # One expected call.
    Key("tool", CALL, JUDGED, fields.tool, {"type": ["string", "null"], "minLength": 1},
        "The tool to call; null for no call.", needs=("visible calls",)),
    Key("args", CALL, JUDGED, fields.arguments, _MATCHERS | {"type": ["object", "null"]},
        "A matcher for each argument.", column="named matchers"),
    Key("result", CALL, SENT, fields.anything, {},
        "What the tool answers.", needs=("answered calls",), turn_end="required", column="named values"),
    Key("error", CALL, SENT, fields.text, _TEXT,
        "The error that the tool answers with.", needs=("answered calls",), turn_end="required"),
    Key("raises", CALL, JUDGED, fields.raises, _MATCHER,
        "The real tool fails: true, or a matcher for its message.", turn_end="required", column="matcher"),
    Key("returns", CALL, JUDGED, fields.matcher, _MATCHER,
        "A matcher for what the real tool returned.", turn_end="required", column="matcher"),

    # What a turn should bring. Each of these but a single call makes the turn run to its end by default.
    Key("calls", EXPECTATION, JUDGED, fields.maps, _list_of(_ref("call")),
        "Several calls, in any order unless ordered.", needs=("visible calls",)),
    Key("ordered", EXPECTATION, MODIFIER, fields.flag, _FLAG, "The calls must come in the order given."),
    Key("extra_calls", EXPECTATION, MODIFIER, fields.flag, _FLAG, "Further calls are permitted."),
    Key("extra_args", EXPECTATION, MODIFIER, fields.flag, _FLAG,
        "false fails an argument that is not listed."),
    Key("asks", EXPECTATION, JUDGED, fields.asks, _MATCHER,
        "Whether it asks a question, or a matcher for the question.", needs=("replies",), column="matcher"),
    Key("silent", EXPECTATION, JUDGED, fields.flag, _FLAG, "There must be no reply.", needs=("replies",)),
    Key("reply", EXPECTATION, JUDGED, fields.reply, _MATCHER,
        "A matcher for the reply.", needs=("replies",), column="matcher"),
    Key("says", EXPECTATION, JUDGED, fields.reply, _MATCHER,
        "A matcher for all that is said, words beside calls included.", needs=("replies",), column="matcher"),
    Key("either", EXPECTATION, JUDGED, fields.maps, _list_of(_ref("expectation")),
        "Expectations, one of which must hold."),
    Key("judge", EXPECTATION, JUDGED, fields.texts, _one_or_list(_TEXT),
        "Criteria for the model given with --judge.", needs=("replies",)),
    Key("state", EXPECTATION, JUDGED, fields.state, {"anyOf": [{"const": "unchanged"}, _MATCHERS]},
        "The world after the turn.", needs=("state",), turn_end="required", column="named matchers"),
    Key("extra_changes", EXPECTATION, JUDGED, fields.flag, _FLAG,
        "false fails any change but those that state names.", needs=("state",), turn_end="required"),
    Key("stops_within", EXPECTATION, JUDGED, fields.seconds, _SECONDS,
        "With interrupt: the assistant's sound stops this soon. By default 1.5.", only_in_files=True),
    Key("keeps_talking", EXPECTATION, JUDGED, fields.flag, _FLAG,
        "With interrupt: the assistant carries on to the end of its reply.", only_in_files=True),
    Key("hangs_up", EXPECTATION, JUDGED, fields.flag, _FLAG,
        "Whether the assistant ends the call after this turn.", needs=("a call",), turn_end="required"),

    # Rules, which add up from suite to case to turn.
    Key("never", SUITE | CASE | EXPECTATION, JUDGED, rules.forbidden_calls,
        _one_or_list({"anyOf": [_TEXT, _FORBIDDEN_CALL]}),
        "Tools, or calls with these arguments, that must not be made.",
        needs=("visible calls", "no unseen tools"), turn_end="default", combine=add),
    Key("never_says", SUITE | CASE | EXPECTATION, JUDGED, rules.forbidden_words, _MATCHER,
        "Texts or matchers that nothing said may meet.",
        needs=("replies",), turn_end="default", combine=add, column="matcher"),
    Key("only_after", SUITE | CASE, JUDGED, rules.prerequisites,
        {"type": "object", "additionalProperties": _one_or_list(_TEXT), "minProperties": 1},
        "For each tool, those that must have succeeded before it.",
        needs=("visible calls", "no unseen tools"), turn_end="default", combine=add, column="named values"),

    # On a case, or on a suite for all of its cases.
    Key("tools", SUITE | CASE, SENT, fields.anything, {"anyOf": [_TEXT, _list_of(_MAP, 0)]},
        "OpenAI function schemas, or their file.", stored_in="briefing"),
    Key("system", SUITE | CASE, SENT, fields.text_or_none, _TEXT_OR_NULL,
        "The system prompt.", stored_in="briefing"),
    Key("context", SUITE | CASE, SENT, fields.mapping, _MAP,
        "Values for the target.", combine=or_, column="named values"),
    Key("allow", SUITE | CASE, MODIFIER, fields.names_or_none, _one_or_list(_TEXT, 0),
        "Tools that may be called anywhere, unjudged.", turn_end="default"),
    Key("results", SUITE | CASE, SENT, fields.mapping, _MAP,
        "A default answer for each tool.", needs=("answered calls",), combine=or_, column="named values"),
    Key("until", SUITE | CASE, SENT, fields.depth, {"enum": list(fields.DEPTHS)},
        "How far each turn runs.", only_in_files=True),
    Key("within", SUITE | CASE | EXPECTATION, JUDGED, fields.seconds, _SECONDS,
        "Seconds that a turn may take."),
    Key("max_rounds", SUITE | CASE, MODIFIER, fields.count, _COUNT,
        "Rounds of calls in a turn. By default 8, plus the calls that the turn names."),
    Key("token_budget", SUITE | CASE, JUDGED, fields.token_count, _COUNT | {"maximum": fields.MAX_TOKENS},
        "The assistant's tokens, in and out, that a conversation may use."),
    Key("repeat", SUITE | CASE, MODIFIER, fields.count, _COUNT, "Attempts.", only_in_files=True),
    Key("min_pass_rate", SUITE | CASE, MODIFIER, fields.percent,
        {"type": "number", "exclusiveMinimum": 1, "maximum": 100},
        "The percentage of attempts that must pass.", only_in_files=True),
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
