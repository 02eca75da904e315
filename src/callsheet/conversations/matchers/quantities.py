"""Reading numbers together with their neighbours: as times, as amounts with a unit, and as codes."""

import re
from collections.abc import Iterator
from decimal import Decimal

from callsheet.conversations.matchers.numbers import Number
from callsheet.conversations.matchers.units import CURRENCIES, ORDINAL, SIGNED_UNITS, TIME_OF_DAY, precedes

_UNITS_AFTER = {
    unit: re.compile(rf"[ -]?(?:{words})(?!(?<=[a-z])[a-z])") for unit, words in SIGNED_UNITS.items()
}
_ANY_UNIT_AFTER = re.compile("|".join(each.pattern for each in _UNITS_AFTER.values()))
_CURRENCY_BEFORE = re.compile(rf"([{CURRENCIES}]) ?$")
_SHORT_SCALE = re.compile(r"(k|m|bn)\b")
_SHORT_SCALES = {"k": 3, "m": 6, "bn": 9}
_BEFORE_CENTS = re.compile(r" (?:dollars?|euros?|pounds?),? (?:and )?")
_CENTS = re.compile(r" (?:cents?|pence)\b")
_HALF_OF_DAY = re.compile(
    r"(?: o'clock)?(?: ?([ap])(?:m|\.m)\b(?:(?<=\.m)\.)?"
    r"| (?:in the|this) (morning|afternoon|evening)\b| (tonight|at night)\b)"
)
_BELOW_ZERO = re.compile(
    rf" ?(?:(?:{'|'.join(SIGNED_UNITS[each] for each in ('°c', '°f', '°'))}) )?below (?:zero|freezing)\b"
)
_DOZEN = re.compile(r" dozen\b")
_BEFORE_HOUR = re.compile(r"(?:^|\b(?:at|until|till|by|from|to|before|after|around) )$")
_BEFORE_MINUTES = re.compile(r"(?:^|\b(?:at|until|by|it is|it's) )$")
_OCLOCK = re.compile(r" o'clock\b")
_PART_OF_HOUR = re.compile(r"\b(half past|quarter (?:past|after|to)|halb|viertel (?:nach|vor)) $")
_MINUTES = {"half past": 30, "halb": -30, "quarter to": -15, "viertel vor": -15}  # The others are 15 past.
_TO_OR_PAST = re.compile(r"( minutes)? (to|past) ")
_DENOMINATOR = re.compile(r"[ -](half|third|quarter|eighth)s?(?= (?:of|cup|teaspoon|tablespoon|inch|mile))")
_DENOMINATORS = {"half": 2, "third": 3, "quarter": 4, "eighth": 8}
_HYPHENATED = re.compile(r"-[^\W\d]")
_BETWEEN_GROUPS = (" ", "-", " - ", ", ", ") ")
_LONGEST = 100  # Digits. Past it, no sums are done.


def joined(text: str, numbers: list[Number]) -> list[Number]:
    """`numbers`, where those that are said as one are one: "seven thirty", "two dollars and ten cents"."""
    result: list[Number] = []
    for number in _with_spoken_groups(text, numbers) if len(numbers) > 1 else numbers:
        if result and result[-1].end > number.start:  # The "third" of "one third".
            continue
        if result and (
            whole := _with_cents(text, result[-1], number) or _with_hour(text, result[-1], number)
        ):
            result[-1] = whole
        else:
            result.append(_with_its_words(text, number))
    return result


def _with_spoken_groups(text: str, numbers: list[Number]) -> Iterator[Number]:
    for run in _runs(text, numbers, ("", " ", "-"), only_spelled=True):
        if len(run) > 1 and _HYPHENATED.match(text, run[-1].end):  # "two five-minute timers"
            yield from _spoken_group(run[:-1])
            yield run[-1]
        else:
            yield from _spoken_group(run)


def _spoken_group(run: list[Number]) -> list[Number]:
    """Two single digits are as often a score, and stay apart."""
    digits = "".join(each.digits for each in run)
    if len(run) < 2 or len(digits) < 3 or all(each.is_doubtful for each in run):
        return run
    group = Number(run[0].start, run[-1].end, Decimal(digits), digits, is_spelled=True)
    hour, minutes = run[0].digits, digits[len(run[0].digits) :]
    is_time = len(hour) < 3 and 1 <= int(hour) <= 12 and len(minutes) == 2 and minutes < "60"
    if is_time and (len(run) == 2 or minutes[0] == "0"):
        return [group._replace(value=None, form=f"{hour}:{minutes}")]
    return [group]


def _runs(
    text: str, numbers: list[Number], gaps: tuple[str, ...], *, only_spelled: bool = False
) -> Iterator[list[Number]]:
    """`numbers`, with the whole ones that only one of `gaps` keeps apart in the same list."""
    run: list[Number] = []
    for number in numbers:
        if run and not (
            all(
                each.digits and (not only_spelled or (each.is_spelled and len(each.digits) <= 4))
                for each in (run[-1], number)
            )
            and text[run[-1].end : number.start] in gaps
        ):
            yield run
            run = []
        run.append(number)
    if run:
        yield run


