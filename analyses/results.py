"""What every study returns: frozen values whose public fields are the JSON keys."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]


def internal() -> Any:
    """A field for figures and Python callers, left out of the JSON."""
    return field(repr=False, compare=False, metadata={"internal": True})


def defined(value: Any) -> float | None:
    """The number, or None where it is NaN or infinite."""
    return float(value) if value is not None and isfinite(value) else None


class Named(dict[str, T]):
    """A mapping whose keys also read as attributes, as in `intervals.bca`."""

    def __getattr__(self, name: str) -> T:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass(frozen=True)
class Interval:
    """A confidence interval. An end that does not exist is None, and `reason` says why."""

    method: str
    low: float | None = None
    high: float | None = None
    low_error: float = 0.0
    high_error: float = 0.0
    reason: str | None = None

    @property
    def bounded(self) -> bool:
        return self.low is not None and self.high is not None


@dataclass(frozen=True)
class Caution:
    """A reason to distrust the ordinary methods, with the figure that shows it."""

    code: str
    evidence: float


class Result:
    """The result of a study. It displays as its section in Jupyter."""

    display: ClassVar[Callable[["Result"], str]]

    def _repr_markdown_(self) -> str:
        return Result.display(self)
