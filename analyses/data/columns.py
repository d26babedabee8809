"""One column of data, from whatever the caller holds: a list, an array or a series."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import InputError, unknown
from ..results import Floats, Ints
from .designs import renumbered

UNNAMED = "value"
# A variance's mean squared error is a fourth power, which must stay within a float's range.
LARGEST = 1e70


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or codes into `levels`, with NaN for missing. Dates are numbers of years.

    `notices` are sentences from the reader that the findings must pass on.
    """

    values: Floats
    name: str = UNNAMED
    units: str = ""
    levels: tuple[str, ...] = ()
    is_date: bool = False
    notices: tuple[str, ...] = ()

    def take(self, rows: Any) -> "Column":
        return replace(self, values=self.values[rows])

    @cached_property
    def present(self) -> Floats:
        known = ~np.isnan(self.values)
        return self.values if known.all() else self.values[known]

    @cached_property
    def distinct(self) -> tuple[Floats, Ints]:
        """The distinct values in order, and how often each occurs."""
        return np.unique(self.present, return_counts=True)

    @cached_property
    def codes(self) -> Ints:
        """Each row's place among the distinct values. Missing values come last, as one more."""
        return np.searchsorted(self.distinct[0], self.values)

    @cached_property
    def is_whole(self) -> bool:
        return not self.is_date and bool(np.all(self.present == np.floor(self.present)))

    def categories(self) -> "Column":
        """The column as categories, in order of first appearance."""
        if self.levels:
            return self
        values = np.full(self.values.size, np.nan)
        values[~np.isnan(self.values)] = codes = renumbered(self.present)
        labels = np.empty(self.distinct[0].size)
        labels[codes] = self.present
        return replace(self, values=values, levels=tuple(f"{v:.15g}" for v in labels))

    def has(self, level: str) -> bool:
        if self.levels:
            return _key(level) in map(_key, self.levels)
        try:
            return bool(np.any(self.values == float(_key(level))))
        except ValueError:
            return False

    def code(self, level: str) -> int:
        if level in self.levels:
            return self.levels.index(level)
        if not self.has(level):
            raise unknown(f"category of {self.name} named", level, self.levels)
        return [*map(_key, self.levels)].index(_key(level))


def _key(level: str) -> str:
    """A label without regard to case, and with true and false as 1 and 0."""
    key = level.strip().casefold()
    return {"true": "1", "false": "0"}.get(key, key)


def column_of(data: Any) -> Column:
    """The values are copied, so a later change to the caller's array changes no result."""
    if isinstance(data, Column):
        return data
    name = str(getattr(data, "name", None) or UNNAMED)
    cells = np.asarray(data)
    if cells.dtype.kind in "US" and not isinstance(data, np.ndarray):
        cells = np.asarray(data, dtype=object)  # Or numpy would turn any numbers into text.
    if cells.ndim != 1 or cells.dtype.kind not in "biufOUT":
        raise InputError(
            f"Expected a column of numbers (a list, an array or a series), but got {data!r:.60}."
        )
    if np.ma.is_masked(data):
        cells = np.where(data.mask, np.array(None), cells)
    if cells.dtype.kind in "OUT":
        return _of_objects(cells.tolist(), name)
    if cells.dtype.kind in "iu":
        _refuse_rounding(cells[np.abs(cells) > 2**53].tolist(), name)
    return Column(np.array(cells, dtype=np.float64), name)


def _of_objects(cells: list[Any], name: str) -> Column:
    # pandas' NA can be neither compared nor tested for truth.
    items = [None if str(c) in ("<NA>", "nan", "NaN", "NaT") else c for c in cells]
    texts = [c for c in items if not (c is None or isinstance(c, Real | Decimal))]
    if not texts:
        _refuse_rounding(items, name)
        return Column(np.array(items, dtype=np.float64), name)
    if len(texts) + items.count(None) < len(items):
        raise InputError(f"{name} mixes numbers with text, such as {texts[0]!r}. Correct it.")
    codes = {level: i for i, level in enumerate(dict.fromkeys(map(str, texts)))}
    values = [np.nan if c is None else codes[str(c)] for c in items]
    return Column(np.array(values, dtype=np.float64), name, levels=tuple(codes))


def _refuse_rounding(numbers: list[Any], name: str) -> None:
    if any(isinstance(number, Integral) and float(number) != number for number in numbers):
        raise InputError(
            f"{name} has whole numbers of more than 15 digits, which would be rounded. "
            "Subtract a constant from them first."
        )
