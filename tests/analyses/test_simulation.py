"""Studies of known populations, against closed forms."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import samplebook as sb
from samplebook.analyses.data.distributions import population_of

MIXTURE = [f"normal({mean}, 1)" for mean in (0, 3, 6, 9)]


@pytest.mark.parametrize(
    ("population", "n", "target", "expected"),
    [
        (
            "uniform(0, 1)",
            3,
            0.5,
            {
                "mean": (0, 1 / 36),
                "median": (0, 1 / 20),
                "midrange": (0, 1 / 40),
                "max - 0.5": (-1 / 4, 3 / 80),
                "max - 0.25": (0, 3 / 80),
            },
        ),
        ("exponential(1, shift=3)", 10, "min", {"mean - 1": (0, 0.1), "min - 1/n": (0, 0.01)}),
        ("binomial(10, 0.3)", 7, 3, {"mean": (0, 0.3)}),
        ("poisson(4)", 20, "mean", {"mean": (0, 0.2)}),
        ("normal(0, 2)", 5, "variance", {"variance": (0, 8), "plugin_variance": (-0.8, 5.12)}),
        ("integers(1, 2)", 2, "max", {"max": (-1 / 4, 3 / 16)}),
    ],
)
def test_estimators(population, n, target, expected):
    r = sb.estimators(population=population, n=n, target=target, statistics=list(expected))
    for row, (bias, variance) in zip(r.rows, expected.values(), strict=True):
        assert (row.exact_bias, row.exact_variance) == approx((bias, variance), rel=1e-8)
        assert row.bias == approx(bias, abs=4 * row.bias_error)
        assert row.variance == approx(variance, abs=4 * row.variance_error)
        assert row.mse == approx(variance + bias**2, abs=4 * row.mse_error)
    assert r.best == min(expected, key=lambda name: expected[name][0] ** 2 + expected[name][1])


def test_a_mean_never_wins_on_a_cauchy():
    r = sb.estimators(population="cauchy(5)", n=25, statistics=["mean", "median"], target="median")
    assert (r.target, r.best, [row.settles for row in r.rows]) == (5, "median", [False, True])


def test_coverage_for_serial_numbers():
    options = {"population": "integers(1, 150)", "n": 17, "target": 150, "resamples": 5000}
    [twice] = sb.coverage(statistic="2*mean", intervals="percentile", **options).rows
    assert twice.coverage == approx(0.930, abs=3.5 * twice.coverage_error)
    [top] = sb.coverage(statistic="max", intervals="percentile", **options).rows
    assert top.exact == approx(0.107486, abs=1e-6)
    assert top.coverage == approx(top.exact, abs=3.5 * top.coverage_error)
    assert (top.too_high, top.short) == (0, True)


@pytest.mark.parametrize("statistic", ["2*mean", "sd", "skewness"])
@pytest.mark.parametrize("method", ["linear", "rank"])
def test_percentile_intervals_in_bulk_match_those_found_one_by_one(statistic, method):
    options = {"population": "poisson(2)", "n": 7, "target": 1, "trials": 205, "resamples": 1500}
    bulk, single = (
        sb.coverage(statistic=statistic, intervals=kinds, quantile_method=method, **options).rows[0]
        for kinds in (["percentile"], ["percentile", "basic"])
    )
    assert bulk.given > 150  # Undefined intervals would match each other.
    assert bulk.ends == approx(single.ends, abs=1e-9, nan_ok=True)


def test_coverage_of_order_z_and_t_intervals():
    [row] = sb.coverage(population="exponential(1)", n=11, statistic="median", ranks=[2, 9]).rows
    assert row.exact == approx(0.961426, abs=1e-6)
    assert row.coverage == approx(row.exact, abs=3.5 * row.coverage_error)
    z, t = sb.coverage(population="normal(0, 1)", n=4, intervals=["z", "t"], trials=4000).rows
    assert z.coverage == approx(1 - 2 * stats.t.sf(1.959964, 3), abs=3.5 * z.coverage_error)
    assert t.coverage == approx(0.95, abs=3.5 * t.coverage_error)


def test_central_limit():
    r = sb.clt(population="exponential(2)", n=[1, 100], trials=200_000)
    for row in r.rows:
        assert (row.exact_sd, row.exact_skewness) == approx((0.5 / row.n**0.5, 2 / row.n**0.5))
        assert row.sd == approx(row.exact_sd, abs=4 * row.sd_error)
    assert [row.distance for row in r.rows] == approx([stats.norm.cdf(-1), 0.0133], abs=0.004)
    cauchy = sb.clt(population="cauchy(0)", n=[1, 100])
    assert not cauchy.applies
    assert [row.iqr for row in cauchy.rows] == approx([2, 2], abs=0.15)


def test_order_statistics():
    x = np.array([0.1, 0.5, 0.9])
    assert sb.order(population="uniform(0, 1)", n=3, at=x).density == approx(3 * (1 - x) ** 2)
    r = sb.order(population="exponential(1)", n=4, k=1, at=x)
    assert r.density == approx(4 * np.exp(-4 * x))
    assert (r.exact_mean, r.exact_variance) == approx((1 / 4, 1 / 16))
    assert r.mean == approx(1 / 4, abs=4 * r.mean_error)
    dice = sb.order(population="integers(1, 6)", n=2, k=2)
    assert dice.density == approx(np.array([1, 3, 5, 7, 9, 11]) / 36)


def test_ecdf_convergence():
    r = sb.ecdf_convergence(population="uniform(0, 1)", m=[10], trials=400)
    assert r.rows
    assert r.averages
    for row in (*r.rows, *r.averages):
        assert row.gap == approx(stats.kstest(row.values, "uniform").statistic)
        assert row.mean_gap == approx(stats.kstwo(row.n * row.m).mean(), abs=4 * row.mean_gap_error)
        assert row.se == approx(row.exact_se, abs=4 * row.se_error)


def test_parzen_study():
    r = sb.kde_tradeoff(
        population=MIXTURE,
        n=800,
        trials=150,
        kernel="parzen",
        grid=[-5, 10, 0.1],
        bandwidths=[0.01, 0.1, 0.3, 0.6, 1, 3, 7],
    )
    expected = {
        "exact_bias2": [4.74e-14, 4.74e-10, 3.81e-8, 5.93e-7, 4.299e-6, 1.628e-4, 3.724e-4],
        "exact_variance": [7.970e-3, 7.910e-4, 2.592e-4, 1.262e-4, 7.300e-5, 1.998e-5, 5.420e-6],
        "exact_mse": [7.970e-3, 7.910e-4, 2.592e-4, 1.268e-4, 7.730e-5, 1.827e-4, 3.778e-4],
    }
    for key, values in expected.items():
        assert [getattr(row, key) for row in r.rows] == approx(values, rel=1.5e-3, abs=0)
    assert r.best == 1
    for row in r.rows:
        assert row.mse == approx(row.exact_mse, abs=4 * row.mse_error)
        assert row.mse == approx(row.bias2 + row.variance)


def test_a_gaussian_kernel_on_a_normal_population():
    [row] = sb.kde_tradeoff(population="normal(0, 1)", n=50, bandwidths=0.5, grid=[-2, 2, 1]).rows
    x = np.arange(-2, 2)
    mean = stats.norm.pdf(x, scale=1.25**0.5)
    square = stats.norm.pdf(x, scale=1.125**0.5) / np.pi**0.5
    assert row.exact_bias2 == approx(np.mean((mean - stats.norm.pdf(x)) ** 2), rel=1e-3)
    assert row.exact_variance == approx(np.mean(square - mean**2) / 50, rel=1e-3)


@pytest.mark.parametrize(
    "written",
    [
        ["0.25*normal(0, 1)", "0.75*normal(4, 2)"],
        ["normal(0", "1)", "3*normal(mean=4", "sd=2)"],  # As YAML splits an unquoted list.
        {"normal(0, 1)": 1, "normal(4, 2)": 3},
    ],
)
def test_mixtures(written):
    world = population_of(written)
    draws = world.draw(np.random.default_rng(1), (200_000,))
    assert world.moments[:2] == approx((3, 6.25))
    assert world.moments[2:] == approx((stats.skew(draws), stats.kurtosis(draws) + 3), abs=0.02)
    assert world.cdf(world.quantile([0.01, 0.6])) == approx([0.01, 0.6])


def test_a_sample_study_can_draw_its_own_sample():
    r = sb.bootstrap(population="gamma(3)", n=400, statistic="variance")
    assert (r.n, r.truth) == (400, 3)
    assert (
        r.estimate == sb.summary(population="gamma(3)", n=400).variance == approx(3, abs=4 * r.se)
    )


def test_the_data_can_be_the_population():
    [row] = sb.estimators([1, 2, 6], population="data", n=7).rows
    assert (row.exact_mean, row.exact_variance) == approx((3, 14 / 3 / 7))


@pytest.mark.parametrize(
    ("population", "n", "statistic", "finite"),
    [
        ("cauchy(0)", 10, "trimmed_mean(0.05)", False),
        ("cauchy(0)", 3, "median", False),
        ("cauchy(0)", 5, "median", True),
        ("pareto(1.5)", 10, "min", True),
        ("pareto(1.5)", 10, "max", False),
        ("normal(0.3, 1)", 10, "1/mean", False),
    ],
)
def test_an_infinite_mse_is_recognised(population, n, statistic, finite):
    r = sb.estimators(population=population, n=n, statistic=statistic, target=1)
    assert r.rows[0].settles == finite


def test_the_minimum_of_a_heavy_upper_tail_has_exact_moments():
    r = sb.order(population="pareto(1.5)", n=10, k=1)
    assert (r.exact_mean, r.exact_variance) == approx(stats.pareto(15).stats())


def test_a_median_between_two_values_is_midway():
    assert sb.estimators(population="integers(1, 6)", n=10, statistic="median").target == 3.5
    assert sb.estimators([1, 2, 3, 9], population="data", n=3, statistic="median").target == 2.5
    assert (
        sb.estimators(
            [1, 2, 9], weights=[1, 1, 3], population="data", n=3, statistic="median"
        ).target
        == 9
    )


def test_a_success_is_counted_in_a_drawn_sample():
    options = {"population": "poisson(2)", "n": 4000, "statistic": "proportion", "success": 0}
    assert sb.bootstrap(**options).estimate == approx(np.exp(-2), abs=0.02)
