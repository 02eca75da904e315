import asyncio
import signal
import subprocess
import sys
import textwrap
import traceback
from pathlib import Path

import pytest

import callsheet
from tests.scripted import call


@pytest.fixture(autouse=True)
def _suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.yaml").write_text("- {utterance: one, reply: Hi.}\n- {utterance: two, reply: Bye.}")


def outcomes(run):
    return [result.outcome for result in run.results]


def test_it_returns_the_run_and_prints_nothing(model, capfd):
    run = callsheet.run(Path("suite.yaml"), target=model("Hi.").target, output="out.json")
    assert isinstance(run, callsheet.Run)
    assert (outcomes(run), run.results[1].layer, callsheet.exit_code(run)) == (["pass", "fail"], "reply", 1)
    assert outcomes(callsheet.read_results("out.json")) == ["pass", "fail"]
    assert capfd.readouterr() == ("", "")


def test_defaults_come_from_the_config(model):
    Path("callsheet.toml").write_text(f'[run]\nsuites = "suite.yaml"\ntarget = "{model("Hi.").target}"')
    assert callsheet.exit_code(callsheet.run(min_pass_rate=50)) == 0
    assert not Path("test_results.json").exists()


def test_options_reach_the_target(model):
    server = model(call("lamp"))
    Path("lamp.yaml").write_text("- {utterance: light, tool: lamp}")
    Path("tools.json").write_text('[{"name": "lamp"}]')
    run = callsheet.run(
        Path().glob("lamp.*"), target=server.target, model=["a", "b"], tools="tools.json", repeat=2, jobs=1
    )
    assert outcomes(run) == ["pass", "pass"]
    assert [body["model"] for body in server.requests] == ["a", "a", "b", "b"]
    assert server.requests[0]["tools"][0]["function"]["name"] == "lamp"


def test_functions_of_one_name_are_kept_apart():
    run = callsheet.run("suite.yaml", target=[lambda: "Hi.", lambda: "Bye."])
    assert outcomes(run) == ["pass", "fail", "fail", "pass"]
    assert list(run.provenance.targets) == ["<lambda>", "<lambda> (2)"]


async def test_it_runs_inside_an_event_loop_and_leaves_signals_alone():
    async def respond(messages):
        return await asyncio.sleep(0, "Hi.")

    previous = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        assert outcomes(callsheet.run("suite.yaml", target=respond)) == ["pass", "fail"]
    finally:
        assert signal.signal(signal.SIGTERM, previous) == signal.SIG_IGN


def test_an_outage_is_returned_and_is_not_green(dead_port):
    run = callsheet.run("suite.yaml", target=f"openai:http://127.0.0.1:{dead_port}/v1")
    assert (outcomes(run), callsheet.exit_code(run)) == (["error", "error"], 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"suites": []}, '"suites" is empty'),
        ({"suites": ""}, '"suites" is empty'),
        ({"suites": "suit.yaml"}, 'did you mean "suite.yaml"'),
        ({"target": None}, "no target"),
        ({"target": 5}, "cannot be of type int"),
        ({"target": lambda text: text}, 'takes "text"'),
        ({"target": lambda: "", "model": "m"}, "means nothing to a function"),
        ({"target": "sample:no-such-fault"}, "no-such-fault"),
        ({"repeat": 0}, '"repeat" must be a whole number'),
        ({"jobs": -1}, '"jobs" must be a whole number'),
        ({"timeout": float("nan")}, '"timeout"'),
        ({"min_pass_rate": 0.8}, "for four in five, write 80"),
        ({"allow_skips": "no"}, "true or false"),
        ({"output": "suite.yaml"}, "an input of this run"),
    ],
)
def test_bad_input_raises(arguments, message):
    with pytest.raises(callsheet.CallsheetError, match=message):
        callsheet.run(**{"suites": "suite.yaml", "target": "sample"} | arguments)


def test_secrets_are_in_neither_the_run_nor_an_error(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    assert "very-secret" not in repr(callsheet.run("suite.yaml", target=model("sk-very-secret").target))
    with pytest.raises(callsheet.CallsheetError) as raised:
        callsheet.run("suite.yaml", target="http://me:hunter2hunter2@127.0.0.1/v1")
    assert "hunter2" not in f"{raised.value} {raised.value!r}"


def test_ctrl_c_is_saved_and_then_raised():
    script = """
        import asyncio, os, signal, callsheet
        async def respond(messages):
            if messages[-1]["content"] == "two":
                os.kill(os.getpid(), signal.SIGINT)
                await asyncio.sleep(100)
            return "Hi."
        try:
            callsheet.run("suite.yaml", target=respond, jobs=1, output="out.json")
        except KeyboardInterrupt:
            print("raised")
        """
    ran = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("raised\n", "")
    saved = callsheet.read_results("out.json")
    assert (outcomes(saved), callsheet.exit_code(saved)) == (["pass"], 130)


def test_the_public_names():
    assert dir(callsheet) == [
        "CallsheetError",
        "Result",
        "Run",
        "exit_code",
        "matching",
        "read_results",
        "run",
    ]
    assert [getattr(callsheet, name).__name__ for name in dir(callsheet)] == dir(callsheet)
    assert not hasattr(callsheet, "runn")


@pytest.mark.parametrize(
    "given",
    [{"suites": 5}, {"suites": b"a.yaml"}, {"tools": [{"name": "lamp"}]}, {"output": 5}, {"model": 5}],
)
def test_an_argument_of_the_wrong_type_is_named(given):
    with pytest.raises(callsheet.CallsheetError, match=f'"{next(iter(given))}" must be'):
        callsheet.run(**given)


@pytest.mark.parametrize("key", ["sk-4f9c2b7e1d", "another-key"])
def test_a_crash_gives_no_secret_away(monkeypatch, key):
    quoted = "sk-4f9c2b7e1d"

    def crash(*_):
        raise LookupError("lost") from ValueError(quoted)

    monkeypatch.setenv("SHOP_KEY", key)
    monkeypatch.setattr("callsheet.conversations.api.library.run_request", crash)
    with pytest.raises(RuntimeError if key == quoted else LookupError, match="lost") as raised:
        callsheet.run("suite.yaml", target="sample")
    assert key not in "".join(traceback.format_exception(raised.value))
