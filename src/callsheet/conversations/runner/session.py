"""Opens what the cases on one target share: the target, tools, hooks, speech engines, judge and user."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from callsheet.conversations.checks.schemas import load_jsonschema
from callsheet.conversations.runner.checking import load_word_checks
from callsheet.conversations.runner.hooks import NO_HOOKS, Hooks, load_hooks
from callsheet.conversations.runner.judge import Judge
from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.renamed_tools import ToolRenamer
from callsheet.conversations.runner.simulated.picking import Similarity, load_similarity, needs_meaning
from callsheet.conversations.targets.registry import ChosenTarget, TargetFlags, choose_targets
from callsheet.conversations.tools.registry import open_toolbox
from callsheet.conversations.voice.options import TargetRoute
from callsheet.model.case import Briefing, Case
from callsheet.model.errors import Location, OutageError, UnreachableError, UsageError
from callsheet.model.prices import NO_PRICES, Prices
from callsheet.plugins.target import Target
from callsheet.plugins.toolbox import Toolbox
from callsheet.support.config import Config

if TYPE_CHECKING:
    from callsheet.conversations.voice.caller.caller import Caller
    from callsheet.conversations.voice.pipeline import SpeechPipeline

_Opened = TypeVar("_Opened")
# An import in mid-run stalls the clocks of the turns in flight, which only a short run would notice.
_LONG_RUN = 2000
_LEAST_SECONDS_TO_OPEN = 30.0  # A short --timeout is about turns, not about starting a server.


@dataclass
class TargetSession:
    """One open target, with all else that its conversations use."""

    name: str
    target: Target
    options: RunOptions
    hooks: dict[str, Hooks] = field(default_factory=dict)  # These three are by suite.
    toolboxes: dict[str, Toolbox] = field(default_factory=dict)
    dead_toolboxes: dict[str, OutageError] = field(default_factory=dict)
    speech_pipeline: "SpeechPipeline | None" = None
    caller: "Caller | None" = None  # For a target that is phoned.
    judge: Judge | None = None
    judge_name: str | None = None
    user: Target | None = None  # The model that plays simulated users.
    user_name: str | None = None
    user_outage: OutageError | None = None
    prices: Prices | None = None  # None, which is not saved, where nothing has a price.
    similarity: Similarity | None = None  # For the default user.
    outage: OutageError | None = None  # Once it is set, nothing more is sent.
    audio_tag: tuple[str, ...] = ()  # Keeps saved audio apart when a run has several targets.
    renamer: ToolRenamer = field(default_factory=ToolRenamer)
    _briefings: dict[tuple[str, str], Briefing] = field(default_factory=dict)

    @property
    def engines(self) -> dict[str, str]:
        return {
            **(self.speech_pipeline.engines if self.speech_pipeline else {}),
            **({"judge": self.judge_name} if self.judge_name else {}),
            **({"user": self.user_name} if self.user_name else {}),
        }

    def hooks_for(self, case: Case) -> Hooks:
        return self.hooks.get(case.suite, NO_HOOKS)

    def with_tools(self, case: Case) -> Case:
        """A suite with no `tools` offers those of what it executes."""
        toolbox = self.toolboxes.get(case.suite)
        if case.briefing.tools or not (toolbox and toolbox.tools):
            return case
        key = (case.suite, case.briefing.id)
        if key not in self._briefings:
            self._briefings[key] = Briefing.of(toolbox.tools, case.briefing.system)
        return replace(case, briefing=self._briefings[key])


@asynccontextmanager
async def open_session(
    chosen: ChosenTarget, cases: Sequence[Case], options: RunOptions, config: Config
) -> AsyncIterator[TargetSession]:
    """An outage while opening does not raise: it becomes the result of each case."""
    target = chosen.create(config)
    session = TargetSession(chosen.name, target, options := options.on(target.capabilities))
    _note_price(session, "assistant", chosen)
    cases = [case for case in cases if case.skip is None]
    seconds = max(options.timeout, _LEAST_SECONDS_TO_OPEN)
    async with AsyncExitStack() as stack:
        for case in {case.suite: case for case in cases}.values():
            session.hooks[case.suite] = load_hooks(case, config)
            try:
                if case.execute:
                    toolbox = open_toolbox(case.execute, (config.folder / case.suite).parent, config)
                    session.toolboxes[case.suite] = await _enter(stack, toolbox, case.execute, seconds)
            except OutageError as error:
                session.dead_toolboxes[case.suite] = error
            except UsageError as error:
                error.where = error.where or Location(case.suite)
                raise
        if len(cases) < _LONG_RUN:
            _load_checks(session, cases)
        if judge := _choose_for("judge", options.judge, options.judge_model, config):
            session.judge_name, judge_target = judge.description, judge.create(config)
            _note_price(session, "judge", judge)
        await _open_user(stack, session, cases, config, seconds)
        try:
            if cases:
                await _enter(stack, session.target.open(), chosen.name, seconds)
            if options.judge and any(each.judge for case in cases for each in case.expectations()):
                await _enter(stack, judge_target.open(), "the judge", seconds)
                session.judge = Judge(judge_target, options.timeout)
            is_spoken = options.speech.full or target.capabilities.speaks
            if cases and (is_spoken or any(turn.audio for case in cases for turn in case.turns)):
                session.speech_pipeline = await stack.enter_async_context(
                    _open_speech(chosen, session, cases, config)
                )
                if target.capabilities.is_live:
                    from callsheet.conversations.voice.caller.caller import open_caller

                    session.caller = await open_caller(session.speech_pipeline, options.speech, cases, config)
        except OutageError as error:
            session.outage = error
        yield session


def _note_price(session: TargetSession, role: str, chosen: ChosenTarget) -> None:
    if price := chosen.settings.price:
        session.prices = replace(session.prices or NO_PRICES, **{role: price})


def _choose_for(role: str, spec: str | None, model: str | None, config: Config) -> ChosenTarget | None:
    if not spec:
        if model:
            raise UsageError(f"--{role}-model needs --{role}", hint=f"add --{role} openai:URL")
        return None
    (chosen,) = choose_targets([spec], config)
    if not model:
        return chosen
    if not hasattr(chosen.settings, "model"):
        raise UsageError(
            f"--{role}-model means nothing to {chosen.name}",
            hint="it is for openai, responses and anthropic targets",
        )
    return choose_targets([spec], config, TargetFlags(models=(model,)))[0]


async def _open_user(
    stack: AsyncExitStack, session: TargetSession, cases: Sequence[Case], config: Config, seconds: float
) -> None:
    """An outage of the user's model spoils only the cases that need it."""
    if user := _choose_for("user", session.options.user, session.options.user_model, config):
        session.user_name, session.user = user.description, user.create(config)
        _note_price(session, "user", user)
        try:
            if any(case.user for case in cases):
                await _enter(stack, session.user.open(), "the user's model", seconds)
        except OutageError as error:
            session.user_outage = error
    elif any(map(needs_meaning, cases)):
        session.similarity = await asyncio.to_thread(load_similarity)


def _load_checks(session: TargetSession, cases: Sequence[Case]) -> None:
    if any(session.with_tools(case).briefing.tools for case in cases):
        load_jsonschema()
    load_word_checks(cases)


async def _enter(
    stack: AsyncExitStack, opening: AbstractAsyncContextManager[_Opened], name: str, seconds: float
) -> _Opened:
    try:
        async with asyncio.timeout(seconds):
            return await stack.enter_async_context(opening)
    except TimeoutError:
        raise UnreachableError(f"{name} was not ready within {seconds:g} s", rule="timeout") from None


def _open_speech(
    chosen: ChosenTarget, session: TargetSession, cases: Sequence[Case], config: Config
) -> AbstractAsyncContextManager["SpeechPipeline"]:
    from callsheet.conversations.voice.loading import open_speech_pipeline

    speech, default = session.options.speech, session.target.default_speech_engine
    tts, stt = speech.tts or chosen.settings.tts or default, speech.stt or chosen.settings.stt or default
    settings = chosen.settings
    route = TargetRoute(settings.url, getattr(settings, "proxy", None), getattr(settings, "headers", {}))
    speech = replace(speech, tts=tts, stt=stt, target_route=route)
    return open_speech_pipeline(speech, config, cases, session.options.timeout)
