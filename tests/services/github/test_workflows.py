import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

EXAMPLE = Path(__file__).parents[3] / "examples" / "stack"
WORKFLOWS = {
    path.stem: yaml.safe_load(path.read_text()) for path in (EXAMPLE / ".github/workflows").glob("*.yml")
}
ON = True  # What YAML 1.1 makes of the key `on`.


def steps(workflow):
    return [step for job in workflow["jobs"].values() for step in job.get("steps", ())]


def run_step(workflow, folder, *, exit_code=0, **env):
    """Run the "Run the lane" step as GitHub does, with a `callsheet` that only notes its arguments."""
    program = folder / "callsheet"
    program.write_text(f"#!/bin/sh\nprintf '%s\\0' \"$@\" > arguments\nexit {exit_code}\n")
    program.chmod(0o755)
    (script,) = (step["run"] for step in steps(WORKFLOWS[workflow]) if step.get("name") == "Run the lane")
    env["PATH"] = os.pathsep.join((str(folder), str(Path(sys.executable).parent), os.environ["PATH"]))
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=env, capture_output=True, text=True
    )


def arguments(folder):
    return (folder / "arguments").read_text().split("\0")[:-1]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_them(tmp_path):
    """In a repository of their own, so that it checks the calls to lane.yml too."""
    shutil.copytree(EXAMPLE / ".github", tmp_path / ".github")
    (tmp_path / ".git").mkdir()
    newer_than_actionlint = 'unexpected key "queue" for "concurrency"'
    command = ["actionlint", "-verbose", "-ignore", newer_than_actionlint]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert f"Found 0 errors in {len(WORKFLOWS)} files" in done.stderr


def test_a_third_side_of_a_feature_does_not_cancel_the_second():
    concurrency = WORKFLOWS["cross-repo"]["concurrency"]
    assert (concurrency["queue"], concurrency.get("cancel-in-progress", False)) == ("max", False)


def test_a_forks_pull_request_gets_a_warning_from_a_job_that_needs_no_variable():
    jobs = WORKFLOWS["trigger"]["jobs"]
    condition = "github.event.pull_request.head.repo.full_name {} github.repository"
    assert {name: job["if"] for name, job in jobs.items()} == {
        "dispatch": condition.format("=="),
        "fork": condition.format("!="),
    }
    (step,) = jobs["fork"]["steps"]
    said = subprocess.check_output(["bash", "-euc", step["run"]], text=True)
    assert (said.startswith("::warning::"), "vars." in str(step)) == (True, False)


def test_the_job_that_runs_a_lane_installs_the_broker_and_its_client():
    scripts = " ".join(step.get("run", "") for step in WORKFLOWS["lane"]["jobs"]["run"]["steps"])
    assert ("mosquitto" in scripts, "paho-mqtt" in scripts) == (True, True)


def test_no_expression_is_pasted_into_a_script():
    scripts = [step["run"] for workflow in WORKFLOWS.values() for step in steps(workflow) if "run" in step]
    assert scripts
    assert [script for script in scripts if "${{" in script] == []


def test_the_job_that_runs_a_pull_requests_code_has_no_secret():
    assert "secrets." not in str(WORKFLOWS["lane"]["jobs"]["run"])


def test_they_agree_with_the_dispatcher_and_the_example():
    config = tomllib.loads((EXAMPLE / "callsheet.toml").read_text())
    receivers = {name: each for name, each in WORKFLOWS.items() if "repository_dispatch" in each[ON]}
    assert {name: each[ON]["repository_dispatch"]["types"] for name, each in receivers.items()} == {
        "fast": ["pr-integration"],
        "from-source": ["from-source-integration"],
        "cross-repo": ["cross-repo-integration"],
    }
    assert {each["jobs"]["lane"]["with"]["lane"] for each in receivers.values()} <= config["lanes"].keys()
    faked = config["lanes"]["fast"]["fakes"]
    assert str(faked).replace("'", '"') in receivers["fast"]["jobs"]["lane"]["with"]["source"]
    assert receivers["from-source"][ON]["workflow_dispatch"]["inputs"]["service"]["options"] == faked
    assert "edited" in WORKFLOWS["trigger"][ON]["pull_request"]["types"]


def test_a_ref_reaches_callsheet_as_one_word_of_text(tmp_path):
    done = run_step(
        "lane", tmp_path, LANE="fast", SOURCE="auth@$(touch${IFS}ran)", LINKED_PRS='{"tts": "a b\\nc"}'
    )
    assert (done.returncode, (tmp_path / "ran").exists()) == (0, False)
    assert arguments(tmp_path)[:5] == [
        "lane",
        "run",
        "fast",
        "--from-source=auth@$(touch${IFS}ran)",
        "--from-source=tts@a b\nc",
    ]


@pytest.mark.parametrize(
    ("linked", "said"),
    [
        ('{"tts": "-x"}', "not a valid git ref"),
        ('{"--help": "main"}', "unknown service"),
        ('{"tts": "a\\u0000-h"}', "not a valid git ref"),
    ],
)
def test_the_receiver_checks_slugs_and_refs_again(cli, tmp_path, linked, said):
    shutil.copy(EXAMPLE / "callsheet.toml", tmp_path)
    run_step("lane", tmp_path, LANE="from-source", SOURCE="auth@main", LINKED_PRS=linked)
    done = cli(*arguments(tmp_path))
    assert (done.code, said in done.err) == (2, True)


@pytest.mark.parametrize("linked", ["", "[]", '{"tts": 1}'])
def test_linked_prs_of_the_wrong_shape_fails_the_step(tmp_path, linked):
    assert run_step("lane", tmp_path, LANE="fast", SOURCE="", LINKED_PRS=linked).returncode == 1
    assert not (tmp_path / "arguments").exists()


@pytest.mark.parametrize(
    ("lane_code", "step_code", "warns"), [(0, 0, False), (1, 1, False), (3, 3, False), (5, 0, True)]
)
def test_the_behavior_lane_warns_when_it_cannot_run(tmp_path, lane_code, step_code, warns):
    done = run_step("behavior", tmp_path, exit_code=lane_code)
    assert (done.returncode, "::warning::" in done.stdout) == (step_code, warns)
