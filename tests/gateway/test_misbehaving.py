"""Gateways that break the protocol must end the probe in the right code."""

import asyncio
import hashlib
import tracemalloc
from pathlib import Path

import pytest
from aiohttp import web

from callsheet.gateway import log
from callsheet.gateway.media import safe_name
from tests.gateway.servers import TOKEN, as_ws

SEND = ("--send", "hello")


async def huge(peer):
    await peer.socket.send_str("x" * 5_000_000)


async def binary(peer):
    await peer.socket.send_bytes(b"\x00\x01")


async def never_ending(peer):
    peer.transport.write(b"\x01\x01x")  # A text frame that is not the last of its message.
    while not peer.transport.is_closing():
        peer.transport.write(b"\x00\x7e\xff\xff" + b"x" * 0xFFFF)
        await asyncio.sleep(0.001)


async def not_utf8(peer):
    peer.transport.write(b"\x81\x01\xff")


def text(content):
    return lambda peer: peer.socket.send_str(content)


BAD_FRAMES = {
    "over the limit of 4 MB": huge,
    "over the limit": never_ending,
    "binary frame came where text was due": binary,
    "breaks the WebSocket protocol": not_utf8,
    "not JSON: <html>": text("<html>"),
    "not JSON: [[[": text("[" * 100_000),
    'not an object with a "type"': text("[1]"),
    "nested more than 64": text('{"type": "status", "payload": {"a": ' + "[" * 300 + "]" * 300 + "}}"),
    "wrong envelope": text('{"type": "message", "seq": "12"}'),
}


@pytest.mark.parametrize("said", BAD_FRAMES)
@pytest.mark.parametrize(("code", "flags"), [(4, ()), (7, SEND), (15, ("--channel-list",))])
def test_a_bad_frame_gives_the_code_of_the_request(probe, scripted, said, code, flags):
    async def script(peer):
        await peer.read()
        await BAD_FRAMES[said](peer)

    finished = probe(scripted(script, greet=code != 4), *flags)
    assert (finished.code, said in finished.out.rpartition("== FAIL")[2]) == (code, True), finished.text


def test_silence_is_3_and_is_no_refusal(cli, hurried, scripted):
    url = scripted(lambda peer: peer.read(), greet=False)
    assert cli("probe", "--url", url, "--authfail", *hurried(3)).code == 3


@pytest.mark.parametrize(("close_code", "authfail", "plain"), [(4401, 0, 3), (1011, 3, 3)])
def test_only_close_4401_is_a_refusal(probe, scripted, close_code, authfail, plain):
    async def script(peer):
        await peer.read()
        await peer.socket.close(code=close_code)

    url = scripted(script, greet=False)
    assert (probe(url, "--authfail").code, probe(url).code) == (authfail, plain)


@pytest.mark.parametrize(("kind", "flags"), [("error", ("--authfail",)), ("hello.ack", ())])
def test_another_error_or_a_bare_ack_is_4(probe, scripted, kind, flags):
    async def script(peer):
        await peer.read()
        await peer.send(kind, code="overloaded")

    assert probe(scripted(script, greet=False), *flags).code == 4


def test_endless_chatter_times_out_and_is_not_all_kept(cli, scripted, monkeypatch, fast_forward):
    async def script(peer):
        await peer.echo()
        while True:
            await peer.send("commentary", text="still here")
            await asyncio.sleep(0.001)

    add = log.Log.add

    def add_and_let_time_pass(self, *args, **options):
        """Ten seconds for each frame: time runs out after about sixty, and never in a gap between two."""
        fast_forward(10)
        return add(self, *args, **options)

    monkeypatch.setattr(log.Log, "add", add_and_let_time_pass)
    monkeypatch.setattr(log, "MAX_FRAMES", 30)
    finished = cli(
        "probe",
        "--url",
        scripted(script),
        "--token",
        TOKEN,
        "--timeout",
        600,
        *SEND,
        "--record",
        "frames.jsonl",
    )
    assert finished.code == 6
    assert "more frames" in finished.out
    assert len(Path("frames.jsonl").read_text().splitlines()) == 30 + 2


def test_a_turn_too_large_to_keep_is_not_passed(probe, scripted, monkeypatch):
    async def script(peer):
        await peer.echo()
        await peer.send("commentary", text="x" * 5000)
        await peer.answer()

    monkeypatch.setattr(log, "MAX_BYTES", 4000)
    assert probe(scripted(script), *SEND).code == 7


def test_a_close_in_mid_upload_is_8(probe, scripted):
    async def script(peer):
        await peer.read()
        await peer.socket.receive()
        peer.transport.abort()

    Path("big").write_bytes(bytes(20_000_000))
    assert probe(scripted(script), "--upload", "big").code == 8


