"""The HTML report in real Chromium. Each test also fails on any request, script error or policy breach."""

import re

import pytest

from callsheet.support import secrets
from tests.runs.reports.pages import CONTRASTS, focused, open_all, titles
from tests.runs.reports.runs import (
    HOSTILE,
    barge_in,
    mixed_run,
    noisy_run,
    other_kind,
    run_holding,
    run_of,
    spoken,
    stereo,
    talk,
    tone,
    write_html,
)
from tests.waiting import wait_until

playwright = pytest.importorskip("playwright.sync_api")


def test_it_opens_on_the_first_failure_with_the_fault_marked(show):
    page = show(mixed_run())
    assert page.inner_text("h1") == "Failed"
    assert "95% interval 15–75%" in page.inner_text("#rate")
    assert titles(page)[:5] == ["light it up", "glow", "cool me down", "anyone there", "dim it slowly"]
    assert page.inner_text(".case[open] .fault") == "Tool call ✕ at fault\nfan {}"
    assert page.inner_text(".case[open] .command code") == "callsheet run -t 4"


def test_cells_layers_and_outcomes_filter_the_cases(show):
    page = show(mixed_run())
    cell = page.get_by_role("button", name="Expected lamp, got fan: 2")
    cell.click()
    assert titles(page) == ["light it up", "glow"]
    assert cell.get_attribute("aria-pressed") == "true"
    page.click("#views [value=Flaky]")
    assert titles(page) == ["glow"]
    page.click("#views [value=All]")
    page.get_by_role("button", name="Expected fan, got blinds: 1").click()
    assert titles(page) == ["cool me down"]
    page.click("#layers button:has-text('transport')")
    assert titles(page) == []
    page.click("#active button:has-text('blinds')")
    assert titles(page) == ["anyone there"]


def test_search_looks_in_transcripts_for_every_word(show):
    page = show(mixed_run())
    page.fill("#search", "lit KÜCHE")
    assert titles(page) == ["lamp on"]
    page.fill("#search", ".*(")
    page.click("text=Clear the filters")
    assert page.inner_text("#status") == "Showing 8 of 8"
    page.select_option("#order", "slowest")
    assert titles(page)[0] == "dim it slowly"


def test_every_attempt_can_be_read(show):
    page = show(mixed_run())
    page.fill("#search", "glow")
    page.click(".case summary")
    page.click("text=Attempt 1 of 2: pass")
    page.locator(".case .rest .talk").wait_for()
    assert page.locator(".by-call .bubble").all_text_contents() == ["fan {}", "lamp {}"]
    assert page.locator(".fault").count() == 1


def test_the_keyboard_is_enough(show):
    page = show(mixed_run())
    for key in ("j", "j", "ArrowDown", "k", "Enter"):
        page.keyboard.press(key)
    assert focused(page).startswith("glow")
    assert page.locator(".case[open]").count() == 2
    page.keyboard.press("/")
    page.keyboard.type("k/j")
    assert page.input_value("#search") == "k/j"
    page.keyboard.press("Escape")
    page.focus("#confusion .scroll")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert titles(page) == ["cool me down"]
    page.keyboard.press("Enter")  # On the filter's chip, which leaves the focus at the top of the list.
    assert len(titles(page)) == 8
    assert focused(page) == "All8"


def test_a_spoken_run_charts_noise_and_the_budget(show):
    page = show(noisy_run())
    heights = page.eval_on_selector_all(
        "#noise .chart .series-0 .marker", "all => all.map(each => each.getBoundingClientRect().y)"
    )
    assert heights[0] < heights[1] < heights[2]
    assert page.locator("#latency .over").all_text_contents() == ["▲ 400 ms"] * 2
    assert "lamb" in page.inner_text("#hearing")


def test_audio_plays_from_the_file_alone(show, tmp_path):
    said, answered = tmp_path / "a.turn1.utterance.wav", tmp_path / "a.turn1.reply.wav"
    page = show(run_of(spoken("lamp", tone(said), heard="lamb", reply_audio=tone(answered, 0.25))))
    said.unlink()
    answered.unlink()
    page.click(".bubble")  # Browsers play sound only after a gesture.
    play = "all => Promise.all(all.map(async each => { await each.play(); return each.duration }))"
    assert page.eval_on_selector_all("audio", play) == [0.5, 0.25]


@pytest.mark.parametrize(
    ("kind", "fact"),
    [("atom", "golden (earned)"), ("e2e", "Check by hand"), ("test", "61.5%"), ("lane", "3-7")],
)
def test_other_kinds_show_their_details_as_text(show, kind, fact):
    page = show(other_kind(kind, HOSTILE), width=375)
    assert page.inner_text(".case[open] .log").startswith("</script><img src=x")
    assert fact in page.inner_text(".case[open] .facts")
    assert page.locator("img").count() == 0


