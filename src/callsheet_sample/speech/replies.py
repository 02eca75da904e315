"""Remembers the assistant's recent replies, so that the `mute` fault can silence only those."""

from collections import deque

from callsheet_sample.conversation import Brain, Calls, Situation, Step

_MOST_REMEMBERED = 1000


class Replies:
    """The texts of a brain's latest replies and questions.

    A tester has the same speech routes speak its utterances, and with those silent no turn would begin.
    """

    def __init__(self) -> None:
        self._said: deque[str] = deque(maxlen=_MOST_REMEMBERED)

    def __contains__(self, text: str) -> bool:
        return text.strip() in self._said

    def recording(self, brain: Brain) -> Brain:
        """`brain`, with all that it says remembered here."""

        async def recorded(situation: Situation) -> Step:
            step = await brain(situation)
            if not isinstance(step, Calls):
                self._said.append(step.text.strip())
            return step

        return recorded