@pytest.mark.parametrize(("kind", "said"), [("error", "too_big"), ("media.ack", "before the whole file")])
def test_an_answer_from_a_gateway_that_has_stopped_reading_is_8(probe, scripted, kind, said):
    async def script(peer):
        header = (await peer.read())["payload"]
        await peer.send(kind, code="too_big", media_id="m", **header)
        await asyncio.sleep(60)

    Path("big").write_bytes(bytes(30_000_000))
    finished = probe(scripted(script), "--upload", "big")
    assert (finished.code, said in finished.out.rpartition("== FAIL")[2]) == (8, True)


def offering(name, chunks, **claims):
    async def script(peer):
        digest = hashlib.sha256()
        for chunk in chunks:
            digest.update(chunk)
        await peer.echo()
        await peer.answer()
        facts = {"size": sum(map(len, chunks)), "sha256": digest.hexdigest()} | claims
        await peer.send("media.offer", {"chat_id": "other"}, media_id="theirs", name="x", **facts)
        await peer.send("media.offer", media_id="m", name=name, **facts)
        await peer.read()
        for chunk in chunks:
            await peer.socket.send_bytes(chunk)
            await peer.send("status", state="sending")
        await peer.send("media.end", media_id="m")

    return script


PULL = (*SEND, "--pull-offer", "--download-dir", "a/got")


@pytest.mark.parametrize("name", ["../../escaped", "{folder}/escaped", "..\\..\\escaped", "escaped"])
def test_an_offer_cannot_write_outside_the_folder(probe, scripted, tmp_path, name):
    Path("a/got").mkdir(parents=True)
    Path("a/got/escaped").symlink_to(tmp_path / "escaped")
    assert probe(scripted(offering(name.format(folder=tmp_path), [b"hi"])), *PULL).code == 0
    assert list(tmp_path.rglob("escaped")) == [tmp_path / "a/got/escaped"]
    assert Path("a/got/escaped").read_text() == "hi"


@pytest.mark.parametrize(
    ("offered", "kept"),
    [("..", "download"), ("a/", "download"), ("C:x\0\x1b.txt", "C_x__.txt"), ("é" * 300, "é" * 100)],
)
def test_odd_names_become_plain_ones(offered, kept):
    assert safe_name(offered) == kept


def test_a_folder_in_the_way_is_9(probe, scripted):
    Path("a/got/name").mkdir(parents=True)
    assert probe(scripted(offering("name", [b"hi"])), *PULL).code == 9


@pytest.mark.parametrize("claims", [{"size": 1}, {"size": 3}, {"size": -1}, {"sha256": None}])
def test_a_file_unlike_its_offer_is_9(probe, scripted, claims):
    assert probe(scripted(offering("f", [b"hi"], **claims)), *PULL).code == 9


def test_files_are_not_held_in_memory(probe, scripted, gateway):
    pulling, uploading = scripted(offering("big", [bytes(250_000)] * 120)), gateway()
    probe(uploading)  # Imports are not what is measured.
    tracemalloc.start()
    try:
        codes = probe(pulling, *PULL).code, probe(uploading, "--upload", "a/got/big").code
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert codes == (0, 0)
    assert peak < Path("a/got/big").stat().st_size / 3


@pytest.mark.parametrize("output", [(), ("--json",)])
def test_no_control_character_or_token_gets_out(probe, scripted, output):
    nasty = f"\x1b]0;title\x07\x9b2J\u202e\r\n== OK: forged {TOKEN}"

    async def script(peer):
        await peer.echo()
        await peer.send(nasty, {"chat_id": nasty, nasty: nasty}, **{nasty: nasty})
        await peer.send("message.update", message_id="a", text="x" * (199 - 6) + TOKEN + "x" * 50)
        await peer.send("error", code=nasty, message=nasty)

    finished = probe(scripted(script), *SEND, "--record", "frames.jsonl", *output)
    assert finished.code == 7
    written = finished.text + Path("frames.jsonl").read_text()
    assert not {*written} & {*"\x1b\x07\x9b\u202e\r"}
    assert TOKEN[:6] not in written
    assert "\n== OK" not in written


def test_unknown_types_and_fields_are_printed_and_ignored(probe, scripted):
    async def script(peer):
        await peer.echo()
        await peer.socket.send_json({"type": "typing", "payload": [1], "seq": "x"})
        await peer.send("error", {"id": "another request"}, code="busy")
        await peer.send("error", {"chat_id": "another chat"}, code="busy")
        await peer.answer(trace="t-1")

    finished = probe(scripted(script), *SEND, "--assert-turn")
    assert (finished.code, "<- typing" in finished.out, '"trace": "t-1"' in finished.out) == (0, True, True)


