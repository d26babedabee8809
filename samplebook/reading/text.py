"""Delimited text: the csv module reads the first lines, and polars a long regular remainder."""

import io
import mmap
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samplebook.analyses.errors import InputError
from samplebook.analyses.simulation.draws import mapped
from samplebook.reading import dialect, limits
from samplebook.reading.body import sheet_of
from samplebook.reading.cells import NINES, is_number, spelling
from samplebook.reading.grid import LINE, Row, Sheet, frame_of
from samplebook.reading.headings import HEAD
from samplebook.reading.layout import Layout, find_layout, is_remark
from samplebook.reading.options import SEPARATORS, Options

Content = bytes | mmap.mmap

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Each further candidate is one more wrong guess for a short file with a single accent.
_ENCODINGS = (*_UNICODE, "cp1252", "cp1250", "cp1251", "cp932", "gb18030")
_LARGE = 500_000
_PIECE = 1 << 22
_ALIGNED_BYTES = 20_000_000
_PLAIN = re.compile(r"|-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?")


def _scan(data: Content, measure: Callable[[NDArray[np.uint8]], Any]) -> int:
    """The sum of a measure of each piece of the bytes, without keeping a mapped file in memory."""
    codes = np.frombuffer(data, np.uint8)

    def one(start: int) -> int:
        value = int(measure(codes[start : start + _PIECE]))
        if sys.platform != "win32" and isinstance(data, mmap.mmap):
            data.madvise(mmap.MADV_DONTNEED, start, _PIECE)
        return value

    return sum(mapped(one, range(0, len(codes), _PIECE)))


def decoded(data: Content, encoding: str | None) -> Content:
    """The text in UTF-8, with lines that end in LF or CRLF."""
    # ASCII and UTF-8 stay as they are: copying a large file takes as long as parsing it.
    if encoding or _scan(data, lambda piece: piece.max() > 127) or b"\0" in data[:_LARGE]:
        found = encoding or _detected(bytes(data))
        if encoding or found != "utf-8" or data.find(b"\0") >= 0:
            text = str(data, found, "replace").removeprefix("\ufeff").replace("\0", "")
            data = text.encode(errors="replace")
    if re.search(rb"\r[^\n]", data[:_LARGE]):
        return re.sub(rb"\r+\n|\r", b"\n", data)
    return data


