"""Stores each briefing (the tools and system prompt) once in a file, and only its id with each result."""

from collections.abc import Mapping

from msgspec.structs import replace

from callsheet.model.case import Briefing
from callsheet.model.results import ConversationDetail, Result


def briefing_of(result: Result) -> Briefing | None:
    detail = result.conversation
    return detail.case.briefing if detail and detail.case.briefing.id else None


def with_briefing_id_only(result: Result) -> Result:
    briefing = briefing_of(result)
    return _with_briefing(result, Briefing(briefing.id)) if briefing else result


def with_whole_briefing(result: Result, briefings: Mapping[str, Briefing]) -> Result:
    briefing = briefing_of(result)
    return _with_briefing(result, briefings[briefing.id]) if briefing else result


def _with_briefing(result: Result, briefing: Briefing) -> Result:
    detail = result.detail_as(ConversationDetail)
    return replace(result, detail=replace(detail, case=replace(detail.case, briefing=briefing)))
