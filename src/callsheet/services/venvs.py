"""The commands that make a virtual environment. pip is most of its cost, so that is a step apart."""

import sys
from pathlib import Path


def creating(venv: Path) -> list[str]:
    return [sys.executable, "-I", "-m", "venv", "--without-pip", str(venv)]


def adding_pip(venv: Path) -> list[str]:
    """Without `--default-pip` there is only `pip3`, and a bare `pip` would install somewhere else."""
    return [str(venv / "bin" / "python"), "-I", "-m", "ensurepip", "--default-pip"]
