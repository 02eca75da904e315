"""The twelve scenarios. Each returns what it saw working, or raises."""

import asyncio
import os
import secrets
import string
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from callsheet.gateway import media, requests
from callsheet.gateway.assertions import Assertion
from callsheet.gateway.client import check_wrong_token_is_refused, new_id
from callsheet.gateway.codes import Code, GatewayError
from callsheet.gateway.e2e.scheduler import SchedulerError
from callsheet.gateway.e2e.stage import AssertionsError, SkippedError, Stage
from callsheet.gateway.frames import Frame
from callsheet.gateway.log import Log
from callsheet.support.text import counted, excerpt

_OFFER_SECONDS = 15
_INDEXING_SECONDS = 5
_UPLOAD_LINES = 2500  # Enough for several binary frames.
_MOST_ANSWERS = 100


@dataclass(frozen=True)
class Scenario:
    number: int
    name: str
    title: str
    play: Callable[[Stage], Awaitable[str]]
    prompt: str | None = None
    manual_step: str | None = None


async def _auth(stage: Stage) -> str:
    async with stage.connect():
        pass
    stage.log = Log()
    await check_wrong_token_is_refused(stage.endpoint, stage.log)
    return "the right token is accepted and a wrong one refused"


async def _turn(stage: Stage) -> str:
    streamed, *others = await stage.judge_turn("turn", "read-receipt", "status")
    return "; ".join(each.message for each in (streamed, *(v for v in others if v.kind == "absent")))


def _if_the_model_gives(feature: Assertion) -> Callable[[Stage], Awaitable[str]]:
    async def play(stage: Stage) -> str:
        try:
            return (await stage.judge_turn(feature))[0].message
        except AssertionsError:
            if feature in stage.expects:
                raise
            raise SkippedError(f"the model gave no {feature}") from None

    return play


async def _tools(stage: Stage) -> str:
    return (await stage.judge_turn("tools"))[0].message


async def _channels(stage: Stage) -> str:
    name = stage.new_name()
    async with stage.connect() as client:
        chat_id = (await requests.create_channel(client, name)).chat_id
        if requests.Channel(chat_id, name) not in await requests.list_channels(client):
            raise GatewayError(Code.CHANNEL_FAILED, f"{name} was created, but is not listed")
        await requests.delete_channel(client, chat_id)
        if any(channel.chat_id == chat_id for channel in await requests.list_channels(client)):
            raise GatewayError(Code.DELETE_FAILED, f"{name} was deleted, but is still listed")
    return "created, listed, deleted, no longer listed"


async def _schedule(stage: Stage) -> str:
    scheduler, name = stage.scheduler, stage.new_name()
    if program := scheduler.missing_program:
        raise SkippedError(f'there is no "{program}" command; name the scheduler in [gateway.jobs]')
    async with stage.connect() as client:
        chat_id = (await requests.create_channel(client, name)).chat_id
        printed = await scheduler.create(name, chat_id, stage.prompt)
        was_listed = await scheduler.is_listed(name)  # If not, it failed or has run already.
        try:
            delivered = await requests.watch(client, chat_id, answers_only=True)
        except GatewayError as error:
            unlisted = f"the job was not listed either; its create command said: {excerpt(printed)}"
            error.hint = "is the scheduler running?" if was_listed else unlisted
            raise
    if (await scheduler.remove(name))[1]:
        raise SchedulerError(f"the job {name} could not be removed")
    return f'delivered "{excerpt(delivered.text(), 60)}"'


async def _search(stage: Stage) -> str:
    word = "".join(secrets.choice(string.ascii_lowercase) for _ in range(14))
    async with stage.chat() as (client, chat_id):
        await client.turn(f"{stage.prompt} {word}", chat_id)
        async for _ in _tries(min(_INDEXING_SECONDS, stage.endpoint.timeout)):
            hits = await requests.search(client, word, "all", None)
            if any(
                word in hit.text and (hit.chat_id or client.reader.default_chat) == chat_id for hit in hits
            ):
                return f'found "{word}"'
    raise GatewayError(Code.SEARCH_FAILED, f'"{word}" was just sent, and no hit in its chat holds it')


