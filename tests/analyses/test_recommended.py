"""The recommended interval, and the cautions that govern it."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import signal

import samplebook as sb
from samplebook.studies.register import Study
from samplebook.studies.runner import Runner

DATA = Path(__file__).parents[2] / "reports" / "data"


def codes(result):
    return [caution.code for caution in result.cautions]


@pytest.mark.parametrize(
    ("file", "column", "expected"),
    [
        ("coal-gaps", "days", ["dependence"]),
        ("faithful", "waiting", ["dependence"]),
        ("seattle-weather", "temp_max", ["dependence"]),
        ("cars", "dist", []),
        ("cars", "speed", []),
        ("aircondit", "hours", []),
        ("bimodal", "value", []),
        ("cauchy", "value", ["heavy_tails"]),
    ],
)
@pytest.mark.parametrize("study", ["bootstrap", "summary", "ecdf", "quantile", "mse"])
def test_cautions_belong_to_the_sample(file, column, expected, study):
    result = Runner(DATA).run(Study(study), {"data": f"{file}.csv", "column": column})
    assert codes(result) == expected


def test_dependence_gives_a_block_interval_beside_the_independent_one(example):
    def widths(r):
        return [i.high - i.low for i in (r.recommended, r.intervals.percentile)]

    drifting, alternating = (
        sb.bootstrap(example("coal-gaps")),
        sb.bootstrap(example("faithful").waiting),
    )
    assert drifting.recommended == drifting.intervals.block
    assert np.divide(*widths(drifting)) > 1.3
    assert np.divide(*widths(alternating)) < 0.8
    assert alternating.cautions[0].evidence == approx(-0.539, abs=5e-4)
    assert sb.bootstrap(example("coal-gaps"), independent=True).recommended.method == "studentized"


def test_autocorrelated_weather(outside):
    r = sb.bootstrap(np.loadtxt(outside / "coursework/weather.dat"))
    assert (r.cautions[0].evidence, r.recommended.method) == (approx(0.9533, abs=1e-4), "block")


def test_heavy_tails_get_a_median_in_place_of_a_mean(example):
    r = sb.bootstrap(example("cauchy"))
    assert (r.estimate, r.recommended) == (approx(6.139521), None)
    assert r.robust.recommended.low < 5 < r.robust.recommended.high
    assert sb.bootstrap(example("cauchy"), statistic="trimmed_mean(0.35)").recommended


def test_sections_agree_on_an_interval(example):
    x = example("faithful").waiting
    both, opening = sb.bootstrap(x, statistics=["mean", "median"]), sb.findings(x)
    assert opening.mean_interval.bounded
    assert opening.median_interval.bounded
    assert opening.mean_interval == both.recommended
    assert (
        opening.median_interval == both.statistics.median.recommended == sb.quantile(x).recommended
    )


@pytest.mark.parametrize(
    ("population", "statistic", "n", "least"),
    [
        ("uniform(0, 1)", "max", 20, 0.92),
        ("exponential(1, shift=3)", "min", 20, 0.92),
        ("exponential(1)", "mean", 15, 0.90),
        ("exponential(1)", "variance", 15, 0.82),
        ("lognormal(0, 1)", "median", 15, 0.93),
        ("bernoulli(0.1)", "proportion", 30, 0.93),
    ],
)
def test_the_recommended_interval_holds_its_level(population, statistic, n, least):
    options = {"intervals": "recommended", "trials": 500, "resamples": 499}
    [row] = sb.coverage(population=population, statistic=statistic, n=n, **options).rows
    assert row.coverage > least
    assert row.given > 480


def test_the_block_interval_holds_its_level():
    series = signal.lfilter([1], [1, -0.6], np.random.default_rng(1).normal(size=(200, 300)))
    found = [sb.bootstrap(x, resamples=499, intervals="normal").recommended for x in series]
    assert np.mean([i.low <= 0 <= i.high for i in found]) > 0.89


@pytest.mark.parametrize(
    ("draw", "most"), [("normal", 0.02), ("exponential", 0.02), ("lognormal", 0.1)]
)
@pytest.mark.parametrize("n", [15, 50])
def test_false_alarms_are_rare(draw, most, n):
    samples = getattr(np.random.default_rng(n), draw)(size=(500, n))
    assert np.mean([bool(sb.quantile(x).cautions) for x in samples]) < most


def test_extremes():
    x = np.random.default_rng(2).uniform(size=30)
    top, middle = (sb.bootstrap(x, statistic=name) for name in ("max", "midrange"))
    assert codes(top) == codes(middle) == ["extreme"]
    assert (top.recommended.method, top.recommended.low) == ("endpoint", x.max())
    assert middle.recommended is None


def test_a_formula_carries_its_statistics_interval(example):
    mean, rate = (
        sb.bootstrap(example("rates"), statistic=s).recommended for s in ("mean", "1/mean")
    )
    assert (rate.low, rate.high) == approx((1 / mean.high, 1 / mean.low))
    assert sb.bootstrap(example("rates") - 0.22, statistic="1/mean").recommended is None


def test_it_never_leaves_the_statistics_range():
    rng, correlations = np.random.default_rng(3), []
    for _ in range(20):
        x = rng.exponential(size=10)
        for name in ("variance", "sd"):
            assert sb.bootstrap(x, statistic=name, resamples=499).recommended.low >= 0
        r = sb.bootstrap([x, x + rng.normal(0, 0.1, 10)], statistic="correlation", resamples=499)
        correlations.append(r.recommended)
    highs = [interval.high for interval in correlations if interval]
    assert len(highs) >= 15
    assert 0.999 < max(highs) <= 1


RNG = np.random.default_rng(4)


@pytest.mark.parametrize(
    ("data", "statistic", "reason"),
    [
        (RNG.uniform(size=20), "min - 1/n", "plain minimum"),
        (RNG.permutation([0, 1, 1, 2, 2, 2, 3, 3, 4]), "max", "extremes"),
        ([RNG.normal(1, 0.2, 20), np.linspace(-1, 1.2, 20)], "ratio", "may be zero"),
        (RNG.exponential(size=50), "kurtosis", "too few"),
    ],
)
def test_where_no_method_holds_none_is_recommended(data, statistic, reason):
    r = sb.bootstrap(data, statistic=statistic)
    assert r.recommended is None
    assert reason in r.reason


def test_it_does_not_rest_on_a_schemes_assumptions(example):
    x, cars = example("aircondit"), {"data": example("cars"), "y": "dist", "x": "speed"}
    ordinary = sb.bootstrap(x).recommended
    assert ordinary.bounded
    assert sb.bootstrap(x, scheme="parametric").recommended == ordinary
    case, residual = (
        sb.regression(**cars, scheme=s).coefficients.speed for s in ("case", "residual")
    )
    assert case.recommended.bounded
    assert residual.recommended == case.recommended


def test_r_squared_reaches_zero_for_noise():
    pairs = np.random.default_rng(5).normal(size=(40, 2, 30))
    found = [sb.regression(x=x, y=y, resamples=399).r_squared.recommended for x, y in pairs]
    assert sum(interval.low == 0 for interval in found) >= 37


def test_a_difference_of_proportions_gets_newcombes_interval():
    """Example (a) of Newcombe (1998): 56 of 70 against 48 of 80."""
    r = sb.compare([1, 0, 1, 0], by=list("aabb"), weights=[56, 14, 48, 32], statistic="proportion")
    assert (r.recommended.low, r.recommended.high) == approx((0.0524, 0.3339), abs=1e-4)


def test_a_difference_of_quantiles_needs_enough_in_each_group():
    groups = list(np.random.default_rng(6).normal(size=(2, 15)))
    assert sb.compare(groups, paired=False, statistic="quantile(0.95)").recommended is None


@pytest.mark.parametrize(
    ("data", "success"), [(["no"] * 20, "yes"), ([0] * 20, 1), ([False] * 20, True)]
)
def test_no_successes(data, success):
    r = sb.bootstrap(data, statistic="proportion", success=success)
    assert (r.estimate, r.recommended.low, r.recommended.high) == approx((0, 0, 0.161125), abs=1e-6)
