"""The two forms that a file takes on its way to a table: rows of cells, then named columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import NamedTuple

import polars as pl

from samplebook.reading import limits

# The column of line numbers that travels with the cells, whose own columns are "0", "1", ...
LINE = "line"


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def last_line(self) -> int:
        return self.line + sum(cell.count("\n") for cell in self.cells)

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """Data rows under their names. A column holds text as written, or typed values.

    `decimal` is the mark that the file as a whole points to: "" for no sign of either, and "?"
    where its separator suggests a comma. `place` is what the file calls a row.
    """

    columns: dict[str, pl.Series]
    lines: pl.Series
    units: dict[str, str]
    account: tuple[str, ...]
    decimal: str = "."
    place: str = "line"


def frame_of(rows: Iterable[Row]) -> pl.DataFrame:
    """Rows as columns of text, padded with nulls, beside their line numbers."""
    rows = iter(rows)
    parts = [pl.DataFrame(schema={LINE: pl.UInt32, "0": pl.String})]
    height = width = 0
    while batch := list(islice(rows, 20_000)):
        height += len(batch)
        width = max(width, *(len(row.cells) for row in batch))
        limits.check_shape(height, width)
        columns = zip_longest(*(row.cells for row in batch))
        cells = [pl.Series(str(i), column, pl.String) for i, column in enumerate(columns)]
        lines = pl.Series(LINE, [row.line for row in batch], pl.UInt32)
        parts.append(pl.DataFrame([lines, *cells]))
    return pl.concat(parts, how="diagonal").with_columns(pl.exclude(LINE).replace("", None))


def rows_of(frame: pl.DataFrame) -> list[Row]:
    cells = frame.drop(LINE).cast(pl.String).rows()
    return [
        Row(line, [(cell or "").strip() for cell in row])
        for line, row in zip(frame[LINE], cells, strict=True)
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
        while name in result or tally[name] > (name == names[position - 1]):
            name = f"{name} (column {position})"
        result[name] = None
    return list(result)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
