"""`callsheet.matching`, which lets a plain assert use a suite's matchers."""

from typing import NoReturn, Self

from callsheet.conversations.api.keyword_source import KeywordSource, WrappedMatcher
from callsheet.conversations.matchers import describe, matches, unusable
from callsheet.conversations.runner.clock import clock_for
from callsheet.conversations.suites import fields
from callsheet.model.case import Case, Matcher
from callsheet.model.errors import CallsheetError
from callsheet.support.secrets import scrub
from callsheet.support.user_code import as_plain_data


class Reply(str):
    """Text that a matcher reads as a reply, and whose repr shows no secret."""

    said: str | None  # All that was said in the turn, words beside calls included.
    language: str | None

    def __new__(cls, text: str, said: str | None = None, language: str | None = None) -> Self:
        reply = super().__new__(cls, text)
        reply.said, reply.language = said, language
        return reply

    def __repr__(self) -> str:
        return repr(scrub("".join(self)))


class Matching(WrappedMatcher):
    def __init__(self, written: KeywordSource, *, in_reply: bool) -> None:
        keys = written.keys
        self._written, self._in_reply = written, in_reply
        self._met_reply = in_reply  # So that a failed assert words the matcher as it was applied.
        self.matcher = self._checked(in_reply=in_reply)
        self._language = None if keys["language"] is None else fields.text(written, keys, "language")
        now = None if keys["now"] is None else fields.moment(written, keys, "now")
        zone = None if keys["timezone"] is None else fields.timezone(written, keys, "timezone")
        self._occasion = Case("", "", (), now=now, timezone=zone)

    def _checked(self, *, in_reply: bool) -> Matcher:
        written = self._written
        matcher = fields.matcher(written, written.keys, "matcher", in_reply=in_reply)
        if flaw := unusable(matcher, in_reply=in_reply):
            raise written.error(flaw.message, written.keys, "matcher", hint=flaw.hint)
        return matcher

    def __eq__(self, value: object) -> bool:
        in_reply = self._met_reply = self._in_reply or isinstance(value, Reply)
        if in_reply:
            self._checked(in_reply=True)
            if not isinstance(value, str):
                raise TypeError(f"a reply is text, not {type(value).__name__}")
        plain = "".join(value) if isinstance(value, str) else as_plain_data(value)
        said, language = (value.said, value.language) if isinstance(value, Reply) else (None, None)
        return matches(
            self.matcher,
            plain,
            clock=clock_for(self._occasion),
            in_reply=in_reply,
            language=self._language or language,
            said=said,
        )

    def __bool__(self) -> NoReturn:
        raise TypeError("a matcher alone checks nothing: write VALUE == matching(...)")

    def __repr__(self) -> str:
        return scrub(f"<{describe(self.matcher, in_reply=self._met_reply)}>")


def matching(
    matcher: Matcher,
    /,
    *,
    in_reply: bool = False,
    now: str | None = None,
    timezone: str | None = None,
    language: str | None = None,
) -> Matching:
    """Equal to any value that `matcher`, written as in a suite, accepts.

    `in_reply` matches whole words, as `reply` does; a turn's reply is always read so.
    `now` and `timezone` pin the clock for dates. `language`, such as "de", is that of number words.
    """
    __tracebackhide__ = True  # The mistake is in the caller's line, so pytest should show that.
    try:
        return Matching(
            KeywordSource({"matcher": matcher, "now": now, "timezone": timezone, "language": language}),
            in_reply=in_reply,
        )
    except CallsheetError as error:
        raise error.with_traceback(None) from None
