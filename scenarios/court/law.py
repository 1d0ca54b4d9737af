"""Scoring a verdict: citations, the charge, and bands of sentence and fine."""

import bisect
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

LIFE = -1
_BANDS = {
    "months": (6, 12, 36, 60, 120),
    "probation": (0, 12, 24, 60),
    "fine": (0, 1_000, 5_000, 10_000, 50_000, 100_000, 500_000, 1_000_000),
}
_NUMERAL = r"[0-9零〇一二两三四五六七八九十百千]+"
_CHINESE = re.compile(rf"第?((?:{_NUMERAL}[、,]第?)*{_NUMERAL})条(?:之({_NUMERAL}))?")
_LESSER = re.compile(rf"第?\(?{_NUMERAL}(?:[、,]{_NUMERAL})*\)?[款项]")
_ARTICLE = r"\d+[a-z]?(?:-\d+)?"
_ENGLISH = re.compile(
    rf"(?:\b(?:articles?|arts?|sections?|sec)\.?|§) ?({_ARTICLE}(?:(?:,| and|, and) {_ARTICLE}\b)*)"
)
_SUBDIVISION = re.compile(
    r"\(\w{1,3}\)|,? ?\b(?:para|paragraph|subsection|item|clause)s?\.? ?\(?\w{1,3}\b\)?"
)
_ALIASES = {"刑诉法": "刑事诉讼法"}


def articles(citations: Iterable[str]) -> list[str]:
    """Each (statute, article) cited, once, in one spelling. A missing title is the one before."""
    found: dict[str, None] = {}
    statute = ""
    for citation in citations:
        text = unicodedata.normalize("NFKC", citation).casefold()
        if chinese := list(_CHINESE.finditer(packed := "".join(text.split()))):
            start = 0
            for match in chinese:
                statute = _title(_LESSER.sub("", packed[start : match.start()])) or statute
                start = match.end()
                suffix = f"之{_arabic(match[2])}" if match[2] else ""
                for number in re.findall(_NUMERAL, match[1]):
                    found[f"{f'《{statute}》' if statute else ''}第{_arabic(number)}条{suffix}"] = None
        elif english := _ENGLISH.findall(text := _SUBDIVISION.sub("", text)):
            title = re.sub(r"\b(of|the|and)\b", "", _ENGLISH.sub("", text))
            statute = " ".join(re.findall(r"\w+", title)) or statute
            for number in re.findall(_ARTICLE, " ".join(english)):
                found[f"{statute.title()} Article {number}".strip()] = None
        elif text.strip():
            found[" ".join(text.split())] = None
    return list(found)


def _title(text: str) -> str:
    bracketed = re.findall("《(.*)》", text)
    name = re.sub(r"[\W_]|中华人民|共和国", "", bracketed[0] if bracketed else text)
    name = name if bracketed else re.sub("^(?:以及|及|和|与|依照|根据|依据)+", "", name)
    return _ALIASES.get(name, name)


def _arabic(numeral: str) -> str:
    if numeral.isascii():
        return str(int(numeral[:20]))
    import cn2an

    try:
        return str(int(cn2an.cn2an(numeral, "smart")))
    except (ValueError, KeyError):
        return numeral


def offence(charge: str) -> str:
    """The offence alone. 犯 also occurs inside offences (侵犯, 犯罪所得), so only a leading clause is cut."""
    text = unicodedata.normalize("NFKC", charge).casefold().strip()
    text = re.sub(r"^(?:被告人?[^犯]{0,30}?(?:(?<!侵)犯(?!罪)|构成)|犯(?!罪)|构成|guilty of )", "", text)
    if text.isascii():
        return " ".join(re.findall(r"\w+", text))
    return re.sub(r"\W|罪\W*$", "", text)


def score_verdict(verdict: Mapping[str, Any], gold: Mapping[str, Any]) -> dict[str, float]:
    cited, right = set(articles(verdict["articles"])), set(articles(gold["articles"]))
    shared = len(cited & right)

    def same_band(field: str) -> bool:
        bands, terms = _BANDS[field], (verdict[field], gold[field])
        given, true = (len(bands) if term == LIFE else bisect.bisect_left(bands, term) for term in terms)
        return given == true

    return {
        "article_precision": shared / len(cited) if cited else float(not right),
        "article_recall": shared / len(right) if right else float(not cited),
        "article_f1": 2 * shared / (len(cited) + len(right)) if cited or right else 1.0,
        "charge_accuracy": offence(verdict["charge"]) == offence(gold["charge"]),
        "sentence_accuracy": same_band("months") and same_band("probation"),
        "fine_accuracy": same_band("fine"),
    }
