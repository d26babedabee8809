"""Makes a sample from what a study was given: a table and its options, or a population."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, cast

import numpy as np

from ..errors import InputError, unknown
from ..options import (
    MAX_ROWS,
    SEED,
    PopulationName,
    listed,
)
from ..results import Floats, Ints
from ..simulation.draws import child_seed, generator
from .categories import default_success, in_own_order, indicator, label_of, restricted
from .columns import LARGEST, UNNAMED, Column, column_of
from .designs import Design, Series, Subjects
from .distributions import population_of
from .expressions import Expression
from .frames import Arrays, Frame, frame_of
from .populations import Population
from .sample import CategorySample, GroupedSample, Sample
from .sample_options import DESIGN_OPTIONS, VIEW_OPTIONS, SampleOptions
from .structure import as_subjects
from .views import View, viewed

Data: TypeAlias = Any


@dataclass(frozen=True)
class NamedColumns:
    """The columns that statistics name, each by its name or by a formula such as a - b.

    `others` is how many they also take from the option `column`: 0 for any number, None for none.
    """

    named: tuple[str, ...]
    others: int | None = None


# The columns that a study takes: how many, with 0 for any number, or which.
Wanted: TypeAlias = int | NamedColumns


def is_name(given: Any) -> bool:
    """Whether an option gives a column by its name or position, and not by its values."""
    return isinstance(given, str | int)


def given_column(frame: Frame, option: str, given: Any) -> Column:
    if not is_name(given):
        frame = Arrays({str(getattr(given, "name", None) or option): given})
        given = 1
    elif option == "by":
        return frame.public_labels(given)
    if option == "time":
        return frame.times(given)
    return frame.column(given) if option == "weights" else frame.labels(given)


def _extras(frame: Frame, options: Mapping[str, Any]) -> dict[str, Column]:
    """The columns that the options give, other than those to analyse."""
    given = (key for key in ("by", *DESIGN_OPTIONS) if options.get(key) is not None)
    return {key: given_column(frame, key, options[key]) for key in given}


def _chosen_columns(frame: Frame, given: Any, wanted: int, busy: list[str]) -> list[Column]:
    if given is None:
        return frame.default_columns(wanted, busy)
    return [frame.column(key) if is_name(key) else column_of(key) for key in listed(given)]


def _named_column(frame: Frame, text: str) -> Column:
    """The column of that name or, if there is none, the values of that formula."""
    try:
        name = frame.name(text)
    except InputError:
        if not re.search(r"[-−+*/^<>=(`]| (in|and|or) |^not ", text):
            raise
        column = Column(Expression(text, frame).values(), text)
        if not column.count:
            raise InputError(f"{text} is undefined on every row. Check the formula.") from None
        return column
    return frame.column(name)


def _wanted_columns(
    frame: Frame, given: Any, wanted: Wanted, busy: list[str]
) -> tuple[list[Column], tuple[str, ...]]:
    """The columns to analyse, and `Sample.formulas` for them."""
    if isinstance(wanted, int):
        return _chosen_columns(frame, given, wanted, busy), ()
    others = [] if wanted.others is None else _chosen_columns(frame, given, wanted.others, busy)
    named = [_named_column(frame, text) for text in wanted.named]
    return [*others, *named], ("",) * len(others) + wanted.named


def _positions(frame: Frame, rows: Any) -> Ints | None:
    """Where some rows of a frame stand in the table that it is a view of."""
    while isinstance(frame, View):
        if not isinstance(frame.rows, slice):
            rows = frame.rows[rows]
        frame = frame.base
    return None if isinstance(rows, slice) else rows


def _design(
    frame: Frame, columns: list[Column], extras: dict[str, Column], independent: bool | None
) -> Design:
    """What the options say that the rows are or, if they are silent, what the table shows."""
    stated = [option for option in ("cluster", "time") if option in extras]
    if len(stated) > 1 or (stated and independent):
        raise InputError("Give only one of cluster, time and independent: true.")
    if "cluster" in extras:
        return as_subjects(extras["cluster"], given=True)
    if "time" in extras:
        return replace(frame.structure.clock_of(extras["time"]).series(), given=True)
    if independent or "weights" in extras:
        return Design(given=True)
    found = frame.design(columns, [extras[key] for key in ("by", "strata") if key in extras])
    if "strata" in extras:
        return found if _subjects_lie_in_strata(found, extras["strata"]) else Design()
    if independent is False and not isinstance(found, Series):
        found = Series.in_row_order(columns[0].size)
    return replace(found, given=independent is False)


def design_for(frame: Frame, columns: list[Column], options: Mapping[str, Any]) -> Design:
    """The design of all the frame's rows, for a study of these columns with these options."""
    return _design(frame, columns, _extras(frame, options), options.get("independent"))


