"""The one policy that chooses an interval, for a statistic, a difference or a coefficient."""

from abc import ABC, abstractmethod
from functools import cached_property
from math import isfinite, log10

from ..results import Caution, Interval
from .replicates import Replicates

# Cautions under which no method holds its level.
NO_INTERVAL = {
    "trend": "the series has a strong trend, and so no level to estimate",
    "wandering": "the series wanders so slowly that it may have no level to estimate",
    "heavy_tails": "the tails are so heavy that the variance may be infinite",
}
REPLICATES_BEYOND_AN_END = 5
SMALLEST_P_VALUE = 1e-10


def enough(count: int, level: float) -> bool:
    """Whether this many replicates can place the ends of an interval."""
    return (count + 1) * (1 - level) / 2 >= REPLICATES_BEYOND_AN_END - 1e-9


def none(reason: str) -> Interval:
    return Interval("none", reason=reason)


def unusable(replicates: Replicates, level: float) -> Interval | None:
    """Why no interval can rest on these replicates, if none can."""
    if not enough(replicates.count, level):
        return too_few_resamples(replicates.count)
    if replicates.undefined > replicates.count * (1 - level) / 2:
        return none("the statistic is undefined in too many resamples")
    return None


def too_few_resamples(count: int) -> Interval:
    return none(f"{count:,} resamples are too few for an interval at this level")


class Estimator(ABC):
    """Anything that needs an interval. It offers its methods, and `interval_at` picks one."""

    level: float

    @property
    @abstractmethod
    def estimate(self) -> float: ...

    @property
    @abstractmethod
    def cautions(self) -> tuple[Caution, ...]: ...

    def obstacle(self) -> str | None:
        """Any reason of its own why no interval can hold."""
        return None

    def special(self, level: float) -> Interval | None:
        """An interval that holds however few or tied the values are, if it has one."""
        return None

    @abstractmethod
    def assuming_normality(self, level: float) -> Interval | None:
        """The textbook's t interval, if it has one."""

    @abstractmethod
    def usual(self, level: float) -> Interval:
        """The interval for a sample that raises no difficulty."""

    @abstractmethod
    def unusable(self) -> Interval | None:
        """Why the replicates behind the `usual` interval cannot be relied on, if they cannot."""

    def limited(self, interval: Interval) -> Interval:
        """The interval, cut to the values that the estimate can take."""
        return interval

    @cached_property
    def codes(self) -> set[str]:
        return {caution.code for caution in self.cautions}

    def interval_at(self, level: float) -> Interval:
        if not isfinite(self.estimate):
            return none("the statistic is undefined for this sample")
        reasons = (reason for code, reason in NO_INTERVAL.items() if code in self.codes)
        if reason := next(reasons, None) or self.obstacle():
            return none(reason)
        if special := self.special(level):
            return special
        if "constant" in self.codes:
            return none("the values do not vary, so they say nothing of how far others might")
        if "small_sample" in self.codes:
            return self.assuming_normality(level) or none(
                "there are too few independent values to resample, and no exact method"
            )
        return self.unusable() or self.usual(level)

    @cached_property
    def recommended(self) -> Interval:
        """The interval that holds its level best here. If none does, it has only a reason."""
        return self.limited(self.interval_at(self.level))

    def p_value(self, null: float, alternative: str = "two-sided") -> float | None:
        """The test that the interval implies: 1 less the level at which it just holds `null`."""
        if not self.recommended.bounded:
            return None

        def excludes(alpha: float) -> bool:
            found = self.interval_at(1 - alpha)
            return found.bounded and not found.holds(null)

        low, high = log10(SMALLEST_P_VALUE), 0.0
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (low, middle) if excludes(10**middle) else (middle, high)
        p = float(10**high)
        if alternative == "two-sided":
            return p
        return p / 2 if (self.estimate > null) == (alternative == "greater") else 1 - p / 2
