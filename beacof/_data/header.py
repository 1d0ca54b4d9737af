"""Field names: how they match, and which columns together make a list, a mapping or the options."""

import difflib
import re
import string
import unicodedata
from collections.abc import Container, Iterable, Sequence
from functools import cached_property, lru_cache

from beacof._data.limits import MAX_FIELDS, BadValue, listing, quote

ID_FIELDS = "id|qid|case_id"
OPTION_FIELDS = "options|choices"

_IGNORED = re.compile(r"[\s_\-\u200b\ufeff]+")
_INDEX = re.compile(r"[.\[]?([0-9]{1,6})\]?")
_OPTION = re.compile(r"(?:option|choice)s?[.\[(]?([a-z])[\])]?")


def fold(name: str) -> str:
    """What is left of a name without letter case, spaces, hyphens and underscores."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1024)
def alternatives(name: str) -> tuple[str, ...]:
    return tuple(fold(part) for part in name.split("|"))


def find(name: str, keys: Container[str]) -> str | None:
    """The first of a name's alternatives that is among some folded names."""
    return next((key for key in alternatives(name) if key in keys), None)


def spell(name: str) -> str:
    return " or ".join(quote(part) for part in name.split("|"))


class Hints(tuple[str, ...]):
    """In the place of required fields: names that help to find the records, and may be missing."""

    whole: str
    """A JSON object with one of these fields is a record, not a wrapper around the lists in it."""
    headless: bool
    """Whether the table is known to have no header."""

    def __new__(cls, names: Iterable[str], whole: str, headless: bool) -> "Hints":
        hints = super().__new__(cls, names)
        hints.whole, hints.headless = whole, headless
        return hints


class Header:
    """The fields of a table or record. Rows share one, so each look-up is worked out once."""

    def __init__(self, written: Iterable[str]) -> None:
        self.names = {fold(name): name for name in written}

    @classmethod
    def checked(cls, written: Sequence[str], required: Sequence[str]) -> "Header":
        """A header in which every name stands for one field, and no required field is missing."""
        if len(written) > MAX_FIELDS:
            raise BadValue(f"there are more than the limit of {MAX_FIELDS:,} fields")
        seen: dict[str, str] = {}
        for name in written:
            if (key := fold(name)) in seen:
                also = "" if seen[key] == name else f" (also as {quote(seen[key])})"
                raise BadValue(f"the field {quote(name)} appears twice{also}; rename or remove one")
            seen[key] = name
        header = cls(written)
        if not isinstance(required, Hints) and (missing := header.missing(required)):
            close = header.nearest(missing[0], required)
            found = listing(written) or "none"
            hint = f"The nearest is {quote(close)}" if close else f"Fields found: {found}"
            raise BadValue(f"there is no field {spell(missing[0])}. {hint}")
        return header

    @lru_cache(maxsize=1024)  # noqa: B019
    def numbered(self, key: str) -> list[str]:
        """The fields key.0, key_1 or key[2], in the order of their numbers."""
        matches = (_INDEX.fullmatch(field, len(key)) for field in self.names if field.startswith(key))
        return [field for _, field in sorted((int(match[1]), match.string) for match in matches if match)]

    @lru_cache(maxsize=1024)  # noqa: B019
    def dotted(self, key: str) -> dict[str, str]:
        """The fields key.NAME, by NAME as it was written."""
        return {
            name.split(".", key.count(".") + 1)[-1].strip(): field
            for field, name in self.names.items()
            if field.startswith(key + ".")
        }

    @cached_property
    def options(self) -> dict[str, str]:
        """The fields that hold one option each, by upper-case letter."""
        fields = [field for field in self.names if field not in alternatives(OPTION_FIELDS)]
        if named := {match[1].upper(): field for field in fields if (match := _OPTION.fullmatch(field))}:
            return dict(sorted(named.items()))
        for stem in ("options", "option", "choices", "choice"):
            if 0 < len(numbered := self.numbered(stem)) <= 26:
                return dict(zip(string.ascii_uppercase, numbered, strict=False))
        lettered: dict[str, str] = {}
        if "a" in self.names and "b" in self.names:
            for letter in string.ascii_lowercase:
                if letter in self.names:
                    lettered[letter.upper()] = letter
                elif letter >= "h":  # after a gap, a column such as N or Q is something else
                    break
        return lettered

    def parts(self, key: str) -> list[str]:
        """Every field that holds all or part of the value of a key."""
        found = [key] if key in self.names else []
        found += [*self.numbered(key), *self.dotted(key).values()]
        return [*found, *self.options.values()] if key in alternatives(OPTION_FIELDS) else found

    def missing(self, required: Sequence[str]) -> list[str]:
        return [name for name in required if not any(self.parts(key) for key in alternatives(name))]

    def nearest(self, name: str, taken: Sequence[str] = ()) -> str | None:
        """The written name most like one that is not there, leaving out those that mean something else."""
        used = {key for other in taken for key in alternatives(other)}
        free = [field for field in self.names if field not in used and len(field) < 100]
        for key in alternatives(name):
            if close := difflib.get_close_matches(key, free, n=1, cutoff=0.6):
                return self.names[close[0]]
        return None
