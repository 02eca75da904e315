"""Outputs land where they were asked for, whatever users' code does to the process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import callsheet
from tests.conversations.voice.sounds import ScriptedSpeech, encoded, tone
from tests.runs.commands import COMMANDS, OUTPUT_FLAGS, OUTPUTS

CALLSHEET = [sys.executable, "-m", "callsheet"]
needs_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")


def bot(*, on_import="pass", on_call="pass"):
    Path("bot.py").write_text(
        f"import contextlib, io, os, sys, tempfile\n{on_import}\n"
        f"def respond(messages):\n    {on_call}\n    return 'hello'\n"
    )


@pytest.mark.parametrize("when", ["on_import", "on_call"])
@pytest.mark.parametrize("move", ["os.chdir(AWAY)", "os.chdir(gone := tempfile.mkdtemp()); os.rmdir(gone)"])
def test_a_change_of_folder(cli, passing, tmp_path, when, move):
    away = tmp_path / "away"
    away.mkdir()
    bot(**{when: move.replace("AWAY", repr(str(away)))})
    finished = cli(*passing("run"), *OUTPUT_FLAGS, "-j", "1")
    os.chdir(tmp_path)
    assert (finished.code, list(away.iterdir())) == (0, []), finished.text
    assert [name for name in OUTPUTS.values() if not Path(name).exists()] == []
    assert callsheet.read_results("out.json").complete
    assert "Nothing ran" in cli(*passing("run"), *OUTPUT_FLAGS, "--resume").out


def test_a_change_of_folder_under_the_library(passing, tmp_path):
    Path("away").mkdir()

    def respond(messages):
        os.chdir(tmp_path / "away")
        return "hello"

    callsheet.run("suite.yaml", target=respond, output="out.json")
    assert callsheet.read_results(tmp_path / "out.json").complete


def test_recordings_and_saved_audio_after_a_change_of_folder(cli, passing, serve, tmp_path):
    Path("away").mkdir()
    bot(on_import="os.chdir('away')")
    Path("hi.wav").write_bytes(encoded(tone()))
    Path("suite.yaml").write_text("- {audio: hi.wav, reply: hello}")
    speech = ("--stt", ScriptedSpeech(serve).engine, "--save-audio", "audio")
    finished = cli(*passing("run"), *speech, "--html", "out.html")
    assert (finished.code, list((tmp_path / "away").iterdir())) == (0, []), finished.text
    assert len(list((tmp_path / "audio").iterdir())) == 1
    assert "Audio left out" not in (tmp_path / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("colour", [{}, {"FORCE_COLOR": "1"}])
@pytest.mark.parametrize(
    "change",
    [
        "contextlib.redirect_stdout(io.StringIO()).__enter__()",
        "sys.stdout = io.TextIOWrapper(sys.stdout.detach())",
    ],
)
def test_the_report_reaches_standard_output(passing, change, colour):
    bot(on_call=change)
    command = [*CALLSHEET, *passing("run"), "-t", "0"]
    finished = subprocess.run(command, capture_output=True, text=True, env=colour)
    assert (finished.returncode, "1 passed" in finished.stdout) == (0, True), finished.stderr


def test_an_error_reaches_standard_error_and_the_caller_gets_its_streams_back(cli, passing):
    bot(on_import="sys.stdout = sys.stderr = io.StringIO(); 1 / 0")
    before = sys.stdout, sys.stderr
    assert "ZeroDivisionError" in cli(*passing("run")).err
    assert (sys.stdout, sys.stderr) == before


@needs_full_disk
@pytest.mark.parametrize("command", [*COMMANDS, "--help", "run --help", "schema", "demo -l"])
def test_standard_output_on_a_full_disk_is_a_plain_error(passing, command):
    arguments = passing(command) if command in COMMANDS else command.split()
    with Path("/dev/full").open("w") as full:
        finished = subprocess.run([*CALLSHEET, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (finished.returncode, finished.stderr.splitlines()[-1]) == (
        3,
        "error: cannot write: No space left on device",
    )
    assert "Traceback" not in finished.stderr


@needs_full_disk
def test_with_standard_error_full_too_the_results_are_saved_and_the_code_holds(passing):
    with Path("/dev/full").open("w") as full:
        codes = [
            subprocess.run([*CALLSHEET, *arguments], stdout=full, stderr=full).returncode
            for arguments in (passing("run"), ["run", "gone.yaml", "-t", "0"])
        ]
    assert (codes, callsheet.read_results("test_results.json").complete) == ([3, 2], True)


@pytest.mark.parametrize("command", ["run", "atom test"])
def test_a_closed_standard_output_is_no_crash(passing, command):
    finished = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *CALLSHEET, *passing(command)])
    assert finished.returncode == 0
