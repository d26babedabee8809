"""Decides from a whole table what its rows are. Every study gets its design from here.

In order, the rows are:

1. repeated measures, if a column's labels are subjects (see subjects.py);
2. a series, if a column is a clock (see clocks.py);
3. a series in the file's order, if neighbouring values are still correlated after removing
   whatever the rows were sorted or grouped by;
4. otherwise independent.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from ..results import Floats, Ints
from . import names
from .clocks import (
    FEWEST_SHARED_STEPS,
    FEWEST_STEPS,
    Clock,
    clocks,
    is_counter,
    is_sorted,
    with_sites,
)
from .codes import grouping_order
from .columns import LARGEST, Column, tallied
from .designs import Design, Series, Subjects, centred
from .serial import is_correlated
from .subjects import MOST_GROUPS, are_subjects, ranks

# Subjects and the sort order are recognised from this many rows. Estimates always use them all.
ROWS_EXAMINED = 100_000
COLUMNS_REMOVED = 12
# Of two designs, the second is chosen only if it widens an interval by this factor.
CLEARLY_WIDER = 1.15
# A file that is sorted or grouped, or has several columns and no clock, needs more proof.
STRICTER = 1.3
# A file that is grouped by one column is often grouped within that by another, which it may lack.
# Those groups' means look like a slow drift, with little correlation between neighbours.
STRICTER_FOR_DRIFT_IN_GROUPS = 2.3
MOST_SITES_IN_TURN = 8
FEWEST_VALUES_OF_A_KEY = 500  # More than a battery's percentage, or the like, can take.


class Structure:
    """What a table's columns say about its rows. `columns` need not be those that are analysed.

    A column whose kind was `stated` holds subjects or times only if that is its kind.
    """

    def __init__(self, columns: Sequence[Column], stated: Mapping[str, str] | None = None) -> None:
        self._stated = stated or {}
        self.columns = [column for column in columns if _varies(column)]

    def including(self, columns: Sequence[Column]) -> "Structure":
        """The structure with these columns too, and without any of another length."""
        known = {column.name for column in self.columns}
        size = columns[0].size
        kept = [column for column in self.columns if column.size == size]
        added = Structure([column for column in columns if column.name not in known]).columns
        return (
            Structure([*kept, *added], self._stated)
            if added or len(kept) < len(self.columns)
            else self
        )

    @cached_property
    def subjects(self) -> list[Column]:
        """The columns of subjects, most labels first. Any that are so named displace the rest."""
        stated = [c for c in self.columns if self._stated.get(c.name) == "subject"]
        if stated or len(self.columns) < 2:
            return stated
        heads = [column.take(slice(ROWS_EXAMINED)) for column in self.columns]
        found = [
            column
            for column, head in zip(self.columns, heads, strict=True)
            if column.name not in self._stated
            and are_subjects(head, [other for other in heads if other is not head])
        ]
        found = [column for column in found if names.names_subjects(column.name)] or found
        return sorted(found, key=lambda column: -column.distinct[0].size)

    @cached_property
    def clocks(self) -> list[Clock]:
        found = clocks(tallied(self.columns)) if len(self.columns) > 1 else []
        found = [c for c in found if all(self._stated.get(n, "time") == "time" for n in c.sources)]
        stated = [c for c in self.columns if self._stated.get(c.name) == "time" and not c.levels]
        return found or [
            self.clock_of(column) for column in stated if column.distinct[0].size >= FEWEST_STEPS
        ]

    def clock_of(self, times: Column) -> Clock:
        """The clock that a column gives, whether or not it would have been found."""
        others = [column for column in self.columns if column.name != times.name]
        return Clock(times, (times.name,), with_sites(times, others))

    def design(self, analysed: Sequence[Column], busy: Collection[str] = ()) -> Design:
        """The design for these columns. Those that are `busy` name groups, and are not subjects."""
        own = {column.name for column in analysed}
        outcomes = [ranks(column.values[:ROWS_EXAMINED]) for column in analysed if self.subjects]
        chosen: Design | None = None
        for labels in self.subjects:
            if labels.name not in {*own, *busy}:
                chosen = _wider(chosen, as_subjects(labels), outcomes)
        clock = self._clock(own)
        if chosen is None:
            return clock.series() if clock else self.in_file_order(analysed)
        # Subjects that are all seen at the same times may share more with the day than over time.
        if clock and clock.times.distinct[0].size >= FEWEST_SHARED_STEPS:
            return _wider(chosen, clock.series(), outcomes)
        return chosen

    def _clock(self, own: set[str]) -> Clock | None:
        """Even steps in a column that is itself analysed are a choice of doses, and no clock."""
        for clock in self.clocks:
            analysed = own & {*clock.sources}
            if not analysed or (clock.is_named and own - analysed):
                return clock
        return None

    def in_file_order(self, analysed: Sequence[Column]) -> Design:
        """A series if the analysed columns are correlated in the order in which the rows stand."""
        if any(map(_lists_cases, self.columns)):
            return Design()
        size = analysed[0].size
        own = {column.name for column in analysed}
        counter = next((c for c in self.columns if c.name not in own and is_counter(c)), None)
        orders: list[tuple[Column | None, Ints | slice]] = [(None, slice(ROWS_EXAMINED))]
        if counter and not is_sorted(counter.values):  # The rows may have been shuffled since.
            orders.append((counter, np.argsort(counter.values)[:ROWS_EXAMINED]))
        for clock, order in orders:
            outcomes = [column.take(order) for column in analysed]
            outcomes += _residuals(outcomes)
            suspects = [
                c for c in outcomes if is_correlated(c.present) and not is_sorted(c.present, 0.9)
            ]
            if not suspects:
                continue
            arranged = [c.take(order) for c in self.columns]
            if any(map(_orders_listings, arranged)):
                continue
            arrangement = _Arrangement(arranged, own)
            if not any(map(arrangement.leaves_correlation, suspects)):
                continue
            if clock:
                return Series.of(clock.values, clock.name, "row")
            sites = next((c for c in self.columns if c.name == arrangement.sites), None)
            if sites is None:
                return Series.in_row_order(size)
            return Series.of(_place_in_run(sites.codes), None, "row", (sites.name, sites.codes))
        return Design()


def _varies(column: Column) -> bool:
    """Whether it has several values, and none too large to compute with."""
    values = column.distinct[0] if column.levels else column.values
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return bool(-LARGEST <= low < high <= LARGEST)


def as_subjects(labels: Column, given: bool = False) -> Subjects:
    """A row without a label is a subject of its own."""
    codes, missing = labels.codes, np.isnan(labels.values)
    codes[missing] += np.arange(missing.sum())
    return Subjects.of(codes, labels.name, given)


def _wider(first: Design | None, second: Design, outcomes: list[Floats]) -> Design:
    """The first design, unless the second shows clearly more uncertainty in an outcome's mean."""
    if first is None:
        return second

    def width(design: Design, y: Floats) -> float:
        design = design.of_rows(slice(y.size))
        if isinstance(design, Series):
            design, y = design.of_rows(design.order), y[design.order]
            if design.strong_trend(y):  # Growth that all subjects share is no source of chance.
                return 0.0
        return float(np.sqrt(design.variance(y - y.mean()).value))

    wider = any(width(second, y) > CLEARLY_WIDER * width(first, y) for y in outcomes)
    return second if wider else first


