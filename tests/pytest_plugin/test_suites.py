import subprocess
import sys
import textwrap
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from callsheet.conversations.targets.python import PythonTarget
from callsheet.model.errors import OutageError
from tests.scripted import call, last_said

TWO = """\
    - utterance: lamp on
      tool: lamp
    - id: greeting
      category: manners
      utterance: hello
      reply: {contains: welcome}
    """
HIDDEN = '[run]\ntarget = "t"\n[targets.t]\nkind = "openai"\nurl = "{url}"\ncalls = "hidden"\n'


@pytest.fixture
def write(pytester):
    def write(text, name="a.callsheet.yaml"):
        (pytester.path / name).parent.mkdir(exist_ok=True)
        (pytester.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    return write


@pytest.fixture
def lamp(model):
    return model(lambda body: call("lamp") if "lamp" in last_said(body) else "Go away.")


def test_cases_are_collected_with_stable_ids_and_no_target(inner, write):
    write(TWO)
    write('- {id: "a::b", utterance: hi, tool: null}', "b.callsheet.yml")
    write(TWO, "other.yaml")
    listed = inner("--collect-only", "-q")
    assert listed.ret == 0
    assert [line for line in listed.outlines if "::" in line] == [
        "a.callsheet.yaml::lamp-on",
        "a.callsheet.yaml::greeting",
        r"b.callsheet.yml::a\x3a\x3ab",
    ]


def test_a_failure_shows_the_transcript_layer_and_line_and_no_python(inner, write, lamp, pytester):
    write(TWO)
    ran = inner("--junitxml=j.xml", "-o", "junit_family=xunit1", target=lamp.target)
    ran.assert_outcomes(passed=1, failed=1)
    ran.stdout.fnmatch_lines(
        [
            "FAIL  greeting  [[]reply]  a.callsheet.yaml:6",
            "*user   hello",
            "*✗ reply  Go away.",
            "FAILED a.callsheet.yaml::greeting - [[]reply] *welcome*",
        ]
    )
    assert ".py" not in ran.text
    junit = (pytester.path / "j.xml").read_text()
    assert 'name="callsheet_layer" value="reply"' in junit
    assert 'file="a.callsheet.yaml" line="2"' in junit


def test_cases_are_picked_by_keyword_node_id_marker_and_last_failure(inner, write, lamp):
    write(TWO)
    inner("-k", "manners", target=lamp.target).assert_outcomes(failed=1, deselected=1)
    inner("a.callsheet.yaml::lamp-on", target=lamp.target).assert_outcomes(passed=1)
    inner("--lf", target=lamp.target).assert_outcomes(failed=1)
    inner("-m", "not callsheet").assert_outcomes(deselected=2)
    assert [last_said(body) for body in lamp.requests] == ["hello", "lamp on", "hello"]


def test_each_project_has_its_own_targets_and_several_give_a_test_each(inner, write, lamp, model):
    other = model("No.")
    write(f'[run]\ntarget = ["{lamp.target}", "{other.target}"]', "sub/callsheet.toml")
    write("- {utterance: lamp, tool: lamp}", "sub/a.callsheet.yaml")
    write("def test_it(converse): converse().say('hi', reply='No.')", "sub/test_it.py")
    ran = inner("-rA")
    ran.assert_outcomes(passed=2, failed=2)
    assert f"PASSED sub/a.callsheet.yaml::lamp[{lamp.target}]" in ran.text
    assert f"PASSED sub/test_it.py::test_it[{other.target}]" in ran.text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "no target to run against\n  hint: give --callsheet-target"),
        (["--callsheet-target=sampel"], 'did you mean "sample"?'),
        (["--callsheet-timeout=nan"], "above 0"),
    ],
)
def test_usage_errors(inner, write, flags, message):
    write(TWO)
    ran = inner(*flags)
    assert ran.ret == pytest.ExitCode.USAGE_ERROR
    assert message in ran.text


def test_a_bad_suite_is_a_collection_error_with_its_place_and_hint(inner, write):
    write("- utterance: hi\n  tol: lamp")
    ran = inner(target="sample")
    ran.assert_outcomes(errors=1)
    assert '\na.callsheet.yaml:2:3: error: unknown key "tol"\n  2 |   tol: lamp\n    |   ^^^\n' in ran.text
    assert '^^^\n  hint: did you mean "tool"?' in ran.text


def test_a_bad_config_is_a_collection_error(inner, write):
    write("[run]\ntargit = 1", "callsheet.toml")
    write("def test_it(converse): pass", "test_it.py")
    ran = inner()
    ran.assert_outcomes(errors=1)
    assert 'callsheet.toml:2: error: unknown key "targit"' in ran.text


def test_an_outage_fails_whatever_is_marked_xfail(inner, write, dead_port):
    write("- {utterance: hi, tool: null, xfail: known}\n- {utterance: ho, tool: null}")
    write("def pytest_itemcollected(item): item.add_marker('xfail')", "conftest.py")
    ran = inner(target=f"openai:http://127.0.0.1:{dead_port}/v1")
    ran.assert_outcomes(failed=2)
    assert ran.ret == 1
    assert "ERROR  hi  [transport]" in ran.text


def test_skip_and_xfail(inner, write, lamp):
    write("""\
        - {utterance: one, tool: lamp, skip: not yet}
        - {utterance: two, tool: lamp, xfail: known}
        - {utterance: lamp, tool: lamp, xfail: mended}
        """)
    ran = inner("-ra", target=lamp.target)
    ran.assert_outcomes(skipped=1, xfailed=1, failed=1)
    ran.stdout.fnmatch_lines(["*passes, but is marked xfail*", "SKIPPED*not yet", "XFAIL*::two - known"])
    inner("--runxfail", target=lamp.target).assert_outcomes(skipped=1, failed=1, passed=1)


