"""From finished Markdown to pages, PDFs and a site, through Quarto."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
TEMPLATES = (PACKAGE / "templates").resolve()
THEME = TEMPLATES / "theme"
