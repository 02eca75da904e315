"""Running atoms of the newer contract, against a provider on loopback."""

import base64
import re
import textwrap

import pytest
from aiohttp import web

from callsheet.fakes.nexus import preset_id
from tests.atoms.test_connections import fetch, request_connection
from tests.scripted import call, run_suite

KEY = "s3cret+key/0123"
BASIC = base64.b64encode(f"ann:{KEY}".encode()).decode()
POLICY = 'ATOM_POLICY = {"effect": "read"}\n'
GET = "return await nexus_call('GET', url + '/200?a=1')"


class Provider:
    """Answers /STATUS with that status, and quotes the request's headers and query."""

    def __init__(self, serve):
        self.requests, self.bodies = [], []
        app = web.Application()
        app.router.add_route("*", "/{status}", self._answer)
        self.url = serve(app)

    async def _answer(self, request):
        self.requests.append(request)
        self.bodies.append(await request.read())
        quoted = {"headers": dict(request.headers), "query": request.query_string}
        return web.json_response(
            quoted, status=int(request.match_info["status"]), headers={"Location": "/200"}
        )


@pytest.fixture
def provider(serve, unlocked):
    return Provider(serve)


def write(project, body=GET, params="url: str"):
    body = textwrap.indent(body.strip("\n"), "    ")
    project.write(f'{POLICY}async def demo_go({params}):\n    """Do it."""\n{body}\n')


def test_it_walks_the_ladder(project, provider, cli):
    write(project, "return await nexus_call('GET', f'{url}/{status}')", "url: str, /, status: int = 200")
    assert project.integration(project.register("--api-key", KEY)).code == 0
    stages = []
    for status in (200, 200, 200, 200, 200, 500):
        stages.append((project.run(url=provider.url, status=status).code, project.standing()[0]))
    assert stages == [*[(0, "verified")] * 4, (0, "golden"), (1, "verified")]
    assert "-> verified" in cli("atom", "promote", "--bundle", "demo").out


@pytest.mark.parametrize(
    ("flags", "header", "value"),
    [
        (["--api-key", KEY], "X-API-Key", KEY),
        (["--api-key", KEY, "--header-name", "PRIVATE-TOKEN"], "PRIVATE-TOKEN", KEY),
        (["--api-key", KEY, "--value-prefix", "Bearer "], "Authorization", f"Bearer {KEY}"),
        (["--access-token", KEY], "Authorization", f"Bearer {KEY}"),
        (["--access-token", KEY, "--value-prefix", "Zoho "], "Authorization", f"Zoho {KEY}"),
        (["--auth-type=basic_auth", "--username=ann", "--password", KEY], "Authorization", f"Basic {BASIC}"),
    ],
)
def test_the_credential_is_added_and_never_shown(project, provider, flags, header, value):
    write(project, f"return await nexus_call('GET', url + '/200', headers={{'{header.lower()}': 'stale'}})")
    project.register(*flags)
    finished = project.run("-o", "results.json", url=provider.url)
    assert (finished.code, provider.requests[0].headers.getall(header)) == (0, [value])
    kept = [(project.folder / name).read_bytes() for name in ("results.json", ".callsheet/atoms.sqlite")]
    for written in (finished.text.encode(), *kept):
        assert (b"***" in written, b"s3cret" in written, BASIC.encode() in written) == (True, False, False)


def test_a_key_in_the_query_joins_the_atoms_own_and_survives_rotation(project, provider):
    write(project, "return await nexus_call('GET', url + '/200', params={'a': [1, 2]})")
    project.register("--api-key", "the-old-key", "--param-name", "key")
    project.register("--api-key", KEY)
    finished = project.run(url=provider.url)
    assert list(provider.requests[0].query.items()) == [("a", "1"), ("a", "2"), ("key", KEY)]
    assert ("X-API-Key" in provider.requests[0].headers, "s3cret" in finished.text) == (False, False)


def test_the_reply_and_the_options(project, provider):
    body = """
made = await nexus_call('POST', url + '/201', provider='demo', json={'a': 1}, timeout=20)
empty = await nexus_call('PUT', url + '/204', data={'b': 'c d'})
moved = await nexus_call(method='GET', url=url + '/302')
missing = await nexus_call('GET', url + '/404')
assert made['content'] == made['body'].encode() and 'json' in made['headers']['content-type']
return [[each['ok'], each['status_code'], bool(each['json'])] for each in (made, empty, moved, missing)]"""
    write(project, body)
    project.register("--api-key", KEY)
    finished = project.run("-o", "results.json", url=provider.url)
    assert finished.code == 0, finished.text
    replies = [[True, 201, True], [True, 204, False], [True, 302, True], [False, 404, True]]
    assert project.results()[0]["detail"]["output"] == replies
    assert provider.bodies == [b'{"a":1}', b"b=c+d", b"", b""]
    assert f"| POST {provider.url}/201 -> 201" in finished.out


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("await nexus_call('GET', url + '/401')\nreturn {'items': []}", "every request got HTTP 401"),
        ("nexus_call('POST', url + '/200')\nreturn {'success': True}", "never awaited"),
        ("await nexus_call('GET', url + '/200')", "returned NoneType, not a dict or a list"),
        ("return await nexus_call('GET', url + '/200', provider='other')", 'not for "other"'),
        ("return await nexus_call('GET', 'nonsense')", "demo_go.py:4: it raised UnsupportedProtocol"),
    ],
)
def test_what_did_not_work_is_no_success(project, provider, body, said):
    write(project, body)
    project.register("--api-key", KEY)
    finished = project.run(url=provider.url)
    assert (finished.code, said in finished.out) == (1, True), finished.text


