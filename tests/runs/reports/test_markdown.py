import re

import pytest
from markdown_it import MarkdownIt

from callsheet.support import secrets
from tests.runs.reports.runs import (
    HOSTILE,
    mixed_run,
    noisy_run,
    other_kind,
    outage,
    render_markdown,
    run_holding,
    run_of,
    talk,
)

OUR_TAGS = {"h2", "h3", "p", "strong", "em", "code", "pre", "details", "summary"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
KINDS = ["atom", "e2e", "test", "lane"]


def as_html(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def test_it_says_what_broke_where_and_how_to_run_it_again():
    text = render_markdown(mixed_run())
    assert "| 3 | 3 | 1 | 1 | 42.9% (95% interval 15–75) |" in text
    assert "| ❌ fail | `light it up` | routing | expected a call to lamp, got fan |" in text
    assert "| `lamp` | `fan` | 2 |" in text
    assert "✗ call   fan {}" in text
    assert "suite.yaml:7: expected a call to lamp, got fan\nrerun: callsheet run -t 4" in text
    assert "**Flaky:** `glow`" in text
    assert "| `later` | not today |" in text
    assert "| `dim it slowly` | the turn took 6 s |" in text


def test_one_outage_is_said_once():
    text = render_markdown(run_of(*(outage(f"case {n}") for n in range(50))))
    assert "| ⚠️ error | `case 0` and 49 more | transport | the server is down |" in text
    assert text.count("<details>") == 1


def test_a_spoken_run_has_its_conditions_and_stages():
    text = render_markdown(noisy_run())
    assert "| `amy, SNR -5 dB` | 1/4 | 25.0% (95% interval 4–70) | 400 ms | 400 ms | 37.5% |" in text
    assert "### Latency, against 0.3 s" in text
    assert "| transcription | 200 ms | 200 ms |" in text


@pytest.mark.parametrize("kind", KINDS)
def test_other_kinds_show_the_end_of_the_log(kind):
    text = render_markdown(other_kind(kind, "\n".join(f"line {n}" for n in range(100))))
    assert "```text\nline 80\n" in text
    assert "line 99\n" in text


@pytest.mark.parametrize("run", [run_holding(HOSTILE), *(other_kind(kind, HOSTILE) for kind in KINDS)])
def test_other_peoples_text_stays_text(run):
    text = render_markdown(run)
    page = as_html(text)
    assert set(re.findall(r"<(\w+)", page)) <= OUR_TAGS
    assert page.count("<details>") == page.count("</details>") == page.count("</summary>") > 0
    assert "<strong>bold" not in page
    assert "&lt;img src=x" in page
    assert not re.search("[\x00\x1b\u202e]", text)
    assert not re.search("@name|#12", re.sub("<code.*?</code>", "", page, flags=re.DOTALL))


def test_a_secret_is_hidden_even_where_the_text_is_cut():
    secret = secrets.register("key-" + "z" * 600)
    assert "key-z" not in render_markdown(run_holding(f"it said {secret}"))


@pytest.mark.parametrize("filler", ["word ", "😀", "`", "\x1b", "@a|", "<\n"])
def test_it_fits_a_comment_whatever_the_run(filler):
    text = render_markdown(run_holding(filler * 500, cases=22))
    assert len(text.encode()) <= 65_536
    assert "### What broke" in text
    page = as_html(text)
    assert page.count("<details>") == page.count("</details>")


def test_it_says_what_it_left_out():
    assert "is cut here" in render_markdown(run_holding("😀" * 500, cases=22))
    many = render_markdown(run_of(*(talk(f"case {n}", called="fan") for n in range(1020))))
    assert "… and 1,000 more." in many
    assert "is cut here" not in many
