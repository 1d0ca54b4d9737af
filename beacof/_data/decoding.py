"""From a path to text. chardet chooses the encoding, among those in docs/reference/input-files.md."""

import codecs
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from beacof._data.limits import MAX_FILE_BYTES, located, printable, quote
from beacof._errors import InputError

_ENCODINGS = {
    **dict.fromkeys(("ascii", "utf-8", "utf-8-sig"), "UTF-8"),
    **dict.fromkeys(("utf-16", "utf-16-le", "utf-16-be"), "UTF-16"),
    "utf-32": "UTF-32",
    "cp1252": "Windows-1252",
    "gb18030": "GB18030",
}
_BLOCK_BYTES = 2**20
_RESAVE = "Save the file as UTF-8."


def read_text(path: Path) -> str:
    """The text of a file, with every line ending as "\\n"."""
    return "".join(decode([read_bytes(path)], printable(path)))


def read_bytes(path: Path) -> bytes:
    if len(data := next(read_blocks(path, MAX_FILE_BYTES + 1), b"")) > MAX_FILE_BYTES:
        raise InputError(f"{printable(path)}: the file is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
    return data


def read_blocks(path: Path, size: int = _BLOCK_BYTES) -> Iterator[bytes]:
    """A file in blocks that split no character: each ends on a multiple of 4, after a byte below "0"."""
    name = printable(path)
    try:
        if path.is_dir():
            raise IsADirectoryError
        with path.open("rb") as file:
            while block := bytearray(file.read(size)):
                while block[-1] >= ord("0") and len(block) <= MAX_FILE_BYTES and (more := file.read(4)):
                    block += more
                yield bytes(block)
    except FileNotFoundError:
        raise InputError(f"{name}: there is no such file.") from None
    except IsADirectoryError:
        raise InputError(f"{name}: this is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{name}: the file cannot be read ({cause.lower()}).") from None


def decode(blocks: Iterable[bytes], file: str) -> Iterator[str]:
    """A file's text in pieces of whole lines, each line ending as "\\n"."""
    line = 1
    try:
        for piece in _whole_lines(_texts(iter(blocks), file)):
            piece = piece.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
            if "\0" in piece:
                line += piece.count("\n", 0, piece.index("\0"))
                raise located(file, f"line {line}", "there is a NUL, so the file is binary or damaged")
            line += piece.count("\n")
            # Files that were joined keep their byte-order marks; DOS tools end a file with Ctrl-Z.
            yield piece.replace("\n\ufeff", "\n").lstrip("\ufeff").removesuffix("\x1a")
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise located(file, f"line {line}", f"the encoding changes here, or is damaged. {_RESAVE}") from None


def _whole_lines(texts: Iterable[str]) -> Iterator[str]:
    rest = ""
    for text in texts:
        rest += text
        end = max(map(rest.rstrip("\r").rfind, "\r\n")) + 1  # a last "\r" may be half of a line ending
        yield rest[:end]
        rest = rest[end:]
    yield rest


def _texts(blocks: Iterator[bytes], file: str) -> Iterator[str]:
    for block in blocks:
        if (encoding := _encoding(block, file)) == "ascii":  # a later block may show more
            yield block.decode(encoding)
        else:
            yield from codecs.iterdecode(itertools.chain([block], blocks), encoding)


def _encoding(data: bytes, file: str) -> str:
    import chardet

    encoding = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{file}: this is not text in UTF-8, UTF-16, Windows-1252 or GB18030. {_RESAVE}")
    if (name := _ENCODINGS[encoding]) != "UTF-8":
        sample = re.search(r"[ -~]{0,15}[^\0-\x7f\ufeff].{0,25}", data.decode(encoding, "replace"))
        shown = f", which gives {quote(sample[0].strip())}" if sample else ""
        warnings.warn(f"{file}: read as {name}{shown}. If that is wrong, use UTF-8.", UnicodeWarning, 1)
    return encoding
