"""Cells, parameters and inline values."""

import csv
import html
import io
import re

import pytest

from samplebook import InputError
from samplebook.documents.cells import has_python, has_studies
from samplebook.documents.document import expand


@pytest.fixture
def render(tmp_path):
    (tmp_path / "a.csv").write_text(
        "007,no,group\n" + "".join(f"{k * k % 11},{k % 7 * 10},{'ab'[k % 2]}\n" for k in range(12))
    )
    (tmp_path / "b.csv").write_text("height\n1\n2\n6\n")

    def expanded(body, params="data: a.csv, column: 007", **overrides):
        return expand(
            f"---\nparams: {{{params}}}\n---\n{body}", tmp_path / "x.qmd", overrides, "out"
        )

    return expanded


def cell(text):
    return f"```{{study}}\n{text}\n```\n"


def body(expanded):
    return expanded.markdown.split("---\n")[2].strip()


def test_prose_is_untouched(render):
    prose = (
        "$a_1$ *b* {{< meta title >}} <!-- `{study} nothing` -->\n\n"
        f"````markdown\n{cell('nothing')}````\n\n`` `{{study}} nothing` ``"
    )
    assert body(render(f"{prose} `{{study}} summary.n`")) == f"{prose} 12"


SHOWN = [
    f"````markdown\n{cell('nothing')}````",
    f"`````\n````\n{cell('nothing')}````\n`````",
    f"~~~\n{cell('nothing')}~~~",
    "```markdown\n    ```{study}\n    nothing\n    ```\n`{study} nothing`\n```",
    "- ````\n  ```{study}\n  nothing\n  ```\n  ````",
    "> ````\n> `{study} nothing`\n> ````",
    f"<!--\n\n{cell('nothing')}\n```{{python}}\n1\n```\n-->",
    "```{{study}}\nnothing\n```",
    "A ``` `{study} nothing` ``` and `` `{python} 1`\n`` span.",
    "An escaped \\`{study} nothing\\`.",
    "A comment starts with `<!--`.",
    "A stray ` tick.",
]


@pytest.mark.parametrize("shown", SHOWN)
def test_a_cell_that_is_only_shown_is_left_alone(render, shown):
    assert not has_studies(shown)
    assert not has_python(shown)
    assert has_python(f"{shown}\n\n```{{python}}\n1\n```")
    assert body(render(f"{shown}\n\n`{{study}} summary.n` `-->`")) == f"{shown}\n\n12 `-->`"


def test_a_cell_may_have_a_longer_fence(render):
    assert render("`````{study}\npmf\n`````\n") == render(cell("pmf"))


@pytest.mark.parametrize("option", ["include", "output", "eval"])
def test_quartos_options_leave_a_cell_out(render, option):
    shown = render(cell(f"summary\n#| {option}: false") + cell("colophon"))
    assert (shown.files, shown.samples, shown.finding, shown.title) == ({}, [], "", None)
    assert "fingerprint" not in body(shown)
    assert "fingerprint" in body(render(cell(f"summary\n#| {option}: true") + cell("colophon")))


def test_a_figure_alone_puts_no_numbers_on_the_front_page(render):
    assert render(cell("summary\nshow: figure")).samples == []
    assert [row["n"] for row in render(cell("summary\nshow: table")).samples] == ["12"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)
)


@pytest.mark.parametrize(
    "text", [BOMB, MERGES, "level: &a [*a]", "x: &a {y: *a}", "x: " + "[" * 900]
)
def test_yaml_without_end_is_refused_in_a_cell_and_in_a_header(render, tmp_path, text):
    with pytest.raises(InputError, match=r"line 4: .*not valid YAML"):
        render(cell(f"summary\n{text}"))
    with pytest.raises(InputError, match="not valid YAML"):
        expand(f"---\n{text}\n---\n{cell('summary')}", tmp_path / "x.qmd", {}, "out")


def test_ordinary_aliases_work(render):
    assert body(render("`{study} summary.n`", "<<: {data: &file b.csv}, other: *file")) == "3"


