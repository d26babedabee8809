"""How far a mean, a spread or a share has moved between two tables, each with its own design."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import asin, exp, hypot, log, sqrt
from typing import Literal, TypeAlias

import numpy as np

from ..data.designs import Design, centred, half_width
from ..data.serial import Variance, winsorize
from ..data.subjects import ranks
from ..results import Floats, internal
from .cautions import heavy_tail, of_design
from .classical import wilson
from .recommendation import NO_INTERVAL

Aspect: TypeAlias = Literal["centre", "spread", "share", "missing"]
# The least that matters: Cohen's (1988) small difference of means, a quarter more spread, and half
# of his small difference of shares (h), which is 50% to 55% or 1% to 2.3%.
SMALLEST_SHIFT, SMALLEST_RATIO, SMALLEST_ANGLE = 0.2, 1.25, 0.1
SMALLEST_POINTS = 0.01
FEWEST_VALUES = 3
WIDEST_LOG_RATIO = 50  # Keeps an interval's ends finite.


@dataclass(frozen=True, kw_only=True)
class Move:
    """`estimate` is after less before or, for a spread, after over before. The intervals of all
    the moves hold together. `size` ranks them: standard deviations, the log of the ratio, or
    Cohen's h. `clipped` says that the tails were so heavy that 5% of each was pulled in.
    """

    aspect: Aspect
    label: str | None
    before: float
    after: float
    estimate: float | None
    low: float | None = None
    high: float | None = None
    size: float = 0.0
    changed: bool = False
    clipped: bool = False
    reason: str | None = None
    unit: float | None = internal()
    """The scale that the figures must resolve."""


@dataclass(frozen=True, eq=False)
class Side:
    """One table's values of a column, with the design of their rows."""

    values: Floats
    design: Design

    @staticmethod
    def of(values: Floats, design: Design) -> "Side":
        """Without the rows that lack a value."""
        known = ~np.isnan(values)
        if not known.all():
            values, design = values[known], design.of_rows(known)
        return Side(values, design.simplified())

    @property
    def is_too_small(self) -> bool:
        return min(self.values.size, self.design.units or self.values.size) < FEWEST_VALUES

    def variance(self, values: Floats) -> Variance:
        """That of the mean of a value for each row."""
        return self.design.variance_of_total(values / values.size)


def _half_width(sides: tuple[Side, Side], parts: list[Floats], level: float) -> float:
    """For the difference between the means of the parts, with Satterthwaite's freedom."""
    found = [side.variance(part) for side, part in zip(sides, parts, strict=True)]
    if sides[0].design.kind != sides[1].design.kind:
        # Dependence that shows in one table may be hidden in the other, as by shuffling its rows.
        plain = [Design().variance(part / part.size).value for part in parts]
        inflation = [own.value / p if p else 1 for own, p in zip(found, plain, strict=True)]
        worse = int(np.argmax(inflation))
        found = [Variance(p * inflation[worse], found[worse].freedom / 2) for p in plain]
    if not (total := sum(each.value for each in found)):
        return 0.0
    freedom = 1 / sum((each.value / total) ** 2 / each.freedom for each in found)
    return half_width(Variance(total, freedom), level)


def _together(transform: Callable[[Floats], Floats], parts: list[Floats]) -> list[Floats]:
    """Each part of the values, once they have been transformed as one."""
    return np.split(transform(np.concatenate(parts)), [parts[0].size])


def _ranks_agree(sides: tuple[Side, Side], parts: list[Floats], sign: float, level: float) -> bool:
    """Far in its tail, a t test errs on skewed values. One on their ranks does not."""
    before, after = ranked = _together(ranks, parts)
    return bool(np.sign(sign) * (after.mean() - before.mean()) > _half_width(sides, ranked, level))


def _least_half_width(squares: list[Floats], level: float) -> float:
    """For the log of a ratio of standard deviations, from the kurtosis that both tables share.

    A small sample's own kurtosis is mostly too low, and is never taken as less than a normal's.
    """
    both = np.concatenate(squares)
    kurtosis = max(float(np.mean(both**2) / np.mean(both) ** 2), 3)
    variance = sum((kurtosis - 1) / (4 * (part.size - 1)) for part in squares)
    return half_width(Variance(variance, both.size - 2), level)


