"""Finds the cycles in a series, as peaks of its periodogram that stand above their neighbours.

Noise of any smooth spectrum has periodogram ordinates that are nearly independent exponentials,
with nearly one mean among neighbours. So a peak's ratio to its neighbours' median has a known
distribution, whether the noise is white, autocorrelated or a random walk.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import log

import numpy as np
from scipy import fft, special

from ..data.serial import winsorize
from ..results import Floats, internal
from .timeline import Timeline, line_through

# The constants below were chosen with benchmarks/changes.py.
P_VALUE = 0.01
FEWEST_STEPS = 12
# A cycle of the calendar must be seen twice, and one of any other length three times.
FEWEST_CALENDAR_TURNS, FEWEST_TURNS = 2, 3
NEIGHBOURS = 40
OVERSAMPLING = 4
# Looking between the Fourier frequencies too is like making this many times as many tests.
SEARCH_FACTOR = 3
PEAKS_TRIED = 12
# A bend or a shift gives most power to the slowest waves. A cycle has this many times the mean
# power of the few waves just slower than itself.
ABOVE_SLOWER, SLOWER_WAVES = 2.5, 6
HARMONICS, LONGEST_FREE_SHAPE, PHASES = 6, 31, 360
SMALLEST_SHARE = 0.005
MOST_CYCLES = 3
# A cycle's size is said to change if it does so surely, and by this factor.
GROWTH_P_VALUE, SMALLEST_GROWTH = 0.01, 1.3


@dataclass(frozen=True)
class Cycle:
    """A pattern that repeats every `period` steps. `calendar` is year, week or day, if it is one.

    `swing` is from its trough to its peak, and `share` is its part of the series' variance. If its
    size changes steadily, `swings` has the swing in the first turn and in the last.
    """

    period: float
    calendar: str | None
    turns: float
    swing: float
    swings: tuple[float, float] | None
    peak: str | None
    trough: str | None
    share: float
    p_value: float
    shape: Floats = internal()
    """Its mean effect at evenly spaced points of a turn, from the series' first step."""
    fitted: Floats = internal()


def _whitened(line: Timeline, values: Floats) -> Floats:
    """What a first-order autoregression cannot predict of each value, across any gap before it."""
    gaps = np.diff(line.places)
    before, after = values[:-1][gaps == 1], values[1:][gaps == 1]
    squares = float(np.einsum("i,i", before, before))
    phi = float(np.clip(np.einsum("i,i", before, after) / (squares or 1), 0, 0.999))
    carried = phi**gaps
    shocks = (values[1:] - carried * values[:-1]) / np.sqrt((1 - carried**2) / (1 - phi**2))
    shocks = winsorize(np.concatenate([[values[0] * np.sqrt(1 - phi**2)], shocks]))
    return line.filled(shocks - shocks.mean())


