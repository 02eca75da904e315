"""Each mistake beside what is said about it. `#!` marks the line that the error must point to."""

import pytest

SAID = "- utterance: hi\n"
CALL = SAID + "  tool: set_timer\n"
ONE_CASE = "\ncases: [{utterance: hi, tool: null}]"

MISTAKES = [
    ("- utterance: hi #!", "expects nothing"),
    ("- turns: #!\n  - utterance: a\n    silent: false", "expects nothing"),
    ("- tool: set_timer #!", "nothing is said"),
    ("- hello #!", "must be a map"),
    ("- utterance: [] #!\n  tool: null", "is empty"),
    ("- utterance:\n  - a\n  - 1.50 #!\n  tool: null", "put it in quotes"),
    (SAID + "  tool: #!", "write null for no call"),
    (SAID + "  tool: [a, b] #!", 'use "calls"'),
    (SAID + "  tol: a #!", 'did you mean "tool"'),
    (SAID + "  tool: set_timr #!", 'did you mean "set_timer"'),
    (SAID + "  tool: none #!", "tool: null"),
    (SAID + "  reply:\n  contains: x #!", "check the indentation"),
    (SAID + "  reply: #!", "silent: true"),
    (SAID + "  reply: '' #!", "is empty"),
    (SAID + "  reply: {} #!", "empty"),
    (SAID + "  reply: {contains: 5,280} #!", "a comma splits a number"),
    (SAID + "  reply:\n    not:\n      any_of:\n      - a\n      - '' #!", "never fail"),
    (SAID + "  reply: a\n  silent: true #!", "no reply to check"),
    (SAID + "  asks: yes #!", "true or false"),
    (SAID + "  args: {seconds: 1} #!", "needs a tool"),
    (SAID + "  tool: null\n  result: 1 #!", "needs a tool"),
    (SAID + "  tool: null\n  extra_calls: true #!", "never fail"),
    (SAID + "  calls: [] #!", "is empty"),
    (SAID + "  calls:\n  - tool: null #!", "needs a tool"),
    (SAID + "  calls:\n  - tool: set_timer\n    reply: x #!", "in a turn"),
    (SAID + "  either:\n  - tool: null\n  - extra_calls: true #!", "never fail"),
    (SAID + "  never: [] #!", "is empty"),
    (SAID + "  never: a, b #!", "write a list"),
    (SAID + "  judge: '' #!", "is empty"),
    (SAID + "  state: same #!", "unchanged"),
    (SAID + "  state: {} #!", "is empty"),
    (CALL + "  args: #!", "is empty"),
    (CALL + "  args:\n  seconds: 5 #!", 'goes under "args"'),
    (CALL + "  args:\n    seconds: #!", "is empty"),
    (CALL + "  args:\n    second: 5 #!", 'did you mean "seconds"'),
    (CALL + "  args:\n    label:\n      contain: x #!", 'did you mean "contains"'),
    (CALL + "  result: #!", "is empty"),
    (CALL + "  raises: #!", "is empty"),
    (CALL + "  result: 1\n  error: x #!", "not both"),
    (CALL + "  never: set_timer #!", "both expected and forbidden"),
    (CALL + "  tool: get_score #!", "also on line 2"),
    (SAID + "  tool: set_timer #!\n  calls: [{tool: get_score}]", "beside"),
    ("- utterance: hi #!\n  turns: [{utterance: a, tool: null}]", "beside"),
    (CALL + "  timezone: UTC #!", "top of the suite"),
    (CALL + "  critical: yes #!", "true or false"),
    (CALL + "  skip: no #!", "not a reason"),
    (CALL + "  within: 5s #!", "seconds"),
    (CALL + "  repeat: 0 #!", "whole number"),
    (CALL + "  min_pass_rate: 0.8 #!", "write 80"),
    (CALL + "  until: first #!", "unknown depth"),
    (CALL + "  allow: [score] #!", "unknown tool"),
    (CALL + "  results:\n    set_timr: 1 #!", "unknown tool"),
    (CALL + "  history:\n  - {bot: hi} #!", "needs a role"),
    (CALL + "  history:\n  - {role: user} #!", "content"),
    (CALL + "  audio: gone.wav #!", "no file"),
    ("- audio: tools.yaml\n  utterance: [a, b] #!\n  tool: null", "one wording"),
    (CALL + "  tools: gone.yaml #!", "no file"),
    (CALL + "  tools: 5 #!", "a file or a list"),
    (CALL + "  tools:\n  - {description: x} #!", "needs a name"),
    (CALL + "  tools:\n  - {name: a}\n  - {name: a} #!", "duplicate tool"),
    (CALL + "  tools:\n  - {function: {name: a, input_schema: {}}} #!", "parameters"),
    (CALL + "  tools:\n  - {name: a, parameters: {properties: [x]}} #!", "must be a map"),
    (CALL + "  result: 1\n  until: first_response #!", "scripted result"),
    (CALL + "  raises: true\n  until: first_response #!", "raises"),
    (CALL + "  state: unchanged\n  until: first_response #!", "state"),
    (
        "until: first_response\ncases:\n- turns: [{utterance: a}, {utterance: b, asks: true}] #!",
        "later turns",
    ),
    (CALL + "  id: a\n- {id: a, utterance: b, tool: null} #!", 'duplicate id "a"'),
    ("- turns: [" + "{utterance: [a, b, c, d], tool: null}," * 20 + "] #!", "over the limit"),
    ("timezone: America/New York #!" + ONE_CASE, 'did you mean "America/New_York"'),
    ("timezone: ../x #!" + ONE_CASE, "unknown time zone"),
    ("now: tomorrow #!" + ONE_CASE, "not a date"),
    ("now: 0001-01-01 #!" + ONE_CASE, "not a date"),
    ("execute: ruby:x #!" + ONE_CASE, "atoms:DIR"),
    ("execute: {python: x} #!" + ONE_CASE, "no space after the colon"),
    ("hooks: mcp:x #!" + ONE_CASE, "python:MODULE"),
    ("novelty: 1\nformat_version: 2 #!" + ONE_CASE, "newer format (2)"),
    ("format_version: one #!" + ONE_CASE, "must be 1"),
    (ONE_CASE + "\nsystm: x #!", 'did you mean "system"'),
    ("system: a\ncases: [] #!", "no cases"),
    ("system: a\ncases: #!\n  utterance: hi", 'start each case with "- "'),
    ("```yaml #!\n" + CALL + "```", "Markdown fence"),
    ("system:\u00a0a\ncases: [] #!", "no-break space"),
    (CALL + "--- #!\n" + CALL, "more than one"),
    (CALL + "  result: .nan #!", "finite"),
    (CALL + "  result: 1e999 #!", "finite"),
    (CALL + "  result: !!python/name:os.getcwd '' #!", "tag"),
    (CALL + "  result: {{name}} #!", "key must be text"),
    (CALL + "  result: *nothing #!", "no anchor"),
    (CALL + "  result: &loop [*loop] #!", "no anchor"),
    (CALL + "  <<: 5 #!", "takes a map"),
    (CALL + "\treply: x #!", "not tabs"),
    (CALL + "  reply: a: b #!", "put quotes"),
    (CALL + "  reply: 'open #!\n" + CALL, "missing quote"),
    (CALL + "  reply: \x1b #!", "control character"),
    (CALL + "  \u00a0reply: x #!", "no-break space"),
]


@pytest.mark.parametrize(("suite", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_a_mistake_is_refused_with_its_line(refusal, suite, words):
    error = refusal(suite, tools=True)
    assert words in str(error)
    assert error.where.file.endswith("suite.yaml")
    assert error.where.line == suite[: suite.index("#!")].count("\n") + 1


@pytest.mark.parametrize("name", ["suite.yaml", "suite.json", "suite.jsonl"])
@pytest.mark.parametrize("content", ["", "\n", "[]", "{}", "5"])
def test_a_file_without_cases_is_refused(refusal, name, content):
    assert refusal(content, name).where.file.endswith(name)


def test_an_error_points_at_the_column_of_the_key(refusal):
    assert refusal("- {utterance: é, tol: a}").where.column == 18