def test_other_peoples_text_stays_text_and_secrets_stay_out(show):
    secret = secrets.register('sk-"quoted"<key>')
    page = show(run_holding(HOSTILE + secret))
    open_all(page)
    assert page.title() == "Failed · Assistant tests · Callsheet"
    assert page.locator("img, [onerror], [autofocus], a:not(.skip-link)").count() == 0
    assert page.locator("script").count() == 3
    assert page.inner_text(".by-thinks .bubble").endswith("=1+1 \\x1b[31m\\x00\\u202e\n# title***")
    assert not re.search("[\x00\x1b\u202e]|quoted", page.content())


def test_the_policy_stops_markup_even_if_our_script_slipped(tab, tmp_path):
    write_html(tmp_path / "report.html", mixed_run())
    tab.goto((tmp_path / "report.html").as_uri())
    with pytest.raises(playwright.Error, match="TrustedHTML"):
        tab.evaluate("document.body.innerHTML = '<b>markup</b>'")
    assert "default-src 'none'" in tab.get_attribute("meta[http-equiv]", "content")


@pytest.mark.parametrize("run", [mixed_run(), noisy_run(), run_holding("x" * 300)])
def test_nothing_overflows_a_phone(show, run):
    page = show(run, width=375)
    open_all(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_text_is_legible_in_light_and_dark(show):
    page, backgrounds = show(mixed_run(), scheme="dark"), []
    open_all(page)
    for _ in range(2):
        assert min(page.evaluate(CONTRASTS)) >= 4.5
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        page.click("#theme")
    assert backgrounds == ["rgb(15, 18, 24)", "rgb(245, 246, 248)"]


def test_many_cases_are_all_searched_but_only_a_page_is_built(show):
    page = show(run_of(*(talk(f"case {n}.") for n in range(1000))))
    assert page.inner_text("#status") == "Showing 25 of 1,000"
    page.click("#more")
    assert len(titles(page)) == 125
    assert focused(page).startswith("case 25.")
    page.fill("#search", "999.")
    assert titles(page) == ["case 999."]


def seconds_of(page, selector):
    """Where a piece of a 12 s call's timeline is drawn."""
    track, box = (page.locator(each).bounding_box() for each in (".call-track", selector))
    return [round(12 * (x - track["x"]) / track["width"], 1) for x in (box["x"], box["x"] + box["width"])]


def test_a_call_is_drawn_without_its_audio(show):
    page = show(run_of(barge_in()))
    assert page.inner_text(".band.at-fault") == "✕ did-not-stop"
    assert seconds_of(page, ".band.at-fault") == [7, 9]
    assert seconds_of(page, ".mark.gap .extent") == [4.5, 5.3]
    assert page.locator(".mark.assistant").all_text_contents() == ["Hello.", "It is sunny."]
    assert "M3.025 -0.77V0.77" in page.get_attribute(".caller > .wave path", "d")
    assert page.locator(".call button, .call audio").count() == 0
    assert "No recording was kept" in page.inner_text(".call-controls")
    assert page.locator("#latency .total th").all_text_contents() == ["voice to voice", "time to stop"]


def test_a_call_plays_from_the_keyboard_and_from_a_click(show, tmp_path):
    page = show(run_of(barge_in(recording=stereo(tmp_path / "a.call.wav"))))
    page.eval_on_selector("audio", "audio => { audio.playbackRate = 0 }")  # So that it stays where it is put.

    def audio():
        return page.eval_on_selector("audio", "audio => [+audio.currentTime.toFixed(1), audio.paused]")

    page.focus(".case > summary")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert audio() == [0, False]
    page.keyboard.press("Space")
    assert audio() == [0, True]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert (focused(page), audio()) == ("the weather", [3, False])
    page.get_by_role("button", name="Play the fault").click()
    assert audio() == [6, False]
    page.click(
        ".call-track", position={"x": page.locator(".call-track").bounding_box()["width"] / 6, "y": 60}
    )
    assert audio() == [2, False]
    wait_until(lambda: seconds_of(page, ".playhead")[0] == 2)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_call_fits_a_phone_with_its_fault_in_sight_and_its_words_as_text(show, tmp_path, scheme):
    run = run_of(barge_in(HOSTILE, recording=stereo(tmp_path / "a.call.wav")))
    page = show(run, width=375, scheme=scheme)
    wait_until(lambda: page.locator(".band.at-fault").bounding_box()["x"] < 250)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.text_content(".mark.tool").startswith("</script><img src=x")
    assert page.locator("img, [onerror], [autofocus]").count() == 0
    assert not re.search("[\x00\x1b\u202e]", page.content())
    assert min(page.evaluate(CONTRASTS)) >= 4.5
