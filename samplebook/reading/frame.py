"""A file's table, as the frame that a study takes its columns from."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from samplebook.analyses.data import names
from samplebook.analyses.data.columns import Column
from samplebook.analyses.data.dates import Dates, parse_dates
from samplebook.analyses.data.designs import Design, Series, Subjects
from samplebook.analyses.data.frames import Frame
from samplebook.analyses.errors import InputError
from samplebook.reading.cells import ABSENT
from samplebook.reading.kinds import NotNumeric, loose_numbers, numeric_share
from samplebook.reading.note import StoredDesign
from samplebook.reading.table import Table


class FileFrame(Frame):
    """`columns` has the reader's account of each column that a study has taken."""

    def __init__(self, table: Table) -> None:
        self.table, self.names = table, table.names
        self.columns: dict[str, tuple[str, ...]] = {}
        self._glances: dict[str, Column] = {}

    def column(self, key: str | int) -> Column:
        try:
            found = self.table.numbers(key)
        except NotNumeric:
            return self.labels(key)
        self.columns[found.name] = found.account
        notices = (*self.table.notices, *found.notices)
        return Column(found.values, found.name, found.units, notices=notices)

    def labels(self, key: str | int) -> Column:
        found = self.table.labels(key)
        self.columns.setdefault(found.name, ())
        codes = np.where(found.codes < 0, np.nan, found.codes)
        return Column(codes, found.name, levels=found.levels, notices=self.table.notices)

    def dates(self, key: str | int) -> Dates | None:
        name = self.table.name(key)
        cells = self.table.sheet.columns[name]
        if cells.dtype.is_numeric() or numeric_share(cells, self.table.options) >= 0.5:
            if not names.names_time(name):
                return None
            # Digits alone, such as 20300131, are a date only under a name that says so.
            cells = pl.Series(loose_numbers(cells)).cast(pl.Int64, strict=False)
        return parse_dates(cells)

    def glance(self, key: str | int) -> Column:
        name = self.table.name(key)
        if name not in self._glances:
            self._glances[name] = self._glance(name)
        return self._glances[name]

    def _glance(self, name: str) -> Column:
        cells = self.table.sheet.columns[name]
        if dates := self.dates(name):
            return Column(dates.years, name, is_date=True)
        if cells.dtype.is_numeric() or numeric_share(cells, self.table.options) >= 0.5:
            values = loose_numbers(cells)
            finite = (
                values if not np.isinf(values).any() else np.where(np.isinf(values), np.nan, values)
            )
            return Column(finite, name, self.table.sheet.units.get(name, ""))
        text = cells.cast(pl.String).str.strip_chars()
        levels = text.drop_nulls().unique(maintain_order=True)
        levels = levels.filter(~levels.str.contains(f"^(?:{ABSENT.pattern})$"))
        codes = text.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Float64)
        return Column(codes.to_numpy(), name, levels=tuple(levels))

    def default_columns(self, wanted: int, busy: Collection[str]) -> list[Column]:
        """The only column of measurements that no option has named."""
        found = [name for name in self.table.default_columns() if name not in busy]
        if len(found) > 1:
            subjects = {column.name for column in self.structure.subjects}
            found = [name for name in found if name not in subjects] or found
        if len(found) == 1 or (not found and len(self.names) == 1):
            return [self.column(found[0] if found else 1)]
        if not found:
            raise InputError(f"{self.table.file} has no column of numbers. Check the file.")
        raise InputError(
            f"{self.table.file} has {len(found)} numeric columns: {', '.join(found[:20])}. "
            "Choose one with -P column:NAME, or column: NAME in a document."
        )

    def design(self, analysed: Sequence[Column], grouping: Sequence[Column]) -> Design:
        """An exported file lacks most of its source's columns, so its note holds the decision."""
        origin = self.table.origin
        if origin is None or origin.design is None:
            return super().design(analysed, grouping)
        return self._restored(origin.design)

    def _restored(self, stored: StoredDesign) -> Design:
        if stored.kind == "subjects":
            return Subjects.of(self.glance(stored.column or "").codes, stored.column or "")
        if stored.kind == "independent":
            return Design()
        sites = (stored.within, self.glance(stored.within).codes) if stored.within else None
        if stored.times is None:
            return Series.in_row_order(len(self.table.sheet.columns[self.names[0]]))
        times = loose_numbers(self.table.sheet.columns[stored.times])
        return Series.of(times, stored.column, stored.unit, sites)
