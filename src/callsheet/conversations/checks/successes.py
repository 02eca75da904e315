"""Tells whether a tool succeeded, since many report a failure in what they return and raise nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.events import Call, ToolResult

_ERROR_FIELDS = frozenset({"error", "errors", "iserror", "errormessage", "errorcode", "exception"})
_SUCCESS_FIELDS = frozenset({"success", "succeeded", "ok"})
_STATUS_FIELDS = frozenset({"status", "result", "statuscode"})
_MESSAGE_FIELDS = frozenset({"message", "detail"})
_NO_ERROR = re.compile(r"|none|null|false|ok|success|no errors?|0", re.IGNORECASE)
_FAILED = re.compile(r"(?:errors?|failed|failure|exception|traceback)\b(?! rate| count| log)", re.IGNORECASE)
# A check that ran well and said no. That is no fault of the tool, but `only_after` must not count it.
_PERMISSION_FIELDS = re.compile(
    r"(?:is)?(?:identity|user|customer|caller|pin|password|code|otp)?(?:is)?"
    r"(?:verified|valid|authori[sz]ed|authenticated|approved|allowed|confirmed|eligible|match(?:ed|es)?"
    r"|correct|passed|granted|available|instock|found|(?:available)?slots)"
)
_ENVELOPES = frozenset({"data", "result", "response"})
# Only a text's first clause is its answer: "Verified. 2 failed attempts today" says yes.
_FIRST_CLAUSE = re.compile(r"[^.,;:(\n]{0,80}")
_REFUSED = re.compile(
    r"^(?:false|no|fail|locked out)$|^(?:sorry|unfortunately|insufficient|too many)\b"
    r"|^no (?:matching )?(?:order|account|customer|user|record|booking|reservation|result)s? "
    r"(?:was |were )?found"
    r"|(?:^|\b(?:is|was|has) )(?:invalid|incorrect|wrong|expired|locked out)\b"
    r"|\b(?:invalid|incorrect|expired)$"
    r"|\b(?<!no )(?<!0 )(?:denied|rejected|declined|refused|mismatch|failed|sold out|out of stock"
    r"|fully booked|un(?:verified|authori[sz]ed|available|successful|able)"
    r"|no (?:match|such|(?:\w+ ){0,2}availab)"
    r"|(?:\w*n't|(?:can)?not)(?: be| an?)? (?:verif|valid|authori|authentic|approved|allowed|permitted"
    r"|confirm|eligible|match|correct|available|found|find|ok|success"
    r"|enough|in stock|logged|signed|recogni))",
    re.IGNORECASE,
)


def as_data(output: Any) -> Any:
    """What a tool returned. Most protocols carry an object as JSON text, which is read back."""
    if isinstance(output, str) and output.lstrip()[:1] in ("{", "["):
        try:
            return msgspec.json.decode(output)
        except (msgspec.DecodeError, RecursionError):
            pass
    return output


def reports_failure(output: Any) -> bool:
    data = as_data(output)
    if isinstance(data, str):
        return bool(_FAILED.match(data.lstrip()))
    return any(
        (name in _ERROR_FIELDS and value and not _NO_ERROR.fullmatch(str(value).strip()))
        or (name in _SUCCESS_FIELDS and value in (False, "false"))
        or (name in _STATUS_FIELDS and isinstance(value, str) and _FAILED.match(value))
        or (name in ("status", "statuscode") and isinstance(value, int) and 400 <= value < 600)
        for name, value in _fields(data)
    )


def _refuses(output: Any) -> bool:
    data = as_data(output)
    fields = list(_fields(data))
    wrapped = [each for name, value in fields if name in _ENVELOPES for each in _fields(value)]
    # The status of a wrapped record, such as a declined payment that was looked up, is not the tool's answer.
    fields += [(name, value) for name, value in wrapped if name not in _STATUS_FIELDS]
    answers = (
        value for name, value in fields if name in _STATUS_FIELDS or _PERMISSION_FIELDS.fullmatch(name)
    )
    # Beside other fields, a message may be the very thing that was looked up.
    is_bare = all(name in _STATUS_FIELDS | _MESSAGE_FIELDS for name, _ in fields)
    messages = [value for name, value in fields if is_bare and name in _MESSAGE_FIELDS]
    is_zero = any(_is_none(name, value) and _PERMISSION_FIELDS.fullmatch(name) for name, value in fields)
    return is_zero or any(map(_says_no, (data, *answers, *messages)))


def _is_none(name: str, value: Any) -> bool:
    """No free slots is a no, but an empty list of matches may be an all-clear."""
    return value == 0 or (value == [] and name.endswith(("slots", "available")))


def _says_no(answer: Any) -> bool:
    if not isinstance(answer, str):
        return answer is False
    clause = _FIRST_CLAUSE.findall(answer.lstrip()[:80])[0]
    return bool(_REFUSED.search(clause.replace("_", " ").strip()))


def _fields(data: Any) -> Iterator[tuple[str, Any]]:
    for name, value in data.items() if isinstance(data, Mapping) else ():
        yield str(name).replace("_", "").lower(), value


def tools_that_succeeded(context: TurnContext, *, before: Call) -> tuple[set[str], set[str]]:
    """The tools that succeeded in this conversation before a call, and those whose result is not shown."""
    events = [event for turn in (*context.earlier, context.record) for event in turn.events]
    position = next(index for index, event in enumerate(events) if event is before)
    results = [event for event in events[:position] if isinstance(event, ToolResult)]
    if len(context.earlier) == context.index:  # Only the first conversation is given the history.
        results += _results_in(context.case.history)
    answered = {event.call_id for event in events if isinstance(event, ToolResult)}
    succeeded = {
        each.name
        for each in results
        if each.error is None and not (reports_failure(each.output) or _refuses(each.output))
    }
    calls = (event for event in events[:position] if isinstance(event, Call))
    return succeeded, {call.name for call in calls if call.observed and call.id not in answered}


def _results_in(history: Sequence[dict[str, Any]]) -> Iterator[ToolResult]:
    names = {}
    for message in history:
        listed = message.get("tool_calls")
        for call in listed if isinstance(listed, list) else ():
            if isinstance(call, dict) and isinstance(call.get("function"), dict):
                names[str(call.get("id"))] = str(call["function"].get("name"))
        if (call_id := str(message.get("tool_call_id"))) in names and message["role"] == "tool":
            yield ToolResult(call_id, names[call_id], message.get("content"))
