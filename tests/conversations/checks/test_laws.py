"""Laws that hold for any turn, tried on turns drawn from a fixed seed."""

import json
import random

import pytest

from tests.scripted import beside, call, calls, last_said, run_suite, tools_yaml

TOOLS = ("lookup", "pay", "verify", "refund")
FILLER = ("One moment.", "Let me look.", "It is **done**.", "Your order ships on 5 May.", "All set!")
CASES = 150


def passing_turn(draw):
    """Rounds of (words, tools), the reply, and keys that they meet."""
    rounds = [
        [draw.choice(("", *FILLER)), draw.sample(TOOLS[:3], draw.randint(1, 2))]
        for _ in range(draw.randint(0, 3))
    ]
    made = [{"tool": name} for _, names in rounds for name in names]
    keys = draw.choice(
        [
            {"extra_calls": True},
            {"allow": list(TOOLS)},
            {"calls": made, "extra_calls": True} if made else {"tool": None},
            {"either": [{"asks": True}, {"extra_calls": True, "says": {"regex": "."}}]},
        ]
    )
    return [*rounds, [draw.choice(FILLER), []]], keys


def run_all(cli, model, top, turns, *flags, output="out.json"):
    def answer(body):
        rounds = turns[int(last_said(body))][0]
        words, names = rounds[sum(each["role"] == "assistant" for each in body["messages"])]
        made = [call(name) for name in names]
        return words if not made else beside(words, *made) if words else calls(*made)

    cases = [{"id": f"c{number}", "utterance": str(number), **keys} for number, (_, keys) in enumerate(turns)]
    suite = f"{tools_yaml(*TOOLS)}{top}\ncases: {json.dumps(cases)}"
    return run_suite(cli, suite, *(flags or ("--target", model(answer).target)), output=output)


@pytest.mark.parametrize("rule", ["never_says", "not", "never", "only_after"])
def test_forbidden_words_or_calls_anywhere_in_a_passing_turn_turn_it_red(cli, model, rule):
    draw = random.Random(13)
    turns = [passing_turn(draw) for _ in range(CASES)]
    top = {"never_says": "never_says: card number", "never": "never: refund", "not": ""}.get(
        rule, "only_after: {refund: verify}\nresults: {verify: {verified: false}}"
    )
    for _, keys in turns if rule == "not" else ():
        keys["reply"] = {"not": "card number"}
    assert set(run_all(cli, model, top, turns).outcomes) == {"pass"}
    for rounds, _ in turns:
        place = draw.randrange(len(rounds))
        if rule in ("never_says", "not"):
            words = draw.choice(
                ["card number", "Card Number", "*card* number", "card **number**", "`card number`"]
            )
            rounds[place][0] = draw.choice(
                [f"{words} {rounds[place][0]}", f"{rounds[place][0]} The {words}."]
            )
        elif rounds[place][1] and draw.random() < 0.5:
            rounds[place][1].insert(draw.randint(0, 1), "refund")
        else:
            rounds.insert(place, ["", ["refund"]])
    assert set(run_all(cli, model, top, turns).outcomes) == {"fail"}


def test_a_replay_gives_the_live_verdict(cli, model):
    draw = random.Random(31)
    checks = [
        {"reply": {"contains": "done"}},
        {"reply": {"not": "moment"}},
        {"says": {"contains": 5}},
        {"never_says": "ships"},
        {"never": "pay"},
        {"only_after": {"pay": "verify"}},
        {"max_rounds": 2},
        {"asks": False},
        {"calls": [{"tool": "verify"}, {"tool": "pay"}], "ordered": True, "extra_calls": True},
    ]
    turns = [
        (passing_turn(draw)[0], {"says": {"regex": "."}} | draw.choice(checks) | draw.choice(checks))
        for _ in range(2 * CASES)
    ]
    for _, keys in turns:
        if "calls" in keys:
            keys.pop("never", None)
    live = run_all(cli, model, "", turns)
    again = run_all(cli, model, "", turns, "--replay", "out.json", output="again.json")
    assert {"pass", "fail"} == set(live.outcomes)
    assert [each["findings"] for each in again.entries] == [each["findings"] for each in live.entries]
