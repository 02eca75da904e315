"""Once a command has read its arguments, no earlier output of its own says green."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import callsheet
from tests.runs.commands import COMMANDS, OUTPUT_FLAGS, OUTPUTS


def standing():
    return [name for name in OUTPUTS.values() if Path(name).exists()]


def every_file():
    files = (path for path in Path().rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def green(cli, passing):
    """The arguments of a `run` that has just passed, and written every output."""
    arguments = passing("run")
    assert cli(*arguments, *OUTPUT_FLAGS).code == 0
    return arguments


@pytest.mark.parametrize("command", COMMANDS)
def test_a_typo_in_the_config_leaves_no_old_output_and_loses_none(cli, passing, command):
    arguments = [*passing(command), *OUTPUT_FLAGS]
    assert cli(*arguments).code == 0
    before = {name: Path(name).read_bytes() for name in OUTPUTS.values()}
    Path("callsheet.toml").write_text("[run")
    assert (cli(*arguments).code, cli(*arguments).code, standing()) == (2, 2, [])
    assert {name: Path(".callsheet/previous", name).read_bytes() for name in before} == before


@pytest.mark.parametrize(
    "mistake",
    [
        "run gone.yaml --target sample",
        "run suite.yaml --target python:gone:respond",
        "run suite.yaml --target sample --shard 9/2",
        "run suite.yaml --target sample -k nothing-like-it",
        "run suite.yaml --target sample --resume",
        "run suite.yaml --replay gone.json",
        "demo --target smaple",
        "atom test",
        "atom run --bundle demo --atom demo_0 --args [",
        "atom run --bundle demo --atom demo_0 --nexus-url nowhere",
        "e2e --skip 99",
        "test",
        "lane run gone",
        "report gone.json",
    ],
)
def test_nor_does_any_other_mistake(cli, green, mistake):
    assert (cli(*mistake.split(), *OUTPUT_FLAGS).code in (2, 5), standing()) == (True, [])


def test_nor_does_a_kill_while_the_assistant_is_imported(green):
    Path("bot.py").write_text("import os; os.kill(os.getpid(), 9)")
    finished = subprocess.run([sys.executable, "-m", "callsheet", *green, *OUTPUT_FLAGS])
    assert (finished.returncode, standing()) == (-9, [])


def test_nor_does_a_state_folder_that_cannot_be_made(cli, green):
    shutil.rmtree(".callsheet")
    Path(".callsheet").touch()
    finished = cli(*green, *OUTPUT_FLAGS)
    assert (finished.code, "cannot keep the previous file" in finished.err, standing()) == (2, True, [])


def test_nor_does_a_mistake_in_the_library(green):
    Path("callsheet.toml").write_text("[run")
    with pytest.raises(callsheet.CallsheetError):
        callsheet.run("suite.yaml", target="sample", output="out.json")
    assert not Path("out.json").exists()


def test_the_default_file_goes_too_unless_the_run_would_not_write_it(cli, green):
    assert cli(*green).code == 0
    Path("suite.yaml").write_text("- {utterance: hi, tol: lamp}")
    for flags in (("-t", "0"), ("-o", "other.json"), ("--replay", "test_results.json")):
        assert (cli(*green, *flags).code, Path("test_results.json").exists()) == (2, True)
    assert (cli(*green).code, Path("test_results.json").exists()) == (2, False)


def test_whoever_misses_the_file_is_told_where_it_went(cli, green):
    cli("run", "gone.yaml", *OUTPUT_FLAGS)
    assert ".callsheet/previous/out.json" in cli("run", "suite.yaml", "--replay", "out.json").err
    assert "previous" not in cli("report", "never.json").err


@pytest.mark.parametrize("flags", [["-l"], ["-l", "--failed"], ["--help"]])
def test_a_listing_and_the_help_touch_nothing(cli, green, flags):
    before = every_file()
    for arguments in (green, ["demo"]):
        cli(*arguments, *OUTPUT_FLAGS, *flags)
    assert every_file() == before


@pytest.mark.parametrize(
    "arguments",
    [
        "run suite.yaml --replay out.json -o out.json",
        "run suite.yaml --replay out.json --junit ./out.json",
        "run out.json --target sample -o out.json",
        "run suite.yaml --tools out.json --target sample -o out.json",
        "run . --target smaple -o suite.yaml",
        "run suite.yaml --target python:bot:respond -o bot.py",
        "run suite.yaml --target python:bot:respond -o .env",
        "atom test --all -o callsheet.toml",
        "report out.json -o out.json",
    ],
)
def test_an_input_is_never_moved_or_replaced(cli, green, arguments):
    Path(".env").write_text("A=b")
    before = every_file()
    assert (cli(*arguments.split()).code, every_file()) == (2, before)


def test_the_previous_results_can_be_replayed_into_their_old_place(cli, green):
    assert cli(*green, "-o", "out.json").code == 0
    previous = Path(".callsheet/previous/out.json")
    before = previous.read_bytes()
    assert cli("run", "suite.yaml", "--replay", previous, "-o", "out.json").code == 0
    assert (previous.read_bytes(), callsheet.read_results("out.json").complete) == (before, True)


def test_a_replay_writes_every_output_and_keeps_the_old_ones(cli, green):
    shutil.copy("out.json", "saved.json")
    finished = cli("run", "suite.yaml", "--replay", "saved.json", *OUTPUT_FLAGS)
    assert (finished.code, finished.err, standing()) == (0, "", list(OUTPUTS.values()))
    assert sorted(path.name for path in Path(".callsheet/previous").iterdir()) == sorted(OUTPUTS.values())


def test_an_output_behind_a_link_is_written_there_again(cli, green):
    Path("link.json").symlink_to("out.json")
    assert (cli("run", "gone.yaml", "-o", "link.json").code, Path("out.json").exists()) == (2, False)
    assert cli(*green, "-o", "link.json").code == 0
    assert (Path("link.json").is_symlink(), callsheet.read_results("out.json").complete) == (True, True)
