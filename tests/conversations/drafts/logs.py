"""Short ways to write logs, and to import them."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.scripted import call

WEATHER = {
    "type": "function",
    "function": {"name": "weather", "parameters": {"type": "object", "properties": {"city": {}, "day": {}}}},
}


def user(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def used(name, result, /, **args):
    """A call and its result."""
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", **call(name, **args)}]},
        {"role": "tool", "tool_call_id": "c1", "content": json.dumps(result)},
    ]


def forecast(city="Rome", degrees=21):
    messages = [user(f"weather in {city}"), *used("weather", {"degrees": degrees}, city=city), said("Sunny.")]
    return {"messages": messages, "tools": [WEATHER]}


def write_lines(name, lines):
    Path(name).write_text(
        "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in lines)
    )


@dataclass
class Draft:
    out: str
    text: str
    top: dict

    @property
    def cases(self):
        return self.top["cases"]


def import_draft(cli, *tokens, code=0):
    """Import, and check that the draft loads."""
    finished = cli("import", *tokens, "-o", "draft.yaml", "--force")
    assert finished.code == code, finished.text
    listed = cli("run", "draft.yaml", "-l")
    assert listed.code == 0, listed.text
    text = Path("draft.yaml").read_text(encoding="utf-8")
    return Draft(finished.out, text, yaml.safe_load(text))
