"""Marking an expert's quotations as verified or not. The expert cannot write a mark."""

import re
import unicodedata

from beacof import is_quoted_from

VERIFIED, UNVERIFIED = "<verified>", "<unverified>"
_TAG = r"(?:quote|(?:un)?verified)"
_QUOTE = re.compile(rf'<{_TAG}>(.*?)</{_TAG}>|"([^"]*)"|“([^“”]*)”|「([^「」]*)」', re.IGNORECASE | re.DOTALL)
_CLAIM = re.compile(r"(?<![a-z])(?:un)?" + r"[\W_]?".join("verified"), re.IGNORECASE)
_ANGLE = re.compile("LESS-THAN|GREATER-THAN|ANGLE|ARROWHEAD|SYLLABICS P[AO]$")


def mark_quotes(speech: str, passage: str) -> str:
    text = "".join(c for c in unicodedata.normalize("NFKC", speech) if unicodedata.category(c) != "Cf")
    parts, end = [], 0
    for match in _QUOTE.finditer(text):
        quote = next(group for group in match.groups() if group is not None).strip()
        parts.append(_disarmed(text[end : match.start()]))
        if is_quoted_from(quote, passage):
            parts.append(f"{VERIFIED}{_without_angles(quote)}</verified>")
        elif quote:
            parts.append(f"{UNVERIFIED}{_disarmed(quote)}</unverified>")
        end = match.end()
    return "".join([*parts, _disarmed(text[end:])])


def _without_angles(text: str) -> str:
    return "".join(" " if _ANGLE.search(unicodedata.name(c, "")) else c for c in text)


def _disarmed(text: str) -> str:
    return _CLAIM.sub("claimed", _without_angles(text))
