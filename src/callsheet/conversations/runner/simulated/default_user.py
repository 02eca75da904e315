"""The user that needs no model: it answers from the case's `answers` and `facts`."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable

from callsheet.conversations.checks.questions.languages import GRAMMARS
from callsheet.conversations.runner.simulated import read_backs
from callsheet.conversations.runner.simulated.phrasebooks import phrasebook_for
from callsheet.conversations.runner.simulated.picking import Picker, Similarity, needs_meaning
from callsheet.conversations.runner.simulated.replier import Ending, Line, asked_again
from callsheet.conversations.runner.simulated.wording import (
    clauses_of,
    is_same_question,
    mentions,
    requests_of,
    topics,
    words_of,
    written_answer,
)
from callsheet.model.case import Case
from callsheet.model.transcript import Transcript
from callsheet.support.text import shown

_TRIES = 2  # At one question. The third asking ends the conversation.


class DefaultUser:
    input_tokens: int | None = None
    output_tokens: int | None = None
    unreported = 0

    def __init__(self, case: Case, similarity: Similarity | None = None) -> None:
        assert case.user
        self._case, self._facts, self._language = case, case.user.facts, case.language
        self._book = phrasebook_for(case.language)
        similarity = similarity if needs_meaning(case) else None
        self.name = "meaning (MiniLM)" if similarity else "shared words"
        self._picker = Picker(self._facts, case.language, similarity)
        self._given: set[str] = set()
        self._surely_answered: Counter[str] = Counter()  # A fact that may be a wrong guess is never counted.
        self._guessed_at: list[str] = []
        self._openings_repeated = 0

    async def reply(self, so_far: Transcript, *, is_asked: bool) -> Line | Ending:
        if not is_asked:
            return Ending("done")
        # A regex keeps its time limit only here. The rest would hold up the clocks of other turns.
        if (written := written_answer(self._case, so_far)) is not None:
            return Line(written)
        return await asyncio.to_thread(self._answer, so_far)

    def _answer(self, so_far: Transcript) -> Line | Ending:
        requests = requests_of(so_far.turns[-1].reply, self._language)
        if all(self._book.pardon.occur_in(clauses_of(each)) for each in requests):
            return Line(so_far.turns[-1].sent)
        if not (requests := [each for each in requests if not _is_opening(each)]):
            return self._repeat_the_opening(so_far)
        untold = [
            name
            for name, value in self._facts.items()
            if name not in self._given
            and not any(self._holds(turn.sent, value, so_far) for turn in so_far.turns)
        ]
        closed = [each for each in requests if self._wants_yes_or_no(each, untold, so_far)]
        wanting_facts = [each for each in requests if each not in closed]
        if not wanting_facts:
            return self._yes_or_no(closed, untold, so_far)
        told = self._tell(wanting_facts, untold, so_far)
        if closed and isinstance(told, Line):
            first = self._yes_or_no(closed, untold, so_far)
            if isinstance(first, Line) and not first.is_guess and told.text not in first.text:
                return Line(f"{first.text} {told.text}", is_unsure=told.is_unsure)
        return told

    def _repeat_the_opening(self, so_far: Transcript) -> Line | Ending:
        if not (opening := so_far.turns[0].sent):
            return _stuck(so_far)
        self._openings_repeated += 1
        if self._openings_repeated > _TRIES:
            return asked_again("request", so_far.turns[-1].reply)
        return Line(opening)

    def _wants_yes_or_no(self, request: str, untold: Collection[str], so_far: Transcript) -> bool:
        words, book, reply = clauses_of(request), self._book, so_far.turns[-1].reply
        if book.either.occur_in(words):
            return False
        heard = read_backs.compare(self._facts, so_far, self._language)
        unread = [name for name in self._picker.named(request) if name not in (*heard.agreed, *heard.wrong)]
        reads_back = bool(heard.agreed or heard.wrong)
        if book.wants_value.occur_in(words):
            # "Can you confirm your order is 1002?"
            return reads_back and not unread and "confirm" in words and not words.startswith(("wh", "how"))
        if book.wants_yes.occur_in(words):
            # "Is it for delivery?" may be after a fact that is still untold.
            return not any(name in untold or self._picker.certain(request) for name in unread)
        # "Order 1002?"
        repeats = any(self._holds(request, self._facts[name], so_far) for name in heard.agreed)
        return (repeats and not unread) or bool(heard.wrong and reply.strip() == request)

    def _yes_or_no(self, requests: list[str], untold: Collection[str], so_far: Transcript) -> Line | Ending:
        book, heard = self._book, read_backs.compare(self._facts, so_far, self._language)
        if all(self._is_extra(each, so_far) for each in requests):
            return Line(book.no_thanks)
        if heard.wrong:
            # A number that only looks like the fact may be about something else.
            about = set(topics(so_far.turns[-1].reply, self._language))
            is_unsure = about.isdisjoint(topics(" ".join(heard.wrong), self._language))
            return Line(f"{book.no} {self._say(heard.wrong, so_far)}".strip(), is_unsure=is_unsure)
        if not book.yes:
            return Line(self._say(heard.agreed, so_far), is_unsure=True) if heard.agreed else _stuck(so_far)
        if doubtful := [name for name in heard.doubtful if name not in untold]:
            return Line(f"{book.yes} {self._say(doubtful, so_far)}", is_guess=True)
        return Line(book.yes, is_guess=not heard.agreed)

    def _is_extra(self, request: str, so_far: Transcript) -> bool:
        """Not where it offers only what the user came for."""
        wanted = topics(" ".join((so_far.turns[0].sent, *self._facts, *self._facts.values())), self._language)
        is_wanted = set(topics(request, self._language)) <= set(wanted)
        return self._book.extra.occur_in(clauses_of(request)) and not is_wanted

    def _tell(self, requests: list[str], untold: list[str], so_far: Transcript) -> Line | Ending:
        question = so_far.turns[-1].reply
        certain = {each: self._picker.certain(each) for each in requests}
        names = {name for each in certain.values() for name in each}
        if all(certain.values()):
            for name in self._facts:
                if name in names and self._surely_answered[name] >= _TRIES:
                    return asked_again(name, question)
            self._surely_answered.update(names)
            return Line(self._say(names, so_far))
        tries = sum(is_same_question(question, each, self._language) for each in self._guessed_at)
        if tries >= _TRIES and not untold:
            return _stuck(so_far)
        self._guessed_at.append(question)
        for request in (each for each in requests if not certain[each]):
            guessed = self._choice_in(request, so_far) or self._picker.likely(
                request, self._facts.keys() - untold
            )
            names.update(guessed, untold if tries or not guessed else ())
        return Line(self._say(names, so_far), is_unsure=True) if names else _stuck(so_far)

    def _choice_in(self, request: str, so_far: Transcript) -> list[str]:
        """The facts that are among the options of "Checking or savings?"."""
        if not self._book.either.occur_in(clauses_of(request)):
            return []
        return [name for name, value in self._facts.items() if self._holds(request, value, so_far)]

    def _holds(self, text: str, value: str, so_far: Transcript) -> bool:
        return mentions(text, value, so_far.clock, self._language)

    def _say(self, names: Iterable[str], so_far: Transcript) -> str:
        self._given.update(wanted := set(names))
        asked = " ".join(words_of(so_far.turns[-1].reply))
        return " ".join(
            self._book.fact(name, value, is_mine=" ".join(("your", *words_of(name)[:1])) in asked)
            for name, value in self._facts.items()
            if name in wanted
        )


def _is_opening(request: str) -> bool:
    words = clauses_of(request)
    return any(
        each.open_offer.occur_in(words) or each.vague_offer.occur_in(words) for each in GRAMMARS.values()
    )


def _stuck(so_far: Transcript) -> Ending:
    return Ending("stuck", f"the user cannot answer {shown(so_far.turns[-1].reply)}")
