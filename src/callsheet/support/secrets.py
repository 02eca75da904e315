"""Values that must reach no output. Whoever reads a credential registers it; every output scrubs."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

MASK = "***"
# Anything shorter is a placeholder such as "none", and hiding it would garble ordinary words.
MIN_SECRET_LENGTH = 6

_SECRET_WORDS = ("auth", "key", "token", "secret", "cookie", "password")

_spellings: tuple[str, ...] = ()  # Longest first, so that one secret inside another leaves nothing behind.
_before_runs: tuple[str, ...] = ()
_open_runs = 0
_registering = threading.Lock()
_Value = TypeVar("_Value")


def sounds_secret(name: str) -> bool:
    """Whether a header or a query parameter of this name may hold a credential."""
    return any(word in name.lower() for word in _SECRET_WORDS)


def register(secret: str) -> str:
    """Hide `secret` from now on, also where it is JSON- or URL-escaped. Returns it unchanged."""
    global _spellings
    bare = secret.strip()
    if len(bare) >= MIN_SECRET_LENGTH:
        spellings = {bare, json.dumps(bare)[1:-1], json.dumps(bare)[1:-1].replace("/", "\\/")}
        spellings |= {quote(bare, safe=""), quote(bare)}
        with _registering:
            _spellings = tuple(sorted({*_spellings, *spellings}, key=len, reverse=True))
    return secret


@contextmanager
def for_one_run() -> Iterator[None]:
    """Forget, on leaving, the secrets that were registered inside. Runs that overlap share theirs."""
    global _spellings, _open_runs, _before_runs
    with _registering:
        _before_runs = _before_runs if _open_runs else _spellings
        _open_runs += 1
    try:
        yield
    finally:
        with _registering:
            _open_runs -= 1
            _spellings = _spellings if _open_runs else _before_runs


def forget_all() -> None:
    global _spellings
    _spellings = ()


def scrub(text: str) -> str:
    for spelling in _spellings:
        text = text.replace(spelling, MASK)
    return text


def scrubbed(value: _Value) -> _Value:
    """`value`, be it plain data or structs, with every secret in its text hidden."""
    if not _spellings:
        return value
    encoded = msgspec.json.encode(value, enc_hook=str)
    if not any(msgspec.json.encode(spelling)[1:-1] in encoded for spelling in _spellings):
        return value
    clean: _Value = _scrub_within(value)
    return clean


def _scrub_within(value: Any) -> Any:
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, dict):
        return {_scrub_within(key): _scrub_within(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_scrub_within, value))
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.replace(value, **{
            name: _scrub_within(item) for name, item in msgspec.structs.asdict(value).items()
        })  # fmt: skip
    return value
