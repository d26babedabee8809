"""Summary, ECDF, PMF and quantiles, against R, NIST and closed forms."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import samplebook as sb
from samplebook.analyses.data.serial import autocorrelation


def test_summary_of_bimodal(example):
    r = sb.summary(example("bimodal").value)
    assert (r.n, r.mean, r.median) == approx((100, 17.6471, 16.805))
    assert (r.variance, r.plugin_variance) == approx((177.232294, 175.459971))
    assert (r.skewness, r.kurtosis) == approx((0.096938, 1.460614), abs=1e-6)
    assert (r.z_interval.low, r.z_interval.high) == approx((15.037827, 20.256373))
    assert (r.t_interval.low, r.t_interval.high) == approx((15.005539, 20.288661))
    assert r.cautions == ()


def test_z_table():
    rows = sb.summary([1, 2, 3], level=[0.8, 0.85, 0.9, 0.95, 0.99, 0.995, 0.999]).levels
    assert [round(row.z, 3) for row in rows] == [1.282, 1.440, 1.645, 1.960, 2.576, 2.807, 3.291]


def test_nist_univariate(outside):
    for name, set_ in json.loads((outside / "nist/certified.json").read_text())[
        "univariate"
    ].items():
        x = np.loadtxt(outside / "nist" / set_["file"], skiprows=1)
        r = sb.summary(x)
        assert (r.n, r.mean) == approx((set_["n"], set_["mean"]), rel=1e-14), name
        # A float holds NumAcc4's deviations to only 8 digits.
        assert r.sd == approx(set_["sd"], rel=1e-8), name
        assert autocorrelation(x, 1)[1] == approx(set_["lag1_autocorrelation"], rel=1e-9), name


@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=30), st.sampled_from([0, 10**12]))
def test_moments_match_exact_arithmetic(values, offset):
    values = [value + offset for value in values]
    mean = Fraction(sum(values), len(values))
    variance = sum((value - mean) ** 2 for value in values) / (len(values) - 1)
    r = sb.summary(values)
    assert r.mean == approx(float(mean), rel=1e-15, abs=1e-12)
    assert r.variance == approx(float(variance), rel=1e-13, abs=0)


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series])
def test_lost_digits_are_refused(kind):
    with pytest.raises(sb.InputError, match="15 digits"):
        sb.summary(kind([2**60 + k for k in range(4)]))


@pytest.mark.parametrize(
    "data",
    [
        [4, 4, 4, 7, 9, None],
        np.array([4, 4, 4, 7, 9, np.nan]),
        np.ma.masked_greater([4, 4, 4, 7, 9, 99], 10),
        pd.Series([4, 4, 4, 7, 9, None], dtype="Int64"),
        pl.Series([4, 4, 4, 7, 9, None]),
        pl.DataFrame({"x": [4, 4, 4, 7, 9, None]}),
    ],
)
def test_ties_and_missing_values(data):
    r = sb.ecdf(data)
    assert (r.x.tolist(), r.cdf.tolist(), r.missing) == ([4, 7, 9], [0.6, 0.8, 1], 1)


def test_modes():
    assert sb.summary([1, 2, 2, 3, 3, 9]).modes == (2, 3)
    x = np.random.default_rng(1).gamma(9, size=300)
    grid = np.linspace(4, 14, 5001)
    h = sb.density(x).bandwidth
    peak = grid[stats.gaussian_kde(x, h / x.std(ddof=1))(grid).argmax()]
    assert sb.summary(x).mode == approx(peak, abs=0.005)


def test_a_frequency_table_is_its_rows_written_out():
    table = sb.summary([1, 2, 5, None, 8], weights=[3, 1, 2, 4, 0])
    assert sb.to_dict(table) == sb.to_dict(sb.summary([1, 1, 1, 2, 5, 5] + [None] * 4))


def test_ecdf_of_bimodal(example):
    r = sb.ecdf(example("bimodal").value, at=[5, 10, 20, 34.1])
    assert r.cdf.tolist() == [0.27, 0.42, 0.53, 0.92]
    assert sb.ecdf(np.arange(799)).dkw_half_width == approx(0.048046, abs=1e-6)


def test_ecdfs_of_groups_are_averaged():
    r = sb.ecdf([1, 2, 3, 4, 5], by=list("aabbb"), at=[1, 3])
    assert [curve.cdf.tolist() for curve in r.curves] == [[0.5, 1], [0, 1 / 3]]
    assert r.cdf == approx([0.25, 2 / 3])


def test_bins_of_bimodal(example):
    x = example("bimodal").value
    assert sb.pmf(x, width=5, origin=0).counts.tolist() == [27, 15, 7, 4, 6, 14, 19, 7, 0, 1]
    twenty = [19, 8, 6, 8, 3, 5, 1, 1, 2, 1, 5, 4, 9, 10, 8, 5, 3, 1, 0, 1]
    assert sb.pmf(x, bins=20).counts.tolist() == twenty


@pytest.mark.parametrize("closed", ["left", "right"])
def test_decimals_on_edges(closed):
    r = sb.pmf([k / 10 for k in range(10)], width=0.1, origin=0, closed=closed)
    assert r.counts.tolist() == [1] * 10
    assert r.edges[0] == (0 if closed == "left" else -0.1)


@given(st.lists(st.integers(-500, 500), min_size=1, max_size=40), st.integers(1, 70))
def test_bins_match_whole_number_arithmetic(cents, width):
    r = sb.pmf([c / 100 for c in cents], width=width / 100)
    bins = np.array(cents) // width
    assert r.counts.tolist() == np.bincount(bins - bins.min()).tolist()
    assert r.cdf[-1] == 1


def test_an_outlier_does_not_set_the_bins():
    r = sb.pmf([1, 2, 3, 4, 5, 6, 7, 1e12])
    assert len(r.counts) < 12
    assert (r.counts.sum(), r.counts[-1]) == (8, 1)
    assert np.count_nonzero(r.counts) > 3


def test_a_range_counts_what_it_leaves_out():
    r = sb.pmf([0, 1.5, 2.5, 9], width=1, range=[1, 3])
    assert (r.counts.tolist(), r.cdf.tolist(), r.outside) == ([1, 1], [0.5, 0.75], 2)


def test_discrete_data_get_a_row_for_each_value():
    r = sb.pmf([1, 1, 2, 5])
    assert (r.values.tolist(), r.pmf.tolist()) == ([1, 2, 5], [0.5, 0.25, 0.25])


def test_median_interval_of_bimodal(example):
    r = sb.quantile(example("bimodal").value)
    assert (r.ranks, r.low, r.high) == ((40, 61), 8.75, 25.84)
    assert r.coverage == approx(0.964800, abs=1e-6)


@pytest.mark.parametrize(
    ("n", "p", "asked", "ranks", "coverage"),
    [
        (11, 0.5, (2, 9), (2, 9), 0.961426),
        (11, 0.5, (3, 9), (3, 9), 0.934570),
        (11, 0.5, None, (2, 10), 0.988281),
        (11, 0.25, (1, 7), (1, 7), 0.950204),
        (11, 0.25, None, (None, 7), stats.binom.cdf(6, 11, 0.25)),
        (6, 0.5, None, (1, 6), 31 / 32),
    ],
)
def test_exact_coverage_of_ranks(n, p, asked, ranks, coverage):
    r = sb.quantile(np.arange(1, n + 1), p=p, ranks=asked)
    assert r.ranks == (r.low, r.high) == ranks
    assert r.coverage == approx(coverage, abs=1e-6)


def test_an_unattainable_level():
    r = sb.quantile([1, 2, 3, 4, 5])
    assert (r.low, r.high, r.widest_coverage) == (None, None, approx(15 / 16))
    assert "too few" in r.reason


@given(st.integers(1, 60), st.integers(1, 99))
def test_sample_quantiles_match_numpy(n, percent):
    x = np.random.default_rng(n).normal(size=n)
    assert sb.quantile(x, p=percent / 100).estimate == approx(np.percentile(x, percent))
    by_rank = sb.quantile(x, p=percent / 100, quantile_method="rank")
    assert by_rank.estimate == np.sort(x)[-(-n * percent // 100) - 1]
