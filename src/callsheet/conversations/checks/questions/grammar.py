"""What has to be known of a language to tell a request from a closing offer."""

import re
from dataclasses import dataclass
from functools import cached_property

CLAUSE_START = r"(?:^|, )"
CLAUSE_END = r"(?=$|,)"


class Phrases:
    """Regular expressions over `Sentence.words`, of which any may match. They compile on first use.

    Every repeat in them must be bounded, so that a search takes linear time.
    """

    def __init__(self, *patterns: str) -> None:
        self._patterns = patterns

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(self._patterns) or "(?!)")

    def occur_in(self, words: str) -> bool:
        return self.pattern.search(words) is not None


_NONE = Phrases()


def run_of(words: str, *, spaced: bool = True) -> Phrases:
    """Matches the longest start of a clause that is made only of `words`, which spaces separate."""
    choice = "|".join(sorted(words.split(), key=len, reverse=True))
    return Phrases(rf"(?:(?:{choice})(?:[ '-]|$))*+" if spaced else rf"(?:{choice}|[ 、])*+")


@dataclass(frozen=True, slots=True, kw_only=True)
class Grammar:
    """One language's ways to ask without a question mark, and to offer more help.

    A closing offer is known by having no topic. It is a clause with a word for `more` that either holds only
    `general` words ("Do you need anything else?"), or offers `help` before it reaches a topic ("Can I help
    with anything else for your trip?"). "Do you want anything else on the pizza?" is neither.
    """

    request: Phrases  # Asks, even without a question mark.
    instruction: Phrases = _NONE  # Asks too, except as a step in a list: "Please enter your PIN."
    read_back: Phrases = _NONE  # Asks, unless the reply reports an outcome: "Just to confirm, ..."
    no_request: Phrases = _NONE  # Overrules those three: "If it fails, tell me the error."
    question_word: Phrases = _NONE  # Opens a clause that asks something of its own.

    general: Phrases  # A `run_of` the words that name no topic.
    more: Phrases  # "else", "further", "that be all"
    help: Phrases  # "help", "do for you"
    no_offer: Phrases = _NONE  # The assistant is the one in need: "Can you help me further?"
    alternative: Phrases  # "or", at the start of a clause
    plain_offer: Phrases = _NONE  # Offers more, whatever other words the clause holds.
    sign_off: Phrases  # A closing offer in itself: "Let me know if you need more."

    open_offer: Phrases  # "How can I help?", which asks only as the opening of a conversation
    vague_offer: Phrases = _NONE  # "Do you need any help?", which opens only after a greeting
    greeting: Phrases  # What comes before an opening: "Hello", "Of course"
    outcome: Phrases  # Reports that something was done, or failed.

    set_up: Phrases = _NONE  # A question that the assistant goes on to answer, as in a joke.
