"""The walk in docs/reference/atoms.md, run by a shell as it is written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from callsheet.atoms.dry_run import inspect_atom
from callsheet.atoms.layout import Atom
from callsheet.model.errors import UnreachableError
from tests.docs.pages import ROOT, blocks

PAGE = ROOT / "docs/reference/atoms.md"
NEXT = "--- next command ---"


@pytest.mark.parametrize(("number", "name"), [(0, "notes_list_notes"), (1, "notes_count_notes")])
def test_the_examples_are_sound_atoms(tmp_path, number, name):
    path = tmp_path / f"{name}.py"
    path.write_text(blocks(PAGE, "python")[number])
    assert inspect_atom(Atom("notes", path.stem, path), {"notes": "api_key"}).findings == ()


def test_the_ladder_walk(tmp_path):
    try:
        pytest.importorskip("callsheet.atoms.embeddings").embed("hello")
    except UnreachableError:
        pytest.skip("the embedding model cannot be downloaded")
    folder = shutil.copytree(
        ROOT / "examples" / "atoms", tmp_path / "atoms", ignore=shutil.ignore_patterns(".*")
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "HUDDLE_URL": "http://127.0.0.1:0"}
    options = {"cwd": folder, "env": environment, "text": True, "stdout": subprocess.PIPE}
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(PAGE, "console")), re.MULTILINE)
    steps.append((re.search(r"`(callsheet run [^`]+)`", PAGE.read_text())[1], "...1 passed..."))
    script = "".join(f'{command}\necho "{NEXT}$?"\n' for command, _ in steps)

    with subprocess.Popen(blocks(PAGE, "sh")[0].split(), **options) as api:
        try:
            environment["HUDDLE_URL"] = api.stdout.readline().split()[-1]
            printed = subprocess.run(["bash", "-c", script], stderr=subprocess.STDOUT, **options).stdout
        finally:
            api.terminate()

    outputs = re.findall(rf"(.*?){NEXT}(\d+)\n", printed, re.DOTALL)
    for (command, shown), (output, code) in zip(steps, outputs, strict=True):
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
        assert code == "0", f"{command}\n{output}"
        assert re.fullmatch(pattern, output, re.DOTALL), f"{command}\n{output}"