def _subjects_lie_in_strata(design: Design, strata: Column) -> bool:
    if not isinstance(design, Subjects):
        return False
    stratum = np.zeros(design.sizes.size, dtype=np.intp)
    stratum[design.codes] = strata.codes
    return bool(np.all(stratum[design.codes] == strata.codes))


def _repeats(weights: Column) -> Ints:
    if weights.levels:
        raise InputError(f"The weights in {weights.name} must be counts, not text.")
    counts = np.nan_to_num(weights.values, posinf=1e300)
    if np.any((counts < 0) | (counts != np.floor(counts))):
        raise InputError(f"The weights in {weights.name} must be counts: whole numbers from 0 up.")
    if counts.sum() > MAX_ROWS:
        raise InputError(
            f"The weights in {weights.name} add up to {counts.sum():,.0f}, and the limit is "
            f"{MAX_ROWS:,}."
        )
    return counts.astype(np.intp)


def _check_size(x: Floats, name: str) -> None:
    if not x.size:
        raise InputError(f"There are no numbers in {name}. Choose another column.")
    low, high = float(x.min()), float(x.max())
    if max(-low, high) > LARGEST or 0 < high - low < 1 / LARGEST:
        raise InputError(
            f"{name} runs from {low:g} to {high:g}. Values must be finite, below {LARGEST:g} in "
            f"size, and spread over more than {1 / LARGEST:g}. Correct them or change the units."
        )


@dataclass(frozen=True)
class Selection:
    """The complete rows of some columns, with `extras` holding those that options named."""

    columns: list[Column]
    extras: dict[str, Column]
    design: Design
    missing: int
    scope: tuple[str, ...]
    missing_by_label: dict[str, int]
    formulas: tuple[str, ...] = ()
    positions: Ints | None = None


def frame_for(data: Data, options: Mapping[str, Any]) -> Frame:
    """The table that a study was given, with its derived columns, and only its chosen rows."""
    if "values" in options and data is not None:
        raise InputError("Give data or values, but not both.")
    data = options.get("values", data)
    if data is None:
        raise InputError("There is no data. Give a file, or values, or a population and n.")
    return viewed(frame_of(data), options)


def _names(frame: Frame, given: Any) -> list[str]:
    keys = [] if given is None else listed(given)
    return [frame.name(key) if is_name(key) else getattr(key, "name", "") for key in keys]


def frequencies(frame: Frame, weights: Any) -> Ints:
    """How often each row occurs, from a column of counts."""
    return _repeats(given_column(frame, "weights", weights))


