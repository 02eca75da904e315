"""Runs of every kind, built by hand for the reports to show."""

import math
import wave
from array import array
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from callsheet.model.atom import AtomDetail, Standing
from callsheet.model.case import Case, Expectation, ExpectedCall, Turn
from callsheet.model.events import Call, Question, Reasoning, Text, ToolResult
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.live import LEVEL_SECONDS, LiveTurn, Span
from callsheet.model.process import ProcessDetail
from callsheet.model.results import Attempt, ConversationDetail, Key, Policy, Provenance, Result, Run
from callsheet.model.rules import failure, undecided, warning
from callsheet.model.scenario import ScenarioDetail
from callsheet.model.transcript import AudioStats, Clock, Hearing, Outage, Transcript, TurnRecord, Verdict
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.outputs import Outputs
from callsheet.runs.reports import html, markdown

CLOCK = Clock(datetime(2026, 3, 1, 12, tzinfo=UTC), "UTC")
HOSTILE = (
    '</script><img src=x onerror="document.title=\'run\'"><!--<script> \'" autofocus x=" {{7*7}} '
    "</code></summary></details> ``` **bold** [link](page.html) | @name #12 =1+1 \x1b[31m\x00\u202e\n# title"
)


def render_html(run):
    return html.render(run, summarize(run.results, run.pending))


def render_markdown(run):
    return markdown.render(run, summarize(run.results, run.pending))


def write_html(path, run):
    Outputs(reports={"html": path}).write(run)


def talk(name, tool="lamp", called=None, *, target="home", condition="", findings=(), reply="Done.", **turn):
    """A one-turn case that expects `tool`. It fails if `called` is another."""
    called = called or tool
    if called != tool:
        message = f"expected a call to {tool}, got {called}"
        wrong = failure("wrong-tool", message, turn=0, event=0, expected=tool, actual=called, line=7)
        findings = (wrong, *findings)
    events = (Call("1", called, "{}"), ToolResult("1", called, {"ok": True}), Text(reply))
    record = TurnRecord(**{"sent": name, "events": events, "seconds": 0.4, "stages": {"routing": 0.3}} | turn)
    attempt = Attempt(outcome_of(findings), Transcript("id", CLOCK, (record,)), tuple(findings))
    case = Case("suite.yaml", name, (Turn(Expectation((ExpectedCall(tool),)), name),), until="turn_end")
    return Result(
        key=Key("suite.yaml", name, target, condition),
        number=0,
        outcome=attempt.outcome,
        detail=ConversationDetail(case, "hash", (attempt,)),
        findings=attempt.findings,
        seconds=record.seconds,
    )


def outage(name, message="the server is down", **rest):
    found = [undecided("unreachable", message, turn=0)]
    return talk(name, findings=found, events=(), outage=Outage("unreachable", message), **rest)


def skipped(name, reason="not today", *, requested=True):
    result = talk(name)
    detail = replace(result.detail, attempts=())
    return replace(result, outcome="skip", detail=detail, skip_reason=reason, skip_requested=requested)


def flaky(name):
    good, bad = talk(name), talk(name, called="fan")
    return replace(bad, detail=replace(bad.detail, attempts=good.detail.attempts + bad.detail.attempts))


def warned(name, message="the turn took 6 s"):
    return talk(name, findings=[warning("slow", message)], seconds=6.0)


def spoken(name, sound, *, heard=None, **rest):
    misheard = ((name, heard),) if heard else ()
    return talk(
        name,
        hearing=Hearing(name, heard or name, sound, 2, len(misheard), misheard),
        stages={"transcription": 0.2, "routing": 0.1},
        findings=[failure("misheard", f"heard {heard}", turn=0)] if heard else (),
        **rest,
    )


def tone(path, seconds=0.5):
    """Write a WAV as `--save-audio` would, and give its measurements."""
    samples = array("h", [round(16384 * math.sin(n * math.pi / 16)) for n in range(int(seconds * 16000))])
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return AudioStats(seconds, seconds, 0.5, file=str(path))


def run_of(*results, kind="run", policy=None, origin=None, **fields):
    targets = {each.key.target: each.key.target for each in results if each.key.target}
    return Run(
        kind=kind,
        results=tuple(replace(each, number=number) for number, each in enumerate(results)),
        policy=Policy(**policy or {}),
        provenance=Provenance(**{"targets": targets, "rerun": ("callsheet", "run")} | (origin or {})),
        **fields,
    )


def mixed_run():
    return run_of(
        talk("lamp on", reply="The Küche is lit."),
        talk("fan on", "fan"),
        skipped("later"),
        outage("anyone there"),
        talk("light it up", called="fan"),
        flaky("glow"),
        talk("cool me down", "fan", "blinds"),
        warned("dim it slowly"),
    )


def side(target, letters):
    """A target's results and pending keys, from a letter for each case: Pass, Fail, Error or - (not run)."""
    makers = {"P": talk, "F": partial(talk, called="fan"), "E": outage}
    named = [(f"case {number}", letter) for number, letter in enumerate(letters)]
    return (
        [makers[letter](name, target=target) for name, letter in named if letter != "-"],
        tuple(Key("suite.yaml", name, target) for name, letter in named if letter == "-"),
    )


def two_sides(strong, weak):
    (first, first_pending), (second, second_pending) = side("strong", strong), side("weak", weak)
    targets = {"strong": "strong", "weak": "weak"}
    return run_of(*first, *second, pending=first_pending + second_pending, origin={"targets": targets})


