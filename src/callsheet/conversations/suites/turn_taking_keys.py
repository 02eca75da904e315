"""Refusing turn-taking keys that contradict each other, or that stand where they could test nothing."""

from typing import Any

from callsheet.model.case import Expectation
from callsheet.support.documents.source import Source

_CALL_KEYS = frozenset({"wait", "press", "interrupt", "stops_within", "keeps_talking", "hangs_up", "either"})
_NOT_TOGETHER = {
    "wait": ("utterance", "audio", "press", "interrupt", "within"),
    "press": ("utterance", "audio"),
    "keeps_talking": ("stops_within", "reply", "says", "asks", "silent", "judge", "tool", "calls", "either"),
}
_HINTS = {
    "wait": "in a `wait` turn the caller says nothing; give the other key a turn of its own",
    "press": "give each a turn of its own",
    "keeps_talking": "the reply that goes on belongs to the turn before, so check it there",
}


def check_call_keys(source: Source, written: dict[str, Any], expect: Expectation) -> None:
    if _CALL_KEYS.isdisjoint(written):
        return
    for key, others in _NOT_TOGETHER.items():
        for other in others if written.get(key) else ():
            if other in written:
                raise source.error(f'"{other}" cannot stand beside "{key}"', written, other, hint=_HINTS[key])
    for key in ("stops_within", "keeps_talking"):
        if written.get(key) and "interrupt" not in written:
            hint = "say how many seconds into the previous reply the caller begins"
            raise source.error(f'"{key}" needs "interrupt"', written, key, hint=hint)
    for alternative in expect.walk()[1:]:
        if alternative.stops_within or alternative.keeps_talking or alternative.hangs_up is not None:
            hint = 'write "stops_within", "keeps_talking" and "hangs_up" beside "either"'
            raise source.error("turn-taking cannot be an alternative", written, "either", hint=hint)


def check_order_of_turns(source: Source, turns: list[dict[str, Any]]) -> None:
    for index, turn in enumerate(turns):
        starts_call = not index or turn.get("new_conversation")
        if "interrupt" in turn and starts_call:
            hint = "to interrupt the greeting, put a `wait` turn first"
            raise source.error(
                "there is no reply before this turn to interrupt", turn, "interrupt", hint=hint
            )
        if not starts_call and turns[index - 1].get("hangs_up") is True:
            hint = "remove it, or give it new_conversation: true"
            raise source.error("this turn comes after the assistant has hung up", turn, hint=hint)
