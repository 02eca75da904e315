"""A scripted assistant and judge. It notes what it is asked in asked.txt."""

import asyncio
import json
import os
from pathlib import Path

TIMER = ("set_timer", {"seconds": 300})
WEATHER = ("get_weather", {"city": "Boston", "day": "2026-03-09"})
CALLS = {
    "set a timer for five minutes": [TIMER],
    "fünf Minuten ⏲": [TIMER],
    "weather tomorrow": [WEATHER],
    "timer and weather": [TIMER, WEATHER, ("get_time", {})],
    "unlock the door": [("unlock_door", {})],
    "the kitchen": [("switch_lamp", {"room": "kitchen", "power": "on"})],
}
REPLIES = {"how are you": "Very well.", "switch a lamp on": "In which room?", "never mind": ""}


def note(said):
    with Path("asked.txt").open("a", encoding="utf-8") as file:
        print(said, file=file)


async def respond(messages, tools):
    said = messages[-1]["content"]
    if messages[-1]["role"] == "tool":
        return f"The answer is {said}"
    note(said)
    if said == os.environ.get("STALL_AT"):
        await asyncio.sleep(60)
    if said == "crash":
        raise RuntimeError("out of order")
    if said in REPLIES:
        return REPLIES[said]
    calls = [
        {"id": f"call-{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for n, (name, args) in enumerate(CALLS[said])
    ]
    return {"role": "assistant", "tool_calls": calls}


def judge(messages):
    return json.dumps({"reason": "A scripted verdict.", "pass": True})
