import contextlib
import json
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from beacof import read_rows
from beacof._data import xlsx_files
from beacof._errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UnicodeWarning")

REQUIRED = ["question|text", "label"]
CLEAN = [("1", "Café, or tea?", "yes"), ("2", 'Two\n"lines"', "no")]
CSV = 'id,text,label\n1,"Café, or tea?",yes\n2,"Two\n""lines""",no\n'
SEMICOLONS = 'id;text;label\n1;Café, or tea?;yes\n2;"Two\n""lines""";no\n'
RECORDS = [{"id": int(id_), "text": text, "label": label} for id_, text, label in CLEAN]
SHEET = [["id", "text", "label"], *([*record.values()] for record in RECORDS)]

VARIATIONS = {
    "clean.csv": CSV,
    "windows.csv": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "unicode.txt": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "bars.csv": SEMICOLONS.replace(";", "|"),
    "declared.csv": "sep=;\n" + SEMICOLONS,
    "titles.csv": '"Survey" results, 2024;;\nLabel;;\n;;\n' + SEMICOLONS,
    "blank-rows.csv": "\n" + CSV.replace("yes\n", "yes\n\n,,\n") + "\n",
    "names.csv": CSV.replace("id,text,label", "Case ID, Question ,LABEL").replace("yes", " Yes"),
    "padded.csv": CSV.replace("yes", "yes,").replace("no\n", "no,\n"),
    "spaces.csv": CSV.replace(',"', ', "').replace(" or", "\xa0or"),
    "float-ids.csv": CSV.replace("1,", "1.0,").replace("2,", "2.0,"),
    "index.csv": "," + CSV.replace("\n1", "\n0,1").replace("\n2", "\n1,2"),
    "joined.csv": CSV.replace("yes\n", "yes\n\ufeffid,text,label\n"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "no-ids.csv": CSV.replace("id,", "").replace("1,", "").replace("2,", ""),
    "table.json": CSV,
    "table.xlsx": CSV,
    "clean.json": json.dumps(RECORDS, indent=1),
    "json.csv": json.dumps(RECORDS),
    "booleans.json": json.dumps([{**r, "label": r["label"] == "yes"} for r in RECORDS]),
    "wrapped.json": json.dumps({"version": 1, "authors": [{"name": "x"}], "data": RECORDS}),
    "lines.json": "\n\n".join(map(json.dumps, RECORDS)),
    "clean.xlsx": {"Cases": SHEET},
    "workbook.csv": {"Cases": SHEET},
    "offset.xlsx": {"Notes": [["Read me"]], "Cases": [["Title"], [], *([None, *row] for row in SHEET)]},
}


@pytest.mark.parametrize("name", VARIATIONS)
def test_variations_equal_the_clean_file(save, name):
    rows = read_rows(save(VARIATIONS[name], name), REQUIRED)
    assert [(r.id, r.text("question|text"), r.choice("label", ["no", "yes"])) for r in rows] == CLEAN


REFUSALS = {
    "empty.csv": (" \n", ": the file is empty"),
    "header.csv": ("text,label\n", ": the file has no rows"),
    "none.json": ('{"data": []}', ": the file has no rows"),
    "typo.csv": (
        "Title\nid,questoin,label\n1,a,no",
        ", line 2: .*'question' or 'text'.*nearest is 'questoin'",
    ),
    "typo.json": ('[{"text": "a", "lable": "no"}]', ", record 1: .*'label'.*nearest is 'lable'"),
    "long.csv": (CSV + "3,a, b,no", ", line 5: this row has 4 cells.*quotes"),
    "shifted.csv": (CSV + "3,a, b,", ", line 5: this row has 4 cells"),
    "short.csv": (CSV + "3,a", ", line 5: this row has 2 cells"),
    "unclosed.csv": (CSV + '3,"a,no\n4,b,no', ", line 5: a quote is opened and never closed"),
    "swallowed.csv": (CSV + '3,"a,no\n4,"b",no', ", line 5: a quote is not closed"),
    "columns.csv": ("text,label,Label\na,b,c", ", line 1: the field 'Label' appears twice"),
    "keys.json": ('[{"text": "a", "label": 1, "label": 2}]', ", record 1: the key 'label' appears twice"),
    "ids.csv": (CSV + "1,a,no", ", line 5: the id '1' is also on line 2"),
    "some-ids.csv": (CSV + ",a,no", ", line 5: 'id' is empty here"),
    "comma.json": ('[{"text": "a"},\n]', ", line 2, column 1: .*remove the comma"),
    "cut.jsonl": ('{"text": "a"}\n{"text":', ", line 2, column 9: .*ends too early"),
    "scalars.json": ('["a", "b"]', ", record 1: each record must be an object"),
    "splits.json": (json.dumps({"train": RECORDS, "test": RECORDS}), ": .*several lists.*'train', 'test'"),
    "surrogate.json": (r'[{"text": "\ud83d", "label": 1}]', ", record 1: .*half of a Unicode character"),
    "deep.json": ('[{"a":' + "[" * 40 + "]" * 40 + "}]", ", record 1: .*32 levels"),
    "deeper.json": ("[" * 100_000, ", line 1: .*32 levels"),
    "text.json": (json.dumps([{"text": "a" * 1_000_001}]), ", record 1: .*1,000,000 characters"),
    "text.csv": (CSV + "3," + "a" * 1_000_001 + ",no", ", line 5: .*1,000,000 characters"),
    "formula.xlsx": ({"S": [*SHEET, [3, "=B2", "no"]]}, ", sheet 'S', row 4: cell B4 is a formula"),
    "error.xlsx": ({"S": [*SHEET, [3, "#N/A", "no"]]}, ", sheet 'S', row 4: cell B4 holds the error"),
    "stray.xlsx": (
        {"S": [*SHEET, [3, "a", "no", "x"]]},
        ", sheet 'S', row 4: 'x' is in a column that has no",
    ),
    "sheets.xlsx": ({"S": SHEET, "T": SHEET}, ": several sheets hold data"),
    "damaged.xlsx": (b"PK\x03\x04 cut", ": this is not a readable xlsx"),
    "old.xls": (b"\xd0\xcf\x11\xe0", ": this is an old"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_name_file_row_and_cause(save, name):
    content, message = REFUSALS[name]
    with pytest.raises(InputError, match=name + message):
        read_rows(save(content, name), REQUIRED)


def test_titles_are_skipped_without_required_fields(save):
    assert read_rows(save("My cases\n" + SEMICOLONS))[0].fields == ("id", "text", "label")


def test_one_column_is_not_split_at_other_delimiters(save):
    assert [row.text("text") for row in read_rows(save("text\na; b\nc; d\n"), ["text"])] == ["a; b", "c; d"]


def test_single_record(save):
    [row] = read_rows(save('{"text": "a", "turns": [{"by": "b"}]}', "one.json"), ["text"])
    assert (row.id, row.text("text")) == ("1", "a")


def test_tsv_without_quoting(save):
    [row] = read_rows(save('id\ttext\n1\t"Jaws" is a film\n', "cases.tsv"))
    assert row.text("text") == '"Jaws" is a film'


def test_tsv_without_quoting_in_its_header(save):
    [row] = read_rows(save('id\t"Jaws" rating\n1\t5\n', "cases.tsv"))
    assert row.fields == ("id", '"Jaws" rating')


@pytest.mark.parametrize("name", ["clean.csv", "clean.json", "lines.json", "clean.xlsx"])
def test_row_limit(save, monkeypatch, name):
    monkeypatch.setattr("beacof._data.row.MAX_ROWS", 1)
    with pytest.raises(InputError, match="more than the limit of 1 rows"):
        read_rows(save(VARIATIONS[name], name), REQUIRED)


def test_json_with_too_many_records_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr("beacof._data.json_files.MAX_JSON_NESTS", 5)
    (file := tmp_path / "many.json").write_text("[" + "{}," * 5 + "not JSON")
    with pytest.raises(InputError, match="more than the limit of 1,000,000 rows"):
        read_rows(file, ["id"])
    file.write_text('[{"id": "Brackets in a text are not counted: \\" {{{{{{ [[[[[["}]')
    assert len(read_rows(file, ["id"])) == 1


def test_sheet_cells_read_as_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "share", "dose"])
    book.active.append([7, 0.07, 1.234])
    book.active["A2"].number_format, book.active["B2"].number_format = "000", "0%"
    book.save(path := tmp_path / "cases.xlsx")
    [row] = read_rows(path)
    assert (row.id, row.text("share"), row.number("share"), row.number("dose")) == ("007", "7%", 0.07, 1.234)


def test_formulas_give_their_saved_result(save, tmp_path):
    source = save({"S": [["a", "b"], ["=1+1", "=T(1)"]]}, "source.xlsx")
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path := tmp_path / "saved.xlsx", "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"<v />", b"<v></v>").replace(b"1+1</f><v>", b"1+1</f><v>2")
            new.writestr(name, part.replace(b'<c r="B2"', b'<c r="B2" t="str"'))
    [row] = read_rows(path)
    assert (row.text("a"), row.has("b")) == ("2", False)


@pytest.mark.parametrize("limit", ["MAX_UNZIPPED_BYTES", "MAX_SHEET_CELLS"])
def test_workbook_limits(save, monkeypatch, limit):
    monkeypatch.setattr(xlsx_files, limit, 5)
    with pytest.raises(InputError, match="the limit of"):
        read_rows(save({"S": SHEET}, "big.xlsx"))


def test_heavy_libraries_load_only_when_needed(save):
    code = (
        "import sys; from beacof._data.loader import read_rows; read_rows(sys.argv[1]);"
        "assert not {'openpyxl', 'networkx', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, save(CSV.replace("é", "e"))], check=True)


PIECES = [*"[]{}\",;:\t\n\r'\\ .1aé是\0", "id", "text", "options", "null", "1e999", r"\ud800", '"text":']
SOUP = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
CONTENT = st.one_of(
    st.binary(max_size=60),
    st.builds(str.encode, SOUP, st.sampled_from(["utf-8", "utf-16-le", "gb18030"])),
    SOUP.map(lambda cell: ('text,options\n"{0}","{0}"'.format(cell.replace('"', '""'))).encode()),
    SOUP.map(lambda cell: json.dumps([{"text": cell, "options": [cell, 1]}]).encode()),
    st.builds(
        lambda text, at, noise: text.encode()[:at] + noise + text.encode()[at:],
        st.sampled_from([CSV, json.dumps(RECORDS)]),
        st.integers(0, 100),
        st.binary(max_size=3),
    ),
)


@settings(
    derandomize=True,
    database=None,
    max_examples=400,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    CONTENT, st.sampled_from(["csv", "tsv", "json", "jsonl", "xlsx", "txt"]), st.sampled_from([[], ["text"]])
)
def test_any_bytes_give_rows_or_an_input_error(save, data, extension, required):
    def storable(read, *arguments):
        try:
            result = read(*arguments)
        except InputError as error:
            result = str(error)
        json.dumps(result, ensure_ascii=False, allow_nan=False).encode()

    with contextlib.suppress(InputError):
        rows = read_rows(save(data, f"any.{extension}"), required)
        assert rows
        for row in rows:
            storable(row.options)
            for name in row.fields:
                storable(row.choice, name, ["no", "yes"])
                for read in (row.text, row.number, row.texts, row.mapping):
                    storable(read, name)


def test_a_nul_that_json_spells_out_costs_neither_the_file_nor_the_text_after_it(save):
    (row,) = read_rows(save(r'{"text": "before\u0000after"}', "scraped.jsonl"))
    assert row.text("text") == "before after"
