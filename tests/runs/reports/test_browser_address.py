"""Finding one's way in the HTML report, in real Chromium: links, Back, search, filters and the theme."""

from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from msgspec.structs import replace

from callsheet.model.rules import failure
from callsheet.support import secrets
from tests.runs.reports.pages import open_all, opened, titles, view
from tests.runs.reports.runs import HOSTILE, mixed_run, other_kind, run_of, side, talk
from tests.waiting import wait_until


def fields(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).fragment)


def open_case(page, title):
    page.click(f".case summary:has-text('{title}')")
    wait_until(lambda: title in fields(page).get("case", ()))


def copied_fragment(page, selector):
    page.click(selector)
    page.get_by_text("Copied").wait_for()
    return "#" + urlsplit(page.evaluate("navigator.clipboard.readText()")).fragment


def is_in_sight(page, selector):
    return 0 <= page.locator(selector).bounding_box()["y"] < 780


def test_a_reload_keeps_the_view_filters_search_order_and_open_case(show):
    page = show(mixed_run())
    page.click("#views [value=Failed]")
    page.click("#layers button:has-text('routing')")
    page.select_option("#order", "slowest")
    page.fill("#search", "blinds")
    open_case(page, "cool me down")
    page.reload()
    assert (view(page), titles(page), opened(page)) == ("Failed", ["cool me down"], ["cool me down"])
    assert (page.input_value("#search"), page.input_value("#order")) == ("blinds", "slowest")
    assert page.inner_text("#active bdi") == "Layer: routing"


def test_back_undoes_one_step_and_a_typed_search_is_one(show):
    page = show(mixed_run())
    page.click("#views [value=Passed]")
    page.locator("#search").press_sequentially("fan")
    open_case(page, "fan on")
    page.go_back()
    assert (titles(page), opened(page)) == (["fan on"], [])
    page.go_back()
    assert (view(page), page.input_value("#search"), len(titles(page))) == ("Passed", "", 3)
    page.go_back()
    assert (view(page), opened(page)) == ("All", ["light it up"])
    page.go_forward()
    assert view(page) == "Passed"


def test_a_link_opens_its_case_alone_and_in_sight_however_far_down_it_is(show, visit):
    page = show(run_of(talk("bad", called="fan"), *(talk(f"case {n}.") for n in range(200))))
    page.click("#more")
    open_case(page, "case 99.")
    link = copied_fragment(page, ".case:has-text('case 99.') .share button")
    assert link == "#case=case+99."
    page = visit(link)
    assert opened(page) == ["case 99."]
    assert is_in_sight(page, ".case[open] > summary")


def test_a_link_to_a_filter_names_it_and_so_holds_in_the_next_report(show):
    page = show(mixed_run())
    page.get_by_role("button", name="Expected lamp, got fan: 2").click()
    link = copied_fragment(page, "#toolbar .copy")
    page = show(run_of(talk("other", "fan", "lamp"), talk("light it up", called="fan")), link)
    assert titles(page) == ["light it up"]


def test_without_a_clipboard_the_link_is_offered_in_a_box(show):
    page, offered = show(mixed_run(), "#show=Errors"), []
    page.evaluate("delete Navigator.prototype.clipboard")
    page.on("dialog", lambda box: (offered.append(box.default_value), box.dismiss()))
    page.click("#toolbar .copy")
    assert offered == [page.url]


def test_cases_that_share_an_id_have_links_of_their_own(show):
    one, other = talk("same"), talk("same", reply="Elsewhere.")
    other = replace(other, key=replace(other.key, suite="other.yaml"))
    page = show(run_of(one, other), "#case=other.yaml:same")
    assert page.locator(".case[open] .by-reply .bubble").all_text_contents() == ["Elsewhere."]


def test_an_odd_id_goes_through_the_address_as_text_and_without_secrets(show, visit):
    secret = secrets.register("sk-not-for-links")
    page = show(run_of(talk("plain"), talk(f"{HOSTILE} &show=Passed%41 {secret}", called="fan")))
    link = copied_fragment(page, ".share button")
    assert "not-for-links" not in link
    page = visit(link)
    assert (view(page), page.locator(".case.fail[open]").count(), page.locator("img").count()) == (
        "All",
        1,
        0,
    )


