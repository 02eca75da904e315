"""What a user of Jarvis's end-to-end scripts types and reads still works."""

import json

import pytest
from aiohttp import web

from tests.conversations.targets.command_center import DONE, calling, scripted_center
from tests.scripted import run_suite

SUITE = """
    - {utterance: one, tool: add, category: sums}
    - {utterance: two, tool: drop, category: lists}
    - {utterance: three, tool: null, category: sums}
"""


@pytest.mark.parametrize(
    ("flags", "listed"),
    [
        ([], ["one", "two", "three"]),
        (["--test-indices", "0", "2"], ["one", "three"]),
        (["--category", "lists"], ["two"]),
        (["--category", "sums", "--test-indices", "1", "2"], ["three"]),
    ],
)
def test_the_scripts_long_flags_list_and_choose(cli, flags, listed):
    ran = run_suite(cli, SUITE, "--list-tests", *flags)
    assert (ran.code, [each for each in ("one", "two", "three") if each in ran.text]) == (0, listed)


def test_the_response_is_kept_in_the_command_centers_shape(cli, serve, monkeypatch):
    monkeypatch.setenv("JARVIS_NODE_KEY", "key-of-the-node")
    asking = {"question": "Which list?", "options": ["work", "key-of-the-node"]}
    replies = calling("add", n=2), {"stop_reason": "validation_required", "validation_request": asking}
    target, _ = scripted_center(serve, *replies, web.Response(status=500))
    ran = run_suite(cli, SUITE, "--target", target, "-j", "1")
    called, asked, broken = (each["full_response"] for each in ran.entries)
    (call,) = called["tool_calls"]
    assert (called["stop_reason"], call["id"], call["function"]["name"]) == ("tool_calls", "c1", "add")
    assert json.loads(call["function"]["arguments"]) == {"n": 2}
    assert called["request_information"] == {
        "voice_command": "one",
        "conversation_id": ran.entries[0]["conversation_id"],
    }
    assert (asked["stop_reason"], asked["tool_calls"], broken) == ("validation_required", None, None)
    assert asked["validation_request"] == {"question": "Which list?", "options": ["work", "***"]}
    assert [each["actual_response"] for each in ran.results["failed_test_details"]] == [asked, None]


def test_it_is_the_response_that_holds_the_entrys_call(cli, serve):
    target, _ = scripted_center(serve, calling("add"), DONE, DONE)
    suite = "- {utterance: one, tool: add, reply: Done.}\n- {utterance: two, tool: null}"
    called, said = (
        each["full_response"] for each in run_suite(cli, suite, "--target", target, "-j", "1").entries
    )
    assert (called["stop_reason"], called["assistant_message"]) == ("tool_calls", None)
    assert (said["stop_reason"], said["assistant_message"]) == ("complete", "Done.")
