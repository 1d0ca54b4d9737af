"""Reading one value as text, a number, a list, a mapping or one of some options."""

import ast
import itertools
import json
import math
import re
import string
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Mapping

from beacof._data.header import fold
from beacof._data.limits import MAX_DEPTH, TOO_DEEP, BadValue, Pairs, Value, clean, listing, quote

_PLAIN = str.maketrans("−－．，％\u2009\u202f", "--.,%  ")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_TRUTH = {"yes": True, "true": True, "y": True, "no": False, "false": False, "n": False}
_PRINTED = re.compile(
    r"(\(([A-Za-z])\)|([A-Za-z])\)|([A-Z])(?:[.:] |[.．、](?![A-Z]\.)))\s*(\S.*)", re.DOTALL
)
_LETTERED = re.compile(r"(?:option\s+)?\(?([a-z])(?:\s*[.):]\s*(.*))?", re.IGNORECASE | re.DOTALL)


def as_text(value: Value) -> str:
    if isinstance(value, list | dict):
        raise BadValue(f"holds {'a list' if isinstance(value, list) else 'an object'} where text is needed")
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return "" if value is None else str(value)


def _figure(text: str) -> str:
    return text.translate(_PLAIN).removesuffix("%").strip()


def decimal_mark(text: str) -> str | None:
    """The decimal mark under which a text is a number, if there is only one."""
    figure = _figure(text)
    marks = [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(figure)]
    return marks[0] if len(marks) == 1 else None


def as_number(value: Value, column_mark: Callable[[], str | None], usual_mark: str | None) -> float:
    """A finite number. 1.234 and 1,234 need a decimal mark that their column and format agree on."""
    if isinstance(value, list | dict):
        raise BadValue("holds several values where one number is needed")
    text = as_text(value)
    figure = _figure(text)
    mark = decimal_mark(text) or "."
    if isinstance(value, str) and (doubt := _AMBIGUOUS.fullmatch(figure)):
        known = column_mark() or (usual_mark if doubt[1] == usual_mark else None)
        if known is None or usual_mark not in (None, known):
            whole, fraction = figure.split(doubt[1])
            raise BadValue(
                f"is {quote(text)}, which is ambiguous. Write {whole}{fraction} or {whole}.{fraction}0"
            )
        mark = known
    if _NUMBERS[mark].fullmatch(figure):
        number = float(re.sub(rf"[^\d{mark}eE+-]", "", figure).replace(",", "."))
        if math.isfinite(number):
            return number / 100 if text.endswith(("%", "％")) else number
    raise BadValue(f"is {quote(text)}, which is not a finite number")


def unpack(value: Value) -> Value:
    """The list or object that a cell spells in JSON or Python; any other value as it is."""
    if not isinstance(value, str) or not value.startswith(("[", "{")):
        return value
    try:
        try:
            parsed = json.loads(value, object_pairs_hook=Pairs, strict=False)
        except ValueError:
            parsed = _python_literal(value)
        return clean(parsed)
    except (RecursionError, MemoryError):
        raise BadValue(f"cannot be read: {TOO_DEEP}") from None
    except BadValue as error:
        raise BadValue(f"cannot be read: {error}") from None
    except (ValueError, SyntaxError, TypeError):
        if re.match(r"""[\[{]\s*["'“‘\[{]""", value):
            raise BadValue(
                f"starts like a list or object but is not valid JSON: {quote(value)}. "
                "Check its quotes, commas and brackets"
            ) from None
        return value  # text such as "[laughs] Hello"


def _python_literal(text: str) -> object:
    text = _with_commas(text)
    # Python would join ['a' 'b', 'c'], which lacks a comma, into the items 'ab' and 'c'.
    if any(match[1] for match in re.finditer(rf"""{_STRING}(\s*['"])?|['"].*""", text, re.DOTALL)):
        raise ValueError
    with warnings.catch_warnings(action="ignore"):
        return _from_node(ast.parse(text, mode="eval").body)


def _with_commas(text: str) -> str:
    """NumPy, and so pandas, prints a list with spaces alone between its items."""
    levels: list[list[str]] = [[]]
    for token in re.findall(rf"{_STRING}|\w*\(|[\[\]{{}}),]|[^\s\[\]{{}}(),'\"]+|\S", text, re.DOTALL):
        if token in ("[", "{") or token.endswith("("):
            levels.append([token])
        elif token in ("]", "}", ")") and len(levels) > 1:
            opening, *items = levels.pop()
            gap = "," if opening == "[" and "," not in items else " "
            levels[-1].append(opening + gap.join(items) + token)
        else:
            levels[-1].append(token)
        if len(levels) > 2 * MAX_DEPTH:
            raise RecursionError
    return " ".join(token for level in levels for token in level)


