"""Git refs, which may come from a stranger's pull request."""

import re

from callsheet.model.errors import UsageError
from callsheet.support.text import excerpt

MAX_REF_LENGTH = 255

# What `git check-ref-format --allow-onelevel` refuses, and a start that reads as an option or a force.
_BAD_REF = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|\.\.|@\{|//|^[-+/]|[/.]$|(^|/)\.|\.lock(/|$)|^@?$"
)


def check_ref(ref: str) -> str:
    """`ref`, if git would take it as a branch, tag or commit and could not take it as an option."""
    if len(ref) > MAX_REF_LENGTH or _BAD_REF.search(ref):
        hint = 'give a branch, a tag or a commit\'s SHA; it cannot start with "-"'
        raise UsageError(f'"{excerpt(ref, 80)}" is not a valid git ref', hint=hint)
    return ref
