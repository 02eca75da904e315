"""The real Home Assistant Core on loopback, with its REST and WebSocket APIs and the Assist pipeline.

    with home_assistant(EXAMPLE_HOME) as instance:
        instance.url, instance.websocket_url, instance.token  # The token is an administrator's.

    python -m benchmarks.servers.home_assistant [configuration.yaml] [--setup home.py]

The configuration's top-level keys are laid over BASE_CONFIGURATION. Only the integrations that it names are
loaded, so there is no discovery, analytics or cloud unless it asks for them. Every start is a new, empty
installation, and an invalid configuration fails it.

What YAML cannot describe (floors, areas, devices, aliases, exposure) comes from a set-up module. It runs in
Home Assistant's process and environment after the start, so it cannot import Callsheet or the benchmarks:

    from homeassistant.config_entries import ConfigEntry
    from homeassistant.helpers import area_registry, device_registry, entity_registry, floor_registry

    async def async_setup(hass, data):  # `data` is the caller's `setup_data`.
        floor = floor_registry.async_get(hass).async_create("Upstairs")
        area = area_registry.async_get(hass).async_create("Study", floor_id=floor.floor_id)
        entity_registry.async_get(hass).async_update_entity("light.bedroom_lamp", area_id=area.id)

        owner = ConfigEntry(  # A device has to belong to a config entry.
            domain="benchmark", title="Home", source="user", version=1, minor_version=1,
            data={}, options={}, unique_id=None, discovery_keys={}, subentries_data=None,
        )
        hass.config_entries._entries[owner.entry_id] = owner
        devices = device_registry.async_get(hass)
        speaker = devices.async_get_or_create(
            config_entry_id=owner.entry_id, identifiers={("benchmark", "speaker")}, name="Speaker"
        )
        devices.async_update_device(speaker.id, area_id=area.id)
        return {"device_id": speaker.id}  # This becomes `instance.setup_result`.

The first use installs Python 3.14 and Home Assistant, which needs micromamba and a C++ compiler.
The first turns are slow, so warm up before timing, with a sentence that is not understood too.
"""

import argparse
import json
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import yaml

from benchmarks.environments import conda_python, environment
from benchmarks.servers.process import serve_until_interrupted, server_process

HERE = Path(__file__).parent
PYTHON_VERSION = "3.14.8"
VERSION = "2026.12.2"
PINS = (
    f"homeassistant=={VERSION}",
    "hassil==3.13.1",
    "home-assistant-intents==2026.12.1",
    "gazetteer-matcher==1.1.0",
    "ifaddr==0.2.0",
    "mutagen==1.48.1",
    "ha-ffmpeg==3.2.2",
    "aiohasupervisor==0.11.0",
    "pymicro-vad==1.0.1",
    "pyspeex-noise==1.0.2",
)
BASE_CONFIGURATION = """\
homeassistant: {name: Test, time_zone: UTC, country: US, language: en, unit_system: metric}
api:
websocket_api:
conversation:
assist_pipeline:
"""
EXAMPLE_HOME = """\
template:
  - light:
      - {name: Kitchen Light, unique_id: kitchen, turn_on: [], turn_off: [], set_level: []}
      - {name: Bedroom Lamp, unique_id: bedroom, turn_on: [], turn_off: [], set_level: []}
  - switch: [{name: Coffee Maker, unique_id: coffee, turn_on: [], turn_off: []}]
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Instance:
    url: str  # http://127.0.0.1:PORT
    websocket_url: str
    token: str = field(repr=False)
    setup_result: Any = None  # What the set-up module returned, through JSON: the ids of its devices, say.


@contextmanager
def home_assistant(
    configuration: str | Mapping[str, Any] = EXAMPLE_HOME,
    *,
    setup: Path | None = None,
    setup_data: Any = None,
    files: Mapping[str, str] | None = None,
    port: int = 0,
) -> Iterator[Instance]:
    """Run Home Assistant with `configuration`, which is YAML text or a mapping. Port 0 takes a free one.

    `setup` is the set-up module's file, and `setup_data` reaches it through JSON. `files` holds more text
    for the configuration folder by relative path, such as "custom_sentences/en/extra.yaml".
    """
    python = environment("home-assistant", PINS, base_python=conda_python(PYTHON_VERSION))
    if not isinstance(configuration, str):
        configuration = yaml.safe_dump(dict(configuration), sort_keys=False)
    contents = {"base.yaml": BASE_CONFIGURATION, "configuration.yaml": configuration, **(files or {})}
    with tempfile.TemporaryDirectory(prefix="home-assistant-") as folder:
        for name, text in contents.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        port = port or _free_port()
        settings = {
            "folder": folder,
            "port": port,
            "setup": str(setup.resolve()) if setup else None,
            "setup_data": setup_data,
        }
        with server_process(python, HERE / "home_assistant_server.py", settings) as ready:
            yield Instance(
                url=f"http://127.0.0.1:{port}",
                websocket_url=f"ws://127.0.0.1:{port}/api/websocket",
                token=ready["token"],
                setup_result=ready.get("setup_result"),
            )


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Run Home Assistant on loopback until interrupted. Prints its URLs and a token as JSON."
    )
    parser.add_argument("configuration", nargs="?", type=Path, help="YAML; default: two lights and a switch")
    parser.add_argument("--setup", type=Path, help="a module with `async def async_setup(hass, data)`")
    parser.add_argument("--port", type=int, default=0, help="default: a free one")
    options = parser.parse_args()
    try:
        text = options.configuration.read_text("utf-8-sig") if options.configuration else EXAMPLE_HOME
    except (OSError, UnicodeDecodeError) as error:
        parser.error(f"cannot read {options.configuration} as UTF-8 text: {error}")
    launcher = home_assistant(text, setup=options.setup, port=options.port)
    serve_until_interrupted(launcher, lambda instance: json.dumps(asdict(instance)))


if __name__ == "__main__":
    main()
