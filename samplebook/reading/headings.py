"""Tells a table's headings and units from its data, by the kinds of cell in each column.

Columns of numbers or dates are "value columns". A heading has words where the data have values.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from samplebook.reading.cells import BOUND, NEAR_NUMBER, UNIT, Kind, folded, is_blank, kind
from samplebook.reading.grid import Row, commonest
from samplebook.reading.kinds import holds_labels
from samplebook.reading.options import Options

BRACKETED = re.compile(r"(?:in )?[(\[](.*)[)\]]|in (.*)")
_VALUE_KINDS: tuple[Kind, ...] = ("number", "measure", "date")
_YEAR_OR_CODE = re.compile(r"(19|20)\d\d|0\d+")
# Nothing else tells these from a column's name when they stand in the first row.
_NO_RESULT = re.compile(r"(?i)abs(ent)?|dn[fs]|ds?q|tb[acd]|pending|refused|sick|failed|not \w+")
_MISTYPED = re.compile(r"[<>~≤≥] ?[\d.,]+|(?=.*\d)[\dlIOo]*[.,][\dlIOo.,]+")
_FEWEST_TABLE_ROWS = 5  # Fewer "key, value" lines under a heading are not a table of their own.


class Headings:
    """Judges a file's first rows, which are neither blank nor comments."""

    def __init__(self, rows: Sequence[Row], options: Options, separator: str | None) -> None:
        self.missing, self.separator = options.missing, separator
        self.wanted = {folded(name) for name in options.wanted}
        after = max(options.header or 0, options.lines.start - 1 if options.lines else 0)
        later = self._before_second_header([row for row in rows if row.line > after] or rows)
        self.rows = [row for row in rows if row.line <= later[-1].line]
        bulk = [row for row in later if any(map(self._is_value, row.cells))]
        # A few numbers among many words are labels, or a title.
        gaps = any(is_blank(cell) for row in later[-5:] for cell in row.cells)
        if 10 * len(bulk) < len(later) - 50 and not gaps:
            bulk = []
        self.width = commonest(len(row.cells) for row in bulk or later)
        bulk = [row for row in bulk if 2 * len(row.cells) > self.width]
        self.value_columns: list[int] = []
        self.unitless: set[int] = set()
        for i in range(self.width):
            cells = [row.cell(i) for row in bulk]
            kinds = Counter(map(kind, cells))
            mostly_values = sum(kinds[k] for k in _VALUE_KINDS) >= max(kinds["text"], 1)
            if mostly_values and not (kinds["text"] > 1 and holds_labels(cells[1:])):
                self.value_columns.append(i)
            if kinds["number"] > kinds["measure"]:
                self.unitless.add(i)
        self.label_columns = sorted(set(range(self.width)) - set(self.value_columns))
        self.used = sum(any(row.cell(i) for row in bulk or later) for i in range(self.width))
        self.label_counts = Counter(label for row in later for label in self._labels(row))

    def _before_second_header(self, rows: Sequence[Row]) -> Sequence[Row]:
        """The rows above a second header, whose table may have other kinds of cell."""
        headers: dict[str, int] = {}  # Rows of words above a row of values, by their last word.
        valued = [any(map(self._is_value, row.cells)) for row in rows]
        for i, row in enumerate(rows[:-1]):
            if valued[i + 1] and not valued[i] and kind(name := row.filled[-1]) == "text":
                first = headers.setdefault(name, i)
                if sum(valued[first:i]) > 2 and len(row.filled) == len(rows[first].filled) > 1:
                    return rows[:i]
        return rows

    def _is_value(self, cell: str) -> bool:
        return kind(cell) in _VALUE_KINDS and cell not in self.missing

    def _labels(self, row: Row) -> list[tuple[int, str]]:
        return [(i, row.cell(i)) for i in self.label_columns if row.cell(i)]

    def _words(self, row: Row) -> list[str]:
        """The text where values belong. Over plain numbers, "5 mg" is a name."""
        cells = {i: row.cell(i) for i in self.value_columns if row.cell(i) not in self.missing}
        # At the top of a file, a long marker such as "unknown" is a name too.
        top = row is self.rows[0]
        return [
            cell
            for i, cell in cells.items()
            if kind(cell) == "text"
            or (kind(cell) == "measure" and i in self.unitless)
            or (top and kind(cell) == "missing" and re.match(r"[A-Za-z ]{7}", cell))
        ]

    def is_data(self, row: Row) -> bool:
        words = len(self._words(row))
        values = sum(self._is_value(row.cell(i)) for i in self.value_columns)
        return values > words and 2 * len(row.cells) > self.width

    def _is_heading(self, row: Row) -> bool:
        """Whether a row has words over the values, and spans the table as a title does not."""
        if self.separator == " " and abs(len(row.cells) - self.width) > 1:
            return False
        filled = len(row.filled)
        spans = filled >= min(2, len(self.value_columns)) and 3 * filled >= self.used
        title = filled == 1 < self.used and row.cell(0)
        return bool(self._words(row)) and spans and not title

    def _has_common_labels(self, row: Row) -> bool:
        """Whether a row's labels are those of data rows too, not only of copies of itself."""
        labels = self._labels(row)
        copies = sum(other.cells == row.cells for other in self.rows)
        return bool(labels) and all(self.label_counts[label] > copies for label in labels)

    def _is_faulty_data(self, row: Row) -> bool:
        """Whether a row with words among its values is nonetheless one of the data."""
        cells = [row.cell(i) for i in self.value_columns]
        numbers = any(kind(c) == "number" and not _YEAR_OR_CODE.fullmatch(c) for c in cells)
        [word, *others] = self._words(row) or [""]
        result = any(pattern.fullmatch(word) for pattern in (NEAR_NUMBER, BOUND, _NO_RESULT))
        # Among values with units, a word that comes again is a level, such as "placebo".
        level = not self.unitless and sum(word in other.cells for other in self.rows) > 2
        odd = (result or level) and not others and "=" not in word
        return (numbers or odd or self._has_common_labels(row)) and not self.is_units(row)

    def _is_address(self, row: Row) -> bool:
        """Whether a row has a postcode: a long whole number, which the data have nothing like."""
        code = re.search(r"(?<![\w.-])(?!(19|20)\d\d\b)\d{4,}(?![\w.])", " ".join(row.cells))
        if not code or sum(map(self._is_value, row.cells)) > max(1, len(self._words(row))):
            return False
        after = self.rows[self.rows.index(row) + 1 :]
        if after and after[0].is_apart_from(row) and not self.is_data(row):
            return True
        below = " ".join(cell for other in after[-10:] for cell in other.cells)
        unlike = not re.search(rf"(?<![\d.])\d{{{len(code[0]) - 1}}}", below)
        return unlike and code[0] in row.cells and row is not self.rows[0]

    def is_units(self, row: Row) -> bool:
        """Whether a row gives units, or only dashes to say that there are none."""
        if all(re.fullmatch(r"[-–—]", cell) for cell in row.filled):
            elsewhere = any(row.filled[0] in other.cells for other in self.rows if other is not row)
            return len(self.value_columns) < self.used or not elsewhere
        cells = [row.cell(i) for i in self.value_columns if row.cell(i)]
        units = sum(bool(UNIT.fullmatch(cell) or BRACKETED.fullmatch(cell)) for cell in cells)
        # Beside the name of a label column, a lone "days" is a name too.
        if len(cells) == 1 and any(not is_blank(label) for _, label in self._labels(row)):
            return bool(BRACKETED.fullmatch(cells[0]))
        if units:
            return 2 * (units + sum(map(is_blank, cells))) >= min(len(cells), len(set(cells)) + 1)
        # Names cover the label columns too. Units that we do not know leave those blank.
        partial = len(self.value_columns) < self.used and not self._labels(row)
        return partial and bool(self._words(row)) and not any(map(NEAR_NUMBER.fullmatch, cells))

    def past_units(self, line: int) -> int:
        """The first line from this one that holds data, not units or pandas' name of an index."""
        first, *others = [row for row in self.rows if row.line >= line] or [Row(line, ["0"])]
        index = first.filled == first.cells[:1] and first.cell(0).lower() in ("date", "datetime")
        skip = others and not self.is_data(first) and (self.is_units(first) or index)
        return others[0].line if skip else first.line

    def find(self) -> tuple[Row | None, int]:
        """The row of names, if there is one, and the line of the first data row."""
        if not self.value_columns:
            return self._find_among_labels()
        rows, start = self.rows, self._first_data_row()
        block = self._headings_above(start)
        near = bool(block) and rows[start].line - block[-1].line <= start - rows.index(block[-1])
        named = bool(block) and 2 * len(self._words(block[-1])) > len(self.value_columns)
        if not (near and named) and self._has_numbers_as_names(start, under_names=named):
            return rows[start], self.past_units(rows[start].line + 1)
        if not block:
            while start and self._is_partial_data(rows[start - 1]):
                start -= 1
            lone = start and len(rows[start - 1].filled) == 1 and not rows[start - 1].cell(0)
            return rows[start - 1] if lone else None, rows[start].line
        while len(block) > 1 and self._is_faulty_data(block[-1]):
            block.pop()
        header = max(block, key=lambda row: self._rank(row, block))
        if self.used == 1 and _MISTYPED.fullmatch(header.filled[0]):
            return None, header.line
        for row in block[block.index(header) + 1 :]:
            # Under the names, a lone word where a value belongs is a faulty cell, not a heading.
            lone = len(set(self._words(row))) == 1 and not _is_wordy(row)
            if (lone or self.is_data(row)) and not self.is_units(row):
                return header, row.line
        return header, self.past_units(block[-1].line + 1)

    def _headings_above(self, start: int) -> list[Row]:
        """The nearest headings that stand together above a row, unless prose comes between."""
        block: list[Row] = []
        for row, below in reversed(list(pairwise(self.rows[: start + 1]))):
            apart, heading = below.is_apart_from(row), self._is_heading(row)
            if self._is_address(row) or (block and (apart or not heading)):
                break
            if heading:
                block.insert(0, row)
            elif self.is_data(row) or (apart and self._words(row) and not self.is_units(row)):
                break
        return block

    def _find_among_labels(self) -> tuple[Row | None, int]:
        """In a table of labels, the first full row names the columns unless it comes again."""
        rows = self.rows
        usual = commonest(len(row.filled) for row in rows)
        row = next(row for row in rows if len(row.filled) >= (usual - 1 if usual > 2 else usual))
        if usual == 1 and len(rows) > 3 and rows[1].line == row.line + 2 == rows[2].line - 1:
            row = rows[1]  # The first line is a title.
        repeats = len(row.filled) == 1 and any(self.label_counts[x] > 1 for x in self._labels(row))
        return (None, row.line) if repeats or self._has_common_labels(row) else (row, row.line + 1)

    def _is_partial_data(self, row: Row) -> bool:
        """Whether a row above the first full one is data too, with values missing."""
        marked = any(row.cell(i) for i in self.value_columns) or self._has_common_labels(row)
        return marked and not self._words(row) and not self._is_address(row)

    def _first_data_row(self) -> int:
        """Its index, past lines above the table that hold numbers: settings and addresses."""
        rows = self.rows
        data = [i for i, row in enumerate(rows) if self.is_data(row)]
        if not data:
            return min(1, len(rows) - 1)
        start = data[0]
        doubtful: list[Row] = []
        for i, row in enumerate(rows[: (data[0] + data[-1]) // 2 + 2]):
            if doubtful and i <= data[-1] and self._starts_table(i, doubtful):
                start, doubtful = next(j for j in data if j >= i), []
            if i in data:
                short = len(row.filled) <= max(2, self.used // 2) or row.filled[0].endswith(":")
                keyed = any(kind(cell) == "text" for cell in row.filled) or i == data[0] > 1
                setting = short and keyed and not self._has_common_labels(row)
                if not (setting or self._words(row) or self._is_address(row)):
                    break
                doubtful.append(row)
        return start

    def _starts_table(self, index: int, doubtful: Sequence[Row]) -> bool:
        """Whether the table starts at this row, so that the `doubtful` rows above are not data."""
        row, above = self.rows[index], self.rows[:index]
        apart = row.is_apart_from(above[-1]) or above[-1].cell(0).endswith(":")
        if self.is_data(row):
            starts = apart and index > 2 and all(map(self._is_address, doubtful))
        elif self._is_heading(row) and not self._is_faulty_data(row):
            few = len(doubtful) < _FEWEST_TABLE_ROWS or doubtful[0] is above[0]
            unlike = all(self._words(other) or self._is_address(other) for other in doubtful)
            starts = (apart and few) or unlike or self.used > 2
        else:
            return False
        earlier = (other for other in above if self._is_heading(other) and not self.is_data(other))
        return starts and not any(o.cells == row.cells or self._wanted_in(o) for o in earlier)

    def _wanted_in(self, row: Row) -> int:
        return len(self.wanted & set(map(folded, row.filled))) if self.wanted else 0

    def _rank(self, row: Row, block: Sequence[Row]) -> tuple[int, ...]:
        """Of several headings, the names are the fullest with distinct, short cells."""
        distinct = len(set(row.filled)) >= 0.8 * max(len(set(other.filled)) for other in block)
        not_units = row is block[0] or not self.is_units(row)
        short = self.used < 3 or len("".join(row.cells)) < 2 * len("".join(block[0].cells))
        fullness = -abs(len(row.filled) - self.used)
        brief = not _is_wordy(row)
        return self._wanted_in(row), distinct, fullness, not_units, brief, short, row.line

    def _has_numbers_as_names(self, index: int, under_names: bool) -> bool:
        """Whether the first row of values is a header, being unlike the rows below it."""
        row, below = self.rows[index], self.rows[index + 1 :]
        names = {i: row.cell(i) for i in self.value_columns if row.cell(i)}
        if not below or not names:
            return False
        asked = any(len(name) > 2 and folded(name) in self.wanted for name in names.values())
        if asked or (self._words(row) and not under_names):
            return True
        values = [other.cell(i) for other in below for i in names if not is_blank(other.cell(i))]
        if all(map(_is_date_or_code, names.values())):
            return self.used > 1 and 2 * sum(map(_is_date_or_code, values)) < max(len(values), 1)
        # What remains are rising whole numbers: doses, ages, or pandas' 0, 1, 2.
        levels = [int(name) for name in names.values() if re.fullmatch(r"[0-9]{1,5}", name)]
        if under_names or len(levels) < len(names) or levels != sorted(set(levels)):
            return False
        counting = levels[-1] - levels[0] == len(levels) - 1
        if counting and not row.cell(0) and all(other.cell(0) for other in below):
            return True
        decimals = sum(bool(re.search("[.,]", value)) for value in values) > 0.8 * len(values)
        if not self._labels(row) or self._has_common_labels(row):
            return counting and decimals and levels[0] <= 1 < len(levels)
        step = math.gcd(*levels)
        rounded = step >= 5 and any(v.isdecimal() and int(v[:15]) % step for v in values)
        regular = len(levels) > 2 and (rounded or (counting and levels[0] <= 1))
        return regular or (decimals and len(levels) > 1 and len(below) > 2)


def _is_date_or_code(cell: str) -> bool:
    return bool(_YEAR_OR_CODE.fullmatch(cell)) or kind(cell) == "date"


def _is_wordy(row: Row) -> bool:
    """Whether a row holds a survey's questions or import codes, rather than names."""
    return any(len(cell) > 40 or cell.startswith("{") for cell in row.cells)
