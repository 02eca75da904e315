"""What the main commands print. After a change that is meant, run pytest here with --snapshot-update."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import callsheet
from tests.gateway.servers import TOKEN, _own_home_and_lock, gateway  # noqa: F401
from tests.scripted import call, last_said

EXAMPLES = Path(__file__).parents[2] / "examples"

# Without a budget, a slow turn on a loaded machine would add a warning.
UNHURRIED = ("--budget", 600)
TOOLS = """\
tools:
  - type: function
    function:
      name: set_timer
      parameters: {type: object, properties: {seconds: {type: integer}}, required: [seconds]}
  - type: function
    function: {name: get_weather, parameters: {type: object, properties: {city: {type: string}}}}
"""
GREEN = """\
cases:
  - {id: timer, utterance: five minute timer, tool: set_timer, args: {seconds: 300}}
  - {id: greeting, utterance: hello, tool: null, reply: {contains: hello}}
  - id: weather
    turns:
      - {utterance: what is the weather, asks: true}
      - {utterance: Boston, tool: get_weather, result: {sky: foggy}, reply: {contains: foggy}}
"""
RED = """\
cases:
  - {id: timer, utterance: five minute timer, tool: set_timer, args: {seconds: 600}}
  - {id: greeting, utterance: hello, reply: {contains: goodbye}}
  - {id: weather, utterance: Boston, tool: set_timer, critical: true}
  - {id: question, utterance: hello, asks: true}
  - {id: fine, utterance: hello, tool: null}
  - {id: later, utterance: hello, tool: null, skip: not built yet}
  - {id: known, utterance: hello, tool: set_timer, xfail: it never learnt this}
"""
ANSWERS = {
    "five minute timer": call("set_timer", seconds=300),
    "hello": "Hello there.",
    "what is the weather": "Which city?",
    "Boston": call("get_weather", city="Boston"),
}
JUNIT = """\
<testsuite>
  <testcase classname="t" name="test_login">
    <properties><property name="qa_case" value="CASE-1"/></properties>
  </testcase>
  <testcase classname="t" name="test_logout">
    <properties><property name="qa_case" value="CASE-2"/></properties>
    <failure message="still logged in"/>
  </testcase>
</testsuite>
"""
STACK = """\
[services.auth]
path = "."
test = "cp report.xml {junit}; false"

[services.web]
path = "."
test = "echo 3 passed"

[services.db]
start = "echo out of memory; false"

[lanes.green]
run = "true"

[lanes.red]
run = "cp report.xml {junit}; false"

[lanes.down]
services = ["db"]
run = "true"
"""
# The default scheduler may be a real one on a developer's machine.
NO_SCHEDULER = """\
[gateway.jobs]
create = "no-such-scheduler create {name}"
list = "no-such-scheduler list"
remove = "no-such-scheduler remove {id}"
"""
# A time takes its padding along, since its width varies.
UNSTABLE = {
    r" *\b\d[\d.,]* ?m?s\b": " <time>",
    r"(?m) {2,}\d+\.\d$": " <time>",  # Under the heading "Seconds".
    r" +(?=(?:Time|p50|p95|median|95th)\b)": " ",  # A heading is as wide as the times beneath it.
    r'(?<=search: found )"[a-z]+"': "<word>",
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+Z]*)?": "<date>",
    r"(?<=127\.0\.0\.1:)\d+": "<port>",
    r"(?m) +$": "",
}


def assistant(body):
    return "It is foggy." if body["messages"][-1]["role"] == "tool" else ANSWERS[last_said(body)]


@pytest.fixture
def shown(cli, tmp_path, monkeypatch):
    """A command's exit code and both its streams, less what differs from run to run."""
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*args):
        finished = cli(*args)
        text = f"exit {finished.code}\n--- stdout\n{finished.out}--- stderr\n{finished.err}"
        text = text.replace(str(tmp_path), "<project>")
        text = re.sub(re.escape(str(Path(callsheet.__file__).parent)) + r"\S*", "<installed>", text)
        for pattern, placeholder in UNSTABLE.items():
            text = re.sub(pattern, placeholder, text)
        return text

    return run


@pytest.fixture
def judged(shown):
    """`shown`, and then the rule and layer of each finding, which these commands print only in part."""

    def run(*args):
        text = shown(*args, "-o", "out.json")
        findings = [each for result in callsheet.read_results("out.json").results for each in result.findings]
        return text + "--- findings\n" + "".join(f"{each.rule} [{each.layer}]\n" for each in findings)

    return run


