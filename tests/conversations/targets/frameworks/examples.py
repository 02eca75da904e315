import json
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[4] / "examples"


def run_example(name, tmp_path, *flags, cases=()):
    """Run a copy of the example by its one command, with more `cases` after its own."""
    folder = shutil.copytree(EXAMPLES / name, tmp_path / "example")
    with (folder / "suite.yaml").open("a") as suite:
        suite.writelines(f"  - {json.dumps(case)}\n" for case in cases)
    command = [sys.executable, folder / "run.py", "-o", tmp_path / "out.json", *flags]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "Traceback" not in finished.stderr, finished.stderr
    return finished, json.loads((tmp_path / "out.json").read_text())["test_results"]


def outcomes(results):
    return [result["outcome"] for result in results]
