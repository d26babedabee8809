"""Fills a study's template with its result, tables and figures."""

import base64
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from markupsafe import Markup

from samplebook.analyses.errors import InputError
from samplebook.analyses.options import listed
from samplebook.analyses.results import Caution, Result
from samplebook.display import precision
from samplebook.display.look import PARTS, Look
from samplebook.display.markup import attribute, escape, plain
from samplebook.display.tables import FOLD_ABOVE
from samplebook.display.templates import Parts, environment
from samplebook.studies import choice, glossary
from samplebook.studies.choice import Captions, Item, Kind
from samplebook.studies.register import Study

_BLOCKS: dict[Kind, str] = {"tbl": "table", "fig": "figure"}
LEAD = re.compile(r"\[((?:\\.|[^\[\]\\])*)\]\(lead:(\w+)\)")
"""A figure that leads to its table, and the figure's name. The document finds the table."""
# A number that is spoken with a vowel first, as in "an 80% interval".
_BEFORE_A_VOWEL = re.compile(r"\b([Aa]) (?=\**(?:8\d?|11|18)(?:\.\d+)?%)")
_FIRST_CLAUSE = re.compile(r".*?(?=[.;] |\.$|$)")


@dataclass
class Section:
    """`files` are the figures and downloads that the Markdown links to; `finding` is plain text.

    `tables` and `latex` have each table that is shown, under its label.
    """

    markdown: str = ""
    finding: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    alts: dict[str, str] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)
    latex: dict[str, str] = field(default_factory=dict)


def _one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.strip().splitlines())


class _Writer:
    """Writes one section's tables and figures as Markdown, and collects their files in `out`."""

    def __init__(self, parts: Parts, look: Look, label: str, assets: str | None) -> None:
        self.parts, self.look, self.label, self.assets = parts, look, label, assets
        self._figure_look = look
        self.out, self.written = Section(), set[Item]()
        self.terms: dict[str, list[str]] = {}
        """For the label of each table that is written, its words for the glossary."""
        self._table_captions = Captions("tbl-cap", look.tbl_cap)
        self._figure_captions = Captions("fig-cap", look.fig_cap)
        self._alts = Captions("fig-alt", look.fig_alt)

    def name_of(self, part: str) -> str:
        return self.label + ("" if part == "main" else f"-{part}")

    def write(self, item: Item, caption: str) -> str:
        self.written.add(item)
        caption = _BEFORE_A_VOWEL.sub(r"\1n ", caption)
        return (self._table if item.kind == "tbl" else self._figure)(item.part, caption)

    def finish(self, blocks: list[str]) -> Section:
        for captions in (self._table_captions, self._figure_captions, self._alts):
            captions.check()
        self.out.markdown = "\n\n".join(filter(None, blocks))
        if self.assets is None:
            self.out.markdown = LEAD.sub(r"\1", self.out.markdown)
        return self.out

    def explanation(self, text: str, told: set[Hashable]) -> str:
        """Explains the new terms in some of this section's Markdown."""

        def words_of(table: re.Match[str]) -> str:
            return f"{table[1]} {'. '.join(self.terms.get(table[3], []))}. {table[2]}"

        text = re.sub(r"(?m)^(\|.*)\n(?:\|.*\n)+\n: (.*) \{#tbl-([\w-]+)\}$", words_of, text)
        return glossary.explain(text, told, anchors=self.assets is not None)

    def _address(self, name: str, image: bytes) -> str:
        if self.assets is None:
            return f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"
        self.out.files[f"{name}.svg"] = image
        return f"<{self.assets}/{name}.svg>"

    def _downloads(self, files: dict[str, tuple[str, Callable[[], bytes]]]) -> str:
        """Links, by their texts, to files that are saved with the document's name in front."""
        if self.assets is None:
            return ""
        folders = reversed(PurePosixPath(self.assets).parts)
        owner = next((f"{f.removesuffix('_files')}-" for f in folders if f.endswith("_files")), "")
        links = []
        for text, (file, content) in files.items():
            self.out.files[file] = content()
            attributes = f'{PurePosixPath(file).suffix} download="{attribute(owner + file)}"'
            links.append(f"[{text}](<{self.assets}/{file}>){{{attributes}}}")
        return f"\n\n::: downloads\n{' '.join(links)}\n:::"

    def _table(self, part: str, usual: str) -> str:
        def picture(link: re.Match[str]) -> str:
            return f"]({self._address(self.name_of(link[1]), self.parts.pictures[link[1]])})"

        found, name = self.parts.tables[part], self.name_of(part)
        caption = self._table_captions.take() or usual
        self.terms[name] = found.terms
        cells = re.sub(r"\]\(picture:([\w-]+)\)", picture, found.markdown())
        self.out.tables[name] = cells
        self.out.latex[name] = found.latex(caption, f"tbl-{name}")
        files: dict[str, tuple[str, Callable[[], bytes]]] = {
            "CSV": (f"{name}.csv", found.csv),
            "LaTeX": (f"{name}.tex", self.out.latex[name].encode),
        }
        for extra, content in self.parts.attachments.get(part, {}).items():
            words = extra.replace("-", " ").capitalize()
            files[f"{words} (CSV)"] = f"{self.name_of(extra)}.csv", content
        text = f"{cells}\n\n: {caption} {{#tbl-{name}}}{self._downloads(files)}"
        if len(found) > FOLD_ABOVE or part == "replicates":
            about = _FIRST_CLAUSE.findall(plain(caption))[0]
            summary = attribute(f"Show the table: {about}")
            return f':::: {{.fold summary="{summary}"}}\n{text}\n::::'
        return text

    def _figure(self, part: str, usual: str) -> str:
        from samplebook.display.canvas import svg

        name, image = self.name_of(part), svg(self.parts.figures[part], self._figure_look)
        # Later figures show other quantities, which these limits and labels would not suit.
        self._figure_look = replace(self.look, xlim=None, ylim=None, xlabel="", ylabel="")
        caption = self._figure_captions.take() or usual
        alt = self._alts.take() or f"{plain(usual)} {self.out.finding}"
        self.out.alts[f"{name}.svg"] = alt
        sheet = " .sheet" * (self.look.figures == "sheet")
        return (
            f"![{_balanced(caption)}]({self._address(name, image)})"
            f'{{#fig-{name}{sheet} fig-alt="{attribute(alt)}"}}'
            + self._downloads({"SVG": (f"{name}.svg", lambda: image)})
        )


