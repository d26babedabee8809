"""Sample statistics, and the classical intervals for the mean."""

from dataclasses import dataclass
from math import sqrt
from typing import Annotated, Unpack

from msgspec import Meta

from ..data.inputs import About, Data, sample_of
from ..data.sample import Sample
from ..inference.cautions import cautions
from ..inference.classical import around
from ..inference.intervals import t_value, z_value
from ..options import QuantileMethod, Share, listed
from ..results import Caution, Interval, Named, Result, defined, internal
from ..statistics.definition import define


@dataclass(frozen=True)
class Level:
    level: float
    z: float
    t: float | None
    z_interval: Interval
    t_interval: Interval


@dataclass(frozen=True)
class Summary(Result):
    """`modes` lists every commonest value of discrete data; `mode` is the first of them."""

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
    **about: Unpack[About],
) -> Summary:
    """The centre, spread and shape of a sample, with z and t intervals for its mean."""
    sample = sample_of(data, about)
    sample.require(1, "A summary")
    n = sample.n

    def of(statistic: str) -> float:
        return define(statistic, sample, quantile_method).of(sample)

    mean, se = of("mean"), of("sd") / sqrt(n)
    levels = []
    for each in listed(level):
        z, t = z_value(each), t_value(each, n - 1)
        levels.append(
            Level(each, z, defined(t), around("z", mean, z * se), around("t", mean, t * se))
        )
    values, counts = sample.distinct
    modes = values[counts == counts.max()].tolist() if sample.discrete else [of("mode")]
    truth = Named[float]()
    for name in ("mean", "variance", "sd", "median", "skewness", "kurtosis"):
        if (
            sample.population
            and (value := defined(define(name, sample).population_value(sample.population, n)))
            is not None
        ):
            truth[name] = value
    return Summary(
        n=n,
        missing=sample.missing,
        distinct=values.size,
        discrete=sample.discrete,
        mean=mean,
        se=defined(se),
        variance=defined(of("variance")),
        plugin_variance=of("plugin_variance"),
        sd=defined(of("sd")),
        median=of("median"),
        mode=modes[0],
        modes=tuple(modes),
        min=of("min"),
        lower_quartile=of("quantile(0.25)"),
        upper_quartile=of("quantile(0.75)"),
        max=of("max"),
        range=of("max - min"),
        iqr=of("iqr"),
        skewness=defined(of("skewness")),
        kurtosis=defined(of("kurtosis")),
        reason="the values do not vary" if sample.constant else None,
        z_interval=levels[0].z_interval,
        t_interval=levels[0].t_interval,
        levels=tuple(levels),
        cautions=cautions(sample),
        truth=truth,
        quantile_method=quantile_method,
        sample=sample,
    )
