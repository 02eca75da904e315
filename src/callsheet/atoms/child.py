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


def _call(request: dict[str, Any]) -> Any:
    bundle = sys.modules["__bundle__"] = types.ModuleType("__bundle__")
    bundle.__path__ = [request["folder"]]  # For `from .helpers import …`.
    module = sys.modules["__bundle__.__atom__"] = types.ModuleType("__bundle__.__atom__")
    module.__file__, module.__package__ = request["file"], "__bundle__"
    exec(compile(request["text"], request["file"], "exec"), vars(module))
    function = getattr(module, request["name"])
    args = request["args"]
    positional = [
        args.pop(name, parameter.default)
        for name, parameter in list(inspect.signature(function).parameters.items())[1:]
        if parameter.kind is parameter.POSITIONAL_ONLY
    ]
    return function(request["auth_info"], *positional, **args)


def _report(request: dict[str, Any]) -> str:
    try:
        returned = _call(request)
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == request["file"]]
        said = f"{type(error).__name__}: {error}".removesuffix(": ")
        return json.dumps({"raised": said, "line": lines[-1] if lines else None})
    try:
        report = {"returned": returned, "type": type(returned).__name__, "truth": _truth(returned)}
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
