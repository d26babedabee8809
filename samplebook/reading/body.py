"""Keeps the data rows under a header, and accounts for every line that it leaves out."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import NEAR_NUMBER, is_blank, is_number, kind, shown, tidy
from samplebook.reading.grid import LINE, Sheet, counted, distinct_names, rows_of
from samplebook.reading.kinds import loose_numbers
from samplebook.reading.layout import COMMENT, Layout
from samplebook.reading.options import Options
from samplebook.reading.totals import END_ROWS, TOTAL, label_of, summary_lines

_KEY = re.compile(r"(?i).*:$|(data )?(sources?|notes?|quelle|fuente|fonte) ?: |©|\(c\) |copyright ")
_PROSE = re.compile(r"(?i)\w: |:$| = |^(source|notes?|end)\b|^[^\w<>~≤≥.-]|\d rows?\b|(\S+ ){5}")
_REMARK = re.compile(r"-?\d+[.,]\d+ ")
STREAMED_ABOVE = 100_000  # In rows. Streaming saves memory, but is slow to start.


class _Body:
    """The rows that are still taken for data, and the lines left out so far, by reason."""

    def __init__(self, frame: pl.DataFrame, layout: Layout) -> None:
        self.frame = frame
        self.place = "row" if layout.separator is None else "line"
        above = {why: [row.line for row in rows] for why, rows in layout.above.items()}
        self.left_out = {why: pl.Series(lines, dtype=pl.UInt32) for why, lines in above.items()}

    def leave_out(self, why: str, which: pl.Expr) -> None:
        query = self.frame.lazy().select(which.fill_null(False))
        found = query.collect(
            engine="streaming" if self.frame.height > STREAMED_ABOVE else "in-memory"
        )
        if (mask := found.to_series()).any():
            self.left_out[why] = self.frame[LINE].filter(mask)
            self.frame = self.frame.filter(~mask)

    def account(self) -> Iterator[str]:
        for _, why in sorted((at[0], why) for why, at in self.left_out.items() if len(at)):
            verb = "was" if len(self.left_out[why]) == 1 else "were"
            yield f"{self.named(self.left_out[why]).capitalize()} {verb} left out: {why}."

    def named(self, lines: pl.Series | range) -> str:
        """Some lines in words, such as "lines 4 to 7"."""
        first, last = lines[0], lines[-1]
        if first == last:
            return f"{self.place} {first:,}"
        if last - first < len(lines):
            return f"{self.place}s {first:,} to {last:,}"
        if len(lines) <= 6:
            return f"{self.place}s {', '.join(map(str, lines[:-1]))} and {last}"
        return f"{counted(len(lines), self.place)} between {first:,} and {last:,}"


def sheet_of(frame: pl.DataFrame, layout: Layout, options: Options, form: str) -> Sheet:
    """The table in the rows from `layout.first` on, of a file that was read as `form`."""
    if unfilled := range(frame.width - 1, len(layout.names)):
        frame = frame.with_columns(pl.lit(None, pl.String).alias(str(i)) for i in unfilled)
    body = _Body(frame, layout)
    if options.lines:
        body.leave_out("outside the lines asked for", pl.col(LINE) >= options.lines.stop)
    # A column without a gap shows that no row is blank.
    if all(cells.has_nulls() for cells in frame.get_columns()[1:]):
        body.leave_out("blank", pl.all_horizontal(pl.exclude(LINE).is_null()))
    notices = [] if options.lines else _leave_out_other_rows(body, layout)
    if body.frame.is_empty():
        raise InputError("The file has column names but no rows of data.")

    names = {str(i): name for i, name in enumerate(layout.names)}
    lines, *columns = body.frame.get_columns()
    columns = [cells for cells in columns if names.get(cells.name) or cells.count()]
    blank = body.left_out.pop("blank", lines.clear())
    blank = blank.filter(blank.is_between(lines[0], lines[-1]))
    # In a single column a blank line is an empty cell, unless the whole file is double-spaced.
    double_spaced = len(blank) >= len(lines) - 1 > 2 and lines.diff().min() == 2
    if len(columns) == 1 and len(blank) and not double_spaced:
        others = pl.concat(body.left_out.values()).implode()
        kept = pl.col(LINE).is_between(lines[0], lines[-1]) & ~pl.col(LINE).is_in(others)
        lines, *columns = frame.select(LINE, columns[0].name).filter(kept)
    else:
        body.left_out["blank"] = blank
    size = f"{counted(len(lines), 'row')} of data ({body.named(range(lines[0], lines[-1] + 1))})"
    account = [f"The file was read as {form}, with {size}."]
    if len(columns) > 1 and _is_list(columns, layout, options):
        across = pl.concat_list(cells.cast(pl.String) for cells in columns).alias("0")
        lines, *columns = pl.select(lines, across).explode("0").drop_nulls()
        names = {"0": " ".join(filter(None, layout.names))}
        account.append(f"Its {len(lines):,} values were read across, as one list.")
    else:
        _check_widths(lines, columns, layout)
        if not layout.names and len(columns) > 1:
            account.append(
                "It has no header, so its columns are named by position. "
                "If they are all one sample, set the option layout: list."
            )
    final = distinct_names([names.get(cells.name, "") for cells in columns])
    named = dict(zip(final, columns, strict=True))
    units = {str(i): unit for i, unit in enumerate(layout.units)}
    units = {name: units.get(cells.name, "") for name, cells in named.items()}
    return Sheet(named, lines, units, (*account, *body.account()), (*notices,), place=body.place)


def _leave_out_other_rows(body: _Body, layout: Layout) -> list[str]:
    """Leaves out comments, further tables, notes and totals. Returns notices of what was unsure."""
    notices = []
    # A column of numbers without a gap shows that no row is a comment or a header.
    if not any(c.dtype.is_numeric() and not c.has_nulls() for c in body.frame.get_columns()[1:]):
        if body.frame["0"].dtype == pl.String:
            body.leave_out("comments or rules", _is_comment(body.frame, layout))
        header = _repeats(body.frame, layout)
        if titles := [row.cell(0) for rows in layout.above.values() for row in rows]:
            title = pl.col("0").cast(pl.String).is_in(titles) & header.shift(-1)
            body.leave_out("a repeated title", title)
        if start := _second_table(body.frame, layout):
            body.leave_out("another table", pl.col(LINE) >= start)
            notices.append(
                f"Another table starts at {body.place} {start:,}, and only the first was read. "
                "To read the other, set the options header and lines."
            )
        body.leave_out("a repeated header", header)
    if footer := _footer(body.frame, layout):
        body.leave_out("notes below the table", pl.col(LINE) >= footer)
    if summaries := summary_lines(body.frame, layout.value_columns):
        body.leave_out("totals or other summaries", pl.col(LINE).is_in(summaries))
    tail = rows_of(body.frame.tail(END_ROWS)) if layout.value_columns else []
    totals = [row for row in tail if re.fullmatch(rf"(?i)(grand )?({TOTAL})\W*", label_of(row))]
    if totals and totals == tail[-1:] and any(map(is_number, totals[0].cells)):
        notices.append(
            f"{body.place.title()} {totals[0].line:,} is labelled as a total but is not the sum of "
            "the others, so it was used as data. To leave it out, set the option lines."
        )
    return notices


def _is_comment(frame: pl.DataFrame, layout: Layout) -> pl.Expr:
    first = pl.col("0").str.strip_chars()
    comment = first.str.contains(f"^({COMMENT})$") & ~first.str.starts_with("%")
    if layout.separator != " ":
        # A lone # before cells of data, or a cell too narrow for its number, is no comment.
        comment &= ~first.str.contains("^#+$")
    texts = [key for key in frame.columns[1:10] if frame[key].dtype == pl.String]
    rule = pl.all_horizontal(pl.col(texts).str.contains(r"^[-=_+: ]{4,}$").fill_null(True))
    return comment | (rule & first.is_not_null())


def _repeats(frame: pl.DataFrame, layout: Layout) -> pl.Expr:
    """Whether a row has the header's words over the values or, if it has none, all its names."""
    names = {i: name for i, name in enumerate(layout.names) if name}
    words = [i for i in layout.value_columns if kind(names.get(i, "")) == "text"]
    keys = [i for i in (words or list(names))[:10] if frame[str(i)].dtype == pl.String]
    same = [pl.col(str(i)).str.strip_chars() == names[i] for i in keys]
    return pl.all_horizontal(same) if same and (words or len(same) > 1) else pl.lit(False)


