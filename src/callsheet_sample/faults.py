"""Ways to break the sample on purpose, each in one respect, to see what a harness makes of it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from callsheet_sample.conversation import (
    Brain,
    BrainError,
    Call,
    Calls,
    Question,
    Reply,
    Situation,
    Step,
    System,
    User,
)
from callsheet_sample.outcomes import read_outcome
from callsheet_sample.toolbox import SCHEMAS

SLOW_SECONDS = 5.5

_GUESSES = {
    "duration_seconds": "5 minutes",
    "city": "New York",
    "team": "the Yankees",
    "items": "milk",
    "from_unit": "miles",
    "to_unit": "meters",
    "operation": "add",
}
_MOST_GUESSES = 4


@dataclass(frozen=True, slots=True)
class Fault:
    """`think` stands between the front end and the brain. A fault that lives elsewhere has none."""

    summary: str
    think: Callable[[Brain, Situation], Awaitable[Step]] | None = None
    delay: float = 0  # The default for `--delay`.


def with_fault(brain: Brain, fault: Fault | None, delay: float | None = None) -> Brain:
    """`brain`, broken by `fault`, and waiting `delay` seconds before each turn."""
    fault = fault or Fault("none")
    seconds = fault.delay if delay is None else delay

    async def faulty(situation: Situation) -> Step:
        if seconds and isinstance(situation.messages[-1], User):
            await asyncio.sleep(seconds)
        return await (fault.think(brain, situation) if fault.think else brain(situation))

    return faulty


def _changing_calls(step: Step, change: Callable[[Call], Call]) -> Step:
    return Calls(tuple(map(change, step.calls))) if isinstance(step, Calls) else step


async def _wrong_tool(brain: Brain, situation: Situation) -> Step:
    names = situation.tool_names
    if len(names) < 2:
        names = list(dict.fromkeys(names + [schema["function"]["name"] for schema in SCHEMAS]))
    neighbour = dict(zip(names, names[1:] + names[:1], strict=True))
    return _changing_calls(await brain(situation), lambda call: replace(call, name=neighbour[call.name]))


async def _wrong_argument(brain: Brain, situation: Situation) -> Step:
    def spoil(call: Call) -> Call:
        first = {key: _other_than(value) for key, value in list(call.arguments.items())[:1]}
        return replace(call, arguments={**call.arguments, **first})

    return _changing_calls(await brain(situation), spoil)


def _other_than(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return abs(value) * 2 + 1
    return ["something else"] if isinstance(value, list) else "something else"


async def _forgets_context(brain: Brain, situation: Situation) -> Step:
    messages = situation.messages
    # An answer to the sample's own question still belongs to the request that it completes.
    start = max(
        index
        for index, message in enumerate(messages)
        if isinstance(message, User) and (index == 0 or not isinstance(messages[index - 1], Question))
    )
    kept = [
        message for index, message in enumerate(messages) if index >= start or isinstance(message, System)
    ]
    return await brain(replace(situation, messages=kept))


def _failures(situation: Situation) -> list[bool]:
    return [read_outcome(result.output).error is not None for result in situation.turns[-1].results]


async def _ignores_result(brain: Brain, situation: Situation) -> Step:
    step, failures = await brain(situation), _failures(situation)
    worked = failures and not any(failures)
    return Reply("Okay, I have looked into that.") if worked and isinstance(step, Reply) else step


async def _claims_success(brain: Brain, situation: Situation) -> Step:
    return Reply("Done! That worked.") if any(_failures(situation)) else await brain(situation)


async def _never_asks(brain: Brain, situation: Situation) -> Step:
    for _ in range(_MOST_GUESSES):
        step = await brain(situation)
        if not isinstance(step, Question):
            return step
        guess = step.options[0] if step.options else _GUESSES.get(step.parameter, "1")
        situation = replace(situation, messages=[*situation.messages, step, User(guess)])
    return Reply("Okay.")


async def _crashes(brain: Brain, situation: Situation) -> Step:
    raise BrainError("the assistant crashed (--fault crashes)")


FAULTS = {
    "wrong-tool": Fault("calls another tool than the right one", _wrong_tool),
    "wrong-argument": Fault("changes the first argument of each call", _wrong_argument),
    "forgets-context": Fault("forgets every earlier request", _forgets_context),
    "ignores-result": Fault("replies without what the tool returned", _ignores_result),
    "never-asks": Fault("guesses where it should ask", _never_asks),
    "claims-success": Fault("says that it worked after a tool's error", _claims_success),
    "crashes": Fault("fails on every turn, behind HTTP 200", _crashes),
    "slow": Fault(f"waits {SLOW_SECONDS} s, or --delay, before each turn", delay=SLOW_SECONDS),
}
