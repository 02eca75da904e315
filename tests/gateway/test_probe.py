import json
from pathlib import Path

import pytest

from callsheet_sample.gateway import cron
from tests.gateway.servers import TOKEN

SUM = ("--send", "what is 6 times 7")
EXPORT = ("--send", "send me this conversation", "--pull-offer")
EVERY_ASSERTION = [
    f"--assert-{n}" for n in ("turn", "reasoning", "tools", "commentary", "read-receipt", "status")
]


def created(finished):
    return finished.out.split("== channel created: ")[1].split()[0]


@pytest.mark.parametrize(
    ("code", "fault", "flags"),
    [
        (3, "drops-hello", ()),
        (4, "status-first", ()),
        (5, "any-token", ("--authfail",)),
        (6, "never-finishes", SUM),
        (7, "drops-turn", SUM),
        (7, "crashes", SUM),
        (8, "damages-upload", ("--upload", __file__)),
        (8, "repeats-sync", (*SUM, "--sync", 0)),
        (8, "refuses-push", ("--fcm-token", "push-token", "--fcm-reg")),
        (9, "damages-download", EXPORT),
        (10, "no-updates", (*SUM, *EVERY_ASSERTION)),
        (11, "no-reasoning", (*SUM, *EVERY_ASSERTION)),
        (12, "no-tool-end", (*SUM, *EVERY_ASSERTION)),
        (13, "no-commentary", (*SUM, *EVERY_ASSERTION)),
        (14, "empty-search", (*SUM, "--search", "times")),
        (15, "refuses-create", ("--channel-create", "notes")),
        (16, "refuses-delete", ("--channel-delete", "CHANNEL")),
        (17, "loses-jobs", ("--watch", "CHANNEL")),
        (18, "early-receipt", (*SUM, *EVERY_ASSERTION)),
        (19, "empty-status", (*SUM, *EVERY_ASSERTION)),
    ],
)
def test_each_fault_gives_its_code_live_and_replayed_where_a_sound_gateway_gives_0(
    gateway, probe, cli, hurried, code, fault, flags
):
    def run(url, *more):
        chat_id = created(probe(url, "--channel-create", "notes")) if "CHANNEL" in flags else None
        if "--watch" in flags:
            job = ["create", "every 1s", "hello", "--deliver", chat_id, "--url", url]
            assert cron.main(job) == 0
        given = [chat_id if flag == "CHANNEL" else flag for flag in flags]
        return cli("probe", "--url", url, "--token", TOKEN, "--record", "frames.jsonl", *given, *more)

    broken = run(gateway("--fault", fault), *(hurried(code) if code in (6, 17) else ()))
    assert (broken.code, broken.out.count("== FAIL")) == (code, 1), broken.text
    replayed = cli("probe", "--replay", "frames.jsonl")
    assert (replayed.code, replayed.out.count(f"== FAIL ({code})")) == (code, 1)

    assert run(gateway()).code == 0
    assert cli("probe", "--replay", "frames.jsonl").code == 0


def test_no_connection_is_2(probe, dead_port, gateway):
    refused = probe(f"ws://127.0.0.1:{dead_port}/ws")
    assert (refused.code, "connection refused" in refused.out) == (2, True)
    wrong_path = probe(gateway() + "/elsewhere")
    assert (wrong_path.code, "HTTP 404" in wrong_path.out) == (2, True)


def test_a_wrong_token_is_4_with_a_hint(cli, gateway):
    finished = cli("probe", "--url", gateway(), "--token", "not-the-token")
    assert finished.code == 4
    assert "== hint: check --token or ANDROID_TOKEN" in finished.out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        *[((flag,), "needs --send") for flag in EVERY_ASSERTION[:-1]],
        (("--pull-offer",), "needs --send"),
        (("--fcm-reg",), "needs --fcm-token"),
        (("--download-dir", "x"), "needs --pull-offer"),
        (("--scope", "chat"), "needs --search"),
        (("--authfail", *SUM), "cannot go with --authfail"),
        (("--authfail", "--assert-status"), "cannot go with --authfail"),
        (("--replay", "x", *SUM), "cannot go with --replay"),
        (("--send", " "), "--send is empty"),
        (("--send", "caf\udce9"), "not UTF-8"),
        (("--send", "-h"), "needs a value"),
        (("--sync=-1",), "0 or more"),
        (("--timeout", "nan"), "above 0"),
        (("--url", "http://127.0.0.1/ws"), "not a valid address"),
        (("--upload", "missing.png"), "no such file"),
        (("--upload", "."), "no such file"),
        (("--upload", "file", "--record", "file"), "would overwrite"),
        (("--record", "file/frames.jsonl"), "cannot write"),
        ((*EXPORT, "--download-dir", "file"), "cannot make this folder"),
        (("--sned", "x"), "--sned"),
    ],
)
def test_bad_usage_is_64(cli, monkeypatch, dead_port, flags, said):
    monkeypatch.setenv("ANDROID_TOKEN", TOKEN)
    Path("callsheet.toml").write_text(f'[gateway]\nurl = "ws://127.0.0.1:{dead_port}/ws"')
    Path("file").write_text("kept")
    finished = cli("probe", *flags)
    assert (finished.code, said in finished.err) == (64, True), finished.text
    assert Path("file").read_text() == "kept"


