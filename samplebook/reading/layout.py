"""Where a table stands among a file's first rows: its names, its units and what lies above."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import is_blank, is_number, kind, shown, tidy
from samplebook.reading.grid import Row
from samplebook.reading.headings import BRACKETED, Headings
from samplebook.reading.options import Options

HEAD_ROWS = 300  # The layout is judged by this many rows.
COMMENT = r"(#+|//|%)(\s.*)?|#[#=-].*|```.*|sep=.?"
_RULE = re.compile(r"[-=_+:| ]*[-=_]{3}[-=_+:| ]*|:-+:?|-+:")
_FIELD_WIDTH = re.compile(r"\d+[sdn]")  # The US Geological Survey's second header row.


@dataclass(frozen=True)
class Layout:
    names: list[str]  # Empty if there is no header.
    units: list[str]
    first: int  # The line of the first data row.
    width: int
    value_columns: list[int]  # The positions of the columns of numbers and dates.
    above: dict[str, list[Row]]  # The rows above the data, by the reason for leaving them out.
    separator: str | None  # None for a workbook.
    aligned: bool = False


def is_comment(row: Row) -> bool:
    """Whether a row is a comment. A column may be named "% fat"."""
    if not re.fullmatch(COMMENT, row.cell(0), re.DOTALL):
        return False
    return row.cell(0)[0] != "%" or len(row.filled) == 1


def find_layout(
    head: Sequence[Row], options: Options, separator: str | None = None, quoted: bool = False
) -> Layout:
    """The layout of the table in these rows. Text has a `separator`, and may start `quoted`."""
    lines = options.lines or range(0)
    filled = [row for row in head if row.filled and not (lines and row.line >= lines.stop)]
    rows = [r for r in filled if r.line in lines or not (is_comment(r) or _is_rule(r, filled[-1]))]
    if not rows:
        raise InputError("The file holds no data.")
    headings = Headings(rows, options, separator)
    header, first = _header_and_first_line(filled, headings, options)
    above = [row for row in filled if row.line < first and (not header or row.line != header.line)]
    between = [row for row in above if header and row.line > header.line and row in rows]
    # Names that are numbers, such as channels, have their units below even if we know none.
    numbered = header is not None and any(map(is_number, header.cells))
    units = [row for row in between if numbered or headings.is_units(row)][:1]
    names = [tidy(cell) for cell in header.cells] if header else []
    unit_names = [_unit(cell) for row in units for cell in row.cells]
    if _has_row_names(names, [row for row in rows if row.line >= first], headings, quoted):
        names, unit_names = ["", *names], ["", *unit_names]
    elif header and above and (upper := above[-1]).line == header.line - 1 and upper in rows:
        # A name that is merged over two rows stands in the upper one. A lone cell is a title.
        uppers = upper if len(upper.filled) > 1 else header
        names = [name or tidy(uppers.cell(i)) for i, name in enumerate(names)]
    reasons = {
        "titles or comments above the table": [row for row in above if row not in between],
        "units": units,
        "further headings": [row for row in between if row not in units],
    }
    width, value_columns = headings.width, headings.value_columns
    return Layout(names, unit_names, first, width, value_columns, reasons, separator)


def _header_and_first_line(
    filled: Sequence[Row], headings: Headings, options: Options
) -> tuple[Row | None, int]:
    if options.header is not None:
        header = next((row for row in filled if row.line == options.header), None)
        if options.header and header is None:
            raise InputError(f"Line {options.header} has no column names. Check 'header'.")
        if options.lines:
            return header, max(options.lines.start, options.header + 1)
        return header, headings.past_units(header.line + 1) if header else headings.rows[0].line
    if not options.lines:
        _refuse_doubtful_list(headings.rows)
    header, first = headings.find()
    if options.lines:
        first = options.lines.start
        if header is None or header.line >= first:
            header = next((row for row in reversed(headings.rows) if row.line < first), None)
            if header and (2 * len(header.filled) < headings.used or headings.is_data(header)):
                header = None
    above = [row for row in filled if row.line < first]
    if header is None and above and above[-1].cell(0).startswith("#"):
        header = _commented_header(above[-1], headings)
    return header, first


def _commented_header(comment: Row, headings: Headings) -> Row | None:
    """Names in the comment just above the data, as numpy.savetxt writes them."""
    first, *others = comment.cells
    name = first if re.match(r"#( of |$)", first) else first.lstrip("# ")
    names = others if headings.separator == " " and first == "#" else [name, *others]
    fits = len(names) == headings.width and ":" not in name and not any(map(is_number, names))
    return Row(comment.line, names) if fits and (len(names) > 1 or len(name) < 25) else None


def _has_row_names(names: list[str], data: list[Row], headings: Headings, quoted: bool) -> bool:
    """Whether the header is one cell short because rows start with names, as R writes them."""
    if not names or {len(row.cells) for row in data} != {len(names) + 1}:
        return False
    firsts = [row.cell(0) for row in data]
    if len(set(firsts)) < len(firsts) or not any(row.cells[-1] for row in data):
        return False
    numbered = all(map(str.isdecimal, firsts)) and firsts == sorted(firsts, key=float)
    # An unquoted 1,5 or 1,500 makes the same shape, but R puts its names in quotes.
    split_number = any(
        all(re.fullmatch(r"-?\d+,\d+", ",".join(row.cells[i : i + 2])) for row in data)
        for i in range(1, len(names))
    )
    doubtful = split_number and headings.separator == "," and not quoted
    return (numbered or 0 not in headings.value_columns) and not doubtful


def _is_rule(row: Row, last: Row) -> bool:
    """Whether a row only underlines others. Alone in its column, --- is a missing value."""
    if len(row.filled) > 2 and all(map(_FIELD_WIDTH.fullmatch, row.filled)):
        return not any(map(_FIELD_WIDTH.fullmatch, last.filled))
    return all(map(_RULE.fullmatch, row.filled)) and row.filled != ["---"]


def _unit(cell: str) -> str:
    match = BRACKETED.fullmatch(cell := tidy(cell))
    unit = (match[1] or match[2] or "") if match else cell
    return "" if is_blank(unit) else unit


def _refuse_doubtful_list(rows: Sequence[Row]) -> None:
    """Refuses typed lists that would be read as other numbers than were meant."""
    first, *below = rows
    label, *rest = first.filled
    listed = len(rest) > 2 and all(is_number(cell.rstrip(")]")) for cell in rest)
    if listed and kind(label) == "text" and (not below or re.search(r"[:=(] ?-?[\d.]+$", label)):
        raise InputError(
            f"Line {first.line} has {shown(label)} before a list of numbers. "
            "Put the name on a line of its own, and the numbers alone below it."
        )
    values = [" ".join(row.filled) for row in below]
    if len(values) > 1 and all(re.fullmatch(r"[-–] \d[\d.,]*", value) for value in values):
        raise InputError(
            f"Line {below[0].line} starts with a dash and a space: a bullet or a minus sign? "
            "Remove the bullets, or write negative numbers without the space."
        )
    # pandas names a column 0, which is suspect where the values lie far from 0.
    decimals = len(values) > 4 and all(re.fullmatch(r"\d+\.\d+", value) for value in values)
    if first.cells == ["0"] and decimals and max(map(float, values)) < 3 * min(map(float, values)):
        raise InputError(
            f"The 0 on line {first.line} may be the column's name or its first value. "
            f"Say which with -P header:{first.line} or -P header:none."
        )
