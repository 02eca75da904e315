"""What the tests of one pytest process share. It exists only once a test needs it."""

import asyncio
from collections.abc import Awaitable, Callable, Generator
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import pytest

from callsheet.conversations.api.shared_target import Held, SharedTarget
from callsheet.conversations.runner.background_loop import BackgroundLoop
from callsheet.conversations.runner.options import DEFAULT_TIMEOUT, RunOptions
from callsheet.conversations.runner.plan import Job, Plan, PlannedCase
from callsheet.conversations.runner.pool import run_jobs
from callsheet.conversations.runner.request import Request, default_targets, targets_of
from callsheet.conversations.runner.requirements import refuse_unsupported
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.targets.given import GivenTarget, choose
from callsheet.conversations.targets.registry import ChosenTarget, TargetFlags
from callsheet.model.case import Case
from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.model.results import Result
from callsheet.pytest_plugin import verdicts
from callsheet.support.config import Config, load_config

_NAME = "callsheet-harness"
_TARGET_HINT = (
    "give --target TARGET, or set `target` under [run] in callsheet.toml; "
    '-m "not callsheet" leaves these tests out'
)
# The project and target of a suite's case, which are checked before any test runs.
NEEDS = pytest.StashKey[tuple[Config, str | None]]()


class Harness:
    def __init__(self, config: pytest.Config) -> None:
        self._pytest = config
        self.options = RunOptions(
            jobs=1,
            timeout=config.getoption("callsheet_timeout") or DEFAULT_TIMEOUT,
            judge=config.getoption("callsheet_judge"),
            judge_model=config.getoption("callsheet_judge_model"),
            user=config.getoption("callsheet_user"),
            user_model=config.getoption("callsheet_user_model"),
        )
        self._projects: dict[Path, Config] = {}
        self._opened: Opened | None = None

    @classmethod
    def of(cls, config: pytest.Config) -> "Harness":
        harness: Harness | None = config.pluginmanager.get_plugin(_NAME)
        if harness is None:
            config.pluginmanager.register(harness := cls(config), _NAME)
        return harness

    def project_of(self, file: Path) -> Config:
        """The callsheet.toml nearest to `file`, else to where pytest was started."""
        if file.parent not in self._projects:
            found = load_config(file.parent)
            self._projects[file.parent] = (
                found if found.path else load_config(self._pytest.invocation_params.dir)
            )
        return self._projects[file.parent]

    def labels_for(self, file: Path) -> dict[str | None, str]:
        """What tells tests apart, by target. With one target or none, a test's id does not depend on it."""
        try:
            project = self.project_of(file)
            specs = self._specs(project)
            if len(specs) < 2:
                return {None: ""}
            return {each.spec: each.name for each in choose(specs, project)}
        except CallsheetError as error:
            raise pytest.Collector.CollectError(verdicts.error_text(error)) from None

    def choose(self, given: GivenTarget | None, project: Config) -> ChosenTarget:
        request = Request(
            targets=tuple(self._specs(project)[:1]) if given is None else (given,),
            target_flags=TargetFlags(act=self._pytest.getoption("callsheet_act")),
            target_hint=_TARGET_HINT,
        )
        return targets_of(request, project)[0]

    def opened(self, session: pytest.Session) -> "Opened":
        if self._opened is None:
            self._opened = Opened(self)
            # As the last test's teardown, so that a failure to close is reported, under xdist too.
            session.addfinalizer(self._close)
        return self._opened

    def refuse_parallel(self, target: SharedTarget, case: Case) -> None:
        if getattr(self._pytest, "workerinput", {}).get("workercount", 1) < 2:
            return
        hint = 'run these tests apart, with -m callsheet -n 0, and the rest with -m "not callsheet"'
        if target.capabilities.shares_state:
            raise UsageError(f"{target.name} shares state, so its cases cannot run in parallel", hint=hint)
        if case.hooks:
            message = "hooks share state, so their cases cannot run in parallel"
            raise UsageError(message, where=Location(case.suite), hint=hint)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """An xdist worker cannot stop the run cleanly, so there each test reports the same error."""
        if self._pytest.getoption("collectonly") or hasattr(self._pytest, "workerinput"):
            return
        needs = [item.stash[NEEDS] for item in session.items if NEEDS in item.stash]
        try:
            for project, spec in {(each[0].folder, each[1]): each for each in needs}.values():
                self.choose(spec, project)
        except CallsheetError as error:
            raise pytest.UsageError(verdicts.error_text(error)) from None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)  # The newer `wrapper` needs pluggy 1.1.
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        outcome = yield
        if verdicts.DOUBTS in item.stash and outcome.excinfo is None:
            verdicts.amend(item, outcome.get_result(), call.excinfo.value if call.excinfo else None)

    def _specs(self, project: Config) -> list[str]:
        return list(dict.fromkeys(self._pytest.getoption("callsheet_target") or default_targets(project)))

    def _close(self) -> None:
        opened, self._opened = self._opened, None
        try:
            if opened:
                opened.close()
        except CallsheetError as error:
            raise pytest.fail.Exception(verdicts.error_text(error), pytrace=False) from None


class Opened:
    """The targets, and each suite's tools and hooks. Each opens on first use and stays open."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self.loop = BackgroundLoop()
        self._targets: dict[tuple[Path, str | int | None], SharedTarget] = {}
        self._sessions: dict[tuple[SharedTarget, str], Held[TargetSession]] = {}
        self._releases: list[Callable[[], Awaitable[None]]] = []
        self._running = asyncio.Lock()  # A case that was cut short cleans up before anything else happens.

    def target(self, given: GivenTarget | None, project: Config) -> SharedTarget:
        key = (project.folder, given if given is None or isinstance(given, str) else id(given))
        if key not in self._targets:
            chosen = self._harness.choose(given, project)
            same = (project.folder, chosen.spec) if given is None else key
            if same not in self._targets:
                self._targets[same] = SharedTarget(chosen, self._harness.options, project)
                self._releases.append(self._targets[same].release)
            self._targets[key] = self._targets[same]
        return self._targets[key]

    def run(self, target: SharedTarget, plan: Plan, planned: PlannedCase) -> Result:
        """`plan` holds all the cases of the file."""
        refuse_unsupported(planned.case, target.capabilities, target.name)
        self._harness.refuse_parallel(target, planned.case)
        key = (target, planned.case.suite)
        if key not in self._sessions:
            self._sessions[key] = target.session_for([each.case for each in plan.cases])
            self._releases.append(self._sessions[key].release)

        results: list[Result] = []

        async def run() -> None:
            async with self._running:
                session = await self._sessions[key].get()
                await run_jobs(session, [Job(planned, plan.conditions[0])], results.append)

        self.loop.call(run())
        return results[0]

    def close(self) -> None:
        async def release() -> None:
            async with self._running, AsyncExitStack() as stack:
                for each in self._releases:
                    stack.push_async_callback(each)

        try:
            self.loop.call(release())
        finally:
            self.loop.close()
