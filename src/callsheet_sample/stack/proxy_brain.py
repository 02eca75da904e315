"""A brain that asks the LLM proxy, and runs the command center's own tools."""

from dataclasses import dataclass, replace
from typing import Any

from aiohttp import web

from callsheet_sample.assistant import MAX_ROUNDS
from callsheet_sample.conversation import Call, Calls, ModelError, Question, Result, Schema, Situation, Step
from callsheet_sample.llm import LlmBrain
from callsheet_sample.stack.discovery import LLM_PROXY, Discovery

_TEXT = {"type": "string"}


def _tool(name: str, description: str, **properties: Any) -> Schema:
    parameters = {"type": "object", "properties": properties}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


_OWN_TOOLS = (
    _tool(
        "request_validation",
        "Ask the user for a detail that a request lacks.",
        question=_TEXT,
        parameter_name=_TEXT,
        options={"type": "array", "items": _TEXT},
    ),
    _tool("remember", "Note a fact about the user, for the rest of this turn.", content=_TEXT),
)


@dataclass(frozen=True, slots=True)
class ProxyBrain:
    discovery: Discovery

    async def __call__(self, situation: Situation) -> Step:
        try:
            model = LlmBrain(
                f"{await self.discovery.url_of(LLM_PROXY)}/v1", "live", self.discovery.credentials
            )
        except web.HTTPBadGateway as error:
            raise ModelError(f"the LLM proxy cannot be found: {error.text}") from None
        offered = replace(situation, tools=[*situation.tools, *_OWN_TOOLS])
        for _ in range(MAX_ROUNDS):
            step = await model(offered)
            calls = step.calls if isinstance(step, Calls) else ()
            own = tuple(call for call in calls if call.name not in situation.tool_names)
            if not own:
                return step
            if asking := [call for call in own if call.name == "request_validation"]:
                return _question(asking[0])
            # As in Jarvis, the client's calls of a mixed round are dropped, and the model is asked again.
            results = (Result(call, {"success": True}) for call in own)
            offered = replace(offered, messages=[*offered.messages, Calls(own), *results])
        raise ModelError(f"still calling the server's tools after {MAX_ROUNDS} rounds")


def _question(call: Call) -> Question:
    options = call.arguments.get("options")
    return Question(
        str(call.arguments.get("question") or "Could you say more?"),
        str(call.arguments.get("parameter_name") or "answer"),
        tuple(map(str, options)) if isinstance(options, list) else (),
    )
