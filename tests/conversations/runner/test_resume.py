"""What `--resume` keeps, what it says, and which journals it takes."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest
from aiohttp import web
from msgspec.structs import asdict, replace

from callsheet import read_results
from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.plan import Plan
from callsheet.conversations.targets.registry import choose_targets
from callsheet.model.case import Case
from callsheet.support.config import load_config
from tests.scripted import run_suite

SUITE = "- {utterance: [one, two], reply: hello}"
TARGETS = """
[targets]
openai = {kind = "openai", url = "URL/v1", model = "m", options = {b = 1, a = 2}, headers = {A = "b"}}
jarvis = {kind = "jarvis", url = "URL", tts = "piper"}
home-assistant = {kind = "home-assistant", url = "URL", act = true}
gateway = {kind = "gateway", url = "ws://127.0.0.1:1/ws"}
python = {kind = "python", url = "bot:respond"}
http = {kind = "http", url = "URL", body = {q = "{utterance}"}, calls = {path = "steps"}}
sample = {kind = "sample"}
""".replace("URL", "http://127.0.0.1:1")
# What the first release's `resume_hash` gives for those targets, which are never contacted.
RELEASED_HASHES = {
    "openai": "814bc027a1182bb5",
    "jarvis": "c3208f647a0fb7a9",
    "home-assistant": "192c4699060871b6",
    "gateway": "1901307ed3841554",
    "python": "9753a09f983bbd96",
    "http": "b9407266f4b1f776",
    "sample": "e2600e047b12aa48",
}


@pytest.fixture
def target(tmp_path):
    (tmp_path / "callsheet.toml").write_text(TARGETS)
    return lambda name: choose_targets([name], load_config(tmp_path))[0]


def resume_hash(chosen, settings):
    targets = [replace(chosen, settings=settings)]
    return Plan(
        cases=[], targets=targets, conditions=[], options=RunOptions(), shard=None, hash="cases"
    ).resume_hash()


def with_new_field(struct, **given):
    """`struct` as a later release might define it."""
    fields = [("patience", float, 2.5), ("extras", dict, {})]
    later = msgspec.defstruct("Later", fields, bases=(type(struct),), kw_only=True)
    return later(**asdict(struct), **given)


@pytest.mark.parametrize("kind", RELEASED_HASHES)
def test_a_new_setting_changes_the_plan_only_once_it_is_set(target, kind):
    chosen, released = target(kind), RELEASED_HASHES[kind]
    assert resume_hash(chosen, chosen.settings) == released
    assert resume_hash(chosen, with_new_field(chosen.settings)) == released
    assert resume_hash(chosen, with_new_field(chosen.settings, patience=float("2.5"))) == released
    assert resume_hash(chosen, with_new_field(chosen.settings, patience=3)) != released


@pytest.mark.parametrize(("given", "is_same"), [({}, True), ({"patience": 3}, False)])
def test_so_does_a_new_field_within_a_setting(target, given, is_same):
    chosen = target("http")
    settings = replace(chosen.settings, calls=with_new_field(chosen.settings.calls, **given))
    assert (resume_hash(chosen, settings) == RELEASED_HASHES["http"]) == is_same


def test_a_kind_from_another_package_may_gain_settings_too(target):
    chosen = target("python")
    settings = replace(chosen.settings, kind="theirs")
    assert resume_hash(chosen, settings) == resume_hash(chosen, with_new_field(settings))
    assert resume_hash(chosen, settings) != resume_hash(chosen, replace(settings, url="other"))


def test_every_part_of_a_case_leaves_its_defaults_out_of_the_hash():
    found, waiting = set(), [msgspec.inspect.type_info(Case)]
    while waiting:
        part = waiting.pop()
        if isinstance(part, msgspec.inspect.StructType):
            if part.cls not in found:
                found.add(part.cls)
                waiting += [field.type for field in part.fields]
        elif isinstance(part, msgspec.inspect.Type):
            waiting += asdict(part).values()
        elif isinstance(part, tuple):
            waiting += part
    assert {"Case", "Tool", "ExpectedCall"} < {each.__name__ for each in found}
    assert [each.__name__ for each in found if not each.__struct_config__.omit_defaults] == []


@pytest.mark.parametrize(("answer", "code"), [("hello", 0), ("go away", 1)])
def test_after_a_finished_run_it_says_that_nothing_ran_and_keeps_the_date(cli, model, answer, code):
    server = model(answer)
    first = run_suite(cli, SUITE, "--target", server.target).results["provenance"]
    for _ in range(2):
        again = run_suite(cli, SUITE, "--target", server.target, "--resume", "--markdown", "out.md")
        now = again.results["provenance"]
        assert (again.code, len(server.requests)) == (code, 2)
        assert (now["started"], now["seconds"], len(now["notes"])) == (first["started"], first["seconds"], 1)
        assert "Nothing ran" in again.text
        assert "Nothing ran" in Path("out.md").read_text(encoding="utf-8")


def test_a_run_with_work_left_says_what_it_kept_and_from_when(cli, model):
    server = model("hello", web.Response(status=500), "hello")
    first = run_suite(cli, SUITE, "--target", server.target, "-j", "1")
    again = run_suite(cli, SUITE, "--target", server.target, "--resume")
    assert (again.code, "Nothing ran" in again.text, "1 result kept" in again.text) == (0, False, True)
    assert again.results["provenance"]["started"] == first.results["provenance"]["started"]


def test_a_run_that_keeps_nothing_is_a_new_one(cli, model):
    server = model(web.Response(status=500), web.Response(status=500), "hello")
    first = run_suite(cli, SUITE, "--target", server.target).results["provenance"]
    again = run_suite(cli, SUITE, "--target", server.target, "--resume").results["provenance"]
    assert (again["started"] != first["started"], "notes" in again) == (True, False)


def test_a_journal_with_no_date_is_dated_by_its_file(cli, model):
    flags = ("--target", model("hello").target)
    run_suite(cli, SUITE, *flags)
    (journal,) = Path(".callsheet/journals").iterdir()
    header, *lines = map(json.loads, journal.read_text().splitlines())
    as_released = [{"plan": header["plan"], "format_version": 1}, *(e for e in lines if "result" in e)]
    journal.write_text("".join(f"{json.dumps(each)}\n" for each in as_released))
    then = datetime(2024, 5, 6, tzinfo=UTC)
    os.utime(journal, (then.timestamp(), then.timestamp()))
    assert run_suite(cli, SUITE, *flags, "--resume").code == 0
    assert read_results("out.json").provenance.started == then


def test_a_mistyped_command_costs_no_journal(cli, model):
    server = model("hello", web.Response(status=500), "hello")
    run_suite(cli, SUITE, "--target", server.target, "-j", "1")
    assert run_suite(cli, SUITE, "--target", "smaple").code == 2
    assert (run_suite(cli, SUITE, "--target", server.target, "--resume").code, len(server.requests)) == (0, 3)
