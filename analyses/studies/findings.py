"""The few things that a reader most wants to know about a sample."""

from dataclasses import dataclass
from functools import partial
from typing import Unpack

from ..data.designs import Design, Trend
from ..data.grouping import Groupable, by_group
from ..data.inputs import Data, grouped_sample_of, sample_of
from ..data.sample import Sample
from ..data.sample_options import SampleOptions
from ..inference.one_sample import Inference
from ..inference.resampling import replicate
from ..inference.schemes import Scheme
from ..options import By, Level, QuantileMethod, Resamples
from ..results import Caution, Interval, internal
from ..smoothing.defaults import PointMass
from ..statistics.definition import define
from .density import density
from .summary import Summary, summary


@dataclass(frozen=True)
class Findings(Groupable):
    """The intervals are the ones that `bootstrap` recommends.

    A series with a strong `trend` has none. If all the values are equal, `other_values` bounds the
    share of the population that differs from them.
    """

    summary: Summary
    mean_interval: Interval
    median_interval: Interval
    peaks: tuple[float, ...]
    bandwidth: float | None
    point_mass: PointMass | None
    trend: Trend | None
    other_values: Interval | None
    level: float
    design: Design
    cautions: tuple[Caution, ...]
    sample: Sample = internal()


def findings(
    data: Data = None,
    *,
    level: Level = 0.95,
    resamples: Resamples = None,
    quantile_method: QuantileMethod = "linear",
    by: By = None,
    **options: Unpack[SampleOptions],
) -> Findings:
    """A sample's centre, spread, shape and cautions, in a few plain sentences.

    Use it to open a report on one column. It also says what the rows were taken to be.

    >>> result = samplebook.findings([3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487])
    >>> result.median_interval.low, result.median_interval.high
    (7.0, 130.0)
    """
    if by is not None:
        study = partial(findings, level=level, resamples=resamples, quantile_method=quantile_method)
        return by_group(study, grouped_sample_of(data, options, by, 1))
    sample = sample_of(data, options, columns=1)
    described = summary(sample, level=level, quantile_method=quantile_method)
    mean, median = (
        Inference(
            sample,
            define(name, sample, quantile_method),
            level,
            Scheme(),
            resamples,
            quantile_method,
        )
        for name in ("mean", "median")
    )
    if sample.design.independent:
        # A report goes on to the variance, which costs little more on the same draws than alone.
        replicate(sample, [mean.statistic, define("variance", sample)], Scheme(), resamples)
    shape = density(sample, bandwidth="sheather-jones")
    return Findings(
        summary=described,
        mean_interval=mean.recommended,
        median_interval=median.recommended,
        peaks=shape.curves[0].peaks if shape.curves else (),
        bandwidth=shape.bandwidth,
        point_mass=shape.point_mass,
        trend=sample.trend,
        other_values=described.other_values,
        level=level,
        design=sample.design,
        cautions=mean.cautions,
        sample=sample,
    )
