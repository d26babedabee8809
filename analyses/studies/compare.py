"""The difference in a statistic between two groups, or between paired columns."""

from dataclasses import dataclass, replace
from math import hypot, sqrt
from typing import Annotated, Literal, Unpack

import numpy as np
from msgspec import Meta

from ..data.columns import columns_of
from ..data.inputs import About, Data, sample_of
from ..data.sample import Sample
from ..errors import InputError
from ..inference import intervals
from ..inference.cautions import cautions, merged
from ..inference.classical import around
from ..inference.permutation import Test, permutation_test
from ..inference.recommendation import Inference, doubt, none
from ..inference.replicates import Replicates
from ..inference.resampling import default_count
from ..inference.schemes import Scheme, freedom
from ..options import By, Level, OneStatistic, QuantileMethod, Resamples
from ..results import Caution, Interval, Result, defined, internal
from ..simulation.batches import Source
from ..simulation.draws import child_seed
from ..statistics.definition import Statistic, define
from .bootstrap import Estimate, describe


@dataclass(frozen=True)
class Group:
    name: str
    n: int
    estimate: float | None
    sample: Sample = internal()


@dataclass(frozen=True, kw_only=True)
class Compare(Estimate, Test, Result):
    """The first group minus the second. `ideal_se` is None where it has no closed form."""

    statistic: str
    ideal_se: float | None
    groups: tuple[Group, Group]
    paired: bool
    alternative: str
    level: float
    missing: int
    seed: int
    cautions: tuple[Caution, ...]
    definition: Statistic = internal()
    sample: Sample = internal()


def _difference(a: Inference, b: Inference, paired: bool) -> Replicates:
    first, second = a.replicates, b.replicates
    spread = (
        None
        if paired or first.errors is None or second.errors is None
        else np.hypot(first.errors, second.errors)
    )
    return Replicates(
        estimate=first.estimate - second.estimate,
        centre=first.centre - second.centre,
        values=first.values - second.values,
        influence=lambda: (
            first.influence() - second.influence()
            if paired
            else np.concatenate([first.influence(), -second.influence()])
        ),
        error=hypot(first.error, second.error),
        errors=spread,
        method=first.method,
    )


def _freedom(a: Inference, b: Inference) -> float:
    """Welch's degrees of freedom where the errors are known, else the smaller group's."""
    left = np.array([freedom(g.sample)[1] for g in (a, b)])
    squares = np.array([g.replicates.error for g in (a, b)]) ** 2
    if a.sample.cluster is not None or left.min() == 0 or not squares.sum() > 0:
        return float(left.min())
    return float(1 / ((squares / squares.sum()) ** 2 / left).sum())


def _combined(a: Inference, b: Inference) -> Interval:
    """Each group's own interval, combined by squares: Newcombe's (1998) method for proportions."""
    below, above, errors = [], [], []
    for group in (a, b):
        own = group.recommended
        if own.low is None or own.high is None:
            return none(f"for a group on its own, {own.reason}")
        below.append(group.estimate - own.low)
        above.append(own.high - group.estimate)
        errors.append((own.low_error, own.high_error))
    gap = a.estimate - b.estimate
    return Interval(
        "newcombe" if own.method == "wilson" else "combined",
        gap - hypot(below[0], above[1]),
        gap + hypot(above[0], below[1]),
        hypot(errors[0][0], errors[1][1]),
        hypot(errors[0][1], errors[1][0]),
    )


def _intervals(
    a: Inference, b: Inference, r: Replicates, paired: bool, found: tuple[Caution, ...]
) -> tuple[dict[str, Interval], Interval]:
    level, traits, codes = a.level, a.statistic.traits, {caution.code for caution in found}
    each = {method: intervals.interval(method, r, level) for method in intervals.METHODS}
    left = float(freedom(a.sample)[1]) if paired else _freedom(a, b)
    clustered = "clustered" in codes
    if not paired and traits.is_average:
        each["classical"] = around("welch", r.estimate, intervals.t_value(level, left) * r.error)
        if a.sample.binary and b.sample.binary and not clustered:
            shares = (replace(g, statistic=define("proportion", g.sample)) for g in (a, b))
            each["classical"] = _combined(*shares)
    if "dependence" in codes:
        plan = max((Scheme("block").blocks(g.sample) for g in (a, b)), key=lambda p: p.length)
        scheme = Scheme("block", block_length=min(plan.length, a.sample.n, b.sample.n))
        blocked = _difference(replace(a, scheme=scheme), replace(b, scheme=scheme), paired)
        each["block"] = intervals.expanded(blocked, level, plan.freedom, plan.shortfall, "block")
    if "heavy_tails" in codes:
        return each, none("the tails are so heavy that the variance may be infinite")
    if "extreme" in codes:
        return each, none("resampling cannot see beyond the samples’ extremes")
    if "dependence" in codes:
        return each, doubt(r, level) or each["block"]
    small = min(a.sample.n, b.sample.n) < 5
    if "classical" in each and not clustered and (small or each["classical"].method == "newcombe"):
        return each, each["classical"]
    if small:
        return each, none("a group has too few values to resample")
    if (
        traits.measures == "centre"
        and traits.preferred == "studentized"
        and not (paired or clustered)
    ):
        return each, doubt(r, level) or each["studentized"]
    if not (paired or clustered):
        return each, _combined(a, b)
    if lacking := next((g.recommended for g in (a, b) if not g.recommended.bounded), None):
        return each, none(f"for a group on its own, {lacking.reason}")
    return each, doubt(r, level) or intervals.expanded(r, level, left, sqrt(1 + 1 / max(left, 1)))


