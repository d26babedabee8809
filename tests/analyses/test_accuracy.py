"""Data built to lose digits, after NIST's reference sets, against exact rational arithmetic."""

from fractions import Fraction
from itertools import pairwise
from math import sqrt

import numpy as np
import pytest
from pytest import approx

import samplebook as sb
from samplebook.analyses.data.serial import autocorrelation


def exact_summary(values):
    """The mean, the sd and the lag-1 autocorrelation, with no rounding until the end."""
    exact = [Fraction(value) for value in values]
    mean = sum(exact) / len(exact)
    deviations = [value - mean for value in exact]
    squares = sum(d * d for d in deviations)
    products = sum(a * b for a, b in pairwise(deviations))
    return float(mean), sqrt(squares / (len(exact) - 1)), float(products / squares)


@pytest.mark.parametrize(
    ("centre", "step", "pairs"),
    [
        ("10000002", "1", 1),
        ("1.2", "0.1", 500),
        ("1000000.2", "0.1", 500),
        ("10000000.2", "0.1", 500),
    ],
)
def test_values_that_differ_only_in_their_last_digit(centre, step, pairs):
    """NumAcc's rule: the centre, then pairs a step below and above it. The sd is then the step."""
    centre, step = Fraction(centre), Fraction(step)
    decimals = [centre, *[centre - step, centre + step] * pairs]
    assert exact_summary(decimals)[:2] == approx((float(centre), float(step)), rel=1e-15, abs=0)
    # Storing the decimals as floats moves them, so the right answers are those of the floats.
    x = np.array(decimals, dtype=float)
    mean, sd, lag_one = exact_summary(x)
    found = sb.summary(x)
    assert found.mean == approx(mean, rel=1e-15, abs=0)
    assert found.sd == approx(sd, rel=1e-13, abs=0)
    assert found.sd == approx(float(step), abs=np.spacing(float(centre)))
    assert autocorrelation(x, 1)[1] == approx(lag_one, rel=1e-9)


def test_a_line_far_from_the_origin():
    """The normal equations, uncentred, would lose every digit of this slope."""
    x = [10**9 + k for k in range(40)]
    y = [3 * value + k * k % 7 for k, value in enumerate(x)]
    dx, dy = ([value - Fraction(sum(column), 40) for value in column] for column in (x, y))
    sxx, syy = sum(d * d for d in dx), sum(d * d for d in dy)
    sxy = sum(a * b for a, b in zip(dx, dy, strict=True))
    fit = sb.regression(x=x, y=y, independent=True, resamples=50)
    slope = fit.coefficients.x
    assert slope.estimate == approx(float(sxy / sxx), rel=1e-12)
    assert slope.classical_se == approx(sqrt((syy - sxy**2 / sxx) / 38 / sxx), rel=1e-9)
    assert fit.r_squared.estimate == approx(float(sxy**2 / (sxx * syy)), rel=1e-12)
