"""A Pydantic AI agent. Callsheet needs only `respond`, at the end."""

import os

from pydantic_ai import Agent
from pydantic_ai.messages import RetryPromptPart, TextPart, ToolCallPart, ToolReturnPart

agent = Agent("openai-chat:" + os.environ.get("MODEL", "sample"))
shopping_list: list[str] = []


@agent.tool_plain
def add_to_shopping_list(items: list[str]) -> dict:
    """Add items to the shopping list."""
    shopping_list.extend(items)
    return {"added": items}


@agent.tool_plain
def get_weather(city: str, day: str | None = None) -> dict:
    """Get the weather in a city."""
    return {"city": city, "temperature": 71, "unit": "fahrenheit", "conditions": "sunny"}


histories = {}


async def respond(messages, conversation_id):
    """The calls come back with their results, so Callsheet observes them and runs nothing."""
    run = await agent.run(messages[-1]["content"], message_history=histories.get(conversation_id))
    histories[conversation_id] = run.all_messages()
    return [shown for message in run.new_messages() for part in message.parts if (shown := as_openai(part))]


def as_openai(part):
    match part:
        case TextPart():
            return {"role": "assistant", "content": part.content}
        case ToolCallPart():
            call = {"id": part.tool_call_id, "function": {"name": part.tool_name, "arguments": part.args}}
            return {"role": "assistant", "tool_calls": [call]}
        case ToolReturnPart(outcome="failed" | "retried") | RetryPromptPart(tool_name=str()):
            return {
                "role": "tool",
                "tool_call_id": part.tool_call_id,
                "content": part.content,
                "status": "error",
            }
        case ToolReturnPart():
            return {"role": "tool", "tool_call_id": part.tool_call_id, "content": part.content}


def state(context):
    return {"shopping_list": list(shopping_list)}
