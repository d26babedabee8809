"""What a row is: an independent case, a repeated measure of a subject, or a step of a series.

Each design can say how uncertain a sum over its rows is. An estimate is nearly such a sum, of the
rows' influence values, so that is all that an interval or a test needs from it.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, sqrt
from typing import Any, Self

import numpy as np
from scipy import special

from ..results import Floats, Ints, internal
from .codes import grouping_order, renumbered
from .serial import (
    MOST_BATCHES,
    Variance,
    autoregression,
    block_length,
    is_correlated,
    long_run_variance,
)

# A trend leaves a series without a level if it is this sure, and explains this share of variance.
TREND_P_VALUE, TREND_SHARE = 0.002, 0.2
# A series worth fewer independent values than this cannot be told from a random walk.
FEWEST_EFFECTIVE_VALUES = 3
# Of n independent values, about 1 set in 10 seems to inflate a variance by this over sqrt(n).
CHANCE_INFLATION = 3.3
LONGEST_MEMORY = 5_000
# Below this design effect, subjects differ only by rounding, as in a column of national figures.
ROUNDING_INFLATION = 1e-16


def centred(values: Floats, groups: Ints | None) -> Floats:
    """Each value less the mean of its group, or of all the values."""
    if groups is None:
        return values - float(values.mean())
    means = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)
    return np.asarray(values - means[groups])


def half_width(variance: Variance, level: float = 0.95) -> float:
    return sqrt(variance.value) * float(special.stdtrit(variance.freedom, (1 + level) / 2))


@dataclass(frozen=True, eq=False)
class Design:
    """`kind` is independent, subjects or series. `column` names the subjects or the clock.

    `units` counts the subjects or the steps, and `within` names the sites that each have a series.
    """

    kind: str = field(default="independent", init=False)
    column: str | None = None
    within: str | None = None
    units: int | None = None
    given: bool = field(default=False, metadata={"internal": True})
    """Whether an option chose it."""

    @property
    def independent(self) -> bool:
        return self.kind == "independent"

    def of_rows(self, rows: Any) -> Self:
        """The design of some of the rows, or of the rows in another order."""
        return self

    def simplified(self) -> "Design":
        """Independent, if no subject has two rows left, or a series has hardly any steps."""
        return self

    def variance(self, influence: Floats, weights: Floats | None = None) -> Variance:
        """The variance of the sum of the rows' influence values.

        `weights` say how heavily the estimate leans on each row, if not on all alike.
        """
        n, d = influence.size, centred(influence, None)
        return Variance(float(np.einsum("i,i", d, d)) * n / max(n - 1, 1), max(n - 1, 1))

    def variance_of_total(self, values: Floats) -> Variance:
        """The variance of n times the values' mean."""
        return self.variance(centred(values, None))

    def effective_size(self, values: Floats, level: float = 0.95) -> float:
        """How many independent values would give their mean an interval as wide as these do.

        It allows for the design's fewer degrees of freedom, as Korn and Graubard (1998) do.
        """
        if self.independent:
            return values.size
        ours = half_width(self.variance_of_total(values), level)
        if not ours:  # Values that never vary say nothing of how alike neighbours are.
            return min(self.units or 1, values.size)
        return max(values.size * (half_width(Design().variance(values), level) / ours) ** 2, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Subjects(Design):
    """Rows that share a subject may be alike, and subjects are independent."""

    kind: str = field(default="subjects", init=False)
    codes: Ints = internal()

    @staticmethod
    def of(labels: Any, column: str, given: bool = False) -> "Subjects":
        codes = renumbered(labels)
        return Subjects(column, units=int(codes.max(initial=-1)) + 1, given=given, codes=codes)

    def of_rows(self, rows: Any) -> Self:
        codes = renumbered(self.codes[rows])
        return replace(self, codes=codes, units=int(codes.max(initial=-1)) + 1)

    def simplified(self) -> Design:
        return Design() if self.units == self.codes.size and not self.given else self

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    def totals(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes, values), dtype=np.float64)

    def variance(self, influence: Floats, weights: Floats | None = None) -> Variance:
        """The jackknife over subjects, if each one's values add up to the effect of leaving it out.

        The degrees of freedom are Satterthwaite's, for rows that are equally correlated within
        subjects. They are few if a few subjects carry most of the weight.
        """
        totals, count = centred(self.totals(influence), None), self.sizes.size
        squares = float(totals @ totals)
        apart = together = self.sizes.astype(np.float64)
        if weights is not None:
            apart, together = self.totals(weights**2), self.totals(weights)
        together = together**2
        inflation = squares / (float(np.einsum("i,i", influence, influence)) or 1)
        if inflation < ROUNDING_INFLATION:
            squares = 0.0
        room = together.sum() / apart.sum() - 1
        alike = np.clip((inflation - 1) / room, 0, 1) if room > 1e-9 else 0
        shares = apart + alike * (together - apart)
        freedom = shares.sum() ** 2 / (shares @ shares) * (count - 1) / count
        return Variance(squares * (count - 1) / count, max(float(freedom), 1.0))

    def variance_of_total(self, values: Floats) -> Variance:
        factors = values.size / np.maximum(values.size - self.sizes, 1)
        return self.variance(centred(values, None) * factors.take(self.codes))


