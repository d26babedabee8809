"""Permutation tests of a difference: every rearrangement when there are few, else random ones."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, combinations
from math import comb, sqrt

import numpy as np
from numpy.random import Generator

from ..results import Floats, Ints, internal
from ..simulation.batches import Drawn, Source
from ..simulation.draws import CHUNK, indices, simulate
from ..statistics.definition import Statistic

MAX_EXACT = 100_000
STREAM = 3


@dataclass(frozen=True)
class Test:
    p_value: float | None
    p_value_error: float
    permutations: int
    exact: bool
    differences: Floats = internal()


def _splits(n: int, first: int) -> list[Ints]:
    """Every way to deal n rows to two groups, `first` of them to the first."""
    size = min(first, n - first)
    picked = np.fromiter(chain.from_iterable(combinations(range(n), size)), np.intp)
    behind = np.full((comb(n, size), n), size == first)
    np.put_along_axis(behind, picked.reshape(-1, size), size != first, axis=1)
    return np.hsplit(np.argsort(behind, axis=1, kind="stable"), [first])


def _random_splits(rng: Generator, rows: int, keep: int, n: int, first: int) -> list[Ints]:
    """Random keys carry each row's number in their low bits, so a partition deals the rows."""
    mask = np.uint64((1 << n.bit_length()) - 1)
    keys = rng.bit_generator.random_raw((rows, n))[:keep]
    keys &= ~mask
    keys |= np.arange(n, dtype=np.uint64)
    keys.partition(first, axis=1)
    return [(part & mask).view(np.int64) for part in np.hsplit(keys, [first])]


def _swapped(swap: Ints) -> list[Ints]:
    """Rows of both columns, end to end, with the two values of some pairs exchanged."""
    n = swap.shape[1]
    return [np.arange(n) + n * swap, np.arange(n) + n * (1 - swap)]


def permutation_test(
    pooled: Source,
    first: int,
    statistic: Statistic,
    paired: bool,
    alternative: str,
    count: int,
    seed: int,
) -> Test:
    """`pooled` holds the first group's rows, then the second's."""
    n = pooled.columns[0].size

    def difference(groups: list[Ints]) -> Floats:
        a, b = (Drawn(pooled, index) for index in groups)
        with np.errstate(all="ignore"):
            return statistic.value(a) - statistic.value(b)

    fewer = min(first, n - first)
    ways = MAX_EXACT + 1 if fewer > 20 else 2**first if paired else comb(n, fewer)
    if exact := ways <= MAX_EXACT and ways * n <= 50 * CHUNK:
        bits = np.arange(ways)[:, None] >> np.arange(fewer) & 1
        differences = difference(_swapped(bits) if paired else _splits(n, first))
    else:
        differences = simulate(
            lambda rng, rows, keep: difference(
                _swapped(indices(rng, 2, rows, first)[:keep])
                if paired
                else _random_splits(rng, rows, keep, n, first)
            ),
            count,
            n,
            (seed, STREAM),
            parallel=statistic.parallel,
        )
    differences = differences[np.isfinite(differences)]
    observed = difference(np.hsplit(np.arange(n)[None], [first]))[0]
    if not (np.isfinite(observed) and differences.size):
        return Test(None, 0.0, differences.size, exact, differences)
    sides: dict[str, Callable[[Floats], Floats]] = {"greater": np.positive, "less": np.negative}
    side = sides.get(alternative, np.abs)
    slack = 1e-9 * np.abs(differences).mean() + 8 * np.spacing(abs(pooled.centres[0])) * (
        statistic.power == 1
    )
    beyond = int((side(differences) >= side(observed) - slack).sum())
    # The data are one more arrangement, so a random test's p is never 0.
    p = beyond / differences.size if exact else (beyond + 1) / (differences.size + 1)
    error = 0.0 if exact else sqrt(p * (1 - p) / differences.size)
    return Test(p, error, differences.size, exact, differences)
