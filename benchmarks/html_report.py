"""The HTML report at 10,000 cases, in Chromium: python -m benchmarks.html_report [--screenshot]

The cases are those of `callsheet demo`, repeated under new ids. `--screenshot` redraws docs/report.png.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from msgspec.structs import replace
from playwright.sync_api import Browser, sync_playwright

from callsheet.model.results import Run
from callsheet.runs.outputs import Outputs
from callsheet.runs.store.results_file import read_results

SIZES = (100, 10_000)
ROUNDS = 5
SCREENSHOT = Path(__file__).parents[1] / "docs" / "report.png"

# Each ends in a forced layout, so that the time includes placing the new rows.
TIMINGS = """() => {
  const timed = (action) => {
    const start = performance.now();
    action();
    document.body.getBoundingClientRect();
    return performance.now() - start;
  };
  const search = (text) => () => {
    const box = document.getElementById("search");
    box.value = text;
    box.dispatchEvent(new Event("input"));
  };
  const cell = document.querySelector(".heat .wrong");
  const times = { "open": performance.getEntriesByType("navigation")[0].domComplete };
  times["filter by a cell"] = timed(() => cell.click());
  cell.click();
  times["first search"] = timed(search("timer"));
  times["later search"] = timed(search("shopping list"));
  return times;
}"""


def demo_run(folder: Path) -> Run:
    subprocess.run([sys.executable, "-m", "callsheet", "demo"], cwd=folder, check=True, capture_output=True)
    return read_results(folder / "test_results.json")


def grown(run: Run, size: int) -> Run:
    copies = enumerate(islice(cycle(run.results), size))
    results = (replace(each, number=n, key=replace(each.key, id=f"{each.key.id}-{n}")) for n, each in copies)
    return replace(run, results=tuple(results))


def measure(browser: Browser, run: Run, path: Path) -> dict[str, float]:
    started = time.process_time()
    Outputs(reports={"html": path}).write(run)
    figures = {
        "write (ms of CPU)": 1000 * (time.process_time() - started),
        "size (kB)": path.stat().st_size / 1000,
    }
    page, rounds = browser.new_page(offline=True), []
    for _ in range(ROUNDS):
        page.goto(path.as_uri())
        rounds.append(page.evaluate(TIMINGS))
    page.close()
    return figures | {f"{name} (ms)": median(each[name] for each in rounds) for name in rounds[0]}


def photograph(browser: Browser, run: Run, path: Path) -> None:
    Outputs(reports={"html": path}).write(run)
    page = browser.new_page(viewport={"width": 1360, "height": 900}, device_scale_factor=1.5, offline=True)
    page.goto(path.as_uri())
    page.wait_for_selector(".case .body")
    page.screenshot(path=SCREENSHOT)
    print(f"docs/{SCREENSHOT.name}: {SCREENSHOT.stat().st_size / 1000:.0f} kB")


def main() -> None:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        sys.exit("Chromium is not on PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        run, path = demo_run(Path(folder)), Path(folder) / "report.html"
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        if "--screenshot" in sys.argv:
            photograph(browser, run, path)
            return
        small, large = (measure(browser, grown(run, size), path) for size in SIZES)
    print(f"| | {SIZES[0]:,} cases | {SIZES[1]:,} cases | ratio |\n|---|---|---|---|")
    for name in small:
        print(f"| {name} | {small[name]:,.0f} | {large[name]:,.0f} | {large[name] / small[name]:.1f}× |")


if __name__ == "__main__":
    main()
