"""One column of data, from whatever the caller holds: a list, an array or a series."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np

from ..errors import InputError, unknown
from ..results import Floats

Order: TypeAlias = Literal["time", "sorted", "unknown"]


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or codes into `levels`, with NaN for missing.

    `order` says what the file's rows are arranged by; it is asked only when that matters.
    """

    values: Floats
    name: str = "value"
    units: str = ""
    levels: tuple[str, ...] = ()
    order: Callable[[], Order] = lambda: "unknown"

    def categories(self) -> "Column":
        """The column as categories, in order of first appearance."""
        if self.levels:
            return self
        present = ~np.isnan(self.values)
        found, first, codes = np.unique(self.values[present], True, True)
        order = np.argsort(first)
        values = np.full(self.values.size, np.nan)
        values[present] = np.argsort(order)[codes]
        return replace(self, values=values, levels=tuple(f"{v:.15g}" for v in found[order]))

    def has(self, level: str) -> bool:
        return _key(level) in map(_key, self.categories().levels)

    def code(self, level: str) -> int:
        if level in self.levels:
            return self.levels.index(level)
        if not self.has(level):
            raise unknown(f"category of {self.name} named", level, self.levels)
        return [*map(_key, self.levels)].index(_key(level))


def _key(level: str) -> str:
    key = level.strip().casefold()
    return {"true": "1", "false": "0"}.get(key, key)


def columns_of(data: Any) -> list[Column]:
    """The columns of a sequence, a list of sequences, a mapping, a data frame or a 2-D array."""
    if isinstance(data, Column):
        return [data]
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        names = data if isinstance(data, Mapping) else data.columns
        return [replace(column_of(data[name]), name=str(name)) for name in names]
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = list(data.T)
    if isinstance(data, list | tuple) and data and _is_column(data[0]):
        found = [column_of(part) for part in data]
        return [
            replace(c, name=f"column {i}") if c.name == "value" and len(found) > 1 else c
            for i, c in enumerate(found, 1)
        ]
    return [column_of(data)]


def _is_column(value: Any) -> bool:
    return isinstance(value, Column) or (hasattr(value, "__len__") and not isinstance(value, str))


def column_of(data: Any) -> Column:
    if isinstance(data, Column):
        return data
    name = str(getattr(data, "name", None) or "value")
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
        # pandas' NA can be neither compared nor tested for truth.
        items = [None if str(c) in ("<NA>", "nan", "NaN") else c for c in cells.tolist()]
        texts = [c for c in items if not (c is None or isinstance(c, Real | Decimal))]
        if texts and len(texts) + items.count(None) < len(items):
            raise InputError(f"{name} mixes numbers with text, such as {texts[0]!r}. Correct it.")
        if texts:
            codes = {level: i for i, level in enumerate(dict.fromkeys(map(str, texts)))}
            values = [np.nan if c is None else codes[str(c)] for c in items]
            return Column(np.array(values, dtype=np.float64), name, levels=tuple(codes))
        inexact = any(isinstance(c, Integral) and float(c) != c for c in items)
        cells = np.array(items, dtype=np.float64)
    else:
        large = cells[np.abs(cells) > 2**53].tolist() if cells.dtype.kind in "iu" else []
        inexact = any(float(c) != c for c in large)
    if inexact:
        raise InputError(
            f"{name} has whole numbers of more than 15 digits, which would be rounded. "
            "Subtract a constant from them first."
        )
    return Column(np.ascontiguousarray(cells, dtype=np.float64), name)
