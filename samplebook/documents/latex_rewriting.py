r"""Finds the LaTeX in prose that has no code in it, and gives it a form that Pandoc reads.

Formulas get dollar signs that Pandoc accepts, environments of prose become divs, and definitions
become raw LaTeX. In Markdown, `\[` and `\(` are also how a bracket is escaped, so what stands
between them decides which they are.
"""

import re
import unicodedata
from html import escape

_FORMULAS = "equation|align|alignat|flalign|gather|multline|eqnarray|displaymath"
_PARTS_OF_FORMULAS = "aligned|gathered|split|cases|array|[pbBvV]?matrix"
_LEFT_TO_PANDOC = r"table|tabular[xy]?|longtable|figure|tikzpicture|verbatim|lstlisting|minted"
_LISTS = ("itemize", "enumerate", "description", "thebibliography")
_WITH_WIDTH = ("minipage", "multicols", "thebibliography")


def _nested(depth: int) -> str:
    inner = f"|{_nested(depth - 1)}" if depth else ""
    return rf"\{{(?:[^{{}}\\]|\\.{inner})*+\}}"


_GROUP = _nested(8)
_OPTION = rf"\[(?:[^][{{}}\n]|{_GROUP}|\[[^][\n]*\])*+\]"
_NAME = rf"\s*(?:{_GROUP}|\\[A-Za-z]+)"
_DEFINITION = rf"""\\(?:
    (?:(?:re)?newcommand|providecommand|DeclareMathOperator|DeclareRobustCommand)\*?
        {_NAME} (?:\s*{_OPTION})* \s*{_GROUP}
    | def {_NAME} (?:\#\d)* \s*{_GROUP}
    | let \s*\\[A-Za-z]+ \s*=?\s* \\[A-Za-z]+
    | (?:DeclarePairedDelimiter|definecolor) (?:{_NAME}){{3}}
    | (?:newtheorem\*?|theoremstyle|numberwithin|usepackage|documentclass) (?:{_GROUP}|{_OPTION})+
)"""
_FLAGS = re.DOTALL | re.MULTILINE | re.VERBOSE
# Quarto's manual puts definitions in a hidden div, which is removed before any filter reads it.
_HIDDEN_DEFINITIONS = re.compile(
    rf"^:::+ [ ]* (?:hidden|\{{\.hidden\}}) [ ]*$ ((?:[\s$]|{_DEFINITION})+?) ^:::+ [ ]*$", _FLAGS
)
_IN_PARAGRAPH = r"(?:(?!\n[ \t]*\n)(?:[^\\]|\\.))"
_TOKEN = re.compile(
    rf"""(?P<definitions> {_DEFINITION} | (?P<signs>\$\$?) (?:\s*{_DEFINITION})+ \s*(?P=signs) )
    | \$\$ (?P<display> (?:(?!\n[ \t]*\n[ \t]*[A-Z#][a-z#]*[ ])(?:[^\\]|\\.))+? ) \$\$
    | \\\[ (?P<brackets> (?:(?!\\\[)(?:[^\\]|\\.))+? ) \\\]
    | \\\( (?P<parentheses> (?:(?!\\\(){_IN_PARAGRAPH})+? ) \\\)
    | \$ (?P<dollars> (?:\\text[a-z]*{_GROUP}|(?!\$){_IN_PARAGRAPH})++ ) \$
    | (?P<formula> \\begin\{{(?P<kind>(?:{_FORMULAS}|{_PARTS_OF_FORMULAS})\*?)\}}
        .*? \\end\{{(?P=kind)\}} )
    | \\begin\{{(?P<begin>[A-Za-z]+\*?)\}} (?:[ ]?(?P<option>{_OPTION}))?
    | \\end\{{(?P<end>[A-Za-z]+\*?)\}}
    | (?P<item> \\item (?![A-Za-z]) [ ]* (?P<term>{_OPTION})?
        | \\bibitem (?:{_OPTION})? \{{(?P<key>[^}}\n]+)\}} ) [ ]*
    | (?P<switch> \{{ (?=\\(?:bf|it|em|tt|sc|rm|color)(?![A-Za-z])) )
    | (?<=[A-Za-z]) \\ (?P<accent>['"^]) (?P<letter> [aeiou] | \{{[A-Za-z]\}} )
    | (?P<tie> ~ (?=\\(?:eqref|ref|cite|[cC]ref)|\(\\ref) )
    | (?P<comment> ^[ \t]*%[^\n]* )
    | (?P<code> (?<=\n\n) (?:(?:[ ]{{4}}|\t)[^\n]*\n?)+ )
    | (?P<indent> ^[ \t]++ (?![-+*][ ]|\d+[.)][ ]) )
    | (?P<row_end> \\\\ (?:\[[\d.]+[a-z]{{2}}\])? (?=[ \t]*$) )
    | \\.
    """,
    _FLAGS,
)
_MATHEMATICAL = re.compile(r"\\[A-Za-z]|[\^_=<>+{|]|[A-Za-z]\(")
_ESCAPE = re.compile(r"\[\\[{}]\]\{\}|\\[^A-Za-z]")
_ACCENTS = {"'": "\u0301", '"': "\u0308", "^": "\u0302"}
# Before a letter, as in Cram\'er, some of these are LaTeX's accents.
_MARKDOWN_ESCAPE = re.compile(r"""(?<!\\)\\(?:[-./=*<>+@?]|[\^'"~`](?![A-Za-z{]))""")
# A word, a formula within the text, or an escaped bracket.
_PROSE = re.compile(r"[^\W\d_]{3}|\b(?:or|to|in|of|at|on|is|by|vs)\b|(?<!\\)\$|\\[][()]")
_COMMAND_OR_SCRIPT = re.compile(rf"\\[A-Za-z]+(?:{_GROUP})?|[_^]{_GROUP}|\w+\(")
# A formula between dollar signs, by Pandoc's rules. It needs the flags DOTALL and VERBOSE.
BETWEEN_DOLLARS = rf"""\$\$ {_IN_PARAGRAPH}+? \$\$
    | \$ (?![\s$]) (?:\\text[a-z]*{_GROUP}|(?!\$){_IN_PARAGRAPH})++ (?<!\s) \$ (?!\d)"""