def _from_node(node: ast.expr | None) -> object:
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "array" and len(node.args) == 1:
        return _from_node(node.args[0])
    if isinstance(node, ast.List | ast.Tuple):
        return [_from_node(item) for item in node.elts]
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return Pairs((str(_from_node(key)), _from_node(item)) for key, item in pairs)
    if isinstance(node, ast.Constant | ast.UnaryOp) and (value := ast.literal_eval(node)) is not ...:
        str(value)  # raises ValueError for an integer too long to print
        return value
    raise ValueError


def as_texts(value: Value) -> list[str]:
    value = unpack(value)
    if isinstance(value, dict):
        raise BadValue("holds an object where a list is needed")
    if isinstance(value, list):
        return [as_text(item) for item in value]
    return [line.strip() for line in as_text(value).split("\n")]


def field_of_each(key: str, value: Value) -> list[str]:
    """Nothing, unless the value is a list of objects."""
    items = value if isinstance(value := unpack(value), list) else []
    objects = [{fold(name): part for name, part in one.items()} for one in items if isinstance(one, dict)]
    if objects and sum(key in one for one in objects) < len(items):
        raise BadValue(f"has an item without {quote(key)}")
    return [as_text(one[key]) for one in objects]


def as_mapping(value: Value) -> dict[str, str]:
    value = unpack(value)
    if not isinstance(value, dict):
        raise BadValue('must be an object such as {"name": "text"}')
    return {key: text for key, item in value.items() if (text := as_text(item))}


def letters() -> Iterator[str]:
    """A to Z, and then AA, AB and so on."""
    for size in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=size))


def as_options(value: Value) -> dict[str, str]:
    value = unpack(value)
    if not isinstance(value, dict):
        items = as_texts(value)
        if len(items) > 26:
            raise BadValue(f"has {len(items)} items, and the limit is 26 (A to Z)")
        listed = {letter: item for letter, item in zip(string.ascii_uppercase, items, strict=False) if item}
        printed = printed_letters(listed)
        return dict(sorted((printed[key][0] if printed else key, item) for key, item in listed.items()))
    options: dict[str, str] = {}
    for key, text in as_mapping(value).items():
        if not (match := re.fullmatch(r"\(?([A-Za-z])[.):]?", key)):
            raise BadValue(f"has the key {quote(key)}. Use the letters A, B, C… or a list")
        if (letter := match[1].upper()) in options:
            raise BadValue(f"has option {letter} twice")
        options[letter] = text
    return dict(sorted(options.items()))


def printed_letters(options: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """Where options begin with their letters, as in `(A) Glass`: by key, the letter and the text after it."""
    found = {key: match for key, text in options.items() if (match := _PRINTED.fullmatch(text))}
    printed = {key: ((one[2] or one[3] or one[4]).upper(), one[5]) for key, one in found.items()}
    marks = [letter for letter, _ in printed.values()]
    # With a dot and a space, a letter may be an initial, as in `E. coli`.
    sure = 2 * sum(not match[1].endswith(" ") for match in found.values()) > len(options)
    if len({*marks}) == len(options) and ({*marks} == {*options} or (sure and "A" in marks)):
        return printed
    if sure and {*marks} <= {*options} and len({*marks}) > 1 and marks != [*printed]:
        raise BadValue(f"has options whose letters are repeated or missing: {', '.join(marks)}")
    return {}


def _loose(text: str) -> str:
    """A label without case or spacing. Hyphens go only between letters: -1 is not 1."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub(r"[\s_\u200b]+|(?<=[^\W\d])-(?=[^\W\d])", "", text)
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def truth_of(text: str) -> bool | None:
    return _TRUTH.get(_loose(text))


def matching_texts(text: str, options: Mapping[str, str]) -> list[str]:
    """The keys of the options that a text is. Exact matches come before loose ones."""
    loose, truth = _loose(text), truth_of(text)
    tests: list[Callable[[str], bool]] = [
        lambda option: option == text,
        lambda option: _loose(option) == loose,
        lambda option: _loose(option).rstrip(".。") == loose.rstrip(".。"),
        lambda option: truth is not None and truth_of(option) is truth,
    ]
    return next(filter(None, ([key for key in options if test(options[key])] for test in tests)), [])


def as_choice(value: Value, options: Mapping[str, str]) -> str:
    """The key that a value names. Keys come before texts, and last comes a key with its text."""
    text = as_text(value)
    if text in options:
        return text
    found = [key for key in options if _loose(key) == _loose(text)] or matching_texts(text, options)
    if not found and (lettered := _LETTERED.fullmatch(text)):
        keys = (key for key in options if key.upper() == lettered[1].upper())
        found = [key for key in keys if _loose(lettered[2] or options[key]) == _loose(options[key])]
    if len(found) > 1:
        raise BadValue(f"is {quote(text)}, which fits more than one option: {listing(found)}")
    if not found:
        raise BadValue(f"is {quote(text)}, which is not among the options {listing(list(options))}")
    return found[0]