class _Periodogram:
    """Frequencies are counted in turns over the whole series."""

    def __init__(self, line: Timeline, values: Floats) -> None:
        self.highest = line.length / 2
        size = fft.next_fast_len(OVERSAMPLING * line.length, real=True)
        self.power = np.abs(fft.rfft(_whitened(line, values), size)) ** 2
        self.fineness = size / line.length
        # With empty steps, ordinates must be further apart to be independent.
        self.spacing = line.length / line.places.size

    def at(self, turns: Floats) -> Floats:
        nearest = np.minimum(np.round(turns * self.fineness), self.power.size - 1)
        return np.asarray(self.power[nearest.astype(np.intp)])

    def p_value(self, turns: float, fundamental: float | None = None) -> float:
        """The chance of a ratio this high to the neighbours' median (Rohling, 1983).

        The neighbours leave out the harmonics of any `fundamental`.
        """
        offsets = np.arange(1 if fundamental else 2, 2 * NEIGHBOURS)
        near = turns + self.spacing * np.column_stack([-offsets, offsets]).ravel()
        near = near[(near >= 0.9) & (near <= self.highest - 0.4)]
        if fundamental:
            near = near[np.abs(near - np.round(near / fundamental) * fundamental) > 0.7]
        around = np.sort(self.at(near[:NEIGHBOURS]))
        if around.size < 3:
            return 1.0
        rank, power = around.size // 2 + 1, float(self.at(np.array(turns)))
        if turns > self.highest - 0.5:  # The fastest wave has one degree of freedom, and not two.
            power /= 2
        background = float(around[rank - 1])
        # A slow wave's neighbours are mostly faster, and so too weak if the level drifts.
        slower = near[near < turns][:SLOWER_WAVES]
        if slower.size and turns < NEIGHBOURS / 2:
            background = max(background, float(np.median(self.at(slower))))
        ratio = power / max(background, 1e-30 * power, 1e-300)
        remaining = around.size - np.arange(rank)
        return float(np.prod(remaining / (remaining + ratio)))

    def is_peak(self, turns: float) -> bool:
        slower = turns - np.arange(1, SLOWER_WAVES + 1, dtype=np.float64)
        slower = slower[slower >= 0.9]
        return bool(
            slower.size and self.at(np.array(turns)) > ABOVE_SLOWER * self.at(slower).mean()
        )

    def calendar_p_value(self, turns: float) -> float:
        """For a known length: its own wave, or all its harmonics together by Fisher's method."""
        waves = turns * np.arange(1, HARMONICS + 1, dtype=np.float64)
        waves = waves[waves <= self.highest + 1e-6]
        if not any(map(self.is_peak, waves)):
            return 1.0
        each = [self.p_value(wave, turns) for wave in waves]
        if len(each) == 1:
            return each[0]
        together = special.chdtrc(2 * len(each), -2 * np.log(np.maximum(each, 1e-300)).sum())
        return 2 * min(each[0] if self.is_peak(turns) else 1.0, float(together))

    def search(self) -> tuple[float, float]:
        """The turns of the clearest peak of any length, and its p-value for the whole search.

        Each octave of lengths gets an equal part of the chance of a false alarm.
        """
        first = int(np.ceil((FEWEST_TURNS - 0.25) * self.fineness))
        edges = np.unique(np.geomspace(first, self.power.size, PEAKS_TRIED + 1).round().astype(int))
        best = (0.0, 1.0)
        for start, stop in pairwise(edges):
            turns = self._summit(start + int(self.power[start:stop].argmax()))
            if turns and self.is_peak(turns):
                tests = SEARCH_FACTOR * turns * max(log(self.highest / FEWEST_TURNS), 1)
                best = min(best, (turns, tests * self.p_value(turns)), key=lambda it: it[1])
        return best

    def _summit(self, at: int) -> float | None:
        """Where a parabola through an ordinate and its neighbours peaks, if it is the highest."""
        if at == self.power.size - 1:
            return self.highest
        left, top, right = self.power[at - 1 : at + 2]
        if top <= max(left, right):
            return None
        return float(at + (left - right) / (left - 2 * top + right) / 2) / self.fineness

    def fundamental(self, turns: float) -> float:
        """A cycle with sharp corners may show best in a harmonic of its true length."""
        for divisor in range(2 * HARMONICS, 1, -1):
            slower = turns / divisor
            if (
                slower >= FEWEST_TURNS - 0.25
                and self.is_peak(slower)
                and self.p_value(slower, slower) < P_VALUE / (2 * HARMONICS) ** 2
            ):
                return slower
        return turns


