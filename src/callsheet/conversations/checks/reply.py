"""Checks what the assistant said: its questions, its replies, and the verdicts of a judge."""

from collections.abc import Iterator, Sequence

from callsheet.conversations.checks.questions import is_closing_offer, requests_in
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers import describe, failure_hint
from callsheet.model.case import Expectation, Matcher
from callsheet.model.events import Call, Question
from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided
from callsheet.support.text import excerpt, shown


def is_asking(context: TurnContext) -> bool:
    """Some targets signal a question for any reply that ends in a mark, so a closing offer overrules that."""
    reply, language = context.reply, context.case.language
    if any(isinstance(event, Question) for event in context.record.reply_events):
        return not is_closing_offer(reply, language)
    return bool(reply and requests_in(reply, language))


def check_question(
    expectation: Expectation, surplus: Sequence[Call], context: TurnContext
) -> Iterator[Finding]:
    """`surplus` holds the calls that the turn neither names nor permits: acting is not asking."""
    asks, reply = expectation.asks, context.reply
    at = {"line": expectation.lines.get("asks"), "event": context.reply_position}
    if asks is False:
        if is_asking(context):
            hint = "only if it may ask after its call, remove `asks`" if context.calls else None
            yield failure("unexpected-question", f"expected no question, got {shown(reply)}", hint=hint, **at)
    elif acted := _calls_that_acted(surplus, context):
        at["event"] = context.position(acted[0])
        yield failure("no-question", f"expected a question, but it called {acted[0].name}", **at)
    elif not is_asking(context):
        hint = _hint_for_no_question(asks, context)
        yield failure("no-question", f"expected a question, got {shown(reply)}", hint=hint, **at)
    elif asks is not True and not context.words_match(asks, reply, said=context.said):
        wanted, got = describe(asks, in_reply=True), shown(reply)
        message = f"question: expected {wanted}, got {got}"
        yield failure("wrong-question", message, expected=wanted, actual=got, **at)


def _calls_that_acted(surplus: Sequence[Call], context: TurnContext) -> Sequence[Call]:
    """A call that comes with the target's own question, and has no result, is waiting for approval."""
    if not any(isinstance(event, Question) for event in context.record.reply_events):
        return surplus
    answered = {result.call_id for result in context.record.tool_results}
    return [call for call in surplus if call.id in answered or not call.observed]


def _hint_for_no_question(asks: Matcher, context: TurnContext) -> str | None:
    if is_closing_offer(context.reply, context.case.language):
        return "a closing offer asks for nothing; to accept any question mark, write reply: {regex: '[?]'}"
    if asks is not True and context.reply and context.words_match(asks, context.reply):
        return "it has the words, but asks nothing; to check the words alone, write `reply` for `asks`"
    return None


def check_words(expectation: Expectation, context: TurnContext) -> Iterator[Finding]:
    """`silent`, `reply` and `says`. Saying nothing would satisfy any `not`, so it meets no matcher."""
    reply, said, lines = context.reply, context.said, expectation.lines
    if expectation.silent and said:
        hint = (
            None if reply else f"only if it may say this beside its call, write says: {shown(said)} instead"
        )
        message = f"expected silence, got {shown(said)}"
        yield failure("not-silent", message, line=lines.get("silent"), event=context.said_position, hint=hint)
    for key, matcher, text in (("reply", expectation.reply, reply), ("says", expectation.says, said)):
        if matcher is not None and not (text and context.words_match(matcher, text, said=said)):
            is_beside_a_call = bool(text) and context.words_match(matcher, text)
            wanted = describe(matcher, in_reply=True)
            got = shown(said if is_beside_a_call else text) if text else "no reply"
            yield failure(
                "wrong-reply",
                f"{key}: expected {wanted}, got {got}",
                line=lines.get(key),
                event=context.said_position if is_beside_a_call else context.reply_position,
                hint=_hint_for_words(matcher, text, context),
                expected=wanted,
                actual=got,
            )


def _hint_for_words(matcher: Matcher, text: str, context: TurnContext) -> str | None:
    said, language = context.said, context.case.language
    if said != text and context.words_match(matcher, said):
        return "that was said beside a call, which is not the reply; `says` checks all that was said"
    if not text:
        return None
    return failure_hint(matcher, text, clock=context.clock, in_reply=True, language=language, said=said)


def check_verdicts(expectation: Expectation, context: TurnContext) -> Iterator[Finding]:
    for criterion in expectation.judge:
        at = {"line": expectation.lines.get("judge"), "event": context.reply_position}
        verdict = next((each for each in context.record.verdicts if each.criterion == criterion), None)
        if verdict is None:
            message = f"no judge decided {shown(criterion)}"
            yield undecided("judge-failed", message, hint="name a model with --judge TARGET", **at)
        elif verdict.holds is None:
            yield undecided("judge-failed", f"the judge gave no verdict: {excerpt(verdict.reason)}", **at)
        elif not verdict.holds:
            yield failure("judge", f"the judge rejects {shown(criterion)}: {excerpt(verdict.reason)}", **at)
