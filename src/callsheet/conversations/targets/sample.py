"""The `sample` target: the bundled assistant, which Callsheet starts by itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager

from callsheet import plugins
from callsheet.conversations.targets import jarvis, openai
from callsheet.model.errors import UnreachableError, UsageError
from callsheet.plugins.target import Conversation, ConversationSetup, Target
from callsheet.support.config import Config
from callsheet.support.sample_process import sample_process

_PROTOCOLS = ("openai", "jarvis")
_SPEECH_FAULTS = ("mute", "mishears")  # These show only through the sample's own speech routes.


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `sample`.

    Attributes:
        url: The sample needs no address. `url` may name a protocol and a fault, as in `jarvis,wrong-tool`.
        model: The model name to send to the sample. `--model` sets it too.
        stream: Asks for a streamed response. `--stream` sets it too.
    """

    url: str = ""
    model: str | None = None
    stream: bool = False


def create(settings: Settings, config: Config) -> Target:
    return SampleTarget(settings, config)


class SampleTarget(Target):
    def __init__(self, settings: Settings, config: Config) -> None:
        self._settings, self._config = settings, config
        words = [word.strip() for word in settings.url.split(",") if word.strip()]
        self._speaks_jarvis = "jarvis" in words
        self._has_speech_fault = any(word in _SPEECH_FAULTS for word in words)
        self._flags = [f"--fault={word}" for word in words if word not in _PROTOCOLS]
        self._speaks = self._speaks_jarvis and settings.stream
        self._client = self._client_for("http://127.0.0.1")
        self.capabilities = self._client.capabilities

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        with ExitStack() as stack:
            flags = [*self._flags, "--speech"] if self._speaks else self._flags
            try:
                url = await asyncio.to_thread(stack.enter_context, sample_process(*flags))
            except UnreachableError as error:
                raise (UsageError(error.message) if flags else error) from None
            self._client = self._client_for(url)
            if self._has_speech_fault or self._speaks:
                self.default_speech_engine = f"jarvis:{url}"
            async with self._client.open():
                yield

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return self._client.converse(setup)

    def _client_for(self, url: str) -> Target:
        if self._speaks_jarvis:
            return jarvis.create(jarvis.Settings(kind="jarvis", url=url, stream=self._speaks), self._config)
        model, stream = self._settings.model, self._settings.stream
        return openai.OpenAITarget(
            openai.Settings(kind="openai", url=f"{url}/v1", model=model, stream=stream), {}
        )
