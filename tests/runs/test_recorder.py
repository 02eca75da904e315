"""Every command that tests something is recorded in the same way."""

import json
import signal
import subprocess
import sys

import pytest

import callsheet
from tests.atoms.project import atom_source
from tests.waiting import wait_until

PYTHON = [sys.executable, "-m", "callsheet"]


def saved(folder):
    return json.loads((folder / "out.json").read_text())


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_interrupts_an_atom_that_is_running(tmp_path, stop):
    bundle = tmp_path / "integrations" / "atoms" / "demo"
    bundle.mkdir(parents=True)
    body = f"Path({str(tmp_path / 'began')!r}).touch()\ntime.sleep(60)\nreturn {{}}"
    (bundle / "demo_go.py").write_text(atom_source(body, above="import time\nfrom pathlib import Path\n"))
    command = [*PYTHON, "atom", "run", "--bundle", "demo", "--atom", "demo_go", "-o", "out.json"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        wait_until((tmp_path / "began").exists)
        process.send_signal(stop)
    assert process.returncode == 130
    assert (saved(tmp_path)["interrupted"], saved(tmp_path)["complete"]) == (True, False)


def test_a_service_that_passed_survives_a_kill(tmp_path):
    (tmp_path / "callsheet.toml").write_text(
        '[services.quick]\npath = "."\ntest = "true"\n'
        '[services.slow]\npath = "."\ntest = "touch began; while [ ! -e over ]; do sleep 0.05; done"\n'
    )
    with subprocess.Popen([*PYTHON, "test", "--all", "-o", "out.json"], cwd=tmp_path) as process:
        wait_until(lambda: (tmp_path / "began").exists() and saved(tmp_path)["test_results"])
        process.kill()
    (tmp_path / "over").touch()
    results = saved(tmp_path)
    assert [(each["suite"], each["outcome"]) for each in results["test_results"]] == [("quick", "pass")]
    assert [key[0] for key in results["pending"]] == ["slow"]
    (journal,) = (tmp_path / ".callsheet" / "journals").iterdir()
    assert '"quick"' in journal.read_text()


def test_another_command_leaves_a_runs_journal_alone(cli, model, tmp_path):
    (tmp_path / "suite.yaml").write_text("- {utterance: hi, reply: hello}")
    (tmp_path / "callsheet.toml").write_text('[services.quick]\npath = "."\ntest = "true"\n')
    assistant = model("hello")
    run = ("run", "suite.yaml", "-t", "0", "--target", assistant.target)
    assert [cli(*run).code, cli("test", "quick").code, cli(*run, "--resume").code] == [0, 0, 0]
    assert len(assistant.requests) == 1


def test_a_secret_is_masked_for_one_run_only(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "suite.yaml").write_text("- {utterance: hi, reply: {contains: sunny}}")
    target = model("The weather is sunny.").target

    def reply():
        return callsheet.run("suite.yaml", target=target).results[0].detail.shown.transcript.turns[0].reply

    monkeypatch.setenv("OPENAI_API_KEY", "weather")
    assert reply() == "The *** is sunny."
    monkeypatch.delenv("OPENAI_API_KEY")
    assert reply() == "The weather is sunny."


def test_the_library_keeps_notices_and_prints_nothing(tmp_path, monkeypatch, capfd, cli):
    bundle = tmp_path / "atoms" / "demo"
    bundle.mkdir(parents=True)
    (bundle / "demo_go.py").write_text(atom_source())
    (bundle / "demo_bad.py").write_text("def demo_bad(:")
    (tmp_path / "suite.yaml").write_text("execute: atoms:atoms\ncases: [{utterance: hi, reply: hello}]")

    run = callsheet.run("suite.yaml", target=lambda messages: "hello")

    assert capfd.readouterr() == ("", "")
    assert ["demo/demo_bad is not offered" in each for each in run.provenance.notices] == [True]
