"""A row is graded by what it says itself, and one that cannot be read is named."""

import json
import warnings

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from beacof import InputError, read_items, read_rows
from beacof._data.open_answers import normal
from beacof._scenario.case import is_right

TOOLS = ["A spoon", "A hammer", "A brush"]
INSIDE = "Which?\nOptions:\n(A) oak\n(B) elm"


def read(path, **how):
    with warnings.catch_warnings(record=True, action="always") as caught:
        return read_items(path, **how), "\n".join(str(one.message) for one in caught)


@pytest.fixture
def lines(save):
    return lambda records: save("\n".join(map(json.dumps, records)), "q.jsonl")


def column(answers, name="answer", **rest):
    return [{"question": "Which?", **rest, name: answer} for answer in answers]


ODD = [
    "NA",
    "#DIV/0!",
    "5 dollars",
    "2,3",
    "Paris",
    "oak, elm",
    "B",
    "AC",
    "yes",
    0,
    3,
    99,
    None,
    [1, 2],
    {"a": 1},
]
ODD += ["so long " * 20]
ODD_ROWS = st.builds(
    lambda answer, shape: {"question": "Odd?", **shape, "answer": answer},
    st.sampled_from(ODD),
    st.sampled_from([{}, {"options": TOOLS}, {"options": ["one"]}, {"question": INSIDE}, {"question": ""}]),
)
OPEN = st.integers(-5000, 5000).flatmap(
    lambda n: st.sampled_from([n, f"{n:,}", f"{n} eggs", f"{n}.250", f"{n}/7", f"Room {n}", f"{n}, 2"])
)
FILES = st.one_of(
    st.lists(OPEN, min_size=1, max_size=6).map(column),
    st.sampled_from(
        [
            column("ABCABC", options=TOOLS),
            column(TOOLS * 2, options=TOOLS),
            column([0, 1, 2] * 4, options=TOOLS),
            column([1, 2, 3] * 4, options=TOOLS),
            column(["10", "20", "30"], options=["10", "20", "30"]),
            column(["(A)", "(B)"], question=INSIDE),
            column([True, False, True]),
            column(["Valid", "Invalid"] * 4),
        ]
    ),
)


def grades(item):
    replies = ["1200", "1.2", "18 eggs", *(f"{item.gold}{unit}" for unit in ("", " eggs"))]
    return [
        is_right(normal(one, item.open_answer) if item.open_answer else one, item.gold) for one in replies
    ]


@settings(
    derandomize=True, deadline=None, database=None, max_examples=500, suppress_health_check=list(HealthCheck)
)
@given(rows=FILES, odd=ODD_ROWS, place=st.integers(0, 12))
def test_adding_a_row_never_changes_another_rows_gold_or_grade(lines, rows, odd, place):
    rows = [row | {"id": n} for n, row in enumerate(rows)]
    before, _ = read(lines(rows))
    after, _ = read(lines([*rows[:place], odd | {"id": "odd"}, *rows[place:]]))
    assert None not in [item.gold for item in before]
    assert [(item.gold, item.open_answer, grades(item)) for item in after if item.id != "odd"] == [
        (item.gold, item.open_answer, grades(item)) for item in before
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (column([7, 8, "NA"]), "'NA', which stands for no value"),
        (column([7, 8, "2,3"]), "one number or two"),
        (column([7, 8, "so long " * 20]), "too long"),
        (column(["yes", "no", "yse"]), "'yse', which is not among the options"),
        (column(["(A)", "(B)", "oak, elm"], question=INSIDE), "'oak, elm', which is not among"),
        (column(["A", "B", "AC"], options=TOOLS), "'AC', which is not among"),
        (column(["A", "B", ["A", "C"]], options=TOOLS), "several options"),
        (column([0, 0, 0, 1, 2, 3], options=TOOLS), "'3', which is not among the options, 0 to 2"),
        ([*column("AB", options=TOOLS), *column("A")], "it has no options"),
    ],
)
def test_an_unreadable_gold_is_named_counted_and_left_ungraded(lines, rows, cause):
    items, said = read(path := lines(rows))
    assert [item.gold is None for item in items] == [False] * (len(rows) - 1) + [True]
    assert f"1 of {len(rows)} questions cannot be read, and are left ungraded.\n  line {len(rows)}: " in said
    assert cause in said
    kept, said = read(path, graded=True)
    assert kept == items[:-1]
    assert f"left out.\n  line {len(rows)}: " in said


