import csv
import io
import json

import pytest

from beacof._data.loader import read_rows
from beacof._errors import InputError

OPTIONS = {"A": "Dengue fever", "B": "Typhoid"}


@pytest.fixture(params=["json", "csv"])
def row(request, save):
    """Build a row from its fields, once as JSON and once as a table."""

    def build(fields):
        if request.param == "json":
            return read_rows(save(json.dumps([{"id": 1, **fields}]), "cases.json"))[0]
        csv.writer(text := io.StringIO()).writerows([["id", *fields], [1, *fields.values()]])
        return read_rows(save(text.getvalue()))[0]

    return build


def test_names_and_absence(row):
    case = row({"User 1-Name": " Ann ", "question": " ", "text": "Why?", "note": None})
    assert (case.text("user_1_name"), case.text("question|text")) == ("Ann", "Why?")
    assert case.fields == ("id", "User 1-Name", "question", "text", "note")
    assert not case.has("question|note|other")
    assert (case.text("note", ""), case.number("note", 0)) == ("", 0)
    assert (case.texts("note", ()), case.mapping("note", {}), case.options()) == ([], {}, {})
    with pytest.raises(InputError, match=r"cases\.(json, record 1|csv, line 2): 'note' is empty\.$"):
        case.text("note")
    with pytest.raises(InputError, match=r"'notes' is missing\. The nearest is 'note'"):
        case.texts("notes")


@pytest.mark.parametrize(
    ("cell", "number"),
    [(7, 7), ("1.234", 1.234), ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234", 1234), ("−0,125", -0.125)],
)
def test_numbers(row, cell, number):
    assert row({"fine": cell}).number("fine") == number


@pytest.mark.parametrize("cell", ["1,234", "inf", "1e999", "1_000", "10²", "1,2,3", "about 4", True, [1]])
def test_doubtful_numbers(row, cell):
    with pytest.raises(InputError, match="'fine' "):
        row({"fine": cell}).number("fine")


@pytest.mark.parametrize(("other", "number"), [("0,5", 4000), ("0.5", 4)])
def test_the_column_shows_the_decimal_mark(save, other, number):
    assert read_rows(save(f"id;fine\n1;4.000\n2;{other}"))[0].number("fine") == number


def test_a_semicolon_file_does_not_imply_a_decimal_mark(save):
    with pytest.raises(InputError, match=r"line 2: 'fine' is '4\.000', which is ambiguous"):
        read_rows(save("id;fine\n1;4.000"))[0].number("fine")


@pytest.mark.parametrize(
    "fields",
    [
        {"turns": ["[Ann] it's", "", "3"]},
        {"turns": '["[Ann] it\'s", null, 3]'},
        {"turns": "[Ann] it's\r\n\r\n3"},
        {"turns.0": "[Ann] it's", "turns.1": "", "turns.2": 3, "turns.3": ""},
        {"Turns 10": 3, "turns_8": "[Ann] it's", "turns_9": ""},
    ],
)
def test_lists(row, fields):
    assert row(fields).has("turns")
    assert row(fields).texts("turns") == ["[Ann] it's", "", "3"]


@pytest.mark.parametrize(
    "cell", ['["a", "b"', "['a' 'b', 'c']", r'["\ud800"]', [["a"]], {"a": "b"}, "[" * 5000]
)
def test_broken_lists(row, cell):
    with pytest.raises(InputError, match="'turns' "):
        row({"turns": cell}).texts("turns")


@pytest.mark.parametrize(
    "fields",
    [{"laws": {"Art. 1": "x", "b": None}}, {"Laws.Art. 1": "x", "laws.b": ""}],
    ids=["cell", "columns"],
)
def test_mappings(row, fields):
    assert row(fields).mapping("laws") == {"Art. 1": "x"}


@pytest.mark.parametrize(
    "fields",
    [
        {"options": OPTIONS},
        {"choices": {"b": "Typhoid", "a": "Dengue fever"}},
        {"options": ["Dengue fever", "Typhoid"]},
        {"options": "Dengue fever\nTyphoid"},
        {**OPTIONS, "C": "", "Q": "a question"},
        {"Option A": "Dengue fever", "option_b": "Typhoid"},
        {"options.A": "Dengue fever", "options.B": "Typhoid"},
        {"choice_1": "Dengue fever", "choice_2": "Typhoid"},
    ],
)
def test_options(row, fields):
    assert list(row(fields).options().items()) == list(OPTIONS.items())


def test_option_columns_satisfy_a_required_field(save):
    assert read_rows(save("Quiz\nA,B\nx,y"), ["options"])[0].options() == {"A": "x", "B": "y"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [("x; y", "only one option"), ({"1": "x", "2": "y"}, "the key '1'"), ({"a": "x", "A": "y"}, "A twice")],
)
def test_bad_options(row, options, cause):
    with pytest.raises(InputError, match=cause):
        row({"options": options}).options()


@pytest.mark.parametrize(
    "answer", ["A", "a", "(A)", "A.", "A) dengue fever", "DENGUE  FEVER", "Ｄengue fever."]
)
def test_choice(row, answer):
    assert row({"answer": answer}).choice("answer", OPTIONS) == "A"


@pytest.mark.parametrize("answer", ["C", 1, True, "A. Typhoid", "Dengue"])
def test_an_answer_outside_the_options(row, answer):
    with pytest.raises(InputError, match=r"'answer' is '.+', which is not among the options 'A', 'B'"):
        row({"answer": answer}).choice("answer", OPTIONS)


def test_choice_keeps_signs_and_refuses_ties(row):
    assert row({"answer": -1.0}).choice("answer", {"A": "1", "B": "-1"}) == "B"
    with pytest.raises(InputError, match="more than one option"):
        row({"answer": "co"}).choice("answer", {"A": "CO", "B": "Co"})


def test_messages_spell_out_control_characters(row):
    with pytest.raises(InputError, match=r"'\\x1b\[31m'"):
        row({"question": "Which colour? " * 20, "answer": "\x1b[31m"}).choice("answer", OPTIONS)
