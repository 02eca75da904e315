"""Suggests the kinds of target that could take an address which was given without one."""

_WEB, _SOCKET = ("http", "https"), ("ws", "wss")
# The likeliest come first. `http` is left out, since it needs more than an address.
SCHEMES = {
    "openai": _WEB,
    "responses": _WEB,
    "anthropic": _WEB,
    "ag-ui": _WEB,
    "a2a": _WEB,
    "jarvis": _WEB,
    "pipecat": (*_WEB, *_SOCKET),
    "twilio": _SOCKET,
    "realtime": _SOCKET,
    "gateway": _SOCKET,
    "home-assistant": (*_WEB, *_SOCKET),
}
_BY_LAST_SEGMENT = {
    "responses": "responses",
    "messages": "anthropic",
    "offer": "pipecat",
    "realtime": "realtime",
}


def hint_for_bare(address: str) -> str:
    scheme = address.partition(":")[0].lower()
    kinds = [kind for kind, schemes in SCHEMES.items() if scheme in schemes]
    if not kinds:
        return f"no built-in kind takes {scheme}://; reach it from Python, with --target python:MODULE:NAME"
    likeliest = _BY_LAST_SEGMENT.get(address.partition("?")[0].rstrip("/").rpartition("/")[2])
    first, *others = sorted(kinds, key=lambda kind: kind != likeliest)
    return f"write it as {first}:{address}, or with the kind that it speaks: {', '.join(others)}"
