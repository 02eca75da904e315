"""A busy service that works for us, or a user's own API, is waited for off the clock."""

import asyncio
from pathlib import Path

import pytest
from aiohttp import web

from tests.conversations.voice.sounds import ScriptedSpeech
from tests.scripted import run_suite

WAIT, LIMIT = 100, ("--timeout", "90")
SUITE = "[{utterance: set a timer, reply: {contains: timer}}]"


def busy(status=429):
    return web.Response(status=status, headers={"retry-after-ms": str(WAIT * 1000)})


@pytest.fixture
def waits(monkeypatch, fast_forward):
    """The long waits that were taken. Each passes at once, on the clocks of time limits and latencies."""
    real_sleep, taken = asyncio.sleep, []

    async def sleep(seconds):
        if seconds == WAIT:
            taken.append(seconds)
            fast_forward(seconds)
        await real_sleep(0.01 if seconds == WAIT else seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(
        "callsheet.support.time_limit.perf_counter", lambda: asyncio.get_running_loop().time()
    )
    return taken


def test_the_judge(cli, model, waits):
    judge = model(busy(), web.Response(status=529), '{"pass": true}')
    suite = "[{utterance: go, judge: is polite}]"
    ran = run_suite(cli, suite, "--target", model("Hi.").target, "--judge", judge.target, *LIMIT)
    assert (ran.verdict, len(judge.requests), waits) == ("pass", 3, [WAIT])


def test_the_simulated_user(cli, model, waits):
    user = model(busy(), busy(529), '{"say": "It is 1002."}', '{"done": true}')
    assistant = model("What is your order number?", "It is refunded.")
    suite = "[{utterance: refund me, user: {facts: {order number: '1002'}}, says: {contains: refunded}}]"
    ran = run_suite(cli, suite, "--target", assistant.target, "--user", user.target, *LIMIT)
    assert (ran.verdict, waits) == ("pass", [WAIT] * 2)


def test_the_audio_routes(cli, model, serve, waits):
    speech = ScriptedSpeech(serve)
    sound = speech.sound
    speech.sound = lambda _: busy() if len(speech.spoken) % 2 else sound
    speech.heard = lambda _: web.Response(status=429) if len(speech.uploads) % 2 else "Set a timer."
    flags = ("--full", "--no-listen", *speech.flags, *LIMIT)
    ran = run_suite(cli, SUITE, "--target", model("Your timer is set.").target, *flags)
    assert (ran.verdict, waits) == ("pass", [WAIT] * 2)
    first, again = speech.uploads
    assert first == again


@pytest.mark.parametrize(
    ("refusal", "verdict", "requests"),
    [(busy(), "pass", 2), (web.Response(status=429), "error transport http-status", 1)],
    ids=["names a wait", "may have acted"],
)
def test_an_http_target_is_asked_again_only_if_it_says_when(cli, model, waits, refusal, verdict, requests):
    server = model(refusal, "Your timer is set.")
    Path("callsheet.toml").write_text(
        f'[targets.own]\nkind = "http"\nurl = "{server.url}/chat/completions"\n'
        'body = { text = "{utterance}" }\nreply = "choices.0.message.content"'
    )
    ran = run_suite(cli, SUITE, "--target", "own", *LIMIT, "--budget", "90")
    assert (ran.verdict, len(server.requests)) == (verdict, requests)
