"""Play the scenarios one after another, and leave nothing behind."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock, Timeout

from callsheet.gateway.assertions import Verdict
from callsheet.gateway.client import connect
from callsheet.gateway.codes import GatewayError
from callsheet.gateway.e2e.scenarios import SCENARIOS, Scenario, find_scenario
from callsheet.gateway.e2e.scheduler import Scheduler, SchedulerError, load_scheduler
from callsheet.gateway.e2e.stage import PREFIX, AssertionsError, SkippedError, Stage
from callsheet.gateway.listing import list_frames
from callsheet.gateway.requests import delete_channels
from callsheet.gateway.settings import Endpoint, gateway_settings
from callsheet.gateway.turn import last_turn
from callsheet.model.errors import CallsheetError, Location
from callsheet.model.findings import Finding, Layer, outcome_of
from callsheet.model.results import Key, Result
from callsheet.model.scenario import ScenarioDetail
from callsheet.support.config import Config
from callsheet.support.text import did_you_mean, excerpt
from callsheet.support.user_code import describe

# Each wait has its own limit. This many of them bound a whole scenario, whatever it is stuck in.
_WAITS_PER_SCENARIO = 10
_CLEAN_UP_SECONDS = 30.0


def key_of(scenario: Scenario) -> Key:
    return Key("e2e", f"{scenario.number:02}-{scenario.name}")


@dataclass
class Driver:
    endpoint: Endpoint
    scheduler: Scheduler
    prompts: dict[str, str]
    expects: tuple[str, ...]
    tell: Callable[[str], None]
    notes: list[str] = field(default_factory=list)  # What the last clean-up could not do.

    async def play(self, skipped: Collection[Scenario], on_result: Callable[[Result], None]) -> None:
        has_work = any(scenario not in skipped for scenario in SCENARIOS)
        if has_work and (removed := (await self._sweep())[0]):
            self.tell(f"removed what an earlier run left: {excerpt(', '.join(removed))}")
        try:
            for scenario in SCENARIOS:
                is_skipped = scenario in skipped
                result = _skip(scenario, "left out by --skip") if is_skipped else await self._play(scenario)
                on_result(result)
        finally:
            if has_work:
                await self._clean_up()

    async def _clean_up(self) -> None:
        """It runs to its end even when the first Ctrl-C falls within it."""
        sweep = asyncio.ensure_future(self._sweep())
        try:
            await asyncio.shield(sweep)
        finally:
            self.notes = (await sweep)[1]

    async def _sweep(self) -> tuple[list[str], list[str]]:
        """The names removed, and the problems met. Jobs go first, so that none lands in a deleted channel."""
        removed, problems = [], []
        for kind, remove in (("jobs", self._remove_jobs), ("channels", self._remove_channels)):
            try:
                gone, left = await remove()
            except (GatewayError, SchedulerError) as error:
                problems.append(f"{PREFIX}* {kind} may be left behind: {error}")
                continue
            removed += gone
            if left:
                problems.append(f"{kind} left behind: {excerpt(', '.join(left))}")
        return removed, problems

    async def _remove_jobs(self) -> tuple[list[str], list[str]]:
        if self.scheduler.missing_program:
            return [], []
        return await replace(self.scheduler, endpoint=self._for_clean_up).remove(PREFIX)

    async def _remove_channels(self) -> tuple[list[str], list[str]]:
        async with connect(self._for_clean_up) as client:
            return await delete_channels(client, PREFIX)

    @property
    def _for_clean_up(self) -> Endpoint:
        return replace(self.endpoint, timeout=min(self.endpoint.timeout, _CLEAN_UP_SECONDS))

    async def _play(self, scenario: Scenario) -> Result:
        prompt = self.prompts.get(scenario.name) or scenario.prompt or ""
        stage = Stage(scenario.name, self.endpoint, self.scheduler, prompt, self.expects)
        started, limit = time.perf_counter(), _WAITS_PER_SCENARIO * self.endpoint.timeout
        try:
            async with asyncio.timeout(limit):
                detail = ScenarioDetail(note=await scenario.play(stage), manual_step=scenario.manual_step)
            findings: list[Finding] = []
        except SkippedError as reason:
            return _skip(scenario, str(reason))
        except Exception as error:
            findings, failures = _explain(error, limit)
            entries = stage.log.entries
            detail = ScenarioDetail(log="\n".join(list_frames(entries, last_turn(entries), failures)))
        findings += [_warning("scenario", message) for message in stage.warnings]
        if detail.manual_step:
            findings.append(_warning("manual-step", f"PARTIAL. Check by hand: {detail.manual_step}"))
        return Result(
            key=key_of(scenario),
            number=scenario.number - 1,
            description=scenario.title,
            outcome=outcome_of(findings),
            detail=detail,
            findings=tuple(findings),
            seconds=time.perf_counter() - started,
        )


def _explain(error: Exception, limit: float) -> tuple[list[Finding], list[Verdict]]:
    if isinstance(error, AssertionsError):
        return [_failure(each.code.rule, "contract", each.message) for each in error.failures], [
            *error.failures
        ]
    if isinstance(error, GatewayError):
        return [_failure(error.code.rule, error.code.layer, error.message, error.hint)], []
    if isinstance(error, SchedulerError):
        return [_failure("scheduler", "execution", str(error))], []
    if isinstance(error, TimeoutError):
        return [_failure("timeout", "transport", f"the scenario did not end within {limit:g} s")], []
    return [_failure("crashed", "transport", f"the scenario crashed: {excerpt(describe(error))}")], []


def _failure(rule: str, layer: Layer, message: str, hint: str | None = None) -> Finding:
    return Finding(rule=rule, severity="error", layer=layer, message=message, hint=hint)


def _warning(rule: str, message: str) -> Finding:
    return Finding(rule=rule, severity="warning", layer="contract", message=message)


def _skip(scenario: Scenario, reason: str) -> Result:
    return Result(
        key=key_of(scenario),
        number=scenario.number - 1,
        description=scenario.title,
        outcome="skip",
        detail=ScenarioDetail(),
        skip_reason=reason,
        skip_requested=True,  # `expects` is how a user refuses these skips.
    )


def load_driver(config: Config, endpoint: Endpoint, tell: Callable[[str], None]) -> Driver:
    settings = gateway_settings(config)
    prompts = {}
    for word, prompt in settings.prompts.items():
        scenario, keys = find_scenario(word), ("gateway", "prompts", word)
        if scenario is None or scenario.prompt is None:
            hint = did_you_mean(word, [each.name for each in SCENARIOS if each.prompt])
            raise config.error(f'no scenario "{word}" takes a prompt', *keys, hint=hint)
        if not prompt.strip():
            raise config.error(f'the prompt for "{word}" is empty', *keys)
        prompts[scenario.name] = prompt
    return Driver(endpoint, load_scheduler(config, endpoint), prompts, settings.expects, tell)


@contextmanager
def only_driver(tell: Callable[[str], None]) -> Iterator[None]:
    """Another driver's sweep would take this one's channels. The system frees the lock of a killed one."""
    path = Path(tempfile.gettempdir(), "callsheet-e2e.lock")
    lock = FileLock(path, mode=0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        tell("waiting for another callsheet e2e on this machine to finish")
        lock.acquire()
    except OSError as error:
        raise CallsheetError(f"cannot take the lock: {error.strerror}", where=Location(str(path))) from error
    try:
        yield
    finally:
        lock.release()
