"""Where a table stands among a file's first rows: its names, its units and what lies above."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import (
    is_blank,
    tidy,
)
from samplebook.reading.doubts import refuse_doubtful
from samplebook.reading.grid import Row
from samplebook.reading.headings import BRACKETED, Finder
from samplebook.reading.options import Options

REMARK = r"(#+|//|%)(\s.*)?|#[#=-].*|```.*|sep=.?"
_RULE = re.compile(r"[-=_+:| ]*[-=_]{3}[-=_+:| ]*|:-+:?|-+:")
_FIELD_WIDTH = re.compile(r"\d+[sdn]")


@dataclass(frozen=True)
class Layout:
    """Where a table stands. `names` is empty without a header, and `valued` holds the positions
    of the columns of numbers and dates. `skipped` gives the lines above the data by reason."""

    names: list[str]
    units: list[str]
    first: int
    width: int
    valued: list[int]
    skipped: dict[str, list[int]]
    separator: str | None
    aligned: bool = False


def is_remark(row: Row) -> bool:
    """Whether a row is a comment. A column may be named "#" or "% fat"."""
    if not re.fullmatch(REMARK, row.cell(0), re.DOTALL):
        return False
    return row.cell(0)[0] != "%" or len(row.filled) == 1


def find_layout(
    head: Sequence[Row], options: Options, separator: str | None = None, quoted: bool = False
) -> Layout:
    """The layout of the table in these rows. Text has a `separator`, and may start `quoted`."""
    filled = [row for row in head if row.filled]
    rows = [row for row in filled if not is_remark(row) and not _is_rule(row, filled)]
    if options.lines:
        rows = [row for row in filled if row.line in options.lines or row in rows]
        rows = [row for row in rows if row.line < options.lines.stop]
    if not rows:
        raise InputError("The file holds no data.")
    if options.header is None and options.lines is None:
        refuse_doubtful(rows)
    finder = Finder(rows, options, separator)
    header, first = finder.header_and_start()
    if header is None and options.header is None:
        header = finder.commented_header([row for row in filled if row.line < first])
    if options.header:
        header = next((row for row in filled if row.line == options.header), None)
        if header is None:
            raise InputError(f"Line {options.header} has no column names. Check 'header'.")
    above = [row for row in filled if row.line < first and (not header or row.line != header.line)]
    below = [row for row in above if header and row.line > header.line and row in rows]
    units = next((row for row in below if finder.is_units(row) or finder.is_dashes(row)), None)
    skipped = {
        "titles or comments above the table": [row.line for row in above if row not in below],
        "units": [row.line for row in below if row is units],
        "further headings": [row.line for row in below if row is not units],
    }
    names = [tidy(cell) for cell in header.cells] if header else []
    data = [row for row in rows if row.line >= first]
    shift = [""] * finder.has_row_names(names, data, quoted)
    if header and not shift and above and above[-1].line < header.line:
        names = _with_upper(names, above[-1], header)
    return Layout(
        names=shift + names,
        units=shift + [_unit(cell) for cell in units.cells] if units else [],
        first=first,
        width=finder.width,
        valued=finder.valued,
        skipped=skipped,
        separator=separator,
    )


def _is_rule(row: Row, rows: Sequence[Row]) -> bool:
    """Whether a row only underlines others. Alone in its column, --- is a missing value."""
    cells = row.filled
    if len(cells) > 2 and all(map(_FIELD_WIDTH.fullmatch, cells)):
        return not any(_FIELD_WIDTH.fullmatch(cell) for cell in rows[-1].filled)
    return all(map(_RULE.fullmatch, cells)) and cells != ["---"]


def _unit(cell: str) -> str:
    match = BRACKETED.fullmatch(cell := tidy(cell))
    unit = (match[1] or match[2] or "") if match else cell
    return "" if is_blank(unit) else unit


def _with_upper(names: list[str], upper: Row, header: Row) -> list[str]:
    """A name merged over two rows stands in the upper one."""
    if upper.last_line < header.line - 1 or len(upper.filled) < 2 or is_remark(upper):
        return names
    return [name or tidy(upper.cell(i)) for i, name in enumerate(names)]
