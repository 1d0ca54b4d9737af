import io
from collections.abc import Callable
from pathlib import Path

import openpyxl
import pytest


@pytest.fixture
def save(tmp_path: Path) -> Callable[..., Path]:
    """Write text, bytes or a workbook (given as rows by sheet title) to a file."""

    def write(content: str | bytes | dict[str, list[list[object]]], name: str = "cases.csv") -> Path:
        if isinstance(content, dict):
            book = openpyxl.Workbook()
            book.remove(book.active)
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(buffer := io.BytesIO())
            content = buffer.getvalue()
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
