"""Limits the rounds of calls in a turn, and explains a turn that stopped before its reply."""

from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import Case, Expectation
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided

SPARE_ROUNDS = 8
# What Jarvis's command center gives as a complete reply when its own loop of calls reaches the limit.
_GAVE_UP = "maximum tool execution iterations reached"


def round_limit(case: Case, expectation: Expectation) -> int:
    named = max(len(each.calls or ()) for each in (case.goal or expectation).walk())
    return case.max_rounds or SPARE_ROUNDS + max(named, len(case.solution))


def check_rounds(context: TurnContext) -> Finding | None:
    """The default limit only stops our own loop. One that the suite gives binds observed calls too."""
    case = context.case
    if not case.max_rounds and len(context.calls) <= SPARE_ROUNDS:
        return None
    limit, rounds, is_in_round = round_limit(case, case.turns[context.index].expect), 0, False
    for event in context.record.events:
        if isinstance(event, ToolResult):
            is_in_round = False
        elif isinstance(event, Call) and not is_in_round and (case.max_rounds or not event.observed):
            rounds, is_in_round = rounds + 1, True
            if rounds > limit:
                message = f"it was still calling tools after {limit} round{'s' * (limit != 1)}"
                hint = "look for a loop; only if the task needs more rounds, raise `max_rounds`"
                return failure("too-many-rounds", message, hint=hint, **context.at(event))
    return None


def gave_up(context: TurnContext) -> Finding | None:
    """Told from the words, which may be our transcript of them, since nothing else marks such a reply."""
    if len(context.reply) > len(_GAVE_UP) + 1 or context.reply.lower().removesuffix(".") != _GAVE_UP:
        return None
    message = f'it gave up at its own limit on rounds of calls: "{context.reply}"'
    hint = "look in its log for a tool of its own that it calls again and again"
    return failure("too-many-rounds", message, hint=hint, event=context.reply_position)


def was_cut_short(context: TurnContext) -> bool:
    """Whether the tool loop stopped with calls still unanswered."""
    if context.case.until != "turn_end" or not context.calls:
        return False
    stop = context.record.stop
    return any(not call.observed and (stop is None or call.round == stop.round) for call in context.calls)


def ends_too_soon() -> Finding:
    return undecided("stale-replay", "the saved turn ends before its reply", hint="run the case again")
