"""Runs studies on files: options name the data and its columns, and each file is read once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from samplebook.analyses.data.columns import Column, Order
from samplebook.analyses.data.inputs import About, sample_of
from samplebook.analyses.data.sample import Sample
from samplebook.analyses.errors import InputError, unknown
from samplebook.analyses.options import listed
from samplebook.analyses.results import Result
from samplebook.studies.options import check
from samplebook.studies.register import Study

if TYPE_CHECKING:
    from samplebook.reading import Table


class IfPresent(str):
    """A column's name that was meant for another file, and may not be in this one."""


def file_options() -> list[str]:
    from samplebook import reading

    return ["data", "column", *reading.OPTIONS]


@dataclass
class Opened:
    """A file, with the columns that were analysed and what the reader said of them."""

    table: "Table"
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def numbers(self, key: Any) -> Column:
        """Numbers or, if the column holds none, categories."""
        from samplebook.reading import NotNumeric

        try:
            found = self.table.numbers(key)
        except NotNumeric:
            return self.labels(key)
        self.columns[found.name] = found.account
        return Column(found.values, found.name, found.units, order=lambda: self._order(found.name))

    def labels(self, key: Any) -> Column:
        found = self.table.labels(key)
        self.columns.setdefault(found.name, ())
        codes = np.where(found.codes < 0, np.nan, found.codes)
        return Column(codes, found.name, levels=found.levels, order=lambda: self._order(found.name))

    def _order(self, name: str) -> Order:
        if self.table.sorted_by_other(name):
            return "sorted"
        return "time" if self.table.in_time_order() else "unknown"

    def chosen(self, column: Any, aside: list[str]) -> list[Any]:
        """The columns named or, failing that, the only numeric one that has no other job."""
        names = [name.strip().casefold() for name in self.table.names]
        stale = isinstance(column, IfPresent) and column.strip().casefold() not in names
        if column is not None and not stale:
            return listed(column)
        found = [name for name in self.table.default_columns() if name not in aside]
        if len(found) == 1 or (not found and len(names) == 1):
            return found or [1]
        if not found:
            raise InputError(f"{self.table.file} has no column of numbers. Check the file.")
        raise InputError(
            f"{self.table.file} has {len(found)} numeric columns: {', '.join(found[:20])}. "
            "Choose one with -P column:NAME, or column: NAME in a document."
        )


class Runner:
    """Paths are relative to `folder`. Studies of the same sample share its resamples."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, Opened] = {}
        self.samples: dict[str, tuple[Sample, Opened | None]] = {}
        self._results: dict[str, Result] = {}

    def _open(self, given: Mapping[str, Any], wanted: list[Any]) -> Opened:
        from samplebook import reading

        how = {key: given[key] for key in reading.OPTIONS if given.get(key) is not None}
        source = str(given["data"])
        key = repr((source, how, wanted if source.lower().endswith(("xlsx", "xls", "ods")) else ()))
        if key not in self.files:
            path = source if source == "-" else self.folder / source
            self.files[key] = Opened(reading.read(path, wanted=wanted, **how))
        return self.files[key]

    def run(self, study: Study, given: Mapping[str, Any]) -> Result:
        key = repr((study, sorted(given.items())))
        if key not in self._results:
            self._results[key] = self._run(study, given)
        return self._results[key]

    def _run(self, study: Study, given: Mapping[str, Any]) -> Result:
        own = study.options
        outside = given.keys() - own.keys()
        for name in outside - set(file_options() if outside else ()):
            raise unknown(f"option of {study.name} named", name, [*own, *file_options()])
        options = check(study.analysis, {name: given[name] for name in given if name in own})
        named = {name: value for name, value in options.items() if own[name].is_column}
        column, data, opened = given.get("column"), None, None
        about = {name: options[name] for name in About.__annotations__ if name in options}
        identity = repr((about, [given.get(name) for name in sorted(outside)]))
        shares = "independent" in own and named.keys() <= about.keys()
        shares &= not isinstance(column, list)
        rest = {name: value for name, value in options.items() if name not in about}
        if shares and identity in self.samples:
            return study.analysis(self.samples[identity][0], **rest)

        if given.get("data") is not None:
            if options.get("population", "data") != "data":
                raise InputError("Give data or a population, not both (or population: data).")
            asked = [k for v in (column, *named.values()) for k in listed(v) if k is not None]
            opened = self._open(given, [k for k in asked if not isinstance(k, IfPresent)])
            for name, value in named.items():
                read = opened.numbers if name in ("x", "y", "weights") else opened.labels
                options[name] = (
                    [*map(read, value)] if name == "x" and isinstance(value, list) else read(value)
                )
            if "y" not in own:
                aside = [c.name for name in named for c in listed(options[name])]
                data = [opened.numbers(key) for key in opened.chosen(column, aside)]
        elif named:
            raise InputError(f"{next(iter(named))} names a column, so it needs a data file.")
        if not shares:
            return study.analysis(data, **options)
        sample = sample_of(data, cast(About, {name: options[name] for name in about}))
        self.samples[identity] = sample, opened
        return study.analysis(sample, **rest)
