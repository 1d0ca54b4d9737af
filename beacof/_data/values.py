"""Reading one value as text, a number, a list, a mapping or one of some options."""

import ast
import json
import math
import re
import string
import unicodedata
import warnings
from collections.abc import Callable, Mapping

from beacof._data.limits import TOO_DEEP, BadValue, Pairs, Value, clean, listing, quote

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
    """A finite number. 1.234 and 1,234 are read only if their column or format shows the decimal mark."""
    if isinstance(value, list | dict):
        raise BadValue("holds several values where one number is needed")
    text = as_text(value)
    figure = _figure(text)
    mark = decimal_mark(text) or "."
    if isinstance(value, str) and (doubt := _AMBIGUOUS.fullmatch(figure)):
        known = column_mark() or (usual_mark if doubt[1] == usual_mark else None)
        if known is None:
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
    # Python would join ['a' 'b'], as NumPy prints it, into the one item 'ab'.
    if any(match[1] for match in re.finditer(rf"""{_STRING}(\s*['"])?|['"].*""", text, re.DOTALL)):
        raise ValueError
    with warnings.catch_warnings(action="ignore"):
        return _from_node(ast.parse(text, mode="eval").body)


def _from_node(node: ast.expr | None) -> object:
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


def as_mapping(value: Value) -> dict[str, str]:
    value = unpack(value)
    if not isinstance(value, dict):
        raise BadValue('must be an object such as {"name": "text"}')
    return {key: text for key, item in value.items() if (text := as_text(item))}


def as_options(value: Value) -> dict[str, str]:
    value = unpack(value)
    if not isinstance(value, dict):
        items = as_texts(value)
        if len(items) > 26:
            raise BadValue(f"has {len(items)} items, and the limit is 26 (A to Z)")
        return {letter: item for letter, item in zip(string.ascii_uppercase, items, strict=False) if item}
    options: dict[str, str] = {}
    for key, text in as_mapping(value).items():
        if not (match := re.fullmatch(r"\(?([A-Za-z])[.):]?", key)):
            raise BadValue(f"has the key {quote(key)}. Use the letters A, B, C… or a list")
        if (letter := match[1].upper()) in options:
            raise BadValue(f"has option {letter} twice")
        options[letter] = text
    return dict(sorted(options.items()))


def _loose(text: str) -> str:
    """A label without case or spacing. Hyphens go only between letters: -1 is not 1."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub(r"[\s_\u200b]+|(?<=[^\W\d])-(?=[^\W\d])", "", text)
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def as_choice(value: Value, options: Mapping[str, str]) -> str:
    """The key that a value names. Keys come before texts, and exact matches before loose ones."""
    text = as_text(value)
    if text in options:
        return text
    loose = _loose(text)
    truth = _TRUTH.get(loose)
    lettered = _LETTERED.fullmatch(text)
    tests: list[Callable[[str, str], bool]] = [
        lambda key, _: _loose(key) == loose,
        lambda _, option: option == text,
        lambda _, option: _loose(option) == loose,
        lambda _, option: _loose(option).rstrip(".。") == loose.rstrip(".。"),
        lambda _, option: truth is not None and _TRUTH.get(_loose(option)) is truth,
        lambda key, option: (
            lettered is not None
            and lettered[1].upper() == key.upper()
            and _loose(lettered[2] or option) == _loose(option)
        ),
    ]
    for test in tests:
        found = [key for key, option in options.items() if test(key, option)]
        if len(found) == 1:
            return found[0]
        if found:
            raise BadValue(f"is {quote(text)}, which fits more than one option: {listing(found)}")
    raise BadValue(f"is {quote(text)}, which is not among the options {listing(list(options))}")
