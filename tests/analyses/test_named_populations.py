"""The populations and the p-value that do without scipy.stats agree with it."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from samplebook import InputError
from samplebook.analyses.data.distributions import Elementary, population_of
from samplebook.analyses.inference.distances import ks_p_value

PAIRS = {
    "normal": stats.norm(),
    "normal(-3, 0.25)": stats.norm(-3, 0.25),
    "uniform(2, 9.5)": stats.uniform(2, 7.5),
    "exponential(0.2)": stats.expon(0, 5),
    "exponential(rate=4, shift=-1)": stats.expon(-1, 0.25),
    "lognormal(1, 0.7)": stats.lognorm(0.7, scale=np.e),
    "lognormal(0, 3)": stats.lognorm(3),
}


@pytest.mark.parametrize("name", PAIRS)
def test_an_elementary_population_is_scipys(name):
    ours, theirs = population_of(name), PAIRS[name]
    assert isinstance(ours, Elementary)
    p = np.array([0, 1e-12, 0.01, 0.3, 0.5, 0.99, 1 - 1e-9, 1, np.nan])
    x = np.array([*theirs.ppf(p), -np.inf, np.inf, -1e9, 1e9, 0])
    for mine, wanted in [
        (ours.quantile(p), theirs.ppf(p)),
        (ours.cdf(x), theirs.cdf(x)),
        (ours.density(x), theirs.pdf(x)),
        (ours.moments, np.array(theirs.stats("mvsk")) + np.array([0, 0, 0, 3])),
    ]:
        np.testing.assert_allclose(mine, wanted, rtol=1e-11)
    draws = ours.draw(np.random.default_rng(5), (3, 40))
    assert np.array_equal(draws, theirs.rvs((3, 40), random_state=np.random.default_rng(5)))


@pytest.mark.parametrize(
    "name", ["normal(0, 0)", "normal(0, -1)", "uniform(3, 3)", "exponential(-1)", "lognormal(0, 0)"]
)
def test_impossible_parameters_are_refused(name):
    with pytest.raises(InputError, match="impossible parameters"):
        population_of(name)


@pytest.mark.parametrize("n", [1, 2, 3, 7, 20, 100, 140, 141, 600, 1_000])
def test_the_kolmogorov_smirnov_p_value_is_scipys(n):
    """Above 140 values scipy approximates, to about five places."""
    on_the_lattice = np.arange(min(n, 30) * 2 + 1) / (2 * n)
    for distance in [*on_the_lattice, *np.minimum(np.linspace(0.2, 2.6, 25) / np.sqrt(n), 1)]:
        wanted = pytest.approx(stats.kstwo.sf(distance, n), abs=1e-11 if n <= 140 else 1e-5)
        assert ks_p_value(distance, n, "two-sided") == wanted


def test_common_populations_do_not_load_scipys_distributions():
    program = (
        "import sys, samplebook\n"
        "samplebook.power(population='exponential(1)', n=5, null=1, trials=100)\n"
        "samplebook.test([0.1, 0.5, 0.7, 0.2], null='uniform(0, 1)')\n"
        "print('scipy.stats' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "False\n"
