"""Another tool's file, or a log, is named when it is given as a suite."""

import json
from pathlib import Path

import pytest

CHAT = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Hello."}]
TASK = {"id": "0", "description": {}, "user_scenario": {"persona": None}, "evaluation_criteria": {}}
STORIES = 'version: "3.1"\nstories:\n- story: greet\n  steps:\n  - intent: greet\n  - action: utter_hi\n'
PROMPTFOO = "description: x\nprompts:\n  - 'Say {{word}}'\nproviders: [echo]\ntests: file://tests.csv\n"

FILES = [
    ("stories.yml", STORIES, "Rasa", '"utterance"'),
    ("e2e.yml", "test_cases:\n  - test_case: hi\n    steps:\n      - user: hi\n", "Rasa", '"utterance"'),
    (
        "nlu.yml",
        'version: "3.1"\nnlu:\n- intent: greet\n  examples: |\n    - hi\n',
        "Rasa",
        "callsheet record",
    ),
    ("domain.yml", "intents: [greet]\nresponses:\n  utter_hi: [{text: Hi}]\n", "Rasa", "callsheet record"),
    ("hi.convo.txt", "greeting\n\n#me\nhi\n\n#bot\nHello.\n", "Botium", '"reply"'),
    ("hi.yml", "convos:\n  - name: hi\n    steps:\n      - me: [hi]\n", "Botium", '"reply"'),
    ("botium.json", '{"botium": {"Capabilities": {}}}', "Botium", "--target"),
    ("promptfooconfig.yaml", PROMPTFOO, "promptfoo", '"reply"'),
    ("tests.yaml", "- vars: {q: hi}\n  assert:\n    - {type: contains, value: a}\n", "promptfoo", '"reply"'),
    ("tests.csv", "question,__expected\nhi,contains: Hello\n", "promptfoo", '"reply"'),
    ("tasks.json", json.dumps([TASK], indent=2), "tau2", '"solution"'),
    (
        "chats.jsonl",
        json.dumps({"messages": CHAT}),
        "a log of conversations",
        "callsheet import chats.jsonl -o",
    ),
    ("my chats.log", json.dumps(CHAT), "a log of conversations", "callsheet import 'my chats.log' -o"),
    ("spans.json", '{"resourceSpans": []}\n' * 2, "OpenTelemetry", "callsheet import spans.json -o"),
    ("app.log", "2026-03-01 10:00:00 INFO user said hi\n", "a log,", "callsheet record"),
]


@pytest.mark.parametrize(("name", "content", "kind", "hint"), FILES, ids=[each[0] for each in FILES])
@pytest.mark.parametrize("as_windows_saves", [False, True])
def test_it_is_named_with_what_to_do_next(cli, name, content, kind, hint, as_windows_saves):
    Path(name).write_bytes(
        ("\ufeff" + content.replace("\n", "\r\n") if as_windows_saves else content).encode()
    )
    finished = cli("run", name, "-l")
    assert (finished.code, kind in finished.text, hint in finished.text) == (2, True, True), finished.text
    assert "did you mean" not in finished.text


def test_a_folder_does_not_pass_over_one(cli):
    Path("suite.yaml").write_text("- {utterance: hi, tool: null}")
    Path("stories.yml").write_text(STORIES)
    finished = cli("run", ".", "-l")
    assert (finished.code, "stories.yml: error: this is a Rasa" in finished.text) == (2, True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("suite.yaml", "- utterance: hi\n  vars: {a: 1}\n  assert: [x]\n"),
        ("suite.yaml", "prompts: [a]\ntests: []\ncases: []\n"),
        ("suite.yaml", "#me\n- {utterance: hi, tol: null}\n"),
        ("suite.jsonl", json.dumps({"utterance": "hi", "messages": CHAT})),
        ("suite.csv", "utterance,__expected\nhi,x\n"),
    ],
)
def test_a_suite_with_a_mistake_keeps_its_own_error(cli, name, content):
    Path(name).write_text(content)
    finished = cli("run", name, "-l")
    assert (finished.code, "unknown" in finished.text, "not a suite" in finished.text) == (2, True, False)


def test_import_names_it_too(cli):
    Path("stories.yml").write_text(STORIES)
    assert "Rasa" in cli("import", "stories.yml", "-o", "draft.yaml").text
