"""Mixtures of normal distributions, fitted by the EM algorithm."""

from collections.abc import Iterator
from dataclasses import make_dataclass
from functools import cache, reduce
from math import log, pi
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from ...results import Floats
from .family import Array, Family, Fixed
from .real import Normal

MOST_COMPONENTS = 8
MOST_CYCLES = 500
CONVERGED = 1e-7  # The most that an EM step may still move a parameter, in sds of the data.
BISECTIONS = 60
# The likelihood grows without limit as a component shrinks onto one value, and has false maxima
# at any few values that lie close together. A fit beyond either limit has collapsed in that way.
NARROWEST_SD = 0.01  # As a share of the widest component's.
FEWEST_VALUES = 3
MERGED = 1e-3  # Components this near in mean and sd are one, and the fit is at a saddle point.
UNEVEN = 2.5  # Even cuts of (0, 1), raised to this power, crowd towards 0.


class NormalMixture(Family):
    """Its parameters are mean1, sd1, weight1, mean2 and so on, in order of the means.

    The last weight is not free, since the weights add up to 1.
    """

    components: ClassVar[int]
    no_maximum = (
        "from every start, a component collapses onto a few values or merges with another, so "
        "fewer components may suit"
    )

    def __reduce__(self) -> tuple[Any, ...]:
        """Its class is made on demand, so pickle cannot find it by name."""
        return _member, (self.components, [getattr(self, name) for name in self.names()])

    def _each(self, name: str) -> list[Array]:
        return [getattr(self, f"{name}{j}") for j in range(1, self.components + 1)]

    @property
    def weights(self) -> list[Array]:
        free = [getattr(self, f"weight{j}") for j in range(1, self.components)]
        return [*free, 1 - sum(free)]

    @property
    def parts(self) -> list[tuple[Array, Normal]]:
        normals = map(Normal, self._each("mean"), self._each("sd"))
        return list(zip(self.weights, normals, strict=True))

    @classmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        """The highest of the maxima that EM reaches from several starts, without collapsing."""
        centre, spread = x.mean(axis=1), x.std(axis=1)
        shift = np.stack([centre, 0 * centre, 0 * centre], axis=1)[:, None]
        stretch = np.stack([spread, spread, 1 + 0 * spread], axis=1)[:, None]
        z = (x - centre[:, None]) / spread[:, None]
        given = np.array([*(fixed.get(name, np.nan) for name in cls.names()), np.nan])
        known = (given.reshape(-1, 3) - shift) / stretch

        best = _best(z, known)
        return cls.of_table((best * stretch + shift).reshape(len(x), -1)[:, :-1])

    def log_density(self, x: Array) -> Array:
        logs = [np.log(weight) + part.log_density(x) for weight, part in self.parts]
        top = reduce(np.maximum, logs)
        return top + np.log(sum(np.exp(each - top) for each in logs))

    def cdf(self, x: Array) -> Array:
        return sum(weight * part.cdf(x) for weight, part in self.parts)

    def tail(self, x: Array) -> Array:
        return sum(weight * part.tail(x) for weight, part in self.parts)

    def quantile(self, p: Array) -> Array:
        """By bisection, since it lies among the components' quantiles."""
        each = [part.quantile(p) for _, part in self.parts]
        low, high = reduce(np.minimum, each), reduce(np.maximum, each)
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            is_reached = self.cdf(middle) >= p
            low, high = np.where(is_reached, low, middle), np.where(is_reached, middle, high)
        return high

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        u, z = rng.random(shape), rng.standard_normal(shape)
        x, passed = np.zeros(shape), 0.0
        for weight, part in self.parts:
            x, passed = np.where(u >= passed, part.mean + part.sd * z, x), passed + weight
        return x

    def moments(self) -> tuple[Array, Array]:
        mean = sum(weight * part.mean for weight, part in self.parts)
        return mean, sum(w * (part.sd**2 + (part.mean - mean) ** 2) for w, part in self.parts)

    def unit(self, name: str) -> Array:
        if name in self.probabilities:  # A step takes from the last weight, which may be small.
            return self.weights[-1] / (1 - getattr(self, name))
        return getattr(self, name.replace("mean", "sd")) if name in self.locations else 1.0

    def population(self) -> tuple[str, list[Array]]:
        """Each argument has a value for each component."""
        return "normal", [self._each("mean"), self._each("sd")]


