"""Samples on which the obvious method gives a wrong interval, test or figure."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import samplebook as sb


def ends(interval):
    return interval.low, interval.high


def prose(result):
    return " ".join(sb.show(result, show="prose").markdown.replace("\\", "").split())


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_unequal_spreads_are_not_taken_for_a_difference(statistic):
    rng = np.random.default_rng(1)
    pairs = [[3 * rng.normal(size=20), rng.normal(size=200)] for _ in range(200)]
    options = {"paired": False, "statistic": statistic, "resamples": 399}
    results = [sb.compare(pair, **options) for pair in pairs]
    tested = [r for r in results if r.recommended]
    assert len(tested) > 190
    assert np.mean([r.p_value < 0.05 for r in tested]) < 0.08
    assert not any(r.p_value < 0.05 and r.recommended.holds(0) for r in tested)
    plain = [sb.compare(pair, studentize=False, **options) for pair in pairs[:60]]
    assert np.mean([r.p_value < 0.05 for r in plain]) > 0.2
    assert "identical distributions" in prose(plain[0])


def test_the_studentized_test_matches_scipy():
    a, b = np.random.default_rng(2).normal([[0.5], [0]], [[2], [1]], size=(2, 7))
    theirs = stats.ttest_ind(
        a,
        b,
        equal_var=False,
        method=stats.PermutationMethod(n_resamples=np.inf),
        alternative="greater",
    )
    assert sb.compare([a, b], paired=False, alternative="greater").p_value == approx(theirs.pvalue)


def test_a_p_value_from_an_interval_is_the_level_at_which_it_reaches_zero():
    groups = list(np.random.default_rng(3).normal(0, [[1.5], [1]], size=(2, 40)))
    r = sb.compare(groups, paired=False, statistic="sd")
    at_that_level = sb.compare(groups, paired=False, statistic="sd", level=1 - r.p_value)
    assert (r.test, at_that_level.recommended.low) == ("interval", approx(0, abs=1e-3))


def test_no_test_where_there_is_no_interval(example):
    r = sb.compare(
        [example("cauchy").value, np.arange(25.0)[::-1] % 7], paired=False, independent=True
    )
    assert (r.recommended, r.p_value, r.test) == (None, None, None)


def test_rare_large_values_are_not_an_infinite_variance():
    rng, n = np.random.default_rng(4), 20_000
    x = rng.lognormal(4, 0.5, n) + (rng.random(n) < 0.02) * rng.exponential(1500, n)
    assert sb.bootstrap(x, resamples=499).recommended.holds(np.exp(4.125) + 30)
    flagged = [sb.summary(rng.pareto(1.2, n)).cautions for _ in range(20)]
    assert sum(map(bool, flagged)) >= 18


def test_a_difference_of_mostly_zeros_is_never_narrower_than_welchs():
    rng = np.random.default_rng(5)
    for a, b in (rng.random((8, 2, 1000)) < 0.03) * rng.lognormal(size=(8, 2, 1000)):
        found = sb.compare([a, b], paired=False, resamples=499).recommended
        welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
        assert found.low <= welch.low + 1e-12
        assert found.high >= welch.high - 1e-12


def test_a_slope_whose_errors_grow_with_a_skewed_predictor():
    rng = np.random.default_rng(6)
    xs = rng.lognormal(size=(300, 100))
    fits = (sb.regression(x=x, y=x + x * rng.normal(size=100), resamples=2) for x in xs)
    found = [fit.coefficients.x.recommended for fit in fits]
    given = [interval for interval in found if interval]
    assert len(given) > 285
    assert np.mean([interval.holds(1) for interval in given]) > 0.9


def test_all_zeros_bound_the_share_of_other_values():
    r = sb.findings([0] * 200)
    assert ends(r.other_values) == approx((0, 0.018845), abs=1e-6)
    assert "between 0 and 1.9%" in prose(r)


@pytest.mark.parametrize(("statistic", "side"), [("max", 1), ("min", -1)])
def test_an_extreme_under_a_model(statistic, side):
    x = np.random.default_rng(7).uniform(size=50)
    r = sb.bootstrap(x, statistic=statistic, scheme="parametric", family="uniform")
    reach = np.ptp(x) * (0.05 ** (-1 / 49) - 1)  # The gap over the range has an exact distribution.
    assert ends(r.recommended) == approx(sorted([r.estimate, r.estimate + side * reach]), abs=0.003)
    assert r.cautions == ()
    assert "rests on that model" in prose(r)
    assert sb.bootstrap(x, statistic=statistic, scheme="parametric").recommended is None


@pytest.mark.parametrize("formula", ["n*mean", "5*mean"])
def test_the_jackknife_is_centred_on_its_own_mean(formula):
    r = sb.bootstrap([1, 2, 3, 5, 14], statistic=formula, scheme="exact")
    assert ends(r.intervals.bca) == approx((11, 58))


@pytest.mark.parametrize(
    ("success", "other"),
    [
        ("Yes", "No"),
        ("TRUE", "false"),
        ("Admitted", "Rejected"),
        ("smoker", "non-smoker"),
        ("employed", "unemployed"),
        ("red", "blue"),
    ],
)
def test_the_success_does_not_depend_on_the_order_of_the_rows(success, other):
    for labels in ([success] * 7 + [other] * 3, [other] * 3 + [success] * 7):
        r = sb.bootstrap(labels, statistic="proportion")
        assert (r.estimate, r.success) == (approx(0.7), success)


def test_modes(example):
    whole = np.random.default_rng(8).permutation([3] * 6 + [*range(10, 40), *range(22, 27)])
    for unit in (1, 0.1):
        assert sb.summary(whole * unit).mode == approx(3 * unit)
    hours = example("aircondit").hours
    r = sb.summary(hours)
    assert r.mode_is_peak
    assert hours.min() <= r.mode <= hours.max()
    assert "Peak of the density" in sb.show(r, show="table").markdown


def test_values_that_cancel_give_zero():
    assert sb.summary([0.1, 0.2, -0.3]).mean == 0
    assert "is **0**" in prose(sb.findings([0.1, 0.2, -0.3]))
    assert sb.summary([0.1, 0.2, 0.3]).skewness == 0
    assert sb.compare([[0.1, 0.2, 0.6], [0.3, 0.3, 0.3]], paired=False).estimate == 0
    assert sb.summary([1e-20, 2e-20, 6e-20]).mean == approx(3e-20, rel=1e-12, abs=0)


def test_families_keep_their_usual_support():
    rng = np.random.default_rng(9)

    def fitted(x, family):
        name = sb.bootstrap(x, scheme="parametric", family=family, resamples=50).fitted
        return [float(part) for part in name.partition("(")[2][:-1].split(",")]

    counts = rng.binomial(10, 0.6, 400)
    best = max(
        range(counts.max(), 60),
        key=lambda n: stats.binom.logpmf(counts, n, counts.mean() / n).sum(),
    )
    assert fitted(counts, "binomial") == approx([best, counts.mean() / best], rel=1e-5)
    assert fitted(rng.beta(2, 5, 400), "beta") == approx([2, 5, 0, 1], rel=0.2)
    assert fitted(rng.negative_binomial(3, 0.4, 2000), "nbinom") == approx([3, 0.4], rel=0.15)


def test_a_family_without_a_quantile_formula():
    r = sb.order(population="zipf(4)", n=3, k=3)
    assert r.density[0] == approx(stats.zipf.pmf(1, 4) ** 3)
