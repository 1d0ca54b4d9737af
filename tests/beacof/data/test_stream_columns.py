import csv
import os
import tracemalloc
from pathlib import Path

import pytest

from beacof import InputError, read_rows, stream_columns
from beacof._data import decoding, loader

pytestmark = pytest.mark.filterwarnings("ignore::UnicodeWarning")


def test_columns_come_in_the_order_asked_for(save):
    path = save("Results\nID;Said Label;note\n1; yes ;a\n\n1;yes;b\nID;Said Label;note\n2;;c\n")
    rows = stream_columns(path, ["label|said_label", "id"], ["absent"])
    assert list(rows) == [("yes", "1", ""), ("yes", "1", ""), ("", "2", "")]


def test_one_column_may_hold_its_own_name(save):
    assert list(stream_columns(save("word\nword\nother"), "word")) == [("word",), ("other",)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "gb18030"])
def test_blocks_may_end_anywhere(save, monkeypatch, encoding, ending):
    texts = [f"被告人𠮷某犯危险驾驶罪\n判处拘役{'一二三四五六七'[: number % 7]}个月" for number in range(60)]
    table = "id,text\n" + "".join(f'{number},"{text}"\n' for number, text in enumerate(texts))
    path = save(table.replace("\n", ending).encode(encoding))
    assert [row.text("text") for row in read_rows(path)] == texts
    for size in range(100, 160, 4):
        monkeypatch.setattr(loader, "read_blocks", lambda path, size=size: decoding.read_blocks(path, size))
        assert [text for (text,) in stream_columns(path, ["text"])] == texts


FILLER = (b"1," + b"plain words " * 80 + b"\n") * 1_200  # more than one block


def test_the_encoding_may_show_late(save):
    path = save(b"id,text\n" + FILLER + "2,café\n".encode("cp1252"))
    with pytest.warns(UnicodeWarning, match="read as Windows-1252"):
        assert list(stream_columns(path, ["id", "text"]))[-1] == ("2", "café")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", ": the file is empty"),
        ("id,txet\n1,a", ", line 1: there is no field 'text'. The nearest is 'txet'"),
        ("id,text_1\n1,a", ", line 1: 'text' must be one column"),
        ("id,text\n1,a\n2,b,c", ", line 3: this row has 3 cells"),
        ({"S": [["id", "text"]]}, ": this is not a text table"),
        ("id,text\n0,é\n".encode() + FILLER + b"2,\xe9\n", ", line 1203: the encoding changes here"),
    ],
    ids=["empty", "typo", "spread", "wide", "workbook", "mixed"],
)
def test_refusals_name_file_line_and_cause(save, content, message):
    limit = csv.field_size_limit()
    with pytest.raises(InputError, match=f"cases.csv{message}"):
        list(stream_columns(save(content), ["id", "text"]))
    assert csv.field_size_limit() == limit


def test_the_file_is_not_held_in_memory(save):
    path = save(b"id,text\n" + FILLER * 40)
    tracemalloc.start()
    try:
        assert sum(1 for _ in stream_columns(path, ["id", "text"])) == 48_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="pipes have no path here")
def test_a_pipe():
    source, sink = os.pipe()
    os.write(sink, "id,text\n1,café\n".encode())
    os.close(sink)
    assert list(stream_columns(f"/dev/fd/{source}", ["text"])) == [("café",)]
    os.close(source)