def _lists_cases(column: Column) -> bool:
    """Whether it gives each row a person or a name of its own, so that the rows are a list."""
    is_name = bool(column.levels) and not any(c.isdigit() for c in "".join(column.levels[:20]))
    if not (is_name or names.names_people(column.name)):
        return False
    return column.distinct[0].size >= 0.95 * column.size


def _orders_listings(column: Column) -> bool:
    """Whether the file joins lists that were each sorted by this column, as by price.

    Sorting sets equal values side by side, however many values there are. A meter's reading that
    stands still as often seldom starts again and takes so many values.
    """
    if column.levels or column.is_date or names.time_unit(column.name):
        return False
    values = column.present
    if not is_sorted(values, 0.9) or is_sorted(values):
        return False
    is_tied = np.count_nonzero(np.diff(values)) < values.size / 2
    return bool(is_tied and column.distinct[0].size > FEWEST_VALUES_OF_A_KEY)


def _residuals(columns: list[Column]) -> list[Column]:
    """What the others leave unexplained of the first column, which may be the only series."""
    table = np.column_stack([column.values for column in columns])
    complete = ~np.isnan(table).any(axis=1)
    if len(columns) < 2 or complete.sum() <= 2 * len(columns):
        return []
    table = table[complete] - table[complete].mean(axis=0)
    table /= np.where(table.any(axis=0), np.abs(table).max(axis=0), 1)
    y, x = table[:, 0], table[:, 1:]
    residuals = np.full(complete.size, np.nan)
    residuals[complete] = (y - x @ np.linalg.lstsq(x.T @ x, x.T @ y, rcond=None)[0]).round(9)
    return [Column(residuals, "")]


