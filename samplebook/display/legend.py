"""A figure's one legend, which stands above its panels and so never covers the data."""

from collections.abc import Iterator
from math import ceil

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from samplebook.display.lettering import LEFT, Text, ems, shortened
from samplebook.display.panel import Mark

# Lengths in ems.
ROW_HEIGHT, GAP_BELOW, LONGEST_LABEL = 1.5, 0.3, 19
KEY_WIDTH, KEY_HEIGHT, KEY_TO_LABEL, COLUMN_GAP = 1.7, 0.7, 0.4, 1.1
SIDE_MARGIN = 0.2


class Legend:
    """An entry for each label that the marks have. `width` and `em` are in points."""

    def __init__(self, marks: list[Mark], width: float, em: float) -> None:
        labelled = (mark for mark in marks if mark.get_label())
        self.marks = {shortened(str(mark.get_label()), LONGEST_LABEL): mark for mark in labelled}
        self.width, self.em = width, em
        self.columns = _columns([*self.marks], width / em)
        self.height = em * (ROW_HEIGHT * len(self.columns[0]) + GAP_BELOW) if self.marks else 0

    def entries(self, top: float) -> Iterator[tuple[Mark, Text]]:
        """Each key and its label, placed on the page beneath `top`."""
        em = self.em
        x = (self.width - em * _width(self.columns)) / 2
        for column in self.columns:
            for row, label in enumerate(column):
                y = top - em * ROW_HEIGHT * (row + 0.45)
                key = _key(self.marks[label], x, y, em)
                yield key, Text(label, x + em * (KEY_WIDTH + KEY_TO_LABEL), y, LEFT)
            x += em * (_width([column]) + COLUMN_GAP)


def _width(columns: list[list[str]]) -> float:
    each = (KEY_WIDTH + KEY_TO_LABEL + ems(*column) + COLUMN_GAP for column in columns)
    return sum(each) - COLUMN_GAP


def _columns(labels: list[str], room: float) -> list[list[str]]:
    """The labels in as few rows as fit, and then in as few columns as fill those rows."""
    for rows in range(1, len(labels)):
        columns = [part.tolist() for part in np.array_split(labels, ceil(len(labels) / rows))]
        if _width(columns) + 2 * SIDE_MARGIN < room:
            return columns
    return [labels]


def _key(mark: Mark, left: float, y: float, em: float) -> Mark:
    """A short line, or a small rectangle, in the mark's style."""
    right, half = left + KEY_WIDTH * em, KEY_HEIGHT * em / 2
    key: Mark
    if isinstance(mark, Line2D):
        key = Line2D([left, (left + right) / 2, right], [y] * 3, markevery=[1])
    else:
        corners = [(left, y - half), (right, y - half), (right, y + half), (left, y + half)]
        key = PathPatch(Path([*corners, corners[0]], closed=True))
    key.update_from(mark)
    key.set_transform(IdentityTransform())
    key.set_clip_on(False)
    return key
