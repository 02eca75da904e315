"""Computes the figures that every report shows: counts, pass rates, latency and tokens."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from callsheet.model.findings import LAYER_ORDER, Layer
from callsheet.model.results import ConversationDetail, Key, Result
from callsheet.model.rules import SLOW_SECONDS
from callsheet.model.transcript import STAGES, TurnRecord
from callsheet.runs.analysis.call_times import CALL_TIMES
from callsheet.runs.analysis.speech import HearingSummary, hearing_summary, untested_audio
from callsheet.runs.analysis.statistics import (
    Lead,
    PassK,
    Rate,
    attempt_pass_rate,
    attempts_of,
    lead_among,
    pass_k,
    pass_rate,
)
from callsheet.runs.analysis.tally import Spread, Tally, by_side
from callsheet.runs.analysis.usage import Usage, usage_of


class Figures(Struct, frozen=True, kw_only=True):
    tally: Tally
    rate: Rate | None
    attempt_rate: Rate | None  # Only where cases were repeated.
    times: Spread | None  # Of turns, or of results that have none.
    stages: dict[str, Spread]
    input_tokens: int | None
    output_tokens: int | None
    hearing: HearingSummary | None
    call_times: dict[str, Spread] = {}  # Those of CALL_TIMES that were measured.
    pass_k: list[PassK] = []  # By rising k.
    usage: dict[str, Usage] = {}  # By who used the tokens. The counts above are the assistant's.

    @property
    def has_cost(self) -> bool:
        return "assistant" in self.usage and self.usage["assistant"].cost is not None


class Side(Figures, frozen=True, kw_only=True):
    """One target under one condition, or one of two runs, as it is set beside the others.

    Its tally and pass rates leave errors out, since an outage does not say which side is better.
    """

    with_errors: Figures
    not_run: int

    @property
    def errors(self) -> int:
        return self.with_errors.tally.errors


class Summary(Struct, frozen=True, kw_only=True):
    overall: Figures
    sides: dict[tuple[str, str], Side]  # By target and condition.
    layers: dict[Layer, int]  # What the failures and errors are blamed on.
    depths: dict[str, int]  # How far the cases that were judged had run.
    warnings: int
    slow: list[Result]  # Slowest first.
    flaky: list[Result]
    lead: Lead | None
    untested_audio: str | None = None


def summarize(results: Sequence[Result], pending: Sequence[Key] = ()) -> Summary:
    """`pending` holds the planned cases that have no result."""
    overall, not_run = figures_of(results), Counter((key.target, key.condition) for key in pending)
    sides = by_side(results)
    sides |= {side: [] for side in not_run if side not in sides}
    layers = Counter(result.layer for result in results)
    slow = [result for result, _ in _conversations(results) if (result.seconds or 0) > SLOW_SECONDS]
    return Summary(
        overall=overall,
        sides={
            side: side_of(each, figures_of(each) if len(sides) > 1 else overall, not_run[side])
            for side, each in sides.items()
        },
        layers={layer: layers[layer] for layer in LAYER_ORDER if layer in layers},
        depths=depths_of(each for each in results if each.outcome != "error"),
        warnings=sum(len(result.warnings) for result in results if result.findings),
        slow=sorted(slow, key=lambda result: -(result.seconds or 0)),
        flaky=[result for result, detail in _conversations(results) if detail.is_flaky],
        lead=lead_among(results, pending) if len(sides) > 1 else None,
        untested_audio=untested_audio(_turns_of(results)) if "transcription" in overall.stages else None,
    )


def depths_of(results: Iterable[Result]) -> dict[str, int]:
    return dict(Counter(str(detail.case.until) for _, detail in _conversations(results) if detail.attempts))


def side_of(results: Sequence[Result], figures: Figures, not_run: int) -> Side:
    """`figures` are those of `results`. Times and tokens stay whole, since errors spend them too."""
    fields = asdict(figures)
    if figures.tally.errors:
        judged = figures_of([each for each in results if each.outcome != "error"])
        fields |= {name: getattr(judged, name) for name in ("tally", "rate", "attempt_rate", "pass_k")}
    return Side(**fields, with_errors=figures, not_run=not_run)


def figures_of(results: Sequence[Result]) -> Figures:
    times = [each.seconds for each in results if each.seconds is not None and not each.conversation]
    stages: dict[str, list[float]] = defaultdict(list)
    has_calls = False
    for turn in _turns_of(results):
        has_calls |= turn.live is not None
        if turn.is_timed:
            times.append(turn.seconds)
            for name, seconds in turn.stages.items():
                stages[name].append(seconds)
    usage, is_repeated = usage_of(results), any(len(attempts_of(each)) > 1 for each in results)
    assistant = usage.get("assistant", Usage())
    return Figures(
        tally=Tally.of(results),
        rate=pass_rate(results, with_errors=True),
        attempt_rate=attempt_pass_rate(results) if is_repeated else None,
        times=Spread.of(times),
        stages={name: spread for name in STAGES if (spread := Spread.of(stages[name]))},
        input_tokens=assistant.input_tokens,
        output_tokens=assistant.output_tokens,
        hearing=hearing_summary(results) if stages["transcription"] else None,
        call_times=call_times_of(results) if has_calls else {},
        pass_k=pass_k(results) if is_repeated else [],
        usage=usage,
    )


def call_times_of(results: Sequence[Result]) -> dict[str, Spread]:
    return {
        name: spread
        for name, times_of in CALL_TIMES.items()
        if (spread := Spread.of(seconds for each in results for seconds in times_of(each)))
    }


def _conversations(results: Iterable[Result]) -> Iterator[tuple[Result, ConversationDetail]]:
    return ((each, detail) for each in results if (detail := each.conversation))


def _turns_of(results: Iterable[Result]) -> Iterator[TurnRecord]:
    for _, detail in _conversations(results):
        for attempt in detail.attempts:
            yield from attempt.transcript.turns