@pytest.mark.parametrize(
    "value",
    [
        "summary.n ** (10 ** 10)",
        "9 ** 9 ** 9 ** 9",
        "(10 ** 300) * (10 ** 300)",
        '"ab" * 10 ** 10',
        "10 ** 10 * [0]",
        "[[0] * 3000] * 3000",
        '"%2000000000d" % 1',
        '"%.*f" | format(10 ** 9, 1.5)',
        '"a" | center(10 ** 10)',
        '["a"] | map("indent", width=10 ** 10, first=true) | list',
        "[1] | batch(10 ** 10, 0) | list",
        "summary.n | round(-(10 ** 10))",
        "0.5 | percent(10 ** 9)",
        '("a" * 999) | replace("a", "a" * 999) | replace("a", "a" * 999)',
    ],
)
def test_a_huge_value_is_refused_before_it_is_made(render, value):
    with pytest.raises(InputError, match=r"line 4: .*too large"):
        render(f"`{{study}} {value}`")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("summary.mean", "3.667"),
        ("summary.mean digits=1", "3.7"),
        ("summary.mean digits: 5", "3.66667"),
        ("summary.max - summary.mean", "5.333"),
        ('"high" if summary.mean > 3 else "low"', "high"),
        ("summary.levels[0].level | percent", "95%"),
        ("summary.t_interval", "1.73 to 5.61"),
        ("quantile.ranks", "3 and 10"),
        ("params.column", "007"),
        ("summary.n ** 2 * 3 % 100", "32"),
        ('"ab" * 2 ~ ("%03d" | format(summary.n))', "abab012"),
        ('[1.26, 2] | map("round", 1) | join(" or ")', "1\\.3 or 2"),
    ],
)
def test_inline_values(render, value, text):
    assert body(render(f"`{{study}} {value}`")) == text


def test_an_inline_value_is_rounded_to_its_monte_carlo_error(render):
    def decimals(resamples):
        return len(body(render("`{study} bootstrap.se`", resamples=resamples)).split(".")[1])

    assert (decimals(100), decimals(1_000_000)) == (2, 4)


def test_an_undefined_value_gives_its_reason(render):
    text = body(render("`{study} bootstrap.recommended.low`", "data: b.csv, statistic: sd"))
    assert text.startswith("undefined")
    assert "too few" in text


def test_options_come_from_the_cell_then_the_command_then_the_document(render):
    source = cell("study: summary\nlabel: own\nlevel: 0.5\nshow: none")
    source += "`{study} own.levels[0].level` `{study} quantile.level`"
    assert body(render(source, "data: b.csv, level: 0.7")) == "0.5 0.7"
    assert body(render(source, "data: b.csv, level: 0.7", level=0.6)) == "0.5 0.6"


def test_a_cell_names_a_parameter(render):
    source = cell("study: summary\nlabel: b-side\ndata: $other\nshow: none") + "`{study} b-side.n`"
    params = "data: a.csv, column: no, other: b.csv"
    assert body(render(source, params)) == "3"
    assert body(render(source, params, other="a.csv")) == "12"


def test_other_data_need_not_have_the_documents_column(render):
    assert body(render("`{study} summary.mean`", data="b.csv")) == "3"
    with pytest.raises(InputError, match="no column"):
        render("`{study} summary.mean`", data="b.csv", column="weight")


def test_a_population_takes_the_place_of_the_data(render):
    assert body(render("`{study} summary.n`", population="normal(0, 1)", n=40)) == "40"


def test_labels_name_tables_and_figures(render):
    text = render(cell("summary") + cell("summary") + cell("study: mse\nlabel: errors")).markdown
    for name in ("tbl-summary}", "fig-summary-2 ", "tbl-errors}", "fig-errors-path "):
        assert text.count(f"{{#{name}") == 1


def test_show_picks_the_parts(render):
    shown = render(cell("study: pmf\nshow: table"))
    assert list(shown.files) == ["pmf.csv", "pmf.tex"]
    assert body(shown).startswith("|")


def test_a_tables_csv_has_the_full_values(render):
    files = render(cell("study: mse\nstatistic: mean"), "data: b.csv").files
    rows = list(csv.DictReader(io.StringIO(files["mse.csv"].decode("utf-8-sig"))))
    assert [row["Statistic"] for row in rows] == ["Mean"] * 4
    assert float(rows[0]["Ideal MSE"]) == pytest.approx(14 / 9, rel=1e-14)
    assert float(rows[0]["MSE: Monte Carlo error"]) > 0
    table = render(cell("summary"), "data: b.csv").files["summary-intervals.csv"]
    [row] = csv.DictReader(io.StringIO(table.decode()))
    assert float(row["z interval: low"]) == pytest.approx(3 - 1.959964 * (7 / 3) ** 0.5, abs=1e-6)


@pytest.mark.parametrize(
    "option",
    [
        "xlim: [0, 50]",
        "ylim: [0, 9]",
        "title: $x$",
        "xlabel: a",
        "ylabel: b",
        "bins: 3",
        "width: 4",
        "range: [0, 30]",
        "figures: sheet",
    ],
)
def test_each_look_option_changes_the_figure(render, option):
    plain, changed = (
        render(cell(f"summary\n{line}")).files["summary.svg"] for line in ("", option)
    )
    assert plain != changed


