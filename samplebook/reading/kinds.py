"""What a whole column holds, judged from some of its cells: labels, durations or numbers."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import BOUND, NEAR_NUMBER, is_blank, is_number, kind, shown, spelling
from samplebook.reading.options import Options

DURATION = r"(?:(\d+):)??(?:(\d+):)?(\d+(?:[.,]\d+)?)"  # Hours, minutes and seconds.
_NO_TIME_OF_DAY = re.compile(r"\d+:\d\d[.,]\d+|(2[5-9]|[3-9]\d|\d{3,}):\d\d:[\d.,]+")
_SAMPLE_SIZE = 400
_MOST_LEVELS = 12  # A column with more distinct numbers than this is not a list of doses.


class NotNumeric(InputError):
    """A column of categories was asked for as numbers."""


def not_numbers(name: str, cells: Sequence[str]) -> InputError:
    """The error for a column of labels or dates."""
    example = next((cell for cell in cells if not is_number(cell)), cells[0])
    rest = f"such as {shown(example)}, not numbers. Choose another column."
    if kind(example) == "date":
        return InputError(f"Column '{name}' holds dates or times {rest}")
    return NotNumeric(f"Column '{name}' holds text {rest}")


def sample(cells: pl.Series, options: Options) -> list[str]:
    """Some cells that are not missing, from all through a column."""
    cells = cells.drop_nulls() if cells.has_nulls() else cells
    for size in (_SAMPLE_SIZE, 1000 * _SAMPLE_SIZE):  # The second is for a nearly empty column.
        spread = cells.gather_every(len(cells) // size + 1) if len(cells) > size else cells
        texts = map(str.strip, spread.cast(pl.String).to_list())
        if present := [c for c in texts if not is_blank(c) and c not in options.missing]:
            return present[:_SAMPLE_SIZE]
    return []


def numeric_share(cells: pl.Series, options: Options) -> float:
    """The share of a column's cells that are numbers, or 0 for labels. A typo counts for half."""
    present = sample(cells, options)
    if holds_durations(present):
        return 1
    if not present or holds_labels(present):
        return 0
    numbers = sum(map(is_number, present))
    near = sum(kind(cell) == "text" and bool(NEAR_NUMBER.fullmatch(cell)) for cell in present)
    return (numbers + min(near / 2, numbers)) / len(present)


def loose_numbers(cells: pl.Series) -> NDArray[np.float64]:
    """Whatever numbers a column holds, and NaN for the rest: for clues, never for results."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64, strict=False).to_numpy()
    comma = cells.head(_SAMPLE_SIZE).str.contains(r",(\d\d?|\d{4,})\D*$").any()
    # Most cells need only a cast. Among decimal commas, a point must not pass for one.
    plain = cells.clear(len(cells)) if comma else cells
    values = plain.cast(pl.Float64, strict=False).to_numpy(writable=True)
    if not (rest := np.flatnonzero(~np.isfinite(values))).size:
        return values
    ignored = r"[\s$€£%'’*]|\s*\pL+$|" + (r"\." if comma else ",")
    bare = cells.gather(rest).str.replace_all(ignored, "").str.replace_many({"−": "-", ",": "."})
    values[rest] = bare.cast(pl.Float64, strict=False).to_numpy()
    return values


def holds_durations(cells: Sequence[str]) -> bool:
    """Whether cells such as 1:23.5 or 36:00:00 show that the column's times are lengths of time."""
    return any(":" in cell and _NO_TIME_OF_DAY.fullmatch(cell) for cell in cells)


def holds_labels(cells: Sequence[str]) -> bool:
    """Whether the cells are categories, rather than numbers of which a few are faulty."""
    cells = [cell for cell in cells if not is_blank(cell)]
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) < 0.05 * len(cells) or _are_codes(cells):
        return True
    words = [cell for cell in cells if kind(cell) == "text" and not BOUND.fullmatch(cell)]
    if len(set(words)) > len(set(numbers)):
        return True
    # Doses may differ in their units. A word is one more level if it is as common as the others.
    levels = set(cells)
    repeated = len(levels) <= min(_MOST_LEVELS, len(cells) // 2)
    units = {found.unit for found in map(spelling, list(levels)[:_MOST_LEVELS]) if found}
    if 2 * len(words) * len(levels) >= len(cells) > 0:
        return repeated or (len(levels) <= 4 and "" not in units)
    return repeated and len(units) > 1 and all(re.fullmatch(r"(?![KkM]$)\w+", u) for u in units)


def _are_codes(cells: Sequence[str]) -> bool:
    """Whether the cells are whole numbers with capital letters, as seats and classes are."""
    # A rare letter is a typo, and so are O and I, which pass for digits.
    lettered = sum(not cell.isdecimal() for cell in cells)
    if 5 * lettered < len(cells) or not all(re.fullmatch("[0-9]+[A-HJ-NP-Z]?", c) for c in cells):
        return False
    endings = {cell.lstrip("0123456789") for cell in cells}
    # K and M alone are thousands and millions, and one letter on every cell may be a unit: 20C.
    return bool(endings - {"", "K", "M"}) and (len(endings) > 1 or endings <= {"A", "B"})
