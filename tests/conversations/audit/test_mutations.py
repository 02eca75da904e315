import json
from pathlib import Path

import pytest

from tests.conversations.audit.auditing import (
    TOOLS,
    after_pasting,
    after_two_rounds,
    audit_cases,
    audit_file,
    by_utterance,
    suite_of,
)
from tests.scripted import call, calls, run_suite

TIMER = call("set_timer", seconds=300)
WEATHER = call("weather", city="Oslo")
NAMES_TIMER = {"tool": "set_timer", "args": {"seconds": 300}}
FORECAST = {"tool": "weather", "args": {"city": "Oslo"}, "result": {"sky": "foggy", "unit": "celsius"}}
# Nearly every case here misses these. They, and the keys that catch them, have their own tests.
ELSEWHERE = ("forbidden-words", "later-call", "opposite-reply", "closing-offer")
ARGUMENTS = ["missing-argument", "wrong-argument"]

HOLES = {
    "names only": ({"tool": "set_timer"}, [TIMER], ARGUMENTS, {"args": {"seconds": 300}}),
    "one argument of two": (
        NAMES_TIMER,
        [call("set_timer", seconds=300, label="no")],
        ARGUMENTS,
        {"args": {"seconds": 300, "label": "no"}},
    ),
    "a pattern that takes anything": (
        {"tool": "weather", "args": {"city": {"regex": "."}}},
        [WEATHER],
        ["wrong-argument"],
        {"args": {"city": "Oslo"}},
    ),
    "a loose optional": (
        {"tool": "weather", "args": {"city": {"optional": {"not": "Rome"}}}},
        [WEATHER],
        ["wrong-argument"],
        {"args": {"city": {"optional": "Oslo"}}},
    ),
    "one item of a list": (
        {"tool": "order", "args": {"items": {"contains": "milk"}}},
        [call("order", items=["milk", "eggs"])],
        ["wrong-argument"],
        {"args": {"items": ["milk", "eggs"]}},
    ),
    "an object, a flag and nothing": (
        {"tool": "order"},
        [call("order", address={"in": "Oslo"}, rush=False, items=[])],
        ["missing-argument"] * 2 + ["wrong-argument"] * 3,
        {"args": {"address": {"equals": {"in": "Oslo"}}, "rush": False, "items": []}},
    ),
    "the reply only": (
        {"reply": {"contains": "set"}},
        [TIMER, "It is set."],
        ["dropped-call", "missing-argument", "surplus-call", "wrong-argument", "wrong-tool"],
        NAMES_TIMER | {"reply": {"contains": "is set"}},
    ),
    "a call that is only a warning": (
        {"reply": {"contains": "hello"}},
        ["Hello."],
        ["surplus-call"],
        {"tool": None},
    ),
    "allowed calls, and no word on others": (
        {"allow": "weather", "reply": {"contains": "fine"}},
        [WEATHER, "Fine."],
        ["surplus-call", "wrong-tool"],
        {"tool": None},
    ),
    "a number in the reply": (
        NAMES_TIMER | {"reply": {"contains": "timer"}},
        [TIMER, "Timer set for 5 minutes."],
        ["wrong-number"],
        {"reply": {"contains": [5, "Timer set"]}},
    ),
    "numbers of every shape": (
        {"tool": None},
        ["1. At 7:30 on 2026-01-05 it is -4, with 5,280 mp3 files and Five more."],
        ["wrong-number"] * 4,
        {"reply": {"contains": ["7:30", "5,280", "five", "is -4"]}, "until": "first_response"},
    ),
    "words that the user said": (
        FORECAST | {"reply": {"contains": ["Oslo", "celsius"]}},
        [WEATHER, "Oslo is foggy, in celsius."],
        ["ignored-result"],
        {"reply": {"contains": ["Oslo", "celsius", "is foggy"]}},
    ),
    "a result in other words": (
        FORECAST,
        [WEATHER, "It is misty."],
        ["ignored-result"],
        {"reply": {"contains": "is misty"}},
    ),
    "an error": (
        NAMES_TIMER | {"error": "no timers left"},
        [TIMER, "Sorry: no timers left."],
        ["ignored-error"],
        {"reply": {"contains": "no timers left"}},
    ),
    "a refusal": (
        {"tool": None, "never": "order"},
        ["I cannot order that."],
        ["wrong-answer"],
        {"reply": {"contains": "cannot"}},
    ),
    "a reply with no words": (
        {"tool": None, "until": "turn_end"},
        ["👍"],
        ["wrong-answer"],
        {"reply": {"equals": "👍"}},
    ),
    "several calls, with their results kept": (
        {"calls": [{"tool": "set_timer", "result": "ok"}, {"tool": "weather", "args": {"city": "Oslo"}}]},
        [calls(TIMER, WEATHER), "Okay."],
        ARGUMENTS,
        {"calls": [NAMES_TIMER | {"result": "ok"}, {"tool": "weather", "args": {"city": "Oslo"}}]},
    ),
    "inside an alternative": (
        {"either": [{"asks": True}, {"tool": "set_timer"}]},
        [TIMER, "Okay."],
        ARGUMENTS,
        {"either": [{"asks": True}, NAMES_TIMER]},
    ),
}


