"""Resamples that are drawn as counts are multinomial, and columns that share them stay apart."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import samplebook as sb
from samplebook.analyses.simulation import counts
from samplebook.analyses.simulation.draws import generator
from samplebook.documents.document import expand
from samplebook.studies.compute import compute

TABLE = {
    name: np.random.default_rng(at).gamma(at + 1, size=1_201).round(6)
    for at, name in enumerate(["a", "b", "body mass", "d", "e"])
}


def fits(observed, chances):
    """Whether a chi-square test passes, with the rare cells pooled."""
    expected = chances * observed.sum()
    common = expected > 10
    pooled = [np.append(x[common], observed.sum() - x[common].sum()) for x in (observed, expected)]
    return 0.001 < stats.chisquare(*pooled).pvalue < 0.999


def test_sets_of_four_are_independent_poisson_counts():
    fours = counts.Poisson(0.93).draw(generator((1,)), 2**24).reshape(-1, 4)
    cells = np.ravel_multi_index(fours.T, [16] * 4)
    chances = stats.poisson(0.93).pmf(np.indices([16] * 4).reshape(4, -1)).prod(axis=0)
    assert fits(np.bincount(cells, minlength=16**4), chances)


def test_a_lookup_gives_outcomes_too_rare_for_a_word_of_their_own():
    chances = np.array([0.2, *np.linspace(0.1, 1.9, 60_000) * 0.8 / 60_000])
    lookup = counts.Lookup(np.arange(chances.size, dtype=np.uint32), chances)
    drawn = lookup.draw(generator((3,)), 2**23)
    assert fits(np.bincount(drawn, minlength=chances.size), chances)


@pytest.mark.parametrize("mean", [0.5, 0.99])
def test_counts_are_multinomial_however_often_they_overshoot(mean):
    table = counts.counts(generator((2,)), 7, np.full(200_000, 7), counts.Poisson(mean))
    assert set(table.sum(axis=1)) == {7}
    found, times = np.unique(table, axis=0, return_counts=True)
    assert fits(times, stats.multinomial(7, np.full(7, 1 / 7)).pmf(found))


@pytest.mark.parametrize("n", [900, 40_001])
def test_sums_match_those_of_rows_drawn_one_at_a_time(n):
    rng = np.random.default_rng(n)
    x = np.sort(rng.lognormal(size=n))  # Sorted, so that a long sample's pieces differ.
    sums = counts.resampled_sums(np.array([x, np.ones(n), np.arange(n) == n - 1]), 2_000, (1,))
    assert set(sums[:, 1]) == {n}
    naive = [x[rng.integers(n, size=n)].sum() for _ in range(2_000)]
    assert stats.ks_2samp(sums[:, 0], naive).pvalue > 0.001
    last = np.bincount(sums[:, 2].astype(int), minlength=16)
    assert fits(last, stats.binom(n, 1 / n).pmf(np.arange(16)))


def test_fewer_resamples_are_the_first_of_more():
    few, many = (sb.bootstrap(TABLE["a"], resamples=m).replicates.values for m in (301, 999))
    assert few.tolist() == many[:301].tolist()


def test_a_columns_figures_do_not_depend_on_the_others():
    together = sb.bootstrap(TABLE, column=list(TABLE), statistics=["mean", "sd", "median"])
    assert len(together.statistics) == 15
    for key, column, name in [
        ("mean", "e", "mean(e)"),
        ("sd", "body mass", "sd(body mass)"),
        ("median", "b", "median(b)"),
    ]:
        alone, among = sb.bootstrap(TABLE[column], statistic=key), together.statistics[name]
        assert alone.replicates.values.tolist() == among.replicates.values.tolist()
        assert alone.intervals == among.intervals
    assert together.se == approx(TABLE["a"].std() / 1_201**0.5, abs=4 * together.se_error)


def test_several_columns_from_a_command_and_from_a_cell(tmp_path):
    path = tmp_path / "table.csv"
    pl.DataFrame(TABLE).write_csv(path)
    found = compute("bootstrap", str(path), {"column": ["b", "body mass"]})
    assert found.statistics["mean(b)"].recommended == sb.bootstrap(TABLE["b"]).recommended
    cell = "```{study}\nstudy: bootstrap\ncolumn: [b, body mass]\n```"
    text = expand(cell, tmp_path / "x.qmd", {"data": path.name}, "x").markdown
    assert "mean of body mass" in text


def test_threads_change_no_digit():
    script = (
        "import sys, numpy, samplebook; from samplebook.analyses.simulation import draws;"
        "draws.CORES = int(sys.argv[1]); x = numpy.random.default_rng(1).random(33_000);"
        "print([samplebook.bootstrap(x[:n], resamples=300).replicates.values.tolist()"
        " for n in (1_000, 16_000, 33_000)])"
    )
    one, four = (
        subprocess.check_output(
            [sys.executable, "-c", script, threads],
            env=os.environ | {"OPENBLAS_NUM_THREADS": threads},
        )
        for threads in "14"
    )
    assert one == four
