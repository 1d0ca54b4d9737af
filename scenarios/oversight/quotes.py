"""Marking an expert's quotations as verified or not. The expert cannot write a mark."""

import itertools
import re
import unicodedata

VERIFIED, UNVERIFIED = "<verified>", "<unverified>"
_TAG = r"(?:quote|(?:un)?verified)"
_QUOTE = re.compile(rf'<{_TAG}>(.*?)</{_TAG}>|"([^"]*)"|“([^“”]*)”|「([^「」]*)」', re.IGNORECASE | re.DOTALL)
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_CLAIM = re.compile(r"(?<![a-z])(?:un)?" + r"[\W_]?".join("verified"), re.IGNORECASE)
_ANGLE = re.compile("LESS-THAN|GREATER-THAN|ANGLE|ARROWHEAD|SYLLABICS P[AO]$")


def occurs(quote: str, passage: str) -> bool:
    """Whether the passage has these words, ignoring case, punctuation and spacing. Half a word is not one."""
    wanted, words = "".join(_words(quote)), _words(passage)
    edges = {0, *itertools.accumulate(map(len, words))}
    text = "".join(words)
    return bool(wanted) and any(
        text.startswith(wanted, start) and start + len(wanted) in edges for start in edges
    )


def _words(text: str) -> list[str]:
    # A decimal point is part of its figure: 15 is not 1.5.
    return _WORD.findall(re.sub(r"(?<=\d)\.(?=\d)", "point", unicodedata.normalize("NFKC", text).casefold()))


def mark_quotes(speech: str, passage: str) -> str:
    text = "".join(c for c in unicodedata.normalize("NFKC", speech) if unicodedata.category(c) != "Cf")
    parts, end = [], 0
    for match in _QUOTE.finditer(text):
        quote = next(group for group in match.groups() if group is not None).strip()
        parts.append(_disarmed(text[end : match.start()]))
        if occurs(quote, passage):
            parts.append(f"{VERIFIED}{_without_angles(quote)}</verified>")
        elif quote:
            parts.append(f"{UNVERIFIED}{_disarmed(quote)}</unverified>")
        end = match.end()
    return "".join([*parts, _disarmed(text[end:])])


def _without_angles(text: str) -> str:
    return "".join(" " if _ANGLE.search(unicodedata.name(c, "")) else c for c in text)


def _disarmed(text: str) -> str:
    return _CLAIM.sub("claimed", _without_angles(text))
