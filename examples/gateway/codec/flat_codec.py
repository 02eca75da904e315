"""Translates for flat_gateway.py, whose frames have no envelope and other names."""

OURS_TO_THEIRS = {"hello": "login", "message.send": "say"}
THEIRS_TO_OURS = {"typing": "message.start", "partial": "message.update", "done": "message.stop"}


def encode(frame):
    """One of Callsheet's frames, as the gateway spells it."""
    return {"op": OURS_TO_THEIRS.get(frame["type"], frame["type"]), **frame["payload"]}


def decode(data):
    """One of the gateway's frames, as Callsheet spells it. A list stands for several, and None for none."""
    match data:
        case {"op": "welcome"}:
            return {"type": "hello.ack", "payload": {"cursor": data["last"], "chat_id": data["room"]}}
        case {"op": "denied"}:
            return {"type": "error", "payload": {"code": "auth", "message": data["why"]}}
        case {"op": "heard"}:
            echo = {"message_id": data["key"], "role": "user", "text": data["body"]}
            return [
                {"type": "message", "seq": data["n"], "payload": echo},
                {"type": "read.receipt", "payload": {"message_id": data["key"]}},
            ]
        case {"op": op} if op in THEIRS_TO_OURS:
            payload = {"message_id": data["key"], "text": data.get("body", "")}
            return {"type": THEIRS_TO_OURS[op], "seq": data.get("n"), "payload": payload}
        case {"op": "tick"}:
            return None
    return {"type": data["op"], "payload": data}
