from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from callsheet.conversations.targets.home_assistant import Settings, create
from callsheet.model.transcript import Clock, TurnRecord
from callsheet.plugins.target import ConversationSetup, Utterance
from callsheet.support.config import Config

NO_CONFIG = Config(Path(__file__).parent)
LAMP = {"name": "Desk Lamp", "domain": "light"}
KETTLE = {"name": "Kettle", "domain": "switch"}


def settings_for(url, **settings):
    return Settings(kind="home-assistant", url=url, **settings)


@asynccontextmanager
async def opened(url, **settings):
    target = create(settings_for(url, **settings), NO_CONFIG)
    async with target.open():
        yield target


def converse(target, **setup):
    return target.converse(
        ConversationSetup(conversation_id="ours", clock=Clock(datetime.now(UTC), "UTC"), **setup)
    )


async def say(conversation, text):
    return TurnRecord(text, tuple([event async for event in conversation.send(Utterance(text))]))


async def say_once(target, text, **setup):
    async with converse(target, **setup) as conversation:
        return await say(conversation, text)


async def states(target, *wanted):
    async with converse(target) as conversation:
        return await conversation.state(wanted)


def called(turn):
    return [(call.name, call.args) for call in turn.calls]
