"""What a case needs, against what a target can do. What cannot be seen is never a pass."""

from collections.abc import Iterator

from callsheet.conversations.runner.hooks import Hooks
from callsheet.model.case import Case
from callsheet.model.errors import Location, UsageError
from callsheet.model.findings import Finding
from callsheet.model.rules import warning
from callsheet.plugins.target import Capabilities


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
    reason = next(_unmet_needs_of_tools(case, capabilities), None) or next(
        _other_unmet_needs(case, capabilities, hooks), None
    )
    return f"{reason}; {capabilities.unlock_hint}" if reason and capabilities.unlock_hint else reason


def _unmet_needs_of_tools(case: Case, capabilities: Capabilities) -> Iterator[str]:
    for expectation in case.expectations():
        if expectation.needs_calls and capabilities.calls == "hidden":
            yield "it checks calls, and this target's calls are hidden"
        for name in expectation.never if capabilities.has_unseen_tools else ():
            if not (capabilities.takes_tools and case.briefing.tool(name)):
                yield f"`never: {name}` cannot be seen: only calls to tools that we offer are visible"
    if capabilities.calls != "answered":
        scripted = [*(call.tool for call in case.expected_calls() if call.is_scripted), *case.results]
        if scripted:
            yield f"it scripts the result of {scripted[0]}, and this target runs its own tools"


def _other_unmet_needs(case: Case, capabilities: Capabilities, hooks: Hooks) -> Iterator[str]:
    for each in case.expectations():
        if each.state is not None and not (capabilities.shows_state or hooks.state):
            yield "it checks `state`, which neither this target nor the suite's hooks show"
        if not capabilities.replies and (
            each.reply is not None or each.asks is not None or each.judge or each.silent
        ):
            yield "it checks the reply, and this target gives none"
    if len(case.turns) > 1 and not capabilities.follows_up:
        yield "it has a follow-up, and this target keeps no conversation"
    if case.history and not capabilities.takes_history:
        yield "it has a `history`, which this target cannot be given"
    if case.given and not (capabilities.takes_given or hooks.before):
        yield "it has `given` states, which neither this target nor a `before` hook sets"
