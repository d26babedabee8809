"""A bootstrap distribution: its moments and quantiles, each with its Monte Carlo error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, isfinite, nan, sqrt
from typing import NamedTuple

import numpy as np

from ..results import Floats
from ..simulation.estimates import position
from ..statistics.traits import Scale

CDF_ROUNDING = 1e-13  # A cumulative probability this far below p is taken to have reached it.


class MonteCarloEstimate(NamedTuple):
    """A figure found by simulation, and its standard error over repeats of the simulation."""

    value: float
    error: float


def mean_error(values: Floats) -> float:
    """The standard error of the mean of simulated values, safe from overflow."""
    if values.size < 2 or not (size := float(np.abs(values).max())):
        return 0.0
    return size * float((values / size).std(ddof=1)) / sqrt(values.size)


class Simulated:
    """Values of a statistic, from random draws or from every possible resample.

    In the second case, `ways` counts the ordered resamples that give each value, and there is no
    Monte Carlo error.
    """

    def __init__(self, values: Floats, ways: Floats | None = None, method: str = "linear") -> None:
        self.values, self.ways, self.method = values, ways, method
        self.size = values.size

    @cached_property
    def _ordered(self) -> tuple[Floats, Floats | None]:
        if self.ways is None:
            return np.sort(self.values), None
        order = np.argsort(self.values)
        return self.values[order], np.cumsum(self.ways[order]) / self.ways.sum()

    def average(self, of: Floats) -> MonteCarloEstimate:
        """The mean of a quantity given for each value, and its Monte Carlo error."""
        error = mean_error(of) if self.ways is None else 0.0
        return MonteCarloEstimate(float(np.average(of, weights=self.ways)), error)

    @cached_property
    def mean(self) -> MonteCarloEstimate:
        # Averaging differences from one value keeps the mean of equal values exact.
        shift, error = self.average(self.values - self.values[0])
        return MonteCarloEstimate(float(self.values[0] + shift), error)

    @cached_property
    def variance(self) -> MonteCarloEstimate:
        variance, error = self.average((self.values - self.mean.value) ** 2)
        unbiased = self.size / max(self.size - 1, 1) if self.ways is None else 1
        return MonteCarloEstimate(variance * unbiased, error * unbiased)

    @property
    def sd(self) -> MonteCarloEstimate:
        variance, error = self.variance
        sd = sqrt(variance)
        return MonteCarloEstimate(sd, error / (2 * sd) if sd else 0.0)

    def mse(self, target: float) -> MonteCarloEstimate:
        return self.average((self.values - target) ** 2)

    def quantile(self, p: float) -> float:
        ordered, cdf = self._ordered
        p = min(max(p, 0.0), 1.0)
        if cdf is not None:
            return float(ordered[np.searchsorted(cdf, p - CDF_ROUNDING)])
        if self.method == "rank":
            return float(ordered[int(position(self.size, p, "rank")) - 1])
        place = (self.size - 1) * p
        below, above = float(ordered[floor(place)]), float(ordered[ceil(place)])
        if not isfinite(above - below):  # A studentized pivot may be infinite, and then so is this.
            return below + above
        return below + place % 1 * (above - below)

    def quantile_error(self, p: float, variance: float | None = None) -> float:
        """Half the range of the quantile as p moves one sd, binomial unless `variance` is given."""
        if self.ways is not None:
            return 0.0
        step = sqrt(max(p * (1 - p) if variance is None else variance, 0) / self.size)
        return (self.quantile(p + step) - self.quantile(p - step)) / 2


@dataclass(frozen=True, eq=False)
class Replicates:
    """All that the bootstrap intervals need. Some of `values` may be undefined.

    `centre` is the statistic's true value in the population that was resampled. That is the
    estimate, except that a variance's is the plug-in variance, and a `fitted` population has its
    own. `error` is the estimate's standard error, and `errors` are those of the `values`.
    `influence` computes the jackknife's influence values, which only BCa needs.
    """

    estimate: float
    centre: float
    values: Floats
    influence: Callable[[], Floats]
    error: float = nan
    errors: Floats | None = None
    ways: Floats | None = None
    method: str = "linear"
    scale: Scale = Scale.PLAIN
    fitted: bool = False

    @cached_property
    def _finite(self) -> np.ndarray | slice:
        finite = np.isfinite(self.values)
        return slice(None) if finite.all() else finite

    def _simulated(self, values: Floats) -> Simulated:
        ways = None if self.ways is None else self.ways[self._finite]
        return Simulated(values[self._finite], ways, self.method)

    @cached_property
    def defined(self) -> Simulated:
        return self._simulated(self.values)

    @property
    def count(self) -> int:
        return self.values.size if self.ways is None else int(self.ways.sum())

    @property
    def undefined(self) -> int:
        kept = self.defined
        return self.count - (kept.size if kept.ways is None else int(kept.ways.sum()))

    @cached_property
    def _tolerance(self) -> float:
        """How near to the estimate counts as equal to it, whatever the units and the rounding."""
        spread = self.defined.quantile(0.9) - self.defined.quantile(0.1)
        return 1e-9 * spread + 4 * float(np.spacing(abs(self.estimate)))

    @cached_property
    def below(self) -> float:
        """The share of replicates below the estimate, with those equal to it counting half."""
        gap = self.defined.values - self.estimate
        sides = np.where(np.abs(gap) <= self._tolerance, 0.5, gap < 0)
        return float(np.average(sides, weights=self.defined.ways))

    @cached_property
    def acceleration(self) -> float:
        """Efron's a; NaN when the jackknife values do not vary.

        A row's influence is the mean of the jackknife values less its own (Efron, 1987).
        """
        influence = self.influence()
        largest = float(np.abs(influence).max())
        if not (isfinite(largest) and np.ptp(influence) > 4 * np.spacing(abs(self.estimate))):
            return nan
        influence = influence / largest
        squares = influence * influence
        return float((squares * influence).sum() / (6 * squares.sum() ** 1.5))

    @cached_property
    def pivots(self) -> Simulated:
        """(replicate - estimate) / its se. A zero se makes it infinite, and it is kept."""
        assert self.errors is not None
        scale, origin = self.scale, self.centre if self.fitted else self.estimate
        with np.errstate(all="ignore"):
            gap = scale.forward(self.values) - scale.forward(origin)
            pivots = gap / (self.errors * scale.slope(self.values))
            pivots = np.where(np.isnan(pivots), np.copysign(np.inf, gap), pivots)
        same = np.abs(self.values - origin) <= self._tolerance
        return self._simulated(np.where(same, 0.0, pivots))
