"""The readers of suite keys' values. Each takes the source, the map and the key, and refuses bad input."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from callsheet.conversations.matchers import MatcherError, check_matcher, unusable
from callsheet.conversations.matchers.numbers import is_number
from callsheet.conversations.suites.table_words import NO_REASON, YES_NO
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Source
from callsheet.support.text import did_you_mean, nearest
from callsheet.support.versions import newer_format

FORMAT_VERSION = 1
MAX_COUNT = 10_000
MAX_TOKENS = 1_000_000_000
ROLES = ("user", "assistant", "system", "developer", "tool")
DEPTHS = ("first_response", "turn_end")
EXECUTORS = {"python": "MODULE", "atoms": "DIR", "mcp": "COMMAND"}

_KINDS = {dict: "a map", list: "a list", str: "text", bool: "true or false", type(None): "nothing"}


def kind_of(value: object) -> str:
    return _KINDS.get(type(value), "a number")


def wrong(source: Source, owner: Any, key: Any, wanted: str, hint: str | None = None) -> UsageError:
    value = owner[key]
    name = f'"{key}"' if isinstance(key, str) else f"item {key + 1}"
    if value is None or value in ([], {}) or (isinstance(value, str) and not value.strip()):
        return source.error(f"{name} is empty", owner, key, hint=hint or f"give {wanted}, or remove it")
    shown = str(value).lower() if isinstance(value, int | float) else kind_of(value)
    return source.error(f"{name} must be {wanted}, not {shown}", owner, key, hint=hint)


def text(source: Source, owner: Any, key: Any) -> str:
    value = owner[key]
    if isinstance(value, str) and value.strip():
        return value
    if type(value) is int:
        return str(value)
    raise wrong(source, owner, key, "text", "put it in quotes" if value or value is False else None)


def texts(source: Source, owner: Any, key: str) -> tuple[str, ...]:
    """One text, or a list of them."""
    value = owner[key]
    if isinstance(value, list) and value:
        return tuple(text(source, value, index) for index in range(len(value)))
    return (text(source, owner, key),)


def name(source: Source, owner: Any, key: Any, under: str) -> str:
    """A tool's name. "a, b" would be one name that no call ever has."""
    if "," in (found := text(source, owner, key).strip()):
        hint = f"write a list: {under}: [one, other]"
        raise source.error("a tool's name has no comma", owner, key, hint=hint)
    return found


def names(source: Source, owner: Any, key: str) -> tuple[str, ...]:
    value = owner[key]
    if isinstance(value, list) and value:
        return tuple(name(source, value, index, key) for index in range(len(value)))
    return (name(source, owner, key, key),)


def names_or_none(source: Source, owner: Any, key: str) -> tuple[str, ...]:
    return () if owner[key] == [] else names(source, owner, key)


def text_or_none(source: Source, owner: Any, key: str) -> str | None:
    """`null` undoes the suite's default."""
    return None if owner[key] in (None, "") and not source.is_blank(owner, key) else text(source, owner, key)


def label(source: Source, owner: Any, key: str) -> str | None:
    """Text that checks nothing, so it may be blank."""
    return None if owner[key] is None or not str(owner[key]).strip() else text(source, owner, key)


def flag(source: Source, owner: Any, key: str) -> bool:
    if not isinstance(value := owner[key], bool):
        raise wrong(source, owner, key, "true or false")
    return value


def reason(source: Source, owner: Any, key: str) -> str | None:
    value = owner[key]
    if isinstance(value, str) and value.strip().lower() in ("no", "off", "false"):
        raise source.error(f'"{value}" is not a reason', owner, key, hint=f"write {key}: false, or remove it")
    word = "" if value is None else str(value).strip()
    if NO_REASON.fullmatch(word) or YES_NO.get(word.lower()) is False:
        return None
    if isinstance(value, bool):
        return f"marked {key} in the suite" if value else None
    return text(source, owner, key)


def anything(source: Source, owner: Any, key: str) -> Any:
    if source.is_blank(owner, key):
        raise wrong(source, owner, key, "a value")
    return owner[key]


