"""The difference in a statistic between groups, or between paired columns."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Annotated, Literal, Unpack

import numpy as np
from msgspec import Meta

from ..data.designs import Design, Subjects
from ..data.grouping import require_few
from ..data.inputs import Data, grouped_sample_of, sample_of, separate_samples
from ..data.sample import GroupedSample, Sample
from ..data.sample_options import SampleOptions
from ..errors import InputError
from ..inference import intervals
from ..inference.cautions import merged
from ..inference.dependent import method_of
from ..inference.difference import Difference
from ..inference.estimate import Estimate, describe, without_replicates
from ..inference.groups import ClassicalTest, Groups, Pair
from ..inference.one_sample import Inference
from ..inference.permutation import PermutationTest, Permuted
from ..inference.recommendation import NO_INTERVAL, Estimator, none
from ..inference.resampling import default_count
from ..inference.schemes import Scheme
from ..inference.stratified import StratifiedDifference
from ..options import By, Level, OneStatistic, QuantileMethod, Resamples
from ..results import Caution, Interval, Ints, Result, defined, internal
from ..simulation.batches import Source
from ..statistics.definition import Statistic, columns_needed, define

# If fewer of the rows have a partner, all are kept, and whole subjects are resampled instead.
PAIRED_SHARE = 0.8


@dataclass(frozen=True)
class Group:
    name: str
    n: int
    estimate: float | None
    low: float | None
    high: float | None
    sample: Sample = internal()


@dataclass(frozen=True, kw_only=True)
class Compare(Estimate, Result):
    """The first group minus the second; with more groups, those keys are null and `pairs` has all
    the differences. `ideal_se` is null where it has no closed form.

    `test` is `studentized` or `plain` for a permutation test, and `interval` for the test that the
    recommended interval implies. Where no test holds its level, it and `p_value` are null.
    """

    p_value: float | None
    p_value_error: float
    test: str | None
    permutations: int
    exact: bool
    classical: ClassicalTest | None
    statistic: str
    ideal_se: float | None
    groups: tuple[Group, ...]
    pairs: tuple[Pair, ...]
    paired: bool
    alternative: str
    level: float
    missing: int
    seed: int
    success: str | None
    design: Design
    cautions: tuple[Caution, ...]
    by: str | None = internal()
    permuted: Permuted | None = internal()
    definition: Statistic = internal()
    sample: Sample = internal()


@dataclass(frozen=True)
class _Sides:
    """The two samples, with the whole that they came from and their rows in it."""

    whole: Sample
    samples: list[Sample]
    rows: list[Ints]
    by: str | None = None
    paired: bool = False


def _pairs(grouped: GroupedSample) -> _Sides | None:
    """The groups matched subject by subject, if subjects have one row in each."""
    whole = grouped.whole
    if not isinstance(whole.design, Subjects):
        return None
    subjects = [whole.design.codes[rows] for rows in grouped.rows.values()]
    if any(np.bincount(codes).max() > 1 for codes in subjects):
        return None
    both, *places = np.intersect1d(subjects[0], subjects[1], return_indices=True)
    if 2 * both.size < PAIRED_SHARE * whole.n:
        return None
    samples = [
        replace(group.of_rows(at), design=Design(), seed=whole.seed)
        for group, at in zip(grouped.groups, places, strict=True)
    ]
    design = replace(whole.design, units=both.size)
    whole = replace(whole, design=design, missing=whole.missing + whole.n - 2 * both.size)
    return _Sides(whole, samples, [np.arange(both.size)] * 2, grouped.by.name, paired=True)


def _by_label(grouped: GroupedSample, paired: bool | None) -> _Sides:
    _require_two(len(grouped.rows))
    if paired is False and not grouped.whole.design.given and _pairs(grouped):
        grouped = replace(grouped, whole=grouped.whole.with_design(Design(given=True)))
    if paired is not False and (pairs := _pairs(grouped)):
        return pairs
    if paired:
        raise InputError(
            "paired: true needs a column that gives each subject one row in each group. Name it "
            "with cluster: COLUMN, or leave paired out."
        )
    return _Sides(grouped.whole, grouped.groups, [*grouped.rows.values()], grouped.by.name)


def _by_column(data: Data, options: SampleOptions, paired: bool | None) -> _Sides:
    if paired is False:
        samples = separate_samples(data, options)
        _require_two(len(samples))
        whole = replace(samples[0], missing=sum(sample.missing for sample in samples))
        return _Sides(whole, samples, [])
    whole = sample_of(data, options, columns=2)
    _require_two(len(whole.columns))
    return _Sides(whole, [whole.only(0), whole.only(1)], [np.arange(whole.n)] * 2, paired=True)


def _require_two(count: int) -> None:
    if count != 2:
        raise InputError(
            f"compare needs two groups, but has {count:,}. Give by: COLUMN, for two or more, "
            "or two paired columns as column: [A, B]."
        )


def _intervals(estimator: Inference | Difference, design: Design) -> dict[str, Interval]:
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


def _classical(estimator: Inference | Difference, alternative: str) -> ClassicalTest | None:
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


def compare(
    data: Data = None,
    *,
    by: By = None,
    statistic: OneStatistic = "mean",
    paired: Annotated[
        bool | None,
        Meta(
            description="Whether the values come in pairs. Unless set, two columns do, and so do "
            "groups in which each subject has one row."
        ),
    ] = None,
    alternative: Annotated[
        Literal["two-sided", "greater", "less"],
        Meta(description="two-sided, greater (the first group is greater) or less."),
    ] = "two-sided",
    studentize: Annotated[
        bool,
        Meta(
            description="false permutes the plain difference, which tests whether the groups have "
            "identical distributions."
        ),
    ] = True,
    level: Level = 0.95,
    resamples: Resamples = None,
    quantile_method: QuantileMethod = "linear",
    **options: Unpack[SampleOptions],
) -> Compare:
    """The differences in a statistic between groups, their intervals and a test.

    Use it for treatments and a control, or for the same subjects measured twice. Give one column
    and `by`, or two columns.

    >>> result = samplebook.compare([94, 197, 16, 38, 52, 104, 146, 10], by=list("aaaabbbb"))
    >>> result.estimate, result.exact
    (8.25, True)
    """
    if by is None:
        sides = _by_column(data, options, paired)
    else:
        grouped = grouped_sample_of(
            data, options, by, columns_needed([statistic]), as_they_come=True
        )
        if len(grouped.rows) > 2 or grouped.whole.strata is not None:
            if paired is False and not grouped.whole.design.given:
                grouped = replace(grouped, whole=grouped.whole.with_design(Design(given=True)))
            definition = define(statistic, grouped.whole, quantile_method)
            groups = Groups(grouped, definition, level, resamples, quantile_method)
            _check_many(groups, paired, alternative, studentize)
            return _of_many(groups, alternative)
        sides = _by_label(grouped, paired)
    whole, (first, second) = sides.whole, sides.samples
    if whole.strata is not None:
        raise InputError(
            "strata go with by. Put the values in one column, and their group in another."
        )
    pooled = tuple(map(np.concatenate, zip(first.columns, second.columns, strict=True)))
    definition = define(statistic, replace(first, columns=pooled), quantile_method)
    define(statistic, min(sides.samples, key=lambda s: s.n))  # Refuses a rank beyond either group.
    count = resamples or min(default_count(s, definition, Scheme.suiting(s)) for s in sides.samples)

    def inference(sample: Sample) -> Inference:
        return Inference(sample, definition, level, Scheme.suiting(sample), count, quantile_method)

    a, b = (inference(replace(sample, matched=sides.paired)) for sample in sides.samples)
    estimator: Inference | Difference
    if sides.paired and definition.name == "mean":
        estimator = inference(replace(first, columns=(first.x - second.x,)))
        ideals = [estimator.ideal]
    else:
        shared = first if sides.paired else whole
        estimator = Difference(a, b, shared, sides.rows, level)
        ideals = [a.ideal, b.ideal] if estimator.unrelated else [None]

    # Labels can be shuffled only among independent rows. A studentized test holds its level for a
    # mean, or for the centre of unpaired groups, where the recommended interval has a chance to.
    shuffles = first.design.independent and second.design.independent
    is_mean = isinstance(estimator, Inference)
    suits = is_mean or (
        not sides.paired and definition.has_error and definition.traits.measures == "centre"
    )
    permuted = None
    if not (studentize or shuffles):
        raise InputError(
            "studentize: false shuffles single rows, but these rows are not independent. Leave it "
            "out, or add independent: true."
        )
    if not studentize or (shuffles and suits and not estimator.codes & NO_INTERVAL.keys()):
        # Swapping within pairs leaves the sum of squares alone, so studentizing changes nothing.
        test = PermutationTest(
            Source.of(pooled), first.n, definition, sides.paired, studentize and not is_mean
        )
        permuted = test.run(alternative, count, whole.seed)
    if studentize and permuted and _contradicts(estimator, permuted.p_value, alternative):
        permuted = None
    p_value = permuted.p_value if permuted else estimator.p_value(0, alternative)
    kind = "interval" if not permuted else "studentized" if studentize else "plain"

    return Compare(
        **describe(estimator, estimator.replicates, _intervals(estimator, first.design)),
        p_value=p_value,
        p_value_error=permuted.p_value_error if permuted else 0.0,
        test=None if p_value is None else kind,
        permutations=permuted.values.size if permuted else 0,
        exact=bool(permuted and permuted.exact),
        classical=_classical(estimator, alternative),
        statistic=definition.name,
        ideal_se=sqrt(sum(ideal[1] for ideal in ideals if ideal)) if all(ideals) else None,
        groups=(_group(a), _group(b)),
        pairs=(Pair.of(first.names[0], second.names[0], estimator),),
        paired=sides.paired,
        alternative=alternative,
        level=level,
        missing=whole.missing,
        seed=whole.seed,
        success=whole.successes[0] or None,
        design=whole.design,
        cautions=estimator.cautions,
        by=sides.by,
        permuted=permuted,
        definition=definition,
        sample=whole,
    )


def _group(inference: Inference) -> Group:
    sample, found = inference.sample, inference.recommended
    estimate = defined(inference.estimate)
    return Group(sample.names[0], sample.n, estimate, found.low, found.high, sample)


def _check_many(groups: Groups, paired: bool | None, alternative: str, studentize: bool) -> None:
    whole, count = groups.grouped.whole, len(groups.names)
    _require_two(min(count, 2))
    require_few(groups.grouped.by.name, count)
    define(
        groups.statistic.function or groups.statistic.name,
        min(groups.grouped.groups, key=lambda s: s.n),
    )
    if whole.strata is not None and not groups.statistic.traits.is_average:
        raise InputError(
            "Within strata, compare takes a mean or a proportion. Leave out statistic."
        )
    if not studentize or (count > 2 and alternative != "two-sided"):
        raise InputError(
            "alternative and studentize are for two groups. Choose them with groups: [A, B]."
        )
    if paired and not isinstance(whole.design, Subjects):
        raise InputError("paired: true needs a column of subjects. Name it with cluster: COLUMN.")


def _of_many(groups: Groups, alternative: str) -> Compare:
    """Three or more groups, or any number within strata."""
    whole, (first, *others) = groups.grouped.whole, groups.differences.values()
    fields = without_replicates(np.nan, none("there are more than two groups; see pairs"))
    if not others and isinstance(first, StratifiedDifference):
        fields = without_replicates(
            first.estimate, first.recommended, sqrt(first.linearised.variance.value)
        )
    p_value = groups.p_value(alternative)
    return Compare(
        **fields,
        p_value=p_value,
        p_value_error=0.0,
        test=None if p_value is None else "interval",
        permutations=0,
        exact=False,
        classical=groups.welch(),
        statistic=groups.statistic.name,
        ideal_se=None,
        groups=tuple(map(_group, groups.each)),
        pairs=groups.pairs,
        paired=False,
        alternative=alternative,
        level=groups.level,
        missing=whole.missing,
        seed=whole.seed,
        success=whole.successes[0] or None,
        design=whole.design,
        cautions=merged(estimator.cautions for estimator in groups.differences.values()),
        by=groups.grouped.by.name,
        permuted=None,
        definition=groups.statistic,
        sample=whole,
    )
