import asyncio
import json
from functools import partial
from pathlib import Path

import pytest
import yaml
from aiohttp import web

from tests.conversations.targets.command_center import DONE, GAVE_UP, NO_CALL, calling, scripted_center
from tests.conversations.voice.sounds import ScriptedSpeech, encoded, tone
from tests.scripted import run_suite, tools_yaml

CRASH = {"success": False, "errors": {"type": "processing_error", "message": "boom"}}
COMMANDS = [{"command_name": "add", "description": "Adds.", "parameters": [{"name": "on", "type": "int"}]}]


@pytest.fixture
def center(serve):
    return partial(scripted_center, serve)


def configured(target, settings):
    """The flags for `target`, with these lines of settings."""
    url = target.removeprefix("jarvis:")
    Path("callsheet.toml").write_text(f'[targets.home]\nkind = "jarvis"\nurl = "{url}"\n{settings}\n')
    return "--target", "home"


def test_a_question_is_answered_and_dates_follow_the_servers_clock(cli, center, monkeypatch):
    monkeypatch.setenv("JARVIS_NODE_ID", "node")
    monkeypatch.setenv("JARVIS_NODE_KEY", "node-key")
    question = {
        "question": "Say which team.",
        "parameter_name": "team",
        "options": ["A", "B"],
        "tool_call_id": None,
    }
    asking = {"stop_reason": "validation_required", "validation_request": question, "reasoning": "two teams"}
    target, seen = center(asking, calling("score", day="2030-05-31"), DONE)
    suite = tools_yaml("score") + (
        "timezone: America/New_York\ncontext: {room: den}\nsystem: Be brief.\n"
        "cases:\n  - turns:\n"
        "      - {utterance: score, asks: true}\n"
        "      - {utterance: the A, tool: score, args: {day: {date: yesterday}}, result: {won: true}}\n"
    )
    ran = run_suite(cli, suite, "--target", target)
    assert (ran.verdict, ran.warnings) == ("pass", ["system-ignored"])
    dates, start, command, answer, results, _ = (body for _, body, _ in seen)
    assert dates == {"timezone": "America/New_York"}
    assert start["node_context"] == {"timezone": "America/New_York", "room": "den"}
    assert start["client_tools"][0]["function"]["name"] == "score"
    assert command == {"conversation_id": start["conversation_id"], "voice_command": "score"}
    assert answer["tool_results"][0]["tool_call_id"] == "validation-response"
    assert answer["tool_results"][0]["output"]["answer"] == "the A"
    assert results["tool_results"] == [{"tool_call_id": "c1", "output": {"won": True}}]
    assert {headers["X-API-Key"] for _, _, headers in seen} == {"node:node-key"}
    assert "date_context" in ran.results["summary"]["stages"]


@pytest.mark.parametrize(
    ("reply", "rule"),
    [
        ({"commands": [CRASH], "stop_reason": "complete", "assistant_message": None}, "crashed"),
        ({"commands": [], "stop_reason": "error"}, "crashed"),
        ({"stop_reason": None, "assistant_message": "Hi."}, "bad-response"),
        ({"stop_reason": "tool_calls", "tool_calls": []}, "bad-response"),
        (web.json_response({"detail": "not initialized"}, status=422), "http-status"),
        (web.json_response({"details": ["header -> X-API-Key: required"]}, status=400), "http-status"),
        (web.json_response({"detail": "bad key"}, status=401), "refused"),
    ],
)
def test_a_crash_is_an_error_however_it_is_dressed(cli, center, reply, rule):
    ran = run_suite(cli, NO_CALL, "--target", center(reply)[0])
    assert (ran.code, ran.verdict) == (3, f"error transport {rule}")


def test_a_conversation_that_does_not_start_is_an_error(cli, center):
    assert run_suite(cli, NO_CALL, "--target", center(DONE, started="error")[0]).code == 3


def test_a_list_sent_as_text_is_read_as_the_node_would(cli, center):
    suite = """
        tools:
          - type: function
            function: {name: add, parameters: {properties: {items: {type: array}, to: {type: array}}}}
        cases: [{utterance: go, tool: add, args: {items: [milk, eggs], to: "[x"}}]
    """
    target, _ = center(calling("add", items='["milk", "eggs"]', to="[x"))
    assert run_suite(cli, suite, "--target", target).verdict == "pass"


