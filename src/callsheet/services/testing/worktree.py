"""A service as it was at an earlier commit, in a scratch git worktree."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.services.testing.project import is_test_file
from callsheet.support.text import excerpt

# These go with the tests, which under the old settings might be red for no good reason.
_TEST_SETTINGS = (
    "pytest.ini",
    "pytest.toml",
    "tox.ini",
    "setup.cfg",
    "pyproject.toml",
    "package.json",
    "jest.config.",
    "vitest.config.",
)


@dataclass(frozen=True)
class Base:
    root: Path  # Of the repository.
    commit: str


def find_base(folder: Path, ref: str) -> Base:
    """Where the work in `folder` left `ref`, which may have moved on since."""
    try:
        root = Path(_git(folder, "rev-parse", "--show-toplevel").rstrip("\n"))
    except CallsheetError as error:
        raise UsageError(
            f"--red-green needs a git repository: {error.message}", where=Location(str(folder))
        ) from error
    try:
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").strip()
    except CallsheetError as error:
        hint = "give a branch, a tag or a SHA; a shallow clone may need `git fetch --unshallow`"
        raise UsageError(f'"{excerpt(ref, 80)}" is not a commit of {root}', hint=hint) from error
    with suppress(CallsheetError):  # Unrelated or shallow histories have no common commit.
        commit = _git(root, "merge-base", commit, "HEAD").strip()
    return Base(root, commit)


@contextmanager
def checked_out(base: Base) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="callsheet-base-", ignore_cleanup_errors=True) as scratch:
        tree = Path(scratch).resolve() / base.root.name
        try:
            _git(base.root, "worktree", "add", "--detach", str(tree), base.commit)
            yield tree
        finally:
            with suppress(CallsheetError):
                _git(base.root, "worktree", "remove", "--force", "--force", str(tree))


def has_tests(folder: Path) -> bool:
    return any(map(is_test_file, _files(folder, "--cached")))


def bring_tests(new: Path, old: Path) -> list[Path]:
    """Give the `old` folder the tests of the `new` one, committed or not. Returns the copies."""
    copies = []
    for name in _files(old, "--cached"):
        if _belongs_to_tests(name) and not (old / name).is_dir():
            (old / name).unlink(missing_ok=True)
    for name in _files(new, "--cached", "--others", "--exclude-standard"):
        if _belongs_to_tests(name) and (new / name).is_file():
            (old / name).parent.mkdir(parents=True, exist_ok=True)
            copies.append(Path(shutil.copy(new / name, old / name)))
    return copies


def _belongs_to_tests(name: str) -> bool:
    is_made = "node_modules/" in name or "__pycache__/" in name or "site-packages/" in name
    return not is_made and (is_test_file(name) or name.startswith(_TEST_SETTINGS))


def _files(folder: Path, *which: str) -> list[str]:
    return _git(folder, "ls-files", "-z", *which).split("\0")[:-1]


def _git(folder: Path, *args: str) -> str:
    command = ["git", "-c", "core.hooksPath=/dev/null", *args]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="surrogateescape")
    except OSError as error:
        raise CallsheetError(f"cannot run git: {error.strerror}") from error
    if done.returncode:
        raise CallsheetError(f"git {args[0]} failed: {excerpt(done.stderr)}")
    return done.stdout
