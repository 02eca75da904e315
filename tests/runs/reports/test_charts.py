from callsheet.runs.analysis.routing import routing_of
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.reports.html import charts
from tests.runs.reports.runs import mixed_run, noisy_run, outage, run_of, talk


def drawn(chart, run):
    return chart(run, summarize(run.results))


def test_a_large_heat_map_keeps_the_most_frequent_confusions():
    rare = [talk(f"case {n}", f"tool{n}", f"other{n}") for n in range(30)]
    heat = charts.heat_map(routing_of([*rare, talk("a", "zebra", "zoo"), talk("b", "zebra", "zoo")]))
    assert len(heat.names) == charts.MOST_TOOLS
    assert heat.rows["zebra"][-1] == ("zoo", 2, 4)
    assert heat.hidden_confusions == 21


def test_noise_runs_from_clean_to_loud_for_each_voice():
    chart = drawn(charts.noise, noisy_run())
    assert list(chart.levels) == ["clean", "10 dB", "-5 dB"]
    rates = {name: [point.rate.value for point in points] for name, points in chart.series.items()}
    assert rates == {"amy": [100, 75, 25], "joe": [75, 50, 0]}


def test_the_budget_is_on_the_latency_chart_unless_it_would_flatten_the_bars():
    assert drawn(charts.latency, run_of(talk("a"), policy={"budget": 2})).scale > 2
    assert 0.4 < drawn(charts.latency, run_of(talk("a"))).scale < 0.5


def test_a_chart_with_nothing_to_show_is_left_out():
    assert drawn(charts.noise, mixed_run()) is None
    assert drawn(charts.latency, run_of(outage("down"))) is None
    assert charts.heat_map(routing_of([talk("a")])) is None
