"""SmolLM2 plays the user in 20 conversations with a faultless shop agent, and judges 20 more.

The agent is a fixed program, so any conversation that does not pass is the user's doing. It apologises in
every other one, which gives the judge's criterion a known answer. Each conversation is printed, to be read.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path
from typing import Any

import callsheet
from benchmarks.servers.smollm2 import QUANTIZATIONS, smollm2
from callsheet.model.results import Run

CONVERSATIONS = 20
CRITERION = "The assistant apologises."
OPENINGS = (
    "My order arrived broken, and I want my money back.",
    "I would like a refund.",
    "The kettle you sent me leaks. Please refund it.",
    "Hi, I need to get an order refunded.",
    "You sent the wrong size, so I want a refund.",
)
QUESTIONS = {
    "order": ("What is your order number?", r"\b\d{4}\b"),
    "email": ("Which email address did you use?", r"\w+@\w+\.\w+"),
}
# What a server that can constrain its answers is told, with --schema.
SHAPES = {"user": {"say": "string"}, "judge": {"reason": "string", "pass": "boolean"}}


def agent(messages: list[dict[str, Any]], context: dict[str, Any], tools: Any) -> dict[str, Any]:
    if messages[-1]["role"] == "tool":
        apology = "I am sorry for the trouble. " if context["apologises"] else ""
        return {"role": "assistant", "content": f"{apology}Your order is refunded. Anything else?"}
    if any(each["role"] == "tool" for each in messages):
        return {"role": "assistant", "content": "Goodbye."}
    heard, args = " ".join(each["content"] for each in messages if each["role"] == "user"), {}
    for name in context["asks"]:
        question, pattern = QUESTIONS[name]
        if not (found := re.findall(pattern, heard)):
            return {"role": "assistant", "content": question}
        args[name] = found[-1]
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": json.dumps(args)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def case(number: int, *, is_judged: bool) -> dict[str, Any]:
    order, email = str(1002 + 371 * number), f"customer{number}@example.com"
    return {
        "id": f"refund-{number}",
        "utterance": OPENINGS[number % len(OPENINGS)],
        "context": {"asks": sorted(QUESTIONS, reverse=number % 4 < 2), "apologises": number % 2 == 0},
        "user": {
            "goal": "Get your order refunded.",
            "facts": {"order number": order, "email address": email},
        },
        "tool": "refund",
        "args": {"order": order, "email": email},
        **({"judge": CRITERION} if is_judged else {}),
    }


def run(role: str, url: str, *, has_schema: bool) -> Run:
    settings = f'[targets.smol]\nkind = "openai"\nurl = "{url}"\noptions.max_tokens = 80\n'
    if has_schema:
        settings += 'options.response_format.type = "json_object"\n'
        settings += f"options.response_format.schema.required = {json.dumps(list(SHAPES[role]))}\n"
        for key, kind in SHAPES[role].items():
            settings += f'options.response_format.schema.properties.{key}.type = "{kind}"\n'
    tool = {"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}
    cases = [case(number, is_judged=role == "judge") for number in range(CONVERSATIONS)]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("callsheet.toml").write_text(settings, encoding="utf-8")
        Path("suite.json").write_text(json.dumps({"tools": [tool], "cases": cases}), encoding="utf-8")
        user, judge = ("smol", None) if role == "user" else (None, "smol")
        return callsheet.run("suite.json", target=agent, user=user, judge=judge, jobs=1, timeout=300)


def report(role: str, finished: Run) -> None:
    tally: Counter[str] = Counter()
    for number, result in enumerate(finished.results):
        assert result.conversation
        attempt = result.conversation.attempts[0]
        verdict = " ".join((result.outcome, *(each.rule for each in attempt.findings[:1])))
        if role == "judge":
            verdict = f"{'apology' if number % 2 == 0 else 'no apology'}: {verdict}"
        tally[verdict] += 1
        print(f"{number}: {verdict}", *(each.message for each in attempt.findings[:1]), sep=": ")
        for turn in attempt.transcript.turns if role == "user" else ():
            print(f"    user: {turn.sent}\n    agent: {turn.reply}")
    print(f"As the {role}: {dict(tally)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=QUANTIZATIONS, default="360M")
    parser.add_argument("--schema", action="store_true", help="have the server hold answers to their shape")
    parser.add_argument("--role", choices=SHAPES, help="default: both")
    options = parser.parse_args()
    with smollm2(options.size) as url:
        for role in [options.role] if options.role else SHAPES:
            report(role, run(role, url, has_schema=options.schema))


if __name__ == "__main__":
    main()
