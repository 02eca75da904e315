import subprocess

import pytest

from callsheet.runs.store.results_file import read_results
from callsheet.services import venvs
from callsheet.services.lanes.plan import plan_lane
from callsheet.services.settings import load_stack
from callsheet.support.config import load_config
from tests.services.lanes.conftest import SERVER

PAIR = """
[services.sender]
path = "repos/sender"
repo = "repos/sender"
slug = "my-sender"
start = "FIELD=$(cat field) exec python -S server.py {port}"

[services.reader]
path = "repos/reader"
repo = "repos/reader"
start = "FIELD=$(cat field) exec python -S server.py {port}"

[lanes.it]
services = ["sender", "reader"]
run = "python -S agree.py"
"""
AGREE = """
import os, socket
def field(name):
    with socket.create_connection((os.environ[name + "_HOST"], os.environ[name + "_PORT"])) as server:
        server.sendall(b"GET /FIELD HTTP/1.0\\r\\n\\r\\n")
        return server.makefile().read().split()[-1]
print(field("SENDER"), field("READER"))
assert field("SENDER") == field("READER")
"""


@pytest.fixture
def renamed(project):
    """Two repositories, each with a branch that renames the field they share. Gives those SHAs."""
    project.write("agree.py", AGREE)
    for repo in ("sender", "reader"):
        project.commit(repo, {"server.py": SERVER, "field": "text"})
    return {repo: project.commit(repo, {"field": "words"}, "feature/rename") for repo in ("sender", "reader")}


def commits(project):
    return read_results(project.folder / "results.json").provenance.commits


def test_two_linked_changes_fail_alone_and_pass_together(project, renamed):
    sender, reader = "my-sender@feature/rename", f"reader@{renamed['reader']}"
    assert project.run(PAIR).code == 0
    alone = project.run(PAIR, "--from-source", sender)
    assert (alone.code, "| words text" in alone.out) == (1, True)
    assert f"again: callsheet lane run it --from-source sender@{renamed['sender']}" in alone.out
    alone = project.run(PAIR, "--from-source", reader)
    assert (alone.code, "| text words" in alone.out) == (1, True)
    assert project.run(PAIR, "--from-source", sender, reader).code == 0
    assert commits(project) == renamed


def git(project, *words):
    return subprocess.check_output(["git", *words], cwd=project.folder / "repos/sender", text=True).strip()


def test_a_ref_is_a_tag_a_short_sha_a_pull_ref_or_the_default_branch(project, renamed):
    sha, odd = renamed["sender"], "a;touch${IFS}ran"
    git(project, "tag", odd, sha)
    git(project, "update-ref", "refs/pull/7/head", sha)
    config = PAIR.replace('services = ["sender", "reader"]', "").replace("python -S agree.py", "true")
    for ref, commit in {f"@{odd}": sha, f"@{sha[:8]}": sha, "@refs/pull/7/head": sha, "": None}.items():
        assert project.run(config, "--from-source", f"sender{ref}").code == 0
        assert commits(project) == {"sender": commit or git(project, "rev-parse", "main")}


def test_build_and_start_run_in_the_checkout_with_a_fresh_venv(project, renamed, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.folder))
    # The real step takes seconds, and tests/services/test_installing.py runs it.
    monkeypatch.setattr(venvs, "adding_pip", lambda venv: ["ln", "-s", "python", str(venv / "bin/pip")])
    project.write("only_here.py", "")
    finished = project.run(
        """
        [services.sender]
        repo = "repos/sender"
        build = '''cat field > built; command -v pip
        ! python -c 'import only_here' && ! python -c 'import psutil' '''
        start = "exec python -S server.py {port} $(cat built)"
        [lanes.it]
        from_source = ["sender@feature/rename"]
        run = 'test "$SENDER_FROM_SOURCE" = 1'
        """
    )
    assert finished.code == 0, finished.text
    assert project.log("sender") == "serving ['words']\n"
    assert "/sender/venv/bin/pip" in project.log("sender.build")
    assert not (project.folder / "repos/sender/built").exists()


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        (["stranger@main"], 'unknown service "stranger"'),
        (["sender@--upload-pack=x"], "not a valid git ref"),
        (["sender@"], "not a valid git ref"),
        (["sender@gone"], 'cannot fetch "gone"'),
        (["sender@a", "my-sender@b"], "at both a and b"),
        (["sender@a", "--from-source=my-sender@b"], "at both a and b"),
        (["local"], "it has no repo"),
        ([], "--from-source"),
    ],
)
def test_a_bad_source_is_refused(project, sources, words):
    if "fetch" in words:
        project.commit("sender", {"field": "text"})
    project.write("repos/reader/field", "text")
    finished = project.run(PAIR + "[services.local]", "--from-source", *sources)
    assert (finished.code, words in finished.err) == (2, True), finished.text


def test_a_failed_clone_is_an_error_with_its_log(project):
    config = '[services.a]\nrepo = "gone"\nstart = "true"\n[lanes.it]\nrun = "true"'
    finished = project.run(config, "--from-source", "a")
    assert finished.code == 3
    assert "a: cloning gone exited with code 128\n  | fatal" in finished.out


FAKED = """
[services.llm]
fake = "llm"
repo = "r"
start = "x"
needs = ["model", "db"]
cases = ["CASE-301"]
fake_cases = ["CASE-001"]
[services.model]
repo = "r"
start = "x"
[services.db]
start = "x"
[services.tts]
fake = "tts"
[lanes.fast]
fakes = ["llm", "tts"]
run = "x {junit}"
cases = ["CASE-001", "CASE-101"]
[lanes.real]
services = ["llm"]
run = "x"
"""


def test_a_build_replaces_its_own_fake_and_changes_the_plan(project):
    project.write("callsheet.toml", FAKED)
    stack = load_stack(load_config())
    assert plan_lane(stack, "fast").members == {"llm": "fake", "tts": "fake"}
    plan = plan_lane(stack, "fast", ["llm@dev"])
    assert list(plan.members.items()) == [
        ("tts", "fake"),
        ("model", "source"),
        ("db", "local"),
        ("llm", "source"),
    ]
    assert plan.refs == {"llm": "dev", "model": "dev"}
    assert (plan.cases, plan.dropped) == (("CASE-101", "CASE-301"), ("CASE-001",))
    assert plan_lane(stack, "real", ["llm@dev"]).cases == ()


ONLY_BUILT = """
[services.sender]
repo = "repos/sender"
start = "exec python -S server.py {port}"
cases = ["CASE-301"]

[lanes.it]
run = "cp report.xml {junit}"
cases = []
"""


def test_with_empty_cases_only_the_built_services_cases_count(project, renamed):
    project.report(("a", "CASE-301", None), ("b", "CASE-101", "skipped"), ("c", None, None))
    finished = project.run(ONLY_BUILT, "--from-source", "sender")
    assert (finished.code, project.outcomes) == (0, {"CASE-301": "pass"}), finished.text
    assert "those of the services that it builds" in project.cli("lane", "list").out


def test_empty_cases_with_no_build_that_adds_one_is_refused(project):
    finished = project.run(ONLY_BUILT)
    assert (finished.code, "cases is empty" in finished.err, "--from-source" in finished.err) == (
        2,
        True,
        True,
    )
