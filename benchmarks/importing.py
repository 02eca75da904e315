"""How `callsheet import` grows from 10,000 lines to 100,000: python -m benchmarks.importing

Every conversation is different, so nothing is saved by merging duplicates.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from benchmarks.speed.__main__ import Cost, measure

SIZES = (10_000, 100_000)
FUNCTION = {
    "name": "find_order",
    "parameters": {"type": "object", "properties": {"order": {"type": "integer"}}},
}


def chat_lines() -> Iterator[dict]:
    for order in count():
        call = {"id": "1", "function": {"name": "find_order", "arguments": json.dumps({"order": order})}}
        messages = [
            {"role": "user", "content": f"where is order {order}"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": '{"status": "sent"}'},
            {"role": "assistant", "content": "It is on its way."},
        ]
        yield {"messages": messages, "tools": [{"type": "function", "function": FUNCTION}]}


def span_lines() -> Iterator[dict]:
    """Two for each conversation: the call, and then the reply."""
    for order in count():
        parts = [
            ("user", {"type": "text", "content": f"where is order {order}"}),
            (
                "assistant",
                {"type": "tool_call", "id": "1", "name": "find_order", "arguments": {"order": order}},
            ),
            ("tool", {"type": "tool_call_response", "id": "1", "response": {"status": "sent"}}),
            ("assistant", {"type": "text", "content": "It is on its way."}),
        ]
        messages = [{"role": role, "parts": [part]} for role, part in parts]
        for sent in (1, 3):
            texts = {
                "gen_ai.operation.name": "chat",
                "gen_ai.input.messages": json.dumps(messages[:sent]),
                "gen_ai.output.messages": json.dumps([messages[sent]]),
                "gen_ai.tool.definitions": json.dumps([FUNCTION]),
            }
            attributes = [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()]
            yield {"resourceSpans": [{"scopeSpans": [{"spans": [{"attributes": attributes}]}]}]}


def cost_of(lines: Iterator[dict], size: int, folder: Path) -> Cost:
    """In CPU time, which a busy machine changes least."""
    with (folder / "log.jsonl").open("w") as file:
        file.writelines(json.dumps(line) + "\n" for line in islice(lines, size))
    before = os.times()
    command = ("import", "log.jsonl", "-o", "draft.yaml", "--force")
    cost = measure(sys.executable, "-m", "callsheet", *command, folder=folder)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(seconds, cost.megabytes)


def main() -> None:
    print(f"| | {SIZES[0]:,} lines | {SIZES[1]:,} lines | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in {"Conversations": chat_lines, "Spans": span_lines}.items():
            small, large = (cost_of(lines(), size, Path(folder)) for size in SIZES)
            for unit, less, more in zip(("CPU time (s)", "peak memory (MB)"), small, large, strict=True):
                print(f"| {name}, {unit} | {less:.1f} | {more:.1f} | {more / less:.2f}× |")


if __name__ == "__main__":
    main()