@pytest.mark.parametrize("text", [HOSTILE, "constructor", "__proto__"])
def test_an_address_that_fits_nothing_is_only_text(show, text):
    names = ("case", "show", "order", "search", "tool", "side")
    page = show(mixed_run(), "#" + urlencode(dict.fromkeys(names, text)) + "&%ff=%")
    assert (view(page), page.input_value("#order"), titles(page)) == ("All", "worst", [])
    assert page.text_content("#unknown") == f"This report has no case {text}."
    assert page.locator("img, [onerror], [autofocus]").count() == 0
    page.click("text=Clear the filters")
    assert len(titles(page)) == 8


def test_a_link_whose_filters_now_hide_its_case_says_so(show):
    page = show(mixed_run(), "#show=Failed&case=lamp+on")
    assert page.inner_text("#unknown") == "These filters hide the case lamp on."


def test_the_skip_link_leaves_the_address_alone(show):
    page = show(mixed_run(), "#show=Failed")
    page.press("#skip", "Enter")
    assert (fields(page), page.evaluate("document.activeElement.id")) == ({"show": ["Failed"]}, "cases")


@pytest.mark.parametrize("typed", ["don't", "DON’T", "reword", '"teapot"'])
def test_search_reads_hints_and_any_kind_of_quote(show, typed):
    hinted = failure("wrong-reply", "it was wrong", turn=0, hint="reword the “teapot” prompt")
    page = show(run_of(talk("other"), talk("it", reply="I don’t know.", findings=[hinted])))
    page.fill("#search", typed)
    assert titles(page) == ["it"]


@pytest.mark.parametrize("width", [1280, 375])
def test_a_filter_keeps_the_view_and_its_removal_keeps_the_list_in_sight(show, width):
    page = show(mixed_run(), width=width)
    page.click("#views [value=Failed]")
    page.click("#tools [data-name=lamp]")
    assert (view(page), titles(page)) == ("Failed", ["light it up", "glow"])
    before = page.evaluate("scrollY")
    page.keyboard.press("Enter")  # The focus is on the filter's chip.
    assert (view(page), len(titles(page)), page.evaluate("scrollY")) == ("Failed", 3, before)
    assert is_in_sight(page, ".case >> nth=0")


def test_a_tool_lists_the_cases_that_called_it_by_mistake(show):
    page = show(mixed_run())
    assert "1/4" in page.inner_text("#tools [data-name=fan]")
    page.click("#tools [data-name=fan]")
    assert titles(page) == ["light it up", "glow", "cool me down", "fan on"]


def test_cases_that_were_not_run_are_listed(show):
    results, pending = side("home", "PF--")
    page = show(run_of(*results, pending=pending))
    page.click("#views [value='Not run']")
    assert titles(page) == ["case 2", "case 3"]


@pytest.mark.parametrize(
    ("tools", "times", "width"),
    [
        (7, 1, 1920),
        (20, 10, 1920),
        (11, 100, 1280),
        (20, 10, 1280),
        (12, 10, 1024),
        (20, 1, 1024),
        (9, 10, 375),
    ],
)
def test_the_heat_map_is_not_cut_off(show, tools, times, width):
    names = [f"a_rather_long_tool_name_{n}" for n in range(tools)]
    confused = [talk(f"case {n}", names[n % tools], names[n % tools - 1]) for n in range(tools * times)]
    page = show(run_of(*confused), width=width)
    assert page.locator(".heat thead th").count() == tools
    assert page.eval_on_selector("#confusion .scroll", "box => box.scrollWidth - box.clientWidth") == 0


def test_a_log_wraps_on_a_phone(show):
    page = show(other_kind("lane", "a long line of a log " * 20 + "x" * 200), width=375)
    open_all(page)
    assert page.eval_on_selector(".log", "log => log.scrollWidth - log.clientWidth") == 0


def test_the_dark_switch_is_remembered(show, visit):
    show(mixed_run()).click("#theme")
    page = visit()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"
    assert page.inner_text("#theme") == "Light"


def test_the_page_works_where_storage_is_refused(tab, show):
    tab.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw new Error('no') } })")
    page = show(mixed_run())
    page.click("#theme")
    assert (page.inner_text("#theme"), len(titles(page))) == ("Light", 8)
