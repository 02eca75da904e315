"""What a suite's `language` says about how its numbers are written."""

import re
from functools import cache
from typing import NamedTuple

_DECIMAL_COMMA = frozenset(
    re.findall(
        r"\w+",
        """af az be bg bs ca cs da de el es et fi fo fr hr hu id is it kk lb lt lv mk nl nn no pl pt ro ru
        sk sl sq sr sv tr uk vi""",
    )
)
_DECIMAL_POINT_REGIONS = frozenset(
    ("419", "CH", "DO", "GT", "HN", "LI", "MX", "NI", "PA", "PE", "PR", "SV", "US")
)


class Locale(NamedTuple):
    language: str
    region: str  # Or a script, such as Latn.
    has_decimal_comma: bool


@cache
def locale_of(tag: str | None) -> Locale:
    """For a tag such as "de" or "en-US". None is English."""
    language, *rest = re.split("[-_]", (tag or "en").strip().lower())
    language = "no" if language == "nb" else language
    region = "" if not rest else rest[-1].title() if len(rest[-1]) == 4 else rest[-1].upper()
    return Locale(language, region, language in _DECIMAL_COMMA and region not in _DECIMAL_POINT_REGIONS)