def select(data: Data, options: SampleOptions, wanted: Wanted = 0, by: Any = None) -> Selection:
    """Takes the columns that the options name, and leaves out and counts rows that lack a value."""
    for option in options.keys() - SampleOptions.__annotations__.keys():
        raise unknown("option", option, SampleOptions.__annotations__)
    if "n" in options:
        raise InputError(
            "n sets the size of a sample drawn from a population. Name one, or omit n."
        )
    frame = frame_for(data, options)
    given = {"by": by, **options}
    named = () if isinstance(wanted, int) else wanted.named
    is_analysed = frame.weight is not None and (
        frame.weight in named or frame.weight in _names(frame, options.get("column"))
    )
    if not (is_analysed or given.get("weights") is not None):
        given["weights"] = frame.weight
    extras = _extras(frame, given)
    busy = [extras[key].name for key in extras if is_name(given[key])]
    columns, formulas = _wanted_columns(frame, options.get("column"), wanted, busy)
    if len(sizes := {c.size for c in (*columns, *extras.values())}) != 1:
        raise InputError(f"The columns must have one length, but have {sorted(sizes)}.")
    for column in columns:
        _check_size(column.present, column.name)
    design = _design(frame, columns, extras, options.get("independent"))

    kept = np.ones(columns[0].size, dtype=bool)
    if groups := [label_of(group) for group in options.get("groups") or []]:
        holders = (c for c in reversed(columns) if c.has(groups[0]))
        holder = extras.get("by") or next(holders, columns[-1])
        chosen = restricted(holder, groups)
        kept = chosen.values != -1
        extras = {key: chosen if c is holder else c for key, c in extras.items()}
        columns = [chosen if c is holder else c for c in columns]

    complete = kept.copy()
    for column in (*columns, *extras.values()):
        complete &= ~np.isnan(column.values)
    rows: Any = slice(None) if complete.all() else np.flatnonzero(complete)
    missing = int(kept.sum() - complete.sum())
    repeats = None
    if weights := extras.get("weights"):
        repeats = _repeats(weights)
        missing = int(repeats[kept & ~complete].sum() + np.isnan(weights.values[kept]).sum())
        rows = np.repeat(np.arange(kept.size), repeats * complete)
    if isinstance(design, Series) and not isinstance(order := design.of_rows(rows).order, slice):
        rows = np.arange(kept.size)[rows][order]
    missing_by_label = _count_by_label(extras.get("by"), kept & ~complete, repeats)
    columns = [column.take(rows) for column in columns]
    if not columns[0].size:
        used = ", ".join(column.name for column in (*columns, *extras.values()))
        raise InputError(f"No row has a value in each of these columns: {used}.")
    extras = {key: column.take(rows) for key, column in extras.items()}
    return Selection(
        columns=columns,
        extras=extras,
        design=design.of_rows(rows).simplified(),
        missing=missing,
        scope=frame.scope,
        missing_by_label=missing_by_label,
        formulas=formulas,
        positions=_positions(frame, rows),
    )


def _count_by_label(by: Column | None, rows: Any, repeats: Ints | None) -> dict[str, int]:
    if by is None:
        return {}
    rows = rows & ~np.isnan(by.values)
    counts = np.bincount(
        by.values[rows].astype(np.intp), None if repeats is None else repeats[rows]
    )
    return {by.levels[code]: int(counts[code]) for code in np.flatnonzero(counts)}


def _counted(columns: Sequence[Column], options: SampleOptions) -> list[Column]:
    """The columns, with each one of categories as 1 for its success and 0 for the rest."""
    successes = {c: default_success(c.levels) for c in columns if c.levels}
    groups = [label_of(group) for group in options.get("groups") or []]
    for column in successes:
        if len(groups) == len(column.levels) and column.has(groups[0]):
            successes[column] = groups[0]
    if (success := options.get("success")) is not None:
        holder = next((c for c in columns if c.has(label_of(success))), columns[0])
        successes[holder] = label_of(success)
    return [indicator(c, successes[c]) if c in successes else c for c in columns]


