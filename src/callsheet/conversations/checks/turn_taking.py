"""Checks who spoke when on a call: barge-in, "mm-hm", pauses, silence, dead air and hanging up."""

import re
from collections.abc import Iterator
from itertools import pairwise

from callsheet.conversations.checks.live_timing import over_limit
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import Turn
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import Finding
from callsheet.model.live import HANG_UP_WAIT, LiveTurn
from callsheet.model.rules import failure, undecided
from callsheet.model.transcript import Hearing
from callsheet.support.text import shown

STOPS_WITHIN = 1.5
MOST_DEAD_AIR = 3.0
_REACTION_SECONDS = 0.15  # Nothing that listens can react sooner.
_STOP_REACH = 1.5  # A stop that comes later than this after "mm-hm" has another cause.
_LONGEST_MURMUR = 0.6  # The assistant may say "mm-hm" too.
_OLD_WORDS = 4


def why_nothing_was_tested(turn: Turn, live: LiveTurn, context: TurnContext) -> Finding | None:
    """The caller never got to do what the turn says."""
    if live.hung_up is not None and live.hung_up < live.caller_end + (0 if live.caller or turn.wait else 1):
        return failure("hung-up", "the assistant hung up before the caller had finished")
    if live.ran_out_of_time:
        hint = "only if it needs longer, allow more with --timeout"
        if talking := [
            span for span in live.spans if span.speaker == "assistant" and live.end - span.end < 1
        ]:
            seconds = talking[-1].end - min(span.start for span in live.assistant or live.greeting)
            return failure("never-stopped", f"it was still talking after {seconds:.0f} s", hint=hint)
        return undecided("timeout", f"the turn had not ended after {live.end - live.start:.0f} s", hint=hint)
    if turn.interrupt is not None and (not live.interrupts or _ended_by_itself(turn, live, context)):
        message = f"the reply before this turn ended too soon to be interrupted {turn.interrupt:g} s into it"
        return undecided("nothing-interrupted", message, hint="interrupt sooner, or ask for a longer reply")
    return None


def _ended_by_itself(turn: Turn, live: LiveTurn, context: TurnContext) -> bool:
    """A reply that was about to end would pass for one that stopped."""
    stop, spoken = live.time_to_stop or 0, _interrupted_reply(context)
    if turn.expect.keeps_talking:
        return live.begins + stop <= live.caller_end and not _was_cut(live, spoken)
    if stop > (turn.expect.stops_within or STOPS_WITHIN):
        return False
    if spoken and spoken.said:
        return _words_left_out(spoken) < 2 and spoken.said.rstrip()[-1:] in ".!?。！？"
    return stop < _REACTION_SECONDS and not live.clears


def _interrupted_reply(context: TurnContext) -> Hearing | None:
    """The text and the sound of the reply that was playing, which may have outlasted an earlier "mm-hm"."""
    index = context.index - 1
    while index > 0 and context.case.turns[index].expect.keeps_talking:
        index -= 1
    return context.transcript.turns[index].reply_heard


def _words_left_out(spoken: Hearing) -> int:
    return sum(not heard for _, heard in spoken.misheard) - sum(not said for said, _ in spoken.misheard)


