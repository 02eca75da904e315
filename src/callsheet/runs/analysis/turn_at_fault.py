"""Finds the turn of a conversation that its outcome is blamed on."""

from typing import NamedTuple

from callsheet.model.case import Turn
from callsheet.model.results import ConversationDetail, Result
from callsheet.model.transcript import TurnRecord


class PlayedTurn(NamedTuple):
    turn: Turn | None  # None if the attempt ended before it had such a turn.
    record: TurnRecord | None  # None if nothing was sent.


def turn_at_fault(result: Result) -> PlayedTurn:
    """From the attempt that explains the result. With no turn at fault, it is the first."""
    detail, blamed = result.detail_as(ConversationDetail), result.blamed
    index, attempt = (blamed.turn or 0) if blamed else 0, detail.shown
    turns, records = detail.shown_case.turns, attempt.transcript.turns if attempt else ()
    return PlayedTurn(
        turns[index] if index < len(turns) else None, records[index] if index < len(records) else None
    )
