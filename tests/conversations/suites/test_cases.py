import pytest

from callsheet.model.case import Case, Expectation, ExpectedCall, Turn
from tests.conversations.suites.samples import EVERY_KEY, meaning


def test_every_key_reaches_the_case_with_its_line(load, write):
    clip = write("clip.wav", b"RIFF")
    (case,) = load(EVERY_KEY)
    keys = ["ordered", "extra_calls", "extra_args", "never", "asks", "reply", "judge", "state", "within"]
    second = Expectation(
        calls=(
            ExpectedCall("set_timer", {"seconds": 300}, result=None, line=33, arg_lines={"seconds": 35}),
            ExpectedCall("get_score", {"team": {"contains": "x"}}, error="down", line=37),
            ExpectedCall("get_score", raises={"contains": "team"}, line=38),
        ),
        ordered=True,
        extra_calls=True,
        extra_args=False,
        never=("unlock",),
        asks=False,
        reply={"contains": 5},
        judge=("It is polite",),
        state={"light.den": "off"},
        within=1.5,
        lines={"calls": 32} | {key: line for line, key in enumerate(keys, 39)},
    )
    either = (
        Expectation(asks={"contains": "which"}, lines={"asks": 51}),
        Expectation(calls=(), silent=True, lines={"tool": 52, "silent": 52}),
    )
    assert case == Case(
        suite="suite.yaml",
        id="whole",
        turns=(
            Turn(Expectation(), "start", line=29),
            Turn(second, "two things", str(clip), 30),
            Turn(
                Expectation(either=either, state="unchanged", lines={"state": 49, "either": 50}),
                "well?",
                line=48,
            ),
        ),
        line=18,
        description="All of it",
        category="complex",
        critical=True,
        skip="not yet",
        xfail="marked xfail in the suite",
        history=({"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}),
        given={"light.den": "on"},
        briefing=case.briefing,
        context={"room": "den", "user": "bob"},
        results={"set_timer": {"ok": True}},
        until="turn_end",
        within=2,
        repeat=3,
        min_pass_rate=60,
        timezone="Europe/Berlin",
        now="2026-03-08T09:30",
        language="de",
        execute="mcp:server --flag",
        hooks="python:hooks",
    )
    assert case.briefing.system == "Today is {today}."
    assert case.briefing.tool("set_timer").spec["keywords"] == ["timer"]
    assert case.briefing.tool("get_score").spec["function"]["name"] == "get_score"


def test_a_jarvis_corpus_loads_with_tools_and_shares_one_briefing(load):
    corpus = """
- {utterance: five minutes, tool: set_timer, args: {seconds: {equals: 300}}}
- {utterance: hello, tool: null, args: {}, category: chat}
- {utterance: 42, tool: set_timer, args: null}
"""
    first, second, third = load(corpus, tools=True)
    assert first.briefing is second.briefing
    assert [tool.name for tool in first.briefing.tools] == ["set_timer", "get_score"]
    assert (second.turns[0].expect.calls, first.until, third.turns[0].utterance) == ((), None, "42")


def test_the_flag_replaces_the_suites_tools_and_a_case_keeps_its_own(load):
    suite = """
tools: [{name: a}]
system: Be brief.
cases:
  - {utterance: one, tool: set_timer}
  - {utterance: two, tool: b, tools: [{name: b}], system: null}
"""
    first, second = load(suite, tools=True)
    assert (len(first.briefing.tools), first.briefing.system) == (2, "Be brief.")
    assert (second.briefing.tools[0].name, second.briefing.system) == ("b", None)


@pytest.mark.parametrize("schema", ["{type: object}", "{properties: {}, additionalProperties: {}}"])
def test_an_open_schema_takes_any_argument(load, schema):
    (case,) = load(f"- {{utterance: a, tool: t, args: {{x: 1}}, tools: [{{name: t, parameters: {schema}}}]}}")
    assert case.expected_calls()[0].args == {"x": 1}


def test_the_suites_keys_may_follow_its_cases(load):
    top, cases = "tools: [{name: a}]\ncontext: {x: 1}\n", "cases:\n- {utterance: hi, tool: a}\n"
    assert meaning(load(cases + top)) == meaning(load(top + cases))
    assert load("until: first_response\ncases: [{utterance: a, within: 1}]\nsystem: b")[0].within == 1


def test_wordings_multiply_and_keep_their_lines(load):
    cases = load("- id: t\n  utterance:\n  - Set it!\n  - go\n  tool: a\n")
    assert [(case.id, case.line, case.turns[0].line) for case in cases] == [
        ("t-set-it", 1, 3),
        ("t-go", 1, 4),
    ]
    cases = load("- turns: [{utterance: [a, b]}, {utterance: [c, d], tool: t}]")
    assert ["".join(turn.utterance for turn in case.turns) for case in cases] == ["ac", "ad", "bc", "bd"]
    assert len({case.id for case in cases}) == 4


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("What's 5 + 3?", "whats-5-3"),
        ("Ku\u0308che an", "küche-an"),
        ("打开灯。", "打开灯"),
        ("बत्ती जलाओ", "बत्ती-जलाओ"),
        ("../..", "case"),
        ("abc " * 40, "-".join(["abc"] * 15)),
    ],
)
def test_the_default_id_is_a_slug(load, said, name):
    assert load(f'- {{utterance: "{said}", tool: null}}')[0].id == name


def test_a_recording_alone_names_its_case(load, write):
    write("Order One.wav", b"RIFF")
    assert load("- {audio: Order One.wav, tool: a}")[0].id == "order-one"


def test_colliding_ids_do_not_depend_on_order(load):
    lines = ["- {utterance: hi, tool: a}", "- {utterance: Hi!, tool: b}", "- {id: hi, utterance: x, tool: c}"]
    ids = [case.id for case in load("\n".join(lines))]
    assert ids == [case.id for case in load("\n".join(reversed(lines)))][::-1]
    assert [len(name) for name in set(ids) - {"hi"}] == [len("hi-123456")] * 2


def test_identical_cases_all_load_and_keep_the_first_id(load):
    same, other = "- {utterance: hi, tool: null}\n", "- {utterance: hi, reply: hello}\n"
    first, second = (case.id for case in load(same + other))
    assert [case.id for case in load(same * 3 + other)] == [first, f"{first}-2", f"{first}-3", second]


def test_settings_for_calls_may_stand_where_there_are_none(load):
    (case,) = load("- {utterance: hi, tool: null, ordered: true, extra_args: false}")
    assert case.turns[0].expect.calls == ()


@pytest.mark.parametrize("blank", ["", "null", "''"])
def test_a_blank_label_is_no_label(load, blank):
    (case,) = load(f"- utterance: hi\n  tool: null\n  description: {blank}\n  category: {blank}")
    assert (case.description, case.category) == (None, None)
