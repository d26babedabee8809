"""Families with a location and a scale, whose values may be any numbers."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from math import log, pi, sqrt
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ...results import Floats
from .family import Array, Family, Fixed, average, matrices


def _median(x: Floats) -> Array:
    n = x.shape[1]
    return average(x[:, (n - 1) // 2 : n // 2 + 1])


def _half_iqr(x: Floats) -> Array:
    """Or, where the quartiles coincide, the sd."""
    cut = x.shape[1] // 4
    half = (x[:, [-1 - cut]] - x[:, [cut]]) / 2
    return half if half.all() else np.where(half > 0, half, x.std(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Normal(Family):
    mean: Array
    sd: Array
    label = "normal"
    locations = ("mean",)

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        mean = fixed.get("mean", average(x))
        return cls(mean, fixed.get("sd", np.sqrt(average((x - mean) ** 2))))

    def log_density(self, x: Array) -> Array:
        return -(((x - self.mean) / self.sd) ** 2) / 2 - np.log(self.sd * sqrt(2 * pi))

    def cdf(self, x: Array) -> Array:
        return special.ndtr((x - self.mean) / self.sd)

    def tail(self, x: Array) -> Array:
        return special.ndtr((self.mean - x) / self.sd)

    def quantile(self, p: Array) -> Array:
        return self.mean + self.sd * special.ndtri(p)

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return self.mean + self.sd * rng.standard_normal(shape)

    def moments(self) -> tuple[Array, Array]:
        return self.mean, self.sd**2

    def information(self, x: Floats) -> Array:
        return x.shape[1] * matrices([1, 0], [0, 2])

    def unit(self, name: str) -> Array:
        return self.sd if name == "mean" else 1.0

    def population(self) -> tuple[str, list[Array]]:
        return "normal", [self.mean, self.sd]


@dataclass(frozen=True, eq=False)
class Uniform(Family):
    low: Array
    high: Array
    label = "uniform"
    locations = irregular = ("low", "high")

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        return cls(fixed.get("low", x[:, :1]), fixed.get("high", x[:, -1:]))

    def log_density(self, x: Array) -> Array:
        return np.where((x < self.low) | (x > self.high), -np.inf, -np.log(self.high - self.low))

    def cdf(self, x: Array) -> Array:
        return np.clip((x - self.low) / (self.high - self.low), 0, 1)

    def quantile(self, p: Array) -> Array:
        return (1 - p) * self.low + p * self.high

    def moments(self) -> tuple[Array, Array]:
        return (self.low + self.high) / 2, (self.high - self.low) ** 2 / 12

    def information(self, x: Floats) -> Array:
        """There is none. Each end errs by about the range over n, which serves to studentize."""
        return x.shape[1] ** 2 * matrices([1, 0], [0, 1])

    def unit(self, name: str) -> Array:
        return self.high - self.low

    def population(self) -> tuple[str, list[Array]]:
        return "uniform", [self.low, self.high]


class _Symmetric(Family):
    """A family that shifts and stretches one symmetric distribution."""

    location: Array
    scale: Array
    locations = ("location",)

    @abstractmethod
    def _log_density(self, z: Array) -> Array: ...

    @abstractmethod
    def _cdf(self, z: Array) -> Array: ...

    @abstractmethod
    def _quantile(self, p: Array) -> Array: ...

    def log_density(self, x: Array) -> Array:
        return self._log_density((x - self.location) / self.scale) - np.log(self.scale)

    def cdf(self, x: Array) -> Array:
        return self._cdf((x - self.location) / self.scale)

    def tail(self, x: Array) -> Array:
        return self._cdf((self.location - x) / self.scale)

    def quantile(self, p: Array) -> Array:
        return self.location + self.scale * self._quantile(p)

    def unit(self, name: str) -> Array:
        return self.scale if name == "location" else 1.0

    def population(self) -> tuple[str, list[Array]]:
        return self.label.lower(), [getattr(self, name) for name in self.names()]


@dataclass(frozen=True, eq=False)
class Cauchy(_Symmetric):
    location: Array
    scale: Array
    label = "Cauchy"
    cost = 8

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        return cls(_median(x), _half_iqr(x)).climbed(x, fixed)

    def _log_density(self, z: Array) -> Array:
        return -np.log(pi + pi * z * z)

    def _cdf(self, z: Array) -> Array:
        return np.arctan2(1, -z) / pi

    def _quantile(self, p: Array) -> Array:
        return np.tan(pi * (p - 0.5))

    def moments(self) -> tuple[Array, Array]:
        return np.nan * self.scale, np.nan * self.scale


@dataclass(frozen=True, eq=False)
class Logistic(_Symmetric):
    location: Array
    scale: Array
    label = "logistic"
    cost = 8

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        centre = (average(x) + _median(x)) / 2
        return cls(centre, average(np.abs(x - centre)) / log(4)).climbed(x, fixed)

    def _log_density(self, z: Array) -> Array:
        z = -np.abs(z)
        return z - 2 * np.log(1 + np.exp(z))

    def _cdf(self, z: Array) -> Array:
        return special.expit(z)

    def _quantile(self, p: Array) -> Array:
        return special.logit(p)

    def moments(self) -> tuple[Array, Array]:
        return self.location, (pi * self.scale) ** 2 / 3


@dataclass(frozen=True, eq=False)
class Laplace(_Symmetric):
    location: Array
    scale: Array
    label = "Laplace"

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        location = fixed.get("location", _median(x))
        return cls(location, fixed.get("scale", average(np.abs(x - location))))

    def _log_density(self, z: Array) -> Array:
        return -np.abs(z) - log(2)

    def _cdf(self, z: Array) -> Array:
        beyond = np.exp(-np.abs(z)) / 2
        return np.where(z < 0, beyond, 1 - beyond)

    def _quantile(self, p: Array) -> Array:
        return np.sign(0.5 - p) * np.log(2 * np.minimum(p, 1 - p))

    def moments(self) -> tuple[Array, Array]:
        return self.location, 2 * self.scale**2

    def information(self, x: Floats) -> Array:
        """The expected information, since the likelihood has a corner at each value."""
        return x.shape[1] * matrices([1, 0], [0, 1])


@dataclass(frozen=True, eq=False)
class StudentT(_Symmetric):
    df: Array
    location: Array
    scale: Array
    label = "t"
    ceilings: ClassVar[Mapping[str, float]] = {"df": 1_000}
    cost = 25

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        return cls(5.0, _median(x), _half_iqr(x) / special.stdtrit(5, 0.75)).climbed(x, fixed)

    def _log_density(self, z: Array) -> Array:
        height = np.log(special.poch(self.df / 2, 0.5) / np.sqrt(pi * self.df))
        return height - (self.df + 1) / 2 * np.log1p(z * z / self.df)

    def _cdf(self, z: Array) -> Array:
        return special.stdtr(self.df, z)

    def _quantile(self, p: Array) -> Array:
        return special.stdtrit(self.df, p)

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return self.location + self.scale * rng.standard_t(self.df, shape)

    def moments(self) -> tuple[Array, Array]:
        variance = self.scale**2 * self.df / np.fmax(self.df - 2, 0)
        return np.where(self.df > 1, self.location, np.nan), variance
