"""Running one service's tests once, and gathering what the runner left. Nothing here judges."""

import os
import re
import shlex
import tempfile
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from callsheet.services import processes
from callsheet.services.junit import JUnitCase, read_junit
from callsheet.services.settings import Service
from callsheet.services.testing import coverage
from callsheet.services.testing.installing import activated
from callsheet.services.testing.project import SCRIPT, Project
from callsheet.support.files import MEGABYTE, read_text
from callsheet.support.text import without_colour

_HERMETIC_VARIABLE = re.compile(r"PATH|LANG|LANGUAGE|LC_\w+|TZ|TERM|TMPDIR|CI|NO_COLOR")
_NODE_RUNNER = re.compile(r"\bnode\b[^&;|]*\s--test(\s|$)")
_NODE_SUMMARY = re.compile(r"^[#ℹ] suites \d+$", re.MULTILINE)
_OUTPUT_LINES = 2000
_MAX_REPORT_BYTES = 200 * MEGABYTE
# The closing line of Node's runner and tape, Jest and Vitest, Mocha, and unittest.
_SUMMARY = re.compile(
    r"^[#ℹ] pass\s+(\d+)$|^\s*Tests:?\s+(?:.*?(\d+) passed|\d+ (?:skipped|todo|total)|no tests)"
    r"|^\s*(\d+) passing\b|^Ran (\d+) tests? in|^No test(?:s| files) found",
    re.MULTILINE,
)


@dataclass(frozen=True, kw_only=True)
class Options:
    args: tuple[str, ...] = ()
    coverage: bool = False
    hermetic: bool = False
    timeout: float = 1800
    cancel: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True, kw_only=True)
class Trial:
    finished: processes.Finished
    tests: dict[str, JUnitCase] | None  # By a name that is unique. None when there is no JUnit file.
    owes_junit: bool
    passed_count: int | None  # As the runner's last lines give it.
    coverage: coverage.Coverage | None


def run_tests(
    project: Project,
    service: Service,
    options: Options,
    log: Path,
    *,
    folder: Path | None = None,
    extra_env: Mapping[str, str] | None = None,
) -> Trial:
    """Run the tests in `folder` (the project's own by default), with the project's environment."""
    folder = folder or project.folder
    with tempfile.TemporaryDirectory(prefix="callsheet-test-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        junit = scratch / "junit.xml"
        env = activated(project, _hermetic_env(scratch / "home") if options.hermetic else os.environ)
        env |= {"CALLSHEET_JUNIT": str(junit), **(extra_env or {})}
        if project.kind == "npm":
            env["CI"] = (
                env.get("CI") or "true"
            )  # Or Vitest and react-scripts watch for changes, and never end.
        command = _command(project, service, options, scratch, env)
        own_lcov = folder / "coverage" / "lcov.info"
        lcov_before = _modified(own_lcov)
        finished = processes.run(
            command, cwd=folder, log=log, env=env, timeout=options.timeout, cancel=options.cancel
        )
        output = without_colour(finished.tail(_OUTPUT_LINES))
        lcov = own_lcov if _modified(own_lcov) != lcov_before else scratch / "lcov.info"
        counts = [int("".join(groups) or 0) for groups in _SUMMARY.findall(output)]
        cases = read_junit(junit) if junit.is_file() and junit.stat().st_size else None
        if cases and _NODE_SUMMARY.search(output):
            cases = _without_hollow_passes(cases, sum(counts), folder)
        return Trial(
            finished=finished,
            tests=None if cases is None else _by_name(cases),
            owes_junit="{junit}" in service.test if service.test else project.is_python,
            passed_count=sum(counts) if counts else None,
            coverage=_measured(scratch / "coverage.json", lcov, output, folder) if options.coverage else None,
        )


def _hermetic_env(home: Path) -> dict[str, str]:
    """A list of what may stay: no list of credentials' names could be complete."""
    home.mkdir()
    kept = {name: value for name, value in os.environ.items() if _HERMETIC_VARIABLE.fullmatch(name)}
    return kept | {"HOME": str(home)}


def _command(
    project: Project, service: Service, options: Options, scratch: Path, env: dict[str, str]
) -> processes.Command:
    """The command, with what asks for reports added to it or to `env`."""
    flags = [f"--junitxml={scratch / 'junit.xml'}"]
    if options.coverage and project.is_python:
        measured = service.coverage or ("src" if (project.folder / "src").is_dir() else ".")
        flags += [f"--cov={measured}", f"--cov-report=json:{scratch / 'coverage.json'}"]
        env["COVERAGE_FILE"] = str(scratch / ".coverage")
    if service.test:
        _append(env, "PYTEST_ADDOPTS", shlex.join(flags))
        _ask_node_for_reports(service.test, options, scratch, env)
        command = service.test.replace("{junit}", shlex.quote(str(scratch / "junit.xml")))
        return f"{command.rstrip()} {shlex.join(options.args)}".rstrip()
    if project.is_python:
        python = project.python if project.has_venv else "python3"  # There is none if the install is skipped.
        return [python, "-m", "pytest", "--tb=short", *options.args, *flags]
    script = "test:coverage" if options.coverage and project.has_script("test:coverage") else "test"
    _ask_node_for_reports(project.scripts[script], options, scratch, env)
    args = list(options.args)
    if options.coverage and script == "test":
        args.insert(
            0,
            "--experimental-test-coverage" if _NODE_RUNNER.search(project.scripts[script]) else "--coverage",
        )
    return ["npm", "run", script, *(["--", *args] if args else [])]


def _ask_node_for_reports(script: str, options: Options, scratch: Path, env: dict[str, str]) -> None:
    """Node's own runner can write JUnit and lcov, unless the script has chosen its reporters."""
    if _NODE_RUNNER.search(script) and "--test-reporter" not in script + env.get("NODE_OPTIONS", ""):
        reporters = {"spec": "stdout", "junit": scratch / "junit.xml"}
        if options.coverage:
            reporters["lcov"] = scratch / "lcov.info"
        for reporter, destination in reporters.items():
            _append(
                env, "NODE_OPTIONS", f'--test-reporter={reporter} --test-reporter-destination="{destination}"'
            )


def _append(env: dict[str, str], name: str, words: str) -> None:
    env[name] = f"{env.get(name, '')} {words}".lstrip()


def _without_hollow_passes(cases: list[JUnitCase], counted: int, folder: Path) -> list[JUnitCase]:
    """Node's runner passes a file that holds no test, and its JUnit also passes an empty `describe`."""
    passes = [case for case in cases if case.outcome == "pass"]
    files = [case for case in passes if SCRIPT.fullmatch(case.name) and os.path.isfile(folder / case.name)]  # noqa: PTH113
    hollow = set(passes if counted <= len(files) else files)
    return [case for case in cases if case not in hollow]


def _by_name(cases: list[JUnitCase]) -> dict[str, JUnitCase]:
    """A name that repeats is numbered, so that a later pass cannot hide a failure."""
    seen: Counter[str] = Counter()
    named = {}
    for case in cases:
        name = case.test
        while name in named:
            seen[case.test] += 1
            name = f"{case.test} ({seen[case.test] + 1})"
        named[name] = case
    return named


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.is_file() else None


def _measured(report: Path, lcov: Path, output: str, folder: Path) -> coverage.Coverage | None:
    if report.is_file():
        return coverage.from_json(read_text(report, limit=_MAX_REPORT_BYTES))
    if lcov.is_file():
        return coverage.from_lcov(read_text(lcov, limit=_MAX_REPORT_BYTES), folder)
    return coverage.from_table(output)
