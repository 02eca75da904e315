"""The user's side of a conversation, which decides what is said next."""

from collections.abc import Sequence
from typing import Protocol

from callsheet.model.case import Turn
from callsheet.model.transcript import Transcript


class User(Protocol):
    """Decides the turns of one conversation. It is asked again only after a turn that passed."""

    async def next_turn(self, so_far: Transcript) -> Turn | None:
        """What to say and expect next, or None to end the conversation."""


class ScriptedUser:
    """Says the turns that a suite wrote, whatever the assistant answers."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = iter(turns)

    async def next_turn(self, so_far: Transcript) -> Turn | None:
        return next(self._turns, None)
