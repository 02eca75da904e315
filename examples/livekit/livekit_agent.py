"""A LiveKit agent, run as text with no room. Callsheet needs only what follows the class."""

import os

from livekit.agents import Agent, AgentSession, function_tool
from livekit.plugins import openai

shopping_list: list[str] = []


class Kitchen(Agent):
    def __init__(self):
        super().__init__(instructions="You are a kitchen assistant. Answer in one sentence.")

    @function_tool
    async def add_to_shopping_list(self, items: list[str]) -> dict:
        """Add items to the shopping list."""
        shopping_list.extend(items)
        return {"added": items}

    @function_tool
    async def get_weather(self, city: str, day: str | None = None) -> str:
        """Get the weather in a city."""
        return f"It is 71 degrees and sunny in {city}."


sessions: dict[str, AgentSession] = {}


async def respond(messages, conversation_id):
    """The calls come back with their results, so Callsheet observes them and runs nothing."""
    if conversation_id not in sessions:
        model = openai.LLM(model=os.environ.get("MODEL", "sample"))
        # Text needs no detector of speech or of turns, and the default ones load or call other models.
        session = AgentSession(llm=model, vad=None, turn_handling={"turn_detection": "manual"})
        sessions[conversation_id] = session
        await session.start(Kitchen())
    run = await sessions[conversation_id].run(user_input=messages[-1]["content"])
    return [shown for event in run.events if (shown := as_openai(event.item))]


def as_openai(item):
    match item.type:
        case "message":
            return {"role": item.role, "content": item.text_content}
        case "function_call":
            call = {"id": item.call_id, "function": {"name": item.name, "arguments": item.arguments}}
            return {"role": "assistant", "tool_calls": [call]}
        case "function_call_output":
            status = "error" if item.is_error else "success"
            return {"role": "tool", "tool_call_id": item.call_id, "content": item.output, "status": status}


async def after(case):
    """This closes every session, so leave `-j` out: with hooks, cases run one at a time."""
    while sessions:
        await sessions.popitem()[1].aclose()


def state(context):
    return {"shopping_list": list(shopping_list)}
