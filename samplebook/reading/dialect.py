"""Splits lines of text into cells, and finds the separator that does it best."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, tee

from samplebook.analyses.errors import InputError
from samplebook.reading.cells import is_blank, is_number, kind, shown
from samplebook.reading.grid import Row, commonest
from samplebook.reading.options import SEPARATORS, Options

NO_SEPARATOR = "\x1f"
_TRIAL_LINES, _TRIAL_CHARACTERS = 150, 4000  # Enough of a file to judge a separator by.
_MOST_ALIGNED = 500  # Columns.
# The look-ahead skips the [1] with which R starts each line of a printed vector.
_WORD = re.compile(r'(?<![^ \t])(?!\[\d+\] )("[^"]*"(?![^ \t\n])|[^ \t\n]+)')
# What a cell looks like when it still holds the true separator.
_UNSPLIT = re.compile(r'[\t;|]|\d,[^ ]|[^ ],[-\d]|\d, +[-\d]|^[-\d.,]+ +[-\d., ]+$|^"|"$')


def split(lines: Iterable[str], separator: str, trial: bool = False) -> Iterator[Row]:
    """Rows, numbered by the line on which each starts. A `trial` puts up with broken quoting."""
    if separator == " ":
        for number, line in enumerate(lines, 1):
            yield Row(number, [word.strip('"').strip() for word in _WORD.findall(line)])
        return
    reader = partial(csv.reader, delimiter=separator or NO_SEPARATOR, skipinitialspace=True)
    lines, again = tee(lines)
    rows = reader(lines)
    number = 1
    try:
        for cells in rows:
            written = list(islice(again, rows.line_num + 1 - number))
            # A stray quotation mark is harmless, unless it swallows the lines after it.
            if len(written) > 1 and not trial:
                next(reader(written, strict=True))
            # Writers of CSV put "" on the line of a missing value, to tell it from a blank line.
            missing = not separator and written[0].rstrip() == '""'
            yield Row(number, ["NA"] if missing else [cell.strip() for cell in cells])
            number += len(written)
    except csv.Error:
        if not trial:
            raise InputError(
                f"Line {number} opens a quotation mark that is not properly closed, or has a cell "
                f"of over {csv.field_size_limit():,} characters. Correct that line."
            ) from None


def separator_of(lines: Sequence[str], options: Options) -> str:
    """The separator of a file that starts with these lines, or "" if each is one cell."""
    if options.separator is not None:
        return options.separator
    if lines and (hint := re.fullmatch(r'"?sep=([,;|\t])"?[,;]*\s*', lines[0])):
        return hint[1]
    first = options.header or (options.lines.start if options.lines else 1)
    lines = [line for line in lines[max(first - 1, 0) :] if line.strip() and line[:2] != "# "]
    lines = [line[:_TRIAL_CHARACTERS].rstrip("\r\n") + "\n" for line in lines[:_TRIAL_LINES]]
    present = [mark for mark in SEPARATORS.values() if any(mark in line for line in lines)]
    scores = {mark: _score(list(split(lines, mark, trial=True)), mark) for mark in present}
    # Titles and notes split well at spaces too, so spaces must win clearly.
    if any(scores.get(mark, 0) > 0.7 * scores.get(" ", 0) for mark in "\t;|,"):
        scores.pop(" ", None)
    best = max(scores, key=lambda mark: scores[mark], default="")
    lines = [line.strip() for line in lines]
    for line in lines if best == "," and not options.layout else ():
        parts = line.rstrip(",").split(", ")
        if len(parts) > 2 and sum("," in part for part in parts) > 1 and all(map(is_number, parts)):
            raise InputError(
                f"A line such as {shown(line)} may have commas within and between numbers. "
                "Put one number on each line, or set -P separator:comma if every comma parts two."
            )
    # Commas and spaces also occur inside numbers, so most lines may be one number each.
    for mark in ", ":
        numeric = [line for line in lines if mark in line and re.match(r"[-+.]?\d", line)]
        single = [line for line in lines if mark in line and is_number(line)]
        if best in ("", mark) and single and len(single) >= 0.8 * len(numeric):
            return mark if options.layout or _parts_numbers(lines, mark, options) else ""
    return best


def _score(rows: Sequence[Row], separator: str) -> float:
    """How many rows look like those of a table. A row of numbers, cleanly split, counts as 1."""
    width = commonest(len(row.cells) for row in rows)
    score = 0.0
    for row in rows:
        words = [cell for cell in row.filled if kind(cell) == "text"]
        values = sum(not is_blank(cell) for cell in row.cells) - len(words)
        unsplit = any(_UNSPLIT.search(word) for word in words)
        regular = len(row.cells) == width
        if not separator:
            score += 1 if values else (0.1 if unsplit else 0.2)
        elif len(row.cells) < 2:
            continue
        elif separator == " ":
            # Words alone are better taken as one label (0.2 above) than split at their spaces.
            if values and (regular or values > len(words)):
                score += 0.3 if unsplit else 0.9
            elif regular:
                score += 0.19
        elif unsplit:
            score += 0.4
        elif values or regular:
            score += 1 if len(words) < len(row.cells) else 0.6
    return score


def _parts_numbers(lines: Sequence[str], mark: str, options: Options) -> bool:
    """Whether lines such as 1,5 and 12 500 hold several numbers each, rather than one."""
    first = next(i for i, line in enumerate(lines) if is_number(line))
    rows = [line.split(mark) for line in lines if is_number(line)]
    width = commonest(map(len, rows))
    names = lines[first - 1].split(mark) if first else []
    with_units = not all(is_number(part) for row in rows for part in row if part)
    if with_units or (mark == options.decimal and len(rows) > 1):
        return False
    # 1,05 has a part that no number starts like, and a plain 30 has no second part.
    padded = any(re.match(r"0\d", part) for row in rows for part in row[1:])
    like_one = padded or any(len(row) == 1 for row in rows[:-1])
    if len(names) == width > 1:
        # One name may hold the mark too: "Weight, kg", or "Net income" over 1 200 and 1 350.
        repeats = len({row[0] for row in rows}) < len(rows) == len(lines) - first > 2
        one_name = names[-1].startswith(" ") if mark == "," else like_one or repeats
        if not one_name:
            return True
    if like_one or (len(names) == 1 and width <= 2):
        return False
    if width > 3 or (not names and (mark == " " or (len(rows) == 1 and width > 2))):
        return True
    example = next(mark.join(row) for row in rows if len(row) > 1)
    raise InputError(
        f"A line such as {shown(example)} may be one number or several. Say which with "
        f"-P separator:none (one) or -P separator:{'comma' if mark == ',' else 'space'} (several)."
    )


def aligned(lines: Sequence[str]) -> list[Row] | None:
    """Space-separated rows, placed by their position on the line; None if they do not line up.

    Counting words goes wrong where a cell is left blank or holds a space.
    """
    rows = list(split(lines, " "))
    numeric = [
        i for i, row in enumerate(rows) if 3 * sum(map(is_number, row.cells)) >= len(row.cells) > 0
    ]
    width = commonest(len(rows[i].cells) for i in numeric)
    full = [i for i in numeric if len(rows[i].cells) == width]
    if not full:
        return None
    # The data run from the first full row to the blank line after the last one.
    end = next((i for i in range(full[-1], len(rows)) if not rows[i].cells), len(rows))
    body = {i for i in numeric if full[0] <= i < end}
    words = [list(_WORD.finditer(line.expandtabs())) for line in lines]
    spans: list[list[int]] = []  # A column spans all the words that overlap one another.
    for start, stop in sorted({word.span() for i in body for word in words[i]}):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(stop, spans[-1][1])
        else:
            spans.append([start, stop])
    if len(spans) > _MOST_ALIGNED:
        return None
    placed = []
    for i, row in enumerate(rows):
        cells: list[list[str]] = [[] for _ in spans]
        for word, cell in zip(words[i], row.cells, strict=True):
            overlaps = [min(stop, word.end()) - max(start, word.start()) for start, stop in spans]
            cells[overlaps.index(max(overlaps))].append(cell)
        if i in body:
            if any(len(cell) > 1 and all(map(is_number, cell)) for cell in cells):
                return None
        elif len(row.cells) > len(spans) and "  " not in lines[i].strip():
            cells = [row.cells]  # A line of prose stays whole.
        elif width <= len(row.cells) <= len(spans) and max(map(len, cells)) > 1:
            cells = [[cell] for cell in row.cells]  # Names that do not stand over their columns.
        placed.append(Row(row.line, [" ".join(cell) for cell in cells]))
    return placed
