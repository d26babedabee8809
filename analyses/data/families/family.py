"""What every family offers, and Newton's method for those whose estimates have no formula."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from math import inf
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.random import Generator
from scipy import special

from ...results import Floats

# A number, or an array that broadcasts against samples in rows. A fitted parameter is a column.
Array: TypeAlias = Any
Fixed: TypeAlias = Mapping[str, float]

STEP = 1e-3  # For finite differences, in the units of `Family.moved`.
MOST_NEWTON_STEPS, MOST_HALVINGS = 100, 20
LONGEST_NEWTON_STEP = 2
CONVERGED = 1e-4  # Newton's method squares its error, so a step this short leaves about 1e-8.


def average(x: Array) -> Array:
    """The mean of each row, as a column."""
    return x.mean(axis=1, keepdims=True)


def matrices(*rows: Sequence[Array]) -> Array:
    """A square matrix for each sample, from entries that are numbers or columns."""
    entries = np.broadcast_arrays(*(entry for row in rows for entry in row))
    return np.stack(entries, axis=-1).reshape(-1, len(rows), len(rows)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """Members of a family, one for each row of samples. A subclass's fields are its parameters."""

    label: ClassVar[str]
    support: ClassVar[str] = "any numbers"
    discrete: ClassVar[bool] = False
    locations: ClassVar[tuple[str, ...]] = ()
    """The parameters that may be any number. The rest are positive."""
    probabilities: ClassVar[tuple[str, ...]] = ("p",)
    derived: ClassVar[tuple[str, ...]] = ()
    """Properties that follow from the parameters, and are reported beside them."""
    reciprocals: ClassVar[Mapping[str, str]] = {}
    """Those of them that may be given in place of a parameter, as 1 over it."""
    no_maximum: ClassVar[str] = (
        "its likelihood has no maximum, as happens when too many values are equal"
    )
    irregular: ClassVar[tuple[str, ...]] = ()
    """The parameters that end the support, for which the information gives no standard error."""
    ceilings: ClassVar[Mapping[str, float]] = {}
    """Where the search stops, for a parameter whose likelihood may rise for ever."""
    cost: ClassVar[int] = 1
    """The time that it takes to draw, fit and test a sample, as a multiple of a normal's."""

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @classmethod
    def allows(cls, x: Floats) -> Array:
        """Whether some member of the family can give each value."""
        return np.isfinite(x)

    @classmethod
    @abstractmethod
    def fit(cls, x: Floats, fixed: Fixed) -> Self:
        """Maximum likelihood for each row, which is sorted. NaN where there is no maximum."""

    @abstractmethod
    def log_density(self, x: Array) -> Array: ...

    @abstractmethod
    def cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def quantile(self, p: Array) -> Array: ...

    @abstractmethod
    def moments(self) -> tuple[Array, Array]:
        """The mean and the variance, which are not finite where they do not exist."""

    @abstractmethod
    def population(self) -> tuple[str, list[Array]]:
        """Its name and arguments as a population."""

    def tail(self, x: Array) -> Array:
        """P(X > x)."""
        return 1 - self.cdf(x)

    def before(self, x: Array) -> Array:
        """The point at which the CDF is P(X < x)."""
        return np.ceil(x) - 1 if self.discrete else x

    def density(self, x: Array) -> Array:
        """For counts, the probability. It is 0 at a value that the family cannot give."""
        return np.where(self.allows(np.asarray(x)), np.exp(self.log_density(x)), 0)

    def parameters(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in (*self.names(), *self.derived)}

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return self.quantile(rng.random(shape))

    def log_likelihood(self, x: Floats) -> Array:
        return self.log_density(x).sum(axis=1)

    def information(self, x: Floats) -> Array:
        """The observed information in each row, in the units of `moved`."""
        return -derivatives(self, x, self.names())[2]

    def exact_interval(self, total: float, n: int, tail: float) -> tuple[Array, Array] | None:
        """For the last parameter, if the sample's total has a known distribution."""
        return None

    def unit(self, name: str) -> Array:
        """A step in a location, or in another parameter's log, that changes the density notably."""
        return 1.0

    def moved(self, steps: Mapping[str, Array]) -> Self:
        """With parameters moved by so many units: of a location, a logit or a logarithm."""
        changed = {}
        for name, step in steps.items():
            value, by = getattr(self, name), step * self.unit(name)
            if name in self.locations:
                changed[name] = value + by
            elif name in self.probabilities:
                changed[name] = special.expit(special.logit(value) + by)
            else:
                changed[name] = value * np.exp(by)
        return replace(self, **changed)

    def gradient(self, function: Callable[[Self], Array], names: Sequence[str]) -> Array:
        """The function's derivatives in the units of `moved`, along a new last axis."""
        changes = [
            function(self.moved({name: STEP})) - function(self.moved({name: -STEP}))
            for name in names
        ]
        return np.stack(changes, axis=-1) / (2 * STEP)

    def at_ceiling(self, name: str) -> Array:
        return getattr(self, name) >= self.ceilings.get(name, inf) * (1 - 1e-9)

    def table(self, rows: int = 1) -> Floats:
        """The parameters side by side, a row for each sample."""
        columns = [np.broadcast_to(getattr(self, name), (rows, 1)) for name in self.names()]
        return np.hstack(columns, dtype=np.float64)

    @classmethod
    def of_table(cls, table: Floats) -> Self:
        return cls(*table.T[:, :, None])

    def climbed(self, x: Floats, fixed: Fixed) -> Self:
        """The likelihood's maximum for each row, by Newton's method from these parameters."""
        free = [name for name in self.names() if name not in fixed]
        table = replace(self, **fixed).table(len(x))
        left = np.arange(len(x))
        for _ in range(MOST_NEWTON_STEPS):
            if not left.size:
                break
            table[left], lengths = _newton_step(self.of_table(table[left]), x[left], free)
            table[left[np.isnan(lengths)]] = np.nan
            left = left[lengths > CONVERGED]
        table[left] = np.nan
        return self.of_table(table)


