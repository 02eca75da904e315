"""What the command center sends to a node, read from the broker as that node would read it."""

import json
import queue
from urllib.parse import urlsplit

import pytest
from client import Service

WAIT_SECONDS = 10


class Inbox:
    def __init__(self, node_id):
        self.node_id = node_id
        self.prefix = f"jarvis/nodes/{node_id}/"
        self.messages = queue.Queue()

    def expect(self, suffix, request_id):
        """The payload for this request. A stack that is in use may send the node others too."""
        others = []
        while True:
            try:
                message = self.messages.get(timeout=WAIT_SECONDS)
            except queue.Empty:
                pytest.fail(f"no message for this request came to {self.prefix}{suffix}; others: {others}")
            if message.topic == self.prefix + suffix:
                payload = json.loads(message.payload)
                if payload.get("request_id") == request_id:
                    return payload
            others.append(message.topic)


@pytest.fixture
def inbox(broker_url, node_login):
    """Subscribed before the test starts, since the broker keeps nothing for a late client."""
    from paho.mqtt.client import CallbackAPIVersion, Client

    inbox, granted, address = Inbox(node_login["node_id"]), queue.Queue(), urlsplit(broker_url)
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_subscribe = lambda client, data, number, codes, properties: granted.put(codes[0])
    client.on_message = lambda client, data, message: inbox.messages.put(message)
    client.connect(address.hostname, address.port or 1883)
    client.subscribe(inbox.prefix + "#", qos=1)
    client.loop_start()
    try:
        assert not granted.get(timeout=WAIT_SECONDS).is_failure, "the broker refused the subscription"
        yield inbox
    finally:
        client.disconnect()
        client.loop_stop()


@pytest.fixture
def user(center, user_token):
    """The command center, as a signed-in user sees it."""
    return Service(f"{center.url}/api/v0", {"Authorization": f"Bearer {user_token}"})


@pytest.mark.qa_case("CASE-212")
def test_settings_request(user, inbox):
    """A request for a node's settings reaches that node over MQTT."""
    asked = user.post(f"/nodes/{inbox.node_id}/settings/requests", {}).json(201)
    assert inbox.expect("settings/request", asked["request_id"])["node_id"] == inbox.node_id


@pytest.mark.qa_case("CASE-214")
def test_factory_reset(user, inbox):
    """A factory reset reaches the node over MQTT, with its token and its task."""
    task = user.post(f"/admin/nodes/{inbox.node_id}/factory-reset", {}).json()
    message = inbox.expect("factory-reset", task["reset_token"])
    assert (message["node_id"], message["task_id"]) == (inbox.node_id, task["task_id"])


@pytest.mark.qa_case("CASE-215")
def test_package_install(user, inbox):
    """A package install reaches the node over MQTT, with the package and its version."""
    package = {"command_name": "tides", "github_repo_url": "https://example.com/tides", "git_tag": "v1.2.0"}
    install = user.post(f"/nodes/{inbox.node_id}/package-install", package).json(201)
    assert package.items() <= inbox.expect("package-install", install["id"]).items()