async def _upload(stage: Stage) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{stage.new_name()}.txt")
        path.write_text("".join(f"line {n}: {os.urandom(12).hex()}\n" for n in range(_UPLOAD_LINES)))
        async with stage.chat() as (client, chat_id):
            uploaded = await media.upload(client, path, chat_id)
            await client.turn(stage.prompt, chat_id, [uploaded.media_id])
    return f"{counted(uploaded.size, 'byte')} arrived whole, and the turn completed"


async def _pull(stage: Stage) -> str:
    async with stage.chat() as (client, chat_id):
        await client.turn(stage.prompt, chat_id)
        offer = await media.wait_for_offer(client, min(_OFFER_SECONDS, stage.endpoint.timeout))
        await media.pull(client, offer)
    return f"{excerpt(offer.name, 60)}: {counted(offer.size, 'byte')} arrived whole"


async def _push(stage: Stage) -> str:
    async with stage.connect() as client:
        await requests.register_push(client, f"e2e-{new_id()}")
    return "a push token was registered"


async def _reconnect(stage: Stage) -> str:
    async with stage.chat() as (client, chat_id):
        await client.turn(stage.prompt, chat_id, until_echo=True)
        assert client.reader.echo is not None
        cursor = client.reader.echo.frame.seq or client.reader.cursor
    async for _ in _tries(stage.endpoint.timeout):
        answers, next_cursor = await _stored_answers(stage, chat_id, cursor)
        if answers:
            break
    else:
        raise GatewayError(
            Code.TRANSFER_FAILED, f"sync brought no answer within {stage.endpoint.timeout:g} s"
        )
    again, _ = await _stored_answers(stage, chat_id, next_cursor)
    every = [*answers, *again]
    if min(len({each.message_id for each in every}), len({each.text() for each in every})) < len(every):
        raise GatewayError(Code.TRANSFER_FAILED, "the answer came back more than once through sync")
    return "the answer came back once through sync"


async def _stored_answers(stage: Stage, chat_id: str | None, cursor: int) -> tuple[list[Frame], int]:
    """Connect and sync. What is newer than `hello.ack` may have come live, so it proves nothing."""
    answers: list[Frame] = []
    async with stage.connect() as client:
        reader = client.reader

        def note(frame: Frame) -> None:
            is_answer = frame.is_final and reader.chat_of(frame) == chat_id and reader.is_old(frame)
            if is_answer and len(answers) < _MOST_ANSWERS:
                answers.append(frame)

        return answers, (await requests.sync(client, cursor, note)).cursor


async def _tries(seconds: float) -> AsyncIterator[None]:
    """Go round after ever longer pauses, for the last time once `seconds` have passed."""
    clock = asyncio.get_running_loop().time
    deadline, pause = clock() + seconds, 0.05
    while True:
        await asyncio.sleep(min(pause, deadline - clock()))
        is_last = clock() >= deadline
        yield
        if is_last:
            return
        pause = min(pause * 2, 2)


_WEATHER = "What is the weather in Miami today?"
_SUM = "What is 17 times 23?"
SCENARIOS = (
    Scenario(1, "auth", "auth", _auth),
    Scenario(2, "turn", "streamed turn", _turn, "Hello, how are you?"),
    Scenario(3, "reasoning", "reasoning", _if_the_model_gives("reasoning"), _SUM),
    Scenario(4, "tools", "tools", _tools, _WEATHER),
    Scenario(5, "commentary", "commentary", _if_the_model_gives("commentary"), _WEATHER),
    Scenario(6, "channels", "channels", _channels),
    Scenario(7, "schedule", "scheduled delivery", _schedule, _SUM),
    Scenario(8, "search", "search", _search, "Reply with just this word:"),
    Scenario(9, "upload", "upload", _upload, "How many lines does the attached file have?"),
    Scenario(10, "pull", "pull", _pull, "Send me this conversation as a text file."),
    Scenario(
        11,
        "push",
        "push",
        _push,
        manual_step="put the app in the background on a device, have a message sent to it, "
        "and see that a notification arrives",
    ),
    Scenario(
        12,
        "reconnect",
        "reconnect",
        _reconnect,
        _SUM,
        manual_step="kill the gateway while the app is open, start it again, "
        "and see that the app reconnects with no message lost or doubled",
    ),
)


def find_scenario(word: str) -> Scenario | None:
    """By number, name or title."""
    word = word.strip().casefold()
    return next((each for each in SCENARIOS if word in (str(each.number), each.name, each.title)), None)
