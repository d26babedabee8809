"""Tells times, row numbers and identifiers from measurements, and finds what orders the rows."""

import re

import numpy as np
import polars as pl

from samplebook.reading.cells import kind
from samplebook.reading.kinds import loose_numbers, numeric_share, sample
from samplebook.reading.options import Options

# "Birth year" is a year, but "cost per year" and "lines of code" are measurements.
_QUALIFIED = r"(?!.*\b(of|on|per|to|since|by|a)\b)(.* )?"
_IDENTIFIER = re.compile(
    rf"{_QUALIFIED}(id|uuid|zip|zipcode|postcode|fips|phone|code)|id .*|.+ (no|nr|cd)"
    r"|#|no|nr|idx|row ?(names?|number)?|unnamed 0"
)
_COUNTER = re.compile(r"index|obs|observation|subject|participant|patient|case|record|column 1")
_YEAR = re.compile(rf"{_QUALIFIED}(year|yr|yyyy|jahr|année|annee|año|ano|anno|jaar|год|年)")
_CALENDAR = re.compile(rf"{_QUALIFIED}(date|datum|fecha|datetime|timestamp|yyyymm(dd)?)|date .*")
_PERIOD = {"month": 12, "mm": 12, "mo": 12, "quarter": 4, "day": 31, "dd": 31}


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _monotone(cells: pl.Series) -> bool:
    cells = cells.drop_nulls()
    ordered = cells.is_sorted() or cells.is_sorted(descending=True)
    return len(cells) > 2 and ordered and cells[0] != cells[-1]


class Role:
    """What a column is for, judged by its name and its cells."""

    def __init__(self, name: str, cells: pl.Series, options: Options) -> None:
        self.words = _words(name)
        self.cells = cells
        self.sample = sample(cells, options)
        self.numeric = numeric_share(cells, options) >= 0.5
        self.dated = 2 * sum(kind(cell) == "date" for cell in self.sample) > len(self.sample)

    def _whole(self, low: float, high: float) -> bool:
        values = loose_numbers(pl.Series(self.sample, dtype=pl.String))
        values = values[~np.isnan(values)]
        return bool(((values >= low) & (values <= high) & (values == values.round())).all())

    def _steps(self) -> tuple[float, float] | None:
        """The first value and the step of a column that starts evenly spaced."""
        values = loose_numbers(self.cells.head(10_000))
        with np.errstate(all="ignore"):
            steps = np.diff(values)
            even = len(values) > 2 and steps[0] and np.ptp(steps) <= 1e-6 * abs(steps[0])
        return (values[0], steps[0]) if even else None

    def is_calendar(self) -> bool:
        """Whether the column holds dates, years, or numbers of months and days."""
        if not self.numeric:
            return self.dated
        if _YEAR.fullmatch(self.words):
            return self._whole(1000, 2200)
        if self.words in _PERIOD:
            return self._whole(1, _PERIOD[self.words])
        if _CALENDAR.fullmatch(self.words):
            return True
        # Years under another name: one after the other, perhaps with several rows to each.
        if not self._whole(1800, 2100):
            return False
        return set(np.diff(loose_numbers(self.cells)).tolist()) - {0} in ({1}, {-1})

    def is_measurement(self) -> bool:
        if not self.numeric or self.is_calendar():
            return False
        named = _IDENTIFIER.fullmatch(self.words) and self._whole(0, np.inf)
        listed = _COUNTER.fullmatch(self.words) and self._is_rising() and self._whole(0, np.inf)
        padded = sum(bool(re.fullmatch(r"0\d{3,}", cell)) for cell in self.sample) > 1
        return not (named or listed or padded or self._steps() in ((0, 1), (1, 1)))

    def _is_rising(self) -> bool:
        return _monotone(self._comparable())

    def _comparable(self) -> pl.Series:
        if self.numeric and self.cells.dtype == pl.String:
            return pl.Series(loose_numbers(self.cells), nan_to_null=True)
        return self.cells
