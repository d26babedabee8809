"""Ties what is said about a result elsewhere to whether the result itself is shown.

Quarto decides what is hidden, after the studies have run. So a cell or inline value that may be
hidden carries a numbered mark, and the colophon, the appendix, the title and the card name the
marks that they depend on. templates/theme/shown.lua keeps those whose mark is still there.
"""

from collections.abc import Collection

from samplebook.documents.cells import HIDING_CLASS, Piece

ALWAYS = 0
"""The number of every piece that nothing can hide."""
_FIRST_MARK = 0x100000
"""A mark is one private-use character, which unlike a span is harmless in mathematics."""


class Marks:
    def __init__(self, source: str) -> None:
        self._uses_hiding = bool(HIDING_CLASS.search(source))
        self._numbers: dict[Piece, int] = {}

    def number(self, piece: Piece) -> int:
        # A filter of the author's own may hide any div.
        if self._uses_hiding or (piece.kind == "cell" and piece.scope):
            return self._numbers.setdefault(piece, len(self._numbers) + 1)
        return ALWAYS

    def marked(self, piece: Piece, text: str) -> str:
        """The text that replaces the piece, with its mark if anything depends on it."""
        if not text or piece not in self._numbers:
            return text
        mark = chr(_FIRST_MARK + self._numbers[piece])
        return f"{mark}{text}" if piece.kind == "inline" else f"{mark}\n\n{text}"


def if_shown(markdown: str, numbers: Collection[int], *, inline: bool = False) -> str:
    """Markdown that is published only if one of the pieces with these numbers is."""
    if ALWAYS in numbers:
        return markdown
    if not numbers:
        return ""
    attributes = f'{{.if-shown marks="{" ".join(map(str, sorted(numbers)))}"}}'
    return f"[{markdown}]{attributes}" if inline else f"::: {attributes}\n{markdown}\n:::"
