"""Where long computations say how far they have come."""

from collections.abc import Callable


def _silent(label: str, done: int, total: int) -> None:
    """Nobody is watching."""


report: Callable[[str, int, int], None] = _silent
