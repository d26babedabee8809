"""Continuous families whose values are never negative."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import pi, sqrt
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ...results import Floats
from .family import Array, Family, Fixed, average, matrices
from .real import Normal

GAMMA_STEPS, BETA_STEPS = 4, 40


def _trigamma(x: Array) -> Array:
    return special.zeta(2, x)


def _log(x: Array) -> Array:
    """Minus infinity for any value that is not positive."""
    return np.log(np.fmax(x, 0))


class _Positive(Family):
    support = "numbers above 0"

    @classmethod
    def allows(cls, x: Floats) -> Array:
        return x > 0


@dataclass(frozen=True, eq=False)
class Lognormal(_Positive):
    mu: Array
    sigma: Array
    label = "lognormal"
    locations = ("mu",)

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        logs = np.log(x)
        mu = fixed.get("mu", average(logs))
        return cls(mu, fixed.get("sigma", np.sqrt(average((logs - mu) ** 2))))

    @property
    def _of_logs(self) -> Normal:
        return Normal(self.mu, self.sigma)

    def log_density(self, x: Array) -> Array:
        return self._of_logs.log_density(np.log(x)) - np.log(x)

    def cdf(self, x: Array) -> Array:
        return self._of_logs.cdf(_log(x))

    def tail(self, x: Array) -> Array:
        return self._of_logs.tail(_log(x))

    def quantile(self, p: Array) -> Array:
        return np.exp(self._of_logs.quantile(p))

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return np.exp(self._of_logs.draw(rng, shape))

    def moments(self) -> tuple[Array, Array]:
        mean = np.exp(self.mu + self.sigma**2 / 2)
        return mean, mean**2 * np.expm1(self.sigma**2)

    def information(self, x: Floats) -> Array:
        return self._of_logs.information(x)

    def unit(self, name: str) -> Array:
        return self.sigma if name == "mu" else 1.0

    def population(self) -> tuple[str, list[Array]]:
        return "lognormal", [self.mu, self.sigma]


@dataclass(frozen=True, eq=False)
class Exponential(_Positive):
    rate: Array
    label = "exponential"
    support = "numbers from 0 up"

    @classmethod
    def allows(cls, x: Floats) -> Array:
        return x >= 0

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        return cls(1 / average(x))

    def log_density(self, x: Array) -> Array:
        return np.log(self.rate) - self.rate * x

    def cdf(self, x: Array) -> Array:
        return -np.expm1(-self.rate * np.fmax(x, 0))

    def tail(self, x: Array) -> Array:
        return np.exp(-self.rate * np.fmax(x, 0))

    def quantile(self, p: Array) -> Array:
        return -np.log1p(-p) / self.rate

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return rng.standard_exponential(shape) / self.rate

    def moments(self) -> tuple[Array, Array]:
        return 1 / self.rate, 1 / self.rate**2

    def information(self, x: Floats) -> Array:
        return matrices([x.shape[1]])

    def exact_interval(self, total: float, n: int, tail: float) -> tuple[Array, Array]:
        return special.gammaincinv(n, tail) / total, special.gammainccinv(n, tail) / total

    def population(self) -> tuple[str, list[Array]]:
        return "exponential", [self.rate]


@dataclass(frozen=True, eq=False)
class Gamma(_Positive):
    shape: Array
    scale: Array
    label = "gamma"
    derived = ("rate",)
    reciprocals: ClassVar[Mapping[str, str]] = {"rate": "scale"}
    cost = 4

    @property
    def rate(self) -> Array:
        return 1 / self.scale

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        """Solves log k - digamma(k) = log mean - mean log, by Minka's (2002) iteration."""
        mean = average(x)
        ratios = x / mean
        gap = average(ratios - 1 - np.log(ratios))
        k = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        for _ in range(GAMMA_STEPS):
            excess = np.log(k) - special.digamma(k) - gap
            # For a huge shape the first guess is already exact, and the excess is rounding error.
            k = np.where(k < 1e5, 1 / (1 / k + excess / (k - k * k * _trigamma(k))), k)
        k = fixed.get("shape", k)
        if "scale" in fixed:
            return cls(mean / fixed["scale"], fixed["scale"]).climbed(x, fixed)
        return cls(k, mean / k)

    def log_density(self, x: Array) -> Array:
        z = x / self.scale
        return (self.shape - 1) * np.log(z) - z - special.gammaln(self.shape) - np.log(self.scale)

    def cdf(self, x: Array) -> Array:
        return special.gammainc(self.shape, np.fmax(x, 0) / self.scale)

    def tail(self, x: Array) -> Array:
        return special.gammaincc(self.shape, np.fmax(x, 0) / self.scale)

    def quantile(self, p: Array) -> Array:
        return self.scale * special.gammaincinv(self.shape, p)

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return self.scale * rng.standard_gamma(self.shape, shape)

    def moments(self) -> tuple[Array, Array]:
        return self.shape * self.scale, self.shape * self.scale**2

    def information(self, x: Floats) -> Array:
        k, share = self.shape, self.shape / (1 + self.shape)
        return x.shape[1] * matrices([share * k * _trigamma(k), share], [share, share])

    def unit(self, name: str) -> Array:
        return 1 / np.sqrt(1 + self.shape)

    def population(self) -> tuple[str, list[Array]]:
        return "gamma", [self.shape, 0, self.scale]


