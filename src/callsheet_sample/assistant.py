"""Whole turns, for a front end that leaves the tools to the sample."""

from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime

from callsheet_sample.conversation import (
    Brain,
    BrainError,
    Calls,
    Message,
    Result,
    Situation,
    Step,
)
from callsheet_sample.home import Home
from callsheet_sample.toolbox import SCHEMAS, run_call

MAX_ROUNDS = 5


async def run_turn(
    brain: Brain, messages: list[Message], home: Home, now: datetime | None = None
) -> AsyncIterator[Step | Result]:
    """Answer the `User` message that ends `messages`, with the sample's own tools.

    Yields each round's `Calls` before they run, then a `Result` for each, and last a `Question` or
    a `Reply`. Each is also appended to `messages`. Raises BrainError if the brain fails.
    """
    situation = Situation((), SCHEMAS, now or datetime.now().astimezone())
    for _ in range(MAX_ROUNDS):
        step = await brain(replace(situation, messages=tuple(messages)))
        messages.append(step)
        yield step
        if not isinstance(step, Calls):
            return
        for call in step.calls:
            result = run_call(call, home)
            messages.append(result)
            yield result
    raise BrainError(f"still calling tools after {MAX_ROUNDS} rounds")


async def next_step(brain: Brain, situation: Situation, home: Home) -> list[Step | Result]:
    """What happens next: one step if the client offers tools, else a whole turn. It ends in a step."""
    if situation.tools:
        return [await brain(situation)]
    return [event async for event in run_turn(brain, list(situation.messages), home, situation.now)]