def _shape(line: Timeline, values: Floats, period: float) -> tuple[Floats, Floats]:
    """The mean effect at each point of a turn, and at each step, fitted beside a line.

    A short whole period has a free value at each step. Any other is a sum of harmonics.
    """
    is_free = period == round(period) and period <= LONGEST_FREE_SHAPE
    points = round(period) if period == round(period) and period <= PHASES else PHASES
    phases = np.round(line.places * (points / period)).astype(np.intp) % points
    sizes = np.bincount(phases, minlength=points)
    if is_free:
        basis = np.eye(points)
    else:
        count = max(min(HARMONICS, int(period / 2), line.places.size // 30), 1)
        angles = 2 * np.pi / points * np.outer(np.arange(points), np.arange(1, count + 1))
        basis = np.column_stack([np.ones(points), np.cos(angles), np.sin(angles)])
    root = np.sqrt(sizes)

    def projected(y: Floats) -> Floats:
        totals = np.bincount(phases, y, points) / np.maximum(root, 1)
        return np.asarray(basis @ np.linalg.lstsq(basis * root[:, None], totals, rcond=1e-6)[0])

    time = line.places - line.places.mean()
    of_time = projected(time)
    left = time - of_time[phases]
    slope = np.einsum("i,i", left, values) / (np.einsum("i,i", left, left) or 1)
    shape = projected(values) - slope * of_time
    shape -= shape[phases].mean()
    # Nothing is known of a part of the turn that is never seen, such as a weekend.
    seen = (
        sizes > 0
        if is_free
        else np.convolve(np.tile(sizes, 3), np.ones(int(points / period) * 2 + 7), "same")[
            points:-points
        ]
        > 0
    )
    return np.where(seen, shape, np.nan), shape[phases]


def _sizes(line: Timeline, values: Floats, fitted: Floats, period: float) -> Floats | None:
    """The cycle's relative size at each step, if its turns grow or shrink steadily."""
    turn = (line.places / period).astype(np.intp)
    weights = np.bincount(turn, fitted**2)
    whole = np.flatnonzero(weights > 0.6 * np.median(weights))
    if whole.size < 4:
        return None
    sizes = np.bincount(turn, fitted * values)[whole] / weights[whole]
    straight = line_through(whole, sizes)
    explained, left = np.var(straight), np.var(sizes - straight)
    ratio = explained * (whole.size - 2) / max(left, 1e-12)
    low, high = sorted(straight[[0, -1]])
    if special.fdtrc(1, whole.size - 2, ratio) > GROWTH_P_VALUE or high < SMALLEST_GROWTH * low:
        return None
    # The turns' own sizes are smoothed on a log scale, so that no size is below zero.
    logs = np.log(np.maximum(sizes, 0.05 * sizes.max()))
    slope, level = np.polyfit(whole + 0.5, logs, 1, w=np.exp(logs / 2))
    return np.asarray(np.exp(level + slope * line.places / period))


def _cycle(line: Timeline, values: Floats, period: float, calendar: str | None, p: float) -> Cycle:
    shape, fitted = _shape(line, values, period)
    swing, swings = float(np.nanmax(shape) - np.nanmin(shape)), None
    if (sizes := _sizes(line, values, fitted, period)) is not None:
        fitted = fitted * sizes
        first, last = np.interp([period / 2, line.length - period / 2], line.places, sizes)
        swings = (swing * float(first), swing * float(last))
    peak, trough = (
        line.season(find(shape) * period / shape.size, calendar)
        for find in (np.nanargmax, np.nanargmin)
    )
    left = values - fitted
    explained = np.var(values) - np.var(left - line_through(line.places, left))
    share = float(np.clip(explained / np.var(line.values), 0, 1))
    turns = line.length / period
    return Cycle(period, calendar, turns, swing, swings, peak, trough, share, p, shape, fitted)


def _calendar_periods(line: Timeline) -> dict[str, float]:
    lengths = {unit: line.steps_in(unit) or 0 for unit in ("day", "week", "year")}
    longest = 1.02 * line.length / FEWEST_CALENDAR_TURNS
    return {unit: steps for unit, steps in lengths.items() if 2 <= steps <= longest}


def _is_harmonic(line: Timeline, turns: float, period: float) -> bool:
    """Whether a wave is so near a harmonic of the period that it belongs to that cycle."""
    own = line.length / period
    multiple = round(turns / own)
    return 1 <= multiple <= 4 * HARMONICS and abs(turns - multiple * own) < min(1.5, own / 4)


def _next_cycle(line: Timeline, values: Floats, found: list[Cycle]) -> Cycle | None:
    periodogram, known = _Periodogram(line, values), _calendar_periods(line)
    # The calendar's periods share half of the chance of a false alarm, and the search has the rest.
    candidates: list[tuple[float, str | None, float]] = [
        (period, unit, 2 * len(known) * periodogram.calendar_p_value(line.length / period))
        for unit, period in known.items()
        if not any(cycle.calendar == unit for cycle in found)
    ]
    candidates = [candidate for candidate in candidates if candidate[2] < P_VALUE]
    turns, p = periodogram.search()
    p *= 2 if known else 1
    taken = [*(cycle.period for cycle in found), *(candidate[0] for candidate in candidates)]
    if p < P_VALUE and not any(_is_harmonic(line, turns, period) for period in taken):
        slowest = periodogram.fundamental(turns)
        period, slack = line.length / slowest, 0.2 * slowest / turns
        named = (u for u, steps in known.items() if abs(line.length / steps - slowest) < 2 * slack)
        if unit := next(named, None):
            period = known[unit]
        elif abs(line.length / round(period) - slowest) < slack:
            period = round(period)
        candidates.append((period, unit, p))
    cycles = [_cycle(line, values, *candidate) for candidate in candidates]
    return max(cycles, key=lambda cycle: cycle.share, default=None)


def cycles_of(line: Timeline, values: Floats) -> list[Cycle]:
    """The cycles in `values`, which are the line's own or those less any shifts; largest first."""
    found: list[Cycle] = []
    if line.places.size < FEWEST_STEPS:
        return found
    left = values - line_through(line.places, values)
    # What rounding leaves of a perfect line may well repeat.
    floor = max(SMALLEST_SHARE * float(np.var(left)), 1e-10 * float(np.var(line.values)))
    while len(found) < MOST_CYCLES and np.var(left) > floor:
        cycle = _next_cycle(line, left, found)
        if cycle is None or cycle.share * np.var(line.values) < floor:
            break
        # A cycle whose timing drifts leaves peaks beside its own, which are not further cycles.
        if not cycle.calendar and any(
            not c.calendar or 2 / 3 < c.period / cycle.period < 1.5 for c in found
        ):
            break
        found.append(cycle)
        left = left - cycle.fitted
        left -= line_through(line.places, left)
    return sorted(found, key=lambda cycle: -cycle.share)
