"""Running an atom in a child process, and judging what it gave."""

import asyncio
import json
import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from callsheet.atoms.credentials import Connection, redacted
from callsheet.atoms.dry_run import Inspection
from callsheet.atoms.rules import finding
from callsheet.model.findings import Finding
from callsheet.support.config import Config
from callsheet.support.extras import require_extra
from callsheet.support.files import MEGABYTE
from callsheet.support.text import excerpt

MAX_RESULT_BYTES = 10 * MEGABYTE
MAX_LOG_CHARACTERS = 4000
PROXY_VARIABLE = "NEXUS_PROXY"

_CHILD = Path(__file__).with_name("child.py")
_LOG_BYTES_HELD = 100_000  # Far more than is shown, so that the cut cannot leave half a secret in view.
_DRAIN_SECONDS = 1
_FAILED_STATUS_LINE = re.compile(r"[45]\d\d [A-Z]")  # As in "404 Not Found".


class Execution(NamedTuple):
    """Free of secrets."""

    output: Any
    problem: Finding | None
    log: str
    seconds: float


def nexus_call_settings(
    inspection: Inspection, connection: Connection | None, config: Config
) -> dict[str, Any] | None:
    """None for the older contract. A fault in our set-up is raised here, and never held against the atom."""
    if inspection.contract == "auth-info":
        return None
    from callsheet.support.http import check_url

    require_extra("nexus", "httpx")
    proxy = config.variable(PROXY_VARIABLE)
    settings = {"bundle": inspection.atom.bundle, "proxy": check_url(proxy) if proxy else None}
    return {**settings, **(connection.additions() if connection else {})}


async def execute(
    inspection: Inspection,
    auth_info: dict[str, Any],
    args: dict[str, Any],
    timeout: float | None,
    nexus_call: dict[str, Any] | None = None,
) -> Execution:
    assert inspection.runnable, "only an atom that passed its dry run is executed"
    atom, started, log = inspection.atom, time.monotonic(), bytearray()
    path = atom.path.absolute()
    request = {
        "file": str(path),
        "folder": str(path.parent),
        "name": atom.name,
        "text": inspection.runnable.text,
    }
    output, given = None, {"nexus_call": nexus_call} if nexus_call else {"auth_info": auth_info}
    try:
        report = await _converse({**request, **given, "args": args}, log, timeout)
        output, problem = redacted(report.get("returned"), auth_info), _problem_in(report, auth_info)
    except TimeoutError:
        message, hint = (
            f"it did not finish within {timeout:g} s",
            "give its requests a time-out, or raise --timeout",
        )
        problem = finding("atom-timeout", None, message, hint, undecided=True)
    except (ValueError, RecursionError):
        message = f"its result is over the limit of {MAX_RESULT_BYTES / MEGABYTE:g} MB, or nested too deeply"
        problem = finding("atom-failed", None, message, "return less, such as one page")
    if problem:
        problem = replace(problem, file=atom.file, line=problem.line or inspection.line)
    printed = redacted(log.decode(errors="replace"), auth_info)[-MAX_LOG_CHARACTERS:]
    return Execution(output, problem, printed, time.monotonic() - started)


async def _converse(request: dict[str, Any], log: bytearray, timeout: float | None) -> dict[str, Any]:
    pipe = asyncio.subprocess.PIPE
    # Credentials go by pipe, where no process listing shows them, and the keys to the others stay behind.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NEXUS_")}
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-B", "-u", _CHILD),
        stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True, limit=MAX_RESULT_BYTES,
    )  # fmt: skip
    assert child.stdin and child.stdout and child.stderr  # noqa: PT018
    logging = asyncio.create_task(_keep_end(child.stderr, log))
    try:
        async with asyncio.timeout(timeout):
            child.stdin.write(json.dumps(request).encode() + b"\n")
            line = await child.stdout.readline()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL) if hasattr(os, "killpg") else child.kill()
        child.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(logging, child.stdout.read(), child.wait()), _DRAIN_SECONDS)
    # JSON has no NaN or Infinity, so they become text.
    return json.loads(line, parse_constant=str) if line.endswith(b"\n") else {}


async def _keep_end(stream: asyncio.StreamReader, log: bytearray) -> None:
    while chunk := await stream.read(_LOG_BYTES_HELD):
        log += chunk
        del log[:-_LOG_BYTES_HELD]


def _problem_in(report: dict[str, Any], auth_info: dict[str, Any]) -> Finding | None:
    if not report:
        return finding(
            "atom-raised", None, "its process ended without a result", "return a dict instead of exiting"
        )
    if "raised" in report:
        is_missing = report["raised"].startswith("ModuleNotFoundError")
        hint = (
            "install that package beside callsheet" if is_missing else "fix the atom, or the arguments given"
        )
        return finding(
            "atom-raised", report["line"], f"it raised {excerpt(redacted(report['raised'], auth_info))}", hint
        )
    if "unwritable" in report:
        message = (
            f"its result cannot be written as JSON: {excerpt(redacted(report['unwritable'], auth_info))}"
        )
        return finding("atom-failed", None, message, "return plain data, with text as keys")
    returned, requests = report["returned"], report.get("requests")
    kinds, wanted = ((dict, list), "a dict or a list") if requests else ((dict,), "a dict")
    if not isinstance(returned, kinds):
        message = f"it returned {report['type']}, not {wanted}"
        return finding("atom-failed", None, message, f"return {wanted} on every path")
    if isinstance(returned, dict) and (key := failing_key(returned | report["truth"])):
        shown = {name: returned[name] for name in (key, "error", "message") if name in returned}
        said = excerpt(json.dumps(redacted(shown, auth_info), ensure_ascii=False)[1:-1])
        return finding("atom-failed", None, f"it returned {said}", "check the arguments and the credentials")
    return _problem_in_requests(**requests) if requests else None


def _problem_in_requests(statuses: list[int], unsent: int) -> Finding | None:
    """What `nexus_call` saw, which a result that admits no failure may hide."""
    if unsent:
        message = "a nexus_call was never awaited, so its request was not sent"
        return finding("atom-failed", None, message, "write await nexus_call(…)")
    if set(statuses) == {401}:
        message = "its result admits no failure, but every request got HTTP 401"
        return finding("atom-failed", None, message, 'check the credentials, and have the atom read "ok"')
    return None


def failing_key(returned: dict[str, Any]) -> str | None:
    """The key by which a result admits that it failed."""
    for key in ("success", "ok"):
        if key in returned and (not returned[key] or str(returned[key]).lower() == "false"):
            return key
    if returned.get("error"):
        return "error"
    status = str(returned.get("status"))
    with suppress(ValueError):
        if _FAILED_STATUS_LINE.match(status) or float(status) >= 400:
            return "status"
    return None
