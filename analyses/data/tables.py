"""A whole table made ready for a study of all its columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..options import SEED
from .designs import Design, Series
from .frames import Frame
from .inputs import Data, RowOptions, design_for, frame_for, frequencies
from .kinds import Kind
from .views import View

# The design is judged from this many columns.
COLUMNS_JUDGED = 20


@dataclass(frozen=True)
class WholeTable:
    """A frame with one row for each case, in order of time if it is a series, and one design.

    `rows` is how many rows the table had before any counts were written out.
    """

    frame: Frame
    design: Design
    kinds: dict[str, Kind]
    rows: int
    seed: int

    @property
    def cases(self) -> int:
        return self.frame.glance(1).values.size

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]


def table_design(frame: Frame, options: Mapping[str, Any]) -> Design:
    """What the rows are, judged from the measurements or, if there are none, the categories."""
    kinds = frame.kinds
    if frame.weight:
        return Design(given=True)
    judged = [name for name in kinds if kinds[name] == "measurement"]
    judged = judged or [name for name in kinds if kinds[name] == "category"]
    columns = [frame.glance(name) for name in judged[:COLUMNS_JUDGED]]
    return design_for(frame, columns, options) if columns else Design()


def whole_table(data: Data, options: RowOptions) -> WholeTable:
    frame = frame_for(data, options)
    if len(sizes := {frame.glance(name).values.size for name in frame.names}) != 1:
        raise InputError(f"The columns must have one length, but have {sorted(sizes)}.")
    [size], kinds = sizes, dict(frame.kinds)
    if not size:
        raise InputError("The table has no rows.")
    design = table_design(frame, options)
    named: dict[str, Kind] = {"weights": "weight", "cluster": "subject", "time": "time"}
    for option, kind in named.items():
        if isinstance(key := options.get(option), str | int):
            kinds[frame.name(key)] = kind
    weights = options.get("weights", frame.weight)
    order: Any = slice(None)
    if weights is not None:
        order = np.repeat(np.arange(size), frequencies(frame, weights))
    elif isinstance(design, Series):
        order = design.order
    design = design.of_rows(order).simplified()
    return WholeTable(
        View(frame, order, fixed=design), design, kinds, size, options.get("seed", SEED)
    )
