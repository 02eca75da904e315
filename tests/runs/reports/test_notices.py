from pathlib import Path

from callsheet.runs.store.results_file import read_results, write_results
from tests.runs.reports.runs import run_of, talk


def reports_of(cli, *notices_by_shard):
    names = [f"shard{index}.json" for index in range(len(notices_by_shard))]
    for index, (name, notices) in enumerate(zip(names, notices_by_shard, strict=True), 1):
        origin = {"notices": notices, "shard": (index, len(names)), "plan_hash": "plan"}
        write_results(Path(name), run_of(talk(name), origin=origin), {})
    assert cli("report", *names, "-o", "all.json", "--html", "all.html", "--markdown", "all.md").code == 0
    return [Path(name).read_text(encoding="utf-8") for name in ("all.html", "all.md")]


def test_the_notices_of_every_shard_are_kept_and_shown_once(cli):
    reports = reports_of(cli, ("lamp left on", "fan left on"), ("fan left on", "door left open"))
    notices = ("lamp left on", "fan left on", "door left open")
    assert read_results(Path("all.json")).provenance.notices == notices
    assert [text.count(notice) for text in reports for notice in notices] == [1] * 6


def test_a_notice_stays_text(cli):
    page, comment = reports_of(cli, ("<b>loud</b> **words**",))
    assert "&lt;b&gt;loud&lt;/b&gt; **words**" in page
    assert r"\<b\>loud\</b\> \*\*words\*\*" in comment


def test_a_long_list_of_notices_says_how_many_are_left_out(cli):
    for text in reports_of(cli, tuple(f"notice {n}!" for n in range(25))):
        assert ("notice 9!" in text, "notice 10!" in text, "and 15 more" in text) == (True, False, True)
