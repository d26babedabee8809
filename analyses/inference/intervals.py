"""The bootstrap's confidence intervals (Davison and Hinkley, 1997, chapter 5)."""

from collections.abc import Callable
from dataclasses import replace
from math import exp, isfinite, isnan

import numpy as np
from scipy import special

from ..results import Interval, defined
from .replicates import Replicates


def tails(level: float) -> tuple[float, float]:
    return (1 - level) / 2, (1 + level) / 2


def z_value(level: float) -> float:
    return float(special.ndtri((1 + level) / 2))


def t_value(level: float, freedom: float) -> float:
    return float(special.stdtrit(freedom, (1 + level) / 2))


def t_p_value(t: float, freedom: float, alternative: str) -> float:
    if alternative == "two-sided":
        return float(2 * special.stdtr(freedom, -abs(t)))
    return float(special.stdtr(freedom, t if alternative == "less" else -t))


def normal(r: Replicates, level: float) -> Interval:
    half, error = (z_value(level) * part for part in r.defined.sd)
    return Interval("normal", r.estimate - half, r.estimate + half, error, error)


def percentile(r: Replicates, level: float) -> Interval:
    low, high = (r.defined.quantile(p) for p in tails(level))
    low_error, high_error = (r.defined.quantile_error(p) for p in tails(level))
    return Interval("percentile", low, high, low_error, high_error)


def stretched(r: Replicates, level: float, factor: float, method: str) -> Interval:
    """The percentile interval scaled about the estimate; a negative factor also reflects it."""
    plain = percentile(r, level)
    assert plain.low is not None
    assert plain.high is not None
    ends = ((plain.low, plain.low_error), (plain.high, plain.high_error))
    low, high = sorted((r.estimate + factor * (e - r.estimate), abs(factor) * d) for e, d in ends)
    return Interval(method, low[0], high[0], low[1], high[1])


def basic(r: Replicates, level: float) -> Interval:
    return stretched(r, level, -1, "basic")


def studentized(r: Replicates, level: float) -> Interval:
    if r.errors is None:
        return Interval(
            "studentized",
            reason="the statistic has no formula for its standard error; name studentized in "
            "intervals to use a jackknife inside each resample",
        )
    with np.errstate(all="ignore"):
        centre, unit = r.scale.forward(r.estimate), r.error * r.scale.slope(r.estimate)
        if not (isfinite(centre) and 0 < unit < np.inf):
            return Interval("studentized", reason="the standard error is zero or undefined")
        ends, errors = [], []
        for p in reversed(tails(level)):
            pivot, step = r.pivots.quantile(p), r.pivots.quantile_error(p)
            near, end, far = r.scale.back(centre - unit * (pivot + np.array([-step, 0, step])))
            if not isfinite(step):
                near = end = far = r.scale.back(centre - unit * pivot)
            ends.append(defined(end) if isfinite(pivot) else None)
            errors.append(defined(abs(far - near) / 2) or 0.0)
    interval = Interval("studentized", ends[0], ends[1], errors[0], errors[1])
    if interval.bounded:
        return interval
    share = r.pivots.average(np.isinf(r.pivots.values).astype(np.float64))[0]
    return replace(interval, reason=f"{share:.1%} of the resamples have a standard error of zero")


def corrected(r: Replicates, level: float, a: float, method: str) -> Interval:
    below = r.below
    if not 0 < below < 1:
        return Interval(method, reason="every replicate lies on one side of the estimate")
    z0 = float(special.ndtri(below))
    ends, errors = [], []
    for tail in tails(level):
        z = z0 + float(special.ndtri(tail))
        if a * z >= 1:
            return Interval(method, reason="the acceleration is too large for this level")
        moved = z0 + z / (1 - a * z)
        p = float(special.ndtr(moved))
        # The level p is itself estimated, through the share below, from the same replicates.
        slope = (1 + (1 - a * z) ** -2) * exp((z0 * z0 - moved * moved) / 2)
        shared = min(p, below) - p * below
        variance = p * (1 - p) + slope**2 * below * (1 - below) - 2 * slope * shared
        ends.append(r.defined.quantile(p))
        errors.append(r.defined.quantile_error(p, variance))
    return Interval(method, ends[0], ends[1], errors[0], errors[1])


def bc(r: Replicates, level: float) -> Interval:
    return corrected(r, level, 0, "bc")


def bca(r: Replicates, level: float) -> Interval:
    if isnan(r.acceleration):
        return Interval(
            "bca", reason="the jackknife values are equal or undefined, so there is no acceleration"
        )
    return corrected(r, level, r.acceleration, "bca")


METHODS: dict[str, Callable[[Replicates, float], Interval]] = {
    method.__name__: method for method in (normal, basic, percentile, studentized, bc, bca)
}


def interval(method: str, r: Replicates, level: float) -> Interval:
    if not isfinite(r.estimate) or r.defined.size < 2:
        return Interval(method, reason="the statistic is undefined here, or has too few replicates")
    return METHODS[method](r, level)


def expanded(
    r: Replicates, level: float, freedom: float, shortfall: float, method: str = "expanded"
) -> Interval:
    """The percentile interval, widened as t widens z and for a known shortfall in the se."""
    if freedom < 1 or not (plain := interval("percentile", r, level)).bounded:
        return Interval(method, reason="there are too few independent units to resample")
    if plain.low == plain.high:
        return Interval(method, reason="nearly every replicate is the same")
    return stretched(r, level, shortfall * t_value(level, freedom) / z_value(level), method)


def within(found: Interval, limits: tuple[float, float]) -> Interval:
    """The interval cut to the statistic's range, which loses no coverage."""
    low, high = (e and float(np.clip(e, *limits)) for e in (found.low, found.high))
    low_error, high_error = (
        found.low_error * (low == found.low),
        found.high_error * (high == found.high),
    )
    return replace(found, low=low, high=high, low_error=low_error, high_error=high_error)
