"""The tests know the stack only through environment variables, so they can be pointed at any deployment.

A test skips when what it needs is not there. A lane that plans its case then fails.
"""

import os
import uuid
from pathlib import Path

import pytest
from client import AUTH_URL, CONFIG_URL, Service, setting

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": description,
            "parameters": {"type": "object", "properties": properties, "required": list(properties)},
        },
    }
    for name, description, properties in [
        ("set_timer", "Start a timer.", {"duration_seconds": {"type": "integer"}}),
        ("get_weather", "Tell the weather.", {"city": {"type": "string"}}),
    ]
]


def required(name):
    return os.environ.get(name) or pytest.skip(f"{name} is not set")


def fake(prefix, url):
    if os.environ.get(f"{prefix}_FROM_SOURCE"):
        pytest.skip(f"a real build has replaced this fake ({prefix}_FROM_SOURCE)")
    return Service(url)


class Conversation:
    def __init__(self, node):
        self.node = node
        self.id = str(uuid.uuid4())
        start = {"conversation_id": self.id, "client_tools": TOOLS, "available_commands": []}
        self.started = node.post("/conversation/start", start).json()

    def say(self, text, route="/voice/command/stream"):
        return self.node.post(route, {"conversation_id": self.id, "voice_command": text})

    def answer(self, calls, route):
        results = [{"tool_call_id": call["id"], "output": {"success": True}} for call in calls]
        return self.node.post(route, {"conversation_id": self.id, "tool_results": results})


@pytest.fixture
def center():
    return Service(required("CC_URL"))


@pytest.fixture
def config(center):
    return Service(CONFIG_URL)


@pytest.fixture
def auth(center):
    return Service(AUTH_URL)


@pytest.fixture
def auth_as_app(auth):
    app_id = setting("CC_APP_ID", "command-center")
    return Service(auth.url, {"X-Jarvis-App-Id": app_id, "X-Jarvis-App-Key": required("CC_APP_KEY")})


@pytest.fixture
def node_login():
    return {"node_id": required("CC_NODE_ID"), "node_key": required("CC_NODE_KEY")}


@pytest.fixture
def node(center, node_login):
    """The command center, as a registered node sees it."""
    return Service(f"{center.url}/api/v0", {"X-API-Key": "{node_id}:{node_key}".format(**node_login)})


@pytest.fixture
def user_token():
    return required("CC_USER_JWT")


@pytest.fixture
def broker_url():
    return required("MQTT_BROKER_URL")


@pytest.fixture
def conversation(node):
    return Conversation(node)


@pytest.fixture
def fake_llm():
    return fake("LLM_PROXY", required("FAKE_LLM_URL"))


@pytest.fixture
def fake_whisper():
    return fake("WHISPER", required("FAKE_WHISPER_URL"))


@pytest.fixture
def real_proxy():
    required("LLM_PROXY_FROM_SOURCE")
    return Service(required("LLM_PROXY_URL"))


@pytest.fixture
def real_tts():
    required("TTS_FROM_SOURCE")


@pytest.fixture
def real_whisper():
    required("WHISPER_FROM_SOURCE")


@pytest.fixture
def recording():
    """The words "Please add coffee to the shopping list", spoken by Piper's LJ Speech voice."""
    return Path(__file__).with_name("recording.wav").read_bytes()
