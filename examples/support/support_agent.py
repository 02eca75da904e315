"""A shop's support agent, made of rules. Like a model, it asks for what it needs in a varying order."""

import json
import random
import re

QUESTIONS = {
    "order": "What is your order number?",
    "email": "Which email address did you order with?",
    "to": "Should a refund go to your card, or to store credit?",
}
PATTERNS = {"order": r"\b\d{4}\b", "email": r"[\w.+-]+@[\w-]+(?:\.\w+)+", "to": r"card|store credit"}


def respond(messages, tools):
    said = " ".join(each["content"] for each in messages if each["role"] == "user").lower()
    known = {name: found[-1] for name, each in PATTERNS.items() if (found := re.findall(each, said))}
    wants_refund = "cancel" not in said
    needed = ["order", "email", "to"] if wants_refund else ["order", "email"]
    if missing := [name for name in needed if name not in known]:
        return say(QUESTIONS[random.choice(missing)])

    order, last = known["order"], messages[-1]
    if last["role"] != "tool":
        return call("find_order", order=order, email=known["email"])
    result = json.loads(last["content"])
    if "error" in result:
        return say(f"Sorry, I could not do that: {result['error']}.")
    if last["tool_call_id"] == "find_order":
        return (
            call("refund", order=order, to=known["to"]) if wants_refund else call("cancel_order", order=order)
        )
    return say(f"Order {order} is {result['status']}, and ${result['total']} is on its way back to you.")


def say(words):
    return {"role": "assistant", "content": words}


def call(name, **args):
    function = {"name": name, "arguments": json.dumps(args)}
    return {"role": "assistant", "tool_calls": [{"id": name, "type": "function", "function": function}]}
