"""The bootstrap's confidence intervals (Davison and Hinkley, 1997, chapter 5)."""

from collections.abc import Callable
from dataclasses import replace
from math import exp, isfinite, isnan

import numpy as np
from scipy import special

from ..results import Interval, defined
from .replicates import Replicates

NO_STANDARD_ERROR = "the statistic has no formula for its standard error"


def tails(level: float) -> tuple[float, float]:
    """The probabilities at the ends of an equal-tailed interval: 0.025 and 0.975 for 95%."""
    return (1 - level) / 2, (1 + level) / 2


def z_value(level: float) -> float:
    return float(special.ndtri((1 + level) / 2))


def t_value(level: float, freedom: float) -> float:
    return float(special.stdtrit(freedom, (1 + level) / 2))


def t_p_value(t: float, freedom: float, alternative: str) -> float:
    if alternative == "two-sided":
        return float(2 * special.stdtr(freedom, -abs(t)))
    return float(special.stdtr(freedom, t if alternative == "less" else -t))


def normal(replicates: Replicates, level: float) -> Interval:
    half, error = (z_value(level) * part for part in replicates.defined.sd)
    low, high = replicates.estimate - half, replicates.estimate + half
    return Interval("normal", low, high, low_error=error, high_error=error)


def percentile(replicates: Replicates, level: float) -> Interval:
    low, high = (replicates.defined.quantile(p) for p in tails(level))
    low_error, high_error = (replicates.defined.quantile_error(p) for p in tails(level))
    return Interval("percentile", low, high, low_error, high_error)


def stretched(replicates: Replicates, level: float, factor: float, method: str) -> Interval:
    """The percentile interval scaled about the estimate; a negative factor also reflects it."""
    plain = percentile(replicates, level)
    assert plain.low is not None
    assert plain.high is not None
    ends = ((plain.low, plain.low_error), (plain.high, plain.high_error))
    estimate = replicates.estimate
    (low, low_error), (high, high_error) = sorted(
        (estimate + factor * (end - estimate), abs(factor) * error) for end, error in ends
    )
    return Interval(method, low, high, low_error, high_error)


def basic(replicates: Replicates, level: float) -> Interval:
    return stretched(replicates, level, factor=-1, method="basic")


def studentized(replicates: Replicates, level: float) -> Interval:
    """The bootstrap-t interval, built on the statistic's variance-stabilising scale."""
    if replicates.errors is None:
        return Interval("studentized", reason=NO_STANDARD_ERROR)
    scale, pivots = replicates.scale, replicates.pivots
    with np.errstate(all="ignore"):
        centre = scale.forward(replicates.estimate)
        se = replicates.error * scale.slope(replicates.estimate)
        if not (isfinite(centre) and 0 < se < np.inf):
            return Interval("studentized", reason="the standard error is zero or undefined")
        ends, errors = [], []
        for p in reversed(tails(level)):  # The pivot's upper quantile gives the lower end.
            pivot, step = pivots.quantile(p), pivots.quantile_error(p)
            # The end, and where it moves to when the pivot moves by its Monte Carlo error.
            near, end, far = scale.back(centre - se * (pivot + np.array([-step, 0, step])))
            if not isfinite(step):
                near = end = far = scale.back(centre - se * pivot)
            ends.append(defined(end) if isfinite(pivot) else None)
            errors.append(defined(abs(far - near) / 2) or 0.0)
    interval = Interval("studentized", ends[0], ends[1], low_error=errors[0], high_error=errors[1])
    if interval.bounded:
        return interval
    share = pivots.average(np.isinf(pivots.values).astype(np.float64)).value
    return replace(interval, reason=f"{share:.1%} of the resamples have a standard error of zero")


def corrected(replicates: Replicates, level: float, a: float, method: str) -> Interval:
    """The percentile interval at levels corrected for bias, and for an acceleration `a`."""
    below = replicates.below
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
        # The level p is estimated from the same replicates, through the share below the estimate.
        # The delta method adds that to the Monte Carlo error of the quantile.
        slope = (1 + (1 - a * z) ** -2) * exp((z0 * z0 - moved * moved) / 2)
        shared = min(p, below) - p * below
        variance = p * (1 - p) + slope**2 * below * (1 - below) - 2 * slope * shared
        ends.append(replicates.defined.quantile(p))
        errors.append(replicates.defined.quantile_error(p, variance))
    return Interval(method, ends[0], ends[1], low_error=errors[0], high_error=errors[1])


def bc(replicates: Replicates, level: float) -> Interval:
    return corrected(replicates, level, a=0, method="bc")


def bca(replicates: Replicates, level: float) -> Interval:
    if isnan(replicates.acceleration):
        return Interval(
            "bca", reason="the jackknife values are equal or undefined, so there is no acceleration"
        )
    return corrected(replicates, level, a=replicates.acceleration, method="bca")


METHODS: dict[str, Callable[[Replicates, float], Interval]] = {
    method.__name__: method for method in (normal, basic, percentile, studentized, bc, bca)
}


def interval(method: str, replicates: Replicates, level: float) -> Interval:
    if not isfinite(replicates.estimate) or replicates.defined.size < 2:
        return Interval(method, reason="the statistic is undefined here, or has too few replicates")
    return METHODS[method](replicates, level)


def expanded(
    replicates: Replicates, level: float, freedom: float, shortfall: float, method: str = "expanded"
) -> Interval:
    """The percentile interval, widened as t widens z and for a known shortfall in the se."""
    if freedom < 1 or not (plain := interval("percentile", replicates, level)).bounded:
        return Interval(method, reason="there are too few independent units to resample")
    if plain.low == plain.high:
        return Interval(method, reason="nearly every replicate is the same")
    return stretched(
        replicates, level, shortfall * t_value(level, freedom) / z_value(level), method
    )


def within(found: Interval, limits: tuple[float, float]) -> Interval:
    """The interval cut to the statistic's range, which loses no coverage."""
    low, high = (e and float(np.clip(e, *limits)) for e in (found.low, found.high))
    # An end that was cut is the limit itself, which has no Monte Carlo error.
    low_error = found.low_error if low == found.low else 0.0
    high_error = found.high_error if high == found.high else 0.0
    return replace(found, low=low, high=high, low_error=low_error, high_error=high_error)
