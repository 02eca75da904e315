"""Comparing text without regard to case or Unicode form, and finding whole words in any script."""

import re
import unicodedata

# Typographic quotes and dashes become those of a keyboard, and invisible hints for line breaking go.
_PLAIN = str.maketrans("‘’ʼ“”‐–−", "'''\"\"---", "\u00ad\u200b\u2060\ufeff")
# Normalising would make 52 of 5², and two numbers of a number grouped with a thin space.
_RAISED_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[²³¹¼-¾⁰-₉⅐-⅞])")
_GROUPING_SPACE = re.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?!\d))")
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han put no spaces between words; Korean attaches particles.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u31ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
# What makes the text before or after it part of a longer word or number: "can|'t", "5|.5", "5.|5", "-|5".
_NEGATING_END = re.compile(r"'t\b")
_MORE_DIGITS = re.compile(r"[.,]\d|:(?!00)\d\d")
_INSIDE_NUMBER = re.compile(r"(?<=\d[.,:])|(?<=(?<!\w)[-.])")


def fold(text: str) -> str:
    """`text` without outer spaces, and without the differences of case and of Unicode form."""
    if text.isascii():
        return text.strip().lower()
    text = _GROUPING_SPACE.sub(",", _RAISED_AFTER_DIGIT.sub(" ", text))
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)
    # The Turkish İ folds to an i with a second dot.
    return unicodedata.normalize("NFKC", folded).replace("i\u0307", "i").strip()


def squeeze(text: str) -> str:
    """Folded, with each run of white space as one space."""
    return " ".join(fold(text).split())


def is_unspaced(character: str) -> bool:
    return _UNSPACED.match(character) is not None


def is_mark(character: str) -> bool:
    """An accent or a vowel sign, which belongs to the letter before it. An emoji's selector is neither."""
    return unicodedata.category(character)[0] == "M" and not "\ufe00" <= character <= "\ufe0f"


def has_words(text: str, phrase: str) -> bool:
    """Whether `phrase` is in `text` without cutting a word or a number. Both are already squeezed."""
    start = text.find(phrase)
    while start >= 0:
        if _starts_whole(text, start) and _ends_whole(text, start + len(phrase)):
            return True
        start = text.find(phrase, start + 1)
    return False


def _starts_whole(text: str, start: int) -> bool:
    if text[start].isdigit() and _INSIDE_NUMBER.match(text, start):
        return False
    return start == 0 or not _joined(text[start - 1], text[start])


def _ends_whole(text: str, end: int) -> bool:
    if end == len(text):
        return True
    if is_mark(text[end]) or _joined(text[end - 1], text[end]):
        return False
    return not (_MORE_DIGITS if text[end - 1].isdigit() else _NEGATING_END).match(text, end)


def _joined(left: str, right: str) -> bool:
    if left.isdigit() and right.isalpha():  # A unit may follow a number: "5km".
        return False
    return all((each.isalnum() or is_mark(each)) and not is_unspaced(each) for each in (left, right))
