"""The gold of an open question, which is read from its own cell alone."""

import re

from beacof._data.limits import quote
from beacof._data.open_answers import BOXED, LONGEST, OpenAnswer, kind_of, normal
from beacof._data.questions.golds import Answer
from beacof._data.questions.labels import texts_of

_EITHER_MARK = re.compile(r"(-?[1-9]\d{0,2})[.,](\d{3})")
_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d+|[1-9]\d{0,2}(?P<grouped>[. ]\d{3})+),\d+")
_THOUSANDS_DOTS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_FIGURE = re.compile(r"([$€£]? ?)(-?\d[\d., ]*\d)((?: ?[^\d.,\\ ][^\d\\]*)?)")


def require_clear_marks(answer: Answer) -> None:
    """Spreadsheets write semicolons where the decimal mark may be a comma, and then 1.200 may be 1200."""
    for text in texts_of(answer):
        if (figure := _FIGURE.fullmatch(text)) and (doubt := _EITHER_MARK.fullmatch(figure[2])):
            whole, fraction = doubt.groups()
            raise answer.entry.error(
                f"{quote(answer.name)} is {quote(text)}, which is ambiguous in a table with semicolons. "
                f"Write {whole}{fraction} or {whole}.{fraction}0"
            )


def open_gold(answer: Answer, semicolons: bool) -> tuple[OpenAnswer, str | list[str] | None]:
    """What kind of answer the question wants, and those that count as right in their normal form."""
    finals = [_final(text) or _with_point(text, answer, semicolons) for text in texts_of(answer)]
    if finals and not (finals := [text for text in finals if len(text) <= LONGEST]):
        raise answer.entry.error(
            f"{quote(answer.name)} is too long for a reply to match it. If another field has the short "
            "answer, add --field answer=NAME"
        )
    kind: OpenAnswer = "number" if {*map(kind_of, finals)} == {"number"} else "text"
    golds = list(dict.fromkeys(filter(None, (normal(text, kind) for text in finals))))
    if finals and not golds:
        raise answer.entry.error(f"{quote(answer.name)} is {quote(finals[0])}, which is only punctuation")
    return kind, golds if len(golds) > 1 else next(iter(golds), None)


def _final(text: str) -> str | None:
    """A worked solution ends on `#### 9`, or boxes its result."""
    if marked := re.search(r"(?:^|\s)#### *(.+)$", text):
        return marked[1]
    return str(boxes[-1]) if (boxes := BOXED.findall(text)) else None


def _with_point(text: str, answer: Answer, semicolons: bool) -> str:
    if not (figure := _FIGURE.fullmatch(text)):
        return text
    before, digits, after = figure.groups()
    if semicolons and _THOUSANDS_DOTS.fullmatch(digits):
        return before + digits.replace(".", "") + after
    if _EITHER_MARK.fullmatch(digits) or not (number := _DECIMAL_COMMA.fullmatch(digits)):
        return text
    pointed = re.sub("[. ]", "", digits).replace(",", ".")
    if semicolons or before or after or number["grouped"]:
        return before + pointed + after
    raise answer.entry.error(
        f"{quote(answer.name)} is {quote(text)}, which is one number or two. "
        f"Write {pointed} or {quote(text.replace(',', ', '))}"
    )