def test_a_failed_assertion_marks_the_frame_at_fault(probe, gateway):
    lines = probe(gateway("--fault", "no-tool-end"), *SUM, "--assert-tools").out.splitlines()
    (marked,) = [index for index, line in enumerate(lines) if line.startswith(">>")]
    assert "<- tool.start" in lines[marked]
    assert "^ no tool.end with its index" in lines[marked + 1]
    assert "-> message.send" in lines[lines.index("== the turn's frames:") + 1]


def test_all_failures_are_printed_and_the_lowest_code_is_returned(probe, gateway):
    url = gateway("--fault", "empty-status")
    finished = probe(url, "--send", "hello", *EVERY_ASSERTION, "--search", "zebra")
    failures = [line.split(":")[0] for line in finished.out.splitlines() if line.startswith("== FAIL")]
    assert sorted(failures) == ["== FAIL (12)", "== FAIL (13)", "== FAIL (14)", "== FAIL (19)"]
    assert finished.code == 12


def test_an_older_gateway_skips_unless_strict(probe, gateway):
    url, both = gateway("--legacy"), ("--assert-read-receipt", "--assert-status")
    lenient = probe(url, *SUM, *both)
    assert (lenient.code, lenient.out.count("== SKIP: ")) == (0, 2)
    assert probe(url, *SUM, *both, "--strict").code == 18
    assert probe(url, *SUM, "--assert-status", "--strict").code == 19
    Path("callsheet.toml").write_text('[gateway]\nexpects = ["status"]')
    assert probe(url, *SUM, *both).code == 19


def test_status_alone_listens(probe, scripted, monkeypatch):
    async def script(peer):
        await peer.read()
        peer.transport.write(b"".join(bytes([0x81, len(each)]) + each for each in frames))

    # In one write, so that the status is there as soon as the ack is.
    frames = [b'{"type": "hello.ack", "payload": {"cursor": 0, "chat_id": "main"}}', b'{"type": "status"}']
    monkeypatch.setattr("callsheet.gateway.probe.STATUS_SECONDS", 0.1)
    assert probe(scripted(script, greet=False), "--assert-status").code == 19


def test_json_keeps_standard_output_for_frames(probe, gateway):
    finished = probe(gateway(), *SUM, "--json", "--fcm-token", "abc")
    lines = [json.loads(line) for line in finished.out.splitlines()]
    assert lines[0]["frame"]["payload"] == {"token": "***", "device": "callsheet-probe", "fcm_token": "***"}
    assert (lines[-1]["direction"], lines[-1]["frame"]["type"]) == ("received", "message.stop")
    assert all(line.startswith("== ") for line in finished.err.splitlines())
    assert all(name in finished.err for name in ("first frame", "first text", "final"))


def test_channels_and_scoped_search(probe, gateway):
    url = gateway()
    chat_id = created(probe(url, "--channel-create", "my notes"))
    assert f"== channel: {chat_id} my notes" in probe(url, "--channel-list").out
    assert (
        probe(url, "--send", "hello zebra", "--chat-id", chat_id, "--search", "zebra", "--scope", "chat").code
        == 0
    )
    assert probe(url, "--search", "zebra", "--scope", "chat").code == 14
    assert probe(url, "--search", "zebra").code == 0
    assert "== 1 channel\n" in probe(url, "--channel-delete", chat_id, "--channel-list").out
    assert probe(url, "--search", "zebra").code == 14
    assert probe(url, "--send", "hello", "--chat-id", chat_id).code == 7


@pytest.mark.parametrize("lines", [0, 100_000])
def test_an_upload_is_attached_to_the_turn(probe, gateway, lines):
    Path("notes.txt").write_text("a\n" * lines)
    finished = probe(gateway(), "--upload", "notes.txt", "--send", "what is this")
    assert finished.code == 0
    assert f"notes.txt has {2 * lines} bytes in {lines} lines." in finished.out


def test_a_pulled_file_is_kept_only_when_whole(probe, gateway):
    assert probe(gateway("--fault", "damages-download"), *EXPORT, "--download-dir", "got").code == 9
    assert not list(Path("got").iterdir())
    assert probe(gateway(), *EXPORT, "--download-dir", "got").code == 0
    assert Path("got/conversation.txt").read_text().startswith("user: send me this conversation\n")


def test_no_offer_is_9(probe, gateway):
    assert probe(gateway(), *SUM, "--pull-offer", "--offer-grace", 0.1).code == 9


def test_watch_does_not_take_our_own_turn_for_news(cli, gateway, hurried):
    flags = ("--url", gateway(), "--token", TOKEN, *hurried(17), "--send", "hello", "--watch", "main")
    assert cli("probe", *flags).code == 17


def test_the_listing_tells_an_old_answer_from_the_turns_own_frames(probe, gateway):
    probe(url := gateway("--fault", "resends-answer"), *SUM)
    finished = probe(url, "--send", "hello", "--assert-tools")
    (foreign,) = [line for line in finished.out.splitlines() if line.endswith("(not of this turn)")]
    assert "is 42" in foreign
