"""A column against time: its trend, its cycles, its shifts of level and its autocorrelation."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeAlias, Unpack

import numpy as np
from msgspec import Meta

from ..data.designs import Design, Series, Subjects, Trend, half_width
from ..data.inputs import Data
from ..data.sample import Sample
from ..data.sample_options import RowOptions
from ..data.serial import autocorrelation, is_correlated
from ..inference import cycles, shifts
from ..inference.cycles import Cycle, cycles_of
from ..inference.shifts import Levels, Shift, levels_of
from ..inference.timed import Timed, timed
from ..inference.timeline import IN_A_YEAR, Timeline, line_through, timeline
from ..options import VERBATIM, ColumnNames
from ..results import Floats, Result, defined, internal

Course: TypeAlias = Literal[
    "trend", "shifts", "trend and shifts", "trend or shift", "level", "wandering", "unknown"
]
FEWEST_FOR_AUTOCORRELATION = 20
USUAL_LAGS = 24
# About the 5% point of n(1 - r) for a random walk less its line, in Dickey and Fuller's test.
UNIT_ROOT_CUTOFF = 21
STRETCHES, DRIFT_LEVEL = 16, 0.98
# Changes between the means of a random walk's stretches have a correlation of 1/4 (Working, 1960).
AVERAGING_INFLATION = 1.5


@dataclass(frozen=True)
class TimeSeries(Result):
    """`course` is the best account of the level: trend, shifts, trend and shifts, trend or shift
    (if either fits), level, wandering or unknown. `trend` is the least-squares slope whatever the
    course, a year for dates. `period` is that of the largest of the `cycles`, in steps, each of
    which is `step` of the trend's unit. `autocorrelation` is between neighbouring steps, and
    `remaining_autocorrelation` is the same once the course and the cycles are taken out.
    """

    n: int
    missing: int
    steps: int
    empty_steps: int
    step: float
    start: str
    end: str
    course: Course
    trend: Trend | None
    reason: str | None
    period: float | None
    period_reason: str | None
    cycles: tuple[Cycle, ...]
    shifts: tuple[Shift, ...]
    shifts_reason: str | None
    autocorrelation: float | None
    remaining_autocorrelation: float | None
    design: Design
    timed: Timed = internal()
    timeline: Timeline = internal()
    own_trend: Trend | None = internal()
    """The trend in the clock's own unit, which for a short span of dates is less than a year."""
    level: Floats = internal()
    """The line, or the levels between shifts, at each step."""
    remainder: Floats = internal()
    remainder_is_correlated: bool = internal()
    correlations: Floats | None = internal()
    """The autocorrelations from lag 0, in a row for the series and one for its remainder."""
    sample: Sample = internal()


def _decomposed(line: Timeline) -> tuple[list[Cycle], Levels]:
    """Each can hide the other, so the cycles are sought again once any shifts are known."""
    found = cycles_of(line, line.values)
    levels = levels_of(line, line.values - sum(cycle.fitted for cycle in found))
    if levels.shifts:
        found = cycles_of(line, line.values - levels.fitted)
        levels = levels_of(line, line.values - sum(cycle.fitted for cycle in found))
    return found, levels


def _excludes_zero(trend: Trend | None) -> bool:
    return bool(trend and trend.low is not None and trend.high and trend.low * trend.high > 0)


def _is_like_a_walk(remainder: Floats) -> bool:
    """Whether the remainder returns to the line too slowly to rule out a random walk."""
    if remainder.size < FEWEST_FOR_AUTOCORRELATION or not remainder.any():
        return False
    steps = Series.in_row_order(remainder.size)
    pull = remainder.size * (1 - autocorrelation(remainder, 1)[1])
    return bool(pull < UNIT_ROOT_CUTOFF) or steps.wanders(remainder)


def _drifts(values: Floats) -> bool:
    """Whether the changes from one stretch to the next have a mean other than 0."""
    changes = np.diff([part.mean() for part in np.array_split(values, STRETCHES)])
    plain = Design().variance(changes)
    variance = replace(plain, value=plain.value * AVERAGING_INFLATION)
    return abs(float(changes.sum())) > half_width(variance, DRIFT_LEVEL)


def _course(
    rows: Timed, line: Timeline, adjusted: Floats, remainder: Floats, levels: Levels
) -> Course:
    """Judged once the cycles are taken out, since part of a turn can tilt a line."""
    if levels.shifts:
        return "trend and shifts" if levels.sloped else "shifts"
    if isinstance(rows.sample.design, Subjects):
        trend = rows.trend()
        return (
            "trend"
            if _excludes_zero(trend)
            else "level"
            if trend and trend.low is not None
            else "unknown"
        )
    steps = Series.of(line.times, None, "").of_rows(slice(None))
    if not (trend := steps.trend(adjusted)) or adjusted.std() <= 1e-6 * line.values.std():
        return "level" if trend or line.places.size >= FEWEST_FOR_AUTOCORRELATION else "unknown"
    if _is_like_a_walk(remainder):
        return "trend" if _drifts(adjusted) else "wandering"
    if _excludes_zero(trend) or steps.strong_trend(adjusted):
        return "trend or shift" if levels.step_fits else "trend"
    return "level"


