"""Times samplebook beside its peers, in one run.

    python benchmarks/speed.py [--write] [resampling | simulation | interfaces | reports | scale]

With --write, the tables replace those in docs/speed.md.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import peers
import polars as pl
import psutil
from tables import markdown, publish
from timing import SAMPLEBOOK, SHAPES, best, rng, row, run, seconds, spread, write

import samplebook as sb
from samplebook import reading
from samplebook.documents.document import expand

HEADER = ["Work", "samplebook", "Peer", "Its time", "Ratio"]


def beside(work, ours, *request):
    return row(work, best(ours), *peers.timed(*request))


def bootstrap(statistic, shape, n):
    x = SHAPES[shape](n)
    ours = partial(sb.bootstrap, x, statistic=statistic, resamples=9_999)
    return beside(f"{statistic}, {n:,} {shape}", ours, "bootstrap", x, statistic)


def resampling(folder):
    for statistic in ("mean", "variance"):
        for shape, n in (("skewed", 1_000), ("normal", 10_000), ("two peaks", 100_000)):
            yield bootstrap(statistic, shape, n)
    yield bootstrap("mean", "rounded", 30_000)
    yield bootstrap("median", "skewed", 10_000)
    yield bootstrap("quantile(0.9)", "normal", 30_000)
    for n in (1_000, 10_000):
        x = SHAPES["skewed"](n)
        y = x + SHAPES["normal"](n)
        yield bootstrap("trimmed_mean(0.2)", "skewed", n)
        ours = partial(sb.bootstrap, [x, y], statistic="correlation")
        yield beside(f"correlation, {n:,} pairs", ours, "correlation", x, y)
        yield beside(
            f"regression, {n:,} rows", partial(sb.regression, x=x, y=y), "regression", x, y
        )
        ours = partial(sb.compare, [x, y], paired=False)
        yield beside(f"permutation test with intervals, 2 × {n:,}", ours, "permutation", x, y)
        ours = partial(sb.bootstrap, x, statistic=spread)
        yield beside(f"a Python function, {n:,} skewed", ours, "function", x)
    for shape in ("normal", "two peaks"):
        x = SHAPES[shape](1_000_000)
        yield beside(f"density, 1,000,000 {shape}", partial(sb.density, x), "density", x)


def simulation(folder):
    fleet = {"population": "integers(1, 150)", "n": 17, "target": 150, "resamples": 5_000}
    ours = partial(sb.coverage, statistic="2*mean", intervals="percentile", **fleet)
    samples = rng.integers(1, 151, (1_000, 17)).astype(float)
    yield beside("coverage, 1,000 samples × 5,000 resamples", ours, "coverage", samples)
    mixture = {"population": [f"normal({m}, 1)" for m in (0, 3, 6, 9)], "n": 800, "trials": 150}
    widths = [0.01, 0.1, 0.3, 0.6, 1, 3, 7]
    uniform = {"population": "uniform(0, 1)", "n": 3}
    for name, work in {
        "coverage of the maximum, the same size": partial(ours, statistic="max"),
        "coverage of ranks, 1,000 × 11": partial(
            sb.coverage, population="normal", n=11, statistic="median", ranks=[2, 9]
        ),
        "estimators, three × 10,000": partial(
            sb.estimators, statistics=["mean", "median", "midrange"], target=0.5, **uniform
        ),
        "order, 10,000 trials": partial(sb.order, **uniform),
        "clt, four sizes × 10,000": partial(sb.clt, population="exponential(1)"),
        "ecdf-convergence, to 1,000 × 10": partial(
            sb.ecdf_convergence, population="integers(1, 99)"
        ),
        "kde-tradeoff, seven Parzen widths": partial(
            sb.kde_tradeoff, kernel="parzen", grid=[-5, 10, 0.1], bandwidths=widths, **mixture
        ),
    }.items():
        yield [name, seconds(best(work)), "", "", ""]


def interfaces(folder):
    """The same bootstrap from a file: as a command, as a document's cell, and as a script."""
    for n in (1_000, 30_000):
        path = write(folder / f"{n}.csv", "skewed", n)
        script = (
            f"import numpy, scipy.stats; x = numpy.loadtxt(r'{path}', skiprows=1); "
            f"scipy.stats.bootstrap((x,), numpy.mean, batch={2**21 // n})"
        )
        theirs = best(partial(run, sys.executable, "-c", script), 3)
        ours = best(partial(run, SAMPLEBOOK, "compute", "bootstrap", path), 3)
        yield row(f"`compute bootstrap`, {n:,} rows", ours, "a scipy script", theirs)
        cell = partial(
            expand, "```{study}\nbootstrap\n```", folder / "x.qmd", {"data": path.name}, "x"
        )
        yield [f"a `bootstrap` cell with its figure, {n:,} rows", seconds(best(cell)), "", "", ""]
    path, n = folder / "wide.csv", 5_000_000
    for columns in (1, 4):
        pl.DataFrame({name: SHAPES[name](n) for name in list(SHAPES)[:columns]}).write_csv(path)
        yield beside(
            f"reading {n:,} rows × {columns}",
            lambda: reading.read(path, wanted=["normal"]).numbers("normal"),
            "read",
            path,
        )


