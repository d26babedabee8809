"""Opens a file and reads it by what it holds, whatever its name says."""

import hashlib
import io
import mmap
import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from samplebook.analyses.errors import InputError
from samplebook.reading import limits
from samplebook.reading.decoding import Content, decoded
from samplebook.reading.grid import Sheet
from samplebook.reading.note import Note, read_note
from samplebook.reading.options import Options, checked
from samplebook.reading.packages import R_SIGNATURE, READSTAT_FORMATS, read_r, read_with_readstat
from samplebook.reading.records import read_json, read_parquet
from samplebook.reading.table import Table
from samplebook.reading.text import read_text
from samplebook.reading.unpacking import read_stream, unpacked

_MAPPED_BYTES = 10_000_000  # Larger files are mapped into memory, not copied.
_EXPORT = "Export the table as CSV"
# How each format that is not read starts, with its name and the way out.
_REFUSED_FORMATS = {
    rb"\x1f\x8b|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": (
        "a zstd, 7z, RAR or nested archive",
        "Unpack it",
    ),
    rb"MATLAB \d": ("a MATLAB file", "Use writetable"),
    rb"\x89HDF|CDF[\x01\x02]": ("an HDF5 or NetCDF file", _EXPORT),
    rb"\x93NUMPY": ("a NumPy file", "Use numpy.savetxt"),
    rb"\x80[\x02-\x05]": ("a Python pickle", _EXPORT),
    rb"ARROW1|FEA1": ("an Arrow or Feather file", "Save it as Parquet or CSV"),
    rb"SQLite format": ("an SQLite database", _EXPORT),
    rb"%PDF-": ("a PDF document", "Copy the table into a spreadsheet"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("an image", "Type the numbers into a text file"),
    rb"\{\\rtf": ("rich text (RTF)", "Save it as plain text"),
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|head|table|meta|div|!--)": (
        "a web page or XML",
        "Download the raw data, or open it in a spreadsheet and save it as CSV",
    ),
    rb"version https://git-lfs": ("a Git LFS pointer", "Fetch the data with 'git lfs pull'"),
}
_JSON = re.compile(rb'(\s*(```|//).*\n)*+\s*(\{\s*["}]|\[(?!\d+\] +\S)\s*([-\[\]{"\d]|null|NaN))')


def read(source: Path | str, *, wanted: Sequence[str | int] = (), **given: object) -> Table:
    """Read a data file, or standard input for "-", as in `read("mass.csv", decimal="comma")`.

    The options are sheet, decimal, missing, separator, header, lines, layout and encoding. OPTIONS
    describes them, and they override the file's note. `wanted` are the columns that will be asked
    for, which help to find the sheet and the header.
    """
    path = None if str(source) == "-" else Path(source)
    file = (path.name or "The path") if path else "standard input"
    try:
        data = _content(path)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    inputs = (path, path.with_suffix(".yml")) if path else ()
    note = read_note(inputs[1]) if inputs and inputs[0] != inputs[1] else Note()
    given = note.options | {name: value for name, value in given.items() if value is not None}
    options = checked(given, tuple(map(str, wanted)))
    large = path if isinstance(data, mmap.mmap) else None
    found, digest = _sheet(data, large, options), partial(_fingerprint, large or data)
    if (origin := note.origin) and origin.exported == digest():
        return Table(origin.file, digest, note, inputs, origin.account, found, options, origin)
    # A name that is not valid Unicode could not be written into a report.
    file = file.encode(errors="replace").decode()
    return Table(file, digest, note, inputs, found.account, found, options)


def _content(path: Path | None) -> Content:
    if path is None:
        return read_stream(sys.stdin.buffer)
    size = path.stat().st_size
    limits.check(size, limits.FILE_BYTES, "bytes")
    with path.open("rb") as stream:
        if size > _MAPPED_BYTES:
            return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        return read_stream(stream)


def _fingerprint(source: Path | Content) -> str:
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _sheet(data: Content, path: Path | None, options: Options) -> Sheet:
    """`path`, if given, is a file of the same bytes, which polars reads without a copy."""
    if (inside := unpacked(data)) is not data:
        data, path = inside, None
    start = data[:1000]
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from samplebook.reading.workbook import read_workbook

        return read_workbook(bytes(data), options)
    if start.startswith(b"PAR1\x15") or start[:4] == data[-4:] == b"PAR1":
        return read_parquet(path or bytes(data))
    for signature, (form, function) in READSTAT_FORMATS.items():
        if re.match(signature, start):
            return read_with_readstat(bytes(data), form, function)
    if re.match(R_SIGNATURE, start):
        return read_r(bytes(data), options)
    for signature, (form, fix) in _REFUSED_FORMATS.items():
        if re.match(signature, start):
            raise InputError(f"The file is {form}, which samplebook does not read. {fix}.")
    if not start:
        raise InputError("The file is empty.")
    text = decoded(data, options.encoding)
    if _JSON.match(text[:1000]):
        limits.check(len(text), limits.JSON_BYTES, "bytes of JSON")
        return read_json(str(text, "utf-8", "replace"), options)
    return read_text(text, path if text is data else None, options)
