"""The intervals and the tests that suit a difference between two groups, or within pairs."""

from dataclasses import replace
from math import sqrt
from typing import TypeAlias

from ..data.designs import Design
from ..data.sides import Sides
from ..errors import InputError
from ..results import Interval
from ..simulation.source import Source
from ..statistics.statistic import Statistic
from . import intervals
from .dependent import method_of
from .difference import Difference
from .groups import ClassicalTest
from .one_sample import Inference
from .permutation import PermutationTest, Permuted
from .recommendation import NO_INTERVAL, Estimator
from .schemes import Scheme

# A difference between paired means is the mean of one sample, of differences.
Gap: TypeAlias = Inference | Difference


def all_intervals(estimator: Gap, design: Design) -> dict[str, Interval]:
    level = estimator.level
    found = {m: intervals.interval(m, estimator.replicates, level) for m in intervals.METHODS}
    if isinstance(estimator, Inference):
        found["classical"] = estimator.interval("classical")
    elif estimator.is_of_shares and estimator.unrelated:
        found["classical"] = estimator.combined(level)
    elif estimator.first.statistic.traits.is_average and not estimator.paired:
        found["classical"] = estimator.welch(level)
    if not design.independent:
        found[method_of(design)] = estimator.recommended
    return found


def classical_test(estimator: Gap, alternative: str) -> ClassicalTest | None:
    if isinstance(estimator, Inference):
        sample, method = estimator.sample, "paired t"
        error, freedom = estimator.statistic.error_of(sample), sample.n - 1.0
    elif estimator.unrelated and estimator.first.statistic.traits.is_average:
        variance, method = estimator.welch_variance, "welch"
        error, freedom = sqrt(variance.value), variance.freedom
    else:
        return None
    if not error > 0 or estimator.codes & {"dependence", "clustered"}:
        return None
    t = estimator.estimate / error
    return ClassicalTest(method, t, freedom, intervals.t_p_value(t, freedom, alternative))


def _contradicts(estimator: Estimator, p_value: float, alternative: str) -> bool:
    """Whether a test rejects 0 although the recommended interval holds it."""
    found = estimator.recommended
    tail = (1 - estimator.level) / (1 if alternative == "two-sided" else 2)
    return found.holds(0) and p_value < tail


def permutation_test(
    sides: Sides,
    estimator: Gap,
    statistic: Statistic,
    alternative: str,
    studentize: bool,
    count: int,
) -> Permuted | None:
    """The permutation test, where it holds its level or was asked for."""
    # Labels can be shuffled only among independent rows. A studentized test holds its level for a
    # mean, or for the centre of unpaired groups, where the recommended interval has a chance to.
    first, second = sides.samples
    shuffles = first.design.independent and second.design.independent
    is_mean = isinstance(estimator, Inference)
    suits = is_mean or (
        not sides.paired and statistic.has_error and statistic.traits.measures == "centre"
    )
    if not (studentize or shuffles):
        raise InputError(
            "studentize: false shuffles single rows, but these rows are not independent. Leave it "
            "out, or add independent: true."
        )
    if studentize and not (shuffles and suits and not estimator.codes & NO_INTERVAL.keys()):
        return None
    # Swapping within pairs leaves the sum of squares alone, so studentizing changes nothing.
    test = PermutationTest(
        Source.of(sides.pooled), first.n, statistic, sides.paired, studentize and not is_mean
    )
    found = test.run(alternative, count, sides.whole.seed)
    if studentize and found and _contradicts(estimator, found.p_value, alternative):
        return None
    return found


def by_scheme(estimator: Gap, scheme: Scheme) -> Gap:
    """The same difference, resampled by the scheme that was asked for."""
    each = [estimator] if isinstance(estimator, Inference) else estimator.groups
    if all(one.scheme == scheme for one in each):
        return estimator
    if scheme.name == "exact":
        raise InputError("compare cannot list every pair of resamples. Leave out scheme.")
    if isinstance(estimator, Inference) and estimator.sample.design.independent:
        return replace(estimator, scheme=scheme)
    if isinstance(estimator, Difference) and estimator.unrelated:
        first, second = (replace(group, scheme=scheme) for group in estimator.groups)
        return replace(estimator, first=first, second=second)
    raise InputError(
        f"The {scheme.name} scheme needs independent rows, in two groups or in pairs whose mean is "
        "compared. Leave out scheme, or add independent: true or paired: false."
    )
