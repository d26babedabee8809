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
