"""Corrects a page's captions, mathematics and fonts, where Quarto has no setting for them."""

import re

from samplebook.display import fonts

# Browsers stretch Pandoc's accents far wider than one letter.
_ACCENTS = {"\u0302": "ˆ", "\u0303": "˜", "‾": "¯"}
_ACCENTED = re.compile(f'<mover>(<mi>.</mi>)<mo accent="true">([{"".join(_ACCENTS)}])')
# TeX puts a thin space after an operator's name, such as Var, unless a bracket follows.
_APPLIED = re.compile("<mo>\u2061</mo></mrow>(?!(<mrow>)?<mo\\b)")
_LABEL = re.compile(r"(<figcaption[^>]*>\s*)(\w+&nbsp;[\d.]+):")


def typeset(html: str, *, has_pdf: bool = True) -> str:
    """Applying it twice changes nothing more."""
    if not has_pdf:
        html = re.sub(r'<a class="pdf".*?</a>', "", html, count=1)
    html = _LABEL.sub(r"\1<b>\2.</b>", html)
    html = _ACCENTED.sub(
        lambda m: f'<mover accent="true">{m[1]}<mo stretchy="false">{_ACCENTS[m[2]]}', html
    )
    html = _APPLIED.sub('<mo rspace="0.17em">\u2061</mo></mrow>', html)
    # A typewriter's asterisk is raised already, and so floats away as a superscript.
    html = html.replace("<mo>*</mo>", "<mo>∗</mo>")
    if "--other-scripts" not in html:
        html = html.replace("</head>", f"{fonts.embedded(html)}</head>", 1)
    return html
