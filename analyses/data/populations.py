"""What every known population offers; mixtures of them; and data taken as a population."""

from abc import ABC, abstractmethod
from functools import cached_property
from math import ceil, comb, floor, inf
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from ..errors import InputError
from ..results import Floats
from ..simulation.batches import Batch
from ..simulation.draws import indices
from ..simulation.estimates import position

MAX_ATOMS = 1_000_000  # An atom is a value that a discrete population can take.
BISECTIONS = 55  # Enough to fix every bit of a float.

Numbers: TypeAlias = float | list[float] | Floats


class PopulationMoments(NamedTuple):
    """A population's moments, each infinite or NaN where it does not exist."""

    mean: float
    variance: float
    skewness: float
    kurtosis: float


class Population(ABC):
    """A distribution that can be drawn from, and whose true values are known."""

    name: str
    discrete: bool

    @abstractmethod
    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Floats: ...

    @abstractmethod
    def cdf(self, x: Numbers) -> Floats: ...

    @abstractmethod
    def quantile(self, p: Numbers) -> Floats:
        """The smallest value whose CDF reaches p; the ends of the support at 0 and 1."""

    @abstractmethod
    def _moments(self) -> tuple[float, float, float, float]: ...

    @cached_property
    def moments(self) -> PopulationMoments:
        with np.errstate(all="ignore"):
            return PopulationMoments(*self._moments())

    @cached_property
    def tail_indices(self) -> tuple[float, float]:
        """The tail index of the lower and the upper tail: moments exist only below that order.

        In a tail of index a, a probability 10³ times smaller has a quantile 10^(3/a) times further
        out, so two far quantiles give a.
        """
        if np.isfinite(self.moments.variance):
            return inf, inf
        with np.errstate(all="ignore"):
            far = np.abs(self.quantile([1e-9, 1e-6, 1 - 1e-9, 1 - 1e-6]) - self.quantile(0.5))
            growth = np.fmax(np.log10(far[::2] / far[1::2]), 1e-9)
        return float(3 / growth[0]), float(3 / growth[1])

    def finite_moments(self, low: float, high: float, n: int) -> float:
        """The tail index of an average of the order statistics from rank `low` to `high` of n.

        The k-th value from an end is extreme only if k values are, which multiplies the index by k.
        """
        return min(self.tail_indices[0] * floor(low), self.tail_indices[1] * (n + 1 - ceil(high)))

    def density(self, x: Numbers) -> Floats:
        """The density, or for a discrete population the probability of each x."""
        return self.cdf(x) - self.below(x)

    def below(self, x: Numbers) -> Floats:
        """P(X < x)."""
        return self.cdf(np.nextafter(x, -inf) if self.discrete else x)

    def atoms(self, low: float = 0, high: float = 1) -> Floats | None:
        """A discrete population's values between two quantiles, if they are few enough to list."""
        first, last = self.quantile(np.clip([low, high], 1e-15, 1 - 1e-15))
        return np.arange(first, last + 1) if self.discrete and last - first < MAX_ATOMS else None


class Mixture(Population):
    def __init__(self, parts: list[Population], weights: list[float]) -> None:
        if min(weights) <= 0 or len({part.discrete for part in parts}) > 1:
            raise InputError(
                "A mixture needs weights above 0, and parts all continuous or all discrete."
            )
        self.parts, self.weights = parts, np.array(weights) / sum(weights)
        self.discrete = parts[0].discrete
        equal = len(set(weights)) == 1
        names = [
            p.name if equal else f"{w:.3g} × {p.name}"
            for p, w in zip(parts, self.weights, strict=True)
        ]
        self.name = f"{'an equal' if equal else 'a'} mixture of {', '.join(names)}"

    def _weighted_sum(self, values: list[Floats]) -> Floats:
        return np.asarray(sum(w * v for w, v in zip(self.weights, values, strict=True)))

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Floats:
        which = rng.choice(len(self.parts), size=shape, p=self.weights)
        values = np.empty(shape)
        for index, part in enumerate(self.parts):
            chosen = which == index
            values[chosen] = part.draw(rng, (int(chosen.sum()),))
        return values

    def cdf(self, x: Numbers) -> Floats:
        return self._weighted_sum([part.cdf(x) for part in self.parts])

    def below(self, x: Numbers) -> Floats:
        return self._weighted_sum([part.below(x) for part in self.parts])

    def density(self, x: Numbers) -> Floats:
        return self._weighted_sum([part.density(x) for part in self.parts])

    def quantile(self, p: Numbers) -> Floats:
        # It lies between the parts' quantiles, so bisect there.
        each = np.array([part.quantile(p) for part in self.parts])
        lowest, highest = each.min(axis=0), each.max(axis=0)
        low, high = np.nan_to_num([lowest, highest], posinf=0, neginf=0)
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            reached = self.cdf(middle) >= p
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        inside = np.round(high) if self.discrete else high
        return np.where(np.equal(p, 0), lowest, np.where(np.equal(p, 1), highest, inside))

    def _moments(self) -> tuple[float, float, float, float]:
        means, variances, skews, kurts = np.array([part.moments for part in self.parts]).T
        mean = self.weights @ means
        # Each part's central moments of orders 0 to 4, moved to the mixture's mean binomially.
        own = [1, 0, variances, skews * variances**1.5, kurts * variances**2]
        second, third, fourth = (
            self.weights
            @ sum(comb(k, j) * own[j] * (means - mean) ** (k - j) for j in range(k + 1))
            for k in (2, 3, 4)
        )
        return float(mean), float(second), float(third / second**1.5), float(fourth / second**2)


class Empirical(Population):
    """Sorted data, each value as likely as the next."""

    discrete = True

    def __init__(self, name: str, values: Floats, batch: Batch) -> None:
        self.name = f"the {values.size:,} values"
        if name != "value":
            self.name += f" of {name}"
        self.values, self._batch = values, batch

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Floats:
        return self.values[indices(rng, self.values.size, 1, int(np.prod(shape)))].reshape(shape)

    def cdf(self, x: Numbers) -> Floats:
        return np.asarray(np.searchsorted(self.values, x, side="right") / self.values.size)

    def _index(self, p: Any) -> Any:
        return position(self.values.size, np.clip(p, 0, 1), "rank").astype(np.intp) - 1

    def quantile(self, p: Numbers) -> Floats:
        return np.asarray(self.values[self._index(p)])

    def atoms(self, low: float = 0, high: float = 1) -> Floats:
        return np.unique(self.values[self._index(low) : self._index(high) + 1])

    def _moments(self) -> tuple[float, float, float, float]:
        batch = self._batch
        skewness, kurtosis = batch.standard(3).item(), batch.standard(4).item()
        return batch.mean().item(), batch.spread().item() ** 2, skewness, kurtosis
