"""The words of our own Markdown, for places that take no markup."""

import re


def plain(markdown: str) -> str:
    marks = r"\\([!-/:-@\[-`{-~])|[*$`]|\[([^\]\\]*)\]\([^)]*\)"
    return " ".join(re.sub(marks, lambda m: m[1] or m[2] or "", markdown).split())
