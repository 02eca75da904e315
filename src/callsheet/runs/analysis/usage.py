"""Adds up tokens and their cost, for the assistant, the simulated user and the judge apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from callsheet.model.events import Call, Question, Stop, Text
from callsheet.model.prices import NO_PRICES, Price, Prices
from callsheet.model.results import Result
from callsheet.model.transcript import Simulation, Transcript, TurnRecord, Verdict

_MAY_HAVE_USED_TOKENS = ("timeout", "cut-stream", "cut-response")


@dataclass(slots=True)
class Usage:
    """A count is None where no response gave it, which is not the same as 0."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    unreported: int = 0  # Responses that lack one count or both.
    cost: float | None = None
    unpriced: int = 0  # Tokens that have no price.

    def add(self, used: Stop | Verdict | Simulation, price: Price | None = None) -> None:
        tokens_in, tokens_out = used.input_tokens, used.output_tokens
        if isinstance(used, Simulation):
            self.unreported += used.unreported
        elif tokens_in is None or tokens_out is None:
            self.unreported += 1
        if tokens_in is not None:
            self.input_tokens = (self.input_tokens or 0) + tokens_in
        if tokens_out is not None:
            self.output_tokens = (self.output_tokens or 0) + tokens_out
        if price is None:
            self.unpriced += (tokens_in or 0) + (tokens_out or 0)
        elif tokens_in is not None or tokens_out is not None:
            self.cost = (self.cost or 0) + price.of(tokens_in or 0, tokens_out or 0)

    def add_turns(self, turns: Iterable[TurnRecord], price: Price | None = None) -> None:
        """The assistant's responses."""
        for turn in turns:
            for event in _stops_on_a_call(turn) if turn.live else turn.events:
                if isinstance(event, Stop):
                    self.add(event, price)
            if turn.outage and turn.outage.rule in _MAY_HAVE_USED_TOKENS:
                self.unreported += 1

    @property
    def is_reported(self) -> bool:
        return self.input_tokens is not None or self.output_tokens is not None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


def _stops_on_a_call(turn: TurnRecord) -> Iterator[Stop]:
    """With the greeting's, and without the one that closes a round in which no response came."""
    assert turn.live
    responded = {each.round for each in turn.events if isinstance(each, Call | Text | Question)}
    yield from (each for each in turn.live.before if isinstance(each, Stop))
    for event in turn.events:
        if isinstance(event, Stop) and (event.round in responded or event.input_tokens is not None):
            yield event
    if responded and not turn.stop:  # The call ended before its response did.
        yield Stop()


def usage_of(results: Sequence[Result]) -> dict[str, Usage]:
    """For "assistant", "user" and "judge", less those that reported no tokens."""
    assistant, user, judge = Usage(), Usage(), Usage()

    def add(transcript: Transcript, prices: Prices) -> None:
        assistant.add_turns(transcript.turns, prices.assistant)
        for turn in transcript.turns:
            for verdict in turn.verdicts:
                judge.add(verdict, prices.judge)
        if simulation := transcript.simulation:
            user.add(simulation, prices.user)
            for verdict in simulation.verdicts:
                judge.add(verdict, prices.judge)

    for result in results:
        if detail := result.conversation:
            for attempt in detail.attempts:
                add(attempt.transcript, detail.prices or NO_PRICES)
                if attempt.as_text:
                    add(attempt.as_text, detail.prices or NO_PRICES)
    by_role = {"assistant": assistant, "user": user, "judge": judge}
    return {role: each for role, each in by_role.items() if each.is_reported}


def usage_figures(usage: Usage) -> dict[str, float]:
    """As the results file and JUnit hold them."""
    figures = {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "unreported_responses": usage.unreported or None,
        "cost": None if usage.cost is None else round(usage.cost, 8),
        "unpriced_tokens": None if usage.cost is None else usage.unpriced or None,
    }
    return {name: value for name, value in figures.items() if value is not None}