def test_a_pinned_clock_is_refused_before_any_request(cli, center):
    target, seen = center()
    ran = run_suite(cli, "now: 2026-01-01T09:00\ncases: [{utterance: go, tool: null}]", "--target", target)
    assert (ran.code, seen) == (2, [])


def test_history_is_skipped(cli, center):
    suite = "- {utterance: go, history: [{role: user, content: hi}], tool: null}"
    assert run_suite(cli, suite, "--target", center()[0]).outcomes == ["skip"]


def test_a_node_id_without_its_key_is_refused(cli, center, monkeypatch):
    monkeypatch.setenv("JARVIS_NODE_ID", "node")
    ran = run_suite(cli, NO_CALL, "--target", center()[0])
    assert (ran.code, "JARVIS_NODE_KEY" in ran.text) == (2, True)


@pytest.mark.parametrize(
    "suite",
    [
        NO_CALL,
        "- {utterance: go, reply: {not: sorry}}",
        "- {utterance: go, tool: add}",
        "- {utterance: go, reply: {contains: added}}",
        "- {utterance: go, asks: true}",
        "- {utterance: go, either: [{tool: add}, {tool: null}]}",
    ],
)
def test_giving_up_at_the_loop_limit_fails_in_execution(cli, center, suite):
    ran = run_suite(cli, suite, "--target", center(GAVE_UP)[0])
    assert (ran.code, ran.verdict) == (1, "fail execution too-many-rounds")
    assert run_suite(cli, suite, "--replay", "out.json", output="again.json").verdict == ran.verdict


def test_the_loop_limit_counts_after_a_call_and_a_wrong_call_comes_before_it(cli, center):
    suite = "- {utterance: go, tool: add, reply: {not: sorry}}"
    assert run_suite(cli, suite, "--target", center(calling("add"), GAVE_UP)[0]).verdict == (
        "fail execution too-many-rounds"
    )
    ran = run_suite(cli, suite, "--target", center(calling("drop"), GAVE_UP)[0])
    assert ran.verdict == "fail routing wrong-tool"


def test_a_reply_that_only_quotes_the_loop_limit_passes(cli, center):
    quoting = DONE | {"assistant_message": f'The log says "{GAVE_UP["assistant_message"]}"'}
    assert run_suite(cli, NO_CALL, "--target", center(quoting)[0]).verdict == "pass"


@pytest.mark.parametrize(("settings", "sent"), [("", 2), ("acts = true", 1)])
def test_a_failed_spoken_case_is_not_sent_again_to_a_center_that_acts(cli, center, serve, settings, sent):
    target, seen = center(DONE, DONE)
    flags = [*configured(target, settings), "--full", "--no-listen", *ScriptedSpeech(serve).flags]
    ran = run_suite(cli, "- {utterance: call the dentist, tool: phone}", *flags)
    assert (ran.code, [each.route for each in seen].count("voice/command")) == (1, sent)


@pytest.mark.parametrize(
    "reply",
    [DONE, GAVE_UP, {"commands": [CRASH]}, web.Response(status=500)],
    ids=["pass", "fail", "crash", "500"],
)
def test_each_conversation_is_ended_before_the_next_starts(cli, center, reply):
    target, seen = center(reply, DONE, DONE)
    suite = """
        - {utterance: go, tool: null}
        - turns: [{utterance: one, tool: null}, {utterance: two, tool: null, new_conversation: true}]
    """
    run_suite(cli, suite, "--target", target, "-j", "1")
    starts, ends = (each for each in zip(*_pairs(seen), strict=True))
    assert [each.route for each in starts + ends] == ["conversation/start"] * 3 + ["conversation/end"] * 3
    assert [each.body for each in ends] == [{"conversation_id": it.body["conversation_id"]} for it in starts]


def _pairs(seen):
    edges = [each for each in seen if each.route.startswith("conversation/")]
    return zip(edges[::2], edges[1::2], strict=True)


async def _missing(request):
    return web.json_response({"detail": "Not Found"}, status=404)


async def _hanging(request):
    await asyncio.sleep(60)


