"""`# callsheet: ignore[RULE]`."""

import io
import re
import tokenize
from collections.abc import Iterator

from callsheet.atoms.rules import CHECKS, DEEPER, finding
from callsheet.model.findings import Finding
from callsheet.support.text import did_you_mean

_WAIVER = re.compile(r"#\s*callsheet:\s*ignore\b(?:\s*\[([^\]]*)\])?")


def apply_waivers(findings: list[Finding], text: str) -> list[Finding]:
    """The findings that stand, and a warning for each waiver that can have no effect."""
    if "callsheet:" not in text:
        return findings
    waivers = dict.fromkeys(_waivers(text))
    kept = [each for each in findings if each.rule not in DEEPER or (each.line, each.rule) not in waivers]
    for line, rule in waivers:
        if any(rule in checks for checks in CHECKS.values()):
            kept.append(
                finding("bad-waiver", line, f"{rule} cannot be waived", "remove the comment and fix the code")
            )
        elif rule not in DEEPER:
            message = f'there is no rule "{rule}" to waive' if rule else "this waiver names no rule"
            kept.append(finding("bad-waiver", line, message, did_you_mean(rule, DEEPER)))
    return kept


def _waivers(text: str) -> Iterator[tuple[int, str]]:
    """From real comments only: the same words in a string waive nothing."""
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            for rules in _WAIVER.findall(token.string):
                yield from ((token.start[0], rule.strip()) for rule in rules.split(","))
