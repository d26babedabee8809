"""The engine leaves out Quarto's own grammars only where a document has no code."""

import re

# Pandoc alone has no grammar for the language q.
CODE = {
    "backticks": "```q\nselect from trades\n```",
    "tildes": "~~~q\nselect from trades\n~~~",
    "inline": "Write `select from trades`{.q} here.",
    "after-raw": "```{=html}\n<hr>\n```\n\n```q\nselect from trades\n```",
    "included": "{{< include _code.qmd >}}",
}


def test_code_is_highlighted_however_it_is_written(run, prose):
    (prose / "reports" / "_code.qmd").write_text(CODE["backticks"] + "\n")
    for name, text in CODE.items():
        (prose / "reports" / f"{name}.qmd").write_text(f"---\nformat: html\n---\n\n{text}\n")
    run("build", cwd=prose)
    for name in CODE:
        page = (prose / "_site" / "reports" / f"{name}.html").read_text(encoding="utf-8")
        assert re.search(r'<span class="\w\w">select</span>', page), name
