"""Measures how often each interval covers the truth, and how often each caution is raised.

    python benchmarks/levels.py [--samples 2000] [--write] [core | others | series | cautions]

With --write, the tables replace those in docs/coverage.md.
"""

import argparse
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from math import e, exp, log, sqrt
from zlib import crc32

import numpy as np
from scipy import signal, stats
from tables import markdown, publish

import samplebook
from samplebook.analyses.data.inputs import sample_of
from samplebook.analyses.inference.cautions import cautions

LEVEL = 0.95
RESAMPLES = 1_999
# How to draw, then the mean, variance and median.
POPULATIONS = {
    "normal": (lambda rng, n: rng.normal(size=n), 0, 1, 0),
    "uniform": (lambda rng, n: rng.uniform(size=n), 1 / 2, 1 / 12, 1 / 2),
    "exponential": (lambda rng, n: rng.exponential(size=n), 1, 1, log(2)),
    "lognormal": (lambda rng, n: rng.lognormal(size=n), exp(1 / 2), (e - 1) * e, 1),
}
FOR_SCIPY = {
    "mean": np.mean,
    "variance": lambda x, axis: np.var(x, axis=axis, ddof=1),
    "median": np.median,
}


def ends(result):
    """Each interval's ends; an interval with an open side counts as not given."""
    found = {**result.intervals, "recommended": result.recommended}
    return {name: (i.low, i.high) for name, i in found.items() if i and i.bounded}


def bootstrap(rng, data, statistic, **options):
    seed = int(rng.integers(2**32))
    return ends(
        samplebook.bootstrap(data, statistic=statistic, resamples=RESAMPLES, seed=seed, **options)
    )


def core(rng, statistic, population, n):
    draw, *truths = POPULATIONS[population]
    x = draw(rng, n)
    with warnings.catch_warnings(action="ignore"):
        peer = stats.bootstrap((x,), FOR_SCIPY[statistic], n_resamples=RESAMPLES, rng=rng)
    found = bootstrap(rng, x, statistic)
    if np.isfinite(peer.confidence_interval).all():
        found["scipy"] = tuple(peer.confidence_interval)
    return truths[list(FOR_SCIPY).index(statistic)], found


def autoregression(rng, n, phi):
    return signal.lfilter([1], [1, -phi], rng.normal(size=n + 200))[200:]


def other(rng, statistic, setting, n):
    shape = POPULATIONS.get(setting, POPULATIONS["normal"])
    a, b = (shape[0](rng, n) - shape[1] for _ in range(2))
    if statistic == "correlation":
        return 0.6, bootstrap(rng, [a, 0.6 * a + 0.8 * b], statistic)
    if statistic == "proportion":
        return setting, bootstrap(rng, rng.random(n) < setting, statistic)
    if statistic == "odds_ratio":
        exposed = rng.random(n) < 0.5
        return 3.5, bootstrap(rng, [exposed, rng.random(n) < 0.3 + 0.3 * exposed], statistic)
    if statistic == "ratio":
        return 1, bootstrap(rng, [a + 1, b + 1], statistic)
    if statistic == "AR(1) mean":
        return 0, bootstrap(rng, autoregression(rng, n, setting), "mean")
    seed = int(rng.integers(2**32))
    if statistic == "difference of means":
        return 0, ends(samplebook.compare([a, 2 * b], paired=False, resamples=RESAMPLES, seed=seed))
    if statistic == "difference of variances":
        found = samplebook.compare(
            [a, 2 * b], paired=False, statistic="variance", resamples=RESAMPLES, seed=seed
        )
        return -3, ends(found)
    if statistic in ("slope", "R²"):
        y = a + b * (np.abs(a) if setting == "unequal variance" else 1)
        fit = samplebook.regression(y=y, x=a, resamples=RESAMPLES, seed=seed)
        return (1, ends(fit.coefficients.x)) if statistic == "slope" else (0.5, ends(fit.r_squared))
    # For exponential(1): the 20% trimmed mean, by integrating the quantile function.
    trimmed = (0.8 * (1 - log(0.8)) - 0.2 * (1 - log(0.2))) / 0.6
    truths = {"trimmed_mean(0.2)": (0, trimmed - 1), "iqr": (1.3489795, log(3)), "skewness": (0, 2)}
    return truths[statistic][setting == "exponential"], bootstrap(rng, a, statistic)


