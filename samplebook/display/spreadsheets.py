"""Writes CSV that a spreadsheet will not run as formulas."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from samplebook.analyses.results import Floats
from samplebook.reading.cells import FORMULA

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def protected(text: str) -> str:
    """Text that would start a formula gets an apostrophe, which reading removes."""
    return f"'{text}" if re.match(FORMULA, text) and not _PLAIN_NUMBER.fullmatch(text) else text


def to_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """CSV in UTF-8, with the byte-order mark that Excel needs. None and NaN are empty cells."""

    def written(cell: str | float | None) -> str | float | None:
        if isinstance(cell, str):
            return protected(cell)
        return None if cell is None or math.isnan(cell) else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(written, row) for row in (header, *rows))
    return text.getvalue().encode("utf-8-sig")


def numbers_to_csv(columns: Mapping[str, Floats]) -> bytes:
    """The same for long columns of numbers, which may differ in length, many times as quickly."""
    longest = max(map(len, columns.values()))
    frame = pl.DataFrame(
        [
            pl.Series(str(at), values, nan_to_null=True).extend_constant(
                None, longest - len(values)
            )
            for at, values in enumerate(columns.values())
        ]
    )
    # In a single column, an empty cell must not be a blank line.
    empty = '""' if frame.width == 1 else ""
    rows = frame.write_csv(include_header=False, line_terminator="\r\n", null_value=empty)
    return to_csv([*columns], []) + rows.encode()
