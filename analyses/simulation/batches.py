"""Many samples at once, each kind held in the form that makes it cheap.

A statistic is written once, against `Batch`: it asks for moments or order statistics, and gets
one value for each sample in the batch.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import comb, frexp, prod
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from ..results import Floats, Ints

Powers: TypeAlias = tuple[int, ...]
Columns: TypeAlias = tuple[Floats, ...]
ROUNDING = 2.0**-52


def tally(cells: Ints, size: int, weights: Floats | None = None) -> Floats:
    """For each row of cell numbers, the count (or total weight) in each of `size` cells."""
    rows = cells.shape[0]
    flat = (cells + size * np.arange(rows)[:, None]).ravel()
    counts = np.bincount(flat, None if weights is None else weights.ravel(), rows * size)
    return counts.reshape(rows, size).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Source:
    """The values that a batch draws on.

    Sums are taken of deviations from a median, scaled by a power of two, so that they neither
    cancel nor overflow.
    """

    columns: Columns
    centres: tuple[float, ...]
    scales: tuple[float, ...]

    @staticmethod
    def of(columns: Columns) -> "Source":
        centres = tuple(float(np.partition(x, x.size // 2)[x.size // 2]) for x in columns)
        scales = tuple(2.0 ** frexp(x.max() - x.min())[1] for x in columns)
        return Source(columns, centres, scales)

    def holding(self, *columns: Floats) -> "Source":
        """Other values of the same kind."""
        return Source(columns, self.centres, self.scales)

    def deviation(self, values: Floats, column: int = 0) -> Floats:
        return (values - self.centres[column]) / self.scales[column]

    @cached_property
    def deviations(self) -> Columns:
        return tuple(self.deviation(x, column) for column, x in enumerate(self.columns))

    @cached_property
    def ranking(self) -> Ints:
        return np.argsort(self.columns[0])

    def monomial(self, powers: Powers) -> Floats:
        first, *rest = (x for x, p in zip(self.deviations, powers, strict=True) for _ in range(p))
        return prod(rest, start=first)


class Batch:
    """Samples of size `n`. Ranks count from 1, and refer to the first column."""

    def __init__(self, source: Source, n: Any) -> None:
        self.source = source
        self.n = n
        self.totals: dict[Powers, Floats] = {}
        self._centrals: dict[Powers, Floats] = {}
        self._spreads: dict[int, Floats] = {}

    def _total(self, powers: Powers) -> Floats:
        """The sum over each sample of the columns' deviations, raised to these powers."""
        raise NotImplementedError

    def order(self, rank: Any) -> Floats:
        raise NotImplementedError

    def between(self, low: Any, high: Any, power: int) -> Floats:
        """The sum of deviations to this power, over the ranks from low to high inclusive."""
        raise NotImplementedError

    def weighted(self) -> tuple[Floats, Floats | None]:
        """The first column's values, a sample to a row, and how often each counts."""
        raise NotImplementedError

    def samples(self) -> Iterator[Columns]:
        raise NotImplementedError

    def occurrences(self) -> Floats:
        """How often each row of the source occurs, a sample to a row."""
        raise NotImplementedError

    def head(self, count: int) -> "Batch":
        raise NotImplementedError

    def total(self, powers: Powers) -> Floats:
        if powers not in self.totals:
            self.totals[powers] = self._total(powers)
        return self.totals[powers]

    def _only(self, column: int, power: int) -> Powers:
        return tuple(power * (c == column) for c in range(len(self.source.columns)))

    def _raw(self, powers: Powers) -> Any:
        return self.total(powers) / self.n if any(powers) else 1.0

    def central(self, powers: Powers) -> Floats:
        """A central moment of the deviations, by the binomial theorem."""
        if powers not in self._centrals:
            shifts = [-self._raw(self._only(c, 1)) for c in range(len(powers))]
            moment: Any = 0.0
            for taken in product(*(range(p + 1) for p in powers)):
                term = self._raw(taken)
                for shift, power, k in zip(shifts, powers, taken, strict=True):
                    term = term * comb(power, k) * prod([shift] * (power - k))
                moment = moment + term
            self._centrals[powers] = moment
        return self._centrals[powers]

    def _spread(self, column: int) -> Floats:
        if column not in self._spreads:
            square = self._only(column, 2)
            variance = self.central(square)
            # What is left of a constant sample's variance is rounding error.
            kept = np.where(variance > 1e-14 * self._raw(square), variance, 0.0)
            self._spreads[column] = np.sqrt(kept)
        return self._spreads[column]

    def mean(self, column: int = 0) -> Floats:
        shift: Floats = self._raw(self._only(column, 1))
        centre, scale = self.source.centres[column], self.source.scales[column]
        mean = centre + scale * shift
        # Values that cancel, such as 0.1, 0.2 and -0.3, leave only the error of their rounding.
        return np.where(np.abs(mean) < ROUNDING * scale / np.sqrt(self.n), 0.0, mean)

    def spread(self, column: int = 0) -> Floats:
        """The plug-in standard deviation."""
        return self.source.scales[column] * self._spread(column)

    def standard(self, *powers: int) -> Floats:
        """A central moment in units of the plug-in sd; NaN where a column is constant."""
        unit = prod(self._spread(c) ** p for c, p in enumerate(powers) if p)
        moment = np.where(unit > 0, self.central(powers) / unit, np.nan)
        return np.where(np.abs(moment) < 64 * ROUNDING, 0.0, moment)  # As for the mean.


