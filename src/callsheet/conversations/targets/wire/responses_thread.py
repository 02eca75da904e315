"""A conversation as a list of Responses items, with the requests for approval that are still open."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from callsheet.conversations.targets.wire.replies import Document, stop_after_calls
from callsheet.conversations.targets.wire.responses_items import Item, events_of, read_items, result_item
from callsheet.model.events import Call, Event, Question, Stop
from callsheet.plugins.approvals import approval_question, approves
from callsheet.plugins.target import Message, ToolResults, Utterance


class ItemThread:
    """`offered` names the tools that Callsheet answers."""

    def __init__(self, items: Iterable[Document], offered: Collection[str]) -> None:
        self.items, self.offered = list(items), offered
        self._approvals: list[Item] = []

    def take(self, message: Message) -> list[Event]:
        """Adds `message`. Gives a whole response if our tools are answered, and the user is still needed."""
        if isinstance(message, ToolResults):
            self.items += map(result_item, message.results)
        elif isinstance(message, Utterance):
            answers = [_approval_response(each, message.text) for each in self._approvals]
            self.items += answers or [{"role": "user", "content": message.text}]
            self._approvals = []
        return [*self._questions(), Stop("question", 0, 0)] if self._approvals else []

    def add(self, output: list[Document], stop: Stop) -> list[Event]:
        """Adds the assistant's items, and gives their events, which end with `stop` or a more exact one."""
        items = read_items(output)
        events = list(events_of(items, self.offered))
        self.items += output
        self._approvals = [each for each in items if each.type == "mcp_approval_request"]
        called = [each.get("call_id") for each in self.items if each.get("type") == "function_call"]
        if any(each.type == "function_call_output" and each.call_id not in called for each in items):
            stop = replace(stop, calls_hidden=True)
        stop = stop_after_calls(events, stop)
        if self._approvals and stop.reason == "complete":
            return [*events, *self._questions(), replace(stop, reason="question")]
        return [*events, stop]

    def _questions(self) -> list[Question]:
        return list(map(question_about, self._approvals))


def question_about(call: Item) -> Question:
    return approval_question(call.name or call.type, Call("", "", call.given).args)


def _approval_response(request: Item, answer: str) -> Document:
    is_approved = approves(answer)
    response = {"type": "mcp_approval_response", "approval_request_id": request.id, "approve": is_approved}
    return response if is_approved else response | {"reason": answer}
