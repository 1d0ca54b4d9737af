"""The `--config` file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from beacof._data.decoding import read_text
from beacof._errors import InputError
from beacof._plan.values import by_key

# Text pasted from a web page has no-break spaces. Those inside values are left alone.
_ASSIGNMENT = re.compile(r"^[ \t\xa0]*[\w-]+[ \t\xa0]*=[ \t\xa0]*", re.MULTILINE)
_BACKSLASH = "Put a path with backslashes in 'single quotes'."
_HINTS = {
    "Invalid value": "Text needs straight quotes around it; true and false are in lower case.",
    "Invalid statement": "Each line is name = value, a [table] or a # comment.",
    "Unescaped": _BACKSLASH,
    "hex value": _BACKSLASH,
    "table declaration": 'A model\'s name needs quotes, as in [models."openai/NAME"].',
    "overwrite": "A setting is given twice.",
    "Expected newline": "A number takes a decimal point, and a list takes [brackets].",
}


def read_config(path: Path) -> dict[str, Any]:
    """Its settings, flat. A `[set]` table may group some; a data file is looked for beside it first."""
    if not (text := read_text(path)).strip():
        raise InputError(f"{path} is empty. Put settings in it, or leave out --config.")
    try:
        parsed = tomllib.loads(_ASSIGNMENT.sub(lambda gap: gap[0].replace("\xa0", " "), text))
    except tomllib.TOMLDecodeError as error:
        hint = next((hint for sign, hint in _HINTS.items() if sign in str(error)), "")
        raise InputError(f"{path} is not valid TOML: {error}. {hint}".strip()) from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} is nested too deeply or has too long a number.") from None
    options = by_key(parsed)
    if isinstance(options.get("set"), dict):
        grouped = by_key(options.pop("set"))
        for key in sorted(grouped.keys() & options.keys()):
            raise InputError(f"{path} gives {key} twice: at the top and under [set].")
        options |= grouped
    for key in ("data", "answers"):
        if isinstance(name := options.get(key), str) and (path.parent / name).is_file():
            options[key] = str(path.parent / name)
    return options
