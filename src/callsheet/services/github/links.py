"""`Linked-PR: repo@ref` lines, which tie pull requests in several repositories into one feature."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from callsheet.model.errors import Location, UsageError
from callsheet.services.refs import check_ref
from callsheet.services.settings import Stack
from callsheet.support.files import MEGABYTE
from callsheet.support.text import excerpt

MAX_BODY_BYTES = MEGABYTE  # GitHub's own limit is 65,536 characters.

_BULLETS = r"\s*+(?:(?:[-*+]|\d{1,9}[.)])\s++)*+"
_MARKER = re.compile(rf"{_BULLETS}(?:\[[ x]\]\s++)?Linked-PR:\s*+(\S+)", re.IGNORECASE)
_NEAR_MISS = re.compile(rf"{_BULLETS}[*_#\s]*+Linked[-_ ]PRs?[*_\s]*+:[*_\s]*+[\w./`-]++@", re.IGNORECASE)
_ANOTHER_LINK = re.compile(r"\w@\w")
_FENCE = re.compile(rf"{_BULLETS}(`{{3,}}+(?!.*`)|~{{3,}})")
_CODE_OR_COMMENT = re.compile(r"`[^`]*+`|<!--")


@dataclass(frozen=True)
class Feature:
    slug: str  # The pull request's own.
    linked: dict[str, str]  # The other slugs, and their refs.
    warnings: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """The same from every side."""
        return "+".join(sorted({self.slug, *self.linked}))


def read_feature(stack: Stack, repository: str, body: str, source: str) -> Feature:
    """The feature that `body` describes. It is a stranger's text, so every slug and ref is checked."""
    own = stack.slug(stack.name_of(repository.rpartition("/")[2]))
    linked, warnings = {}, []
    for number, line in _visible_lines(body):
        where = Location(source, number)
        if not (marker := _MARKER.match(line)):
            if _NEAR_MISS.match(line):
                warnings.append(f'{where}: this links nothing; write it as "Linked-PR: REPO@REF"')
            continue
        if _ANOTHER_LINK.search(line, marker.end()):
            warnings.append(f"{where}: only the first link counts; give each a line of its own")
        slug, has_ref, ref = re.sub(r"^`(.*)`$", r"\1", marker[1]).partition("@")
        if not has_ref:  # Templates leave "none" here, which is no reason to fail.
            warnings.append(f'{where}: "{excerpt(slug, 80)}" is not REPO@REF, so it links nothing')
            continue
        try:
            linked[stack.slug(stack.name_of(slug))] = check_ref(ref)
        except UsageError as error:
            raise UsageError(error.message, where=where, hint=error.hint) from error
    linked.pop(own, None)
    return Feature(own, dict(sorted(linked.items())), tuple(warnings))


def _visible_lines(body: str) -> Iterator[tuple[int, str]]:
    """The lines outside code fences, less their HTML comments. Either runs to the end if it is left open."""
    fence, in_comment = "", False
    for number, line in enumerate(re.split(r"\r\n|\r|\n", body), 1):
        if fence:
            is_closing = line.strip().startswith(fence) and not line.strip().strip(fence[0])
            fence = "" if is_closing else fence
        elif not in_comment and (opening := _FENCE.match(line)):
            fence = opening[1]
        else:
            visible, in_comment = _without_comments(line, in_comment)
            yield number, visible


def _without_comments(line: str, in_comment: bool) -> tuple[str, bool]:
    kept: list[str] = []
    position = 0
    while True:
        if in_comment:
            if (end := line.find("-->", position)) < 0:
                return "".join(kept), True
            position = end + len("-->")
        start = next((each for each in _CODE_OR_COMMENT.finditer(line, position) if each[0] == "<!--"), None)
        if start is None:
            return "".join([*kept, line[position:]]), False
        kept.append(line[position : start.start()])
        position, in_comment = start.start() + len("<!"), True
