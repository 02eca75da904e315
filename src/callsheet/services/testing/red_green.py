"""Test first, made checkable: a new test must fail on the old code before it passes on the new."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from callsheet.model.findings import Finding, outcome_of
from callsheet.model.results import Result
from callsheet.services.junit import JUnitCase
from callsheet.services.processes import ending
from callsheet.services.settings import Service
from callsheet.services.testing.loosening import loosen
from callsheet.services.testing.project import SCRIPT, Project
from callsheet.services.testing.running import Options, Trial, run_tests
from callsheet.services.testing.verdicts import caution, failed, service_result, unjudged
from callsheet.services.testing.worktree import Base, bring_tests, checked_out, has_tests

NEW_TEST = "new"  # The category of a new test's result.
_RED = ("fail", "error")


@dataclass(frozen=True)
class OldRuns:
    commit: str
    had_tests: bool
    own_tests: Trial  # It tells which tests are not new, and that the old code can run at all.
    new_tests: Trial
    loosened: dict[str, JUnitCase]  # The new tests once more, if a file of theirs did not load.


def run_on_old_code(project: Project, service: Service, options: Options, logs: Path, base: Base) -> OldRuns:
    with checked_out(base) as tree:
        folder = tree / project.folder.resolve().relative_to(base.root)
        folder.mkdir(parents=True, exist_ok=True)
        if (project.folder / "node_modules").is_dir() and not (folder / "node_modules").exists():
            (folder / "node_modules").symlink_to(project.folder / "node_modules")
        env = _old_imports(base.root, tree, options) if project.is_python else {}
        # Neither a file that does not import nor `-x` may keep the other tests from running.
        keep_going = ("--continue-on-collection-errors", "--maxfail=0")
        env["PYTEST_ADDOPTS"] = " ".join((_inherited("PYTEST_ADDOPTS", options), *keep_going))
        last = keep_going if project.is_python and not service.test else ()

        def run(args: Iterable[str], log: str) -> Trial:
            plain = replace(options, args=(*args, *last), coverage=False)
            return run_tests(project, service, plain, logs / log, folder=folder, extra_env=env)

        had_tests = has_tests(folder)
        own_tests = run((), "old-tests-on-old-code.log")
        modules = [path for path in bring_tests(project.folder, folder) if path.suffix == ".py"]
        new_tests = run(options.args, "new-tests-on-old-code.log")
        loosened = None
        if modules and _has_unloaded_module(new_tests):
            for path in modules:
                loosen(path)
            loosened = run(options.args, "new-tests-on-old-code-loosened.log").tests
        return OldRuns(base.commit, had_tests, own_tests, new_tests, loosened or {})


def _has_unloaded_module(trial: Trial) -> bool:
    if trial.tests is None:  # As when it is conftest.py.
        return bool(trial.finished.exit_code)
    return any(case.message == "collection failure" for case in trial.tests.values())


def judge_new_tests(service: str, results: Iterable[Result], now: Trial, old: OldRuns) -> Iterator[Result]:
    """The new tests' results, and those of `results` that are red for any other reason."""
    results = list(results)
    if now.tests is None:
        hint = "have the runner write JUnit XML to $CALLSHEET_JUNIT"
        no_junit = unjudged("no-junit", "--red-green needs each test's result", hint=hint)
        yield from [each for each in results if each.blamed] or [service_result(service, no_junit)]
        return
    if problem := _old_code_problem(service, old):
        yield from (each for each in results if each.blamed)
        yield problem
        return
    added = _added(now.tests, old.own_tests.tests or {})
    for result in results:
        if result.key.id in added:
            findings = (*result.findings, *_red_findings(result.key.id, now.tests, old))
            outcome = outcome_of(findings)
            description = "red, then green" if outcome == "pass" else None
            yield msgspec.structs.replace(
                result,
                findings=findings,
                outcome=outcome,
                category=NEW_TEST,
                description=description,
                skip_reason=None,
                skip_requested=False,
            )
        elif result.blamed:
            yield result
    if not added and not any(result.blamed for result in results):
        reason = f"no test was added since {old.commit[:12]}"
        yield service_result(service, outcome="skip", skip_reason=reason, skip_requested=True)


def _inherited(name: str, options: Options) -> str:
    return "" if options.hermetic else os.environ.get(name, "")


def _old_imports(new: Path, old: Path, options: Options) -> dict[str, str]:
    hook = old.with_name(f"{old.name}-hook")
    hook.mkdir()
    shutil.copy(Path(__file__).with_name("old_imports.py"), hook / "sitecustomize.py")
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, (str(hook), _inherited("PYTHONPATH", options)))),
        "PYTHONDONTWRITEBYTECODE": "1",  # Or a replaced test might be run from its old bytecode.
        "CALLSHEET_NEW_TREE": str(new),
        "CALLSHEET_OLD_TREE": str(old),
    }


def _old_code_problem(service: str, old: OldRuns) -> Result | None:
    """Where the old code cannot run at all, every new test is red, and that proves nothing."""
    for trial in (old.own_tests, old.new_tests):
        code = trial.finished.exit_code
        if code is None or code < 0:
            problem = unjudged("old-code-broke", f"the run on the old code {ending(code)}")
            return service_result(service, problem, finished=trial.finished)
    before = old.own_tests.tests
    outcomes = {"error"} if before is None else {case.outcome for case in before.values()}
    if old.had_tests and outcomes.intersection(_RED) and "pass" not in outcomes:
        message = f"no test of {old.commit[:12]} passes on its own code, so a red test proves nothing"
        hint = "the scratch worktree lacks files that git ignores, such as .env or generated code"
        return service_result(
            service, unjudged("old-code-broke", message, hint=hint), finished=old.own_tests.finished
        )
    return None


def _added(now: dict[str, JUnitCase], before: dict[str, JUnitCase]) -> set[str]:
    """A test that only moved to another file or class is not new."""
    gone = Counter(case.name for name, case in before.items() if name not in now)
    added = set()
    for name, case in now.items():
        if name not in before:
            gone[case.name] -= 1
            if gone[case.name] < 0:
                added.add(name)
    return added


def _red_findings(name: str, now: dict[str, JUnitCase], old: OldRuns) -> Iterator[Finding]:
    then, since = (old.new_tests.tests or {}).get(name) or old.loosened.get(name), old.commit[:12]
    if now[name].outcome == "skip":
        yield failed("never-green", "this new test is skipped")
    elif then is None and _did_not_load(now[name], now, old.new_tests):
        message = f"its assertions were never seen to fail, since it does not load on {since}"
        yield caution(
            "red-on-load", message, hint="commit a stub of what it imports first, and compare with that"
        )
    elif then is None or then.outcome not in _RED:
        what = "passes" if then and then.outcome == "pass" else "does not run"
        hint = "assert on what the change does, so that the test fails without it"
        yield failed("never-red", f"never red: it {what} on the code of {since}", hint=hint)


def _did_not_load(case: JUnitCase, now: dict[str, JUnitCase], trial: Trial) -> bool:
    """Runners report a file that does not load as one failed test: pytest by module, Node by path."""
    if trial.tests is None:
        return not trial.finished.ok
    files = (each for name, each in trial.tests.items() if name not in now and each.outcome in _RED)
    return any(
        SCRIPT.fullmatch(file.name) or f"{case.classname}.".startswith(f"{file.name}.") for file in files
    )
