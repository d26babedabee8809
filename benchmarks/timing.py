"""Clocks, and the data that the benchmarks run on."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

# An editable samplebook is compiled by its first run, as pip compiles the peers.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
SAMPLEBOOK = str(Path(sys.executable).with_name("samplebook"))
rng = np.random.default_rng()  # Unseeded, so that nothing can be tuned to the data.
SHAPES = {
    "normal": lambda n: rng.normal(50, 8, n),
    "skewed": lambda n: rng.gamma(2, 3, n),
    "two peaks": lambda n: rng.normal(rng.choice([0, 6], n), 1),
    "rounded": lambda n: rng.gamma(9, 2, n).round(1),
}


def spread(x):
    """A statistic as a user might write one."""
    return np.abs(x - x.mean()).mean()


def write(path, shape, n):
    pl.DataFrame({"value": SHAPES[shape](n)}).write_csv(path, float_precision=6)
    return path


def best(work, budget=2.0, most=60):
    """The least time of some runs: as many as fit in the budget, and at least one."""
    times = []
    while len(times) < most and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*command, cwd=None):
    environment = os.environ | {"QUARTO_PYTHON": sys.executable}
    done = subprocess.run([*map(str, command)], cwd=cwd, env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())


def seconds(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def ratio(ours, theirs):
    return f"{theirs / ours:,.{2 if theirs < 2 * ours else 1 if theirs < 30 * ours else 0}f}×"


def row(work, ours, peer, theirs):
    return [work, seconds(ours), peer, seconds(theirs), ratio(ours, theirs)]
