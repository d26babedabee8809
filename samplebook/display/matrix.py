"""A matrix of correlations, drawn as shaded cells that hold their figures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgb

from samplebook.analyses.results import Floats
from samplebook.display import groups
from samplebook.display.canvas import ACCENT, WARM, Canvas
from samplebook.display.lettering import SMALL, Text
from samplebook.display.numbers import number

MOST_WITH_FIGURES = 14


def draw(canvas: Canvas, names: Sequence[str], matrix: Floats) -> None:
    """The lower triangle. Columns go by the rows' numbers, since names would not fit under them."""
    count = len(names)
    [axes] = canvas.panels(height=min(0.26 * count, 7))
    for row, column in np.column_stack(np.tril_indices(count, -1)).tolist():
        if np.isfinite(r := float(matrix[row, column])):
            full = np.array(to_rgb(ACCENT if r > 0 else WARM))
            corners = (
                column + np.array([-0.48, 0.48, 0.48, -0.48]),
                row + np.array([-0.45, -0.45, 0.45, 0.45]),
            )
            axes.fill(*corners, color=tuple(1 - 0.55 * abs(r) * (1 - full)), linewidth=0)
            if count <= MOST_WITH_FIGURES:
                axes.texts.append(Text(number(r, digits=2), column, row, size=SMALL))
    groups.name_rows(axes, [f"{at}  {name}" for at, name in enumerate(names, 1)])
    step = 1 if count <= 20 else 2
    axes.x.set_ticks(range(0, count - 1, step), [str(at) for at in range(1, count, step)])
    axes.x.is_ruled = False
    axes.set(xlim=(-0.55, max(count - 1.45, 4.5)))
