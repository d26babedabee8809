"""Signs that the ordinary bootstrap, or the classical interval, would mislead on this sample."""

from collections.abc import Iterable
from math import ceil, floor, sqrt

import numpy as np

from ..data.sample import Sample
from ..data.serial import autocorrelation, correlated
from ..results import Caution, Floats
from ..statistics.definition import Statistic
from ..statistics.theory import order_cdf

SMALL = 8


def heavy_tail(x: Floats) -> float | None:
    """Hill's tail index, if it is below 2 and the farthest value is too far for a mild tail.

    The reach that counts as too far is what about 1 lognormal(0, 1) sample in 25 exceeds. Less is
    needed when both tails are long, which skewness cannot explain.
    """
    ordered = np.sort(x)
    centre = (ordered[(x.size - 1) // 2] + ordered[x.size // 2]) / 2
    far = np.sort(np.abs(ordered[ordered != centre] - centre))
    n = far.size
    if n < 6:
        return None
    k = max(4, round(1.5 * sqrt(n)))
    hill = np.log(far[-k:] / far[-k - 1]).mean()
    both = min(ordered[-1] - centre, centre - ordered[0]) > 3 * far[n // 2]
    reach = far[-1] / far[round(0.75 * (n - 1))]
    return float(1 / hill) if hill > 0.5 and reach > (7 if both else 6.5 * n**0.31) else None


def _monotone(x: Floats) -> bool:
    return bool(np.all(x[1:] >= x[:-1]) or np.all(x[1:] <= x[:-1]))


def dependent_series(sample: Sample, *series: Floats) -> Floats | None:
    """The first of these series (or of the sample's columns) whose rows depend on each other."""
    candidates = series or sample.columns
    if sample.independent or sample.strata is not None or sample.cluster is not None:
        return None
    found = next((x for x in candidates if correlated(x)), None)
    if sample.independent is False:
        return candidates[0] if found is None else found
    if found is None or (order := sample.order()) == "sorted":
        return None
    return found if order == "time" or not any(map(_monotone, sample.columns)) else None


def dependence(series: Floats | None) -> list[Caution]:
    if series is None or series.size < 2:
        return []
    return [Caution("dependence", float(autocorrelation(series, 1)[1]))]


def _of_sample(sample: Sample) -> list[Caution]:
    if sample.n > 1 and all(x.min() == x.max() for x in sample.columns):
        return [Caution("constant", float(sample.x[0]))]
    found = dependence(dependent_series(sample))
    if sample.cluster is not None:
        found.append(Caution("clustered", int(sample.cluster.max()) + 1))
    if indices := [index for index in map(heavy_tail, sample.columns) if index]:
        found.append(Caution("heavy_tails", min(indices)))
    if sample.n < SMALL:
        found.append(Caution("small_sample", sample.n))
    return found


def _tied(sample: Sample, statistic: Statistic) -> float:
    """The chance that ties leave a resample with nothing to say, if large enough to matter."""
    n, (values, counts) = sample.n, sample.distinct
    if values.size == n or len(sample.columns) > 1:
        return 0.0
    if (rank := statistic.rank(n)) is None:
        constant = float(((counts[counts > n // 100] / n) ** n).sum())
        return constant if constant > 0.02 else 0.0
    value = sample.sorted[round(rank) - 1]
    below, upto = sample.empirical.below(value), sample.empirical.cdf(value)
    same = float(order_cdf(ceil(rank), n, upto) - order_cdf(floor(rank), n, below))
    return same if same > 0.5 and upto - below > 1.5 / n else 0.0


def cautions(sample: Sample, statistic: Statistic | None = None) -> tuple[Caution, ...]:
    """The sample's cautions; given a statistic, those that bear on it."""
    found = sample.remember("cautions", lambda: _of_sample(sample))
    if statistic is None:
        return tuple(found)
    fragile = statistic.traits.needs_finite_variance
    found = [c for c in found if c.code != "heavy_tails" or fragile]
    if not sample.constant:
        if statistic.is_extreme(sample.n):
            found.append(Caution("extreme", 1 - (1 - 1 / sample.n) ** sample.n))
        if chance := _tied(sample, statistic):
            found.append(Caution("ties", chance))
    return tuple(found)


def merged(each: Iterable[Iterable[Caution]]) -> tuple[Caution, ...]:
    """The cautions of several samples or statistics, one of each kind."""
    return tuple({caution.code: caution for found in each for caution in found}.values())
