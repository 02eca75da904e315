from pathlib import Path

import pytest

SUM = ("--send", "what is 6 times 7")
FILE = Path("frames.jsonl")


def test_a_recording_can_be_judged_by_other_assertions(probe, gateway, cli):
    assert probe(gateway("--fault", "no-reasoning"), *SUM, "--assert-turn", "--record", FILE).code == 0
    assert cli("probe", "--replay", FILE).code == 0
    assert cli("probe", "--replay", FILE, "--assert-tools", "--assert-reasoning").code == 11


@pytest.mark.parametrize(("removed", "code"), [("tool.end", 12), ("message.stop", 7)])
def test_the_verdict_comes_from_the_frames(probe, gateway, cli, removed, code):
    probe(gateway(), *SUM, "--assert-tools", "--record", FILE)
    FILE.write_text("".join(line for line in FILE.read_text().splitlines(True) if removed not in line))
    assert cli("probe", "--replay", FILE).code == code


def test_a_recording_saved_on_windows_reads_the_same(probe, gateway, cli):
    probe(gateway(), *SUM, "--assert-turn", "--record", FILE)
    clean = cli("probe", "--replay", FILE)
    FILE.write_bytes(b"\xef\xbb\xbf" + FILE.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert cli("probe", "--replay", FILE) == clean


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: [], "is empty"),
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: lines[:1], "cut short"),
        (lambda lines: lines[1:], "frames.jsonl:1: error: not a line of a recording"),
        (lambda lines: [lines[0], lines[-1]], "holds no frame"),
        (lambda lines: lines + lines, "a file holds one recording"),
        (lambda lines: ['{"format_version": 2}', *lines[1:]], "newer format"),
        (lambda lines: [lines[0], '{"direction": "sent", "frame": 3}', *lines[1:]], ":2: error: this frame"),
        (lambda lines: lines, "needs a recording that was made with --send"),
    ],
)
def test_a_bad_recording_is_64(probe, scripted, cli, change, said):
    probe(scripted(lambda peer: peer.read()), "--record", FILE)
    FILE.write_text("\n".join(change(FILE.read_text().splitlines())))
    finished = cli("probe", "--replay", FILE, "--assert-turn")
    assert (finished.code, said in finished.err) == (64, True), finished.text
