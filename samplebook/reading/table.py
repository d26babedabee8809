"""A file's table, and its columns as numbers or labels."""

import hashlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import yaml
from numpy.typing import NDArray

from samplebook.analyses.errors import InputError, unknown
from samplebook.reading.note import Note


class NotNumeric(InputError):
    """A column of categories was asked for as numbers."""


@dataclass(frozen=True)
class Column:
    name: str
    units: str
    values: NDArray[np.float64]
    account: tuple[str, ...] = ()


@dataclass(frozen=True)
class Labels:
    name: str
    levels: tuple[str, ...]
    codes: NDArray[np.int32]


@dataclass(frozen=True)
class Table:
    file: str
    fingerprint: str
    names: tuple[str, ...]
    note: Note
    inputs: tuple[Path, ...]
    account: tuple[str, ...]
    frame: pl.DataFrame

    def _series(self, column: str | int) -> pl.Series:
        if str(column) in self.names:
            return self.frame[str(column)]
        if str(column).isdecimal() and 1 <= int(column) <= len(self.names):
            return self.frame.to_series(int(column) - 1)
        raise unknown("column", column, self.names)

    def numbers(self, column: str | int) -> Column:
        cells = self._series(column)
        if not cells.dtype.is_numeric():
            raise NotNumeric(f"Column '{cells.name}' holds text, not numbers.")
        units = self.note.units
        units = units if isinstance(units, str) else units.get(cells.name, "")
        return Column(cells.name, units, cells.cast(pl.Float64).to_numpy())

    def labels(self, column: str | int) -> Labels:
        cells = self._series(column).cast(pl.String)
        levels = tuple(cells.drop_nulls().unique(maintain_order=True))
        codes = cells.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
        return Labels(cells.name, levels, codes.to_numpy())

    def default_columns(self) -> list[str]:
        return [cells.name for cells in self.frame if cells.dtype.is_numeric()]

    def in_time_order(self) -> bool:
        return any(cells.dtype.is_temporal() and cells.is_sorted() for cells in self.frame)

    def sorted_by_other(self, column: str) -> bool:
        return not self.in_time_order() and any(
            cells.is_sorted() or cells.rle().len() == cells.n_unique() < len(cells) / 2
            for cells in self.frame.drop(column)
        )


def read(
    source: Path | str,
    *,
    sheet: str | int | None = None,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    wanted: Sequence[str | int] = (),
) -> Table:
    """Read a data file; "-" is standard input."""
    path = Path(source)
    beside = path.with_suffix(".yml")
    try:
        data = sys.stdin.buffer.read() if source == "-" else path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror}.") from None
    note = Note(**yaml.safe_load(beside.read_bytes())) if beside.exists() else Note()
    frame = pl.read_csv(
        data,
        infer_schema_length=None,
        try_parse_dates=True,
        null_values=["NA", *missing],
        decimal_comma=decimal == "comma",
    )
    account = (f"The file was read as comma-separated text, with {frame.height:,} rows.",)
    fingerprint = hashlib.sha256(data).hexdigest()
    return Table(path.name, fingerprint, tuple(frame.columns), note, (path, beside), account, frame)
