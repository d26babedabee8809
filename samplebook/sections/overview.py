"""A line for every column, the groups' table, the correlations, and a figure for each finding."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from samplebook.analyses.data.categories import default_success, indicator
from samplebook.analyses.data.columns import Column
from samplebook.analyses.data.dates import to_seconds
from samplebook.analyses.data.names import names_treatment
from samplebook.analyses.inference.groups import Groups
from samplebook.analyses.inference.leading import Finding
from samplebook.analyses.inference.pairwise import joint_counts
from samplebook.analyses.studies.overview import Overview, Profile
from samplebook.display import groups, marks, matrix, sparks
from samplebook.display.canvas import Canvas
from samplebook.display.lettering import shortened
from samplebook.display.look import Look
from samplebook.display.markup import Markdown, escape
from samplebook.display.numbers import number, percent
from samplebook.display.tables import Table, TableColumn, numbers, words
from samplebook.display.templates import Parts
from samplebook.display.timeplots import time_plot
from samplebook.sections.series import length_of

MOST_TABULATED = 15
MOST_GROUPS_ACROSS = 5
MOST_IN_MATRIX = 12
LABEL_EMS = 14


def _moment(column: Column, years: float) -> str:
    if not column.is_date:
        return f"{years:.7g}"
    unit = "D" if np.ptp(column.present) > 3 / 365 else "m"
    seconds = to_seconds(np.array([years, *column.distinct[0][:3]]))[0]
    return str(np.datetime64(round(seconds), "s").astype(f"datetime64[{unit}]")).replace("T", " ")


def _described(profile: Profile, look: Look) -> Markdown:
    column = profile.column
    if profile.kind == "measurement":
        figure = partial(number, figures=3, unit=10 * (profile.sd or 0), digits=look.digits)
        centre = f"mean {figure(profile.mean)}, sd {figure(profile.sd)}"
        return Markdown(f"{centre}; {figure(profile.min)} to {figure(profile.max)}")
    if profile.kind == "category" and column:
        sizes = column.distinct[1]
        shown = np.argsort(-sizes, kind="stable")[: 2 if sizes.size == 2 else 1]
        shares = (
            f"{escape(shortened(column.levels[at], LABEL_EMS))} "
            f"({percent(sizes[at] / sizes.sum(), figures=2)})"
            for at in shown
        )
        return Markdown(
            ", ".join(shares) + (f", of {sizes.size:,} labels" if sizes.size > 2 else "")
        )
    if profile.kind == "time" and column and not column.levels:
        return escape(
            f"{_moment(column, column.distinct[0][0])} to {_moment(column, column.distinct[0][-1])}"
        )
    if profile.kind == "weight":
        return Markdown("counts the cases in each row")
    return Markdown(f"{profile.distinct:,} distinct" if profile.distinct != 1 else "one value")


def _picture(profile: Profile) -> bytes:
    if profile.column is None:
        return sparks.repeats(profile.repeats)
    values, counts = profile.column.distinct
    sizes = counts.astype(np.float64)
    return sparks.shares(sizes) if profile.column.levels else sparks.histogram(values, sizes)


def _columns(r: Overview, look: Look) -> Table:
    pictures = [
        f'![](picture:column-{at}){{.spark fig-alt="The distribution of column {at}"}}'
        if profile.distinct
        else ""
        for at, profile in enumerate(r.columns, 1)
    ]
    figures = ("distinct", "mean", "sd", "min", "median", "max")
    described = words("Summary", (_described(profile, look) for profile in r.columns))
    return Table(
        words("Column", (marks.axis_label(profile.name, profile.units) for profile in r.columns)),
        words("Kind", (profile.kind for profile in r.columns)),
        numbers("Missing", (profile.missing or "" for profile in r.columns)),
        replace(described, extra={key: [getattr(p, key) for p in r.columns] for key in figures}),
        TableColumn("Shape", pictures, ["picture"] * len(pictures), numeric=False),
    )


def _second_factor(r: Overview) -> str | None:
    """A category that is crossed evenly with the main groups, as in a factorial experiment."""
    main = r.screen.categories[r.groups or ""]
    for name, other in r.screen.categories.items():
        sizes = joint_counts(main, other)
        if sizes.all() and np.ptp(sizes) == 0:
            return name
    return None


def _by_group(r: Overview, grouping: str, look: Look) -> Table:
    """Each measurement's mean and standard deviation, and each yes or no's share, in each group."""
    screen = r.screen
    by = screen.categories[grouping]
    largest = np.sort(np.argsort(-by.distinct[1], kind="stable")[:MOST_GROUPS_ACROSS])
    members = [np.flatnonzero(by.values == code) for code in largest]
    leading = [name for finding in r.findings for name in _all_columns(finding)]
    outcomes = dict(screen.measurements)
    for name, column in screen.categories.items():
        if len(column.levels) == 2 and column is not by and name not in screen.copies:
            outcomes[name] = indicator(column, default_success(column.levels))
    chosen = set(sorted(outcomes, key=lambda name: name not in leading)[:MOST_TABULATED])
    shown = [outcomes[name] for name in screen.table.frame.names if name in chosen]
    spreads = {column: float(column.present.std()) for column in shown}

    def cell(column: Column, rows: np.ndarray) -> str:
        x = column.take(rows).present
        if not x.size:
            return number(None)
        if column.levels:
            return percent(float(x.mean()), figures=3)
        figure = partial(number, error=spreads[column] / 150, digits=look.digits)
        return Markdown(
            f"{figure(float(x.mean()))} ({figure(float(x.std(ddof=1)) if x.size > 1 else None)})"
        )

    labels = (
        f"{c.name}: {c.levels[0]}" if c.levels else marks.axis_label(c.name, c.units) for c in shown
    )
    return Table(
        words(by.name, ["Rows", *labels]),
        *(
            words(
                shortened(by.levels[code], LABEL_EMS),
                [number(rows.size), *(Markdown(cell(c, rows)) for c in shown)],
                numeric=True,
            )
            for code, rows in zip(largest, members, strict=True)
        ),
    )


def _all_columns(finding: Finding) -> list[str]:
    return [name for each in (finding, *finding.also) for name in each.columns]


def _in_matrix(r: Overview) -> list[int]:
    """The measurements that have the strongest correlations, in the table's order."""
    strength = np.abs(r.screen.correlations[0] - np.eye(len(r.screen.measurements))).max(
        axis=0, initial=0
    )
    return sorted(np.argsort(-strength, kind="stable")[:MOST_IN_MATRIX].tolist())


