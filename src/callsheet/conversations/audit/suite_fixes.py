"""Suggests one rule for a whole suite, where several of its cases would each need the same line."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from callsheet.conversations.audit.mutant import Mutant
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.checks.rules import check_never_says
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.suites.writing import suite_text
from callsheet.model.case import Case, ForbiddenCall, ForbiddenWords
from callsheet.model.transcript import Transcript

NO_CARD_NUMBERS = ForbiddenWords({"regex": r"\d{4}(?:[ -]?\d{4}){3}"})


class SuiteRules:
    """What to add at the top of one file. No rule is chosen that a passing transcript would break."""

    def __init__(
        self,
        missed: Iterable[tuple[SavedTurn, Sequence[Mutant]]],
        passes: Sequence[tuple[Case, Transcript]],
        tools_in_use: set[str],
    ) -> None:
        self._passes = passes
        needed_at: dict[tuple[str, str], set[object]] = defaultdict(set)
        for saved, mutants in missed:
            for need in (need for each in mutants for need in _needs(saved, each)):
                needed_at[need].add(saved.place)
        shared = [need for need, places in needed_at.items() if len(places) > 1]
        self._settings: dict[str, Any] = {}
        if ("until", "") in shared:
            self._settings["until"] = "turn_end"
        tools = (tool for key, tool in shared if key == "never" and tool not in tools_in_use)
        if never := tuple(ForbiddenCall(tool) for tool in tools if self._is_always_in_sight(tool)):
            self._settings["never"] = never
        if ("never_says", "") in shared and self._no_card_number_is_said():
            self._settings["never_says"] = (NO_CARD_NUMBERS,)

    @cached_property
    def yaml(self) -> str:
        written = dict(self._settings)
        if "never" in written:
            written["never"] = [rule.tool for rule in written["never"]]
        if "never_says" in written:
            written["never_says"] = [rule.matcher for rule in written["never_says"]]
        return suite_text(written)

    @property
    def note(self) -> str | None:
        """The results file does not say whether a case wrote its own `until`, which would prevail."""
        return (
            "remove `until: first_response` wherever the file has it" if "until" in self._settings else None
        )

    @cached_property
    def needs_run(self) -> bool:
        """A rule takes a case to the end of its turn, and the saved run does not go that far."""
        return bool(self._settings) and any(case.until == "first_response" for case, _ in self._passes)

    def catches(self, saved: SavedTurn, mutant: Mutant) -> bool:
        settings, case = self._settings, saved.case
        if not (settings and _needs(saved, mutant)) or (mutant.is_unseen and "until" not in settings):
            return False
        never = settings.get("never", ())
        if not {rule.tool for rule in never}.issuperset(mutant.to_forbid):
            return False
        never_says = settings.get("never_says", ())
        return saved.is_caught(mutant, never=case.never + never, never_says=case.never_says + never_says)

    def _is_always_in_sight(self, tool: str) -> bool:
        return all(can_forbid(tool, case, transcript) for case, transcript in self._passes)

    def _no_card_number_is_said(self) -> bool:
        turns = (
            TurnContext.of(case, transcript, index)
            for case, transcript in self._passes
            for index in range(len(transcript.turns))
        )
        return all(
            turn.transcript.replies and not any(check_never_says([NO_CARD_NUMBERS], turn)) for turn in turns
        )


def can_forbid(tool: str, case: Case, transcript: Transcript) -> bool:
    """A case is skipped if its `never` names a tool whose calls the target may not show."""
    is_offered = transcript.offered_tools and case.briefing.tool(tool) is not None
    return transcript.calls != "hidden" and (is_offered or not transcript.unseen_tools)


def _needs(saved: SavedTurn, mutant: Mutant) -> list[tuple[str, str]]:
    """The keys that would catch it from the top of a suite, each with its tool if it has one."""
    if saved.case.rules == "bfcl":
        return []
    needs = [("never", tool) for tool in mutant.to_forbid]
    if mutant.is_unseen:
        needs.append(("until", ""))
    elif mutant.mutation == "forbidden-words":
        needs.append(("never_says", ""))
    return needs
