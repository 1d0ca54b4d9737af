"""The `--config` file."""

import tomllib
from pathlib import Path
from typing import Any

from beacof._data import read_text
from beacof._errors import InputError
from beacof._runs.values import by_key

_BACKSLASH = "Put a path with backslashes in 'single quotes'."
_HINTS = {
    "Invalid value": "Text needs straight quotes around it; true and false are in lower case.",
    "Unescaped": _BACKSLASH,
    "hex value": _BACKSLASH,
    "table declaration": 'A model\'s name needs quotes, as in [models."openai/NAME"].',
    "overwrite": "A setting is given twice.",
    "Expected newline": "A number takes a decimal point, and a list takes [brackets].",
}


def read_config(path: Path) -> dict[str, Any]:
    """Its settings, flat. A `[set]` table may group some; a data file is looked for beside it first."""
    try:
        options = by_key(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        hint = next((hint for sign, hint in _HINTS.items() if sign in str(error)), "")
        raise InputError(f"{path} is not valid TOML: {error}. {hint}".strip()) from None
    except (RecursionError, ValueError) as error:
        cause = (
            error
            if isinstance(error, InputError)
            else f"{path} is nested too deeply or has too long a number."
        )
        raise InputError(str(cause)) from None
    if isinstance(options.get("set"), dict):
        grouped = by_key(options.pop("set"))
        for key in sorted(grouped.keys() & options.keys()):
            raise InputError(f"{path} gives {key} twice: at the top and under [set].")
        options |= grouped
    if isinstance(data := options.get("data"), str) and (path.parent / data).is_file():
        options["data"] = str(path.parent / data)
    return options
