import pytest

from benchmarks.statistics import alarm_rate, coverage
from callsheet.runs.analysis.statistics import paired_test, rate_over_cases


def test_one_try_each_gives_wilsons_interval():
    rate = rate_over_cases([(1, 1)] * 8 + [(0, 1)] * 2)
    assert (rate.value, rate.low, rate.high) == (80, 49.02, 94.33)


def test_repeats_that_always_agree_add_no_certainty():
    assert rate_over_cases([(10, 10)] * 8 + [(0, 10)] * 2) == rate_over_cases([(1, 1)] * 8 + [(0, 1)] * 2)


@pytest.mark.parametrize(
    ("worse", "better", "p_value"), [(0, 0, 1), (5, 0, 0.0625), (8, 2, 0.109375), (3, 3, 1)]
)
def test_the_paired_test_is_exact(worse, better, p_value):
    before = dict(enumerate([1] * worse + [0] * better + [1] * 7))
    after = dict(enumerate([0] * worse + [1] * better + [1] * 7))
    assert paired_test(before, after).p_value == pytest.approx(p_value)


@pytest.mark.parametrize("repeats", [1, 5])
def test_intervals_cover_the_true_rate_about_95_times_in_100(repeats):
    assert 93 <= coverage(cases=50, repeats=repeats, trials=1000) <= 97.5


def test_significant_rarely_cries_wolf_and_catches_a_real_drop():
    assert alarm_rate(drop=0, trials=150) <= 5
    assert alarm_rate(drop=0.15, trials=60) >= 80
