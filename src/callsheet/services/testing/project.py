"""What kind of project a service's folder holds, told from its files."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal, TypeAlias

from callsheet.model.errors import Location, UsageError
from callsheet.support.files import read_text

Kind: TypeAlias = Literal["pytest", "poetry", "npm", "command"]

# Node's runner reports a file as a test of this name, if it does not load or holds no test.
SCRIPT = re.compile(r"(/.*/)?[^\s]*\.[cm]?[jt]sx?")

_TEST_FOLDERS = {"test", "tests", "__tests__", "__mocks__", "spec"}
_TEST_FILE = re.compile(r"conftest\.py|tests?\.\w+|test[_-].*|.*[._-](test|spec)\.\w+")
_REQUIREMENTS = (
    "requirements.txt",
    "requirements[-_]dev.txt",
    "requirements[-_]test*.txt",
    "dev[-_]requirements.txt",
    "test[-_]requirements.txt",
    "requirements/base.txt",
    "requirements/dev.txt",
    "requirements/test*.txt",
)
_DOES_NOTHING = re.compile(r"\s*((echo|exit|true|false|:)(\s[^|]*)?)?")


@dataclass(frozen=True)
class Project:
    folder: Path
    kind: Kind
    pyproject: dict[str, Any] = field(default_factory=dict)
    requirements: tuple[str, ...] = ()  # File names, from the folder.
    scripts: dict[str, str] = field(default_factory=dict)  # Those of package.json.
    has_packages: bool = False  # Whether npm has anything to install.

    @property
    def is_python(self) -> bool:
        return self.kind in ("pytest", "poetry")

    @property
    def is_installable(self) -> bool:
        """A pyproject.toml may hold nothing but tools' settings."""
        return (
            bool({"project", "build-system"} & self.pyproject.keys()) or (self.folder / "setup.py").is_file()
        )

    @property
    def venv(self) -> Path:
        """Where its virtual environment is, or will be."""
        candidates = [self.folder / ".venv", self.folder / "venv"]
        return next((each for each in candidates if (each / "pyvenv.cfg").is_file()), candidates[0])

    @property
    def has_venv(self) -> bool:
        return (self.venv / "pyvenv.cfg").is_file()

    @property
    def python(self) -> str:
        return str(self.venv / "bin" / "python")

    def has_script(self, name: str) -> bool:
        """`echo "no tests yet"` exits 0, but is no test script."""
        steps = re.split(r"&&|;", self.scripts.get(name, ""))
        return not all(map(_DOES_NOTHING.fullmatch, steps))


def inspect(folder: Path, *, has_command: bool) -> Project:
    """Python's files win over package.json. With neither, it is pytest unless there is a command."""
    pyproject = _parsed(folder / "pyproject.toml", tomllib.loads)
    found = (path for pattern in _REQUIREMENTS for path in sorted(folder.glob(pattern)))
    python = Project(
        folder, "pytest", pyproject, tuple(path.relative_to(folder).as_posix() for path in found)
    )
    if _uses_poetry(folder, pyproject):
        return Project(folder, "poetry", pyproject)
    if python.is_installable or python.requirements:
        return python
    if (folder / "package.json").is_file():
        package = _parsed(folder / "package.json", json.loads)
        scripts = {name: str(script) for name, script in table(package, "scripts").items()}
        has_packages = any(
            value for key, value in package.items() if re.search("ependencies|workspaces", key)
        )
        return Project(folder, "npm", scripts=scripts, has_packages=has_packages)
    return Project(folder, "command") if has_command and not python.has_venv else python


def _uses_poetry(folder: Path, pyproject: dict[str, Any]) -> bool:
    """A lock file alone may be left over from before a move to another tool."""
    builds_with_it = str(table(pyproject, "build-system").get("build-backend")).startswith("poetry.")
    return bool(table(pyproject, "tool", "poetry")) or (builds_with_it and (folder / "poetry.lock").is_file())


def is_test_file(path: str) -> bool:
    """Whether a path, from the service's folder, is a test or belongs to one."""
    *folders, name = PurePosixPath(path).parts or ("",)
    return bool(_TEST_FOLDERS.intersection(folders) or _TEST_FILE.fullmatch(name))


def table(data: Any, *keys: str) -> dict[str, Any]:
    """The table at `keys`, or an empty one. It is for the installer to complain about a wrong shape."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _parsed(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    try:
        return table(parse(read_text(path))) if path.is_file() else {}
    except (ValueError, RecursionError) as error:
        raise UsageError(f"cannot read it: {error}", where=Location(str(path))) from error
