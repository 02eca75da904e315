"""Assertions: pure functions of the recorded frames, so a recording can be judged again."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from callsheet.gateway.codes import Code
from callsheet.gateway.frames import Entry
from callsheet.gateway.turn import Turn, last_turn
from callsheet.support.text import counted, excerpt

Assertion: TypeAlias = Literal["turn", "reasoning", "tools", "commentary", "read-receipt", "status"]
ASSERTIONS: tuple[Assertion, ...] = get_args(Assertion)


@dataclass(frozen=True)
class Verdict:
    """What an older gateway never sends is "absent", which is no failure."""

    kind: Literal["held", "failed", "absent", "warning"]
    code: Code
    message: str
    culprit: Entry | None = None
    hint: str | None = None


def judge(
    entries: Sequence[Entry], assertions: Collection[Assertion], *, required: Collection[str] = ()
) -> list[Verdict]:
    """Verdicts in the order of their codes. An assertion in `required` fails where it would be "absent"."""
    turn = last_turn(entries)
    verdicts = []
    for name in (name for name in ASSERTIONS if name in assertions):
        if name == "status":
            found = _status(entries)
        elif turn and turn.final:
            found = _OF_TURN[name](turn, turn.final)
        else:
            found = iter([Verdict("failed", Code.TURN_CUT, f"there is no finished turn for --assert-{name}")])
        for verdict in found:
            is_missed = verdict.kind == "absent" and name in required
            verdicts.append(Verdict("failed", verdict.code, verdict.message) if is_missed else verdict)
    return verdicts


def _streamed(turn: Turn, final: Entry) -> Iterator[Verdict]:
    def failed(message: str, culprit: Entry = final) -> Verdict:
        return Verdict("failed", Code.NOT_STREAMED, message, culprit)

    message_id = final.frame.message_id
    stream = turn.received("message.start", "message.update")
    own = [entry for entry in stream if entry.frame.message_id == message_id]
    start = next((i for i, entry in enumerate(own) if entry.frame.type == "message.start"), None)
    updates = [entry for entry in own[start:] if entry.frame.type == "message.update"]
    if final.frame.type != "message.stop":
        yield failed("the answer came as one message, not as a stream")
    elif message_id is None:
        yield failed("message.stop has no message_id")
    elif start is None:
        yield failed(
            f'no message.start has the message_id "{excerpt(str(message_id), 60)}"', (own or [final])[0]
        )
    elif not updates:
        stray = next((entry for entry in stream if entry.frame.type == "message.update"), final)
        yield failed("no message.update with their message_id came between start and stop", stray)
    else:
        yield Verdict("held", Code.NOT_STREAMED, f"start, {counted(len(updates), 'update')}, stop")
        if not final.frame.text().strip():
            yield Verdict("warning", Code.NOT_STREAMED, "the final message has no text", final)


def _reasoning(turn: Turn, final: Entry) -> Iterator[Verdict]:
    reasoning = final.frame.text("reasoning").strip() if final.frame.type == "message.stop" else ""
    if reasoning:
        yield Verdict("held", Code.NO_REASONING, f"{counted(len(reasoning), 'character')} of reasoning")
    else:
        yield Verdict("failed", Code.NO_REASONING, "no final message.stop carries reasoning", final)


def _tools(turn: Turn, final: Entry) -> Iterator[Verdict]:
    running: dict[object, list[Entry]] = {}
    finished, broken = [], []
    for entry in turn.received("tool.start", "tool.end"):
        index = tool_index(entry.frame.payload)
        if entry.frame.type == "tool.start":
            running.setdefault(index, []).append(entry)
        elif index is not None and running.get(index):
            finished.append(running[index].pop())
            if entry.frame.payload.get("ok") is False:
                broken.append(finished[-1])
    left_open = [entry for entries in running.values() for entry in entries]
    if finished:
        yield Verdict("held", Code.NO_TOOL_PAIR, f"tools started and ended: {_names(finished)}")
        if broken:
            yield Verdict("warning", Code.NO_TOOL_PAIR, f"ended in failure: {_names(broken)}", broken[0])
        if left_open:
            yield Verdict("warning", Code.NO_TOOL_PAIR, f"never ended: {_names(left_open)}", left_open[0])
    elif left_open:
        yield Verdict(
            "failed", Code.NO_TOOL_PAIR, "no tool.end with its index follows tool.start", left_open[0]
        )
    else:
        culprit = (turn.received("tool.end") or [final])[0]
        yield Verdict("failed", Code.NO_TOOL_PAIR, "no tool.start came before the final message", culprit)


def tool_index(payload: dict[str, object]) -> int | str | None:
    index = payload.get("index")
    return index if isinstance(index, int | str) else None


def _names(starts: Sequence[Entry]) -> str:
    return excerpt(", ".join(entry.frame.text("name") or "(no name)" for entry in starts), 120)


def _commentary(turn: Turn, final: Entry) -> Iterator[Verdict]:
    frames = turn.received("commentary")
    if count := sum(bool(entry.frame.text().strip()) for entry in frames):
        yield Verdict("held", Code.NO_COMMENTARY, counted(count, "commentary frame"))
    else:
        yield Verdict("failed", Code.NO_COMMENTARY, "no commentary came in the turn", (frames or [final])[0])


def _receipt(turn: Turn, final: Entry) -> Iterator[Verdict]:
    receipts = turn.received("read.receipt")
    if not receipts:
        yield Verdict("absent", Code.BAD_RECEIPT, "no read.receipt came for the sent message")
    elif turn.entries[1] is receipts[0]:  # Only a receipt can stand between the send and the echo.
        yield Verdict("failed", Code.BAD_RECEIPT, "read.receipt came before the message's echo", receipts[0])
    elif all(entry.frame.message_id is None for entry in receipts):
        yield Verdict("failed", Code.BAD_RECEIPT, "read.receipt has no message_id", receipts[0])
    else:
        yield Verdict("held", Code.BAD_RECEIPT, "read.receipt came after the echo")


def _status(entries: Sequence[Entry]) -> Iterator[Verdict]:
    statuses = [entry for entry in entries if entry.is_received("status")]
    if empty := next((entry for entry in statuses if not entry.frame.payload), None):
        yield Verdict("failed", Code.BAD_STATUS, "a status frame has an empty payload", empty)
    elif statuses:
        yield Verdict("held", Code.BAD_STATUS, f"{counted(len(statuses), 'status frame')}, none empty")
    else:
        yield Verdict("absent", Code.BAD_STATUS, "no status frame came")


_OF_TURN: dict[Assertion, Callable[[Turn, Entry], Iterator[Verdict]]] = {
    "turn": _streamed,
    "reasoning": _reasoning,
    "tools": _tools,
    "commentary": _commentary,
    "read-receipt": _receipt,
}
