"""Reading users' files: bytes → text → records → rows. See docs/input-files.md."""

from beacof._data.decoding import read_text
from beacof._data.loader import read_rows
from beacof._data.row import Row

__all__ = ["Row", "read_rows", "read_text"]
