import pytest

from beacof._data import decoding, read_text
from beacof._errors import InputError

WESTERN = ["it’s", "café", "Größe à 39°C, “naïve” – 5 €", "informação é útil", "¿Qué año? ¡Sí!", "5 µg ± 2"]
CHINESE = ["是", "被告人甲某犯危险驾驶罪，判处拘役二个月。", "《最高法》第一条 😀", "it’s café", "39°C"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        (e, t)
        for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        for t in CHINESE[:3]
    ]
    + [("cp1252", text) for text in WESTERN]
    + [("gb18030", text) for text in CHINESE],
)
def test_encodings(save, encoding, text):
    assert read_text(save(f"id,text\r\n1,{text}\r".encode(encoding))) == f"id,text\n1,{text}\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("text\nA型".encode("gb18030"), "line 2: the encoding is ambiguous.*AÐÍ.*A型"),
        ("café\n".encode() + "café\n".encode("cp1252"), "line 2: this line is not UTF-8, though other"),
        ("text\nПривет, как ваши дела сегодня".encode("cp1251"), "line 2: the text is not UTF-8"),
        ("text\nこれは日本語の文章です".encode("shift_jis"), "line 2: the text is not UTF-8"),
        ("text\n이것은 한국어로 쓴 긴 문장입니다".encode("euc_kr"), "line 2: the text is not UTF-8"),
        ("text\nit’s a café".encode("mac_roman"), "line 2: the text is not UTF-8"),
        ("a\nbc".encode("utf-16")[:-1], "line 2: the UTF-16-LE text is damaged"),
        (b"id,text\n1,a\0b\n", "line 2: there is a NUL"),
    ],
)
def test_doubtful_bytes_are_refused(save, data, message):
    with pytest.raises(InputError, match=f"cases.csv, {message}"):
        read_text(save(data))


def test_unreadable_paths(save, tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: there is no such file"):
        read_text(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="this is a folder"):
        read_text(tmp_path)
    with pytest.raises(InputError, match="cannot be read"):
        read_text(save("a") / "below")


def test_size_limit(save):
    with (path := save("")).open("wb") as file:
        file.truncate(decoding.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 100 MB"):
        read_text(path)
