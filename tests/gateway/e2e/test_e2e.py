import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from callsheet.gateway.e2e import driver
from callsheet.gateway.e2e.scenarios import SCENARIOS
from callsheet_sample.gateway import cron
from callsheet_sample.gateway.store import Store
from tests.gateway.servers import EXAMPLES, TOKEN

NO_SCHEDULER = '[gateway.jobs]\nlist = "no-such-scheduler list"\n'


@pytest.fixture
def e2e(cli):
    """Never with the default scheduler, which on a developer's machine may be a real one."""
    Path("callsheet.toml").write_text(NO_SCHEDULER)

    def run(url, *flags, only=None):
        skip = ("--skip", ",".join(str(n) for n in range(1, 13) if n not in only)) if only else ()
        return cli("e2e", "--url", url, "--token", TOKEN, *skip, *flags)

    return run


@pytest.fixture
def sample_scheduler(e2e):
    shutil.copy(EXAMPLES / "callsheet.toml", "callsheet.toml")


def labelled(finished, label):
    return [int(line.split()[1]) for line in finished.out.splitlines() if line.startswith(label)]


def stored(data, table, column="name"):
    with closing(sqlite3.connect(data / "gateway.db")) as database:
        return sorted(value for (value,) in database.execute(f"SELECT {column} FROM {table}"))