def as_sample(selection: Selection, options: SampleOptions) -> Sample:
    columns = _counted(selection.columns, options)
    first, *others = columns
    is_text = options.get("success") is None and any(column.levels for column in columns)
    strata = selection.extras.get("strata")
    used = (*columns, *selection.extras.values())
    return (CategorySample if is_text else Sample)(
        tuple(column.values for column in columns),
        names=(options.get("name", first.name), *(column.name for column in others)),
        column_units=(options.get("units", first.units), *(column.units for column in others)),
        missing=selection.missing,
        seed=options.get("seed", SEED),
        successes=tuple(column.levels[0] if column.levels else "" for column in columns),
        design=selection.design,
        strata=strata.codes if strata else None,
        declared_discrete=options.get("discrete"),
        scope=selection.scope,
        formulas=selection.formulas,
        positions=selection.positions,
        notices=tuple(dict.fromkeys(notice for column in used for notice in column.notices)),
    )


def sample_of(data: Data, options: SampleOptions, columns: Wanted = 0) -> Sample:
    """The sample that a study was given. `columns` says how many it takes, or which."""
    if isinstance(data, Sample):
        return data
    if "population" in options:
        return _drawn(data, options)
    return as_sample(select(data, options, columns), options)


def grouped_sample_of(
    data: Data, options: SampleOptions, by: Any, columns: Wanted = 0, *, as_they_come: bool = False
) -> GroupedSample:
    """The groups are in their own order or, if there are two and that is asked, `as_they_come`."""
    if "population" in options:
        raise InputError("by names a column of the data, so it cannot go with a population.")
    selection = select(data, options, columns, by)
    labels = selection.extras["by"]
    if not options.get("groups") and not (as_they_come and labels.distinct[0].size == 2):
        labels = in_own_order(labels)
    return GroupedSample(as_sample(selection, options), labels, selection.missing_by_label)


def separate_samples(data: Data, options: SampleOptions) -> list[Sample]:
    """A sample for each column, so that a value missing from one takes none from another."""
    if isinstance(data, Sample) or "population" in options:
        return [sample_of(data, options)]
    frame, options = frame_for(data, options), without_view(options)
    named: list[Any] = [options.get(key) for key in DESIGN_OPTIONS]
    busy = [frame.name(key) for key in [*named, frame.weight] if key is not None and is_name(key)]
    columns = _chosen_columns(frame, options.get("column"), 0, busy)
    one_table = len({column.size for column in columns}) == 1
    seed = options.get("seed", SEED)
    return [
        sample_of(
            frame if one_table else column,
            options | {"column": [column], "seed": child_seed(seed, index)},
        )
        for index, column in enumerate(columns)
    ]


def _without(options: SampleOptions, *names: str) -> SampleOptions:
    return cast(SampleOptions, {k: value for k, value in options.items() if k not in names})


def without_view(options: SampleOptions) -> SampleOptions:
    """The options that remain once `frame_for` has made the frame."""
    return _without(options, *VIEW_OPTIONS)


def _drawn(data: Data, options: SampleOptions) -> Sample:
    if "n" not in options:
        raise InputError("To draw a sample from a population, give its size, such as n: 50.")
    if options["population"] != "data" and (unused := options.keys() & {*VIEW_OPTIONS}):
        raise InputError(f"{min(unused)} applies to data, and not to draws from a population.")
    population = resolve(options["population"], data, options)
    x = population.draw(generator((options.get("seed", SEED), 0)), (options["n"],))
    rest = _without(options, "population", "n", "weights", "column", *VIEW_OPTIONS)
    sample = sample_of(Column(x, UNNAMED), {"independent": True} | rest)
    # Once a success is counted, the population's quantities are no longer the sample's.
    return replace(sample, population=None if "success" in options else population)


def resolve(population: PopulationName, data: Data, options: SampleOptions) -> Population:
    """The population that the user named. The name `data` stands for the data themselves."""
    if population != "data":
        return population_of(population)
    if data is None and "values" not in options:
        raise InputError("population: data needs data. Name a file with data: FILE.")
    rest = _without(options, "population", "n", "success", "cluster", "time")
    sample = sample_of(data, rest | {"independent": True}, columns=1)
    sample.require(1, "A population")
    return sample.empirical
