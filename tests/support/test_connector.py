import asyncio
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

from callsheet.model.errors import OutageError, UnreachableError
from callsheet.support import http
from callsheet.support.time_limit import TimeLimit
from tests.network import running_proxy, serving_tls
from tests.scripted import completion, run_suite

SUITE = "[{utterance: [a, b, c], tool: null}]"
KEY, PASSWORD = "sk-0123456789abc", "hunter2hunter2"


@pytest.fixture
def sleeps(monkeypatch):
    """The waits that were asked for. Each takes no time, and calls `then`."""
    real_sleep = asyncio.sleep

    class Sleeps(list):
        async def then(self):
            pass

    async def sleep(seconds):
        if seconds:
            asked.append(seconds)
            await asked.then()
        await real_sleep(0)

    asked = Sleeps()
    monkeypatch.setattr(asyncio, "sleep", sleep)
    return asked


@pytest.fixture
def slow_lookup(monkeypatch, fast_forward):
    """`slow_lookup(3.1, 2)` makes every name take 5.1 s to come out as 127.0.0.1."""

    def install(*steps):
        async def resolve(_resolver, host, port, family):
            for seconds in steps:
                fast_forward(seconds)
                await asyncio.sleep(0.05)
            kind = {"family": socket.AF_INET, "proto": 0, "flags": 0}
            return [{"hostname": host, "host": "127.0.0.1", "port": port, **kind}]

        monkeypatch.setattr(aiohttp.DefaultResolver, "resolve", resolve)

    return install


