"""LiteLLM's real proxy server, in front of a scripted model. `make .venv/litellm/.ready` installs it."""

import json
import socket
import subprocess
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.conversations.targets.agents.servers import served
from tests.conversations.targets.litellm.shop_model import shop_model

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parents[3] / ".venv" / "litellm"
KEY = "sk-a1b2c3d4e5f6a7b8c9d0e1f2a3b4c5d6"


@pytest.fixture(scope="session")
def litellm(tmp_path_factory):
    """Its `url`, and the `model_url` and `requests` of the model behind it."""
    if not (ENVIRONMENT / ".ready").exists():
        pytest.skip("LiteLLM is not installed: make .venv/litellm/.ready")
    folder, requests = tmp_path_factory.mktemp("litellm"), []
    with served(lambda _: shop_model(requests)) as address:
        model = {"model": "custom_openai/shop", "api_base": f"{address}/v1", "api_key": "unused"}
        config = {
            "model_list": [{"model_name": "shop", "litellm_params": model | {"max_retries": 0}}],
            "router_settings": {"num_retries": 0, "disable_cooldowns": True},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        process, port = _start(folder)
        try:
            _wait_until_up(port, folder)
            url = f"http://127.0.0.1:{port}/v1"
            yield SimpleNamespace(url=url, key=KEY, model_url=model["api_base"], requests=requests)
        finally:
            process.kill()
            process.wait()
    outside = folder / "outside.txt"
    assert not outside.exists(), f"LiteLLM tried to leave loopback: {outside.read_text()}"


def _start(folder):
    variables = {
        "HOME": str(folder),
        "CONFIG_FILE_PATH": "config.yaml",
        "LITELLM_MASTER_KEY": KEY,
        "LITELLM_MODE": "PRODUCTION",  # Or it would look for a .env above its own folder.
        "LITELLM_OFFLINE_MODE": "true",
        "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    }
    with socket.create_server(("127.0.0.1", 0)) as listener, (folder / "log.txt").open("w") as log:
        command = [ENVIRONMENT / "bin" / "python", HERE / "serve.py", str(listener.fileno())]
        process = subprocess.Popen(
            command, cwd=folder, env=variables, pass_fds=[listener.fileno()], stdout=log, stderr=log
        )
        return process, listener.getsockname()[1]


def _wait_until_up(port, folder):
    """The socket listens already, so the request waits for the server, and fails if that dies."""
    connection = HTTPConnection("127.0.0.1", port, timeout=280)
    try:
        connection.request("GET", "/health/liveliness")
        assert connection.getresponse().status == 200
    except OSError:
        pytest.fail(f"LiteLLM did not start:\n{(folder / 'log.txt').read_text()[-3000:]}")
    finally:
        connection.close()


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
