"""Reads what a `python` target returns in the shape of OpenAI's Responses API, or as an Agents SDK run."""

from typing import Any

from msgspec.structs import replace

from callsheet.conversations.targets.returned_messages import first_new, first_new_in_greeting
from callsheet.conversations.targets.returned_usage import as_plain, stop_with
from callsheet.conversations.targets.wire.replies import Document, known_tokens, read_as
from callsheet.conversations.targets.wire.responses import ResponsesReply
from callsheet.conversations.targets.wire.responses_items import Item
from callsheet.conversations.targets.wire.responses_thread import ItemThread, question_about
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Stop, Text, ToolResult
from callsheet.plugins.approvals import approves
from callsheet.plugins.target import Message, Utterance
from callsheet.support.text import excerpt


def holds_items(returned: Any) -> bool:
    """Whether `ReturnedItems` can read it. A plain `{role, content}` is left to be read as a chat message."""
    return _is_run(returned) or _is_response(returned) or any(map(_is_item, _listed(returned)))


class ReturnedItems(ItemThread):
    """A conversation with a function that returns Responses items.

    Attributes:
        last_agent: The agent that ended the last run, which a handoff changes.
        resumed_state: The state of a run that stopped for approval, once the user has answered.
    """

    last_agent: Any = None
    resumed_state: Any = None
    _paused_run: Any = None
    _is_approved = False

    def take(self, message: Message) -> list[Event]:
        if self._paused_run is not None and isinstance(message, Utterance):
            self._is_approved = approves(message.text)
            state = self.resumed_state = self._paused_run.to_state()
            for each in self._paused_run.interruptions:
                (state.approve if self._is_approved else state.reject)(each)
            return []
        return super().take(message)

    def read(self, returned: Any, stop: Stop | None) -> list[Event]:
        """The events of the part of `returned` that is new."""
        if _is_run(returned):
            return self._read_run(returned)
        if _is_response(returned):
            reply = ResponsesReply()
            reply.take(as_plain(returned))
            return self.add(reply.items, reply.stop)
        items = _listed(returned)
        if strays := [each for each in items if not _fits_among_items(each)]:
            raise OutageError(
                f"among the returned items is {excerpt(repr(strays[0]), 120)}, which is not one"
            )
        return self.add(items[self._first_new(items) :], stop or Stop())

    def _first_new(self, items: list[Document]) -> int:
        if self.items and items[: len(self.items)] == self.items:
            return len(self.items)
        returned, sent = list(map(_as_message, items)), list(map(_as_message, self.items))
        users = [at for at, each in enumerate(sent) if each.get("role") == "user"]
        if not users:
            return first_new_in_greeting(returned, sent)
        return first_new(returned, sent, users[-1])

    def _read_run(self, run: Any) -> list[Event]:
        """A call that waits for approval has not run, so it is shown later, in the turn that runs it."""
        if not getattr(run, "is_complete", True):
            raise OutageError("the returned run has not ended", hint="read its stream_events() to the end")
        items, stop = _items_of(run), _tokens_of(run)
        if (paused := self._paused_run) is not None:  # A resumed run counts from its first start.
            items, stop = self._after_pause(items, paused), _less(stop, _tokens_of(paused))
        waiting = _unanswered(items) if run.interruptions else []
        *events, ending = self.add([each for each in items if each not in waiting], stop)
        agents = {
            each.raw_item["call_id"]: each.target_agent.name
            for each in run.new_items
            if each.type == "handoff_output_item"
        }
        events = [
            replace(each, handoff=agents.get(each.id)) if isinstance(each, Call) else each for each in events
        ]
        self.items, self.last_agent = run.to_input_list(), run.last_agent
        self._paused_run, self.resumed_state = run if run.interruptions else None, None
        if run.interruptions:
            asked = [read_as(Item, as_plain(each.raw_item)) for each in run.interruptions]
            return [*events, *map(question_about, asked), replace(stop, reason="question")]
        if events and isinstance(events[-1], ToolResult) and isinstance(run.final_output, str):
            events.append(Text(run.final_output))  # The agent stops at its tool, whose words are the reply.
        return [*events, ending]

    def _after_pause(self, items: list[Document], paused: Any) -> list[Document]:
        earlier = _items_of(paused)
        refused = [] if self._is_approved else [each.call_id for each in paused.interruptions]
        later = [*_unanswered(earlier), *items[len(earlier) :]]
        return [each for each in later if "call_id" not in each or each["call_id"] not in refused]


def _is_run(returned: Any) -> bool:
    return hasattr(returned, "to_input_list") and hasattr(returned, "new_items")


def _is_response(returned: Any) -> bool:
    whole = as_plain(returned)
    return isinstance(whole, dict) and whole.get("object") == "response"


def _listed(returned: Any) -> list[Any]:
    return [as_plain(each) for each in (returned if isinstance(returned, list | tuple) else [returned])]


def _is_item(item: Any) -> bool:
    match item:
        case {"type": "message", "id": _, "content": [{"type": "output_text" | "refusal"}, *_]}:
            return True
        case {"type": "reasoning", "summary": _} | {"type": str(), "server_label": _}:
            return True
        case {"type": str(kind), "call_id": _} | {"type": str(kind), "status": _}:
            return kind.endswith(("_call", "_call_output"))
    return False


def _fits_among_items(item: Any) -> bool:
    """A chat message's calls would go unseen there."""
    return isinstance(item, dict) and bool(item.keys() & {"type", "role"}) and not item.get("tool_calls")


def _as_message(item: Document) -> Document:
    """As much of a chat message as it takes to tell a new item from a repeated one."""
    kind = str(item.get("type", "message"))
    if kind.endswith("_call"):
        call = {"id": item.get("call_id"), "function": {"name": item.get("name", kind)}}
        return {"role": "assistant", "tool_calls": [call]}
    return item if kind == "message" else {"role": "tool" if kind.endswith("_output") else kind}


def _items_of(run: Any) -> list[Document]:
    return [each.to_input_item() for each in run.new_items if each.type != "tool_approval_item"]


def _unanswered(items: list[Document]) -> list[Document]:
    answered = {each.get("call_id") for each in items if str(each.get("type")).endswith("_output")}
    return [each for each in items if each.get("call_id") and each["call_id"] not in answered]


def _tokens_of(run: Any) -> Stop:
    stop = stop_with(run.context_wrapper.usage)
    return Stop("complete", *known_tokens(stop.input_tokens, stop.output_tokens))


def _less(total: Stop, earlier: Stop) -> Stop:
    return Stop(
        input_tokens=total.input_tokens and total.input_tokens - (earlier.input_tokens or 0),
        output_tokens=total.output_tokens and total.output_tokens - (earlier.output_tokens or 0),
    )
