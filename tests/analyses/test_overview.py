"""The overview: the columns' kinds, the findings that it leads with, and those that it must not."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import signal

import samplebook as sb
from samplebook.authoring.exporting import export_table
from samplebook.documents.document import expand
from samplebook.reading import read
from samplebook.studies.files import FileFrame
from samplebook.studies.register import Study
from samplebook.studies.runner import Runner

DATA = Path(__file__).parents[2] / "reports" / "data"
rng = np.random.default_rng(1)
N = 240


def run(study, file, **options):
    return Runner(DATA).run(Study(study), {"data": str(file), **options})


def found(result):
    return {(finding.kind, *finding.columns): finding for finding in result.findings}


COLUMNS = {
    "id": (np.arange(1, N + 1), "identifier"),
    "customer": ([f"Ann Lee{k // 4}" for k in range(N)], "subject"),
    "contact": ([f"a{k % 3}@example.org" for k in range(N)], "identifier"),
    "owner": (["Bo", "Cy"] * (N // 2), "identifier"),
    "zip": ([f"0{1000 + k * 7 % 50}" for k in range(N)], "identifier"),
    "comment": ([f"It was number {k} of the very best" for k in range(N)], "text"),
    "date of birth": ((rng.integers(0, 9000, N)).astype("datetime64[D]"), "identifier"),
    "when": (np.arange(N).astype("datetime64[D]"), "time"),
    "price": (rng.lognormal(size=N), "measurement"),
    "children": (rng.poisson(1.5, N), "measurement"),
    "age": (rng.integers(18, 80, N), "measurement"),
    "reply": (rng.choice([200, 200, 200, 304, 404, 500], N), "category"),
    "q1": (rng.integers(1, 6, N), "category"),
    "smokes": (rng.integers(2, size=N), "category"),
    "colour": (rng.choice(["red", "blue"], N), "category"),
    "flight": (np.arange(N) * 7919 % 4001, "identifier"),
    "version": (["v2"] * N, "constant"),
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    path = tmp_path_factory.mktemp("mixed") / "mixed.csv"
    pl.DataFrame({name: values for name, (values, _) in COLUMNS.items()}).write_csv(path)
    return path


def test_kinds(mixed):
    expected = {name: kind for name, (_, kind) in COLUMNS.items()}
    assert {column.name: column.kind for column in run("overview", mixed).columns} == expected
    stated = run("overview", mixed, kinds={"q1": "measurement"}).columns
    assert [(c.kind, c.mean) for c in stated if c.name == "q1"] == [
        ("measurement", approx(COLUMNS["q1"][0].mean()))
    ]


def test_a_note_can_state_kinds(tmp_path):
    (tmp_path / "x.csv").write_text(
        "a,b\n" + "".join(f"{k % 9 * 3},{k * 7 % 13}.5\n" for k in range(40))
    )
    (tmp_path / "x.yml").write_text("kinds: {a: category}")
    assert [column.kind for column in run("overview", tmp_path / "x.csv").columns] == [
        "category",
        "measurement",
    ]


@pytest.mark.parametrize(
    "name", ["mixed", "penguins", "chicks", "admissions", "airline", "seattle-weather"]
)
def test_an_export_gives_the_same_overview(name, mixed, tmp_path):
    path = mixed if name == "mixed" else DATA / f"{name}.csv"
    file = FileFrame(read(path))
    export_table(file, file.kinds, tmp_path / "copy.csv", {}, file)
    assert sb.to_dict(run("overview", tmp_path / "copy.csv")) == sb.to_dict(run("overview", path))


def test_penguins():
    r = run("overview", "penguins.csv")
    assert (r.rows, len(r.findings)) == (344, 7)
    told = found(r)
    mass = told["difference", "body_mass_g", "species"]
    assert (r.findings[0], mass.labels, mass.estimate) == (
        mass,
        ("Gentoo", "Adelie"),
        approx(1375.354),
    )
    pair = run("compare", "penguins.csv", column="body_mass_g", by="species").pairs[1]
    assert (mass.low, mass.high) == (-pair.high, -pair.low)
    assert told["association", "flipper_length_mm", "body_mass_g"].estimate == approx(0.871202)
    reversal = told["reversal", "bill_length_mm", "bill_depth_mm", "species"]
    assert reversal.estimate == approx(-0.235053, abs=1e-6)
    assert reversal.within.low > 0.3
    assert told["quality", "sex"].estimate == 11
    assert sb.to_dict(pickle.loads(pickle.dumps(r))) == sb.to_dict(r)


def test_a_gap_that_another_category_accounts_for_is_told_with_it():
    gap = found(run("overview", "admissions.csv"))["association", "decision", "gender"]
    assert gap.values == approx((1198 / 2691, 557 / 1835))
    assert (gap.within.column, gap.within.low < 0 < gap.within.high) == ("department", True)


def test_findings_respect_subjects():
    assert found(run("overview", "sleep.csv"))["difference", "extra", "drug"].estimate == approx(
        1.58
    )
    growth = found(run("overview", "chicks.csv"))["trend", "weight", "day"]
    slope = run("regression", "chicks.csv", y="weight", x="day", resamples=2).coefficients.day
    assert (growth.low, growth.high) == approx((slope.recommended.low, slope.recommended.high))


def noise(rng, draw, **more):
    run = 10 if more else 1  # Beside subjects or dates, the labels come in runs too.
    labels = {
        f"c{k}": rng.choice(list("abc")[: 2 + k % 2], 200 // run).repeat(run) for k in range(3)
    }
    return {f"m{k}": draw() for k in range(8)} | labels | more


@pytest.mark.parametrize("kind", ["independent", "clustered", "serial"])
def test_noise_seldom_gives_a_finding(kind):
    rng, who, days = (
        np.random.default_rng(2),
        np.arange(200) // 10,
        np.arange(200).astype("datetime64[D]"),
    )
    tables = {
        "independent": lambda: noise(rng, lambda: rng.lognormal(size=200)),
        "clustered": lambda: noise(
            rng, lambda: rng.normal(size=20)[who] + rng.normal(size=200), id=who
        ),
        "serial": lambda: noise(
            rng, lambda: signal.lfilter([1], [1, -0.8], rng.normal(size=200)), date=days
        ),
    }
    assert sum(bool(sb.overview(tables[kind]()).findings) for _ in range(40)) <= 4


def test_a_planted_difference_is_found():
    rng, side, hits = np.random.default_rng(3), np.arange(400) % 2, 0
    for _ in range(30):
        table = {f"m{k}": rng.normal(size=400) + 0.5 * side * (k == 7) for k in range(19)}
        hits += ("difference", "m7", "side") in found(sb.overview(table | {"side": side}))
    assert hits >= 26


def test_a_sure_but_tiny_difference_is_no_finding():
    side = np.arange(40_000) % 2
    table = {"side": side, "y": rng.normal(size=side.size) + 0.08 * side}
    assert sb.compare(table, column="y", by="side", resamples=999).p_value < 0.01
    assert sb.overview(table).findings == ()


def test_faults():
    x = rng.normal(50, 5, 100)
    x[7] = 5_000
    table = {
        "x": x,
        "y": rng.normal(size=100),
        "gap": np.where(np.arange(100) % 10, rng.normal(size=100), np.nan),
    }
    table = {
        name: np.append(values, values[11:14])
        for name, values in (table | {"z": 2 * table["y"]}).items()
    }
    faults = {fault.measure: fault for fault in sb.overview(table).faults}
    assert (faults["stray"].values, faults["duplicates"].estimate) == ((5_000,), 3)
    assert (faults["missing"].estimate, faults["copy"].columns) == (10, ("z", "y"))


AWKWARD = {
    "one row": {"a": [1.5], "b": ["x"]},
    "two rows": {"a": [1.5, 2], "b": [3.5, 1]},
    "eight rows": {
        "name": list("abcdefgh"),
        "g": list("xxxxyyyy"),
        "a": [1, 2, 3, 4, 11, 12, 13, 14.5],
    },
    "an empty column": {"a": rng.normal(size=30), "b": [None] * 30},
    "no overlap": {
        "a": [*rng.normal(size=20), *[None] * 20],
        "b": [*[None] * 20, *rng.normal(size=20)],
        "g": list("xy") * 20,
    },
    "categories alone": {"a": rng.choice(list("xyz"), 50), "b": rng.choice(list("pq"), 50)},
    "vast and tiny": {
        "a": (v := rng.normal(size=60)) * 1e60,
        "b": (v + rng.normal(size=60)) * 1e-60,
    },
    "markup": {
        "*a* $x$": (v := np.repeat([0, 9.0], 20) + rng.normal(size=40)),
        "<b>|": ["[x](y)"] * 20 + ["@fig-1 `z`"] * 20,
        "_c_": v + rng.normal(size=40),
    },
}


@pytest.mark.parametrize("name", AWKWARD)
def test_any_table_has_an_overview(name, tmp_path):
    pl.DataFrame(AWKWARD[name], strict=False).write_csv(tmp_path / "x.csv")
    json.dumps(sb.to_dict(run("overview", tmp_path / "x.csv")), allow_nan=False)
    text = expand("```{study}\noverview\n```", tmp_path / "x.qmd", {"data": "x.csv"}, "x").markdown
    assert "## Columns" in text
    text = re.sub(r'fig-alt="[^"]*"', "", text)
    assert not any(word in text for word in (" nan", "None", " <b>", " $x$", "[x](y)", " @fig-1"))


def test_a_category_known_for_one_group_alone_is_no_copy():
    table = {
        "operated": ["no"] * 30 + ["yes"] * 30,
        "ward": ["east"] * 30 + ["west"] * 30,
        "rejected": [None] * 30 + ["no", "yes"] * 15,
    }
    assert sb.overview(table).screen.copies == {"ward": "operated"}


def walks(seed, shared, n):
    steps = np.random.default_rng(seed).normal(size=(3, n))
    return dict(zip("ab", (shared * steps[0] + steps[1:]).cumsum(axis=1), strict=True))


def associations(table):
    return [found for found in sb.overview(table).findings if found.kind == "association"]


@pytest.mark.parametrize("n", [300, 5_000])
def test_series_that_drift_are_related_only_if_their_changes_are(n):
    unrelated = [walks(seed, 0, n) for seed in range(12)]
    assert max(abs(np.corrcoef(*table.values())[0, 1]) for table in unrelated) > 0.6
    assert not any(map(associations, unrelated))
    related = [found for seed in range(12) for found in associations(walks(seed, 4, n))]
    assert all(found.estimate > 0 for found in related)
    drifting = [found for found in related if found.drifts]
    assert len(drifting) > 6
    assert {(found.low, found.high) for found in drifting} == {(None, None)}


def test_a_correlation_of_drifting_series_says_why_it_has_no_interval(tmp_path):
    pl.DataFrame(walks(0, 4, 300)).write_csv(tmp_path / "walks.csv")
    text = expand("```{study}\noverview\n```", tmp_path / "x.qmd", {"data": "walks.csv"}, "x")
    assert re.search(r"correlation is 0\.\d\d\. It has no interval, since the", text.markdown)


def test_lists_that_were_each_sorted_by_price_are_no_series():
    """Like ggplot2's diamonds. A dealer's stones are alike, and stay together at one price."""
    rng = np.random.default_rng(4)
    size = np.repeat(rng.lognormal(0, 0.4, 4_000), 5) * rng.lognormal(0, 0.02, 20_000)
    price = (400 * size[::5] ** 2 * rng.lognormal(0, 0.2, 4_000)).round().repeat(5)
    order = np.lexsort((price, np.arange(20_000) // 5_000))
    table = {"size": size[order], "price": price[order], "depth": rng.normal(size=20_000)}
    assert sb.overview(table).design.kind == "independent"
    assert [found.columns for found in associations(table)] == [("size", "price")]
    # A meter that never starts again may be the clock of a log.
    log = {"meter": np.arange(20_000) // 5 + 0.5 * (np.arange(20_000) // 15) ** 1.3}
    log["heat"] = signal.lfilter([1], [1, -0.8], rng.normal(size=20_000))
    assert sb.overview(log).design.kind == "series"


def test_the_caption_over_time_says_what_each_pale_line_is(tmp_path):
    own, months = np.random.default_rng(2), np.arange("2010-01", "2020-01", dtype="datetime64[M]")
    sales = own.normal(size=(120, 1)) + own.normal(size=(120, 3)) + np.arange(120)[:, None] / 9
    table = {"date": months.repeat(3).astype("datetime64[D]"), "city": list("abc") * 120}
    pl.DataFrame(table | {"sales": sales.ravel()}).write_csv(tmp_path / "sales.csv")
    text = expand("```{study}\noverview\n```", tmp_path / "x.qmd", {"data": "sales.csv"}, "x")
    assert "means at each time, and each pale line follows one *city*." in text.markdown