# Any other sign is money, or R's, unless mathematics follows it.
_DOLLARS = re.compile(
    rf"""\\. | ^(?:[ ]{{4}}|\t)[^\n$]*\$[^\n$]*$
    | {BETWEEN_DOLLARS}
    | (?<![\w$)\]]) (?P<unclosed> \$\$(?!\$) | \$ (?= \\[A-Za-z] | [A-Za-z] (?:[(^_]|[ ]?[=<>+]) ) )
    """,
    _FLAGS,
)
_LIST_ITEM = re.compile(r"\s*(?:[-+*:]|\(?\w{1,3}[.)]|\[\^.*\]:)\s")


def rewritten(prose: str, held: str, *, only_certain: bool) -> str:
    """The character `held` marks where code was taken out."""
    return _Rewriter(_HIDDEN_DEFINITIONS.sub(r"\1", prose), held, only_certain).rewritten()


def unclosed_signs(prose: str) -> list[int]:
    """The positions of the dollar signs that open a formula which never ends."""
    return [sign.start() for sign in _DOLLARS.finditer(prose) if sign["unclosed"]]


def _is_mathematical(text: str) -> bool:
    """Whether it has a sign of mathematics. Escaped text has no punctuation left unescaped."""
    text = _ESCAPE.sub(" ", text)
    has_own_formula = "$" in text and not re.search(r"\\(?:[a-z]*text|mbox|tag)", text)
    return bool(_MATHEMATICAL.search(text)) and not has_own_formula


def _is_prose(text: str) -> bool:
    return not _is_mathematical(text) and bool(_PROSE.search(text))


def _display(formula: str) -> str:
    """Pandoc ends a formula at a blank line, so that becomes an empty comment."""
    return "$$" + re.sub(r"(?<=\n)[ \t]*(?=\n)", "%", formula) + "$$"