@pytest.mark.parametrize(
    "body",
    [
        "await nexus_call('GET', url + '/401')\n" + GET,
        "return {'exists': (await nexus_call('GET', url + '/404'))['ok']}",
        "import asyncio\nreturn await asyncio.gather(*(nexus_call('GET', url + '/200') for _ in 'ab'))",
        "await nexus_call('GET', url + '/200')\nreturn [{'page': '/', 'status': 404}]",
    ],
)
def test_an_error_that_the_atom_handles_is_no_failure(project, provider, body):
    write(project, body)
    project.register("--api-key", KEY)
    assert project.run(url=provider.url).code == 0


def test_without_credentials_it_says_so(project, provider):
    write(project)
    finished = project.run(url=provider.url)
    assert (finished.code, "callsheet nexus register demo" in finished.err) == (0, True)
    assert "X-API-Key" not in provider.requests[0].headers


def test_only_a_proxy_that_is_named_for_it_is_used(project, provider, serve, monkeypatch):
    write(project)
    proxy = Provider(serve)
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    project.run(url=provider.url)
    assert (len(provider.requests), len(proxy.requests)) == (1, 0)
    monkeypatch.setenv("NEXUS_PROXY", proxy.url)
    project.run(url=provider.url)
    assert (len(provider.requests), len(proxy.requests)) == (1, 1)


def test_a_missing_extra_is_not_held_against_the_atom(project, monkeypatch):
    write(project)
    monkeypatch.setattr("callsheet.support.extras.find_spec", lambda _: None)
    finished = project.run(url="")
    assert (finished.code, '"nexus" extra' in finished.err) == (2, True)
    assert project.standing() == ("candidate", "new")


def test_the_gateways_default_strategy(project, provider, nexus_url):
    write(project)
    project.run("--connection-id", preset_id(2), "--nexus-url", nexus_url, url=provider.url)
    assert provider.requests[0].headers["X-API-Key"] == "fake-api-key"


def connect(nexus_url):
    _, pending = request_connection(nexus_url, "demo")
    captured = {"state": pending["state"], "credentials": {"api_key": KEY}}
    fetch("POST", f"{nexus_url}/v1/capture-credential", captured)
    return pending["connection_id"]


def test_a_gateway_keeps_where_the_key_goes(project, provider, cli, nexus_url, monkeypatch):
    write(project)
    monkeypatch.setenv("NEXUS_GATEWAY_URL", nexus_url)
    assert cli("nexus", "register", "demo", "--auth-type", "api_key", "--param-name", "key").code == 0
    assert project.run("--connection-id", connect(nexus_url), url=provider.url).code == 0
    assert dict(provider.requests[0].query) == {"a": "1", "key": KEY}


def test_a_strategy_that_we_cannot_apply_is_refused(project, provider, nexus_url, monkeypatch):
    write(project)
    monkeypatch.setenv("NEXUS_GATEWAY_URL", nexus_url)
    profile = {"name": "demo", "auth_type": "api_key", "params": {"auth_strategy": {"type": "aws_sigv4"}}}
    fetch("POST", f"{nexus_url}/v1/providers", {"profile": profile})
    connection_id = connect(nexus_url)
    for finished in (
        project.integration(connection_id),
        project.run("--connection-id", connection_id, url=""),
    ):
        assert (finished.code, '"aws_sigv4"' in finished.out) == (1, True)
    assert project.standing() == ("candidate", "new")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--api-key", KEY, "--header-name", "A", "--param-name", "b"], "not both"),
        (["--api-key", KEY, "--header-name", "Authorization: Bearer"], "not a header's name"),
        (["--auth-type", "basic_auth", "--header-name", "A"], "do not apply to basic_auth"),
    ],
)
def test_a_placement_that_cannot_work_is_refused(project, cli, unlocked, flags, said):
    finished = cli("nexus", "register", "demo", *flags)
    assert (finished.code, said in finished.err) == (2, True)


def test_an_assistant_can_call_it(project, provider, cli, model):
    write(project)
    project.register("--api-key", KEY)
    server = model(call("demo_go", url=provider.url), "Done.")
    suite = "execute: atoms:integrations/atoms\ncases: [{utterance: go, tool: demo_go, reply: Done.}]"
    assert run_suite(cli, suite, "--target", server.target).verdict == "pass"
    assert provider.requests[0].headers["X-API-Key"] == KEY
    told = server.requests[-1]["messages"][-1]["content"]
    assert (bool(re.search('"status_code": ?200', told)), "s3cret" in told) == (True, False)
