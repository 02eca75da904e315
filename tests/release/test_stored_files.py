"""What the first release stored still opens whole, and can still be used. v1/README.md describes the files.

These tests use the command line and the public API alone, so that they hold however the inside changes.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest

import callsheet

V1 = Path(__file__).with_name("v1")
EXIT_CODES = {
    "run/results.json": 3,
    "run/plain.json": 1,
    "run/interrupted.json": 130,
    "spoken/results.json": 1,
    "atoms/results.json": 1,
    "atoms/executed.json": 0,
    "gateway/results.json": 1,
    "stack/test.json": 1,
    "stack/lane.json": 1,
}
ASSISTANT = ("--target", "python:v1_assistant:respond")
POLICY = ("--min-pass-rate", "80", "--allow-skips", "--budget", "120")
FULL_SUITE = ("suite.yaml", *ASSISTANT, "--judge", "python:v1_assistant:judge", *POLICY)
PLAIN_SUITE = ("plain.yaml", "--tools", "tools.yaml", *ASSISTANT)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """`project("run")` copies that stored project into the working folder of `cli`."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("NEXUS_SECRET", "dummy-passphrase")

    def copy(name):
        shutil.copytree(V1 / name, tmp_path, dirs_exist_ok=True)
        if (tmp_path / "state").is_dir():
            (tmp_path / "state").rename(tmp_path / ".callsheet")

    yield copy
    for name in ("v1_assistant", "v1_house"):
        sys.modules.pop(name, None)


def load(path):
    return json.loads(Path(path).read_bytes())


def assert_keeps(stored, now, place=""):
    """All that was stored is still there. A map may have gained keys."""
    if isinstance(stored, dict) and isinstance(now, dict):
        if now.get("type") == "atom":  # The release spelled out this default, which a writer may leave out.
            now = {"contract": "auth-info"} | now
        for key, value in stored.items():
            assert key in now, f"{place}.{key} is lost"
            assert_keeps(value, now[key], f"{place}.{key}")
    elif isinstance(stored, list) and isinstance(now, list):
        assert len(now) == len(stored), place
        for index, pair in enumerate(zip(stored, now, strict=True)):
            assert_keeps(*pair, f"{place}[{index}]")
    else:
        assert now == stored, place


def as_data(value):
    return json.loads(msgspec.json.encode(value))


def verdicts(path):
    return [
        (each["id"], each.get("condition"), each["outcome"], each["layer"], each["detail"]["sent_hash"])
        for each in load(path)["test_results"]
    ]


def asked():
    return Path("asked.txt").read_text(encoding="utf-8").splitlines()


def restore_journal(name):
    """Put it where the release would have left it for `-o NAME.json` in this folder."""
    results = json.dumps(str(Path(f"{name}.json").resolve()), ensure_ascii=False)
    journal = Path(".callsheet/journals", f"{blake2b(results.encode(), digest_size=8).hexdigest()}.jsonl")
    journal.parent.mkdir(parents=True)
    shutil.copy(f"{name}.journal.jsonl", journal)


@pytest.mark.parametrize("name", EXIT_CODES)
def test_read_results_gives_every_stored_field(name):
    stored, run = load(V1 / name), callsheet.read_results(V1 / name)
    for key in ("kind", "complete", "interrupted", "pending", "policy", "provenance"):
        assert_keeps(stored[key], as_data(getattr(run, key)), key)
    for entry, result in zip(stored["test_results"], run.results, strict=True):
        assert (result.key.suite, result.key.id) == (entry["suite"], entry["id"])
        assert (result.key.target, result.key.condition) == (entry["target"], entry.get("condition", ""))
        assert (result.number, result.seconds) == (entry["test_number"], entry["response_time_seconds"])
        labels = ("outcome", "layer", "category", "description", "critical", "skip_reason", "skip_requested")
        for key in entry.keys() & {*labels, "findings", "detail"}:
            assert_keeps(entry[key], as_data(getattr(result, key)), f"{entry['id']}.{key}")
        if briefing := entry["detail"].get("case", {}).get("briefing"):
            assert_keeps(stored["briefings"][briefing["id"]], as_data(result.detail.case.briefing))
    assert callsheet.exit_code(run) == EXIT_CODES[name]


@pytest.mark.parametrize("name", EXIT_CODES)
def test_report_writes_a_results_file_again_with_nothing_lost(cli, name):
    assert cli("report", V1 / name, "-o", "again.json").code == EXIT_CODES[name]
    stored = load(V1 / name)
    del stored["format_version"]
    del stored["summary"]["test_run_timestamp"]  # It is in the reader's time zone.
    assert_keeps(stored, load("again.json"))


