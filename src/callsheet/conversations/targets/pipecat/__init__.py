"""The `pipecat` target: phones a Pipecat agent over its WebSocket."""

from contextlib import AbstractAsyncContextManager
from typing import Annotated, Literal

from msgspec import Meta

from callsheet.conversations.targets.call_socket import check_socket_url
from callsheet.plugins.live_call import LiveCall, LiveSettings, LiveTarget
from callsheet.plugins.target import Capabilities, ConversationSetup, Target
from callsheet.support.config import Config
from callsheet.support.extras import require_extra


class Settings(LiveSettings, frozen=True, kw_only=True):
    headers: dict[str, str] = {}
    sample_rate: Annotated[int, Meta(ge=8000, le=48_000)] = 16_000  # The agent's `audio_in_sample_rate`.
    calls: Literal["observed", "hidden"] = "observed"


def create(settings: Settings, config: Config) -> Target:
    check_socket_url(settings.url, "pipecat:ws://127.0.0.1:8765/ws")
    require_extra("calls", "google", "google.protobuf")
    return PipecatTarget(settings)


class PipecatTarget(LiveTarget):
    settings: Settings

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.capabilities = Capabilities(
            calls=settings.calls,
            is_live=True,
            sends_text=True,
            transcribes=True,
            takes_keypad=True,
            owns_clock=True,
            acts=True,
        )

    def dial(self, setup: ConversationSetup) -> AbstractAsyncContextManager[LiveCall]:
        from callsheet.conversations.targets.pipecat.websocket import dial

        return dial(self.settings.url, self.settings.headers, self.settings.sample_rate)
