"""Fonts for the scripts that the theme's own fonts lack."""

import base64
import hashlib
import re
import sys
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from samplebook import conda
from samplebook.analyses.errors import InputError

# Latin, Greek, Cyrillic, punctuation, arrows and mathematics need no look-up.
_ORDINARY = re.compile("[\0-\u024f\u0370-\u04ff\u2000-\u22ff\ufe00-\ufe0f]+")
_EAST_ASIAN = re.compile(
    "[\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7ff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef"
    "\U00020000-\U0003ffff]"
)
# The zero-width joiners steer the shaping of Indic scripts.
_JOINERS = "\u200c\u200d"


def bundled_folder() -> Path:
    """matplotlib's fonts, found without the cost of importing it."""
    package = find_spec("matplotlib")
    assert package is not None
    return Path(str(package.origin)).parent / "mpl-data" / "fonts" / "ttf"


def cut_folder() -> Path:
    """Where fonts are kept once they are cut down to the characters that a report uses."""
    return conda.cache() / "fonts"


def covering(text: str) -> list[Path]:
    """Font files for the characters that STIXGeneral and DejaVu Sans lack.

    Each is a Noto font cut down to those characters, and its family is named after its file.
    """
    lacking = {c for c in _ORDINARY.sub("", text) if unicodedata.category(c)[0] not in "CZ"}
    for name in ("STIXGeneral.ttf", "DejaVuSans.ttf") if lacking else ():
        lacking -= _characters(bundled_folder() / name)
    east_asian = set(filter(_EAST_ASIAN.match, lacking))
    emoji = {c for c in lacking - east_asian if unicodedata.category(c) == "So"}
    return [
        *_subsets(east_asian, "font-ttf-noto-cjk", "NotoSansCJKsc-*"),
        *_subsets(lacking - east_asian - emoji, "font-ttf-noto", "NotoSerif*", "NotoSans*"),
        *_subsets(emoji, "font-ttf-noto-emoji", "NotoEmoji-*"),
    ]


def embedded(text: str) -> str:
    """A style element that lends a web page the fonts that cover the text, or nothing."""
    files = covering(text)
    faces = "".join(
        f"@font-face{{font-family:{file.stem};"
        f"src:url(data:font/ttf;base64,{base64.b64encode(file.read_bytes()).decode()})}}"
        for file in files
    )
    families = ",".join(file.stem for file in files)
    return f"<style>{faces}:root{{--other-scripts:{families}}}</style>" if files else ""


def _subsets(characters: set[str], package: str, *patterns: str) -> list[Path]:
    """Subsets of the package's fonts, tried in order, that between them have the characters."""
    subsets = []
    for font in _installed(package, patterns) if characters else ():
        if found := characters & _characters(font):
            subsets.append(_subset(font, "".join(sorted(found))))
            if not (characters := characters - found):
                break
    return subsets


@cache
def _installed(package: str, patterns: tuple[str, ...]) -> list[Path]:
    try:
        prefix = conda.provide(package, package, "Only this computer's own fonts will be used.")
    except InputError as error:
        print(error, file=sys.stderr)
        return []
    fonts = [font for pattern in patterns for font in sorted((prefix / "fonts").glob(pattern))]
    return [font for font in fonts if "Italic" not in font.name]


@cache
def _characters(font: Path) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    return frozenset(map(chr, FT2Font(str(font)).get_charmap()))


def _subset(source: Path, characters: str) -> Path:
    """A file with only these characters of a font.

    A variable font is fixed at regular weight, or matplotlib and Typst would draw its thinnest.
    """
    family = "Noto" + hashlib.sha256(f"{source.name}{characters}".encode()).hexdigest()[:12]
    path = cut_folder() / f"{family}.ttf"
    if path.exists():
        return path

    from tempfile import NamedTemporaryFile

    from fontTools import subset, ttLib
    from fontTools.varLib.instancer import instantiateVariableFont

    font = ttLib.TTFont(source, recalcTimestamp=False, lazy=True)
    subsetter = subset.Subsetter(subset.Options(drop_tables=["BASE", "DSIG", "STAT", "meta"]))
    subsetter.populate(text=characters + _JOINERS)
    subsetter.subset(font)
    if "fvar" in font:
        axes = dict.fromkeys(axis.axisTag for axis in font["fvar"].axes)
        instantiateVariableFont(font, axes | ({"wght": 400} if "wght" in axes else {}), True)
    # OpenType's numbers for the family, the style, the full name and the PostScript name.
    names = {1: family, 2: "Regular", 4: family, 6: family}
    for record in font["name"].names:
        record.string = names.get(record.nameID, record.string)
    cut_folder().mkdir(exist_ok=True)
    with NamedTemporaryFile(dir=cut_folder(), delete=False) as partial:
        font.save(partial)
    return Path(partial.name).replace(path)