def start_and_wait_for_job(url, data):
    """A real driver, stopped with a channel and a job of its own in place."""
    config = Path("callsheet.toml")
    original = config.read_text()
    quicker = original.replace("callsheet sample gateway", f"{sys.executable} -m callsheet_sample.gateway")
    config.write_text(quicker.replace("{when}", "1h"))
    command = [sys.executable, "-m", "callsheet", "e2e", "--url", url, "--token", TOKEN, "-o", "out.json"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while not any(name.startswith("e2e-schedule") for name in stored(data, "jobs")):
        assert process.poll() is None
        time.sleep(0.05)
    config.write_text(original)
    return process


@pytest.mark.usefixtures("sample_scheduler")
def test_the_sample_gives_10_pass_and_2_partial_and_nothing_stays_even_after_a_kill(
    e2e, gateway, probe, tmp_path
):
    url = gateway(data=(data := tmp_path / "data"))
    mine = ["E2E-loud", "my e2e-notes", "not-e2e-mine"]
    for name in mine:
        probe(url, "--channel-create", name)
        cron.main(["create", "1h", "e2e-prompt", "--name", name, "--url", url])
    with start_and_wait_for_job(url, data) as killed:
        killed.kill()
    assert json.loads(Path("out.json").read_text())["complete"] is False

    finished = e2e(url, "-o", "out.json", "--junit", "junit.xml")

    assert (finished.code, "10 PASS, 2 PARTIAL, 0 SKIP, 0 FAIL" in finished.out) == (0, True), finished.text
    assert labelled(finished, "PARTIAL") == [11, 12]
    assert finished.out.count("check by hand: ") == 2
    assert "removed what an earlier run left: e2e-schedule-" in finished.err
    assert stored(data, "channels") == sorted(["General", *mine])
    assert stored(data, "jobs") == mine
    assert stored(data, "messages", "text") == stored(data, "media") == list((data / "media").iterdir()) == []
    entries = json.loads(Path("out.json").read_text())["test_results"]
    assert [(entry["test_number"], entry["outcome"]) for entry in entries] == [(n, "pass") for n in range(12)]
    assert [[each["severity"] for each in entry["findings"]] for entry in entries] == [[]] * 10 + [
        ["warning"]
    ] * 2
    junit = ElementTree.parse("junit.xml").getroot()
    assert (junit.get("tests"), junit.get("failures"), junit.get("errors")) == ("12", "0", "0")


@pytest.mark.usefixtures("sample_scheduler")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_cleans_up_and_keeps_its_results(gateway, tmp_path, stop):
    with start_and_wait_for_job(gateway(data=(data := tmp_path / "data")), data) as process:
        process.send_signal(stop)
    assert process.returncode == 130
    assert (stored(data, "channels"), stored(data, "jobs")) == (["General"], [])
    results = json.loads(Path("out.json").read_text())
    assert (results["complete"], len(results["test_results"])) == (False, 6)


@pytest.mark.parametrize(
    ("fault", "failing"),
    [
        ("any-token", [1]),
        ("no-updates", [2]),
        ("early-receipt", [2]),
        ("empty-status", [2]),
        ("no-tool-end", [4]),
        ("refuses-create", [6]),
        ("refuses-delete", [6]),
        ("damages-upload", [9]),
        ("damages-download", [10]),
        ("refuses-push", [11]),
        ("repeats-sync", [12]),
        ("drops-hello", [1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12]),
    ],
)
def test_a_fault_fails_its_own_scenario_and_no_other(e2e, gateway, fault, failing):
    finished = e2e(gateway("--fault", fault))
    assert (finished.code, labelled(finished, "FAIL")) == (1, failing), finished.text
    assert ("channels left behind" in finished.err) == (fault == "refuses-delete")


@pytest.mark.parametrize(("fault", "number"), [("empty-search", 8), ("never-finishes", 12)])
def test_what_never_comes_fails(e2e, gateway, hurried, tmp_path, fault, number):
    url = gateway("--fault", fault, data=(data := tmp_path / "data"))
    assert labelled(e2e(url, *hurried(), only=[number]), "FAIL") == [number]
    assert stored(data, "channels") == ["General"]


@pytest.mark.parametrize(
    ("flags", "feature", "number", "label"),
    [
        (("--fault", "no-reasoning"), "reasoning", 3, "SKIP"),
        (("--fault", "no-commentary"), "commentary", 5, "SKIP"),
        (("--legacy",), "read-receipt", 2, "PASS"),
        (("--legacy",), "status", 2, "PASS"),
    ],
)
def test_expects_turns_a_skip_into_a_failure(e2e, gateway, flags, feature, number, label):
    url = gateway(*flags)
    lenient = e2e(url, only=[1, number])
    assert (lenient.code, number in labelled(lenient, label)) == (0, True)
    Path("callsheet.toml").write_text(f'[gateway]\nexpects = ["{feature}"]\n{NO_SCHEDULER}')
    assert labelled(e2e(url, only=[1, number]), "FAIL") == [number]


def test_a_slow_answer_is_waited_for_while_disconnected(e2e, gateway):
    assert labelled(e2e(gateway("--delay", "0.3"), only=[12]), "PARTIAL") == [12]


def test_an_outage_fails_and_skipping_everything_is_5(e2e, dead_port):
    url = f"ws://127.0.0.1:{dead_port}/ws"
    finished = e2e(url, "-o", "out.json")
    assert (finished.code, labelled(finished, "SKIP")) == (1, [7])
    assert json.loads(Path("out.json").read_text())["test_results"][0]["layer"] == "transport"
    assert e2e(url, "--skip", "1,2, 3", "tools", *range(5, 13)).code == 5


def test_a_crash_or_a_hang_does_not_stop_the_rest(e2e, gateway, monkeypatch):
    async def crash(stage):
        raise KeyError("oops")

    async def hang(stage):
        monkeypatch.setattr(driver, "_WAITS_PER_SCENARIO", 1)  # For those that follow.
        await driver.asyncio.Event().wait()

    first, second, *rest = SCENARIOS
    monkeypatch.setattr(driver, "SCENARIOS", (replace(first, play=crash), replace(second, play=hang), *rest))
    monkeypatch.setattr(driver, "_WAITS_PER_SCENARIO", 0.005)
    finished = e2e(gateway(), "--timeout", 20, only=[1, 2, 6])
    assert (labelled(finished, "FAIL"), labelled(finished, "PASS")) == ([1, 2], [6])
    assert "crashed: KeyError" in finished.out
    assert "did not end within 0.1 s" in finished.out


@pytest.mark.parametrize("key", ["tools", "4"])
def test_a_prompt_can_be_replaced(e2e, gateway, key):
    Path("callsheet.toml").write_text(f'[gateway.prompts]\n{key} = "hello"\n{NO_SCHEDULER}')
    finished = e2e(gateway(), "-o", "out.json", only=[4])
    assert labelled(finished, "FAIL") == [4]
    assert "^ no tool.start came" in finished.out
    assert TOKEN not in finished.text + Path("out.json").read_text()


@pytest.mark.parametrize(
    ("config", "flags", "said"),
    [
        ("", ("--skip", "13"), 'no scenario "13"'),
        ('prompts = {tool = "x"}', (), 'did you mean "tools"'),
        ('prompts = {auth = "x"}', (), "takes a prompt"),
        ('prompts = {tools = " "}', (), "is empty"),
        ('jobs = {create = "x {nmae}"}', (), 'did you mean "name"'),
        ('jobs = {create = "x"}', (), "must use {name}"),
        ('jobs = {remove = "x --all"}', (), "must use {id} or {name}"),
        ('jobs = {list = "x \'"}', (), "no closing quotation"),
        ("jobs = {list = []}", (), "is empty"),
        ('jobs = {pattern = "("}', (), "jobs.pattern"),
        ('jobs = {pattern = "x"}', (), "needs a group"),
    ],
)
def test_bad_settings_are_2(e2e, dead_port, config, flags, said):
    Path("callsheet.toml").write_text(f"[gateway]\n{config}\n")
    finished = e2e(f"ws://127.0.0.1:{dead_port}/ws", *flags)
    assert (finished.code, said in finished.err) == (2, True), finished.text


def test_a_second_driver_waits_for_the_first():
    events, is_waiting = [], threading.Event()

    def second():
        with driver.only_driver(lambda _: is_waiting.set()):
            events.append("second")

    with driver.only_driver(print):
        (thread := threading.Thread(target=second)).start()
        assert is_waiting.wait(30)
        events.append("first")
    thread.join()
    assert events == ["first", "second"]


@pytest.mark.parametrize(
    ("create", "listing", "said"),
    [
        ("echo Failed to create {name}", "true", "its create command said: Failed to create e2e-"),
        ("sh -c 'echo $0 > jobs' {name}", "cat jobs", "is the scheduler running?"),
        ("sh -c 'echo job=$0 > jobs' {name}", "cat jobs", "set jobs.pattern"),
        ("false {name}", "true", "create command exited with 1"),
    ],
)
def test_a_job_that_does_not_land_fails_with_the_likely_cause(e2e, gateway, hurried, create, listing, said):
    Path("jobs").touch()
    Path("callsheet.toml").write_text(
        f'[gateway.jobs]\ncreate = "{create}"\nlist = "{listing}"\nremove = "true {{id}}"'
    )
    finished = e2e(gateway(), *hurried(17), only=[7])
    assert (labelled(finished, "FAIL"), said in finished.out) == ([7], True), finished.text
    assert ("jobs left behind" in finished.err) == ("running" in said)


def storing_twice(append):
    return lambda store, *message: (append(store, *message), append(store, *message))[0]


@pytest.mark.parametrize(
    ("method", "broken", "number", "said"),
    [
        ("channels", lambda _: lambda store: [], 6, "is not listed"),
        ("delete_channel", lambda _: lambda store, chat_id: None, 6, "is still listed"),
        (
            "create_channel",
            lambda _: lambda store, name: {"chat_id": "main", "name": name},
            6,
            "default chat",
        ),
        ("append", storing_twice, 12, "more than once"),
    ],
)
def test_a_gateway_that_only_says_it_worked_fails(e2e, gateway, monkeypatch, method, broken, number, said):
    monkeypatch.setattr(Store, method, broken(getattr(Store, method)))
    finished = e2e(gateway(), only=[number])
    assert (labelled(finished, "FAIL"), said in finished.out) == ([number], True), finished.text
