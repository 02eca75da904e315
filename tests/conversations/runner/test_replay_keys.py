"""Each suite key is changed in turn. A replay must go stale exactly when the key is sent."""

import json
from pathlib import Path

import pytest

from callsheet.conversations.suites.key import Role
from callsheet.conversations.suites.keys import KEYS
from tests.conversations.voice.sounds import encoded, tone
from tests.scripted import call, run_suite

TOOLS = [{"name": name, "parameters": {"properties": {"level": {}}}} for name in ("lamp", "fan")]
TURN = {"utterance": "lamp on", "tool": "lamp"}

# Each change gives keys for the suite and keys for its one case. None removes a key.
SENT = {
    "timezone": ({"timezone": "Asia/Tokyo"}, {}),
    "now": ({"now": "2026-03-08T09:30"}, {}),
    "language": ({"language": "de"}, {}),
    "execute": ({"execute": "python:world"}, {}),
    "hooks": ({"hooks": "python:world"}, {}),
    "tools": ({"tools": TOOLS[:1]}, {}),
    "system": ({"system": "Be brief."}, {}),
    "context": ({"context": {"room": "hall"}}, {}),
    "results": ({"results": {"lamp": "lit"}}, {}),
    "until": ({"until": "first_response"}, {}),
    "history": ({}, {"history": [{"user": "hello"}]}),
    "given": ({}, {"given": {"lamp": "off"}}),
    "turns": ({}, {"utterance": None, "tool": None, "turns": [TURN, TURN]}),
    "utterance": ({}, {"utterance": "lamp off"}),
    "audio": ({}, {"audio": "lamp.wav"}),
    "new_conversation": ({}, {"new_conversation": True}),
    "wait": ({}, {"utterance": None, "wait": 5}),
    "press": ({}, {"utterance": None, "press": "1#"}),
    "user": ({}, {"user": {"facts": {"room": "hall"}}}),
    "solution": ({"execute": "python:a", "hooks": "python:a"}, {"user": {}, "solution": [{"tool": "lamp"}]}),
    "result": ({}, {"result": "lit"}),
    "error": ({}, {"error": "no power"}),
}
NOT_SENT = {
    "format_version": ({"format_version": 1}, {}),
    "$schema": ({"$schema": "suite.schema.json"}, {}),
    "description": ({}, {"description": "the hall lamp"}),
    "category": ({}, {"category": "lights"}),
    "critical": ({}, {"critical": True}),
    "skip": ({}, {"skip": "no lamp yet"}),
    "xfail": ({}, {"xfail": "no lamp yet"}),
    "tool": ({}, {"tool": "fan"}),
    "args": ({}, {"args": {"level": 5}}),
    "raises": ({}, {"raises": True}),
    "calls": ({}, {"tool": None, "calls": [{"tool": "lamp"}, {"tool": "fan"}]}),
    "ordered": ({}, {"ordered": True}),
    "extra_calls": ({}, {"extra_calls": True}),
    "extra_args": ({}, {"extra_args": False}),
    "never": ({}, {"never": "fan"}),
    "asks": ({}, {"asks": False}),
    "silent": ({}, {"silent": True}),
    "reply": ({}, {"reply": {"contains": "lit"}}),
    "either": ({}, {"either": [{"reply": "Done."}, {"asks": True}]}),
    "judge": ({}, {"judge": "It is polite."}),
    "state": ({}, {"state": "unchanged"}),
    "returns": ({}, {"returns": "lit"}),
    "says": ({}, {"says": {"contains": "lit"}}),
    "extra_changes": ({}, {"extra_changes": False}),
    "never_says": ({"never_says": "sorry"}, {}),
    "only_after": ({"only_after": {"fan": "lamp"}}, {}),
    "max_rounds": ({"max_rounds": 3}, {}),
    "hangs_up": ({}, {"hangs_up": False}),
    "allow": ({"allow": "fan"}, {}),
    "within": ({}, {"within": 30}),
    "token_budget": ({"token_budget": 500}, {}),
    "repeat": ({}, {"repeat": 1}),
    "min_pass_rate": ({}, {"min_pass_rate": 80}),
}
# These need a turn before them, so tests/conversations/calls changes them in a saved call.
AFTER_A_REPLY = {"interrupt", "stops_within", "keeps_talking"}
NAMES_A_CASE = {"id", "cases"}  # Another id is another case, which the saved run does not hold.


def suite_with(top, case):
    case = {key: value for key, value in ({"id": "lamp", **TURN} | case).items() if value is not None}
    return json.dumps({"tools": TOOLS, "until": "turn_end", **top, "cases": [case]})


def test_every_key_is_changed_here_and_the_table_agrees():
    assert SENT.keys() | NOT_SENT.keys() | AFTER_A_REPLY | NAMES_A_CASE == KEYS.keys()
    assert SENT.keys() | {"interrupt"} == {name for name, key in KEYS.items() if key.role is Role.SENT}


@pytest.mark.parametrize("key", SENT | NOT_SENT)
def test_a_replay_goes_stale_exactly_for_keys_that_are_sent(cli, model, key):
    Path("lamp.wav").write_bytes(encoded(tone(0.2)))
    live = run_suite(cli, suite_with({}, {}), "--target", model(call("lamp"), "Done.").target)
    assert live.verdict == "pass"
    changed = suite_with(*(SENT | NOT_SENT)[key])
    replayed = run_suite(cli, changed, "--replay", "out.json", output="again.json")
    assert ("stale-replay" in [each["rule"] for each in replayed.findings]) == (key in SENT), replayed.text
