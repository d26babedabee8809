"""Turns a file's bytes into UTF-8, and goes through large files without copying them."""

import io
import mmap
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from samplebook import platforms
from samplebook.analyses.errors import InputError

Content = bytes | mmap.mmap

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Each further candidate is one more wrong guess for a short file with a single accent.
_ENCODINGS = (*_UNICODE, "cp1252", "cp1250", "cp1251", "cp932", "gb18030")
# A word with a byte outside ASCII. Japanese and Chinese characters may end in bytes from @ to ~.
_ACCENTED_WORD = re.compile(rb"(?<![@-~])[@-~]*+[\x80-\xff][0-9@-~\x80-\xff]*")
_PIECE_BYTES = 1 << 22
_SAMPLE_BYTES = 200_000


def decoded(data: Content, encoding: str | None) -> Content:
    """The text in UTF-8, with lines that end in LF or CRLF."""
    if encoding is None and (evidence := _evidence(data)):
        import chardet

        encoding = chardet.detect(evidence, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError("The file is not text, a workbook or Parquet. Export it as CSV.")
    # ASCII and UTF-8 stay as they are: copying a large file takes as long as parsing it.
    if encoding and (encoding != "utf-8" or data[:3] == b"\xef\xbb\xbf" or data.find(b"\0") >= 0):
        text = str(data, encoding, "replace").removeprefix("\ufeff").replace("\0", "")
        data = text.encode(errors="replace")
    if re.search(rb"\r[^\n]", data[:_SAMPLE_BYTES]):
        return re.sub(rb"\r+\n|\r", b"\n", data)
    return data


def _evidence(data: Content) -> bytes:
    """The bytes that show the encoding. Thousands of plain rows would drown out one accent."""
    if b"\0" in data[:_SAMPLE_BYTES]:
        return data[:_SAMPLE_BYTES]
    pieces = np.flatnonzero(_scan(data, lambda piece: piece.max() > 127))[:1]
    if not pieces.size:
        return b""
    start = data.rfind(b"\n", 0, pieces[0] * _PIECE_BYTES) + 1
    end = data.find(b"\n", (pieces[0] + 1) * _PIECE_BYTES) + 1 or len(data)
    lines = [line for line in data[start:end].splitlines() if not line.isascii()]
    return b" ".join(_ACCENTED_WORD.findall(b" ".join(lines[:5000])))


def _scan(data: Content, measure: Callable[[NDArray[np.uint8]], int | np.intp]) -> list[int]:
    """A measure of each piece of the bytes, without keeping a mapped file in memory."""
    codes = np.frombuffer(data, np.uint8)

    def measured(start: int) -> int:
        value = int(measure(codes[start : start + _PIECE_BYTES]))
        if isinstance(data, mmap.mmap):
            platforms.release(data, start, _PIECE_BYTES)
        return value

    starts = range(0, len(codes), _PIECE_BYTES)
    if len(starts) < 2:
        return [*map(measured, starts)]
    with ThreadPoolExecutor(max_workers=4) as pool:
        return list(pool.map(measured, starts))


def occurrences(data: Content, character: str) -> int:
    return sum(_scan(data, lambda piece: np.count_nonzero(piece == ord(character))))


def lines_of(data: Content) -> Iterator[str]:
    """The lines of decoded text, without the end-of-file mark that DOS programs add."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _SAMPLE_BYTES) + 1 or len(data)
        text = data[start:end].decode(errors="replace").rstrip("\x1a")
        yield from io.StringIO(text, newline=None)
        start = end
