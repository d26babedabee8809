"""Intervals for rows that are repeated measures or a series.

A smooth statistic is nearly a sum of its rows' influence values, so its interval comes from the
design's variance of that sum. A share or a quantile takes its usual interval at the effective size.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, isfinite, sqrt

import numpy as np
from numpy.random import Generator
from scipy import special

from ..data.designs import Design, Series, Subjects, centred
from ..data.sample import Sample
from ..data.serial import Variance, block_length
from ..results import Floats, Interval, Ints
from ..simulation.draws import CHUNK, indices, mapped, simulate
from ..simulation.left_out import WithoutUnit
from ..statistics.statistic import Statistic
from ..statistics.traits import Scale
from .intervals import t_value, tails
from .replicates import Simulated

STREAM = 5
# With fewer subjects or blocks than this, their skewness cannot be estimated.
FEWEST_FOR_SKEWNESS = 8
# More are added up in this many groups, which keeps the skewness of their total.
MOST_TOTALS = 500
# What a larger correlation lacks of 1 is rounding error, and so is its standard error.
PERFECT_CORRELATION = 1 - 1e-14


def method_of(design: Design) -> str:
    """The name of the interval that allows for this design."""
    return "cluster" if isinstance(design, Subjects) else "block"


def is_smooth(statistic: Statistic) -> bool:
    """Whether the jackknife measures its error. For quantiles, modes and extremes it does not."""
    return statistic.traits.needs == "moments" or all(
        part.has_error and part.traits.needs != "ranks" and not part.function
        for part in statistic.parts
    )


def influence(sample: Sample, statistic: Statistic) -> Floats:
    """How far each row moves the estimate. A subject's rows add up to its own effect on it."""
    estimate, design = statistic.of(sample), sample.design
    with np.errstate(all="ignore"):
        rows = centred(estimate - statistic.jackknife(sample.source), None)
        if not isinstance(design, Subjects):
            return rows
        if statistic.traits.needs == "moments":
            whole = estimate - statistic.value(WithoutUnit(sample.source, design.codes))
        else:
            whole = design.totals(rows) * (sample.n - 1) / (sample.n - design.sizes)
        return matching_subjects(centred(rows, sample.strata), whole, design, sample.strata)


def matching_subjects(
    rows: Floats, whole: Floats, design: Subjects, strata: Ints | None = None
) -> Floats:
    """The rows' values, moved so that each subject's add up to its value in `whole`."""
    if strata is not None:
        stratum = np.zeros(whole.size, dtype=np.intp)
        stratum[design.codes] = strata
        sizes = np.bincount(stratum)[stratum]
        whole = centred(whole, stratum) * np.sqrt(sizes / np.maximum(sizes - 1, 1))
    return np.asarray(rows + ((whole - design.totals(rows)) / design.sizes)[design.codes])


@dataclass(frozen=True, eq=False)
class Linearised:
    """An estimate with its rows' influence values, which give it an interval at any level.

    If `resamples` is set, the interval is studentized over whole subjects or blocks, and so follows
    their skewness. Otherwise it is a t interval on the `scale`.
    """

    estimate: float
    influence: Floats
    design: Design
    weights: Floats | None = None
    scale: Scale = Scale.PLAIN
    resamples: int = 0
    seed: int = 0

    @cached_property
    def variance(self) -> Variance:
        if not np.isfinite(self.influence).all():
            return Variance(np.nan, 1)
        return self.design.variance(self.influence, self.weights)

    @cached_property
    def _pivots(self) -> tuple[Simulated, int] | None:
        """The t statistics of resampled totals, and the number of totals in each resample."""
        if not self.resamples:
            return None
        totals, count = _totals(self.influence, self.design)
        if count < FEWEST_FOR_SKEWNESS:
            return None
        totals = centred(totals / np.abs(totals).max(), None)

        def work(rng: Generator, rows: int, keep: int) -> Floats:
            drawn = totals.take(indices(rng, totals.size, rows, count)[:keep])
            sums, squares = drawn.sum(axis=1), np.einsum("ij,ij->i", drawn, drawn)
            return np.asarray(sums * np.sqrt((count - 1) / np.fmax(count * squares - sums**2, 0)))

        pivots = simulate(work, self.resamples, count, (self.seed, STREAM))
        # Tied totals can leave resamples with no spread, and so with no pivot.
        return (Simulated(pivots), count) if np.mean(np.abs(pivots) < 1e6) > 0.999 else None

    def interval(self, level: float, method: str = "") -> Interval:
        method, scale = method or method_of(self.design), self.scale
        with np.errstate(all="ignore"):
            centre = scale.forward(self.estimate)
            unit = sqrt(self.variance.value) * scale.slope(self.estimate)
        is_perfect = scale is Scale.FISHER and abs(self.estimate) > PERFECT_CORRELATION
        if is_perfect or not (isfinite(centre) and 0 < unit < np.inf):
            return Interval(method, reason="the standard error is zero or undefined")
        t = t_value(level, self.variance.freedom)
        multiples, errors = np.array([t, -t]), np.zeros(2)
        if self._pivots:
            pivots, count = self._pivots
            stretch = t / t_value(level, count - 1)  # For the design's own degrees of freedom.
            multiples = stretch * np.array([pivots.quantile(p) for p in tails(level)[::-1]])
            errors = stretch * np.array([pivots.quantile_error(p) for p in tails(level)[::-1]])
        with np.errstate(all="ignore"):
            ends = scale.back(centre - unit * multiples)
            moved = np.abs(scale.back(centre - unit * (multiples + errors)) - ends)
        if not np.isfinite(ends).all():
            return Interval(method, reason="the standard error is too large to bound it")
        return Interval(method, *ends.tolist(), *moved.tolist())


