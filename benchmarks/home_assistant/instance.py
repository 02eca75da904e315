"""A real Home Assistant whose devices exist only in memory."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.servers.home_assistant import Instance, home_assistant

DEVICES = Path(__file__).with_name("devices.py")
SPEAKER = "Speaker"  # The name that devices.py gives to the device that is spoken to.
USUAL_INTEGRATIONS = "auth:\nconfig:\nscene:\n"  # Every ordinary installation has them.


@contextmanager
def furnished(home: dict[str, Any], configuration: str = "") -> Iterator[Instance]:
    """`home` is described in devices.py."""
    with home_assistant(USUAL_INTEGRATIONS + configuration, setup=DEVICES, setup_data=home) as instance:
        yield instance


def call_service(url: str, token: str, service: str, **data: Any) -> None:
    """Call `service`, such as "benchmark.furnish", over the REST API."""
    _request(f"{url}/api/services/{service.replace('.', '/')}", token, json.dumps(data).encode())


def read_states(url: str, token: str) -> dict[str, Any]:
    """Each entity's state and attributes over the REST API, so that it owes nothing to Callsheet."""
    listed = _request(f"{url}/api/states", token)
    return {each["entity_id"]: (each["state"], each["attributes"]) for each in listed}


def _request(address: str, token: str, body: bytes | None = None) -> Any:
    request = Request(address, body, {"Authorization": f"Bearer {token}"})
    with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
        return json.load(response)
