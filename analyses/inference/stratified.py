"""The difference between two groups' means within strata."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.designs import Subjects, centred, half_width
from ..data.sample import Sample
from ..data.serial import Variance
from ..results import Caution, Floats, Interval, Ints
from ..statistics.definition import define
from . import dependent
from .cautions import cautions
from .classical import around
from .recommendation import Estimator


@dataclass(frozen=True, eq=False)
class StratifiedDifference(Estimator):
    """Each stratum's difference, weighted by n₁n₂ / (n₁ + n₂), as Cochran's (1954) is.

    That is the group's coefficient in a regression on the strata, so its error is HC3's. `sample`
    has the rows of both groups, and `in_first` is 1 for those of the first.
    """

    sample: Sample
    in_first: Floats
    strata: Ints
    level: float

    @cached_property
    def _contrast(self) -> Floats:
        """The estimate is this weighted sum of the values."""
        spread = centred(self.in_first, self.strata)
        return spread / (float(np.einsum("i,i", spread, spread)) or np.nan)

    @cached_property
    def estimate(self) -> float:
        return float(np.einsum("i,i", self._contrast, centred(self.sample.x, self.strata)))

    @property
    def cautions(self) -> tuple[Caution, ...]:
        return cautions(self.sample, define("mean", Sample(self.sample.columns)))

    @cached_property
    def linearised(self) -> dependent.Linearised:
        design, spread = self.sample.design, centred(self.in_first, self.strata)
        residuals = centred(self.sample.x, self.strata) - self.estimate * spread
        leverage = 1 / np.bincount(self.strata)[self.strata] + self._contrast * spread
        # A stratum's own mean takes a known share of each residual, which the square root restores.
        scale = np.sqrt(np.where(leverage < 1 - 1e-10, 1 - leverage, np.inf))
        influence = self._contrast * residuals / scale
        if isinstance(design, Subjects):
            influence *= design.sizes.size / max(design.sizes.size - 2, 1)
        return dependent.Linearised(self.estimate, influence, design, self._contrast)

    def assuming_normality(self, level: float) -> Interval:
        return self.usual(level)

    def unusable(self) -> None:
        return None

    def usual(self, level: float) -> Interval:
        variance = self.linearised.variance
        left = self.sample.n - np.unique(self.strata).size - 1
        if left < 1 or not variance.value > 0:
            return Interval("none", reason="the strata leave nothing to measure the error by")
        half = half_width(Variance(variance.value, min(variance.freedom, left)), level)
        return around("stratified", self.estimate, half)
