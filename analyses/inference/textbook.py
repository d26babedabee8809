"""The textbook's tests, each giving a p-value for every row of an array of samples.

A test of a centre takes samples from which the null's value has been subtracted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np
from numpy.random import Generator
from scipy import special

from ..data.populations import Population
from ..results import Floats
from ..simulation.batches import tally
from ..simulation.draws import generator, indices
from . import distances, tails
from .under_null import normal_skewness_sd

# Below this many values, none of them tied, a rank test is exact, as it is in R.
EXACT_RANKS_BELOW = 50
# So few samples share their resamples that the trials stay all but independent.
SHARING_RESAMPLES = 20
KS_GRID, LARGEST_KS = 600, 4.5
MOST_EXTREME_POINTS = 5


@dataclass(frozen=True)
class Trials:
    """Samples `x`, with `y` for a test of two, and what a test may need to know.

    `null` is a variance or a proportion, and `error` is the true standard error of the estimate.
    """

    x: Floats
    y: Floats
    alternative: str
    null: float
    population: Population | None
    error: float
    resamples: int
    seed: int


def _means(x: Floats) -> Floats:
    """On short rows, this is several times as quick as `mean`."""
    return np.asarray(np.einsum("ij->i", x) / x.shape[1])


def _squared_error(x: Floats) -> Floats:
    n, deviations = x.shape[1], x - _means(x)[:, None]
    return np.asarray(np.einsum("ij,ij->i", deviations, deviations) / (n * (n - 1)))


def t(s: Trials) -> Floats:
    statistic = _means(s.x) / np.sqrt(_squared_error(s.x))
    return np.asarray(tails.of_t(statistic, s.x.shape[1] - 1, s.alternative))


def _pooled_t(x: Floats, y: Floats, alternative: str) -> Floats:
    n, m = x.shape[1], y.shape[1]
    variance = (n * x.var(axis=1) + m * y.var(axis=1)) / (n + m - 2)
    statistic = (x.mean(axis=1) - y.mean(axis=1)) / np.sqrt(variance * (1 / n + 1 / m))
    return np.asarray(tails.of_t(statistic, n + m - 2, alternative))


def pooled_t(s: Trials) -> Floats:
    return _pooled_t(s.x, s.y, s.alternative)


def welch(s: Trials) -> Floats:
    a, b = _squared_error(s.x), _squared_error(s.y)
    freedom = (a + b) ** 2 / (a * a / (s.x.shape[1] - 1) + b * b / (s.y.shape[1] - 1))
    return np.asarray(tails.of_t(_estimate(s) / np.sqrt(a + b), freedom, s.alternative))


def _estimate(s: Trials) -> Floats:
    """The mean, or the difference of means."""
    return np.asarray(s.x.mean(axis=1) - (s.y.mean(axis=1) if s.y.size else 0))


def _samples(s: Trials) -> list[Floats]:
    return [s.x, s.y] if s.y.size else [s.x]


def z(s: Trials) -> Floats:
    return np.asarray(tails.of_z(_estimate(s) / s.error, s.alternative))


def wald(s: Trials) -> Floats:
    """With the plug-in standard error."""
    error = np.sqrt(sum(x.var(axis=1) / x.shape[1] for x in _samples(s)))
    return np.asarray(tails.of_z(_estimate(s) / error, s.alternative))


def sign(s: Trials) -> Floats:
    above, differing = (s.x > 0).sum(axis=1), (s.x != 0).sum(axis=1)
    return np.asarray(tails.of_count(above, differing, 0.5, s.alternative))


def binomial(s: Trials) -> Floats:
    return np.asarray(tails.exact_binomial(s.x.sum(axis=1), s.x.shape[1], s.null, s.alternative))


def _sorted_ranks(ordered: Floats) -> tuple[Floats, Floats]:
    """The mid-ranks of sorted rows, and each row's sum of t³ - t over its runs of t ties."""
    lengths, n = distances.run_lengths(ordered).astype(np.float64), ordered.shape[1]
    at_ends = np.where(lengths > 0, np.arange(1, n + 1) - (lengths - 1) / 2, np.inf)
    ranks = np.minimum.accumulate(at_ends[:, ::-1], axis=1)[:, ::-1]
    return ranks, (lengths * lengths * lengths - lengths).sum(axis=1)


