"""Impossible requests get a clear message, and limits are refused before memory is taken."""

import contextlib
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samplebook as sb

X = [1.0, 2, 4, 8, 20]
CAUCHY = {"population": "cauchy(0)", "n": 5}


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        (sb.summary, {"data": X, "levle": 0.8}, "Did you mean 'level'"),
        (sb.summary, {"data": X, "level": 95}, "between 0 and 1"),
        (sb.summary, {"data": []}, "no numbers"),
        (sb.summary, {"data": ["a", "b"]}, "holds text"),
        (sb.summary, {"data": [1, "2x"]}, "mixes numbers with text"),
        (sb.summary, {"data": [1, np.inf]}, "finite"),
        (sb.summary, {"data": X, "weights": [1, 1, 1, 1, 0.5]}, "whole numbers"),
        (sb.summary, {"data": X, "weights": [1, 1]}, "one length"),
        (sb.summary, {"data": X, "n": 3}, "population"),
        (sb.bootstrap, {"data": X, "statistic": "maen"}, "Did you mean 'mean'"),
        (sb.bootstrap, {"data": X, "statistic": "quantile(50)"}, "from 0 to 1"),
        (sb.bootstrap, {"data": X, "statistic": "order(6)"}, "from 1 to 5"),
        (sb.bootstrap, {"data": X, "statistic": "correlation"}, "two columns"),
        (sb.bootstrap, {"data": X, "statistic": "proportion"}, "success"),
        (sb.bootstrap, {"data": X, "statistic": "mean.__class__"}, "not allowed"),
        (sb.bootstrap, {"data": X, "statistic": "-" * 30 + "mean"}, "nest at most"),
        (sb.bootstrap, {"data": X, "statistic": lambda x: x}, "one number"),
        (sb.bootstrap, {"data": X, "statistic": np.mean, "scheme": "bayesian"}, "weights"),
        (sb.bootstrap, {"data": X, "family": "normal"}, "scheme: parametric"),
        (sb.bootstrap, {"data": [-1, 2], "scheme": "parametric", "family": "lognormal"}, "family"),
        (sb.bootstrap, {"data": X, "statistic": "sd", "statistics": ["mean"]}, "not both"),
        (sb.compare, {"data": X, "by": list("aabbb"), "paired": True}, "cluster: COLUMN"),
        (sb.summary, {"data": X, "cluster": X, "independent": True}, "only one of"),
        (sb.summary, {"data": X, "time": list("abcde")}, "no clock"),
        (
            sb.summary,
            {"data": X, "time": [f"0{k}/0{k + 1}/2030" for k in (1, 3, 2, 5, 4)]},
            "day first",
        ),
        (sb.bootstrap, {"data": X, "scheme": "parametric", "family": "zipf"}, "For counts"),
        (sb.estimators, {"population": "uniform", "n": 5, "statistic": "mode"}, "no single one"),
        (sb.quantile, {"data": X, "ranks": [4, 2]}, "rising"),
        (sb.density, {"data": X, "bounds": [2, 30]}, "beyond the bounds"),
        (sb.regression, {"y": X, "x": [1] * 5}, "constant"),
        (sb.estimators, {"population": "nromal(0, 1)", "n": 5}, "Did you mean 'normal'"),
        (sb.estimators, {"population": "normal(0, -1)", "n": 5}, "impossible"),
        (sb.estimators, {"population": "poisson", "n": 5}, r"poisson\(mean\)"),
        (sb.estimators, {"n": 5}, "population is missing"),
        (sb.estimators, CAUCHY, "has no mean"),
        (sb.estimators, {**CAUCHY, "statistic": "2*median"}, "target"),
        (sb.order, {**CAUCHY, "k": 6}, "from 1 to 5"),
        (sb.kde_tradeoff, {"population": "poisson(3)", "n": 5}, "continuous"),
    ],
)
def test_the_message_names_the_cause(study, options, message):
    with pytest.raises(sb.InputError, match=message):
        study(**options)


@pytest.mark.skipif(sys.platform != "linux", reason="memory is capped the Linux way")
def test_limits_are_refused_under_a_cap_on_memory_and_time():
    requests = [
        "pmf([0, 1e9], width=0.001)",
        "pmf([0, 1], bins=10**9)",
        "summary([1, 2], weights=[1, 10**12])",
        "summary(population='normal', n=10**12)",
        "bootstrap([1, 2], resamples=10**12)",
        "bootstrap(range(10**5), resamples=10**7)",
        "bootstrap(range(40), scheme='exact')",
        "bootstrap(range(10**5), scheme='balanced', resamples=10**5)",
        "bootstrap([1, 2], statistic='(' * 10**6)",
        "density(range(10**6), bandwidth=1e-6)",
        "estimators(population='normal', n=10**7, trials=10**7)",
        "coverage(population='normal', n=10**4, trials=10**6, intervals='t')",
        "kde_tradeoff(population='normal', n=9, grid=[0, 1, 1e-12])",
        "ecdf(range(10**5), by=[k // 2 for k in range(10**5)])",
        "compare(range(10**5), by=[k // 2 for k in range(10**5)])",
        "order(population='zipf(1.5)', n=5)",
        "order(population='poisson(1e12)', n=5)",
        "clt(population='normal', n=50_000_000, trials=10)",
        "ecdf_convergence(population='normal', n=10, m=10**7)",
    ]
    script = f"""
import resource, samplebook
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for request in {requests!r}:
    try:
        eval(request, {{name: getattr(samplebook, name) for name in dir(samplebook)}})
    except samplebook.InputError:
        print("refused")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["refused"] * len(requests), done.stderr


WORDS = ["mean", "max", "mode", "quantile", "order", "n", "normal", "integers", "gamma", "x", "if"]
TOKENS = [*WORDS, *"()()+-*/^,.=[]'\\\0 ", "0", "1", "0.5", "1e308", "9" * 400, "2j", "**", "None"]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(TOKENS), max_size=9).map("".join))
def test_any_formula_gives_a_result_or_a_refusal(text):
    with contextlib.suppress(sb.InputError):
        assert sb.resamples(X, statistic=text).n == 5
    with contextlib.suppress(sb.InputError):
        assert sb.ecdf(population=text, n=3).n == 3
