"""Everything that release 0.1.0 offers is still offered. surface.toml lists it; additions are free."""

import ast
import inspect
import json
import pkgutil
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import callsheet
from callsheet.model.errors import ExitCode
from callsheet.model.rules import LAYERS
from tests.scripted import call, run_suite, tools_yaml

RELEASED = tomllib.loads(Path(__file__).with_name("surface.toml").read_text(encoding="utf-8"))

# The flags that open a row of help. One that a description only mentions does not count.
_FLAG_COLUMN = re.compile(r"^(?:│ (?:\*  |   )?|  )((?:-[\w-]+,? ?)+)", re.MULTILINE)
_PLAIN_DEFAULTS = (type(None), bool, int, float, str)


def missing(released, offered):
    assert released, "there is nothing to look for"
    return [each for each in released if each not in offered]


def flags_in(help_text):
    """Each flag, and each short form with its long one, as `-o=--output`."""
    found = set()
    for row in _FLAG_COLUMN.findall(help_text):
        names = re.findall(r"-[\w-]+", row)
        long = [name for name in names if name.startswith("--")]
        found |= {*long, *(f"{name}={each}" for name in names if name not in long for each in long)}
    return found


def help_of_module(module, *words):
    command = [sys.executable, "-m", module, *words, "--help"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def parameters_of(function):
    """As `POSITION:NAME=DEFAULT`, with no position for a keyword and no default unless it is a plain one."""
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield "*" if each.kind == each.VAR_POSITIONAL else "**"
            continue
        place = "" if each.kind == each.KEYWORD_ONLY else f"{position}:"
        default = repr(each.default) if isinstance(each.default, _PLAIN_DEFAULTS) else "..."
        yield place + each.name + ("" if each.default is each.empty else f"={default}")


def assert_takes(function, released):
    offered = list(parameters_of(function))
    assert [each for each in released if each not in offered] == []
    required = [each for each in offered if "=" not in each and "*" not in each]
    assert [each for each in required if each not in released] == [], "a new parameter needs a default"


def assert_has_fields(released, **objects):
    assert objects.keys() == released.keys()
    gone = [f"{key}.{name}" for key in released for name in released[key] if not hasattr(objects[key], name)]
    assert gone == []


@pytest.fixture(autouse=True)
def _plain_help(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.fixture(scope="module")
def source_nodes():
    """Rules outside conversations are in no public table, so they are looked for in the whole package."""
    files = Path(callsheet.__file__).parent.rglob("*.py")
    return [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_keeps_its_flags(cli, command):
    words = command.split()
    # `sample` takes the place of the process that runs it.
    shown = help_of_module("callsheet", *words) if words[0] == "sample" else cli(*words, "--help").out
    # An unknown verb shows the help of its group, which has another first line.
    assert shown.lower().startswith(f"usage: callsheet {command}")
    assert [flag for flag in RELEASED["commands"][command] if flag not in flags_in(shown)] == []


@pytest.mark.parametrize("flag", RELEASED["program"]["flags"])
def test_the_program_keeps_its_own_flags(cli, flag):
    finished = cli(flag)
    assert (finished.code, "callsheet" in finished.out) == (0, True)


@pytest.mark.parametrize("module", RELEASED["program"]["modules"])
def test_a_module_still_runs_as_a_program(module):
    assert help_of_module(module).lower().startswith("usage: callsheet")


def test_pytest_keeps_its_options_and_markers(pytester):
    pytester.makeini("[pytest]\naddopts = -p no:asyncio")
    options = flags_in(pytester.runpytest("--help").stdout.str())
    assert missing(RELEASED["pytest"]["options"], options) == []
    markers = re.findall(r"@pytest\.mark\.(\w+)", pytester.runpytest("--markers").stdout.str())
    assert missing(RELEASED["pytest"]["markers"], markers) == []


@pytest.mark.parametrize("level", RELEASED["suite_keys"])
def test_a_suite_keeps_its_keys_and_matchers(cli, level):
    schema = json.loads(cli("schema").out)
    levels = {"suite": schema["else"], **schema["definitions"]}
    assert missing(RELEASED["suite_keys"][level], levels[level]["properties"]) == []


def test_the_config_keeps_its_sections(cli):
    sections = "".join(f"[{name}]\n" for name in RELEASED["config"]["sections"])
    Path("callsheet.toml").write_text(f"format_version = 1\n{sections}[not_released]\n")
    assert 'unknown section "not_released"' in cli("lane", "list").err


@pytest.mark.parametrize("table", RELEASED["config"]["tables"], ids=lambda it: it.get("kind", it["name"]))
def test_a_config_table_keeps_its_keys(cli, table, dead_port):
    """The first unknown key is the one refused, so naming the last shows that all before it are known."""
    values = dict.fromkeys([*table["keys"], "not_released"], "x")
    if "kind" in table:
        values["kind"] = table["kind"]
    lines = [f"[{table['name']}]", *(f'{key} = "{value}"' for key, value in values.items())]
    Path("callsheet.toml").write_text("\n".join(lines))
    Path("suite.yaml").write_text("- {utterance: hello, tool: null}")
    finished = cli(*table["read_by"].format(port=dead_port).split())
    assert f'unknown key "not_released" in [{table["name"]}]' in finished.err


MOVED_TO_HARNESS = {
    *("calls-hidden", "state-unknown", "stale-replay", "hook-failed", "judge-failed", "slow-pattern"),
    *("too-large", "silent-utterance"),
}


@pytest.mark.parametrize("layer", RELEASED["conversation_rules"])
def test_a_conversations_rule_keeps_its_name_and_layer(layer):
    """Our own troubles were blamed on the assistant's layers, and are in `harness` now."""
    offered = [rule for rule in LAYERS if LAYERS[rule] == layer or rule in MOVED_TO_HARNESS]
    assert missing(RELEASED["conversation_rules"][layer], offered) == []


@pytest.mark.parametrize("command", RELEASED["other_rules"])
def test_the_rules_of_other_commands_keep_their_names(source_nodes, command):
    constants = {node.value for node in source_nodes if isinstance(node, ast.Constant)}
    assert missing(RELEASED["other_rules"][command], constants) == []


def test_exit_codes_keep_their_numbers():
    assert missing(RELEASED["exit_codes"].items(), [(code.name, code.value) for code in ExitCode]) == []


def test_a_gateways_failures_keep_their_names_and_exit_codes(source_nodes, cli):
    assignments = {ast.unparse(node) for node in source_nodes if isinstance(node, ast.Assign)}
    released = [f"{name} = {code}" for name, code in RELEASED["probe_exit_codes"].items()]
    assert missing(released, assignments) == []
    assert cli("probe", "--not-released").code == 64


@pytest.mark.parametrize("path", RELEASED["signatures"])
def test_a_public_name_keeps_its_path_and_signature(path):
    assert_takes(pkgutil.resolve_name(path), RELEASED["signatures"][path])


def test_public_classes_keep_their_bases():
    assert issubclass(pkgutil.resolve_name("callsheet.pytest_plugin:CallsheetWarning"), UserWarning)
    assert issubclass(callsheet.CallsheetError, Exception)


def test_a_run_and_an_error_keep_their_fields(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.yaml").write_text("- {utterance: hello, reply: goodbye}")
    run = callsheet.run("suite.yaml", target=lambda: "Hello.")
    (result,) = run.results
    with pytest.raises(callsheet.CallsheetError) as raised:
        callsheet.read_results("absent.json")
    objects = {"result": result, "key": result.key, "finding": result.findings[0], "error": raised.value}
    assert_has_fields(RELEASED["fields"]["library"], run=run, **objects)


def test_the_case_that_hooks_receive_keeps_its_fields(cli, model, module):
    module("release_hooks", "seen = []\ndef before(case): seen.append(case)")
    suite = tools_yaml("lamp") + "hooks: python:release_hooks\ncases: [{utterance: go, tool: lamp}]"
    assert run_suite(cli, suite, "--target", model(call("lamp"), "Lit.").target).code == 0
    (case,) = sys.modules["release_hooks"].seen
    (turn,) = case.turns
    assert_has_fields(
        RELEASED["fields"]["hooks"],
        case=case,
        turn=turn,
        expectation=turn.expect,
        expected_call=turn.expect.calls[0],
        briefing=case.briefing,
        tool=case.briefing.tools[0],
    )


def test_what_converse_returns_keeps_its_fields(converse, model):
    lamp = {"type": "function", "function": {"name": "lamp", "parameters": {"type": "object"}}}
    chat = converse(target=model(call("lamp"), "Lit.").target, tools=[lamp])
    turn = chat.say("go", tool="lamp", result="on")
    assert_has_fields(RELEASED["fields"]["converse"], turn=turn, call=turn.calls[0], result=turn.results[0])
    for name, function in {"converse": converse, "say": chat.say, "say_async": chat.say_async}.items():
        assert_takes(function, RELEASED["converse_signatures"][name])
