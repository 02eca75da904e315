"""What will be run: each case at its depth, on each target, under each condition."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.selection import Numbered, is_in_shard
from callsheet.conversations.targets.registry import ChosenTarget
from callsheet.conversations.voice.options import Condition, SpeechOptions, conditions
from callsheet.model.case import NO_BRIEFING, Case, Depth, Expectation, digest
from callsheet.model.errors import UsageError
from callsheet.model.results import ConversationDetail, Key
from callsheet.support.files import MEGABYTE, read_bytes
from callsheet.support.notices import notify

_MAX_HASHED_BYTES = 500 * MEGABYTE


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
        """Of all that would make an earlier result say something else. Headers may be mended in between."""
        settings = [
            replace(each.settings, **{"headers": {}}) if hasattr(each.settings, "headers") else each.settings  # noqa: PIE804
            for each in self.targets
        ]
        return digest((self.hash, self.shard, settings))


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
    noise = speech.noise and _content_hash(speech.noise)
    heard_through = (speech.full, speech.tts, speech.stt, noise, [each.label for each in every_condition])
    judged_by = (options.repeat, options.judge, options.policy.budget)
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
        if value and not any(turn.audio for _, case in chosen for turn in case.turns):
            notify(f"warning: {flag} has no effect, as these cases are sent as text: add --full")


def depth_of(case: Case, *, full: bool = False) -> Depth:
    if case.until:
        return case.until
    if full or case.execute or case.allow or len(case.turns) > 1:
        return "turn_end"
    expect = case.turns[0].expect
    names_one_call_at_most = expect.calls is not None and len(expect.calls) <= 1
    if not names_one_call_at_most or expect != Expectation(calls=expect.calls, lines=expect.lines):
        return "turn_end"
    is_routing = not any(call.is_scripted or call.raises is not None for call in expect.calls or ())
    return "first_response" if is_routing else "turn_end"


def sent_hash(case: Case) -> str:
    """Of all that the case gives the assistant, and nothing that only judges it."""
    turns = [
        (
            turn.utterance,
            turn.audio and _content_hash(Path(turn.audio)),
            [
                (call.tool, call.error or [call.result])
                for expectation in turn.expect.walk()
                for call in expectation.calls or ()
                if call.is_scripted
            ],
        )
        for turn in case.turns
    ]
    around = (
        case.briefing.id,
        case.history,
        case.given,
        case.context,
        case.timezone,
        case.now,
        case.language,
    )
    return digest((turns, around, case.until, case.results, case.execute, case.hooks))


def _portable(case: Case) -> Case:
    """Less what `sent_hash` covers already, and which may be large or hold this machine's paths."""
    has_audio = any(turn.audio for turn in case.turns)
    turns = tuple(replace(turn, audio=None) for turn in case.turns) if has_audio else case.turns
    return replace(case, briefing=NO_BRIEFING, turns=turns)


def _content_hash(path: Path) -> str:
    return blake2b(read_bytes(path, limit=_MAX_HASHED_BYTES), digest_size=8).hexdigest()
