"""Answers that are not chosen from options, brought to one form so that they can be counted and compared."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from typing import Literal

OpenAnswer = Literal["number", "text"]
BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
LONGEST = 120

_NUMERAL = re.compile(
    r"(?P<sign>(?<!\w)-)?[$€£¥]?(?P<figure>(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
    r"(?:e(?P<power>[-+]?\d{1,2})\b| ?/ ?(?P<over>[1-9]\d*))?"
)
# Beside a numeral (\0), these make it another number, or no answer.
_ALTERS = re.compile(
    r"\b(?:or|not|no|than|least|most|minus|negative|half|twice|dozens?|hundreds?|thousands?|\w+illions?|"
    r"under|over|above|below|lakhs?|crores?|thirds?|quarters?|k|bn|pi|sqrt|root|squared?(?! \w)|cubed)\b|"
    r"n't|\0[bx]\b|[\\^√π<>±!+*-]|[万亿千百]"
)
_MILLIONS = re.compile(r"\dM\b|[$€£¥][\d.,]+ ?[mM]\b")
_LATEX = {
    r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}": r"\1",
    r"\\[dt]frac": r"\\frac",
    r"(?<=\d)(?=\\frac)": " ",
    r"\\frac\{(\d+)\}\{(\d+)\}": r"\1/\2",
    r"\\(?:left|right)(?![a-zA-Z])|\\[!,;()\[\]]": "",
    r"\\([$%])": r"\1",
    r"\{,\}": ",",
}


def _plain(text: str) -> str:
    text = boxes[-1] if (boxes := BOXED.findall(text)) else text
    for pattern, plain in _LATEX.items():
        text = re.sub(pattern, plain, text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])", "^", text))
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("−–⁄’", "--/'"))
    return " ".join(text.casefold().split()).lstrip(" *$`'\"“”").rstrip(" *$`'\"“”.。")


def _value(numeral: re.Match[str]) -> str:
    value = Fraction(Decimal(numeral["figure"].replace(",", ""))) / int(numeral["over"] or 1)
    value *= Fraction(10) ** int(numeral["power"] or 0) * (-1 if numeral["sign"] else 1)
    if value.denominator == 1:
        return str(value)
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if Fraction(decimal) == value else str(value)


def bare_number(text: str) -> str | None:
    """The one way of writing a text that is only a number: `$1,200.00` is 1200, and `1/2` is 0.5."""
    numeral = _NUMERAL.fullmatch(_plain(text).removesuffix("%").strip()) if len(text) <= LONGEST else None
    return _value(numeral) if numeral else None


def normal(text: str, kind: OpenAnswer) -> str | None:
    """None if it is no answer of that kind. A number may have a unit, or a few words around it."""
    if number := bare_number(text):
        return number
    plain = _plain(text)
    if kind == "number":
        if _MILLIONS.search(text):
            return None
        numerals = list(_NUMERAL.finditer(plain)) if len(plain) <= LONGEST // 2 else []
        return (
            _value(numerals[0])
            if len(numerals) == 1 and not _ALTERS.search(_NUMERAL.sub("\0", plain))
            else None
        )
    plain = re.sub(r"^(?:the|an?) (?=\w)", "", plain)
    return re.sub(r" (?=\W)|(?<=\W) ", "", plain) if re.search(r"[\\^=+(]", plain) else plain or None