@pytest.mark.parametrize("ending", [_missing, _hanging])
def test_an_end_that_fails_is_told_once_and_changes_no_verdict(cli, center, ending):
    target, _ = center(DONE, DONE, routes={"conversation/end": ending})
    ran = run_suite(cli, f"{NO_CALL}\n- {{utterance: stay, tool: null}}", "--target", target)
    told = [each for each in ran.results["provenance"]["notices"] if "could not be ended" in each]
    assert (ran.outcomes, len(told)) == (["pass", "pass"], 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("commands.json", json.dumps(COMMANDS, indent="\t")),
        ("commands.yaml", yaml.safe_dump(COMMANDS)),
        ("start.json", json.dumps({"conversation_id": "c", "available_commands": COMMANDS})),
    ],
)
def test_available_commands_come_from_a_file_beside_the_settings(cli, center, monkeypatch, name, text):
    target, seen = center(DONE)
    Path(name).write_text(text)
    flags = configured(target, f'available_commands = "{name}"')
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert run_suite(cli, NO_CALL, *flags).verdict == "pass"
    assert seen[1].body["available_commands"] == COMMANDS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "commands.yaml"),
        ("", "commands.yaml"),
        ("[]", "list of commands"),
        ("command_name: add", "list of commands"),
        ("- {command_name: add}\n- add\n", "commands.yaml:2"),
        ("- {command_name: add}\n- {type: function, function: {name: add}}", "`command_name`"),
        ("- {command_name: [", "commands.yaml:"),
    ],
)
def test_a_bad_file_of_commands_is_refused_before_any_request(cli, center, text, message):
    target, seen = center()
    if text is not None:
        Path("commands.yaml").write_text(text)
    ran = run_suite(cli, NO_CALL, *configured(target, 'available_commands = "commands.yaml"'))
    assert (ran.code, seen, message in ran.text) == (2, [], True)


def test_available_commands_in_the_options_still_count_but_not_beside_a_file(cli, center):
    target, seen = center(DONE)
    inline = 'options = { available_commands = [{ command_name = "add" }] }'
    run_suite(cli, NO_CALL, *configured(target, inline))
    assert seen[1].body["available_commands"] == [{"command_name": "add"}]
    Path("commands.json").write_text(json.dumps(COMMANDS))
    ran = run_suite(cli, NO_CALL, *configured(target, f'{inline}\navailable_commands = "commands.json"'))
    assert (ran.code, "given twice" in ran.text) == (2, True)


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ("['2026-02-14T05:00:00Z']", ["2026-02-14T05:00:00Z"]),
        (""" ['a', "b's", 2, None] """, ["a", "b's", 2, None]),
        ('["a", true, null]', ["a", True, None]),
        ("[]", []),
        (r"['\d']", [r"\d"]),
        *((text, text) for text in ("[urgent]", "[1] or [2]", "[1], [2]", "[print(1)]", "[{(1, 2): 3}]")),
        ("['\\ud800']", "['\\ud800']"),
        pytest.param("[" * 100_000 + "]", "[" * 100_000 + "]", id="deep"),
    ],
)
def test_an_argument_shaped_like_a_list_is_one_with_no_schema(cli, center, sent, read):
    ran = run_suite(cli, "- {utterance: go, tool: add}", "--target", center(calling("add", days=sent))[0])
    assert ran.entries[0]["actual"]["parameters"] == {"days": read}


def test_a_date_in_a_list_written_as_python_meets_its_matcher(cli, center):
    suite = """
        timezone: America/New_York
        cases: [{utterance: go, tool: forecast, args: {days: {date: tomorrow}}}]
    """
    for day, outcome in (("02", "pass"), ("03", "fail")):
        target, _ = center(calling("forecast", days=f"['2030-06-{day}T04:00:00Z']"))
        assert run_suite(cli, suite, "--target", target).outcomes == [outcome]


def test_the_proxy_carries_the_conversation_and_its_speech(cli, center, dead_port):
    async def speak(request):
        return web.Response(body=encoded(tone()), content_type="audio/wav")

    media = {"media/tts/speak/stream": speak, "media/whisper/transcribe": {"text": "go"}}
    proxy, seen = center(DONE, routes=media)  # An HTTP proxy gets the same requests, with whole addresses.
    flags = configured(f"http://127.0.0.1:{dead_port}", f'proxy = "{proxy.removeprefix("jarvis:")}"')
    assert run_suite(cli, NO_CALL, *flags, "--full", "--no-listen").verdict == "pass"
    assert {"voice/command", *media} <= {each.route for each in seen}
    assert {each.headers["Host"] for each in seen} == {f"127.0.0.1:{dead_port}"}
