"""Real Chromium. With `show` or `visit`, a test also fails on any request, script error or policy breach."""

import shutil

import pytest

from tests.runs.reports.runs import write_html


@pytest.fixture(scope="module")  # No wider: Playwright holds this thread's event loop while it runs.
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    """With a history and a storage of its own."""
    page = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
    yield page
    page.close()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens report.html afresh, as a link to it would."""
    address, complaints = (tmp_path / "report.html").as_uri(), []
    tab.on(
        "request", lambda request: request.url.startswith((address, "data:")) or complaints.append(request)
    )
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))

    def open_page(fragment="", *, width=1280, scheme="light"):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        tab.goto("about:blank")
        tab.goto(address + fragment)
        return tab

    yield open_page
    assert complaints == []


@pytest.fixture
def show(visit, tmp_path):
    def open_report(run, *fragment, **screen):
        write_html(tmp_path / "report.html", run)
        return visit(*fragment, **screen)

    return open_report
