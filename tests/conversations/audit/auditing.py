"""Run a suite against a scripted server, audit the results, and paste the suggestions back."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.scripted import last_said, run_suite


def tool(name, **properties):
    schemas = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    return {"name": name, "parameters": {"type": "object", "properties": schemas}}


TOOLS = [
    tool("set_timer", seconds="integer", label="string"),
    tool("cancel_timer", label="string"),
    tool("weather", city="string", day="string", unit={"enum": ["c", "f", "k"]}, days={"default": 1}),
    tool("order", items="array", address="object", rush="boolean"),
]


def by_utterance(script):
    """`script` gives each utterance its responses, in order."""

    def answer(body):
        roles = [each["role"] for each in body["messages"]]
        last_turn = roles[len(roles) - roles[::-1].index("user") :]
        return script[last_said(body)][last_turn.count("assistant")]

    return answer


@dataclass
class Audited:
    code: int
    text: str
    data: dict

    @property
    def missed(self):
        return sorted(each["mutation"] for each in self.data["survivors"])

    @property
    def fix(self):
        (text,) = {each["fix"] for each in self.data["survivors"]}
        return yaml.safe_load(text)


def audit_file(cli, *flags, results="out.json"):
    finished = cli("audit", results, "-o", "audit.json", *flags)
    assert finished.code != 70, finished.text
    return Audited(finished.code, finished.text, json.loads(Path("audit.json").read_bytes()))


def suite_of(cases, **top):
    return yaml.safe_dump({"tools": TOOLS, **top, "cases": cases}, sort_keys=False)


def audit_cases(cli, target, cases, **top):
    ran = run_suite(cli, suite_of(cases, **top), "--target", target)
    assert set(ran.outcomes) == {"pass"}, ran.text
    return audit_file(cli)


def paste(audited):
    """Set each suggestion's keys on its turn in suite.yaml, found by file and line as a person would."""
    text = Path("suite.yaml").read_text()
    document = yaml.safe_load(text)
    (nodes,) = (value.value for key, value in yaml.compose(text).value if key.value == "cases")
    for each in audited.data["survivors"]:
        assert each["file"] == "suite.yaml"
        case = document["cases"][sum(node.start_mark.line < each["line"] for node in nodes) - 1]
        case.get("turns", [case])[each["turn"]].update(yaml.safe_load(each["fix"]))
    return yaml.safe_dump(document, sort_keys=False)


def after_pasting(cli, audited):
    """The audit of the mended suite, which must still pass on the saved transcripts."""
    ran = run_suite(cli, paste(audited), "--replay", "out.json", output="again.json")
    assert (ran.code, set(ran.outcomes)) == (0, {"pass"}), ran.text
    return audit_file(cli, results="again.json")
