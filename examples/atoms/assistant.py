"""A stand-in for a model: it sends "tell ROOM that TEXT" to the room, and reports the tool's answer."""

import json
import re


def respond(messages, tools):
    last = messages[-1]
    if last["role"] == "tool":
        return {"role": "assistant", "content": f"Huddle answered {last['content']}"}
    asked = re.fullmatch(r"tell (?P<room>\w+) that (?P<text>.+)", last["content"])
    if not asked:
        names = ", ".join(tool["function"]["name"] for tool in tools)
        return {"role": "assistant", "content": f"I can use {names}."}
    function = {"name": "huddle_send_message", "arguments": json.dumps(asked.groupdict())}
    return {"role": "assistant", "tool_calls": [{"id": "call-1", "type": "function", "function": function}]}
