"""Turns a column's cells into numbers, or names the cell that is not one."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import (
    LOOKALIKES,
    NEAR_NUMBER,
    NINES,
    Spelling,
    is_blank,
    is_number,
    kind,
    shown,
    spelling,
)
from samplebook.reading.grid import Sheet, counted
from samplebook.reading.options import Options

_SCALES = {"K": 3, "k": 3, "M": 6, "B": 9, "T": 12}
_WORDS = {".": "point", ",": "comma"}
_COMMAS = "Commas were read as decimal marks."
_SENTINELS = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999)


class NotNumeric(InputError):
    """A column of categories was asked for as numbers."""


@dataclass(frozen=True)
class Column:
    """One value for each data row, NaN where it is missing."""

    name: str
    units: str
    values: NDArray[np.float64]
    account: tuple[str, ...] = ()


def sample(cells: pl.Series, options: Options) -> list[str]:
    """Up to about 400 cells that are not missing, from all through a column."""
    cells = cells.drop_nulls()
    for size in (400, 400_000):
        spread = cells.gather_every(len(cells) // size + 1).cast(pl.String).str.strip_chars()
        present = [c for c in spread.to_list() if not is_blank(c) and c not in options.missing]
        if present:
            return present[:400]
    return []


def numeric_share(cells: pl.Series, options: Options) -> float:
    """The share of a column's cells that are numbers; one gone wrong counts for half."""
    present = sample(cells, options)
    numbers = sum(map(is_number, present))
    near = sum(kind(cell) == "text" and bool(NEAR_NUMBER.fullmatch(cell)) for cell in present)
    return (numbers + min(near / 2, numbers)) / max(len(present), 1)


def loose_numbers(cells: pl.Series) -> NDArray[np.float64]:
    """Whatever numbers a column holds, and NaN for the rest: for clues, never for results."""
    if cells.dtype == pl.String:
        comma = cells.head(400).str.contains(r",(\d\d?|\d{4,})\D*$").any()
        text = cells.str.replace_all("−", "-").str.replace_all(
            r"[\s$€£%'.]" if comma else r"[\s$€£%',]", ""
        )
        cells = text.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False).to_numpy()


def to_numbers(sheet: Sheet, name: str, options: Options) -> Column:
    return _Conversion(sheet, name, options).column()


