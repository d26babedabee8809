"""Keeps the data rows under a header, and accounts for every line that it leaves out."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import NEAR_NUMBER, is_blank, is_number, kind, shown, tidy
from samplebook.reading.grid import LINE, Sheet, counted, distinct_names, rows_of
from samplebook.reading.layout import REMARK, Layout
from samplebook.reading.numbers import loose_numbers
from samplebook.reading.options import Options
from samplebook.reading.totals import ENDS, recurs, totals

_CREDIT = re.compile(r"(?i)(data )?(sources?|notes?|quelle|fuente|fonte) ?: |©|\(c\) |copyright ")
_PROSE = re.compile(
    r"(?i)\w: |:$| = |^(source|notes?|end|total)\b|^[^\w<>~≤≥.-]|\d rows?\b|(\S+ ){5}"
)


def sheet_of(frame: pl.DataFrame, layout: Layout, options: Options, form: str, place: str) -> Sheet:
    """The table in the rows from `layout.first` on, of a file that was read as `form`."""
    skipped = {why: pl.Series(lines, dtype=pl.UInt32) for why, lines in layout.skipped.items()}

    def leave_out(why: str, which: pl.Expr) -> None:
        nonlocal frame
        mask = frame.lazy().select(which.fill_null(False)).collect(engine="streaming").to_series()
        if mask.any():
            skipped[why] = pl.concat(
                [skipped.get(why, frame[LINE].clear()), frame[LINE].filter(mask)]
            )
            frame = frame.filter(~mask)

    if unfilled := range(frame.width - 1, len(layout.names)):
        frame = frame.with_columns(pl.lit(None, pl.String).alias(str(i)) for i in unfilled)
    if options.lines:
        leave_out("outside the lines asked for", pl.col(LINE) >= options.lines.stop)
    # A column of numbers without a gap shows that no row is blank, a comment or a header.
    if not any(cells.dtype.is_numeric() and not cells.has_nulls() for cells in frame.drop(LINE)):
        leave_out("blank", pl.all_horizontal(pl.exclude(LINE).is_null()))
        if not options.lines and frame["0"].dtype == pl.String:
            leave_out("comments or rules", _remarks(frame, layout))
            leave_out("a repeated header", _headers(frame, layout))
    if not options.lines and frame.height:
        if footer := _footer(frame, layout):
            leave_out("notes below the table", pl.col(LINE) >= footer)
        for _ in range(3):
            if frame.height < 3 or (found := totals(frame, layout)) is None:
                break
            leave_out("totals or other summaries", found)
    if frame.is_empty():
        raise InputError("The file has column names but no rows of data.")

    lines = frame[LINE]
    account = [f"The file was read as {form}, with {counted(frame.height, 'row')} of data"]
    account[0] += f" ({_span(lines[0], lines[-1], place)})."
    keys = [key for key in frame.columns if key != LINE]
    names = dict(zip(keys, layout.names, strict=False))
    used = [key for key in keys if names.get(key) or frame[key].null_count() < frame.height]
    if len(used) > 1 and _is_list(frame[used], layout, options):
        cells = frame.select(LINE, pl.concat_list(pl.col(used).cast(pl.String)).alias("0"))
        frame = cells.explode("0").drop_nulls()
        lines, used, names = frame[LINE], ["0"], {"0": " ".join(filter(None, layout.names))}
        account.append(f"Its {frame.height:,} values were read across, as one list.")
    else:
        _check_widths(frame, layout, used)
        if not layout.names and len(used) > 1:
            account.append(
                "It has no header, so its columns are named by position. "
                "If they are all one sample, set the option layout: list."
            )
    if "blank" in skipped:
        skipped["blank"] = skipped["blank"].filter(skipped["blank"].is_between(lines[0], lines[-1]))
    reasons = sorted((at[0], why) for why, at in skipped.items() if len(at))
    account += [_left_out(skipped[why], why, place) for _, why in reasons]
    final = dict(zip(used, distinct_names([names.get(key, "") for key in used]), strict=True))
    units = dict(zip(keys, layout.units, strict=False))
    return Sheet(
        columns={name: frame[key] for key, name in final.items()},
        lines=lines,
        units={name: units.get(key, "") for key, name in final.items()},
        account=tuple(account),
        place=place,
    )


def _span(first: int, last: int, place: str) -> str:
    return f"{place} {first:,}" if first == last else f"{place}s {first:,} to {last:,}"


def _left_out(lines: pl.Series, why: str, place: str) -> str:
    lines = lines.sort()
    if lines[-1] - lines[0] < len(lines):
        which = _span(lines[0], lines[-1], place).capitalize()
    elif len(lines) <= 6:
        which = f"{place.capitalize()}s {', '.join(map(str, lines[:-1]))} and {lines[-1]}"
    else:
        which = f"{counted(len(lines), place)} between {lines[0]:,} and {lines[-1]:,}"
    return f"{which} {'was' if len(lines) == 1 else 'were'} left out: {why}."


def _remarks(frame: pl.DataFrame, layout: Layout) -> pl.Expr:
    first = pl.col("0").str.strip_chars()
    remark = first.str.contains(f"^({REMARK})$") & ~first.str.starts_with("%")
    # A lone # before cells of data, or a cell too narrow for its number, is no comment.
    marks = first.str.contains("^#+$") & pl.lit(layout.separator != " ")
    rule = pl.all_horizontal(pl.col(pl.String).str.contains(r"^[-=_+: ]{4,}$").fill_null(True))
    return (remark & ~marks) | (rule & first.is_not_null())


def _headers(frame: pl.DataFrame, layout: Layout) -> pl.Expr:
    same = [
        pl.col(str(i)).str.strip_chars() == name
        for i, name in enumerate(layout.names)
        if name and frame[str(i)].dtype == pl.String
    ]
    words = any(kind(layout.names[i]) == "text" for i in layout.valued if i < len(layout.names))
    return pl.all_horizontal(same) if same and (words or len(same) > 1) else pl.lit(False)


def _footer(frame: pl.DataFrame, layout: Layout) -> int | None:
    """The line at which notes under the table start."""
    rows = rows_of(frame.tail(ENDS))
    wide = sum(any(row.cell(i) for row in rows) for i in range(frame.width - 1)) > 1
    start = None
    for index in range(len(rows) - 1, 0, -1):
        row = rows[index]
        if not row.filled:
            continue
        cells = [row.cell(i) for i in layout.valued if row.cell(i)]
        values = sum(kind(cell) != "text" for cell in cells)
        text = " ".join(row.filled)
        # A separator within a note, as in "Source: ONS, 2020", may put a number under a column.
        keyed = row.filled[0].endswith(":") or bool(_CREDIT.match(row.filled[0]))
        if (2 * values >= len(cells) > 0 and not keyed) or recurs(frame, row, layout):
            break
        apart = row.line > rows[index - 1].last_line + 1
        prose = bool(_PROSE.search(text))
        if layout.valued:
            odd = not prose and cells and NEAR_NUMBER.fullmatch(cells[0])
            odd = odd or (cells and not apart and re.match(r"-?\d+[.,]\d+ ", cells[0]))
            lone = len(row.filled) == 1 and (
                (wide and bool(cells)) or (len(layout.valued) > 2 and prose)
            )
            if odd:
                break
            if (
                apart
                or lone
                or keyed
                or (prose and (len(row.filled) == 1 or layout.separator == " "))
            ):
                start = row.line
        elif len(row.filled) == 1 and prose and (apart or wide):
            start = row.line
    return start


def _is_list(cells: pl.DataFrame, layout: Layout, options: Options) -> bool:
    """Whether the rows are one sample with several values to a line."""
    if options.layout:
        return options.layout == "list"
    if len(layout.names) > 1:
        return False
    rows = [row.cells for row in rows_of(cells.head(ENDS).with_row_index(LINE))]
    if not all(is_number(cell) or is_blank(cell) for row in rows for cell in row):
        return False
    if cells.height == 1:
        return True
    present = cells.select(pl.all().is_not_null()).to_numpy()
    if present.all() or (present[:, 1:] > present[:, :-1]).any():
        return False
    # Lines that end early may also be columns of unequal length. One sample spans all columns.
    values = np.column_stack([loose_numbers(column) for column in cells])
    ragged = (present[1:] > present[:-1]).any() and layout.separator is not None
    if not ragged and not present[:-1].all():
        return False
    across = values[present]
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    alike = np.fmax.reduce(lows) <= np.fmin.reduce(highs)
    few = cells.height < cells.width or (ragged and layout.separator == " ")
    return bool(alike or few or (across[1:] >= across[:-1]).all())


def _check_widths(frame: pl.DataFrame, layout: Layout, used: Sequence[str]) -> None:
    """Refuses rows whose cells may stand under the wrong names."""
    if layout.separator is None:
        return
    width = len(layout.names) or layout.width
    for key in used:
        if int(key) >= width:
            extra = frame.filter(pl.col(key).is_not_null())
            cells = extra[key].cast(pl.String).head(1000)
            # A remark after a number cannot come from a cell that was split.
            if width - 1 not in layout.valued or any(is_number(tidy(cell)) for cell in cells):
                raise InputError(
                    f"Line {extra[LINE][0]} has more cells than the {width} of "
                    f"{'the header' if layout.names else 'most lines'}, such as {shown(cells[0])}. "
                    "Put quotes around cells that hold the separator, name every column, or set "
                    "-P separator, -P header or -P layout:list."
                )
    if layout.separator == " " and not layout.aligned and str(width - 1) in frame.columns:
        short = frame[LINE].filter(frame[str(width - 1)].is_null())
        if len(short):
            raise InputError(
                f"Line {short[0]} has fewer than {width} cells, and spaces do not show which is "
                "missing. Write NA in its place, or set -P layout:list if all are one sample."
            )
