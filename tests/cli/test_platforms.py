"""Machines that lack what Linux has. Each is imitated by taking that away from a real process."""

import os
import subprocess
import sys
from importlib.metadata import requires

import pytest

AS_ON_WINDOWS = """
import os, signal, sys
del os.killpg, os.setsid, os.getpgid, signal.SIGHUP
from callsheet.cli import program
sys.exit(program())
"""
SERVICES = '[services.a]\ntest = "touch ran"\n[lanes.a]\nrun = "touch ran"'


def python(folder, *args, **env):
    command = [sys.executable, *args]
    return subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)


def test_a_suite_runs_without_process_groups_or_sighup(tmp_path, model):
    (tmp_path / "suite.yaml").write_text("- {utterance: hello, reply: {contains: hi}}")
    done = python(tmp_path, "-c", AS_ON_WINDOWS, "run", "suite.yaml", "--target", model("hi").target)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("command", ["lane run a", "test a"])
def test_what_needs_process_groups_refuses_before_it_starts_anything(tmp_path, command):
    (tmp_path / "callsheet.toml").write_text(SERVICES)
    done = python(tmp_path, "-c", AS_ON_WINDOWS, *command.split())
    assert (done.returncode, "needs Linux or macOS" in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "ran").exists()


def test_time_zones_come_with_the_core_install(tmp_path, model):
    assert [each for each in requires("callsheet") if each.startswith("tzdata") and "extra" not in each]
    (tmp_path / "local.yaml").write_text("- {utterance: a, reply: hi}")
    (tmp_path / "tokyo.yaml").write_text("timezone: Asia/Tokyo\ncases: [{utterance: b, reply: hi}]")
    run = ("-m", "callsheet", "run", "local.yaml", "tokyo.yaml", "--target", model("hi", "hi").target)
    done = python(tmp_path, *run, PYTHONTZPATH="")
    assert done.returncode == 0, done.stdout + done.stderr
