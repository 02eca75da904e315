"""The recipe for Hermes in the manual, against a stand-in that replies as hermes-agent 0.19.0 does."""

from pathlib import Path

import pytest
from aiohttp import web

from tests.docs.pages import ROOT, blocks
from tests.scripted import run_suite

PAGE = ROOT / "docs/reference/gateway.md"
READING = [
    {"type": "function_call", "name": "read_file", "arguments": '{"path": "note.txt"}', "call_id": "c1"},
    {"type": "function_call_output", "call_id": "c1", "output": "walnut"},
]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("Hello. Your server gave HTTP 500: shall I look?", "pass"),
        ("API call failed after 3 retries: HTTP 500: boom", "fail"),
        ("HTTP 401: bad key", "fail"),
    ],
)
def test_calls_are_seen_and_an_outage_is_no_pass(cli, serve, monkeypatch, reply, outcome):
    async def respond(request):
        assert request.headers["Authorization"] == "Bearer hermes-key"
        is_reading = "note.txt" in await request.text()
        content = [{"type": "output_text", "text": "It says walnut." if is_reading else reply}]
        output = [
            *(READING if is_reading else []),
            {"type": "message", "role": "assistant", "content": content},
        ]
        return web.json_response({"object": "response", "status": "completed", "output": output})

    app = web.Application()
    app.router.add_post("/v1/responses", respond)
    [config] = (text for text in blocks(PAGE, "toml") if "targets.hermes" in text)
    Path("callsheet.toml").write_text(config.replace("http://127.0.0.1:8642", serve(app)))
    monkeypatch.setenv("API_SERVER_KEY", "hermes-key")
    ran = run_suite(cli, *blocks(PAGE, "yaml"), "--target", "hermes")
    assert ran.outcomes == ["pass", outcome], ran.text