@pytest.mark.parametrize("odd", [{"question": ""}, {"options": ["one"]}, {"options": ["x", "#REF!"]}])
def test_a_row_that_cannot_be_asked_is_named_and_left_out(lines, odd):
    first, last = column("AB", options=TOOLS)
    items, said = read(lines([first, first | odd, last]))
    assert [(item.id, item.gold) for item in items] == [("1", "A"), ("3", "B")]
    assert "1 of 3 questions cannot be read, and are left out.\n  line 2: " in said


def test_an_error_cell_in_a_workbook_costs_only_its_row(save):
    items, said = read(save({"Sums": [["question", "answer"], ["One?", 1], ["Two?", "#DIV/0!"]]}, "q.xlsx"))
    assert [(item.gold, item.open_answer) for item in items] == [("1", "number"), (None, "number")]
    assert "row 3: 'answer' is '#DIV/0!'" in said


def test_one_record_with_another_field_does_not_choose_the_answers(lines):
    items, _ = read(lines([*column([7, 8], "target"), *column([9])]))
    assert [item.gold for item in items] == ["7", "8", None]


def test_the_format_gives_the_decimal_mark_and_no_other_row_does(save):
    items, _ = read(save('question,answer\nA?,"1,200"\nB?,"2,3"\nC?,1.250\nD?,"1.234,5"'))
    assert [item.gold for item in items] == ["1200", None, "1.25", "1234.5"]
    items, _ = read(save("question;answer\nA?;2,3\nB?;0,125\nC?;1,5 kg\nD?;1.200.000"))
    assert [item.gold for item in items] == ["2.3", "0.125", "1.5", "1200000"]
    with pytest.raises(InputError, match=r"line 2: 'answer' is '1\.200', which is ambiguous"):
        read(save("question;answer\nA?;1.200\nB?;2,5"))
    with pytest.raises(InputError, match="'1,200', which is ambiguous"):
        read_rows(save('id,fine\n1,"1,200"\n2,"2,3"'))[0].number("fine")


@pytest.mark.parametrize(
    "shape",
    [
        {"options": ["(A)cat", "(C)cow", "(B)cod"]},
        {"options": ["C. cow", "A. cat", "B. cod"]},
        {"options": ["A.cat", "C.cow", "B.cod"]},
        {"option_1": "B) cod", "option_2": "A) cat", "option_3": "C) cow"},
        {"question": "Which?\n(A) cat\n(C) cow\n(B) cod"},
        {"question": "Which? (B) cod (A) cat (C) cow"},
        {"options": ["(A)cat", "(C)cow", "(B)cod"], "answer": [0, 0, 1]},
    ],
)
def test_the_printed_letter_counts(lines, shape):
    (item,), _ = read(lines([column("B")[0] | shape]))
    assert (item.question, [*item.options.items()]) == ("Which?", [("A", "cat"), ("B", "cod"), ("C", "cow")])
    assert item.gold == "B"


def test_a_row_gives_its_options_by_their_printed_letters(lines):
    (row,) = read_rows(lines([{"options": ["(B) cod", "(A) cat"]}]))
    assert row.options() == {"A": "(A) cat", "B": "(B) cod"}


def test_letters_that_settle_nothing_give_no_gold_and_initials_are_no_letters(lines):
    rows = [
        *column([0, 0, 0], options=["E. coli", "B. cereus", "A. baumannii"]),
        *column([1], options=["(A)cat", "(C)cow", "(B)cod"]),
        *column([1], options=["(A)cat", "(A)cow", "(B)cod"]),
    ]
    items, said = read(lines(rows))
    assert [item.options.get(item.gold) for item in items] == ["E. coli"] * 3 + [None]
    assert "line 4: 'answer' counts the options, whose letters are out of order" in said
    assert "line 5: 'options' has options whose letters are repeated or missing" in said


@pytest.mark.parametrize("name", ["answer", "rationale", "solution", "exp", "notes"])
def test_no_field_is_proposed_as_the_passage(lines, name):
    working = "A hammer is the one that drives nails, and so it must be the right answer."
    _, said = read(lines([{"question": "?", "options": TOOLS, "answer_idx": "B", name: working}]))
    assert f"passage={name}" not in said
    assert ("no prompt will show" in said) == (name == "notes")


@pytest.mark.parametrize("name", ["Unnamed: 0", "index", "position"])
def test_a_column_that_numbers_the_rows_is_not_proposed_as_the_answer(lines, name):
    rows = [{name: n, "question": "?", "options": TOOLS} for n in range(3)]
    assert "--field answer=" not in read(lines(rows))[1]
    assert "--field answer=pick" in read(lines([row | {"pick": "the brush"} for row in rows]))[1]