def noisy_run():
    sound, levels = AudioStats(1, 1, 0.5), {"clean": 0, "SNR 10 dB": 1, "SNR -5 dB": 3}
    return run_of(
        *(
            spoken(
                f"lamp {n}", sound, heard="lamb" if n < lost + more else None, condition=f"{voice}, {level}"
            )
            for voice, more in (("amy", 0), ("joe", 1))
            for level, lost in levels.items()
            for n in range(4)
        ),
        policy={"budget": 0.3},
        origin={"engines": {"stt": "whisper:base"}},
    )


def other_kind(kind, text):
    """A pass and a failure from a command other than `run`, with `text` in all that they hold."""
    detail = {
        "atom": AtomDetail(
            text, passed=(text,), output=[text], log=text, standing=Standing("golden", "earned")
        ),
        "e2e": ScenarioDetail(text, text, text),
    }.get(kind) or ProcessDetail(text, 1, text, text, 61.5, {text: "3-7"})
    found = Finding(rule="broken", severity="error", layer="contract", message=text, hint=text)
    return run_of(
        Result(key=Key(text, "good"), number=0, outcome="pass", detail=detail),
        Result(key=Key("other", "bad"), number=1, outcome="fail", detail=detail, findings=(found,)),
        kind=kind,
    )


def run_holding(text, cases=1):
    """`text` in every place where someone else's words can be."""
    said = (Reasoning(text), Call("1", text, text), ToolResult("1", text, text), Question(text, (text,)))
    found = failure("wrong-reply", text, turn=0, file=text, hint=text, expected=text, actual=text)
    extras = {"verdicts": (Verdict(text, False, text),), "state_after": {text: text}, "events": said}
    sound, results = AudioStats(1, 1, 0.5, file=text), []
    for n in range(cases):
        name = f"{n}{text}"
        results += [
            replace(talk(name, name, text, target=text, findings=[found], **extras), category=name),
            spoken(name, sound, heard=text, condition=f"{name}, clean"),
            spoken(name, sound, reply=text, condition=f"{name}, SNR 0 dB"),
            replace(outage(f"o{name}", name), description=text, category=text),
            skipped(f"s{name}", name),
            warned(f"w{name}", name),
        ]
    origin = {
        "notes": (text,),
        "notices": (text,),
        "engines": {text: text},
        "commits": {text: text},
        "rerun": (text,),
    }
    return run_of(*results, origin=origin, pending=(Key(text, text),))


def call_turn(start, end, *spans, sent="", begins=None, events=(), stages=None, **live):
    """A turn of a call, whose waveforms are loud wherever `spans` say that someone speaks."""
    spans = tuple(Span(*each) for each in spans)

    def levels(speaker):
        moments = (start + n * LEVEL_SECONDS for n in range(round((end - start) / LEVEL_SECONDS)))
        return bytes(
            150 * any(s.start <= at < s.end for s in spans if s.speaker == speaker) for at in moments
        )

    begins = begins or next((each.start for each in spans if each.speaker == "caller"), start)
    waves = {"caller_levels": levels("caller"), "assistant_levels": levels("assistant")}
    return TurnRecord(
        sent,
        events,
        sum((stages or {}).values()),
        stages or {},
        live=LiveTurn(start, begins, end, spans, **waves | live),
    )


def phoned(name, *played, findings=()):
    """`played` holds pairs of a turn's keys and its record."""
    turns = tuple(
        Turn(Expectation(keeps_talking=keys.pop("keeps_talking", False)), record.sent or None, **keys)
        for keys, record in played
    )
    transcript = Transcript("id", CLOCK, tuple(record for _, record in played))
    attempt = Attempt(outcome_of(findings), transcript, tuple(findings))
    detail = ConversationDetail(Case("suite.yaml", name, turns, until="turn_end"), "hash", (attempt,))
    return Result(
        key=Key("suite.yaml", name, "agent"),
        number=0,
        outcome=attempt.outcome,
        detail=detail,
        findings=attempt.findings,
    )


def barge_in(words="It is sunny.", *, stop=2.0, latency=0.8, recording=None):
    """A greeting, a question, and an interruption that fails if the reply takes over 1.5 s to stop."""
    kept = {"recording": recording and str(recording), "recording_seconds": 12.0}
    answer = (Call("1", words, "{}", at=1.7), ToolResult("1", words, at=1.9), Text(words))
    stages = {"transcription": 0.2, "response": latency - 0.2}
    asking = ("caller", 3.0, 4.5), ("assistant", 4.5 + latency, 7.0)
    cutting_in = ("caller", 7.0, 8.5), ("assistant", 7.0, 7.0 + stop)
    return phoned(
        "barge-in",
        ({"wait": 5}, call_turn(0, 3, ("assistant", 0.3, 1.5), events=(Text("Hello."),), **kept)),
        ({}, call_turn(3, 7, *asking, sent="the weather", events=answer, stages=stages, **kept)),
        ({"interrupt": 1}, call_turn(7, 12, *cutting_in, sent=words, interrupts=True, **kept)),
        findings=[failure("did-not-stop", "it talked on", turn=2)] if stop > 1.5 else (),
    )


def stereo(path, seconds=12):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(4 * 8000 * seconds))
    return path
