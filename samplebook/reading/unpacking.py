"""Reads pipes and compressed files, whose size is not known in advance."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from typing import IO

from samplebook.analyses.errors import InputError
from samplebook.reading import limits
from samplebook.reading.decoding import Content

_DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_stream(stream: IO[bytes] | io.BufferedIOBase, what: str = "bytes from a pipe") -> bytes:
    """All of a stream, which may be endless."""
    data = io.BytesIO()
    rows = 0
    while chunk := stream.read(1 << 20):
        data.write(chunk)
        rows += chunk.count(b"\n")
        limits.check(data.tell(), limits.STREAM_BYTES, what)
        limits.check(rows, limits.ROWS, "rows")
    return data.getvalue()


def unpacked(data: Content) -> Content:
    """What a gzip, bzip2, xz or zip file holds. Anything else, workbooks too, stays as it is."""
    try:
        stream = _opened(data)
        return data if stream is None else read_stream(stream, "bytes unpacked")
    except _DAMAGED:
        raise InputError("The compressed file is damaged, or locked with a password.") from None


def _opened(data: Content) -> IO[bytes] | io.BufferedIOBase | None:
    if data[:2] == b"\x1f\x8b":
        return gzip.open(io.BytesIO(data))
    if re.match(rb"BZh\d1AY", data[:7]):
        return bz2.open(io.BytesIO(data))
    if data[:5] == b"\xfd7zXZ":
        return lzma.open(io.BytesIO(data))
    if data[:4] != b"PK\x03\x04":
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    names = archive.namelist()
    if {"[content_types].xml", "xl/workbook.xml", "content.xml"} & set(map(str.lower, names)):
        return None
    # macOS adds hidden files to an archive.
    files = [name for name in names if not re.search(r"/$|(^|/)\.[^/]*$", name)]
    if len(files) != 1:
        raise InputError(f"The zip archive holds {len(files):,} files. Unpack the one to be read.")
    limits.check(archive.getinfo(files[0]).file_size, limits.STREAM_BYTES, "bytes unpacked")
    return archive.open(files[0])
