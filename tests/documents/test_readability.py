"""What a reader meets: terms that are explained, findings that lead to tables, honest captions."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from jinja2 import Template
from scipy import stats

import samplebook as sb
from samplebook.analyses.results import Interval
from samplebook.display import marks
from samplebook.display.markup import plain
from samplebook.display.names import capital
from samplebook.display.numbers import read, span
from samplebook.display.panel import Panel
from samplebook.display.tables import numbers
from samplebook.documents.document import expand
from samplebook.documents.leads import prints
from samplebook.studies import glossary

ROOT = Path(__file__).parents[2]
DATA = ROOT / "reports" / "data"
# The problem sheet is a student's answers, whose words are the student's own.
WORKED = sorted({path.stem for path in (ROOT / "reports").glob("*.qmd")} - {"problem-sheet"})
STANDARD = (ROOT / "templates/starters/standard.qmd").read_text(encoding="utf-8")
NUMBER = r"−?\d(?:[\d,.]*\d)?"


@cache
def worked(name):
    path = ROOT / "reports" / f"{name}.qmd"
    return expand(path.read_text(encoding="utf-8"), path, {}, "files").markdown


@cache
def standard(data="faithful.csv", column="waiting", **params):
    return expand(STANDARD, DATA / "x.qmd", {"data": data, "column": column, **params}, "files")


def document(body, folder=DATA):
    return expand(f"---\ntitle: x\n---\n{body}", folder / "x.qmd", {}, "files")


def study(name, **options):
    lines = "".join(f"{key}: {value}\n" for key, value in options.items())
    return f"```{{study}}\nstudy: {name}\n{lines}```\n"


def table(markdown, label):
    """The rows of a table, each under its first cell, as mappings from the headers."""
    before, caption, _ = markdown.partition(f"{{#tbl-{label}}}")
    assert caption, f"There is no table {label}."
    lines = re.findall(r"(?m)(?:^\|.*\n)+", before)[-1].splitlines()
    header, _, *rows = ([plain(cell) for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=False)) for row in rows]


def table_text(markdown, label):
    return re.findall(r"(?m)(?:^\|.*\n)+", markdown.partition(f"{{#tbl-{label}}}")[0])[-1]


def value(cell):
    return read(cell.split(" ±")[0])


def captions(markdown):
    found = re.findall(r"(?m)^: (.*) \{#tbl-|^!\[(.*?)\]\(<", markdown)
    return [plain(of_table or of_figure) for of_table, of_figure in found]


# Terms.


def unexplained(markdown):
    """The terms that a document uses, and neither explains nor introduces in its own words."""
    markdown = re.sub(r"(?s)\A---.*?\n---|```.*?```|::: \{\.colophon.*", "", markdown)
    explained = {*re.findall(r"\{#term-([\w-]+)\}", markdown)}
    explained |= {term.key for term in glossary.introduced_in(markdown)}
    return {term.key for term in glossary.used_in(markdown)} - explained


@pytest.mark.parametrize("name", WORKED)
def test_a_worked_report_explains_its_terms(name):
    assert unexplained(worked(name)) == set()


@pytest.mark.parametrize(
    ("cell", "terms"),
    [
        (
            study("bootstrap", data="cars.csv", column="dist", statistic="mode"),
            "expanded bca mse",
        ),
        (study("jackknife", data="aircondit.csv"), "jackknife"),
        (study("test", data="aircondit.csv", null=100), "bootstrap monte-carlo-error"),
        (study("fit", data="aircondit.csv", family="gamma", resamples=99), "aic wald q-q"),
        (study("smooth", data="cars.csv", y="dist", x="speed"), "bandwidth local-linear"),
        (study("power", population="normal(0, 1)", n=9, trials=50), "monte-carlo-error"),
        (study("counts", data="penguins.csv", column="sex"), "wilson"),
        (study("series", data="airline.csv"), "autocorrelation periodogram"),
        (study("overview", data="cars.csv"), "bonferroni"),
    ],
    ids=lambda value: value.split("\n")[1] if "\n" in value else "",
)
def test_a_term_is_explained_once(cell, terms):
    again = cell.replace("study: ", "label: again\nstudy: ")
    markdown = document(f"{cell}\n{again}").markdown
    anchors = Counter(re.findall(r"\{#term-([\w-]+)\}", markdown))
    assert [anchors[term] for term in terms.split()] == [1] * len(terms.split())
    assert unexplained(markdown) == set()


def test_a_term_is_explained_before_the_next_section():
    markdown = standard().markdown
    for passage in markdown.split("\n## ")[1:]:
        seen = markdown[: markdown.index(passage) + len(passage)]
        assert unexplained(seen) == set()


def test_an_author_may_explain_instead():
    cell = study("jackknife", data="aircondit.csv")
    assert "#term-jackknife" not in document(f"The *jackknife* is this.\n\n{cell}").markdown
    quiet = document(study("jackknife", data="aircondit.csv", explain="false")).markdown
    assert "#term-" not in quiet
    assert "The data are" not in quiet


def test_a_users_name_is_not_a_term(tmp_path):
    (tmp_path / "x.csv").write_text("bandwidth\n1\n2\n4\n8\n")
    assert "term-bandwidth" not in document(study("summary", data="x.csv"), tmp_path).markdown


# The recommended interval.


def test_the_recommended_row_comes_first_and_names_its_method():
    alike = table(standard().markdown, "bootstrap-intervals")
    assert alike[0]["Interval"] == "Recommended (block)"
    first, methods, *_ = table(worked("bootstrap-methods"), "several-intervals")
    assert first["Interval"] == "Recommended"
    assert (methods["Median"], methods["Mode"]) == ("order-statistic", "expanded percentile")


@pytest.mark.parametrize("statistics", ["mean", "[mean, variance]"])
def test_there_is_no_empty_recommended_row(statistics):
    shown = document(study("bootstrap", data="cauchy.csv", statistics=statistics))
    assert "Recommended" not in shown.markdown
    assert b"Recommended" not in shown.files["bootstrap.svg"]
    assert "**" not in table_text(shown.markdown, "bootstrap-intervals")


def test_the_table_of_intervals_matches_what_is_recommended():
    rng = np.random.default_rng(1)
    x, y, flags = rng.uniform(1, 2, 400), rng.uniform(1, 2, 400), rng.integers(2, size=(2, 400))
    samples = {"proportion": flags[0], "odds ratio": [*flags]}
    samples |= dict.fromkeys(["covariance", "ratio of means", "correlation"], (x, y))
    names = {
        "trimmed mean": "trimmed_mean(0.1)",
        "standard deviation": "sd",
        "ratio of means": "ratio",
        "other quantiles": "quantile(0.3)",
        "odds ratio": "odds_ratio",
        "minimum": "min",
        "maximum": "max",
        "other statistics": "iqr",
    }
    for row in table(worked("bootstrap-methods"), "choice"):
        for name in row["Statistic"].lower().split(", "):
            data = samples.get(name, x)
            data = [*data] if isinstance(data, tuple) else data
            found = sb.bootstrap(data, statistic=names.get(name, name), resamples=999)
            assert row["Interval to use"].lower().startswith(found.recommended.method), name


def test_only_a_study_that_takes_intervals_advises_setting_them():
    options = {"data": "mouse.csv", "statistic": "mode", "resamples": 199}
    compared = plain(document(study("compare", by="group", **options)).markdown)
    assert "no formula for its standard error." in compared
    assert "inside each resample" not in compared
    own = document(study("bootstrap", column="days", **options)).markdown
    assert "name it in `intervals`, which uses a jackknife inside each resample." in own
    result = sb.compare([[1, 2, 2, 5, 9, 4], [3, 3, 4, 7, 8, 1]], statistic="mode", paired=False)
    assert "intervals" not in result.intervals["studentized"].reason


# Findings.


def findings(markdown):
    return re.search(r"(?s)::: \{\.findings\}\n(.*?)\n:::", markdown)[1]


def test_each_figure_in_the_standard_findings_leads_to_a_table_that_prints_it():
    markdown = standard().markdown
    links = re.findall(r"\[([^\]]*)\]\(#tbl-([\w-]+)\)", findings(markdown))
    for text, label in links:
        assert all(prints(table_text(markdown, label), n) for n in re.findall(NUMBER, text))
    unlinked = re.sub(r"\[[^\]]*\]\([^)]*\)", "", findings(markdown))
    assert re.findall(NUMBER, unlinked) == ["272", "95"]
    assert ("−0.539", "summary") in links


def test_a_figure_with_no_table_is_not_a_link():
    assert "](" not in document(study("findings", data="aircondit.csv")).markdown


@pytest.mark.parametrize("name", WORKED)
def test_worked_findings_lead_to_evidence_that_exists(name):
    markdown = worked(name)
    if "{.findings}" in markdown:
        targets = re.findall(r"(?:\(#|@)((?:tbl|fig)-[\w-]+)", findings(markdown))
        assert targets
        assert [target for target in targets if f"{{#{target}" not in markdown] == []


def test_the_first_interval_in_a_table_is_the_headlines():
    markdown = standard().markdown
    [row] = table(markdown, "summary-intervals")
    assert [*row][1] == "Recommended (block)"
    assert f"[{row['Recommended (block)']}]" in findings(markdown)


def test_data_are_introduced_once_and_before_they_are_used():
    markdown = standard().markdown
    assert markdown.count("The data are") == 1
    assert markdown.index("The data are “Old Faithful”") < markdown.index("{.findings}")
    for name in ("old-faithful", "kernel-density"):
        assert worked(name).count("The data are “Old Faithful”") == 1
        assert worked(name).index("geyser") < worked(name).index("{.findings}")


def test_dependence_is_said_once():
    assert plain(standard().markdown).count("not independent") == 1


# Numbers.


def test_one_value_is_printed_one_way():
    words = plain(standard().markdown)
    assert {*re.findall(r"70\.(?:9\b|90\b|89\d+)", words)} == {"70.90"}
    assert {*re.findall(r"−0\.4[12]\d*", words)} == {"−0.416"}
    listed, errors = (table(worked("sample-statistics"), label) for label in ("listed", "errors"))
    assert all(row in errors for row in listed)
    assert {*re.findall(r"0\.961\d+", worked("order-statistics"))} == {"0.9614"}
    assert {*re.findall(r"−0\.2[34]\d*", worked("penguins"))} == {"−0.24"}


def test_an_inline_error_is_printed_as_in_its_table():
    cell = study("mse", data="bimodal.csv", resamples=50)
    markdown = document(f"{cell}\nError: `{{study}} mse.rows[0].mse_error`").markdown
    assert table(markdown, "mse")[0]["MSE"].split(" ± ")[1] == markdown.split("Error: ")[1].strip()


def test_parts_add_up():
    for row in table(worked("sample-statistics"), "errors"):
        assert value(row["Squared bias"]) + value(row["Variance"]) == value(row["MSE"])
    for row in table(worked("bootstrap-methods"), "main-intervals"):
        assert value(row["Upper"]) - value(row["Lower"]) == value(row["Width"])


@pytest.mark.parametrize("scale", [1, 300, 1e6])
def test_a_large_mse_is_printed_alike_and_with_no_false_digits(tmp_path, scale):
    x = np.random.default_rng(1).exponential(scale, 100)
    (tmp_path / "x.csv").write_text("x\n" + "\n".join(map(str, x)))
    markdown = document(study("mse", data="x.csv", statistic="variance"), tmp_path).markdown
    assert not re.search(r"\.\d{6}", markdown)
    rows = table(markdown, "mse")
    assert f"is {rows[-1]['MSE'].split(' ±')[0].lstrip('(')}" in plain(markdown)


def test_an_interval_has_no_more_digits_than_its_estimate():
    assert span(Interval("t", 16.9403, 17.3581)) == "16.94 to 17.36"


def test_a_recorded_value_is_not_printed_in_fifteen_digits(tmp_path):
    values = np.random.default_rng(1).random(6).repeat(5)
    (tmp_path / "x.csv").write_text("x\n" + "\n".join(map(repr, values.tolist())))
    markdown = expand(STANDARD, tmp_path / "x.qmd", {"data": "x.csv"}, "files").markdown
    assert not re.search(r"\.\d{8}", markdown)


@pytest.mark.parametrize("values", [[0.0003, 0.00005], [0.3, 5e-25], [12.0, 5e19]])
def test_a_column_has_one_notation(values):
    assert len({"×" in cell for cell in numbers("x", values).cells}) == 1


def test_the_article_suits_the_number():
    words = standard(level=0.8, show="prose").markdown
    assert "an 80% confidence" in words
    assert " a 80%" not in words


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("$n = `{study} 1234567`$", "$n = 1234567$"),
        ("$$\np = `{study} 0.00002`\n$$", "$$\np = 2 \\times 10^{-5}\n$$"),
        ("$a = `{study} 0.95 | percent`$", "$a = 95\\%$"),
        ("$\\{`{study} [1000, 2000, 3000]`\\}$", "$\\{1000, 2000 \\text{ and } 3000\\}$"),
        ("\\begin{align}`{study} -1000`\\end{align}", "\\begin{align}-1000\\end{align}"),
        ("$n$ = `{study} 1000` and $m$", "$n$ = 1,000 and $m$"),
        ("From $5 to `{study} 1000` or $6", "From $5 to 1,000 or $6"),
        ("`$a` `{study} 1000` `b$`", "`$a` 1,000 `b$`"),
    ],
)
def test_a_value_in_a_formula_is_tex(source, expected):
    assert document(source).markdown.endswith(expected)


# Tables.


def test_each_group_has_its_standard_error(example):
    markdown = document(study("compare", data="mouse.csv", by="group")).markdown
    mice = example("mouse")
    for row in table(markdown, "compare")[:2]:
        days = mice.days[mice.group == row["Group"]].to_numpy()
        exact = days.std() / np.sqrt(days.size)
        assert float(value(row["Ideal se"])) == pytest.approx(exact, rel=1e-3)
        assert float(value(row["Standard error"])) == pytest.approx(exact, rel=0.03)


def test_a_pmf_of_many_chosen_bins_has_a_short_table(tmp_path):
    x = np.random.default_rng(1).exponential(size=20_000).round(4)
    (tmp_path / "x.csv").write_text("x\n" + "\n".join(map(str, x)))
    shown, chosen = document(study("pmf", data="x.csv"), tmp_path), sb.pmf(x).counts.size
    *rows, _ = table(shown.markdown, "pmf")
    assert len(rows) < 25 < 40 < chosen
    for row in rows:
        low, high = map(float, re.findall(NUMBER, row["x"]))
        assert value(row["Count"]) == int(((low <= x) & (x < high)).sum())
    assert len(shown.files["pmf-bins.csv"].splitlines()) == chosen + 2
    asked = document(study("pmf", data="x.csv", width=0.2), tmp_path).markdown
    assert "joins neighbours" not in asked


def test_a_long_pmf_is_set_in_two_halves_behind_a_fold_that_names_it(tmp_path):
    (tmp_path / "x.csv").write_text("x\n" + "\n".join(map(str, [*range(48)] * 3)))
    markdown = document(study("pmf", data="x.csv", discrete="true"), tmp_path).markdown
    assert len(table(markdown, "pmf")) == 25
    assert 'summary="Show the table: The PMF and CDF of x, by value"' in markdown


@pytest.mark.parametrize(
    ("population", "n", "law"),
    [
        ("exponential(1)", 30, stats.gamma(30, scale=1 / 30)),
        ("gamma(2, 1)", 5, stats.gamma(10, scale=1 / 5)),
        ("uniform(0, 1)", 2, stats.triang(0.5)),
        ("lognormal(0, 1)", 1, stats.lognorm(1)),
    ],
)
def test_the_central_limit_gap_is_exact(population, n, law):
    z = np.linspace(-6, 6, 400_001)
    gap = np.abs(law.cdf(law.mean() + z * law.std()) - stats.norm.cdf(z)).max()
    [row] = sb.clt(population=population, n=[n], trials=20).rows
    assert row.exact_distance == pytest.approx(gap, rel=1e-3)


def test_the_gap_of_a_discrete_population_counts_both_sides_of_a_step():
    k, law = np.arange(21), stats.binom(20, 0.3)
    normal = stats.norm.cdf(k, law.mean(), law.std())
    gap = max(np.abs(law.cdf(k) - normal).max(), np.abs(law.cdf(k - 1) - normal).max())
    [row] = sb.clt(population="bernoulli(0.3)", n=[20], trials=20).rows
    assert row.exact_distance == pytest.approx(gap)


def test_the_central_limit_table_has_a_gap_that_falls():
    gaps = [value(row["Exact gap"]) for row in table(worked("bootstrap-methods"), "theorem")]
    assert gaps == sorted({*gaps}, reverse=True)


# Figures and captions.


def test_a_bar_that_runs_off_the_axis_has_an_arrow_and_its_value():
    axes = Panel()
    marks.interval_bar(axes, Interval("t", 200, 1511), 0, (0, 1300), color="black")
    assert [line.get_marker() for line in axes.marks] == ["|", ">"]
    assert [text.text for text in axes.texts] == ["1,511"]


@pytest.mark.parametrize("name", WORKED)
def test_no_two_captions_are_alike(name):
    assert [text for text, times in Counter(captions(worked(name))).items() if times > 1] == []


@pytest.mark.parametrize(
    ("data", "said", "unsaid"),
    [("bimodal.csv", "nearly agree", "differ"), ("aircondit.csv", "methods differ", "agree")],
)
def test_a_caption_says_whether_the_intervals_agree(data, said, unsaid):
    [caption] = captions(document(study("bootstrap", data=data, show="figure")).markdown)
    assert said in caption
    assert unsaid not in caption


@pytest.mark.parametrize(
    ("column", "overlap"), [("body_mass_g", True), ("flipper_length_mm", False)]
)
def test_a_caption_speaks_of_overlap_only_if_there_is_some(column, overlap):
    options = {"data": "penguins.csv", "column": column, "show": "figure", "resamples": 499}
    [caption] = captions(document(study("compare", by="species", **options)).markdown)
    assert ("overlap" in caption) == overlap


def test_a_symbol_keeps_its_case():
    assert capital("h = 0.2") == "h = 0.2"


def test_a_logarithmic_axis_says_so():
    files = standard().files
    assert all(b"log scale" in files[name] for name in ("mse-path.svg", "density.svg"))


# The front page.


def test_the_front_page_has_the_reports_own_numbers_and_the_level():
    report = standard(level=0.8, show="prose")
    [row] = report.samples
    assert row["level"] == "80%"
    assert all(prints(report.markdown, row[key]) for key in ("mean", "sd", "median", "interval"))
    [row] = document(study("summary", data="bimodal.csv", show="prose")).samples
    assert (row["mean"], row["median"], row["interval"]) == ("17.65", "", "")
    [row] = document(study("summary", data="bimodal.csv", level=[0.8, 0.95])).samples
    assert (row["interval"], row["level"]) == ("15.01 to 20.29", "95%")


def test_the_front_page_tells_apart_files_of_one_name():
    row = standard(show="prose").samples[0]
    reports = [{"link": f"{name}.html", "card": {"title": name}} for name in ("Autumn", "Spring")]
    source = (ROOT / "templates/theme/cards.html").read_text(encoding="utf-8")
    comparison = source[source.index("{%- if samples|length > 1 %}\n<h2") :]
    html = Template(comparison).render(reports=reports, samples=[(row, r["link"]) for r in reports])
    assert re.findall(r"<small>(.*?)</small>", html) == ["in Autumn", "in Spring"]
    assert html.count("69.91 to 71.71 (95%)") == 2
