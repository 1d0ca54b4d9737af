"""The manual's pages, and the blocks of code in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def blocks(*languages):
    """Each block's code and the output shown under it, by its page and its number there."""
    return {
        f"{page.stem}-{number}": (code, shown)
        for page in PAGES
        for number, (language, code, shown) in enumerate(_BLOCK.findall(page.read_text("utf-8")))
        if language in languages
    }
