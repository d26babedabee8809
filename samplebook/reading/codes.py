"""Finds conventional codes for a missing value, such as -99 among ages."""

import re

import numpy as np
from numpy.typing import NDArray

from samplebook.reading.options import Options

_NINES = [10.0**digits - 1 for digits in range(2, 11)]
_MAIN_CODES = [*_NINES, 999.9, 999.99, 9999.9, 9999.99, 99999.9]
_MAIN_CODES += [-code for code in (*_MAIN_CODES, 99.9, 99.99, 999.25)]
# Surveys add 98, 97, 88 and 77 for "don't know" and "refused". They count only beside a main code.
_OTHER_CODES = [c for n in _NINES for c in (n - 1, n - 2, n // 9 * 8, n // 9 * 7)]
_CODES = [*_MAIN_CODES, *_OTHER_CODES, *(-code for code in _OTHER_CODES)]
# How many times the largest other value a code must be, by its digits. Short ones are often real.
_LEAST_RATIO = {2: 4.0, 3: 3.0, 4: 1.5}
_LEAST_RATIO_IF_LONGER = 1.1
_PERCENTAGE = re.compile(r"(?i)%|percent|pct")


def blank_codes(
    values: NDArray[np.float64], name: str, units: str, options: Options
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Sets repeated codes to NaN. Returns the notice of that, or a remark on a code that stays."""
    codes = _far_codes(values, f"{name} {units}") if options.detect_codes else {}
    listed = ", ".join(f"{code:.12g}" for code in codes)
    if max(codes.values(), default=0) < 2:
        remark = (
            f"{listed} was used as a value. If it is a code, set the option missing: [{listed}]."
        )
        return (), (remark,) if codes else ()
    values[np.isin(values, list(codes))] = np.nan
    notice = (
        f"In {name}, {sum(codes.values()):,} values of {listed.replace(',', ' or')} were counted "
        "as missing, since that is a usual code for it and lies far from the other values. "
        "To keep them, set the option missing: []."
    )
    return (notice,), ()


def _far_codes(values: NDArray[np.float64], title: str) -> dict[float, int]:
    """The codes that lie far from the other values, with their counts."""
    if np.fmin.reduce(values) not in _CODES and np.fmax.reduce(values) not in _CODES:
        return {}
    coded = np.isin(values, _CODES)
    others = values[~coded & ~np.isnan(values)]
    low, high = others.min(initial=np.inf), others.max(initial=-np.inf)
    if low >= high:  # One other value, or none, shows no scale to be far from.
        return {}
    prices = np.mean(np.floor(others[:1000]) % 10 == 9) > 0.5  # 19, 49 and 199 make 999 a price.

    def is_far(code: float) -> bool:
        if code < 0:
            return bool(low >= 0 or (low > code / 2 and low - code > (high - low) / 2))
        if prices or (code < 100 and _PERCENTAGE.search(title)):
            return False
        ratio = _LEAST_RATIO.get(len(str(int(code))), _LEAST_RATIO_IF_LONGER)
        return bool(code >= ratio * max(high, -low))

    codes, counts = np.unique(values[coded], return_counts=True)
    far = {float(code): int(n) for code, n in zip(codes, counts, strict=True) if is_far(code)}
    return far if far.keys() & _MAIN_CODES else {}
