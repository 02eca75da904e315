"""Tells whether a reply asks the user something, with no model.

A sentence asks when it has a question mark or the grammar of a request, unless it only offers more help.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from callsheet.conversations.checks.questions.grammar import Grammar
from callsheet.conversations.checks.questions.languages import GRAMMARS
from callsheet.conversations.checks.questions.offers import offers_more
from callsheet.conversations.checks.questions.sentences import Sentence, sentences_of

__all__ = ["is_closing_offer", "requests_in"]

_LONGEST_GREETING = 20  # sentences, which leaves room for a list of what the assistant can do


def requests_in(text: str, language: str | None = None) -> list[str]:
    """The sentences of `text` that request information or confirmation, without their markup.

    A closing offer ("Anything else?") is left out, and an opening "How can I help?" is not. `language` is a
    tag such as "de" or "en-US". With none, the text may be in any language.
    """
    return [sentence for sentence, is_offer in _questions(text, language) if not is_offer]


def is_closing_offer(text: str, language: str | None = None) -> bool:
    """Whether `text` makes a closing offer, and asks nothing besides."""
    questions = list(_questions(text, language))
    return bool(questions) and all(is_offer for _, is_offer in questions)


def _questions(text: str, language: str | None) -> Iterator[tuple[str, bool]]:
    """Yields each request and closing offer, and whether it is an offer."""
    sentences = sentences_of(text)
    grammars = _grammars_for(language)
    # Offers are sought in every language, or a reply in the wrong one would pass on its question mark.
    every = GRAMMARS.values()
    has_outcome = any(grammar.outcome.occur_in(each.words) for each in sentences for grammar in grammars)
    for place, sentence in enumerate(sentences):
        words = sentence.words
        if sentence.has_question_mark or any(_requests(sentence, each, has_outcome) for each in grammars):
            if _is_answered(sentences, place, grammars):
                continue
            is_offer = any(
                offers_more(words, grammar)
                or _only_signs_off(words, grammar)
                or _offers_help_late(sentences, place, grammar)
                for grammar in every
            )
            yield _with_its_list(sentences, place), is_offer
        elif any(grammar.sign_off.occur_in(words) for grammar in grammars):
            yield sentence.text, True


def _grammars_for(language: str | None) -> Sequence[Grammar]:
    if not language:
        return tuple(GRAMMARS.values())
    code = re.split("[-_]", language.lower())[0]
    # Assistants fall back on English whatever they are asked in.
    return tuple(grammar for name, grammar in GRAMMARS.items() if name in (code, "en"))


def _requests(sentence: Sentence, grammar: Grammar, has_outcome: bool) -> bool:
    words = sentence.words
    return (
        grammar.request.occur_in(words)
        or (not sentence.is_step and grammar.instruction.occur_in(words))
        or (not has_outcome and grammar.read_back.occur_in(words))
    ) and not grammar.no_request.occur_in(words)


def _only_signs_off(words: str, grammar: Grammar) -> bool:
    """False for "Which room is it, and let me know if you need more?"."""
    return grammar.sign_off.occur_in(words) and not any(
        grammar.question_word.occur_in(clause) for clause in words.split(", ")
    )


def _offers_help_late(sentences: Sequence[Sentence], place: int, grammar: Grammar) -> bool:
    """Whether the sentence at `place` is like "How can I help?", where that cannot open the conversation."""
    is_open = grammar.open_offer.occur_in(sentences[place].words)
    if not (is_open or grammar.vague_offer.occur_in(sentences[place].words)):
        return False
    if place > _LONGEST_GREETING:
        return True
    so_far = [sentence.words for sentence in sentences[: place + 1]]
    is_opening = (is_open and place == 0) or any(map(grammar.greeting.occur_in, so_far))
    return not is_opening or any(map(grammar.outcome.occur_in, so_far))


def _is_answered(sentences: Sequence[Sentence], place: int, grammars: Sequence[Grammar]) -> bool:
    """Whether the assistant answers its own question, as it does in a joke."""
    if place + 1 == len(sentences):
        return False
    question, answer = sentences[place], sentences[place + 1]
    return not answer.has_question_mark and any(each.set_up.occur_in(question.words) for each in grammars)


def _with_its_list(sentences: Sequence[Sentence], place: int) -> str:
    """The request at `place`, with the items that follow if it ends in a colon."""
    request = sentences[place].text
    if not request.endswith((":", "：")):
        return request
    following = (sentences[later].text for later in range(place + 1, len(sentences)))
    return "\n".join((request, *takewhile(lambda item: item[-1] not in ".!?:。！？：", following)))
