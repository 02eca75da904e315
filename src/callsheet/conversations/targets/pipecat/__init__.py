"""The `pipecat` target: a Pipecat agent, phoned over its WebSocket or over WebRTC."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from callsheet.conversations.targets.call_socket import check_socket_url
from callsheet.conversations.targets.pipecat.network import IceServer, check_ice_servers
from callsheet.model.errors import UsageError
from callsheet.plugins.live_call import LiveCall, LiveSettings, LiveTarget
from callsheet.plugins.target import Capabilities, ConversationSetup, Target
from callsheet.support.config import Config
from callsheet.support.extras import require_extra
from callsheet.support.http import check_proxy, check_url


class Settings(LiveSettings, frozen=True, kw_only=True):
    """The keys of a target of kind `pipecat`.

    Attributes:
        url: The agent's WebSocket, such as `ws://127.0.0.1:8765/ws`. For WebRTC, give the `http://` address
            that takes offers.
        headers: Headers to send when the call is placed.
        proxy: The address of an HTTP proxy. With WebRTC it carries the offer, and not the audio.
        sample_rate: The agent's `audio_in_sample_rate`. On a WebSocket, the two must agree.
        calls: Use `"hidden"` for an agent that does not report its tool calls.
        ice_servers: The STUN and TURN servers for WebRTC. One of each is used.
    """

    headers: dict[str, str] = {}
    proxy: str | None = None
    sample_rate: Annotated[int, Meta(ge=8000, le=48_000)] = 16_000
    calls: Literal["observed", "hidden"] = "observed"
    ice_servers: tuple[IceServer, ...] = ()

    @property
    def is_webrtc(self) -> bool:
        return self.url.lower().startswith(("http:", "https:"))


def create(settings: Settings, config: Config) -> Target:
    check_proxy(settings.proxy)
    if settings.is_webrtc:
        check_ice_servers(settings.ice_servers, check_url(settings.url))
        require_extra("calls", "aiortc")
    else:
        check_socket_url(settings.url, "pipecat:ws://HOST:PORT/ws, or pipecat:http://HOST:PORT/api/offer")
        if settings.ice_servers:
            raise UsageError(
                "`ice_servers` means nothing to a WebSocket", hint="it is for an http:// address"
            )
        require_extra("calls", "google", "google.protobuf")
    return PipecatTarget(settings)


class PipecatTarget(LiveTarget):
    settings: Settings

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._dial = _dialler(settings)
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
        return self._dial()


def _dialler(settings: Settings) -> Callable[[], AbstractAsyncContextManager[LiveCall]]:
    """Imports its libraries now, since that would stall the calls that are under way."""
    if settings.is_webrtc:
        from callsheet.conversations.targets.pipecat import webrtc

        return partial(webrtc.dial, settings.url, settings.headers, settings.ice_servers, settings.proxy)
    from callsheet.conversations.targets.pipecat import websocket

    return partial(websocket.dial, settings.url, settings.headers, settings.sample_rate, settings.proxy)
