"""Times studies from Python, as commands and as cells, and the reading of a file."""

import json
import sys
from functools import partial
from typing import NamedTuple

import peers
import polars as pl
from timing import SAMPLEBOOK, SHAPES, best, ratio, rng, row, run, seconds

import samplebook as sb
from samplebook import reading
from samplebook.documents.document import expand


class Job(NamedTuple):
    """`source` is the peer's way of doing it, to the columns `x` and `y` of `n` rows."""

    work: str
    sizes: tuple[int, ...]
    study: str
    options: dict
    peer: str
    source: str


SCIPY = "from scipy import stats\n"
JOBS = [
    Job(
        "`bootstrap` of a mean",
        (1_000, 30_000),
        "bootstrap",
        {"column": "x"},
        "scipy",
        SCIPY + "stats.bootstrap((x,), np.mean, batch=2**21 // n)",
    ),
    Job(
        "`jackknife` of a correlation",
        (100, 10_000),
        "jackknife",
        {"statistic": "correlation(x, y)"},
        "scipy in a loop",
        SCIPY + "[stats.pearsonr(np.delete(x, i), np.delete(y, i))[0] for i in range(n)]",
    ),
    Job(
        "`test` of a mean",
        (100, 10_000),
        "test",
        {"column": "x", "null": 6},
        "scipy",
        SCIPY + "stats.ttest_1samp(x, 6); stats.bootstrap((x,), np.mean, batch=2**21 // n)",
    ),
    Job(
        "`test` of a population",
        (100, 3_000),
        "test",
        {"column": "x", "null": "exponential(0.2)", "resamples": 9_999},
        "scipy",
        SCIPY + "known = {'loc': 0, 'scale': 5}\n"
        "stats.goodness_of_fit(stats.expon, x, known_params=known, statistic='ks')",
    ),
    Job(
        "`fit` of a gamma",
        (100, 3_000),
        "fit",
        {"column": "x", "family": "gamma", "resamples": 999},
        "scipy",
        SCIPY + "stats.goodness_of_fit(stats.gamma, x, known_params={'loc': 0}, n_mc_samples=999)",
    ),
    Job(
        "`smooth`",
        (100, 1_000),
        "smooth",
        {"x": "x", "y": "y"},
        "statsmodels",
        "from statsmodels.nonparametric.kernel_regression import KernelReg\n"
        "KernelReg(y, x, 'c').fit(np.linspace(x.min(), x.max(), 200))",
    ),
    Job(
        "`power` of the t test",
        (20, 2_000),
        "power",
        {"population": "exponential(1)", "null": 0.9, "trials": 10_000},
        "scipy",
        SCIPY + "draw = np.random.default_rng().exponential\n"
        "test = lambda x, axis: stats.ttest_1samp(x, 0.9, axis=axis)\n"
        "stats.power(test, draw, n, significance=0.05, batch=2**20 // n)",
    ),
]


def _job(job, n, folder):
    """A row with our time and the ratio, from Python, as a cell and as a command."""
    x = SHAPES["skewed"](n)
    table = {"x": x, "y": x**0.5 + rng.normal(size=n)}
    path = folder / "data.csv"
    pl.DataFrame(table).write_csv(path)
    simulates = "population" in job.options
    options = job.options | ({"n": n} if simulates else {})
    files = [] if simulates else [path]

    function = partial(getattr(sb, job.study), None if simulates else table, **options)
    function()
    lines = {"study": job.study, **({} if simulates else {"data": path.name}), **options}
    body = "".join(f"{json.dumps(key)}: {json.dumps(value)}\n" for key, value in lines.items())
    cell = partial(expand, f"```{{study}}\n{body}```", folder / "x.qmd", {}, "x")
    cell()
    settings = [f"-P{key}:{value}" for key, value in options.items()]
    command = partial(run, SAMPLEBOOK, "compute", job.study, *files, *settings)
    ours = best(function, 0.5), best(cell, 0.5), best(command, 3, 5)

    load = (
        f"import numpy as np\nn = {n}\n"
        if simulates
        else f"import numpy as np\nx, y = np.loadtxt(r'{path}', delimiter=',', skiprows=1).T\n"
        "n = x.size\n"
    )
    script = best(partial(run, sys.executable, "-c", load + job.source), 5, 5)
    theirs = *peers.timed_source(load, job.source), script
    pairs = zip(ours, theirs, strict=True)
    return [f"{job.work}, n = {n:,}", job.peer, *(f"{seconds(a)}, {ratio(a, b)}" for a, b in pairs)]


def studies(folder):
    for job in JOBS:
        for n in job.sizes:
            yield _job(job, n, folder)


def files(folder):
    path, n = folder / "wide.csv", 5_000_000
    for columns in (1, 4):
        pl.DataFrame({name: SHAPES[name](n) for name in list(SHAPES)[:columns]}).write_csv(path)
        ours = best(lambda: reading.read(path, wanted=["normal"]).numbers("normal"))
        yield row(f"reading {n:,} rows × {columns}", ours, *peers.timed("read", path))
