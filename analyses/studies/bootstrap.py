"""The bootstrap: a statistic's bias, standard error and confidence intervals."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, TypeAlias, Unpack

import numpy as np
from msgspec import Meta

from ..data.inputs import About, Data, sample_of
from ..data.sample import Sample
from ..inference.intervals import METHODS
from ..inference.recommendation import Inference, enough
from ..inference.replicates import Replicates, Simulated
from ..inference.resampling import replicate
from ..inference.schemes import BlockLength, Family, Noise, Scheme, SchemeName
from ..options import Formula, Level, QuantileMethod, Resamples, Statistics, listed
from ..results import Caution, Interval, Named, Result, defined, internal
from ..simulation.draws import check_draws
from ..statistics.definition import Jackknifed, Statistic, chosen, define
from ..statistics.traits import Scale

Method: TypeAlias = Literal[
    "normal", "basic", "percentile", "studentized", "bc", "bca", "classical"
]
Methods: TypeAlias = Annotated[
    Method | list[Method] | None,
    Meta(description="Which of normal, basic, percentile, studentized, bc, bca and classical."),
]
Which: TypeAlias = Annotated[
    Formula | None,
    Meta(description="One statistic, such as 2*mean; the mean unless set. Or see statistics."),
]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A bootstrapped quantity. Each `_error` is a Monte Carlo error; `reason` explains a None."""

    estimate: float | None
    bias: float | None = None
    bias_error: float = 0.0
    corrected: float | None = None
    corrected_error: float = 0.0
    se: float | None = None
    se_error: float = 0.0
    mse: float | None = None
    mse_error: float = 0.0
    acceleration: float | None = None
    resamples: int
    undefined: int
    intervals: Named[Interval]
    recommended: Interval | None
    reason: str | None
    replicates: Replicates = internal()


def describe(r: Replicates, intervals: dict[str, Interval], best: Interval) -> dict[str, Any]:
    """The fields of an `Estimate`."""
    fields: dict[str, Any] = {
        "estimate": defined(r.estimate),
        "resamples": r.count,
        "undefined": r.undefined,
        "intervals": Named(intervals),
        "recommended": best if best.bounded else None,
        "reason": None if best.bounded else best.reason,
        "replicates": r,
    }
    if fields["estimate"] is not None and r.defined.size:
        mean, fields["bias_error"] = r.defined.mean
        fields["bias"] = mean - r.centre
        fields["corrected"] = r.estimate - fields["bias"]
        fields["corrected_error"] = fields["bias_error"]
        fields["se"], fields["se_error"] = r.defined.sd
        fields["mse"], fields["mse_error"] = r.defined.mse(r.estimate)
        if "bca" in intervals:
            fields["acceleration"] = defined(r.acceleration)
    return fields


@dataclass(frozen=True)
class Ideal:
    """What infinitely many resamples would give."""

    bias: float
    se: float
    mse: float


@dataclass(frozen=True, kw_only=True)
class Bootstrap(Estimate, Result):
    """With several statistics, these fields are the first one's, and `statistics` has them all."""

    statistic: str
    n: int
    missing: int
    level: float
    scheme: str
    seed: int
    ideal: Ideal | None
    cautions: tuple[Caution, ...]
    block_length: int | None
    fitted: str | None
    truth: float | None
    log_se: float | None
    log_se_error: float | None
    within_strata: float | None
    robust: "Bootstrap | None"
    statistics: Named["Bootstrap"]
    sample: Sample = internal()
    definition: Statistic = internal()


def _bootstrap(inference: Inference, methods: list[str]) -> Bootstrap:
    sample, statistic, scheme = inference.sample, inference.statistic, inference.scheme
    r, level, cautions = inference.replicates, inference.level, inference.cautions
    codes = {caution.code for caution in cautions}
    intervals = {method: inference.interval(method) for method in methods}
    serial = "dependence" in codes or scheme.name == "block"
    if serial:
        intervals["block"] = inference.block
    if r.ways is None and not enough(r.count, level):
        cautions += (Caution("few_resamples", r.count),)
    ideal = robust = log_se = log_se_error = truth = None
    if inference.ideal:
        mean, variance = inference.ideal
        ideal = Ideal(mean - r.centre, variance**0.5, variance + (mean - r.estimate) ** 2)
    if (
        "heavy_tails" in codes
        and statistic.traits.measures in ("centre", "spread")
        and not statistic.function
    ):
        sturdy = define("median", sample, inference.method)
        robust = _bootstrap(replace(inference, statistic=sturdy), ["percentile"])
    adjust = statistic.traits.within_strata if sample.strata is not None else None
    if (
        statistic.traits.scale is Scale.LOG
        and (positive := r.defined.values[r.defined.values > 0]).size
    ):
        log_se, log_se_error = Simulated(np.log(positive)).sd
    if sample.population and not (statistic.terms and "extreme" in codes):
        truth = defined(statistic.population_value(sample.population, sample.n))
    return Bootstrap(
        **describe(r, intervals, inference.recommended),
        statistic=statistic.name,
        n=sample.n,
        missing=sample.missing,
        level=level,
        scheme=scheme.name,
        seed=sample.seed,
        ideal=ideal,
        cautions=cautions,
        block_length=inference.by("block").scheme.blocks(sample).length if serial else None,
        fitted=scheme.population(sample).name if scheme.name == "parametric" else None,
        truth=truth,
        log_se=log_se,
        log_se_error=log_se_error,
        within_strata=adjust(sample) if adjust else None,
        robust=robust,
        statistics=Named(),
        sample=sample,
        definition=statistic,
    )


def bootstrap(
    data: Data = None,
    *,
    statistic: Which = None,
    statistics: Statistics = None,
    level: Level = 0.95,
    resamples: Resamples = None,
    intervals: Methods = None,
    scheme: SchemeName = "ordinary",
    family: Family = None,
    block_length: BlockLength = None,
    noise: Noise = None,
    quantile_method: QuantileMethod = "linear",
    **about: Unpack[About],
) -> Bootstrap:
    """A statistic's bias, standard error and intervals, with one interval recommended."""
    sample = sample_of(data, about)
    plan = Scheme(scheme, family, block_length, noise)
    methods: list[str] = [*listed(intervals)] if intervals else [*METHODS, "classical"]
    wanted = [define(f, sample, quantile_method) for f in chosen(statistic, statistics, "mean")]
    if intervals and "studentized" in methods and not all(s.has_error for s in wanted):
        check_draws(resamples or 9_999, sample.n * min(sample.n, 1_000))
        wanted = [s if s.has_error else Jackknifed(s) for s in wanted]

    replicate(sample, wanted, plan, resamples)  # Together, so that they share their draws.
    inferences = [Inference(sample, s, level, plan, resamples, quantile_method) for s in wanted]
    if any(caution.code == "dependence" for caution in inferences[0].cautions):
        replicate(sample, wanted, inferences[0].by("block").scheme, resamples)
    results = Named[Bootstrap]()
    for inference in inferences:
        name = inference.statistic.name
        results[f"{name} {len(results) + 1}" if name in results else name] = _bootstrap(
            inference, methods
        )
    first, *others = results.values()
    return replace(first, statistics=results) if others else first