def _matrix(r: Overview, canvas: Canvas) -> None:
    columns = [list(r.screen.measurements.values())[at] for at in _in_matrix(r)]
    matrix.draw(canvas, [column.name for column in columns], r.screen.pearson(columns))


def _groups(finding: Finding, canvas: Canvas) -> None:
    compared: Groups = finding.evidence()
    whole = compared.grouped.whole
    marked = [
        groups.Marked(
            name, each.estimate, each.recommended, None if finding.success else each.sample.x
        )
        for name, each in zip(compared.names, compared.each, strict=True)
    ]
    [axes] = canvas.panels(height=groups.height(len(marked), 0.55 if finding.success else 0.85))
    if finding.success:
        groups.share_bars(axes, marked)
        axes.set(xlabel=f"{whole.name}: {finding.success} (%)")
    else:
        groups.strips(axes, marked)
        axes.set(xlabel=marks.variable(whole))


def _scatter(finding: Finding, canvas: Canvas) -> None:
    sample, names = finding.evidence()
    [axes] = canvas.panels(height=1.9 if names else 1.6)
    x, y, *codes = sample.columns
    groups.scatter(
        axes,
        x,
        y,
        codes[0] if codes else None,
        names,
        lines=finding.measure == "pearson" or bool(names),
    )
    axes.set(xlabel=marks.variable(sample, 0), ylabel=marks.variable(sample, 1))


def _over_time(r: Overview, names: list[str], canvas: Canvas) -> None:
    panels = canvas.panels(len(names), 1 if len(names) < 3 else 2, 1.5 if len(names) == 1 else 1.1)
    for axes, name in zip(panels, names, strict=True):
        time_plot(axes, r.courses[name], ticks=8 if len(names) < 3 else 4, legend=False)


def _evidence(r: Overview, finding: Finding) -> Callable[[Canvas], None]:
    if finding.kind == "trend":
        return partial(_over_time, r, [each.columns[0] for each in (finding, *finding.also)])
    return partial(_groups if finding.labels else _scatter, finding)


def present(r: Overview, look: Look) -> Parts:
    numbered = [
        (str(at), found) for at, found in enumerate(r.findings, 1) if found.kind != "quality"
    ]
    # A finding over time points to an earlier one's figure, if that shows all of its columns.
    figure_of: dict[str, str] = {}
    for at, finding in numbered:
        same = (
            a
            for a, f in numbered
            if f.kind == finding.kind == "trend" and {*_all_columns(finding)} <= {*_all_columns(f)}
        )
        figure_of[at] = next((a for a in same if figure_of.get(a) == a), at)
    figures = {at: _evidence(r, finding) for at, finding in numbered}
    tables = {"main": _columns(r, look)}
    if r.groups and len(table := _by_group(r, r.groups, look)) > 1:
        tables["groups"] = table
    if factor := _second_factor(r) if "groups" in tables else None:
        tables["factor"] = _by_group(r, factor, look)
    trending = [
        name for _, found in numbered if found.kind == "trend" for name in _all_columns(found)
    ]
    untold = [name for name in r.courses if name not in trending]
    untold = sorted(untold, key=lambda name: name not in r.drifting)[:4]
    figures |= {"matrix": partial(_matrix, r), "time": partial(_over_time, r, untold)}
    kinds = [profile.kind for profile in r.columns]
    facts = {
        "kinds": {kind: kinds.count(kind) for kind in dict.fromkeys(kinds)},
        "of_groups": [(at, found) for at, found in numbered if found.labels],
        "of_pairs": [
            (at, found) for at, found in numbered if found.measure in ("pearson", "spearman")
        ],
        "of_time": [
            (at, found) for at, found in numbered if found.kind == "trend" and figure_of[at] == at
        ],
        "figure_of": figure_of,
        "untold": untold,
        "length": lambda f: length_of(r.courses[f.columns[0]], f.period),
        "wandering": [name for name in r.drifting if name not in trending],
        "factor": factor,
        "has_groups": "groups" in tables,
        "group_count": len(r.screen.categories[r.groups].levels) if r.groups else 0,
        "tabulated": min(MOST_GROUPS_ACROSS, len(tables["groups"].columns) - 1)
        if "groups" in tables
        else 0,
        "in_matrix": len(_in_matrix(r)),
        "is_experiment": bool(r.groups and names_treatment(r.groups)),
    }
    pictures = {f"column-{at}": _picture(p) for at, p in enumerate(r.columns, 1) if p.distinct}
    return Parts(tables, figures, facts, pictures, phrases="overview-phrases")
