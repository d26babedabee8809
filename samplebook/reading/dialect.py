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
# The look-ahead skips the [1] with which R starts each line of a printed vector.
_WORD = re.compile(r'(?<![^ \t])(?!\[\d+\] )("[^"]*"(?![^ \t\n])|[^ \t\n]+)')
# What a cell looks like when it holds the true separator.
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
            yield Row(number, [cell.strip() for cell in cells])
            number += len(written)
    except csv.Error:
        if not trial:
            raise InputError(
                f"Line {number} opens a quotation mark that is not properly closed, or has a cell "
                f"of over {csv.field_size_limit():,} characters. Correct that line."
            ) from None


def separator_of(lines: Sequence[str], options: Options) -> str:
    """The separator of these lines, or "" if each is one cell."""
    if options.separator is not None:
        return options.separator
    # Whole words from the start of a line are enough to judge by, however long it is.
    lines = [line[:4000] for line in lines if line.strip() and not line.startswith("# ")][:150]
    present = [mark for mark in SEPARATORS.values() if any(mark in line for line in lines)]
    scores = {mark: _score(list(split(lines, mark, trial=True)), mark) for mark in present}
    # Titles and notes split well at spaces too, so spaces must win clearly.
    if any(scores.get(mark, 0) > 0.7 * scores.get(" ", 0) for mark in "\t;|,"):
        scores.pop(" ", None)
    best = max(scores, key=lambda mark: scores[mark], default="")
    whole = [line.strip() for line in lines]
    for line in whole if best == "," and not options.layout else ():
        parts = line.rstrip(",").split(", ")
        if len(parts) > 2 and sum("," in part for part in parts) > 1 and all(map(is_number, parts)):
            raise InputError(
                f"A line such as {shown(line)} may have commas within and between numbers. "
                "Put one number on each line, or set -P separator:comma if every comma parts two."
            )
    for mark in ", ":
        inside = [line for line in whole if mark in line and is_number(line)]
        if best in ("", mark) and inside and len(inside) >= 0.8 * _count(whole, mark):
            return _inside_numbers(whole, mark, options)
    return best


def _count(lines: Sequence[str], mark: str) -> int:
    return sum(mark in line and bool(re.match(r"[-+.]?\d", line)) for line in lines)


def _score(rows: Sequence[Row], separator: str) -> float:
    """How many rows look like those of a table: most when they hold numbers, cleanly split."""
    width = commonest(len(row.cells) for row in rows)
    score = 0.0
    for row in rows:
        words = [cell for cell in row.filled if kind(cell) == "text"]
        values = sum(not is_blank(cell) for cell in row.cells) - len(words)
        unsplit = any(_UNSPLIT.search(word) for word in words)
        regular = len(row.cells) == width
        gaps = len(words) < len(row.cells)
        if not separator:
            score += 1 if values else 0.1 if unsplit else 0.2
        elif len(row.cells) < 2:
            continue
        elif separator != " ":
            score += 0.4 if unsplit else 1 if values else (1 if gaps else 0.6) * regular
        elif values and (regular or values > len(words)):
            score += 0.3 if unsplit else 0.9
        else:
            score += 0.19 * regular
    return score


def _inside_numbers(lines: Sequence[str], mark: str, options: Options) -> str:
    """Settles lines such as 1,5 and 12 500, which are one number or two."""
    first = next(i for i, line in enumerate(lines) if is_number(line))
    numbers = [line for line in lines if is_number(line)]
    parts = [line.split(mark) for line in numbers]
    width = commonest(map(len, parts))
    names = lines[first - 1].split(mark) if first else []
    if options.layout or (mark == "," and options.decimal == "," and len(parts) > 1):
        return mark if options.layout else ""
    units = not all(is_number(part) for cells in parts for part in cells if part)
    padded = any(re.match(r"0\d", part) for cells in parts for part in cells[1:])
    uneven = any(len(cells) == 1 for cells in parts[:-1])
    # A name may hold the mark too: "Weight, kg", "net price".
    phrase = names and (names[-1].startswith(" ") if mark == "," else uneven or padded)
    # Under "Monthly income", 1 200 is surely two cells only if the first ones all differ.
    doubtful = (
        mark == " "
        and len(numbers) == len(lines) - first > 2
        and len({p[0] for p in parts}) < len(parts)
    )
    if len(names) == width > 1 and not phrase and not units and not doubtful:
        return mark
    if units or padded or uneven or (len(names) == 1 and width <= 2):
        return ""
    if width > 3 or (not names and (mark == " " or (len(parts) == 1 and width > 2))):
        return mark
    example = next(line for line in numbers if mark in line)
    word = "comma" if mark == "," else "space"
    raise InputError(
        f"A line such as {shown(example)} may be one number or several. "
        f"Say which with -P separator:none (one) or -P separator:{word} (several)."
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
    words = [list(_WORD.finditer(line.expandtabs())) for line in lines]
    body = {i for i in numeric if i >= full[0] and (i <= full[-1] or _runs_on(rows, full[-1], i))}
    spans: list[list[int]] = []
    for start, end in sorted({word.span() for i in body for word in words[i]}):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(end, spans[-1][1])
        else:
            spans.append([start, end])
    if len(spans) > 500:
        return None
    placed = []
    for i, row in enumerate(rows):
        cells: list[list[str]] = [[] for _ in spans]
        for word, cell in zip(words[i], row.cells, strict=True):
            overlaps = [min(end, word.end()) - max(start, word.start()) for start, end in spans]
            cells[overlaps.index(max(overlaps))].append(cell)
        if i in body and any(len(cell) > 1 and all(map(is_number, cell)) for cell in cells):
            return None
        prose = i not in body and len(row.cells) > len(spans) and "  " not in lines[i].strip()
        # A header may have a word for each column without standing over them.
        if i not in body and width <= len(row.cells) <= len(spans) and max(map(len, cells)) > 1:
            cells = [[cell] for cell in row.cells]
        placed.append(Row(row.line, [" ".join(c) for c in ([row.cells] if prose else cells)]))
    return placed


def _runs_on(rows: Sequence[Row], start: int, end: int) -> bool:
    return end - start < 500 and all(row.cells for row in rows[start:end])
