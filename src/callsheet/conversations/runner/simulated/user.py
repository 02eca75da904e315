"""Decides the turns of a goal case: the opening line, and then a replier's lines until it is over."""

from msgspec.structs import replace

from callsheet.conversations.checks.reply import is_asking
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.simulated.default_user import DefaultUser
from callsheet.conversations.runner.simulated.model_user import ModelUser
from callsheet.conversations.runner.simulated.replier import Ending, Replier
from callsheet.conversations.runner.simulated.wording import is_same_question
from callsheet.model.case import ANYTHING_GOES, Case, Turn
from callsheet.model.transcript import Simulation, Transcript
from callsheet.support.text import shown


def replier_for(session: TargetSession, case: Case) -> Replier:
    if session.user and session.user_name:
        return ModelUser(case, session.user, session.user_name, session.options.timeout, session.user_outage)
    return DefaultUser(case, session.similarity)


class SimulatedUser:
    """It is only ever asked after a whole turn, so the assistant always gets to finish its last one."""

    def __init__(self, case: Case, replier: Replier) -> None:
        assert case.user
        self._case, self._replier, self._max_turns = case, replier, case.user.max_turns
        self._simulation = Simulation(replier.name)
        self._unsure: list[int] = []  # The turns in which it may have answered the wrong question.

    @property
    def simulation(self) -> Simulation:
        replier = self._replier
        return replace(
            self._simulation,
            user=replier.name,
            input_tokens=replier.input_tokens,
            output_tokens=replier.output_tokens,
            unreported=replier.unreported,
        )

    async def next_turn(self, so_far: Transcript) -> Turn | None:
        opening, taken = self._case.turns[0], len(so_far.turns)
        if not taken:
            return replace(opening, expect=ANYTHING_GOES)
        is_asked = is_asking(TurnContext.of(self._case, so_far, taken - 1))
        live = so_far.turns[-1].live
        if live and live.hung_up is not None:
            self._simulation = replace(self._simulation, ending="done")
        elif taken >= self._max_turns + min(self._wasted(so_far), self._max_turns):
            self._simulation = (
                self._out_of_turns(so_far) if is_asked else replace(self._simulation, ending="done")
            )
        elif isinstance(answer := await self._replier.reply(so_far, is_asked=is_asked), Ending):
            self._simulation = replace(self._simulation, ending=answer.kind, reason=answer.reason)
        else:
            if answer.is_guess:
                self._simulation = replace(self._simulation, guesses=(*self._simulation.guesses, taken))
            if answer.is_unsure:
                self._unsure.append(taken)
            return Turn(ANYTHING_GOES, answer.text, line=opening.line)
        return None

    def _wasted(self, so_far: Transcript) -> int:
        """How many unsure lines only made the assistant ask again. They do not count toward `max_turns`."""
        turns, language = so_far.turns, self._case.language
        return sum(
            is_same_question(turns[each - 1].reply, turns[each].reply, language) for each in self._unsure
        )

    def _out_of_turns(self, so_far: Transcript) -> Simulation:
        """The assistant is at fault only if it had its turns even without every unsure line."""
        if len(so_far.turns) - len(self._unsure) >= self._max_turns:
            return replace(self._simulation, ending="max_turns")
        question = shown(so_far.turns[self._unsure[0] - 1].reply)
        reason = (
            f"the turns ran out, but the user may have wasted some: it was unsure how to answer {question}"
        )
        return replace(self._simulation, ending="stuck", reason=reason)