def _totals(values: Floats, design: Design) -> tuple[Floats, int]:
    """The totals of subjects, or of all circular blocks, and how many make up one resample."""
    if isinstance(design, Series):
        steps = design.totals(values)
        length = block_length(steps)
        if length > 2:  # Skewness shows only in blocks longer than those that suit a variance.
            length = max(min(2 * length, steps.size // FEWEST_FOR_SKEWNESS), length)
        length = max(length, ceil(steps.size / MOST_TOTALS))
        running = np.cumsum(np.concatenate([[0], steps, steps[:length]]))
        return running[length:-1] - running[: steps.size], steps.size // length
    totals = design.totals(values) if isinstance(design, Subjects) else values
    if totals.size > MOST_TOTALS:
        whole, rest = np.split(totals, [totals.size // MOST_TOTALS * MOST_TOTALS])
        totals = whole.reshape(-1, MOST_TOTALS).sum(axis=0, dtype=np.float64)
        totals[: rest.size] += rest
    return totals, totals.size


def at_or_below(sample: Sample, p: float) -> Floats:
    """1 for the rows up to the p quantile, and 0 for the rest. Its mean decides the quantile."""
    rank = min(max(round(p * sample.n), 1), sample.n)
    value = sample.sorted[rank - 1]
    chosen = sample.x < value if value == sample.sorted[-1] else sample.x <= value
    return np.asarray(chosen, dtype=np.float64)


def effective_size_at(sample: Sample, p: float) -> float:
    """The effective size for the share of values below the p quantile.

    The few values in a tail understate how alike they are, so this is the least of the sizes at p
    and part of the way to the median.
    """

    def size(share: float) -> float:
        return sample.design.effective_size(centred(at_or_below(sample, share), sample.strata))

    known: dict[float, float] = sample.remember("effective sizes", dict)
    shares = (p, 0.75 * p + 0.125)
    lacking = [share for share in dict.fromkeys(shares) if share not in known]
    threads = len(lacking) if sample.n > CHUNK else 1
    known.update(zip(lacking, mapped(size, lacking, threads), strict=True))
    return min(*(known[share] for share in shares), sample.n)


def effective_size(sample: Sample) -> float:
    """How many independent values would pin down the distribution as well as the sample does."""
    if sample.design.independent:
        return sample.n
    return 1 if sample.trend else min(effective_size_at(sample, p) for p in (0.25, 0.5, 0.75))


def quantile_interval(sample: Sample, p: float, level: float) -> Interval:
    """Woodruff's (1952) interval: bounds on the share below the quantile, read off the ECDF.

    At an effective size of n, this is the usual interval between two order statistics.
    """
    size, n, tail = effective_size_at(sample, p), sample.n, tails(level)[0]
    method = method_of(sample.design)

    def share_below(chance: float) -> float:
        """Where a quantile with this chance below it stands, as a share; 0 if beyond the data."""
        if (1 - chance) ** size > tail:
            return 0.0
        few, many = 1.0, size  # Bisects for the rank that falls above the quantile this rarely.
        for _ in range(40):
            rank = (few + many) / 2
            too_high = special.betaincc(rank, size + 1 - rank, chance) > tail
            few, many = (few, rank) if too_high else (rank, many)
        return few / (size + 1)

    low, high = share_below(p), share_below(1 - p)
    if not (low and high):
        return Interval(
            method,
            reason=f"the rows are worth about {size:,.0f} independent values, too few for it",
        )
    first, last = max(floor(low * (n + 1) + 1e-6), 1), min(ceil((1 - high) * (n + 1) - 1e-6), n)
    return Interval(method, float(sample.sorted[first - 1]), float(sample.sorted[last - 1]))
