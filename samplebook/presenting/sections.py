"""Fills a study's template with its result, and with its presenter's tables and figures."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from samplebook.analyses.options import listed
from samplebook.analyses.results import Caution, Result
from samplebook.markup import Markdown, attribute, escape, plain
from samplebook.presenting import numbers
from samplebook.presenting.look import Look
from samplebook.presenting.names import capital, title_of
from samplebook.presenting.tables import FOLD_ABOVE, Table
from samplebook.studies import Study

if TYPE_CHECKING:
    from samplebook.presenting.canvas import Canvas

TEMPLATES = Path(__file__).parents[1] / "templates" / "sections"


@dataclass(frozen=True)
class Parts:
    """What a presenter makes. The table and the figure named `main` take the cell's label."""

    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Callable[["Canvas"], None]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass
class Section:
    """`files` are the figures and CSVs that the Markdown links to; `finding` is plain text."""

    markdown: str = ""
    finding: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    alts: dict[str, str] = field(default_factory=dict)


@cache
def environment() -> jinja2.Environment:
    """Delimiters that collide with neither LaTeX nor Quarto; values are escaped as Markdown."""
    found = jinja2.Environment(
        *("<%", "%>", "<<", ">>", "<#", "#>"),
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else Markup(escape(value)),
    )
    found.filters |= {
        "num": jinja2.pass_context(
            lambda context, *a, **k: numbers.number(*a, **{"digits": context["digits"]} | k)
        ),
        "span": jinja2.pass_context(lambda context, it: numbers.span(it, context["digits"])),
        "error": numbers.error_text,
        "pct": numbers.percent,
        "chance": numbers.chance,
        "units": numbers.with_units,
        "named": title_of,
        "capital": capital,
        "listing": listing,
    }
    return found


def listing(items: Any) -> Markdown:
    *first, last = map(escape, items)
    return Markdown(f"{', '.join(first)} and {last}" if first else last)


def _one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.strip().splitlines())


def section(result: Result, look: Look, assets: str | None, told: set[Caution]) -> Section:
    """Without a folder for `assets`, figures are embedded and there are no CSVs.

    A caution is explained once, and then added to `told`; later sections only recall it.
    """
    study = Study.of(result)
    parts: Parts = study.presenter.present(result, look)
    out, shown = Section(), listed(look.show)

    def name_of(part: str) -> str:
        return (look.label or study.name) + ("" if part == "main" else f"-{part}")

    def table(part: str = "main", *, caller: Callable[[], str]) -> Markup:
        found, name, caption = parts.tables[part], name_of(part), _one_line(caller())
        text = f"{found.markdown()}\n\n: {caption} {{#tbl-{name}}}"
        if assets is not None:
            out.files[f"{name}.csv"] = found.csv()
            text += f"\n\n[CSV](<{assets}/{name}.csv>){{.csv}}"
        if len(found) > FOLD_ABOVE or part == "replicates":
            text = f'::: {{.fold summary="Show all {len(found):,} rows"}}\n{text}\n:::'
        return Markup(f"\n{text}\n\n")

    def figure(part: str = "main", *, caller: Callable[[], str]) -> Markup:
        from samplebook.presenting.canvas import svg

        name, caption = name_of(part), _one_line(caller())
        image, alt = svg(parts.figures[part], look), f"{plain(caption)} {out.finding}"
        source = f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"
        if assets is not None:
            out.files[f"{name}.svg"], out.alts[f"{name}.svg"] = image, alt
            source = f"<{assets}/{name}.svg>"
        sheet = " .sheet" * (look.figures == "sheet")
        return Markup(
            f'\n![{caption}]({source}){{#fig-{name}{sheet} fig-alt="{attribute(alt)}"}}\n\n'
        )

    def first_time(caution: Caution) -> bool:
        new = caution not in told
        told.add(caution)
        return new

    template = environment().get_template(f"{study.name}.md")
    values = {
        "r": result,
        "digits": look.digits,
        "table": table,
        "figure": figure,
        "first_time": first_time,
        **parts.facts,
    }
    values["left"], values["right"] = (
        ("Above", "Below") if look.figures == "sheet" else ("Left", "Right")
    )
    values["say"] = environment().get_template("phrases.md").make_module(values)
    render = partial(_block, template, template.new_context(values))
    finding = _one_line(render("finding"))
    out.finding = plain(finding)
    blocks = []
    if "prose" in shown:
        opening = f"{finding} {render('prose')}"
        blocks.append(f"::: {{.findings}}\n{opening}\n:::" if study.name == "findings" else opening)
    if shown != ["none"] and shown and (caution := render("caution")):
        blocks.append(f"::: {{.caution}}\n{caution}\n:::")
    blocks += [render(part) for part in ("table", "figure") if part in shown]
    if "method" in shown and (method := render("method")):
        blocks.append(f"::: {{.method}}\n{method}\n:::")
    out.markdown = "\n\n".join(filter(None, blocks))
    return out


def _block(template: jinja2.Template, context: Any, name: str) -> str:
    text = "".join(template.blocks[name](context)) if name in template.blocks else ""
    return "\n".join(line.strip(" ") for line in text.strip().splitlines())
