"""Workbooks: xlsx, xls and ods."""

import io
import re
import subprocess
import sys
import zipfile
import zlib
from dataclasses import replace
from typing import IO
from xml.parsers import expat

import fastexcel
import polars as pl

from samplebook.analyses.errors import InputError
from samplebook.reading import limits
from samplebook.reading.body import sheet_of
from samplebook.reading.grid import LINE, Sheet, rows_of
from samplebook.reading.headings import HEAD
from samplebook.reading.layout import find_layout
from samplebook.reading.numbers import numeric_share
from samplebook.reading.options import Options
from samplebook.reading.table import chosen, matching

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})[^<>]*(?<!/)>"""
)
_OPEN = "import sys, fastexcel; fastexcel.read_excel(sys.stdin.buffer.read())"
_BROKEN = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, RuntimeError, OSError)


def read_workbook(data: bytes, options: Options) -> Sheet:
    """The sheet that is named, or the one that has the wanted columns, or the first with data."""
    try:
        if data.startswith(b"PK"):
            _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        else:
            # A damaged xls file can abort the process that opens it, so another one goes first.
            trial = [sys.executable, "-P", "-c", _OPEN]
            subprocess.run(trial, input=data, capture_output=True, check=True)
        book = fastexcel.read_excel(data)
        if options.sheet is not None:
            return _sheet(book, chosen("sheet", options.sheet, book.sheet_names), options)
        return _best_sheet(book, options)
    except InputError:
        raise
    except (fastexcel.FastExcelError, subprocess.CalledProcessError, ValueError, *_BROKEN):
        raise InputError(
            "The file is damaged, locked with a password, or not a workbook. "
            "Open it and save it as xlsx or CSV."
        ) from None


def _best_sheet(book: fastexcel.ExcelReader, options: Options) -> Sheet:
    sheets: dict[str, Sheet] = {}
    faults = []
    for name in book.sheet_names:
        try:
            if book.load_sheet(name, n_rows=0).visible == "visible":
                sheets[name] = _sheet(book, name, options)
        except InputError as fault:
            faults.append(fault)
    if not sheets:
        raise faults[0] if faults else InputError("The workbook has no visible sheet.")
    having = [
        name
        for name, sheet in sheets.items()
        if options.wanted and all(matching(key, sheet.columns) for key in options.wanted)
    ]
    if len(having) > 1:
        raise InputError(
            f"Several sheets have the column '{options.wanted[0]}'. "
            f"Choose one with --sheet: {', '.join(having)}."
        )
    if having:
        return sheets[having[0]]
    sizes = {
        name: sum(len(cells) * numeric_share(cells, options) for cells in sheet.columns.values())
        for name, sheet in sheets.items()
    }
    # A cover sheet holds a few numbers too.
    return sheets[next(name for name in sheets if sizes[name] >= min(max(sizes.values()) / 4, 20))]


def _sheet(book: fastexcel.ExcelReader, name: str, options: Options) -> Sheet:
    text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    limits.check_shape(*text.shape)
    columns = []
    for index, (cells, numbers) in enumerate(zip(text, exact, strict=True)):
        # As text, numbers come rounded to nine decimals.
        rounded = (cells.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        cells = numbers.cast(pl.String).zip_with(rounded, cells).str.strip_chars()
        cells = cells.str.strip_suffix(" 00:00:00").replace("", None)
        columns.append(cells.alias(str(index)))
    frame = pl.DataFrame([cells for cells in columns if cells.count()])
    if frame.is_empty():
        raise InputError(f"The sheet '{name}' holds no data.")
    frame.columns = [str(index) for index in range(frame.width)]
    frame = frame.with_row_index(LINE, offset=1)
    filled = frame.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
    layout = find_layout(rows_of(filled.head(HEAD)), options)
    count = len(book.sheet_names)
    form = f"a workbook (the sheet “{name}”, of {count})" if count > 1 else "a workbook"
    sheet = sheet_of(frame.filter(pl.col(LINE) >= layout.first), layout, options, form, "row")
    return replace(sheet, decimal=".")


def _check_archive(archive: zipfile.ZipFile) -> None:
    """The workbook library fills the whole rectangle up to the farthest cell, so measure it."""
    parts = archive.infolist()
    limits.check(sum(part.file_size for part in parts), limits.WORKBOOK_BYTES, "bytes unpacked")
    names = {part.filename.lower() for part in parts}
    if not names & {"xl/workbook.xml", "content.xml"}:
        raise InputError(
            "The file is a zip archive or a document, not an xlsx or ods workbook. "
            "Unpack it, or export its table as CSV."
        )
    for part in parts:
        with archive.open(part) as stream:
            if part.filename.lower() == "content.xml":
                _OdsExtent().check(stream)
            else:
                _check_xlsx(stream)


def _check_xlsx(stream: IO[bytes]) -> None:
    rows = columns = 0
    carried = b""
    while chunk := stream.read(1 << 20):
        if cells := _FILLED_CELL.findall(carried + chunk):
            letters, numbers = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(_column_number, set(letters)))
            limits.check(rows * columns, limits.WORKBOOK_CELLS, "cells up to a sheet's last")
        carried = chunk[-500:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


class _OdsExtent:
    """Counts the cells of an ods file, in which one element may stand for a million."""

    def __init__(self) -> None:
        self.earlier = self.row = self.column = self.rows = self.columns = 0

    def check(self, stream: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.ParseFile(stream)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.earlier += self.rows * self.columns
            self.row = self.rows = self.columns = 0
        elif tag == "table:table-row":
            self.row += int(attributes.get("table:number-rows-repeated", 1))
            self.column = 0
        elif tag.endswith("table-cell"):
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if any(name.startswith("office:") for name in attributes):
                self.rows, self.columns = self.row, max(self.columns, self.column)
                cells = self.earlier + self.rows * self.columns
                limits.check(cells, limits.WORKBOOK_CELLS, "cells up to a sheet's last")
