"""A series on evenly spaced steps, and the calendar that gives those steps their names."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from ..data.clocks import as_time
from ..data.columns import Column
from ..data.dates import DAYS_A_YEAR, SECONDS_A_YEAR
from ..data.designs import Series
from ..results import Floats, Ints

# How many of each unit make a year, from the longest unit to the shortest.
IN_A_YEAR = {
    "year": 1.0,
    "quarter": 4.0,
    "month": 12.0,
    "week": DAYS_A_YEAR / 7,
    "day": DAYS_A_YEAR,
    "hour": DAYS_A_YEAR * 24,
    "minute": SECONDS_A_YEAR / 60,
    "second": SECONDS_A_YEAR,
}
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# Times are even if this share of their gaps is within this tolerance of a whole number of steps.
# February is a tenth shorter than January.
EVEN_SHARE, EVEN_TOLERANCE = 0.95, 0.12
MOST_STEPS_A_TIME = 8
SWEEPS_OVER_SITES = 20
SLACK = 1e-5  # Of a step, for the rounding of dates that are held as years.


@dataclass(frozen=True)
class Calendar:
    """Turns a design's times, which count `unit`s from 0, back into readings of the clock.

    `origin` is the reading at time 0, if it is known. Dates are read as years with a fraction.
    """

    unit: str
    origin: float | None = None
    is_date: bool = False
    has_year: bool = True
    """False for dates from a month and a day alone, whose year is only a stand-in."""

    @property
    def in_years(self) -> bool:
        """Whether readings are dates, or years of the common era."""
        return self.is_date or (self.unit == "year" and (self.origin or 0) >= 1000)

    @property
    def units_a_reading(self) -> float:
        return IN_A_YEAR[self.unit] if self.is_date else 1.0

    def readings(self, times: Floats | float) -> Floats:
        return np.asarray((self.origin or 0) + times / self.units_a_reading)


def moment(year: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=round((year - 1970) * SECONDS_A_YEAR))


@dataclass(frozen=True, eq=False)
class Timeline:
    """The mean value at each step that has any rows. `places` numbers those steps from 0.

    A step is `step` units of the calendar long, and the first is at the time `start`. If the rows'
    times were not `even`, each has gone to the step that it falls in.
    """

    places: Ints
    values: Floats
    start: float
    step: float
    even: bool
    calendar: Calendar

    @property
    def length(self) -> int:
        """The number of steps, counting the empty ones."""
        return int(self.places[-1]) + 1

    @property
    def times(self) -> Floats:
        return self.start + self.step * self.places.astype(np.float64)

    @cached_property
    def step_unit(self) -> str | None:
        """The unit of time that one step is, if it is one."""
        return next((unit for unit in IN_A_YEAR if self.steps_in(unit) == 1), None)

    def steps_in(self, unit: str) -> float | None:
        """How many steps make a unit of time, as a whole number if it nearly is."""
        if self.calendar.unit not in IN_A_YEAR:
            return None
        steps = IN_A_YEAR[self.calendar.unit] / IN_A_YEAR[unit] / self.step
        # Months differ in length, so their mean step is only nearly a twelfth of a year.
        slack = 0.01 if steps < 13 else 1e-4
        return round(steps) if abs(steps - round(steps)) < slack * steps else float(f"{steps:.8g}")

    def filled(self, values: Floats) -> Floats:
        """The values at every step, with 0 at the empty ones."""
        whole = np.zeros(self.length)
        whole[self.places] = values
        return whole

    def reading(self, place: float) -> float:
        return float(self.calendar.readings(self.start + self.step * place))

    def _month(self, place: float) -> tuple[int, int]:
        """The year, and the month from 0. The 1st of a month may be two days off its twelfth."""
        first = self.reading(0) * 12
        first = round(first) if abs(first - round(first)) < 1e-4 else _month_of(self.reading(0))
        return divmod(round(first + place * 12 / (self.steps_in("year") or 1)), 12)

    def name(self, place: float) -> str:
        """When a step is, as precisely as the steps are fine."""
        reading = self.reading(place)
        if self.calendar.in_years and self.step_unit in ("year", "quarter", "month"):
            year, month = self._month(place)
            quarter, named = f"Q{month // 3 + 1} {year}", f"{MONTH_NAMES[month]} {year}"
            return {"year": str(year), "quarter": quarter, "month": named}[self.step_unit]
        if self.calendar.is_date:
            when = moment(reading)
            day = f"{when.day} {MONTH_NAMES[when.month - 1]}"
            day += f" {when.year}" if self.calendar.has_year else ""
            if (self.steps_in("day") or 0) <= 1:
                return day
            hour = f"{when:%H:%M:%S}" if (self.steps_in("minute") or 0) > 1 else f"{when:%H:%M}"
            # Times of day that came without a date are all read as of 1 January 1970.
            return hour if when.date() == datetime(1970, 1, 1).date() else f"{hour} on {day}"
        places = max(1 - int(np.floor(np.log10(self.step))), 0)
        return f"{round(reading, places):.12g}"

    def season(self, place: float, cycle: str | None) -> str | None:
        """Where a step falls in the `cycle`: a year, a week or a day. None if that is not known."""
        if cycle == "year" and self.calendar.in_years:
            if self.step_unit == "quarter":
                return f"Q{self._month(place)[1] // 3 + 1}"
            if self.step_unit == "month":
                return MONTH_NAMES[self._month(place)[1]]
            return MONTH_NAMES[moment(self.reading(place)).month - 1]
        if self.calendar.is_date and (
            cycle == "day" or (cycle == "week" and self.calendar.has_year)
        ):
            when = moment(self.reading(place))
            return DAY_NAMES[when.weekday()] if cycle == "week" else f"{when:%H:%M}"
        return None


def _month_of(year: float) -> int:
    """The month that holds a date, counted from the year 0."""
    when = moment(year)
    return 12 * when.year + when.month - 1


def extent(times: Column) -> tuple[str | None, str | None]:
    """The first and the last of a column's times, in words."""
    times = as_time(times)
    values = times.distinct[0]
    if not values.size or times.levels:
        return None, None
    if not times.is_date:
        return f"{values[0]:.12g}", f"{values[-1]:.12g}"
    step = float(np.median(np.diff(values))) if values.size > 1 else 1 / DAYS_A_YEAR
    calendar = Calendar("year", float(values[0]), is_date=True)
    line = Timeline(np.zeros(1, dtype=np.intp), values[:1], 0.0, step, True, calendar)
    return line.name(0), line.name(float(values[-1] - values[0]) / step)


