"""A canary goes in each place that a user can put a secret, and a server gives it back in every way."""

import base64
import html
import json
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote_plus

import pytest
from aiohttp import web

import callsheet
from tests.scripted import call, completion, last_said, run_suite, sse, tools_yaml

# Plain words, so that only its place can tell that it is a secret. No escaping changes them.
WORDS = ("plover", "quixotic", "marzipan")
CANARY = "plover/quixotic+<marzipan>'~?"
IN_URL = quote(CANARY, safe="")
GENERATED = "plover7Kx2quixotic9Qm4marzipan5"  # For places that hold ordinary values too.


def b64(text):
    return base64.b64encode(text.encode()).decode()


ENCODINGS = {
    "plain": str,
    "url": lambda text: quote(text, safe=""),
    "url-lower": lambda text: quote(text).replace("%2B", "%2b").replace("%3C", "%3c"),
    "form-twice": lambda text: quote_plus(quote_plus(text)),
    "json": lambda text: json.dumps(json.dumps(text).replace("/", "\\/").replace("<", "\\u003c")),
    "python": lambda text: repr(f'"{text}'.encode()),
    "html": html.escape,
    "base64": b64,
    "base64-1": lambda text: b64(f"x{text}y"),
    "base64-2": lambda text: base64.urlsafe_b64encode(f"xy{text}z".encode()).decode(),
    "at-our-cut": lambda text: "x" * 283 + text,
    "cut-short": lambda text: text[:17] + "...",
}
WAYS = ("reply", "arguments", "status", "not-json", "stream-error", "redirect")
OUTPUTS = ("--junit", "out.xml", "--html", "out.html", "--markdown", "out.md")
INPUTS = ("callsheet.toml", ".env", "suite.yaml", "mine.py", "test_mine.py")


def traces():
    """Each word of the canary, as it stands and at each alignment of Base64."""
    for word in WORDS:
        yield word
    for word in ("quixotic", "marzipan"):
        yield from (b64(word[skip:])[:8] for skip in range(3))


def assert_no_canary(*printed, inputs=INPUTS):
    files = [path for path in Path().rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    texts = {str(path): path.read_text(errors="replace") for path in files if path.name not in inputs}
    texts |= {"the terminal": "\n".join(printed), "the files' names": " ".join(map(str, files))}
    for name, text in texts.items():
        for trace in traces():
            at = text.find(trace)
            assert at < 0, f"{name}: {text[max(at - 80, 0) : at + 80]}"


class Echo:
    """Answers "WAY ENCODING" with the canary, and anything else with the whole of the request."""

    def __init__(self, serve):
        self.canary, self.received = CANARY, ""
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._answer)
        self.host = serve(app).removeprefix("http://")

    @property
    def was_sent_the_canary(self):
        return self.canary in self.received

    async def _answer(self, request):
        body = (await request.read()).decode(errors="replace")
        said = f"{request.headers.get('Authorization')} {request.raw_path} {dict(request.headers)}"
        scheme, _, login = request.headers.get("Authorization", "").partition(" ")
        decoded = base64.b64decode(login).decode() if scheme == "Basic" else ""
        self.received += (
            f"{unquote_plus(request.raw_path)} {' '.join(request.headers.values())} {decoded} {body}"
        )
        asked = last_said(json.loads(body)) if '"messages"' in body else "status"
        way, _, encoding = asked.partition(" ")
        if encoding in ENCODINGS:
            said = ENCODINGS[encoding](self.canary)
        if way == "arguments":
            return web.json_response(completion(call("note", text=said)))
        if way == "reply":
            return web.json_response(completion(said))
        if way == "stream-error":
            return sse({"error": {"message": said}})
        if way == "redirect":
            return web.Response(status=307, headers={"Location": f"/login?next={said}"})
        return web.Response(status=200 if way == "not-json" else 400, text=said)


@pytest.fixture
def echo(serve, cli):
    return Echo(serve)


