"""Each test plays back its own exchanges with the real Home Assistant. To record them afresh:

RECORD_HOME_ASSISTANT=1 pytest tests/conversations/targets/home_assistant
"""

import os
import re
from pathlib import Path

import pytest

from benchmarks.home_assistant.instance import DEVICES, USUAL_INTEGRATIONS, call_service
from benchmarks.servers.home_assistant import home_assistant
from tests.conversations.targets.home_assistant.tape import TOKENS, Player, Recorder

HERE = Path(__file__).parent
CONFIGURATION = """\
llm:
group: {lamps: {name: Lamps, entities: [light.left_lamp, light.right_lamp]}}
automation:
  - alias: Good night
    triggers: {trigger: conversation, command: good night}
    actions: {action: switch.turn_on, target: {entity_id: switch.night_light}}
"""


@pytest.fixture(scope="session")
def real_instance():
    with home_assistant(
        USUAL_INTEGRATIONS + CONFIGURATION, setup=HERE / "inside.py", setup_data={"devices": str(DEVICES)}
    ) as real:
        yield real


@pytest.fixture
def bare_instance():
    """Template entities, and no integration that Assist can do without."""
    with home_assistant() as real:
        yield real


@pytest.fixture
def hass(request, serve, monkeypatch):
    """Give it a home (see benchmarks/home_assistant/devices.py), and get a tape with a `url`."""
    path = (
        HERE / "tapes" / (re.sub(r"\W+", "_", request.node.name.removeprefix("test_")).strip("_") + ".jsonl")
    )
    monkeypatch.setenv("HASS_TOKEN", TOKENS["admin"])
    tapes = []

    def start(*entities, bare=False, **home):
        if not os.environ.get("RECORD_HOME_ASSISTANT"):
            tapes.append(Player(path))
        elif bare:
            tapes.append(Recorder(path, request.getfixturevalue("bare_instance")))
        else:
            real = request.getfixturevalue("real_instance")
            call_service(real.url, real.token, "benchmark.furnish", home={"entities": entities, **home})
            tapes.append(Recorder(path, real))
        tapes[0].url = serve(tapes[0].app())
        return tapes[0]

    yield start
    tapes[0].finish()
