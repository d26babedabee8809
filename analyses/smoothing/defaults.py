"""What a sample's density estimate must respect: point masses, rounding and a bound at zero."""

from dataclasses import dataclass
from functools import cached_property
from math import floor, inf, log10

import numpy as np
from scipy import special

from ..data.sample import Sample
from ..results import Floats
from .bandwidths import Bandwidths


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
        """A tenth of continuous data on one value, four times as many as on any other."""
        x, n = self.sample.sorted, self.sample.n
        if x[-1] - x[0] <= 4 * np.spacing(abs(x[0])):
            return PointMass(float(x[n // 2]), 1.0)
        values, counts = self.sample.distinct
        if self.sample.discrete or values.size < 3 or values.size == n:
            return None
        second, most = np.partition(counts, -2)[-2:]
        if most >= max(n / 10, 4 * second, 5):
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
        whole = steps[-1] <= 5 * sample.n and np.allclose(steps, steps.round(), 0, 1e-6)
        return bool(most >= 3 and (whole or most >= max(2 * second, 4)))

    @cached_property
    def values(self) -> Floats:
        """The sorted values to smooth: all but the point mass."""
        x, mass = self.sample.sorted, self.point_mass
        return x if mass is None else x[(x != mass.value) & (mass.share < 1)]

    @cached_property
    def rules(self) -> Bandwidths:
        return Bandwidths(self.values)

    @cached_property
    def rounding(self) -> float:
        """The step to which the data seem to be rounded; 0 if few values repeat."""
        values = self.sample.distinct[0]
        if values.size > 0.8 * self.values.size:
            return 0.0
        gaps = np.sort(np.diff(values))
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
        return (0.0 if special.ndtr(-near / h).sum() > 0.001 * x.size else -inf), inf
