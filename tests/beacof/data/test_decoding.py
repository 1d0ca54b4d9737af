import subprocess
import sys
import warnings

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from beacof import read_rows
from beacof._data import decoding
from beacof._data.decoding import read_text
from beacof._errors import InputError

pytestmark = pytest.mark.filterwarnings("error::UnicodeWarning")

WESTERN = ["café", "Größe à 39°C, “naïve” – 5 €", "informação é útil", "¿Qué año? ¡Sí!", "5 µg ± 2"]
WESTERN += ["It’s", "it’s", "It’s what the doctor said"]  # these bytes are valid GB18030 too
CHINESE = ["是", "被告人甲某犯危险驾驶罪，判处拘役二个月。", "《最高法》第一条 😀", "张三", "39°C"]
UNICODE = {"utf-16": "UTF-16", "utf-16-le": "UTF-16", "utf-16-be": "UTF-16", "utf-32": "UTF-32"}


@pytest.mark.parametrize(
    ("encoding", "name", "text"),
    [(encoding, name, text) for encoding, name in UNICODE.items() for text in ["plain", *CHINESE[:3]]]
    + [("cp1252", "Windows-1252", text) for text in WESTERN]
    + [("gb18030", "GB18030", text) for text in CHINESE],
)
def test_other_encodings_are_read_and_named(save, encoding, name, text):
    with pytest.warns(UnicodeWarning, match=f"cases.csv: read as {name}"):
        assert read_text(save(f"id,text\r\n1,{text}\r".encode(encoding))) == f"id,text\n1,{text}\n"


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff"), min_size=1),
    st.booleans(),
)
def test_valid_utf8_is_read_as_utf8_without_a_word(save, text, marked):
    assert read_text(save(text.encode("utf-8-sig" if marked else "utf-8"))) == text


def test_a_declared_encoding_does_not_override_the_bytes(save):
    assert read_text(save("# coding: cp1252\ncafé")) == "# coding: cp1252\ncafé"


def test_a_cell_that_is_valid_utf8_is_read_like_the_rest_of_its_file(save):
    assert "谢".encode("gb18030") == "л".encode()
    with pytest.warns(UnicodeWarning, match="read as GB18030, which gives '1,谢'"):
        rows = read_rows(save("id,name\n1,谢\n2,被告人甲某\n".encode("gb18030")))
    assert [row.text("name") for row in rows] == ["谢", "被告人甲某"]


def test_the_command_line_names_the_encoding_in_one_plain_line(save):
    path = save("id,text\n1,café\n".encode("cp1252"))
    command = [sys.executable, "-m", "sims", "medqa", "--model", "synthetic", "--data", path]
    said = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=path.parent).stderr
    assert said.startswith(f"{path}: read as Windows-1252, which gives '1,café'. If that is wrong, use")
    assert "warn" not in said.lower()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a\nbc".encode("utf-16")[:-1], ", line [12]: the encoding changes here, or is damaged"),
        (bytes(range(256)), ": this is not text in UTF-8"),
        (b"id,text\n1,a\0b\n" + b"2,plain words\n" * 20, ", line 2: there is a NUL"),
    ],
    ids=["cut", "binary", "nul"],
)
def test_doubtful_bytes_are_refused(save, data, message):
    with warnings.catch_warnings(action="ignore"), pytest.raises(InputError, match=f"cases.csv{message}"):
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