def measure(job):
    """For each interval: the share of samples given one, its coverage, and its median width."""
    trial, case, samples = job
    rng = np.random.default_rng(crc32(repr(case).encode()))
    seen = defaultdict(list)
    for _ in range(samples):
        truth, found = trial(rng, *case)
        for name, (low, high) in found.items():
            seen[name].append((low <= truth <= high, high - low))
    return {
        name: (len(rows) / samples, np.mean([r[0] for r in rows]), np.median([r[1] for r in rows]))
        for name, rows in seen.items()
    }


def study(trial, cases, samples):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(measure, [(trial, case, samples) for case in cases]))


def comparison(cases, results, methods, rival):
    rows = [
        [
            *case,
            *(f"{found[m][1]:.3f}" if m in found else "" for m in [*methods, "recommended"]),
            f"{found.get('recommended', [0])[0]:.1%}",
            f"{found['recommended'][2] / found[rival][2]:.2f}" if "recommended" in found else "",
        ]
        for case, found in zip(cases, results, strict=True)
    ]
    header = [
        "Statistic",
        "Population",
        "n",
        *methods,
        "recommended",
        "given",
        f"width ÷ {rival}’s",
    ]
    return markdown(header, rows)


def core_table(samples):
    cases = [(s, p, n) for s in FOR_SCIPY for p in POPULATIONS for n in (15, 50)]
    results = study(core, cases, samples)
    methods = ["scipy", "percentile", "bca", "studentized", "classical"]
    names = ["scipy", "normal", "basic", "percentile", "bc", *methods[2:], "recommended"]
    shortfalls = [np.mean([max(LEVEL - found[m][1], 0) for found in results]) for m in names]
    average = markdown(["", *names], [["Mean shortfall", *(f"{s:.3f}" for s in shortfalls)]])
    return f"{average}\n\n{comparison(cases, results, methods, 'scipy')}"


def others_table(samples):
    both = ("normal", "exponential")
    settings = {
        "correlation": both,
        "proportion": (0.1, 0.5),
        "slope": (*both, "unequal variance"),
        "R²": ("normal",),
        "difference of means": both,
        "difference of variances": both,
        "ratio": ("exponential",),
        "trimmed_mean(0.2)": both,
        "iqr": both,
        "skewness": both,
    }
    cases = [(s, p, n) for s, each in settings.items() for p in each for n in (15, 50)]
    cases += [("odds_ratio", "0.6 against 0.3", n) for n in (50, 200)]
    methods = ["percentile", "bca", "studentized", "classical"]
    return comparison(cases, study(other, cases, samples), methods, "percentile")


def series_table(samples):
    cases = [("AR(1) mean", phi, n) for phi in (-0.5, 0.3, 0.5, 0.8) for n in (50, 200, 1_000)]
    return comparison(cases, study(other, cases, samples), ["percentile", "block"], "percentile")


def cautions_table(samples):
    draws = {name: entry[0] for name, entry in POPULATIONS.items()} | {
        "Poisson(2)": lambda rng, n: rng.poisson(2, n) * 1.0,
        "Cauchy": lambda rng, n: rng.standard_cauchy(n),
        "Pareto(1.5)": lambda rng, n: rng.pareto(1.5, n),
        "AR(1), 0.5": lambda rng, n: autoregression(rng, n, 0.5),
        "AR(1), 0.8": lambda rng, n: autoregression(rng, n, 0.8),
        "drift of 2 sd": lambda rng, n: rng.normal(size=n) + np.linspace(0, 2, n),
    }
    rng, rows = np.random.default_rng(1), []
    for name, draw in draws.items():
        for n in (15, 50, 200, 1_000):
            raised = [
                {c.code for c in cautions(sample_of(draw(rng, n), {}))} for _ in range(samples)
            ]
            rates = [
                np.mean([c in codes for codes in raised]) for c in ("heavy_tails", "dependence")
            ]
            rates.append(np.mean([bool(codes) for codes in raised]))
            rows.append([name, n, *(f"{rate:.1%}" for rate in rates)])
    return markdown(["Population", "n", "heavy_tails", "dependence", "any"], rows)


TABLES = {
    "core": core_table,
    "others": others_table,
    "series": series_table,
    "cautions": cautions_table,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--samples", type=int, default=2_000)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    print(f"A coverage near 95% has a standard error of {sqrt(0.0475 / arguments.samples):.3f}.")
    for name in arguments.tables or TABLES:
        publish(name, TABLES[name](arguments.samples), "coverage.md" if arguments.write else None)