@lru_cache(maxsize=64)
def _rank_sum_cdf(n: int, m: int) -> Floats:
    """The null CDF of the sum of n ranks chosen from n + m or, if m is 0, of any of n ranks."""
    total = n + m
    ways = np.zeros((n + 1, total * (total + 1) // 2 + 1))  # By how many are chosen, and their sum.
    ways[0, 0] = 1
    for rank in range(1, total + 1):
        ways[1:, rank:] = ways[1:, rank:] + ways[:-1, :-rank]
    counts = ways[n] if m else ways.sum(axis=0)
    return np.asarray(np.cumsum(counts) / counts.sum())


def _of_rank_sum(
    s: Trials, total: Floats, mean: Floats | float, variance: Floats, untied: np.ndarray
) -> Floats:
    """By the normal approximation, with a correction for continuity, unless it can be exact."""
    sd, n, m = np.sqrt(variance), s.x.shape[1], s.y.shape[1]
    less, greater = special.ndtr((total - mean + 0.5) / sd), special.ndtr((mean - total + 0.5) / sd)
    if max(n, m) < EXACT_RANKS_BELOW:
        cdf = _rank_sum_cdf(n, m)
        less[untied] = cdf[total[untied].astype(np.intp)]
        greater[untied] = cdf[(2 * mean - total)[untied].astype(np.intp)]
    return np.asarray(tails.sided(less, greater, s.alternative))


def signed_rank(s: Trials) -> Floats:
    """Zeros are left out."""
    x = np.take_along_axis(s.x, np.argsort(np.abs(s.x), axis=1), axis=1)
    ranks, ties = _sorted_ranks(np.abs(x))
    zeros = (x == 0).sum(axis=1)
    ranks = np.where(x == 0, 0, ranks - zeros[:, None])
    mean, variance = ranks.sum(axis=1) / 2, (ranks * ranks).sum(axis=1) / 4
    return _of_rank_sum(s, (ranks * (x > 0)).sum(axis=1), mean, variance, ties + zeros == 0)


def _pooled_order(s: Trials) -> tuple[Floats, np.ndarray]:
    """Both samples sorted together, and which of the values are the first's."""
    pooled = np.hstack([s.x, s.y])
    order = np.argsort(pooled, axis=1)
    return np.take_along_axis(pooled, order, axis=1), order < s.x.shape[1]


def rank_sum(s: Trials) -> Floats:
    ordered, in_first = _pooled_order(s)
    (ranks, ties), n, total = _sorted_ranks(ordered), s.x.shape[1], ordered.shape[1]
    variance = n * (total - n) / 12 * (total + 1 - ties / (total * (total - 1)))
    return _of_rank_sum(s, (ranks * in_first).sum(axis=1), n * (total + 1) / 2, variance, ties == 0)


def _resampled(s: Trials, values: Callable[[Generator, slice], Floats], observed: Floats) -> Floats:
    """Equal-tailed p-values, given a row of resampled `values` for each of some samples."""
    rng, less, greater = generator((s.seed,)), [], []
    for start in range(0, len(s.x), SHARING_RESAMPLES):
        rows = slice(start, start + SHARING_RESAMPLES)
        drawn, own = values(rng, rows), observed[rows, None]
        slack = 1e-9 * np.abs(own)
        less.append(s.resamples - (drawn > own + slack).sum(axis=1))
        greater.append(s.resamples - (drawn < own - slack).sum(axis=1))
    shares = ((np.concatenate(side) + 1) / (s.resamples + 1) for side in (less, greater))
    return np.asarray(tails.sided(next(shares), next(shares), s.alternative))


def sign_flips(s: Trials) -> Floats:
    def sums(rng: Generator, rows: slice) -> Floats:
        return s.x[rows] @ (2.0 * indices(rng, 2, s.x.shape[1], s.resamples) - 1)

    return _resampled(s, sums, s.x.sum(axis=1))


def shuffles(s: Trials) -> Floats:
    """The first group's sum orders the shuffles as the difference of means does."""
    pooled, n = np.hstack([s.x, s.y]), s.x.shape[1]
    pooled -= pooled.mean(axis=1, keepdims=True)

    def sums(rng: Generator, rows: slice) -> Floats:
        keys = rng.random((s.resamples, pooled.shape[1]))
        in_first = keys < np.partition(keys, n, axis=1)[:, n, None]
        return np.asarray(pooled[rows] @ in_first.T.astype(np.float64))

    return _resampled(s, sums, pooled[:, :n].sum(axis=1))


def bootstrap_t(s: Trials) -> Floats:
    """Each sample is centred, so that the null holds, and resampled on its own."""
    centred = [x - x.mean(axis=1, keepdims=True) for x in _samples(s)]

    def pivots(rng: Generator, rows: slice) -> Floats:
        means, variances = [], []
        for x in centred:
            n = x.shape[1]
            shares = tally(indices(rng, n, s.resamples, n), n).T / n
            means.append(x[rows] @ shares)
            variances.append((x[rows] ** 2 @ shares - means[-1] ** 2) / (n - 1))
        return np.asarray((means[0] - sum(means[1:])) / np.sqrt(np.fmax(sum(variances), 0)))

    observed = _estimate(s) / np.sqrt(sum(map(_squared_error, _samples(s))))
    return np.where(np.isfinite(observed), _resampled(s, pivots, observed), np.nan)


@lru_cache(maxsize=64)
def _ks_table(n: int, alternative: str) -> tuple[Floats, Floats]:
    grid = np.linspace(0, min(LARGEST_KS / sqrt(n), 1), KS_GRID)
    return grid, distances.ks_p_value(grid, n, alternative)


def ks(s: Trials) -> Floats:
    """The exact p-value is slow, so it is interpolated in a fine table."""
    assert s.population
    found = distances.from_population(distances.KS, s.x, s.population, s.alternative)
    return np.asarray(np.interp(found, *_ks_table(s.x.shape[1], s.alternative)))


def cvm(s: Trials) -> Floats:
    assert s.population
    found = distances.from_population(distances.CVM, s.x, s.population, s.alternative)
    return np.asarray(distances.cvm_p_value(found))


def _distinct_distances(s: Trials, distance: str) -> tuple[Floats, np.ndarray, np.ndarray]:
    """The few values that the distance takes, a sample that has each, and each sample's value."""
    ordered, in_first = _pooled_order(s)
    found = distances.between(distance, in_first, distances.run_lengths(ordered), s.alternative)
    return np.unique(found.round(10), return_index=True, return_inverse=True)


def two_sample_ks(s: Trials) -> Floats:
    _, examples, which = _distinct_distances(s, distances.KS)
    each = [distances.two_sample_ks_p_value(s.x[at], s.y[at], s.alternative) for at in examples]
    return np.asarray(np.array(each)[which])


def two_sample_cvm(s: Trials) -> Floats:
    values, _, which = _distinct_distances(s, distances.CVM)
    return np.asarray(distances.two_sample_cvm_p_value(values, s.x.shape[1], s.y.shape[1])[which])


def chi_square(s: Trials) -> Floats:
    n = s.x.shape[1]
    return np.asarray(tails.of_chi_square(n * s.x.var(axis=1) / s.null, n - 1, s.alternative))


def f(s: Trials) -> Floats:
    ratio = s.x.var(axis=1, ddof=1) / s.y.var(axis=1, ddof=1)
    above, below = s.x.shape[1] - 1, s.y.shape[1] - 1
    less = special.fdtr(above, below, ratio)
    return np.asarray(tails.sided(less, 1 - less, s.alternative))


def levene(s: Trials) -> Floats:
    """Brown and Forsythe's form: the t test of distances from each sample's median."""
    x, y = (np.abs(v - np.median(v, axis=1, keepdims=True)) for v in (s.x, s.y))
    return _pooled_t(x, y, s.alternative)


def count_five(s: Trials) -> Floats:
    """0 if more than five values of one centred sample lie beyond the other's range, or else 1."""
    x, y = (v - v.mean(axis=1, keepdims=True) for v in (s.x, s.y))
    beyond = (
        ((a > b.max(axis=1, keepdims=True)) | (a < b.min(axis=1, keepdims=True))).sum(axis=1)
        for a, b in ((x, y), (y, x))
    )
    return np.where(np.maximum(next(beyond), next(beyond)) > MOST_EXTREME_POINTS, 0.0, 1.0)


def _shape(x: Floats) -> tuple[Floats, Floats]:
    """The skewness and the kurtosis."""
    scores = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    cubes = scores * scores * scores
    return cubes.mean(axis=1), (cubes * scores).mean(axis=1)


def skewness(s: Trials) -> Floats:
    return np.asarray(tails.of_z(_shape(s.x)[0] / normal_skewness_sd(s.x.shape[1]), s.alternative))


def jarque_bera(s: Trials) -> Floats:
    skew, kurtosis = _shape(s.x)
    return np.asarray(special.chdtrc(2, s.x.shape[1] / 6 * (skew**2 + (kurtosis - 3) ** 2 / 4)))


def shapiro_wilk(s: Trials) -> Floats:
    from scipy import stats  # Slow to import, and only this test needs it.

    varies, found = np.ptp(s.x, axis=1) > 0, np.full(len(s.x), np.nan)
    if varies.any():
        found[varies] = stats.shapiro(s.x[varies], axis=1).pvalue
    return found
