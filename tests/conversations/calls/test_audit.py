"""`callsheet audit` on the results of real calls."""

import json
from pathlib import Path

import yaml

from benchmarks.servers.scripted_agent import Reply
from tests.conversations.audit.auditing import audit_file
from tests.conversations.calls.test_turn_taking import ASK, BARGE_IN, FORECAST, HELLO, MM_HM, SUNNY, TIMER

OF_A_CALL = ("slow-answer", "slow-stop", "no-greeting", "unwanted-hang-up")
WEATHER = ("get_weather", {"city": "Boston"}, "sunny")


def edit_last_turn(edit):
    results = json.loads(Path("out.json").read_text())
    edit(results["test_results"][0]["detail"]["attempts"][0]["transcript"]["turns"][-1])
    Path("out.json").write_text(json.dumps(results))


def test_the_faults_of_a_call_are_found_and_the_suggestions_catch_them(phone, cli):
    replies = Reply(FORECAST, call=WEATHER), TIMER
    assert phone(BARGE_IN + "}", *replies, greeting=HELLO).verdict == "pass"
    audited = audit_file(cli)
    assert [audited.count(each) for each in OF_A_CALL] == [(0, 2), (0, 1), (0, 1), (0, 1)]
    assert "wait: 3" in audited.of("no-greeting").shared("note")
    assert audited.of("unwanted-hang-up").shared("needs_run")
    # It repeats the call of the turn before, which fails after an interruption for another reason.
    assert (1, "also calls get_weather") in [
        (each["turn"], each["change"]) for each in audited.data["survivors"]
    ]

    turns = yaml.safe_load(phone.suite)["cases"][0]["turns"]
    for each in audited.without("no-greeting").data["survivors"]:
        turns[each["turn"]] |= yaml.safe_load(each["fix"])
    assert [turns[1][key] for key in ("within", "stops_within", "hangs_up")] == [2, 0.8, False]
    mended = json.dumps([{"wait": 3, "reply": {"contains": "kitchen"}}, *turns])[1:-1]
    assert phone(mended, *replies, greeting=HELLO).verdict == "pass"
    assert [audit_file(cli).count(each) for each in OF_A_CALL] == [(2, 2), (1, 1), (1, 1), (1, 1)]


def test_a_dropped_call_is_not_caught_by_the_silence_that_its_tool_excused(phone, cli):
    assert phone(ASK + ", reply: {contains: sunny}}", Reply(SUNNY, call=WEATHER)).verdict == "pass"

    def slow_tool(turn):
        live, result = turn["live"], next(each for each in turn["events"] if each["type"] == "tool_result")
        live["spans"].append(["assistant", live["end"] + 4, live["end"] + 5])
        result["at"] = live["end"] + 4
        live["end"] += 7

    edit_last_turn(slow_tool)
    assert audit_file(cli).count("dropped-call") == (0, 1)


def test_a_busy_machine_changes_no_score(phone, cli):
    phone(ASK + ", within: 3, reply: {contains: sunny}}", Reply(SUNNY), protocol="twilio")
    quiet = audit_file(cli)
    assert (quiet.count("wrong-answer"), quiet.count("slow-answer")) == ((1, 1), (1, 1))
    edit_last_turn(lambda turn: turn["live"].update(load=9, lateness=0.2))
    assert audit_file(cli).data["mutations"] == quiet.data["mutations"]


def test_mm_hm_gets_only_the_faults_that_a_suite_could_let_through(phone, cli):
    assert phone(MM_HM, Reply(FORECAST, call=WEATHER), least_speech=1).verdict == "pass"
    audited = audit_file(cli)
    assert [each["mutation"] for each in audited.data["survivors"] if each["turn"]] == ["unwanted-hang-up"]
    assert (audited.count("slow-stop"), audited.count("slow-answer")) == ((0, 0), (0, 1))
