"""Values that must reach no output. Whoever reads a credential registers it; every output scrubs.

`secret_sources` decides what is a secret, and `secret_forms` finds one however it is written.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec

from callsheet.support.secret_forms import Escaped, Form, Span, forms_of

MASK = "***"
# Anything shorter is a placeholder such as "none", and hiding it would garble ordinary words.
MIN_SECRET_LENGTH = 6

# With more clues than this, looking up each position of a text is quicker than a search for each clue.
_MOST_SEARCHES = 200

_Value = TypeVar("_Value")


class _Index:
    """The forms of the registered secrets, by their clues. Threads may read it while one adds to it."""

    def __init__(self, forms: Iterable[Form] = ()) -> None:
        self.forms: set[Form] = set()
        self._by_length: dict[int, dict[str, list[Form]]] = {}
        self.add(forms)

    def add(self, forms: Iterable[Form]) -> None:
        for form in set(forms) - self.forms:
            self.forms.add(form)
            self._by_length.setdefault(len(form.clue), {}).setdefault(form.clue, []).append(form)

    def spans(self, text: str) -> Iterator[Span]:
        for length, by_clue in self._by_length.copy().items():
            if len(by_clue) > _MOST_SEARCHES:
                windows = (text[at : at + length] for at in range(len(text) - length + 1))
                found = set(filter(by_clue.__contains__, windows))
            else:
                found = set(filter(text.__contains__, [*by_clue]))
            for clue in found:
                for form in by_clue[clue]:
                    yield from form.spans(text)


_index = _Index()
_before_runs: set[Form] = set()
_open_runs = 0
_registering = threading.Lock()


def register(secret: str) -> str:
    """Hide `secret` from now on, also where it is escaped, in Base64 or cut short. Returns it unchanged."""
    bare = secret.strip()
    if len(bare) >= MIN_SECRET_LENGTH and Escaped(bare) not in _index.forms:
        with _registering:
            _index.add(forms_of(bare))
    return secret


def register_between(before: str, secret: str, after: str) -> None:
    """Hide `secret`, however short, but only where it stands between `before` and `after`."""
    if secret:
        with _registering:
            _index.add([Escaped(secret, before, after)])


@contextmanager
def for_one_run() -> Iterator[None]:
    """Forget, on leaving, the secrets that were registered inside. Runs that overlap share theirs."""
    global _index, _open_runs, _before_runs
    with _registering:
        _before_runs = _before_runs if _open_runs else _index.forms.copy()
        _open_runs += 1
    try:
        yield
    finally:
        with _registering:
            _open_runs -= 1
            _index = _index if _open_runs else _Index(_before_runs)


def forget_all() -> None:
    global _index
    _index = _Index()


def scrub(text: str) -> str:
    """`text` with `MASK` in place of each secret. Secrets that overlap become one."""
    if not _index.forms:
        return text
    parts, kept_from = [], 0
    for start, end in sorted(_index.spans(text)):
        if start >= kept_from:
            parts += [text[kept_from:start], MASK]
        kept_from = max(kept_from, end)
    return "".join([*parts, text[kept_from:]]) if parts else text


def scrubbed(value: _Value) -> _Value:
    """`value`, be it plain data or structs, with every secret in its text hidden."""
    if not _index.forms:
        return value
    with suppress(TypeError, UnicodeError):  # What JSON cannot hold goes the slow way.
        if not any(_index.spans(msgspec.json.encode(value, enc_hook=str).decode())):
            return value
    clean: _Value = _scrub_within(value)
    return clean


def _scrub_within(value: Any) -> Any:
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, dict):
        return {_scrub_within(key): _scrub_item(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_scrub_item, value))
    if isinstance(value, tuple):
        return tuple(map(_scrub_within, value))
    if isinstance(value, msgspec.Struct):
        own_words = _own_words(type(value))
        return msgspec.structs.replace(value, **{
            name: _scrub_within(item)
            for name, item in msgspec.structs.asdict(value).items()
            if not (name in own_words and isinstance(item, str))
        })  # fmt: skip
    return value


def _scrub_item(item: Any) -> Any:
    """A server may give a secret of digits back as a number."""
    is_secret_number = type(item) is int and Escaped(str(item)) in _index.forms
    return MASK if is_secret_number else _scrub_within(item)


@cache
def _own_words(shape: type[msgspec.Struct]) -> set[str]:
    """The fields that hold a word of ours, such as a layer. Masked, a saved verdict could not be read."""
    return {
        field.name
        for field in msgspec.structs.fields(shape)
        if field.name == "rule"
        or any(get_origin(each) is Literal for each in (field.type, *get_args(field.type)))
    }
