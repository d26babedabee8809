"""Inline values that stand inside a formula, and so must be written as TeX."""

import re

from samplebook.display.markup import Markdown
from samplebook.documents.cells import Piece, pieces
from samplebook.documents.latex_rewriting import BETWEEN_DOLLARS

_NUMBER = r"[−-]?\d+(?:,\d{3})*(?:\.\d+)?(?:\xa0×\xa010[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?%?"
_NUMBERS = re.compile(rf"{_NUMBER}(?:(?:, | to | and ){_NUMBER})*")
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
# Escapes and code match only to be passed over.
_FORMULA = re.compile(
    rf"""(?P<formula> {BETWEEN_DOLLARS}
      | \\begin\{{ (?P<name> (?:equation|align|gather|multline|eqnarray)\*? ) \}}
        .*? \\end\{{ (?P=name) \}}
    ) | \\. | `[^`\n]*`""",
    re.DOTALL | re.VERBOSE,
)


def for_mathematics(text: str) -> Markdown:
    """Printed numbers as TeX, where a comma would be spaced as in a list. Other text is kept."""
    if not _NUMBERS.fullmatch(text):
        return Markdown(text)
    text = re.sub(r"(?<=\d),(?=\d)", "", text).replace("−", "-").replace("%", r"\%")
    text = re.sub(
        "\xa0×\xa010([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)", lambda m: rf" \times 10^{{{m[1].translate(_LOWERED)}}}", text
    )
    return Markdown(re.sub(" (to|and) ", r" \\text{ \1 } ", text))


def within_mathematics(source: str) -> set[Piece]:
    """The inline values that stand inside a formula."""
    prose = list(source)
    for piece in pieces(source):
        prose[piece.start : piece.end] = "x" * (piece.end - piece.start)
    formulas = [m.span() for m in _FORMULA.finditer("".join(prose)) if m["formula"]]
    inline = (piece for piece in pieces(source) if piece.kind == "inline")
    return {p for p in inline if any(start < p.start < end for start, end in formulas)}
