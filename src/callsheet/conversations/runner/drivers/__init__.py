"""Drivers carry out one turn: they deliver what the user says, and record what comes back."""

from typing import Protocol

from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.model.case import Turn


class TurnDriver(Protocol):
    """Takes the turns of one open conversation, one at a time. It never judges them."""

    async def take(self, turn: Turn, record: TurnBuilder) -> None:
        """Add all that happens in `turn` to `record`. Raises OutageError."""