def _obstacle(sides: tuple[Side, Side]) -> str | None:
    if any(side.is_too_small for side in sides):
        return "there are too few values"
    codes = (caution.code for side in sides for caution in of_design(side.design, [side.values]))
    return next((NO_INTERVAL[code] for code in codes if code in NO_INTERVAL), None)


def of_measurements(sides: tuple[Side, Side], level: float) -> list[Move]:
    """The moves of the mean and of the standard deviation."""
    parts = [side.values for side in sides]
    if clipped := any(heavy_tail(part) for part in parts):
        parts = _together(winsorize, parts)
    means = [float(part.mean()) for part in parts]
    deviations = [centred(part, None) for part in parts]
    sds = [sqrt(float(d @ d) / max(d.size - 1, 1)) for d in deviations]
    scale = hypot(*sds) / sqrt(2)
    shift = means[1] - means[0] if abs(means[1] - means[0]) > 1e-12 * scale else 0.0
    ratio = sds[1] / sds[0] if min(sds) else None
    move = partial(Move, label=None, clipped=clipped, unit=scale, reason=_obstacle(sides))
    centre = move(aspect="centre", before=means[0], after=means[1], estimate=shift)
    spread = move(aspect="spread", before=sds[0], after=sds[1], estimate=ratio)
    if centre.reason or not scale:
        return [replace(m, reason=m.reason or "the values do not vary") for m in (centre, spread)]

    half, size = _half_width(sides, parts, level), abs(shift) / scale
    moved = (
        abs(shift) > half and size >= SMALLEST_SHIFT and _ranks_agree(sides, parts, shift, level)
    )
    centre = replace(centre, low=shift - half, high=shift + half, size=size, changed=moved)
    if ratio is None:
        return [centre, replace(spread, reason="the values do not vary in one of the tables")]

    # The log of a standard deviation is nearly the mean of these.
    squares = [(d / sd) ** 2 / 2 for d, sd in zip(deviations, sds, strict=True)]
    half = max(_half_width(sides, squares, level), _least_half_width(squares, level))
    half, size = min(half, WIDEST_LOG_RATIO), abs(log(ratio))
    distances = [np.abs(part - np.median(part)) for part in parts]
    moved = size > max(half, log(SMALLEST_RATIO)) and _ranks_agree(
        sides, distances, ratio - 1, level
    )
    low, high = ratio / exp(half), ratio * exp(half)
    return [centre, replace(spread, low=low, high=high, size=size, changed=moved)]


def design_effect(sides: tuple[Side, Side], level: float) -> float:
    """How many rows are worth one independent value, in the table where that is more.

    A share that is 0 in one table says nothing there of how alike its rows are.
    """
    varying = [side for side in sides if np.ptp(side.values)] or sides
    return max(1, *(s.values.size / s.design.effective_size(s.values, level) for s in varying))


def of_shares(sides: tuple[Side, Side], aspect: Aspect, label: str | None, level: float) -> Move:
    """Newcombe's (1998) interval at the effective sizes. The values are 0 and 1."""
    before, after = (float(side.values.mean()) for side in sides)
    move = Move(
        aspect=aspect, label=label, before=before, after=after, estimate=after - before, unit=None
    )
    if any(side.is_too_small for side in sides):
        return replace(move, reason="there are too few values")
    effect = design_effect(sides, level)
    old, new = (wilson(float(s.values.mean()), s.values.size / effect, level) for s in sides)
    low = after - before - hypot(after - (new.low or 0), (old.high or 0) - before)
    high = after - before + hypot((new.high or 0) - after, before - (old.low or 0))
    size = 2 * abs(asin(sqrt(after)) - asin(sqrt(before)))
    matters = size >= SMALLEST_ANGLE and abs(after - before) >= SMALLEST_POINTS
    # A continuity correction, without which two rare labels in a small table would be a change.
    is_sure = max(low, -high) > sum(effect / side.values.size for side in sides) / 2
    return replace(move, low=low, high=high, size=size, changed=matters and is_sure)
