"""The user that needs no model: it answers from the case's `answers` and `facts`."""

from callsheet.conversations.matchers import matches
from callsheet.conversations.runner.simulated.replier import Ending, Line
from callsheet.model.case import Case
from callsheet.model.transcript import Transcript
from callsheet.support.text import shown


class DefaultUser:
    name = "shared words"
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __init__(self, case: Case) -> None:
        assert case.user
        self._profile, self._language = case.user, case.language

    async def reply(self, so_far: Transcript, *, is_asked: bool) -> Line | Ending:
        if not is_asked:
            return Ending("done")
        question, told = so_far.turns[-1].reply, " ".join(turn.sent for turn in so_far.turns)
        for answer in self._profile.answers:
            if matches(answer.asked, question, clock=so_far.clock, in_reply=True, language=self._language):
                return Line(answer.say)
        if untold := {name: value for name, value in self._profile.facts.items() if value not in told}:
            return Line(" ".join(f"My {name} is {value}." for name, value in untold.items()))
        return Ending("stuck", f"the user cannot answer {shown(question)}")
