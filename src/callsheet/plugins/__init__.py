"""Everything that you need to write a target in another package. The names in `__all__` are public.

A target is a module with two things, named by an entry point in the group `callsheet.targets`:

- `Settings`, which is ours or a subclass of it: the keys of `[targets.NAME]` in callsheet.toml.
- `create(settings, config)`, which returns a `Target`. It may be called more than once, and connects to
  nothing. Read credentials with `config.secret(NAME)`, which also hides them in every output.

`Target.converse` starts a `Conversation`, whose `send` takes a `Message` (an `Utterance` or `ToolResults`)
and yields the events of one response. Leave their `round` and `at` to the runner.

- `Text(text)`: one whole message to the user, never a streamed piece. With `interim=True` it is a note of
  progress, which `says` and `never_says` read, and which is not the reply.
- `Reasoning(text)`: what the user is not meant to hear. It satisfies no check of the reply.
- `Question(text, options)`: the protocol's own sign that the assistant waits for an answer. For a
  call that needs the user's consent, `approval_question` words it, and `approves` reads the answer.
- `Call(id, name, arguments, observed, aliases)`: a tool call. `arguments` is JSON text as it came, even if it
  is broken; `raw_arguments` makes it from an object. `observed` means that the assistant ran the tool
  itself. `aliases` gives, by argument, other values that name the same thing, such as a device's id.
- `ToolResult(call_id, name, output, error)`: what an observed call returned, or the text of its failure.
- `Stop(reason, input_tokens, output_tokens, calls_hidden)`: the last event. `calls_hidden` means that this
  one response says nothing about calls. `reason` is "complete", "tool_calls", "question", "length" (cut at
  a limit), "filtered", "lost_calls" (calls were announced and none came), "not_for_me" (the assistant took
  the words as meant for someone else), "not_handled" (it says that it tried and failed), "rejected_call" (the
  server withheld a bad call) or "unknown". The keyword `detail` holds the server's own words for the reason.

Between events it may yield a `Signal`: `FirstOutput`, `Backoff` or `ReplyAudio`.
Each error takes a message and a `hint`.

- `UsageError`, from `create`: the settings are wrong, and the run does not start.
- `OutageError`: there is nothing to judge, so the case is an `error`. Its `rule` is "bad-response" (the
  default), "http-status", "cut-stream", "crashed", "timeout" or "too-large".
- `UnreachableError`: the same for every later case, so nothing more is sent. Its `rule` is "unreachable"
  (the default) or "refused".

A voice agent that is phoned is a `LiveTarget` instead, with `LiveSettings`. Its `dial` gives a `LiveCall`.

Over HTTP, use `open_session` with `request` or `RetriedRequest`, and read the response with `read_body` or
`read_events`. They limit sizes and raise these errors for you.

docs/how-to/write-a-target.md has a whole example.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from callsheet.model.case import Briefing, Tool
    from callsheet.model.errors import OutageError, UnreachableError, UsageError
    from callsheet.model.events import (
        Call,
        Event,
        Question,
        Reasoning,
        Stop,
        StopReason,
        Text,
        ToolResult,
        raw_arguments,
    )
    from callsheet.model.transcript import Clock, Visibility
    from callsheet.plugins.approvals import approval_question, approves
    from callsheet.plugins.live_call import (
        AudioChunk,
        AudioFormat,
        CallMessage,
        CallSignal,
        Cleared,
        Dtmf,
        Heard,
        HungUp,
        LiveCall,
        LiveSettings,
        LiveTarget,
        Mark,
        Unplayed,
        Working,
    )
    from callsheet.plugins.target import (
        Backoff,
        Capabilities,
        Conversation,
        ConversationSetup,
        FirstOutput,
        Greet,
        Message,
        ReplyAudio,
        Settings,
        Signal,
        Target,
        ToolResults,
        Utterance,
    )
    from callsheet.support.config import Config
    from callsheet.support.http import (
        body_chunks,
        check_url,
        decode_json,
        open_session,
        read_body,
        request,
        status_error,
    )
    from callsheet.support.notices import notify
    from callsheet.support.retries import RetriedRequest
    from callsheet.support.server_sent_events import ServerSentEvent, read_events
    from callsheet.support.text import excerpt

__all__ = [
    "AudioChunk",
    "AudioFormat",
    "Backoff",
    "Briefing",
    "Call",
    "CallMessage",
    "CallSignal",
    "Capabilities",
    "Cleared",
    "Clock",
    "Config",
    "Conversation",
    "ConversationSetup",
    "Dtmf",
    "Event",
    "FirstOutput",
    "Greet",
    "Heard",
    "HungUp",
    "LiveCall",
    "LiveSettings",
    "LiveTarget",
    "Mark",
    "Message",
    "OutageError",
    "Question",
    "Reasoning",
    "ReplyAudio",
    "RetriedRequest",
    "ServerSentEvent",
    "Settings",
    "Signal",
    "Stop",
    "StopReason",
    "Target",
    "Text",
    "Tool",
    "ToolResult",
    "ToolResults",
    "Unplayed",
    "UnreachableError",
    "UsageError",
    "Utterance",
    "Visibility",
    "Working",
    "approval_question",
    "approves",
    "body_chunks",
    "check_url",
    "decode_json",
    "excerpt",
    "notify",
    "open_session",
    "raw_arguments",
    "read_body",
    "read_events",
    "request",
    "status_error",
]

# Each name loads on first use: commands import this package for its registry, and most need no HTTP client.
_HOMES = {
    "model.case": "Briefing Tool",
    "model.errors": "OutageError UnreachableError UsageError",
    "model.events": "Call Event Question Reasoning Stop StopReason Text ToolResult raw_arguments",
    "model.transcript": "Clock Visibility",
    "plugins.approvals": "approval_question approves",
    "plugins.live_call": "AudioChunk AudioFormat CallMessage CallSignal Cleared Dtmf Heard HungUp LiveCall "
    "LiveSettings LiveTarget Mark Unplayed Working",
    "plugins.target": "Backoff Capabilities Conversation ConversationSetup FirstOutput Greet Message "
    "ReplyAudio Settings Signal Target ToolResults Utterance",
    "support.config": "Config",
    "support.http": "body_chunks check_url decode_json open_session read_body request status_error",
    "support.notices": "notify",
    "support.retries": "RetriedRequest",
    "support.server_sent_events": "ServerSentEvent read_events",
    "support.text": "excerpt",
}

if not TYPE_CHECKING:  # Type checkers would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"callsheet.{home}"), name)
        raise AttributeError(f"module 'callsheet.plugins' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
