"""Answers that are not chosen from options, brought to one form so that they can be counted and compared.

Two answers are the same exactly when their normal forms are, so votes and scores need nothing but `==`.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Literal

from beacof._data.numerals import exact, without_unit

OpenAnswer = Literal["number", "text"]
BOXED = re.compile(r"\\boxed\{(?!\s*\})((?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*)\}")
EMOJI = re.compile("(?![♠-♯✕-✘❌❎])[\u2600-\u27bf\u2b50\ufe0f\u200d\U0001f300-\U0001faff]")
"""Ornaments. Crosses, suits and accidentals mean something."""
LONGEST = 120

_LATEX = {
    r"\\(?:text|textbf|mathrm|mathbf|mbox) ?\{([^{}]*)\}": r"\1",
    r"\\[dt]frac": r"\\frac",
    r"\\frac ?(\d) ?(\d)": r"\\frac{\1}{\2}",
    r"(?<!\\)(?:\\(?:left|right)(?![a-zA-Z])|\\[!,;()\[\]])": "",
    r"(?<!\\)\\ |~(?<=\d~)": " ",
    r"\\([$%])": r"\1",
    r"\{,\}": ",",
    r"\^ ?(?:\\circ|\{\\circ\})|\\degree": "°",
    r"(?<=\d)(?=[¼-¾⅐-⅞])": " ",
    r"(?<=[\w)])([⁰¹²³⁴-⁹⁻]+)": r"^{\1}",
}
_FRACTION = re.compile(r"(\d?) ?\\frac ?\{(-?\d+)\}\{(\d+)\}")
_ROUGHLY = re.compile(
    r"(?:(?:the (?:final )?(?:answer|result|total) is|answer:|it is|it's) )?"
    r"(?:about |around |approximately |roughly |exactly |usd |eur |rs\.? ?|[≈~=] ?)?"
)
_VARIABLE = re.compile(r"(?:[a-z]|\\[a-z]+) ?= ?")
_MILLIONS = re.compile(r"\d ?M\b|[$€£¥][\d.,]+ ?m\b")
_NAME = re.compile(r"\d [A-Z][a-z]{2}|\d[a-z]$")
_ARTICLE = re.compile(
    r"^(?:(?:the|an|a(?! (?:positive|negative|plus|minus|major|minor|flat|sharp)$| (?:and|or) )) (?=\w))+"
)

_FUNCTIONS = "sqrt|ln|log|exp|sin|cos|tan|cot|sec|csc|arcsin|arccos|arctan"
_TO_LATEX: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\*\*": "^",
    r"[*×·]": r"\\cdot ",
    "÷": "/",
    "π": r"\\pi ",
    "√": r"\\sqrt",
    rf"(?<![\\a-z])({_FUNCTIONS}|pi)(?![a-z])": r"\\\1",
    r"(\\sqrt|\^) ?(?:\(([^()]*)\)|(-?\d+(?:\.\d+)?))": r"\1{\2\3}",
    r"(?<=log)_(\d+)": r"_{\1}",
    # The parser takes x(2) for a function, and 3(2) for a mixed number.
    r"(?<![\\a-z])([a-ei-z]) ?\(": r"\1\\cdot (",
    rf"(\\(?:{_FUNCTIONS})[_^]\{{\d+\}}|\\frac ?\d|(\d(?= ?[({{])|[)}}!](?= ?(?:[(\d.]|\\frac))))": (
        lambda found: found[0] + r"\cdot " * bool(found[2])
    ),
}
_EXPRESSION = re.compile(
    rf"(?:\\(?:{_FUNCTIONS}|frac|cdot|times|div|pi|alpha|beta|theta)(?![a-z])|[a-z]{{1,2}}(?![a-z])|"
    r"\\binom\{\d{1,3}\}\{\d{1,3}\}|\d*\.\d+|[-+/^!(){}\d ]|(?<=[a-z])_|(?<=sqrt)\[\d\])++"
)
_OPERATOR = re.compile(r"[-+/^\\]|\d!")
# Ranges, scores, dates and telephone numbers are not worked out.
_NO_SUM = re.compile(r"[\d() ]+(?: ?- ?[\d ]+)+|\+[-\d() ]+|\d+/\d+/\d+|n/a|.*(?:\de[-+]?\d|!!).*")
_UNCLEAR = re.compile(r"\d +\.?\d|\.\d+\.|\^(?:\{[^{}]*\}|\w) ?\^")
_BETWEEN = re.compile(r"([,;=<>≤≥&]+|\\\\|\\(?:[lg]eq?|cup|in|[{}]|(?:begin|end)\{[a-z]+\})(?![a-z]{2}))")
_SYMBOLS = str.maketrans(
    {"∞": r"\infty ", "≤": r"\le ", "≥": r"\ge ", "∪": r"\cup ", "∈": r"\in ", "±": r"\pm "}
)
_DEEPEST = 4  # brackets; the parser's time grows fast with their depth


def normal(text: str, kind: OpenAnswer) -> str | None:
    """None if it is no answer of that kind. A number may have a unit, and may be a constant such as `2^5`."""
    plain = _plain(text)
    if len(plain) > LONGEST:
        return _tidy(plain) if kind == "text" else None
    if kind == "text":
        glossed = plain.endswith(")") and _number(_bare(plain))  # as in 9 (pears)
        return glossed or _constant(plain) or _formula(plain) or None
    if _MILLIONS.search(text):
        return None
    return _constant(_bare(_ROUGHLY.sub("", plain, count=1)))


def kind_of(gold: str) -> OpenAnswer:
    """What a question with this gold asks for. `18 eggs` is a number, and `12 Angry Men` and `2m` are not."""
    if len(plain := _plain(gold)) > LONGEST or _MILLIONS.search(gold) or _NAME.search(gold):
        return "text"
    return "number" if _number(_VARIABLE.sub("", _bare(plain), count=1)) else "text"


def _plain(text: str) -> str:
    text = boxes[-1] if (boxes := BOXED.findall(text)) else text
    text = bare if (bare := EMOJI.sub("", text)).strip() else text
    for pattern, plain in _LATEX.items():
        text = re.sub(pattern, plain, text)
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("−–⁄’", "--/'"))
    return " ".join(text.casefold().split()).lstrip(" *$`'\"“”").rstrip(" *$`'\"“”.。")


def _bare(plain: str) -> str:
    return without_unit(plain) or plain


def _tidy(plain: str) -> str:
    if re.search(r"[\\^=+(]|\d, ?-?\d", plain):
        return re.sub(r" (?=\W)|(?<=\W) ", "", plain)
    return plain


def _number(plain: str) -> str | None:
    """Needs no SymPy."""
    number = exact(_FRACTION.sub(lambda part: f"{part[1]} {part[2]}/{part[3]}".lstrip(), plain))
    return number if number and len(number) <= LONGEST else None


def _constant(plain: str) -> str | None:
    if named := _VARIABLE.match(plain):
        plain = plain[named.end() :]
    if number := _number(plain):
        return number
    value, constant = _expression(plain) or ("", False)
    return value if constant else None


def _expression(plain: str) -> tuple[str, bool] | None:
    """Only what is arithmetic from end to end reaches the parser, which would skip the rest."""
    if _NO_SUM.fullmatch(plain):
        return None
    for pattern, latex in _TO_LATEX.items():
        plain = re.sub(pattern, latex, plain)
    if not _EXPRESSION.fullmatch(plain) or not _OPERATOR.search(plain):
        return None
    if _UNCLEAR.search(plain) or not _is_shallow(plain):
        return None
    from beacof._data.formulas import worked_out

    # As fractions, decimals stay exact.
    plain = re.sub(
        r"(\d*)\.(\d+)", lambda part: f"({int(part[1] + part[2])}/{10 ** len(part[2])})", plain.strip()
    )
    if not (found := worked_out(plain)):
        return None
    value = exact(found[0]) or re.sub(r"(\\[a-z]+ (?=[a-z]))| ", r"\1", _plain(found[0]))
    return (value, found[1]) if len(value) <= LONGEST else None


def _is_shallow(latex: str) -> bool:
    brackets = re.sub(r"[^(){}]", "", latex)
    for _ in range(_DEEPEST):
        brackets = re.sub(r"(?:\(\)|\{\})+", "", brackets)
    return not brackets


def _formula(plain: str) -> str:
    """Each expression in a list, a tuple, an interval, an equation or a matrix, in its place."""
    plain = " ".join(_ARTICLE.sub("", plain).translate(_SYMBOLS).split())
    plain = re.sub(r"^\{([^{}]*,[^{}]*)\}$", r"\\{\1\\}", plain)  # a set
    parts = _BETWEEN.split(re.sub(r"\\([lg])eq\b", r"\\\1e", plain))
    # In 1,000-2,000 the commas part nothing.
    if re.search(r"\d,0\d|\d,\d{3}\b", plain) and ", " not in plain:
        return _tidy(plain)
    parts[::2] = map(_part, parts[::2])
    joined = _tidy("".join(parts))
    return joined.replace(",", ", ") if exact(joined) else joined  # 1, 200 is not 1,200


def _part(text: str) -> str:
    """The brackets that open and close a tuple or an interval stay."""
    core = text.strip()
    excess = sum(map(core.count, "([")) - sum(map(core.count, ")]"))
    core = re.sub(rf"^[(\[ ]{{,{excess}}}" if excess >= 0 else rf"[)\] ]{{,{-excess}}}$", "", core).strip()
    value = (exact(core) if re.fullmatch(r"-?\d*[./]\d+", core) else None) or (_expression(core) or [core])[0]
    return text.replace(core, value, 1)
