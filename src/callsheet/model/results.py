"""Results and runs. Every command that tests something gives a Run, so all share reports and exit codes."""

from datetime import UTC, datetime
from typing import Literal, NoReturn, TypeAlias, TypeVar

from msgspec import Struct, field

from callsheet.model.atom import AtomDetail
from callsheet.model.case import Case, Turn
from callsheet.model.findings import Finding, Layer, Outcome
from callsheet.model.prices import Prices
from callsheet.model.process import ProcessDetail
from callsheet.model.scenario import ScenarioDetail
from callsheet.model.transcript import Transcript

RunKind: TypeAlias = Literal["run", "atom", "e2e", "test", "lane"]


class Key(Struct, frozen=True, gc=False, array_like=True):
    suite: str
    id: str
    target: str = ""
    condition: str = ""  # The voice and noise of a spoken run.


class Attempt(Struct, frozen=True, gc=False, omit_defaults=True):
    """One conversation that was held for a case, and what the checks found in it."""

    outcome: Outcome
    transcript: Transcript
    findings: tuple[Finding, ...] = ()
    as_text: Transcript | None = None  # The second try of a spoken case that failed.
    turns: tuple[Turn, ...] | None = None  # The turns that were played, where they are not the case's own.

    def as_played(self, case: Case) -> Case:
        """`case` with this attempt's turns. Only these line up with the turns of the transcript."""
        return case if self.turns is None else case.played_as(self.turns)


class ConversationDetail(Struct, frozen=True, gc=False, omit_defaults=True, tag="conversation"):
    case: Case
    sent_hash: str  # Of all that the case sends, so that a transcript is never reused for another question.
    attempts: tuple[Attempt, ...] = ()
    shown_index: int | None = None  # Set where the result is an error although another attempt failed.
    verbatim: bool = False  # Each `***` in the attempts was really there, and stands for no secret.
    prices: Prices | None = None

    @property
    def shown(self) -> Attempt | None:
        """The attempt that best explains the result: a failure, else an error, else the first."""
        if len(self.attempts) == 1:
            return self.attempts[0]
        if self.shown_index in range(len(self.attempts)):
            return self.attempts[self.shown_index or 0]
        rank = {"fail": 0, "error": 1}
        return min(self.attempts, key=lambda attempt: rank.get(attempt.outcome, 2), default=None)

    @property
    def shown_case(self) -> Case:
        """The case as it was played in the `shown` attempt."""
        attempt = self.shown
        return attempt.as_played(self.case) if attempt else self.case

    @property
    def is_flaky(self) -> bool:
        return len(self.attempts) > 1 and {"pass", "fail"} <= {each.outcome for each in self.attempts}


Detail: TypeAlias = ConversationDetail | AtomDetail | ScenarioDetail | ProcessDetail
OneDetail = TypeVar("OneDetail", bound=Detail)


class Result(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    key: Key
    number: int  # From 0, in the whole list before any filter: what `-t` takes.
    outcome: Outcome
    detail: Detail
    findings: tuple[Finding, ...] = ()  # Earliest first.
    seconds: float | None = None
    description: str | None = None
    category: str | None = None
    critical: bool = False
    skip_reason: str | None = None
    skip_requested: bool = False  # A skip that nobody asked for keeps the run from being green.

    @property
    def conversation(self) -> ConversationDetail | None:
        """The detail of a conversation, for code that passes over results of other kinds."""
        return self.detail if isinstance(self.detail, ConversationDetail) else None

    def detail_as(self, kind: type[OneDetail]) -> OneDetail:
        """The detail, for code that handles only one kind of result."""
        assert isinstance(self.detail, kind)
        return self.detail

    @property
    def blamed(self) -> Finding | None:
        """The earliest finding that accounts for a `fail` or an `error`."""
        if self.outcome not in ("fail", "error"):
            return None
        errors = [finding for finding in self.findings if finding.severity == "error"]
        fitting = (finding for finding in errors if finding.undecided == (self.outcome == "error"))
        return next(fitting, errors[0] if errors else None)

    @property
    def layer(self) -> Layer | None:
        blamed = self.blamed
        return blamed.layer if blamed else None

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]


class Policy(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the run forgives. It is stored, so that `callsheet report` exits as the run did."""

    min_pass_rate: float | None = None
    strict: bool = False
    allow_skips: bool = False
    budget: float | None = None


class Provenance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    seconds: float | None = None
    rerun: tuple[str, ...] = ()  # The command, less suites, filters and outputs, that runs a case again.
    targets: dict[str, str] = {}  # Each target's name, and what it stands for.
    engines: dict[str, str] = {}  # Speech engines and the judge, by role.
    spoken: bool = False  # Run with --full.
    commits: dict[str, str] = {}  # What was built from source.
    shard: tuple[int, int] | None = None
    plan_hash: str | None = None  # Of the plan before it was split into shards.
    notes: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()  # Messages that were shown while it ran.


class Run(Struct, frozen=True, kw_only=True):
    kind: RunKind
    results: tuple[Result, ...] = ()
    pending: tuple[Key, ...] = ()  # Planned, with no result.
    finished: bool = True  # False while it runs, and so after a crash or a kill.
    interrupted: bool = False
    policy: Policy = Policy()
    provenance: Provenance = field(default_factory=Provenance)

    def __bool__(self) -> NoReturn:
        raise TypeError("a Run is neither true nor false: use `callsheet.exit_code(run) == 0`")

    @property
    def complete(self) -> bool:
        return self.finished and not self.interrupted and not self.pending
