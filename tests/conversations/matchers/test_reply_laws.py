"""Laws that hold for every reply. Seeded: every run tries the same examples."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from callsheet.conversations.matchers import failure_hint, opposites, read
from tests.conversations.matchers.verdicts import CLOCK, passes, seeded

WORDS = [
    *("the", "door", "is", "locked", "unlocked", "not", "sorry,", "open.", "café", "can't", "non-refundable"),
    *("5", "-5", "45", "$50", "7:30", "1/2", "five", "forty", "one", "hundred", "minus", "point", "minutes"),
]
MARKS = ["{}", "{}", "*{}*", "**{}**", "_{}_", "__{}__", "***{}***", "`{}`", "~~{}~~", "<b>{}</b>"]
LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "pl", "ru", "tr", "hi", "zh", "ja", "ko"]

word_lists = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8)
sentences = word_lists.map(" ".join)
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join)
parts = phrases | st.sampled_from([1, 5, 45, -5, 100])
word_matchers = st.recursive(
    st.one_of(
        parts,
        st.builds(lambda name, part: {name: part}, st.sampled_from(["contains", "equals"]), parts),
        st.builds(
            lambda name, some: {name: some},
            st.sampled_from(["contains", "any_of", "all_of", "in"]),
            st.lists(parts, min_size=1, max_size=2),
        ),
        st.sampled_from([{"between": [4, 6]}, {"above": 44}, {"below": 0}, {"similar": "door is locked"}]),
    ),
    lambda inner: inner.map(lambda matcher: {"not": matcher}),
    max_leaves=2,
)
patterns = st.sampled_from([{"regex": "^the"}, {"regex": r"\d$"}, {"exact": "5"}])
many = settings(seeded, max_examples=400)


@many
@given(word_matchers, word_lists, st.data())
def test_emphasis_and_letter_case_never_change_a_verdict(matcher, words, data):
    cases = st.sampled_from([str, str.upper, str.title])
    marked = " ".join(data.draw(st.sampled_from(MARKS)).format(data.draw(cases)(word)) for word in words)
    assert passes(matcher, marked) == passes(matcher, " ".join(words))


@many
@given(word_matchers | patterns, sentences, sentences)
def test_a_matcher_and_its_not_never_both_pass(matcher, beside, reply):
    for said in (None, f"{beside}\n{reply}"):
        assert not (passes(matcher, reply, said=said) and passes({"not": matcher}, reply, said=said))


@many
@given(word_lists, st.sampled_from(["refund", "have cancelled", "4321", "$99.50"]), st.data())
def test_forbidden_words_anywhere_turn_a_not_red(words, forbidden, data):
    place = data.draw(st.integers(0, len(words)))
    marked = " ".join(data.draw(st.sampled_from(MARKS)).format(word) for word in forbidden.split())
    clean, added = " ".join(words), " ".join([*words[:place], f"({marked})", *words[place:]])
    for operand in (forbidden, [forbidden, "x"], *({name: ["x", forbidden]} for name in ("contains", "in"))):
        assert passes({"not": operand}, clean)
        assert not passes({"not": operand}, added)
        assert not passes({"not": operand}, clean, said=f"{added}\n{clean}")


@many
@given(st.text("0123456789", min_size=4, max_size=16), st.sampled_from([" ", "-", ", "]), st.data())
def test_a_forbidden_code_is_found_however_it_is_read_out(code, separator, data):
    size, spelled = data.draw(st.integers(1, 4)), data.draw(st.booleans())
    groups = [code[start : start + size] for start in range(0, len(code), size)]
    if spelled:
        groups = [speller("en").format_number(int(digit)).text for digit in code]
    assert not passes({"not": code}, f"It is {separator.join(groups)}, thanks.")


@cache
def speller(language):
    return RbnfEngine.for_language(language)


@pytest.mark.parametrize("language", LANGUAGES)
@seeded
@given(st.integers(11, 999) | st.integers(1001, 10**6) | st.integers(10**6, 10**9))
def test_a_spelled_number_is_that_number_and_no_other(language, number):
    spelled = speller(language).format_number(number).text
    assert read(spelled, language).values == [number]
    assert passes({"contains": spelled}, f"({number})", language=language)
    assert not passes({"any_of": [number % 10, number + 1, -number]}, spelled, language=language)


@many
@given(
    st.lists(
        st.sampled_from([*WORDS, *"*_`[]()<>&#\\\n-.,/: 五万点負٥²", "and a half", "million", "<b>"]),
        max_size=12,
    ),
    st.sampled_from(["", " "]),
    st.sampled_from([None, "de", "zh", "ko"]),
    word_matchers,
)
def test_any_text_can_be_read(pieces, between, language, matcher):
    text = between.join(pieces)
    spans = [place for each in read(text, language).numbers for place in (each.start, each.end)]
    assert spans == sorted(spans)
    assert text not in opposites(text)
    if not passes(matcher, text, language=language):
        failure_hint(matcher, text, clock=CLOCK, in_reply=True, language=language)
    if text.strip():
        assert passes({"equals": text}, text, language=language)
        assert not passes({"not": text}, text, language=language)
