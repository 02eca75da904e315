"""Replies as the makers' SDKs describe them, and the streams that carry them."""

import json

USAGE = {"input_tokens": 10, "output_tokens": 2}


def response(*output, **fields):
    items = [said(each) if isinstance(each, str) else each for each in output]
    return {"id": "resp_1", "status": "completed", "error": None, "output": items, "usage": USAGE, **fields}


def said(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}


def function_call(name, call_id="call_1", **args):
    return {
        "type": "function_call",
        "id": "fc_1",
        "call_id": call_id,
        "name": name,
        "arguments": json.dumps(args),
    }


def response_stream(whole):
    events = [{"type": "response.created", "response": {"status": "in_progress", "output": []}}]
    for item in whole["output"]:
        events.append({"type": "response.output_item.added", "item": {"type": item["type"]}})
        if item["type"] == "message":
            events.append({"type": "response.output_text.delta", "delta": item["content"][0].get("text")})
        events.append({"type": "response.output_item.done", "item": item})
    return [*events, {"type": f"response.{whole['status']}", "response": whole}]


def message(*content, stop_reason=None, **fields):
    blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    reason = stop_reason or ("tool_use" if blocks and blocks[-1]["type"] == "tool_use" else "end_turn")
    return {"type": "message", "content": blocks, "stop_reason": reason, "usage": USAGE, **fields}


def tool_use(name, call_id="toolu_1", **args):
    return {"type": "tool_use", "id": call_id, "name": name, "input": args}


def message_stream(whole):
    opening = {**whole, "content": [], "stop_reason": None, "usage": {**whole["usage"], "output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
    for index, block in enumerate(whole["content"]):
        start, deltas = dict(block), []
        for field in ("text", "thinking", "signature"):
            if field in block:
                start[field], text = "", block[field]
                deltas += [{"type": f"{field}_delta", field: piece} for piece in (text[:3], text[3:])]
        if "input" in block:
            start["input"], text = {}, block["input"]
            text = text if isinstance(text, str) else json.dumps(text)
            deltas += [
                {"type": "input_json_delta", "partial_json": piece} for piece in ("", text[:3], text[3:])
            ]
        deltas += [{"type": "citations_delta", "citation": each} for each in start.pop("citations", ())]
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": each} for each in deltas]
        events.append({"type": "content_block_stop", "index": index})
    usage = {"output_tokens": whole["usage"]["output_tokens"]}
    ending = {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
    return [*events, ending, {"type": "message_stop"}]
