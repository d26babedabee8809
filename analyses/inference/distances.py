"""Distances between distribution functions, and the tests of whole distributions that use them."""

import warnings
from dataclasses import dataclass
from math import pi, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..data.populations import Population
from ..errors import InputError
from ..results import Floats, Ints
from .groups import ClassicalTest
from .permutation import Permuted, counted, rearranged

KS, CVM = "kolmogorov-smirnov", "cramer-von-mises"
_NAMES = {"ks": KS, KS: KS, "cvm": CVM, CVM: CVM}
# Above this, the limiting chance of a larger Cramér-von Mises statistic is below 1e-15.
LARGEST_CVM = 7
BESSEL_TERMS = 16
MOST_FOR_DURBIN = 1_000  # In values. Its matrix grows with them, and scipy takes over.
# Once n × distance² is above this, an ECDF strays that far on both sides with a chance below 1e-13.
RARELY_BOTH_SIDES = 4


def distance_named(statistic: object) -> str | None:
    """The distance that a statistic's name stands for, however its words are joined."""
    if not isinstance(statistic, str):
        return None
    words = statistic.lower().replace("é", "e").replace("_", " ").replace("–", " ").split()
    return _NAMES.get("-".join(words))


def require_direction(distance: str, alternative: str) -> None:
    if distance == CVM and alternative != "two-sided":
        raise InputError(
            f"{CVM} squares the gaps, so it has no direction. Leave out alternative, or use ks."
        )


def _largest(gaps: Floats, alternative: str) -> Floats:
    """A population of greater values has the lower distribution function."""
    signed = {"greater": np.negative, "less": np.positive}.get(alternative, np.abs)
    return np.asarray(signed(gaps).max(axis=-1, initial=0))


def from_population(
    distance: str, samples: Floats, population: Population, alternative: str
) -> Floats:
    """Each row's distance from a known population."""
    ordered = np.sort(samples)
    up_to = population.cdf(ordered)
    below = population.below(ordered) if population.discrete else up_to
    return _from_cdf(distance, below, up_to, alternative)


def from_uniform(distance: str, samples: Floats, alternative: str) -> Floats:
    """Each row's distance from the uniform distribution on 0 to 1.

    A sample's distance from its own continuous population, whichever that is, varies just so.
    """
    ordered = np.sort(samples)
    return _from_cdf(distance, ordered, ordered, alternative)


def _from_cdf(distance: str, below: Floats, up_to: Floats, alternative: str) -> Floats:
    """From the population's chances below and up to each of the sorted values."""
    n = up_to.shape[-1]
    steps = np.arange(n + 1) / n
    if distance == CVM:
        gaps = up_to - (steps[1:] - 0.5 / n)
        return np.asarray(1 / (12 * n) + np.einsum("...i,...i", gaps, gaps))
    over = (steps[1:] - up_to).max(axis=-1, initial=0)
    under = (below - steps[:-1]).max(axis=-1, initial=0)
    return np.asarray({"less": over, "greater": under}.get(alternative, np.maximum(over, under)))


def between(distance: str, in_first: NDArray[np.bool_], ties: Any, alternative: str) -> Floats:
    """The distance between two groups' ECDFs, for each row of labels of the sorted values.

    `ties` has the length of each run of equal values at the run's last place, and 0 elsewhere.
    """
    total = in_first.shape[1]
    running = np.cumsum(in_first, axis=1, dtype=np.float64)
    first = running[:, -1].copy()
    product = first * (total - first)
    running -= np.outer(first / total, np.arange(1, total + 1))  # The gap, times product / total.
    if distance == CVM:
        running *= running
        return np.asarray((running * ties).sum(axis=1) / product)
    running *= ties > 0
    return np.asarray(_largest(running, alternative) * total / product)


def run_lengths(ordered: Floats) -> Ints:
    """For sorted values, the length of each run of equal ones at its last place, or else 0."""
    place = np.arange(1, ordered.shape[-1] + 1)
    is_last = np.diff(ordered, append=np.inf) > 0
    ends = np.maximum.accumulate(np.where(is_last, place, 0), axis=-1)
    return np.diff(ends, prepend=0)


def cvm_p_value(statistic: Any) -> Any:
    """The chance of a larger value in large samples, by Anderson and Darling's series."""
    x, k = np.clip(statistic, 1e-3, LARGEST_CVM)[..., None], np.arange(BESSEL_TERMS)
    q = (4 * k + 1) ** 2 / (16 * x)
    weights = np.exp(special.gammaln(k + 0.5) - special.gammaln(k + 1)) * np.sqrt(4 * k + 1)
    terms = weights * np.exp(-2 * q) * special.kve(0.25, q) / (pi**1.5 * np.sqrt(x))
    return np.clip(1 - terms.sum(axis=-1), 0, 1)


