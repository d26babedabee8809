"""Lists that people type in ways that would be read as other numbers than they meant."""

import re
from collections.abc import Sequence

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import is_number, kind, shown
from samplebook.reading.grid import Row


def refuse_doubtful(rows: Sequence[Row]) -> None:
    first, *below = rows
    label, *rest = first.filled
    listed = len(rest) > 2 and all(is_number(cell.rstrip(")]")) for cell in rest)
    if listed and kind(label) == "text" and (not below or re.search(r"[:=(] ?-?[\d.]+$", label)):
        raise InputError(
            f"Line {first.line} has {shown(label)} before a list of numbers. "
            "Put the name on a line of its own, and the numbers alone below it."
        )
    if len(below) > 1 and all(
        re.fullmatch(r"[-–] \d[\d.,]*", " ".join(row.filled)) for row in below
    ):
        raise InputError(
            f"Line {below[0].line} starts with a dash and a space: a bullet or a minus sign? "
            "Remove the bullets, or write negative numbers without the space."
        )
    # pandas names a column 0.
    values = [row.cell(0) for row in below]
    if (
        first.cells == ["0"]
        and len(values) > 4
        and all(re.fullmatch(r"\d+\.\d+", v) for v in values)
    ):
        low, high = min(map(float, values)), max(map(float, values))
        if low > (high - low) / 2:
            raise InputError(
                f"The 0 on line {first.line} may be the column's name or its first value. "
                f"Say which with -P header:{first.line} or -P header:none."
            )