@dataclass(frozen=True, eq=False)
class Weibull(_Positive):
    shape: Array
    scale: Array
    label = "Weibull"
    cost = 8

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        """The search starts from the shape that gives the logarithms their sd."""
        logs = np.log(x / x[:, -1:])
        k = fixed.get("shape", pi / sqrt(6) / logs.std(axis=1, keepdims=True))
        return cls(k, x[:, -1:] * average(np.exp(k * logs)) ** (1 / k)).climbed(x, fixed)

    def log_density(self, x: Array) -> Array:
        logs = np.log(x / self.scale)
        return np.log(self.shape / self.scale) + (self.shape - 1) * logs - np.exp(self.shape * logs)

    def cdf(self, x: Array) -> Array:
        return -np.expm1(-((np.fmax(x, 0) / self.scale) ** self.shape))

    def tail(self, x: Array) -> Array:
        return np.exp(-((np.fmax(x, 0) / self.scale) ** self.shape))

    def quantile(self, p: Array) -> Array:
        return self.scale * (-np.log1p(-p)) ** (1 / self.shape)

    def moments(self) -> tuple[Array, Array]:
        first, second = (self.scale**k * special.gamma(1 + k / self.shape) for k in (1, 2))
        return first, second - first**2

    def unit(self, name: str) -> Array:
        return 1 / self.shape if name == "scale" else 1.0

    def population(self) -> tuple[str, list[Array]]:
        return "weibull_min", [self.shape, 0, self.scale]


@dataclass(frozen=True, eq=False)
class Pareto(_Positive):
    """P(X > x) = (scale / x)^shape, from x = scale up."""

    shape: Array
    scale: Array
    label = "Pareto"
    irregular = ("scale",)

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        scale = fixed.get("scale", x[:, :1])
        return cls(fixed.get("shape", 1 / average(np.log(x / scale))), scale)

    def log_density(self, x: Array) -> Array:
        inside = np.log(self.shape / x) - self.shape * np.log(x / self.scale)
        return np.where(x < self.scale, -np.inf, inside)

    def cdf(self, x: Array) -> Array:
        return 1 - self.tail(x)

    def tail(self, x: Array) -> Array:
        return (self.scale / np.fmax(x, self.scale)) ** self.shape

    def quantile(self, p: Array) -> Array:
        return self.scale * (1 - p) ** (-1 / self.shape)

    def moments(self) -> tuple[Array, Array]:
        mean = self.shape * self.scale / np.fmax(self.shape - 1, 0)
        return mean, mean**2 / (self.shape * np.fmax(self.shape - 2, 0))

    def information(self, x: Floats) -> Array:
        """The scale has none. Its log errs by about 1 / (n shape), which serves to studentize."""
        return matrices([x.shape[1], 0], [0, x.shape[1] ** 2])

    def unit(self, name: str) -> Array:
        return 1 / self.shape if name == "scale" else 1.0

    def population(self) -> tuple[str, list[Array]]:
        return "pareto", [self.shape, 0, self.scale]


@dataclass(frozen=True, eq=False)
class Beta(Family):
    a: Array
    b: Array
    label = "beta"
    support = "numbers strictly between 0 and 1"
    cost = 6

    @classmethod
    def allows(cls, x: Floats) -> Array:
        return (x > 0) & (x < 1)

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        """Newton's method on the two mean logarithms, from the method of moments."""
        mean = average(x)
        total = np.fmax(mean * (1 - mean) / x.var(axis=1, keepdims=True) - 1, 0.01)
        a, b = mean * total, (1 - mean) * total
        if fixed:
            return cls(a, b).climbed(x, fixed)
        logs = average(np.log(x)), average(np.log1p(-x))
        for _ in range(BETA_STEPS):
            both, shared = special.digamma(a + b), _trigamma(a + b)
            score_a, score_b = (
                logs[0] + both - special.digamma(a),
                logs[1] + both - special.digamma(b),
            )
            own_a, own_b = _trigamma(a) - shared, _trigamma(b) - shared
            determinant = own_a * own_b - shared**2
            step_a = (own_b * score_a + shared * score_b) / determinant
            step_b = (own_a * score_b + shared * score_a) / determinant
            a, b = np.maximum(a + step_a, a / 4), np.maximum(b + step_b, b / 4)
            if not np.any(np.abs(step_a / a) + np.abs(step_b / b) > 1e-6):
                break
        return cls(a, b)

    def log_density(self, x: Array) -> Array:
        powers = (self.a - 1) * np.log(x) + (self.b - 1) * np.log1p(-x)
        return powers - special.betaln(self.a, self.b)

    def cdf(self, x: Array) -> Array:
        return special.betainc(self.a, self.b, np.clip(x, 0, 1))

    def tail(self, x: Array) -> Array:
        return special.betainc(self.b, self.a, 1 - np.clip(x, 0, 1))

    def quantile(self, p: Array) -> Array:
        return special.betaincinv(self.a, self.b, p)

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return np.clip(rng.beta(self.a, self.b, shape), 1e-300, np.nextafter(1, 0))

    def moments(self) -> tuple[Array, Array]:
        mean = self.a / (self.a + self.b)
        return mean, mean * (1 - mean) / (self.a + self.b + 1)

    def information(self, x: Floats) -> Array:
        a, b, shared = self.a, self.b, _trigamma(self.a + self.b)
        own_a, own_b = (v * v * (_trigamma(v) - shared) for v in (a, b))
        return x.shape[1] * matrices([own_a, -a * b * shared], [-a * b * shared, own_b])

    def population(self) -> tuple[str, list[Array]]:
        return "beta", [self.a, self.b, 0, 1]
