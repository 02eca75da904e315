"""The functions that `import callsheet` offers. docs/reference/python.md promises their signatures."""

import os
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from msgspec.structs import replace

from callsheet.conversations.api.keyword_source import KeywordSource
from callsheet.conversations.runner.options import DEFAULT_TIMEOUT, RunOptions
from callsheet.conversations.runner.pipeline import RunIO, run_request
from callsheet.conversations.runner.request import Request
from callsheet.conversations.suites import fields
from callsheet.conversations.targets.given import GivenTarget
from callsheet.conversations.targets.registry import TargetFlags
from callsheet.model.errors import CallsheetError, UsageError
from callsheet.model.results import Policy, Run
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.outputs import Outputs
from callsheet.runs.store import results_file
from callsheet.runs.store.entries import without_secrets
from callsheet.support import secrets
from callsheet.support.config import load_config
from callsheet.support.files import anchoring_paths
from callsheet.support.secrets import scrub

GivenPath: TypeAlias = str | os.PathLike[str]

_READERS = {
    "judge": fields.text,
    "judge_model": fields.text,
    "user": fields.text,
    "user_model": fields.text,
    "repeat": fields.count,
    "jobs": fields.count,
    "timeout": fields.seconds,
    "min_pass_rate": fields.percent,
    "allow_skips": fields.flag,
}


def run(
    suites: GivenPath | Iterable[GivenPath] | None = None,
    *,
    target: GivenTarget | Iterable[GivenTarget] | None = None,
    model: str | Iterable[str] | None = None,
    tools: GivenPath | None = None,
    judge: str | None = None,
    judge_model: str | None = None,
    user: str | None = None,
    user_model: str | None = None,
    repeat: int | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    min_pass_rate: float | None = None,
    allow_skips: bool = False,
    output: GivenPath | None = None,
) -> Run:
    """Run suites as `callsheet run` does, printing nothing. `exit_code` says whether the run is green.

    Bad input raises CallsheetError. On Ctrl-C, `output` is saved and KeyboardInterrupt is raised again.
    """
    with secrets.for_one_run(), _errors_without_secrets(), anchoring_paths():
        _check(judge=judge, repeat=repeat, jobs=jobs, timeout=timeout)
        _check(judge_model=judge_model, user=user, user_model=user_model)
        forgives_all = (
            min_pass_rate == 0 and min_pass_rate is not False
        )  # As the flag can, unlike the suite key.
        _check(min_pass_rate=None if forgives_all else min_pass_rate, allow_skips=allow_skips)
        paths = tuple(_path("suites", each) for each in _listed("suites", suites))
        outputs = Outputs(results=None if output is None else _path("output", output))
        models = tuple(_listed("model", model))
        if not all(isinstance(each, str) for each in models):
            raise UsageError('"model" must be a name, or a list of names')
        policy = Policy(min_pass_rate=min_pass_rate, allow_skips=allow_skips)
        request = Request(
            suites=paths,
            tools=None if tools is None else _path("tools", tools),
            targets=tuple(_listed("target", target)),
            target_flags=TargetFlags(models=models),
            options=RunOptions(
                jobs=jobs,
                timeout=timeout or DEFAULT_TIMEOUT,
                repeat=repeat,
                judge=judge,
                judge_model=judge_model,
                user=user,
                user_model=user_model,
                policy=policy,
            ),
            target_hint='give target="sample", or set `target` under [run] in callsheet.toml',
        )
        io = RunIO(outputs=claim_outputs(outputs, [*paths, request.tools]), owns_process=False)
        finished = run_request(request, io, load_config())
        if finished.interrupted:
            raise KeyboardInterrupt
        return replace(finished, results=tuple(map(without_secrets, finished.results)))


def read_results(path: GivenPath) -> Run:
    """The run that a results file holds, whichever command wrote it."""
    return results_file.read_results(_path("path", path))


def _path(name: str, given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f'"{name}" must be a path, not a value of type {type(given).__name__}')
    return Path(given)


def _listed(name: str, given: Any) -> list[Any]:
    """An empty list, as from a glob that found nothing, must not fall back on the defaults."""
    if given is None:
        return []
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    if not listed or "" in listed:
        raise UsageError(f'"{name}" is empty', hint="give one or more, or leave it out")
    return listed


def _check(**options: object) -> None:
    written = KeywordSource({name: value for name, value in options.items() if value is not None})
    for name in written.keys:
        _READERS[name](written, written.keys, name)


@contextmanager
def _errors_without_secrets() -> Iterator[None]:
    try:
        yield
    except CallsheetError as error:
        error.message, error.hint = scrub(error.message), error.hint and scrub(error.hint)
        error.args = (error.message,)
        raise error from None
    except Exception as error:
        printed = "".join(traceback.format_exception(error))
        if scrub(printed) == printed:
            raise
        raise RuntimeError(scrub(printed)) from None  # Any exception in the chain may hold the secret.
