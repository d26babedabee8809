"""A sample: complete rows of one or more columns, and what is known of how they were gathered."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ..errors import InputError
from ..options import SEED
from ..results import Floats, Ints
from ..simulation.batches import Batch, Columns, Drawn, Sorted, Source
from ..simulation.draws import child_seed, mapped
from .columns import Column, Order
from .populations import Empirical, Population

T = TypeVar("T")
DISCRETE_VALUES = 20


@dataclass(frozen=True, eq=False)
class Sample:
    """A category column holds 1 for the level in `successes` and 0 for the rest."""

    columns: Columns
    names: tuple[str, ...] = ("value",)
    column_units: tuple[str, ...] = ("",)
    missing: int = 0
    seed: int = SEED
    successes: tuple[str, ...] = ("",)
    texts: tuple[str, ...] = ()  # Category columns whose success was not chosen by the user.
    by: Column | None = None
    strata: Ints | None = None
    cluster: Ints | None = None
    by_rows: bool = False  # Draw row numbers, with no shortcut: another sample must match them.
    independent: bool | None = None
    declared_discrete: bool | None = None
    order: Callable[[], Order] = lambda: "unknown"
    population: Population | None = None
    _memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def x(self) -> Floats:
        return self.columns[0]

    @property
    def n(self) -> int:
        return self.x.size

    @property
    def name(self) -> str:
        return " and ".join(self.names)

    @property
    def units(self) -> str:
        return self.column_units[0]

    @cached_property
    def sorted(self) -> Floats:
        if self.n < 200_000:
            return np.sort(self.x)
        x = np.partition(self.x, self.n // 2)
        mapped(np.ndarray.sort, np.split(x, [self.n // 2]))
        return x

    @cached_property
    def source(self) -> Source:
        return Source.of(self.columns)

    @cached_property
    def distinct(self) -> tuple[Floats, Ints]:
        """The distinct values of the first column, and how often each occurs."""
        changes = self.sorted[1:] != self.sorted[:-1]
        if changes.all():
            return self.sorted, np.broadcast_to(np.intp(1), self.n)
        starts = np.flatnonzero(np.concatenate([[True], changes, [True]]))
        return self.sorted[starts[:-1]], np.diff(starts)

    @cached_property
    def discrete(self) -> bool:
        if self.declared_discrete is not None:
            return self.declared_discrete
        return self.distinct[0].size <= min(DISCRETE_VALUES, self.n - 1)

    @property
    def spread(self) -> float:
        """The plug-in standard deviation."""
        return float(self.batch().spread()[0])

    @property
    def tied(self) -> bool:
        """Whether most values have a twin, as rounded data do."""
        return self.distinct[0].size < self.n / 2

    @cached_property
    def constant(self) -> bool:
        return bool(self.sorted[0] == self.sorted[-1])

    @cached_property
    def binary(self) -> bool:
        return all(np.all((x == 0) | (x == 1)) for x in self.columns)

    @cached_property
    def empirical(self) -> Empirical:
        """The sample as a population: what the bootstrap draws from."""
        return Empirical(self.name, self.sorted, self.batch())

    def batch(self, ordered: bool = False) -> Batch:
        """The sample itself, as a batch of one."""
        if ordered:
            return Sorted(self.source.holding(self.sorted))
        batch = Drawn(self.source)
        batch.totals = self.remember("totals", dict)
        return batch

    def remember(self, key: object, compute: Callable[[], T]) -> T:
        """Work that several studies of this sample share."""
        if key not in self._memo:
            self._memo[key] = compute()
        value: T = self._memo[key]
        return value

    def require(self, columns: int, what: str, *, categories: bool = False) -> None:
        """Refuse a sample that `what` cannot be computed on."""
        if columns and len(self.columns) != columns:
            fix = "column: NAME" if columns == 1 else "column: [A, B]"
            raise InputError(
                f"{what} needs {'one column' if columns == 1 else 'two columns'}, but got "
                f"{len(self.columns)} ({self.name}). Choose with {fix}."
            )
        if categories and not self.binary:
            raise InputError(
                f"{what} needs categories, or only 0 and 1, but {self.name} has other numbers. "
                "Say which value counts with success: VALUE."
            )
        if self.texts and not categories:
            raise InputError(
                f"{what} needs numbers, but {self.texts[0]} holds text. Choose a numeric column, "
                "or count a category with statistic: proportion or success: NAME."
            )

    def only(self, column: int) -> "Sample":
        one = slice(column, column + 1)
        return replace(
            self,
            columns=self.columns[one],
            names=self.names[one],
            column_units=self.column_units[one],
            successes=self.successes[one],
        )

    def split(self) -> list["Sample"]:
        """The groups that `by` names, each a sample with a random stream of its own."""
        assert self.by
        found = [(level, self.by.values == code) for code, level in enumerate(self.by.levels)]
        return [
            replace(
                self,
                columns=tuple(x[rows] for x in self.columns),
                names=(level, *self.names[1:]),
                by=None,
                strata=codes(self.strata, rows),
                cluster=codes(self.cluster, rows),
                seed=child_seed(self.seed, index),
            )
            for index, (level, rows) in enumerate(found)
            if rows.any()
        ]


def codes(labels: Any, rows: Any) -> Ints | None:
    """The labels of these rows, numbered afresh from 0."""
    return None if labels is None else np.unique(labels[rows], return_inverse=True)[1]
