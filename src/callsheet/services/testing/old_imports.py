"""Copied as `sitecustomize.py` into the run against the old code, and never imported by us.

An editable install points at the working tree, so the old run would import the new code. This sends
every such import to the same place in the old tree. It runs on the service's Python, which may be old.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

NEW, OLD = Path(os.environ["CALLSHEET_NEW_TREE"]), Path(os.environ["CALLSHEET_OLD_TREE"])
_NOT_THE_SERVICE = (Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve() / "lib", OLD)


def _old_place(path: str) -> str:
    real = Path(path).resolve()
    if not real.is_relative_to(NEW) or any(map(real.is_relative_to, _NOT_THE_SERVICE)):
        return path
    return str(OLD / real.relative_to(NEW))


class OldTreeFinder:
    """For installs that work through an import hook rather than through sys.path."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return None
        place = next(iter(spec.submodule_search_locations or ()), spec.origin if spec.has_location else None)
        if place is None or _old_place(place) == place:
            return spec
        if old := PathFinder.find_spec(name, [str(Path(_old_place(place)).parent)]):
            return old
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


sys.path[:] = map(_old_place, sys.path)
sys.meta_path.insert(0, OldTreeFinder())