def mapping(source: Source, owner: Any, key: Any) -> dict[str, Any]:
    if not isinstance(value := owner[key], dict):
        raise wrong(source, owner, key, "a map")
    return value


def maps(source: Source, owner: Any, key: str) -> list[dict[str, Any]]:
    items = owner[key]
    if not isinstance(items, list) or not items:
        raise wrong(source, owner, key, "a list", 'start each item with "- "')
    return [mapping(source, items, index) for index in range(len(items))]


def seconds(source: Source, owner: Any, key: str) -> float:
    if not is_number(value := owner[key]) or not 0 < value < 1e9:
        raise wrong(source, owner, key, "a number of seconds above 0")
    return float(value)


def keypad(source: Source, owner: Any, key: str) -> str:
    keys = re.sub(r"[\s-]", "", text(source, owner, key))
    if not re.fullmatch(r"[0-9*#]{1,64}", keys):
        message = f'"{key}" takes up to 64 of the keys 0 to 9, * and #'
        raise source.error(message, owner, key, hint=f'write them in quotes, as in {key}: "12#"')
    return keys


def count(source: Source, owner: Any, key: str) -> int:
    if type(value := owner[key]) is not int or not 1 <= value <= MAX_COUNT:
        raise wrong(source, owner, key, f"a whole number from 1 to {MAX_COUNT:,}")
    return value


def token_count(source: Source, owner: Any, key: str) -> int:
    if type(value := owner[key]) is not int or not 1 <= value <= MAX_TOKENS:
        raise wrong(source, owner, key, f"a whole number of tokens from 1 to {MAX_TOKENS:,}")
    return value


def percent(source: Source, owner: Any, key: str) -> float:
    # 0.8 is a fraction by mistake, and would forgive nearly everything.
    if not is_number(value := owner[key]) or not 1 < value <= 100:
        raise wrong(source, owner, key, "a percentage above 1, up to 100", "for four in five, write 80")
    return float(value)


def depth(source: Source, owner: Any, key: str) -> str:
    if (value := text(source, owner, key)) not in DEPTHS:
        raise source.error(f'unknown depth "{value}"', owner, key, hint=did_you_mean(value, DEPTHS))
    return value


def timezone(source: Source, owner: Any, key: str) -> str:
    name = text(source, owner, key)
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        close = nearest(name, sorted(available_timezones()))
        hint = f'did you mean "{close[0]}"?' if close else "give an IANA name, such as America/New_York"
        raise source.error(f'unknown time zone "{name}"', owner, key, hint=hint) from error
    return name


def moment(source: Source, owner: Any, key: str) -> str:
    written = text(source, owner, key).strip()
    try:
        if not 1000 <= datetime.fromisoformat(written).year <= 9000:
            raise ValueError("the year is out of range")
    except ValueError as error:
        hint = "write it as 2026-03-08T09:30, with an offset if it is not in the suite's time zone"
        raise source.error(f'"{written}" is not a date and time', owner, key, hint=hint) from error
    return written


def executor(source: Source, owner: Any, key: str) -> str:
    kinds = EXECUTORS if key == "execute" else {"python": EXECUTORS["python"]}
    forms = "write " + " or ".join(f"{kind}:{address}" for kind, address in kinds.items())
    if not isinstance(owner[key], str):
        raise wrong(source, owner, key, "text", forms + ", with no space after the colon")
    kind, _, address = (part.strip() for part in owner[key].partition(":"))
    if kind not in kinds or not address:
        raise source.error(f'"{key}" cannot use "{owner[key]}"', owner, key, hint=forms)
    return f"{kind}:{address}"


def version(source: Source, owner: Any, key: str) -> int:
    if type(value := owner[key]) is not int or value < 1:
        raise wrong(source, owner, key, str(FORMAT_VERSION))
    if value > FORMAT_VERSION:
        raise newer_format(value, FORMAT_VERSION, source.locate(owner, key))
    return value


def history(source: Source, owner: Any, key: str) -> tuple[dict[str, Any], ...]:
    return (
        tuple(_message(source, message) for message in maps(source, owner, key)) if owner[key] != [] else ()
    )


