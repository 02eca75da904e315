"""Removing Markdown, HTML and SSML from a reply, so that its words can be read.

markdown-it-py reads what is inside a line. Blocks are found here, a line at a time, because CommonMark takes
the reply "42." for an empty list, and drops whatever is nested too deeply.
"""

import html
import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_INLINE = re.compile(r"\*|`|~~|\]\(|<[^\s<>]+>|&#?\w+;|\\\W|_(?<![^\W_]_)|_(?![^\W_])")
_BLOCK = re.compile(r"^[ \t]*(?:[-+#>•=~]|\d{1,3}[.)] )", re.MULTILINE)
# The library's time grows faster than a line's length, so a very long one is read in pieces.
_PIECE = re.compile(r".{1,1000}(?:\s|$)|.{1,1000}")

# The commonest markup by far, which needs no parser.
_BOLD = re.compile(r"(?<![\w*])\*\*(\w[^*]*+)\*\*(?![\w*])")

_FENCE = re.compile(r" *(?:`{3,}|~{3,})([\w+#-]*)\s*")
_RULER = re.compile(r"\s*+(?:[-=*_] *+){3,}+\s*")
_LINE_MARKS = re.compile(r"^\s*+(?:(?:>|(?:[-+*•](?: \[[ xX]\])?|#{1,6})(?=\s))\s*+)*+| #{2,6}$")
_ITEM_NUMBER = re.compile(r"(\d{1,3})[.)]\s+")
# Stars that CommonMark would take for emphasis, and people for sums or masks: 5*3*2, 4111****1111.
_STARS_IN_NUMBER = re.compile(r"(?<=\d)(?:\*|\*{4,})(?=\d)")
# Marks that CommonMark leaves, as in "**Total:**$50", or where emphasis goes on to the next line.
_STRAY_MARKS = re.compile(r"\*+|_+|~~+|`+")

_TAG = re.compile(
    r"`[^`\n<]*+<[^`\n]{0,200}+`"  # A tag that is quoted as code stays.
    r"|<(?P<closes>/)?(?P<name>[a-z][\w-]*+(?::[a-z][\w-]*+)?+)(?P<attributes>(?:\s[^<>]*+)?/?)>",
    re.IGNORECASE,
)
_READABLE_ATTRIBUTE = re.compile(r"""\s(?:href|src|alt|title|alias)=(?:"([^"]*)"|'([^']*)'|(\S+))""", re.I)
_INSIDE_WORDS = frozenset(
    re.findall(r"\S+", "a b i u em strong span code mark small del ins font emphasis prosody phoneme lang")
)
_BETWEEN_LINES = frozenset(re.findall(r"\S+", "p br hr li div tr td th h1 h2 h3 h4 h5 h6"))
_NEED_NO_END = _INSIDE_WORDS | _BETWEEN_LINES | {"break", "speak"}


class Unmarked(NamedTuple):
    words: str
    asides: str  # What the markup itself held that can be read: link addresses, titles and the like.


def without_markup(text: str) -> str:
    """The words of `text`. The addresses of its links follow them, each on a line of its own."""
    words, asides = split_markup(text)
    return f"{words}\n{asides}" if asides else words


def split_markup(text: str) -> Unmarked:
    asides: list[str] = []
    if "<" in text:
        text = _without_tags(text, asides)
    if _INLINE.search(text) or _BLOCK.search(text):
        text = "\n".join(_without_item_numbers([_line(each, asides) for each in text.splitlines()]))
    return Unmarked(text, "\n".join(filter(None, asides)))


def _without_tags(text: str, asides: list[str]) -> str:
    """A placeholder such as <password> is no tag: it has no attribute, and nothing closes it."""
    known = _NEED_NO_END | {tag["name"].lower() for tag in _TAG.finditer(text) if tag["closes"]}

    def replacement(tag: re.Match[str]) -> str:
        name, attributes = (tag["name"] or "").lower(), tag["attributes"] or ""
        is_known = name in known and (not attributes.strip() or "=" in attributes.split()[0])
        if not (is_known or attributes.endswith(("/", '"', "'"))):
            return tag[0]
        asides.extend(html.unescape("".join(each)) for each in _READABLE_ATTRIBUTE.findall(attributes))
        return "" if name in _INSIDE_WORDS else "\n" if name in _BETWEEN_LINES else " "

    return _TAG.sub(replacement, text)


def _line(line: str, asides: list[str]) -> str:
    if fence := _FENCE.fullmatch(line):
        asides.append(fence[1])
        return ""
    if _RULER.fullmatch(line):
        return ""
    line = _LINE_MARKS.sub("", line)
    if not _INLINE.search(plain := _BOLD.sub(r"\1", line)):
        return plain
    line = _STARS_IN_NUMBER.sub(lambda stars: r"\*" * len(stars[0]), line)
    return "".join(part for piece in _PIECE.findall(line) for part in _inline(piece, asides))


def _inline(text: str, asides: list[str]) -> Iterator[str]:
    pending = list(reversed(_parser().parseInline(text)))
    while pending:
        token = pending.pop()
        if token.markup != "autolink":
            asides.extend(str(token.attrs[name]) for name in ("href", "src", "title") if name in token.attrs)
        if token.children is not None:
            pending.extend(reversed(token.children))
        elif token.type == "text":
            yield _STRAY_MARKS.sub(_unless_meant, token.content)
        else:
            yield token.content


def _unless_meant(marks: re.Match[str]) -> str:
    start, end = marks.span()
    before, after = marks.string[start - 1 : start], marks.string[end : end + 1]
    stands_alone = before.isspace() and after.isspace()
    joins = before.isalnum() and after.isalnum() and (marks[0] != "**" or (before + after).isdigit())
    return marks[0] if stands_alone or joins else ""


def _without_item_numbers(lines: list[str]) -> list[str]:
    """A list counts up by one. One line alone, such as "3. März", is no list, nor is "4. März" after it."""
    items = {index: item for index, line in enumerate(lines) if (item := _ITEM_NUMBER.match(line))}
    numbers = {int(item[1]) for item in items.values()}
    openings = {lines[index][item.end() :].partition(" ")[0] for index, item in items.items()}
    first = 1 if 1 in numbers or len(openings) < 2 else min(numbers)
    last = next(number for number in count(first - 1) if number + 1 not in numbers)
    for index, item in items.items():
        if last > first and first <= int(item[1]) <= last:
            lines[index] = lines[index][item.end() :]
    return lines


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class AddressesAsWritten(MarkdownIt):
        def normalizeLink(self, url: str) -> str:  # noqa: N802
            return url

    # Without `text_join`, an escaped mark stays apart from the stray ones.
    parser = AddressesAsWritten("commonmark", {"html": False, "maxNesting": 4})
    return parser.enable("strikethrough").disable("text_join")
