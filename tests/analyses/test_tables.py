"""Counts, correlations, many groups and categories as predictors, against R's values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import samplebook as sb
from samplebook.studies.register import Study
from samplebook.studies.runner import Runner

DATA = Path(__file__).parents[2] / "reports" / "data"
BILL = ["bill_length_mm", "bill_depth_mm"]
MEANS = [3700.6623, 3733.0882, 5076.0163]


def run(study, file="penguins", **options):
    return Runner(DATA).run(Study(study), {"data": f"{file}.csv", **options})


def test_shares():
    r = run("counts", column="species")
    assert [(row.label, row.count) for row in r.rows] == [
        ("Adelie", 152),
        ("Chinstrap", 68),
        ("Gentoo", 124),
    ]
    assert (r.rows[0].share, r.rows[0].low, r.rows[0].high) == approx(
        (0.441860, 0.390311, 0.494695), abs=1e-6
    )


def test_a_cross_table():
    r = run("counts", column="species", by="island")
    assert (r.test.statistic, r.test.freedom, r.association) == approx(
        (299.55, 4, 0.659843), rel=2e-6
    )
    assert r.p_value == approx(stats.chi2.sf(299.55, 4), rel=1e-3)
    assert [row.count for row in r.groups[0].rows] == [44, 0, 124]


def test_a_sparse_cross_table_is_tested_by_permutation():
    r = sb.counts(list("yyyynynnnn"), by=list("aaaaabbbbb"))
    assert r.p_value == approx(
        stats.fisher_exact([[4, 1], [1, 4]]).pvalue, abs=4 * r.test.p_value_error
    )


def test_a_cross_table_of_copies_counts_each_subject_once():
    rng = np.random.default_rng(1)
    a, b = rng.integers(2, size=(2, 200))
    once = sb.counts(a, by=b)
    copies = sb.counts(np.repeat(a, 8), by=np.repeat(b, 8), cluster=np.repeat(np.arange(200), 8))
    assert (copies.p_value, copies.rows[0].low) == approx(
        (once.p_value, once.rows[0].low), abs=0.01
    )


def test_a_frequency_table_is_weighted_where_that_is_unmistakable():
    assert run("counts", "admissions", column="decision").rows[0].share == approx(
        0.387760, abs=1e-6
    )
    assert run("counts", "admissions", column="decision", kinds={"count": "measurement"}).n == 24
    sprays = {"spray": list("aabb"), "count": [10, 7, 3, 2]}
    assert sb.counts(sprays).n == 4


@pytest.mark.parametrize(
    "labels",
    [
        ["Strongly disagree", "Disagree", "Neutral", "Agree", "Don't know"],
        ["low", "medium", "high"],
        ["<18", "18-24", "25-34", "100+"],
        ["week 2", "week 10"],
        ["Mon", "Tue", "Sun"],
    ],
)
def test_labels_keep_their_own_order(labels):
    assert [row.label for row in sb.counts(sorted(labels) * 2).rows] == labels


def test_many_groups():
    r = run("compare", column="body_mass_g", by="species")
    assert [group.estimate for group in r.groups] == approx(MEANS)
    assert (r.classical.statistic, r.classical.freedom) == approx((317.572, 189.478), abs=5e-4)
    assert [(p.a[0], p.b[0], p.interval.holds(0)) for p in r.pairs] == [
        ("A", "C", True),
        ("A", "G", False),
        ("C", "G", False),
    ]
    two = run(
        "compare",
        column="body_mass_g",
        by="species",
        groups=["Adelie", "Chinstrap"],
        level=0.95 ** (1 / 3),
    )
    assert (r.pairs[0].low, r.pairs[0].high) == approx((two.recommended.low, two.recommended.high))
    assert r.p_value < 1e-6


def test_a_difference_within_strata_is_the_regression_coefficient(example):
    birds = example("penguins").dropna()
    design = np.column_stack([birds.sex == "male", pd.get_dummies(birds.species)]).astype(float)
    inverse = np.linalg.pinv(design)
    residuals = birds.body_mass_g - design @ inverse @ birds.body_mass_g
    hc2 = np.sqrt(inverse[0] ** 2 @ (residuals**2 / (1 - (design * inverse.T).sum(axis=1))))
    r = run("compare", column="body_mass_g", by="sex", strata="species")
    assert r.estimate == approx(inverse[0] @ birds.body_mass_g)
    assert r.se == approx(hc2, rel=0.005)


def test_correlations_within_groups():
    r = run("correlations", column=BILL, by="species")
    found = [r.rows[0].estimate, *(group.rows[0].estimate for group in r.groups)]
    assert found == approx([-0.235053, 0.391492, 0.653536, 0.643384], abs=1e-6)
    alone = run("bootstrap", column=BILL, statistic="correlation").recommended
    assert (r.rows[0].low, r.rows[0].high) == (alone.low, alone.high)
    assert len(run("correlations").rows) == 6
    assert run("correlations", "law", method="spearman").rows[0].estimate == approx(
        0.796429, abs=1e-6
    )


def test_a_category_as_a_predictor():
    options = {"y": "bill_depth_mm", "resamples": 50}
    alone, adjusted = (
        run("regression", x=x, **options) for x in ("bill_length_mm", ["bill_length_mm", "species"])
    )
    slopes = [fit.coefficients.bill_length_mm.estimate for fit in (alone, adjusted)]
    assert slopes == approx([-0.085021, 0.199894], abs=1e-6)
    by_species = run("regression", y="body_mass_g", x="species", resamples=50)
    assert by_species.baselines == {"species": "Adelie"}
    assert by_species.coefficients["species[Gentoo]"].estimate == approx(MEANS[2] - MEANS[0])


@pytest.mark.parametrize(
    "study", ["findings", "summary", "pmf", "quantile", "density", "bootstrap", "mse"]
)
def test_by_gives_each_group_its_own_result(study):
    r = run(study, column="body_mass_g", by="species")
    assert [group.name for group in r.groups] == ["Adelie", "Chinstrap", "Gentoo"]
    assert [group.sample.x.mean() for group in r.groups] == approx(MEANS)
    assert [group.sample.missing for group in r.groups] == [1, 0, 1]
    assert "Gentoo" in sb.show(r).markdown


def test_groups_share_their_bins(example):
    r, birds = run("pmf", column="body_mass_g", by="species", width=500), example("penguins")
    gentoos = birds.body_mass_g[birds.species == "Gentoo"].dropna()
    assert r.groups[2].counts.tolist() == np.histogram(gentoos, r.edges)[0].tolist()


def test_a_long_tail_brings_far_quantiles():
    rng = np.random.default_rng(2)
    assert [row.p for row in sb.quantile(rng.lognormal(size=500), tails=True).rows] == [
        0.5,
        0.95,
        0.99,
    ]
    assert [row.p for row in sb.quantile(rng.normal(size=500), tails=True).rows] == [0.5]


def test_where_and_derive():
    options = {
        "where": 'species == "Gentoo" and sex == "female"',
        "derive": {"kg": "body_mass_g / 1000"},
    }
    r = run("summary", column="kg", **options)
    assert (r.n, r.mean) == approx((58, 4.679741))
    assert "58 of 344 rows" in sb.show(r, show="prose").markdown


TABLE = {
    "x": [1, 2, 3, 4, 5, None],
    "my class": ["a", "b", "a", "in", None, "b"],
    "day": ["2030-01-01", "2030-01-15", "2030-02-01", "2030-03-01", "2030-03-02", "2030-04-09"],
    "row": [1, 2, 3, 4, 5, 6],
}


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("x >= 2 and not x == 4", [2, 3, 5]),
        ("1 < x <= 3 or `my class` = 'b'", [2, 3, 6]),
        ('`my class` != "a"', [2, 4, 6]),
        ('`my class` in ["a", "in"]', [1, 3, 4]),
        ("`my class` not in [a]", [2, 4, 6]),
        ("sqrt(x^2) * 2 > row + 3", [4, 5]),
        ('day >= "2030-02-01" and day < "2030-03-02"', [3, 4]),
        ("missing(x)", [6]),
    ],
)
def test_conditions(condition, rows):
    assert sb.ecdf(TABLE, column="row", where=condition).x.tolist() == rows


def test_values_in_place_of_data():
    runner = Runner(DATA)
    assert runner.run(Study("summary"), {"values": [10, 27, 31]}).median == 27
    both = {"values": {"a": [1, 2, 3, 4], "b": [2, 4, 6, 9]}, "y": "b", "x": "a"}
    assert runner.run(Study("regression"), both).coefficients.a.estimate == approx(2.3)


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        ("summary", {"where": "year > 3000"}, "None of the 344 rows"),
        ("summary", {"where": "yaer > 3"}, "Did you mean 'year'"),
        ("summary", {"where": 'species == "Gento"'}, "Did you mean 'Gentoo'"),
        ("summary", {"where": "year >"}, "not a formula"),
        ("summary", {"where": "year"}, "needs a condition"),
        ("summary", {"where": "year.real > 1"}, "not a formula"),
        ("summary", {"where": "__import__('os') == 1"}, "not a formula"),
        ("summary", {"derive": {"z": "species * 2"}}, "holds labels"),
        ("summary", {"derive": {"z": "log(-year)"}}, "undefined on every row"),
        ("summary", {"values": [1, 2]}, "not both"),
        ("summary", {"by": "body_mass_g"}, "94 groups, and the limit is 24"),
        ("compare", {"by": "body_mass_g"}, "94 groups, and the limit is 24"),
        ("compare", {"by": "species", "alternative": "less"}, "for two groups"),
        ("overview", {"kinds": {"year": "colour"}}, "measurement, category"),
        ("counts", {}, "3 columns of categories"),
        ("correlations", {"column": ["species", "year"]}, "holds text"),
    ],
)
def test_a_refusal_names_its_cause(study, options, message):
    column = {"column": "bill_length_mm"} if study in ("summary", "compare") else {}
    with pytest.raises(sb.InputError, match=message):
        run(study, **column, **options)


STAFF = {"manager": ["Tom Baker", "Sara Khan"] * 5, "pay": [3.5, 9, 4, 8, 5, 7.5, 3, 9.5, 4.5, 8.5]}


@pytest.mark.parametrize(
    ("study", "options"),
    [
        ("summary", {"column": "pay", "by": "manager"}),
        ("compare", {"column": "pay", "by": "manager"}),
        ("counts", {"column": "manager"}),
        ("regression", {"y": "pay", "x": "manager"}),
    ],
)
def test_names_are_shown_only_as_a_stated_category(study, options):
    with pytest.raises(sb.InputError, match=r"kinds: \{manager: category\}"):
        getattr(sb, study)(STAFF, **options)
    result = getattr(sb, study)(STAFF, kinds={"manager": "category"}, **options)
    assert "Tom Baker" in str(sb.to_dict(result))


@pytest.mark.parametrize(("sign", "rows"), [("==", 24), ("<=", 48), ("<", 24), (">", 24)])
def test_a_bare_date_stands_for_its_whole_day(sign, rows):
    hours = np.datetime64("2026-03-02T00") + np.arange(72)
    table = {"at": hours.astype("datetime64[s]"), "x": np.sin(np.arange(72.0))}
    assert sb.summary(table, column="x", where=f'at {sign} "2026-03-03"').n == rows
