"""Measures the default answer through real files, whose rows are related in many ways.

    python benchmarks/designs.py [--samples 1000] [--write] [WORD ...]

Each trial writes a CSV and runs a study on it, with no option that says what the rows are. Words
choose the designs whose names hold them. --write replaces the tables in docs/coverage.md.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from math import exp, sqrt
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import numpy as np
import polars as pl
from scipy import signal, special
from tables import markdown, publish

from samplebook.studies.register import Study
from samplebook.studies.runner import Runner

RESAMPLES = 999


def ar(rng, n, phi):
    """An autoregression with variance 1."""
    return signal.lfilter([sqrt(1 - phi**2)], [1, -phi], rng.normal(size=n + 300))[300:]


def days(n, form="%Y-%m-%d"):
    return [(date(2021, 3, 1) + timedelta(day)).strftime(form) for day in range(n)]


def subjects(rng, count=30, rows=10, sd=2.0, name="patient_id", label=int, skewed=False):
    """x and y each have a subject's effect and noise, and have a correlation of 0.5."""
    who = np.repeat(np.arange(count), rows(rng, count) if callable(rows) else rows)
    draw = (lambda n: rng.exponential(size=n) - 1) if skewed else (lambda n: rng.normal(size=n))
    y, other = ((sd * draw(count)[who] + rng.normal(size=who.size)) / sqrt(sd**2 + 1) for _ in "ab")
    labels = [label(number) for number in rng.permutation(count) + 1]
    return {name: [labels[i] for i in who], "y": y, "x": 0.5 * y + sqrt(0.75) * other}


def unequal(rng, count):
    return rng.geometric(0.12, count)


