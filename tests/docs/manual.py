"""The manual's pages, and the blocks of code in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def blocks_of(page):
    """Each block's language, its code and the output shown under it."""
    return _BLOCK.findall(page.read_text("utf-8"))


def blocks(*languages):
    """Those that stand alone, by page and number. The tutorial's build on one another."""
    return {
        f"{page.parent.name}-{page.stem}-{number}": (code, shown)
        for page in PAGES
        for number, (language, code, shown) in enumerate(blocks_of(page) if page != TUTORIAL else ())
        if language in languages
    }
