"""Prints a benchmark's table, and puts it in its place in the docs."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(name, table, page):
    """A page holds each table between `<!-- name -->` and `<!-- end -->`."""
    print(f"\n{table}", flush=True)
    if page:
        path = DOCS / page
        place = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.S)
        text, found = place.subn(lambda _: f"{table}\n", path.read_text(encoding="utf-8"), count=1)
        assert found == 1, f"{page} has no place for the table {name}."
        path.write_text(text, encoding="utf-8")