@pytest.fixture
def suites(cli, model, dead_port):
    urls = {
        "home": model(assistant).url,
        "mute": model("Hm.").url,
        "down": f"http://127.0.0.1:{dead_port}/v1",
    }
    tables = [f'[targets.{name}]\nkind = "openai"\nurl = {json.dumps(url)}\n' for name, url in urls.items()]
    Path("callsheet.toml").write_text('[run]\ntarget = "home"\n' + "".join(tables))
    Path("green.yaml").write_text(TOOLS + GREEN)
    Path("red.yaml").write_text(TOOLS + RED)
    Path("mistake.yaml").write_text("cases:\n  - utterance: hello\n    replay: {contains: hello}\n")


@pytest.fixture
def atoms(cli):
    shutil.copytree(EXAMPLES / "atoms" / "integrations", "integrations")
    bundle = Path("integrations/atoms/sums")
    bundle.mkdir()
    header = 'def {}(auth_info: dict, n: int) -> dict:\n    """Do a sum."""\n'
    (bundle / "halve.py").write_text(header.format("halve") + '    return {"half": n / 2}\n')
    (bundle / "invert.py").write_text(header.format("invert") + '    return {"inverse": 1 / n}\n')
    (bundle / "untidy.py").write_text("def untidy(auth_info: dict, n):\n    return {'n': m}\n")


@pytest.fixture
def stack(cli):
    Path("callsheet.toml").write_text(STACK)
    Path("report.xml").write_text(JUNIT)


@pytest.mark.parametrize("command", ["--help", "run --help", "atom --help", "lane --help"])
@pytest.mark.usefixtures("shown")
def test_help(snapshot, command):
    """In a process of its own, since a parser keeps the width at which it first printed."""
    words = [sys.executable, "-m", "callsheet", *command.split()]
    assert subprocess.check_output(words, encoding="utf-8") == snapshot


@pytest.mark.usefixtures("suites")
@pytest.mark.parametrize(
    "words",
    [
        "green.yaml",
        "red.yaml",
        "red.yaml --list",
        "green.yaml --target home --target mute",
        "green.yaml --target down",
        "mistake.yaml",
    ],
)
def test_run(shown, snapshot, words):
    assert shown("run", *words.split(), *UNHURRIED) == snapshot


def test_demo(shown, snapshot):
    assert shown("demo", *UNHURRIED) == snapshot


@pytest.mark.usefixtures("suites")
def test_report(cli, shown, snapshot):
    cli("run", "red.yaml", "-o", "red.json", *UNHURRIED)
    assert shown("report", "red.json") == snapshot


@pytest.mark.usefixtures("suites")
def test_compare(cli, shown, snapshot):
    for target in ("home", "mute"):
        cli("run", "green.yaml", "--target", target, "-o", f"{target}.json", *UNHURRIED)
    assert shown("compare", "home.json", "mute.json") == snapshot


@pytest.mark.usefixtures("suites")
def test_audit(cli, shown, snapshot):
    cli("run", "green.yaml", "-o", "green.json", *UNHURRIED)
    assert shown("audit", "green.json") == snapshot


@pytest.mark.usefixtures("atoms")
@pytest.mark.parametrize("bundle", ["huddle", "sums"])
def test_atom_test(judged, snapshot, bundle):
    assert judged("atom", "test", "--bundle", bundle) == snapshot


@pytest.mark.usefixtures("atoms")
@pytest.mark.parametrize("atom", ["halve", "invert"])
def test_atom_run(judged, snapshot, atom):
    assert judged("atom", "run", "--bundle", "sums", "--atom", atom, "--args", '{"n": 0}') == snapshot


@pytest.mark.parametrize("state", ["up", "down"])
def test_e2e(judged, gateway, dead_port, snapshot, state):  # noqa: F811
    Path("callsheet.toml").write_text(NO_SCHEDULER)
    url = gateway() if state == "up" else f"ws://127.0.0.1:{dead_port}/ws"
    assert judged("e2e", "--url", url, "--token", TOKEN) == snapshot


@pytest.mark.usefixtures("stack")
def test_test(judged, snapshot):
    assert judged("test", "auth", "web", "-j", 1) == snapshot


@pytest.mark.usefixtures("stack")
@pytest.mark.parametrize("lane", ["green", "red", "down"])
def test_lane_run(judged, snapshot, lane):
    assert judged("lane", "run", lane) == snapshot