class Summed(Batch):
    """Samples known only by their sums, which is all that a statistic of moments needs."""

    def __init__(self, source: Source, n: Any, totals: dict[Powers, Floats]) -> None:
        super().__init__(source, n)
        self.totals = totals


class OfUnits(Batch):
    """Samples made of whole units, such as subjects or blocks, and known only by their sums.

    `picks` has a row of unit numbers for each sample, and `look_up(powers, picks)` gives each
    picked unit's sum.
    """

    def __init__(
        self, source: Source, n: Any, picks: Ints, look_up: Callable[[Powers, Ints], Floats]
    ) -> None:
        super().__init__(source, n)
        self._picks, self._look_up = picks, look_up

    def _total(self, powers: Powers) -> Floats:
        total: Floats = np.einsum("ij->i", self._look_up(powers, self._picks))
        return total

    def head(self, count: int) -> Batch:
        n = self.n[:count] if np.ndim(self.n) else self.n
        return OfUnits(self.source, n, self._picks[:count], self._look_up)


class WithoutUnit(Batch):
    """The samples that each lack all the rows of one unit, known only by their sums."""

    def __init__(self, source: Source, units: Ints) -> None:
        super().__init__(source, units.size - np.bincount(units))
        self._units = units

    def _total(self, powers: Powers) -> Floats:
        return _sums_of_the_others(np.bincount(self._units, self.source.monomial(powers)))


def _sums_of_the_others(terms: Any) -> Floats:
    """The terms before each plus those after it, since taking an outlier away loses digits."""
    total = np.zeros(terms.size)
    np.cumsum(terms[:-1], out=total[1:])
    total[:-1] += np.cumsum(terms[:0:-1])[::-1]
    return total


