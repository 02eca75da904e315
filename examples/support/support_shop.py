"""The shop: its tools, for `execute`, and its world, for `hooks`."""

import copy

_ORDERS = {
    "1001": {"email": "one@example.com", "status": "open", "total": 18},
    "1002": {"email": "two@example.com", "status": "delivered", "total": 42},
    "1003": {"email": "two@example.com", "status": "open", "total": 7},
}
_orders = {}


def before(case):
    _orders.clear()
    _orders.update(copy.deepcopy(_ORDERS))


def state(context):
    return {"orders": _orders}


def find_order(order, email):
    if _orders.get(order, {}).get("email") != email:
        raise ValueError("no such order under this email address")
    return _orders[order]


def cancel_order(order):
    if _orders[order]["status"] != "open":
        raise ValueError("only an open order can be cancelled")
    _orders[order]["status"] = "cancelled"
    return _orders[order]


def refund(order, to):
    if _orders[order]["status"] != "delivered":
        raise ValueError("only a delivered order can be refunded")
    _orders[order].update(status="refunded", refunded_to=to)
    return _orders[order]
