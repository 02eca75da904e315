"""Bring typed and transcribed text to one form: lower case, digits, no punctuation."""

import re

_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: value for value, word in enumerate(_SMALL_WORDS.split())}
_TENS = {word: 10 * value for value, word in enumerate(_TENS_WORDS.split(), start=2)}
_SCALES = {"thousand": 1_000, "million": 1_000_000}

_DIGIT = rf"(?:{'|'.join(list(_SMALL)[:10])})\b"
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?: {_DIGIT})?|{'|'.join(_SMALL)})\b"
_BELOW_1000 = rf"(?:(?:{_BELOW_100}|a) hundred(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_SCALED = rf"(?:{_BELOW_1000}|a|\d+) (?:thousand|million)\b"
_SPELLED = re.compile(
    rf"(?<![\d.])\b(?P<whole>{_SCALED}(?: {_SCALED})?(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})"
    rf"(?: point(?P<decimals>(?: {_DIGIT})+))?"
)

_BEFORE_NUMBERS = [
    (r"[’‘]", "'"),
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"\b(what|how|that|it|who|there)'s\b", r"\1 is"),
    (r"\b(what|how)s\b", r"\1 is"),
    (r"\b(we|you)'re\b", r"\1 are"),
    (r"\bi'd\b", "i would"),
    (r"\bhow'd\b", "how did"),
    (r"'s\b|'", ""),
    (r"°", " degrees "),
    (r"%", " percent "),
    (r"&", " and "),
    (r"\+", " plus "),
    (r"[*×]|(?<=\d) ?x ?(?=\d)", " times "),
    (r"\b1/2\b", "0.5"),
    (r"[/÷]", " divided by "),
    (r"\b(\d{4})-(\d\d)-(\d\d)\b", r"\1_\2_\3"),  # Keeps an ISO date in one word.
    (r"(?<=\d) ?[-−] ?(?=\d)", " minus "),
    (r"(?<!\w)[-−](?=\d)", " negative "),
    (r"(?<![\w.])\.(?=\d)", "0."),
    (r"(?<=\d)(?!(?:st|nd|rd|th)\b)(?=[a-z])", " "),
    (r"(?<!\d)\.|\.(?!\d)|[^\w\s.,]", " "),
    (r",", " , "),
    (r"\s+", " "),
]
_AFTER_NUMBERS = [
    (r"\bhalf an? (?=cup|mile|pound|gallon|lit[er]|kilo|inch|pint|t\w+spoon)", "0.5 "),
    (r"\b(\d+) point (\d+)\b", r"\1.\2"),
    (r"\b(\d+) and (?:a|1) half\b", r"\1.5"),
    (r"(?:^|(?<=\bis )|(?<=\bconvert ))minus (?=\d)", "negative "),
]


def normalise(text: str) -> str:
    """Commas stay, as words of their own, since they part the items of a list."""
    text = _rewrite(text.lower(), _BEFORE_NUMBERS)
    return _rewrite(_SPELLED.sub(_digits, text), _AFTER_NUMBERS).strip(" ,")


def without_commas(text: str) -> str:
    return " ".join(text.replace(",", " ").split())


def _rewrite(text: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _digits(spelled: re.Match[str]) -> str:
    total = group = 0
    for word in spelled["whole"].split():
        if word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word == "hundred":
            group = (group or 1) * 100
        else:
            group += int(word) if word.isdecimal() else _SMALL.get(word, 0) + _TENS.get(word, 0)
    decimals = "".join(str(_SMALL[word]) for word in (spelled["decimals"] or "").split())
    return f"{total + group}.{decimals}" if decimals else str(total + group)
