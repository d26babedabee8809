"""What a row is: decided from the whole table, alike for files, exports and data frames."""

import pickle
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import signal, stats

import samplebook as sb
from samplebook import reading
from samplebook.analyses.data.dates import parse_dates
from samplebook.analyses.data.serial import long_run_variance
from samplebook.authoring.exporting import export
from samplebook.documents.document import expand
from samplebook.studies.files import FileFrame
from samplebook.studies.register import Study
from samplebook.studies.runner import Runner

DATA = Path(__file__).parents[2] / "reports" / "data"
rng = np.random.default_rng(1)


def run(study, path, **options):
    return Runner(DATA).run(Study(study), {"data": str(path), **options})


def words(study, path, **options):
    text = expand(
        f"```{{study}}\n{study}\n```", DATA / "x.qmd", {"data": str(path), **options}, "x"
    )
    return " ".join(text.markdown.replace("\\", "").split())


def ar(n, phi=0.8, rng=rng):
    return signal.lfilter([1], [1, -phi], rng.normal(size=n + 100))[100:]


def days(n, form="%Y-%m-%d"):
    return [(date(2030, 1, 5) + timedelta(day)).strftime(form) for day in range(n)]


def measures(rng=rng):
    return np.repeat(rng.normal(0, 2, 30), 10) + rng.normal(size=300)


WHO = np.repeat(rng.permutation(30), 10)
AGE = np.sort(rng.integers(18, 70, 300))
DURATION = np.sort(rng.exponential(300, 300)).round()
KIND = np.repeat([0, 1, 2], 100)
SUBJECTS, SERIES = ("subjects", 30), ("series", 300)
TABLES = {
    "patient_id": ({"patient_id": [f"P{k + 7001}" for k in WHO], "y": measures()}, SUBJECTS),
    "Rat": ({"Rat": WHO, "y": rng.normal(size=300)}, SUBJECTS),
    "g": ({"g": WHO, "y": measures()}, SUBJECTS),
    "lake": (
        {"lake": ["".join("abcdef"[d] for d in divmod(k, 6)) for k in WHO], "y": measures()},
        SUBJECTS,
    ),
    "date": ({"date": days(300), "y": ar(300)}, SERIES),
    "when": ({"when": days(300, "%d/%m/%Y"), "y": ar(300)}, SERIES),
    "day": ({"day": days(300, "%b %d, %Y"), "y": ar(300)}, SERIES),
    "elapsed_s": (
        {"elapsed_s": np.arange(300) / 2 + rng.uniform(0, 0.1, 300), "y": ar(300)},
        SERIES,
    ),
    "stamp": ({"stamp": 1_900_000_000 + 60 * np.arange(300), "y": ar(300)}, SERIES),
    "year and month": (
        {"year": 2000 + np.arange(300) // 12, "month": np.arange(300) % 12 + 1, "y": ar(300)},
        SERIES,
    ),
    "Date": (
        {
            "site": np.repeat(["Aln", "Bure", "Cam"], 100),
            "Date": days(100) * 3,
            "y": ar(300) + 9 * KIND,
        },
        ("series", 100),
    ),
}
INDEPENDENT = {
    "sorted by age": {"age": AGE, "y": AGE / 9 + rng.normal(size=300)},
    "sorted by a duration": {"time": DURATION, "y": np.log1p(DURATION) + rng.normal(size=300)},
    "grouped": {"kind": np.array(list("abc"))[KIND], "y": 3 * KIND + rng.normal(size=300)},
    "alternating sexes": {"sex": ["f", "m"] * 150, "y": [0, 3] * 150 + rng.normal(size=300)},
    "school subjects": {"subject": ["art", "maths", "music"] * 100, "y": rng.normal(size=300)},
    "birth dates": {"birth_date": days(300), "y": rng.normal(size=300)},
    "one row to an ID": {"patient_id": rng.permutation(300), "y": rng.normal(size=300)},
}


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("name", TABLES)
def test_the_table_says_what_a_row_is(tmp_path, name, shuffled):
    columns, (kind, units) = TABLES[name]
    frame = pl.DataFrame(columns)
    frame = frame[np.random.default_rng(2).permutation(300)] if shuffled else frame
    frame.write_csv(tmp_path / "x.csv")
    found = run("findings", tmp_path / "x.csv", column="y")
    assert (found.design.kind, found.design.column, found.design.units) == (kind, name, units)

    export(FileFrame(reading.read(tmp_path / "x.csv")), ["y"], tmp_path / "copy.csv")
    exported = run("findings", tmp_path / "copy.csv", column="y")
    assert sb.to_dict(exported) == sb.to_dict(found)
    written = (tmp_path / "copy.csv").read_text() + (tmp_path / "copy.yml").read_text()
    assert not any(private in written for private in ("P70", "2030-", "Bure"))

    expected = approx((found.mean_interval.low, found.mean_interval.high))
    for table in (frame, pd.DataFrame(frame.to_dict(as_series=False))):
        interval = sb.bootstrap(table, column="y").recommended
        assert (interval.low, interval.high) == expected


@pytest.mark.parametrize("name", INDEPENDENT)
def test_an_order_that_a_column_explains_is_no_series(name):
    assert sb.summary(INDEPENDENT[name], column="y").design.kind == "independent"


@pytest.mark.parametrize(
    ("file", "columns"),
    [
        ("penguins", ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]),
        ("marks", ["mec", "vec", "alg", "ana", "sta"]),
        ("cars", ["speed", "dist"]),
    ],
)
def test_sorted_and_grouped_examples_are_independent(file, columns):
    assert {run("summary", f"{file}.csv", column=c).design.kind for c in columns} == {"independent"}