@pytest.mark.parametrize("name", EXIT_CODES)
def test_reports_are_made_from_a_results_file(cli, name):
    finished = cli("report", V1 / name, "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
    assert finished.code == EXIT_CODES[name]
    entries = load(V1 / name)["test_results"]
    failed = [each["id"] for each in entries if each["outcome"] == "fail"]
    assert len(ElementTree.parse("r.xml").findall(".//failure")) == len(failed)
    page, summary = (Path(each).read_text(encoding="utf-8") for each in ("r.html", "r.md"))
    assert [each["id"] for each in entries if each["id"] not in page] == []
    assert [each for each in failed if each not in summary.replace("\\", "")] == []


@pytest.mark.parametrize(
    ("folder", "saved", "arguments"),
    [
        ("run", "results.json", ("suite.yaml", *POLICY)),
        ("run", "plain.json", ("plain.yaml", "--tools", "tools.yaml")),
        ("spoken", "results.json", ("suite.yaml",)),
    ],
)
def test_a_replay_gives_the_stored_verdicts_and_hashes(cli, project, folder, saved, arguments):
    project(folder)
    finished = cli("run", *arguments, "--replay", saved, "-o", "again.json")
    assert verdicts("again.json") == verdicts(saved)
    assert finished.code == EXIT_CODES[f"{folder}/{saved}"]


def test_a_replay_is_stale_for_the_case_that_changed(cli, project):
    project("run")
    suite = Path("suite.yaml")
    suite.write_bytes(suite.read_bytes().replace(b"sky: clear", b"sky: grey"))
    cli("run", suite, "--replay", "results.json", "-o", "again.json")
    results = callsheet.read_results("again.json").results
    stale = [each.key.id for each in results if each.blamed and each.blamed.rule == "stale-replay"]
    assert stale == ["scripted-result"]


def test_the_stored_suite_runs_as_it_did_and_compares_with_its_results(cli, project):
    project("run")
    cli("run", *FULL_SUITE, "-o", "new.json")
    assert verdicts("new.json") == verdicts("results.json")
    finished = cli("compare", "results.json", "new.json")
    assert (finished.code, "Regressed" in finished.out) == (3, False)  # For the error that both hold.


def test_compare_finds_a_regression_since_a_stored_run(cli, project):
    project("run")
    suite = Path("plain.yaml")
    suite.write_bytes(suite.read_bytes().replace(b"seconds: 300", b"seconds: 60"))
    cli("run", *PLAIN_SUITE, "-o", "new.json")
    finished = cli("compare", "plain.json", "new.json")
    assert finished.code == 1
    assert "first" in finished.out


@pytest.mark.parametrize("name", [name for name in EXIT_CODES if name != "run/interrupted.json"])
def test_a_stored_run_compares_with_its_rewritten_copy(cli, name):
    cli("report", V1 / name, "-o", "again.json")
    finished = cli("compare", V1 / name, "again.json")
    assert "0 cases worse, 0 better" in finished.out
    assert finished.code == (3 if name == "run/results.json" else 0)  # That one holds an error.


@pytest.mark.parametrize(
    ("name", "cases", "caught", "total"),
    [("run/results.json", 11, 70, 107), ("spoken/results.json", 2, 5, 11)],
)
def test_a_stored_run_is_audited(cli, name, cases, caught, total):
    assert cli("audit", V1 / name, "-o", "audit.json").code == 0
    assert_keeps({"cases": cases, "caught": caught, "total": total}, load("audit.json"))


def test_an_interrupted_run_resumes_from_its_journal(cli, project):
    project("run")
    restore_journal("interrupted")
    kept = load("interrupted.json")["test_results"]
    finished = cli("run", *PLAIN_SUITE, "-j", "1", "-o", "interrupted.json", "--resume")
    assert finished.code == 1, finished.text
    assert asked() == ["how are you", "switch a lamp on"]
    assert verdicts("interrupted.json") == verdicts("plain.json")
    assert_keeps({"complete": True, "briefings": load("plain.json")["briefings"]}, load("interrupted.json"))
    assert_keeps(kept, load("interrupted.json")["test_results"][:2])


def test_a_finished_run_resumes_with_only_its_error(cli, project):
    project("run")
    restore_journal("results")
    *kept, _ = load("results.json")["test_results"]
    finished = cli("run", *FULL_SUITE, "-o", "results.json", "--resume")
    assert finished.code == 3, finished.text
    assert asked() == ["crash"]
    assert_keeps(kept, load("results.json")["test_results"][:-1])


def resume_at(cli, address, model):
    return cli("run", "suite.yaml", "--target", address, "--model", model, "-o", "results.json", "--resume")


def test_a_run_resumes_although_its_targets_name_now_hides_more(cli, project):
    project("address")
    restore_journal("results")
    address = "openai:http://dummy-token-1234@127.0.0.1:8977/v1?sig=dummy-signature&key=dummy-key-5678"
    assert "the plan has changed" in resume_at(cli, address, "large").text
    finished = resume_at(cli, address, "small")
    assert finished.code == 0, finished.text
    assert "Nothing ran" in finished.text
    (result,) = load("results.json")["test_results"]
    assert result["target"] == "openai:http://***@127.0.0.1:8977/v1?sig=***&key=*** (small)"
    written = [Path("results.json"), *Path(".callsheet").rglob("*.json*")]
    assert [path for path in written if "dummy-" in path.read_text()] == []


def test_last_outcomes_pick_the_failed_cases_and_keep_the_rest(cli, project):
    project("run")
    cli("run", *FULL_SUITE, "--failed", "-o", "failed.json")
    assert [each["id"] for each in load("failed.json")["test_results"]] == ["wrong-argument", "outage"]
    stored = load(V1 / "run/state/last_outcomes.json")
    assert_keeps(stored["suites"], load(".callsheet/last_outcomes.json")["suites"])


def test_a_gateway_recording_replays_every_frame(cli):
    recording = V1 / "gateway/frames.jsonl"
    _, *frames, _ = map(json.loads, recording.read_bytes().splitlines())
    finished = cli("probe", "--replay", recording, "--json")
    assert finished.code == 0
    assert_keeps(frames, [json.loads(line) for line in finished.out.splitlines()])
    assert "start, 5 updates, stop" in finished.err


def test_a_gateway_recording_is_judged_by_other_assertions(cli):
    assert cli("probe", "--replay", V1 / "gateway/frames.jsonl", "--assert-tools").code == 12


def standings(cli):
    atoms = json.loads(cli("atom", "list", "--bundle", "notes", "--json").out)["atoms"]
    return {each["id"]: (each["stage"], each["basis"], each["streak"], each["runs"]) for each in atoms}


def recorded_runs():
    with closing(sqlite3.connect(".callsheet/atoms.sqlite")) as database:
        query = "SELECT file, fingerprint, at, succeeded, stage, evidence FROM runs ORDER BY rowid"
        return database.execute(query).fetchall()


def test_the_atom_database_gives_each_standing(cli, project):
    project("atoms")
    assert standings(cli) == {
        "notes/notes_count": ("verified", "earned", 1, 2),
        "notes/notes_list": ("golden", "earned", 5, 5),
        "notes/notes_undocumented": ("candidate", "declared", 0, 0),
    }


def test_the_atom_database_counts_on_and_keeps_its_runs(cli, project):
    project("atoms")
    before = recorded_runs()
    assert cli("atom", "run", "--bundle", "notes", "--atom", "notes_list").code == 0
    assert standings(cli)["notes/notes_list"] == ("golden", "earned", 6, 6)
    assert (len(before), recorded_runs()[:-1]) == (7, before)


def test_stored_connections_keep_their_ids_when_another_is_added(cli, project):
    project("atoms")
    assert cli("nexus", "register", "other", "--api-key", "another-dummy-key").code == 0
    rows = [line.split() for line in cli("nexus", "list").out.splitlines()]
    assert ["calendar", "oauth2", "34a5df67-e827-43d3-9758-21c113ab6696"] in rows
    assert ["mail", "basic_auth", "1f8722db-89c5-4447-99a2-d6662c078692"] in rows
    assert ["notes", "api_key", "4ba469c3-c2db-47ca-a24a-29136a225072"] in rows


@pytest.mark.parametrize(
    ("bundle", "atom", "arguments", "credentials"),
    [
        ("notes", "notes_count", '{"text": "milk"}', {"key_backwards": "dummy-api-key"}),
        ("mail", "mail_whoami", "{}", {"username": "dummy-user", "password": "dummy-password"}),
        (
            "calendar",
            "calendar_whoami",
            "{}",
            {
                "client_id": "dummy-client",
                "client_secret": "dummy-client-secret",
                "access_token": "dummy-token",
            },
        ),
    ],
)
def test_stored_credentials_reach_an_atom(cli, project, bundle, atom, arguments, credentials):
    project("atoms")
    assert (
        cli("atom", "run", "--bundle", bundle, "--atom", atom, "--args", arguments, "-o", "ran.json").code
        == 0
    )
    [result] = callsheet.read_results("ran.json").results
    # The atoms give them backwards, since outputs hide them as they stand.
    assert {key: result.detail.output[key][::-1] for key in credentials} == credentials


def test_the_case_catalog_agrees_with_its_tests(cli, project):
    project("stack")
    assert cli("lane", "catalog", "--check").code == 0
    assert cli("lane", "catalog", "--write").code == 0
    assert_keeps(
        load(V1 / "stack/tests/CASE_CATALOG.json")["cases"], load("tests/CASE_CATALOG.json")["cases"]
    )


def test_the_case_catalog_misses_a_case_that_is_gone(cli, project):
    project("stack")
    tests = Path("tests/test_smoke.py")
    tests.write_bytes(tests.read_bytes().replace(b'@pytest.mark.qa_case("CASE-002")', b""))
    finished = cli("lane", "catalog", "--check")
    assert finished.code == 1
    assert "CASE-002" in finished.text
