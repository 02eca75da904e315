"""The sample's gateway, spoken to with bare frames."""

import asyncio
import hashlib
import json
import logging
import sqlite3
import sys
from contextlib import asynccontextmanager, closing

import aiohttp
import pytest
from aiohttp import web

from callsheet.support.sample_process import sample_process
from callsheet_sample.gateway import cron, server
from tests.gateway.servers import TOKEN, as_ws


@asynccontextmanager
async def connected(url, **hello):
    async with aiohttp.ClientSession() as session, session.ws_connect(url) as socket:
        await ask(socket, "hello", "hello.ack", token=TOKEN, **hello)
        yield socket


async def until(socket, kind):
    frames = [await socket.receive_json(timeout=30)]
    while frames[-1]["type"] not in (kind, "error"):
        frames.append(await socket.receive_json(timeout=30))
    return [frame for frame in frames if frame["type"] != "status"]


async def ask(socket, kind, answer, **payload):
    await socket.send_json({"v": 1, "type": kind, "id": "r1", "payload": payload})
    return await until(socket, answer)


async def say(socket, text, **more):
    return await ask(socket, "message.send", "message.stop", message_id="m", text=text, **more)


async def test_a_turn_comes_in_order_and_reaches_every_connection(gateway):
    async with connected(url := gateway()) as one, connected(url) as other:
        frames = await say(one, "what is 6 times 7")
        assert await until(other, "message.stop") == frames
    assert list(dict.fromkeys(frame["type"] for frame in frames)) == [
        *("message", "read.receipt", "commentary", "tool.start", "tool.end"),
        *("message.start", "message.update", "message.stop"),
    ]
    texts = [frame["payload"]["text"] for frame in frames if frame["type"] == "message.update"]
    assert all(frames[-1]["payload"]["text"].startswith(text) for text in texts)
    assert len(texts) > 1
    assert (frames[0]["seq"], frames[-1]["seq"]) == (1, 2)


@pytest.mark.parametrize("first", ["nonsense", json.dumps({"type": "hello", "payload": {"token": "é"}})])
async def test_anything_but_the_token_is_refused(gateway, first):
    async with aiohttp.ClientSession() as session, session.ws_connect(gateway()) as socket:
        await socket.send_str(first)
        assert (await socket.receive_json())["payload"]["code"] == "auth"
        assert (await socket.receive()).data == 4401


@pytest.mark.parametrize(
    ("kind", "payload", "code"),
    [
        ("dance", {}, "unknown_type"),
        ("message.send", {"text": 5}, "bad_request"),
        ("message.send", {"message_id": "m", "text": "x", "media_ids": ["none"]}, "not_found"),
        ("media.pull", {"media_id": "../gateway.db"}, "not_found"),
        ("media.upload", {"name": "a", "mime": "a/b", "size": 0, "sha256": "00"}, "bad_upload"),
        ("channel.delete", {}, "forbidden"),
        ("sync", {"cursor": 10**30}, "bad_request"),
    ],
)
async def test_a_bad_request_gets_an_error_and_the_connection_lives(gateway, kind, payload, code):
    async with connected(gateway()) as socket:
        assert (await ask(socket, kind, "error", **payload))[-1]["payload"]["code"] == code
        assert (await ask(socket, "channel.list", "channel.list"))[-1]["id"] == "r1"


@pytest.mark.parametrize(("query", "hits"), [("ZEBRA café", 1), ('"zebra', 1), ("zebra OR yak", 0), ("*", 0)])
async def test_search_takes_words_and_no_operators(gateway, query, hits):
    async with connected(gateway()) as socket:
        await say(socket, "hello cafe zebra")
        assert (
            len((await ask(socket, "search", "search.results", query=query))[-1]["payload"]["hits"]) == hits
        )


async def test_history_outlives_the_process(gateway, tmp_path):
    with sample_process("--data", str(tmp_path), module="callsheet_sample.gateway") as url:
        async with connected(as_ws(url)) as socket:
            await say(socket, "what is 6 times 7")
    async with connected(gateway(data=tmp_path)) as socket:
        assert [frame.get("seq") for frame in await ask(socket, "sync", "sync.done", cursor=1)] == [2, None]
        assert "84" in (await say(socket, "double that"))[-1]["payload"]["text"]