def _places(times: Floats, unit: str) -> tuple[Ints, float, bool]:
    """The step of each distinct time, a step's length, and whether the times were even."""
    if times.size < 2:
        return np.zeros(times.size, dtype=np.intp), 1.0, True
    gaps, span = np.diff(times), float(times[-1] - times[0])
    for typical in np.quantile(gaps, [0.5, 0.05], method="lower"):
        counts = np.round(gaps / typical)
        fit = (counts > 0) & (np.abs(gaps / typical - counts) < EVEN_TOLERANCE * np.sqrt(counts))
        if fit.mean() >= EVEN_SHARE and counts.sum() <= MOST_STEPS_A_TIME * times.size:
            counts = np.round(gaps / (gaps[counts == 1].mean()))
            places = np.concatenate([[0], np.cumsum(counts)]).astype(np.intp)
            return places, span / int(places[-1]), True
    step = span / gaps.size
    if unit in IN_A_YEAR:  # A round step keeps a day or a year a whole number of them.
        lengths = (IN_A_YEAR[unit] / count for count in reversed(IN_A_YEAR.values()))
        step = next((length for length in lengths if step <= length < 8 * step), step)
    return np.round((times - times[0]) / step).astype(np.intp), step, False


def _means(values: Floats, steps: Ints, sites: Ints | None) -> Floats:
    """The mean at each step, adjusted for which sites happen to be present at it."""
    sizes = np.bincount(steps)
    means = np.bincount(steps, values) / sizes
    if sites is None or values.size == sizes.size * (sites.max() + 1):
        return means
    site_sizes = np.bincount(sites)
    for _ in range(SWEEPS_OVER_SITES):
        levels = np.bincount(sites, values - means[steps]) / site_sizes
        means = np.bincount(steps, values - levels[sites]) / sizes
    return means


def timeline(design: Series, values: Floats, calendar: Calendar) -> Timeline:
    """The rows must be in order of time."""
    new = np.diff(design.times, prepend=-np.inf) > 0
    places, step, even = _places(design.times[new], design.unit)
    start = float(design.times[0])
    if not even and calendar.is_date and step <= IN_A_YEAR[calendar.unit] / DAYS_A_YEAR:
        # Steps of an hour or a day begin where the clock's own do.
        since_1970 = (float(calendar.readings(start)) - 1970) * calendar.units_a_reading
        start -= (since_1970 + SLACK * step) % step - SLACK * step
        places = ((design.times[new] - start) / step + SLACK).astype(np.intp)
    of_rows = places[np.cumsum(new) - 1]
    first = np.diff(of_rows, prepend=-1) > 0
    means = _means(values, np.cumsum(first) - 1, design.sites)
    return Timeline(of_rows[first], means, start, step, even, calendar)


def line_through(places: Ints, values: Floats) -> Floats:
    """The least-squares line, at each place."""
    time = places - places.mean()
    spread = float(np.einsum("i,i", time, time)) or 1
    return np.asarray(values.mean() + time * float(np.einsum("i,i", time, values)) / spread)
