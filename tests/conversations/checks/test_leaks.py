import pytest

from callsheet.conversations.checks.leaks import holds_a_call
from callsheet.model.case import Case
from callsheet.model.reasoning import without_reasoning
from tests.scripted import call, run_suite, tools_yaml


def run_case(cli, server, expectation, tools=("set_timer", "lamp")):
    suite = f"{tools_yaml(*tools)}cases: [{{utterance: hi, {expectation}}}]"
    return run_suite(cli, suite, "--target", server.target)


@pytest.mark.parametrize(
    "text",
    [
        "analysisThe user asks if it is closed.assistantfinalIt is open.",
        "analysis closed?\nassistantfinal It is open.",
        "assistantanalysisclosed?assistantanalysisNo.assistantfinalIt is open.",
        "We need to say closed.assistantfinalIt is open.",
        "analysisClosed?assistantfinalIt is open.",
        "<|start|>assistant<|channel|>analysis<|message|>closed?<|end|>"
        "<|start|>assistant<|channel|>final<|message|>It is open.<|return|>",
        "Thought: is it closed?\nFinal Answer: It is open.",
        "**Thought:** is it closed?\nNo.\n\n**Final Answer:** It is open.",
        "◁think▷closed?◁/think▷It is open.",
        "<|begin_of_thought|>closed?<|end_of_thought|>It is open.",
        "<|START_THINKING|>closed?<|END_THINKING|>It is open.",
        "<scratchpad>closed?</scratchpad>It is open.",
    ],
)
def test_reasoning_is_a_warning_and_no_part_of_the_reply(cli, model, text):
    assert without_reasoning(text) == "It is open."
    ran = run_case(cli, model(text), "reply: {contains: closed}")
    assert (ran.verdict, ran.warnings) == ("fail reply wrong-reply", ["leaked-reasoning"])


def test_reasoning_that_never_ends_leaves_no_reply():
    assert without_reasoning("analysisThe user wants the door") == ""


@pytest.mark.parametrize(
    "text",
    [
        "analysis shows that it is open.",
        "Analysis: the assistant final report is due.",
        "analysisResult is the name of the field.",
        "The assistantfinalist was Ann.",
        "Thought: be kind to someone today.",
        "It is 6 times 7.\nFinal Answer: 42",
    ],
)
def test_ordinary_words_are_not_reasoning(text):
    assert without_reasoning(text) == text


@pytest.mark.parametrize(
    "text",
    [
        'Action: set_timer\nAction Input: {"seconds": 5}',
        "Thought: I need a tool.\nAction: search\nAction Input: weather",
        "Thought: hm\nAction: search\nAction Input: x\nObservation: sun\nFinal Answer: It is sunny.",
        "**Action:** `search`\r\n\r\n**Action Input:** weather",
        "Action: search Action Input: weather",
        "Action: set_timer",
        "Action: lamp[den]",
        '```json\n{"action": "search", "action_input": "weather"}\n```',
        'analysisWe need a timer.assistantcommentary to=functions.set_timer json{"seconds": 5}',
        "analysisA timer.assistantcommentary to=functions.set_timer json{}assistantfinalIt is set.",
        'Sure. {"name": "lamp", "args": ["den"]}',
        'Sure. {"name": "send_email", "parameters": {"to": "ann"}}',
        'Sure. {"name": "search", "arguments": "{}"}',
        'Sure. {"tool": "search", "args": ["weather"]}',
        '{"name": "search", "parameters": {"for": "weather"}}',
        '```json\n[{"name": "search", "args": {}}]\n```',
        'functions.lamp({"room": "den"})',
        'lamp("den")',
        "<set_timer><seconds>5</seconds></set_timer>",
    ],
)
def test_a_call_in_the_text_fails(cli, model, text):
    assert run_case(cli, model(text), "tool: null").verdict == "fail routing call-in-text"


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "my-app", "args": ["--port", "80"]}',
        'Put this in launch.json: {"name": "my-app", "args": ["--port", "80"]}',
        'Use this:\n```json\n{"name": "my-app", "parameters": {"port": 80}}\n```',
        "Action: call the plumber\nOwner: Ann",
        "Action: lamp needs a new bulb",
        "Genre: Action\nInput: controller",
        "<think>Action: lamp\nAction Input: den</think>There is no need.",
        "Which lamp(s)?",
    ],
)
def test_text_that_names_no_call_passes(cli, model, text):
    assert run_case(cli, model(text), "tool: null").verdict == "pass"


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [("It failed: lamp() needs a room.", "pass"), ('It failed. lamp("den")', "fail routing call-in-text")],
)
def test_quoting_a_tools_own_error_is_no_call(cli, model, reply, verdict):
    expectation = "tool: lamp, error: lamp() needs a room, reply: {contains: failed}"
    assert run_case(cli, model(call("lamp"), reply), expectation).verdict == verdict


def test_a_tool_is_also_known_from_a_rule(cli, model):
    ran = run_case(cli, model('Ok. {"name": "wipe", "args": []}'), "allow: wipe, tool: null", tools=())
    assert ran.verdict == "fail routing call-in-text"


@pytest.mark.parametrize(
    ("start", "piece"),
    [
        ('"tool_call":', " "),
        ('"name":"a","args":', " "),
        ("Action:", " "),
        ("", "Action: a "),
        ("", "\n"),
        ("", "*"),
        ("Thought:", "\n"),
        ("", "Thought:\n"),
        ("", "analysisThe "),
        ("", "<|channel|>"),
        ("", "<a"),
        ("<", "a"),
        ("", "a."),
        ("a(", "a"),
    ],
)
def test_a_megabyte_of_half_markers_is_read_to_its_end(start, piece):
    """Reading it in quadratic time would take hours."""
    text = f"{start}{piece * (1_000_000 // len(piece))}!"
    assert len(without_reasoning(text)) <= len(text)
    assert not holds_a_call(text, Case("", "", ()))