@pytest.fixture
def tls(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl makes the certificate")
    seen = []

    async def answer(request):
        seen.append(request.headers)
        return web.json_response(completion("Hi."))

    app = web.Application()
    app.router.add_post("/chat/completions", answer)
    with serving_tls(app, tmp_path) as url:
        yield url, seen


async def status_of(session, url, method="POST"):
    async with http.request(session, method, url, json={}) as response:
        return response.status


def configure(url, proxy):
    Path("callsheet.toml").write_text(f'[targets.far]\nkind = "openai"\nurl = "{url}"\nproxy = "{proxy}"')


def test_a_name_that_takes_five_seconds_is_waited_for_off_the_clock(cli, model, slow_lookup):
    slow_lookup(3.1, 2)
    target = model("Hi.").target.replace("127.0.0.1", "localhost")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("callsheet.support.time_limit.perf_counter", lambda: asyncio.get_running_loop().time())
        ran = run_suite(cli, "[{utterance: a, tool: null, within: 2}]", "--target", target, "--timeout", "4")
    assert ran.verdict == "pass"


async def test_waiting_for_a_connection_comes_to_an_end(slow_lookup, dead_port):
    slow_lookup(3.1, 8.1, 0)
    async with http.open_session() as session:
        with pytest.raises(UnreachableError, match="no connection within 10 s"):
            await status_of(session, f"http://localhost:{dead_port}")


async def test_a_server_that_was_never_there_is_not_waited_for(dead_port, sleeps):
    async with http.open_session() as session:
        with pytest.raises(UnreachableError, match="connection refused"):
            await status_of(session, f"http://127.0.0.1:{dead_port}")
    assert sleeps == []


@pytest.mark.parametrize("comes_back", [True, False])
async def test_a_server_that_restarts_is_waited_for_briefly(sleeps, comes_back):
    runner = web.AppRunner(web.Application())
    await runner.setup()
    site = web.TCPSite(runner, "127.0.0.1", 0)
    await site.start()
    port = runner.addresses[0][1]
    url = f"http://127.0.0.1:{port}"
    async with http.open_session(reuse=False) as session, TimeLimit(60):
        await status_of(session, url)
        await site.stop()
        if comes_back:
            sleeps.then = web.TCPSite(runner, "127.0.0.1", port).start
            assert (await status_of(session, url), sleeps) == (404, [0.25])
        else:
            for _ in range(2):
                with pytest.raises(UnreachableError, match="connection refused"):
                    await status_of(session, url)
            assert sleeps == [0.25, 0.5, 1]
    await runner.cleanup()


@pytest.mark.parametrize("method", ["POST", "PUT", "GET"])
async def test_a_request_that_was_sent_is_never_sent_again(serve, method):
    seen = []

    async def drop_the_second(request):
        seen.append(await request.read())
        if len(seen) == 2:
            request.transport.close()
        return web.Response()

    app = web.Application()
    app.router.add_route(method, "/", drop_the_second)
    url = serve(app)
    async with http.open_session() as session:
        await status_of(session, url, method)
        with pytest.raises(OutageError, match="broke"):
            await status_of(session, url, method)
    assert len(seen) == 2


def test_an_untrusted_certificate_is_named(cli, tls):
    ran = run_suite(cli, SUITE, "--target", f"openai:{tls[0]}")
    assert ran.verdict == "error transport unreachable"
    assert "certificate" in ran.findings[0]["message"]
    assert "SSL_CERT_FILE" in ran.findings[0]["hint"]


def test_https_to_a_plain_server_is_named(cli, model):
    ran = run_suite(cli, SUITE, "--target", model("Hi.").target.replace("http:", "https:"))
    assert "http://" in ran.findings[0]["hint"]


def test_a_tunnel_shows_the_proxy_its_own_password_and_not_the_key(tls, tmp_path, monkeypatch):
    url, seen = tls
    monkeypatch.chdir(tmp_path)
    Path("suite.yaml").write_text("[{utterance: a, tool: null}]")
    with running_proxy(f"ana:{PASSWORD}") as proxy:
        configure(url, proxy.url.replace("//", f"//ana:{PASSWORD}@"))
        with Path("callsheet.toml").open("a") as file:
            file.write(f'\nheaders = {{ api-key = "{KEY}" }}')
        # Trusted certificates are read once in a process.
        command = [sys.executable, "-m", "callsheet", "run", "suite.yaml", "--target", "far"]
        finished = subprocess.run(
            command, env=os.environ | {"SSL_CERT_FILE": "cert.pem"}, capture_output=True
        )
    assert finished.returncode == 0, finished.stdout
    assert proxy.request_lines == [f"CONNECT {url.removeprefix('https://')}"]
    assert KEY not in proxy.heads[0]
    assert (seen[0]["api-key"], seen[0].get("Proxy-Authorization")) == (KEY, None)


def test_a_bearer_key_is_not_taken_for_the_proxys_password(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = model("Hi.")
    with running_proxy() as proxy:
        configure(server.url, proxy.url)
        assert run_suite(cli, SUITE, "--target", "far", "-j", "1").code == 0
    assert proxy.request_lines[0] == f"POST {server.url}/chat/completions"
    assert {(each["Authorization"], each.get("Proxy-Authorization")) for each in server.headers} == {
        (f"Bearer {KEY}", None)
    }


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_refuses_us_ends_the_run_and_its_password_is_shown_nowhere(cli, dead_port, scheme):
    with running_proxy("ana:another") as proxy:
        configure(f"{scheme}://127.0.0.1:{dead_port}", proxy.url.replace("//", f"//ana:{PASSWORD}@"))
        ran = run_suite(cli, SUITE, "--target", "far", "-j", "1", "--junit", "out.xml")
    assert (ran.verdict, len(proxy.heads)) == ("error transport refused", 1)
    assert "`proxy`" in ran.findings[0]["hint"]
    written = [path for path in Path().rglob("*") if path.is_file() and path.suffix != ".toml"]
    assert PASSWORD not in ran.text + "".join(path.read_text() for path in written)


def test_a_dead_proxy_is_blamed_and_not_gone_around(cli, model, dead_port):
    server = model("Hi.")
    configure(server.url, f"http://127.0.0.1:{dead_port}")
    ran = run_suite(cli, SUITE, "--target", "far")
    assert (ran.code, server.requests) == (3, [])
    assert f"cannot reach the proxy at 127.0.0.1:{dead_port}" in ran.findings[0]["message"]


@pytest.mark.parametrize("address", [f"socks5://ana:{PASSWORD}@127.0.0.1:1", f"ana:{PASSWORD}@127.0.0.1:1"])
def test_only_an_http_proxy_is_taken(cli, model, address):
    configure(model("Hi.").url, address)
    ran = run_suite(cli, SUITE, "--target", "far")
    assert (ran.code, PASSWORD in ran.text) == (2, False)
    assert "the proxy" in ran.text


def test_proxy_variables_are_not_read_and_an_empty_proxy_is_none(cli, model, monkeypatch):
    with running_proxy() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        configure(model("Hi.").url, "")
        assert (run_suite(cli, SUITE, "--target", "far").code, proxy.heads) == (0, [])


def test_a_plain_request_never_shares_its_connection_to_the_proxy(cli, model):
    with running_proxy() as proxy:
        configure(model("Hi.").url, proxy.url)
        assert (run_suite(cli, SUITE, "--target", "far", "-j", "1").code, len(proxy.heads)) == (0, 3)
