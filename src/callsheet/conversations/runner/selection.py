"""Selects cases by index, tool, words, last outcome or shard."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import TypeAlias

from callsheet.conversations.matchers import fold
from callsheet.conversations.runner.failed_cases import NONE_FAILED, FailedCases
from callsheet.conversations.runner.options import Selection
from callsheet.model.case import Case
from callsheet.model.errors import NothingSelectedError
from callsheet.support.text import counted, most_alike

Numbered: TypeAlias = tuple[int, Case]
_MOST_CANDIDATES = 5000  # Finding near names is slow, and a hint need not be exhaustive.


class NoFailuresLeftError(NothingSelectedError):
    """`--failed` found nothing to run again. That is good news, but it tests nothing, so it is no pass."""


def select(cases: Sequence[Case], selection: Selection, failed: FailedCases = NONE_FAILED) -> list[Numbered]:
    """Apply every filter but the shard."""
    if not cases:
        raise NothingSelectedError("the suites hold no cases")
    filters = []
    if selection.indices:
        filters.append(_by_index(cases, selection.indices))
    if selection.commands:
        filters.append(
            _union("-c", selection.commands, cases, _commands_of, lambda value, name: value == name)
        )
    if selection.words:
        filters.append(_union("-k", selection.words, cases, _texts_of, _mentions))
    if selection.failed:
        filters.append(_by_failure(cases, failed))
    chosen = [(number, case) for number, case in enumerate(cases) if all(number in each for each in filters)]
    if not chosen:
        raise NothingSelectedError("no case passes all the filters at once", hint="try each with -l")
    return chosen


def is_in_shard(case: Case, shard: tuple[int, int] | None) -> bool:
    """By the id alone, so that adding a case or moving the checkout moves no other."""
    if shard is None:
        return True
    index, count = shard
    return int.from_bytes(blake2b(case.id.encode(), digest_size=8).digest()) % count == index - 1


def _by_index(cases: Sequence[Case], indices: Sequence[int]) -> set[int]:
    for index in indices:
        if not 0 <= index < len(cases):
            hint = f"the cases are numbered 0 to {len(cases) - 1}"
            raise NothingSelectedError(f"-t {index} matches no case", hint=hint)
    return set(indices)


def _by_failure(cases: Sequence[Case], failed: FailedCases) -> set[int]:
    if chosen := {number for number, case in enumerate(cases) if (case.suite, case.id) in failed.names}:
        return chosen
    if hint := "; ".join(filter(None, (failed.elsewhere, failed.lost))):
        raise NothingSelectedError("none of these cases failed when it last ran", hint=hint)
    passed = sum((case.suite, case.id) in failed.ran for case in cases)
    if not passed:
        raise NothingSelectedError("none of these cases has run here yet", hint="run them without --failed")
    others = len(cases) - passed
    news = f"{counted(passed, 'case')} passed when {'it' if passed == 1 else 'they'} last ran"
    if others:
        news += f", and {others:,} {'has' if others == 1 else 'have'} not run"
    raise NoFailuresLeftError(f"No failures are left: {'all ' * (passed > 1 and not others)}{news}.")


def _union(
    flag: str,
    values: Sequence[str],
    cases: Sequence[Case],
    names_of: Callable[[Case], Iterable[str]],
    fits: Callable[[str, str], bool],
) -> set[int]:
    names = [[fold(name) for name in names_of(case)] for case in cases]
    chosen: set[int] = set()
    for value in values:
        wanted = fold(value)
        found = {
            number for number, each in enumerate(names) if wanted and any(fits(wanted, name) for name in each)
        }
        if not found:
            known = dict.fromkeys(name for case in cases[:_MOST_CANDIDATES] for name in names_of(case))
            close = most_alike(value, known)
            hint = f"the nearest: {', '.join(close)}" if close else "list the cases with -l"
            raise NothingSelectedError(f'{flag} "{value}" matches no case', hint=hint)
        chosen |= found
    return chosen


def _commands_of(case: Case) -> list[str]:
    return [*(call.tool for call in case.expected_calls()), *filter(None, [case.category])]


def _texts_of(case: Case) -> list[str]:
    return list(filter(None, [case.id, case.description, *(turn.utterance for turn in case.turns)]))


def _mentions(words: str, text: str) -> bool:
    return words in text
