"""The fields that every bootstrapped quantity has in a result."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..results import Interval, Named, defined, internal
from .recommendation import Estimator
from .replicates import Replicates


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A bootstrapped quantity. Each `_error` is a Monte Carlo error; `reason` explains a null."""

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


def without_replicates(
    estimate: float, best: Interval, error: float | None = None
) -> dict[str, Any]:
    """The fields of an `Estimate` for which nothing was resampled."""
    return {
        "estimate": defined(estimate),
        "se": defined(error),
        "resamples": 0,
        "undefined": 0,
        "intervals": Named[Interval](),
        "recommended": best if best.bounded else None,
        "reason": best.reason,
        "replicates": Replicates(estimate, estimate, np.empty(0), partial(np.empty, 0)),
    }


def describe(estimator: Estimator, r: Replicates, intervals: dict[str, Interval]) -> dict[str, Any]:
    """The fields of an `Estimate`."""
    best = estimator.recommended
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
