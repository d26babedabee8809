"""The difference in a statistic between groups, or between paired columns."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Annotated, Literal, Unpack

import numpy as np
from msgspec import Meta

from ..data.designs import Design, Subjects
from ..data.fitting import fitted
from ..data.grouping import require_few
from ..data.inputs import Data, grouped_sample_of
from ..data.sample import Sample
from ..data.sample_options import SampleOptions
from ..data.sides import Sides, by_column, by_label, require_two
from ..errors import InputError
from ..inference import two_groups
from ..inference.cautions import cautions, merged, of_design
from ..inference.difference import Difference
from ..inference.distances import DistanceTest, distance_named, require_direction
from ..inference.estimate import Estimate, describe, without_replicates
from ..inference.groups import ClassicalTest, Groups, Pair
from ..inference.one_sample import Inference
from ..inference.permutation import PermutationTest, Permuted
from ..inference.recommendation import none
from ..inference.resampling import affordable_count, default_count
from ..inference.schemes import Family, Scheme, SchemeName
from ..inference.stratified import StratifiedDifference
from ..options import By, Formula, Level, QuantileMethod, Resamples
from ..results import Caution, Result, defined, internal
from ..simulation.source import Source
from ..statistics.definition import columns_needed, define
from ..statistics.statistic import Statistic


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
    recommended interval implies. It is `parametric` under that scheme, where `fitted` has each
    group's population. Where no test holds its level, it and `p_value` are null.

    For whole distributions, `estimate` is the distance between the two ECDFs, and has no interval.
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
    scheme: str | None = None
    fitted: tuple[str, ...] = ()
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
    distance: DistanceTest | None = internal()
    sample: Sample = internal()


def compare(
    data: Data = None,
    *,
    by: By = None,
    statistic: Annotated[
        Formula,
        Meta(
            description="A statistic, such as mean or quantile(0.9); or, for whole distributions, "
            "ks (kolmogorov-smirnov) or cramer-von-mises."
        ),
    ] = "mean",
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
    scheme: Annotated[
        SchemeName,
        Meta(
            description="parametric draws from a family that is fitted to each group, and tests "
            "by one that is fitted to both. Or balanced, bayesian, smoothed or block."
        ),
    ] = None,
    family: Family = None,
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
    distance, plan = distance_named(statistic), Scheme(scheme or "ordinary", family)
    if by is None:
        sides = by_column(data, options, paired)
    else:
        grouped = grouped_sample_of(
            data, options, by, 1 if distance else columns_needed([statistic]), as_they_come=True
        )
        if len(grouped.rows) > 2 or grouped.whole.strata is not None:
            if distance or (scheme and plan != Scheme.suiting(grouped.whole)):
                raise InputError(
                    f"{distance or f'The {scheme} scheme'} is for two groups, without strata. "
                    "Choose them with groups: [A, B]."
                )
            if paired is False and not grouped.whole.design.given:
                grouped = replace(grouped, whole=grouped.whole.with_design(Design(given=True)))
            definition = define(statistic, grouped.whole, quantile_method)
            groups = Groups(grouped, definition, level, resamples, quantile_method)
            _check_many(groups, paired, alternative, studentize)
            return _of_many(groups, alternative)
        sides = by_label(grouped, paired)
    whole, (first, second) = sides.whole, sides.samples
    if whole.strata is not None:
        raise InputError(
            "strata go with by. Put the values in one column, and their group in another."
        )
    if distance:
        if plan.name != "ordinary" or not studentize:
            raise InputError(f"{distance} is tested by permutation. Omit scheme and studentize.")
        return _of_distributions(sides, distance, alternative, level, resamples)
    pooled = sides.pooled
    definition = define(statistic, replace(first, columns=pooled), quantile_method)
    define(statistic, min(sides.samples, key=lambda s: s.n))  # Refuses a rank beyond either group.
    count = resamples or min(default_count(s, definition, Scheme.suiting(s)) for s in sides.samples)

    def inference(sample: Sample) -> Inference:
        return Inference(sample, definition, level, Scheme.suiting(sample), count, quantile_method)

    a, b = (inference(replace(sample, matched=sides.paired)) for sample in sides.samples)
    estimator: two_groups.Gap
    if sides.paired and definition.name == "mean":
        estimator = inference(replace(first, columns=(first.x - second.x,)))
    else:
        estimator = Difference(a, b, first if sides.paired else whole, sides.rows, level)
    resampler = two_groups.by_scheme(estimator, plan) if scheme else estimator
    drawn = [resampler] if isinstance(resampler, Inference) else [*resampler.groups]
    is_sum = isinstance(resampler, Inference) or resampler.unrelated
    ideals = [each.ideal for each in drawn] if is_sum else [None]

    if scheme == "parametric" and not sides.paired:
        scaled = studentize and definition.has_error
        test = PermutationTest(Source.of(pooled), first.n, definition, False, scaled)
        common = fitted(family or "normal", pooled[0])
        permuted, kind = test.run_on(common, alternative, count, whole.seed), "parametric"
    else:
        permuted = two_groups.permutation_test(
            sides, estimator, definition, alternative, studentize, count
        )
        kind = "studentized" if studentize else "plain"
    p_value = permuted.p_value if permuted else estimator.p_value(0, alternative)

    return Compare(
        **describe(
            estimator, resampler.replicates, two_groups.all_intervals(resampler, first.design)
        ),
        p_value=p_value,
        p_value_error=permuted.p_value_error if permuted else 0.0,
        test=kind if permuted else None if p_value is None else "interval",
        permutations=permuted.values.size if permuted else 0,
        exact=bool(permuted and permuted.exact),
        classical=two_groups.classical_test(estimator, alternative),
        statistic=definition.name,
        ideal_se=sqrt(sum(ideal[1] for ideal in ideals if ideal)) if all(ideals) else None,
        groups=(_group(a), _group(b)),
        pairs=(Pair.of(first.names[0], second.names[0], estimator),),
        paired=sides.paired,
        scheme=drawn[0].scheme.name,
        fitted=tuple(plan.population(each.sample).name for each in drawn if scheme == "parametric"),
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
        distance=None,
        sample=whole,
    )


def _group(inference: Inference) -> Group:
    sample, found = inference.sample, inference.recommended
    estimate = defined(inference.estimate)
    return Group(sample.names[0], sample.n, estimate, found.low, found.high, sample)


def _of_distributions(
    sides: Sides, distance: str, alternative: str, level: float, resamples: int | None
) -> Compare:
    """The distance between the groups' ECDFs. Each group is described by its median."""
    require_direction(distance, alternative)
    whole, (first, second) = sides.whole, sides.samples
    for sample in sides.samples:
        sample.require(1, f"The statistic {distance}")
    noted = merged([*map(cautions, sides.samples), of_design(whole.design, [])])
    noted = tuple(c for c in noted if c.code in ("dependence", "clustered", "trend", "wandering"))
    if sides.paired and first.design.independent:
        noted = ()
    test = DistanceTest(distance, first.x, second.x, alternative, sides.paired, sides.subjects)
    permuted, reason = None, "the rows are not independent, so their labels cannot be shuffled"
    if not noted or test.units is not None:
        count = resamples or affordable_count(4 * (first.n + second.n), by_sums=False)
        permuted, reason = test.run(count, whole.seed), "a distance is tested, and has no interval"
    median = define("median", first)
    return Compare(
        **without_replicates(test.observed, none(reason)),
        p_value=permuted.p_value if permuted else None,
        p_value_error=permuted.p_value_error if permuted else 0.0,
        test="plain" if permuted else None,
        permutations=permuted.values.size if permuted else 0,
        exact=bool(permuted and permuted.exact),
        classical=None if noted or sides.paired else test.classical(),
        statistic=distance,
        ideal_se=None,
        groups=tuple(_group(Inference(sample, median, level)) for sample in sides.samples),
        pairs=(),
        paired=sides.paired,
        alternative=alternative,
        level=level,
        missing=whole.missing,
        seed=whole.seed,
        success=whole.successes[0] or None,
        design=whole.design,
        cautions=noted,
        by=sides.by,
        permuted=permuted,
        definition=median,
        distance=test,
        sample=whole,
    )


def _check_many(groups: Groups, paired: bool | None, alternative: str, studentize: bool) -> None:
    whole, count = groups.grouped.whole, len(groups.names)
    require_two(min(count, 2))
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
        distance=None,
        sample=whole,
    )
