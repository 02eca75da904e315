"""A loaded test case: its turns, what is said in each, and what should happen."""

import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any, Literal, Self, TypeAlias

import msgspec
from msgspec import UNSET, Struct

# A matcher is plain data, as written in the suite: a bare value, or a map of matcher names to operands.
Matcher: TypeAlias = Any
Depth: TypeAlias = Literal["first_response", "turn_end"]

PAUSE = re.compile(r"\[\s*pause\s+(\d{1,2}(?:\.\d+)?|\.\d+)\s*s?\s*\]", re.IGNORECASE)

_sorted_json = msgspec.json.Encoder(order="deterministic")


def digest(value: object) -> str:
    """A short hash of plain data or structs that is the same on every machine."""
    return blake2b(_sorted_json.encode(value), digest_size=8).hexdigest()


class Tool(Struct, frozen=True, omit_defaults=True):
    """`spec` is the OpenAI form, `{"type": "function", "function": {...}}`, and is sent as it stands."""

    name: str
    spec: dict[str, Any]

    @classmethod
    def of(cls, name: str, description: str, parameters: dict[str, Any]) -> Self:
        function = {"name": name, "description": description, "parameters": parameters}
        return cls(name, {"type": "function", "function": function})

    @property
    def parameters(self) -> dict[str, Any]:
        schema: dict[str, Any] = self.spec["function"].get("parameters") or {}
        return schema


class Briefing(Struct, frozen=True, omit_defaults=True):
    """The tools and system prompt. Cases share one, and a results file holds it once, under `id`."""

    id: str = ""
    tools: tuple[Tool, ...] = ()
    system: str | None = None

    @classmethod
    def of(cls, tools: Iterable[Tool] = (), system: str | None = None) -> Self:
        tools = tuple(tools)
        return cls(digest((tools, system)), tools, system) if tools or system else cls()

    def tool(self, name: str) -> Tool | None:
        for tool in self.tools:
            if tool.name == name:
                return tool
        return None


NO_BRIEFING = Briefing()


class ExpectedCall(Struct, frozen=True, gc=False, omit_defaults=True):
    tool: str
    args: dict[str, Matcher] = {}
    result: Any = UNSET
    error: str | None = None
    raises: Matcher = None  # The real tool should fail: True, or a matcher for its message.
    line: int | None = None
    arg_lines: dict[str, int] = {}  # Only for arguments that are not on `line`.
    returns: Matcher = UNSET

    @property
    def checks_result(self) -> bool:
        return self.returns is not UNSET

    @property
    def is_scripted(self) -> bool:
        return self.result is not UNSET or self.error is not None


class ForbiddenCall(Struct, frozen=True, gc=False, omit_defaults=True):
    """A rule of `never`: the tool must not be called with arguments that meet all of `args`."""

    tool: str
    args: dict[str, Matcher] = {}
    line: int | None = None


class ForbiddenWords(Struct, frozen=True, gc=False, omit_defaults=True):
    """A rule of `never_says`."""

    matcher: Matcher
    line: int | None = None


class Prerequisite(Struct, frozen=True, gc=False, omit_defaults=True):
    """A rule of `only_after`: the tool may be called once each of `after` has succeeded."""

    tool: str
    after: tuple[str, ...]
    line: int | None = None


class UnusableCheck(Struct, frozen=True, gc=False, omit_defaults=True):
    """A check that loads, but can never fail or has two readings."""

    message: str
    hint: str | None = None
    line: int | None = None


class Expectation(Struct, frozen=True, gc=False, omit_defaults=True):
    """What one turn should bring."""

    calls: tuple[ExpectedCall, ...] | None = None  # None names no calls; () is `tool: null`.
    any_call: bool = False  # BFCL's relevance questions.
    ordered: bool = False
    extra_calls: bool = False
    extra_args: bool = True
    never: tuple[str | ForbiddenCall, ...] = ()  # A whole tool is kept as its name.
    asks: Matcher = None  # None is not checked; True, False, or a matcher for the question's text.
    silent: bool = False
    reply: Matcher = None
    either: tuple["Expectation", ...] = ()
    judge: tuple[str, ...] = ()
    state: dict[str, Matcher] | Literal["unchanged"] | None = None
    within: float | None = None
    lines: dict[str, int] = {}  # By suite key, for keys other than those of an ExpectedCall.
    never_says: tuple[ForbiddenWords, ...] = ()
    says: Matcher = None
    extra_changes: bool = True
    stops_within: float | None = None
    keeps_talking: bool = False
    hangs_up: bool | None = None

    @property
    def forbidden_calls(self) -> list[ForbiddenCall]:
        line = self.lines.get("never")
        return [ForbiddenCall(each, line=line) if isinstance(each, str) else each for each in self.never]

    @property
    def reads_state(self) -> bool:
        return self.state is not None or not self.extra_changes

    @property
    def needs_calls(self) -> bool:
        return self.calls is not None or self.any_call or bool(self.never)

    @property
    def may_be_silent(self) -> bool:
        """Whether it, or one of its alternatives, asks for silence."""
        return any(each.silent for each in self.walk())

    @property
    def named_states(self) -> list[str]:
        """The names under `state`, its alternatives' included."""
        return [name for each in self.walk() if isinstance(each.state, dict) for name in each.state]

    def walk(self) -> list["Expectation"]:
        """This expectation, and every alternative beneath it."""
        found = [self]
        for alternative in self.either:
            found += alternative.walk()
        return found

    def alternatives(self) -> Iterator["Expectation"]:
        """Each way to meet the calls: its own, or those of an alternative under this turn's settings."""
        if self.calls is not None or not self.either:
            yield self
        for alternative in self.either:
            yield from self.passed_down(alternative).alternatives()

    def passed_down(self, alternative: "Expectation") -> "Expectation":
        return msgspec.structs.replace(
            alternative,
            ordered=self.ordered or alternative.ordered,
            extra_calls=self.extra_calls or alternative.extra_calls,
            extra_args=self.extra_args and alternative.extra_args,
            extra_changes=self.extra_changes and alternative.extra_changes,
        )


