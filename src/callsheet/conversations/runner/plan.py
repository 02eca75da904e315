"""Planning a run: which cases go to which targets, under which conditions, and how far each turn runs."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from callsheet.conversations.runner.hashed_settings import hashed_settings
from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.selection import Numbered, is_in_shard
from callsheet.conversations.runner.sent_hash import content_hash, sent_hash
from callsheet.conversations.suites.key import Level, sets_any
from callsheet.conversations.suites.keys import CALL_KEYS, KEYS
from callsheet.conversations.targets.registry import ChosenTarget
from callsheet.conversations.voice.options import Condition, SpeechOptions, conditions
from callsheet.model.case import NO_BRIEFING, Case, Depth, Expectation, digest
from callsheet.model.errors import UsageError
from callsheet.model.results import ConversationDetail, Key
from callsheet.support.notices import notify

_TO_TURN_END = [key for key in KEYS.values() if key.turn_end]
_case_goes_on = sets_any(Level.CASE, _TO_TURN_END)
_turn_goes_on = sets_any(Level.TURN, _TO_TURN_END)
_call_goes_on = sets_any(Level.CALL, (key for name, key in CALL_KEYS.items() if name not in ("tool", "args")))


class PlannedCase(Struct, frozen=True):
    number: int
    case: Case  # With `until` filled in.
    sent_hash: str

    def key(self, target: str, condition: str) -> Key:
        return Key(self.case.suite, self.case.id, target, condition)

    def detail(self) -> ConversationDetail:
        return ConversationDetail(self.case, self.sent_hash)


class Job(Struct, frozen=True):
    """One result's worth of work on one target."""

    planned: PlannedCase
    condition: Condition


class Plan(Struct, frozen=True, kw_only=True):
    cases: list[PlannedCase]  # Of this shard.
    targets: list[ChosenTarget]
    conditions: list[Condition]
    options: RunOptions
    shard: tuple[int, int] | None
    hash: str  # The same for every shard of one run.

    @property
    def size(self) -> int:
        return len(self.cases) * len(self.targets) * len(self.conditions)

    def keys(self) -> Iterator[Key]:
        """In the order of the results file."""
        sides = [(target.name, condition.label) for target in self.targets for condition in self.conditions]
        return (planned.key(*side) for planned in self.cases for side in sides)

    def jobs(self) -> list[Job]:
        return [Job(planned, condition) for condition in self.conditions for planned in self.cases]

    def audio_tag(self, target: ChosenTarget) -> tuple[str, ...]:
        return (target.name,) if len(self.targets) > 1 else ()

    def resume_hash(self) -> str:
        """Of all that would make an earlier result say something else."""
        return digest((self.hash, self.shard, [hashed_settings(each.settings) for each in self.targets]))


def make_plan(
    chosen: Sequence[Numbered],
    targets: list[ChosenTarget],
    options: RunOptions,
    shard: tuple[int, int] | None = None,
) -> Plan:
    speech = options.speech
    every_condition = conditions(speech)
    if not speech.full:
        _check_text_run(speech, chosen)
    noise = speech.noise and content_hash(speech.noise)
    heard_through = (speech.full, speech.tts, speech.stt, noise, [each.label for each in every_condition])
    judged_by = (options.repeat, options.judge, options.policy.budget, *["no-listen"] * (not speech.listen))
    if any(models := (options.judge_model, options.user, options.user_model)):
        judged_by += models  # Only if set, so that a released journal can still be resumed.
    whole = blake2b(
        digest(([each.name for each in targets], heard_through, judged_by)).encode(), digest_size=8
    )
    cases = []
    for number, written in chosen:
        case = replace(written, until=depth_of(written, full=speech.full))
        planned = PlannedCase(number, case, sent_hash(case))
        whole.update(digest((number, planned.sent_hash, _portable(case))).encode())
        if is_in_shard(case, shard):
            cases.append(planned)
    return Plan(
        cases=cases,
        targets=targets,
        conditions=every_condition,
        options=options,
        shard=shard,
        hash=whole.hexdigest(),
    )


def _check_text_run(speech: SpeechOptions, chosen: Sequence[Numbered]) -> None:
    """Whoever forgets --full must not take the green of a text run for that of a spoken one."""
    if speech.tts:
        raise UsageError("--tts only applies to a spoken run", hint="add --full")
    for flag, value in (("--stt", speech.stt), ("--save-audio", speech.save_audio)):
        # No refusal, since a filter may have left out the suite's recordings.
        if value and not (speech.target_speaks or any(t.audio for _, case in chosen for t in case.turns)):
            notify(f"warning: {flag} has no effect, as these cases are sent as text: add --full")


def depth_of(case: Case, *, full: bool = False) -> Depth:
    """How far each turn runs. Only a case that just names one call, or none, stops at the first response."""
    if case.until:
        return case.until
    if full or len(case.turns) > 1 or _case_goes_on(case) or _turn_goes_on(case.turns[0]):
        return "turn_end"
    expect = case.turns[0].expect
    calls = expect.calls
    if calls is None or len(calls) > 1 or expect != Expectation(calls=calls, lines=expect.lines):
        return "turn_end"
    return "turn_end" if calls and _call_goes_on(calls[0]) else "first_response"


def _portable(case: Case) -> Case:
    """Less what `sent_hash` covers already, and which may be large or hold this machine's paths."""
    has_audio = any(turn.audio for turn in case.turns)
    turns = tuple(replace(turn, audio=None) for turn in case.turns) if has_audio else case.turns
    return replace(case, briefing=NO_BRIEFING, turns=turns)