def _balanced(caption: str) -> str:
    """The caption with any unmatched bracket escaped, as in [0, 1), which would end the image."""
    unmatched: list[re.Match[str]] = []
    for token in re.finditer(r"\\.|\$[^$]+\$|`[^`]*`|[\[\]]", caption):
        if token[0] == "]" and unmatched and unmatched[-1][0] == "[":
            unmatched.pop()
        elif token[0] in ("[", "]"):
            unmatched.append(token)
    for token in reversed(unmatched):
        caption = f"{caption[: token.start()]}\\{caption[token.start() :]}"
    return caption


class _Template:
    """A study's template, with its variables. `place` is given each table and figure in it."""

    def __init__(
        self,
        result: Result,
        writer: _Writer,
        shown: list[str],
        told: set[Hashable],
        place: Callable[[Item, str], str],
    ) -> None:
        def placing(kind: Kind) -> Callable[..., Markup]:
            def call(part: str = "main", *, caller: Callable[[], str]) -> Markup:
                return Markup(f"\n{place(Item(kind, part), _one_line(caller()))}\n\n")

            return call

        parts, look, self._told = writer.parts, writer.look, told
        values: dict[str, Any] = {
            "r": result,
            "digits": look.digits,
            "recommend": look.recommend,
            "table": placing("tbl"),
            "figure": placing("fig"),
            "first_time": self.first_time,
            "name_of": lambda part: Markup(writer.name_of(part)),
            "shown": shown,
            "printed": partial(precision.printed, digits=look.digits),
            "observed": partial(precision.observed, digits=look.digits),
            "correlation_places": partial(precision.correlation_places, digits=look.digits),
            "first_design": lambda d: self.first_time(Caution(f"{d.kind} {d.column}", d.units)),
            **parts.facts,
        }
        values["left"], values["right"] = (
            ("Above", "Below") if look.figures == "sheet" else ("Left", "Right")
        )
        template = environment().get_template(f"{parts.template or Study.of(result).name}.md")
        values["has_cautions"] = "caution" in template.blocks
        values["say"] = environment().get_template("phrases.md").make_module(values)
        if parts.phrases:
            values["own"] = environment().get_template(f"{parts.phrases}.md").make_module(values)
        self._blocks, self._context = template.blocks, template.new_context(values)
        self.has_body = "body" in template.blocks

    def first_time(self, point: Hashable) -> bool:
        new = point not in self._told
        self._told.add(point)
        return new

    def block(self, name: str) -> str:
        text = "".join(self._blocks[name](self._context)) if name in self._blocks else ""
        text = _BEFORE_A_VOWEL.sub(r"\1n ", text)
        return "\n".join(line.strip(" ") for line in text.strip().splitlines())


