"""Keeps users' text literal in the Markdown that Quarto reads."""

import re

# Control characters, and the overrides that would reverse the text after them.
_INVISIBLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# What `escape` writes: a brace in a span of its own, or a backslash before ASCII punctuation.
_ESCAPED = r"\[\\([{}])\]\{\}|\\([!-/:-@\[-`{-~])"


class Markdown(str):
    """Text that is already Markdown, and must not be escaped again."""


def escape(text: object) -> Markdown:
    """Markdown that shows exactly this text, on one line."""
    if isinstance(text, Markdown):
        return text
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", _one_line(str(text)))
    # Quarto takes even escaped braces for a shortcode in a title, and for attributes in a table's
    # caption, unless each is a span of its own.
    return Markdown(re.sub(r"\\[{}]", r"[\g<0>]{}", escaped))


def unescape(markdown: str) -> str:
    """The text that `escape` was given."""
    return re.sub(_ESCAPED, r"\1\2", markdown)


def plain(markdown: str) -> str:
    """The words of our own Markdown, for places that take no markup."""
    return " ".join(
        re.sub(_ESCAPED + r"|[*$`]|\[([^\]\\]*)\]\([^)]*\)", r"\1\2\3", markdown).split()
    )


def attribute(text: str) -> Markdown:
    """The text as the inside of a quoted attribute, such as fig-alt."""
    # Quarto finds shortcodes in an attribute after decoding it, so a word joiner breaks them up.
    text = _one_line(text).replace("{<", "{\u2060<")
    return Markdown(re.sub(r'[&"<>{}\\`$|]', lambda m: f"&#{ord(m[0])};", text))


def _one_line(text: str) -> str:
    return " ".join(_INVISIBLE.sub(" ", text).split())
