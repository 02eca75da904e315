import json
import subprocess
import sys

import pytest

from callsheet.cli import COMMANDS


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from callsheet.cli import main; main(['--help']); print(*sys.modules, file=sys.stderr)"
    )
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert all(name in finished.stdout for name in COMMANDS)
    assert {"aiohttp", "jsonschema", "yaml", "rich"}.isdisjoint(finished.stderr.split())


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "sample"])
def test_every_command_has_help(cli, command):
    finished = cli(command, "--help")
    assert (finished.code, f"callsheet {command}" in finished.out) == (0, True)


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([], "Usage"),
        (["rnu"], 'did you mean "run"'),
        (["fake"], "a command is missing"),
        (["run"], "no suite"),
        (["run", "gone.yaml"], "gone.yaml"),
    ],
)
def test_bad_usage_is_not_green(cli, args, said):
    finished = cli(*args)
    assert (finished.code, said in finished.err) == (2, True)


def test_version(cli):
    assert cli("--version").out.startswith("callsheet 0.")


def test_an_error_quotes_its_line(cli, tmp_path):
    (tmp_path / "suite.yaml").write_text("- utterance: hi\n  tol: lamp\n")
    said = cli("run", "suite.yaml", "-l").err
    assert said.startswith("suite.yaml:2:3: error: ")
    assert '  2 |   tol: lamp\n    |   ^^^\n  hint: did you mean "tool"?' in said


def test_our_own_crash_has_a_code_of_its_own(cli, monkeypatch):
    monkeypatch.setattr("callsheet.conversations.commands.run.load_config", lambda: 1 / 0)
    finished = cli("run")
    assert (finished.code, "ZeroDivisionError" in finished.err) == (70, True)


def test_sample_passes_its_flags_on():
    finished = subprocess.run(
        [sys.executable, "-m", "callsheet", "sample", "--print-tools"], capture_output=True, check=True
    )
    assert "set_timer" in [tool["function"]["name"] for tool in json.loads(finished.stdout)]


def test_a_terminal_that_is_not_utf8_still_gets_its_report(tmp_path):
    (tmp_path / "suite.yaml").write_text("- {utterance: Köln, tool: weather}", encoding="utf-8")
    command = [sys.executable, "-m", "callsheet", "run", "suite.yaml", "-l"]
    finished = subprocess.run(command, capture_output=True, cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert (finished.returncode, b"K\\xf6ln" in finished.stdout) == (0, True)