def derivatives(family: Family, x: Floats, names: Sequence[str]) -> tuple[Floats, Floats, Floats]:
    """Each row's log-likelihood, with its gradient and Hessian by central differences."""

    def either_side(*moving: str) -> list[Floats]:
        return [family.moved(dict.fromkeys(moving, s)).log_likelihood(x) for s in (STEP, -STEP)]

    here = family.log_likelihood(x)
    gradient, hessian = np.empty((len(x), len(names))), np.empty((len(x), len(names), len(names)))
    for i, name in enumerate(names):
        up, down = either_side(name)
        gradient[:, i], hessian[:, i, i] = (up - down) / (2 * STEP), (up + down - 2 * here)
    for i, j in combinations(range(len(names)), 2):
        along_both = sum(either_side(names[i], names[j])) - 2 * here
        hessian[:, i, j] = hessian[:, j, i] = (along_both - hessian[:, i, i] - hessian[:, j, j]) / 2
    return here, gradient, hessian / STEP**2


def without(matrix: Floats, held: Array) -> Floats:
    """Each matrix with the identity's rows and columns in place of those that are `held`."""
    return np.where(held[:, :, None] | held[:, None, :], np.eye(held.shape[1]), matrix)


def _newton_step(family: Family, x: Floats, free: list[str]) -> tuple[Floats, Floats]:
    """The table of parameters after one step uphill, and that step's length, NaN if it failed."""
    here, gradient, hessian = derivatives(family, x, free)
    failed: Array = ~np.isfinite(hessian).all(axis=(1, 2))
    held = np.hstack([family.at_ceiling(name) for name in free]) & (gradient > 0) | failed[:, None]
    # With each curvature taken as positive, the step goes uphill even where there is no concavity.
    curvatures, axes = np.linalg.eigh(without(-hessian, held))
    along = np.vecmat(np.where(held, 0, gradient), axes) / np.fmax(np.abs(curvatures), 1e-12)
    step = np.matvec(axes, along)
    step /= np.fmax(np.abs(step).max(axis=1, keepdims=True) / LONGEST_NEWTON_STEP, 1)

    table, rows = family.table(len(x)), np.flatnonzero(~failed)
    ceilings = [family.ceilings.get(name, inf) for name in family.names()]
    for _ in range(MOST_HALVINGS):
        if not rows.size:
            break
        steps = dict(zip(free, step[rows].T[:, :, None], strict=True))
        tried = np.minimum(family.of_table(table[rows]).moved(steps).table(rows.size), ceilings)
        is_better = family.of_table(tried).log_likelihood(x[rows]) >= here[rows]
        is_better |= np.abs(step[rows]).max(axis=1) < CONVERGED
        table[rows[is_better]] = tried[is_better]
        rows = rows[~is_better]
        step[rows] /= 2
    return table, np.where(failed, np.nan, np.abs(step).max(axis=1))
