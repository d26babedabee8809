"""One statistic of one sample: its replicates, its intervals, and the one to recommend."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite, sqrt

import numpy as np

from ..data.sample import Sample
from ..results import Caution, Interval
from ..statistics.definition import Statistic
from . import intervals
from .cautions import cautions
from .classical import classical, endpoint, wilson
from .replicates import Replicates
from .resampling import replicate
from .schemes import Scheme, by_unit, freedom, variance_of_mean


def enough(count: int, level: float) -> bool:
    """Whether at least five replicates lie beyond each end of an interval."""
    return (count + 1) * (1 - level) / 2 >= 5 - 1e-9


def none(reason: str) -> Interval:
    return Interval("none", reason=reason)


def doubt(r: Replicates, level: float) -> Interval | None:
    """Why no interval from these replicates can be recommended, if none can."""
    if not enough(r.count, level):
        return none(f"{r.count:,} resamples are too few for an interval at this level")
    if r.undefined > r.count * (1 - level) / 2:
        return none("the statistic is undefined in too many resamples")
    return None


@dataclass(frozen=True, eq=False)
class Inference:
    """Nothing is resampled until it is asked for."""

    sample: Sample
    statistic: Statistic
    level: float = 0.95
    scheme: Scheme = Scheme()  # noqa: RUF009
    resamples: int | None = None
    method: str = "linear"
    errors: bool = True

    @cached_property
    def estimate(self) -> float:
        return self.statistic.of(self.sample)

    def _centre(self, statistic: Statistic) -> float:
        sample, n = self.sample, self.sample.n
        if statistic.terms:
            with np.errstate(all="ignore"):
                return float(statistic.combine(n, *map(self._centre, statistic.terms)))
        if self.scheme.name == "parametric" and statistic.traits.measures != "extreme":
            truth = statistic.population_value(self.scheme.population(sample), n)
            if isfinite(truth):
                return truth
        estimate = self.estimate if statistic is self.statistic else statistic.of(sample)
        return float(estimate * ((n - 1) / n) ** statistic.traits.unbiasing_power)

    @cached_property
    def replicates(self) -> Replicates:
        sample, statistic = self.sample, self.statistic
        [draws] = replicate(sample, [statistic], self.scheme, self.resamples, self.errors)
        return Replicates(
            estimate=self.estimate,
            centre=self._centre(statistic),
            values=draws.values,
            influence=lambda: by_unit(sample, self.estimate - statistic.jackknife(sample.source)),
            error=statistic.error_of(sample) if self.errors else np.nan,
            errors=draws.errors,
            ways=draws.ways,
            method=self.method,
            scale=statistic.traits.scale,
            fitted=self.scheme.name == "parametric",
        )

    @cached_property
    def ideal(self) -> tuple[float, float] | None:
        """The replicates' mean and variance at infinitely many resamples, given a closed form."""
        sample, scheme = self.sample, self.scheme
        if sample.cluster is not None or len(sample.columns) > 1:
            return None
        if sample.strata is not None or scheme.name in ("bayesian", "smoothed", "block"):
            averages = self.statistic.traits.is_average
            return (self.estimate, variance_of_mean(sample, scheme)) if averages else None
        if scheme.name == "parametric":
            return self.statistic.sampling_moments(scheme.population(sample), sample.n)
        return self.statistic.sampling_moments(sample.empirical, sample.n)

    @cached_property
    def cautions(self) -> tuple[Caution, ...]:
        return cautions(self.sample, self.statistic)

    def interval(self, method: str) -> Interval:
        if method == "recommended":
            return self.recommended
        if method == "classical":
            return classical(self.sample, self.statistic, self.level)
        return intervals.interval(method, self.replicates, self.level)

    def by(self, scheme: str) -> "Inference":
        return self if self.scheme.name == scheme else replace(self, scheme=Scheme(scheme))

    @cached_property
    def block(self) -> Interval:
        blocked = self.by("block")
        plan = blocked.scheme.blocks(self.sample)
        found = intervals.expanded(
            blocked.replicates, self.level, plan.freedom, plan.shortfall, "block"
        )
        if self.statistic.rank(self.sample.n) is None or not self.sample.tied or not found.bounded:
            return found
        # A quantile of rounded data is one of the values, so the ends move out to those.
        x = self.sample.sorted
        low = int(np.searchsorted(x, found.low or 0, "right")) - 1
        high = int(np.searchsorted(x, found.high or 0))
        return replace(found, low=float(x[max(low, 0)]), high=float(x[min(high, x.size - 1)]))

    def _expanded(self) -> Interval:
        units, left = freedom(self.sample)
        return intervals.expanded(self.replicates, self.level, left, sqrt(units / max(left, 1)))

    def _through_formula(self) -> Interval:
        """The inner statistic's interval carried through the arithmetic, which keeps its level."""
        inner = replace(self, statistic=self.statistic.terms[0]).recommended
        if inner.low is None or inner.high is None:
            return inner
        with np.errstate(all="ignore"):
            path = self.statistic.combine(self.sample.n, np.linspace(inner.low, inner.high, 257))
            steps = np.diff(path)
        if not (np.isfinite(path).all() and ((steps >= 0).all() or (steps <= 0).all())):
            return none("the formula does not rise or fall steadily over the plausible values")
        per_step = 256 / ((inner.high - inner.low) or 1)
        ends = [
            (float(path[at]), float(abs(steps[at]) * per_step * error))
            for at, error in ((0, inner.low_error), (-1, inner.high_error))
        ]
        (low, low_error), (high, high_error) = sorted(ends)
        return Interval(f"transformed {inner.method}", low, high, low_error, high_error)

    def _exact(self, codes: set[str]) -> Interval | None:
        """The interval for independent rows where one needs no resampling."""
        sample, statistic, n = self.sample, self.statistic, self.sample.n
        if "extreme" in codes:
            rank = statistic.rank(n)
            if statistic.traits.preferred == "endpoint" and not sample.discrete:
                return endpoint(sample.sorted, rank == n, self.level)
            if statistic.traits.preferred != "classical":
                return none("resampling cannot see beyond the sample’s extremes")
        if statistic.traits.classical == "wilson" or (
            statistic.traits.is_average and not sample.constant and sample.binary
        ):
            return wilson(self.estimate, n, self.level)
        if statistic.probability(n) is not None or statistic.traits.preferred == "classical":
            return self.interval("classical")
        if "constant" in codes or n == 1:
            return none("the values do not vary, so they say nothing of how far others might")
        if "small_sample" in codes:
            if statistic.traits.is_average and "ties" not in codes:
                return self.interval("classical")
            return none(f"{n} values are too few to resample, and there is no exact method")
        return None

    def _hopeless(self, codes: set[str]) -> str | None:
        """Why no method can hold its level here, if none can."""
        sample, statistic = self.sample, self.statistic
        if not isfinite(self.estimate):
            return "the statistic is undefined for this sample"
        if (
            sample.population
            and statistic.traits.needs_finite_variance
            and not isfinite(sample.population.moments.variance)
        ):
            return "the population has no finite variance"
        if "heavy_tails" in codes:
            return "the tails are so heavy that the variance may be infinite"
        if "extreme" in codes and (statistic.terms or codes & {"dependence", "clustered"}):
            return (
                "the one method for extremes needs independent rows and a plain minimum or maximum"
            )
        obstacle = statistic.traits.obstacle
        return obstacle(sample, self.level) if obstacle else None

    def _choose(self) -> Interval:
        sample, statistic = self.sample, self.statistic
        codes = {caution.code for caution in self.cautions}
        if reason := self._hopeless(codes):
            return none(reason)
        if len(statistic.terms) == 1:
            return self._through_formula()
        serial = "dependence" in codes or self.scheme.name == "block"
        related = serial or sample.cluster is not None
        if (not related or codes & {"constant", "extreme"}) and (exact := self._exact(codes)):
            return exact
        if self.scheme.name in ("bayesian", "smoothed", "parametric"):
            return self.by("ordinary").recommended  # It must not rest on a scheme's assumptions.
        if refusal := doubt((self.by("block") if serial else self).replicates, self.level):
            return refusal
        if serial:
            return self.block
        # A standard error that ignores the strata still suits a spread, but not a centre.
        traits = statistic.traits
        suits_design = not related and (sample.strata is None or traits.measures == "spread")
        if suits_design and traits.preferred in ("studentized", "bca"):
            return self.interval(traits.preferred)
        return self._expanded()

    @cached_property
    def recommended(self) -> Interval:
        """The interval that holds its level best here; unbounded, with the reason, if none does."""
        limits = self.statistic.traits.limits
        if self.statistic.traits.among_the_data:
            low, high = self.sample.sorted[[0, -1]].tolist()
            limits = min(low, self.estimate, float(self.replicates.defined.values.min())), high
        return intervals.within(self._choose(), limits)
