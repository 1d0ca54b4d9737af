"""The values that a model can be asked for: each with its JSON schema and its reader."""

import contextlib
import functools
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from beacof._calls.text import Unreadable
from beacof._data.open_answers import LONGEST, OpenAnswer, normal
from beacof._json import encodable

_NOUNS = {"cooperation": "cooperate", "coopetition": "coopete", "competition": "compete"}
_NUMBER = re.compile(r"([-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?)\s?(%?)")
_LABELLED = re.compile(r"(?:option )?\(?(\w+)(?:[).:]| -| \()\s*(.*)", re.DOTALL)
_DECORATION = " \t\n*$`'\"“”"
_GOES_ON = re.compile(r" (?:because|since) |\w{4}[.!?] [A-Z]|\n")


@functools.lru_cache(maxsize=4096)
def _plain_key(key: str) -> str:
    """A key as it is compared: without case, spaces or punctuation."""
    plain = re.sub(r"[\W_]", "", key.casefold())
    return _NOUNS.get(plain, plain)


def _plain(text: str) -> str:
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return " ".join(words).lstrip(_DECORATION).rstrip(_DECORATION + ".")


@attrs.frozen(eq=False)
class Field:
    """One value in a structured reply. Make one with `choice`, `number`, `text`, `several` or `group`."""

    schema: Mapping[str, Any]
    # Internal: how a value is read, how it is shown to the model, and a group's fields.
    read: Callable[[Any], Any]
    hint: str
    parts: Mapping[str, "Field"] = attrs.field(factory=dict)
    is_open_answer: bool = False

    @staticmethod
    def choice(options: Sequence[str] | Mapping[str, str]) -> "Field":
        """One of `options`. With a mapping the model may name a key or its text; the key is returned."""
        texts = dict(options) if isinstance(options, Mapping) else {option: option for option in options}
        if not texts or isinstance(options, str):
            raise ValueError("Field.choice needs a list or a mapping of options.")
        hint = " | ".join(f'"{key}"' for key in texts)
        return Field({"type": "string", "enum": list(texts)}, functools.partial(_read_choice, texts), hint)

    @staticmethod
    def number(low: float, high: float, *, integer: bool = False) -> "Field":
        """A number from `low` to `high`."""
        if not low <= high:
            raise ValueError(f"Field.number needs low <= high; got {low} and {high}.")
        kind = "integer" if integer else "number"
        read = functools.partial(_read_number, low, high, integer)
        return Field({"type": kind, "minimum": low, "maximum": high}, read, f"<{kind} {low} to {high}>")

    @staticmethod
    def text(description: str = "text", longest: int | None = None) -> "Field":
        """Free text that is not empty; `longest` bounds the characters of a model that follows schemas."""
        schema = {"type": "string"} | ({"minLength": 1, "maxLength": longest} if longest else {})
        return Field(schema, _read_text, f"<{description}>")

    @staticmethod
    def several(of: "Field | Sequence[str]", most: int = 20) -> "Field":
        """A list of distinct options, or values of a field; `most` bounds a model that follows schemas."""
        item = of if isinstance(of, Field) else Field.choice(of)

        def read(value: Any) -> list[Any]:
            items = [item.read(one) for one in (value if isinstance(value, list) else [value])]
            return [one for index, one in enumerate(items) if one not in items[:index]]

        return Field({"type": "array", "items": item.schema, "maxItems": most}, read, f"[{item.hint}, ...]")

    @staticmethod
    def group(fields: Mapping[str, "Field"]) -> "Field":
        """An object with all of these fields."""
        if not fields or not all(isinstance(field, Field) for field in fields.values()):
            raise ValueError("Expected names with Field values, such as {'price': Field.number(0, 100)}.")
        schema = {
            "type": "object",
            "properties": {str(name): field.schema for name, field in fields.items()},
            "required": [str(name) for name in fields],
            "additionalProperties": False,
        }
        hint = ", ".join(f'"{name}": {field.hint}' for name, field in fields.items())
        return Field(schema, functools.partial(_read_group, fields), f"{{{hint}}}", fields)