ANYTHING_GOES = Expectation(extra_calls=True)  # Of each turn that a simulated user plays.


class Answer(Struct, frozen=True, gc=False, omit_defaults=True):
    """What a simulated user says when a question meets `asked`."""

    asked: Matcher
    say: str


class UserProfile(Struct, frozen=True, gc=False, omit_defaults=True):
    """What a simulated user knows and wants. Only a model reads `goal` and `persona`."""

    facts: dict[str, str] = {}
    answers: tuple[Answer, ...] = ()
    goal: str | None = None
    persona: str | None = None
    max_turns: int = 12


class SolutionCall(Struct, frozen=True, gc=False, omit_defaults=True):
    tool: str
    args: dict[str, Any] = {}


class Turn(Struct, frozen=True, gc=False, omit_defaults=True):
    expect: Expectation
    utterance: str | None = None
    audio: str | None = None  # A recording's path, absolute or from the working folder.
    line: int | None = None
    new_conversation: bool = False
    wait: float | None = None
    interrupt: float | None = None
    press: str | None = None

    @property
    def words(self) -> str:
        """What the user says or presses, without the marks for pauses."""
        text = self.utterance or self.press or ""
        return " ".join(PAUSE.sub(" ", text).split()) if "[" in text and PAUSE.search(text) else text

    @property
    def spoken_pieces(self) -> list[str | float]:
        """The utterance as words, and the seconds of each pause between them."""
        pieces = enumerate(PAUSE.split(self.utterance or ""))
        return [float(piece) if index % 2 else piece.strip() for index, piece in pieces if piece.strip()]


class Case(Struct, frozen=True, gc=False, omit_defaults=True):
    """One conversation, with its suite's defaults already filled in."""

    suite: str  # The file, with forward slashes, relative to the project's folder where it lies within it.
    id: str
    turns: tuple[Turn, ...]
    line: int | None = None
    description: str | None = None
    category: str | None = None
    critical: bool = False
    skip: str | None = None
    xfail: str | None = None
    history: tuple[dict[str, Any], ...] = ()  # OpenAI-style messages.
    given: dict[str, Any] = {}
    briefing: Briefing = NO_BRIEFING
    context: dict[str, Any] = {}
    allow: tuple[str, ...] = ()
    results: dict[str, Any] = {}
    until: Depth | None = None  # As written; the plan fills in the default.
    within: float | None = None
    repeat: int | None = None
    min_pass_rate: float | None = None
    timezone: str | None = None
    now: str | None = None  # ISO 8601; without an offset it is in `timezone`.
    language: str | None = None
    execute: str | None = None
    hooks: str | None = None
    rules: Literal["callsheet", "bfcl"] = "callsheet"  # Under "bfcl", `args` holds lists of allowed values.
    # The suite's rules and the case's. Those written on a case of one turn are kept in that turn.
    never: tuple[ForbiddenCall, ...] = ()
    never_says: tuple[ForbiddenWords, ...] = ()
    only_after: tuple[Prerequisite, ...] = ()
    max_rounds: int | None = None
    unusable: UnusableCheck | None = None  # Such a case is never run.
    # With a user, the one written turn holds the opening line, and the checks of the whole conversation.
    user: UserProfile | None = None
    solution: tuple[SolutionCall, ...] = ()
    goal: Expectation | None = None  # Those checks, in a case whose turns are the ones that were played.
    token_budget: int | None = None

    def played_as(self, turns: tuple[Turn, ...]) -> "Case":
        goal = self.goal or (self.turns[0].expect if self.user else None)
        return msgspec.structs.replace(self, turns=turns, goal=goal)

    def interruption_of(self, index: int) -> float | None:
        """How many seconds into that turn's reply the next turn cuts in, if it does."""
        return self.turns[index + 1].interrupt if index + 1 < len(self.turns) else None

    def has_call_rules(self, turn: Expectation) -> bool:
        return bool(self.never or self.only_after or turn.never)

    def expectations(self) -> list[Expectation]:
        found = [each for turn in self.turns for each in turn.expect.walk()]
        return found + self.goal.walk() if self.goal else found

    def expected_calls(self) -> list[ExpectedCall]:
        return [call for each in self.expectations() for call in each.calls or ()]
