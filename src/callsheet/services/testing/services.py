"""Testing several services: choosing them, and taking each from install to results."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from callsheet.model.case import digest
from callsheet.model.errors import CallsheetError, NothingSelectedError, UsageError
from callsheet.model.results import Key, Result
from callsheet.services import processes
from callsheet.services.credentials import hiding_credentials
from callsheet.services.settings import Stack
from callsheet.services.testing import verdicts
from callsheet.services.testing.installing import activated, install, install_with
from callsheet.services.testing.project import Project, inspect
from callsheet.services.testing.red_green import judge_new_tests, run_on_old_code
from callsheet.services.testing.running import Options, run_tests
from callsheet.services.testing.worktree import Base
from callsheet.support.config import read_dotenv


@dataclass(frozen=True, kw_only=True)
class Tested:
    name: str
    runner: str
    seconds: float
    logs: Path
    results: tuple[Result, ...]


class _InstallError(Exception):
    def __init__(self, finished: processes.Finished) -> None:
        self.finished = finished


def choose(stack: Stack, names: Sequence[str]) -> list[str]:
    """`names`, checked; without any, every service that has a `path` or a `test`."""
    testable = [name for name, service in stack.services.items() if service.path or service.test]
    hint = 'give it path = "FOLDER" under [services.NAME] in callsheet.toml'
    chosen = list(dict.fromkeys(stack.name_of(name.rstrip("/")) for name in names))
    for name in chosen:
        if name not in testable:
            raise UsageError(f"{name} has no folder to test", hint=hint)
    if not testable:
        raise NothingSelectedError("no service has a folder to test", hint=hint)
    return chosen or testable


def run_services(
    stack: Stack,
    names: Sequence[str],
    options: Options,
    *,
    jobs: int,
    bases: Mapping[str, Base],
    on_done: Callable[[Tested], None],
) -> None:
    """Test each service, and give `on_done` its results as it ends. Ctrl-C stops those that are running."""
    with ThreadPoolExecutor(jobs) as pool:
        try:
            futures = [pool.submit(_test, stack, name, options, bases.get(name)) for name in names]
            for future in as_completed(futures):
                on_done(future.result())
        except BaseException:
            options.cancel.set()
            pool.shutdown(cancel_futures=True)
            raise


def planned_key(name: str) -> Key:
    """What stands for a service's results until they are known."""
    return Key(name, verdicts.WHOLE_SERVICE)


def _test(stack: Stack, name: str, options: Options, base: Base | None) -> Tested:
    started, runner, logs = time.monotonic(), "", stack.config.state_folder / "test" / name
    folder, command = stack.folder(name).resolve(), stack.service(name).test
    try:
        if not folder.is_dir():
            raise CallsheetError(f"the folder {folder} does not exist", hint="check `path` in callsheet.toml")
        for variables in (
            os.environ,
            *(read_dotenv(each / ".env") for each in (stack.config.folder, folder)),
        ):
            hiding_credentials(variables)
        project = inspect(folder, has_command=bool(command))
        runner = "command" if command else project.kind
        with _alone_in(folder, stack.config.state_folder, options):
            shutil.rmtree(logs, ignore_errors=True)
            results = list(_results(stack, name, project, options, base, logs))
    except _InstallError as error:
        problem = verdicts.unjudged(
            "install-failed", f"the install {processes.ending(error.finished.exit_code)}"
        )
        results = [verdicts.service_result(name, problem, finished=error.finished)]
    except (CallsheetError, OSError) as error:
        hint = error.hint if isinstance(error, CallsheetError) else None
        message = str(error).removesuffix(f" ({hint})")
        results = [verdicts.service_result(name, verdicts.unjudged("cannot-run", message, hint=hint))]
    return Tested(
        name=name, runner=runner, seconds=time.monotonic() - started, logs=logs, results=tuple(results)
    )


def _results(
    stack: Stack, name: str, project: Project, options: Options, base: Base | None, logs: Path
) -> Iterator[Result]:
    service = stack.service(name)
    has_script = project.has_script("test") or (options.coverage and project.has_script("test:coverage"))
    if project.kind == "npm" and not service.test and not has_script:
        yield verdicts.service_result(name, verdicts.unjudged("no-tests", "package.json has no test script"))
        return
    _install(project, service.install, options, logs / "install.log")
    old = base and run_on_old_code(project, service, options, logs, base)
    trial = run_tests(project, service, options, logs / "tests.log")
    results = verdicts.judge(name, trial)
    yield from judge_new_tests(name, results, trial, old) if old else results
    if options.coverage:
        yield from verdicts.judge_coverage(name, trial, service.min_coverage)


def _install(project: Project, setting: str | bool, options: Options, log: Path) -> None:
    """Never hermetic: a private index needs its credentials."""

    def step(command: processes.Command) -> None:
        env = activated(project, os.environ)
        finished = processes.run(
            command,
            cwd=project.folder,
            log=log,
            env=env,
            append=True,
            timeout=options.timeout,
            cancel=options.cancel,
        )
        if not finished.ok:
            raise _InstallError(finished)

    if isinstance(setting, str):
        install_with(setting, project, step)
    elif setting:
        install(project, step)


@contextmanager
def _alone_in(folder: Path, state_folder: Path, options: Options) -> Iterator[None]:
    """Two services, or two runs, that share a folder also share its environment."""
    lock = FileLock(state_folder / "test" / f".{digest(str(folder))}.lock")
    try:
        with lock.acquire(cancel_check=options.cancel.is_set):
            yield
    except Timeout as error:
        raise CallsheetError("it was cancelled") from error
