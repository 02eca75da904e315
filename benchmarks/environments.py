"""Pinned virtual environments for packages that only a benchmark needs.

    python = environment("rival", ["rival==1.2.3"])
    subprocess.run([python, "-m", "rival"], check=True)

Each one lives in ~/.cache/callsheet-bench/NAME and is reused until its pins change.
Its programs sit beside the interpreter: `python.with_name("rival")`.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from filelock import FileLock

CACHE = Path.home() / ".cache" / "callsheet-bench"
STAMP_FORMAT = 1


class InstallError(Exception):
    """Something that a benchmark needs could not be installed."""


def environment(name: str, pins: Sequence[str], *, base_python: Path | None = None) -> Path:
    """Return the interpreter of the environment `name`, installing `pins` into it if need be."""
    if not re.fullmatch(r"\w[\w.-]*", name):  # The folder is emptied, so it has to be one of ours.
        raise ValueError(f"{name!r} is no name for an environment: use letters, digits, dots and dashes")
    if loose := [pin for pin in pins if "==" not in pin]:
        raise ValueError(f"a benchmark must be repeatable: pin {', '.join(loose)} as NAME==VERSION")
    base = (base_python or Path(sys.executable)).resolve()
    folder = CACHE / name
    return _install_once(
        folder,
        {"python": str(base), "pins": sorted(pins)},
        [base, "-m", "venv", folder],
        [folder / "bin" / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pins],
    )


def conda_python(version: str) -> Path:
    """Return CPython `version` from conda-forge, as a `base_python` for packages that need a newer one."""
    folder = CACHE / f"python-{version}"
    create = ["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
    return _install_once(folder, {"python": version}, [*create, "--prefix", folder, f"python={version}"])


def run_step(command: Sequence[str | Path]) -> None:
    """Run one step of an installation. It prints to stderr, since stdout is for the benchmark's table."""
    try:
        status = subprocess.run(command, stdout=2, check=False).returncode
    except FileNotFoundError:
        raise InstallError(f"{command[0]} is needed and was not found: install it first") from None
    if status:
        raise InstallError(f"`{shlex.join(map(str, command))}` exited with {status}: its output is above")


def _install_once(folder: Path, contents: Mapping[str, object], *steps: Sequence[str | Path]) -> Path:
    python = folder / "bin" / "python"
    stamp = folder / "pins.json"
    wanted = json.dumps({"format": STAMP_FORMAT, **contents})
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{folder.name}.lock"):
        if python.exists() and stamp.exists() and stamp.read_text() == wanted:
            return python
        print(f"Installing {folder.name} into {folder}", file=sys.stderr)
        if folder.exists():
            shutil.rmtree(folder)
        for step in steps:
            run_step(step)
        stamp.write_text(wanted)  # Written last, so that an interrupted install starts again.
    return python
