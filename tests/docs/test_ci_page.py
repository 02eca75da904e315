"""docs/how-to/ci.md: its commands run, and its workflow is valid and fails when the assistant does."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.docs.pages import ROOT, blocks, commands

PAGE = ROOT / "docs/how-to/ci.md"
WORKFLOW, START_STEP = blocks(PAGE, "yaml")
STEPS = yaml.safe_load(WORKFLOW)["jobs"]["suites"]["steps"]
COMMANDS = commands(PAGE)


def run_step(name, **variables):
    (script,) = (step["run"] for step in STEPS if step.get("name") == name)
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    env = os.environ | variables | {"PATH": path}
    return subprocess.run(["bash", "-e", "-c", script], env=env, capture_output=True, text=True)


def test_the_commands_pass_in_order(cli):
    finished = [cli(*command) for command in COMMANDS]
    assert {each.code for each in finished} == {0}, [each.text for each in finished]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflow_with_and_without_the_start_step():
    next_step = "      - name: Run the suites"
    start = "".join(f"      {line}\n" for line in START_STEP.splitlines())
    assert next_step in WORKFLOW
    for text in (WORKFLOW, WORKFLOW.replace(next_step, start + next_step)):
        done = subprocess.run(["actionlint", "-"], input=text, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(("answers", "code", "verdict"), [("rightly", 0, "Passed"), ("badly", 1, "Failed")])
def test_the_job_follows_the_assistant_and_leaves_its_reports(cli, sample_url, model, answers, code, verdict):
    cli("init")
    url = f"{sample_url}/v1" if answers == "rightly" else model("No.").url
    Path("callsheet.toml").write_text(blocks(PAGE, "toml")[0].replace("http://127.0.0.1:8080/v1", url))
    ran = run_step("Run the suites", ASSISTANT_KEY="key-for-the-test-1")
    assert ran.returncode == code, ran.stdout + ran.stderr
    assert run_step("Show the summary", GITHUB_STEP_SUMMARY="summary.md").returncode == 0
    assert verdict in Path("summary.md").read_text("utf-8")
    assert all(Path(name).is_file() for name in STEPS[-1]["with"]["path"].split())


def test_the_baseline_commands_fail_on_a_regression(cli):
    save, run = (command for command in COMMANDS if command[1:3] == ["--min-pass-rate", "0"])
    (compare,) = (command for command in COMMANDS if command[0] == "compare")
    cli("init")
    assert cli(*save).code == 0
    assert cli(*run, "--target", "sample:wrong-argument").code == 0
    assert cli(*compare).code == 1
