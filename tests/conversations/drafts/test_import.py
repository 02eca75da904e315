"""`callsheet import` turns a saved conversation into a scripted case."""

import json
from pathlib import Path

import pytest
import yaml

from tests.conversations.drafts.logs import forecast, import_draft, write_lines
from tests.scripted import call, run_suite, tools_yaml

GOAL = "id: broken, utterance: my order arrived broken, user: {facts: {order number: '1002'}}"
ASK, REFUND, DONE = "What is your order number?", call("refund", order="1002"), "It is refunded."
RIGHT = [ASK, REFUND, DONE]
NAMED = "tool: refund, args: {order: '1002'}"
SOLVED = "solution: [{tool: refund, args: {order: '1002'}}]"
WORLD = """
world = {}
def before(case): world.update({"1002": "open", "1003": "open"})
def state(context): return world
def refund(order): world[order] = "refunded"
def pay(order): world[order] = "paid"
def lookup(): return {"found": True}
"""


@pytest.fixture
def imported(cli, model, module):
    """Runs `case` on an assistant that gives `answers`, imports it, and returns a way to run the draft."""
    module("shop_world", WORLD)
    top = tools_yaml("refund", "pay", "lookup") + "execute: python:shop_world\nhooks: python:shop_world\n"

    def run(case, answers):
        first = run_suite(cli, f"{top}cases: [{{{case}}}]", "--target", model(*answers).target)
        finished = cli("import", "out.json", "-k", "broken", "-o", "draft.yaml")
        assert (finished.code, "right or wrong" in finished.out) == (0, True), finished.text
        draft = Path("draft.yaml").read_text(encoding="utf-8")

        def again(*answers):
            flags = ("--target", model(*answers).target, "--timeout", 3)
            ran = run_suite(cli, draft, *flags, name="draft.yaml", output="again.json")
            assert ran.results, ran.text
            return ran.verdict

        return first.verdict, again

    return run


@pytest.mark.parametrize(
    ("checks", "wrong", "verdict"),
    [
        (NAMED, [ASK, call("refund", order="1003"), DONE], "fail arguments wrong-argument"),
        (NAMED, [ASK, DONE], "fail routing missing-call"),
        (NAMED, [ASK, REFUND, REFUND, DONE], "fail routing extra-call"),
        (SOLVED, [ASK, call("refund", order="1003"), DONE], "fail arguments wrong-argument"),
        (f"{NAMED}, reply: {{contains: refunded}}", [ASK, REFUND, "Bye."], "fail reply wrong-reply"),
        (f"{NAMED}, says: {{contains: refunded}}", [ASK, REFUND, "Bye."], "fail reply"),
        ("never: pay", [ASK, REFUND, call("pay", order="1003"), DONE], "fail routing forbidden-call"),
        ("never_says: oops", [ASK, REFUND, "Oops."], "fail reply forbidden-words"),
    ],
)
def test_a_failed_goal_stays_red_until_the_assistant_is_mended(imported, checks, wrong, verdict):
    first, again = imported(f"{GOAL}, {checks}", wrong)
    assert first.startswith("fail")
    assert again(*wrong).startswith(verdict)
    assert again(*RIGHT) == "pass"


def test_the_draft_holds_the_users_lines_and_the_solutions_state(imported):
    answers = [call("lookup"), *RIGHT]
    first, again = imported(f"{GOAL}, {SOLVED}", answers)
    text = Path("draft.yaml").read_text(encoding="utf-8")
    (case,) = yaml.safe_load(text)["cases"]
    opening, answer = case["turns"]
    assert opening == {"utterance": "my order arrived broken", "tool": "lookup", "asks": True}
    assert ("1002" in answer["utterance"], answer["state"]) == (True, {"1002": "refunded"})
    assert "user" not in case
    assert "not what is right" in text.splitlines()[0]
    assert (first, again(*answers)) == ("pass", "pass")


@pytest.mark.parametrize("answer", ["result: {amount: 12}", "error: the bank is down"])
def test_a_scripted_case_keeps_its_scripted_answers(imported, answer):
    _, again = imported(f"id: broken, utterance: refund it, {NAMED}, {answer}", [REFUND, DONE])
    assert answer in Path("draft.yaml").read_text(encoding="utf-8")
    assert again(REFUND, DONE) == "pass"


def test_a_call_to_an_unknown_tool_gives_a_draft_that_loads(imported):
    first, again = imported(f"{GOAL}, {NAMED}", [call("rfeund"), DONE])
    assert again(call("rfeund"), DONE).split()[:2] == first.split()[:2] == ["fail", "routing"]


@pytest.fixture
def two_cases(cli, model):
    suite = "cases: [{id: hi, utterance: hi, tool: null}, {id: hi-again, utterance: hello, tool: null}]"
    run_suite(cli, suite, "--target", model("Hello.").target, "--target", model("Who?").target)


@pytest.mark.parametrize(
    ("flags", "ids"),
    [(["-k", "hi"], {"hi", "hi-2"}), (["-k", "hello"], {"hi-again", "hi-again-2"})],
)
def test_a_whole_id_names_one_case_on_each_target(cli, two_cases, flags, ids):
    assert cli("import", "out.json", "-o", "draft.yaml", *flags).code == 0
    assert {each["id"] for each in yaml.safe_load(Path("draft.yaml").read_text())["cases"]} == ids


@pytest.mark.parametrize(
    ("tokens", "code", "said"),
    [
        ("out.json -k absent -o draft.yaml", 5, "matches no case"),
        ("suite.yaml -o draft.yaml", 2, "no kind of file that can be imported"),
        ("missing.json -o draft.yaml", 2, "missing.json"),
        ("out.json -o suite.yaml", 2, "--force"),
        ("out.json -o draft.json", 2, ".yaml"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, two_cases, tokens, code, said):
    suite = Path("suite.yaml").read_text()
    finished = cli("import", *tokens.split())
    assert (finished.code, said in finished.text) == (code, True), finished.text
    assert (list(Path().glob("draft.*")), Path("suite.yaml").read_text()) == ([], suite)


@pytest.mark.parametrize("order", [list, sorted, reversed])
def test_the_first_releases_results_are_imported_whole_in_any_order_of_keys(cli, order):
    saved = json.loads((Path(__file__).parents[2] / "release/v1/run/results.json").read_bytes())
    Path("saved.json").write_text(json.dumps({key: saved[key] for key in order(saved)}))
    assert len(import_draft(cli, "saved.json").cases) == 13


@pytest.mark.parametrize("name", ["out.json", "log.jsonl"])
def test_a_markdown_fence_is_named(cli, two_cases, name):
    write_lines("log.jsonl", [forecast()])
    Path(name).write_text(f"```json\n{Path(name).read_text()}```\n")
    assert "Markdown fence" in cli("import", name, "-o", "draft.yaml").text
