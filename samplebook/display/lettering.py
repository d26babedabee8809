"""A figure's text: its font, how wide it is, and how it is drawn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from math import cos, radians, sin

import numpy as np
from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path

from samplebook.display import fonts
from samplebook.files import TEMPLATES

FAMILIES = ("STIX Two Text", "STIXGeneral", "DejaVu Sans")
BODY_FONT = TEMPLATES / "theme" / "fonts" / "STIXTwoText-Regular.ttf"
font_manager.fontManager.addfont(BODY_FONT)
# Such text needs no other fonts and no shaping to be measured, each of which would slow it down.
_PLAIN = re.compile("[ -~\xa0±×÷–’−…]+")
INK = "#222222"
SMALL, LARGE = 0.833, 1.2
# How much of a text's width lies before its place.
LEFT, CENTRE, RIGHT = 0, 0.5, 1
# In ems: how far the middle of a digit is above the baseline, and the height of a white backing.
MIDDLE, BACKING_HEIGHT = 0.32, 1.1


@dataclass(frozen=True)
class Text:
    """One line of text, whose middle is level with its place."""

    text: str
    x: float
    y: float
    align: float = CENTRE
    size: float = 1
    """As a multiple of the figure's type."""
    color: str = INK
    indent: float = 0
    """How many points further right it is set."""
    angle: float = 0
    is_backed: bool = False
    """Whether white hides what lies behind it."""


@cache
def _advance(character: str) -> float:
    """A character's width in ems. One that the font lacks is taken to be square."""
    font = font_manager.get_font(BODY_FONT)
    if not font.get_char_index(ord(character)):
        return 1.0
    font.set_size(100, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 2**16 / 100


def ems(*texts: str) -> float:
    """The width of the widest text, in ems, from its characters alone."""
    return max((sum(map(_advance, text)) for text in texts), default=0)


def shortened(text: str, room: float) -> str:
    """The text on one line, cut with an ellipsis if it is wider than `room` ems."""
    text = " ".join(text.split())
    fits = int((np.cumsum([*map(_advance, text)]) <= room).sum())
    return text if fits == len(text) else text[: max(fits - 1, 1)] + "…"


def fitted(text: str, x: float, y: float, room: float, size: float = 1, angle: float = 0) -> Text:
    """A centred text in smaller type if it is wider than `room` ems, and only then shortened."""
    wanted = ems(" ".join(text.split()))
    if wanted * size > room:
        size = max(0.99 * room / wanted, SMALL)
    return Text(shortened(text, room / size), x, y, size=size, angle=angle)


@lru_cache(maxsize=64)
def _font(families: tuple[str, ...], size: float) -> FontProperties:
    return FontProperties(family=list(families), size=size)


def draw_texts(renderer: RendererBase, texts: Sequence[Text], type_size: float) -> None:
    """Draws texts whose places are in points from the page's bottom left corner."""
    others = fonts.covering("".join(text.text for text in texts))
    for path in others:
        font_manager.fontManager.addfont(path)
    families = (*FAMILIES, *(path.stem for path in others))
    page_height = renderer.get_canvas_width_height()[1]
    for text in texts:
        if not (line := " ".join(text.text.splitlines())):
            continue
        size = type_size * text.size
        if _PLAIN.fullmatch(line):
            font, width = _font(families[:1], size), size * ems(line)
        else:
            font = _font(families, size)
            width = text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
        along, down = text.indent - text.align * width, MIDDLE * size
        turn = radians(text.angle)
        x = text.x + along * cos(turn) + down * sin(turn)
        y = text.y + along * sin(turn) - down * cos(turn)
        if text.is_backed:
            height = BACKING_HEIGHT * size
            corner = (x - 1, text.y - height / 2)
            Rectangle(corner, width + 2, height, color="white", linewidth=0).draw(renderer)
        pen = renderer.new_gc()
        pen.set_foreground(text.color)
        renderer.draw_text(pen, x, page_height - y, line, font, text.angle)
