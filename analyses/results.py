"""What every study returns: frozen values whose public fields are the JSON keys."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, TypeAlias, TypeVar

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

    def holds(self, value: float) -> bool:
        """False for an interval that lacks an end."""
        return self.low is not None and self.high is not None and self.low <= value <= self.high


@dataclass(frozen=True)
class Caution:
    """A reason to distrust the ordinary methods, with the figure that shows it."""

    code: str
    evidence: float


@dataclass(frozen=True)
class Result:
    """The result of a study. Given a way to write its section, it displays as that in Jupyter."""

    write_section: Callable[["Result"], str] | None = field(
        default=None, kw_only=True, repr=False, compare=False, metadata={"internal": True}
    )

    @property
    def notices(self) -> tuple[str, ...]:
        """What the reader did to the data that changed this result, as sentences."""
        return tuple(getattr(getattr(self, "sample", None), "notices", ()))

    @property
    def scope(self) -> tuple[str, ...]:
        """Sentences that say which rows were chosen, if not all were."""
        return tuple(getattr(getattr(self, "sample", None), "scope", ()))

    def _repr_markdown_(self) -> str | None:
        return self.write_section(self) if self.write_section else None
