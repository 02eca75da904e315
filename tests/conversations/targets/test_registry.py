from pathlib import Path

import pytest

from tests.scripted import run_suite

SUITE = "- {utterance: set a timer for five minutes, tool: set_timer}"


@pytest.mark.parametrize(
    ("config", "flags", "said"),
    [
        ("", [], "there is no target"),
        ("", ["--target", "opnai:http://127.0.0.1:1"], 'did you mean "openai"'),
        ("", ["--target", "http://127.0.0.1:1/v1"], "write it as openai:http"),
        ("", ["--target", "openai"], "has no address"),
        ("", ["--target", "openai:127.0.0.1:8080"], "not a valid address"),
        ("", ["--target", "openai:http://[bad"], "not a valid address"),
        ("", ["--target", "python:json:dumps", "--stream"], "--stream means nothing"),
        ("", ["--target", "sample:no-such-fault"], "no-such-fault"),
        ('[targets.local]\nkind = "sample"', ["--target", "locl"], 'did you mean "local"'),
        ('[targets.a]\nurl = "x"', ["--target", "a"], "callsheet.toml:1: error: [targets.a] has no kind"),
        (
            '[targets.a]\nkind = "openai"\nuri = "x"',
            ["--target", "a"],
            "callsheet.toml:3: error: unknown key",
        ),
        (
            '[targets.a]\nkind = "openai"\nurl = 5',
            ["--target", "a"],
            "callsheet.toml:3: error: targets.a.url",
        ),
        (
            '[targets.a]\nkind = "openai"\nurl = "${NOT_SET_HERE}"',
            ["--target", "a"],
            "NOT_SET_HERE is not set",
        ),
        ("[target.a]", [], 'did you mean "targets"'),
        ("targets = 5", ["--target", "a"], "must be a table"),
        ("[run]\ntarget = sample", [], "callsheet.toml:2:10: error: not valid TOML"),
        ("format_version = 2", [], "newer format"),
        ('format_version = "1"', [], "must be the number 1"),
    ],
)
def test_a_mistake_names_its_cause(cli, config, flags, said):
    Path("callsheet.toml").write_text(config)
    ran = run_suite(cli, SUITE, *flags)
    assert ran.code == 2
    assert said in ran.text


def test_a_bare_run_takes_its_defaults_from_the_config_above(cli, model, monkeypatch, tmp_path):
    Path("callsheet.toml").write_text(
        f'\ufeff[run]\r\nsuites = ["suites"]\r\ntarget = "{model("Hi.").target}"\r\n'
    )
    Path("suites").mkdir()
    Path("suites/a.yaml").write_text("- {utterance: hi, tool: null}")
    monkeypatch.chdir("suites")
    assert cli("run").code == 0
    assert cli("run").code == 0, "its own results file is no suite"
    assert (tmp_path / ".callsheet").is_dir()


def test_the_sample_is_started_over_either_protocol(cli):
    tools = "tools: [{type: function, function: {name: set_timer}}]\ncases:\n"
    ran = run_suite(cli, tools + SUITE, "--target", "sample", "--target", "sample:jarvis", "--stream")
    assert ran.outcomes == ["pass", "pass"]
