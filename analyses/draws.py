"""The simulation kernel: seeded, chunked, on all cores, and bounded in memory."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
from numpy.random import SFC64, Generator

from . import progress
from .errors import InputError
from .results import Floats, Ints

CHUNK = 2**17  # Draws at a time: their values fit a core's cache.
MAX_DRAWS = 100_000_000_000
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# Freeing one large block raises glibc's threshold for returning memory to the system (mallopt(3)),
# so each chunk reuses the last one's pages. Page faults would otherwise cost three times the work.
np.empty(2**24, np.uint8)

Stream: TypeAlias = tuple[int, ...]
Work: TypeAlias = Callable[[Generator, int, int], Floats]


def generator(stream: Stream) -> Generator:
    """The random numbers of one stream: the seed, then numbers that say what they are for."""
    seed, *purpose = stream
    return Generator(SFC64(np.random.SeedSequence(seed, spawn_key=purpose)))


def indices(rng: Generator, n: int, rows: int, size: int) -> Ints:
    """Uniform draws from range(n), cut from raw bits. Rejection keeps them exactly unbiased."""
    word = np.dtype(np.uint16 if n <= 2**12 or n == 2**16 else np.uint32)
    count = rows * size
    bits = rng.bit_generator.random_raw(count * word.itemsize // 8 + 1).view(word)[:count]
    step, spare = divmod(256**word.itemsize, max(n, 2))
    if step > 1:
        bits //= step
    if spare or n == 1:
        rejected = np.flatnonzero(bits >= n)
        bits[rejected] = rng.integers(n, size=rejected.size)
    return bits.astype(np.intp).reshape(rows, size)


def check_draws(count: int, size: int) -> None:
    if count * size > MAX_DRAWS:
        raise InputError(
            f"That would take {count * size:,} random draws, and the limit is {MAX_DRAWS:,}. "
            "Ask for fewer resamples or trials."
        )


def simulate(
    work: Work, count: int, size: int, stream: Stream, *, rows: int = 0, parallel: bool = True
) -> Floats:
    """`count` rows of results, each of which takes `size` draws.

    `work(rng, rows, keep)` draws for `rows` rows and returns results for the first `keep`. Chunks
    and their streams depend on `size` alone, so a short run is the start of a long one, whatever
    the number of threads.
    """
    check_draws(count, size)
    rows = rows or min(max(CHUNK // size, 1), 2_500)
    span = rows * min(max(8 * CHUNK // (rows * size), 1), 8)

    def task(start: int) -> Floats:
        rng = generator((*stream, start // span))
        with np.errstate(all="ignore"):
            firsts = range(start, min(start + span, count), rows)
            return np.concatenate([work(rng, rows, min(rows, count - at)) for at in firsts])

    starts = range(0, count, span)
    workers = min(CORES, len(starts), max(2**25 // size, 2)) if parallel else 1
    pool = ThreadPoolExecutor(workers)
    parts = []
    try:
        for part in (pool.map if workers > 1 else map)(task, starts):
            parts.append(part)
            progress.report("Simulating", len(parts), len(starts))
    finally:
        pool.shutdown(cancel_futures=True)
    return np.concatenate(parts)
