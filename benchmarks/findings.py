"""Measures how often the overview finds what is not there, and misses what is.

    python benchmarks/findings.py [--samples 500] [--write] [noise | planted | together]

With --write, the tables replace those in docs/coverage.md.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from zlib import crc32

import numpy as np
from designs import ar
from tables import markdown, publish

import samplebook

LABELS = np.array(list("abcdefgh"))


def table(rng, rows, numbers=14, labels=6, draw=None, draw_labels=None):
    draw = draw or (lambda: rng.normal(size=rows))
    draw_labels = draw_labels or (lambda groups: rng.integers(groups, size=rows))
    columns = {f"m{k}": draw() for k in range(numbers)}
    return columns | {f"c{k}": LABELS[draw_labels(2 + k % 4)] for k in range(labels)}


def skewed(rng, rows=200):
    def rare_and_common(groups):
        return np.minimum(rng.geometric(0.7, rows) - 1, groups - 1)

    return table(rng, rows, draw=lambda: rng.lognormal(size=rows), draw_labels=rare_and_common)


def heavy(rng):
    return table(rng, 200, draw=lambda: rng.standard_t(3, 200))


def counts(rng):
    return table(rng, 300, draw=lambda: rng.poisson(0.8, 300))


def clustered(rng, count=30, rows=10):
    """Half of the categories belong to the subjects, and half to the rows."""
    who = np.repeat(np.arange(count), rows)

    def draw_labels(groups):
        return (
            rng.integers(groups, size=count)[who]
            if groups % 2
            else rng.integers(groups, size=who.size)
        )

    def draw():
        return rng.normal(size=count)[who] + rng.normal(size=who.size)

    return {"patient_id": who} | table(rng, who.size, draw=draw, draw_labels=draw_labels)


def serial(rng, rows=300, phi=0.8, dated=True, draw=None):
    """The categories stay the same for runs of rows, too."""

    def draw_labels(groups):
        return np.repeat(rng.integers(groups, size=rows // 10), 10)

    dates = {"date": np.arange(rows).astype("datetime64[D]")} if dated else {}
    return dates | table(
        rng, rows, draw=draw or (lambda: ar(rng, rows, phi)), draw_labels=draw_labels
    )


def walks(rng):
    return serial(rng, draw=lambda: rng.normal(size=300).cumsum())


NOISE = {
    "normal, 400 rows by 20 columns": partial(table, rows=400),
    "normal, 30 rows by 20": partial(table, rows=30),
    "normal, 8 rows by 4": partial(table, rows=8, numbers=3, labels=1),
    "normal, 100 rows by 2": partial(table, rows=100, numbers=1, labels=1),
    "normal, 200 rows by 100": partial(table, rows=200, numbers=90, labels=10),
    "lognormal, with rare groups": skewed,
    "Student's t(3)": heavy,
    "Poisson counts": counts,
    "30 subjects by 10 rows": clustered,
    "12 subjects by 25 rows": partial(clustered, count=12, rows=25),
    "AR(0.8), 300 dates": serial,
    "AR(0.5), 100 dates": partial(serial, rows=100, phi=0.5),
    "AR(0.8), no clock": partial(serial, dated=False),
    "random walks, 300 dates": walks,
}
PLANTED = {"19 measurements and 1 category": 1, "14 and 6": 6, "10 and 10": 10}
TOGETHER = {
    "4 normal groups of 20": ([20] * 4, [1] * 4, "normal"),
    "8 normal groups of 12": ([12] * 8, [1] * 8, "normal"),
    "sizes 10, 30, 100 and sds 3, 2, 1": ([10, 30, 100], [3, 2, 1], "normal"),
    "4 exponential groups of 30, sds 1 to 4": ([30] * 4, [1, 2, 3, 4], "exponential"),
    "3 arms for each of 15 subjects": ([15] * 3, [1] * 3, "subjects"),
}


def noise(name, samples):
    rng = np.random.default_rng(crc32(name.encode()))
    found = [bool(samplebook.overview(NOISE[name](rng)).findings) for _ in range(samples)]
    return [name, f"{np.mean(found):.1%}"]


def planted(name, samples):
    """One of the measurements is half a standard deviation higher in one of two groups of 200."""
    rng, labels, found = np.random.default_rng(crc32(name.encode())), PLANTED[name], []
    for _ in range(samples):
        columns, side = table(rng, 400, 20 - labels, labels), rng.permutation(400) % 2
        columns |= {"c0": LABELS[side], "m3": columns["m3"] + 0.5 * side}
        told = (
            each for lead in samplebook.overview(columns).findings for each in (lead, *lead.also)
        )
        found.append(any(each.columns == ("m3", "c0") for each in told))
    return [name, f"{np.mean(found):.1%}"]


def together(name, samples):
    """All the groups have the same mean, so every pair's interval should hold 0."""
    rng, (sizes, sds, kind), held, rejected = np.random.default_rng(1), TOGETHER[name], [], []
    groups = np.repeat(np.arange(len(sizes)), sizes)
    for seed in range(samples):
        errors = (
            rng.exponential(size=groups.size) - 1
            if kind == "exponential"
            else rng.normal(size=groups.size)
        )
        columns = {"g": LABELS[groups], "y": np.take(sds, groups) * errors}
        if kind == "subjects":
            who = np.tile(np.arange(sizes[0]), len(sizes))
            columns |= {"subject": who, "y": columns["y"] + 2 * rng.normal(size=sizes[0])[who]}
        result = samplebook.compare(columns, column="y", by="g", seed=seed)
        held.append(all(pair.interval.holds(0) for pair in result.pairs if pair.interval.bounded))
        rejected.append(result.p_value is not None and result.p_value <= 0.05)
    return [name, f"{np.mean(held):.3f}", f"{np.mean(rejected):.3f}"]


TABLES = {
    "noise": (noise, NOISE, ["Noise", "Overviews with any finding"]),
    "planted": (planted, PLANTED, ["Columns", "Found"]),
    "together": (together, TOGETHER, ["Groups", "All intervals hold", "The test rejects"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for name in arguments.tables or TABLES:
            measure, cases, header = TABLES[name]
            rows = list(pool.map(partial(measure, samples=arguments.samples), cases))
            publish(name, markdown(header, rows), "coverage.md" if arguments.write else None)
