"""Inputs past each limit are refused by a process that has little memory and time."""

import subprocess
import sys
import time
import zipfile
from pathlib import Path

import polars as pl
import pytest

from samplebook import InputError
from samplebook.reading import limits, read

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (900 << 20, 900 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from samplebook.analyses.errors import InputError
from samplebook.reading import read
for path in sys.argv[1:]:
    try:
        print(read(path).names)
    except InputError as error:
        print(error)
"""


def test_refusals_under_a_cap(tmp_path, xlsx, ods):
    wide = ",".join(f"c{i}" for i in range(limits.COLUMNS + 1)).encode()
    far = '<row r="1048576"><c r="XFD1048576"><v>2</v></c></row>'
    sparse = ",".join(f'{{"k{i}": 1}}' for i in range(limits.COLUMNS - 1))
    files = {
        "rows": (b"1\n" * (limits.ROWS + 1), limits.ROWS),
        "columns": (wide + b"\n" + wide, limits.COLUMNS),
        "cells": ((b"1;" * 999 + b"1\n") * 200 + b"1\n" * 300_000, limits.CELLS),
        "line": (b"1;" * (limits.LINE_CELLS + 1), limits.LINE_CELLS),
        "sparse": (f"[{sparse}]".encode(), limits.CELLS),
        "xlsx": (xlsx({"One": [[1]]}, far), limits.WORKBOOK_CELLS),
        "ods": (ods(1, rows=1_000_000, columns=1000), limits.WORKBOOK_CELLS),
    }
    expected = {}
    for name, (content, limit) in files.items():
        (tmp_path / name).write_bytes(content)
        expected[name] = limit
    del files
    for name, start, limit in [
        ("bytes", b"1", limits.FILE_BYTES),
        ("json", b"[1", limits.JSON_BYTES),
    ]:
        with (tmp_path / name).open("wb") as stream:
            stream.write(start + b" " * 1_000_000)
            stream.truncate(limit + 1)
        expected[name] = limit
    with zipfile.ZipFile(tmp_path / "unpacked", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.infolist()[0].file_size = expected["unpacked"] = limits.WORKBOOK_BYTES
        archive.writestr("xl/styles.xml", " ")
    tall = pl.LazyFrame().select(x=pl.repeat(True, limits.ROWS + 1))
    tall.sink_parquet(tmp_path / "parquet")
    (tmp_path / "noted").write_text("1\n2\n")
    (tmp_path / "noted.yml").write_text(" " * (limits.NOTE_BYTES + 1))
    expected["noted"] = limits.NOTE_BYTES
    expected |= {"parquet": limits.ROWS, "-": limits.ROWS}

    with (tmp_path / "rows").open("rb") as rows:
        command = [sys.executable, "-c", CAPPED, *expected]
        done = subprocess.run(command, cwd=tmp_path, stdin=rows, capture_output=True, text=True)
    (tmp_path / "rows").unlink()
    assert done.returncode == 0, done.stderr
    for (name, limit), message in zip(expected.items(), done.stdout.splitlines(), strict=True):
        assert f"limit of {limit:,} " in message, name


def test_an_endless_pipe_is_refused():
    """A pipe's size is not known in advance, so the cap leaves room for the limit itself."""
    command = [sys.executable, "-c", CAPPED.replace("900 <<", "1900 <<"), "-"]
    with Path("/dev/zero").open("rb") as endless:
        done = subprocess.run(command, stdin=endless, capture_output=True, text=True)
    assert f"limit of {limits.STREAM_BYTES:,} bytes from a pipe" in done.stdout, done.stderr


def test_time_grows_in_step_with_the_columns(tmp_path):
    def seconds(width):
        path = tmp_path / f"{width}.csv"
        rows = [",".join(f"{(i * row) % 97}.5" for i in range(width)) for row in range(1, 8)]
        path.write_text("\n".join([",".join(f"c{i}" for i in range(width)), *rows]))
        start = time.process_time()
        table = read(path)
        assert len([table.numbers(name) for name in table.numeric_columns()]) == width
        return time.process_time() - start

    # Ten times the columns would take a hundred times as long if time grew as their square.
    assert seconds(8000) < 25 * seconds(800)


def test_a_note_whose_aliases_multiply_is_refused(tmp_path):
    levels = (f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 12))
    (tmp_path / "a.yml").write_text("\n".join(["a0: &a0 [1]", *levels]))
    (tmp_path / "a.csv").write_text("x\n1\n2\n")
    with pytest.raises(InputError, match="aliases repeat too much"):
        read(tmp_path / "a.csv")
