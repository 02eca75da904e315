"""The process in which one atom runs. It is started as a script, and imports nothing of callsheet's.

It reads one line of JSON, writes one JSON report, and sends all that the atom prints to standard error.
"""

import inspect
import json
import os
import signal
import sys
import threading
import traceback
import types
from typing import Any, BinaryIO

_REQUEST_SECONDS = 30


class _NexusCall:
    """The `nexus_call` that an atom of the newer contract is given. It adds the credential to a request."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self.statuses: list[int] = []
        self.unsent = 0

    def __call__(self, method: str, url: str, provider: str | None = None, **options: Any) -> Any:
        if provider and provider.lower() != (bundle := self._settings["bundle"]).lower():
            raise RuntimeError(f'nexus_call holds the credentials for "{bundle}", not for "{provider}"')
        self.unsent += 1
        return self._send(method, url, {"timeout": _REQUEST_SECONDS} | options)

    async def _send(self, method: str, url: str, options: dict[str, Any]) -> dict[str, Any]:
        import httpx

        self.unsent -= 1
        transport = httpx.AsyncHTTPTransport(proxy=self._settings["proxy"])  # It still reads SSL_CERT_FILE.
        async with httpx.AsyncClient(
            auth=self._add_credential, transport=transport, trust_env=False
        ) as client:
            response = await client.request(method, url, **options)
        self.statuses.append(response.status_code)
        print(f"{method} {url} -> {response.status_code}", file=sys.stderr)
        try:
            decoded = response.json()
        except ValueError:
            decoded = None
        return {
            "ok": response.status_code < 400,
            "status_code": response.status_code,
            "body": response.text,
            "content": response.content,
            "json": decoded,
            "headers": dict(response.headers),
        }

    def _add_credential(self, request: Any) -> Any:
        request.headers.update(self._settings.get("headers"))
        if params := self._settings.get("params"):
            request.url = request.url.copy_merge_params(params)
        return request


def _call(request: dict[str, Any], nexus_call: _NexusCall | None) -> Any:
    bundle = sys.modules["__bundle__"] = types.ModuleType("__bundle__")
    bundle.__path__ = [request["folder"]]  # For `from .helpers import …`.
    module = sys.modules["__bundle__.__atom__"] = types.ModuleType("__bundle__.__atom__")
    module.__file__, module.__package__ = request["file"], "__bundle__"
    exec(compile(request["text"], request["file"], "exec"), vars(module))
    function = getattr(module, request["name"])
    args, injected = request["args"], [] if nexus_call else [request["auth_info"]]
    positional = [
        args.pop(name, parameter.default)
        for name, parameter in list(inspect.signature(function).parameters.items())[len(injected) :]
        if parameter.kind is parameter.POSITIONAL_ONLY
    ]
    if nexus_call is None:
        return function(*injected, *positional, **args)
    import asyncio

    vars(module)["nexus_call"] = nexus_call
    return asyncio.run(function(*positional, **args))


def _report(request: dict[str, Any]) -> str:
    nexus_call = _NexusCall(request["nexus_call"]) if "nexus_call" in request else None
    try:
        returned = _call(request, nexus_call)
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == request["file"]]
        said = f"{type(error).__name__}: {error}".removesuffix(": ")
        return json.dumps({"raised": said, "line": lines[-1] if lines else None})
    try:
        report = {"returned": returned, "type": type(returned).__name__, "truth": _truth(returned)}
        if nexus_call:
            report["requests"] = {"statuses": nexus_call.statuses, "unsent": nexus_call.unsent}
        return json.dumps(report, default=str)
    except Exception as error:
        return json.dumps({"unwritable": str(error)})


def _truth(returned: Any) -> dict[str, bool]:
    """As text, an exception with no message would be false, and NumPy's false would be true."""
    keys = ("success", "ok", "error") if isinstance(returned, dict) else ()
    return {
        key: bool(returned[key]) for key in keys if key in returned and not isinstance(returned[key], str)
    }


def _end_with_parent(requests: BinaryIO) -> None:
    requests.read()
    if hasattr(os, "killpg"):
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def main() -> None:
    requests, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    request = json.loads(requests.readline())
    threading.Thread(target=_end_with_parent, args=(requests,), daemon=True).start()
    reports.write(_report(request) + "\n")
    reports.flush()
    os._exit(0)  # A thread that the atom left running must not hold up its result.


if __name__ == "__main__":
    main()