def _detected(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if not found:
        raise InputError("The file is not text, a workbook or Parquet. Export it as CSV.")
    return found


def read_text(data: Content, path: Path | None, options: Options) -> Sheet:
    """The table in decoded text. `path`, if given, is a file of the same bytes."""
    height = _count(data, "\n") + (data[-1:] != b"\n")
    limits.check(height, limits.ROWS, "rows")
    start = data[:_LARGE].decode(errors="ignore").replace("\r", "").split("\n", 3000)[:3000]
    hint = re.fullmatch(r'"?sep=([,;|\t])"?[,;]*', start[0])
    if hint and options.separator is None:
        options = replace(options, separator=hint[1])
    skipped = max((options.header or (options.lines or [1])[0]) - 1, 0)
    separator = dialect.separator_of([f"{line}\n" for line in start[skipped:]], options)
    if separator and len(start) < 3000:
        # Few lines may still be very long ones.
        limit = limits.CELLS if len(start) > 2 else limits.LINE_CELLS
        limits.check(_count(data, separator), limit, "cells in lines this long")
    placed = _placed(data) if separator == " " else None
    head, rest = _head(iter(placed) if placed else _rows(data, separator))
    layout = find_layout(head, options, separator, quoted=start[0].startswith('"'))
    layout = replace(layout, aligned=bool(placed))
    limits.check_shape(height, layout.width)
    body = [row for row in head if row.line >= layout.first]
    decimal = _decimal(body, layout)
    frame = None
    if len(data) > _LARGE and separator != " " and len({row.line for row in body}) == len(body) > 0:
        typed = (options.decimal or decimal) in (".", "") and not options.missing
        frame = _regular(path or bytes(data), height, body, layout, typed)
    if frame is None:
        frame = frame_of(row for row in chain(head, rest) if row.line >= layout.first)
    word = next(word for word, mark in SEPARATORS.items() if mark == separator)
    form = f"{word}-separated text" if separator else "text with one value to a line"
    return replace(sheet_of(frame, layout, options, form, "line"), decimal=decimal)


def _count(data: Content, character: str) -> int:
    return _scan(data, lambda piece: np.count_nonzero(piece == ord(character)))


def _lines(data: Content) -> Iterator[str]:
    position = 0
    while position < len(data):
        end = data.find(b"\n", position + 100_000) + 1 or len(data)
        yield from io.StringIO(
            data[position:end].decode(errors="replace").rstrip("\x1a"), newline=None
        )
        position = end


def _rows(data: Content, separator: str) -> Iterator[Row]:
    lines = _lines(data)
    if not separator:
        # Writers of CSV put "" on the line of a missing value, to tell it from a blank line.
        lines = ("NA\n" if line.rstrip() == '""' else line for line in lines)
    return dialect.split(lines, separator)


def _placed(data: Content) -> list[Row] | None:
    """Rows by position, if runs of spaces line them up."""
    if len(data) > _ALIGNED_BYTES or data.find(b"  ") < 0:
        return None
    return dialect.aligned(list(_lines(data)))


def _head(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The rows that the layout is judged by, and the others."""
    head: list[Row] = []
    count = cells = 0
    for row in rows:
        head.append(row)
        count += bool(row.filled) and not is_remark(row)
        cells += len(row.cells)
        if count >= HEAD or (count >= 20 and cells > 100_000):
            break
    widest = max(head, key=lambda row: len(row.cells), default=Row(1, []))
    if len(widest.cells) > limits.COLUMNS:
        # Only a bare list may be longer than a row.
        if sum(len(row.filled) > 1 for row in head) > 1 or not is_number(widest.cells[0]):
            limits.check_shape(1, len(widest.cells))
        return _head(Row(row.line, [cell]) for row in chain(head, rows) for cell in row.cells)
    return head, rows


def _regular(
    source: Path | bytes, height: int, body: list[Row], layout: Layout, typed: bool
) -> pl.DataFrame | None:
    """The data rows as polars reads them, or None if they are too irregular for it.

    If `typed`, columns that start with plain numbers are parsed at once, unless a later cell
    turns out to be something else.
    """
    width = max(len(row.cells) for row in body)
    limits.check_shape(height, width)
    text: dict[str, type[pl.DataType]] = {str(i): pl.String for i in range(width)}
    numbers = {
        str(i): pl.Float64 if any("." in row.cell(i) for row in body) else pl.Int64
        for i in layout.valued
        if typed and i < width and all(_PLAIN.fullmatch(row.cell(i)) for row in body)
    }
    for schema in [{**text, **numbers}, text] if numbers else [text]:
        try:
            frame = pl.read_csv(
                source,
                has_header=False,
                skip_lines=layout.first - 1,
                separator=layout.separator or dialect.NO_SEPARATOR,
                schema=schema,
                missing_columns="insert",
                glob=False,
            )
        except pl.exceptions.PolarsError:
            continue
        lines = pl.int_range(layout.first, layout.first + frame.height, dtype=pl.UInt32)
        if frame.height != height - layout.first + 1 and pl.String in frame.dtypes:
            breaks = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
            lines += breaks.cum_sum() - breaks
        return frame.with_columns(lines.alias(LINE))
    return None


def _decimal(body: list[Row], layout: Layout) -> str:
    """The decimal mark that the first rows leave no doubt of, as `Sheet.decimal` gives it."""
    nines = str.maketrans(NINES)
    shapes = {row.cell(i)[:12].translate(nines): row.cell(i) for row in body for i in layout.valued}
    spelt = map(spelling, shapes.values())
    marks = {each.marks for each in spelt if each and len(each.marks) == 1}
    return marks.pop() if len(marks) == 1 else "?" if layout.separator == ";" else ""
