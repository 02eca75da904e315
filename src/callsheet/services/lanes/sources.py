"""Cloning a service at a ref, and building it in a fresh virtual environment."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from callsheet.model.errors import UsageError
from callsheet.services import processes, venvs
from callsheet.services.lanes.errors import StackError
from callsheet.services.lanes.plan import Plan
from callsheet.support.secret_sources import hide_credentials_in

_ABBREVIATED_SHA = re.compile(r"[0-9a-fA-F]{4,39}")
# A git hook sets the first three, which would aim our commands at the user's own repository.
# With the others, code on this machine could stand in for the build.
_MISLEADING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "PYTHONPATH", "PYTHONHOME")


@dataclass(frozen=True)
class Checkout:
    folder: Path
    commit: str
    variables: dict[str, str]  # The whole environment, with its own venv active.


class Builder:
    def __init__(self, plan: Plan, name: str, scratch: Path, inherited: Mapping[str, str]) -> None:
        self._plan = plan
        self._name = name
        self._service = plan.stack.services[name]
        self._folder = scratch / name / "source"
        self._venv = scratch / name / "venv"
        self._log = plan.logs / f"{name}.build.log"
        self._variables = {key: value for key, value in inherited.items() if key not in _MISLEADING} | {
            "GIT_TERMINAL_PROMPT": "0",
            "VIRTUAL_ENV": str(self._venv),
            "PATH": os.pathsep.join([str(self._venv / "bin"), inherited.get("PATH", os.defpath)]),
        }

    def check_out(self) -> Checkout:
        repo, project = self._service.repo or "", self._plan.stack.config.folder
        hide_credentials_in(repo)
        self._folder.mkdir(parents=True)
        clone = ["git", "clone", "--quiet", "--no-checkout", "--", repo, str(self._folder)]
        self._step(f"cloning {repo}", clone, cwd=project)
        self._step("the checkout", ["git", "checkout", "--quiet", "--detach", self._fetch(), "--"])
        if (self._folder / ".gitmodules").exists():
            self._step("fetching submodules", ["git", "submodule", "update", "--init", "--recursive"])
        self._step("reading the commit", ["git", "rev-parse", "HEAD"])
        return Checkout(self._folder, processes.tail(self._log, 1), self._variables)

    def build(self) -> None:
        self._step("making a venv", venvs.creating(self._venv))
        if build := self._service.build:
            self._step("adding pip", venvs.adding_pip(self._venv))
            self._step("the build", build)

    def _fetch(self) -> str:
        """A fetch finds what a clone leaves out, such as a pull request's head, but not a short SHA."""
        ref = self._plan.refs[self._name]
        if self._run(["git", "fetch", "--quiet", "--", "origin", ref]).ok:
            return "FETCH_HEAD"
        if _ABBREVIATED_SHA.fullmatch(ref) and self._run(["git", "cat-file", "-e", f"{ref}^{{commit}}"]).ok:
            return ref
        message = f'{self._name}: cannot fetch "{ref}" from {self._service.repo}'
        raise UsageError(message, hint="name a branch, a tag or a commit that has been pushed")

    def _step(self, what: str, command: processes.Command, cwd: Path | None = None) -> None:
        finished = self._run(command, cwd)
        if not finished.ok:
            message = f"{self._name}: {what} {processes.ending(finished.exit_code)}"
            raise StackError(self._name, message, rule="build-failed", log=self._log)

    def _run(self, command: processes.Command, cwd: Path | None = None) -> processes.Finished:
        return processes.run(
            command,
            cwd=cwd or self._folder,
            log=self._log,
            env=self._variables,
            append=True,
            timeout=self._plan.lane.timeout,
        )
