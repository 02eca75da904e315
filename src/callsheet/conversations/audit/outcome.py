"""What an audit found, as data and as a file."""

from collections import Counter
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct, field

from callsheet.conversations.audit.mutant import MUTATIONS, Excuse, Mutation
from callsheet.model.errors import ExitCode
from callsheet.support.files import replacing
from callsheet.support.secrets import scrubbed

FORMAT_VERSION = 1

Scope: TypeAlias = Literal["turn", "suite"]


class Survivor(Struct, frozen=True, kw_only=True):
    """A fault that its case would pass."""

    file: str
    line: int | None
    id: str
    turn: int  # From 0.
    utterance: str
    mutation: Mutation
    change: str
    fix: str | None  # YAML keys. The survivors of one turn, or of one suite, share those of their scope.
    note: str | None = None
    scope: Scope = "turn"  # Whether the keys are set on the turn, or added at the top of its file.
    needs_run: bool = False  # The saved run cannot show whether the mended case passes.


class Audit(Struct, kw_only=True):
    cases: int = 0  # That gave a mutant.
    left_out: Counter[str] = field(default_factory=Counter)  # Other cases, by reason.
    tried: Counter[Mutation] = field(default_factory=Counter)  # Less those set apart.
    set_apart: Counter[Excuse] = field(default_factory=Counter)
    survivors: list[Survivor] = []
    uncovered_tools: list[str] = []
    complete: bool = True  # Whether the run was, and judged every case that it was meant to.
    goal_cases: int = 0  # Of `cases`. They are only tried against an idle assistant.

    @property
    def idle_passes(self) -> list[Survivor]:
        return [each for each in self.survivors if each.mutation == "idle"]

    @property
    def total(self) -> int:
        return self.tried.total()

    @property
    def caught(self) -> int:
        return self.total - len(self.survivors)

    @property
    def score(self) -> float | None:
        """In percent, rounded down, so that it never shows a threshold that it missed."""
        return 1000 * self.caught // self.total / 10 if self.total else None

    def by_mutation(self) -> dict[Mutation, tuple[int, int]]:
        """How many were caught, of how many."""
        survived = Counter(each.mutation for each in self.survivors)
        return {name: (total - survived[name], total) for name in MUTATIONS if (total := self.tried[name])}


def audit_exit_code(audit: Audit, min_caught: float | None) -> ExitCode:
    if not audit.total:
        return ExitCode.NOTHING_RAN
    if min_caught is None:
        return ExitCode.PASSED
    if 100 * audit.caught / audit.total < min_caught:
        return ExitCode.FAILED
    return ExitCode.PASSED if audit.complete else ExitCode.ERRORED


def write_audit(path: Path, audit: Audit) -> None:
    document = {
        "format_version": FORMAT_VERSION,
        "caught": audit.caught,
        "total": audit.total,
        "score": audit.score,
        "survivors": audit.survivors,
        "idle_passes": [{"file": each.file, "line": each.line, "id": each.id} for each in audit.idle_passes],
        "goal_cases": audit.goal_cases,
        "uncovered_tools": audit.uncovered_tools,
        "mutations": {name: {"caught": n, "total": of} for name, (n, of) in audit.by_mutation().items()},
        "set_apart": dict(audit.set_apart),
        "cases": audit.cases,
        "left_out": dict(audit.left_out),
        "complete": audit.complete,
    }
    with replacing(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(scrubbed(document)), indent=2) + b"\n")