class _Conversion:
    def __init__(self, sheet: Sheet, name: str, options: Options) -> None:
        self.sheet = sheet
        self.name = name
        self.options = options
        self.cells = sheet.columns[name]
        self.units = ""
        self.account: list[str] = []

    def column(self) -> Column:
        if self.cells.dtype.is_numeric():
            numbers = self.cells.cast(pl.Float64)
        else:
            self._check_kind()
            numbers = self._parsed()
        codes = pl.Series(self.options.missing, dtype=pl.String).cast(pl.Float64, strict=False)
        if codes.count():
            numbers = numbers.set(
                numbers.is_in(codes.drop_nulls().to_list()).fill_null(False), None
            )
        values = numbers.to_numpy(writable=True)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if np.isnan(low):
            raise InputError(f"Column '{self.name}' has no values: every cell is missing.")
        if np.isinf([low, high]).any():
            raise self._fault(np.isinf(values).argmax(), "is infinite, or too large")
        if max(-low, high) >= 2**53 and not self.cells.dtype.is_float():
            self._check_digits(values)
        if low in _SENTINELS and not (values[values > low] < low / 2).any():
            self.account.append(
                f"The value {low:g} was used as it stands. If it marks a missing value, "
                f"set the option missing: {low:g}."
            )
        return Column(self.name, self.units, values, tuple(self.account))

    def _check_kind(self) -> None:
        present = sample(self.cells, self.options)
        if present and numeric_share(self.cells, self.options) < 0.05:
            if kind(present[0]) == "date":
                raise InputError(
                    f"Column '{self.name}' holds dates or times such as {shown(present[0])}, "
                    "not numbers. Choose another column."
                )
            raise NotNumeric(
                f"Column '{self.name}' holds text such as {shown(present[0])}, not numbers. "
                "Choose another column."
            )

    def _fault(self, row: int | np.intp, fault: str, fix: str = "") -> InputError:
        cell = str(self.cells[int(row)])
        fix = fix or (
            "Correct it; or count it as missing, with -P missing:TEXT; "
            "or, if the table ends above it, set -P lines:FIRST-LAST."
        )
        return InputError(
            f"{self.sheet.place.capitalize()} {self.sheet.lines[int(row)]} has {shown(cell)} "
            f"in column '{self.name}', which {fault}. {fix}"
        )

    def _parsed(self) -> pl.Series:
        cells = self.cells
        mark = self.options.decimal or self.sheet.decimal
        # Most columns need only a cast. Among decimal commas, a point must not pass for one.
        swapped = cells.str.replace_many({",": ".", ".": ","}) if mark == "," else cells
        plain = swapped.cast(pl.Float64, strict=False)
        del swapped
        others = cells.filter(plain.is_null()).drop_nulls().unique()
        markers = [cell for cell in others.head(100) if is_blank(cell.strip())]
        if mark != "?" and len(markers) == len(others):
            if mark == "," and cells.str.contains(",", literal=True).any():
                self.account.append(_COMMAS)
            return plain
        cells = cells.str.strip_chars()
        absent = cells.is_in(list(self.options.missing)) | plain.is_nan()
        cells = cells.set(absent.fill_null(False), None).str.replace_many(LOOKALIKES)
        # Cells that differ only in their nonzero digits are spelt alike, so each shape is
        # parsed once, and polars cuts the numerals out.
        shapes = cells.str.replace_many(NINES)
        firsts = shapes.arg_unique()
        spelt: dict[int, Spelling] = {}
        for row, cell in zip(firsts, cells.gather(firsts), strict=True):
            if cell is not None and not is_blank(cell):
                if not (found := spelling(cell)):
                    fault = "is infinite" if is_number(cell) else "is not a number"
                    raise self._fault(row, fault)
                spelt[row] = found
        if not spelt:
            return plain.clear(len(plain))
        keys = shapes.gather(list(spelt))
        index = shapes.replace_strict(keys, range(len(keys)), default=None, return_dtype=pl.UInt32)
        del shapes
        counts = np.bincount(index.drop_nulls().to_numpy())
        return self._values(cells, index, spelt, dict(zip(spelt, counts.tolist(), strict=True)))

    def _values(
        self,
        cells: pl.Series,
        index: pl.Series,
        spelt: Mapping[int, Spelling],
        counts: Mapping[int, int],
    ) -> pl.Series:
        """`spelt` and `counts` describe each shape by its first row; `index` gives each row's."""
        each = list(spelt.values())
        mark = self._mark(spelt, counts)
        scales = self._scales(spelt, counts)
        starts = pl.Series([one.start for one in each], dtype=pl.Int16).gather(index)
        lengths = pl.Series([one.length for one in each], dtype=pl.UInt16).gather(index)
        signs = pl.Series([-1 if one.negative else 1 for one in each], dtype=pl.Int8).gather(index)
        plainer = {" ": "", "'": "", ",": "", ".": "", "D": "e"} | {mark: "."}
        numerals = (
            pl.lit(cells).str.slice(pl.lit(starts), pl.lit(lengths)).str.replace_many(plainer)
        )
        if any(scales):
            numerals += pl.lit(pl.Series([f"e{n}" if n else "" for n in scales]).gather(index))
        values = pl.select(numerals.cast(pl.Float64, strict=False)).to_series() * signs
        if (lost := values.is_null() & index.is_not_null()).any():
            raise self._fault(lost.arg_true()[0], "is not a number")
        if flagged := sum(counts[row] for row, one in spelt.items() if one.flagged):
            self.account.append(
                f"A footnote mark, such as *, on {counted(flagged, 'value')} was ignored, "
                f"and the {'value' if flagged == 1 else 'values'} used."
            )
        if any(one.bracketed for one in each):
            self.account.append("Values in parentheses were read as negative.")
        return values

    def _mark(self, spelt: Mapping[int, Spelling], counts: Mapping[int, int]) -> str:
        """The column's decimal mark: as set, as its cells show, or as the rest of the file does."""
        votes = Counter[str]()
        for row, one in spelt.items():
            if len(one.marks) == 1:
                votes[one.marks] += counts[row]
        doubtful = [row for row, one in spelt.items() if one.ambiguous]
        mark = self.options.decimal or max(votes, key=lambda m: votes[m], default="")
        if doubtful and not self.options.decimal:
            mark = self._settled(mark, doubtful, spelt, counts)
        mark = mark or "."
        for row, one in spelt.items():
            if mark not in one.marks:
                raise self._fault(
                    row,
                    f"does not fit the column's decimal {_WORDS[mark]}",
                    "Write every number with the same decimal mark, or check -P decimal.",
                )
        if mark == "," and any("," in one.digits for one in spelt.values()):
            self.account.append(_COMMAS)
        group = "." if mark == "," else ","
        if any(group in one.digits for one in spelt.values()):
            self.account.append(f"{_WORDS[group].capitalize()}s were read as separating thousands.")
        return mark

    def _settled(
        self,
        mark: str,
        doubtful: list[int],
        spelt: Mapping[int, Spelling],
        counts: Mapping[int, int],
    ) -> str:
        """The decimal mark of a column that has cells such as 1,234, given that of its others."""
        first = spelt[doubtful[0]]
        sign = "," if "," in first.digits else "."
        other = "." if sign == "," else ","
        sure = [row for row, one in spelt.items() if one.marks == other]
        whole = any(one.digits.isdigit() and int(one.digits) for one in spelt.values())
        if mark:
            # One mistyped 2,5 among values such as 1.234 must not multiply them by a thousand.
            grouped = any(sign in spelt[row].digits for row in sure)
            outvoted = sum(counts[row] for row in doubtful) > sum(counts[row] for row in sure)
            if mark == sign or grouped or not outvoted:
                return mark
        elif re.fullmatch(r"\$|£|US.*", first.unit):
            return "."
        elif self.sheet.decimal in (".", ","):
            return self.sheet.decimal
        elif sign == ".":
            if self.sheet.decimal != "?":
                return "."
        elif whole and any(spelt[row].digits.endswith("0") for row in doubtful):
            # A writer that pads 1,500 with zeros would have written 987 as 987,000.
            return "."
        raise self._fault(
            doubtful[0],
            f"may have a decimal {_WORDS[sign]} or a separator of thousands",
            f"Say which with -P decimal:{_WORDS[sign]} or -P decimal:{_WORDS[other]} (thousands).",
        )

    def _scales(self, spelt: Mapping[int, Spelling], counts: Mapping[int, int]) -> list[int]:
        """Finds the one unit of the cells, and returns the power of ten in each shape's K or M."""
        units = {row: one.unit for row, one in spelt.items()}
        scales = [0] * len(units)
        endings = {unit[-1:] for unit in units.values()}
        bare = {re.sub("[KkMBT]$", "", unit) for unit in units.values()}
        money = not any(unit[-1:].isalpha() for unit in bare)
        if money and endings & set("KkM") and (len(endings) > 1 or bare != {""}):
            scales = [_SCALES.get(unit[-1:], 0) for unit in units.values()]
            units = {row: re.sub("[KkMBT]$", "", unit) for row, unit in units.items()}
            self.account.append("K, M and B were read as thousands, millions and billions.")
        tally = Counter[str]()
        for row, unit in units.items():
            tally[unit] += counts[row]
        # Spreadsheets often show a currency sign on the first row only.
        signs = [unit for unit in tally if unit and not unit[-1].isalpha() and unit not in "%‰"]
        self.units = max(signs or tally, key=lambda unit: tally[unit])
        for row, unit in units.items():
            zero = not spelt[row].digits.strip("0.,")
            if unit != self.units and (unit or not (signs or zero)):
                others = f"are in {self.units}" if self.units else "have no unit"
                raise self._fault(
                    row, f"differs from its other cells: they {others}", "Give them all one unit."
                )
        return scales

    def _check_digits(self, values: NDArray[np.float64]) -> None:
        large = np.flatnonzero(np.abs(values) >= 2**53)
        for row, cell in zip(large, self.cells.gather(large).cast(pl.String), strict=True):
            digits = re.sub(r"[-+,' ]|\.0*$", "", cell)
            whole = digits.isdecimal() and len(digits.strip("0")) > 15
            if whole and digits.lstrip("0") != str(int(abs(values[row]))):
                raise self._fault(
                    row,
                    "has more digits than can be computed with (about 15)",
                    "Subtract a constant from the column, or round it.",
                )
