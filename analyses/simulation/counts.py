"""Sums over ordinary resamples, from how often each row occurs in each resample.

One matrix of counts serves every power of every column. Its rows are multinomial, but are not
drawn one occurrence at a time. Independent Poisson counts are multinomial given their total, and
one look-up gives four of them. So each resample starts as Poisson counts that add up to a little
less than it needs, and single draws make up the rest.
"""

from functools import cached_property, lru_cache, reduce
from itertools import pairwise
from math import ceil, sqrt

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..results import Floats, Ints
from .draws import Stream, indices, simulate

# A longer sample is resampled in pieces, so that their counts stay in the processor's cache.
LONGEST_PIECE = 2**14
# Threads wait for each other between numpy's calls, so each call is given many counts. A chunk has
# the most of these resamples that fit, each of which divides the usual numbers of resamples evenly.
MOST_COUNTS, CHUNK_ROWS = 2_600_000, (2_500, 1_250, 500, 250, 125)
# BLAS would split a product with many more counts among threads, which could move its last digits.
COUNTS_IN_A_PRODUCT = 2**18
# The Poisson counts fall short of their total by this many standard deviations, on average.
SHORTFALL = 2.2
# A Poisson count with a mean below 1 is as large as this less than once in 10^13.
COUNT_LIMIT = 16
WORDS = 2**16


class Lookup:
    """Draws outcomes with given chances, one from each 16 random bits.

    An outcome has as many of the 65,536 words as its chance fills completely. The few words left
    over lead to another look-up, on what remains of each chance, so nothing is rounded.
    """

    def __init__(self, outcomes: NDArray[np.uint32], chances: Floats) -> None:
        self._outcomes = outcomes
        self._remainders, whole = np.modf(chances * (WORDS / chances.sum()))
        self._by_word = np.repeat(outcomes, whole.astype(np.intp))

    @cached_property
    def _rest(self) -> "Lookup":
        return Lookup(self._outcomes, self._remainders)

    def draw(self, rng: Generator, size: int) -> NDArray[np.uint32]:
        words = rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
        found = self._by_word.take(words, mode="clip")
        if (spare := np.flatnonzero(words >= self._by_word.size)).size:
            found[spare] = self._rest.draw(rng, spare.size)
        return found


class Poisson:
    """Poisson counts, four from each look-up."""

    def __init__(self, mean: float) -> None:
        single = np.cumprod(np.append(np.exp(-mean), mean / np.arange(1, COUNT_LIMIT)))
        fours = np.indices([COUNT_LIMIT] * 4, np.uint8).reshape(4, -1).T.copy().view(np.uint32)
        chances = np.ravel(reduce(np.multiply.outer, [single] * 4)).astype(np.float64)
        self._fours = Lookup(fours[:, 0], chances)

    def draw(self, rng: Generator, size: int) -> NDArray[np.uint8]:
        return self._fours.draw(rng, size // 4 + 1).view(np.uint8)[:size]


_poisson = lru_cache(maxsize=8)(Poisson)


def counts(rng: Generator, size: int, totals: Ints, poisson: Poisson) -> NDArray[np.uint8]:
    """For each total, how often each of `size` rows comes up in that many uniform draws."""
    rows = totals.size
    flat = poisson.draw(rng, rows * size)
    table = flat.reshape(rows, size)
    lacking = totals - table.sum(axis=1, dtype=np.uint16)
    if (over := np.flatnonzero(lacking < 0)).size:  # These start again from nothing.
        table[over], lacking[over] = 0, totals[over]
    cells = np.repeat(size * np.arange(rows), lacking)
    cells += indices(rng, size, 1, cells.size)[0]
    np.add.at(flat, cells, np.uint8(1))
    return table


def resampled_sums(terms: Floats, count: int, stream: Stream) -> Floats:
    """The sum of each row of `terms` over each of `count` resamples of its columns.

    Each row has a product of its own with the counts, so that not even the rounding of its sums
    depends on the other rows.
    """
    n = terms.shape[1]
    edges = np.linspace(0, n, ceil(n / LONGEST_PIECE) + 1).astype(np.intp)
    sizes, longest = np.diff(edges), ceil(n / (edges.size - 1))
    # A piece's share of the draws varies too, unless it is the only piece.
    variance = longest * (2 - longest / n)
    poisson = _poisson(round(1 - SHORTFALL * sqrt(variance) / longest, 2))
    step = COUNTS_IN_A_PRODUCT // longest

    def work(rng: Generator, rows: int, keep: int) -> Floats:
        shares = rng.multinomial(n, sizes / n, rows).T
        sums = np.zeros((len(terms), rows))
        for (start, stop), totals in zip(pairwise(edges.tolist()), shares, strict=True):
            table = counts(rng, stop - start, totals, poisson)
            for at in range(0, keep, step):
                some = table[at : at + step].astype(np.float64)
                for total, term in zip(sums, terms, strict=True):
                    # Unlike `@`, `dot` lets the other threads run during a product of few rows.
                    total[at : at + step] += some.dot(term[start:stop])
        return sums[:, :keep].T

    rows = next(rows for rows in CHUNK_ROWS if rows * longest <= MOST_COUNTS)
    return simulate(work, count, n, stream, rows=rows)