def compare(
    data: Data = None,
    *,
    by: By = None,
    statistic: OneStatistic = "mean",
    paired: Annotated[
        bool, Meta(description="Without by, whether the two columns are paired row by row.")
    ] = True,
    alternative: Annotated[
        Literal["two-sided", "greater", "less"],
        Meta(description="two-sided, greater (the first group is greater) or less."),
    ] = "two-sided",
    level: Level = 0.95,
    resamples: Resamples = None,
    quantile_method: QuantileMethod = "linear",
    **about: Unpack[About],
) -> Compare:
    """The difference in a statistic between two groups, its interval and a permutation test."""
    paired = paired and by is None
    if by is not None:
        whole = sample_of(data, about, by)
        parts = whole.split()
    elif paired:
        whole = sample_of(data, about)
        parts = [whole.only(column) for column in range(len(whole.columns))]
    else:
        parts = [sample_of(column, about) for column in columns_of(data)]
        parts = [replace(s, seed=child_seed(s.seed, i)) for i, s in enumerate(parts)]
        whole = parts[0]
    if len(parts) != 2:
        raise InputError(
            f"compare needs two groups, but has {len(parts)}. Give by: COLUMN (with groups: [A, B] "
            "if it names more), or two paired columns as column: [A, B]."
        )
    if whole.strata is not None:
        raise InputError(
            "compare cannot allow for strata. Compare within each one, or use bootstrap with "
            "odds_ratio and strata, or regression with the strata as predictors."
        )
    if (
        whole.by
        and whole.cluster is not None
        and sum(freedom(s)[0] for s in parts) > freedom(whole)[0]
    ):
        raise InputError(
            "Some clusters hold both groups. Give each cluster one row, with a column for each "
            "group, and compare those as paired columns."
        )
    both = tuple(map(np.concatenate, zip(parts[0].columns, parts[1].columns, strict=True)))
    definition = define(statistic, replace(parts[0], columns=both), quantile_method)
    define(statistic, min(parts, key=lambda part: part.n))  # Refuses a rank beyond either group.
    count = resamples or min(default_count(s, definition, Scheme()) for s in parts)
    if paired:  # Both columns must be resampled by the same rows.
        parts = [replace(part, by_rows=True) for part in parts]
    a, b = (Inference(s, definition, level, resamples=count, method=quantile_method) for s in parts)

    if paired and definition.name == "mean":
        gaps = replace(parts[0], columns=(parts[0].x - parts[1].x,), by_rows=False)
        one = replace(a, sample=gaps)
        r, found, best = one.replicates, one.cautions, one.recommended
        ideals = [one.ideal]
        each = {method: one.interval(method) for method in (*intervals.METHODS, "classical")}
    else:
        r, ideals = _difference(a, b, paired), [None] if paired else [a.ideal, b.ideal]
        found = merged(cautions(s, definition) for s in parts)
        each, best = _intervals(a, b, r, paired, found)
    test = permutation_test(
        Source.of(both), parts[0].n, definition, paired, alternative, count, whole.seed
    )
    first, second = (
        Group(g.sample.names[0], g.sample.n, defined(g.estimate), g.sample) for g in (a, b)
    )
    return Compare(
        **describe(r, each, best),
        **vars(test),
        statistic=definition.name,
        ideal_se=sqrt(sum(i[1] for i in ideals if i)) if all(ideals) else None,
        groups=(first, second),
        paired=paired,
        alternative=alternative,
        level=level,
        missing=whole.missing if by is not None or paired else sum(s.missing for s in parts),
        seed=whole.seed,
        cautions=found,
        definition=definition,
        sample=whole,
    )