def letters(number):
    return "".join(chr(97 + number // 26**k % 26) for k in range(3))


def trial_by_subject(rng, treated=12, count=30):
    table = subjects(rng, count)
    return table | {"arm": np.repeat(np.where(np.arange(count) < treated, "a", "b"), 10)}


def crossover(rng, rows=4):
    """Each subject has both arms, and a response of its own to the difference."""
    table = subjects(rng, 20, 2 * rows)
    arm = np.tile(np.repeat([0, 1], rows), 20)
    y = table["y"] + np.repeat(rng.normal(size=20), 2 * rows) * (arm - 0.5)
    return table | {"y": y, "arm": np.array(["a", "b"])[arm]}


def schools(rng):
    table = subjects(rng, 15, 30, 0.5, "school", "School {}".format)
    pupils = np.repeat(np.arange(225), 2)
    return table | {"pupil_id": pupils, "y": table["y"] + rng.normal(size=225)[pupils]}


def panel(rng):
    y = np.concatenate([rng.normal() + ar(rng, 15, 0.7) for _ in range(25)])
    countries = np.repeat([letters(k) for k in range(25)], 15)
    return {"country": countries, "year": np.tile(np.arange(2001, 2016), 25), "y": y}


def series(rng, n=300, phi=0.8, clock="date", shape=lambda y: y):
    y = ar(rng, n, phi)
    clocks = {
        "date": lambda: days(n),
        "when": lambda: days(n, "%d/%m/%Y"),
        "elapsed_s": lambda: (0.5 * np.arange(n) + rng.uniform(0, 0.05, n)).round(3),
        "stamp": lambda: 1_700_000_000 + 60 * np.arange(n),
        "timestamp": lambda: 1_700_000_000 + rng.geometric(0.01, n).cumsum(),
        "k": lambda: 2.5 * np.arange(n),
        "period": lambda: np.repeat(["before", "after"], n // 2),
    }
    return {clock: clocks[clock](), "y": shape(y), "x": 0.5 * y + sqrt(0.75) * ar(rng, n, phi)}


def sites(rng, shared=0.0, apart=3):
    common = ar(rng, 100, 0.8)
    y = [sqrt(shared) * common + sqrt(1 - shared) * ar(rng, 100, 0.8) for _ in range(3)]
    y = np.concatenate(y) + np.repeat([-apart, 0, apart], 100)
    return {"site": np.repeat(["north", "mid", "south"], 100), "date": days(100) * 3, "y": y}


def monthly(rng):
    year, month = np.divmod(np.arange(180), 12)
    return {"year": 2005 + year, "month": month + 1, "y": ar(rng, 180, 0.6)}


def events(rng):
    day = np.repeat(np.arange(60), rng.poisson(8, 60) + 1)
    return {"date": np.array(days(60))[day], "y": ar(rng, 60, 0.4)[day] + rng.normal(size=day.size)}


def slow_and_noisy(rng):
    return {"date": days(400), "y": ar(rng, 400, 0.9) + 1.3 * rng.normal(size=400)}


def halves(rng):
    return series(rng) | {"arm": np.repeat(["a", "b"], 150)}


def alternate_weeks(rng):
    return series(rng, 280) | {"arm": np.tile(np.repeat(["a", "b"], 7), 20)}


def cases(rng, n=100):
    y = rng.normal(size=n)
    return {"y": y, "x": 0.5 * y + sqrt(0.75) * rng.normal(size=n)}


def sorted_by(table, key):
    order = np.argsort(key, kind="stable")
    return {name: np.asarray(values)[order] for name, values in table.items()}


def class_list(rng):
    marks = sqrt(0.5) * (rng.normal(size=88) + rng.normal(size=(5, 88)))
    return sorted_by(dict(zip("yxcde", marks, strict=True)), -marks.sum(axis=0))


def survivors(rng):
    table = cases(rng, 200)
    table["time"] = np.exp(5 + 0.8 * table["y"] + 0.5 * rng.normal(size=200)).round()
    return sorted_by({"id": np.arange(1, 201), **table}, table["time"])


def species(rng):
    kind = np.sort(rng.integers(3, size=150))
    return {"species": np.array(["a", "b", "c"])[kind], "y": 2 * (kind - 1) + rng.normal(size=150)}


def ages(rng):
    age = np.sort(rng.integers(18, 71, 300))
    return {"age": age, "y": (age - 44) / 10 + rng.normal(size=300)}


def two_groups(rng, sizes=(20, 200), sds=(3, 1), draw=lambda rng, n: rng.normal(size=n)):
    y = np.concatenate([sd * draw(rng, n) for n, sd in zip(sizes, sds, strict=True)])
    return {"arm": np.repeat(["a", "b"], sizes), "y": y}


def exponential(rng, n):
    return rng.exponential(size=n) - 1


def mostly_zero(rng, n):
    return (rng.random(n) < 0.03) * rng.lognormal(size=n)


def rare_large(rng):
    n = 20_000
    return {"y": rng.lognormal(4, 0.5, n) + (rng.random(n) < 0.02) * rng.exponential(1500, n)}


def fan(rng):
    x = rng.lognormal(size=100)
    return {"x": x, "y": 0.5 * x + x * rng.normal(size=100)}


def dated_cases(rng, n=60):
    return {"date": days(n)} | cases(rng, n)


def with_id(rng):
    return {"patient_id": rng.permutation(100) + 1000} | cases(rng)


def shares(rng):
    table = subjects(rng)
    return table | {"y": (table["y"] > special.ndtri(0.7)).astype(int)}


QUESTIONS = {
    "mean": ("bootstrap", {"column": "y"}, 0),
    "median": ("bootstrap", {"column": "y", "statistic": "median"}, 0),
    "0.9 quantile": ("quantile", {"column": "y", "p": 0.9}, special.ndtri(0.9)),
    "0.99 quantile": ("quantile", {"column": "y", "p": 0.99}, exp(special.ndtri(0.99))),
    "sd": ("bootstrap", {"column": "y", "statistic": "sd"}, 1),
    "share": ("bootstrap", {"column": "y", "statistic": "proportion"}, 0.3),
    "correlation": ("bootstrap", {"column": ["y", "x"], "statistic": "correlation"}, 0.5),
    "slope": ("regression", {"y": "y", "x": "x"}, 0.5),
    "difference": ("compare", {"column": "y", "by": "arm"}, 0),
    "difference of medians": ("compare", {"column": "y", "by": "arm", "statistic": "median"}, 0),
}


@dataclass(frozen=True)
class Design:
    """`shuffled` says whether the file still shows its structure when its rows are shuffled."""

    name: str
    draw: object
    questions: list = field(default_factory=lambda: ["mean"])
    shuffled: bool = True
    truth: float | None = None


EVERY = ["mean", "median", "0.9 quantile", "sd", "correlation", "slope"]
DIFFERENCES = ["difference", "difference of medians"]
TABLES = {
    "subjects": [
        Design("30 patients × 10 rows", subjects, EVERY),
        Design("the same, yes or no", shares, ["share"]),
        Design("the same, barely alike", partial(subjects, sd=0.3)),
        Design("the same, skewed", partial(subjects, skewed=True)),
        Design("10 patients × 20 rows", partial(subjects, count=10, rows=20), ["mean", "slope"]),
        Design("5 mice × 8 rows", partial(subjects, count=5, rows=8, name="mouse")),
        Design(
            "40 users, unequal rows",
            partial(subjects, count=40, rows=unequal, name="user"),
            ["mean", "median"],
        ),
        Design("numbers in a column `g`", partial(subjects, name="g")),
        Design("words in a column `tag`", partial(subjects, name="tag", label=letters, sd=1)),
        Design("pupils within 15 schools", schools),
        Design("25 countries × 15 years", panel),
        Design("12 treated patients and 18 others", trial_by_subject, DIFFERENCES),
        Design(
            "4 treated patients and 16 others",
            partial(trial_by_subject, treated=4, count=20),
            DIFFERENCES[:1],
        ),
        Design("20 pairs in long form", partial(crossover, rows=1), DIFFERENCES),
        Design("crossover, 4 rows an arm", crossover, DIFFERENCES),
    ],
    "clocks": [
        Design("AR(0.8), 300 dates", series, EVERY),
        Design("the same, day first", partial(series, clock="when")),
        Design("the same, `elapsed_s`", partial(series, clock="elapsed_s")),
        Design("the same, epoch seconds", partial(series, clock="stamp")),
        Design("the same, uneven timestamps", partial(series, clock="timestamp")),
        Design("the same, even steps in `k`", partial(series, clock="k")),
        Design(
            "the same, before and after, no clock", partial(series, clock="period"), shuffled=False
        ),
        Design("the same, lognormal", partial(series, shape=np.exp), truth=exp(0.5)),
        Design("the same, 200 lognormal", partial(series, n=200, shape=np.exp), ["0.99 quantile"]),
        Design("AR(0.3), 50 dates", partial(series, n=50, phi=0.3)),
        Design("AR(0.9), 200 dates", partial(series, n=200, phi=0.9)),
        Design("AR(−0.5), 100 dates", partial(series, n=100, phi=-0.5)),
        Design("AR(0.9) under more noise", slow_and_noisy),
        Design("3 sites × 100 dates", sites),
        Design(
            "the same, with shared weather", partial(sites, shared=0.6, apart=0), ["mean", "median"]
        ),
        Design("year and month columns", monthly),
        Design("60 days of several events", events),
        Design("first half against second", halves, DIFFERENCES),
        Design("arms in alternate weeks", alternate_weeks, DIFFERENCES[:1]),
    ],
    "independent": [
        Design("a class list by total", class_list, ["mean", "correlation"]),
        Design("patients by a duration, `time`", survivors, ["mean", "correlation"]),
        Design("grouped by species", species),
        Design("sorted by age", ages),
        Design("one row to each ID", with_id, ["mean", "slope"]),
        Design("60 dates, no correlation", dated_cases, ["mean", "median", "slope"]),
        Design("30 patients × 10, not alike", partial(subjects, sd=0), ["mean", "median"]),
        Design("20 of sd 3 and 200 of sd 1", two_groups, DIFFERENCES),
        Design("the same, exponential", partial(two_groups, draw=exponential), DIFFERENCES[:1]),
        Design("6 of sd 3 and 30 of sd 1", partial(two_groups, sizes=(6, 30)), DIFFERENCES),
        Design(
            "97% zeros, 1,000 a group",
            partial(two_groups, sizes=(1000, 1000), sds=(1, 1), draw=mostly_zero),
            DIFFERENCES[:1],
        ),
        Design("2% large values, n = 20,000", rare_large, shuffled=False, truth=exp(4.125) + 30),
        Design("errors that grow with a lognormal x", fan, ["slope"], shuffled=False),
    ],
}


def answer(runner, question, **more):
    """The recommended interval and the p-value, either of which may be None."""
    study, options, _ = QUESTIONS[question]
    few = {} if study == "quantile" else {"resamples": RESAMPLES}
    few |= {"intervals": "normal"} if study == "bootstrap" else {}
    result = runner.run(Study(study), {"data": "x.csv", **options, **few, **more})
    result = result.coefficients.x if study == "regression" else result
    return result.recommended, getattr(result, "p_value", None)


def measure(job):
    """Half of the files are shuffled, if the design allows. Each order gets its own coverage."""
    table, at, question, samples = job
    design = TABLES[table][at]
    rng = np.random.default_rng(crc32(f"{design.name} {question}".encode()))
    truth = QUESTIONS[question][2] if design.truth is None else design.truth
    covered, rejected, widths = ([], []), [], []
    with TemporaryDirectory() as name:
        folder = Path(name)
        for trial in range(samples):
            frame, shuffle = pl.DataFrame(design.draw(rng)), trial % 2 * design.shuffled
            (frame[rng.permutation(len(frame))] if shuffle else frame).write_csv(folder / "x.csv")
            runner = Runner(folder)
            found, p = answer(runner, question, seed=trial)
            rejected += [] if p is None else [p <= 0.05]
            if found:
                covered[shuffle].append(found.holds(truth))
            if found and table == "independent" and trial % 3 == 0:
                told = answer(runner, question, seed=trial, independent=True)[0]
                widths += [(found.high - found.low) / (told.high - told.low)] if told else []
    both = [*covered[0], *covered[1]]
    return [
        design.name,
        question,
        f"{len(both) / samples:.0%}",
        *(f"{np.mean(each):.3f}" if len(each) >= 20 else "" for each in (both, *covered)),
        f"{np.mean(rejected):.3f}" if rejected else "",
        *([f"{np.mean(widths):.2f}"] if table == "independent" else []),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--samples", type=int, default=1_000)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    os.environ |= {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    header = ["Design", "Question", "Given", "Covers", "Sorted", "Shuffled", "Rejects"]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for table, designs in TABLES.items():
            jobs = [
                (table, at, question, arguments.samples)
                for at, design in enumerate(designs)
                for question in design.questions
                if not arguments.words
                or any(word in f"{table} {design.name} {question}" for word in arguments.words)
            ]
            columns = [*header, "Width"] if table == "independent" else header
            text = markdown(columns, list(pool.map(measure, jobs)))
            publish(table, text, "coverage.md" if arguments.write else None)
