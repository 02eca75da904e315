"""One run of a lane: build, start, seed, test, stop."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.model.results import Key, Policy, Provenance, Result, Run
from callsheet.services import processes
from callsheet.services.junit import read_junit
from callsheet.services.lanes import verdicts
from callsheet.services.lanes.errors import StackError
from callsheet.services.lanes.plan import Plan, unmet_requirements
from callsheet.services.lanes.sources import Builder, Checkout
from callsheet.services.lanes.supervisor import Supervisor


@contextmanager
def claimed(plan: Plan) -> Iterator[None]:
    """Two runs of one lane would write over each other's logs."""
    lock = FileLock(plan.folder / "lock", timeout=0)
    try:
        lock.acquire()
        shutil.rmtree(plan.logs, ignore_errors=True)
    except Timeout:
        raise UsageError(f"the lane {plan.name} is already running here", hint="wait for it to end") from None
    except OSError as error:
        raise UsageError(
            f"cannot keep logs here: {error.strerror}", where=Location(str(plan.folder))
        ) from error
    try:
        yield
    finally:
        lock.release()


class LaneRun:
    """Call `execute` once. `tell` is given a line at each step."""

    def __init__(self, plan: Plan, tell: Callable[[str], None], *, allow_skips: bool = False) -> None:
        self._plan = plan
        self._tell = tell
        self._log = plan.logs / "_run.log"
        self._results: list[Result] = []
        self._commits: dict[str, str] = {}
        self._errors: list[CallsheetError] = []  # What broke, other than tests.
        notes = [f"left out, as they need a fake that was replaced: {', '.join(plan.dropped)}"]
        self.planned = Run(
            kind="lane",
            pending=tuple(Key(plan.name, case) for case in plan.cases),
            policy=Policy(allow_skips=allow_skips or plan.lane.allow_skips),
            provenance=Provenance(notes=tuple(notes) if plan.dropped else (), rerun=self._rerun()),
        )

    @property
    def mistake(self) -> UsageError | None:
        """What the user got wrong, if that is what broke."""
        return next((error for error in self._errors if isinstance(error, UsageError)), None)

    def execute(self, add: Callable[..., None], describe: Callable[..., None]) -> None:
        """`add` and `describe` are the recorder's. The tests' results are kept before the services stop."""
        if unmet := unmet_requirements(self._plan.stack, self._plan.lane):
            add(*verdicts.not_run(self._plan, f"it requires {', and '.join(unmet)}"))
            return
        try:
            with ExitStack() as cleanup:
                try:
                    self._bring_up_and_test(cleanup)
                except CallsheetError as error:
                    self._errors.insert(0, error)
                    self._results = [verdicts.without_verdict(result) for result in self._results]
                describe(commits=self._commits, rerun=self._rerun())
                add(*self._results)
        except CallsheetError as error:
            self._errors.append(error)
        finally:
            add(*(verdicts.breakdown(self._plan, error) for error in self._errors))

    def _bring_up_and_test(self, cleanup: ExitStack) -> None:
        made = tempfile.TemporaryDirectory(prefix="callsheet-lane-", ignore_cleanup_errors=True)
        scratch = Path(cleanup.enter_context(made))
        supervisor = Supervisor(self._plan, cleanup, self._tell, on_failed_stop=self._errors.append)
        supervisor.bring_up(self._build(scratch, supervisor.environment.inherited))
        self._tell("running the tests")
        junit = scratch / "junit.xml"
        try:
            exit_code = supervisor.run_tests(junit, self._log)
            supervisor.check_survivors()
        except StackError:
            self._results = list(self._salvage(junit))
            raise
        self._judge(junit, exit_code)

    def _build(self, scratch: Path, inherited: dict[str, str]) -> dict[str, Checkout]:
        """Every ref is fetched before the first build, so that a mistyped one costs seconds."""
        builders: dict[object, tuple[str, Builder, Checkout]] = {}
        checkouts = {}
        for name, ref in self._plan.refs.items():
            service = self._plan.stack.services[name]
            recipe = (service.repo, ref, service.build)
            if recipe not in builders:
                builder = Builder(self._plan, name, scratch, inherited)
                builders[recipe] = (name, builder, builder.check_out())
            checkouts[name] = builders[recipe][2]
            self._commits[name] = checkouts[name].commit
        for name, builder, checkout in builders.values():
            self._tell(f"building {name} at {checkout.commit[:12]}")
            builder.build()
        return checkouts

    def _judge(self, junit: Path, exit_code: int | None) -> None:
        plan = self._plan
        if plan.writes_junit:
            try:
                tests = read_junit(junit)
            except CallsheetError as error:
                problem = error.message if junit.exists() else "it wrote no JUnit file"
                message = f"the lane's run {processes.ending(exit_code)}, and {problem}"
                raise StackError(verdicts.RUN_ID, message, rule="no-results", log=self._log) from error
            self._results = list(
                verdicts.judge_tests(plan, tests, ran_through=verdicts.ran_through(exit_code))
            )
        self._results += list(
            verdicts.judge_command(plan, exit_code, processes.tail(self._log), self._results)
        )

    def _salvage(self, junit: Path) -> Iterable[Result]:
        try:
            return verdicts.judge_tests(self._plan, read_junit(junit), ran_through=False)
        except CallsheetError:
            return ()

    def _rerun(self) -> tuple[str, ...]:
        sources = [f"{name}@{self._commits.get(name, ref)}" for name, ref in self._plan.refs.items()]
        return (
            "callsheet",
            "lane",
            "run",
            self._plan.name,
            *(["--from-source", *sources] if sources else ()),
        )