def _inline(formula: str, following: str) -> str:
    """Pandoc allows no space inside the signs, and no digit after them."""
    before, inside, after = formula.partition(formula.strip())
    if inside.endswith("\\") and not inside.endswith("\\\\"):
        inside += ","
    opening, closing = ("{}" + part if "\n" in part else "" for part in (before, after))
    closing += "{}" if closing else ""
    return f"${opening}{inside}{closing}$" + ("[]{}" if following.isdigit() else "")


def _raw(latex: str) -> str:
    return "`" + re.sub(r"(?<!\\)%.*", "", latex).replace("\n\n", "\n{}\n") + "`{=tex}"


def _div(environment: str, option: str | None) -> str:
    attribute = f' option="{escape(option[1:-1])}"' if option else ""
    return f'<div environment="{environment}"{attribute}>'


class _Rewriter:
    def __init__(self, text: str, held: str, only_certain: bool) -> None:
        self.text, self.held, self.only_certain = text, held, only_certain
        self.position = 0
        self.open: list[str] = []
        """The environments that enclose the position, with "item" for an item of a list."""
        self.raw_until = 0
        """Up to here the text is LaTeX that Pandoc will read as such."""
        inside = re.findall(r"\\\((.+?)\\\)", text)
        self.uses_parentheses = any(map(_is_mathematical, inside))
        self.uses_commands = bool(re.search(r"(?<!\\)\\[a-z]{2}", text))
        self.uses_escapes = bool(_MARKDOWN_ESCAPE.search(text))

    def rewritten(self) -> str:
        parts = []
        while token := _TOKEN.search(self.text, self.position):
            parts.append(self.text[self.position : token.start()])
            self.position = token.end()
            replacement = self._formula(token)
            if replacement is None and token.start() >= self.raw_until and not self.only_certain:
                replacement = self._structure(token)
            if replacement is None:
                # What it seemed to enclose is read afresh.
                self.position = token.start() + (2 if token[0].startswith("\\") else 1)
                replacement = self.text[token.start() : self.position]
            parts.append(replacement)
        return "".join([*parts, self.text[self.position :]])

    def _formula(self, token: re.Match[str]) -> str | None:
        following = self.text[token.end() : token.end() + 1]
        if token["definitions"] and token.start() >= self.raw_until and self.held not in token[0]:
            return _raw(token[0].strip("$"))
        if formula := token["display"] or token["formula"]:
            return _display(formula)
        if token["brackets"] and self._is_display(token):
            return _display(token["brackets"])
        if token["parentheses"] and self._is_inline(token):
            return _inline(token["parentheses"], following)
        if token["dollars"] and self._is_between_dollars(token, following):
            return _inline(token["dollars"], following)
        return None

    def _line_before(self, token: re.Match[str]) -> str:
        return self.text[self.text.rfind("\n", 0, token.start()) + 1 : token.start()]

    def _seems_escaped(self, token: re.Match[str]) -> bool:
        """Whether it is in the header, or on a line with an escape that only Markdown has."""
        line = self._line_before(token) + token[0] + self.text[token.end() :].partition("\n")[0]
        return self.only_certain or bool(_MARKDOWN_ESCAPE.search(line))

    def _is_display(self, token: re.Match[str]) -> bool:
        inside = token["brackets"]
        if _is_mathematical(inside):
            return "\n\n" not in inside or inside[0].isspace() or inside.startswith("\\begin")
        is_padded = inside[0].isspace() and inside[-1].isspace() and bool(inside.strip())
        return is_padded and not self._seems_escaped(token) and not _is_prose(inside)

    def _is_inline(self, token: re.Match[str]) -> bool:
        inside = token["parentheses"]
        if _is_mathematical(inside):
            return True
        if self._seems_escaped(token) or _is_prose(inside) or not inside.strip():
            return False
        # At the start of a line, (a) is escaped so as not to begin a list.
        before = self._line_before(token)
        is_marker = inside.isalnum() and not before.strip()
        is_unit = (len(inside) == 2 and inside.isalpha()) or bool(_ESCAPE.search(inside))
        is_attached = before[-1:].isalnum() or before[-2:-1] == "\\"
        is_doubtful = is_marker or is_unit or is_attached or self.uses_escapes
        return self.uses_parentheses or not is_doubtful

    def _is_between_dollars(self, token: re.Match[str], following: str) -> bool:
        inside = token["dollars"]
        if following.isdigit():
            return bool(re.fullmatch(r"\\[A-Za-z]+|[<>=+-]", inside))
        if inside == inside.strip():
            return True
        if not inside.strip() or _is_prose(inside):
            return False
        if inside[-1].isspace() and (following.isalpha() or following == "\\"):
            return False  # The second sign opens a formula of its own.
        words = re.findall(r"[^\W\d_]{3,}", _COMMAND_OR_SCRIPT.sub(" ", inside))
        before = self._line_before(token)
        has_price_after = inside.strip()[0].isdigit() and bool(words)
        has_price_before = before.rstrip()[-1:].isdigit() and not re.search("[A-Za-z]", inside)
        spans_cells = before.lstrip().startswith("|") and " | " in inside
        return len(words) < 3 and not (has_price_after or has_price_before or spans_cells)

    def _structure(self, token: re.Match[str]) -> str | None:
        if token["begin"]:
            return self._begin(token)
        if token["end"]:
            depth = 2 if self.open[-1:] == ["item"] else 1
            if self.open[-depth:][:1] != [token["end"]]:
                return None
            del self.open[-depth:]
            return "</div>" * depth
        if token["item"] and self.open and self.open[-1] in (*_LISTS, "item"):
            closing = "</div>" if self.open[-1] == "item" else ""
            self.open += [] if closing else ["item"]
            label = _raw(f"\\label{{source:{token['key']}}}") if token["key"] else ""
            return closing + _div("item", token["term"]) + label
        if token["switch"]:
            return self._switch(token)
        if token["accent"] and self.uses_commands:
            return unicodedata.normalize(
                "NFC", token["letter"].strip("{}") + _ACCENTS[token["accent"]]
            )
        if token["tie"]:
            return "\u00a0"
        if token["code"] and not self.open and not self._continues_list(token):
            return token[0]
        if self.open and token["code"]:
            self.position = token.end() - len(token[0].lstrip(" \t"))
            return ""
        if self.open and token["comment"]:
            return "<!-- -->"
        if self.open and token["indent"]:
            return ""
        if token["row_end"] and self.uses_commands and self._line_before(token).strip("# "):
            return "\\" if re.match(r"[ \t]*\n[ \t]*\S", self.text[token.end() :][:80]) else ""
        return None

    def _begin(self, token: re.Match[str]) -> str | None:
        name = token["begin"]
        end = self.text.find(f"\\end{{{name}}}", token.end())
        if end < 0:
            return _raw(token[0])  # The filter reports it.
        if re.fullmatch(rf"(?:{_LEFT_TO_PANDOC})\*?", name):
            self.raw_until = end + 1
            return None
        self.open.append(name)
        if name == "comment":
            return '<div class="hidden">'
        if name in _WITH_WIDTH and (width := re.compile(_GROUP).match(self.text, self.position)):
            self.position = width.end()
        option = token["option"] and rewritten(token["option"], self.held, only_certain=False)
        return _div(name, option)

    def _switch(self, token: re.Match[str]) -> str | None:
        r"""Pandoc would print the braces of {\bf word}, but reads \textbf{word}."""
        switch = re.compile(rf"\{{\\(?:color({_GROUP})|(\w+))[ ]*").match(self.text, token.start())
        if not switch or switch[2] == "color":
            return None
        self.position = switch.end()
        if switch[1]:
            return f"\\textcolor{switch[1]}{{"
        return "\\emph{" if switch[2] == "em" else f"\\text{switch[2]}{{"

    def _continues_list(self, token: re.Match[str]) -> bool:
        """Whether these indented lines belong to an item or a footnote, and so are not code."""
        lines = reversed(self.text[: token.start()].split("\n\n"))
        last = next((block for block in lines if block.strip() and not block[0].isspace()), "")
        return any(map(_LIST_ITEM.match, last.split("\n")))
