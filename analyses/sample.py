"""A sample: complete rows of one or more columns, and what is known of how they were gathered."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, TypeAlias, TypedDict, TypeVar

import numpy as np
from msgspec import Meta

from .batches import Batch, Columns, Drawn, Sorted, Source
from .columns import Column, Order, column_of, columns_of
from .draws import generator, mapped
from .errors import InputError, unknown
from .options import COLUMN, MAX_ROWS, SEED, PopulationName, Seed, Size, Weights
from .populations import Empirical, Population, population_of
from .results import Floats, Ints

T = TypeVar("T")
Data: TypeAlias = Any
DISCRETE_VALUES = 20
# A variance's mean squared error is a fourth power, which must stay within a float's range.
LARGEST = 1e70


class About(TypedDict, total=False):
    """The options that say what the sample is. Every study of a sample takes them."""

    weights: Weights
    strata: Annotated[
        Any, Meta(description="The column that names strata, resampled apart.", extra=COLUMN)
    ]
    cluster: Annotated[
        Any, Meta(description="The column that names clusters, resampled whole.", extra=COLUMN)
    ]
    success: Annotated[
        str | float | bool | None,
        Meta(description="The category that counts as a success. The first one seen, unless set."),
    ]
    groups: Annotated[
        list[str | float | bool] | None,
        Meta(description="The categories to compare, in order, such as [treatment, control]."),
    ]
    independent: Annotated[
        bool | None,
        Meta(description="true treats the rows as independent, false as a series; else tested."),
    ]
    discrete: Annotated[
        bool | None,
        Meta(description="true or false. Unless set: at most 20 distinct values, some repeated."),
    ]
    population: PopulationName
    n: Size
    seed: Seed
    name: Annotated[str, Meta(description="What to call the variable. The column's name.")]
    units: Annotated[str, Meta(description="The variable's units, such as minutes.")]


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
    weighted: bool = False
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
                strata=_codes(self.strata, rows),
                cluster=_codes(self.cluster, rows),
                seed=self.seed + (index << 32),
            )
            for index, (level, rows) in enumerate(found)
            if rows.any()
        ]


def _codes(labels: Any, rows: Any) -> Ints | None:
    return None if labels is None else np.unique(labels[rows], return_inverse=True)[1]


def _word(level: str | float | bool) -> str:
    return level if isinstance(level, str) else f"{level:.15g}"


def _restrict(column: Column, groups: list[str]) -> Column:
    """Only the named categories, in the order named; other rows get the code -1."""
    column = column.categories()
    codes = [column.code(group) for group in groups]
    values = np.where(np.isnan(column.values), np.nan, -1.0)
    for new, old in enumerate(codes):
        values[column.values == old] = new
    return replace(column, values=values, levels=tuple(column.levels[code] for code in codes))


def _indicator(column: Column, level: str) -> Column:
    """A success may never occur among numbers, or beside one other category; else it is a slip."""
    possible = len(column.levels) == 1 or (not column.levels and level.lstrip("-").isdecimal())
    column = column.categories()
    code = -1 if possible and not column.has(level) else column.code(level)
    values = np.where(np.isnan(column.values), np.nan, column.values == code)
    return replace(
        column, values=values, levels=(level if code < 0 else column.levels[code],), units=""
    )


def _repeats(weights: Floats, name: str) -> Ints:
    if np.any((weights < 0) | (weights != np.floor(weights))):
        raise InputError(f"The weights in {name} must be counts: whole numbers from 0 up.")
    if weights.sum() > MAX_ROWS:
        raise InputError(
            f"The weights in {name} add up to {weights.sum():,.0f}, and the limit is {MAX_ROWS:,}."
        )
    return weights.astype(np.intp)


def _check_size(x: Floats, name: str) -> None:
    low, high = float(x.min()), float(x.max())
    if max(-low, high) > LARGEST or 0 < high - low < 1 / LARGEST:
        raise InputError(
            f"{name} runs from {low:g} to {high:g}. Values must be finite, below {LARGEST:g} in "
            f"size, and spread over more than {1 / LARGEST:g}. Correct them or change the units."
        )


def _drawn(data: Data, about: About) -> Sample:
    if "n" not in about:
        raise InputError("To draw a sample from a population, give its size, such as n: 50.")
    population, rest = resolve(about["population"], data, about), _without_population(about)
    x = population.draw(generator((about.get("seed", SEED), 0)), (about["n"],))
    rest.pop("weights", None)
    rest.setdefault("independent", True)
    # Once a success is counted, the population's quantities are no longer the sample's.
    return replace(sample_of(x, rest), population=None if "success" in about else population)


def _without_population(about: About) -> About:
    rest = about.copy()
    rest.pop("population", None)
    rest.pop("n", None)
    return rest


def resolve(population: PopulationName, data: Data, about: About) -> Population:
    """The population that the user named; `data` is the data itself."""
    if population != "data":
        return population_of(population)
    if data is None:
        raise InputError("population: data needs data. Name a file with data: FILE.")
    rest = _without_population(about)
    rest.pop("success", None)
    sample = sample_of(data, rest)
    sample.require(1, "A population")
    return sample.empirical


def sample_of(data: Data, about: About, by: Any = None) -> Sample:
    """The sample that a study was given. Rows that lack any value are left out and counted."""
    if isinstance(data, Sample):
        return data
    for option in about.keys() - About.__annotations__.keys():
        raise unknown("option", option, About.__annotations__)
    if "population" in about:
        return _drawn(data, about)
    if data is None:
        raise InputError("There is no data. Give a file, or a population and n.")
    if "n" in about:
        raise InputError(
            "n sets the size of a sample drawn from a population. Name one, or omit n."
        )

    columns = columns_of(data)
    given = {"by": by, **{key: about.get(key) for key in ("weights", "strata", "cluster")}}
    extras = {key: column_of(value) for key, value in given.items() if value is not None}
    if len(sizes := {c.values.size for c in (*columns, *extras.values())}) != 1:
        raise InputError(f"The columns must have one length, but have {sorted(sizes)}.")

    keep = np.ones(columns[0].values.size, dtype=bool)
    if groups := [_word(group) for group in about.get("groups") or []]:
        holder = extras.get("by") or next((c for c in columns[::-1] if c.has(groups[0])), None)
        restricted = _restrict(holder or columns[-1], groups)
        keep = restricted.values != -1
        if "by" in extras:
            extras["by"] = restricted
        else:
            columns[columns.index(holder or columns[-1])] = restricted
    counted = {c: c.levels[0] for c in columns if c.levels}
    if (success := about.get("success")) is not None:
        holder = next((c for c in columns if c.has(_word(success))), columns[0])
        counted[holder] = _word(success)
    texts = tuple(c.name for c in counted if success is None)
    columns = [_indicator(c, counted[c]) if c in counted else c for c in columns]

    complete = keep.copy()
    for column in (*columns, *extras.values()):
        complete &= ~np.isnan(column.values)
    rows: Any = slice(None) if complete.all() else complete
    missing = int(keep.sum() - complete.sum())
    if weights := extras.get("weights"):
        if weights.levels:
            raise InputError(f"The weights in {weights.name} must be counts, not text.")
        repeats = _repeats(np.nan_to_num(weights.values, posinf=1e300), weights.name)
        missing = int(repeats[keep & ~complete].sum() + np.isnan(weights.values[keep]).sum())
        rows = np.repeat(np.arange(keep.size), repeats * complete)
    values = tuple(c.values[rows] for c in columns)
    if values[0].size == 0:
        raise InputError(f"There are no numbers in {columns[0].name}. Choose another column.")
    for x, column in zip(values, columns, strict=True):
        _check_size(x, column.name)

    labels = {key: extras[key].categories() for key in extras.keys() - {"weights"}}
    strata, cluster = (labels[k].values if k in labels else None for k in ("strata", "cluster"))
    return Sample(
        values,
        names=(about.get("name", columns[0].name), *(c.name for c in columns[1:])),
        column_units=(about.get("units", columns[0].units), *(c.units for c in columns[1:])),
        missing=missing,
        seed=about.get("seed", SEED),
        successes=tuple(c.levels[0] if c.levels else "" for c in columns),
        texts=texts,
        by=replace(labels["by"], values=labels["by"].values[rows]) if "by" in labels else None,
        strata=_codes(strata, rows),
        cluster=_codes(cluster, rows),
        weighted=weights is not None,
        independent=True if weights else about.get("independent"),
        declared_discrete=about.get("discrete"),
        order=columns[0].order,
    )
