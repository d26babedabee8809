"""Exact answers: a population's quantities, and the moments of a statistic drawn from it.

With the sample as the population, the same formulas give the ideal bootstrap.
"""

from collections.abc import Callable
from functools import cache
from math import ceil, floor, isfinite, nan, sqrt
from typing import Any

import numpy as np
from scipy import special

from ..data.populations import Empirical, Population
from ..errors import InputError
from ..results import Floats
from ..simulation import formulas
from .definition import Statistic, terms_of


@cache
def _nodes() -> tuple[Floats, Floats]:
    """Tanh-sinh quadrature on (0, 1), which copes with a quantile function's infinite ends."""
    t = np.linspace(-3, 3, 97)
    nodes = special.expit(np.pi * np.sinh(t))
    weights = np.cosh(t) * nodes * (1 - nodes)
    return nodes, weights / weights.sum()


def _trimmed_mean(population: Population, share: float) -> float:
    if share == 0:
        return population.moments[0]
    if (atoms := population.atoms(share, 1 - share)) is not None:
        mass = np.diff(np.clip(population.cdf(atoms), share, 1 - share), prepend=share)
        return float(mass @ atoms / mass.sum())
    nodes, weights = _nodes()
    return float(weights @ population.quantile(share + (1 - 2 * share) * nodes))


def _mode(population: Population) -> float:
    """NaN if several values are equally the likeliest."""
    atoms = population.atoms()
    x = population.quantile(np.linspace(1e-12, 1 - 1e-12, 1001)) if atoms is None else atoms
    heights = population.density(x)
    tops = np.flatnonzero(heights >= heights.max() * (1 - 1e-9))
    if tops[-1] - tops[0] > (atoms is None):
        return nan
    if atoms is not None:
        return float(atoms[tops[0]])
    for _ in range(3):
        best = int(population.density(x).argmax())
        x = np.linspace(x[max(best - 1, 0)], x[min(best + 1, 1000)], 1001)
    return round(float(x[500]), 7) + 0.0


def quantity(kind: str, argument: float, population: Population) -> float:
    """What a built-in statistic estimates; not finite where the population has no such thing."""

    def at(p: float) -> float:
        """Where the CDF is level at p, as a die's is at a half, the middle of that stretch."""
        nudge = 1e-12 * (population.discrete and 0 < p < 1)
        low, high = population.quantile([p - nudge, p + nudge])
        if isinstance(population, Empirical) and nudge:
            size = population.values.size
            high = population.values[min(int(round(p * size, 7)), size - 1)]
        return float(low if low == high else (low + high) / 2)

    quantities: dict[str, Callable[[], float]] = {
        "mean": lambda: population.moments[0],
        "proportion": lambda: population.moments[0],
        "variance": lambda: population.moments[1],
        "plugin_variance": lambda: population.moments[1],
        "sd": lambda: sqrt(population.moments[1]),
        "skewness": lambda: population.moments[2],
        "kurtosis": lambda: population.moments[3],
        "median": lambda: at(0.5),
        "quantile": lambda: at(argument),
        "min": lambda: at(0),
        "max": lambda: at(1),
        "midrange": lambda: (at(0) + at(1)) / 2,
        "iqr": lambda: at(0.75) - at(0.25),
        "trimmed_mean": lambda: _trimmed_mean(population, argument),
        "mode": lambda: _mode(population),
    }
    return quantities[kind]() if kind in quantities else nan


def truth_of(statistic: Statistic, population: Population, n: int) -> float:
    """The statistic's value in the population; not finite if it has none."""
    parts = (quantity(s.kind, s.argument, population) for s in statistic.terms or (statistic,))
    with np.errstate(all="ignore"):
        return float(statistic.combine(n, *parts))


def target_of(
    target: float | str | None, statistics: list[Statistic], population: Population, n: int
) -> float:
    """The number that the statistics estimate."""
    if target is None:
        if len(statistics) > 1 or statistics[0].kind in ("", "order"):
            raise InputError(
                "Say what is being estimated with target: a number, or a quantity such as mean. "
                "It is derived only for a single plain statistic."
            )
        target = statistics[0].name
    if not isinstance(target, str):
        return float(target)
    tree = formulas.parse(target)
    terms = terms_of(tree, lambda kind, argument: quantity(kind, argument, population))
    with np.errstate(all="ignore"):
        value = float(formulas.evaluate(tree, lambda node: terms.get(node, n)))
    if not isfinite(value):
        raise InputError(
            f"The population {population.name} has no {target} (or no single one), so that "
            "cannot be the target. Give a number, or a quantity that exists, such as median."
        )
    return value


def order_cdf(k: int, n: int, cdf: Any) -> Floats:
    """P(the k-th of n draws is at most x), from the population's CDF at x."""
    return np.asarray(special.betainc(k, n - k + 1, np.clip(cdf, 0, 1)))


def _continuous_pair(
    population: Population, n: int, low: int, high: int, share: float
) -> tuple[float, float]:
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


def _discrete_rank(population: Population, n: int, rank: float) -> tuple[float, float] | None:
    """Moments of the value at a rank, which may lie between two neighbours."""
    k, share = floor(rank), rank % 1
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


def sampling_moments(
    statistic: Statistic, population: Population, n: int
) -> tuple[float, float] | None:
    """The statistic's exact mean and variance over samples of n, where there is a closed form."""
    if len(statistic.terms) == 1:
        line, inner = statistic.line(n), sampling_moments(statistic.terms[0], population, n)
        return (line[0] + line[1] * inner[0], line[1] ** 2 * inner[1]) if line and inner else None
    mean, variance, _, kurtosis = population.moments
    rank = statistic.rank(n)
    found = None
    if statistic.kind in ("mean", "proportion"):
        found = mean, variance / n
    elif statistic.kind in ("variance", "plugin_variance") and n > 1:
        shrink = 1 if statistic.kind == "variance" else (n - 1) / n
        spread = variance and variance**2 * (kurtosis - (n - 3) / (n - 1)) / n
        found = shrink * variance, shrink**2 * spread
    elif rank is not None and population.discrete:
        found = _discrete_rank(population, n, rank)
    elif rank is not None and population.finite_moments(rank, rank, n) > 2.5:
        found = _continuous_pair(population, n, floor(rank), ceil(rank), rank % 1)
    elif statistic.kind == "midrange" and isfinite(variance) and not population.discrete:
        found = _continuous_pair(population, n, 1, n, 0.5)
    return found if found and isfinite(sum(found)) else None
