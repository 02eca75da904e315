"""A LangGraph agent. Callsheet needs only `respond`, at the end."""

import os

from langchain_core.messages import convert_to_openai_messages
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

shopping_list: list[str] = []


def add_to_shopping_list(items: list[str]) -> dict:
    """Add items to the shopping list."""
    shopping_list.extend(items)
    return {"added": items}


def get_weather(city: str, day: str | None = None) -> dict:
    """Get the weather in a city."""
    return {"city": city, "temperature": 71, "unit": "fahrenheit", "conditions": "sunny"}


TOOLS = [add_to_shopping_list, get_weather]
model = ChatOpenAI(model=os.environ.get("MODEL", "sample")).bind_tools(TOOLS)

graph = StateGraph(MessagesState)
graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode(TOOLS))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")
agent = graph.compile()


def respond(messages):
    """The calls come back with their results, so Callsheet observes them and runs nothing."""
    history = agent.invoke({"messages": messages})["messages"]
    failed = {each.tool_call_id for each in history if each.type == "tool" and each.status == "error"}
    converted = convert_to_openai_messages(history)
    for each in converted:
        if each.get("tool_call_id") in failed:
            each["status"] = "error"  # The conversion drops this, and a failed tool would pass.
    return converted


def state(context):
    return {"shopping_list": list(shopping_list)}