def p_of_drift(values: Floats) -> float:
    """The test that the steps of a series average 0, which holds even for a random walk."""
    steps = np.diff(values)
    if np.all(steps > 0) or np.all(steps < 0):
        return 2.0 ** (1 - steps.size)  # The sign test.
    variance = long_run_variance(steps)
    t = abs(float(steps.sum())) / sqrt(variance.value) if variance.value else np.inf
    return float(2 * special.stdtr(variance.freedom, -t))


@dataclass(frozen=True)
class Trend:
    """The least-squares slope, in the column's units `per` unit of the clock, and its interval.

    The interval is None if the series wanders too widely round the line to give one.
    """

    estimate: float
    low: float | None
    high: float | None
    per: str
    share: float = internal()
    p_value: float = internal()


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Design):
    """Rows in order of time, whose neighbours may be alike. Several rows may share a step.

    Without a `column`, the order is the file's, and time is counted in rows.
    """

    kind: str = field(default="series", init=False)
    times: Floats = internal()
    unit: str = internal()
    sites: Ints | None = internal()

    @staticmethod
    def of(
        times: Floats, column: str | None, unit: str, sites: tuple[str, Any] | None = None
    ) -> "Series":
        """The rows may be in any order, until `of_rows(order)` is taken."""
        within, codes = (sites[0], renumbered(sites[1])) if sites else (None, None)
        return Series(column, within, times=times, unit=unit, sites=codes)

    @staticmethod
    def in_row_order(rows: int) -> "Series":
        return Series.of(np.arange(rows, dtype=np.float64), None, "row").of_rows(slice(None))

    @property
    def order(self) -> Ints | slice:
        if self.sites is None:
            rising = np.all(self.times[1:] >= self.times[:-1])
            return slice(None) if rising else np.argsort(self.times, kind="stable")
        steps = np.diff(self.times)
        rising = np.all((steps > 0) | ((steps == 0) & (self.sites[1:] >= self.sites[:-1])))
        return slice(None) if rising else np.lexsort((self.sites, self.times))

    def of_rows(self, rows: Any) -> Self:
        if self.units and isinstance(rows, slice) and rows == slice(None):
            return self
        times = self.times[rows]
        sites = None if self.sites is None else renumbered(self.sites[rows])
        steps = int(np.count_nonzero(times[1:] != times[:-1])) + 1
        return replace(self, times=times, sites=sites, units=steps)

    def simplified(self) -> Design:
        return Design() if (self.units or 0) < 4 and not self.given else self

    @cached_property
    def _starts(self) -> Ints:
        """The first row of each step."""
        return np.flatnonzero(np.append(True, self.times[1:] != self.times[:-1]))

    @cached_property
    def _by_site(self) -> Ints:
        """The rows of each site in turn."""
        assert self.sites is not None
        return grouping_order(self.sites)

    def totals(self, values: Floats) -> Floats:
        """The sum at each step, of the values centred within their sites."""
        d = centred(values, self.sites)
        return d if self.units == d.size else np.add.reduceat(d, self._starts)

    def sequence(self, values: Floats) -> Floats:
        """The values as one series: each site's in turn, or else the total at each step."""
        if self.sites is None:
            return self.totals(values)
        return centred(values, self.sites)[self._by_site]

    def is_correlated(self, values: Floats) -> bool:
        return is_correlated(self.sequence(values))

    def block_length(self, values: Floats) -> int:
        """In rows, but of whole steps."""
        rows_per_step = ceil(values.size / (self.units or 1))
        return min(block_length(self.totals(values)) * rows_per_step, values.size)

    def variance(self, influence: Floats, weights: Floats | None = None) -> Variance:
        """The long-run variance, or that for independent steps if nothing speaks against it."""
        sequence = self.sequence(influence)
        if self.sites is None:
            found = long_run_variance(sequence)
        else:
            found = self._across_sites(sequence, self.sites)
        plain = Design().variance(sequence)
        chance = 1 + CHANCE_INFLATION / sqrt(min(sequence.size, MOST_BATCHES))
        if found.value < chance * plain.value and not is_correlated(sequence):
            found = plain
        if weights is not None:  # A few heavy rows give few degrees of freedom, as for subjects.
            squares = weights**2
            most = max(float(squares.sum() ** 2 / (squares @ squares)) - 1, 1)
            found = replace(found, freedom=min(found.freedom, most))
        return found

    def _across_sites(self, sequence: Floats, sites: Ints) -> Variance:
        """One model for all the sites, scaled for shocks that they share at the same step."""
        count = int(sites.max()) + 1
        pooled = long_run_variance(sequence, count)
        if not pooled.value or sequence.size < 3:
            return pooled
        model = np.append(1, -autoregression(sequence, count).coefficients)
        shocks = np.empty(sequence.size)
        shocks[self._by_site] = np.convolve(sequence, model)[: sequence.size]
        shared = self.totals(shocks)
        factor = float(shared @ shared / (shocks @ shocks))
        freedom = 1 / (1 / pooled.freedom + 1 / shared.size)
        scaled = Variance(pooled.value * factor, max(freedom, 1))
        if factor < 1 + CHANCE_INFLATION / sqrt(shared.size):
            return scaled
        # The sites may share their slow changes more than their single shocks.
        in_order = np.empty(sequence.size)
        in_order[self._by_site] = sequence
        return max(scaled, long_run_variance(self.totals(in_order)), key=lambda v: v.value)

    def contrast_variance(self, weights: Floats, values: Floats, groups: Ints) -> Variance:
        """The variance of a weighted sum of the values, if each of their groups has its own mean.

        A group that fills only a stretch or two hides most of its own error in that mean. So this
        uses a first-order autoregression for all the rows, and adds back what the means took.
        """
        residuals = centred(centred(values, self.sites), groups)
        if self.sites is not None:
            order = self._by_site
            weights, residuals, groups = weights[order], residuals[order], groups[order]
        squares = float(np.einsum("i,i", residuals, residuals))
        found = long_run_variance(residuals)
        if not squares or found.value <= squares:
            return Variance(0.0, found.freedom)
        lags = np.arange(min(values.size - 1, LONGEST_MEMORY) + 1)

        def inflation(w: Floats, rho: float) -> float:
            """The variance of a sum with these weights, for values of variance 1."""
            spectrum = np.abs(np.fft.rfft(w, 2 * w.size)) ** 2
            products = np.fft.irfft(spectrum)[: lags.size]
            return float(2 * products @ rho**lags - products[0])

        factor, hidden = found.value / squares, 0.0
        for _ in range(2):
            rho = (factor - 1) / (factor + 1)
            members = ((groups == group) * 1.0 for group in np.unique(groups))
            hidden = min(sum(inflation(w, rho) / w.sum() for w in members) / values.size, 0.75)
            factor = found.value / squares / (1 - hidden)
        variance = squares / values.size / (1 - hidden) * inflation(weights, rho)
        return Variance(variance, found.freedom)

    def trend(self, values: Floats, level: float = 0.95, least_share: float = 0) -> Trend | None:
        """None if the steps are too few, the values do not vary, or a line explains too little."""
        time, y = centred(self.times, self.sites), centred(values, self.sites)
        spread, total = float(np.einsum("i,i", time, time)), float(np.einsum("i,i", y, y))
        if (self.units or 0) < 4 or not spread or not total:
            return None
        slope = float(np.einsum("i,i", time, y)) / spread
        if (share := slope**2 * spread / total) < least_share:
            return None
        residuals = y - slope * time
        # A line is nearly level over the length of the correlation, so the residuals' long-run
        # variance serves for its slope. Their own spread at its two ends may be greater still.
        flat = self.variance(residuals)
        error = max(
            Variance(flat.value / y.size / spread, flat.freedom),
            self.variance(residuals * time / spread),
            key=half_width,
        )
        half = half_width(error, level)
        t = abs(slope) / sqrt(error.value) if error.value else np.inf
        steady = not self.wanders(residuals)
        p_value = float(2 * special.stdtr(error.freedom, -t))
        # A bent trend leaves residuals that say little, but its steps may still settle the matter.
        if self.units == values.size and (not steady or (share > 0.5 and p_value > TREND_P_VALUE)):
            p_value = p_of_drift(values)
            steady &= p_value > TREND_P_VALUE or abs(slope) > half
        return Trend(
            estimate=slope,
            low=slope - half if steady else None,
            high=slope + half if steady else None,
            per=self.unit,
            share=share,
            p_value=p_value,
        )

    def wanders(self, values: Floats) -> bool:
        """Whether the series strays so far and so slowly that it may have no mean at all."""
        sequence = self.sequence(values)
        inflation = self.variance(values).value / (float(np.einsum("i,i", sequence, sequence)) or 1)
        return inflation * FEWEST_EFFECTIVE_VALUES > sequence.size

    def strong_trend(self, values: Floats) -> Trend | None:
        """The trend, if it leaves the series with no level to estimate."""
        if (trend := self.trend(values, least_share=TREND_SHARE)) is None:
            return None
        # Where a line explains most of a series, it is the best short description in any case.
        evident = trend.p_value < TREND_P_VALUE or (trend.share > 0.5 and self.wanders(values))
        return trend if evident else None
