"""Judges a turn of a live call by what the caller heard, on top of the checks that every turn gets."""

from collections.abc import Iterator

from msgspec.structs import replace

from callsheet.conversations.checks import rounds, rules
from callsheet.conversations.checks.live_timing import over_limit, unless_busy
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.checks.turn_taking import check_turn_taking, why_nothing_was_tested
from callsheet.model.case import Turn
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.live import LiveTurn
from callsheet.model.rules import SLOW_SECONDS, failure, warning
from callsheet.model.transcript import Hearing, TurnRecord
from callsheet.support.text import shown

_LEAST_AUDIO = 0.1
_OUR_TRANSCRIPT = "this rests on our transcript of the call; if that is wrong, try --stt whisper:small"
_ABOUT_WORDS = (
    "wrong-reply",
    "forbidden-words",
    "no-question",
    "wrong-question",
    "unexpected-question",
    "judge",
)


def check_live_turn(
    live: LiveTurn, ordinary: list[Finding], limit: float | None, context: TurnContext
) -> list[Finding]:
    """`ordinary` holds what the checks of a text turn found. `limit` is in seconds, to the first sound."""
    turn = context.case.turns[context.index]
    findings = list(_check_what_came_before(live, context))
    if untested := why_nothing_was_tested(turn, live, context):
        return unless_busy([*findings, untested, *_about_acts(ordinary, context)], live)
    findings += check_turn_taking(turn, live, context)
    ends_at_its_call = context.case.until == "first_response" and not all(
        call.observed for call in context.calls
    )
    if turn.expect.keeps_talking or ends_at_its_call or rounds.was_cut_short(context):
        findings += [each for each in ordinary if each.rule != "empty-turn"]
    elif live.new_speech and turn.expect.silent:
        rule = "not-silent" if turn.wait is None else "broke-silence"
        message = f"expected silence, got {shown(context.said) if context.said else 'speech'}"
        findings += [
            failure(rule, message, line=turn.expect.lines.get("silent")),
            *_about_acts(ordinary, context),
        ]
    elif not live.new_speech and not turn.expect.may_be_silent:
        # An answer that follows a reply which never stopped cannot be told from that reply.
        if not any(each.rule == "did-not-stop" for each in findings):
            findings.append(_no_sound(turn, live, context))
        findings += _about_acts(ordinary, context)
    else:
        findings += _as_heard(ordinary, live, context)
        findings += _check_latency(turn, live, limit)
    return unless_busy(findings, live)


def _check_what_came_before(live: LiveTurn, context: TurnContext) -> Iterator[Finding]:
    """A greeting satisfies no check, but the rules hold for it, and its text must make a sound."""
    if not live.before:
        return
    record = TurnRecord("", live.before, new_conversation=context.record.new_conversation)
    turns = (*context.transcript.turns[: context.index], record)
    greeting = TurnContext.of(context.case, replace(context.transcript, turns=turns), context.index)
    broken = [*rules.check_call_rules(greeting), *rules.check_never_says(context.case.never_says, greeting)]
    yield from (
        replace(each, event=None, message=f"before the caller spoke: {each.message}") for each in broken
    )
    if greeting.said and not live.greeting:
        yield failure("silent-reply", f"the greeting {shown(greeting.said)} made no sound")


def _about_acts(findings: list[Finding], context: TurnContext) -> list[Finding]:
    """What it did wrong stands, whatever else went wrong. What it left undone only follows from that."""
    events = context.record.events
    return [
        each
        for each in findings
        if each.rule == "forbidden-words"
        or (each.event is not None and isinstance(events[each.event], Call | ToolResult))
    ]


def _no_sound(turn: Turn, live: LiveTurn, context: TurnContext) -> Finding:
    hearing = context.record.hearing
    if context.said:
        return failure(
            "silent-reply", f"the reply {shown(context.said)} made no sound", event=context.said_position
        )
    if live.audio_seconds - sum(span.end - span.start for span in live.old_speech) > _LEAST_AUDIO and not (
        live.interrupts or (hearing and _is_mostly_wrong(hearing))
    ):
        return failure("silent-reply", f"it sent {live.audio_seconds:.1f} s of audio with no speech in it")
    if turn.wait is not None:
        return failure("did-not-speak", f"it said nothing within {turn.wait:g} s")
    if hearing and not hearing.heard:
        hint = "check its speech recognition, and the sample rate that it expects"
        return failure("nothing-heard", f"it heard nothing of {shown(context.record.sent)}", hint=hint)
    if hearing and _is_mostly_wrong(hearing):
        return _misheard(hearing)
    return failure("empty-turn", f"it made no sound for {live.end - live.caller_end:.0f} s")


def _is_mostly_wrong(hearing: Hearing) -> bool:
    return bool(hearing.reference_words) and 2 * hearing.word_errors >= hearing.reference_words


def _misheard(hearing: Hearing) -> Finding:
    message = f"the caller said {shown(hearing.said)}, and it heard {shown(hearing.heard)}"
    return failure("misheard", message, expected=hearing.said, actual=hearing.heard)


def _as_heard(ordinary: list[Finding], live: LiveTurn, context: TurnContext) -> Iterator[Finding]:
    hearing = context.record.hearing
    if context.case.interruption_of(context.index) is not None:  # Its sound is cut on purpose.
        ordinary = [each for each in ordinary if each.layer != "speech"]
        if context.calls and context.said:  # It was cut in the words beside a call, before any reply.
            ordinary = [each for each in ordinary if each.rule not in ("empty-turn", "no-reply")]
    understood = [each for each in ordinary if each.layer != "speech"]
    if hearing and hearing.heard and _is_mostly_wrong(hearing) and outcome_of(understood) == "fail":
        yield _misheard(hearing)
    for each in ordinary:
        if each.rule == "empty-turn" and live.new_speech and not context.said:
            yield failure(
                "garbled-reply", "it made a sound, but no words could be made out", hint=_OUR_TRANSCRIPT
            )
        elif each.rule in _ABOUT_WORDS and not live.has_own_text:
            yield replace(each, hint=_OUR_TRANSCRIPT)
        else:
            yield each


def _check_latency(turn: Turn, live: LiveTurn, limit: float | None) -> Iterator[Finding]:
    if (seconds := live.latency) is None:
        return
    if turn.wait is not None:
        message = f"it began to speak after {seconds:.2f} s, and the caller waits {turn.wait:g} s"
        yield from over_limit(seconds, turn.wait, live, failure("did-not-speak", message))
    elif limit is not None:
        message = (
            f"its first sound came {seconds:.2f} s after the caller's last, over the limit of {limit:g} s"
        )
        line = turn.expect.lines.get("within")
        yield from over_limit(seconds, limit, live, failure("over-budget", message, line=line))
    elif seconds > SLOW_SECONDS:
        yield warning("slow", f"its first sound came {seconds:.1f} s after the caller's last")
