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

    That is the group's coefficient in a regression on the strata, and its error is HC2's, adjusted
    for the design. `sample` has both groups' rows, and `in_first` is 1 for those of the first.
    """

    sample: Sample
    in_first: Floats
    strata: Ints
    level: float

    @cached_property
    def _contrast(self) -> Floats:
        """The estimate is this weighted sum of the values."""
        indicator = centred(self.in_first, self.strata)
        return indicator / (float(np.einsum("i,i", indicator, indicator)) or np.nan)

    @cached_property
    def estimate(self) -> float:
        return float(np.einsum("i,i", self._contrast, centred(self.sample.x, self.strata)))

    @property
    def cautions(self) -> tuple[Caution, ...]:
        return cautions(self.sample, define("mean", Sample(self.sample.columns)))

    @cached_property
    def linearised(self) -> dependent.Linearised:
        design, indicator = self.sample.design, centred(self.in_first, self.strata)
        residuals = centred(self.sample.x, self.strata) - self.estimate * indicator
        leverage = 1 / np.bincount(self.strata)[self.strata] + self._contrast * indicator
        # Fitting shrinks a residual's variance by 1 - leverage, so divide by the root of that.
        scale = np.sqrt(np.where(leverage < 1 - 1e-10, 1 - leverage, np.inf))
        influence = self._contrast * residuals / scale
        if isinstance(design, Subjects):
            # A cautious stand-in for leaving out each subject, with two means fitted.
            influence *= design.sizes.size / max(design.sizes.size - 2, 1)
        return dependent.Linearised(self.estimate, influence, design, self._contrast)

    def assuming_normality(self, level: float) -> Interval:
        return self.usual(level)

    def unusable(self) -> None:
        return None

    def usual(self, level: float) -> Interval:
        variance = self.linearised.variance
        freedom = self.sample.n - np.unique(self.strata).size - 1
        if freedom < 1 or not variance.value > 0:
            return Interval("none", reason="the strata leave nothing to measure the error by")
        half = half_width(Variance(variance.value, min(variance.freedom, freedom)), level)
        return around("stratified", self.estimate, half)
