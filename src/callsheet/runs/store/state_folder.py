"""Finds `.callsheet/` without reading callsheet.toml, which may be broken."""

from collections.abc import Iterator
from pathlib import Path

from callsheet.support.config import CONFIG_NAME, Config
from callsheet.support.files import anchored


def find_state_folder() -> Path:
    """The one that `load_config` would give."""
    here = anchored(Path()).resolve()
    projects = (folder for folder in (here, *here.parents) if (folder / CONFIG_NAME).is_file())
    return Config(next(projects, here)).state_folder


def state_folders_above(file: Path) -> Iterator[Path]:
    """Those of every project that `file` might belong to."""
    return (Config(folder).state_folder for folder in anchored(file).parents)
