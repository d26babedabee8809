"""The peers' ways of doing the work, timed in a process that has never loaded samplebook.

Loading it changes how memory is reused, which would speed the peers beyond what their users see.
"""

import pickle
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
from timing import best, rng, spread


def timed(name, *arguments):
    """The fastest way's name and time."""
    request = pickle.dumps((name, arguments))
    return pickle.loads(subprocess.check_output([sys.executable, __file__], input=request))


def _scipy(data, function, **options):
    """In batches that suit the cache and, where memory allows, all at once as by default."""
    from scipy import stats

    n = np.size(data[0])
    for batch in [2**21 // n + 1] + [None] * (np.shape(data[0])[-1] <= 1_000):
        yield "scipy", partial(stats.bootstrap, data, function, batch=batch, **options)


def bootstrap(x, statistic):
    from arch.bootstrap import IIDBootstrap
    from scipy import stats

    function = {
        "mean": np.mean,
        "variance": partial(np.var, ddof=1),
        "median": np.median,
        "quantile(0.9)": partial(np.quantile, q=0.9),
        "trimmed_mean(0.2)": partial(stats.trim_mean, proportiontocut=0.2),
    }[statistic]
    yield from _scipy((x,), function)
    yield "arch", lambda: IIDBootstrap(x).conf_int(function, 9_999, method="bca")


def function(x):
    return _scipy((x,), spread)


def correlation(x, y):
    from scipy import stats

    return _scipy((x, y), lambda a, b, axis: stats.pearsonr(a, b, axis=axis)[0], paired=True)


def regression(x, y):
    import statsmodels.api as sm

    def loop():
        design, picks = (
            sm.add_constant(x),
            (rng.integers(len(y), size=len(y)) for _ in range(9_999)),
        )
        return [sm.OLS(y[rows], design[rows]).fit().params for rows in picks]

    yield "statsmodels in a loop", loop


def permutation(x, y):
    from scipy import stats

    def gap(a, b, axis):
        return a.mean(axis) - b.mean(axis)

    yield (
        "scipy, the test alone",
        partial(stats.permutation_test, (x, y), gap, batch=2**20 // len(x)),
    )


def coverage(samples):
    options = {"n_resamples": 5_000, "axis": 1, "method": "percentile"}
    return _scipy((samples,), lambda x, axis: 2 * x.mean(axis), **options)


def density(x):
    from KDEpy import FFTKDE

    yield "KDEpy, FFT with ISJ", lambda: FFTKDE(bw="ISJ").fit(x).evaluate()


def read(path):
    import polars as pl

    yield "polars", partial(pl.read_csv, path)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, arguments = pickle.load(sys.stdin.buffer)
    times = [(peer, best(work)) for peer, work in globals()[name](*arguments)]
    pickle.dump(min(times, key=lambda entry: entry[1]), sys.stdout.buffer)
