"""Talk to a brain, or to the sample's app, in tests."""

from contextlib import asynccontextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

from aiohttp.test_utils import TestClient, TestServer

from callsheet_sample.__main__ import build_app, build_parser
from callsheet_sample.assistant import run_turn
from callsheet_sample.conversation import Calls, User
from callsheet_sample.grammar import grammar_brain
from callsheet_sample.home import Home

# A Wednesday evening, when it is already Thursday in UTC.
NOW = datetime(2026, 3, 11, 22, 30, tzinfo=ZoneInfo("America/New_York"))


async def talk(script, brain=grammar_brain):
    """Say each `|`-separated utterance. Gives the last turn's calls, as (name, *values), and its end."""
    messages, home = [], Home()
    for utterance in script.split("|"):
        messages.append(User(utterance))
        events = [event async for event in run_turn(brain, messages, home, NOW)]
    calls = [call for event in events if isinstance(event, Calls) for call in event.calls]
    return [(call.name, *call.arguments.values()) for call in calls], events[-1]


@asynccontextmanager
async def serving(app):
    async with TestClient(TestServer(app)) as client:
        yield client


def sample(*flags):
    return serving(build_app(build_parser().parse_args(flags)))