def _scaled(trend: Trend, factor: float, per: str) -> Trend:
    low, high = (None if end is None else end * factor for end in (trend.low, trend.high))
    return replace(trend, estimate=trend.estimate * factor, low=low, high=high, per=per)


def _correlations(line: Timeline, remainder: Floats, period: float | None) -> Floats | None:
    """With empty steps, each lag is scaled up for the pairs that it lacks."""
    if line.places.size < FEWEST_FOR_AUTOCORRELATION or not np.ptp(line.values):
        return None
    lags = min(max(USUAL_LAGS, round(2.2 * (period or 0))), line.length // 3)
    found = np.array(
        [autocorrelation(line.filled(x - x.mean()), lags) for x in (line.values, remainder)]
    )
    if line.length > line.places.size:
        seen = line.filled(np.ones(line.places.size))
        spectrum = np.abs(np.fft.rfft(seen, 2 * line.length)) ** 2
        pairs = np.fft.irfft(spectrum)[: lags + 1].round()
        share = pairs / seen.sum() * line.length / (line.length - np.arange(lags + 1))
        found = np.where(pairs > 0, np.clip(found / np.maximum(share, 1e-9), -1, 1), np.nan)
    return found


def _none_because(line: Timeline, fewest: int, otherwise: str) -> str:
    if line.places.size < fewest:
        return f"that takes at least {fewest} steps"
    return otherwise if np.ptp(line.values) else "the values do not vary"


def _no_trend_because(rows: Timed, trend: Trend | None) -> str | None:
    if trend is None:
        if rows.sample.constant:
            return "the values do not vary"
        return "there are too few times" if (rows.clock.units or 0) < 4 else "no value ever changes"
    if trend.low is not None:
        return None
    if isinstance(rows.sample.design, Subjects):
        return "only one subject is seen at more than one time"
    return "the series strays too far and too slowly from the line"


def series(
    data: Data = None,
    *,
    column: ColumnNames = None,
    success: Annotated[
        str | float | bool | None,
        Meta(description="For categories, the one whose share is followed.", extra=VERBATIM),
    ] = None,
    **options: Unpack[RowOptions],
) -> TimeSeries:
    """A column against time, with its trend, its cycles and any shifts in its level.

    Use it for anything recorded over time: one series, several sites, or subjects who are each
    measured repeatedly. The clock is found from the table unless `time` names it, and without one
    the rows are taken in the order in which they stand.

    >>> sales = [10 + month + [9, 0, -2, -7][month % 4] + month % 7 / 9 for month in range(48)]
    >>> result = samplebook.series(sales)
    >>> result.course, round(result.trend.estimate, 1), result.period
    ('trend', 1.0, 4)
    """
    given = {"column": column, "success": success, **options}
    rows = timed(data, {name: value for name, value in given.items() if value is not None})
    sample, calendar = rows.sample, rows.calendar
    sample.require(1, "A series")
    line = timeline(rows.clock, sample.x, calendar)
    own_trend = None if sample.constant else rows.trend()
    trend, step = own_trend, line.step / calendar.units_a_reading
    if own_trend and calendar.is_date:
        trend = _scaled(own_trend, IN_A_YEAR[own_trend.per], "year")

    found, levels = _decomposed(line)
    adjusted = line.values - sum(cycle.fitted for cycle in found)
    remainder = adjusted - (levels.fitted if levels.shifts else line_through(line.places, adjusted))
    if remainder.std() <= 1e-6 * line.values.std():
        remainder = np.zeros(remainder.size)
    slope = own_trend.estimate if own_trend else 0.0
    straight = sample.x.mean() + slope * (line.times - rows.clock.times.mean())
    period = found[0].period if found else None
    correlations = _correlations(line, remainder, period)
    at_one = [None, None] if correlations is None else [*map(defined, correlations[:, 1])]
    no_cycle = _none_because(line, cycles.FEWEST_STEPS, "none stands out from the noise")
    no_shift = _none_because(line, shifts.FEWEST_STEPS, "none stands out from the noise")
    return TimeSeries(
        n=sample.n,
        missing=sample.missing,
        steps=line.places.size,
        empty_steps=line.length - line.places.size,
        step=step,
        start=line.name((rows.clock.times[0] - line.start) / line.step),
        end=line.name((rows.clock.times[-1] - line.start) / line.step),
        course=_course(rows, line, adjusted, remainder, levels) if own_trend else "unknown",
        trend=trend,
        reason=_no_trend_because(rows, own_trend),
        period=period,
        period_reason=None if found else no_cycle,
        cycles=tuple(found),
        shifts=levels.shifts,
        shifts_reason=None if levels.shifts else no_shift,
        autocorrelation=at_one[0],
        remaining_autocorrelation=at_one[1] if remainder.any() else None,
        design=sample.design,
        timed=rows,
        timeline=line,
        own_trend=own_trend,
        level=levels.fitted if levels.shifts else straight,
        remainder=remainder,
        remainder_is_correlated=is_correlated(remainder),
        correlations=correlations,
        sample=sample,
    )
