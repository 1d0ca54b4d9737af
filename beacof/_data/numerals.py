"""Numbers as people write them in an answer: exactly, and perhaps with a unit."""

import re
from decimal import Decimal
from fractions import Fraction

_FIGURE = r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,2}(?: \d{3})+(?![/\d])|\d+)(?:\.\d+)?|\.\d+"
_NUMERAL = re.compile(
    rf"(?P<sign>[-+]?)(?:[$€£¥₹] ?(?P<inner>-?))?(?:(?P<whole>\d+) (?=\d+/))?(?P<figure>{_FIGURE})"
    r"(?:e(?P<power>[-+]?\d{1,3})| ?/ ?(?P<over>[1-9]\d*))? ?(?:[%$€£¥₹]|°[cf]?)?",
    re.ASCII,
)
_MEASURES = "[ckm]m|[km]g|ml|ft|yd|mi|mph|lbs?|oz|hrs?|min|sec"
_SHORT = re.compile(rf"{_MEASURES}|[acfghjlmnsvw]|in|of|an|sq|cu|cc|[mn]s|nm|hz|pa|k[jnvw]|[gm]b|ev|yr")
_WORD = r"[a-z]+(?:[-/][a-z]+)*\.?(?:\^\{?[23]\}?)?"
_WORDS = rf"{_WORD}(?: {_WORD}){{0,3}}"
_UNIT = re.compile(
    rf"(.*?[\d}})%°]|.*?\\pi)(?: ?\(°?({_WORDS})\)| ({_WORDS})|((?:{_MEASURES}|[ghlms])(?:\^[23]|/[hs])?)|"
    r" ?([\u4e00-\u9fff]{1,4}))"
)
# After a numeral, these make it another number, a date or a time, or no answer.
_NO_UNIT = re.compile(
    r"\b(?:and|nor|not|but|than|least|most|maybe|perhaps|wrong|incorrect|was|are|unless|"
    r"plus|minus|negative|over|under|above|below|half|halves|twice|thirds?|quarters?|"
    r"(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie|hundred|thousand)ths?|"
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|"
    r"eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)(?!-)|tens|twos|threes|fours|fives|"
    r"dozens?|hundreds?|thousands?|grand|lakhs?|crores?|\w+illi?[oa][nr]\w*|mil(?:[ijh][oa]\w*|le|a)?|"
    r"mio|mrd|mln|tausend|hundert|dutzend|sqrt|root|(?<![a-z] )(?:squared|cubed)|factorial|"
    r"sin|cos|tan|log|bce|january|february|march|april|may|june|july|august|september|october|november|"
    r"december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b|[万萬亿億千百十半成不或以]|分之"
)
_COUNTED = re.compile(r"dozens?|twos|threes|fours|fives|tens|hundreds|thousands")
"""In brackets, as in `3 (dozen)`, these say what was counted."""
_FLOAT_DIGITS = 15


def exact(text: str) -> str | None:
    """The one way of writing a bare numeral: `$1,200.00` is 1200, `3 1/2` is 3.5, and `2/6` is 1/3."""
    if not (numeral := _NUMERAL.fullmatch(text)) or (numeral["sign"] and numeral["inner"]):
        return None
    value = _unrounded(Decimal(re.sub("[, ]", "", numeral["figure"]))) / int(numeral["over"] or 1)
    value = (value + int(numeral["whole"] or 0)) * Fraction(10) ** int(numeral["power"] or 0)
    value *= -1 if "-" in (numeral["sign"], numeral["inner"]) else 1
    if value.denominator == 1:
        return str(value)
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if Fraction(decimal) == value and _unrounded(decimal) == value else str(value)


def _unrounded(decimal: Decimal) -> Fraction:
    """A recurring decimal that is written to all the digits of a float stands for its fraction."""
    value, (_, digits, exponent) = Fraction(decimal), decimal.as_tuple()
    if len(digits) < _FLOAT_DIGITS or int(exponent) > -12:
        return value
    simple = value.limit_denominator(1000)
    close = abs(simple - value) < Fraction(10) ** int(exponent) or float(simple) == float(value)
    return simple if close and 10**10 % simple.denominator else value


def without_unit(text: str) -> str | None:
    """What comes before the unit in `17 meters`, `9 (pears)` or `4cm`. The text is in lower case."""
    if not (found := _UNIT.fullmatch(text)):
        return None
    unit = next(filter(None, found.groups()[1:]))
    if found[2] and _COUNTED.fullmatch(unit):
        return found[1]
    words = re.findall("[a-z]+", unit)
    known = [len(word) > 2 or bool(_SHORT.fullmatch(word)) for word in words]
    return found[1] if (any(known) if found[2] else all(known)) and not _NO_UNIT.search(unit) else None
