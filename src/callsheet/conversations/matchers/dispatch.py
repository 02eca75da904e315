"""Applying, describing and validating a matcher, by handing each of its parts to the kind that it names."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from msgspec import UNSET

from callsheet.conversations.matchers import kinds as kind_modules
from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import Kind, Path, Subject, shown
from callsheet.conversations.matchers.values import pairwise_all
from callsheet.model.case import Matcher
from callsheet.model.transcript import Clock
from callsheet.support.text import did_you_mean, nearest


@cache
def all_kinds() -> dict[str, Kind]:
    """Every kind, by name. They are loaded on the first call, so that a kind may import this module."""
    for module in iter_modules(kind_modules.__path__):
        if module.name not in kind_modules.MODULES:
            raise TypeError(f'"{module.name}" needs a line in MODULES, in matchers/kinds/__init__.py')
    kinds: dict[str, Kind] = {}
    for name in kind_modules.MODULES:
        added = import_module(f"{kind_modules.__name__}.{name}").KINDS
        for taken in added.keys() & kinds.keys():
            raise TypeError(f'the matcher "{taken}" is defined twice')
        kinds |= added
    return kinds


def matches(
    matcher: Matcher,
    value: Any,
    *,
    clock: Clock,
    in_reply: bool = False,
    language: str | None = None,
    said: str | None = None,
) -> bool:
    """Whether `value` satisfies a checked matcher. A missing argument is `msgspec.UNSET`.

    `language` is that of number words. `said` is all that was said in the turn, which `not` reads in a reply.
    Raises PatternTimeoutError when a regex passes its time limit.
    """
    return holds(matcher, Subject(value, clock, in_reply, language, said))


def holds(matcher: Matcher, subject: Subject) -> bool:
    value, kinds = subject.value, all_kinds()
    if isinstance(matcher, dict):
        return all(
            (value is not UNSET or kinds[name].accepts_missing) and kinds[name].holds(operand, subject)
            for name, operand in matcher.items()
        )
    if isinstance(matcher, list | tuple):
        return pairwise_all(matcher, value, lambda one, item: holds(one, subject.inner(item)))
    return kinds["equals"].holds(matcher, subject)


def describe(matcher: Matcher, *, in_reply: bool = False) -> str:
    """A few words that complete "expected …"."""
    if isinstance(matcher, dict):
        return " and ".join(all_kinds()[name].wording(operand, in_reply) for name, operand in matcher.items())
    if isinstance(matcher, list | tuple):
        return f"[{', '.join(map(describe, matcher))}]"
    return shown(matcher)


def nested_in(matcher: Matcher) -> Iterator[tuple[Path, Matcher]]:
    """The matchers one level down in a checked matcher, each with the keys that lead to it."""
    if isinstance(matcher, dict):
        for name, operand in matcher.items():
            yield from (((name, *path), inner) for path, inner in all_kinds()[name].nested(operand))
    elif isinstance(matcher, list):
        yield from (((index,), inner) for index, inner in enumerate(matcher))


def check_matcher(matcher: Matcher, *, in_reply: bool = False) -> None:
    """Raise MatcherError for a matcher that is unknown, empty or can never fail."""
    if isinstance(matcher, dict):
        _check_names(matcher, in_reply)
        for name, operand in matcher.items():
            if check := all_kinds()[name].check:
                _check_at((name,), check, operand)
    elif in_reply and (matcher is None or isinstance(matcher, list | bool)):
        hint = "for words that it must hold, write {contains: [one, other]}"
        raise MatcherError(f"a reply is text, so it never equals {shown(matcher)}", hint=hint)
    for path, inner in nested_in(matcher):
        _check_at(path, check_matcher, inner, in_reply=in_reply)


def _check_at(path: Path, check: Callable[..., None], operand: Any, **options: bool) -> None:
    try:
        check(operand, **options)
    except MatcherError as error:
        error.path = (*path, *error.path)
        raise


def _check_names(matcher: dict[str, Any], in_reply: bool) -> None:
    if not matcher:
        raise MatcherError("the check is empty", hint="give a value, or a matcher such as {contains: TEXT}")
    kinds = all_kinds()
    for name in matcher:
        if name not in kinds:
            literal = 'a whole object goes under "equals", and some of its fields under "has"; or '
            if in_reply or nearest(str(name), kinds):
                literal = ""
            hint = literal + did_you_mean(str(name), kinds)
            raise MatcherError(f'unknown matcher "{name}"', hint=hint, path=(name,))
        if in_reply and not kinds[name].fits_reply:
            hint = 'use "contains" or "regex"; for no reply at all, write silent: true'
            raise MatcherError(f'"{name}" is for arguments, not for a reply', hint=hint, path=(name,))
        if kinds[name].accepts_missing and len(matcher) > 1:
            hint = 'put the other matchers under "optional"'
            raise MatcherError(f'"{name}" cannot stand beside another matcher', hint=hint, path=(name,))
    if matcher == {"optional": {"not": {"absent": True}}}:
        raise MatcherError("the check can never fail", hint="leave the argument out", path=("optional",))
