"""What a scenario works with, and the ways in which it can end."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field

from callsheet.gateway.assertions import Assertion, Verdict, judge
from callsheet.gateway.client import Client, connect, new_id
from callsheet.gateway.codes import DeclinedError
from callsheet.gateway.e2e.scheduler import Scheduler
from callsheet.gateway.log import Log
from callsheet.gateway.requests import create_channel
from callsheet.gateway.settings import Endpoint

PREFIX = "e2e-"  # Whatever has a name that starts so is ours to remove, and nothing else is.


class SkippedError(Exception):
    """The scenario cannot be judged here, and that is no failure."""


class AssertionsError(Exception):
    def __init__(self, failures: Sequence[Verdict]) -> None:
        self.failures = failures


@dataclass
class Stage:
    scenario: str
    endpoint: Endpoint
    scheduler: Scheduler
    prompt: str
    expects: tuple[str, ...]
    log: Log = field(default_factory=Log)  # Of the latest connection.
    warnings: list[str] = field(default_factory=list)

    def new_name(self) -> str:
        return f"{PREFIX}{self.scenario}-{new_id()}"

    def connect(self) -> AbstractAsyncContextManager[Client]:
        self.log = Log()
        return connect(self.endpoint, self.log)

    @asynccontextmanager
    async def chat(self) -> AsyncIterator[tuple[Client, str | None]]:
        """A connection and a channel of its own. Broken channels must not fail what works without them."""
        async with self.connect() as client:
            try:
                chat_id: str | None = (await create_channel(client, self.new_name())).chat_id
            except DeclinedError:
                self.warnings.append("it ran in the default chat, since a channel was refused")
                chat_id = client.reader.default_chat
            yield client, chat_id

    async def judge_turn(self, *assertions: Assertion) -> list[Verdict]:
        async with self.chat() as (client, chat_id):
            await client.turn(self.prompt, chat_id)
        verdicts = judge(self.log.entries, assertions, required=self.expects)
        self.warnings += [verdict.message for verdict in verdicts if verdict.kind == "warning"]
        if failures := [verdict for verdict in verdicts if verdict.kind == "failed"]:
            raise AssertionsError(failures)
        return [verdict for verdict in verdicts if verdict.kind != "warning"]
