"""Users' text stays text, through a real render."""

import random
import string

import pytest
from fontTools.ttLib import TTFont
from hypothesis import given, settings
from hypothesis import strategies as st

from samplebook.display import fonts
from samplebook.display.markup import attribute, escape, unescape
from samplebook.publishing import frontmatter

PIECES = [
    *string.punctuation,
    *["{{< env HOME >}}", "{{{< x >}}}", "--", "...", "-?", ":smile:", "@fig-0", "www.a.org"],
    *["<b>", "&amp;", "$x$", "[a](b)", "{#id}", "//", "/*", "1.", " ", " ", "word", "`{python} 1`"],
]


def awkward_texts():
    rng = random.Random(1)
    mixed = ("".join(rng.choices(PIECES, k=rng.randint(1, 6))).strip() for _ in range(60))
    return ["= x", "- x", "+ x", "/ a: b", "1. x", "fee_$_net_$", '"it\'s"', *filter(None, mixed)]


def squeezed(text):
    return "".join(text.replace("\u2060", "").split())


def test_any_text_is_literal_in_every_place(run, prose, browser, pdf, hostile):
    texts = awkward_texts()
    (prose / "reports" / "dot.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    )
    body = "".join(
        f'## {escape(text)}\n\n{escape(text)}\n\n::: {{.fold summary="{attribute(text)}"}}\n'
        f"| {escape(text)} |\n|:--|\n| {escape(text)} |\n\n: {escape(text)} {{#tbl-{n}}}\n:::\n\n"
        f'![{escape(text)}](dot.svg){{#fig-{n} fig-alt="{attribute(text)}"}}\n\n'
        for n, text in enumerate(texts)
    )
    fields = dict.fromkeys(["title", "author"], str(escape(hostile))) | {"number-sections": False}
    (prose / "reports" / "one.qmd").write_text(frontmatter.edit(body, fields))
    run("build", cwd=prose)

    page = browser.new_page()
    page.goto((prose / "_site" / "reports" / "one.html").as_uri())
    assert page.title() == page.inner_text("h1") == page.inner_text(".byline > span") == hostile
    page.evaluate("document.querySelectorAll('figcaption > b').forEach((label) => label.remove())")
    for place in (
        "h2",
        "h2 + p",
        ".fold summary",
        "th",
        "td",
        ".fold figcaption",
        "div + figcaption",
    ):
        found = page.locator(f"section {place}").all_text_contents()
        assert list(map(squeezed, found)) == list(map(squeezed, texts)), place
    alts = page.evaluate("[...document.images].map((image) => image.alt)")
    assert list(map(squeezed, alts)) == list(map(squeezed, texts))

    printed = squeezed(pdf(prose / "_site" / "reports" / "one.pdf").text)
    assert printed.count(squeezed(hostile)) >= 2
    assert [text for text in texts if printed.count(squeezed(text)) < 6] == []


def test_a_hostile_column_and_names_in_other_scripts(run, tmp_path, browser, pdf, hostile):
    column = f"{hostile} 体重"
    values = "\n".join(str(i * i % 47 + 0.5) for i in range(30))
    (tmp_path / "-my $(data).csv").write_text(
        f"{column},other\n" + values.replace("\n", ",a\n") + ",b"
    )
    run("report", "./-my $(data).csv", "-o", "out", "--author", "वजन вес", cwd=tmp_path)

    pages = (tmp_path / "out" / "reports").glob("*.html")
    path, overview = sorted(pages, key=lambda path: path.stem.endswith("overview"))
    page = browser.new_page()
    for each in (path, overview, tmp_path / "out" / "index.html"):
        page.goto(each.as_uri())
        assert column.casefold() in page.inner_text("main").casefold()
        page.evaluate("document.fonts.ready")
        loaded = "[...document.fonts].filter((f) => f.status == 'loaded').map((f) => f.family)"
        assert any(family.startswith("Noto") for family in page.evaluate(loaded))
    document = pdf(path.with_suffix(".pdf"))
    assert squeezed(column).casefold() in squeezed(document.text).casefold()
    assert "वजन вес" in document.text
    assert sum("+Noto" in font for font in document.fonts) == 2


@pytest.mark.parametrize("text", ["体重", "वजन", "체중", "น้ำหนัก"])
def test_fallback_fonts_cover_the_text(text):
    covered = {chr(code) for path in fonts.covering(text) for code in TTFont(path).getBestCmap()}
    assert covered >= set(text)


def test_ordinary_text_needs_no_fallback():
    assert fonts.covering("Größe, вес, μ ≤ σ², وزن") == []


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(categories="LMNPS") | st.just(" ")))
def test_a_header_keeps_any_text(text):
    source = "---\n# A remark\ntoc: no\nparams:\n  level: 0.9 # and another\n---\nBody"
    edited = frontmatter.edit(source, {"title": str(escape(text)), "params": {"column": text}})
    fields = frontmatter.read(edited, "test")
    assert unescape(fields["title"]) == " ".join(text.split())
    assert fields["params"] == {"level": "0.9", "column": text}
    assert edited.startswith(source.removesuffix("---\nBody"))
    assert edited.endswith("\n---\nBody")