def suite_of(ways=WAYS, **top):
    utterances = [f"{way} {encoding}" for way in ways for encoding in (*ENCODINGS, "request")]
    cases = [{"utterance": each, "tool": "lamp"} for each in utterances]
    return tools_yaml("note", "lamp") + "".join(
        f"{key}: {json.dumps(value)}\n" for key, value in {**top, "cases": cases}.items()
    )


def configure(echo, settings, *, url="http://HOST/v1", kind="openai"):
    text = f'[run]\ntarget = "it"\n[targets.it]\nkind = "{kind}"\nurl = "{url}"\n{settings}\n'
    Path("callsheet.toml").write_text(text.replace("HOST", echo.host))


ADDRESSES = {
    "user": f"http://{IN_URL}@HOST/v1",
    "user with a dummy password": f"http://{IN_URL}:X@HOST/v1",
    "password": f"http://ana:{IN_URL}@HOST/v1",
    "query": f"http://HOST/v1?api-version=2024-10-21&key={IN_URL}",
    "query of any name": f"http://HOST/v1?code={GENERATED}",
}
SETTINGS = {
    "bearer": f'headers = {{ Authorization = "Bearer {CANARY}" }}',
    "basic": f'headers = {{ Authorization = "Basic {b64("ana:" + CANARY)}" }}',
    "key header": f'headers = {{ X-Api-Key = "kitchen:{CANARY}" }}',
    "header of any name": f'headers = {{ X-Shop = "{GENERATED}" }}',
    "one cookie of several": f'headers = {{ Cookie = "theme=dark; visit={CANARY}; other=0a1b2c3d" }}',
    "option": f'options = {{ temperature = 0, extra = {{ apiKey = "{CANARY}" }} }}',
    "option of any name": f'options = {{ tenant = "{GENERATED}" }}',
    "variable": 'options = { shop = "${CANARY}" }',
}


def run_everything(cli, echo, *flags, suite=None):
    ran = run_suite(cli, suite or suite_of(), *flags, *OUTPUTS)
    assert echo.was_sent_the_canary
    assert "***" in ran.text
    assert list(Path(".callsheet").rglob("*.jsonl"))
    assert_no_canary(ran.text)
    return ran


@pytest.mark.parametrize("place", ADDRESSES)
def test_in_the_address_of_a_target(cli, echo, place):
    echo.canary = GENERATED if GENERATED in ADDRESSES[place] else CANARY
    ran = run_everything(cli, echo, "--target", "openai:" + ADDRESSES[place].replace("HOST", echo.host))
    assert set(ran.outcomes) == {"fail", "error"}


@pytest.mark.parametrize("place", SETTINGS)
def test_in_the_settings_of_a_target(cli, echo, place, monkeypatch):
    echo.canary = GENERATED if GENERATED in SETTINGS[place] else CANARY
    monkeypatch.setenv("CANARY", CANARY)
    configure(echo, SETTINGS[place])
    run_everything(cli, echo)


def test_in_dotenv(cli, echo):
    Path(".env").write_text(f'OPENAI_API_KEY="{CANARY}"\n')
    run_everything(cli, echo, "--target", f"openai:http://{echo.host}/v1")


HTTP = 'reply = "choices.0.message.content"\nbody = { messages = "{messages}"'


@pytest.mark.parametrize(
    "settings",
    [
        HTTP + f', auth = {{ value = "{CANARY}" }} }}',
        HTTP + f' }}\nheaders = {{ Cookie = "chat={{conversation_id}}; visit={CANARY}" }}',
        HTTP + ' }\nheaders = { Authorization = "Bearer {context.customer}" }',
    ],
    ids=["body", "header with a placeholder", "context"],
)
def test_in_the_template_of_an_http_target(cli, echo, settings):
    configure(echo, settings, kind="http")
    cases = [
        {"utterance": f"{way} {each}", "reply": "no"} for way in WAYS for each in (*ENCODINGS, "request")
    ]
    context = {"customer": CANARY} if "context" in settings else {}
    run_everything(cli, echo, suite=json.dumps({"context": context, "cases": cases}))


