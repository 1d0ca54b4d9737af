"""Reading users' files: bytes → text → raw rows → rows. See docs/input-files.md."""

from beacof._data.decoding import read_text
from beacof._data.loader import read_rows, stream_columns
from beacof._data.row import Row

__all__ = ["Row", "read_rows", "read_text", "stream_columns"]
