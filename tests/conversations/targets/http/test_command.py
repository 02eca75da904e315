import json
import runpy
from pathlib import Path

import pytest
from aiohttp import web

from tests.conversations.targets.frameworks.examples import EXAMPLES, outcomes, run_example

TARGET = """
[targets.shop]
kind = "http"
url = "{url}/chat"
body = {{ text = "{{utterance}}", user = "customer-7" }}
reply = "data.answer"
"""


@pytest.fixture
def run(cli, serve):
    def against(app, cases, more=""):
        Path("callsheet.toml").write_text(TARGET.format(url=serve(app)) + more)
        Path("suite.json").write_text(json.dumps(cases))
        return cli("run", "suite.json", "--target", "shop")

    return against


def shop():
    return runpy.run_path(EXAMPLES / "http" / "shop.py")["create_app"]()


def test_the_example(tmp_path):
    finished, results = run_example("http", tmp_path)
    assert (finished.returncode, outcomes(results)) == (0, ["pass"] * 3), finished.stdout


def test_never_is_not_green_when_calls_are_hidden(run):
    visible = {"utterance": "where is order 1001", "reply": {"contains": "shipped"}}
    forbidden = {"utterance": "refund order 1002", "never": ["refund"]}
    finished = run(shop(), [visible, forbidden])
    assert finished.code == 3
    assert "calls are hidden" in finished.text
    assert run(shop(), [forbidden]).code == 5
    assert (
        run(shop(), [forbidden], 'calls = { path = "data.trace", name = "tool", args = "input" }').code == 1
    )


def test_a_refused_key_is_said_once_and_shown_nowhere(run, monkeypatch):
    async def refuse(request):
        raise web.HTTPUnauthorized(text=f"bad key: {request.headers['X-Shop']}")

    app = web.Application()
    app.router.add_post("/chat", refuse)
    monkeypatch.setenv("SHOP_KEY", "sesame-123456")
    finished = run(app, [{"utterance": ["a", "b"], "reply": "x"}], 'headers = { X-Shop = "${SHOP_KEY}" }')
    assert (finished.code, finished.text.count("HTTP 401")) == (3, 2)  # In the list, and in the verdict.
    assert "sesame" not in finished.text + Path("test_results.json").read_text()