def _with_cents(text: str, whole: Number, cents: Number) -> Number | None:
    if not (0 < len(whole.digits) < _LONGEST and 0 < len(cents.digits) < 3):
        return None
    if _BEFORE_CENTS.fullmatch(text, whole.end, cents.start) and (word := _CENTS.match(text, cents.end)):
        return Number(whole.start, word.end(), Decimal(f"{whole.digits}.{cents.digits:0>2}"), is_spelled=True)
    return None


def _with_hour(text: str, minutes: Number, hour: Number) -> Number | None:
    """The whole of "twenty to six". "Five to six" is as often a range, and stays apart."""
    link = _TO_OR_PAST.fullmatch(text, minutes.end, hour.start)
    if not (link and 0 < len(minutes.digits) < 3 and 0 < len(hour.digits) < 3):
        return None
    count = int(minutes.digits)
    if count >= 30 or not 1 <= int(hour.digits) <= 12:
        return None
    if link[2] == "past":
        return _time_of_day(minutes.start, hour, count)
    is_time = (
        count > 12 and minutes.is_spelled and not link[1] and precedes(_BEFORE_MINUTES, text, minutes.start)
    )
    return _time_of_day(minutes.start, hour, -count) if is_time else None


def _time_of_day(start: int, hour: Number, offset: int) -> Number:
    hours, minutes = divmod(int(hour.digits) * 60 + offset, 60)
    return Number(start, hour.end, None, form=f"{hours or 12}:{minutes:02}", is_spelled=True)


def _with_its_words(text: str, number: Number) -> Number:
    """The whole of "$5k", "half past seven", "5 below zero" and "two thirds of"."""
    start, end, value = number.start, number.end, number.value
    if value is None or end - start > _LONGEST:
        return number
    if (short := _SHORT_SCALE.match(text, end)) and precedes(_CURRENCY_BEFORE, text, start):
        return Number(start, short.end(), value.scaleb(_SHORT_SCALES[short[1]]))
    if below := _BELOW_ZERO.match(text, end):
        return Number(start, below.end(), -abs(value), is_spelled=True)
    if dozen := _DOZEN.match(text, end):
        return Number(start, dozen.end(), value * 12, is_spelled=True)
    if not (number.digits and 1 <= value <= 12):
        return number
    if part := precedes(_PART_OF_HOUR, text, start):
        return _time_of_day(part.start(), number, _MINUTES.get(part[1], 15))
    if (word := _DENOMINATOR.match(text, end)) and value < (under := _DENOMINATORS[word[1]]):
        return Number(start, word.end(), value / under, form=f"{value}/{under}", is_spelled=True)
    return number


def other_readings(text: str, numbers: list[Number]) -> Iterator[Number]:
    """What else `numbers` may be asked for as: 50 with the unit "$", "7 pm" as 19:00, "4 3 2 1" as 4321."""
    for number in numbers:
        yield from _times(text, number)
        if number.value is not None:
            yield from _amounts(text, number)
        elif number.digits:  # "twelve fifty" is also a room, or a price.
            yield number._replace(value=Decimal(number.digits), form="")
            yield Number(number.start, number.end, Decimal(number.form.replace(":", ".")))
    for run in _runs(text, numbers, _BETWEEN_GROUPS):
        digits = "".join(each.digits for each in run)
        if len(run) > 1 and (len(digits) >= 7 or len(run) == len(digits) >= 3):
            yield Number(run[0].start, run[-1].end, Decimal(digits), digits)


def _amounts(text: str, number: Number) -> Iterator[Number]:
    start, end = number.start, number.end
    amount = Number(start, end, number.value)
    if currency := precedes(_CURRENCY_BEFORE, text, start):
        yield amount._replace(start=currency.start(), unit=currency[1])
    if _ANY_UNIT_AFTER.match(text, end):
        for unit, pattern in _UNITS_AFTER.items():
            if after := pattern.match(text, end):
                yield amount._replace(end=after.end(), unit=unit)
    elif not text[start:end].isdigit() and end - start < _LONGEST:  # "-$50", "two dollars and ten cents"
        yield from (
            amount._replace(unit=unit) for unit in CURRENCIES if _UNITS_AFTER[unit].search(text, start, end)
        )
    if number.is_spelled and not number.digits and text.endswith(("st", "nd", "rd", "th"), start, end):
        yield amount._replace(unit=ORDINAL)


def _times(text: str, number: Number) -> Iterator[Number]:
    is_hour = 0 < len(number.digits) < 3
    if not (is_hour or ":" in number.form):
        return
    hour, _, minutes = (f"{number.digits}:00" if is_hour else number.form).partition(":")
    half, oclock = _HALF_OF_DAY.match(text, number.end), _OCLOCK.match(text, number.end)
    if half and not half[1] and is_hour and not (oclock or precedes(_BEFORE_HOUR, text, number.start)):
        half = None  # "A table for 8 tonight."
    if is_hour and (half or oclock):
        yield Number(number.start, oclock.end() if oclock else number.end, None, form=f"{int(hour)}:00")
    if half and int(hour) <= 12:
        is_pm = 5 <= int(hour) < 12 if half[3] else (half[1] or half[2]) not in ("a", "morning")
        form = f"{int(hour) % 12 + 12 * is_pm}:{minutes}"
        yield Number(number.start, half.end(), None, form=form, unit=TIME_OF_DAY)
    elif not is_hour and int(hour) > 12:
        yield Number(number.start, number.end, None, form=number.form, unit=TIME_OF_DAY)
