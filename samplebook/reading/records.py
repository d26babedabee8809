"""Formats that name their own columns: JSON and Parquet."""

import binascii
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from samplebook.analyses.errors import InputError
from samplebook.reading import limits
from samplebook.reading.body import sheet_of
from samplebook.reading.cells import tidy
from samplebook.reading.grid import LINE, Row, Sheet, counted, distinct_names, frame_of
from samplebook.reading.layout import HEAD_ROWS, find_layout
from samplebook.reading.options import Options

# What may stand around documents: code fences and comment lines too.
_SPACE = re.compile(r"([\s,]|(```|//).*)*+")


def read_parquet(source: Path | bytes) -> Sheet:
    try:
        # polars fails on a time zone such as +05:30. Without Arrow's notes, it reads times as UTC.
        notes = binascii.a2b_base64(pl.read_parquet_metadata(source).get("ARROW:schema", ""))
        if re.search(rb"\x06\0\0\0[-+]\d\d:(?!00)\d\d", notes):
            data = source.read_bytes() if isinstance(source, Path) else source
            source = b"ARROW:ignore".join(data.rsplit(b"ARROW:schema", 1))
        return typed_sheet(pl.scan_parquet(source, glob=False), "Parquet")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, binascii.Error):
        raise InputError("The Parquet file is damaged. Write it again, or as CSV.") from None


def typed_sheet(scan: pl.LazyFrame, form: str) -> Sheet:
    """The columns that hold one number, date or label to a row."""
    types = scan.collect_schema()
    limits.check_shape(scan.select(pl.len()).collect().item(), len(types))
    columns = [_converted(pl.nth(index), dtype) for index, dtype in enumerate(types.dtypes())]
    frame = scan.select(column for column in columns if column is not None).collect()
    sheet = _named(frame.columns, frame.get_columns(), form, "row")
    return replace(sheet, units={name: "s" for name in types if types[name] == pl.Duration})


def _converted(column: pl.Expr, dtype: pl.DataType) -> pl.Expr | None:
    if dtype.is_integer() or dtype == pl.Float64:
        return column
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    too_wide = isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > 38
    unusable = too_wide or dtype.is_nested() or isinstance(dtype, pl.Binary | pl.BaseExtension)
    return None if unusable else column.cast(pl.String)  # As text, a 32-bit 0.1 stays 0.1.


def _named(names: list[str], columns: list[pl.Series], form: str, place: str) -> Sheet:
    if not columns or columns[0].is_empty():
        raise InputError("The file holds no table of data.")
    height = len(columns[0])
    named = dict(zip(distinct_names([tidy(name) for name in names]), columns, strict=True))
    lines = pl.int_range(1, height + 1, dtype=pl.UInt32, eager=True)
    account = f"The file was read as {form}, with {counted(height, place)}."
    return Sheet(named, lines, units={}, account=(account,), place=place)


def read_json(text: str, options: Options) -> Sheet:
    """The largest table in a JSON document, or the records of one to a line."""
    try:
        documents = list(_documents(text))
        tables = _tables(documents[0] if len(documents) == 1 else documents)
        items = max(tables, key=lambda table: _size(table, options), default=[])
        if items and all(isinstance(item, list) for item in items):
            rows = [Row(i, [_cell(v).strip() for v in item]) for i, item in enumerate(items, 1)]
            layout = find_layout(rows[:HEAD_ROWS], options)
            frame = frame_of(rows).filter(pl.col(LINE) >= layout.first)
            return sheet_of(frame, layout, options, "JSON")
        records = [dict(_fields(item, "")) for item in items]
    except json.JSONDecodeError as error:
        cause = f"{error.msg} (character {error.colno})"
        raise InputError(f"Line {error.lineno} is not valid JSON: {cause}.") from None
    except RecursionError:
        raise InputError("The JSON is nested too deeply. Save it as a list of records.") from None
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check_shape(len(records), len(names))
    columns = [pl.Series([r.get(name) or None for r in records], dtype=pl.String) for name in names]
    return _named(names, columns, "JSON", "record")


def _documents(text: str) -> Iterator[Any]:
    # Numbers stay as they are written, so that no digit is lost before it can be noticed.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    position = 0
    while (gap := _SPACE.match(text, position)) and gap.end() < len(text):
        document, position = decoder.raw_decode(text, gap.end())
        yield document


def _tables(node: Any) -> Iterator[list[Any]]:
    """Each way to see a table in a document, as a list of records, rows or values."""
    if isinstance(node, list):
        yield node
        # A short list may wrap the table: [{"page": 1}, [...]].
        for child in node if len(node) <= 2 else ():
            if isinstance(child, dict) or any(isinstance(item, dict) for item in _listed(child)):
                yield from _tables(child)
    elif isinstance(node, dict):
        names, rows = _listed(node.get("columns")), _listed(node.get("data"))
        if names and rows and all(isinstance(row, list) for row in rows):
            yield [dict(zip(map(_cell, names), row, strict=False)) for row in rows]
            return
        lists = {key: value for key, value in node.items() if _is_flat(_listed(value))}
        limits.check_shape(height := max(map(len, lists.values()), default=0), len(lists))
        yield [{key: v[i] for key, v in lists.items() if i < len(v)} for i in range(height)]
        children = list(node.values())
        if children and all(isinstance(c, dict) and _is_flat(list(c.values())) for c in children):
            # pandas writes {column: {row number: value}}; others write {key: record}.
            if all(key.isdecimal() for key in children[0]):
                limits.check_shape(len(children[0]), len(node))
                keys = dict.fromkeys(key for child in children for key in child)
                yield [{name: node[name].get(key) for name in node} for key in keys]
            else:
                yield children
        elif _is_flat(children):
            yield [{"key": key, "value": value} for key, value in node.items()]
        else:
            for key, child in node.items():
                if key not in lists:
                    yield from _tables(child)


def _listed(node: Any) -> list[Any]:
    return node if isinstance(node, list) else []


def _is_flat(items: list[Any]) -> bool:
    return bool(items) and not any(isinstance(item, list | dict) for item in items)


def _size(table: list[Any], options: Options) -> tuple[bool, int]:
    first = table[0] if table and isinstance(table[0], dict) else {}
    return bool(options.wanted) and all(name in first for name in options.wanted), len(table)


def _fields(node: Any, name: str) -> Iterator[tuple[str, str]]:
    """A record's cells, with nested names joined by dots."""
    if isinstance(node, Mapping):
        for key, value in node.items():
            yield from _fields(value, f"{name}.{_cell(key)}" if name else _cell(key))
    else:
        yield name, _cell(node)


def _cell(value: Any) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
