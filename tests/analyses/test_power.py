"""The study `power`, against R's closed forms, and its tests against scipy's, sample by sample."""

import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import samplebook as sb
from samplebook.analyses.data.distributions import population_of
from samplebook.analyses.inference.rejection import procedure
from samplebook.analyses.inference.textbook import Trials

rng = np.random.default_rng(3)
X, Y = rng.normal(0.3, 1.5, (25, 12)), rng.normal(size=(25, 9))
OPPOSITE = {"two-sided": "two-sided", "greater": "less", "less": "greater"}


def p_values(name, x, y=None, side="two-sided", resamples=999):
    second = np.empty((len(x), 0)) if y is None else y
    samples = Trials(x, second, side, 1.0, population_of("normal(0, 1)"), 1.0, resamples, 1)
    return procedure(name, two=y is not None).p_values(samples)


def test_the_plainest_call():
    [row] = sb.power(population="normal(0.5, 1)", n=20, null=0).rows
    assert (row.n, row.effect, row.null_true) == (20, 0.5, False)
    assert row.exact == approx(0.564504, abs=1e-6)
    assert row.rejected == approx(0.564504, abs=3 * row.rejected_error)


@pytest.mark.parametrize("side", OPPOSITE)
def test_each_p_value_is_scipys(side):
    def check(name, theirs, *samples, tolerance=1e-9):
        expected = [theirs(*each).pvalue for each in zip(*samples, strict=True)]
        assert p_values(name, *samples, side=side) == approx(expected, abs=tolerance)

    to = {"alternative": side}
    rough = {"method": "asymptotic", **to}
    check("t", lambda x: stats.ttest_1samp(x, 0, **to), X)
    check("t", lambda x, y: stats.ttest_ind(x, y, **to), X, Y)
    check("welch", lambda x, y: stats.ttest_ind(x, y, equal_var=False, **to), X, Y)
    check("sign", lambda x: stats.binomtest(int((x > 0).sum()), 12, **to), X)
    check("wilcoxon", lambda x: stats.wilcoxon(x, **to), X)
    check("wilcoxon", lambda x: stats.wilcoxon(x, correction=True, **rough), X.round())
    check("wilcoxon", lambda x, y: stats.mannwhitneyu(x, y, method="exact", **to), X, Y)
    check("wilcoxon", lambda x, y: stats.mannwhitneyu(x, y, **rough), X.round(), Y.round())
    check("ks", lambda x: stats.kstest(x, "norm", alternative=OPPOSITE[side]), X, tolerance=2e-4)
    check("ks", lambda x, y: stats.ks_2samp(x, y, OPPOSITE[side]), X, Y)
    if side == "two-sided":
        check(
            "cvm", lambda x, y: stats.cramervonmises_2samp(x, y, "asymptotic"), X, Y, tolerance=1e-6
        )
        check("levene", stats.levene, X, Y)
        check("jarque-bera", stats.jarque_bera, X)
        check("shapiro-wilk", stats.shapiro, X)


def test_the_resampled_tests_match_naive_ones():
    def gap(*samples, axis):
        return samples[0].mean(axis) - sum(y.mean(axis) for y in samples[1:])

    x, y, options = X[:3, :8], Y[:3, :6], {"side": "greater", "resamples": 40_000}
    every = {"alternative": "greater", "n_resamples": np.inf, "axis": 1}
    flips = stats.permutation_test([x], gap, permutation_type="samples", **every)
    assert p_values("permutation", x, **options) == approx(flips.pvalue, abs=0.01)
    shuffles = stats.permutation_test([x, y], gap, **every)
    assert p_values("permutation", x, y, **options) == approx(shuffles.pvalue, abs=0.01)
    a, b = (rng.choice(v - v.mean(), (40_000, v.size)) for v in (X[0], Y[0]))
    drawn = stats.ttest_ind(a, b, axis=1, equal_var=False).statistic
    naive = np.mean(drawn >= stats.ttest_ind(X[0], Y[0], equal_var=False).statistic)
    assert p_values("bootstrap", X[:1], Y[:1], **options) == approx([naive], abs=0.012)


@pytest.mark.parametrize("side", OPPOSITE)
@pytest.mark.parametrize(
    "options",
    [
        {"test": ["t", "z", "wald", "sign", "variance"], "null": 2},
        {"test": ["t", "z", "variance"], "versus": "normal(3, 1.5)", "versus_n": 8},
        {"test": "binomial", "population": "binomial(1, 0.55 + effect / 2)", "null": 0.55},
    ],
)
def test_the_simulation_agrees_with_each_closed_form(options, side):
    usual = {"population": "normal(1, 1.5)", "n": 15, "effects": [-0.7, 0, 0.7]}
    for row in sb.power(**usual | options, alternative=side).rows:
        assert row.rejected == approx(row.exact, abs=4 * row.rejected_error + 3e-4), row
        assert row.null_true == (row.effect == 0)
        if row.null_true and row.test in ("t", "z", "variance"):
            assert row.exact == approx(0.05)


