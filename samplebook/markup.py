"""Keeps users' text literal in the Markdown that Quarto reads."""

import re


class Markdown(str):
    """Text that is already Markdown, and must not be escaped again."""


def escape(text: object) -> Markdown:
    """Markdown that shows exactly this text, on one line."""
    if isinstance(text, Markdown):
        return text
    return Markdown(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split())))


def attribute(text: str) -> Markdown:
    """The text as the inside of a quoted attribute, such as fig-alt."""
    return Markdown(re.sub(r'[&"<>{}\\]', lambda m: f"&#{ord(m[0])};", " ".join(text.split())))
