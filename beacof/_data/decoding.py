"""From a path to text, in the encodings that editors and spreadsheets save.

Statistical detectors guess badly on short files, so the two legacy encodings are told apart by asking of
each reading whether anyone would have written it. One yes settles it; none or two is an error.
"""

import codecs
import re
from pathlib import Path

from beacof._data.limits import MAX_FILE_BYTES, quote
from beacof._errors import InputError

_RESAVE = "Save the file as UTF-8."
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE = 2_000
_NON_ASCII = re.compile(r"([A-Za-z]?)([^\x00-\x7f]+)(?=([A-Za-z]?))")
_PUNCTUATION = frozenset("‘’‚“”„«»‹›–—…•·´\xa0\xad")
_SYMBOLS = frozenset("€£¥¢°±×÷µ§¶©®™¼½¾¹²³ºª¿¡†‡‰")


def read_text(path: Path) -> str:
    """The text of a file, with every line ending as "\\n"."""
    return decode(read_bytes(path), label(path))


def label(path: Path) -> str:
    """A path for messages; it may hold bytes that are not text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(path))


def read_bytes(path: Path) -> bytes:
    name = label(path)
    try:
        if path.is_dir():
            raise IsADirectoryError
        with path.open("rb") as file:
            # A pipe has no size to ask for, so the read is bounded too.
            data = file.read(MAX_FILE_BYTES + 1) if path.stat().st_size <= MAX_FILE_BYTES else None
    except FileNotFoundError:
        raise InputError(f"{name}: there is no such file.") from None
    except IsADirectoryError:
        raise InputError(f"{name}: this is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{name}: the file cannot be read ({cause.lower()}).") from None
    if data is None or len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name}: the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
    return data


def decode(data: bytes, name: str) -> str:
    encoding = next((codec for mark, codec in _MARKS if data.startswith(mark)), None) or _utf16(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = _line(data[: error.start].decode(encoding or "utf-8"))
        if encoding:
            raise InputError(
                f"{name}, line {line}: the {encoding.upper()} text is damaged. {_RESAVE}"
            ) from None
        if b"\0" in data:
            raise InputError(f"{name}: this is a binary file, not text.") from None
        text = _legacy(data, f"{name}, line {line}")
    if "\0" in text:
        line = _line(text.partition("\0")[0])
        raise InputError(f"{name}, line {line}: there is a NUL character, so the file is binary or damaged.")
    # Files that were joined keep their byte-order marks; DOS tools end a file with Ctrl-Z.
    return _newlines(text).replace("\n\ufeff", "\n").lstrip("\ufeff").removesuffix("\x1a")


def _newlines(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _line(before: str) -> int:
    return _newlines(before).count("\n") + 1


def _utf16(data: bytes) -> str | None:
    """UTF-16 without a mark shows as ASCII characters that are each paired with a zero byte."""
    head = data[:65_536]
    if b"\0" not in head or len(data) % 2:
        return None
    if head.count(0) < len(head) / 8 and head.isascii():  # plain text with stray NULs
        return None
    readings = {codec: head.decode(codec, "replace") for codec in ("utf-16-le", "utf-16-be")}
    # Some Chinese characters turn into letters in the wrong byte order, but none into a separator.
    scores = {
        codec: (len(re.findall(r'[\t\n\r ,;"]', text)), len(re.findall(r"[\t\n\r -~]", text)))
        for codec, text in readings.items()
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][1] >= max(2, len(head) // 400) else None


def _legacy(data: bytes, where: str) -> str:
    western, chinese = _attempt(data, "cp1252"), _attempt(data, "gb18030")
    as_utf8 = data.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    whole = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - broken
    is_western, is_chinese = _looks_western(western), _looks_chinese(chinese)
    if whole and (whole >= broken or is_western) and not is_chinese and _has_utf8_line(data):
        raise InputError(f"{where}: this line is not UTF-8, though other lines are. {_RESAVE}")
    if is_western and is_chinese:
        raise InputError(
            f"{where}: the encoding is ambiguous, {_excerpt(western)} in Windows-1252 "
            f"or {_excerpt(chinese)} in GB18030. {_RESAVE}"
        )
    if is_western:
        return western
    if is_chinese or (chinese and broken > 200 and _detected(data) == "gb18030"):
        return chinese
    raise InputError(f"{where}: the text is not UTF-8, UTF-16, Windows-1252 or GB18030. {_RESAVE}")


def _attempt(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return ""


def _has_utf8_line(data: bytes) -> bool:
    return any(not line.isascii() and _attempt(line, "utf-8") for line in data.splitlines())


def _excerpt(text: str) -> str:
    start = next(i for i, c in enumerate(text) if not c.isascii())
    return quote(text[max(0, start - 8) : start + 8].strip())


def _runs(text: str) -> list[tuple[str, str, str]]:
    """The first runs of non-ASCII characters, each with the ASCII letter before and after it, if any."""
    found = zip(range(_SAMPLE), _NON_ASCII.finditer(text), strict=False)
    return [(match[1], match[2][:100], match[3]) for _, match in found]


def _looks_western(text: str) -> bool:
    runs = _runs(text)
    return bool(runs) and sum(_western_run(*run) for run in runs) >= 0.95 * len(runs)


def _western_run(before: str, run: str, after: str) -> bool:
    """Accented letters sit in Latin words, in the word's case; symbols sit beside words."""
    rest = [c for c in run if c not in _PUNCTUATION]
    letters = "".join(c for c in rest if c not in _SYMBOLS)
    if len(rest) > 3 or not all(c.isalpha() for c in letters) or re.search("¡[^¡ÁÉÍÓÚ]", run):
        return False
    if not letters:
        return not (before and after and set(rest) & set("¹³¥£¿¡¾¼"))
    if before.islower() and run[0].isupper():
        return False
    return bool(before or after) or len(run) == 1 or (len(rest) == 1 and letters in "àèéÀÈÉ")


def _looks_chinese(text: str) -> bool:
    """Nearly all of a real text is in GB 2312, or is a sign that GB18030 spells in four bytes."""
    usual = total = 0
    hanzi: list[int] = []
    for before, run, after in _runs(text):
        for character in run:
            code = character.encode("gb18030")
            total += 1
            if len(code) == 4 or character in "–€":
                usual += 1
            elif code[0] >= 0xB0 and code[1] >= 0xA1:
                hanzi.append(code[0])
                usual += code[0] <= 0xF7 and not (len(run) == 1 and before and after)
            else:
                usual += (
                    code[0] in b"\xa1\xa2\xa3\xa6\xa7\xa8" and code[1] >= 0x40 and character.isprintable()
                )
    # Korean fills only the first rows of the same table, and Cyrillic or Greek only the rare last ones.
    if len(hanzi) >= 12 and (max(hanzi) <= 0xC8 or sum(row >= 0xD8 for row in hanzi) > len(hanzi) / 2):
        return False
    return total > 0 and usual >= 0.9 * total


def _detected(data: bytes) -> str | None:
    """A second opinion for long texts in traditional or rare characters."""
    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    return best.encoding if best else None
