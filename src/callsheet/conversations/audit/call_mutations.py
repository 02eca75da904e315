"""The ways in which an assistant gets its calls wrong. Each mutant is a turn that could really happen."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import Excuse, Mutant, Mutation
from callsheet.conversations.audit.records import answer_to, result_of, swapped
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.audit.wrong_values import Place, WrongValues, leaves, schema_at, with_leaf
from callsheet.conversations.matchers import matches, opposites
from callsheet.conversations.matchers.kind import listed
from callsheet.conversations.matchers.values import equal, texts_in
from callsheet.model.case import Matcher
from callsheet.model.events import Call, Event, Question, Stop, Text, raw_arguments
from callsheet.model.transcript import TurnRecord
from callsheet.support.secrets import MASK
from callsheet.support.text import shown

MOST_VALUES = 6  # For each argument, so that one long list does not outweigh the rest of the suite.
# These spell out what they accept. A value that slips past `regex` or `not` was never considered.
_DELIBERATE = frozenset({"in", "between", "above", "below", "any_of", "date", "date_in"})


def call_mutants(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    if saved.context.calls_are_hidden:
        return
    for index, call in enumerate(saved.context.calls):
        is_unjudged = _is_spare(saved, index)
        for mutant in (
            *_wrong_tools(saved, call, wrong_values, is_unjudged=is_unjudged),
            *_wrong_arguments(saved, index, wrong_values),
            _dropped(saved, call),
        ):
            excuse = "allowed" if is_unjudged and mutant.mutation != "wrong-tool" else mutant.excuse
            yield replace(mutant, call=index, excuse=excuse)
    yield from _surplus_calls(saved, wrong_values)


def _is_spare(saved: SavedTurn, index: int) -> bool:
    """Whether the case permits this call and does not need it, as with a retry that could take its place."""
    call = saved.context.calls[index]
    if not (saved.is_permitted(call.name) or call.handoff):
        return False
    has_twin = any(each is not call and each.name == call.name for each in saved.context.calls)
    return saved.expected_for(index) is None or (has_twin and not saved.is_caught(_dropped(saved, call)))


def _rivals(saved: SavedTurn, call: Call | None, wrong_values: WrongValues) -> list[str]:
    """The likeliest tool that the case does not mention, then one that it accepts, if there is one."""
    case = saved.case
    names = wrong_values.rivals(call, case, saved.transcript)
    if not names:
        return []
    alternatives = {each.tool for expect in saved.expect.walk() for each in expect.calls or ()}
    accepted = {*case.allow, *alternatives} - {each.name for each in saved.context.calls}
    others = sorted((name for name in names if name not in accepted), key=saved.ruled_tools.__contains__)
    return [*others[:1], *islice((name for name in names if name in accepted), 1)]


def _wrong_tools(
    saved: SavedTurn, call: Call, wrong_values: WrongValues, *, is_unjudged: bool
) -> Iterator[Mutant]:
    result, args = result_of(call, saved.record), call.args or {}
    for name in _rivals(saved, call, wrong_values):
        usual = wrong_values.arguments_for(name)
        arguments = raw_arguments({key: args.get(key, value) for key, value in usual.items()} or args)
        record = swapped(
            saved.record,
            (call, replace(call, name=name, arguments=arguments, handoff=None)),
            (result, result and replace(result, name=name, error=None)),
        )
        is_allowed = is_unjudged and saved.is_permitted(name)
        change = f"calls {name} instead of {call.name}"
        yield Mutant("wrong-tool", change, record, "allowed" if is_allowed else None)


def _wrong_arguments(saved: SavedTurn, index: int, wrong_values: WrongValues) -> Iterator[Mutant]:
    call, expected = saved.context.calls[index], saved.expected_for(index)
    args, matchers = call.args or {}, expected.args if expected else {}
    tool = saved.case.briefing.tool(call.name)
    schema = tool.parameters if tool else {}

    def given(changed: dict[str, Any], name: str) -> TurnRecord:
        aliases = {key: value for key, value in call.aliases.items() if key != name}
        return swapped(saved.record, (call, replace(call, arguments=raw_arguments(changed), aliases=aliases)))

    for name, value in args.items():
        is_unknown = "properties" in schema and name not in schema["properties"]
        if is_unknown and name not in matchers and not schema.get("additionalProperties"):
            continue  # It means nothing to the tool, and a suite may not name it.
        for place, leaf in islice(leaves(value, (name,)), MOST_VALUES):
            if isinstance(leaf, str) and MASK in leaf:
                continue  # The real value was not saved, and a suite should not spell it out.
            same = [leaf, *call.aliases.get(name, ())]
            leaf_schema = schema_at(schema, place)
            options = wrong_values.wrong_values(call.name, place, leaf, leaf_schema)
            wrong = (each for each in options if not any(equal(one, each) for one in same))
            tries: dict[Mutation, list[tuple[Any, Excuse | None]]] = {
                "wrong-argument": _worth_trying(saved, wrong, args, place, matchers),
                "opposite-argument": _opposite(saved, leaf, leaf_schema, args, place, matchers),
            }
            for mutation, values in tries.items():
                for other, excuse in values:
                    change = f"passes {_spelled(place)}: {shown(other)} to {call.name}, not {shown(leaf)}"
                    record = given(with_leaf(args, place, other), name)
                    yield Mutant(mutation, change, record, excuse, place=place)
        matcher = matchers.get(name)
        is_optional = (isinstance(matcher, dict) and "optional" in matcher) or (
            value in (None, "", [], {}) or equal(value, schema_at(schema, (name,)).get("default"))
        )
        record = given({key: each for key, each in args.items() if key != name}, name)
        change = f"leaves {name} out of {call.name}"
        yield Mutant("missing-argument", change, record, "optional" if is_optional else None, place=(name,))


def _worth_trying(
    saved: SavedTurn, values: Iterator[Any], args: dict[str, Any], place: Place, matchers: dict[str, Matcher]
) -> list[tuple[Any, Excuse | None]]:
    """The nearest value that the matcher refuses, after one that it admits. One refusing none is loose."""
    name = str(place[0])
    if name not in matchers or saved.case.rules == "bfcl":
        return [(value, None) for value in islice(values, 1)]
    admitted: list[tuple[Any, Excuse | None]] = []
    for value in values:
        if not matches(matchers[name], with_leaf(args, place, value)[name], clock=saved.context.clock):
            return [*admitted[:1], (value, None)]
        admitted.append((value, "admitted"))
    if _is_deliberate(_matcher_at(matchers[name], place[1:])):
        return admitted[:1]
    return [(value, None) for value, _ in admitted[-1:]]


def _opposite(
    saved: SavedTurn,
    leaf: Any,
    schema: dict[str, Any],
    args: dict[str, Any],
    place: Place,
    matchers: dict[str, Matcher],
) -> list[tuple[Any, Excuse | None]]:
    """One opposite of a text, if it has any. One that the matcher takes without naming it comes first."""
    values, name = opposites(leaf) if isinstance(leaf, str) else [], str(place[0])
    if isinstance(options := schema.get("enum"), list):
        values = [each for each in values if each in options]
    if values and name in matchers and saved.case.rules != "bfcl":
        matcher, clock = matchers[name], saved.context.clock
        admitted = [
            each for each in values if matches(matcher, with_leaf(args, place, each)[name], clock=clock)
        ]
        unnamed = [each for each in admitted if not any(equal(each, text) for text in texts_in(matcher))]
        if admitted:
            return [(unnamed[0], None) if unnamed else (admitted[0], "admitted")]
    return [(each, None) for each in values[:1]]


def _matcher_at(matcher: Matcher, path: Place) -> Matcher:
    """The part of a matcher that judges the value at `path`, or None where `has` leaves that free."""
    if isinstance(matcher, dict) and "optional" in matcher:
        return _matcher_at(matcher["optional"], path)
    names = [step for step in path if isinstance(step, str)]  # `has` looks into each item of a list.
    if not (isinstance(matcher, dict) and "has" in matcher and names):
        return matcher
    fields = {name: inner for each in listed(matcher["has"]) for name, inner in each.items()}
    for length in range(len(names), 0, -1):
        if (dotted := ".".join(names[:length])) in fields:
            return _matcher_at(fields[dotted], tuple(names[length:]))
    return None


def _is_deliberate(matcher: Matcher) -> bool:
    if isinstance(matcher, list):
        return any(map(_is_deliberate, matcher))
    if not isinstance(matcher, dict):
        return False
    return not _DELIBERATE.isdisjoint(matcher) or _is_deliberate(matcher.get("optional"))


def _spelled(place: Place) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)[1:]


def _dropped(saved: SavedTurn, call: Call) -> Mutant:
    record = saved.record
    if len(saved.context.calls) > 1:
        without = swapped(record, (call, None), (result_of(call, record), None))
        return Mutant("dropped-call", f"never calls {call.name}", without)
    # A turn with neither call nor reply fails under any suite. The real fault is to claim success.
    is_mute = saved.expect.silent or not saved.transcript.replies
    words: list[Text | Question] = record.reply_events if saved.context.reply or is_mute else [Text("Done.")]
    if saved.context.said and any(each.says is not None for each in saved.chain):
        words = [each for each in record.events if isinstance(each, Text | Question)]
    state = record.state_after if record.state_before is None else record.state_before
    without = replace(record, events=(*words, Stop()), state_after=state)
    return Mutant("dropped-call", f"answers without calling {call.name}", without)


def _surplus_calls(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    made = saved.context.calls[0] if saved.context.calls else None
    is_observed = made.observed if made else saved.transcript.calls == "observed"
    extras = [
        (f"{'also ' if made else ''}calls {name}", name, raw_arguments(wrong_values.arguments_for(name)))
        for name in _rivals(saved, made, wrong_values)
    ]
    if made and all(name in saved.case.allow for _, name, _ in extras):
        extras.append((f"calls {made.name} twice", made.name, made.arguments))
    for change, name, arguments in extras:
        extra = Call("surplus", name, arguments, is_observed)
        events: tuple[Event, ...] = (extra, *saved.record.events)
        if saved.case.max_rounds and (results := saved.record.tool_results):
            # In a round of its own, the limit would catch it whatever the checks say.
            at = saved.context.position(results[0]) + 1
            events = (*events[:at], answer_to(extra), *events[at:])
        elif is_observed or saved.case.until == "turn_end":
            later = (replace(event, round=event.round + 1) for event in saved.record.events)
            events = (extra, answer_to(extra), *later)
        record = replace(saved.record, events=events)
        yield Mutant("surplus-call", change, record, "allowed" if saved.is_permitted(name) else None)
