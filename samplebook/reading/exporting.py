"""Writes CSV that reads back exactly, and that a spreadsheet will not run as formulas."""

import csv
import hashlib
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
import yaml

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import FORMULA
from samplebook.reading.note import ColumnOrigin, Origin, StoredDesign
from samplebook.reading.table import Table

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_LEVELS = 200


def _protected(text: str) -> str:
    """Text that would start a formula gets an apostrophe, which reading removes."""
    return f"'{text}" if re.match(FORMULA, text) and not _PLAIN_NUMBER.fullmatch(text) else text


def to_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """CSV in UTF-8. None and NaN are empty cells."""

    def written(cell: str | float | None) -> str | float | None:
        if isinstance(cell, str):
            return _protected(cell)
        return None if cell is None or math.isnan(cell) else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(written, row) for row in (header, *rows))
    return text.getvalue().encode()


def export(
    table: Table, columns: Sequence[str], path: Path, options: Mapping[str, Any] | None = None
) -> None:
    """Writes the columns alone as clean CSV, and beside it a note of what CSV cannot hold.

    The first column is the one to be analysed, with these `options`. Whatever says what its rows
    are is written too, but with subjects and sites numbered afresh, and time counted from 0.
    """
    named: dict[str, pl.Series] = {}
    units, origins = {}, {}
    for name in dict.fromkeys(map(table.name, columns)):
        named[name], unit, origins[name] = _column(table, name)
        if unit:
            units[name] = unit
    design = _add_design(table, named, options or {})
    names = list(named)
    cells = [series.alias(str(index)) for index, series in enumerate(named.values())]
    frame = pl.DataFrame(cells)
    # A row of empty cells would be taken for a blank line.
    gaps = frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
    header = ",".join(map(_quoted, names)) + "\n"
    labels = (kind.categories for kind in frame.dtypes if isinstance(kind, pl.Enum))
    plain = header.isascii() and all(level.isascii() for levels in labels for level in levels)
    with path.open("wb") as stream:
        # Spreadsheets need the byte-order mark to recognise UTF-8.
        stream.write(header.encode("ascii" if plain else "utf-8-sig"))
        stream.flush()
        frame.write_csv(stream, include_header=False, null_value="NA" if gaps else "")
    with path.open("rb") as written:
        exported = hashlib.file_digest(written, "sha256").hexdigest()
    origin = Origin(
        exported, table.file, table.fingerprint, table.account, origins, design, table.notices
    )
    about = {"title": table.note.title, "credit": table.note.credit, "units": units}
    note: dict[str, object] = {key: value for key, value in about.items() if value}
    note |= {"separator": "comma", "decimal": "point", "header": "1", "lines": "2-end"}
    # Any codes for missing values are gone already, so those that remain were meant to be kept.
    note["missing"] = []
    text = yaml.safe_dump(
        {**note, "origin": _without_nulls(msgspec.to_builtins(origin))},
        allow_unicode=True,
        sort_keys=False,
    )
    path.with_suffix(".yml").write_text(text, encoding="utf-8")


def _add_design(
    table: Table, named: dict[str, pl.Series], options: Mapping[str, Any]
) -> StoredDesign:
    """Adds the columns that carry the design, and returns what the note must say of them."""
    from samplebook.analyses.data.columns import LARGEST
    from samplebook.analyses.data.designs import Series, Subjects
    from samplebook.analyses.data.inputs import design_for
    from samplebook.reading.frame import FileFrame

    frame = FileFrame(table)
    try:
        analysed = frame.column(next(iter(named)))
    except InputError:  # Such as a column of dates, which no study analyses.
        return StoredDesign("independent")
    if np.abs(analysed.present).max(initial=0) > LARGEST:  # Every study refuses such values.
        return StoredDesign("independent")
    design = design_for(frame, [analysed], options)
    if isinstance(design, Subjects) and design.column:
        unlabelled = np.isnan(frame.glance(design.column).values) & design.given
        named[design.column] = pl.Series(design.codes + 1).set(pl.Series(unlabelled), None)
        return StoredDesign("subjects", design.column)
    if not isinstance(design, Series):
        return StoredDesign("independent")
    if design.within and design.sites is not None:
        named.setdefault(design.within, pl.Series(design.sites + 1))
    times = None
    if design.column or design.within:
        times = next(name for name in ("elapsed" + "_" * k for k in count()) if name not in named)
        named[times] = pl.Series(design.times)
    return StoredDesign("series", design.column, design.within, times, design.unit)


def _without_nulls(value: Any) -> Any:
    """A note's values are all read as text, so a null would come back as a word."""
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(item) for key, item in value.items() if item is not None}


def _quoted(name: str) -> str:
    """A name that is not a plain word is quoted, so that no file starts like another format."""
    return (
        name if re.fullmatch(r"[a-z]\w*", name) else '"' + _protected(name).replace('"', '""') + '"'
    )


def _column(table: Table, name: str) -> tuple[pl.Series, str, ColumnOrigin]:
    """A column's clean cells, its units, and what else a report needs to know of it."""
    try:
        column = table.numbers(name)
    except InputError:
        return _labels(table, name), "", ColumnOrigin()
    values = pl.Series(column.values, nan_to_null=True)
    whole = values.abs().lt(2**53).all() and (values == values.round()).all()
    cells = values.cast(pl.Int64) if whole else values
    # Numbers may serve as categories too, under their spelling in the source: 01, $5, 10 mg.
    levels: tuple[str, ...] = ()
    if values.head(10 * _LEVELS).n_unique() <= _LEVELS and values.n_unique() <= _LEVELS:
        levels = table.labels(name).levels
        clean = tuple(cells.drop_nulls().unique(maintain_order=True).cast(pl.String))
        if levels == clean or len(levels) != len(clean):
            levels = ()
    return cells, column.units, ColumnOrigin(column.account, levels, column.notices)


def _labels(table: Table, name: str) -> pl.Series:
    labels = table.labels(name)
    levels = [_protected(level) for level in labels.levels]
    return pl.Series([*levels, None], dtype=pl.Enum(levels)).gather(labels.codes)