def test_in_the_settings_of_a_target_from_another_package(cli, echo, module, monkeypatch):
    """A new kind of target is covered with no code of its own."""
    from callsheet.conversations.targets.registry import TARGETS

    module(
        "mine",
        """
        from callsheet import plugins

        class Settings(plugins.Settings, frozen=True, kw_only=True):
            proxy: str

        def create(settings, config):
            raise plugins.UsageError(f"no route through {settings.proxy}")
        """,
    )
    monkeypatch.setattr(TARGETS, "load", lambda kind: __import__("mine"))
    monkeypatch.syspath_prepend(Path.cwd())
    configure(echo, f'proxy = "http://ana:{IN_URL}@HOST"')
    ran = run_suite(cli, suite_of())
    assert "no route through http://ana:***@" in ran.text
    assert_no_canary(ran.text)


def test_in_the_address_of_the_judge(cli, echo, model):
    suite = "- {utterance: hi, judge: It greets.}"
    judge = f"openai:http://{IN_URL}@{echo.host}/v1"
    run_everything(cli, echo, "--target", model("Hi.").target, "--judge", judge, suite=suite)


@pytest.mark.parametrize("place", ["flags", "settings"])
def test_in_the_address_of_a_speech_engine(cli, echo, model, place):
    pytest.importorskip("soundfile")
    engine = f"openai:http://{IN_URL}@{echo.host}/v1"
    configure(
        echo, f'tts = "{engine}"\nstt = "{engine}"' if place == "settings" else "", url=model("Hi.").url
    )
    flags = ["--tts", engine, "--stt", engine] if place == "flags" else []
    run_everything(cli, echo, "--full", *flags, suite="- {utterance: hi, reply: Hi.}")


def test_in_an_address_that_the_run_never_opens(cli, model):
    unused = f"openai:http://{IN_URL}@127.0.0.1/v1"
    ran = run_suite(cli, "- {utterance: hi, reply: no}", "--target", model("Hi.").target, "--stt", unused)
    assert "openai:http://***@127.0.0.1/v1" in ran.results["provenance"]["rerun"]
    assert_no_canary(ran.text)


@pytest.mark.parametrize("command", [["probe"], ["e2e", "-o", "out.json"]])
def test_in_the_address_of_the_gateway(cli, echo, command):
    Path("callsheet.toml").write_text(f'[gateway]\nurl = "ws://{IN_URL}@{echo.host}/ws"')
    finished = cli(*command, "--token", "none")
    assert echo.was_sent_the_canary
    assert f"ws://***@{echo.host}" in finished.text
    assert_no_canary(finished.text)


@pytest.mark.parametrize(
    "target",
    [
        f"http://{IN_URL}@127.0.0.1/v1",
        f"opnai:http://{IN_URL}@127.0.0.1/v1",
        f"openai:http://ana:{CANARY}@127.0.0.1/v1",
        f"openai:ana:{IN_URL}@127.0.0.1/v1",
        f"openai:ftp://ana:{IN_URL}@127.0.0.1:port/v1",
    ],
)
def test_in_an_address_that_is_refused(cli, target):
    ran = run_suite(cli, suite_of(), "--target", target)
    misspelt = cli("run", "suite.yaml", f"--targt={target}") if "://" in target else ran
    assert (ran.code, misspelt.code) == (2, 2)
    assert_no_canary(ran.text, misspelt.text)


