"""The kinds of fault that the audit plants (mutations), and why a planted one may stay out of the score."""

from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from callsheet.model.transcript import TurnRecord

Mutation: TypeAlias = Literal[
    "wrong-tool",
    "wrong-argument",
    "missing-argument",
    "dropped-call",
    "surplus-call",
    "wrong-number",
    "ignored-result",
    "ignored-error",
    "no-question",
    "wrong-answer",
    "opposite-argument",
    "opposite-reply",
    "closing-offer",
    "forbidden-words",
    "later-call",
    "quiet-failure",
    "unasked-change",
    "slow-answer",
    "slow-stop",
    "no-greeting",
    "unwanted-hang-up",
    "idle",
]
MUTATIONS: tuple[Mutation, ...] = get_args(Mutation)
CALL_MUTATIONS: tuple[Mutation, ...] = (*MUTATIONS[:5], "opposite-argument", "later-call")
# The faults of a live call, each with the one rule that counts as catching it.
LIVE_MUTATIONS: dict[Mutation, str] = {
    "slow-answer": "over-budget",
    "slow-stop": "did-not-stop",
    "no-greeting": "did-not-speak",
    "unwanted-hang-up": "hung-up",
}

Excuse: TypeAlias = Literal["alternative", "allowed", "admitted", "optional", "judge", "state", "undecided"]


class Mutant(Struct, frozen=True):
    """One turn, broken in one way."""

    mutation: Mutation
    change: str  # In words.
    record: TurnRecord
    excuse: Excuse | None = None  # Why it would be no fault of the suite's to pass it.
    call: int | None = None  # The index, among the saved turn's calls, of the one that was changed.
    place: tuple[str | int, ...] = ()  # The argument that was changed, then the path within it.
    lost: tuple[str | int, ...] = ()  # What the saved reply says and this one does not, best first.
    is_unseen: bool = False  # The fault comes after the point at which the case stops.
    to_forbid: tuple[str, ...] = ()  # Harmful tools that the turn permits, the one that was called first.
