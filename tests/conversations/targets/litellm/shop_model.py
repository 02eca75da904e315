"""A chat-completions model behind LiteLLM. What it does depends only on the conversation."""

import json

from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from tests.scripted import beside, call, calls, completion

FIND = call("find_order", number=12)
# The answer to each utterance. After a tool, it repeats what the tool gave.
ANSWERS = {
    "hello": "Hello!",
    "where is order 12": FIND,
    "where is order 13": FIND,
    "where is my order": "Which order is it?",
    "12": FIND,
    "where are 12 and 13": calls(FIND, call("find_order", number=13)),
    "look for 12": beside("It has shipped.", FIND),
    "cancel order 12": call("cancel_order", number=12),
    "think about 12": calls(FIND) | {"reasoning_content": "It wants order 12."},
    "break down": "Hello!",
    "ramble": "Well,",
}


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _answer(messages):
    utterance = next(_text(each) for each in reversed(messages) if each["role"] == "user")
    if messages[-1]["role"] == "tool":
        return utterance, f"The shop says {_text(messages[-1]).translate(str.maketrans('', '', '{}'))}."
    if utterance == "and the next one":
        earlier = [each for message in messages for each in message.get("tool_calls") or ()]
        number = json.loads(earlier[-1]["function"]["arguments"])["number"]
        return utterance, call("find_order", number=number + 1)
    return utterance, ANSWERS[utterance]


def _chunks(whole):
    (choice,) = whole["choices"]
    message, head = choice["message"], {**whole, "object": "chat.completion.chunk", "usage": None}
    deltas = [{"role": "assistant"}]
    deltas += [{name: message[name]} for name in ("reasoning_content", "content") if message.get(name)]
    for index, each in enumerate(message.get("tool_calls", ())):
        text = each["function"]["arguments"]
        first = each | {"function": each["function"] | {"arguments": text[:4]}}
        deltas += [
            {"tool_calls": [{"index": index, **piece}]}
            for piece in (first, {"function": {"arguments": text[4:]}})
        ]
    yield from (head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas)
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield head | {"choices": [], "usage": whole["usage"]}


def shop_model(requests):
    """Each request is added to `requests`."""

    async def chat(request):
        body = await request.json()
        requests.append(body)
        utterance, answer = _answer(body["messages"])
        whole = completion(answer) | {"id": "1", "object": "chat.completion", "created": 1, "model": "shop"}
        whole["usage"]["total_tokens"] = 12
        (choice,) = whole["choices"]
        choice |= {"index": 0, "finish_reason": "length"} if utterance == "ramble" else {"index": 0}
        for each in choice["message"].get("tool_calls", ()):
            each["id"] = f"{each['id'].partition('_')[0]}_{len(body['messages'])}"
        failure = {"error": {"message": "the GPU fell over", "code": 500}}
        if not body.get("stream"):
            return JSONResponse(failure if utterance == "break down" else whole)
        chunks = list(_chunks(whole))
        if utterance == "break down":
            chunks[-2:] = [failure]
        lines = [f"data: {json.dumps(each)}\n\n" for each in chunks]
        return StreamingResponse([*lines, "data: [DONE]\n\n"], media_type="text/event-stream")

    return Starlette(routes=[Route("/v1/chat/completions", chat, methods=["POST"])])