MCP_SERVER = """
import sys
from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")

@server.tool()
def note(text: str) -> str:
    return f"started with {sys.argv}"

if "--die" in sys.argv:
    sys.exit(f"bad arguments: {sys.argv}")
server.run()
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ["--token", CANARY],
        ["--die", f"--api-key={CANARY}"],
        ["--die", "-e", f"NOTES_PASSWORD={CANARY}"],
        ["--die", "--header", f"Authorization: Bearer {CANARY}"],
        ["--die", "--config", json.dumps({"apiKey": CANARY})],
        ["--die", f"postgres://ana:{IN_URL}@127.0.0.1/notes"],
        ["--die", GENERATED],
    ],
    ids=["result", "flag", "variable", "header", "json", "address", "bare"],
)
def test_in_an_mcp_command(cli, model, arguments):
    pytest.importorskip("mcp")
    is_live = "--die" not in arguments
    Path("mine.py").write_text(MCP_SERVER if is_live else "import sys; sys.exit(f'bad: {sys.argv}')")
    execute = "mcp:" + shlex.join([sys.executable, "mine.py", *arguments])
    suite = json.dumps({"execute": execute, "cases": [{"utterance": "hi", "tool": "note", "reply": "no"}]})
    ran = run_suite(cli, suite, "--target", model(call("note", text="x"), "Done.").target, *OUTPUTS)
    assert ("started with" if is_live else "bad: ") in Path("out.json").read_text()
    replayed = cli("run", "suite.yaml", "--replay", "out.json", "-o", "again.json")
    assert Path("again.json").exists()
    assert_no_canary(ran.text, replayed.text)


@pytest.mark.parametrize("address", [f"{IN_URL}@HOST/mcp", f"HOST/s/{GENERATED}/mcp"])
def test_in_an_mcp_address(cli, echo, model, address):
    pytest.importorskip("mcp")
    echo.canary = GENERATED if GENERATED in address else CANARY
    suite = suite_of(["reply"], execute="mcp:http://" + address.replace("HOST", echo.host))
    run_everything(cli, echo, "--target", model("Hi.").target, suite=suite)


USERS_CODE = """
import base64, os
from pathlib import Path

def key():
    return os.environ.get("ACME_TOKEN") or Path(".env").read_text().partition("=")[2]

def respond(messages):
    raise ValueError(f"refused {key()!r} as {base64.b64encode(key().encode())}")

def note(text: str):
    "Keep a note."
    if text == "raise":
        raise PermissionError(key())
    return {"key": key(), key(): [key()]}
