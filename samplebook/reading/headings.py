"""Tells a table's headings and units from its data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from samplebook.reading.cells import (
    NEAR_NUMBER,
    UNIT,
    Kind,
    folded,
    is_blank,
    is_number,
    kind,
)
from samplebook.reading.grid import Row, commonest
from samplebook.reading.options import Options

HEAD = 300
BRACKETED = re.compile(r"(?:in )?[(\[](.*)[)\]]|in (.*)")
_NO_RESULT = re.compile(
    r"(?i)abs(ent)?|dn[fs]|ds?q|tb[acd]|pending|refused|unknown|sick|ill|excused|skipped|failed"
    r"|withdr[ae]wn?|void|invalid|bdl|trace|not \w+|no (data|result|answer|show)"
)
_MISTYPED = re.compile(r"[<>~≤≥] ?[\d.,]+|(?=.*\d)[\dlIOo]*[.,][\dlIOo.,]+")
_LABEL_NAME = re.compile(r"(?i)name|subject|student|participant|patient|sample|item|id|group")
_YEAR = re.compile(r"(19|20)\d\d")
_CODE = re.compile(r"(19|20)\d\d|0\d+")  # A year, or digits that no measurement starts with.


class Finder:
    """Tells headings from data by the columns in which most rows hold values."""

    def __init__(self, rows: Sequence[Row], options: Options, separator: str | None) -> None:
        self.rows = rows
        self.options = options
        self.separator = separator
        self.wanted = {folded(name) for name in options.wanted}
        after = max(options.header or 0, options.lines.start - 1 if options.lines else 0)
        later = [row for row in rows if row.line > after] or rows
        bulk = [row for row in later if any(map(self._is_value, row.cells))]
        # A few numbers among many words are labels, or a title.
        if 10 * len(bulk) < len(later) - 50 and not any(map(self._has_gaps, later[-5:])):
            bulk = []
        self.width = commonest(len(row.cells) for row in bulk or later)
        bulk = [row for row in bulk if 2 * len(row.cells) > self.width]
        columns = [Counter(kind(row.cell(i)) for row in bulk) for i in range(self.width)]
        self.valued = [
            i for i, kinds in enumerate(columns) if _values(kinds) >= max(kinds["text"], 1)
        ]
        self.plain = {i for i in self.valued if columns[i]["number"] > columns[i]["measure"]}
        self.used = sum(any(row.cell(i) for row in bulk or later) for i in range(self.width))
        self.labels = Counter(label for row in later for label in self._labels(row))

    def _is_value(self, cell: str) -> bool:
        return kind(cell) in ("number", "measure", "date") and cell not in self.options.missing

    @staticmethod
    def _has_gaps(row: Row) -> bool:
        return any(map(is_blank, row.cells))

    def _labels(self, row: Row) -> list[tuple[int, str]]:
        return [(i, cell) for i, cell in enumerate(row.cells) if cell and i not in self.valued]

    def _words(self, row: Row) -> list[str]:
        """The text where values belong. Over plain numbers, "5 mg" is a name."""
        return [
            cell
            for i in self.valued
            if kind(cell := row.cell(i)) == "text" or (kind(cell) == "measure" and i in self.plain)
            if cell not in self.options.missing
        ]

    def _is_data(self, row: Row) -> bool:
        words = len(self._words(row))
        values = sum(self._is_value(row.cell(i)) for i in self.valued)
        return values > 0 and (not words or values > words) and 2 * len(row.cells) > self.width

    def _is_heading(self, row: Row) -> bool:
        """Whether a row has words over the values, and spans the table as a title does not."""
        if self.separator == " " and len(row.cells) > self.width + 1:
            return False
        spans = len(row.filled) >= min(2, len(self.valued)) and 3 * len(row.filled) >= self.used
        lone = len(row.filled) == 1 < self.used and row.cell(0)
        return bool(self._words(row)) and spans and not lone and not self._is_data(row)

    def _recurs(self, row: Row) -> bool:
        """Whether a row's labels are those of several data rows."""
        labels = self._labels(row)
        twins = sum(other.cells == row.cells for other in self.rows)
        return bool(labels) and all(self.labels[label] > twins for label in labels)

    def is_units(self, row: Row) -> bool:
        cells = [row.cell(i) for i in self.valued if row.cell(i)]
        units = sum(bool(UNIT.fullmatch(c) or BRACKETED.fullmatch(c)) for c in cells)
        dashes = sum(map(is_blank, cells))
        # Beside the name of a label column, a lone "days" is a name too.
        named = any(not is_blank(label) for _, label in self._labels(row))
        if units and named and len(cells) == 1:
            return bool(BRACKETED.fullmatch(cells[0]))
        if units:
            return 2 * (units + dashes) >= len(cells)
        # Names cover the labels too; unknown units leave those cells blank.
        partial = len(self.valued) < self.used and not self._labels(row)
        return partial and bool(self._words(row)) and not any(map(NEAR_NUMBER.fullmatch, cells))

    def header_and_start(self) -> tuple[Row | None, int]:
        """The row of names, and the line of the first data row."""
        rows, lines, given = self.rows, self.options.lines, self.options.header
        if given is not None:
            later = [row for row in rows if row.line > given]
            if lines or not later:
                return None, max(lines.start if lines else 0, given + 1)
            return None, self._past_units(given + 1) if given else later[0].line
        header, first = self._by_values() if self.valued else self._by_width()
        if lines and (header is None or header.line >= lines.start):
            header = next((row for row in reversed(rows) if row.line < lines.start), None)
            header = header if header and 2 * len(header.filled) >= self.used else None
            header = None if header and self._is_data(header) else header
        return header, lines.start if lines else first

    def _by_width(self) -> tuple[Row | None, int]:
        """In a table of labels, the first full row names the columns unless it recurs."""
        rows = self.rows
        fill = commonest(len(row.filled) for row in rows)
        index = next(i for i, row in enumerate(rows) if len(row.filled) >= fill - (fill > 2))
        if fill == 1 and len(rows) > 3 and rows[1].line > rows[0].line + 1 == rows[2].line - 2:
            index = 1
        row = rows[index]
        repeats = len(row.filled) == 1 and self.labels[self._labels(row)[0]] > 1
        return (None, row.line) if repeats or self._recurs(row) else (row, row.line + 1)

    def _by_values(self) -> tuple[Row | None, int]:
        rows = self.rows
        start = self._start()
        top = start
        while top and not self._is_heading(rows[top - 1]) and start - top < HEAD:
            top -= 1
        if self._names_are_numbers(start, top):
            return rows[start], self._past_units(rows[start].line + 1)
        if not top:
            while start and self._is_gap(rows[start - 1]):
                start -= 1
            lone = start and len(rows[start - 1].filled) == 1 and not rows[start - 1].cell(0)
            return rows[start - 1] if lone else None, rows[start].line
        block = [rows[top - 1]]
        for row in reversed(rows[: top - 1]):
            if row.last_line < block[0].line - 1 or not self._is_heading(row):
                break
            block.insert(0, row)
        while len(block) > 1 and self._is_spoilt(block[-1]):
            block.pop()
        header = self._best(block)
        if self.used == 1 and _MISTYPED.fullmatch(header.filled[0]):
            return None, header.line
        # Under the names, a lone word where a value belongs is an odd cell, not a heading.
        odd = (row for row in block if row.line > header.line and self._is_odd(row))
        return header, self._past_units(next((row.line for row in odd), block[-1].line + 1))

    def _past_units(self, line: int) -> int:
        """The first line from this one that holds data, not units or the name of an index."""
        for row in self.rows:
            if row.line >= line:
                index = row.filled == [row.cell(0)] and row.cell(0).lower() in ("date", "datetime")
                if self._is_data(row) or not (self.is_units(row) or self.is_dashes(row) or index):
                    return row.line
                return next((other.line for other in self.rows if other.line > row.line), line)
        return line

    def _start(self) -> int:
        """The index of the first data row, past any "key, value" lines above the header."""
        rows = self.rows
        data = [i for i, row in enumerate(rows) if self._is_data(row)]
        if not data:
            return min(1, len(rows) - 1)
        start = data[0]
        for i, row in enumerate(rows[: (data[-1] + data[0]) // 2 + 1]):
            if i in data and not self._is_setting(row):
                break
            if i > start and self._is_heading(row) and not self._is_spoilt(row):
                apart = rows[i - 1].last_line < row.line - 1 or rows[i - 1].cell(0).endswith(":")
                headed = any(
                    other.cells == row.cells or self.wanted & set(map(folded, other.filled))
                    for other in rows[:i]
                    if self._is_heading(other)
                )
                if (apart or self.used > 2) and not headed:
                    start = next(j for j in data if j > i)
        return start

    def _is_setting(self, row: Row) -> bool:
        cells = row.filled
        short = len(cells) <= max(2, self.used // 2) or cells[0].endswith(":")
        return short and kind(cells[0]) == "text" and not self._recurs(row)

    def _is_gap(self, row: Row) -> bool:
        """Whether a row is data with every value missing."""
        marked = any(row.cell(i) for i in self.valued)
        return not self._words(row) and (marked or self._recurs(row))

    def is_dashes(self, row: Row) -> bool:
        """Whether a row under the header says that no column has units."""
        dashes = all(re.fullmatch(r"[-–—]", cell) for cell in row.filled)
        elsewhere = any(row.filled[0] in other.cells for other in self.rows if other is not row)
        return dashes and (len(self.valued) < self.used or not elsewhere)

    def _is_spoilt(self, row: Row) -> bool:
        """Whether a row with words among its values is nonetheless one of the data."""
        words = self._words(row)
        mixed = any(kind(row.cell(i)) == "number" for i in self.valued) and not self._years(row)
        near = len(words) == 1 and NEAR_NUMBER.fullmatch(words[0]) and "=" not in words[0]
        excuse = len(words) == 1 and _NO_RESULT.fullmatch(words[0])
        return bool(mixed or near or excuse or self._recurs(row)) and not self.is_units(row)

    def _is_odd(self, row: Row) -> bool:
        return len(set(self._words(row))) == 1 and not self.is_units(row) and not _is_wordy(row)

    def _best(self, block: Sequence[Row]) -> Row:
        """Of several headings, the fullest with distinct, short names; the lowest if tied."""
        most = max(len(set(row.filled)) for row in block)
        return max(
            block,
            key=lambda row: (
                len(self.wanted & set(map(folded, row.filled))),
                len(set(row.filled)) >= 0.8 * most,
                -abs(len(row.filled) - self.used),
                row is block[0] or not self.is_units(row),
                not _is_wordy(row),
                self.used < 3 or len("".join(row.cells)) < 2 * len("".join(block[0].cells)),
                row.line,
            ),
        )

    def _years(self, row: Row) -> bool:
        return all(_YEAR.fullmatch(cell) for cell in row.filled if kind(cell) == "number")

    def _names_are_numbers(self, start: int, top: int) -> bool:
        """Whether the first row of values is a header: years, dates, or pandas' 0, 1, 2."""
        row, below = self.rows[start], self.rows[start + 1 :]
        heading = self.rows[top - 1] if top else None
        full = heading is not None and 2 * len(self._words(heading)) > len(self.valued)
        if not below or (heading and full and heading.last_line >= row.line - 1 - (start - top)):
            return False
        cells = {i: row.cell(i) for i in self.valued if row.cell(i)}
        asked = any(folded(cell) in self.wanted and len(cell) > 2 for cell in cells.values())
        if asked or (self._words(row) and not full):
            return True

        def stands_out(i: int) -> bool:
            others = [other.cell(i) for other in below if not is_blank(other.cell(i))]
            if kind(cells[i]) == "date":
                return not any(kind(cell) == "date" for cell in others)
            return 2 * sum(bool(_CODE.fullmatch(cell)) for cell in others) < max(len(others), 1)

        if all(_CODE.fullmatch(cell) or kind(cell) == "date" for cell in cells.values()):
            return self.used > 1 and 2 * sum(map(stands_out, cells)) > len(cells)
        numbers = [int(cell) for cell in cells.values() if re.fullmatch(r"[0-9]{1,5}", cell)]
        counts = len(numbers) == len(cells) and all(b == a + 1 for a, b in pairwise(numbers))
        corner = not row.cell(0) and all(other.cell(0) for other in below)
        fractions = all("." in other.cell(i) for other in below[:5] for i in cells)
        # Doses or ages, rising over columns of fractions and beside the name of a label column.
        levels = len(numbers) == len(cells) > 1 and all(a < b for a, b in pairwise(numbers))
        pointed = [re.search("[.,]", other.cell(i)) for other in below for i in cells]
        plain = len(below) > 2 and 5 * sum(map(bool, pointed)) > 4 * len(pointed)
        levels &= (
            plain
            or (counts and numbers[:3] == [1, 2, 3])
            or bool(_LABEL_NAME.fullmatch(row.cell(0)))
        )
        if levels and not full and self._labels(row) and not self._recurs(row):
            return True
        return (
            counts and not full and (corner or (fractions and numbers[0] <= 1 and len(numbers) > 1))
        )

    def commented_header(self, above: Sequence[Row]) -> Row | None:
        """Names in the comment just above the data, as numpy.savetxt writes them."""
        if not above or not above[-1].cell(0).startswith("#"):
            return None
        line, cells = above[-1]
        name = cells[0] if re.match(r"#( of |$)", cells[0]) else cells[0].lstrip("# ")
        names = cells[1:] if self.separator == " " and cells[0] == "#" else [name, *cells[1:]]
        fits = len(names) == self.width and ":" not in name and not any(map(is_number, names))
        return Row(line, names) if fits and (self.width > 1 or len(name) < 25) else None

    def has_row_names(self, names: Sequence[str], data: Sequence[Row], quoted: bool) -> bool:
        """Whether the header is one cell short because rows start with names, as R writes them."""
        if not names or {len(row.cells) for row in data} != {len(names) + 1}:
            return False
        firsts = [row.cell(0) for row in data]
        if len(set(firsts)) < len(firsts) or not any(row.cells[-1] for row in data):
            return False
        if all(re.fullmatch(r"[0-9]{1,15}", cell) for cell in firsts):
            named = all(int(a) < int(b) for a, b in pairwise(firsts))
        else:
            named = 0 not in self.valued
        # An unquoted 1,5 or 1,500 makes the same shape, but R puts its names in quotes.
        split = (
            all(re.fullmatch(r"-?\d+,\d+", ",".join(row.cells[i : i + 2])) for row in data)
            for i in range(1, len(names))
        )
        return named and (self.separator != "," or quoted or not any(split))


def _values(kinds: Counter[Kind]) -> int:
    return kinds["number"] + kinds["measure"] + kinds["date"]


def _is_wordy(row: Row) -> bool:
    return any(len(cell) > 40 or cell.startswith("{") for cell in row.cells)
