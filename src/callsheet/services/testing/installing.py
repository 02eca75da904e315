"""A service's own virtual environment or node_modules, installed again only when its inputs change."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping

from callsheet.model.case import digest
from callsheet.model.errors import CallsheetError
from callsheet.services import venvs
from callsheet.services.processes import Command
from callsheet.services.testing.project import Project, table
from callsheet.support.files import MEGABYTE, read_bytes, write_text

STAMP = ".callsheet-installed"
_STAMP_FORMAT = 1
_MAX_INPUT_BYTES = 100 * MEGABYTE
_TEST_EXTRAS = ("dev", "test", "tests")
_INCLUDE = re.compile(r"^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)", re.MULTILINE)


def activated(project: Project, env: Mapping[str, str]) -> dict[str, str]:
    """`env` with the project's own programs first on PATH."""
    path = env.get("PATH", os.defpath)
    if project.is_python and project.has_venv:
        venv = project.venv
        return {**env, "VIRTUAL_ENV": str(venv), "PATH": f"{venv / 'bin'}{os.pathsep}{path}"}
    if project.kind == "npm":
        programs = project.folder / "node_modules" / ".bin"
        return {**env, "PATH": f"{programs}{os.pathsep}{path}", "npm_config_update_notifier": "false"}
    return dict(env)


def install(project: Project, run: Callable[[list[str]], None]) -> None:
    """Bring the environment up to date. `run` runs one step, and raises if that fails."""
    if project.is_python:
        home, steps = project.venv, _python_steps(project)
    elif project.has_packages:
        home, steps = project.folder / "node_modules", [_npm_step(project)]
    else:
        return
    if (home / STAMP).is_file() and (home / STAMP).read_bytes() == _stamp(project, steps).encode():
        return
    (home / STAMP).unlink(missing_ok=True)  # An install that fails halfway must not pass for the old one.
    if project.kind in ("poetry", "npm") and not shutil.which(
        project.kind, path=activated(project, os.environ)["PATH"]
    ):
        raise CallsheetError(f"{project.kind} is not installed", hint="install it, and put it on PATH")
    if project.is_python:
        _make_venv(project, run)
    for step in steps:
        run(step)
    # Taken afresh, because Poetry writes a lock file where there was none.
    write_text(home / STAMP, _stamp(project, steps))


def install_with(command: str, project: Project, run: Callable[[Command], None]) -> None:
    """The service's own install. It runs every time, since what it reads is unknown."""
    for home in (project.venv, project.folder / "node_modules"):
        (home / STAMP).unlink(missing_ok=True)
    if project.is_python:
        _make_venv(project, run)
    run(command)


def _stamp(project: Project, steps: list[list[str]]) -> str:
    return json.dumps({"format_version": _STAMP_FORMAT, "inputs": digest((steps, _inputs(project)))})


def _make_venv(project: Project, run: Callable[[list[str]], None]) -> None:
    venv = project.venv
    if not project.has_venv:
        run(venvs.creating(venv))
        write_text(venv / ".gitignore", "*\n")
    if not any(venv.glob("lib/*/site-packages/pip")):  # Also true of one that uv made.
        run(venvs.adding_pip(venv))


def _python_steps(project: Project) -> list[list[str]]:
    pip = [project.python, "-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
    tools = ["pytest", "pytest-cov"]
    if project.kind == "poetry":
        return [["poetry", "install", "--no-interaction"], [*pip, *tools]]
    declared = table(project.pyproject, "project", "optional-dependencies")
    extras = [name for name in _TEST_EXTRAS if name in declared]
    wanted = list(_group_members(table(project.pyproject, "dependency-groups"), "dev", "test", "tests"))
    if not (extras or wanted or any("dev" in name or "test" in name for name in project.requirements)):
        tools.append("pytest-asyncio")
    if project.is_installable:
        wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
    for name in project.requirements:
        wanted += ["-r", name]
    return [[*pip, *wanted, *tools]]


def _group_members(groups: dict[str, object], *names: str) -> Iterator[str]:
    """The pip that comes with Python 3.11 does not know dependency groups."""
    for name in names:
        members = groups.get(name)
        others = {key: value for key, value in groups.items() if key != name}
        for member in members if isinstance(members, list) else ():
            if isinstance(member, dict):
                yield from _group_members(others, str(member.get("include-group")))
            else:
                yield str(member)


def _npm_step(project: Project) -> list[str]:
    is_locked = (project.folder / "package-lock.json").is_file()
    verb = ["ci"] if is_locked else ["install", "--no-package-lock"]
    return ["npm", *verb, "--include=dev", "--no-audit", "--no-fund"]


def _inputs(project: Project) -> dict[str, bytes]:
    """The files that say what to install, with those that requirements files include."""
    names = ("pyproject.toml", "setup.py", "setup.cfg", "poetry.lock", *project.requirements)
    waiting = [
        project.folder / name
        for name in (names if project.is_python else ("package.json", "package-lock.json"))
    ]
    found: dict[str, bytes] = {}
    while waiting:
        path = waiting.pop().resolve()
        if path.is_file() and str(path) not in found:
            found[str(path)] = content = read_bytes(path, limit=_MAX_INPUT_BYTES)
            text = content.decode("utf-8-sig", errors="replace")
            waiting += [path.parent / name for name in _INCLUDE.findall(text)]
    return found
