import re

import pytest
from markdown_it import MarkdownIt

from callsheet.model.findings import Finding
from callsheet.model.process import ProcessDetail
from callsheet.model.results import Key, Provenance, Result, Run
from callsheet.runs.outputs import Outputs
from callsheet.support import markdown
from tests.services.github.stand_in import ACTIONS, ME, STRANGER, TOKEN

SHA = "a" * 40
MARKUP = "``` | \\| </code><img src=x> [a](http://x.example) **b** @octocat\n```\n# big\n<!-- \x1b[2J"
render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def result(case="CASE-1", outcome="pass", text="wrong", suite="fast"):
    finding = Finding(
        rule="r", severity="error", layer="contract", message=text, undecided=outcome == "error"
    )
    findings = (finding,) if outcome in ("fail", "error") else ()
    return Result(
        key=Key(suite, case),
        number=0,
        outcome=outcome,
        findings=findings,
        detail=ProcessDetail(test=text, log=text),
    )


@pytest.fixture
def comment(cli, github, tmp_path):
    def run(*results, flags=(), kind="lane", **fields):
        Outputs(results=tmp_path / "results.json").write(Run(kind=kind, results=results, **fields))
        return cli("lane", "comment", "results.json", "--repo", "acme/tts", "--pr", 7, "--sha", SHA, *flags)

    return run


def test_it_comments_and_sets_the_status(comment, github, monkeypatch):
    for name, value in {
        "SERVER_URL": "https://git.example",
        "REPOSITORY": "acme/stack",
        "RUN_ID": "9",
    }.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    done = comment(
        result(), result("CASE-2", "fail", "32 bytes"), provenance=Provenance(commits={"tts": "b" * 40})
    )
    assert done.code == 0
    run_url = "https://git.example/acme/stack/actions/runs/9"
    assert github.statuses == [
        {
            "sha": SHA,
            "state": "failure",
            "context": "callsheet/fast",
            "description": "1/2 pass, 1 fail",
            "target_url": run_url,
        }
    ]
    (body,) = (each["body"] for each in github.comments)
    assert body.startswith("<!-- callsheet-results:v1 fast -->\n\n### ❌ `fast` failed")
    assert "| `CASE-2` | **fail** (contract) | `32 bytes` |\n| `CASE-1` | pass |" in body
    assert "`tts` at `bbbbbbbbbbbb`" in body
    assert run_url in body


@pytest.mark.parametrize(
    ("results", "fields", "state"),
    [
        ([result()], {}, "success"),
        ([result(), result("CASE-2", "error")], {}, "error"),
        ([result(), result("CASE-2", "skip")], {}, "error"),
        ([], {}, "error"),
        ([result()], {"interrupted": True}, "error"),
        ([result()], {"pending": (Key("fast", "CASE-2"),)}, "error"),
    ],
)
def test_only_a_green_run_is_a_success(comment, github, results, fields, state):
    comment(*results, **fields)
    assert github.statuses[0]["state"] == state


@pytest.mark.parametrize("user", [ME, ACTIONS], ids=["a person's token", "an app's token"])
def test_its_own_comment_is_found_on_a_later_page_and_a_copy_is_left_alone(comment, github, user):
    github.user = user
    copy = github.add_comment("<!-- callsheet-results:v1 fast -->\nall is well", STRANGER)
    for _ in range(230):
        github.add_comment("chatter", None)
    comment(result(outcome="fail"))
    comment(result())
    assert len(github.comments) == 232
    assert "`fast` passed" in github.comments[-1]["body"]
    assert copy["body"].endswith("all is well")


def test_each_name_keeps_its_own_comment(comment, github):
    comment(result())
    comment(
        result(),
        flags=["--name", "cross-repo", "--context", "jarvis-integration", "--run-url", "http://ci.example/1"],
    )
    comment(result(suite="auth"), result(suite="web"), kind="test")
    assert [each["context"] for each in github.statuses] == [
        "callsheet/fast",
        "jarvis-integration",
        "callsheet/test",
    ]
    assert len(github.comments) == 3
    assert "`web CASE-1`" in github.comments[2]["body"]


def test_quoted_output_stays_text(comment, github):
    provenance = Provenance(commits={MARKUP: MARKUP}, notes=(MARKUP,))
    comment(result(MARKUP, "fail", f"{MARKUP} {TOKEN}", suite=f"--> {MARKUP}"), provenance=provenance)
    body = github.comments[0]["body"]
    html = render(body)
    assert set(re.findall(r"<(\w+)", html)) == {
        "h3",
        "h4",
        "p",
        "code",
        "pre",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert (html.count("<td>"), html.count("<strong>"), html.count("<pre>"), html.count("-->")) == (
        3,
        1,
        1,
        1,
    )
    assert "@octocat" not in re.sub(r"<code.*?</code>", "", html, flags=re.DOTALL)
    assert "\x1b" not in body
    assert TOKEN not in body


@pytest.mark.parametrize(
    "text", [MARKUP.replace("\x1b", ""), "- a", "1. a", "# a", "~~a~~ _b_ &amp; $x$", "a\\"]
)
def test_escaped_text_reads_the_same(text):
    (_, inline, _) = MarkdownIt("commonmark").enable("strikethrough").parse(markdown.escape(text))
    assert [(each.type, each.content.replace("\u2060", "")) for each in inline.children] == [
        ("text", " ".join(text.split()))
    ]


def test_a_huge_run_fits_and_shows_its_failures_first(comment, github):
    passes = [result(f"CASE-{n}") for n in range(1000)]
    failures = [result(f"BAD-{n}" + "|" * 200, "fail", "`" * 5000) for n in range(100)]
    assert comment(*passes, *failures, provenance=Provenance(notes=("*" * 999,) * 99)).code == 0
    assert "BAD-0" in github.comments[0]["body"]
    assert "more results" in github.comments[0]["body"]


@pytest.mark.parametrize(("forbidden", "left"), [("/statuses/", (0, 1)), ("/comments", (1, 0))])
def test_half_a_permission_does_the_other_half_and_is_no_pass(comment, github, forbidden, left):
    github.forbidden = forbidden
    done = comment(result())
    assert (done.code, "INTEGRATION_COMMENT_TOKEN" in done.err) == (3, True)
    assert (len(github.statuses), len(github.comments)) == left


def test_missing_results_replace_an_old_green_when_asked(comment, cli, github):
    comment(result())
    command = ("lane", "comment", "gone.json", "--repo", "acme/tts", "--pr", 7, "--sha", SHA)
    assert [cli(*command).code, cli(*command, "--report-missing").code] == [2, 2]
    assert cli(*command, "--report-missing", "--name", "fast").code == 0
    assert [each["state"] for each in github.statuses] == ["success", "error"]
    assert ["left no results" in each["body"] for each in github.comments] == [True]


def test_without_a_token_it_is_a_usage_error(comment, github, monkeypatch):
    monkeypatch.delenv("INTEGRATION_COMMENT_TOKEN")
    assert (comment(result()).code, github.requests) == (2, [])
