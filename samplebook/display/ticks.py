"""Ticks at round numbers, as many as fit without their labels colliding."""

from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from samplebook.display.lettering import ems, shortened
from samplebook.display.numbers import number
from samplebook.display.panel import Axis


class _Ticks(NamedTuple):
    places: list[float]
    labels: list[str]
    note: str = ""
    """Any offset or power of ten that the axis's label must carry."""


def _power_of_ten(value: float) -> str:
    return number(value, figures=1, scientific=True).removeprefix("1\xa0×\xa0")


def _logarithmic_ticks(low: float, high: float, most: int) -> _Ticks:
    powers = 10 ** np.arange(np.floor(log10(low)), log10(high) + 1)
    ticks = np.outer(powers, [1, 2, 5] if high < 60 * low and most > 3 else [1]).ravel()
    ticks = ticks[(ticks >= low) & (ticks <= high)]
    if ticks.size < 2 and high < 10 * low:
        return _linear_ticks(low, high, min(most, 4), whole=False)
    ticks = ticks[:: ceil(len(ticks) / (most + 1)) or 1].tolist()
    if low < 1e-4 or high > 1e6:
        return _Ticks(ticks, [_power_of_ten(tick) for tick in ticks])
    return _Ticks(ticks, [number(tick, figures=1) for tick in ticks])


def _linear_ticks(low: float, high: float, most: int, whole: bool) -> _Ticks:
    # On a narrow range far from zero the labels would differ only in their last digits, so they
    # show the distance from a round number.
    base = 0.0
    if min(abs(low), abs(high)) > 1e4 * (high - low):
        base = round((low + high) / 2, -ceil(log10(high - low)))
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole)
    ticks, slack = np.asarray(locator.tick_values(low - base, high - base)), 1e-9 * (high - low)
    step = float(ticks[1] - ticks[0])
    ticks = ticks[(ticks >= low - base - slack) & (ticks <= high - base + slack)]
    size = max(abs(low - base), abs(high - base))
    unit = 1.0 if 5e-4 < size < 1e6 else 10.0 ** floor(log10(size))
    labels: list[str] = [
        number(tick / unit, 2 * step / unit) if tick else "0" for tick in ticks.tolist()
    ]
    note = f" {'−' if base > 0 else '+'} {number(abs(base), figures=15)}" if base else ""
    if unit != 1:
        note += f", in {_power_of_ten(unit)}"
    return _Ticks((ticks + base).tolist(), labels, note)


def will_have_label(axis: Axis) -> bool:
    """Even an axis with no label of its own may need one for an offset or a power of ten."""
    if axis.label or axis.ticks is not None or axis.is_logarithmic:
        return bool(axis.label)
    low, high = sorted(axis.limits)
    return bool(_linear_ticks(low, high, 1, whole=False).note)


def choose_ticks(
    axis: Axis, room: float, *, upright: bool, name: str = ""
) -> list[tuple[float, str]]:
    """The places and labels of the ticks for an axis that is `room` ems long.

    Any offset or power of ten is added to the axis's label or, if it has none, to `name`.
    """
    low, high = sorted(axis.limits)
    if axis.ticks is not None:
        return [(place, label) for place, label in axis.ticks if low <= place <= high]
    for most in range(8, 0, -1):
        places, labels, note = (
            _logarithmic_ticks(low, high, most)
            if axis.is_logarithmic
            else _linear_ticks(low, high, most, whole=axis.is_whole)
        )
        ems_per_tick = 1.9 if upright else ems(*labels) + 1.2  # The label, and a gap.
        if (crowding := len(places) * ems_per_tick / (room + 1.5)) <= 1:
            break
    if note:
        axis.label = shortened(axis.label or name or "Value", max(room + 2 - ems(note), 3)) + note
    # Asked for one tick, matplotlib may still give several.
    return list(zip(places, labels, strict=True))[:: max(ceil(crowding), 1)]
