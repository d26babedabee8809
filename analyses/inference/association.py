"""The correlation of two columns, by Pearson's or Spearman's method, with its interval."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from ..data.sample import Sample
from ..data.subjects import ranks
from ..results import Interval, defined, internal
from ..statistics.definition import define
from .one_sample import Inference

Method: TypeAlias = Literal["pearson", "spearman"]


@dataclass(frozen=True)
class Correlation:
    """It uses the `n` rows that have both values. Its interval is not corrected for other pairs."""

    a: str
    b: str
    n: int
    estimate: float | None
    low: float | None
    high: float | None
    reason: str | None
    sample: Sample = internal()

    @property
    def interval(self) -> Interval:
        return Interval("jackknife", self.low, self.high, reason=self.reason)


def correlating(sample: Sample, method: Method, level: float) -> Inference:
    """Spearman's correlation is Pearson's, of the ranks."""
    if method == "spearman":
        sample = replace(sample, columns=tuple(map(ranks, sample.columns)))
    return Inference(sample, define("correlation", sample), level)


def correlation_of(
    sample: Sample, names: tuple[str, ...], method: Method, level: float
) -> Correlation:
    inference = correlating(sample, method, level)
    found, estimate = inference.recommended, defined(inference.estimate)
    return Correlation(
        names[0], names[1], sample.n, estimate, found.low, found.high, found.reason, sample
    )
