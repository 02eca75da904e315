"""Comparing text without regard to case or Unicode form, and finding whole words in any script."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

# Typographic quotes, dashes and separators become those of a keyboard, and invisible hints for layout go.
_PLAIN = str.maketrans("‘’ʼ“”‐‒–−٫٬", "'''\"\"----.,", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")
# Normalising sorts a run of accents in quadratic time, so a run longer than any language has is cut up.
_LONG_RUN = re.compile(r"((?:[^\w\s]|[\uff9e\uff9f]){200})")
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
# "non-|refundable", "不|可用", "불|가능".
_AFTER_NEGATING_PREFIX = re.compile(
    "|".join(rf"(?<=(?<![\w-]){each}-)" for each in ("non", "un", "no", "dis", "de", "nicht", "não", "не"))
    + r"|(?<=[不未非无無])(?=[\u3040-\u9fff])|(?<=(?<!\w)[불미비무])(?=[\uac00-\ud7af])"
    + r"|(?<=\w-)(?=free\b)"  # "Gluten-free" is not free.
    + r"|(?<=ไม่)(?=[\u0e00-\u0e7f])"
)
_LABEL_LETTER = re.compile(r"(?<=\d)[abde]\b(?!\.m)")  # The other letters may be units, as in "20C".
_EMAIL = re.compile(r"[\w.+-]++@[\w-]++\.[\w.-]++")
_AFTER_NAME_PART = re.compile(r"(?<=\w[._+-])")
_MORE_DOMAIN = re.compile(r"[.-][a-z]")
_STROKES = str.maketrans("øłđħı", "oldhi")  # Unicode does not take these apart.
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_AFTER_NON = re.compile(r"(?<=\bnon )")


def fold(text: str) -> str:
    """`text` without outer spaces, and without the differences of case and of Unicode form."""
    if text.isascii():
        return text.strip().lower()
    text = _GROUPING_SPACE.sub("'", _RAISED_AFTER_DIGIT.sub(" ", text))
    folded = normalized("NFKC", text).casefold().translate(_PLAIN)
    # The Turkish İ folds to an i with a second dot.
    return normalized("NFKC", folded).replace("i\u0307", "i").strip()


def normalized(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    return "".join(unicodedata.normalize(form, part) for part in _LONG_RUN.split(text))


def squeeze(text: str) -> str:
    """Folded, with each run of white space as one space."""
    return " ".join(fold(text).split())


def without_accents(text: str) -> str:
    """Folded, and with bare Latin letters. The marks of other scripts stay."""
    return normalized("NFC", _LATIN_ACCENTS.sub("", normalized("NFD", fold(text)).translate(_STROKES)))


def is_unspaced(character: str) -> bool:
    return _UNSPACED.match(character) is not None


def is_mark(character: str) -> bool:
    """An accent or a vowel sign, which belongs to the letter before it. An emoji's selector is neither."""
    return unicodedata.category(character)[0] == "M" and not "\ufe00" <= character <= "\ufe0f"


def is_letter(character: str) -> bool:
    """Also an accent or a vowel sign. Not the "" that lies past the end of a text."""
    return character.isalpha() or (character > "\x7f" and is_mark(character))


def has_words(text: str, phrase: str) -> bool:
    """Whether `phrase` is in `text` without cutting a word. Both are already squeezed."""
    return any(is_whole(text, start, start + len(phrase)) for start in occurrences(text, phrase))


def occurrences(text: str, phrase: str) -> Iterator[int]:
    start = text.find(phrase)
    while start >= 0:
        yield start
        start = text.find(phrase, start + 1)


def is_whole(text: str, start: int | None, end: int | None) -> bool:
    """Whether that stretch of `text` begins and ends where words do. None leaves that side free."""
    return (start is None or _starts_whole(text, start)) and (end is None or _ends_whole(text, end))


def follows_negating_prefix(text: str, start: int, language: str) -> bool:
    """In French or Italian, a "non" that stands apart is a word of its own."""
    return bool(
        _AFTER_NEGATING_PREFIX.match(text, start) or (language == "en" and _AFTER_NON.match(text, start))
    )


def cuts_name(text: str, start: int, end: int) -> bool:
    """Whether that stretch is only a piece of an email address, or of a label such as "gate 5B"."""
    if _LABEL_LETTER.match(text, end):
        return True
    is_email = bool(_EMAIL.fullmatch(text, start, end))
    return is_email and bool(_AFTER_NAME_PART.match(text, start) or _MORE_DOMAIN.match(text, end))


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