def test_two_samples_have_the_power_that_r_gives():
    # power.t.test(n = 20, delta = 1, strict = TRUE)
    [row] = sb.power(population="normal(1, 1)", versus="normal(0, 1)", n=20, trials=10).rows
    assert row.exact == approx(0.8689530, abs=1e-6)


def test_a_test_that_rejects_too_often_is_named():
    result = sb.power(population="exponential(1)", n=10, effects=0, test=["t", "sign"])
    assert [(row.null_true, row.too_often) for row in result.rows] == [(True, True), (True, False)]
    assert "too high for the $t$ test" in sb.show(result, show="prose").markdown


def test_another_test_or_size_changes_no_figure():
    usual = {"population": "normal(0.4, 1)", "trials": 300}
    [alone] = sb.power(n=10, test="bootstrap", **usual).rows
    assert alone == sb.power(n=[5, 10], test=["permutation", "bootstrap"], **usual).rows[-1]


def test_a_function_sees_the_same_samples_as_a_named_test():
    def my_t(x):
        return stats.ttest_1samp(x, 0).pvalue

    usual = {"population": "normal(0, 1)", "n": 8, "effects": [0, 1], "trials": 150}
    for rows in (
        sb.power(test=["t", my_t], **usual).rows,
        sb.power(test=["t", stats.ttest_ind], versus="normal(0, 2)", **usual).rows,
    ):
        assert [(r.rejected, r.null_true) for r in rows[:2]] == [
            (r.rejected, r.null_true) for r in rows[2:]
        ]


def test_the_effect_may_be_written_into_a_mixture():
    population = ["(1 - effect) * normal(0, 1)", "effect * normal(0, 10)"]
    rows = sb.power(population=population, n=30, effects=[0, 0.1, 1], test="skewness").rows
    assert [row.null_true for row in rows] == [True, False, True]
    assert [rows[0].rejected, rows[2].rejected] == approx([0.05, 0.05], abs=0.008)
    x = rng.normal(size=(20_000, 30)) * rng.choice([1, 10], (20_000, 30), p=[0.9, 0.1])
    critical = stats.norm.ppf(0.975) * (6 * 28 / 31 / 33) ** 0.5
    assert rows[1].rejected == approx(np.mean(abs(stats.skew(x, axis=1)) > critical), abs=0.02)


def test_count_five_counts_the_points_outside_the_other_sample():
    narrow = np.linspace(-1, 1, 10)[None]
    five, six = [[-3, -3, 2, 2, 2, 0, 0, 0, 0, 0]], [[-2, -2, -2, 2, 2, 2, 0, 0, 0, 0]]
    assert p_values("count-five", np.array(five) + 9.0, narrow) == [1]
    assert p_values("count-five", narrow, np.array(six) + 9.0) == [0]


@pytest.mark.parametrize(
    "options",
    [
        {
            "population": "binomial(1, 0.02)",
            "n": 4,
            "test": ["t", "wilcoxon", "bootstrap", "shapiro"],
        },
        {"population": "cauchy(0, 1)", "n": [5, 500], "effects": [0, 1], "test": ["t", "sign"]},
        {"population": "normal(9, 1)", "n": [2, 30], "null": "normal(0, 1)", "test": ["ks", "t"]},
        {"population": "data", "values": [1, 2, 4, 9], "n": 6, "effects": [0, 1, 2]},
    ],
)
def test_awkward_populations_give_a_result_and_a_section(options):
    result = sb.power(trials=100, **options)
    json.dumps(sb.to_dict(result), allow_nan=False)
    assert "image/svg" in sb.show(result).markdown


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"test": "welch"}, "for two samples"),
        ({"test": "sign", "versus": "normal"}, "for one sample"),
        ({"test": "wilcoxen"}, "Did you mean 'wilcoxon'"),
        ({"test": "ks"}, "needs a population as null"),
        ({"test": "binomial"}, "population of 0 and 1"),
        ({"test": "skewness", "effects": [0, 1]}, "Write the word effect"),
        ({"test": "skewness", "null": 2}, "takes a number as null"),
        ({"test": "variance", "effects": -1}, "must leave one above 0"),
        ({"test": "jarque-bera", "alternative": "less"}, "no direction"),
        ({"test": lambda x: 7.0}, "from 0 to 1"),
        ({"population": "normal(effect, 1)"}, "List its values"),
        ({"resamples": 99}, "applies only"),
        ({"versus_n": 9}, "as versus"),
        ({"n": 1}, "at least 2"),
        ({"n": 5_000_000}, "the limit is"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(sb.InputError, match=words):
        sb.power(**{"population": "normal(0, 1)", "n": 10} | options)
