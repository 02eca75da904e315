"""Faults in what the tools did: a failure that raises nothing, and a change that nobody asked for."""

import pytest

from tests.conversations.audit.auditing import after_pasting, audit_cases, paste
from tests.scripted import call, run_suite

ORDER = call("order")
REAL = {"execute": "python:shop", "never_says": "pin"}
PRESENT = {"not": {"absent": True}}


@pytest.mark.parametrize(
    ("output", "returns"),
    [
        ({"id": "x", "status": "confirmed"}, {"has": {"status": "confirmed"}}),
        ('{"success": true}', {"has": {"success": True}}),
        ({"id": 7, "verified": True}, {"has": {"verified": True}}),
        ({"ticket": "t-81"}, {"has": {"ticket": PRESENT}}),
        ("ok", "ok"),
        (["x"], {"not": {"has": {"error": PRESENT}}}),
        (None, {"not": {"has": {"error": PRESENT}}}),
    ],
)
def test_a_real_tool_that_fails_quietly_is_missed_without_returns(cli, audit, module, output, returns):
    module("shop", f"def order(): return {output!r}")
    audited = audit({"tool": "order", "reply": "Ordered."}, ORDER, "Ordered.", **REAL)
    assert (audited.missed, audited.fix) == (["quiet-failure"], {"returns": returns})
    assert after_pasting(cli, audited).data["score"] == 100

    module("broken", "def order(): return {'error': 'gateway down'}")
    mended = paste(audited.of()).replace("python:shop", "python:broken")
    assert run_suite(cli, mended, "--target", audited.target).verdict == "fail execution wrong-result"


def test_a_failure_keeps_its_status_field_so_asking_for_the_field_is_not_enough(cli, audit, module):
    module("shop", "def order(): return {'status': 'ok'}")
    audited = audit({"tool": "order", "returns": {"has": {"status": PRESENT}}}, ORDER, **REAL)
    assert audited.fix == {"returns": {"has": {"status": "ok"}}}


@pytest.mark.parametrize(("words", "caught"), [(417, 1), ("confirmed", 0)])
def test_a_number_from_the_tool_cannot_be_guessed_but_a_word_of_success_can(audit, module, words, caught):
    module("shop", "def order(): return {'number': 417, 'status': 'confirmed'}")
    case = {"tool": "order", "reply": {"contains": words}}
    assert audit(case, ORDER, "Order 417 is confirmed.", **REAL).count("quiet-failure") == (caught, 1)


def test_a_scripted_tool_cannot_fail(audit):
    assert audit({"tool": "order", "result": "ok"}, ORDER).count("quiet-failure") == (0, 0)


def test_a_tool_under_allow_may_fail(audit, module):
    module("shop", "def order(): return 'ok'")
    assert audit({"tool": None, "allow": "order"}, ORDER, **REAL).count("quiet-failure") == (0, 0)


def test_a_reply_must_own_up_to_an_error_object(cli, audit):
    audited = audit({"tool": "order", "result": {"error": "sold out"}}, ORDER, "Sold out.", never_says="pin")
    assert "ignored-error" in audited.missed
    assert after_pasting(cli, audited).data["score"] == 100


def test_returns_on_an_observed_call_takes_the_case_to_the_end_of_the_turn(cli, module):
    source = """
        def respond(messages):
            return [
                {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "order"}}]},
                {"role": "tool", "tool_call_id": "1", "content": '{"ok": true}'},
                {"role": "assistant", "content": "Okay."},
            ]
    """
    module("bot", source)
    case = {"utterance": "order", "tool": "order"}
    audited = audit_cases(cli, "python:bot:respond", [case], until="first_response", never_says="pin")
    assert audited.fix == {"returns": {"has": {"ok": True}}, "until": "turn_end"}
    assert after_pasting(cli, audited).data["score"] == 100


HOUSE = """
    house = {"lamp": {"on": False}, "door": {"locked": True}}
    def state(context): return house
    def respond(messages):
        house["lamp"]["on"] = True
        return "Okay."
    def careless(messages):
        house["door"]["locked"] = False
        return respond(messages)
"""
LAMP = {"utterance": "lamp on", "state": {"lamp.on": True}, "reply": "Okay."}


def test_a_change_beside_the_named_state_is_missed_without_extra_changes(cli, module):
    module("house", HOUSE)
    audited = audit_cases(cli, "python:house:respond", [LAMP], hooks="python:house")
    assert (audited.missed, audited.fix) == (["unasked-change"], {"extra_changes": False})
    assert "door.locked went from true to false" in audited.shared("change")
    assert audited.shared("needs_run")
    assert after_pasting(cli, audited).data["score"] == 100
    assert cli("run", "suite.yaml", "--target", "python:house:careless").code == 1


def test_a_turn_that_never_looks_at_the_state_misses_any_change(cli, module):
    module("house", HOUSE)
    cases = [LAMP | {"extra_changes": False}, {"utterance": "hello", "reply": "Okay."}]
    audited = audit_cases(cli, "python:house:respond", cases, hooks="python:house")
    assert (audited.count("unasked-change"), audited.shared("fix")) == ((1, 2), None)
    assert "state: unchanged" in audited.shared("note")


@pytest.mark.parametrize("keys", [{"state": "unchanged"}, {"extra_changes": False}])
def test_a_watched_state_catches_the_change_and_may_catch_a_further_call(audit, module, keys):
    module("house", HOUSE)
    audited = audit(keys | {"reply": "Okay."}, hooks="python:house")
    assert (audited.count("unasked-change"), audited.data["set_apart"]) == ((1, 1), {"state": 1})