def reports(folder):
    shutil.copy(Path(__file__).with_name("peer.qmd"), folder)
    shapes = list(SHAPES)

    def data(name, index=0, n=500):
        return write(folder / f"{name}.csv", shapes[index % len(shapes)], n)

    def with_jupyter(path):
        run(SAMPLEBOOK, "quarto", "render", "peer.qmd", "-P", f"data:{path.name}", cwd=folder)

    def ours(*paths):
        run(SAMPLEBOOK, "report", *paths, "-o", tempfile.mkdtemp(dir=folder))

    with_jupyter(data("warm"))
    ours(data("warm"))
    for n in (100, 5_000):
        mine, theirs = (
            best(lambda f=f, n=n: f(data("one", 1, n)), 25, 3) for f in (ours, with_jupyter)
        )
        yield row(f"one report, {n:,} rows", mine, "Quarto with Jupyter", theirs)
    ten = [data(f"set{index}", index) for index in range(10)]
    theirs = best(lambda: [*map(with_jupyter, ten)])
    yield row("ten reports, 500 rows each", best(lambda: ours(*ten)), "the same, ten times", theirs)

    site = folder / "site"
    run(SAMPLEBOOK, "new", site)
    for index in range(49):
        run(SAMPLEBOOK, "add", data(f"set{index}", index), cwd=site)
    build = partial(run, SAMPLEBOOK, "build", site)
    full = best(build, most=1)
    yield row("`build` of 50 reports, none changed", best(build), "our full build", full)
    [changed] = site.rglob("set7.csv")
    once = best(lambda: (write(changed, "skewed", 500), build()), 8)
    yield row("`build` of 50 reports, one changed", once, "our full build", full)


def scale(folder):
    """Memory is the peak of all the command's processes together, shared pages counted once."""
    for shape in ("skewed", "series"):
        for n in (1_000_000, 10_000_000):
            path, out = write(folder / "big.csv", "skewed", n), Path(tempfile.mkdtemp(dir=folder))
            if shape == "series":
                pl.read_csv(path).select(pl.all().ewm_mean(alpha=0.3)).write_csv(
                    path, float_precision=6
                )
            start, peak = time.perf_counter(), 0
            job = psutil.Popen(
                [SAMPLEBOOK, "report", path, "-o", out],
                stderr=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
            while job.poll() is None:
                try:
                    family = (job, *job.children(recursive=True))
                    peak = max(peak, sum(process.memory_full_info().pss for process in family))
                except psutil.Error:
                    continue
                time.sleep(0.1)
            [pdf] = out.glob("reports/*.pdf")
            taken = seconds(time.perf_counter() - start)
            yield [
                f"{n:,} {shape}",
                taken,
                f"{peak / 1e9:.2f} GB",
                f"{pdf.stat().st_size / 1e6:.2f} MB",
            ]


TABLES = {table.__name__: table for table in (resampling, simulation, interfaces, reports, scale)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        with tempfile.TemporaryDirectory() as scratch:
            header = ["Rows", "Time", "Memory", "PDF"] if name == "scale" else HEADER
            table = markdown(header, TABLES[name](Path(scratch)))
        publish(name, table, "speed.md" if arguments.write else None)
