"""Other people's text in GitHub's Markdown, where it must not become markup, a link or a mention."""

import re
from collections.abc import Iterable, Sequence

from callsheet.support.text import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#]|^[-+=]|(?<=\d)[.)](?= |$)")
# GitHub finds mentions, issue numbers, emoji and bare addresses after it has undone the backslashes.
_LINK_START = re.compile(r"[@#](?=\w)|:(?=[/\w+-])|www(?=\.)|GH(?=-\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def escape(text: str) -> str:
    """`text` as one line of plain words. It is safe in a table's cell too."""
    unlinked = _LINK_START.sub(rf"\g<0>{_WORD_JOINER}", _one_line(text))
    return _MARKUP.sub(r"\\\g<0>", unlinked)


def code(text: str) -> str:
    """`text` as one line of inline code."""
    line = _one_line(text)
    fence = _fence(line, 1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}" if line else ""


def code_block(text: str) -> str:
    """`text` in a fence that it cannot close."""
    lines = printable(text).rstrip()
    fence = _fence(lines, 3)
    return f"{fence}text\n{lines}\n{fence}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown, as from `escape` or `code`. A bar ends a cell even inside code."""
    lines = (headings, ["---"] * len(headings), *rows)
    return "\n".join(
        "| " + " | ".join(re.sub(r"\\?\|", r"\\|", cell) for cell in line) + " |" for line in lines
    )


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
