"""Finds one secret in text, however it is written there: escaped, in Base64, or cut short."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from operator import eq
from typing import Protocol, TypeAlias

Span: TypeAlias = tuple[int, int]

_CLUE_LENGTH = 8
# A start or an end of this length counts as the secret. Beside an ellipsis, that of a clue is enough.
_TELLING_LENGTH = 16
_ELLIPSES = ("...", "…")
# A phrase, a path, an address or `user:key`, whose start is ordinary text.
_HAS_ORDINARY_START = re.compile(r"[\s:]|\A[/~.]")

_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9]+")
_PIECES = re.compile(r"[A-Za-z0-9]+|\s+|\\+|.", re.DOTALL)
# Escapes nest, as in JSON within JSON, HTML within JSON, or a URL within a URL.
_PERCENT = "%(?:25){0,2}"
_AMPERSAND = "(?:&|u0026|%26)(?:amp;){0,2}"
_BACKSLASH = rf"(?:\\|{_PERCENT}5[Cc])"
_MOST_BACKSLASHES = 16
_OTHER_SPELLINGS = {
    "'": [r"""'\\*+"'\\*+"'""", r"'\\++''", "''"],  # Two shell quotings, and YAML.
    '"': [r'"\\*+"'],  # CSV.
    " ": [r"\+"],
    "\n": ["n"],
    "\r": ["r"],
    "\t": ["t"],
}


class Form(Protocol):
    """One way of writing a secret."""

    @property
    def clue(self) -> str:
        """Plain text that every occurrence holds, so that most texts need no closer look."""

    def spans(self, text: str) -> Iterator[Span]: ...


@dataclass(frozen=True)
class Escaped:
    """`value`, with any of its symbols escaped. It only counts between `before` and `after`."""

    value: str
    before: str = ""
    after: str = ""

    @property
    def clue(self) -> str:
        runs: list[str] = _NEVER_ESCAPED.findall(self.before + self.value + self.after)
        return max(runs, key=len, default="")[-_CLUE_LENGTH:]

    def spans(self, text: str) -> Iterator[Span]:
        return (found.span(1) for found in self._pattern.finditer(text))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        value = f"({_pattern_of(self.value)}|{re.escape(self.value)})"
        return re.compile(_pattern_of(self.before) + value + _pattern_of(self.after))


@dataclass(frozen=True)
class Cut:
    """The start of `value`, or its end, as left by whatever shortened a text."""

    value: str
    is_end: bool

    @property
    def clue(self) -> str:
        return self.value[-_CLUE_LENGTH:] if self.is_end else self.value[:_CLUE_LENGTH]

    def spans(self, text: str) -> Iterator[Span]:
        if not self.is_end:
            return _starts_of(self.value, text)
        mirrored = _starts_of(self.value[::-1], text[::-1])
        return ((len(text) - end, len(text) - start) for start, end in mirrored)


def _starts_of(value: str, text: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(value[:_CLUE_LENGTH], end)) >= 0:
        agreements = map(eq, value, text[start : start + len(value)])
        end = start + sum(takewhile(bool, agreements))
        if end - start >= _TELLING_LENGTH or text.startswith(_ELLIPSES, end):
            yield start, end


def forms_of(secret: str) -> Iterator[Form]:
    yield Escaped(secret)
    yield from map(Escaped, _in_base64(secret.encode(errors="replace")))
    if len(secret) > _CLUE_LENGTH and not _HAS_ORDINARY_START.search(secret):
        yield from (Cut(secret, is_end=False), Cut(secret, is_end=True))


def _in_base64(secret: bytes) -> Iterator[str]:
    """The secret alone, and the characters that it decides at each alignment within longer data."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(secret).decode()
        for offset in range(3):
            first, last = (offset * 8 + 5) // 6, (offset + len(secret)) * 8 // 6
            yield encode(bytes(offset) + secret).decode()[first:last]


def _pattern_of(text: str) -> str:
    return "".join(map(_piece_pattern, _PIECES.findall(text)))


def _piece_pattern(piece: str) -> str:
    """Every repeat is bounded, so the time of a search grows only with the length of the text."""
    if _NEVER_ESCAPED.match(piece):
        return piece
    most = _MOST_BACKSLASHES * len(piece)
    if piece[0] == "\\":
        return f"(?:{_spellings(piece[0])}){{1,{most}}}+"
    escape = f"{_BACKSLASH}{{0,{_MOST_BACKSLASHES}}}+"
    if piece.isspace():  # Also where lines were folded or joined.
        return rf"(?:{escape}(?>\s|{'|'.join(map(_spellings, sorted({*piece, ' '})))})){{1,{most}}}"
    return f"{escape}(?:{_spellings(piece)})"


@cache
def _spellings(symbol: str) -> str:
    """The ways of writing one character, less the backslash that leads an escape."""
    code, utf8 = ord(symbol), symbol.encode(errors="surrogatepass")
    utf16 = symbol.encode("utf-16-be", errors="surrogatepass").hex(" ", 2).split()
    numbered = [
        "".join(f"{_PERCENT}{byte:02x}" for byte in utf8),
        f"{_BACKSLASH}++".join(f"x{byte:02x}" for byte in utf8),
        f"{_BACKSLASH}++".join(f"u{unit}" for unit in utf16),
        f"u{code:08x}",
        f"{_AMPERSAND}(?:#0{{0,4}}{code}|#x0{{0,4}}{code:x}|{'|'.join(_entity_names(symbol)) or '(?!)'});",
    ]
    others = _OTHER_SPELLINGS.get(symbol, [])
    if not symbol.isascii():  # As Latin-1, and as UTF-8 that was read as Latin-1.
        others = [f"(?i:(?:x|{_PERCENT}){code:02x})", re.escape(utf8.decode("latin-1"))]
    return "|".join([f"(?i:{'|'.join(numbered)})", *others, re.escape(symbol)])


def _entity_names(symbol: str) -> list[str]:
    from html.entities import html5

    return [name[:-1] for name, meaning in html5.items() if meaning == symbol and name.endswith(";")]
