"""Puts one question to a model that works for us, such as the judge, and reads its JSON answer."""

import asyncio
import re
from contextlib import aclosing
from typing import NamedTuple
from uuid import uuid4

from callsheet.model.errors import OutageError
from callsheet.model.events import Stop, Text
from callsheet.model.reasoning import without_reasoning
from callsheet.model.transcript import Clock
from callsheet.plugins.target import Backoff, ConversationSetup, Target, Utterance
from callsheet.support.time_limit import TimeLimit, off_the_clock

_FENCE = re.compile(r"\A```\w*\s*|\s*```\Z")


class Said(NamedTuple):
    text: str
    input_tokens: int | None
    output_tokens: int | None


async def ask(target: Target, instructions: str, question: str, clock: Clock, timeout: float) -> Said:
    """In a conversation of its own. Raises OutageError, also when `timeout` passes."""
    takes_system = target.capabilities.takes_system
    setup = ConversationSetup(
        conversation_id=str(uuid4()), clock=clock, system=instructions if takes_system else None
    )
    message = Utterance(question if takes_system else f"{instructions}\n\n{question}")
    text, tokens_in, tokens_out = "", None, None
    try:
        async with (
            TimeLimit(timeout),
            target.converse(setup) as conversation,
            aclosing(conversation.send(message)) as events,
        ):
            async for event in events:
                if isinstance(event, Backoff):
                    with off_the_clock():
                        await asyncio.sleep(event.seconds)
                elif isinstance(event, Text):
                    text += event.text
                elif isinstance(event, Stop):
                    tokens_in = added(tokens_in, event.input_tokens)
                    tokens_out = added(tokens_out, event.output_tokens)
    except TimeoutError:
        raise OutageError(f"it did not answer within {timeout:g} s", rule="timeout") from None
    return Said(text, tokens_in, tokens_out)


def added(total: int | None, tokens: int | None) -> int | None:
    """None, for a model that reports no tokens, is not 0."""
    return total if tokens is None else (total or 0) + tokens


def json_in(said: str) -> str:
    """The whole answer, less a code fence and reasoning. JSON inside other text could be a quotation."""
    text = _FENCE.sub("", said.strip())
    return text if text.startswith("{") else _FENCE.sub("", without_reasoning(said))