def _second_table(frame: pl.DataFrame, layout: Layout) -> int | None:
    """The line of the first title that stands above a repeat of the header."""
    repeats = frame.select(_repeats(frame, layout).arg_true()).to_series()
    for index in repeats.filter(repeats > 1).head(END_ROWS):
        rows = rows_of(frame[max(index - 4, 0) : index])
        last = rows[-1]
        paragraphs = [row.line for above, row in pairwise(rows) if row.is_apart_from(above)]
        valueless = all(kind(last.cell(i)) in ("text", "empty") for i in layout.value_columns)
        if (valueless and layout.value_columns) or last.line in paragraphs:
            return paragraphs[-1] if paragraphs else last.line
    return None


def _footer(frame: pl.DataFrame, layout: Layout) -> int | None:
    """The line at which notes under the table start."""
    rows = rows_of(frame.tail(END_ROWS))
    wide = sum(any(row.cell(i) for row in rows) for i in range(frame.width - 1)) > 1
    start = None
    for above, row in zip(rows[-2::-1], rows[::-1], strict=False):
        cells = [row.cell(i) for i in layout.value_columns if row.cell(i)]
        values = sum(kind(cell) != "text" for cell in cells)
        # A separator within a note, as in "Source: ONS, 2020", may put a number under a column.
        keyed = bool(_KEY.match("".join(row.filled[:1])))
        label = label_of(row) if row.cell(0) not in cells else ""
        category = label and sum(label_of(other) == label for other in rows) > 1
        if (2 * values >= len(cells) > 0 and not keyed) or category:
            break
        apart, lone = row.is_apart_from(above), len(row.filled) == 1
        prose = bool(_PROSE.search(" ".join(row.filled)))
        if not layout.value_columns:
            is_note = lone and prose and (apart or wide)
        elif cells and ((NEAR_NUMBER.fullmatch(cells[0]) and not prose) or _REMARK.match(cells[0])):
            break  # A mistyped number, or one with a remark, must be refused and not dropped.
        else:
            misplaced = lone and wide and bool(cells)
            is_note = apart or keyed or misplaced or (prose and (lone or layout.separator == " "))
        if is_note:
            start = row.line
    return start


