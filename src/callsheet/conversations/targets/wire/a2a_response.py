"""Collects what an A2A agent sends in answer to one message, and leaves out what earlier turns had."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from callsheet.conversations.targets.wire.a2a import (
    Artifact,
    ArtifactUpdate,
    Message,
    Metadata,
    Part,
    Status,
    StatusUpdate,
    Task,
    Update,
    new_id,
)

_RUNNING = ("submitted", "working")


class Output(Struct):
    """A message or an artifact. "progress" is a message from before the end, and "final" the one at it."""

    kind: Literal["progress", "final", "artifact"]
    parts: list[Part]
    replaced: list[list[Part]] = []  # What an artifact held before, oldest first.


class Response:
    """Takes the updates one at a time. `earlier` is the response whose task this one continues.

    Attributes:
        outputs: What is new, in order, by its kind and its id.
        status: The task's latest. An agent that answers with a bare message has none.
        is_over: Whether the agent has finished, or waits for the user.
        is_from_adk: Whether Google's ADK sent it, which reports every call.
    """

    def __init__(self, message_id: str, earlier: "Response | None" = None) -> None:
        self.outputs: dict[tuple[str, str], Output] = {}
        self.status: Status | None = None
        self.task_id: str | None = None
        self.context_id: str | None = None
        self.is_over = self.is_from_adk = False
        self._message_id = message_id
        self._earlier_status: Status | None = earlier.status if earlier else None
        self._earlier_parts: dict[tuple[str, str], list[Part]] = earlier._parts if earlier else {}
        self._parts: dict[tuple[str, str], list[Part]] = dict(self._earlier_parts)
        self._usage: dict[str, Any] = {}  # By the step of the agent that it is for.
        self._last_usage: Any = None

    @property
    def state(self) -> str:
        return self.status.name if self.status else "completed"

    def add(self, update: Update) -> None:
        self.context_id = update.context_id or self.context_id
        if not isinstance(update, Task) or any(each.is_users for each in update.history or ()):
            # A task's calls are in its history, which a server may cut short.
            self.is_from_adk |= "adk_invocation_id" in (update.metadata or {})
        if isinstance(update, Task):
            self._add_task(update)
        elif isinstance(update, StatusUpdate):
            self.task_id = update.task_id
            self._set_status(update.status, update.metadata)
        elif isinstance(update, ArtifactUpdate):
            self.task_id = update.task_id
            self._add_artifact(update.artifact, update.metadata, appends=bool(update.append))
        else:
            self.is_over = self.status is None
            self._add_message(update, is_final=self.is_over)

    def tokens(self) -> tuple[int | None, int | None]:
        """In and out, as ADK reports them. A whole task has only the count of its last step."""
        counts = list(self._usage.values())
        if not counts and sum(each.kind != "artifact" for each in self.outputs.values()) == 1:
            counts = [self._last_usage]
        if not counts or not all(isinstance(each, dict) for each in counts):
            return None, None
        try:
            return (
                sum(int(each["promptTokenCount"]) for each in counts),
                sum(int(each["candidatesTokenCount"] + each.get("thoughtsTokenCount", 0)) for each in counts),
            )
        except (KeyError, TypeError, ValueError):
            return None, None

    def _add_task(self, task: Task) -> None:
        self.task_id = task.id
        is_old = all(("artifact", each.artifact_id) in self._earlier_parts for each in task.artifacts or ())
        if is_old and task.status == self._earlier_status:  # It has not yet taken up our answer.
            self.status = Status("working")
            return
        for message in _after(self._message_id, task.history or ()):
            self._add_message(message, is_final=False)
        for artifact in task.artifacts or ():
            self._add_artifact(artifact, None, appends=False)
        self._set_status(task.status, None)
        self._last_usage = (task.metadata or {}).get("adk_usage_metadata")

    def _set_status(self, status: Status, metadata: Metadata) -> None:
        self.status, self.is_over = status, status.name not in _RUNNING
        if status.message:
            self._add_message(status.message, is_final=self.is_over, metadata=metadata)

    def _add_message(self, message: Message, *, is_final: bool, metadata: Metadata = None) -> None:
        key = "message", message.message_id or new_id()
        if message.is_users or self._earlier_parts.get(key) == message.parts:
            return
        if self._parts.get(key, message.parts) != message.parts:  # Some agents use one id for all.
            key = "message", f"{key[1]} {message.parts}"
        self._parts[key] = message.parts
        self.outputs[key] = Output("final" if is_final else "progress", message.parts)
        self._count(key[1], {**(metadata or {}), **(message.metadata or {})})

    def _add_artifact(self, artifact: Artifact, metadata: Metadata, *, appends: bool) -> None:
        key = "artifact", artifact.artifact_id
        if appends and key in self.outputs:
            self._parts[key] += artifact.parts
            self.outputs[key].parts += artifact.parts
        else:
            old = self._earlier_parts.get(key, [])
            whole = self._parts[key] = [*(old if appends else ()), *artifact.parts]
            new = whole[len(old) :] if whole[: len(old)] == old else list(whole)
            if output := self.outputs.get(key):
                output.replaced.append(output.parts)
                output.parts = new
            elif new:
                self.outputs[key] = Output("artifact", new)
            else:
                return
        self._count(key[1], {**(metadata or {}), **(artifact.metadata or {})})

    def _count(self, output_id: str, metadata: dict[str, Any]) -> None:
        self.is_from_adk |= "adk_invocation_id" in metadata
        if "adk_usage_metadata" in metadata:
            self._usage[str(metadata.get("adk_event_id", output_id))] = metadata["adk_usage_metadata"]


def _after(message_id: str, history: Sequence[Message]) -> Sequence[Message]:
    """What follows our message. A server may have given that another id."""
    ours = [at for at, each in enumerate(history) if each.message_id == message_id]
    ours = ours or [at for at, each in enumerate(history) if each.is_users]
    return history[ours[-1] + 1 :] if ours else history
