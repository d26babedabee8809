"""One panel of a figure: its marks, and the two axes that place them.

The marks are matplotlib's lines and patches, and take their keyword arguments. The panel stands in
for matplotlib's `Axes`, whose tree of ticks and spines takes several times as long to build as the
marks take to draw.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib.collections import FillBetweenPolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.scale import LogTransform
from matplotlib.transforms import (
    Bbox,
    BboxTransform,
    IdentityTransform,
    Transform,
    blended_transform_factory,
)
from numpy.typing import ArrayLike

from samplebook.analyses.results import Floats
from samplebook.display.lettering import Text

Mark: TypeAlias = Line2D | PathPatch
# The low and the high end of an axis. None leaves an end as it is.
Ends: TypeAlias = Sequence[float | None] | Floats

# Limits that differ by less than this share of their size are taken to be equal.
INDISTINCT = 1e-15
# An axis with equal limits is widened by this share of them.
WIDENING = 0.05


@dataclass
class Axis:
    margin: float
    """The room beyond the marks at each end, as a share of their range, unless limits are set."""
    label: str = ""
    is_logarithmic: bool = False
    is_whole: bool = False
    """Whether ticks are only at whole numbers."""
    is_ruled: bool = True
    """Whether it has a line and tick marks. An axis of names does not."""
    ticks: list[tuple[float, str]] | None = None
    """Each tick's place and label. Unless a section gives them, the canvas chooses them."""
    _chosen: tuple[float, float] | None = None
    _values: list[Floats] = field(default_factory=list)

    @property
    def limits(self) -> tuple[float, float]:
        """Those that were set, or else limits that hold every mark so far."""
        if self._chosen and (min(self._chosen) > 0 or not self.is_logarithmic):
            return self._chosen
        values = np.concatenate([[], *self._values])
        if not self.is_logarithmic:
            return _with_margin(values, self.margin)
        low, high = (10**end for end in _with_margin(np.log10(values[values > 0]), self.margin))
        # A logarithmic axis cannot start at zero, so only a higher end that was set is kept.
        return low, self._chosen[1] if self._chosen and self._chosen[1] > low else high

    def set_limits(self, ends: Ends) -> None:
        low, high = ends
        if low is None or high is None:
            usual = self.limits
            low, high = usual[0] if low is None else low, usual[1] if high is None else high
        self._chosen = _distinct(float(low), float(high))

    def set_ticks(self, places: Iterable[float], labels: Iterable[str]) -> None:
        self.ticks = list(zip(map(float, places), labels, strict=True))

    def include(self, values: ArrayLike) -> None:
        self._values.append(np.ravel(np.asarray(values, np.float64)))

    @property
    def scale(self) -> Transform:
        return LogTransform(10) if self.is_logarithmic else IdentityTransform()


def _distinct(low: float, high: float) -> tuple[float, float]:
    if not np.isfinite([low, high]).all():
        return -WIDENING, WIDENING
    if abs(high - low) > INDISTINCT * max(abs(low), abs(high)):
        return low, high
    room = WIDENING * abs(low) or WIDENING
    return low - room, high + room


def _with_margin(values: Floats, share: float) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = _distinct(float(finite.min()), float(finite.max())) if finite.size else (0, 1)
    return low - share * (high - low), high + share * (high - low)


class Panel:
    def __init__(self, *, is_alone: bool = True) -> None:
        self.is_alone = is_alone
        self.title = ""
        self.x, self.y = Axis(margin=0.03), Axis(margin=0.05)
        self.marks: list[Mark] = []
        self.texts: list[Text] = []
        self._level: list[Line2D] = []
        self._upright: list[Line2D] = []

    def set(
        self,
        *,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        xlim: Ends | None = None,
        ylim: Ends | None = None,
        xscale: Literal["log"] | None = None,
        yscale: Literal["log"] | None = None,
        yticks: list[tuple[float, str]] | None = None,
    ) -> None:
        """Changes the settings that are given."""
        if title is not None:
            self.title = title
        if yticks is not None:
            self.y.ticks = yticks
        for axis, label, ends, scale in (
            (self.x, xlabel, xlim, xscale),
            (self.y, ylabel, ylim, yscale),
        ):
            if label is not None:
                axis.label = label
            if scale is not None:
                axis.is_logarithmic = True
            if ends is not None:
                axis.set_limits(ends)

    def plot(self, x: ArrayLike, y: ArrayLike, **style: Any) -> Line2D:
        """A line through the points, which a NaN breaks."""
        self.x.include(x)
        self.y.include(y)
        self.marks.append(line := Line2D(np.atleast_1d(x), np.atleast_1d(y), **style))
        return line

    def points(self, x: ArrayLike, y: ArrayLike, marker: str = "o", **style: Any) -> Line2D:
        return self.plot(x, y, marker=marker, linestyle="none", **style)

    def level_line(self, y: float, **style: Any) -> None:
        """A line across the whole panel."""
        self._level.append(self.plot([np.nan] * 2, [y, y], **style))

    def upright_line(self, x: float, **style: Any) -> None:
        """A line up the whole panel."""
        self._upright.append(self.plot([x, x], [np.nan] * 2, **style))

    def fill(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        """A polygon with these corners."""
        corners = np.column_stack([x, y])
        self._add_shape(Path(np.vstack([corners, corners[0]]), closed=True), style)

    def fill_between(
        self,
        x: ArrayLike,
        low: ArrayLike,
        high: ArrayLike = 0,
        step: Literal["post"] | None = None,
        **style: Any,
    ) -> None:
        """A band with no outline, which a NaN breaks."""
        x, low, high = np.broadcast_arrays(x, low, high)
        pieces = FillBetweenPolyCollection("x", x, low, high, step=step).get_paths()
        self._add_shape(Path.make_compound_path(*pieces), style | {"linewidth": 0})

    def _add_shape(self, path: Path, style: dict[str, Any]) -> None:
        x, y = np.transpose(path.vertices)
        self.x.include(x)
        self.y.include(y)
        self.marks.append(PathPatch(path, **style))

    def place(self, box: Bbox) -> Transform:
        """Fits the marks to a box on the page, and gives the transform from data to the page."""
        x, y = self.x.limits, self.y.limits
        view = Bbox(np.column_stack([x, y]))
        to_page: Transform
        if self.x.is_logarithmic or self.y.is_logarithmic:
            scales = blended_transform_factory(self.x.scale, self.y.scale)
            to_page = scales + BboxTransform(view.transformed(scales), box)
        else:
            to_page = BboxTransform(view, box).frozen()
        for line in self._level:
            line.set_xdata(x)
        for line in self._upright:
            line.set_ydata(y)
        for mark in self.marks:
            mark.set_transform(to_page)
            mark.set_clip_box(box)
        return to_page
