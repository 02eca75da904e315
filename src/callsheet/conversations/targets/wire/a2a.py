"""The messages of A2A over JSON-RPC. One set of types reads both 1.0 and 0.3, which differ in spelling."""

from typing import Any, Literal, TypeAlias
from uuid import uuid4

import msgspec
from msgspec import Struct

from callsheet.model.errors import OutageError
from callsheet.support.http import decode_json
from callsheet.support.text import excerpt

Version: TypeAlias = Literal["1.0", "0.3"]
Metadata: TypeAlias = dict[str, Any] | None
Action: TypeAlias = Literal["send", "stream", "get"]

_METHODS = {
    "1.0": {"send": "SendMessage", "stream": "SendStreamingMessage", "get": "GetTask"},
    "0.3": {"send": "message/send", "stream": "message/stream", "get": "tasks/get"},
}
_KINDS = {
    "task": "task",
    "message": "message",
    "status-update": "statusUpdate",
    "artifact-update": "artifactUpdate",
}


class Part(Struct):
    text: str | None = None
    data: Any = None
    metadata: Metadata = None


class Message(Struct, rename="camel"):
    parts: list[Part] = []
    message_id: str = ""
    role: str = "agent"
    context_id: str | None = None
    metadata: Metadata = None

    @property
    def is_users(self) -> bool:
        return self.role in ("user", "ROLE_USER")


class Artifact(Struct, rename="camel"):
    parts: list[Part] = []
    artifact_id: str = ""
    metadata: Metadata = None


class Status(Struct):
    state: str = "unknown"
    message: Message | None = None
    timestamp: str | None = None

    @property
    def name(self) -> str:
        """The state as 0.3 spells it, such as "input-required"."""
        return self.state.removeprefix("TASK_STATE_").lower().replace("_", "-")


class Task(Struct, rename="camel"):
    id: str
    status: Status
    context_id: str | None = None
    artifacts: list[Artifact] | None = None
    history: list[Message] | None = None
    metadata: Metadata = None


class StatusUpdate(Struct, rename="camel"):
    task_id: str
    status: Status
    context_id: str | None = None
    metadata: Metadata = None


class ArtifactUpdate(Struct, rename="camel"):
    task_id: str
    artifact: Artifact
    context_id: str | None = None
    append: bool | None = None
    metadata: Metadata = None


Update: TypeAlias = Task | Message | StatusUpdate | ArtifactUpdate


class _Result(Struct, rename="camel"):
    task: Task | None = None
    message: Message | None = None
    status_update: StatusUpdate | None = None
    artifact_update: ArtifactUpdate | None = None


class _Envelope(Struct):
    result: dict[str, Any] | None = None
    error: Any = None


def new_id() -> str:
    return str(uuid4())


def request(version: Version, action: Action, params: dict[str, Any]) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": new_id(), "method": _METHODS[version][action], "params": params}


def user_message(version: Version, parts: list[dict[str, Any]], **ids: str | None) -> dict[str, Any]:
    """`parts` are written as in 1.0."""
    message = {name: value for name, value in ids.items() if value}
    if version == "1.0":
        return {**message, "role": "ROLE_USER", "parts": parts}
    parts = [{"kind": "text" if "text" in part else "data", **part} for part in parts]
    return {**message, "kind": "message", "role": "user", "parts": parts}


def read_update(body: bytes) -> Update:
    """What one JSON-RPC response holds. An error in it is an OutageError."""
    envelope: _Envelope = decode_json(body, _Envelope)
    if (error := envelope.error) is not None:
        if isinstance(error, dict):
            error = f"{error.get('message')} (code {error.get('code')})"
        raise reported_error(str(error))
    result = envelope.result or {}
    # 1.0 wraps a result in its kind, except for a task that was asked for by id. 0.3 never wraps one.
    if kind := _KINDS.get(str(result.get("kind")), "task" if "status" in result else None):
        result = {kind: result}
    try:
        read = msgspec.convert(result, _Result)
    except msgspec.ValidationError as problem:
        raise OutageError(f"the reply has the wrong shape ({problem}): {_quoted(body)}") from None
    if update := read.task or read.message or read.status_update or read.artifact_update:
        return update
    raise OutageError(f"the reply holds no task and no message: {_quoted(body)}")


def reported_error(said: str) -> OutageError:
    return OutageError(f"the agent reported an error behind HTTP 200: {excerpt(said)}", rule="crashed")


def _quoted(body: bytes) -> str:
    return excerpt(body.decode(errors="replace"))
