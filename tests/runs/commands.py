"""A project in which each command that tests something passes."""

from pathlib import Path

from callsheet.runs.reports import REPORTS
from callsheet_sample.gateway.server import build_app, build_parser
from tests.atoms.project import atom_source
from tests.gateway.servers import TOKEN, as_ws

COMMANDS = ("run", "atom test", "atom run", "e2e", "test", "lane run")
OUTPUTS = {"output": "out.json"} | {name: f"out.{name}" for name in REPORTS.names()}
OUTPUT_FLAGS = [token for name, path in OUTPUTS.items() for token in (f"--{name}", path)]

_CONFIG = """
[gateway.jobs]
list = "no-such-scheduler list"

[services]
one = {path = ".", test = "true"}
two = {path = ".", test = "true"}
three = {path = ".", test = "true"}

[lanes.smoke]
run = "cp report.xml {junit}"
"""
_ARGUMENTS = {
    "run": "suite.yaml --target python:bot:respond",
    "atom test": "--all",
    "atom run": "--bundle demo --atom demo_0",
    "test": "--all",
    "lane run": "smoke",
}


def write_project():
    Path("callsheet.toml").write_text(_CONFIG)
    Path("bot.py").write_text("def respond(messages):\n    return 'hello'\n")
    Path("suite.yaml").write_text(f"- {{utterance: {[f'hi {n}' for n in range(20)]}, reply: hello}}")
    Path("report.xml").write_text('<testsuite><testcase name="a"/><testcase name="b"/></testsuite>')
    bundle = Path("integrations/atoms/demo")
    bundle.mkdir(parents=True)
    for name in (f"demo_{n}" for n in range(4)):
        (bundle / f"{name}.py").write_text(atom_source(name=name))


def arguments_of(command, serve, folder):
    """`folder` is for a gateway's data."""
    if command != "e2e":
        return [*command.split(), *_ARGUMENTS[command].split()]
    url = as_ws(serve(build_app(build_parser().parse_args(["--token", TOKEN]), folder)))
    return ["e2e", "--url", url, "--token", TOKEN, "--skip", *map(str, range(3, 13))]
