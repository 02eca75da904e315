"""A shop's support API, standing in for yours. It runs its own tools, and lists them in each reply."""

import re
from uuid import uuid4

from aiohttp import web

ORDERS = {"1001": "shipped", "1002": "delivered"}


def create_app() -> web.Application:
    orders = dict(ORDERS)
    last_order: dict[str, str] = {}  # By session.

    async def chat(request: web.Request) -> web.Response:
        asked = await request.json()
        session = asked.get("session") or uuid4().hex
        if number := re.search(r"\d{4}", asked["text"]):
            last_order[session] = number[0]
        order, trace = last_order.get(session), []
        if order not in orders:
            answer = f"Which order do you mean, {asked['user']}?"
        else:
            tool = "look_up_order"
            if "refund" in asked["text"].lower() and orders[order] == "delivered":
                tool, orders[order] = "refund", "refunded"
            trace.append({"tool": tool, "input": {"order": order}, "output": {"status": orders[order]}})
            answer = f"Order {order} was {orders[order]}."
        return web.json_response({"data": {"answer": answer, "session": session, "trace": trace}})

    async def list_orders(request: web.Request) -> web.Response:
        return web.json_response(orders)

    app = web.Application()
    app.add_routes([web.post("/chat", chat), web.get("/orders", list_orders)])
    return app
