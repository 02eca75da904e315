"""What a check found wrong."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

Layer: TypeAlias = Literal[
    "transport",
    "hearing",
    "turn-taking",
    "routing",
    "arguments",
    "execution",
    "dialogue",
    "reply",
    "speech",
    "latency",
    "contract",
    "harness",
]
LAYER_ORDER: tuple[Layer, ...] = get_args(Layer)
Severity: TypeAlias = Literal["error", "warning"]
Outcome: TypeAlias = Literal["pass", "fail", "error", "skip"]


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    rule: str  # Reports and scripts key on this, so renaming one is a breaking change.
    severity: Severity
    layer: Layer
    message: str
    file: str | None = None
    line: int | None = None
    hint: str | None = None
    undecided: bool = False  # There was nothing to judge, so it makes an `error` rather than a `fail`.
    turn: int | None = None  # From 0.
    event: int | None = None  # The index, in that turn, of the event at fault.
    tool: str | None = None
    argument: str | None = None
    expected: str | None = None
    actual: str | None = None


def outcome_of(findings: Iterable[Finding]) -> Outcome:
    """A wrong answer stays a failure even when another check could not be decided."""
    outcome: Outcome = "pass"
    for finding in findings:
        if finding.severity == "error":
            if not finding.undecided:
                return "fail"
            outcome = "error"
    return outcome