def _message(source: Source, message: dict[str, Any]) -> dict[str, Any]:
    hint = "write {user: TEXT}, {assistant: TEXT}, or an OpenAI message with role and content"
    if len(message) == 1 and (role := next(iter(message))) in ROLES[:3]:
        return {"role": role, "content": text(source, message, role)}
    if message.get("role") not in ROLES:
        raise source.error(f"a message needs a role: {', '.join(ROLES)}", message, "role", hint=hint)
    if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
        raise source.error("a message needs text as its content", message, "content", hint=hint)
    return message


def matcher(source: Source, owner: Any, key: Any, *, in_reply: bool = False) -> Any:
    value = owner[key]
    if isinstance(value, dict | list) or value is None or in_reply:
        for blank_owner, blank_key in _blanks(source, owner, key):
            raise wrong(source, blank_owner, blank_key, "a value")
        try:
            check_matcher(value, in_reply=in_reply)
        except MatcherError as error:
            raise _placed(error, source, owner, key) from error
        if flaw := unusable(value, in_reply=in_reply):
            source.unusable.append(_placed(flaw, source, owner, key))
    return value


def _placed(error: MatcherError, source: Source, owner: Any, key: Any) -> UsageError:
    for step in error.path:
        owner, key = owner[key], step
    return source.error(error.message, owner, key, hint=error.hint)


def _blanks(source: Source, owner: Any, key: Any) -> Iterator[tuple[Any, str]]:
    value = owner[key]
    if isinstance(value, dict | list):
        for inner in value if isinstance(value, dict) else range(len(value)):
            yield from _blanks(source, value, inner)
    elif source.is_blank(owner, key) and not re.fullmatch(r"\d{3}", key):
        yield owner, key
    elif source.is_blank(owner, key):
        raise source.error(
            f'a comma splits a number before "{key}"', owner, key, hint="write 5280, not 5,280"
        )


def reply(source: Source, owner: Any, key: str) -> Any:
    if owner[key] is None or (isinstance(owner[key], str) and not owner[key].strip()):
        raise wrong(
            source, owner, key, "a matcher", "say what it must hold; for no reply, write silent: true"
        )
    return matcher(source, owner, key, in_reply=True)


def asks(source: Source, owner: Any, key: str) -> Any:
    value = owner[key]
    if value is None or (
        isinstance(value, str) and value.strip().lower() in ("", "yes", "no", "true", "false")
    ):
        raise wrong(source, owner, key, "true, false or a matcher", "write true or false, without quotes")
    return value if isinstance(value, bool) else matcher(source, owner, key, in_reply=True)


def raises(source: Source, owner: Any, key: str) -> Any:
    if owner[key] is None:
        raise wrong(source, owner, key, "true or a matcher")
    return None if owner[key] is False else matcher(source, owner, key)


def arguments(source: Source, owner: Any, key: str) -> dict[str, Any]:
    if owner[key] is None and not source.is_blank(owner, key):
        return {}
    matchers = mapping(source, owner, key)
    for name in matchers:
        matcher(source, matchers, name)
    return matchers


def state(source: Source, owner: Any, key: str) -> Any:
    if owner[key] == "unchanged":
        return "unchanged"
    if not isinstance(owner[key], dict) or not owner[key]:
        raise wrong(source, owner, key, '"unchanged" or a map of names to matchers')
    return arguments(source, owner, key)


def tool(source: Source, owner: Any, key: str) -> str | None:
    value = owner[key]
    if isinstance(value, str) and value.strip():
        return value.strip()
    if value is None and not source.is_blank(owner, key):
        return None
    hint = 'for several, use "calls"' if isinstance(value, list) else "name a tool, or write null for no call"
    raise wrong(source, owner, key, "a tool's name", hint)


def beside(source: Source, owner: Any, key: str) -> Path:
    """A file, named from the suite's folder."""
    path = source.path.parent / text(source, owner, key)
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it answers for any name, however long
        raise source.error(
            f'there is no file "{path}"', owner, key, hint="the path starts at the suite's folder"
        )
    return path
