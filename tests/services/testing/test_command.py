import json
import os
import signal
import subprocess
import sys

import pytest

from callsheet.services.junit import read_junit
from tests.waiting import is_running, pid_in

APP = "def sign(n):\n    if n < 0:\n        n = -1\n        return n\n    return 1\n"
NODE_APP = "exports.sign = (n) => {\n  if (n < 0) {\n    return -1\n  }\n  return 1\n}\n"
NODE_TEST = "require('node:test')('positive', () => require('assert').equal(require('../app').sign(2), 1))"


def junit_command(*cases, then="true"):
    xml = "".join(f'<testcase classname="t" name="{name}">{verdict}</testcase>' for name, verdict in cases)
    return f"echo '<testsuite>{xml}</testsuite>' > {{junit}}; {then}"


def test_a_pytest_and_an_npm_service_give_one_table_and_one_junit_file(cli, workspace):
    tests = """
        import pytest
        def test_good(): pass
        def test_bad(): assert 1 == 2, "\\x1b[2Jwrong"
        @pytest.mark.skip(reason="later")
        def test_later(): pass
    """
    workspace.python("auth", {"tests/test_auth.py": tests})
    workspace.npm("web", {"test": "node --test"}, {"app.js": NODE_APP, "test/app.test.js": NODE_TEST})
    workspace.service("tts", path=None, fake="tts")
    done = cli("test", "--all", "-j", "2", "--junit", "out.xml")
    assert done.code == 1
    rows = [line.split()[:-1] for line in done.out.splitlines() if line.startswith(("auth ", "web "))]
    assert list(map(" ".join, rows)) == [
        "auth pytest fail 1 passed, 1 failed, 1 skipped",
        "web npm pass 1 passed",
    ]
    assert "assert 1 == 2" in done.out
    assert "\x1b" not in done.text
    assert "1 of 2 services passed" in done.out
    assert "left out, having no path: tts" in done.err
    assert [(case.classname, case.outcome) for case in read_junit(workspace.root / "out.xml")] == [
        ("auth", "pass"), ("auth", "fail"), ("auth", "skip"), ("web", "pass"),
    ]  # fmt: skip


def test_coverage_leaves_out_the_tests_and_fails_under_the_minimum(cli, workspace):
    test = "from app import sign\ndef test_it():\n" + "    assert sign(2) == 1\n" * 30
    settings = "[pytest]\naddopts = --disable-plugin-autoload -p pytest_cov.plugin"
    workspace.python("auth", {"app.py": APP, "tests/test_app.py": test, "pytest.ini": settings})
    scripts = {"test": "echo unused", "test:coverage": "node --test --experimental-test-coverage"}
    workspace.npm("web", scripts, {"app.js": NODE_APP, "test/app.test.js": NODE_TEST}, min_coverage=60)
    workspace.service("shell", test="echo 'Ran 1 test in 0s'")
    done = cli("test", "--all", "--coverage", "-j", "3", "-o", "out.json")
    assert done.code == 1
    assert "coverage is 60%, under the minimum of 80%" in done.out
    assert "app.py: 3-4" in done.out
    assert "app.js: 3-4" in done.out
    results = workspace.results()
    assert [results[name, "coverage"] for name in ("auth", "web", "shell")] == [
        ("fail", "low-coverage"), ("pass",), ("error", "no-coverage"),
    ]  # fmt: skip


def test_a_failing_todo_test_does_not_count_as_it_does_not_for_node(cli, workspace):
    todo = "require('node:test')('later', {todo: true}, () => { throw new Error('not yet') })"
    files = {"app.js": NODE_APP, "test/app.test.js": NODE_TEST, "test/later.test.js": todo}
    workspace.npm("web", {"test": "node --test"}, files)
    assert cli("test", "web", "-o", "out.json").code == 0
    assert workspace.results() == {("web", "positive"): ("pass",), ("web", "later"): ("skip",)}


def test_a_service_with_no_tests_is_not_a_pass(cli, workspace):
    workspace.python("empty", {})
    workspace.npm("unscripted", {})
    workspace.npm("placeholder", {"test": "echo 'no tests yet' && exit 0"})
    hollow = {"test/a.js": "// To do.", "test/b.js": "require('node:test').describe('later', () => {})"}
    workspace.npm("hollow", {"test": "node --test"}, hollow)
    workspace.service("skipped", test=junit_command(("a", "<skipped/>")))
    assert cli("test", "--all", "-j", "2", "-o", "out.json").code == 3
    wholes = {name: verdict for (name, test), verdict in workspace.results().items() if test == "tests"}
    assert wholes == dict.fromkeys(
        ("empty", "unscripted", "placeholder", "hollow", "skipped"), ("error", "no-tests")
    )


@pytest.mark.parametrize(
    ("command", "code", "verdict"),
    [
        ("true", 0, ("pass", "uncounted")),
        ("echo 'Tests:       1 skipped, 3 passed, 4 total'", 0, ("pass",)),
        ("printf '  \\033[32m2 passing\\033[0m (4ms)'", 0, ("pass",)),
        ("echo '  0 passing (1ms)'", 3, ("error", "no-tests")),
        ("echo 'Tests:       2 skipped, 2 total'", 3, ("error", "no-tests")),
        ("echo 'No tests found, exiting with code 0'", 3, ("error", "no-tests")),
        ("exit 1", 1, ("fail", "exit-code")),
        ("no-such-program", 3, ("error", "runner-broke")),
        ("kill -9 $$", 3, ("error", "runner-broke")),
        ("true {junit}", 3, ("error", "runner-broke")),
        ("echo '<' > {junit}", 3, ("error", "cannot-run")),
        (junit_command(then="exit 4"), 3, ("error", "runner-broke")),
        (junit_command(("a", ""), then="exit 2"), 1, ("fail", "exit-code")),
    ],
)
def test_a_command_is_judged_by_all_that_it_leaves(cli, workspace, command, code, verdict):
    workspace.service("one", test=command)
    assert cli("test", "one", "-o", "out.json").code == code
    assert workspace.results()["one", "tests"] == verdict


