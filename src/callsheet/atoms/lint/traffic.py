"""Deeper checks on the requests that an atom would make, and the credentials that it would read."""

import re
from collections.abc import Iterator

from callsheet.atoms.auth_types import SUPPLIED_KEYS
from callsheet.atoms.lint.library import Trace
from callsheet.atoms.lint.values import Hole, Text, Value, holes
from callsheet.atoms.rules import finding
from callsheet.model.findings import Finding

# What precedes a place in the path: a host or an unknown base, a slash, and no query yet.
_UP_TO_PATH = re.compile(r"(\w+://)?+[^/?#]*/[^?#]*")


def request_findings(trace: Trace) -> Iterator[Finding]:
    for request in trace.requests:
        if not request.has_timeout:
            hint = "pass timeout=30, or it can wait for ever"
            yield finding("no-timeout", request.line, "this HTTP call has no time-out", hint)
        if secrets := {hole.name for hole in holes(request.url + request.query) if hole.origin == "secret"}:
            message = f"the URL of this call holds {', '.join(sorted(secrets))} from auth_info"
            hint = "send it in a header: URLs end up in logs and in the text of exceptions"
            yield finding("secret-in-url", request.line, message, hint)
        for hole in _callers_text_in_path(request.url):
            if hole.name not in trace.vetted:
                message = f'"{hole.name}" goes into the URL\'s path unescaped'
                hint = (
                    'wrap it in urllib.parse.quote(…, safe=""), or a value with ../ or ? picks another route'
                    ' (if it is meant to hold slashes, keep safe="/" and refuse "..")'
                )
                yield finding("unescaped-path", hole.line or request.line, message, hint)


def _callers_text_in_path(url: Value) -> Iterator[Hole]:
    for possibility in url:
        before = ""
        for piece in possibility.pieces if isinstance(possibility, Text) else ():
            if isinstance(piece, Hole) and piece.origin == "caller" and _UP_TO_PATH.fullmatch(before):
                yield piece
            before += piece if isinstance(piece, str) else "x"


def credential_findings(trace: Trace, auth_type: str | None) -> Iterator[Finding]:
    """Reading a key that is never supplied is fine as a fallback, so one that is supplied is enough."""
    supplied, read = SUPPLIED_KEYS.get(auth_type or ""), trace.credential_keys
    if supplied and read and not trace.hands_on_auth_info and read.keys().isdisjoint(supplied):
        message = f"it reads {', '.join(read)} from auth_info, which {auth_type} never supplies"
        hint = f"read {' or '.join(supplied[:2])}, or correct the bundle's auth_type in seed_registry.py"
        yield finding("credential-keys", min(read.values()), message, hint)
