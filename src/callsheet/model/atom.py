"""What a result says about an atom."""

from typing import Any, Literal, TypeAlias, get_args

from msgspec import Struct

Stage: TypeAlias = Literal["candidate", "verified", "golden"]
STAGES: tuple[Stage, ...] = get_args(Stage)  # Lowest first.
Contract: TypeAlias = Literal["auth-info", "nexus-call"]


class Standing(Struct, frozen=True, omit_defaults=True):
    """An atom's place on the ladder, and how it came by it."""

    stage: Stage
    basis: Literal["earned", "declared", "changed", "new"]
    streak: int = 0  # Successes in a row.
    runs: int = 0  # Of the file as it is now.


class AtomDetail(Struct, frozen=True, omit_defaults=True, tag="atom"):
    file: str
    contract: Contract = "auth-info"
    passed: tuple[str, ...] = ()  # The checks that were made and held.
    output: Any = None  # This and the rest are only for an atom that was executed.
    log: str = ""
    standing: Standing | None = None
