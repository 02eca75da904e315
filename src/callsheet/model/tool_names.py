"""The names under which tools are offered, where model providers would refuse their real ones."""

import re
from collections import Counter
from collections.abc import Sequence

from callsheet.model.case import Tool, digest

_MAX_LENGTH = 64
_DIGEST_LENGTH = 8
_REFUSED = re.compile(r"[^\w-]")


def aliases_of(tools: Sequence[Tool]) -> dict[str, str]:
    """By real name, and only for the tools that need one. No two tools get the same name."""
    plain = {tool.name: _REFUSED.sub("_", tool.name) for tool in tools}
    uses, aliases = Counter(plain.values()), {}
    for name, alias in plain.items():
        if len(alias) > _MAX_LENGTH or (alias != name and uses[alias] > 1):
            aliases[name] = f"{alias[: _MAX_LENGTH - _DIGEST_LENGTH - 1]}_{digest(name)[:_DIGEST_LENGTH]}"
        elif alias != name:
            aliases[name] = alias
    return aliases
