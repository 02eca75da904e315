"""Fills a page's template, and puts its style, scripts and cases inside it."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

import jinja2
import msgspec
from markupsafe import Markup

from callsheet.model.results import Result, Run
from callsheet.runs.analysis.recommendations import recommend
from callsheet.runs.analysis.routing import Routing, routing_of
from callsheet.runs.analysis.summary import Summary
from callsheet.runs.analysis.tally import Tally, grouped
from callsheet.runs.analysis.tool_outcomes import tool_outcomes
from callsheet.runs.reports import overview, phrases
from callsheet.runs.reports.html import charts
from callsheet.runs.reports.html.audio import Clips
from callsheet.runs.reports.html.cases import cell_name, list_data
from callsheet.runs.reports.html.rows import Row
from callsheet.support.text import counted, printable

_STYLES = ("report.css", "timeline.css")
_SCRIPTS = ("elements.js", "address.js", "timeline.js", "case.js", "search.js", "list.js")


class _PassRate(NamedTuple):
    name: str
    tally: Tally
    errors_left_out: int = 0


def render_page(
    template: str,
    run: Run,
    summary: Summary,
    rows: Sequence[Row],
    *,
    main_side: str | None = None,
    **values: object,
) -> str:
    """The panels describe `run`. Filters read the results of `main_side`, or else of every side."""
    routing, clips = routing_of(run.results), Clips()
    data = list_data(rows, clips) | {"mainSide": main_side}
    style, script, theme = "".join(map(_asset, _STYLES)), "".join(map(_asset, _SCRIPTS)), _asset("theme.js")
    return _template(template).render(
        **values,
        run=run,
        summary=summary,
        figures=summary.overall,
        tally=summary.overall.tally,
        origin=run.provenance,
        tools=_rates_by_tool(run, routing),
        suites=_rates_by(run, lambda result: result.key.suite),
        categories=_rates_by(run, lambda result: result.category),
        advice=recommend(run.results, routing) if run.kind == "run" else [],
        heat_map=charts.heat_map(routing),
        latency=charts.latency(run, summary),
        noise=charts.noise(run, summary),
        clips=clips,
        policy=_content_security_policy(style, [theme, script]),
        style=Markup(style),
        theme=Markup(theme),
        script=Markup(script),
        data=Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c")),
    )


def _rates_by(run: Run, name_of: Callable[[Result], str | None]) -> list[_PassRate]:
    tallies = {name: Tally.of(each) for name, each in grouped(run.results, name_of).items() if name}
    if run.kind != "run":
        return _weakest_first(_PassRate(name, each) for name, each in tallies.items())
    return _weakest_first(_PassRate(name, each.without_errors, each.errors) for name, each in tallies.items())


def _rates_by_tool(run: Run, routing: Routing) -> list[_PassRate]:
    errored = (each for each in run.results if each.outcome == "error")
    errors = Counter(tool for each in errored for tool in tool_outcomes(each).expected)
    tallies = routing.answered_rates
    names = dict.fromkeys([*tallies, *errors])
    return _weakest_first(_PassRate(name, tallies.get(name, Tally()), errors[name]) for name in names)


def _weakest_first(rates: Iterable[_PassRate]) -> list[_PassRate]:
    return sorted(rates, key=lambda each: (not each.tally.judged, each.tally.pass_rate))


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(overview=overview, phrases=phrases, counted=counted, cell_name=cell_name)
    environment.filters.update(duration=phrases.duration, percent=phrases.percent, number="{:,}".format)
    return environment.get_template(name)


def _content_security_policy(style: str, scripts: Sequence[str]) -> str:
    """Only our own style and scripts run, and nothing can be fetched."""

    def source(text: str) -> str:
        return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {source(style)}; script-src {' '.join(map(source, scripts))}; "
        "img-src data:; media-src data:; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )
