"""Finds the column that says when each row happened, if a table has one."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from ..results import Floats, Ints
from . import names
from .codes import count_distinct
from .columns import Column
from .dates import DAYS_A_YEAR, MONTHS, SECONDS_A_YEAR, from_seconds, seconds_of
from .designs import Series

FEWEST_STEPS = 8
# With several rows to a step and no sites to tell them apart, fewer steps are just groups.
FEWEST_SHARED_STEPS = 20
MOST_SITES = 200
# Random spacings fall within half of their median about 35% of the time, and a clock's mostly do.
EVEN_SHARE, EVEN_SHARE_IF_FEW = 0.7, 0.9
EPOCH_SECONDS = (3e8, 4e9)  # 1979 to 2096.


def is_even(column: Column) -> bool:
    """Whether the distinct values rise in near-even steps."""
    steps = np.diff(column.distinct[0])
    if steps.size < FEWEST_STEPS - 1:
        return False
    typical = np.median(steps)
    share = np.mean(np.abs(steps - typical) <= typical / 2)
    if (
        steps.mean() > 2 * typical
    ):  # Whole numbers are even where they are dense, whatever they are.
        return False
    return bool(share >= (EVEN_SHARE if steps.size >= 30 else EVEN_SHARE_IF_FEW))


def is_sorted(values: Floats, share: float = 1.0) -> bool:
    """Whether this share of the changes from row to row go the same way."""
    steps = np.diff(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(rises + falls > 0 and max(rises, falls) >= share * (rises + falls))


def is_counter(column: Column) -> bool:
    """Whether it numbers the rows, and so tells only the order in which they once stood."""
    if column.levels or not column.is_whole or names.names_time(column.name):
        return False
    values = column.distinct[0]
    if values.size < max(column.size, 3) or looks_like_years(column):
        return False
    return names.names_counter(column.name) or values[-1] - values[0] == values.size - 1


def looks_like_years(column: Column) -> bool:
    values = column.distinct[0]
    earliest = 1000 if names.time_unit(column.name) == "year" else 1800
    plausible = bool(values.size and earliest <= values[0] and values[-1] <= 2100)
    return plausible and not names.names_counter(column.name)


def identify_rows(*columns: Column) -> bool:
    """Whether, with few exceptions, no two rows agree in all of these columns."""
    least = 0.95 * columns[0].size
    if prod(column.distinct[0].size + bool(column.missing) for column in columns) < least:
        return False
    combined: Ints = columns[0].codes
    for column in columns[1:]:
        combined = combined * (column.distinct[0].size + 1) + column.places
    return count_distinct(combined) >= least


@dataclass(frozen=True)
class Clock:
    """A column of times, the names of the columns that it came from, and any column of sites."""

    times: Column
    sources: tuple[str, ...]
    sites: Column | None = None

    @property
    def is_named(self) -> bool:
        """Whether more than its even steps says that it is time."""
        return self.times.is_date or names.names_time(self.times.name)

    def series(self) -> Series:
        times, unit = _in_units(self.times)
        known = ~np.isnan(times)
        if not known.all():  # A row without a time goes with the row above it.
            above = np.maximum.accumulate(np.where(known, np.arange(times.size), known.argmax()))
            times = times[above]
        sites = (self.sites.name, self.sites.codes) if self.sites else None
        return Series.of(times - times.min(), self.times.name, unit, sites)


def _in_units(column: Column) -> tuple[Floats, str]:
    """The times, in the unit in which a trend is best told."""
    if not column.is_date:
        years = "year" if looks_like_years(column) else ""
        return column.values, names.time_unit(column.name) or years or column.units
    span = float(np.ptp(column.present))
    for unit, a_year in (("year", 1), ("day", DAYS_A_YEAR), ("hour", DAYS_A_YEAR * 24)):
        if span * a_year >= 2:
            return column.values * a_year, unit
    return column.values * SECONDS_A_YEAR / 60, "minute"


def _part(column: Column) -> Floats | None:
    """A part of a date as numbers, if it is numbers or the names of months."""
    if not column.levels:
        return column.values if column.is_whole else None
    starts = [level[:3].lower() for level in column.levels]
    if not set(starts) <= set(MONTHS):
        return None
    numbers = np.array([*(MONTHS.index(start) + 1 for start in starts), np.nan])
    return numbers[np.nan_to_num(column.values, nan=len(starts)).astype(np.intp)]


def _from_parts(columns: list[Column]) -> Clock | None:
    """Dates from columns such as year, month and day."""
    units = {names.time_unit(column.name): column for column in reversed(columns)}
    parts = {unit: _part(column) for unit, column in units.items() if unit}
    found = {unit: values for unit, values in parts.items() if values is not None}
    if "quarter" in found and "month" not in found:
        found["month"], units["month"] = 3 * found["quarter"] - 2, units["quarter"]
    used = [unit for unit in ("year", "month", "day", "hour") if unit in found]
    if "month" not in used or not {"year", "day"} & {*used}:
        return None
    ones = np.ones(columns[0].size)
    seconds = seconds_of(found.get("year", 2000 * ones), found["month"], found.get("day", ones))
    if np.isnan(seconds).mean() > 0.1:
        return None
    if "day" in found:
        seconds = seconds + 3600 * found.get("hour", 0 * ones)
    sources = tuple(units[unit].name for unit in used)
    name = f"{', '.join(sources[:-1])} and {sources[-1]}"
    return Clock(Column(from_seconds(seconds), name, is_date=True), sources)


def _hints_at_time(column: Column) -> bool:
    """Rounded amounts are evenly spaced too, but they repeat."""
    if names.names_time(column.name) or is_sorted(column.present):
        return True
    return column.distinct[0].size >= 0.95 * column.count and is_even(column)


def as_time(column: Column) -> Column:
    """The column, with seconds or milliseconds since 1970 turned into dates."""
    values = column.distinct[0]
    if column.is_date or column.levels or not values.size:
        return column
    for per_second in (1, 1e3):
        low, high = values[0] / per_second, values[-1] / per_second
        # Amounts of money of this size would spread more widely.
        plausible = EPOCH_SECONDS[0] < low < high < min(EPOCH_SECONDS[1], 1.5 * low)
        if plausible and _hints_at_time(column) and not names.names_counter(column.name):
            return replace(column, values=from_seconds(column.values / per_second), is_date=True)
    return column


def with_sites(times: Column, columns: list[Column]) -> Column | None:
    """The column of a few labels that tells apart the rows which share a time."""
    steps, rows = times.distinct[0].size, times.count
    if steps >= 0.95 * rows:
        return None
    most = min(MOST_SITES, 3 * rows / steps)
    labels = (c for c in columns if c.is_whole and 1 < c.distinct[0].size <= most)
    candidates = sorted(labels, key=lambda column: column.distinct[0].size)
    return next((column for column in candidates if identify_rows(times, column)), None)


def _as_clock(clock: Clock, columns: list[Column]) -> Clock | None:
    times = clock.times
    steps, rows = times.distinct[0].size, times.size
    if steps < FEWEST_STEPS or times.count < 0.9 * rows or names.rules_out_time(times.name):
        return None
    if not times.is_date and (times.levels or is_counter(times) or not is_even(times)):
        return None
    if steps >= 0.95 * times.count:
        return clock
    others = [column for column in columns if column.name not in clock.sources]
    if sites := with_sites(times, others):
        # Two factors of an experiment cross in the same way, so this takes more than even steps.
        unmistakable = clock.is_named or (
            steps >= FEWEST_SHARED_STEPS and not names.names_subjects(times.name)
        )
        return replace(clock, sites=sites) if unmistakable else None
    # Unsorted years with many rows to each are a fact about the cases, like a car's model year.
    ordered = times.is_date or (names.time_unit(times.name) and is_sorted(times.present))
    return clock if ordered and steps >= FEWEST_SHARED_STEPS else None


def clocks(columns: list[Column]) -> list[Clock]:
    """The columns that could be the clock, the likeliest first."""
    found = [Clock(as_time(column), (column.name,)) for column in columns]
    found += filter(None, [_from_parts(columns)])
    valid = [clock for clock in (_as_clock(clock, columns) for clock in found) if clock]
    return sorted(
        valid,
        key=lambda clock: (
            not clock.is_named,
            not clock.times.is_date,
            not is_sorted(clock.times.present, 0.9),
            -clock.times.distinct[0].size,
        ),
    )