def _was_cut(live: LiveTurn, spoken: Hearing | None) -> bool:
    if spoken and spoken.said:
        return _words_left_out(spoken) > max(2, spoken.reference_words // 8)
    return any(clear >= live.begins for clear in live.clears)


def check_turn_taking(turn: Turn, live: LiveTurn, context: TurnContext) -> Iterator[Finding]:
    if turn.expect.keeps_talking:
        yield from _check_keeps_talking(turn, live, context)
    elif live.interrupts:
        yield from _check_barge_in(turn, live, context)
    if not turn.expect.keeps_talking:
        yield from _check_overlap(live, is_first=not context.earlier)
    yield from _check_dead_air(live, context)
    yield from _check_hang_up(turn, live, context)


def _check_barge_in(turn: Turn, live: LiveTurn, context: TurnContext) -> Iterator[Finding]:
    seconds, limit = live.time_to_stop or 0, turn.expect.stops_within or STOPS_WITHIN
    message = f"it talked on for {seconds:.2f} s after the caller cut in; the limit is {limit:g} s"
    hint = "check that interruptions are on, and that audio which was sent ahead is cleared"
    line = turn.expect.lines.get("stops_within")
    yield from over_limit(seconds, limit, live, failure("did-not-stop", message, line=line, hint=hint))
    old, new = _interrupted_reply(context), context.record.reply_heard
    if old and old.said and new and new.said is not None:
        stale = (_phrases(new.heard).keys() & _phrases(old.said).keys()) - _phrases(new.said).keys()
        if stale:
            first = " ".join(min(stale, key=_phrases(new.heard).__getitem__))
            message = f"words of the interrupted reply came back: {shown(first)}"
            yield failure("old-speech", message, hint="drop queued sentences and audio on an interruption")
    made_before = {(call.name, call.arguments) for call in context.earlier[-1].calls}
    named = {call.tool for each in turn.expect.walk() for call in each.calls or ()} | {*context.case.allow}
    for call in context.calls:
        if (call.name, call.arguments) in made_before and call.name not in named:
            yield failure(
                "repeated-call", f"{call.name} ran again after the interruption", **context.at(call)
            )


def _phrases(text: str) -> dict[tuple[str, ...], int]:
    """Each run of a few words, with its place."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    return {tuple(words[n : n + _OLD_WORDS]): n for n in reversed(range(len(words) - _OLD_WORDS + 1))}


def _check_keeps_talking(turn: Turn, live: LiveTurn, context: TurnContext) -> Iterator[Finding]:
    stopped_at = live.begins + (live.time_to_stop or 0)
    is_cut_by_the_next = context.case.interruption_of(context.index) is not None
    stopped_soon = stopped_at < min(live.caller_end + _STOP_REACH, live.end - _LONGEST_MURMUR)
    at = {"line": turn.expect.lines.get("keeps_talking"), "hint": "require a few words before it stops"}
    if _was_cut(live, None if is_cut_by_the_next else _interrupted_reply(context)) and stopped_soon:
        message = f"it stopped {stopped_at - live.begins:.2f} s after {shown(context.record.sent)}"
        yield failure("stopped-talking", message, **at)
    elif context.calls or (live.has_own_text and context.said and live.new_speech):
        yield failure("stopped-talking", f"it took {shown(context.record.sent)} for a request", **at)
    elif stopped_soon and not live.has_own_text:
        message = "the reply ended just after the caller's sound, and no text shows whether it was finished"
        yield undecided("nothing-interrupted", message, hint="interrupt sooner, or ask for a longer reply")


def _check_overlap(live: LiveTurn, *, is_first: bool) -> Iterator[Finding]:
    pauses = [(one.end, other.start) for one, other in pairwise(live.caller)]
    for span in live.new_speech:
        if span.start < live.caller_end - live.lateness:
            in_pause = any(start <= span.start <= end + _LONGEST_MURMUR for start, end in pauses)
            if in_pause or span.end - span.start > _LONGEST_MURMUR:
                when = "in the caller's pause" if in_pause else "while the caller was speaking"
                hint = "let it wait longer for the end of a turn"
                if is_first and not (in_pause or live.greeting):
                    hint = (
                        "if this is a late greeting, raise the target's `greeting_wait`, or start with `wait`"
                    )
                message = f"it began to talk {when}, {span.start - live.begins:.1f} s into the utterance"
                yield failure("talked-over", message, hint=hint)
                return


def _check_dead_air(live: LiveTurn, context: TurnContext) -> Iterator[Finding]:
    """The time that a tool takes is excused, since the caller was told to wait."""
    events = context.record.events
    began = {each.id: each.at for each in events if isinstance(each, Call)}
    tools = [
        (live.start + began.get(each.call_id, each.at), live.start + each.at)
        for each in events
        if isinstance(each, ToolResult)
    ]
    for one, other in pairwise(live.answer):
        overlaps = (min(end, other.start) - max(start, one.end) for start, end in tools)
        silence = other.start - one.end
        message = f"there was {silence:.1f} s of dead air inside the reply; the limit is {MOST_DEAD_AIR:g} s"
        yield from over_limit(
            silence - max(0, *overlaps, 0), MOST_DEAD_AIR, live, failure("dead-air", message)
        )


def _check_hang_up(turn: Turn, live: LiveTurn, context: TurnContext) -> Iterator[Finding]:
    wanted, line = turn.expect.hangs_up, turn.expect.lines.get("hangs_up")
    later = context.case.turns[context.index + 1 :]
    if live.hung_up is not None:
        if later and not later[0].new_conversation:
            yield failure("hung-up", "the assistant hung up before the last turn")
        elif wanted is False:
            yield failure("hung-up", "the assistant hung up", line=line)
    elif wanted is not None and live.assistant and context.case.interruption_of(context.index) is None:
        if live.end - live.assistant[-1].end < HANG_UP_WAIT - 0.5:
            hint = "run it without --replay"
            yield undecided("stale-replay", "the saved call did not wait for a hang-up", line=line, hint=hint)
        elif wanted:
            yield failure("did-not-hang-up", f"the line was still open after {HANG_UP_WAIT:g} s", line=line)
    elif wanted:
        yield failure("did-not-hang-up", "the line stayed open", line=line)