def test_a_skip_that_nobody_asked_for_is_red_unless_allowed(inner, write, lamp):
    write("- {utterance: lamp, tool: lamp}")
    write(HIDDEN.format(url=lamp.url), "callsheet.toml")
    ran = inner()
    ran.assert_outcomes(failed=1)
    assert "calls are hidden\n  hint: --callsheet-allow-skips" in ran.text
    allowed = inner("--callsheet-allow-skips", "-rs")
    allowed.assert_outcomes(skipped=1)
    assert "a.callsheet.yaml:1: it checks calls" in allowed.text


def test_warnings_are_pytests(inner, write, model):
    write("\n- {utterance: hi, reply: Hi.}")
    target = model("<think>hm</think>Hi.").target
    ran = inner(target=target)
    ran.assert_outcomes(passed=1, warnings=1)
    assert "a.callsheet.yaml:2: CallsheetWarning: [reply] reasoning was left" in ran.text
    strict = inner("-W", "error::callsheet.pytest_plugin.CallsheetWarning", target=target)
    strict.assert_outcomes(failed=1)
    assert "a.callsheet.yaml:2: warning: [reply] reasoning" in strict.text


def test_secrets_and_escapes_reach_no_output(inner, write, model, monkeypatch, pytester):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    write(TWO)
    write("def test_it(converse): assert 'sk-' not in converse().say('hi').reply + ''", "test_it.py")
    server = model(web.Response(status=500, text="bad key sk-very-secret"), "\x1b[2J sk-very-secret")
    ran = inner("--junitxml=j.xml", "-l", "-vv", target=server.target)
    ran.assert_outcomes(failed=3)
    for output in (ran.text, (pytester.path / "j.xml").read_text()):
        assert "***" in output
        assert "very-secret" not in output
        assert "\x1b[2J" not in output


def test_hints_name_the_plugins_flags_and_the_judge_decides(inner, write, model):
    write("- {utterance: hi, judge: It is polite.}")
    target = model("Hello.").target
    assert "name a model with --callsheet-judge" in inner(target=target).text
    judge = model("I cannot say.")
    inner(f"--callsheet-judge={judge.target}", target=target).assert_outcomes(failed=1)
    assert "It is polite." in str(judge.requests[0])


@pytest.fixture
def openings(write, monkeypatch):
    """What happens to the target `python:app:respond`. Closing it fails once "sticks" is in the list."""
    seen = []

    @asynccontextmanager
    async def open_target(self):
        seen.append("open")
        yield
        seen.append("close")
        if "sticks" in seen:
            raise OutageError("the lamp could not be restored")

    monkeypatch.setattr(PythonTarget, "open", open_target)
    write("def respond(messages): return 'welcome'", "app.py")
    write("- {utterance: a, reply: welcome}\n- {utterance: b, reply: welcome}")
    return seen


def test_the_target_opens_once_and_only_when_needed(inner, write, openings):
    write("- {utterance: c, reply: welcome}", "b.callsheet.yaml")
    write("def test_idle(converse): converse()\ndef test_it(converse): converse().say('d')", "test_it.py")
    inner("-k", "idle", target="python:app:respond").assert_outcomes(passed=1, deselected=4)
    assert openings == []
    inner(target="python:app:respond").assert_outcomes(passed=5)
    assert openings == ["open", "close"]


def test_a_target_that_fails_to_close_is_reported(inner, openings):
    openings.append("sticks")
    ran = inner(target="python:app:respond")
    ran.assert_outcomes(passed=2, errors=1)
    assert "the lamp could not be restored" in ran.text


def test_ctrl_c_cleans_up_the_case_and_closes_the_target(pytester, write):
    write(
        """\
        import asyncio, os, pathlib, signal
        async def respond(messages):
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(100)
        def after(case): pathlib.Path("cleaned").touch()
        """,
        "app.py",
    )
    write("hooks: python:app\ncases: [{utterance: a, reply: b}]")
    ran = pytester.runpytest_subprocess(
        "--disable-plugin-autoload", "-pcallsheet.pytest_plugin", "--callsheet-target=python:app:respond"
    )
    assert ran.ret == pytest.ExitCode.INTERRUPTED
    assert (pytester.path / "cleaned").exists()


def test_xdist_runs_cases_and_refuses_those_that_share_state(inner, write, lamp):
    write(TWO)
    write("def before(case): pass", "world.py")
    write("hooks: python:world\ncases: [{utterance: lamp, tool: lamp}]", "hooks.callsheet.yaml")
    write("- {utterance: hi, reply: Hi.}", "shared/s.callsheet.yaml")
    write(
        f'[run]\ntarget = "real"\n[targets.real]\nkind = "http"\nurl = "{lamp.url}"\n'
        'body = { text = "{utterance}" }\nreply = "text"\nacts = true',
        "shared/callsheet.toml",
    )
    write(f'[run]\ntarget = "{lamp.target}"', "callsheet.toml")
    ran = inner("-p", "xdist.plugin", "-n", "2")
    ran.assert_outcomes(passed=1, failed=3)
    assert "FAIL  greeting  [reply]" in ran.text
    assert "real shares state, so its cases cannot run in parallel" in ran.text
    assert "hooks.callsheet.yaml: error: hooks share state" in ran.text
    assert len(lamp.requests) == 2


def test_an_unused_plugin_loads_nothing_else(write, pytester):
    write(
        """\
        import sys
        def test_it():
            ours = {name for name in sys.modules if name.startswith(("callsheet", "msgspec", "aiohttp"))}
            assert ours == {"callsheet", "callsheet.pytest_plugin"}
        """,
        "test_it.py",
    )
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-pcallsheet.pytest_plugin"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "1 passed" in ran.stdout, ran.stdout
