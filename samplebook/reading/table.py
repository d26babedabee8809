"""A file's table, and its columns as numbers or labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samplebook.analyses.errors import InputError, unknown
from samplebook.reading.cells import ABSENT, folded, is_blank, tidy
from samplebook.reading.grid import Sheet
from samplebook.reading.kinds import numeric_share
from samplebook.reading.note import ColumnOrigin, Note, Origin
from samplebook.reading.numbers import Conversion, Numbers
from samplebook.reading.options import Options


@dataclass(frozen=True)
class Labels:
    """Categories in order of first appearance, and each row's index among them, or -1."""

    name: str
    levels: tuple[str, ...]
    codes: NDArray[np.int32]
    account: tuple[str, ...] = ()


def matching(key: str | int, names: Iterable[str]) -> list[str]:
    """The names that a key stands for: as written, else loosely, else as YAML retypes 007."""
    text, names = str(key), list(names)
    return (
        [name for name in names if name == text]
        or [name for name in names if name == tidy(text)]
        or [name for name in names if folded(name) == folded(text)]
        or [name for name in names if text.isdecimal() and name.lstrip("0") == text]
    )


def chosen(kind: str, key: str | int, names: Iterable[str]) -> str:
    """The one name that a key picks. Names match before positions, which count from 1."""
    names = list(names)
    matches = matching(key, names)
    if len(matches) > 1:
        listed = " or ".join(f"'{name}'" for name in matches)
        raise InputError(f"The {kind} '{key}' may be {listed}. Write it exactly.")
    positions = {str(position): name for position, name in enumerate(names, 1)}
    if not matches and str(key) not in positions:
        raise unknown(kind, key, names)
    return matches[0] if matches else positions[str(key)]


def _streamed(cells: pl.Series, result: pl.Expr) -> pl.Series:
    """Working in batches takes a fraction of the memory."""
    return cells.to_frame().lazy().select(result.alias("x")).collect(engine="streaming").to_series()


@dataclass(frozen=True, eq=False)
class Table:
    """`file` is a base name, and `inputs` are the paths whose bytes decide the result."""

    file: str
    digest: Callable[[], str] = field(repr=False)
    note: Note
    inputs: tuple[Path, ...]
    account: tuple[str, ...]
    sheet: Sheet = field(repr=False)
    options: Options = field(repr=False)
    origin: Origin | None = field(default=None, repr=False)

    @cached_property
    def fingerprint(self) -> str:
        """The file's SHA-256. It costs half as much as parsing, so it waits to be asked for."""
        return self.origin.fingerprint if self.origin else self.digest()

    @property
    def notices(self) -> tuple[str, ...]:
        """What the reader of a report must be told about the rows, such as that some are hidden."""
        return (self.origin or self.sheet).notices

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.sheet.columns)

    def name(self, column: str | int) -> str:
        """The name of a column that is given loosely or by position."""
        if str(column) in self.sheet.columns:
            return str(column)
        return chosen("column", column, self.names)

    def numbers(self, column: str | int) -> Numbers:
        """A column as numbers. It raises NotNumeric if the column holds labels."""
        name = self.name(column)
        found = Conversion(self.sheet, name, self.options).numbers()
        noted = self.note.units
        if not isinstance(noted, str):
            noted = next((noted[key] for key in noted if matching(key, self.names) == [name]), "")
        told = self._origin(name) or found
        return replace(
            found, units=noted or found.units, account=told.account, notices=told.notices
        )

    def labels(self, column: str | int) -> Labels:
        """Any column as categories."""
        name = self.name(column)
        cells = self.sheet.columns[name]
        numeric = numeric_share(cells, self.options) > 0.95
        cell = pl.first()
        written = _streamed(cells, cell.drop_nulls().unique(maintain_order=True))
        levels: dict[str, int] = {}
        codes = []
        for text in written.cast(pl.String):
            label = text.removesuffix(".0") if cells.dtype.is_float() else tidy(text)
            absent = is_blank(label) if numeric else ABSENT.fullmatch(label)
            missing = absent or label in self.options.missing
            codes.append(-1 if missing else levels.setdefault(label, len(levels)))
        coded = _streamed(
            cells, cell.replace_strict(written, codes, default=-1, return_dtype=pl.Int32)
        )
        origin = self._origin(name)
        account: tuple[str, ...] = ()
        if len({level.casefold() for level in levels}) < len(levels):
            account = ("Labels that differ only in letter case were kept apart.",)
        return Labels(name, (origin and origin.levels) or tuple(levels), coded.to_numpy(), account)

    def numeric_columns(self) -> list[str]:
        """The columns in which at least half of the cells are numbers."""
        columns = self.sheet.columns
        return [name for name in columns if numeric_share(columns[name], self.options) >= 0.5]

    def _origin(self, name: str) -> ColumnOrigin | None:
        return self.origin.columns.get(name) if self.origin else None
