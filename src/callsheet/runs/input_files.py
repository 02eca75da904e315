"""Finds the suites and config file of a saved run, so that no output overwrites them."""

import os
from pathlib import Path

from callsheet.model.results import Run
from callsheet.support.config import CONFIG_NAME


def sources_of(run: Run) -> list[Path]:
    """Suites are named from the project's folder, which may be any above this one."""
    names, here = {CONFIG_NAME, *(each.key.suite for each in run.results)}, Path.cwd()
    paths = (folder / name for folder in (here, *here.parents) for name in names)
    return [path for path in paths if os.path.exists(path)]  # noqa: PTH110 - Path.exists raises for long names
