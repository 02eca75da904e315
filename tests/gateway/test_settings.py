import runpy
import shutil
import sys
from pathlib import Path

import pytest

from callsheet.gateway.settings import find_token
from callsheet.model.errors import UsageError
from callsheet.support.config import load_config
from tests.gateway.servers import EXAMPLES, as_ws


def test_the_token_is_looked_up_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config()
    with pytest.raises(UsageError, match="no gateway token"):
        find_token(None, config)
    for path in (Path.home() / ".hermes/.env", Path("hermes-agent/.env"), Path(".env")):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(f'\ufeffexport ANDROID_TOKEN = "{path}"\r\n'.encode())
        assert find_token(None, config) == str(path)
    monkeypatch.setenv("ANDROID_TOKEN", "from-environment")
    assert find_token(None, config) == "from-environment"
    assert find_token("from-flag\n", config) == "from-flag"
    with pytest.raises(UsageError, match="empty"):
        find_token("", config)


@pytest.fixture
def flat(serve, tmp_path, monkeypatch):
    """The example's gateway, with its codec in the working folder."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copytree(EXAMPLES / "codec", tmp_path, dirs_exist_ok=True)
    yield as_ws(serve(runpy.run_path(str(tmp_path / "flat_gateway.py"))["build_app"]()), "/chat")
    sys.modules.pop("flat_codec", None)


def test_the_example_codec_reaches_a_gateway_that_spells_frames_differently(cli, flat):
    flags = ("probe", "--url", flat, "--token", "flat-token")
    turn = ("--send", "hello there", "--assert-turn", "--assert-read-receipt", "--strict")
    finished = cli(*flags, *turn, "--record", "frames.jsonl")
    assert (finished.code, "HELLO THERE" in finished.out) == (0, True)
    assert cli(*flags, "--authfail").code == 0

    Path("callsheet.toml").unlink()
    assert cli(*flags, *turn).code == 4
    assert cli("probe", "--replay", "frames.jsonl").code == 0


@pytest.mark.parametrize(
    ("source", "code", "said"),
    [
        ("def decode(data): return data['missing']", 4, "decode failed: KeyError"),
        ("def decode(data): return 'text'", 4, 'not an object with a "type"'),
        ("def encode(frame): return object()", 4, "encode failed"),
        ("del decode", 64, 'callsheet.toml:7: error: "flat_codec" has no function decode'),
        ("import no_such_module", 64, "cannot import"),
    ],
)
def test_a_broken_codec_is_named(cli, flat, source, code, said):
    with Path("flat_codec.py").open("a") as file:
        file.write(source)
    finished = cli("probe", "--url", flat, "--token", "flat-token")
    assert (finished.code, said in finished.text) == (code, True), finished.text


@pytest.mark.parametrize(
    ("line", "said"),
    [('codec = "mine"', "python:MODULE"), ('expects = ["receipt"]', "receipt"), ('ulr = "x"', 'mean "url"')],
)
def test_bad_settings_point_at_their_line(probe, dead_port, line, said):
    Path("callsheet.toml").write_text(f"[gateway]\n{line}\n")
    finished = probe(f"ws://127.0.0.1:{dead_port}/ws")
    assert (finished.code, said in finished.err, "callsheet.toml:2" in finished.err) == (64, True, True)
