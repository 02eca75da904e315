"""Deciding whether a target can run a case. A case that it cannot is skipped or refused, never passed."""

from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import replace

from callsheet.conversations.runner.hooks import Hooks
from callsheet.conversations.suites.key import (
    Key,
    Level,
    Need,
    case_sets_any,
    sets_any,
    stored_at,
    structs_at,
)
from callsheet.conversations.suites.keys import KEYS, NEEDS
from callsheet.model.case import Case
from callsheet.model.errors import Location, UsageError
from callsheet.model.findings import Finding
from callsheet.model.rules import warning
from callsheet.plugins.target import Capabilities


class _Rule(NamedTuple):
    """One need of one key."""

    key: Key
    level: Level
    is_set: Callable[[Any], bool]
    need: Need


# BFCL's relevance questions check calls through a field that no suite key sets.
_ANY_CALL = replace(KEYS["calls"], stored_in="any_call")
_RULES = [
    _Rule(key, level, sets_any(level, [key]), need)
    for name, need in NEEDS.items()
    for key in (*KEYS.values(), _ANY_CALL)
    if name in key.needs
    for level in stored_at(key)
]


def refuse_unsupported(case: Case, capabilities: Capabilities, target: str) -> None:
    if case.now and capabilities.owns_clock and case.skip is None:
        hint = "remove `now`; relative dates such as {date: tomorrow} follow the target's clock"
        message = f"`now` cannot pin the clock of {target}, which keeps its own"
        raise UsageError(message, where=Location(case.suite, case.line), hint=hint)


def notes_on(case: Case, capabilities: Capabilities) -> list[Finding]:
    if case.briefing.system and not capabilities.takes_system:
        message = "this target takes no system prompt, so `system` was not sent"
        return [warning("system-ignored", message, file=case.suite, line=case.line)]
    return []


def skip_reason(case: Case, capabilities: Capabilities, hooks: Hooks) -> str | None:
    """Why this target cannot run the case, or None if it can."""
    sets_an_unmet_key, unmet = _unmet_rules(capabilities, bool(hooks.state), bool(hooks.before))
    if not sets_an_unmet_key(case):
        return None
    for level, rules in unmet:
        for struct in structs_at(level, case):
            for _, _, is_set, need in rules:
                if is_set(struct) and (reason := need.explain(struct, case, capabilities)):
                    return f"{reason}; {capabilities.unlock_hint}" if capabilities.unlock_hint else reason
    return None


@cache
def _unmet_rules(
    capabilities: Capabilities, has_state_hook: bool, has_before_hook: bool
) -> tuple[Callable[[Case], bool], list[tuple[Level, list[_Rule]]]]:
    """Neighbours of one level are grouped, so that among them the earliest turn gives the reason."""
    with_hooks = replace(
        capabilities,
        shows_state=capabilities.shows_state or has_state_hook,
        takes_given=capabilities.takes_given or has_before_hook,
    )
    groups = [
        (level, unmet)
        for level, rules in groupby(_RULES, lambda rule: rule.level)
        if (unmet := [rule for rule in rules if not rule.need.is_met(with_hooks)])
    ]
    return case_sets_any([rule.key for _, rules in groups for rule in rules]), groups
