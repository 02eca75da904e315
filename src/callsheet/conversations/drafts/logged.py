"""A conversation as a log holds it, in one shape for every kind of log."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct

from callsheet.conversations.checks.successes import as_data, reports_failure
from callsheet.conversations.targets.wire.openai_endings import is_failure, stop_reason
from callsheet.model.errors import Location
from callsheet.model.transcript import Visibility


class UnreadableError(Exception):
    """One record of a log gives no conversation. The message is counted, so it quotes little of the log."""

    def __init__(self, reason: str, *, is_fault: bool = True) -> None:
        super().__init__(reason)
        self.is_fault = is_fault


def check_finished(finish_reason: str | None) -> None:
    """A response that broke off says nothing about what the assistant would have called."""
    if is_failure(finish_reason) or stop_reason(finish_reason, has_calls=False)[0] in ("length", "filtered"):
        raise UnreadableError("its response failed or was cut off", is_fault=False)


class LoggedCall(Struct):
    name: str
    arguments: Any  # An object, or the text that should have been one.
    result: Any = UNSET
    has_raised: bool = False


class LoggedTurn(Struct):
    utterance: str
    calls: list[LoggedCall] = []
    reply: str = ""  # What was said after the last call.


class Logged(Struct, kw_only=True):
    where: Location
    calls: Visibility  # How the calls are drafted, unless the user chooses.
    turns: list[LoggedTurn] = []
    greeting: str = ""
    system: str = ""
    tools: list[Any] = []
    agent: str | None = None
    seconds: float | None = None  # When it took place, since 1970.

    def steps(self) -> Iterator[object]:
        """What makes two conversations the same. Wordings, results and prompts vary from day to day."""
        for turn in self.turns:
            yield turn.utterance
            for call in turn.calls:
                yield [call.name, call.arguments]
            if turn.reply:
                yield {"failed": [call.has_raised or reports_failure(call.result) for call in turn.calls]}


class LoggedBuilder:
    """Sorts the messages of a conversation into turns, and gives each result to its call."""

    def __init__(self, logged: Logged) -> None:
        self._logged = logged
        self._waiting: dict[str, deque[LoggedCall]] = defaultdict(deque)  # Some servers repeat an id.

    def add_text(self, role: str, text: str) -> None:
        logged, turns = self._logged, self._logged.turns
        if role not in ("system", "developer", "user", "assistant"):
            raise UnreadableError("a message's role is not system, developer, user, assistant or tool")
        if not text.strip():
            return
        if role in ("system", "developer"):
            logged.system = _joined(logged.system, text)
        elif role == "assistant" and turns:
            turns[-1].reply = _joined(turns[-1].reply, text)
        elif role == "assistant":
            logged.greeting = _joined(logged.greeting, text)
        elif turns and not (turns[-1].calls or turns[-1].reply):
            turns[-1].utterance = _joined(turns[-1].utterance, text)
        else:
            turns.append(LoggedTurn(text))
            self._waiting.clear()

    def add_call(self, call_id: str, name: str, arguments: Any) -> None:
        if not self._logged.turns:
            raise UnreadableError("it starts with a call, before any line of the user's", is_fault=False)
        is_empty = arguments is None or (isinstance(arguments, str) and not arguments.strip())
        call, turn = LoggedCall(name, {} if is_empty else as_data(arguments)), self._logged.turns[-1]
        turn.calls.append(call)
        turn.reply = ""
        self._waiting[call_id].append(call)

    def add_result(self, call_id: str, result: Any, *, has_raised: bool) -> None:
        """One whose id is unknown goes to the first call that still waits."""
        waiting = self._waiting.get(call_id) or next(filter(None, self._waiting.values()), None)
        if not waiting:
            raise UnreadableError("it holds a tool's result without its call, so its history is not whole")
        call = waiting.popleft()
        call.result, call.has_raised = as_data(result), has_raised
        self._logged.turns[-1].reply = ""

    def finish(self) -> Logged:
        """A last line that got no answer says nothing about the assistant."""
        turns = self._logged.turns
        if turns and not (turns[-1].calls or turns[-1].reply):
            turns.pop()
        if not turns:
            raise UnreadableError("it has no line of the user's with an answer", is_fault=False)
        return self._logged


def _joined(earlier: str, text: str) -> str:
    return f"{earlier}\n{text}" if earlier else text
