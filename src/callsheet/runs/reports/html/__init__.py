"""The HTML report: one file that works offline.

The summary and charts are laid out here, by an escaping template. The cases travel as JSON, and the
page's script builds only those on show, which keeps a run of 10,000 cases quick.
"""

from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from importlib.resources import files

import jinja2
import msgspec
from markupsafe import Markup

from callsheet.model.results import Result, Run
from callsheet.runs.analysis.recommendations import recommend
from callsheet.runs.analysis.routing import routing_of
from callsheet.runs.analysis.summary import Summary
from callsheet.runs.analysis.tally import Tally, grouped
from callsheet.runs.reports import overview, phrases
from callsheet.runs.reports.html import charts
from callsheet.runs.reports.html.audio import Clips
from callsheet.runs.reports.html.cases import Tags, case_data
from callsheet.support.text import counted, printable


def render(run: Run, summary: Summary) -> str:
    routing = routing_of(run.results)
    tags, clips = Tags(), Clips()
    # In this order, failures have the first claim on the room for audio.
    cases = [case_data(run, result, tags, clips) for result in overview.worst_first(run.results)]
    style = _asset("report.css") + _asset("timeline.css")
    script = _asset("report.js") + _asset("timeline.js") + "start();\n"
    return _template().render(
        run=run,
        summary=summary,
        headline=overview.headline_of(run, summary),
        routing=routing,
        suites=_weakest_first(run, lambda result: result.key.suite),
        categories=_weakest_first(run, lambda result: result.category),
        advice=recommend(run.results, routing) if run.kind == "run" else [],
        heat_map=charts.heat_map(routing),
        latency=charts.latency(run, summary),
        noise=charts.noise(run, summary),
        tag=tags.of,
        clips=clips,
        policy=_content_security_policy(style, script),
        style=Markup(style),
        script=Markup(script),
        data=Markup(msgspec.json.encode(cases).decode().replace("<", "\\u003c")),
    )


def _weakest_first(run: Run, name_of: Callable[[Result], str | None]) -> list[tuple[str, Tally]]:
    tallies = [(name, Tally.of(each)) for name, each in grouped(run.results, name_of).items() if name]
    if run.kind == "run":
        tallies = [(name, each.without_errors) for name, each in tallies]
    return sorted(tallies, key=lambda item: (not item[1].judged, item[1].pass_rate))


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(overview=overview, phrases=phrases, counted=counted)
    environment.filters.update(duration=phrases.duration, percent=phrases.percent, number="{:,}".format)
    return environment.get_template("report.html")


def _content_security_policy(style: str, script: str) -> str:
    """Only our own style and script run, and nothing can be fetched."""

    def source(text: str) -> str:
        return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {source(style)}; script-src {source(script)}; img-src data:; "
        "media-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