def _row_dots(a: Floats, b: Floats) -> Floats:
    """In short runs: BLAS would split a long one among threads, and so vary the last digits."""
    rows, n = a.shape
    runs = -(-n // 600)
    whole = n - n % runs
    dots: Floats = np.vecdot(*(x[:, :whole].reshape(rows, runs, -1) for x in (a, b))).sum(axis=1)
    return dots + np.einsum("ij,ij->i", a[:, whole:], b[:, whole:]) if whole < n else dots


class Drawn(Batch):
    """Samples written out in rows: the source at these indices, or the source itself."""

    def __init__(self, source: Source, index: Ints | None = None) -> None:
        super().__init__(source, (source.columns[0] if index is None else index).shape[-1])
        self.index = index
        self._products: dict[Powers, Floats] = {}

    def _gather(self, values: Floats) -> Floats:
        if self.index is None:
            return values.reshape(-1, self.n)
        return values.take(self.index, mode="wrap")

    @cached_property
    def columns(self) -> Columns:
        return tuple(self._gather(x) for x in self.source.columns)

    def fresh(self) -> Columns:
        """The columns, in arrays that nothing else holds."""
        gathered = (self._gather(x) for x in self.source.columns)
        return tuple(x.copy() if self.index is None else x for x in gathered)

    @cached_property
    def sorted(self) -> Floats:
        return np.sort(self.columns[0])

    def _halves(self, powers: Powers) -> tuple[Floats, Floats]:
        """Two products whose product has these powers."""
        factors = [c for c, power in enumerate(powers) for _ in range(power)]
        left = tuple(factors[: len(factors) // 2].count(c) for c in range(len(powers)))
        right = tuple(p - k for p, k in zip(powers, left, strict=True))
        return self._product(left), self._product(right)

    def _product(self, powers: Powers) -> Floats:
        if powers not in self._products:
            self._products[powers] = (
                self._gather(self.source.deviations[powers.index(1)])
                if sum(powers) == 1
                else np.multiply(*self._halves(powers))
            )
        return self._products[powers]

    def _total(self, powers: Powers) -> Floats:
        if sum(powers) > 1:
            return _row_dots(*self._halves(powers))
        total: Floats = np.einsum("ij->i", self._product(powers))
        return total

    def order(self, rank: Any) -> Floats:
        return self.sorted[:, int(rank) - 1]

    def between(self, low: Any, high: Any, power: int) -> Floats:
        kept = self.source.deviation(self.sorted[:, int(low) - 1 : int(high)])
        total: Floats = (kept**power).sum(axis=1)
        return total

    def weighted(self) -> tuple[Floats, Floats | None]:
        return self.columns[0], None

    def samples(self) -> Iterator[Columns]:
        return zip(*self.columns, strict=True)

    def occurrences(self) -> Floats:
        assert self.index is not None
        return tally(self.index % self.n, self.n)

    def head(self, count: int) -> Batch:
        if self.index is None:
            return Drawn(self.source.holding(*(x[:count] for x in self.columns)))
        return Drawn(self.source, self.index[:count])


class Counted(Batch):
    """Samples as how often each source value occurs. Counts may be fractions (Bayesian weights)."""

    def __init__(self, source: Source, counts: Floats, n: Any) -> None:
        super().__init__(source, n)
        self.counts = counts

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(self.counts[:, self.source.ranking], axis=1)

    def _total(self, powers: Powers) -> Floats:
        return self.source.monomial(powers) @ self.counts.T

    def order(self, rank: Any) -> Floats:
        reached = self._cumulative >= np.reshape(rank, (-1, 1)) - 0.5
        values: Floats = self.source.columns[0][self.source.ranking[reached.argmax(axis=1)]]
        return values

    def between(self, low: Any, high: Any, power: int) -> Floats:
        start, stop = np.reshape(low, (-1, 1)) - 1, np.reshape(high, (-1, 1))
        kept = np.diff(np.clip(self._cumulative - start, 0, stop - start), prepend=0)
        total: Floats = kept @ self.source.deviations[0][self.source.ranking] ** power
        return total

    def weighted(self) -> tuple[Floats, Floats | None]:
        return np.broadcast_to(self.source.columns[0], self.counts.shape), self.counts

    def samples(self) -> Iterator[Columns]:
        for counts in self.counts.astype(np.intp):
            yield tuple(np.repeat(x, counts) for x in self.source.columns)

    def occurrences(self) -> Floats:
        return self.counts

    def head(self, count: int) -> Batch:
        return Counted(
            self.source, self.counts[:count], self.n[:count] if np.ndim(self.n) else self.n
        )


class Ranked(Batch):
    """Resamples of sorted values, of which only the order statistics asked for are ever drawn.

    The k-th of n uniforms is a Beta variate between its nearest neighbours already drawn, and a
    resample's k-th value is the sample's quantile at that uniform.
    """

    def __init__(self, source: Source, rng: Generator, rows: int) -> None:
        super().__init__(source, source.columns[0].size)
        self._rng = rng
        self._uniforms = {0: np.zeros(rows), self.n + 1: np.ones(rows)}

    def order(self, rank: Any) -> Floats:
        rank, known = int(rank), self._uniforms
        if rank not in known:
            below, above = max(k for k in known if k < rank), min(k for k in known if k > rank)
            share = self._rng.beta(rank - below, above - rank, known[0].size)
            known[rank] = known[below] + share * (known[above] - known[below])
        index: Ints = (known[rank] * self.n).astype(np.intp)
        return self.source.columns[0].take(index, mode="clip")


class LeftOut(Batch):
    """The n samples that each lack one row of the source: the jackknife, in linear time."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, source.columns[0].size - 1)

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self.source.columns[0])

    def _total(self, powers: Powers) -> Floats:
        return _sums_of_the_others(self.source.monomial(powers))

    def order(self, rank: Any) -> Floats:
        here, above = self._sorted[int(rank) - 1 : int(rank) + 1]
        return np.asarray(np.where(self.source.columns[0] <= here, above, here))

    def between(self, low: Any, high: Any, power: int) -> Floats:
        kept = self.source.deviation(self._sorted[int(low) - 1 : int(high) + 1])
        lost = np.clip(self.source.deviations[0], kept[0], kept[-1])
        total: Floats = (kept**power).sum() - lost**power
        return total


class Sorted(Drawn):
    """Samples whose first column is already in order."""

    @cached_property
    def sorted(self) -> Floats:
        return self.columns[0]