def distribution(labels: Sequence[str]) -> Field:
    """Probabilities over `labels`, scaled to sum to one."""
    shares = Field.group(dict.fromkeys(labels, Field.number(0, 1)))

    def read(value: Any) -> dict[str, float]:
        weights = shares.read(value)
        if not (total := sum(weights.values())):
            raise Unreadable("the probabilities were all zero, and must sum to 1")
        return {label: weight / total for label, weight in weights.items()}

    return Field(shares.schema, read, shares.hint, shares.parts)


def open_answer(kind: OpenAnswer) -> Field:
    """A short answer, which is read in its normal form."""
    wanted = "one number" if kind == "number" else "the answer alone, in a few words"

    def read(value: Any) -> str:
        text = _read_text(str(value) if type(value) in (int, float) else value)
        if len(text) > LONGEST or _GOES_ON.search(text) or not (answer := normal(text, kind)):
            raise Unreadable(f"it must be {wanted}")
        return answer

    return Field(
        {"type": "string", "minLength": 1, "maxLength": LONGEST}, read, f'"<{wanted}>"', is_open_answer=True
    )


def is_answer(field: Field) -> bool:
    """Whether its value can be found in a reply's own words."""
    return "enum" in field.schema or field.is_open_answer


def lenient(fields: Mapping[str, Field], spare: Mapping[str, Field], omissible: str = "") -> Field:
    """A group that asks for `fields`. Those in `spare` are taken only if they can be read, asked for or not.

    The one that is `omissible` may be left out, but must be readable if it is not.
    """
    needed = {name: field for name, field in fields.items() if name not in spare}

    def read(value: Any) -> dict[str, Any]:
        given = omissible and isinstance(value, dict) and omissible in map(_plain_key, value)
        values = _read_group(
            {name: field for name, field in needed.items() if given or name != omissible}, value
        )
        if len(value) > len(values):
            with contextlib.suppress(Unreadable):
                values |= _read_group(spare, value)
        return values

    return attrs.evolve(Field.group(fields), read=read, parts=needed)


def _read_choice(options: Mapping[str, str], value: Any) -> str:
    if isinstance(value, str) and value in options:
        return value
    if isinstance(value, str) or (isinstance(value, int) and abs(value) < 2**63):
        said = _plain(str(value))
        keys = {_plain(key): key for key in options}
        texts = {key: _plain(text) for key, text in options.items()}
        for bare in (
            said,
            said.removeprefix("option ").strip("()[]" + _DECORATION),
            _plain_key(said) if _plain_key(said[:40]) in _NOUNS.values() else None,
        ):
            if bare in keys:
                return keys[bare]
        if len(named := [key for key in options if texts[key] == said]) == 1:
            return named[0]
        labelled = _LABELLED.fullmatch(said.replace("*", ""))
        if labelled and (key := keys.get(labelled[1])) and texts[key] in (labelled[2], labelled[2][:-1]):
            return key
    raise Unreadable(f"it must be exactly one of {', '.join(options)}")


def _read_number(low: float, high: float, integer: bool, value: Any) -> float:
    if isinstance(value, str) and (match := _NUMBER.fullmatch(value.strip(_DECORATION).removesuffix("."))):
        percent = bool(match[2])
        if any(map(str.isdigit, match[1])) and (not percent or high in (1, 100)):
            value = float(match[1].replace(",", "")) / (100 if percent and high == 1 else 1)
    if type(value) not in (int, float) or not low <= value <= high or not math.isfinite(value):
        raise Unreadable(f"it must be a number from {low} to {high}")
    if integer and value != int(value):
        raise Unreadable("it must be a whole number")
    return int(value) if integer else float(value)


def _read_text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Unreadable("it must be text")
    return encodable(value.strip())


def _read_group(fields: Mapping[str, Field], value: Any) -> dict[str, Any]:
    if isinstance(value, list) and [*fields] == [str(number + 1) for number in range(len(fields))]:
        if len(value) != len(fields):
            raise Unreadable(f"it must have {len(fields)} entries, by their numbers")
        value = dict(zip(fields, value, strict=True))
    if not isinstance(value, dict):
        raise Unreadable("it must be a JSON object")
    values = {}
    for name, field in fields.items():
        keys = [name] if name in value else [key for key in value if _plain_key(key) == _plain_key(name)]
        if len(keys) != 1:
            raise Unreadable(f'it must give "{name}" once')
        try:
            values[name] = field.read(value[keys[0]])
        except Unreadable as error:
            raise Unreadable(f'for "{name}", {error}') from None
    return values
