"""What a sample's density estimate must respect: point masses, rounding and a bound at zero."""

from dataclasses import dataclass
from functools import cached_property
from math import floor, inf, log10

import numpy as np
from scipy import special

from ..data.sample import Sample
from ..results import Floats
from .bandwidths import Bandwidths

# A point mass has at least this many rows, and this many times those of any other value.
FEWEST_IN_A_POINT_MASS = 5
POINT_MASS_LEAD = 4
# Values are on a coarse grid if it has at most this many steps for each row.
MOST_GRID_STEPS_PER_ROW = 5
# Data are taken to be rounded only if at most this share of their values are distinct.
MOST_DISTINCT_IF_ROUNDED = 0.8
# Zero becomes a bound if more than this share of the estimate's mass would lie below it.
MOST_MASS_BELOW_ZERO = 0.001


@dataclass(frozen=True)
class PointMass:
    value: float
    share: float


class Smoothing:
    """The default way to smooth one sample."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    @staticmethod
    def of(sample: Sample) -> "Smoothing":
        return sample.remember("smoothing", lambda: Smoothing(sample))

    @cached_property
    def point_mass(self) -> PointMass | None:
        """A value that holds a tenth or more of otherwise continuous data, such as many zeros."""
        x, n = self.sample.sorted, self.sample.n
        if x[-1] - x[0] <= 4 * np.spacing(abs(x[0])):
            return PointMass(float(x[n // 2]), 1.0)
        values, counts = self.sample.distinct
        if self.sample.discrete or values.size < 3 or values.size == n:
            return None
        second, most = np.partition(counts, -2)[-2:]
        if most >= max(n / 10, POINT_MASS_LEAD * second, FEWEST_IN_A_POINT_MASS):
            return PointMass(float(values[counts.argmax()]), float(most / n))
        return None

    @cached_property
    def mode_by_count(self) -> bool:
        """Whether the mode is the commonest value, and not the peak of the density.

        It is for repeated values on a coarse grid, such as whole numbers, and wherever one value
        clearly repeats most.
        """
        sample = self.sample
        if sample.discrete or self.point_mass:
            return True
        values, counts = sample.distinct
        if sample.declared_discrete is False or values.size in (1, sample.n):
            return False
        second, most = np.partition(counts, -2)[-2:]
        steps = (values - values[0]) / np.diff(values).min()
        is_coarse = steps[-1] <= MOST_GRID_STEPS_PER_ROW * sample.n
        on_a_grid = is_coarse and np.allclose(steps, steps.round(), rtol=0, atol=1e-6)
        clearly_commonest = most >= max(2 * second, 4)
        return bool(most >= 3 and (on_a_grid or clearly_commonest))

    @cached_property
    def values(self) -> Floats:
        """The sorted values to smooth: all but the point mass."""
        x, mass = self.sample.sorted, self.point_mass
        if mass is None:
            return x
        return x[x != mass.value] if mass.share < 1 else x[:0]

    @cached_property
    def rules(self) -> Bandwidths:
        return Bandwidths(self.values)

    @cached_property
    def rounding(self) -> float:
        """The step to which the data seem to be rounded; 0 if few values repeat."""
        values = self.sample.distinct[0]
        if values.size > MOST_DISTINCT_IF_ROUNDED * self.values.size:
            return 0.0
        gaps = np.sort(np.diff(values))
        # The lower quartile of the gaps, so that a few values with more decimals do not set it.
        step = float(f"{gaps[gaps.size // 4]:.9g}")
        return step if gaps.size > 2 else 10.0 ** floor(log10(step))

    @cached_property
    def bandwidth(self) -> float:
        return max(self.rules.sheather_jones or self.rules.silverman, self.rounding)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """Zero is a bound for data that are never negative, if the curve would spill past it."""
        x, h = self.values, self.bandwidth
        if self.sample.sorted[0] < 0:
            return -inf, inf
        near = x[: np.searchsorted(x, 4 * h)]
        spills = special.ndtr(-near / h).sum() > MOST_MASS_BELOW_ZERO * x.size
        return (0.0 if spills else -inf), inf