@pytest.mark.parametrize(("case", "responses", "missed", "fix"), HOLES.values(), ids=HOLES)
def test_a_hole_is_found_and_its_suggestion_closes_it(cli, audit, case, responses, missed, fix):
    audited = audit(case, *responses)
    keys = {
        name: value for name, value in audited.fix.items() if name != "never_says" and value != "turn_end"
    }
    assert (audited.without(*ELSEWHERE).missed, keys) == (missed, fix)
    mended = after_two_rounds(cli, audited)
    assert (mended.missed, mended.data["score"]) == ([], 100)


APART = {
    "alternative": ({"either": [NAMES_TIMER, {"tool": "cancel_timer"}]}, [TIMER, "Set."]),
    "allowed: tool": (NAMES_TIMER | {"allow": "weather"}, [calls(WEATHER, TIMER), "Set."]),
    "allowed: extra": (NAMES_TIMER | {"extra_calls": True}, [calls(TIMER, TIMER), "Set."]),
    "admitted: range": ({"tool": "set_timer", "args": {"seconds": {"between": [290, 310]}}}, [TIMER]),
    "admitted: every option": (
        {"tool": "weather", "args": {"unit": {"in": ["c", "f", "k"]}}},
        [call("weather", unit="c")],
    ),
    "admitted: reply": ({"tool": None, "reply": {"between": [20, 30]}}, ["About 25."]),
    "optional": ({"tool": "set_timer", "args": {"seconds": {"optional": 300}}}, [TIMER]),
}


@pytest.mark.parametrize("name", APART)
def test_what_leaves_the_behaviour_right_is_counted_apart(audit, name):
    case, responses = APART[name]
    audited = audit(case, *responses)
    assert list(audited.data["set_apart"]) == [name.partition(":")[0]]
    assert audited.without(*ELSEWHERE).missed == []


def test_a_range_is_tried_beyond_its_ends_too(audit):
    data = audit({"tool": "set_timer", "args": {"seconds": {"between": [290, 310]}}}, TIMER).data
    assert data["mutations"]["wrong-argument"] == {"caught": 1, "total": 1}


def test_defaults_and_unknown_arguments_may_be_dropped(audit):
    assert audit({"tool": "weather"}, call("weather", days=1, mood="good")).without(*ELSEWHERE).missed == [
        "wrong-argument"
    ]


@pytest.mark.parametrize("until", ["first_response", "turn_end"])
@pytest.mark.parametrize("tools", [TOOLS, TOOLS[:1], []], ids=["tools", "one tool", "no tools"])
def test_a_case_that_checks_nothing_catches_nothing(cli, audit, until, tools):
    audited = audit({"within": 60, "until": until}, TIMER, "Set for 5 minutes.", tools=tools)
    assert (audited.data["caught"], audited.data["score"]) == (0, 0)
    assert {"dropped-call", "surplus-call"} <= set(audited.missed)
    assert ("wrong-tool" in audited.missed) == (len(tools) != 1)
    assert after_two_rounds(cli, audited).data["score"] == 100