def two_sample_cvm_p_value(statistic: Any, n: int, m: int) -> Any:
    """The statistic is first given the limit's mean and variance, as Anderson does."""
    total, product = n + m, n * m
    variance = (total + 1) * (4 * product * total - 3 * (n * n + m * m) - 2 * product)
    variance_ratio = variance / (4 * product * total**2)
    return cvm_p_value(1 / 6 + (statistic - (1 + 1 / total) / 6) / sqrt(variance_ratio))


def ks_p_value(statistic: Any, n: int, alternative: str) -> Any:
    """The exact chance of a larger distance between n values and their continuous population."""
    if alternative != "two-sided":
        return special.smirnov(n, statistic)
    if np.ndim(statistic) == 0 and n <= MOST_FOR_DURBIN:
        if n * statistic**2 > RARELY_BOTH_SIDES:
            return 2 * special.smirnov(n, statistic)
        return 1 - _ks_cdf(statistic, n)
    from scipy import stats  # Slow to import, so one small test does without it.

    return stats.kstwo.sf(statistic, n)


def _ks_cdf(distance: float, n: int) -> float:
    """Durbin's (1973) matrix formula, in the form of Marsaglia, Tsang and Wang (2003)."""
    k = int(n * distance) + 1
    size, h = 2 * k - 1, k - n * distance
    steps = np.subtract.outer(np.arange(size), np.arange(size)) + 1
    matrix, powers = (steps >= 0).astype(np.float64), h ** np.arange(1, size + 1)
    matrix[:, 0] -= powers
    matrix[-1] -= powers[::-1]
    matrix[-1, 0] += max(2 * h - 1, 0) ** size
    # Dividing by e, which the last factor restores, keeps the power from overflowing.
    matrix *= np.exp(-special.gammaln(steps.clip(0) + 1) - 1)
    factor = np.exp(special.gammaln(n + 1) + n - n * np.log(n))
    return float(np.linalg.matrix_power(matrix, n)[k - 1, k - 1] * factor)


def two_sample_ks_p_value(x: Floats, y: Floats, alternative: str) -> float:
    """Exact up to 10,000 values in a group, if none are tied."""
    from scipy import stats  # Slow to import, and only this test needs it.

    # scipy's alternatives are about the distribution functions, which run the other way.
    side: Any = {"greater": "less", "less": "greater"}.get(alternative, alternative)
    with warnings.catch_warnings(action="ignore"):  # It says when it has to approximate.
        return float(stats.ks_2samp(x, y, side).pvalue)


@dataclass(frozen=True)
class DistanceTest:
    """Two groups, whose labels are shuffled among rows, within pairs, or among whole subjects.

    `units` numbers the subject of each of the pooled rows, with the first group's subjects first.
    """

    distance: str
    x: Floats
    y: Floats
    alternative: str
    paired: bool = False
    units: Ints | None = None

    @property
    def observed(self) -> float:
        pooled = np.concatenate([self.x, self.y])
        order = np.argsort(pooled)
        labels, ties = order[None] < self.x.size, run_lengths(pooled[order])
        return float(between(self.distance, labels, ties, self.alternative)[0])

    def run(self, count: int, seed: int) -> Permuted:
        pooled = np.concatenate([self.x, self.y])
        order = np.argsort(pooled)
        ties = run_lengths(pooled[order])
        units = np.arange(pooled.size) if self.units is None else self.units
        total, first = int(units.max()) + 1, int(units[: self.x.size].max()) + 1
        in_order = units[order]

        def measure(groups: list[Ints]) -> Floats:
            in_first = np.zeros((len(groups[0]), total), dtype=bool)
            np.put_along_axis(in_first, groups[0], True, axis=1)
            return between(self.distance, in_first.take(in_order, axis=1), ties, self.alternative)

        values, exact = rearranged(
            measure, total, first, paired=self.paired, count=count, seed=seed, size=pooled.size
        )
        return counted(values, self.observed, "greater", exact=exact)

    def classical(self) -> ClassicalTest | None:
        """It takes every value as independent, and none as tied."""
        n, m, observed = self.x.size, self.y.size, self.observed
        if self.distance == KS:
            p_value = two_sample_ks_p_value(self.x, self.y, self.alternative)
        elif min(n, m) > 1:
            p_value = float(two_sample_cvm_p_value(observed, n, m))
        else:
            return None
        return ClassicalTest(self.distance, observed, None, p_value)