def test_strict_fails_a_service_whose_tests_were_not_counted(cli, workspace):
    workspace.service("one", test="true")
    done = cli("test", "one", "--strict")
    assert (done.code, "0 of 1 service passed" in done.out) == (1, True)


def test_neither_exit_0_nor_a_repeated_name_hides_a_failure(cli, workspace):
    workspace.service("one", test=junit_command(("a", "<failure/>"), ("a", "")))
    assert cli("test", "one", "-o", "out.json").code == 1
    assert workspace.results() == {("one", "a"): ("fail", "test-failed"), ("one", "a (2)"): ("pass",)}


def test_a_custom_pytest_command_still_reports_each_test(cli, workspace):
    files = {"unit/test_a.py": "def test_a(): pass\ndef test_b(): pass", "test_slow.py": "1 / 0"}
    workspace.python("auth", files, test="python -m pytest unit")
    assert cli("test", "auth/", "-o", "out.json", "--", "-k", "not test_b").code == 0
    assert workspace.results() == {("auth", "test_a"): ("pass",)}


def test_what_follows_the_dashes_reaches_the_runner_as_typed(cli, workspace):
    folder = workspace.service("one", test="printf '%s\\n' >args")
    words = ["two", "--all", "-h", "", "a b; $(touch x)", '["j"]', "--", "-o=x"]
    assert cli("test", "one", "--", *words).code == 0
    assert (folder / "args").read_text().splitlines() == words


def test_hermetic_has_an_empty_home_and_no_credentials(cli, workspace, monkeypatch):
    monkeypatch.setenv("ODDLY_NAMED", "postgres://me:pw@db")
    folder = workspace.service("one", test='ls -A "$HOME" >home; env >env')
    assert cli("test", "one", "--hermetic").code == 0
    assert (folder / "home").read_text() == ""
    assert "ODDLY_NAMED" not in (folder / "env").read_text()
    assert cli("test", "one").code == 0
    assert "ODDLY_NAMED" in (folder / "env").read_text()


def test_a_printed_credential_reaches_no_output(cli, workspace, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-very-private")
    monkeypatch.setenv("DATABASE_URL", "postgres://shop:private-too@db/shop")
    workspace.write({".env": "ADMIN_JWT=private.as.well\nSECRET_KEY_BASE=private-base"})
    command = "echo key $SHOP_API_KEY $DATABASE_URL; cat .env ../.env; false"
    workspace.service("one", {".env": "DB_PASS=also-private\n"}, test=command)
    done = cli("test", "one", "-o", "out.json")
    written = [(workspace.root / name).read_text() for name in ("out.json", ".callsheet/test/one/tests.log")]
    assert all("key ***" in text and "private" not in text for text in (done.text, *written))


def test_one_broken_service_does_not_stop_the_rest(cli, workspace):
    workspace.service("lost", path="nowhere")
    workspace.service("garbled", {"package.json": "{"})
    workspace.service("fine", test="true")
    done = cli("test", "--all")
    assert done.code == 3
    assert "nowhere does not exist" in done.out
    assert "package.json: cannot read it" in done.out
    assert "1 of 3 services passed" in done.out


def test_npm_runners_are_kept_out_of_watch_mode(cli, workspace, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    workspace.npm("web", {"test": "printenv CI"})
    assert cli("test", "web").code == 0


def test_a_hang_is_an_error_after_the_timeout(cli, workspace):
    workspace.service("one", test="sleep 600")
    assert cli("test", "one", "--timeout", "0.1", "-o", "out.json").code == 3
    assert workspace.results() == {("one", "tests"): ("error", "timeout")}


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ((), "name the services or give --all"),
        (("auth", "--all"), "one or the other"),
        (("autth",), 'did you mean "auth"'),
        (("tts",), "tts has no folder to test"),
        (("auth", "-j", "0"), "above 0"),
        (("auth", "-o", "callsheet.toml"), "an input of this run"),
    ],
)
def test_bad_usage_runs_nothing(cli, workspace, args, said):
    folder = workspace.service("auth", test="touch ran")
    workspace.service("tts", path=None)
    done = cli("test", *args)
    assert (done.code, said in done.err, (folder / "ran").exists()) == (2, True, False)


def test_all_with_no_services_is_not_a_pass(cli):
    assert cli("test", "--all").code == 5


def test_a_cancelled_run_keeps_what_finished_and_leaves_no_process(workspace):
    workspace.service("first", test="true")
    pid_file = workspace.service("second", test="sleep 600 & echo $! >p; mv p pid; wait") / "pid"
    third = workspace.service("third", test="touch ran")
    command = [sys.executable, "-m", "callsheet", "test", "--all", "-o", "out.json"]
    with subprocess.Popen(
        command, cwd=workspace.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        next(line for line in run.stderr if line.startswith("first: pass"))
        sleeper = pid_in(pid_file)
        os.kill(run.pid, signal.SIGTERM)
        assert "no result for second, third" in run.stdout.read()
    assert run.returncode == 130
    assert not is_running(sleeper)
    assert not (third / "ran").exists()
    assert json.loads((workspace.root / "out.json").read_text())["complete"] is False
    assert list(workspace.results()) == [("first", "tests")]
