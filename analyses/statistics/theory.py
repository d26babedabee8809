"""Exact answers for a known population: its quantities, and the moments of statistics from it.

With the sample as the population, the same formulas give the ideal bootstrap.
"""

from functools import cache
from math import ceil, floor, isfinite, nan, sqrt
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from ..data.populations import Empirical, Population
from ..results import Floats

# A statistic's mean and variance over samples, or None where there is no closed form.
Moments: TypeAlias = tuple[float, float] | None
# Quadrature converges only if the variance exists with some room to spare.
MOMENTS_FOR_QUADRATURE = 2.5


@cache
def _nodes() -> tuple[Floats, Floats]:
    """Tanh-sinh quadrature on (0, 1), which copes with a quantile function's infinite ends."""
    t = np.linspace(-3, 3, 97)
    nodes = special.expit(np.pi * np.sinh(t))
    weights = np.cosh(t) * nodes * (1 - nodes)
    return nodes, weights / weights.sum()


def quantile(population: Population, p: float) -> float:
    """The p quantile. If the CDF is flat at p, as a die's is at a half, the middle of the flat."""
    nudge = 1e-12 if population.discrete and 0 < p < 1 else 0
    low, high = population.quantile([p - nudge, p + nudge])
    if isinstance(population, Empirical) and nudge:
        size = population.values.size
        high = population.values[min(int(round(p * size, 7)), size - 1)]
    return float(low if low == high else (low + high) / 2)


def trimmed_mean(population: Population, share: float) -> float:
    if share == 0:
        return population.moments.mean
    if (atoms := population.atoms(share, 1 - share)) is not None:
        mass = np.diff(np.clip(population.cdf(atoms), share, 1 - share), prepend=share)
        return float(mass @ atoms / mass.sum())
    nodes, weights = _nodes()
    return float(weights @ population.quantile(share + (1 - 2 * share) * nodes))


def mode(population: Population) -> float:
    """The likeliest value, or NaN if several are equally likely."""
    atoms = population.atoms()
    x = population.quantile(np.linspace(1e-12, 1 - 1e-12, 1001)) if atoms is None else atoms
    heights = population.density(x)
    tops = np.flatnonzero(heights >= heights.max() * (1 - 1e-9))
    # A smooth peak can fall between two points of the grid, which then tie.
    if tops[-1] - tops[0] > (1 if atoms is None else 0):
        return nan
    if atoms is not None:
        return float(atoms[tops[0]])
    for _ in range(3):  # Each pass zooms in on the highest point.
        best = int(population.density(x).argmax())
        x = np.linspace(x[max(best - 1, 0)], x[min(best + 1, 1000)], 1001)
    return round(float(x[500]), 7) + 0.0


def order_cdf(k: int, n: int, cdf: Any) -> Floats:
    """P(the k-th of n draws is at most x), from the population's CDF at x."""
    return np.asarray(special.betainc(k, n - k + 1, np.clip(cdf, 0, 1)))


def moments_of_mean(population: Population, n: int) -> Moments:
    return population.moments.mean, population.moments.variance / n


def moments_of_variance(population: Population, n: int, divisor: int) -> Moments:
    """For the sum of squared deviations over this divisor."""
    if n < 2:
        return None
    variance, kurtosis = population.moments.variance, population.moments.kurtosis
    spread = variance and variance**2 * (kurtosis - (n - 3) / (n - 1)) / n
    shrink = (n - 1) / divisor
    return shrink * variance, shrink**2 * spread


def moments_of_midrange(population: Population, n: int) -> Moments:
    if population.discrete or not isfinite(population.moments.variance):
        return None
    return _between_continuous_ranks(population, n, 1, n, 0.5)


def moments_of_rank(population: Population, n: int, rank: float) -> Moments:
    """For the value at a rank, which may be a fraction of the way between two neighbours."""
    if population.discrete:
        return _at_discrete_rank(population, n, rank)
    if population.finite_moments(rank, rank, n) > MOMENTS_FOR_QUADRATURE:
        return _between_continuous_ranks(population, n, floor(rank), ceil(rank), rank % 1)
    return None


def _between_continuous_ranks(
    population: Population, n: int, low: int, high: int, share: float
) -> Moments:
    """Moments of a point `share` of the way from one order statistic to another."""
    nodes, weights = _nodes()
    u = special.betaincinv(low, n - low + 1, nodes)[:, None]
    values = population.quantile(u.clip(1e-300, 1 - 1e-16))
    mass = weights[:, None]
    if high > low:
        v = u + (1 - u) * special.betaincinv(high - low, n - high + 1, nodes)
        values = values + share * (population.quantile(v.clip(1e-300, 1 - 1e-16)) - values)
        mass = mass * weights
    mean = float((mass * values).sum())
    return mean, float((mass * (values - mean) ** 2).sum())


def _at_discrete_rank(population: Population, n: int, rank: float) -> Moments:
    k, share = floor(rank), rank % 1
    # Values more than twelve binomial sds from the rank add nothing that a float can hold.
    reach = (12 * sqrt(k * (n - k + 1) / n) + 40) / n
    atoms = population.atoms(k / n - reach, k / n + reach)
    if atoms is None:
        return None
    cdf = population.cdf(atoms)
    centre = float(population.quantile(k / n))
    mean = square = 0.0
    for j, weight in ((k, 1 - share), (min(k + 1, n), share)):
        mass = np.diff(order_cdf(j, n, cdf), prepend=0)
        mean += weight * float(mass @ (atoms - centre))
        square += weight * float(mass @ (atoms - centre) ** 2)
    if share and atoms.size > 1:
        # For s <= t, P(k-th <= s and the next > t) = C(n, k) F(s)^k (1 - F(t))^(n - k), and the
        # mean square of the gap between the two is twice its integral.
        width = np.log(np.diff(atoms))
        left = width + special.xlogy(k, cdf[:-1])
        right = width + special.xlog1py(n - k, -cdf[:-1])
        ways = -special.betaln(k + 1, n - k + 1) - np.log(n + 1)
        gap = 2 * np.exp(ways + np.logaddexp.accumulate(left) + right) - np.exp(ways + left + right)
        square -= share * (1 - share) * gap.sum()
    return centre + float(mean), max(float(square - mean**2), 0.0)
