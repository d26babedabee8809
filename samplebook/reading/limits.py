"""The largest inputs that are read. Each is checked before the memory for it is taken."""

from samplebook.analyses.errors import InputError

ROWS = 50_000_000
COLUMNS = 20_000
CELLS = 250_000_000
LINE_CELLS = 10_000_000
FILE_BYTES = 4_000_000_000
STREAM_BYTES = 1_000_000_000
JSON_BYTES = 250_000_000
NOTE_BYTES = 1_000_000
WORKBOOK_BYTES = 1_000_000_000
WORKBOOK_CELLS = 20_000_000
SPARSE_SHEET_CELLS = 3_000_000


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"The file has more than the limit of {limit:,} {what}. "
            "Save the rows and columns that you need as a smaller CSV file."
        )


def check_shape(rows: int, columns: int) -> None:
    check(rows, ROWS, "rows")
    check(columns, COLUMNS, "columns")
    check(rows * columns, CELLS, "cells")


def check_sheet(rows: int, columns: int, filled: int) -> None:
    """Checks the rectangle from A1 to a sheet's last cell, of which `filled` cells are in use."""
    check(rows * columns, WORKBOOK_CELLS, "cells up to a sheet's last")
    if rows * columns > SPARSE_SHEET_CELLS and filled < rows * columns / 100:
        raise InputError(
            f"A nearly empty sheet reaches to row {rows:,} and column {columns:,}, which is past "
            f"the limit of {SPARSE_SHEET_CELLS:,} cells. Delete the stray cells far from its table."
        )
