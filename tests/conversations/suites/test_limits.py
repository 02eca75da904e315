"""Past a limit the refusal is quick and small: files are loaded under a cap on memory and processor time."""

import subprocess
import sys

import pytest

CAPPED = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (400_000_000, 400_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from callsheet.model.errors import UsageError
from callsheet.conversations.suites import load_suites
for name in sys.argv[1:]:
    try:
        print(len(load_suites([Path(name)], root=Path()).cases))
    except UsageError as error:
        print(error.message)
print(sorted(sys.modules.keys() & {"jsonschema", "openpyxl", "regex", "aiohttp"}))
"""


def load_capped(*paths):
    command = [sys.executable, "-c", CAPPED, *map(str, paths)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def chained(count, body):
    return "x-0: &a0 [x]\n" + "".join(f"x-{n + 1}: &a{n + 1} {body(f'*a{n}')}\n" for n in range(count))


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_input_past_a_limit_is_refused_under_a_cap(write):
    huge = write("huge.yaml", "")
    with huge.open("wb") as file:
        file.truncate(2_000_000_000)
    files = {
        huge: "50 MB",
        write("deep.yaml", "[" * 1_000_000): "64 levels",
        write("blocks.yaml", "- " * 100_000): "64 levels",
        write("deep.json", "[" * 1_000_000): "64 levels",
        write("deep.jsonl", '{"a":' * 1_000_000): "64 levels",
        write("deep.csv", "utterance,result\nhi," + "[" * 100_000): "64 levels",
        write("path.csv", "utterance,reply" + ".not" * 10_000 + "\nhi,a"): "64 levels",
        write("cell.csv", "utterance,tool\n" + "a" * 1_000_000): "limit",
        write("wide.yaml", chained(12, lambda alias: f"[{', '.join([alias] * 10)}]")): "aliases",
        write("merged.yaml", chained(40, lambda alias: f"{{<<: {{a: {alias}}}, b: {alias}}}")): "aliases",
        write("tall.yaml", chained(2000, lambda alias: f"[{alias}]")): "64 levels",
        write("regex.yaml", "- {utterance: a, reply: {regex: '(a{99999}){99999}'}}"): "repeats",
    }
    messages = load_capped(*files)[:-1]
    assert [
        message for words, message in zip(files.values(), messages, strict=True) if words not in message
    ] == []


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_a_large_suite_loads_without_heavy_imports(write):
    cases = "".join(
        f"- {{utterance: wait {n}, tool: set_timer, args: {{seconds: {n}}}}}\n" for n in range(5000)
    )
    assert load_capped(write("a.yaml", "tools: tools.yaml\ncases:\n" + cases)) == ["5000", "[]"]
