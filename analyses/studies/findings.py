"""The few things that a reader most wants to know about a sample."""

from dataclasses import dataclass
from typing import Unpack

from ..data.inputs import About, Data, sample_of
from ..data.sample import Sample
from ..inference.recommendation import Inference
from ..inference.resampling import replicate
from ..inference.schemes import Scheme
from ..options import Level, QuantileMethod, Resamples
from ..results import Caution, Interval, Result, internal
from ..smoothing.defaults import PointMass
from ..statistics.definition import define
from .density import density
from .summary import Summary, summary


@dataclass(frozen=True)
class Findings(Result):
    """The intervals are the ones that `bootstrap` recommends."""

    summary: Summary
    mean_interval: Interval
    median_interval: Interval
    peaks: tuple[float, ...]
    bandwidth: float | None
    point_mass: PointMass | None
    level: float
    cautions: tuple[Caution, ...]
    sample: Sample = internal()


def findings(
    data: Data = None,
    *,
    level: Level = 0.95,
    resamples: Resamples = None,
    quantile_method: QuantileMethod = "linear",
    **about: Unpack[About],
) -> Findings:
    """A sample's centre, spread, shape and cautions, in a few plain sentences."""
    sample = sample_of(data, about)
    described = summary(sample, level=level, quantile_method=quantile_method)
    mean, median = (
        Inference(
            sample,
            define(name, sample, quantile_method),
            level,
            resamples=resamples,
            method=quantile_method,
        )
        for name in ("mean", "median")
    )
    # A report goes on to the variance, which costs little more on the same draws than alone.
    trio = [mean.statistic, median.statistic, define("variance", sample)]
    serial = any(caution.code == "dependence" for caution in mean.cautions)
    replicate(sample, trio, Scheme("block" if serial else "ordinary"), resamples)
    shape = density(sample, bandwidth="sheather-jones")
    return Findings(
        summary=described,
        mean_interval=mean.recommended,
        median_interval=median.recommended,
        peaks=shape.curves[0].peaks if shape.curves else (),
        bandwidth=shape.bandwidth,
        point_mass=shape.point_mass,
        level=level,
        cautions=mean.cautions,
        sample=sample,
    )
