"""Whatever the user's code leaves running, the process ends, and takes only its own children along."""

import asyncio
import json
import shlex
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.conversations.tools.test_toolbox import UNRULY
from tests.waiting import is_running, pid_in, wait_until

PRELUDE = """
import asyncio, atexit, concurrent.futures, contextlib, os, pathlib, shlex, subprocess, threading, time
CHILD = ["sh", "-c", "sleep 600 & echo $! > child.pid; wait"]
atexit.register(pathlib.Path("exited").touch)
def respond(messages, tools):
    name = messages[0]["content"]
    return {"tool_calls": [{"id": "1", "function": {"name": name}}]} if len(messages) == 1 else "hi"
"""
COMMAND = [sys.executable, "-m", "callsheet", "run", "suite.yaml", "-o", "out.json"]
COMMAND += ["--target", "python:app:respond"]
TOOL = "{execute: 'python:app', cases: [{utterance: lamp, tool: lamp}]}"
CHILDREN = [
    "def lamp(): subprocess.run(CHILD)",
    "def lamp(): os.system(shlex.join(CHILD))",
    "async def lamp(): subprocess.run(CHILD)",
    "async def lamp(): await asyncio.to_thread(subprocess.run, CHILD)",
    "async def lamp(): await (await asyncio.create_subprocess_exec(*CHILD)).wait()",
]
STUBBORN = """
async def respond():
    while True:
        with contextlib.suppress(BaseException):
            await asyncio.sleep(600)
"""
only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a thread's children")


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started = []

    def start_process(code, suite, *command):
        Path("app.py").write_text(PRELUDE + textwrap.dedent(code))
        Path("suite.yaml").write_text(suite)
        with Path("log").open("w") as log:
            started.append(subprocess.Popen(list(map(str, command)), stdout=log, stderr=log))
        return started[-1]

    yield start_process
    for process in started:
        process.kill()
        process.wait()
    for path in tmp_path.glob("*.pid"):
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid_in(path)).kill()


def results():
    assert "Traceback" not in Path("log").read_text()
    return json.loads(Path("out.json").read_text())["test_results"]


def ends(name):
    wait_until(lambda: not is_running(pid_in(Path(name))), 20)


@pytest.mark.parametrize(
    "code",
    [
        "async def respond(): time.sleep(600)",
        "async def respond(): await asyncio.to_thread(time.sleep, 600)",
        STUBBORN,
        "def respond(): concurrent.futures.ThreadPoolExecutor().submit(time.sleep, 600).result()",
        "async def respond():\n while True: print('busy', end='\\r')",
    ],
    ids=["blocks", "to_thread", "swallows", "own pool", "prints"],
)
def test_a_target_that_never_ends(start, code):
    process = start(code, "[{utterance: a, reply: hi}]", *COMMAND, "--timeout", 0.5)
    assert process.wait(40) == 3
    assert "no answer within 0.5 s" in results()[0]["failure_reason"]
    assert Path("exited").exists()


def test_a_thread_that_is_left_behind_by_a_green_run(start):
    code = "def respond(): threading.Thread(target=time.sleep, args=[600], daemon=False).start(); return 'hi'"
    assert start(code, "[{utterance: a, reply: hi}]", *COMMAND).wait(40) == 0
    assert (results()[0]["outcome"], Path("exited").exists()) == ("pass", True)
    assert "1 passed" in Path("log").read_text()


def test_a_program_that_goes_on_after_the_command_is_left_to(start):
    script = "import pathlib, callsheet.cli; pathlib.Path('code').write_text(str(callsheet.cli.program()))"
    process = start(
        STUBBORN, "[{utterance: a, reply: hi}]", sys.executable, "-c", script, *COMMAND[3:], "--timeout", 0.5
    )
    process.wait(40)
    assert Path("code").read_text() == "3"


@pytest.mark.parametrize(
    "code",
    [*CHILDREN, "def lamp(): concurrent.futures.ThreadPoolExecutor().submit(subprocess.run, CHILD).result()"],
)
def test_the_child_of_a_tool_that_timed_out(start, code):
    assert start(code, TOOL, *COMMAND, "--timeout", 2).wait(40) == 3
    assert results()[0]["layer"] == "execution"
    ends("child.pid")


def test_the_child_of_a_tool_that_finished_is_the_users_own_affair(start):
    assert start("def lamp(): subprocess.Popen(CHILD)", TOOL, *COMMAND).wait(40) == 0
    assert is_running(pid_in(Path("child.pid")))