def test_the_same_inputs_give_the_same_bytes(render):
    source = cell("bootstrap") + cell("density")
    first = render(source)
    assert {"bootstrap.svg", "density.svg"} <= first.files.keys()
    assert render(source) == first


@pytest.mark.parametrize(
    ("source", "overrides", "message"),
    [
        ("\n" + cell("sumary"), {}, r"x.qmd, line 6: .*Did you mean 'summary'"),
        (cell("summary\nlevle: 0.8"), {}, "line 6: .*Did you mean 'level'"),
        (cell("summary"), {"levle": 0.8}, "Did you mean 'level'"),
        (cell("summary"), {"scheme": "block"}, "would change nothing"),
        (cell("summary\nlevel: [0.8\nseed: 2"), {}, "line 6: .*not valid YAML"),
        (cell("summary\nseed: 2\nname: a: b"), {}, "line 7: .*not valid YAML"),
        (cell("#| study: summary\n#| seed: 2\n#| level: 2"), {}, "line 7: level cannot be 2"),
        (cell("bootstrap\nstatistics:\n  - mean\n  - medain"), {}, "line 8: .*'medain'"),
        (cell("fit\nlevel: 0.9\nfamily: gama"), {}, "line 7: .*Did you mean 'gamma'"),
        (cell("summary\nseed: 2\nshow: tabel"), {}, "line 7: .*Did you mean 'table'"),
        (cell("summary\nseed: 2"), {"level": 2}, "line 4: level cannot be 2"),
        (cell("summary\ndata: $wiats"), {}, "no parameter 'wiats'"),
        (cell("summary\ndata: gone.csv"), {}, "line 6: .*gone.csv"),
        (cell("summary\ncolumn: group"), {}, "holds text"),
        (cell("level: 0.9"), {}, "names no study"),
        (cell("summary\nlabel: a") + cell("pmf\nlabel: a"), {}, "line 10: .*already taken"),
        (cell("summary\nxlim: [3, 3]"), {}, "line 6: .*low below high"),
        ("```{study}\nsummary\n", {}, "never closed"),
        ("`{study} summary.maen`", {}, "Did you mean 'mean'"),
        ("`{study} summary.sample`", {}, "no value 'sample'"),
        ("`{study} summary`", {}, "not one value"),
        ("`{study} summary.levels[4]`", {}, "numbered from 0"),
        ("`{study} summary.mean +`", {}, "Cannot work out"),
        ("`{study} 2.5 ** 9999`", {}, "Cannot work out"),
        ("`{study} (-8) ** 0.5`", {}, "not a real number"),
        (f"`{{study}} {'(' * 500}1{')' * 500}`", {}, "Cannot work out"),
        ("```{study .hidden}\nsummary\n```", {}, "classes on a ::: div"),
        (cell("summary\ninclude: maybe"), {}, "true or false"),
    ],
)
def test_an_error_names_the_place_and_the_fix(render, source, overrides, message):
    with pytest.raises(InputError, match=message):
        render(source, **overrides)


@pytest.mark.parametrize(
    ("own", "params"),
    [
        ("name: wt\nwhere: wt < 100", ""),
        ("name: wt\nwhere: value < 100", ""),
        ("name: net wt\nderive: {kg: '`net wt` * 1'}\nwhere: kg < 100", ""),
        ("name: wt", "where: wt < 100"),
        ("values: [1, 2, 9]", "data: a.csv, where: no > 10"),
    ],
)
def test_where_chooses_among_values_that_are_typed_in(render, own, params):
    source = cell(f"summary\nshow: none\nvalues: [1, 2, 9, 200]\n{own}")
    assert body(render(source + "`{study} summary.mean digits=1`", params)) == "4.0"


def test_a_value_that_comes_to_nothing_leaves_its_paragraph_whole(render):
    assert body(render('One.\n`{study} "Few." if summary.n < 3 else ""`\nTwo.')) == "One.\nTwo."


def test_a_name_is_literal_in_the_finding_the_alt_text_and_the_csv(render):
    name = "a{b} *c* $d$ [e](f)"
    shown = render(cell("pmf"), "data: b.csv", name=name)
    alt = html.unescape(re.search('fig-alt="(.*?)"', shown.markdown)[1])
    for text in (shown.finding, alt, shown.files["pmf.csv"].decode()):
        assert name in text


def test_limits_and_labels_leave_a_cells_later_figures_alone(render):
    usual, limited = (
        render(cell(f"mse\n{line}")).files for line in ("", "xlim: [0, 50]\nylabel: Height")
    )
    assert usual["mse.svg"] != limited["mse.svg"]
    assert usual["mse-path.svg"] == limited["mse-path.svg"]
    alone = render(cell("mse\nshow: fig-path\nylabel: Height")).files
    assert b"Height" in alone["mse-path.svg"]
