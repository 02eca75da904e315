"""An OpenAI Agents SDK agent. Callsheet needs only `respond`, at the end."""

import json
import os

from agents import Agent, Runner, function_tool, set_default_openai_api, set_tracing_disabled

set_tracing_disabled(True)  # Or each test would be uploaded to OpenAI as a trace.
set_default_openai_api("chat_completions")  # The sample assistant has no Responses API.
shopping_list: list[str] = []


@function_tool
def add_to_shopping_list(items: list[str]) -> str:
    """Add items to the shopping list."""
    shopping_list.extend(items)
    return json.dumps({"added": items})


@function_tool
def get_weather(city: str, day: str | None = None) -> str:
    """Get the weather in a city."""
    return json.dumps({"city": city, "temperature": 71, "unit": "fahrenheit", "conditions": "sunny"})


agent = Agent("Home", model=os.environ.get("MODEL", "sample"), tools=[add_to_shopping_list, get_weather])


async def respond(items, last_agent=agent):
    return await Runner.run(last_agent, items)


def state(context):
    return {"shopping_list": list(shopping_list)}