def test_a_child_that_the_shell_left_to_us_is_spared(start):
    script = f"sleep 600 & echo $! > shells.pid; exec {shlex.join(COMMAND)} --timeout 2"
    assert start(CHILDREN[0], TOOL, "sh", "-c", script).wait(40) == 3
    ends("child.pid")
    assert is_running(pid_in(Path("shells.pid")))


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT])
@pytest.mark.parametrize(
    ("top", "code"),
    [
        ("execute", "async def lamp(): subprocess.run(CHILD)"),
        ("hooks", "async def before(case): case.id == 'lamp' and subprocess.run(CHILD)"),
    ],
)
def test_a_signal_while_the_users_code_blocks(start, top, code, number):
    cases = "[{utterance: quick, tool: quick}, {utterance: lamp, tool: lamp}]"
    process = start(f"def quick(): pass\n{code}", f"{top}: python:app\ncases: {cases}", *COMMAND, "-j", 1)
    pid_in(Path("child.pid"))
    process.send_signal(number)
    assert process.wait(40) == 130
    assert [each["outcome"] for each in results()] == ["pass"]
    ends("child.pid")


@pytest.mark.parametrize("signals", [1, 2])
def test_a_hang_up_while_an_mcp_server_is_busy(start, signals):
    pytest.importorskip("mcp")
    cases = [{"utterance": name, "tool": name} for name in ("about", "freeze")]
    process = start("", json.dumps({"execute": f"mcp:{UNRULY}", "cases": cases}), *COMMAND, "-j", 1)
    wait_until(Path("frozen").exists)
    (server,) = psutil.Process(process.pid).children()
    Path("server.pid").write_text(str(server.pid))
    for _ in range(signals):  # A closing terminal and its shell each send one.
        process.send_signal(signal.SIGHUP)
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.3)
    assert process.wait(40) == 130
    assert [each["outcome"] for each in results()] == ["pass"]
    ends("server.pid")


def test_the_child_of_an_mcp_tool_that_was_cut_short(start):
    pytest.importorskip("mcp")
    suite = {"execute": f"mcp:{UNRULY}", "cases": [{"utterance": "spawn", "tool": "spawn"}]}
    process = start("", json.dumps(suite), *COMMAND)
    pid_in(Path("child.pid"))
    process.terminate()
    assert process.wait(40) == 130
    ends("child.pid")


HOST = """
import pathlib, subprocess, threading, time, callsheet
def start_our_own():
    while not pathlib.Path("child.pid").exists():
        time.sleep(0.02)
    pathlib.Path("hosts.pid").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
threading.Thread(target=start_our_own, daemon=True).start()
callsheet.run("suite.yaml", target="python:app:respond", timeout=2, output="out.json")
raise SystemExit(42)
"""


@only_on_linux
@pytest.mark.parametrize("code", CHILDREN)
def test_the_library_stops_the_runs_children_and_no_others(start, code):
    assert start(code, TOOL, sys.executable, "-c", HOST).wait(40) == 42
    assert results()[0]["layer"] == "execution"
    ends("child.pid")
    assert is_running(pid_in(Path("hosts.pid")))


@pytest.mark.parametrize("code", [STUBBORN, "async def respond(): await asyncio.to_thread(time.sleep, 600)"])
def test_the_library_leaves_its_host_free_to_end(start, code):
    assert start(code, "[{utterance: a, reply: hi}]", sys.executable, "-c", HOST).wait(40) == 42
    assert Path("log").read_text() == ""


def test_too_many_connections_for_our_limit_on_open_files(start, model):
    async def slowly(body):
        await asyncio.sleep(1)
        return "hi"

    suite = str([{"utterance": f"n{n}", "reply": {"regex": "hi"}} for n in range(120)])
    command = shlex.join([*COMMAND[:-1], model(slowly).target, "-j", "80"])
    assert start("", suite, "sh", "-c", f"ulimit -n 40; exec {command}").wait(100) == 3
    assert {(each["outcome"], each["layer"]) for each in results()} == {("pass", None), ("error", "harness")}
    assert "ulimit -n" in Path("log").read_text()


@pytest.mark.parametrize(
    ("code", "exit_code"),
    [
        ("def respond(): os._exit(0)", 3),
        ("def respond(): return 'no'\natexit.register(os._exit, 0)", 1),
        ("def respond(): return 'hi'\natexit.register(os._exit, 0)", 0),
        ("def respond(): return 'no' if os.waitpid(os.fork() or os._exit(0), 0)[1] else 'hi'", 0),
    ],
    ids=["in a turn", "after a failure", "after a pass", "in a fork"],
)
def test_code_that_ends_the_process_cannot_make_it_green(start, code, exit_code):
    assert start(code, "- {utterance: hello, reply: hi}", *COMMAND).wait(60) == exit_code
