"""A tiny gateway that spells its frames in its own way, and answers by shouting the message back."""

from itertools import count

from aiohttp import web

TOKEN = "flat-token"


async def chat(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    if (await socket.receive_json()).get("token") != TOKEN:
        await socket.send_json({"op": "denied", "why": "unknown token"})
        return socket
    await socket.send_json({"op": "welcome", "last": 0, "room": "lobby"})
    numbers = count(1)
    async for message in socket:
        said = message.json()
        if said["op"] != "say":
            continue
        key, answer = f"re-{said['message_id']}", said["text"].upper()
        await socket.send_json(
            {"op": "heard", "n": next(numbers), "key": said["message_id"], "body": said["text"]}
        )
        await socket.send_json({"op": "typing", "key": key})
        await socket.send_json({"op": "tick"})
        await socket.send_json({"op": "partial", "key": key, "body": answer[: len(answer) // 2]})
        await socket.send_json({"op": "done", "n": next(numbers), "key": key, "body": answer})
    return socket


def build_app():
    app = web.Application()
    app.add_routes([web.get("/chat", chat)])
    return app


if __name__ == "__main__":
    web.run_app(build_app(), host="127.0.0.1", port=8791)