def _named_items(result: Result, writer: _Writer) -> dict[Item, str]:
    """The tables and figures that `show` names, with their captions, in the template's order."""
    if {*listed(writer.look.show)} <= {*PARTS, "none"}:
        return {}
    offered: dict[Item, str] = {}
    template = _Template(result, writer, [*PARTS], set(), offered.setdefault)
    for block in (*_BLOCKS.values(), "body", "optional"):
        template.block(block)
    possible = [
        *(Item("tbl", part) for part in writer.parts.tables),
        *(Item("fig", part) for part in writer.parts.figures),
    ]
    named = choice.named(writer.look, writer.label, offered, possible)
    return {item: caption for item, caption in offered.items() if item in named}


def _div(name: str, text: str) -> str:
    return f"::: {{.{name}}}\n{text}\n:::" if text else ""


def section(
    result: Result, look: Look, assets: str | None, told: set[Hashable], **context: Any
) -> Section:
    """Without a folder for `assets`, figures are embedded and there are no downloads.

    A caution or a term is explained once, and then added to `told`; later sections only recall a
    caution. Any `context` goes to the section's `present`.
    """
    study = Study.of(result)
    if not (look.recommend or study.recommends):
        raise InputError(
            f"recommend would change nothing, since {study.name} has no recommendation to leave "
            "out. Omit it."
        )
    parts = study.section.present(result, look, **context)
    writer = _Writer(parts, look, look.label or study.name, assets)
    shown, named = listed(look.show), _named_items(result, writer)
    template = _Template(result, writer, shown, told, writer.write)
    finding = _one_line(template.block("finding"))
    writer.out.finding = plain(LEAD.sub(r"\1", finding))
    if shown in (["none"], []):
        return writer.finish([])
    opening = ""
    if "prose" in shown:
        notices = [Caution(notice, 0) for notice in (*result.scope, *result.notices)]
        new = [escape(notice.code) for notice in notices if template.first_time(notice)]
        opening = "\n".join([f"{finding} {template.block('prose')}", *new])
        opening = _div("findings", opening) if study.name == "findings" else opening
    caution = template.block("caution")
    # A caution that is only recalled has no heading, and takes its place among the prose.
    if "**" in caution or not opening:
        passages = [f"{opening}\n\n{_div('caution', caution)}".strip()]
    else:
        passages = [f"{opening}\n{_one_line(caution)}".strip()]

    def rest(kinds: list[Kind]) -> list[str]:
        left = (item for item in named if item.kind in kinds and item not in writer.written)
        return [writer.write(item, named[item]) for item in left]

    for kind, part in _BLOCKS.items():
        items = [template.block(part)] if part in shown else []
        items += [] if template.has_body else rest([kind])
        passages.append("\n\n".join(filter(None, items)))
    # A long section places its own parts, by what is `shown`, under its own headings.
    passages += [*re.split(r"\n+(?=## )", template.block("body")), *rest([*_BLOCKS])]
    method = template.block("method") if "method" in shown else ""
    # A cell that shows only tables and figures leaves the words to its author.
    if not (look.explain and {"prose", "method"} & {*shown}):
        return writer.finish([*passages, _div("method", method)])
    blocks = []
    for passage in filter(None, passages):
        blocks += [passage, _div("method .terms", writer.explanation(passage, told))]
    method = "\n".join(filter(None, [method, writer.explanation(method, told)]))
    return writer.finish([*blocks, _div("method", method)])
