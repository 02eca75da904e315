"""The real atoms, unpacked from their wheel into the benchmarks' cache."""

import shutil
import tempfile
import zipfile
from pathlib import Path

from benchmarks.environments import CACHE, environment, run_step

PIN = "jarviscore-framework==1.3.0"
_FOLDER = CACHE / "jarviscore-1.3.0"
_INSIDE = "jarviscore/integrations"


def tools_python() -> Path:
    return environment("atoms", ["pyflakes==3.4.0"])


def atoms_root() -> Path:
    if not _FOLDER.is_dir():
        python = tools_python()
        with tempfile.TemporaryDirectory(dir=CACHE) as draft:
            run_step(
                [python, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:", "-d", draft, PIN]
            )
            with zipfile.ZipFile(next(Path(draft).glob("*.whl"))) as wheel:
                wheel.extractall(draft, [name for name in wheel.namelist() if name.startswith(_INSIDE)])
            shutil.move(Path(draft, _INSIDE), _FOLDER)
    return _FOLDER / "atoms"