def test_a_class_list_sorted_by_total():
    r = run("bootstrap", "marks.csv", column=["mec", "vec"], statistic="correlation")
    assert r.estimate == approx(0.553, abs=5e-4)
    assert (r.recommended.low, r.recommended.high) == approx((0.38, 0.68), abs=0.02)


def test_a_sorted_column_does_not_hide_a_series():
    table = {"period": ["before"] * 150 + ["after"] * 150, "y": ar(300)}
    assert sb.bootstrap(table, column="y").recommended.method == "block"


def in_two_arms(values):
    return {"Time": values, "Group": np.repeat(["a", "b"], values.size // 2)}


def share_taken_for_series(draw):
    found = [sb.summary(in_two_arms(draw()), column="Time").design.kind for _ in range(200)]
    return found.count("series") / len(found)


def test_a_second_grouping_that_the_file_lacks_is_no_series():
    rng = np.random.default_rng(2)
    of_cell_type = np.tile(np.repeat([0.5, -0.5, -0.5, 0.5], [15, 26, 12, 15]), 2)

    def durations():
        return np.exp(4 + of_cell_type + rng.normal(size=136)).round()

    assert share_taken_for_series(durations) <= 0.15  # The usual cut-off takes over half.
    table = in_two_arms(durations())
    told = sb.compare(table, column="Time", by="Group", independent=True)
    assert sb.compare(table, column="Time", by="Group").p_value == told.p_value
    assert share_taken_for_series(lambda: ar(136, 0.5, rng)) >= 0.9
    assert share_taken_for_series(lambda: ar(600, 0.9, rng) + 3 * rng.normal(size=600)) >= 0.9


@pytest.mark.parametrize("rows", [20, 40, 200])
def test_durations_named_time_are_no_clock(rows):
    rng = np.random.default_rng(rows)
    for _ in range(30):
        table = in_two_arms(rng.integers(1, 25, rows)) | {"y": rng.normal(size=rows)}
        assert sb.summary(table, column="y").design.column is None


def test_a_frame_needs_no_column_if_it_has_one_measurement():
    frame = pd.DataFrame(TABLES["patient_id"][0])
    assert sb.bootstrap(frame).design.units == sb.summary(frame).design.units == 30
    assert sb.summary(frame.set_index("patient_id").y).design.units == 30
    dated = pd.Series(ar(100), pd.date_range("2030-01-01", periods=100)).sample(
        frac=1, random_state=1
    )
    assert sb.summary(dated).design.kind == "series"


def test_options_overrule_the_table():
    assert run("summary", "chicks.csv", column="weight", independent=True).se == approx(
        2.956, abs=1e-3
    )
    assert run("summary", "chicks.csv", column="weight", cluster="diet").design.units == 4
    assert sb.summary(rng.normal(size=50), time=rng.exponential(size=50)).design.kind == "series"


def test_chicks_are_left_out_whole(example):
    chicks = example("chicks")
    without = np.array([chicks.weight[chicks.chick != k].mean() for k in range(1, 51)])
    assert run("summary", "chicks.csv", column="weight").se == approx((49 * without.var()) ** 0.5)
    assert run("bootstrap", "chicks.csv", column="weight").se == approx(4.24, abs=0.1)
    assert run("mse", "chicks.csv", column="weight").rows[3].mse == approx(4.24**2, rel=0.06)
    text = words("findings", "chicks.csv", column="weight")
    assert "repeated measures of 50 subjects, named by *chick*" in text
    assert "`independent: true` changes that" in text

    slopes = [
        np.polyfit(*chicks[chicks.chick != k][["day", "weight"]].T.values, 1)[0]
        for k in range(1, 51)
    ]
    found = run("regression", "chicks.csv", y="weight", x="day").coefficients.day.recommended
    multiple = (found.high - found.low) / 2 / (49 * np.var(slopes)) ** 0.5
    assert stats.t.isf(0.025, 49) <= multiple < stats.t.isf(0.025, 35)


def test_a_strong_trend_has_no_level():
    r = run("findings", "airline.csv")
    assert (r.trend.estimate, r.trend.per) == (approx(31.886, abs=5e-4), "year")
    assert not any(i.bounded for i in (r.mean_interval, r.median_interval, r.summary.t_interval))
    text = words("findings", "airline.csv")
    assert "rise by **31.9" in text
    assert "skewed" not in text
    assert "confidence interval" not in text


def test_a_far_quantile_of_a_short_series_has_no_interval():
    table = {"date": days(200), "y": np.exp(ar(200))}
    assert sb.quantile(table, p=0.99).recommended is None
    assert sb.quantile(table, p=0.5).recommended.bounded


def test_the_ecdf_band_counts_subjects_and_not_rows():
    copies = np.repeat(rng.normal(size=40), 10)
    assert 30 < sb.ecdf(copies, cluster=np.repeat(np.arange(40), 10)).effective_n <= 40


@pytest.mark.parametrize("paired", [None, True])
def test_pairs_in_long_form(paired):
    r = run("compare", "sleep.csv", by="drug", paired=paired)
    assert (r.estimate, r.p_value, r.paired) == approx((-1.58, 0.00390625, True))
    assert r.classical.p_value == approx(0.0028329, abs=1e-7)
    assert run("compare", "sleep.csv", by="drug", paired=False).p_value == approx(0.08, abs=0.01)


@pytest.mark.parametrize("phi", [-0.5, 0, 0.5, 0.9])
def test_the_long_run_variance_of_an_autoregression(phi):
    found = long_run_variance(ar(200_000, phi, np.random.default_rng(3)))
    assert found.value / 200_000 == approx((1 - phi) ** -2, rel=0.15)


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.parametrize("design", ["subjects", "series"])
def test_intervals_hold_their_level(design, statistic):
    rng, dates = np.random.default_rng(4), np.arange(300).astype("datetime64[D]")

    def covers():
        table = (
            {"id": WHO, "y": measures(rng)}
            if design == "subjects"
            else {"date": dates, "y": ar(300, rng=rng)}
        )
        found = sb.bootstrap(
            table, statistic=statistic, resamples=399, intervals="normal"
        ).recommended
        return bool(found and found.holds(0))

    assert 0.9 < np.mean([covers() for _ in range(200)]) < 0.99


def test_sums_of_subjects_and_blocks_match_resamples_written_out():
    for options in ({"cluster": WHO}, {"scheme": "block", "block_length": 7}):
        fast, slow = (
            sb.bootstrap(measures(np.random.default_rng(5)), statistic=s, **options)
            for s in ("plugin_variance", np.var)
        )
        assert fast.se == approx(slow.se, abs=4 * (fast.se_error + slow.se_error))
        assert fast.bias == approx(slow.bias, abs=4 * (fast.bias_error + slow.bias_error))


@pytest.mark.parametrize(
    ("cells", "days_apart"),
    [
        (["2030-01-31", "2030-02-02"], 2),
        (["31/01/2030", "2/2/2030"], 2),
        (["1/31/30", "2/2/30"], 2),
        (["Thu, 31 Jan 2030", "Sat, 2 Feb 2030"], 2),
        (["January 31st, 2030", "February 2nd, 2030"], 2),
        (["2030-01-31T23:00:00Z", "2030-02-01T12:00:00+01:00"], 0.5),
        (["31.01.2030 11:30 PM", "01.02.2030 05:30 AM"], 0.25),
        (["2030-01", "2030-07"], 365.25 / 2),
        (["2030 Q1", "2030 Q2"], 365.25 / 4),
    ],
)
def test_dates_as_people_write_them(cells, days_apart):
    assert np.diff(parse_dates(pl.Series(cells)).years)[0] * 365.25 == approx(days_apart)


def test_an_export_of_the_first_format_keeps_its_sorted_rows_independent(tmp_path):
    pl.DataFrame(INDEPENDENT["sorted by age"]).write_csv(tmp_path / "x.csv")
    export(FileFrame(reading.read(tmp_path / "x.csv")), ["y"], tmp_path / "old.csv")
    digest = reading.read(tmp_path / "old.csv").origin.exported
    for sorted_by_other, kind in (("true", "independent"), ("false", "series")):
        (tmp_path / "old.yml").write_text(
            f"origin: {{exported: '{digest}', file: x.csv, fingerprint: f, account: [], "
            f"in_time_order: false, columns: {{y: {{sorted_by_other: {sorted_by_other}}}}}}}"
        )
        assert run("summary", tmp_path / "old.csv").design.kind == kind


def test_a_named_cluster_is_numbered_afresh_in_an_export(tmp_path):
    pl.DataFrame({"family": [f"Name{k}" for k in WHO // 6], "y": measures()}).write_csv(
        tmp_path / "x.csv"
    )
    options = {"column": "y", "cluster": "family"}
    export(
        FileFrame(reading.read(tmp_path / "x.csv")), ["y", "family"], tmp_path / "copy.csv", options
    )
    assert "Name" not in (tmp_path / "copy.csv").read_text() + (tmp_path / "copy.yml").read_text()
    assert (
        run("summary", tmp_path / "copy.csv", **options).se
        == run("summary", tmp_path / "x.csv", **options).se
    )


def test_codes_for_missing_values_are_told_in_the_findings(tmp_path):
    (tmp_path / "x.csv").write_text(
        "age\n" + "\n".join(map(str, [*rng.permutation(AGE[::6]), -99, -99, -99]))
    )
    export(FileFrame(reading.read(tmp_path / "x.csv")), ["age"], tmp_path / "copy.csv")
    for name in ("x.csv", "copy.csv"):
        assert "missing: []" in words("findings", tmp_path / name)
    export(FileFrame(reading.read(tmp_path / "x.csv", missing=[])), ["age"], tmp_path / "kept.csv")
    assert run("summary", tmp_path / "kept.csv").min == -99


def test_results_are_self_contained(example):
    x, table = (
        rng.normal(size=300),
        TABLES["patient_id"][0] | {"x": rng.normal(size=300), "arm": WHO % 2},
    )
    results = [
        sb.findings(x),
        sb.bootstrap(x, statistics=["mode", "2*mean", np.median], resamples=200),
        sb.compare(table, column="y", by="arm", resamples=200),
        sb.regression(table, y="y", x="x", resamples=200),
        sb.mse(x, resamples=50),
        sb.order(population="normal(0, 1)", n=3, trials=50),
    ]
    sections = [result._repr_markdown_() for result in results]
    x[:] = 0
    assert [pickle.loads(pickle.dumps(r))._repr_markdown_() for r in results] == sections


def test_rounded_amounts_of_the_size_of_epoch_seconds_are_no_clock():
    own = np.random.default_rng(3)
    table = {"revenue": 1.5e9 + 1e5 * own.integers(600, size=1_000), "y": own.normal(size=1_000)}
    result = sb.overview(table)
    assert result.design.kind == "independent"
    assert [column.kind for column in result.columns] == ["measurement"] * 2


def test_figures_that_all_subjects_share_get_no_interval_of_zero_width():
    own = np.random.default_rng(3)
    a, b = np.tile(own.normal(size=(2, 7)), 48)
    table = {"a": a, "b": b - 3 * a, "state": np.repeat(np.arange(48), 7)}
    [row] = sb.correlations(table, column=["a", "b"], cluster="state").rows
    assert (row.low, row.high) == (None, None)
    assert "standard error is zero" in row.reason
    table["b"] = -np.exp(a)
    [row] = sb.correlations(table, column=["a", "b"], cluster="state", method="spearman").rows
    assert (row.estimate, row.low) == (approx(-1), None)
    assert sb.bootstrap(table, column="a", cluster="state").recommended is None
