"""Families of counts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ...results import Floats
from ...simulation.batches import tally
from .family import Array, Family, Fixed, average, derivatives, matrices

# As a count's size grows, the family tends to Poisson's and the likelihood levels off.
LARGEST_SIZE = 1e6
SMALLEST_SIZE = 1e-6
BISECTIONS = 32
LARGEST_COUNT = 2.0**52


def _averager(x: Floats) -> Callable[[Callable[[Array], Array]], Array]:
    """Gives each row's mean of a function. Small counts are tallied, to evaluate it less often."""
    if (size := int(x.max()) + 1) >= x.shape[1]:
        return lambda function: average(function(x))
    shares = tally(x.astype(np.intp), size) / x.shape[1]
    values = np.arange(size, dtype=np.float64)
    return lambda f: np.where(shares > 0, shares * f(values), 0).sum(axis=1, keepdims=True)


def _root(score: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """Where the score falls through zero, by bisecting the logarithm."""
    for _ in range(BISECTIONS):
        middle = np.sqrt(low * high)
        rising = score(middle) > 0
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    return np.sqrt(low * high)


class _Count(Family):
    support = "whole numbers from 0 up"
    discrete = True
    first: ClassVar[int] = 0

    @classmethod
    def allows(cls, x: Floats) -> Array:
        return (x >= cls.first) & (x % 1 == 0) & (x < LARGEST_COUNT)

    def cdf(self, x: Array) -> Array:
        return 1 - self.tail(x)

    def log_likelihood(self, x: Floats) -> Array:
        return x.shape[1] * _averager(x)(self.log_density)[:, 0]

    def quantile(self, p: Array) -> Array:
        """By bisection, below a bound from Cantelli's inequality."""
        mean, variance = self.moments()
        high = np.ceil(np.fmin(mean + np.sqrt(variance * p / (1 - p)), LARGEST_COUNT))
        low = np.full(high.shape, self.first - 1.0)
        while np.any(high - low > 1):
            middle = np.ceil((low + high) / 2)
            reached = self.cdf(middle) >= p
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        return high


@dataclass(frozen=True, eq=False)
class Poisson(_Count):
    mean: Array
    label = "Poisson"

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        return cls(average(x))

    def log_density(self, x: Array) -> Array:
        return special.xlogy(x, self.mean) - self.mean - special.gammaln(x + 1)

    def tail(self, x: Array) -> Array:
        return np.where(x < 0, 1.0, special.gammainc(np.floor(x) + 1, self.mean))

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return rng.poisson(self.mean, shape).astype(np.float64)

    def moments(self) -> tuple[Array, Array]:
        return self.mean, self.mean

    def information(self, x: Floats) -> Array:
        return matrices([x.shape[1] * self.mean])

    def exact_interval(self, total: float, n: int, tail: float) -> tuple[Array, Array]:
        """Garwood's (1936)."""
        low = special.gammaincinv(total, tail) if total else 0.0
        return low / n, special.gammainccinv(total + 1, tail) / n

    def population(self) -> tuple[str, list[Array]]:
        return "poisson", [self.mean]


@dataclass(frozen=True, eq=False)
class Geometric(_Count):
    """The number of trials up to and including the first success."""

    p: Array
    label = "geometric"
    support = "whole numbers from 1 up (geometric0 starts at 0)"
    first = 1

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        return cls(1 / (average(x) + 1 - cls.first))

    def log_density(self, x: Array) -> Array:
        return np.log(self.p) + special.xlog1py(x - self.first, -self.p)

    def tail(self, x: Array) -> Array:
        return np.exp(special.xlog1py(np.fmax(np.floor(x) + 1 - self.first, 0), -self.p))

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return rng.geometric(self.p, shape) + (self.first - 1.0)

    def moments(self) -> tuple[Array, Array]:
        return 1 / self.p + self.first - 1, (1 - self.p) / self.p**2

    def information(self, x: Floats) -> Array:
        return matrices([x.shape[1] * (1 - self.p)])

    def exact_interval(self, total: float, n: int, tail: float) -> tuple[Array, Array]:
        failures = total - n * self.first
        high = special.betainccinv(n, failures, tail) if failures else 1.0
        return special.betaincinv(n, failures + 1, tail), high

    def population(self) -> tuple[str, list[Array]]:
        return "geom", [self.p] if self.first else [self.p, -1]


class Geometric0(Geometric):
    """The number of failures before the first success."""

    label = "zero-based geometric"
    support = _Count.support
    first = 0


class _Trials(_Count):
    """The number of successes in n trials."""

    n: Array
    p: Array

    def log_density(self, x: Array) -> Array:
        ways = -special.betaln(x + 1, self.n - x + 1) - np.log1p(self.n)
        chances = special.xlogy(x, self.p) + special.xlog1py(self.n - x, -self.p)
        return np.where(x > self.n, -np.inf, ways + chances)

    def tail(self, x: Array) -> Array:
        k = np.floor(x)
        inside = special.betainc(k + 1, self.n - k, self.p)
        return np.where(k < 0, 1.0, np.where(k >= self.n, 0.0, inside))

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return rng.binomial(np.asarray(self.n, np.int64), self.p, shape).astype(np.float64)

    def moments(self) -> tuple[Array, Array]:
        return self.n * self.p, self.n * self.p * (1 - self.p)

    def exact_interval(self, total: float, n: int, tail: float) -> tuple[Array, Array]:
        """Clopper and Pearson's (1934)."""
        failures = n * np.asarray(self.n).item() - total
        low = special.betaincinv(total, failures + 1, tail) if total else 0.0
        return low, special.betainccinv(total + 1, failures, tail) if failures else 1.0


@dataclass(frozen=True, eq=False)
class Binomial(_Trials):
    n: Array
    p: Array
    label = "binomial"
    irregular = ("n",)
    cost = 3

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        """For each number of trials the best p is mean / n, so only that number is searched for."""
        mean = average(x)
        if "n" in fixed:
            return cls(fixed["n"], mean / fixed["n"])
        mean_of, least = _averager(x), np.fmax(x[:, -1:], 1)

        def score(n: Array) -> Array:
            ways = special.digamma(n + 1) - mean_of(lambda k: special.digamma(n - k + 1))
            return ways + np.log1p(-fixed.get("p", mean / n))

        root = _root(score, least, least + LARGEST_SIZE)
        below, above = (
            cls(n, fixed.get("p", mean / n)) for n in (np.floor(root), np.floor(root) + 1)
        )
        is_above = (above.log_likelihood(x) > below.log_likelihood(x))[:, None]
        n = below.n + is_above
        if not fixed:  # With a variance as large as the mean, the likelihood never stops rising.
            rises = (x.var(axis=1, keepdims=True) >= mean) & (mean > 0)
            n = np.where(rises, least + LARGEST_SIZE, n)
        return cls(n, fixed.get("p", mean / n))

    def information(self, x: Floats) -> Array:
        return matrices([0, 0], [0, x.shape[1] * self.moments()[1]])

    def population(self) -> tuple[str, list[Array]]:
        return "binomial", [self.n, self.p]


@dataclass(frozen=True, eq=False)
class Bernoulli(_Trials):
    p: Array
    n: ClassVar[Array] = 1  # type: ignore[misc]
    label = "Bernoulli"
    support = "0 and 1"

    @classmethod
    def allows(cls, x: Floats) -> Array:
        return (x == 0) | (x == 1)

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        return cls(average(x))

    def information(self, x: Floats) -> Array:
        return matrices([x.shape[1] * self.moments()[1]])

    def population(self) -> tuple[str, list[Array]]:
        return "bernoulli", [self.p]


@dataclass(frozen=True, eq=False)
class NegativeBinomial(_Count):
    """Its variance is mean + mean² / size."""

    size: Array
    mean: Array
    label = "negative binomial"
    ceilings: ClassVar[Mapping[str, float]] = {"size": LARGEST_SIZE}
    cost = 12

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        observed = average(x)
        mean = fixed.get("mean", observed)
        if "size" in fixed:
            return cls(fixed["size"], mean)
        mean_of = _averager(x)

        def score(size: Array) -> Array:
            ways = mean_of(lambda k: special.digamma(k + size)) - special.digamma(size)
            return ways - np.log1p(mean / size) + (mean - observed) / (size + mean)

        size = _root(score, np.full_like(observed, SMALLEST_SIZE), LARGEST_SIZE)
        is_overdispersed = average((x - mean) ** 2) > observed
        return cls(
            np.where(is_overdispersed & (size < 0.99 * LARGEST_SIZE), size, LARGEST_SIZE), mean
        )

    def log_density(self, x: Array) -> Array:
        size, mean = self.size, self.mean
        ways = -special.betaln(size, x + 1) - np.log(size + x)
        return ways - size * np.log1p(mean / size) + special.xlogy(x, mean / (size + mean))

    def tail(self, x: Array) -> Array:
        failure = self.mean / (self.size + self.mean)
        return np.where(x < 0, 1.0, special.betainc(np.floor(x) + 1, self.size, failure))

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        rates = rng.standard_gamma(self.size, shape) * (self.mean / self.size)
        return rng.poisson(np.fmin(rates, LARGEST_COUNT)).astype(np.float64)

    def moments(self) -> tuple[Array, Array]:
        return self.mean, self.mean + self.mean**2 / self.size

    def information(self, x: Floats) -> Array:
        """At the maximum, the size and the mean are orthogonal."""
        of_mean = x.shape[1] * self.mean * self.size / (self.mean + self.size)
        return matrices([-derivatives(self, x, ["size"])[2][:, 0], 0], [0, of_mean])

    def population(self) -> tuple[str, list[Array]]:
        return "nbinom", [self.size, self.size / (self.size + self.mean)]
