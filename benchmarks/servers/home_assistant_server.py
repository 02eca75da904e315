"""Home Assistant, as `home_assistant` starts it in its own environment. See process.py for the protocol.

The stock `hass` command always loads analytics, the frontend and more, and they reach outside. This starts
the core through its internals instead, so it holds for the pinned version only.
"""

import asyncio
import importlib.util
import json
import logging
import os
import sys
import threading
import traceback
from datetime import timedelta
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TextIO

from homeassistant import bootstrap, config, core, loader
from homeassistant.components.http import config as http_config
from homeassistant.components.network import util as network
from homeassistant.helpers import config_validation

LOOPBACK = "127.0.0.1"


def keep_to_loopback(folder: Path, port: int) -> None:
    # An address given in YAML is only a trial, which reverts to all interfaces. A stored one holds.
    stable = {**http_config._DEFAULT_CONFIG, "server_host": [LOOPBACK], "server_port": port}
    stored = {
        "key": "http",
        "version": http_config.STORAGE_VERSION,
        "minor_version": http_config.STORAGE_MINOR_VERSION,
        "data": {"stable": stable, "pending": None, "yaml_migration_done": True},
    }
    (folder / ".storage").mkdir(exist_ok=True)
    (folder / ".storage" / "http").write_text(json.dumps(stored))
    bootstrap.DEFAULT_INTEGRATIONS.clear()
    network.async_get_source_ip = lambda target: LOOPBACK  # No route look-up towards a public address.


async def start(folder: Path) -> core.HomeAssistant:
    hass = core.HomeAssistant(str(folder))
    loader.async_setup(hass)
    hass.config.skip_pip = True
    base = config.load_yaml_config_file(str(folder / "base.yaml"))
    configuration = {**base, **await config.async_hass_config_yaml(hass)}
    if not configuration.get(core.DOMAIN):
        configuration[core.DOMAIN] = base[core.DOMAIN]

    # Home Assistant logs an invalid entity and carries on, which would leave a benchmark with half a home.
    complaints = BufferingHandler(capacity=sys.maxsize)
    complaints.setLevel(logging.ERROR)
    logging.getLogger(config.__name__).addHandler(complaints)
    started = await bootstrap.async_from_config_dict(configuration, hass)
    if complaints.buffer:
        raise RuntimeError("\n".join(record.getMessage() for record in complaints.buffer))
    missing = {config_validation.domain_key(key) for key in configuration} - hass.config.components
    if missing or not started:
        raise RuntimeError(f"could not set up {', '.join(sorted(missing)) or 'the core'}")
    await hass.async_start()
    await hass.async_block_till_done()
    return hass


async def run_setup_module(hass: core.HomeAssistant, path: str, data: Any) -> Any:
    spec = importlib.util.spec_from_file_location("benchmark_setup", path)
    if spec is None or spec.loader is None:
        raise RuntimeError(f"{path} is not a Python module")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    result = await module.async_setup(hass, data)
    await hass.async_block_till_done()
    return result


async def create_token(hass: core.HomeAssistant, name: str, group: str) -> str:
    """Add a user and give their token. A set-up module may import this from `__main__`."""
    user = await hass.auth.async_create_user(name, group_ids=[group])
    refresh_token = await hass.auth.async_create_refresh_token(
        user,
        client_name=name,
        token_type="long_lived_access_token",
        access_token_expiration=timedelta(days=1),
    )
    return hass.auth.async_create_access_token(refresh_token)


async def serve(settings: dict[str, Any], announcements: TextIO) -> None:
    try:
        keep_to_loopback(Path(settings["folder"]), settings["port"])
        hass = await start(Path(settings["folder"]))
        ready = {"token": await create_token(hass, "Benchmark", "system-admin")}
        if settings["setup"]:
            ready["setup_result"] = await run_setup_module(hass, settings["setup"], settings["setup_data"])
        print(json.dumps(ready), file=announcements, flush=True)
    except Exception:
        traceback.print_exc()
        os._exit(1)  # An orderly exit would wait for Home Assistant's threads and bury the cause in the log.
    await asyncio.Event().wait()


def exit_when_stdin_closes() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    announcements = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a set-up module prints belongs in the log.
    logging.basicConfig(level=logging.WARNING)
    threading.Thread(target=exit_when_stdin_closes, daemon=True).start()
    asyncio.run(serve(settings, announcements))


if __name__ == "__main__":
    main()