def _place_in_run(codes: Ints) -> Floats:
    """Each row's number among the rows with its code."""
    order, sizes = grouping_order(codes), np.bincount(codes)
    places = np.empty(codes.size)
    places[order] = np.arange(codes.size) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places


def _runs(column: Column) -> Ints:
    """Numbers each run of equal values."""
    return np.cumsum(np.diff(column.codes, prepend=column.codes[0]) != 0)


class _Arrangement:
    """What a table's rows were sorted or grouped by, other than time."""

    def __init__(self, columns: list[Column], analysed: set[str]) -> None:
        columns = [c for c in columns if c.count and not is_counter(c)]
        untimed = [c for c in columns if not (c.is_date or names.time_unit(c.name))]
        rows = columns[0].size if columns else 0
        few = [c for c in columns if c.distinct[0].size <= MOST_GROUPS]
        self.blocks = [
            c for c in untimed if 0 < _runs(c)[-1] < min(2 * c.distinct[0].size, rows / 3)
        ][:COLUMNS_REMOVED]
        # In a grouped file, any column of a few values may be a factor nested in the groups.
        self.groups = [c for c in few if c.levels or self.blocks][:COLUMNS_REMOVED]
        nested = [c for c in self.groups if _runs(c)[-1] < rows / 4 and not is_sorted(c.present)]
        self.runs = [*self.blocks, *nested] if self.blocks else []
        self.is_wide = len(columns) > 2
        numbers = [c for c in untimed if not c.levels]
        keys = [c.values for c in numbers if is_sorted(c.present, 0.9)][:COLUMNS_REMOVED]
        self.keys = [ranks(key) for key in keys] or _sorted_total(numbers)
        short = (c for c in self.blocks if c.distinct[0].size <= MOST_SITES_IN_TURN)
        sites = max(
            (c for c in short if c.name not in analysed),
            key=lambda c: c.distinct[0].size,
            default=None,
        )
        self.sites = sites.name if sites else None

    def leaves_correlation(self, outcome: Column) -> bool:
        """Whether neighbouring rows are still correlated after removing what this explains."""
        known = ~np.isnan(outcome.values)
        y = ranks(outcome.values)[known]
        runs = [_runs(c)[known] for c in self.runs if c.name != outcome.name]
        factors = [np.asarray(sum(runs))] if runs else []  # A new run wherever any of them changes.
        factors += [c.codes[known] for c in self.groups if c.name != outcome.name]
        knots = np.linspace(0, 1, min(max(y.size // 15, 2), 8), endpoint=False)
        bends = [np.maximum(key[known] - knot, 0) for key in self.keys for knot in knots]
        table = np.column_stack([y, *bends])
        for _ in range(3):  # Crossed factors are removed by turns.
            for codes in factors or [None]:  # type: ignore[list-item]
                table = np.column_stack([centred(values, codes) for values in table.T])
        y, basis = table[:, 0], table[:, 1:]
        left = y - basis @ np.linalg.lstsq(basis, y, rcond=1e-9)[0] if bends else y
        if not (self.blocks or self.keys):
            return is_correlated(left, STRICTER if self.is_wide else 1)
        # Removing the means of short runs makes neighbours negatively correlated by itself.
        positive = float(left[1:] @ left[:-1]) > 0
        for_drift = STRICTER_FOR_DRIFT_IN_GROUPS if self.blocks else 1
        return positive and left.std() > 1e-9 and is_correlated(left, STRICTER, for_drift=for_drift)


def _sorted_total(numbers: list[Column]) -> list[Floats]:
    """The rows' places, if they are in order of their totals, as a class list often is."""
    parts = [column.values for column in numbers if not names.names_counter(column.name)]
    if len(parts) < 2:
        return []
    scores = np.column_stack(parts)
    places = np.linspace(0, 1, len(scores))
    filled = np.where(np.isnan(scores), np.nanmean(scores, axis=0), scores)
    # A weighted total, or a total of only some of the columns, is still a line in them.
    design = np.column_stack([np.ones(places.size), filled[:, : max(places.size // 8, 2)]])
    weighted = design @ np.linalg.lstsq(design, places, rcond=None)[0]
    totals = (ranks(total) - 0.5 for total in (filled.sum(axis=1), weighted))
    in_order = any(abs(12 * np.mean(total * (places - 0.5))) > 0.95 for total in totals)
    return [places] if in_order else []
