"""Completes a live call's records after it ends: transcribes the assistant, and splits its latency."""

from asyncio import to_thread
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from callsheet.conversations.runner.drivers.live import LiveEvidence
from callsheet.conversations.voice.audio import Audio
from callsheet.conversations.voice.caller.track import Track
from callsheet.conversations.voice.pipeline import SpeechPipeline
from callsheet.conversations.voice.word_errors import compare, compare_reply
from callsheet.model.events import Call, Event, Question, Stop, Text, ToolResult
from callsheet.model.live import LiveTurn, Span
from callsheet.model.transcript import AudioStats

_MARGIN = 0.15  # Around each stretch of speech. It also keeps dead air out, in which Whisper makes words up.
_NO_SOUND = AudioStats(seconds=0, active_seconds=0, peak=0)


async def complete(
    evidence: LiveEvidence, later: Sequence[LiveEvidence], pipeline: SpeechPipeline, *, transcribes: bool
) -> None:
    """`later` holds the turns after it. `transcribes` says that the target gives transcripts of its own."""
    record, line, turn = evidence.record, evidence.line, evidence.turn
    if (live := record.live) is None:
        return
    record.events[:] = _whole_messages(record.events)
    record.stages = _stages(evidence, live)
    record.live = live = replace(
        live,
        before=tuple(_whole_messages(live.before)),
        caller_levels=line.microphone.levels(live.start, live.end),
        assistant_levels=line.loudspeaker.levels(live.start, live.end),
    )
    if record.outage or live.ran_out_of_time:
        return
    _end_last_round(evidence, live)
    spoke = live.caller and not turn.press  # Pipecat gives keys back as a transcript.
    if spoke and (evidence.heard or (transcribes and not (live.new_speech or record.events))):
        stats, heard = evidence.clip.stats if evidence.clip else _NO_SOUND, " ".join(evidence.heard)
        record.hearing = await to_thread(compare, turn.words or None, heard, stats, record.case.language)
    is_greeted = live.greeting and not live.interrupts  # Else that sound belongs to the reply before.
    if is_greeted and not any(isinstance(each, Text) for each in live.before):
        words = await pipeline.transcribe(_sound_of(live.greeting, line.loudspeaker), record.case)
        record.live = live = replace(live, before=(*live.before, Text(words)))
    if speech := _reply_speech(evidence, later):
        sound, text = _sound_of(speech, line.loudspeaker), record.build().said
        record.reply_audio = await to_thread(sound.stats)
        words = await pipeline.transcribe(sound, record.case)
        if text:
            record.reply_heard = await to_thread(
                compare_reply, text, words, record.reply_audio, record.case.language
            )
        else:
            record.live = replace(live, has_own_text=False)
            record.events.append(Text(words, at=round(speech[0].start - live.start, 3)))


def _end_last_round(evidence: LiveEvidence, live: LiveTurn) -> None:
    """No response need follow our results, as after a goodbye. That turn is whole, and was not cut short."""
    events, number = evidence.record.events, evidence.rounds.answerer.round
    if number and not any(isinstance(each, Stop) and each.round == number for each in events):
        events.append(Stop(round=number, at=max(round(live.end - live.start, 3), events[-1].at)))


def _reply_speech(evidence: LiveEvidence, later: Sequence[LiveEvidence]) -> list[Span]:
    """A reply that is interrupted goes on into the next turn, and past it if that is only "mm-hm"."""
    live = evidence.record.live
    if live is None or evidence.turn.expect.keeps_talking:
        return []
    speech = live.new_speech
    for each in later:
        if not (each.record.live and each.record.live.interrupts):
            break
        rest = each.record.live
        speech += [span for span in rest.spans if span.speaker == "assistant" and span.end <= rest.begins]
        speech += rest.assistant if each.turn.expect.keeps_talking else rest.old_speech
        if not each.turn.expect.keeps_talking:
            break
    return speech


def _sound_of(speech: Sequence[Span], track: Track) -> Audio:
    middles = [(one.end + other.start) / 2 for one, other in pairwise(speech)]
    parts = [
        track.audio(max(span.start - _MARGIN, earliest), min(span.end + _MARGIN, latest)).samples
        for span, earliest, latest in zip(speech, [0.0, *middles], [*middles, np.inf], strict=True)
    ]
    return Audio(np.concatenate(parts), track.rate)


def _whole_messages(events: Sequence[Event]) -> list[Event]:
    """A voice is fed a sentence at a time, but they make one message."""
    whole: list[Event] = []
    for event in events:
        if isinstance(event, Text) and whole and isinstance(last := whole[-1], Text):
            whole[-1] = replace(last, text=f"{last.text.rstrip()} {event.text.lstrip()}")
        else:
            whole.append(event)
    return whole


def _stages(evidence: LiveEvidence, live: LiveTurn) -> dict[str, float]:
    """The latency, cut at the moments that the transport showed. The rest counts as `response`."""
    if evidence.turn.wait is not None or evidence.turn.expect.keeps_talking or not (latency := live.latency):
        return {}
    first_sound, events = live.caller_end + latency, evidence.record.events
    calls, results = (
        [each.at + live.start for each in events if isinstance(each, kind)] for kind in (Call, ToolResult)
    )
    words = evidence.first_output_at or next(
        (each.at + live.start for each in events if isinstance(each, Text | Question)), None
    )
    ends = {
        "transcription": evidence.heard_at,
        "routing": calls[0] if calls else None,
        "execution": max((each for each in results if each < first_sound), default=None),
        "response": words if words and words < first_sound else first_sound,
        "synthesis": first_sound,
    }
    stages, reached = {}, live.caller_end
    for stage, end in ends.items():
        if end is not None and reached < end <= first_sound:
            stages[stage], reached = round(end - reached, 5), end
    return stages
