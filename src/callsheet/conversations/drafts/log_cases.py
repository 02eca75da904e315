"""Turns a conversation from a log into a scripted case."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from callsheet.conversations.drafts.draft import Drafted
from callsheet.conversations.drafts.log_secrets import without_secrets
from callsheet.conversations.drafts.logged import Logged, LoggedTurn
from callsheet.conversations.drafts.scripting import Happened, script_case
from callsheet.conversations.runner.clock import clock_for, with_dates
from callsheet.conversations.suites.ids import slug
from callsheet.conversations.suites.tool_shapes import looks_like_tool, read_tools
from callsheet.model.case import PAUSE, Briefing, Case, Expectation, Turn
from callsheet.model.events import Call, Event, Text, ToolResult, raw_arguments
from callsheet.model.transcript import Clock, Transcript, TurnRecord, Visibility
from callsheet.support.documents.source import Source
from callsheet.support.text import excerpt, shown

# No logged date is "tomorrow" from here, so each stays as it was written.
_NO_CLOCK = Clock(datetime(1000, 1, 1, tzinfo=UTC), "UTC")


def draft_logged(logged: Logged, calls: Visibility) -> Drafted:
    """`calls` says who will answer the calls when the draft is run: Callsheet, or the agent itself."""
    logged, is_answered = without_secrets(logged), calls == "answered"
    turns = tuple(Turn(Expectation(), _without_pause_marks(each.utterance)) for each in logged.turns)
    case = Case("", slug(logged.turns[0].utterance), turns, category=logged.agent)
    clock = _NO_CLOCK
    if is_answered:
        case = _briefed(case, logged)
    elif logged.seconds:  # An agent knows the day. A model is told the logged one again, in its prompt.
        clock = clock_for(replace(case, now=datetime.fromtimestamp(logged.seconds, UTC).isoformat()))
    records = tuple(TurnRecord(each.utterance, tuple(_events(each, calls))) for each in logged.turns)
    drafted = script_case(Happened(case, Transcript("", clock, records, calls=calls)))
    keys, last = drafted.keys, logged.turns[-1]
    if calls != "hidden" and not last.reply:  # The log ends before the turn does.
        if is_answered and len(turns) == 1 and all(each.result is UNSET for each in last.calls):
            keys["until"] = "first_response"
        else:
            keys["turns"][-1]["extra_calls"] = True
    elif not last.reply:
        keys["turns"].pop()
    if len(keys["turns"]) == 1:
        keys |= keys.pop("turns")[0]
    origin = f"From {Path(logged.where.file).name}:{logged.where.line}."
    return Drafted(keys, [origin, *drafted.remarks, *_remarks(logged, calls)])


def _without_pause_marks(utterance: str) -> str:
    return PAUSE.sub(lambda mark: f"({mark[0][1:-1]})", utterance)


def _briefed(case: Case, logged: Logged) -> Case:
    """An agent has its own prompt, tools and greeting. A model has to be given them."""
    tools = read_tools(Source(Path(logged.where.file)), list(filter(looks_like_tool, logged.tools)))
    system: str | None = logged.system or None
    history: list[dict[str, Any]] = [{"assistant": logged.greeting}] if logged.greeting else []
    if with_dates(system, _NO_CLOCK) != system:  # `system` would fill in its {today}, and `history` does not.
        system, history = None, [{"system": system}, *history]
    return replace(case, briefing=Briefing.of(tools.values(), system), history=tuple(history))


def _events(turn: LoggedTurn, calls: Visibility) -> Iterator[Event]:
    is_answered = calls == "answered"
    for number, call in enumerate(turn.calls):
        yield Call(str(number), call.name, raw_arguments(call.arguments), observed=not is_answered)
        if call.result is not UNSET:
            error = _error_text(call.result) if call.has_raised else None
            yield ToolResult(
                str(number), call.name, call.result, error, "scripted" if is_answered else "observed"
            )
    if turn.reply:
        yield Text(turn.reply)


def _error_text(result: Any) -> str:
    return (result.strip() or "error") if isinstance(result, str) else shown(result)


def _remarks(logged: Logged, calls: Visibility) -> Iterator[str]:
    for number, turn in enumerate(logged.turns, start=1):
        if PAUSE.search(turn.utterance):
            yield f"In turn {number}, [pause] became (pause), since a suite would read it as silence."
        for call in turn.calls:
            if not isinstance(call.arguments, dict):
                yield f"In turn {number}, the arguments of {call.name} were not a JSON object."
            if calls != "answered" and call.result is not UNSET:
                outcome = "raised" if call.has_raised else "returned"
                yield f"In turn {number}, {call.name} {outcome} {excerpt(shown(call.result), 200)}"
    if not logged.turns[-1].reply:
        yield "The log ends before the last reply."