def test_data_from_a_newer_format_is_refused(tmp_path, capsys):
    with closing(sqlite3.connect(tmp_path / "gateway.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert server.main(["--data", str(tmp_path), "--port", "0"]) == 2
    assert "newer format" in capsys.readouterr().err


async def test_only_a_device_that_is_away_gets_a_push(gateway, caplog):
    caplog.set_level(logging.INFO, "gateway")
    async with connected(url := gateway(), device="phone", fcm_token="p1"):
        pass
    async with connected(url, device="tablet", fcm_token="p2") as socket:
        await say(socket, "hello")
    assert ("push to 'phone'" in caplog.text, "tablet" in caplog.text) == (True, False)


async def test_llm_fronts_an_openai_compatible_agent(gateway, serve):
    asked = []

    async def complete(request):
        asked.append((await request.json())["messages"][-1]["content"])
        content = "<think>It is short.</think>One line."
        return web.json_response({"choices": [{"message": {"role": "assistant", "content": content}}]})

    agent = web.Application()
    agent.add_routes([web.post("/v1/chat/completions", complete)])
    async with connected(gateway("--llm", f"{serve(agent)}/v1")) as socket:
        header = {
            "name": "a.txt",
            "mime": "text/plain",
            "size": 4,
            "sha256": hashlib.sha256(b"yak\n").hexdigest(),
        }
        await socket.send_json({"type": "media.upload", "payload": header})
        await socket.send_bytes(b"yak\n")
        media_id = (await until(socket, "media.ack"))[-1]["payload"]["media_id"]
        final = (await say(socket, "read this", media_ids=[media_id]))[-1]["payload"]
    assert (final["text"], final["reasoning"]) == ("One line.", "It is short.")
    assert asked[0].startswith("read this")
    assert asked[0].endswith("yak\n")


async def test_a_job_is_listed_until_it_is_delivered_or_removed(gateway, capsys):
    def run(*words):
        assert cron.main([*words, "--url", url]) == 0
        return capsys.readouterr().out

    async with connected(url := gateway()) as socket:
        later = run("create", "every 2h", "hello", "--name", "later").split()[-1]
        run("create", "0s", "what is 6 times 7", "--name", "sooner")
        assert "42" in (await until(socket, "message"))[-1]["payload"]["text"]
    listing = run("list")
    assert (f"{later} [repeating]" in listing, "sooner" in listing) == (True, False)
    run("remove", later)
    assert run("list") == "No jobs are scheduled.\n"


def test_cron_says_what_went_wrong(gateway, dead_port, capsys):
    url = gateway()
    for words, said in [
        (["list", "--url", url, "--token", "wrong"], "token was not accepted"),
        (["remove", "nothing", "--url", url], "no such job"),
        (["create", "1m", "hi", "--deliver", "nowhere", "--url", url], "no chat nowhere"),
        (["create", "every 0s", "hi", "--url", url], "every"),
        (["list", "--url", f"ws://127.0.0.1:{dead_port}/ws"], "cannot reach"),
        (["list", "--url", "nonsense"], "must look like"),
    ]:
        assert (cron.main(words), said in capsys.readouterr().err) == (1, True)
    with pytest.raises(SystemExit):
        cron.main(["create", "soon", "hi"])
    assert "ISO date" in capsys.readouterr().err


async def test_it_prints_the_address_that_clients_connect_to():
    command = [sys.executable, "-m", "callsheet", "sample", "gateway", "--port", "0", "--token", TOKEN]
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        first, second = [(await asyncio.wait_for(process.stdout.readline(), 60)).split() for _ in range(2)]
        assert first[-1].startswith(b"http://")
        async with connected(second[-1].decode()) as socket:
            assert "42" in (await say(socket, "what is 6 times 7"))[-1]["payload"]["text"]
    finally:
        process.terminate()
        await process.communicate()
