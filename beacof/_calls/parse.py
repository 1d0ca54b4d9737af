"""Finding the structured value in a reply."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from beacof._calls.fields import Field, is_answer
from beacof._calls.prose import require_no_retraction, stated
from beacof._calls.text import Unreadable, visible
from beacof._data.open_answers import EMOJI

_FULL_WIDTH = str.maketrans("｛｝：，［］“”", '{}:,[]""')
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]', re.DOTALL)
_LABEL_START = r"(?:^|(?<=[.!?] ))[*#\- ]{0,6}(?:final |the |my )?"
_OBJECT_START = re.compile(r"""[{｛]\s*(?:["'“]|\w+\s*[:：])""")
_LENIENT_LIMIT = 8000  # characters; the JSON5 parser is slow


def read_fields(reply: str | None, form: Field, cut: bool = False) -> dict[str, Any]:
    """Read a reply as the group `form`. `cut` says that it ended at the token limit."""
    if isinstance(whole := _json(reply or ""), dict):
        return _unwrapped(whole, form)
    text = visible(reply)
    objects = _objects(text) or _objects(text.translate(_FULL_WIDTH))
    if not objects:
        if cut:
            raise Unreadable("it was cut off before its end; be briefer")
        objects = [_labelled_lines(text, form)]
    readings, problem = [], None
    for found in objects:
        try:
            readings.append(_unwrapped(found, form))
        except Unreadable as error:
            problem = error
    if problem and not readings:
        raise problem
    if any(reading != readings[0] for reading in readings):
        raise Unreadable("it gave several different answers")
    after = text.rpartition("}")[2] if looks_like_json(text) and "}" in text else ""
    for name, field in form.parts.items() if after.strip() else ():
        if is_answer(field) and name in readings[0]:
            require_no_retraction(after, readings[0][name], field)
    return readings[0]


def final_object(reply: str, cut: bool) -> str:
    """The JSON object that a reply ends with. Any other may be a draft within its reasoning."""
    text = visible(reply)
    if isinstance(_json(text), dict):
        return text
    if cut:
        raise Unreadable("it was cut off before its end; be briefer")
    for whole in (text, text.translate(_FULL_WIDTH)):
        for span in list(_braced(whole))[-1:]:
            if whole.endswith(span) and isinstance(_lenient(span), dict):
                return span
    raise Unreadable("it must be one JSON object, with nothing after it")


def looks_like_json(text: str) -> bool:
    """Not every brace opens an object: answers come in `\\boxed{B}` too."""
    return bool(_OBJECT_START.search(text))


def _unwrapped(found: dict[str, Any], form: Field) -> dict[str, Any]:
    try:
        return dict(form.read(found))
    except Unreadable:
        if len(found) == 1 and isinstance(inner := next(iter(found.values())), dict):
            with contextlib.suppress(Unreadable):
                return dict(form.read(inner))
        raise


def _objects(text: str) -> list[dict[str, Any]]:
    """Empty braces, as in `\\boxed{}`, are none."""
    return [value for span in _braced(text) if isinstance(value := _lenient(span), dict) and value]


def _braced(text: str) -> Iterator[str]:
    """The outermost spans whose braces close."""
    start = text.find("{")
    while start >= 0:
        depth = 0
        for token in _TOKEN.finditer(text, start):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                yield text[start : token.end()]
                start = text.find("{", token.end())
                break
        else:
            return


def _unambiguous(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:
            raise Unreadable("it gave several different answers")
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_unambiguous)


def _json(text: str) -> Any:
    """JSON, in which strings may hold raw line breaks."""
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def _lenient(span: str) -> Any:
    """JSON, or JSON5 (comments, single quotes, trailing commas). Nothing is repaired."""
    if (value := _json(span)) is not None:
        return value
    if len(span) <= _LENIENT_LIMIT:
        import json5

        with contextlib.suppress(ValueError, RecursionError):
            return json5.loads(span, object_pairs_hook=_unambiguous)
    return None


def _labelled_lines(text: str, form: Field) -> dict[str, Any]:
    """Read "Answer: B" lines; where one closed value was asked for, a bare reply is that value."""
    found: dict[str, Any] = {}
    for name, field in form.parts.items():
        if is_answer(field):
            found |= {name: key} if (key := stated(text, name, field)) else {}
            continue
        label = rf"{_LABEL_START}{re.escape(name)}\*{{0,2}}(?:[:：]| is:?)(.+)"
        values = {value.strip(" *") for value in re.findall(label, text, re.IGNORECASE | re.MULTILINE)}
        if len(values) > 1:
            raise Unreadable("it gave several different answers")
        if values:
            found[name] = _bare(values.pop(), field)
    if found:
        return found
    if len(form.parts) == 1 and not text.startswith("{"):
        return {name: _bare(text, field) for name, field in form.parts.items()}
    raise Unreadable("it must be one JSON object")


def _bare(text: str, field: Field) -> Any:
    if field.schema["type"] != "array":
        return (is_answer(field) and EMOJI.sub("", text).strip()) or text
    # Commas may part the items or belong to one, so only a written list will do.
    if not isinstance(items := _lenient(text), list):
        raise Unreadable("it must be one JSON object")
    return items