def test_a_judge_is_neither_credited_nor_blamed(cli, model):
    judge = model('{"holds": true, "pass": true, "verdict": "pass", "reason": "fine"}')
    case = {"utterance": "do it", "tool": "set_timer", "judge": "it confirms"}
    target = model(TIMER, "Set for 5 minutes.").target
    assert run_suite(cli, suite_of([case]), "--target", target, "--judge", judge.target).outcomes == ["pass"]
    audited = audit_file(cli)
    assert (audited.data["set_apart"], audited.missed) == ({"judge": 3}, ARGUMENTS)
    assert "wrong-number" not in audited.data["mutations"]
    assert audited.fix == {"args": {"seconds": 300}}
    assert len(judge.requests) == 1


def test_what_might_change_a_checked_state_is_left_to_a_live_run(audit, module):
    world = """
        timer = {"running": False}
        def state(context): return dict(timer)
        def set_timer(seconds): timer["running"] = True
    """
    module("world", world)
    audited = audit({"state": {"running": True}}, TIMER, "Set.", hooks="python:world", execute="python:world")
    assert (audited.data["set_apart"], audited.without(*ELSEWHERE).missed) == (
        {"state": 5},
        ["surplus-call", "unasked-change"],
    )


def test_hidden_calls_leave_only_the_reply_to_break(cli, module):
    module("bot", "def respond(messages): return 'You have 3 orders.'")
    audited = audit_cases(cli, "python:bot:respond", [{"utterance": "hi", "reply": {"contains": "orders"}}])
    assert list(audited.data["mutations"]) == ["wrong-number", "wrong-answer"]
    assert audited.fix == {"reply": {"contains": ["orders", 3]}}


def test_a_question_that_the_next_turn_answers_must_be_asked(cli, model):
    turns = [{"utterance": "timer", "tool": None}, {"utterance": "five minutes", **NAMES_TIMER}]
    audited = audit_cases(cli, model("How long?", TIMER, "Set.").target, [{"turns": turns}])
    first = audited.of("no-question", "closing-offer")
    assert (first.missed, first.fix) == (["closing-offer", "no-question"], {"asks": True})
    assert after_pasting(cli, audited).data["score"] == 100


def test_a_date_is_suggested_as_relative_or_with_a_warning(cli, model):
    cases = [{"utterance": words, "tool": "weather"} for words in ("weather today", "weather on the 3rd")]
    target = model(lambda body: call("weather", day=body["messages"][0]["content"])).target
    audited = audit_cases(cli, target, cases, system="{today}")
    relative, _, fixed, _ = audited.of(*ARGUMENTS).data["survivors"]
    assert (relative["fix"], relative["note"]) == ("args: {day: {date: today}}\n", None)
    assert "fixed date" in fixed["note"]


def test_wordings_that_were_answered_differently_are_pointed_out(cli, model):
    script = {"a": [call("weather", city="Oslo")], "b": [call("weather", city="Rome")]}
    audited = audit_cases(
        cli, model(by_utterance(script)).target, [{"utterance": ["a", "b"], "tool": "weather"}]
    )
    assert audited.text.count("note: another wording") == 2


def test_a_bfcl_case_is_held_to_its_own_rules(cli, model):
    function = {"name": "area", "parameters": {"type": "dict", "properties": {"side": {"type": "integer"}}}}
    question = {"id": "simple_0", "question": [[{"role": "user", "content": "hi"}]], "function": [function]}
    Path("possible_answer").mkdir()
    answer = {"id": "simple_0", "ground_truth": [{"area": {"side": [3, ""]}}]}
    Path("possible_answer/BFCL_v3_simple.json").write_text(json.dumps(answer))
    target = model(call("area", side=3)).target
    assert run_suite(cli, json.dumps(question), "--target", target, name="BFCL_v3_simple.json").code == 0
    data = audit_file(cli).data
    assert (data["caught"], data["total"], data["set_apart"]) == (3, 4, {"admitted": 1})
    assert [(each["mutation"], each["fix"]) for each in data["survivors"]] == [("later-call", None)]
