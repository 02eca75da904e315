"""Decides the turns of a goal case: the opening line, and then a replier's lines until it is over."""

from msgspec.structs import replace

from callsheet.conversations.checks.reply import is_asking
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.simulated.default_user import DefaultUser
from callsheet.conversations.runner.simulated.replier import Ending, Replier
from callsheet.model.case import ANYTHING_GOES, Case, Turn
from callsheet.model.transcript import Simulation, Transcript


def replier_for(session: TargetSession, case: Case) -> Replier:
    return DefaultUser(case)


class SimulatedUser:
    """It is only ever asked after a whole turn, so the assistant always gets to finish its last one."""

    def __init__(self, case: Case, replier: Replier) -> None:
        assert case.user
        self._case, self._replier, self._max_turns = case, replier, case.user.max_turns
        self._simulation = Simulation(replier.name)

    @property
    def simulation(self) -> Simulation:
        replier = self._replier
        return replace(
            self._simulation,
            user=replier.name,
            input_tokens=replier.input_tokens,
            output_tokens=replier.output_tokens,
        )

    async def next_turn(self, so_far: Transcript) -> Turn | None:
        opening, taken = self._case.turns[0], len(so_far.turns)
        if not taken:
            return replace(opening, expect=ANYTHING_GOES)
        is_asked = is_asking(TurnContext.of(self._case, so_far, taken - 1))
        live = so_far.turns[-1].live
        if live and live.hung_up is not None:
            self._simulation = replace(self._simulation, ending="done")
        elif taken >= self._max_turns:
            self._simulation = replace(self._simulation, ending="max_turns" if is_asked else "done")
        elif isinstance(answer := await self._replier.reply(so_far, is_asked=is_asked), Ending):
            self._simulation = replace(self._simulation, ending=answer.kind, reason=answer.reason)
        else:
            if answer.is_guess:
                self._simulation = replace(self._simulation, guesses=(*self._simulation.guesses, taken))
            return Turn(ANYTHING_GOES, answer.text, line=opening.line)
        return None
