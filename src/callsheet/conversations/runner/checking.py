"""Runs a slow check on a thread, so that it does not stop the clocks of the other cases."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from callsheet.conversations.checks.questions import requests_in
from callsheet.conversations.matchers import matches
from callsheet.conversations.matchers.patterns import NotQuickError, only_if_quick, possible_verdicts
from callsheet.conversations.runner.clock import clock_for
from callsheet.model.case import Case
from callsheet.model.events import Call, Event, Question, Text
from callsheet.support.time_limit import off_the_clock
from callsheet.support.user_code import off_loop

QUICK_SECONDS = 0.005
# A turn above either size may take longer than that to check.
_MANY_EVENTS = 50
_MANY_CHARACTERS = 2_000

_Verdict = TypeVar("_Verdict")
# A regex's limit is on the CPU time of the whole process, which two of them would use up together.
_one_at_a_time = threading.Lock()


def load_word_checks(cases: Sequence[Case]) -> None:
    """Their first use imports and compiles for tens of milliseconds, which turns in flight would pay for."""
    expectations = [(case, each) for case in cases for each in case.expectations()]
    reading = {
        case.language: case for case, each in expectations if each.reply or each.says or case.never_says
    }
    for language, case in reading.items():
        matches({"contains": 5}, "**five**", clock=clock_for(case), in_reply=True, language=language)
    for language in {case.language for case, each in expectations if each.asks is not None}:
        requests_in("Done. Anything else? Tell me which.", language)


async def run_check(check: Callable[[], _Verdict], events: Sequence[Event] = ()) -> _Verdict:
    """`check()`, which must be pure: one that turns out to be slow starts again, on a thread.

    `events` are those that it reads. An ordinary check runs at once, since a thread would cost more.
    """
    if len(events) <= _MANY_EVENTS and sum(map(_size, events)) <= _MANY_CHARACTERS:
        try:
            return only_if_quick(check, QUICK_SECONDS)
        except NotQuickError:
            pass

    def alone() -> _Verdict:
        with _one_at_a_time:
            return check()

    with off_the_clock():
        return await off_loop(alone)


async def decide(question: Callable[[], _Verdict], events: Sequence[Event] = ()) -> _Verdict:
    """`run_check`, which raises PatternTimeoutError only if the answer depends on the slow pattern."""
    answers, error = await run_check(lambda: possible_verdicts(question), events)
    if error and any(each != answers[0] for each in answers):
        raise error
    return answers[0]


def _size(event: Event) -> int:
    if isinstance(event, Call):
        return len(event.arguments)
    return len(event.text) if isinstance(event, Text | Question) else 0