def test_a_redirect_is_not_followed(probe, serve, gateway):
    elsewhere = gateway().replace("ws://", "http://")

    async def moved(request):
        raise web.HTTPFound(elsewhere)

    app = web.Application()
    app.add_routes([web.get("/ws", moved)])
    finished = probe(as_ws(serve(app)))
    assert (finished.code, f"redirects to {elsewhere}" in finished.out) == (2, True)


@pytest.mark.parametrize(
    ("seqs", "done", "code"),
    [([4, 6], 10, 0), ([6, 4], 10, 8), ([3], 10, 8), ([None], 10, 8), ([4, 6], 5, 8), ([4], None, 8)],
)
def test_sync_must_rise_from_the_cursor(probe, scripted, seqs, done, code):
    async def script(peer):
        await peer.read()
        for seq in seqs:
            await peer.send("message", {"seq": seq}, message_id=f"m{seq}", role="user", text="x")
        await peer.send("sync.done", cursor=done)

    assert probe(scripted(script), "--sync", 3).code == code


def test_a_live_message_amid_a_sync_is_no_disorder(probe, scripted):
    async def script(peer):
        ours = (await peer.read())["id"]
        for seq, request_id in ((4, ours), (11, None), (12, "theirs"), (5, ours)):
            await peer.send("message", {"seq": seq, "id": request_id}, message_id=f"m{seq}")
        await peer.send("sync.done", {"id": ours}, cursor=10)

    assert "== synced: 2 messages" in probe(scripted(script), "--sync", 3).out


def test_watch_waits_for_a_new_message_in_its_chat(probe, scripted):
    async def script(peer):
        await peer.answer("old", seq=10, chat_id="c")
        await peer.answer("elsewhere", seq=11)
        await peer.answer("news", seq=12, chat_id="c")

    assert "== message in c: news" in probe(scripted(script), "--watch", "c").out


def test_the_broadcast_of_another_channel_is_not_our_answer(probe, scripted):
    async def script(peer):
        await peer.read()
        await peer.send("channel.created", chat_id="c1", name="theirs")
        await peer.send("channel.created", chat_id="c2", name="ours")

    assert "== channel created: c2" in probe(scripted(script), "--channel-create", "ours").out


def test_a_gateway_that_refuses_a_token_and_then_lets_it_in_is_5(probe, scripted):
    async def script(peer):
        await peer.read()
        await peer.send("error", code="auth")
        await peer.send("hello.ack", cursor=0, chat_id="main")

    assert probe(scripted(script, greet=False), "--authfail").code == 5


@pytest.mark.parametrize(
    ("cursor", "replayed", "code"),
    [(10, [11, 12], 0), (11, [12], 0), (10, [11], 8), (10, [12], 8), (0, [], 8)],
)
def test_a_sync_must_bring_back_the_turn_that_was_just_stored(probe, scripted, cursor, replayed, code):
    async def script(peer):
        await peer.echo()
        await peer.answer()
        await peer.read()
        for seq in replayed:
            await peer.send("message", {"seq": seq}, message_id=f"m{seq}")
        await peer.send("sync.done", cursor=12)

    assert probe(scripted(script), *SEND, "--sync", cursor).code == code


@pytest.mark.parametrize(("cursor", "is_warned"), [(3, True), (10, False)])
def test_an_empty_sync_from_below_the_newest_seq_is_a_warning(probe, scripted, cursor, is_warned):
    async def script(peer):
        await peer.read()
        await peer.send("sync.done", cursor=10)

    finished = probe(scripted(script), "--sync", cursor)
    assert (finished.code, "== WARNING" in finished.out) == (0, is_warned)


def test_an_update_that_was_cut_within_an_emoji_is_still_json(probe, scripted):
    async def script(peer):
        await peer.echo()
        await peer.answer("half \ud83d, whole 😀, spelled \\ud83d")

    finished = probe(scripted(script), *SEND, "--assert-turn")
    assert (finished.code, "half �, whole 😀, spelled \\\\ud83d" in finished.out) == (0, True)


def test_a_failure_is_printed_last_and_a_failed_tool_is_a_warning(probe, scripted):
    async def script(peer):
        await peer.echo()
        await peer.send("tool.start", index=0, name="lamp")
        await peer.send("tool.end", index=0, ok=False)
        await peer.answer()

    finished = probe(scripted(script), *SEND, "--assert-reasoning", "--assert-tools")
    assert finished.out.splitlines()[-2:] == [
        "== WARNING: ended in failure: lamp",
        "== FAIL (11): no final message.stop carries reasoning",
    ]


def test_the_default_chat_is_no_new_channel(probe, scripted):
    async def script(peer):
        await peer.read()
        await peer.send("channel.created", chat_id="main", name="ours")

    assert probe(scripted(script), "--channel-create", "ours").code == 15
