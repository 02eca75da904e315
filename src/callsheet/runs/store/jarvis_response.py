"""Rebuilds a response in the shape of Jarvis's command center, for scripts that read a results file."""

from typing import Any

from callsheet.model.events import Call, Question, Stop, Text
from callsheet.model.results import ConversationDetail, Result
from callsheet.runs.analysis.turn_at_fault import turn_at_fault


def jarvis_response(result: Result) -> dict[str, Any] | None:
    """The first response of the turn at fault, else of the first turn. None if there was no whole one."""
    attempt, record = result.detail_as(ConversationDetail).shown, turn_at_fault(result).record
    if not (attempt and record):
        return None
    words, calls, question = [], [], None
    for event in record.events:
        if isinstance(event, Call):
            function = {"name": event.name, "arguments": event.arguments}
            calls.append({"id": event.id, "type": "function", "function": function})
        elif isinstance(event, Text):
            words.append(event.text)
        elif isinstance(event, Question):
            question = {"question": event.text, "options": list(event.options) or None}
        elif isinstance(event, Stop):
            asked = {"voice_command": record.sent, "conversation_id": attempt.transcript.conversation_id}
            return {
                "commands": [],
                "request_information": asked,
                "stop_reason": "validation_required" if event.reason == "question" else event.reason,
                "assistant_message": "\n".join(words) or None,
                "tool_calls": calls or None,
                "validation_request": question,
            }
    return None
