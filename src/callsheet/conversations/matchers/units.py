"""The words around a number that say what it counts."""

import re

ORDINAL = "th"
TIME_OF_DAY = "o'clock"  # On the 24-hour clock, so that it cannot be taken for another time.

# Units that have a sign, so that "$50" is also "fifty dollars".
SIGNED_UNITS = {
    "°c": r"° ?c|degrees? (?:celsius|centigrade|c)",
    "°f": r"° ?f|degrees? (?:fahrenheit|f)",
    "°": r"°|degrees?",
    "%": r"%|per ?cent|prozent|pour cent|por ciento",
    "$": r"\$|(?:us )?dollars?|usd|bucks",
    "€": r"€|euros?|eur",
    "£": r"£|pounds?|gbp",
    "¥": r"¥|yen|円",
    "₹": r"₹|rupees?",
    ORDINAL: r"(?<=\d)(?:st|nd|rd|th)",
}
CURRENCIES = "$€£¥₹"

MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"
MONTH_BEFORE = re.compile(rf"\b{MONTH} (?:the )?$")
MONTH_AFTER = re.compile(rf" of {MONTH}\b")

_UNIT = re.compile(
    r"[ -](?:(?:new|more|unread|extra|missed|active|open|adult) )?(?:"
    + "|".join(
        re.findall(
            r"\S+",
            r"""second minute hour day night week month year o'clock [ap]\.?m degree percent dollar euro pound
            cent yen rupee (?:kilo|milli|centi)?(?:gram|met(?:er|re)|lit(?:er|re)|watt) kilo km kg mile foot
            inch yard ounce cup (?:tea|table)?spoon pint quart gallon (?:mega|giga)byte
            star point item ticket seat
            person guest passenger adult child room bedroom bag message email call order timer alarm reminder
            event appointment meeting result stop piece
            sekunde stunde tag woche monat jahr uhr grad prozent seconde heure jour semaine mois an degré
            segundo minuto hora día dia semana mes mês año ano grado grau dólar peso secondo minuti ora giorno
            minuut uur dag jaar minut секунд[аыу]? минут[аыу]? час день дней градус рубл[ьей]+""",
        )
    )
    + r")(?:e?s|e?n)?\b"
    r"| ?[%°个個つ人名位件本枚台回次分秒点點時时天日月年岁歳度元块円杯号號楼階周週米张条份]|小[时時]|公[里斤]"
    r"| [분초시개명원도년월일번살]|(?<=[\uac00-\ud7af]{2})[분초시개명원도년월일번살]"
    r"| ?(?:นาที|ชั่วโมง|วัน|บาท|องศา|คน)"
)
# Ways to say "wait", "a little" and "very".
_IDIOM = re.compile(
    r"one (?:second|minute),? (?:please|while)|一[点點](?![钟鐘半整])|十分(?![钟鐘間])|一度|一个|一個"
)
_DURATIONS = ("sec", "second", "min", "minute", "hr", "hour")
_DURATION = re.compile(rf"[\w-]+[ -]({'|'.join(_DURATIONS)})s?")
_UNIT_BEFORE = re.compile(r"\b(?:(min|minute|hr|hour)s?,? (?:and )?|half |quarters? of )$")
_UNIT_AFTER = re.compile(r"s?(?: and a half\b|,? (?:and )?[\w-]+ (sec|second|min|minute)s?\b)")
_WAITING = re.compile(r"\b(?:give me(?: just)?|just|hold on,?|hang on,?) $")


def has_unit(text: str, start: int, end: int) -> bool:
    """Whether the number word at that place counts something, as in "one minute" but not "one moment"."""
    is_waiting = text.startswith(("one second", "one minute"), start) and precedes(_WAITING, text, start)
    return bool(_UNIT.match(text, end)) and not is_waiting and not _IDIOM.match(text, start)


def is_duration(phrase: object) -> bool:
    return isinstance(phrase, str) and bool(_DURATION.fullmatch(phrase.lower()))


def cuts_duration(text: str, start: int, end: int) -> bool:
    """Whether that stretch is only a piece of a duration, as "30 minutes" is of "1 hour 30 minutes"."""
    found = _DURATION.fullmatch(text, start, end)
    if not found:
        return False
    before, after = precedes(_UNIT_BEFORE, text, start), _UNIT_AFTER.match(text, end)
    size = _DURATIONS.index
    return bool(
        (before and (not before[1] or size(before[1]) > size(found[1])))
        or (after and (not after[1] or size(after[1]) < size(found[1])))
    )


def precedes(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str] | None:
    """The match of a short pattern that ends in `$`, just before `position`."""
    return pattern.search(text, max(position - 24, 0), position)
