"""What the plugin adds to a pytest run that does not use it: python -m benchmarks.pytest_startup"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 9
SIZES = (1, 300)
PYTEST = (sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload")
PLUGIN = ("-p", "callsheet.pytest_plugin")


def cpu_seconds(folder: str, *flags: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*PYTEST, *flags], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(tests: int) -> tuple[float, float]:
    """The least CPU time without the plugin and with it. They alternate, so that load falls on both."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_plain.py").write_text("".join(f"def test_{n}(): pass\n" for n in range(tests)))
        cpu_seconds(folder, *PLUGIN)
        pairs = [(cpu_seconds(folder), cpu_seconds(folder, *PLUGIN)) for _ in range(ROUNDS)]
    bare, loaded = map(min, zip(*pairs, strict=True))
    return bare, loaded


if __name__ == "__main__":
    print("| Empty tests | CPU time without the plugin | With it | Ratio |\n|---|---|---|---|")
    for size in SIZES:
        bare, loaded = compare(size)
        print(
            f"| {size:,} | {bare * 1000:.0f} ms | {loaded * 1000:.0f} ms | {loaded / bare:.2f} |", flush=True
        )
