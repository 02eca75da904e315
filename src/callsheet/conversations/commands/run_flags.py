"""The flags of `callsheet run`, which `demo` takes too."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from callsheet.conversations.runner.options import DEFAULT_TIMEOUT, RunOptions, Selection
from callsheet.conversations.runner.request import Request
from callsheet.conversations.targets.registry import TargetFlags
from callsheet.conversations.voice.options import SpeechOptions
from callsheet.model.errors import UsageError
from callsheet.model.results import Policy
from callsheet.runs.flags import NO_LENIENCY, NO_OUTPUTS, Leniency, OutputFlags, Verbose
from callsheet.support.flags import POSITIVE, SEVERAL

_TARGET, _CASES, _RUNNING, _SPEECH = (
    Group(name, sort_key=place)
    for place, name in enumerate(("Target", "Choosing cases", "Running", "Speech"))
)


def _flag(description: str, *names: str, **settings: Any) -> Parameter:
    return Parameter(name=names or None, help=description, **settings)


@Parameter(name="*", group=_TARGET)
@dataclass(frozen=True, kw_only=True)
class TargetChoice:
    target: Annotated[
        tuple[str, ...],
        _flag(
            "The assistant: KIND:ADDRESS, such as openai:http://127.0.0.1:8080/v1, "
            "a name from callsheet.toml, or `sample`. Repeat it to compare."
        ),
    ] = ()
    model: Annotated[tuple[str, ...], _flag("The model to ask for. Repeat it to compare.")] = ()
    stream: Annotated[bool, _flag("Ask for streamed responses.")] = False
    tools: Annotated[Path | None, _flag("A file of tool schemas to offer.")] = None
    act: Annotated[bool, _flag("Let a home-assistant target switch real devices.")] = False
    calls: Annotated[
        Literal["hidden"] | None, _flag("`hidden`: the assistant runs its own tools, and shows no calls.")
    ] = None

    def flags(self) -> TargetFlags:
        return TargetFlags(models=self.model, stream=self.stream, act=self.act, hides_calls=bool(self.calls))


@Parameter(name="*", group=_CASES)
@dataclass(frozen=True, kw_only=True)
class Filters:
    list_only: Annotated[bool, _flag("List the cases, and run nothing.", "--list", "--list-tests", "-l")] = (
        False
    )
    indices: Annotated[
        tuple[int, ...], SEVERAL, _flag("By index, from 0.", "--test", "--test-indices", "-t")
    ] = ()
    commands: Annotated[
        tuple[str, ...], SEVERAL, _flag("By expected tool or category.", "--command", "--category", "-c")
    ] = ()
    words: Annotated[
        tuple[str, ...], _flag("By text in the id, description or utterances.", "--keyword", "-k")
    ] = ()
    failed: Annotated[bool, _flag("Those that failed or errored when they last ran.")] = False
    shard: Annotated[str | None, _flag("Only one part of the cases, as in 1/4.")] = None

    def selection(self) -> Selection:
        shard = None if self.shard is None else _parse_shard(self.shard)
        return Selection(
            indices=self.indices, commands=self.commands, words=self.words, failed=self.failed, shard=shard
        )


@Parameter(name="*", group=_RUNNING)
@dataclass(frozen=True, kw_only=True)
class Running:
    jobs: Annotated[
        int | None,
        POSITIVE,
        _flag("How many cases to run at once. The default is 4, or 1 with speech or hooks.", "--jobs", "-j"),
    ] = None
    timeout: Annotated[
        float, POSITIVE, _flag("Give up on a turn after this many seconds; 60 by default.")
    ] = DEFAULT_TIMEOUT
    budget: Annotated[float | None, POSITIVE, _flag("Fail a turn that takes more seconds than this.")] = None
    repeat: Annotated[int | None, POSITIVE, _flag("Run each case this many times.")] = None
    warm_up: Annotated[bool, _flag("Send one untimed request first.")] = False
    judge: Annotated[str | None, _flag("The target that decides `judge:` checks.")] = None
    judge_model: Annotated[str | None, _flag("The judge's model.")] = None
    user: Annotated[str | None, _flag("The target that plays simulated users; by default, no model.")] = None
    user_model: Annotated[str | None, _flag("The user's model.")] = None


@Parameter(name="*", group=_RUNNING)
@dataclass(frozen=True, kw_only=True)
class Source:
    resume: Annotated[bool, _flag("Run only what the last run left missing or errored.")] = False
    replay: Annotated[Path | None, _flag("Judge this results file's transcripts again, with no target.")] = (
        None
    )
    dask: Annotated[str | None, _flag("A Dask scheduler's address, or `local`.")] = None


@Parameter(name="*", group=_SPEECH)
@dataclass(frozen=True, kw_only=True)
class Speech:
    full: Annotated[bool, _flag("Speak each utterance, transcribe it, and speak the reply.")] = False
    tts: Annotated[str | None, _flag("piper[:VOICE], openai:URL, wyoming:tcp://HOST:PORT or jarvis:URL.")] = (
        None
    )
    stt: Annotated[str | None, _flag("whisper[:MODEL], or a service as for --tts.")] = None
    voice: Annotated[tuple[str, ...], SEVERAL, _flag("Voices for the utterances.")] = ()
    noise: Annotated[Path | None, _flag("A recording to mix in.")] = None
    snr: Annotated[
        tuple[float, ...], SEVERAL, _flag("Signal-to-noise ratios in decibels; `inf` is clean.")
    ] = ()
    save_audio: Annotated[Path | None, _flag("A folder to keep the audio in.")] = None
    no_blame: Annotated[bool, _flag("Do not try a failed spoken case again as text.")] = False
    no_listen: Annotated[bool, _flag("Do not check that your engine's speech says the reply.")] = False


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RunFlags:
    targets: TargetChoice = TargetChoice()
    filters: Filters = Filters()
    running: Running = Running()
    source: Source = Source()
    leniency: Leniency = NO_LENIENCY
    speech: Speech = Speech()
    out: OutputFlags = NO_OUTPUTS
    verbose: Verbose = False

    def request(self, suites: Sequence[Path]) -> Request:
        targets, running, speech = self.targets, self.running, self.speech
        options = RunOptions(
            jobs=running.jobs,
            timeout=running.timeout,
            repeat=running.repeat,
            warm_up=running.warm_up,
            blame=not speech.no_blame,
            judge=running.judge,
            judge_model=running.judge_model,
            user=running.user,
            user_model=running.user_model,
            speech=SpeechOptions(
                speech.full,
                speech.tts,
                speech.stt,
                speech.voice,
                speech.noise,
                speech.snr,
                speech.save_audio,
                listen=not speech.no_listen,
            ),
            policy=Policy(budget=running.budget, **asdict(self.leniency)),
        )
        return Request(
            suites=tuple(suites),
            tools=targets.tools,
            targets=targets.target,
            target_flags=targets.flags(),
            selection=self.filters.selection(),
            options=options,
        )

    def rerun_tokens(self) -> list[str]:
        """The flags that bear on one case's outcome."""
        replay = ["--replay", str(self.source.replay)] if self.source.replay else []
        return [*_as_tokens(self.targets), *_as_tokens(self.running), *_as_tokens(self.speech), *replay]


NO_FLAGS = RunFlags()


def _as_tokens(group: Any) -> list[str]:
    tokens = []
    for each in fields(group):
        value, flag = getattr(group, each.name), f"--{each.name.replace('_', '-')}"
        if value is True:
            tokens.append(flag)
        elif value != each.default:
            for item in value if isinstance(value, tuple) else [value]:
                tokens += [flag, f"{item:g}" if isinstance(item, float) else str(item)]
    return tokens


def _parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f'--shard "{text}" is not valid', hint="write I/N with I from 1 to N, as in 1/4")
    return int(found[1]), int(found[2])
