"""Makes a sample of what a study was given: columns, their options, or a population."""

from dataclasses import replace
from typing import Annotated, Any, TypeAlias, TypedDict

import numpy as np
from msgspec import Meta

from ..errors import InputError, unknown
from ..options import COLUMN, MAX_ROWS, SEED, PopulationName, Seed, Size, Weights
from ..results import Floats, Ints
from ..simulation.draws import generator
from .columns import Column, column_of, columns_of
from .populations import Population, population_of
from .sample import Sample, codes

Data: TypeAlias = Any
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


def _word(level: str | float | bool) -> str:
    return level if isinstance(level, str) else f"{level:.15g}"


def _restrict(column: Column, groups: list[str]) -> Column:
    """Only the named categories, in the order named; other rows get the code -1."""
    column = column.categories()
    kept = [column.code(group) for group in groups]
    values = np.where(np.isnan(column.values), np.nan, -1.0)
    for new, old in enumerate(kept):
        values[column.values == old] = new
    return replace(column, values=values, levels=tuple(column.levels[code] for code in kept))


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
        strata=codes(strata, rows),
        cluster=codes(cluster, rows),
        independent=True if weights else about.get("independent"),
        declared_discrete=about.get("discrete"),
        order=columns[0].order,
    )
