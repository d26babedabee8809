"""Workbooks: xlsx, xls and ods."""

import io
from collections.abc import Sequence
from dataclasses import replace
from datetime import time, timedelta
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from samplebook.analyses.errors import InputError
from samplebook.reading import limits
from samplebook.reading.body import sheet_of
from samplebook.reading.grid import LINE, Row, Sheet, counted
from samplebook.reading.kinds import numeric_share
from samplebook.reading.layout import HEAD_ROWS, find_layout
from samplebook.reading.options import Options
from samplebook.reading.outline import Outline, outlines
from samplebook.reading.table import chosen, matching

_DAMAGED = "The file is damaged, locked with a password, or not a workbook. Save it as xlsx or CSV."
_ENOUGH_NUMBERS = 20  # A cover sheet holds a few numbers too.


def read_workbook(data: bytes, options: Options) -> Sheet:
    """The sheet that is named, or the one that has the wanted columns, or the first with data."""
    try:
        outline = outlines(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except InputError:
        raise
    except Exception:  # The zip, XML and workbook parsers each have many errors of their own.
        raise InputError(_DAMAGED) from None
    try:
        if options.sheet is None:
            return _best_sheet(book, outline, options)
        name = chosen("sheet", options.sheet, book.sheet_names)
        return _sheet(book, name, outline[name], options)
    except CalamineError:
        raise InputError(_DAMAGED) from None


def _best_sheet(book: CalamineWorkbook, outline: dict[str, Outline], options: Options) -> Sheet:
    sheets: dict[str, Sheet] = {}
    faults = []
    for each in book.sheets_metadata:
        try:
            if each.visible == SheetVisibleEnum.Visible:
                sheets[each.name] = _sheet(book, each.name, outline[each.name], options)
        except InputError as fault:
            faults.append(fault)
    if not sheets:
        raise faults[0] if faults else InputError("The workbook has no visible sheet.")
    asked = options.wanted
    having = [n for n in sheets if asked and all(matching(key, sheets[n].columns) for key in asked)]
    if len(having) > 1:
        fix = f"Choose one with --sheet: {', '.join(having)}."
        raise InputError(f"Several sheets have the column '{asked[0]}'. {fix}")
    if having:
        return sheets[having[0]]
    sizes = {
        name: sum(len(cells) * numeric_share(cells, options) for cells in sheet.columns.values())
        for name, sheet in sheets.items()
    }
    enough = min(max(sizes.values()) / 4, _ENOUGH_NUMBERS)
    return next(sheets[name] for name in sheets if sizes[name] >= enough)


def _sheet(book: CalamineWorkbook, name: str, outline: Outline, options: Options) -> Sheet:
    stored = book.get_sheet_by_name(name, load_merged_cells=outline.merged is None)
    rows: list[list[Any]] = stored.to_python(False, preserve_errors=True, empty_as_none=True)
    used = [i for i in range(len(rows[0]) if rows else 0) if any(_text(row[i]) for row in rows)]
    if not used:
        raise InputError(f"The sheet '{name}' holds no data.")
    limits.check_shape(len(rows), len(used))
    filled = [line for line, row in enumerate(rows, 1) if row.count(None) < len(row)]
    head = [Row(line, [_text(rows[line - 1][i]) for i in used]) for line in filled[:HEAD_ROWS]]
    layout = find_layout(head, options)
    merged = stored.merged_cell_ranges if outline.merged is None else outline.merged
    for (top, column), (bottom, _) in merged:
        # A merged label covers its rows. A merged number that ends them is one result, not many.
        for row in rows[top + 1 : bottom + 1] if layout.first <= top + 1 <= len(rows) else ():
            beside = row[column + 1 :] if isinstance(rows[top][column], float | int) else row
            if beside.count(None) < len(beside):
                row[column] = rows[top][column]
    data = rows[layout.first - 1 :]
    columns = [_column([row[i] for row in data]).alias(str(at)) for at, i in enumerate(used)]
    frame = pl.DataFrame(columns).with_row_index(LINE, offset=layout.first)
    count = len(book.sheet_names)
    form = f"a workbook (the sheet “{name}”, of {count})" if count > 1 else "a workbook"
    sheet = sheet_of(frame, layout, options, form)
    if hidden := sheet.lines.filter(sheet.lines.is_in(outline.hidden)).n_unique():
        notice = (
            f"The data include {counted(hidden, 'row')} that the sheet hides or filters out. To "
            "leave such rows out, copy the visible ones to a new sheet, or set the option lines."
        )
        return replace(sheet, notices=(*sheet.notices, notice))
    return sheet


def _column(cells: Sequence[Any]) -> pl.Series:
    """Numbers as they are stored, and any other column as text."""
    types = set(map(type, cells))
    if types <= {float, int, type(None)}:
        return pl.Series(cells, dtype=pl.Float64)
    # A format such as mm:ss stores a duration as a time just after midnight.
    if time in types and not any(isinstance(cell, time) and cell.hour for cell in cells):
        cells = [
            timedelta(0, c.second, c.microsecond, minutes=c.minute) if type(c) is time else c
            for c in cells
        ]
    in_hours = not any(type(cell) is timedelta and cell.total_seconds() % 60 for cell in cells)
    return pl.Series([_text(cell, in_hours) or None for cell in cells], dtype=pl.String)


def _text(cell: Any, in_hours: bool = False) -> str:
    if isinstance(cell, str | None):
        return (cell or "").strip()
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds() / 3600} h" if in_hours else f"{cell.total_seconds()} s"
    return "#N/A" if isinstance(cell, CellError) else str(cell).lower().removesuffix(".0")
