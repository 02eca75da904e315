"""Run a suite against a scripted server, audit the results, and paste the suggestions back."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from callsheet.conversations.matchers.kind import listed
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
    """`script` gives each utterance its responses, in order. After them the assistant says "Okay."."""

    def answer(body):
        roles = [each["role"] for each in body["messages"]]
        last_turn = roles[len(roles) - roles[::-1].index("user") :]
        return [*script[last_said(body)], "Okay."][last_turn.count("assistant")]

    return answer


@dataclass
class Audited:
    code: int
    text: str
    data: dict
    target: str | None = field(default=None, compare=False)

    @property
    def missed(self):
        return sorted(each["mutation"] for each in self.data["survivors"])

    @property
    def fix(self):
        (text,) = {each["fix"] for each in self.data["survivors"]}
        return yaml.safe_load(text)

    def of(self, *mutations):
        """With only the survivors of these mutations."""
        survivors = [each for each in self.data["survivors"] if each["mutation"] in mutations]
        return replace(self, data=self.data | {"survivors": survivors})

    def without(self, *mutations):
        return self.of(*self.data["mutations"].keys() - mutations)

    def count(self, mutation):
        """How many were caught, of how many."""
        return tuple(self.data["mutations"].get(mutation, {"caught": 0, "total": 0}).values())

    def shared(self, name):
        (value,) = {each[name] for each in self.data["survivors"]}
        return value


def audit_file(cli, *flags, results="out.json"):
    finished = cli("audit", results, "-o", "audit.json", *flags)
    assert finished.code != 70, finished.text
    return Audited(finished.code, finished.text, json.loads(Path("audit.json").read_bytes()))


def suite_of(cases, **top):
    return yaml.safe_dump({"tools": TOOLS, **top, "cases": cases}, sort_keys=False)


def audit_cases(cli, target, cases, **top):
    ran = run_suite(cli, suite_of(cases, **top), "--target", target)
    assert set(ran.outcomes) == {"pass"}, ran.text
    return replace(audit_file(cli), target=target)


def paste(audited):
    """Set each suggestion's keys in suite.yaml, found by file and line as a person would."""
    text = Path("suite.yaml").read_text()
    document = yaml.safe_load(text)
    (nodes,) = (value.value for key, value in yaml.compose(text).value if key.value == "cases")
    for each in audited.data["survivors"]:
        assert each["file"] == "suite.yaml"
        keys = yaml.safe_load(each["fix"])
        if each["scope"] == "suite":
            for name, value in keys.items():
                held = listed(document.get(name, []))
                is_rule = isinstance(value, list)
                document[name] = held + [new for new in value if new not in held] if is_rule else value
        else:
            case = document["cases"][sum(node.start_mark.line < each["line"] for node in nodes) - 1]
            case.get("turns", [case])[each["turn"]].update(keys)
    return yaml.safe_dump(document, sort_keys=False)


def after_pasting(cli, audited):
    """The audit of the mended suite, which must pass in a replay, or in a new run where that is asked for."""
    needs_run = any(each["needs_run"] for each in audited.data["survivors"])
    source = ("--target", audited.target) if needs_run else ("--replay", "out.json")
    ran = run_suite(cli, paste(audited), *source, output="again.json")
    assert (ran.code, set(ran.outcomes)) == (0, {"pass"}), ran.text
    Path("again.json").replace("out.json")
    return replace(audit_file(cli), target=audited.target)


def after_two_rounds(cli, audited):
    """A case that is taken to the end of its turn has a reply to audit, which it did not have before."""
    audited = after_pasting(cli, audited)
    return after_pasting(cli, audited) if audited.missed else audited
