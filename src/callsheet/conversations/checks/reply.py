"""Checks what the assistant said: its questions, its replies, and the verdicts of a judge."""

import re
from collections.abc import Iterator, Sequence

from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers import describe, matches
from callsheet.model.case import Expectation
from callsheet.model.events import Call, Question
from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided
from callsheet.support.text import excerpt, shown

# Greek writes its question mark as a semicolon, so that counts only after a Greek letter.
_QUESTION_MARK = re.compile("[?¿？؟՞፧⁇⁈⁉‽⸮﹖꘏꛷᥅⳺⳻❓❔\u037e]|[\u0386-\u03ce];")
_ADDRESS = re.compile(r"https?://\S*[^\s?]")


def check_question(
    expectation: Expectation, surplus: Sequence[Call], context: TurnContext
) -> Iterator[Finding]:
    """`surplus` holds the calls that the turn neither names nor allows: acting is not asking."""
    asks = expectation.asks
    if asks is None:
        return
    at = {"line": expectation.lines.get("asks"), "event": context.reply_position}
    is_signalled = any(isinstance(event, Question) for event in context.record.reply_events)
    is_marked = bool(_QUESTION_MARK.search(_ADDRESS.sub("", context.reply)))
    if asks is False:
        if is_signalled or (is_marked and not context.calls):
            yield failure("unexpected-question", f"expected no question, got {shown(context.reply)}", **at)
    elif surplus and not is_signalled:
        at["event"] = context.position(surplus[0])
        yield failure("no-question", f"expected a question, but it called {surplus[0].name}", **at)
    elif not context.reply or (asks is True and not (is_signalled or is_marked)):
        yield failure("no-question", f"expected a question, got {shown(context.reply)}", **at)
    elif asks is not True and not matches(asks, context.reply, clock=context.clock, in_reply=True):
        wanted, got = describe(asks), shown(context.reply)
        message = f"question: expected {wanted}, got {got}"
        yield failure("wrong-question", message, expected=wanted, actual=got, **at)


def check_reply(expectation: Expectation, context: TurnContext) -> Iterator[Finding]:
    matcher, reply = expectation.reply, context.reply
    if expectation.silent and reply:
        line = expectation.lines.get("silent")
        yield failure(
            "not-silent", f"expected silence, got {shown(reply)}", line=line, event=context.reply_position
        )
    # Saying nothing would satisfy any `not`, so an empty reply meets no matcher.
    if matcher is not None and not (reply and matches(matcher, reply, clock=context.clock, in_reply=True)):
        wanted, got = describe(matcher), shown(reply) if reply else "no reply"
        yield failure(
            "wrong-reply",
            f"reply: expected {wanted}, got {got}",
            line=expectation.lines.get("reply"),
            event=context.reply_position,
            expected=wanted,
            actual=got,
        )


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
