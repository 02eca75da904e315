"""Chooses the suite keys and matchers that expect what an assistant did."""

import re
from collections.abc import Iterator
from datetime import time
from typing import Any
from zoneinfo import ZoneInfo

from callsheet.conversations.matchers import dates, matches
from callsheet.conversations.matchers.values import texts_in
from callsheet.conversations.matchers.words import has_words, squeeze
from callsheet.conversations.suites.keys import CALL_KEYS
from callsheet.model.case import Expectation, ExpectedCall, Matcher
from callsheet.model.transcript import Clock
from callsheet.support.documents.source import MAX_DEPTH
from callsheet.support.secrets import MASK, scrubbed

ANY_VALUE = {"not": {"absent": True}}

_DEEPEST_VALUE = MAX_DEPTH - 16  # The rest is for the suite around it.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d\S*)?")
_DAY_WORDS = {
    "day_after_tomorrow": ("day after tomorrow", "übermorgen", "après-demain", "pasado mañana"),
    "day_before_yesterday": ("day before yesterday", "vorgestern", "avant-hier", "anteayer"),
    "tomorrow": ("tomorrow", "morgen", "demain", "mañana"),
    "yesterday": ("yesterday", "last night", "gestern", "hier", "ayer"),
    "today": ("today", "tonight", "heute", "aujourd'hui", "hoy"),
    "this_weekend": ("this weekend", "the weekend"),
}
_NAMES_A_DAY = re.compile(
    rf"\b(?:{'|'.join(dates.WEEKDAYS)}|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|christmas|easter|new year"
    r"|thanksgiving|halloween|birthday|week(?:end)?|\d+(?:st|nd|rd|th)"
    r"|\w+tag|mittwoch|\w{3,}di|dimanche|lunes|martes|miércoles|jueves|viernes|sábado|domingo)\b"
    r"|\d[-/.]\d|\d\. |\d de |\ble \d|[\u0370-\u1fff\u3000-\ud7ff]"  # In another script, we cannot tell.
)
_DELAY = re.compile(r"\bin (?:[\w-]+ ){1,4}?(minute|hour|day)s?\b")
_CLOCK_TIME = re.compile(r"\bat\b|\d ?[ap]\.?m\b|\d:\d\d")


def matcher_for(value: Any, said: str, clock: Clock) -> Matcher:
    """A matcher that holds for `value`, today and on later days. `said` is what the user had said."""
    if _is_deeper(value, _DEEPEST_VALUE) or value == MASK or scrubbed(value) != value:
        return ANY_VALUE
    items = value if isinstance(value, list) else [value]
    if items and all(isinstance(each, str) and _ISO_DATE.fullmatch(each) for each in items):
        for key in _relative_names(items[0], squeeze(said), clock):
            if matches({"date": key}, value, clock=clock):
                return {"date": key}
    return {"equals": value} if any(isinstance(each, dict | list) for each in items) else value


def holds_fixed_date(matcher: Matcher) -> bool:
    return any(_ISO_DATE.fullmatch(text) for text in texts_in(matcher))


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in items)


def _relative_names(written: str, said: str, clock: Clock) -> Iterator[str]:
    """Only names that the user's words vouch for: "on Saturday" is tomorrow on one day in seven."""
    named = dates.resolve(written, clock)
    if named is None:
        return
    zone, time_of_day = ZoneInfo(clock.timezone), ""
    if isinstance(named, dates.Instant) and (local := named.at.astimezone(zone)).time() != time():
        time_of_day = f"_at_{local.hour}_{local.minute:02}"
    days = [key for key, words in _DAY_WORDS.items() if any(has_words(said, each) for each in words)]
    if delay := _DELAY.search(said):
        day = named.day if isinstance(named, dates.Instant) else named.first
        if delay[1] == "day":
            days.append(f"in_{(day - clock.now.astimezone(zone).date()).days}_days")
        elif isinstance(named, dates.Instant):
            yield f"in_{round((named.at - clock.now).total_seconds() / 60)}_minutes"
    # With no day in the words, today is the default. "At 7" may be today or tomorrow, by the hour.
    elif not (days or _NAMES_A_DAY.search(said) or time_of_day or _CLOCK_TIME.search(said)):
        days.append("today")
    yield from (day + time_of_day for day in days)


def as_written(expect: Expectation) -> dict[str, Any]:
    """The keys of a turn that load as `expect`."""
    keys: dict[str, Any] = {}
    if expect.calls == ():
        keys["tool"] = None
    elif expect.calls and len(expect.calls) == 1 and "calls" not in expect.lines:
        keys |= _call_as_written(expect.calls[0])
    elif expect.calls:
        keys["calls"] = [_call_as_written(call) for call in expect.calls]
    unset = Expectation()
    for name in Expectation.__struct_fields__:
        value = getattr(expect, name)
        if name not in ("calls", "any_call", "lines") and value != getattr(unset, name):
            keys[name] = list(value) if isinstance(value, tuple) else value
    if expect.either:
        keys["either"] = [as_written(each) for each in expect.either]
    return keys


def _call_as_written(call: ExpectedCall) -> dict[str, Any]:
    unset = ExpectedCall("")
    return {"tool": call.tool} | {
        name: value for name in CALL_KEYS if (value := getattr(call, name)) != getattr(unset, name)
    }
