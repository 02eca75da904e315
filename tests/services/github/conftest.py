import pytest

from tests.services.github.stand_in import TOKEN, StandIn

CONFIG = """
[services.auth]
[services.core]
slug = "command-center"
[services.tts]
fake = "tts"
"""


@pytest.fixture(autouse=True)
def _never_the_real_github(monkeypatch, dead_port):
    monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{dead_port}")


@pytest.fixture
def stack(tmp_path):
    (tmp_path / "callsheet.toml").write_text(CONFIG)


@pytest.fixture
def github(serve, monkeypatch, _never_the_real_github):
    stand_in = StandIn()
    monkeypatch.setenv("GITHUB_API_URL", serve(stand_in.app()) + "/api/v3/")
    monkeypatch.setenv("INTEGRATION_DISPATCH_TOKEN", TOKEN)
    monkeypatch.setenv("INTEGRATION_COMMENT_TOKEN", TOKEN)
    return stand_in
