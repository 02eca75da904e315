import asyncio
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from aiohttp import web

from callsheet.conversations.tools import mcp
from callsheet.model.errors import OutageError, UsageError
from callsheet.plugins.toolbox import ToolError
from callsheet.support.config import Config

SERVER = Path(__file__).with_name("servers.py")
UNRULY = shlex.join([sys.executable, str(SERVER)])


@pytest.fixture
def toolbox(tmp_path):
    return lambda address: mcp.open_toolbox(address, tmp_path, Config(tmp_path))


async def outage(toolbox, address):
    with pytest.raises(OutageError) as raised:
        async with toolbox(address):
            pass
    assert raised.value.rule == "tool-server"
    return str(raised.value)


async def test_the_real_time_server(toolbox):
    async with toolbox("mcp-server-time --local-timezone UTC") as box:
        tools = {tool.name: tool for tool in box.tools}
        times = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
        assert (await box.call("convert_time", times))["time_difference"] == "+9.0h"
        with pytest.raises(ToolError, match="Atlantis"):
            await box.call("get_current_time", {"timezone": "Atlantis"})
        with pytest.raises(ToolError, match="sundial"):
            await box.call("sundial", {})
    assert tools["get_current_time"].parameters["required"] == ["timezone"]


async def test_a_command_is_split_as_by_a_shell_but_runs_without_one(toolbox, tmp_path):
    (tmp_path / ".env").write_text("KEY=from-the-file\n")
    async with toolbox(f"{UNRULY} 'two words' $HOME ; touch made") as box:
        about = await box.call("about", {})
        assert await box.call("picture", {}) == "Here:\n[image/png]"
    assert about["arguments"] == ["two words", "$HOME", ";", "touch", "made"]
    assert (about["folder"], about["key"]) == (str(tmp_path), "from-the-file")
    assert not psutil.pid_exists(about["pid"])


async def test_a_slow_tool_spares_the_server_and_a_death_is_an_outage_from_then_on(toolbox):
    async with toolbox(UNRULY) as box:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(box.call("dawdle", {}), 0.1)
        assert await box.call("about", {})
        for name in ("die", "about"):
            with pytest.raises(OutageError, match="stopped: out of memory"):
                await box.call(name, {})


async def test_a_server_that_hangs_is_killed(toolbox, tmp_path, monkeypatch):
    monkeypatch.setattr(mcp, "REVIVE_SECONDS", 0.2)
    async with toolbox(UNRULY) as box:
        pid = (await box.call("about", {}))["pid"]
        call = asyncio.create_task(box.call("freeze", {}))
        while not (tmp_path / "frozen").exists():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        call.cancel()
        await asyncio.wait([call])
        with pytest.raises(OutageError, match="hangs, and was stopped"):
            await box.call("about", {})
        assert not psutil.pid_exists(pid)


async def test_a_server_that_never_starts_is_killed(toolbox, monkeypatch):
    monkeypatch.setattr(mcp, "START_SECONDS", 0.3)
    assert "did not start within 0.3 s" in await outage(toolbox, "sleep 271")
    assert not [child for child in psutil.Process().children() if child.name() == "sleep"]


async def test_a_command_that_is_no_server(toolbox, capfd):
    assert "No such file" in await outage(toolbox, "./no-such-server")
    assert "did not start: bad key" in await outage(toolbox, "sh -c 'echo hello; echo bad key >&2'")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("address", ["", "server 'unclosed", "http://"])
async def test_a_bad_address(toolbox, address):
    with pytest.raises(UsageError):
        async with toolbox(address):
            pass


@pytest.fixture
def http_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", listener.fileno()
        process = subprocess.Popen([sys.executable, SERVER, "--http", str(descriptor)], pass_fds=[descriptor])
    yield url
    process.kill()
    process.wait()


async def test_a_server_at_a_url(toolbox, http_server):
    async with toolbox(http_server) as box:
        assert (await box.call("about", {}))["arguments"][0] == "--http"
        with pytest.raises(OutageError, match="the MCP server http"):
            await box.call("die", {})


async def test_a_url_that_is_down_or_refuses_the_token(toolbox, serve, dead_port, monkeypatch):
    seen = []

    async def refuse(request):
        seen.append(request.headers["Authorization"])
        raise web.HTTPUnauthorized

    app = web.Application()
    app.router.add_post("/", refuse)
    monkeypatch.setenv("MCP_TOKEN", "a-wrong-token")
    assert "HTTP 401 (check MCP_TOKEN)" in await outage(toolbox, serve(app))
    assert seen[0] == "Bearer a-wrong-token"
    assert "did not start" in await outage(toolbox, f"http://127.0.0.1:{dead_port}/mcp")


async def test_a_credential_that_the_server_inherits_is_hidden(toolbox, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("SHOP_API_KEY=from-the-file\n")
    monkeypatch.setenv("SHOP_TOKEN", "from-the-shell")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Somebody")
    crash = "import os, sys; sys.exit(' '.join(map(os.getenv, sys.argv[1:])))"
    command = shlex.join([sys.executable, "-c", crash, "SHOP_API_KEY", "SHOP_TOKEN", "GIT_AUTHOR_NAME"])
    assert "*** *** Somebody" in await outage(toolbox, command)


async def test_a_result_keeps_its_shape_whatever_its_length(toolbox):
    async with toolbox(UNRULY) as box:
        for value in ([], [{"id": 1}], [{"id": 1}, {"id": 2}], ["a"], [{"result": 1}]):
            assert await box.call("echo_list", {"value": value}) == value
        assert await box.call("echo_object", {"value": {"result": 1}}) == {"result": 1}
        assert await box.call("echo_text", {"value": "12"}) == "12"
        assert await box.call("echo_text", {"value": '{"a": 1}'}) == {"a": 1}


@pytest.mark.parametrize("flags", [[], ["--new"]], ids=["only initialize", "only server/discover"])
async def test_a_server_that_knows_one_way_to_start(toolbox, flags):
    command = shlex.join([sys.executable, str(SERVER.with_name("one_era_server.py")), *flags])
    async with toolbox(command) as box:
        assert await box.call("hello", {}) == "hi"


async def test_the_last_words_of_a_group_of_errors_are_not_its_frame(toolbox):
    command = shlex.join([sys.executable, "-c", "raise ExceptionGroup('tasks', [OSError('no disk')])"])
    assert (await outage(toolbox, command)).endswith("did not start: OSError: no disk")


async def test_only_a_proxy_that_is_named_for_mcp_is_used(toolbox, serve, monkeypatch):
    reached = []

    def refusing(name):
        async def refuse(request):
            reached.append(name)
            raise web.HTTPUnauthorized

        app = web.Application()
        app.router.add_post("/", refuse)
        return serve(app)

    server, proxy = refusing("server"), refusing("proxy")
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    await outage(toolbox, server)
    monkeypatch.setenv("MCP_PROXY", proxy)
    await outage(toolbox, server)
    assert reached == ["server", "proxy"]


def test_a_command_keeps_its_backslashes_on_windows():
    command = r'C:\tools\python.exe "C:\My Files\server.py" \\host\share\ #1'
    words = [r"C:\tools\python.exe", r"C:\My Files\server.py", "\\\\host\\share\\", "#1"]
    assert mcp.split_command(command, "win32") == words
    assert mcp.split_command(r"my\ server #1", "linux") == ["my server", "#1"]
