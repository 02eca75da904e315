"""`callsheet sample gateway cron`: create, list and remove the jobs of a running sample gateway."""

import argparse
import http.client
import json
import os
import re
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlsplit

from callsheet_sample.gateway import DEFAULT_PORT, DEFAULT_TOKEN, TOKEN_VARIABLE

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_TIMEOUT_SECONDS = 10


def _schedule(text: str) -> dict[str, float]:
    if match := re.fullmatch(r"(every +)?(\d{1,6}) *([smhd])", text.strip().lower()):
        seconds = int(match[2]) * _UNITS[match[3]]
        return {"due": time.time() + seconds} | ({"every": seconds} if match[1] else {})
    try:
        return {"due": datetime.fromisoformat(text.strip()).timestamp()}
    except ValueError:
        raise argparse.ArgumentTypeError('write it as "30s", "every 2h" or an ISO date and time') from None


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--url", default=f"ws://127.0.0.1:{DEFAULT_PORT}/ws", help="default: %(default)s")
    common.add_argument("--token", help=f"default: {TOKEN_VARIABLE}, or {DEFAULT_TOKEN}")
    parser = argparse.ArgumentParser(
        prog="callsheet sample gateway cron", description="Manage the jobs of a running sample gateway."
    )
    verbs = parser.add_subparsers(dest="verb", required=True)
    create = verbs.add_parser("create", parents=[common], help="have a prompt answered later, into a chat")
    create.add_argument("schedule", type=_schedule, help='"30s", "every 2h" or an ISO date and time')
    create.add_argument("prompt")
    create.add_argument("--name", default="job")
    create.add_argument("--deliver", default="main", metavar="CHAT_ID", help="default: %(default)s")
    verbs.add_parser("list", parents=[common], help="show the jobs that are still to run")
    verbs.add_parser("remove", parents=[common], help="remove a job").add_argument("job_id")
    return parser


def _ask(arguments: argparse.Namespace, method: str, path: str, body: object = None) -> Any:
    token = (arguments.token or os.environ.get(TOKEN_VARIABLE, "")).strip() or DEFAULT_TOKEN
    address = urlsplit(arguments.url)
    if address.scheme not in ("ws", "http") or not address.hostname:
        raise ValueError("--url must look like ws://HOST:PORT/ws")
    if not token.isprintable():
        raise ValueError("the token holds a control character")
    with closing(http.client.HTTPConnection(address.hostname, address.port, _TIMEOUT_SECONDS)) as connection:
        headers = {"Authorization": f"Bearer {token}".encode()}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        if response.status != 200:
            raise ValueError(_plain(response.read(300).decode(errors="replace")))
        return json.load(response)


def _plain(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _run(arguments: argparse.Namespace) -> None:
    if arguments.verb == "create":
        job = {"name": arguments.name, "chat_id": arguments.deliver, "prompt": arguments.prompt}
        print(f"Created job: {_ask(arguments, 'POST', '/jobs', job | arguments.schedule)['job_id']}")
    elif arguments.verb == "remove":
        _ask(arguments, "DELETE", f"/jobs/{quote(arguments.job_id, safe='')}")
        print(f"Removed job: {arguments.job_id}")
    else:
        print("\n".join(map(_describe, _ask(arguments, "GET", "/jobs"))) or "No jobs are scheduled.")


def _describe(job: dict[str, Any]) -> str:
    return (
        f"{job['job_id']} [{'repeating' if job['every'] else 'once'}]\n"
        f"  Name:     {_plain(job['name'])}\n"
        f"  Next run: {datetime.fromtimestamp(job['due'], UTC).isoformat(timespec='seconds')}\n"
        f"  Deliver:  {job['chat_id']}"
    )


def main(argv: Sequence[str]) -> int:
    arguments = _parser().parse_args(argv)
    try:
        _run(arguments)
    except (OSError, http.client.HTTPException) as error:
        print(f"error: cannot reach the sample gateway: {error}", file=sys.stderr)
        return 1
    except ValueError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
