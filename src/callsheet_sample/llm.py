"""A brain that asks an OpenAI-compatible model."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any

import aiohttp
import msgspec

from callsheet_sample.chat_format import ChatMessage, write_message
from callsheet_sample.conversation import ModelError, Question, Reply, Situation, Step, System

_PROMPT = (
    "You are a home voice assistant. Today is {now:%A}, {now:%Y-%m-%d}. Call a tool when one fits. "
    "If a detail is missing or ambiguous, ask one short question. Otherwise answer in one sentence."
)
_TIMEOUT_SECONDS = 120
_MAX_TOKENS = 256


class _Choice(msgspec.Struct):
    message: ChatMessage


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]


@dataclass(frozen=True, slots=True)
class LlmBrain:
    url: str  # The base, which usually ends in /v1.
    model: str = "default"
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    async def __call__(self, situation: Situation) -> Step:
        message = await self._complete(self._request(situation))
        if message.tool_calls:
            try:
                step = message.calls()
            except ValueError as error:
                raise ModelError(f"the model's call is malformed: {error}") from None
            if unknown := [call.name for call in step.calls if call.name not in situation.tool_names]:
                raise ModelError(f"the model called {unknown[0]}, which was not offered")
            return step
        text = message.text.strip()
        if not text:
            raise ModelError("the model gave neither a call nor a reply")
        # "Hello! How can I help?" ends a turn; only a question and nothing else waits for an answer.
        return Question(text) if re.fullmatch(r"[^.!?]+\?", text) else Reply(text)

    def _request(self, situation: Situation) -> dict[str, Any]:
        # Many chat templates take one system message, and only at the start.
        extra = [message.text for message in situation.messages if isinstance(message, System)]
        prompt = System("\n".join([_PROMPT.format(now=situation.now), *extra]))
        rest = [message for message in situation.messages if not isinstance(message, System)]
        # Jarvis's tools carry keys of their own beside these two, which strict servers refuse.
        tools = [{"type": "function", "function": tool["function"]} for tool in situation.tools]
        return {
            "model": self.model,
            "messages": [write_message(message) for message in (prompt, *rest)],
            "temperature": 0,
            "max_tokens": _MAX_TOKENS,
        } | ({"tools": tools} if tools else {})

    async def _complete(self, request: dict[str, Any]) -> ChatMessage:
        address = self.url.rstrip("/") + "/chat/completions"
        timeout = aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)
        # The server's own words stay out of our errors: they may quote the key.
        try:
            async with aiohttp.request(
                "POST", address, json=request, headers=self.headers, timeout=timeout, allow_redirects=False
            ) as response:
                if response.status != 200:
                    raise ModelError(f"the model's server answered HTTP {response.status}")
                return msgspec.json.decode(await response.read(), type=_Completion).choices[0].message
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ModelError(f"no answer from the model's server ({type(error).__name__})") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise ModelError("the model's server did not send a chat completion") from None