@cache
def normal_mixture(components: int) -> type[NormalMixture]:
    """The family with so many components."""
    numbers = range(1, components + 1)
    *names, last = (f"{name}{j}" for j in numbers for name in ("mean", "sd", "weight"))
    namespace = {
        "components": components,
        "label": f"{components}-component normal mixture",
        "locations": tuple(f"mean{j}" for j in numbers),
        "probabilities": tuple(f"weight{j}" for j in numbers),
        "derived": (last,),
        "cost": 30 * components**3,
        last: property(lambda self: self.weights[-1]),
    }
    return make_dataclass(
        "NormalMixture", names, bases=(NormalMixture,), namespace=namespace, frozen=True, eq=False
    )


def _member(components: int, parameters: list[Array]) -> NormalMixture:
    return normal_mixture(components)(*parameters)


# Below, `z` has a standardised, sorted sample in each row. `theta` has a matrix for each sample,
# with a row for each component: its mean, sd and weight. `known` is NaN for a free parameter.


def _best(z: Floats, known: Floats) -> Floats:
    """In order of the means, and NaN where every start collapses."""
    best, highest = np.full(known.shape, np.nan), np.full(len(z), -np.inf)
    for start in _starts(z, known.shape[1]):
        found, loglik = _climb(z, _with_known(start, known), known)
        is_sound = (found[..., 2] * z.shape[1] > FEWEST_VALUES - 0.5).all(axis=1)
        if np.isfinite(known).any():  # Sorting would give a known value to another component.
            is_sound &= (np.diff(found[..., 0]) >= 0).all(axis=1)
        else:
            apart = np.abs(found[:, :, None, :2] - found[:, None, :, :2]).max(axis=3)
            is_sound &= (apart < MERGED).sum(axis=(1, 2)) == known.shape[1]
        is_better = is_sound & (loglik > highest)
        best[is_better], highest[is_better] = found[is_better], loglik[is_better]
    return np.take_along_axis(best, np.argsort(best[..., :1], axis=1, kind="stable"), axis=1)


def _starts(z: Floats, k: int) -> Iterator[Floats]:
    """Components side by side, from several ways to cut the data; then one inside another; then
    the best fit with one fewer, with each of its components split in turn."""
    ranks, shares = (np.arange(z.shape[1]) + 0.5) / z.shape[1], np.arange(1, k) / k
    by_count = [
        np.searchsorted(c, ranks) for c in (shares, shares**UNEVEN, 1 - shares[::-1] ** UNEVEN)
    ]
    by_width = np.searchsorted(shares, (z - z[:, :1]) / (z[:, -1:] - z[:, :1]))
    gaps = np.diff(z, prepend=z[:, :1])
    gaps[:, :FEWEST_VALUES] = gaps[:, 1 - FEWEST_VALUES :] = 0
    by_gaps = (gaps > np.sort(gaps)[:, -k, None]).cumsum(axis=1)
    for groups in (*by_count, by_width, by_gaps):
        # Each component has a little of every value, so that none starts empty or collapsed.
        inside = np.broadcast_to(groups, z.shape)[:, None] == np.arange(k)[:, None]
        yield _maximisation(z, np.where(inside, 1, 0.01 / k), np.full((k, 3), np.nan))
    nested = np.column_stack([np.zeros(k), np.geomspace(0.5, 1.5, k), np.full(k, 1 / k)])
    yield np.tile(nested, (len(z), 1, 1))
    if k > 2:
        fewer = _best(z, np.full((len(z), k - 1, 3), np.nan))
        for j in range(k - 1):
            mean, sd, weight = fewer[:, j].T
            halves = [np.column_stack([mean + s * sd, 0.6 * sd, weight / 2]) for s in (-0.8, 0.8)]
            yield np.hstack([fewer[:, :j], np.stack(halves, axis=1), fewer[:, j + 1 :]])


