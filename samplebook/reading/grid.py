"""The two forms that a file takes on its way to a table: rows of cells, then named columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import NamedTuple

import polars as pl

from samplebook.reading import limits

# A frame of cells starts with this column of line numbers. Its other columns are "0", "1", ...
LINE = "line"


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def is_apart_from(self, above: "Row") -> bool:
        """Whether a blank line, or some other skipped line, lies between the two rows."""
        return self.line > above.line + sum(cell.count("\n") for cell in above.cells) + 1

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """Data rows under their names. A column holds text as written, or typed values."""

    columns: dict[str, pl.Series]
    lines: pl.Series
    units: dict[str, str]
    account: tuple[str, ...]
    notices: tuple[str, ...] = ()
    # The file's decimal mark: "" for no sign of either, "?" if only its semicolons suggest a comma.
    decimal: str = "."
    place: str = "line"  # What the file calls a row.


def frame_of(rows: Iterable[Row]) -> pl.DataFrame:
    """Rows as columns of text, padded with nulls, beside their line numbers."""
    rows = iter(rows)
    parts = [pl.DataFrame(schema={LINE: pl.UInt32, "0": pl.String})]
    height = width = 0
    while batch := list(islice(rows, 20_000)):
        height += len(batch)
        width = max(width, *(len(row.cells) for row in batch))
        limits.check_shape(height, width)
        columns = enumerate(zip_longest(*(row.cells for row in batch)))
        cells = [pl.Series(str(i), [c or None for c in column], pl.String) for i, column in columns]
        lines = pl.Series(LINE, [row.line for row in batch], pl.UInt32)
        parts.append(pl.DataFrame([lines, *cells]))
    return pl.concat(parts, how="diagonal")


def rows_of(frame: pl.DataFrame) -> list[Row]:
    """A few rows of a frame, as text."""
    return [
        Row(line, ["" if cell is None else str(cell).strip() for cell in cells])
        for line, *cells in frame.rows()
    ]


def commonest(counts: Iterable[int]) -> int:
    """The commonest count, and the largest of those tied."""
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count), default=0)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Blank and repeated names are told apart by their positions."""
    tally = Counter(names)
    result: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        if not name:
            name = "value" if len(names) == 1 else f"column {position}"
        elif tally[name] > 1:
            name = f"{name} (column {position})"
        # A name made up here must not be one that the file gives to another column.
        while name in result or (name in tally and name != names[position - 1]):
            name = f"{name} (column {position})"
        result[name] = None
    return list(result)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
