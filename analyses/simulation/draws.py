"""Runs simulations in seeded chunks, on all cores and in bounded memory."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import current_thread
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.random import SFC64, Generator

from .. import progress
from ..errors import InputError
from ..results import Floats, Ints

CHUNK = 3 * 2**17  # Draws at a time: few enough for the cache, enough to keep threads busy.
MOST_ROWS_PER_CHUNK = 2_500
MOST_CHUNKS_PER_TASK = 8
MOST_DRAWS_IN_MEMORY = 2**25  # Over all threads, so very large samples use fewer threads.
_THREAD_NAME = "samplebook"
MAX_DRAWS = 100_000_000_000
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# Freeing one large block raises glibc's threshold for returning memory to the system (mallopt(3)),
# so each chunk reuses the last one's pages. Page faults would otherwise cost three times the work.
np.empty(2**25 - 2**16, np.uint8)

T = TypeVar("T")
R = TypeVar("R")
# The user's seed, then numbers that say what the draws are for. Different streams are independent.
Stream: TypeAlias = tuple[int, ...]
Work: TypeAlias = Callable[[Generator, int, int], Floats]


def generator(stream: Stream) -> Generator:
    """The random numbers of one stream, which are the same on every run."""
    seed, *purpose = stream
    return Generator(SFC64(np.random.SeedSequence(seed, spawn_key=purpose)))


def child_seed(seed: int, index: int) -> int:
    """A seed of its own for one of several groups; the first keeps the seed."""
    return seed + (index << 32)


def indices(rng: Generator, n: int, rows: int, size: int) -> Ints:
    """A `rows` by `size` array of uniform draws from range(n).

    Cutting the generator's raw bits into short words is faster than `rng.integers`. The few words
    that fall beyond the last whole multiple of n are drawn again, so there is no bias.
    """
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
    """Refuses `count` samples of `size` draws each, if they would take too long."""
    if count * size > MAX_DRAWS:
        raise InputError(
            f"That would take {count * size:,} random draws, and the limit is {MAX_DRAWS:,}. "
            "Ask for fewer resamples or trials."
        )


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Pools are reused, as new threads are slow at first. Threads do not survive a fork, so the
    process's id is part of the key."""
    return ThreadPoolExecutor(workers, _THREAD_NAME)


def mapped(task: Callable[[T], R], items: Sequence[T], most: int = 64) -> list[R]:
    """The task's result for each item, on several threads. Ctrl-C cancels those not yet begun."""
    workers = min(CORES, most)
    # A worker that waited for other tasks of its own pool could wait for ever.
    is_nested = current_thread().name.startswith(_THREAD_NAME)
    serial = is_nested or min(workers, len(items)) < 2
    futures = [] if serial else [_pool(workers, os.getpid()).submit(task, item) for item in items]
    parts = []
    try:
        for part in map(task, items) if serial else (future.result() for future in futures):
            parts.append(part)
            progress.report("Computing", len(parts), len(items))
    finally:
        for future in futures:
            future.cancel()
    return parts


def chunk_rows(size: int) -> int:
    """How many samples are drawn at a time, if each takes `size` draws."""
    return min(max(CHUNK // size, 1), MOST_ROWS_PER_CHUNK)


def simulate(
    work: Work, count: int, size: int, stream: Stream, *, rows: int = 0, parallel: bool = True
) -> Floats:
    """`count` rows of results, each of which takes `size` draws.

    `work(rng, rows, keep)` draws for `rows` rows and returns results for the first `keep`. Chunks
    and their streams depend on `size` alone, so a short run is the start of a long one, whatever
    the number of threads.
    """
    check_draws(count, size)
    rows = rows or chunk_rows(size)
    rows_per_task = rows * min(max(2 * CHUNK // (rows * size), 1), MOST_CHUNKS_PER_TASK)

    def task(start: int) -> Floats:
        rng = generator((*stream, start // rows_per_task))
        with np.errstate(all="ignore"):
            firsts = range(start, min(start + rows_per_task, count), rows)
            return np.concatenate([work(rng, rows, min(rows, count - at)) for at in firsts])

    workers = max(MOST_DRAWS_IN_MEMORY // size, 2) if parallel else 1
    return np.concatenate(mapped(task, range(0, count, rows_per_task), workers))
