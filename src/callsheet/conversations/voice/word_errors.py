"""Counts the word errors between what was said and what was heard, ignoring differences of spelling."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, zip_longest

import jiwer
from msgspec.structs import replace

from callsheet.conversations.checks.speech import without_marks
from callsheet.conversations.matchers.markup import split_markup
from callsheet.conversations.voice.spoken_words import number_words, primary_language, words, words_beside
from callsheet.model.transcript import AudioStats, Difference, Hearing

_LETTERS_A_SECOND = 16  # Of English, with its spaces, and without the pauses.
_PHRASE_END = re.compile(r"[.,;:!?](?!\S)")
_PHRASE_END_SECONDS = 0.15  # A voice draws out the last word of a phrase.
_SOUND_ALIKE = {"for": "four", "to": "two", "too": "two", "won": "one", "ate": "eight"}


def compare(said: str | None, heard: str, audio: AudioStats, language: str | None) -> Hearing:
    return _Alignment(said or "", heard, language).hearing(said, heard, audio)


def compare_reply(reply: str, heard: str, audio: AudioStats, language: str | None) -> Hearing:
    """As `compare`, with all that the listening check needs, so that a replay needs no engine."""
    text = split_markup(reply).words
    alignment = _Alignment(text, heard, language)
    return replace(
        alignment.hearing(reply, heard, audio),
        differences=tuple(alignment.differences(number_words(f"{text} {heard}", language))),
        usual_seconds=_usual_seconds(text, language),
    )


class _Alignment:
    def __init__(self, said: str, heard: str, language: str | None) -> None:
        heard = without_marks(heard, said)
        # The words of "$5" come in either order, so the last of them tells nothing.
        self._ends_in_a_word = said.rstrip(" \n.!?。！？")[-1:].isalpha()
        self._said, self._heard = words_beside(said, heard, language), words_beside(heard, said, language)
        texts = " ".join(self._said), " ".join(self._heard)
        self._chunks = jiwer.process_words(*texts).alignments[0] if self._said else []

    def hearing(self, said: str | None, heard: str, audio: AudioStats) -> Hearing:
        misheard = tuple(
            pair
            for chunk in self._chunks
            if chunk.type != "equal"
            for pair in zip_longest(
                self._said[chunk.ref_start_idx : chunk.ref_end_idx],
                self._heard[chunk.hyp_start_idx : chunk.hyp_end_idx],
                fillvalue="",
            )
        )
        return Hearing(said, heard, audio, len(self._said), len(misheard), misheard)

    def differences(self, numbers: set[str]) -> Iterator[Difference]:
        for is_equal, group in groupby(self._chunks, lambda chunk: chunk.type == "equal"):
            chunks = list(group)
            start, end = chunks[0].ref_start_idx, chunks[-1].ref_end_idx
            said, heard = self._said[start:end], self._heard[chunks[0].hyp_start_idx : chunks[-1].hyp_end_idx]
            if is_equal or "".join(said) == "".join(heard):
                continue
            # A recogniser runs "for four" together, and loses one of a number's many words.
            around = [*self._said[max(start - 1, 0) : start], *self._said[end : end + 1]]
            due = numbers.intersection(said) - {_SOUND_ALIKE.get(word) for word in around}
            lacks_number = bool(due) and numbers.isdisjoint([*heard, *around])
            is_last = self._ends_in_a_word and end == len(self._said)
            yield Difference(" ".join(said), " ".join(heard), lacks_number, is_last)


def _usual_seconds(text: str, language: str | None) -> tuple[float, float] | None:
    if (primary_language(language) or "en") != "en":
        return None
    least, most = (len(" ".join(words(text, language, partial(pick, key=len)))) for pick in (min, max))
    drawn_out = len(_PHRASE_END.findall(text)) * _PHRASE_END_SECONDS
    return round(least / _LETTERS_A_SECOND, 2), round(most / _LETTERS_A_SECOND + drawn_out, 2)
