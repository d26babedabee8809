"""Fills a study's template with its result, tables and figures."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jinja2
from markupsafe import Markup

from samplebook.analyses.options import listed
from samplebook.analyses.results import Caution, Result
from samplebook.display.look import Look
from samplebook.display.markup import attribute, escape, plain
from samplebook.display.tables import FOLD_ABOVE
from samplebook.display.templates import Parts, environment
from samplebook.studies.register import Study


@dataclass
class Section:
    """`files` are the figures and CSVs that the Markdown links to; `finding` is plain text."""

    markdown: str = ""
    finding: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    alts: dict[str, str] = field(default_factory=dict)


def _one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.strip().splitlines())


def section(result: Result, look: Look, assets: str | None, told: set[Caution]) -> Section:
    """Without a folder for `assets`, figures are embedded and there are no CSVs.

    A caution is explained once, and then added to `told`; later sections only recall it.
    """
    study = Study.of(result)
    parts: Parts = study.section.present(result, look)
    out, shown = Section(), listed(look.show)

    def name_of(part: str) -> str:
        return (look.label or study.name) + ("" if part == "main" else f"-{part}")

    def address(name: str, image: bytes) -> str:
        if assets is None:
            return f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"
        out.files[f"{name}.svg"] = image
        return f"<{assets}/{name}.svg>"

    def picture(link: re.Match[str]) -> str:
        return f"]({address(name_of(link[1]), parts.pictures[link[1]])})"

    def table(part: str = "main", *, caller: Callable[[], str]) -> Markup:
        found, name, caption = parts.tables[part], name_of(part), _one_line(caller())
        cells = re.sub(r"\]\(picture:([\w-]+)\)", picture, found.markdown())
        text = f"{cells}\n\n: {caption} {{#tbl-{name}}}"
        if assets is not None:
            out.files[f"{name}.csv"] = found.csv()
            text += f"\n\n[CSV](<{assets}/{name}.csv>){{.csv}}"
        if len(found) > FOLD_ABOVE or part == "replicates":
            text = f'::: {{.fold summary="Show all {len(found):,} rows"}}\n{text}\n:::'
        return Markup(f"\n{text}\n\n")

    def figure(part: str = "main", *, caller: Callable[[], str]) -> Markup:
        from samplebook.display.canvas import svg

        name, caption = name_of(part), _one_line(caller())
        image, alt = svg(parts.figures[part], look), f"{plain(caption)} {out.finding}"
        source = address(name, image)
        out.alts[f"{name}.svg"] = alt
        sheet = " .sheet" * (look.figures == "sheet")
        return Markup(
            f'\n![{caption}]({source}){{#fig-{name}{sheet} fig-alt="{attribute(alt)}"}}\n\n'
        )

    def first_time(caution: Caution) -> bool:
        new = caution not in told
        told.add(caution)
        return new

    template = environment().get_template(f"{parts.template or study.name}.md")
    values = {
        "r": result,
        "digits": look.digits,
        "table": table,
        "figure": figure,
        "first_time": first_time,
        "name_of": lambda part: Markup(name_of(part)),
        "shown": shown,
        "first_design": lambda d: first_time(Caution(f"{d.kind} {d.column}", d.units)),
        **parts.facts,
    }
    values["left"], values["right"] = (
        ("Above", "Below") if look.figures == "sheet" else ("Left", "Right")
    )
    values["say"] = environment().get_template("phrases.md").make_module(values)
    if parts.phrases:
        values["own"] = environment().get_template(f"{parts.phrases}.md").make_module(values)
    render = partial(_block, template, template.new_context(values))
    finding = _one_line(render("finding"))
    out.finding = plain(finding)
    blocks = []
    if "prose" in shown:
        notices = [Caution(notice, 0) for notice in (*result.scope, *result.notices)]
        new = [escape(notice.code) for notice in notices if first_time(notice)]
        opening = "\n".join([f"{finding} {render('prose')}", *new])
        blocks.append(f"::: {{.findings}}\n{opening}\n:::" if study.name == "findings" else opening)
    if shown != ["none"] and shown and (caution := render("caution")):
        blocks.append(f"::: {{.caution}}\n{caution}\n:::")
    blocks += [render(part) for part in ("table", "figure") if part in shown]
    if shown != ["none"]:  # A long section places its own parts, by what is `shown`.
        blocks.append(render("body"))
    if "method" in shown and (method := render("method")):
        blocks.append(f"::: {{.method}}\n{method}\n:::")
    out.markdown = "\n\n".join(filter(None, blocks))
    return out


def _block(template: jinja2.Template, context: Any, name: str) -> str:
    text = "".join(template.blocks[name](context)) if name in template.blocks else ""
    return "\n".join(line.strip(" ") for line in text.strip().splitlines())
