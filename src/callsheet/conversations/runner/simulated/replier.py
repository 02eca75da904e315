"""The interface of what words a simulated user's lines: the default user, or a model."""

from typing import Literal, Protocol

from msgspec import Struct

from callsheet.model.transcript import Transcript
from callsheet.support.text import shown


class Line(Struct, frozen=True):
    text: str
    is_guess: bool = False  # It agrees to something that the user's facts neither bear out nor rule out.
    is_unsure: bool = False  # It may not be what was asked for, and so may waste a turn.


class Ending(Struct, frozen=True):
    """ "stuck" is our own trouble, and "asked_again" the assistant's. `reason` is shown as the finding."""

    kind: Literal["done", "asked_again", "stuck"]
    reason: str = ""


def asked_again(what: str, question: str) -> Ending:
    return Ending("asked_again", f"it was told the {what} twice, and asked a third time: {shown(question)}")


class Replier(Protocol):
    """Plays the user of one conversation. It sees what was said, and never tools or checks."""

    name: str  # For the results: the model, or how facts were picked.
    input_tokens: int | None
    output_tokens: int | None
    unreported: int  # Its responses that gave no tokens.

    async def reply(self, so_far: Transcript, *, is_asked: bool) -> Line | Ending:
        """What to say after the assistant's last turn. While it `is_asked` something, it is never "done"."""