def _is_list(columns: list[pl.Series], layout: Layout, options: Options) -> bool:
    """Whether the rows are one sample with several values to a line."""
    if options.layout or len(layout.names) > 1:
        return options.layout == "list"
    first = (str(cell).strip() for cells in columns for cell in cells.head(END_ROWS).drop_nulls())
    if not all(is_number(cell) or is_blank(cell) for cell in first):
        return False
    if len(columns[0]) == 1:
        return True
    present = np.column_stack([cells.is_not_null() for cells in columns])
    if present.all() or (present[:, 1:] > present[:, :-1]).any():
        return False
    ragged = (present[1:] > present[:-1]).any() and layout.separator is not None
    if not ragged and not present[:-1].all():
        return False
    # Lines that end early may also be columns of unequal length. In one sample they all overlap.
    values = np.column_stack([loose_numbers(cells) for cells in columns])
    overlap = np.fmax.reduce(np.fmin.reduce(values)) <= np.fmin.reduce(np.fmax.reduce(values))
    few = len(values) < len(columns) or (ragged and layout.separator == " ")
    return bool(overlap or few or (np.diff(values[present]) >= 0).all())


def _check_widths(lines: pl.Series, columns: list[pl.Series], layout: Layout) -> None:
    """Refuses rows whose cells may stand under the wrong names."""
    width = len(layout.names) or layout.width
    for cells in columns if layout.separator is not None else ():
        if int(cells.name) >= width:
            extra = cells.drop_nulls().head(1000).cast(pl.String)
            # A remark after a number cannot come from a cell that was split.
            if width - 1 not in layout.value_columns or any(is_number(tidy(c)) for c in extra):
                raise InputError(
                    f"Line {lines.filter(cells.is_not_null())[0]} has more cells than the {width} "
                    f"of {'the header' if layout.names else 'most lines'}, such as "
                    f"{shown(extra[0])}. Put quotes around cells that hold the separator, name "
                    "every column, or set -P separator, -P header or -P layout:list."
                )
        elif int(cells.name) == width - 1 > 0 and layout.separator == " " and not layout.aligned:
            for line in lines.filter(cells.is_null()):
                raise InputError(
                    f"Line {line} has fewer than {width} cells, and spaces do not show which is "
                    "missing. Write NA in its place, or set -P layout:list if all are one sample."
                )
