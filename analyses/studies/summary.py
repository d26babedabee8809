"""Sample statistics, and the classical intervals for the mean."""

from dataclasses import dataclass
from functools import partial
from math import isfinite, sqrt
from typing import Annotated, Unpack

from msgspec import Meta

from ..data.designs import Design
from ..data.grouping import Groupable, by_group
from ..data.inputs import Data, grouped_sample_of, sample_of
from ..data.sample import Sample
from ..data.sample_options import SampleOptions
from ..inference.cautions import cautions
from ..inference.classical import around, wilson
from ..inference.intervals import t_value, z_value
from ..inference.one_sample import Inference
from ..inference.recommendation import NO_INTERVAL
from ..options import By, QuantileMethod, Share, listed
from ..results import Caution, Interval, Named, defined, internal
from ..smoothing.defaults import Smoothing
from ..statistics.definition import define


@dataclass(frozen=True)
class Level:
    level: float
    z: float
    t: float | None
    z_interval: Interval
    t_interval: Interval


@dataclass(frozen=True)
class Summary(Groupable):
    """`modes` lists the commonest values, and `mode` is the first; or, if `mode_is_peak`, it is the
    peak of the density. `se` and the intervals allow for the `design`. If all the values are equal,
    `other_values` bounds the share of the population that differs from them.
    """

    n: int
    missing: int
    distinct: int
    discrete: bool
    mean: float
    se: float | None
    variance: float | None
    plugin_variance: float
    sd: float | None
    median: float
    mode: float
    modes: tuple[float, ...]
    mode_is_peak: bool
    min: float
    lower_quartile: float
    upper_quartile: float
    max: float
    range: float
    iqr: float
    skewness: float | None
    kurtosis: float | None
    reason: str | None
    z_interval: Interval
    t_interval: Interval
    levels: tuple[Level, ...]
    other_values: Interval | None
    design: Design
    cautions: tuple[Caution, ...]
    truth: Named[float]
    quantile_method: str
    sample: Sample = internal()


def summary(
    data: Data = None,
    *,
    level: Annotated[
        Share | Annotated[list[Share], Meta(min_length=1)],
        Meta(description="The confidence level, between 0 and 1, such as 0.95; or a list of them."),
    ] = 0.95,
    quantile_method: QuantileMethod = "linear",
    by: By = None,
    **options: Unpack[SampleOptions],
) -> Summary:
    """The centre, spread and shape of a sample, with z and t intervals for its mean.

    Use it for the usual table of statistics. With `by`, it is the table that a paper opens with.

    >>> result = samplebook.summary([1, 2, 4, 8, 20])
    >>> result.mean, result.median, round(result.variance, 6)
    (7.0, 4.0, 60.0)
    """
    if by is not None:
        study = partial(summary, level=level, quantile_method=quantile_method)
        return by_group(study, grouped_sample_of(data, options, by, 1))
    sample = sample_of(data, options, columns=1)
    sample.require(1, "A summary")
    n = sample.n

    def of(statistic: str) -> float:
        return define(statistic, sample, quantile_method).of(sample)

    mean, found = of("mean"), cautions(sample)
    se, freedom = of("sd") / sqrt(n), n - 1.0
    if not sample.design.independent and not sample.constant:
        variance = Inference(sample, define("mean", sample)).linearised.variance
        se, freedom = sqrt(variance.value), variance.freedom
    no_level = next((NO_INTERVAL[c.code] for c in found if c.code in ("trend", "wandering")), None)
    levels = []
    for each in listed(level):
        z, t = z_value(each), t_value(each, freedom)
        z_interval, t_interval = (
            Interval(name, reason=no_level) if no_level else around(name, mean, multiple * se)
            for name, multiple in (("z", z), ("t", t))
        )
        levels.append(Level(each, z, defined(t), z_interval, t_interval))
    values, counts = sample.distinct
    by_count = Smoothing.of(sample).mode_by_count
    modes = values[counts == counts.max()].tolist() if by_count else [of("mode")]
    truth = Named[float]()
    if sample.population:
        for name in ("mean", "variance", "sd", "median", "skewness", "kurtosis"):
            if isfinite(value := define(name, sample).population_value(sample.population, n)):
                truth[name] = value
    other_values = None
    if sample.constant and n > 1:
        other_values = wilson(0, sample.design.effective_size(sample.x), levels[0].level)
    return Summary(
        n=n,
        missing=sample.missing,
        distinct=values.size,
        discrete=sample.discrete,
        mean=mean,
        se=None if no_level else defined(se),
        variance=defined(of("variance")),
        plugin_variance=of("plugin_variance"),
        sd=defined(of("sd")),
        median=of("median"),
        mode=modes[0],
        modes=tuple(modes),
        mode_is_peak=not by_count,
        min=of("min"),
        lower_quartile=of("quantile(0.25)"),
        upper_quartile=of("quantile(0.75)"),
        max=of("max"),
        range=of("max - min"),
        iqr=of("iqr"),
        skewness=defined(of("skewness")),
        kurtosis=defined(of("kurtosis")),
        reason="the values do not vary" if sample.constant else no_level,
        z_interval=levels[0].z_interval,
        t_interval=levels[0].t_interval,
        levels=tuple(levels),
        other_values=other_values,
        design=sample.design,
        cautions=found,
        truth=truth,
        quantile_method=quantile_method,
        sample=sample,
    )
