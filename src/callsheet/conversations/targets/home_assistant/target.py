"""Connects to Home Assistant, and starts conversations that either only match intents or really act."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec import Struct

from callsheet.conversations.targets.home_assistant.acting import ActingConversation
from callsheet.conversations.targets.home_assistant.connection import Connection, connect
from callsheet.conversations.targets.home_assistant.device_states import DeviceStates
from callsheet.conversations.targets.home_assistant.inventory import Inventory, read_home
from callsheet.conversations.targets.home_assistant.matching import MatchingConversation
from callsheet.conversations.targets.home_assistant.settings import BUILT_IN_AGENT, Settings, read_token
from callsheet.model.errors import UnreachableError, UsageError
from callsheet.plugins.target import Capabilities, Conversation, ConversationSetup, Target
from callsheet.support.config import Config
from callsheet.support.http import check_proxy, check_url
from callsheet.support.text import did_you_mean

_UNLOCK_HINT = "pass --act, or set act = true, to let it switch real devices"
_MATCHING = Capabilities(
    calls="observed", replies=False, follows_up=False, owns_clock=True, unlock_hint=_UNLOCK_HINT
)
_ACTING = Capabilities(
    calls="observed", takes_given=True, shows_state=True, owns_clock=True, acts=True, shares_state=True
)


class _Agent(Struct):
    id: str


class _Agents(Struct):
    agents: list[_Agent]


def create(settings: Settings, config: Config) -> Target:
    if settings.agent != BUILT_IN_AGENT and not settings.act:
        message = f'the agent "{settings.agent}" cannot be asked without acting: only the built-in one can'
        raise UsageError(message, hint=_UNLOCK_HINT)
    check_proxy(settings.proxy)
    return HomeAssistant(settings, address_of(settings), read_token(settings, config))


def address_of(settings: Settings) -> str:
    return check_url(settings.url, "http", "https", "ws", "wss")


def require_administrator(home: Inventory, purpose: str) -> None:
    if not home.is_administrator:
        message = f"Home Assistant only tells an administrator {purpose}"
        raise UnreachableError(message, rule="refused", hint="use the token of an administrator")


class HomeAssistant(Target):
    _connection: Connection
    _home: Inventory
    _device_states: DeviceStates

    def __init__(self, settings: Settings, url: str, token: str) -> None:
        self._settings = settings
        self._url = url
        self._token = token
        self.capabilities = _ACTING if settings.act else _MATCHING

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with connect(self._url, self._token, self._settings.proxy) as self._connection:
            self._home = await read_home(self._connection)
            if self._settings.act:
                require_administrator(self._home, "which intents ran")
                await self._check_agent()
                self._device_states = DeviceStates(self._connection, self._home, self._settings.settle)
                await self._device_states.watch()
            # Otherwise the first case would be timed while the sentences load.
            await self._connection.ask_if_known("conversation/prepare", agent_id=self._settings.agent)
            yield

    @asynccontextmanager
    async def converse(self, setup: ConversationSetup) -> AsyncIterator[Conversation]:
        if not self._settings.act:
            yield MatchingConversation(self._connection, self._home, setup)
            return
        fields = {
            "agent_id": self._settings.agent,
            "language": setup.language,
            "device_id": self._home.speaker(setup.context),
        }
        async with self._device_states.visit(setup.given) as touched:
            yield ActingConversation(self._connection, self._home, self._device_states, touched, fields)

    async def _check_agent(self) -> None:
        listed: _Agents | None = await self._connection.ask_if_known("conversation/agent/list", _Agents)
        if listed is None:  # The first turn will tell.
            return
        known = [agent.id for agent in listed.agents]
        if self._settings.agent not in known:
            message = f'Home Assistant has no agent "{self._settings.agent}"'
            raise UsageError(message, hint=did_you_mean(self._settings.agent, known))