def _with_known(theta: Floats, known: Floats) -> Floats:
    """The known values in place, and the free weights scaled to make up the rest."""
    is_free = np.isnan(known)
    free_weights = theta[..., 2] * is_free[..., 2]
    left = 1 - np.nansum(known[..., 2:], axis=-2)
    scaled = theta.copy()
    scaled[..., 2] *= left / free_weights.sum(axis=1, keepdims=True)
    return np.where(is_free, scaled, known)


def _expectation(z: Floats, theta: Floats) -> tuple[Floats, Floats]:
    """The chance that each component gave each value, and each row's log-likelihood."""
    mean, sd, weight = np.moveaxis(theta, 2, 0)[..., None]
    chances = z[:, None] - mean
    chances *= chances
    chances *= -0.5 / sd**2
    chances += np.log(weight) - np.log(sd) - log(2 * pi) / 2
    top = chances.max(axis=1, keepdims=True)
    chances -= top
    total = np.exp(chances, out=chances).sum(axis=1, keepdims=True)
    chances /= total
    return chances, (top + np.log(total)).sum(axis=(1, 2))


def _maximisation(z: Floats, chances: Floats, known: Floats) -> Floats:
    counts = chances.sum(axis=2)
    mean = np.where(np.isnan(known[..., 0]), np.matvec(chances, z) / counts, known[..., 0])
    squares = z[:, None] - mean[..., None]
    squares *= squares
    sd = np.sqrt(np.vecdot(chances, squares) / counts)
    return _with_known(np.stack([mean, sd, counts], axis=2), known)


def _em_step(z: Floats, theta: Floats, known: Floats) -> tuple[Floats, Floats]:
    """The next parameters, and the log-likelihood of these."""
    chances, loglik = _expectation(z, theta)
    return _maximisation(z, chances, known), loglik


def _climb(z: Floats, theta: Floats, known: Floats) -> tuple[Floats, Floats]:
    """Where EM stops, and the log-likelihood there, which is NaN if a component collapsed.

    Each cycle takes two steps and extrapolates them, by Varadhan and Roland's (2008) SQUAREM.
    """
    logliks, longest, rows = np.full(len(z), np.nan), np.ones(len(z)), np.arange(len(z))
    for _ in range(MOST_CYCLES):
        if not rows.size:
            break
        here, values, held = theta[rows], z[rows], known[rows]
        first = _em_step(values, here, held)[0]
        second, loglik = _em_step(values, first, held)
        step, bend = first - here, second - 2 * first + here
        ratio = np.sqrt((step**2).sum(axis=(1, 2)) / (bend**2).sum(axis=(1, 2)))
        length = np.fmin(np.fmax(ratio, 1), longest[rows])[:, None, None]
        leap, leap_loglik = _em_step(values, here + 2 * length * step + length**2 * bend, held)
        is_better = leap_loglik >= loglik
        theta[rows] = np.where(is_better[:, None, None], leap, second)
        longest[rows] = np.where(
            is_better, np.fmax(longest[rows], 4 * length.ravel()), np.fmax(length.ravel() / 4, 1)
        )
        sds = theta[rows, :, 1]
        is_sound = sds.min(axis=1) > np.fmax(NARROWEST_SD * sds.max(axis=1), CONVERGED)
        logliks[rows] = np.where(is_sound, np.fmax(loglik, leap_loglik), np.nan)
        rows = rows[is_sound & (np.abs(step).max(axis=(1, 2)) > CONVERGED)]
    return theta, logliks
