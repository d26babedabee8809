"""What one cell holds: a number in some spelling, a date, a missing marker or text."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Kind = Literal["empty", "missing", "number", "measure", "date", "text"]

_ERROR = r"#(N/A|NV|[^\s#]{3,12}[!?])"  # A spreadsheet's error in any language, such as #DIV/0!
# Markers that no one uses as a category. "None" and "-" may be answers in a column of labels.
ABSENT = re.compile(rf"|NA|N/A|n/a|NaN|nan|NULL|null|<NA>|\\N|{_ERROR}")
_MISSING = re.compile(
    rf"[-–—−.…*?:_/]+|\\n|: [a-z]+|\(x\)|{_ERROR}|[(\[<]?(n[./]? ?[ad]|-?nan|null|none|nil|unknown"
    r"|unavailable|(missing|no)[ _-]?(data|value|answer|response|result|reading|record)|missing"
    r"|(data )?not[ _-]?(available|applicable|known|given|recorded|measured|reported|stated"
    r"|answered|collected|provided))\.?[)\]>]?",
    re.IGNORECASE,
)
_UNITS = (
    "mg|µg|μg|ug|ng|g|kg|t|lb|lbs|oz|nm|µm|μm|um|mm|cm|m|km|in|ft|yd|mi|ml|cl|dl|l|gal|ha|"
    "ns|µs|μs|ms|s|sec|secs|min|mins|h|hr|hrs|d|wk|mo|y|yr|yrs|"
    "(milli)?seconds?|minutes?|hours?|days?|weeks?|months?|years?|"
    "(centi|milli|kilo)?(metres?|meters?|grams?|litres?|liters?)|inch|inches|feet|miles?|pounds?|"
    "[°º] ?[cf]?|℃|deg ?[cf]?|degrees|k|mph|kph|kmh|knots|rpm|bpm|mpg|[kmg]?hz|[hkm]?pa|m?bar|psi|"
    "mmhg|[mk]?v|ma|[mkg]?wh?|k?j|k?cal|k?n|db|[kmgt]b|[mµμ]?mol|pp[mb]|pcs|pts|points|percent|volts?"
)
_UNIT = rf"(?i:({_UNITS})[²³23]?(/({_UNITS})[²³23]?)?)"
_CURRENCY = r"(US|[ACR]|NZ|HK)?\$|[€£¥₹₩₽₺₪₫฿￥]|USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|kr\.?|zł|Kč"
UNIT = re.compile(rf"{_UNIT}|{_CURRENCY}|[%‰ABCF]")

# One character for one, so that a numeral keeps its place in the cell.
_UNUSUAL = "−–‐‑－＋\xa0\u202f\u2009’．，％０１２３４５６７８９"
LOOKALIKES = dict(zip(_UNUSUAL, "-----+   '.,%0123456789", strict=True))
# Cells that are alike once their digits are all nines have the same spelling.
NINES = dict.fromkeys("12345678", "9")
_PLAINER = str.maketrans(LOOKALIKES)
_SPELLING = re.compile(
    rf"'?(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(]?)"
    r"(?P<numeral>(?P<digits>[.,]?[0-9]([0-9.,' ]{0,400}[0-9])?\.?)(([eE][-+]?|D[-+])[0-9]{1,3})?)"
    rf"(?P<minus>-?)(?P<close>\)?) ?(?P<after>{UNIT.pattern})?(?P<outer>\)?)"
    r" ?(?P<flag>[*#†‡]+|\([a-zA-Z]\)|\[\w{1,2}\]|(?<= )[bcefpruz]{1,3})?"
)
# The digits, with any separators of thousands, that each decimal mark allows.
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ])\d{3}(\2\d{3})*|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ])\d{3}(\2\d{3})*)(,\d+)?"),
}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,4}:\d\d(:\d\d)?([.,]\d+)? ?([ap]m|z|utc|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}|\d{{4}}[- ]?[-/mqw]\d\d?"
    rf"|(\d\d?[- ])?{_MONTH}[- ](\d\d?,? )?(\d\d){{1,2}})([t ]{_CLOCK})?|{_CLOCK}",
    re.IGNORECASE,
)
# A number gone wrong: <0.1, l2.0, about 94, 12..5, 7 or 8.
NEAR_NUMBER = re.compile(r"([^\W\d]{1,7}\.? |[^\W\d](?=\d+[.,]\d))?[^\w#]{0,3}\d.{0,12}")
# A result that is only known to lie beyond a limit.
BOUND = re.compile(r"(?i)[<>≤≥]=? ?[-.,]?\w.{0,12}|bdl|lo[dq]|trace|not detected|below .*")
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
FORMULA = r"'*\s*[-=+@]"
_PROTECTED = re.compile(f"^'(?={FORMULA})")


@dataclass(frozen=True)
class Spelling:
    """How a cell writes its number."""

    start: int  # Where the numeral starts in the cell.
    length: int
    sign: str  # "", "+", "-" or "()".
    digits: str  # The numeral without its exponent.
    marks: str  # The decimal marks under which the digits are a number: ".", "," or both.
    unit: str
    flagged: bool  # Whether a footnote mark follows.

    @property
    def ambiguous(self) -> bool:
        """Whether the value depends on the decimal mark, as that of 1,234 does."""
        return len(self.marks) == 2 and ("." in self.digits or "," in self.digits)


def spelling(cell: str) -> Spelling | None:
    """How a cell writes its number, or None if it holds none."""
    match = _SPELLING.fullmatch(cell.translate(_PLAINER))
    if not match:
        return None
    sign = match["sign"] + match["inner"] + match["minus"] + match["close"] + match["outer"]
    digits = match["digits"]
    marks = "".join(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))
    if len(marks) == 2 and match["numeral"] != digits:
        marks = "".join(mark for mark in marks if mark in digits) or marks
    if not marks or sign not in ("", "+", "-", "()"):
        return None
    start, end = match.span("numeral")
    unit = (match["before"] or "") + (match["after"] or "")
    return Spelling(start, end - start, sign, digits, marks, unit, flagged=bool(match["flag"]))


@lru_cache(maxsize=65536)
def kind(cell: str) -> Kind:
    """The kind of a cell without surrounding spaces. A measure is a number with its unit."""
    if not cell:
        return "empty"
    if cell.isascii() and cell.removeprefix("-").replace(".", "", 1).isdigit():
        return "number"
    if _MISSING.fullmatch(cell):
        return "missing"
    if spelt := spelling(cell):
        return "measure" if spelt.unit else "number"
    if cell.lower().lstrip("+-") in ("inf", "infinity", "∞"):
        return "number"
    return "date" if _DATE.fullmatch(cell) else "text"


def is_number(cell: str) -> bool:
    return kind(cell) in ("number", "measure")


def is_blank(cell: str) -> bool:
    return kind(cell) in ("empty", "missing")


def tidy(cell: str) -> str:
    """A name or label as it looks: composed accents, single spaces, no formula guard."""
    seen = " ".join(unicodedata.normalize("NFC", _UNSEEN.sub("", cell)).split())
    return _PROTECTED.sub("", seen)


def folded(name: str) -> str:
    """A name without regard to letter case, spaces and underscores."""
    return re.sub(r"[ _]", "", tidy(name).casefold())


def shown(cell: str) -> str:
    """A cell as a message quotes it."""
    cell = tidy(cell)
    return f"'{cell}'" if len(cell) <= 40 else f"'{cell[:37]}...'"