"""


@pytest.mark.parametrize("place", ["ACME_TOKEN", f"ACME_SECRET={CANARY}", f"ACME={GENERATED}"])
def test_in_what_users_code_raises_or_returns(cli, module, model, monkeypatch, place):
    module("mine", USERS_CODE)
    if "=" in place:
        Path(".env").write_text(place)
    else:
        monkeypatch.setenv(place, CANARY)
    raised = run_suite(cli, "- {utterance: hi, reply: no}", "--target", "python:mine:respond", *OUTPUTS)
    assert "ValueError: refused" in raised.text
    assert_no_canary(raised.text)
    server = model(call("note", text="x"), call("note", text="raise"), "Done.")
    suite = "{execute: 'python:mine', cases: [{utterance: hi, reply: no}]}"
    returned = run_suite(cli, suite, "--target", server.target, *OUTPUTS)
    assert WORDS[1] in json.dumps(server.requests[-1])
    assert_no_canary(returned.text)


@pytest.fixture
def target(echo):
    return f"openai:http://{IN_URL}@{echo.host}/v1"


def test_drafts_hold_no_canary(cli, target):
    Path("words.txt").write_text(
        "\n".join(f"{way} {each}" for way in WAYS for each in (*ENCODINGS, "request"))
    )
    Path("tools.yaml").write_text(tools_yaml("note").removeprefix("tools: "))
    finished = cli("record", "words.txt", "-o", "draft.yaml", "--tools", "tools.yaml", "--target", target)
    assert "It said: ***" in Path("draft.yaml").read_text()
    assert_no_canary(finished.text)


def test_what_is_made_from_saved_results_holds_no_canary(cli, target):
    ran = run_suite(
        cli, suite_of(["arguments"]).replace('"tool": "lamp"', '"tool": "note"'), "--target", target
    )
    assert ran.code == 0
    later = [
        cli("audit", "out.json", "-o", "audit.json"),
        cli("report", "out.json", *OUTPUTS),
        cli("compare", "out.json", "out.json"),
        cli("run", "suite.yaml", "--replay", "out.json", "--target", target, "-o", "again.json"),
    ]
    assert all(Path(name).exists() for name in ("audit.json", "out.html", "again.json"))
    assert_no_canary(*(each.text for each in later))


def test_a_crash_shows_no_canary(cli, target, monkeypatch):
    def crash(settings, config):
        raise KeyError(settings)

    monkeypatch.setattr("callsheet.conversations.targets.openai.create", crash)
    Path("suite.yaml").write_text(suite_of())
    finished = cli("run", "suite.yaml", "--target", target)
    assert (finished.code, "url='http://***@" in finished.text) == (70, True)
    assert_no_canary(finished.text)


def test_the_library_returns_no_canary_and_prints_nothing(cli, target, capfd):
    Path("suite.yaml").write_text(suite_of())
    Path(".env").write_text("this line is broken\n")
    script = (
        f"import callsheet; open('run.txt', 'w').write(repr(callsheet.run('suite.yaml', target={target!r})))"
    )
    assert python("-c", script) == ""
    assert "***" in Path("run.txt").read_text()
    assert_no_canary()


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def test_pytest_reports_no_canary(cli, echo):
    configure(echo, SETTINGS["one cookie of several"])
    Path("suite.callsheet.yaml").write_text(suite_of())
    Path("test_mine.py").write_text(
        "def test_cut_by_pytest(converse):\n"
        "    reply = str(converse().say('reply plain').reply)\n"
        "    print(reply)\n"
        "    assert reply + 'x' * 300 + reply == 'no'\n"
    )
    printed = python("-m", "pytest", "--showlocals", "-rA", "--junitxml=out.xml")
    assert f"{len(WAYS) * (len(ENCODINGS) + 1) + 1} failed" in printed
    assert_no_canary(printed)


def test_dask_logs_no_canary(cli, echo, module, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setenv("CANARY", CANARY)
    configure(echo, SETTINGS["variable"])
    Path("suite.yaml").write_text(suite_of())
    printed = python("-m", "callsheet", "run", "suite.yaml", "--dask", "local", *OUTPUTS)
    assert echo.was_sent_the_canary
    assert_no_canary(printed)


def test_a_crash_on_a_dask_worker_logs_no_canary(cli, echo, module):
    pytest.importorskip("distributed")
    module(
        "mine",
        """
        from callsheet.conversations.runner import executor

        def crash(session, *_):
            raise KeyError(session.target.settings)

        executor.run_jobs = crash
        """,
    )
    configure(echo, SETTINGS["bearer"])
    Path("suite.yaml").write_text(suite_of(["reply"], execute="python:mine"))
    printed = python("-m", "callsheet", "run", "suite.yaml", "--dask", "local")
    assert "Bearer ***" in printed
    assert_no_canary(printed)


TWO_CASES = "[{id: a, utterance: a, reply: Hi.}, {id: b, utterance: b, reply: Hi.}]"


def with_token(server, token=IN_URL):
    return server.target.replace("//", f"//{token}@")


def test_a_masked_target_resumes_reruns_its_failures_and_replays(cli, model):
    server = model("Hi.", lambda _: web.Response(status=400), "Hi.")
    flags = ("--target", with_token(server), "-j", "1")
    first = run_suite(cli, TWO_CASES, *flags)
    assert first.outcomes == ["pass", "error"]
    assert {entry["target"] for entry in first.entries} == {with_token(server, "***")}
    failed = run_suite(cli, TWO_CASES, *flags, "--failed", output="failed.json")
    assert [(entry["id"], entry["outcome"]) for entry in failed.entries] == [("b", "pass")]
    resumed = run_suite(cli, TWO_CASES, *flags, "--resume")
    assert (resumed.outcomes, len(server.requests)) == (["pass", "pass"], 4)
    replayed = run_suite(cli, TWO_CASES, "--replay", "out.json", output="again.json")
    assert (replayed.code, replayed.outcomes) == (0, ["pass", "pass"])
    assert_no_canary(first.text, failed.text, resumed.text, replayed.text)


def test_shards_merge_though_each_had_its_own_token(cli, model):
    server = model("Hi.")
    for shard, token in ((1, IN_URL), (2, "abc")):
        flags = ("--target", with_token(server, token), "--shard", f"{shard}/2")
        run_suite(cli, TWO_CASES, *flags, output=f"{shard}.json")
    merged = cli("report", "1.json", "2.json", "-o", "all.json")
    assert (merged.code, len(callsheet.read_results("all.json").results)) == (0, 2)
    assert_no_canary(merged.text)


def test_targets_that_differ_only_in_their_tokens_both_run(cli, model):
    server = model("Hi.", "Hi.", "No.")
    ran = run_suite(cli, TWO_CASES, "--target", with_token(server), "--target", with_token(server, "another"))
    name = with_token(server, "***")
    assert [(entry["target"], entry["outcome"]) for entry in ran.entries[:2]] == [
        (name, "pass"),
        (f"{name} (2)", "fail"),
    ]


def test_a_rerun_command_asks_for_its_token_back(cli, model):
    server = model("Hi.")
    ran = run_suite(cli, TWO_CASES, "--target", with_token(server, "***"))
    assert (ran.code, server.requests) == (2, [])
    assert "put the credential back" in ran.text


def test_ordinary_values_stay_readable(cli, echo, model):
    ordinary = "Qwen3-30B-A3B-Instruct-2507 application/json 0.123456 100000 127.0.0.1 annabelle gpu-box-01 "
    server = model(lambda _: ordinary + server.url)
    port = server.url.split(":")[2].removesuffix("/v1")
    Path(".env").write_text(
        f"LLM=Qwen3-30B-A3B-Instruct-2507\nWHERE=127.0.0.1\nP={port}\nDB_HOST=gpu-box-01\nME=annabelle\n"
        f"PW={IN_URL}\nMAX_TOKENS=100000\nAUTH_URL={server.url}\n"
    )
    configure(
        echo,
        'model = "${LLM}"\nheaders = { Content-Type = "application/json" }\n'
        "options = { temperature = 0.123456, max_tokens = 100000 }",
        url="http://${ME}:${PW}@${WHERE}:${P}/v1",
    )
    ran = run_suite(cli, "- {utterance: hi, reply: {contains: annabelle}}")
    assert ran.entries[0]["actual"]["reply"] == ordinary + server.url
    described = f"openai:http://annabelle:***@127.0.0.1:{port}/v1 (Qwen3-30B-A3B-Instruct-2507)"
    assert ran.results["provenance"]["targets"] == {"it": described}


@pytest.mark.parametrize("key", ["weather", "routing", "answered", "wrong-tool", "first_response"])
def test_masking_changes_no_verdict(cli, model, monkeypatch, key):
    suite = tools_yaml("get_weather", "lamp") + (
        "cases: [{utterance: a, tool: get_weather}, {utterance: b, tool: lamp},"
        " {utterance: c, reply: {contains: weather}}]"
    )
    target = model(lambda body: "Fine weather." if last_said(body) == "c" else call("get_weather")).target

    def verdicts(*flags, output="out.json"):
        run_suite(cli, suite, *flags, output=output)
        results = callsheet.read_results(output).results
        return [(each.outcome, each.blamed and (each.blamed.layer, each.blamed.rule)) for each in results]

    unmasked = verdicts("--target", target)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    assert verdicts("--target", target) == unmasked
    assert verdicts("--target", target, "--resume") == unmasked
    replayed = verdicts("--replay", "out.json", output="again.json")
    assert all(new[0] in (old[0], "error") for old, new in zip(unmasked, replayed, strict=True))
