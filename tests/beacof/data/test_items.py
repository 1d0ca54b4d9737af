import csv
import gzip
import json
import re
import shlex
import warnings

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from beacof import InputError, read_items, read_rows
from beacof._data.questions.reading import Reading, in_force

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LETTERS = "ABCDEF"
TOOLS = ["A spoon", "A hammer", "A brush"]


def read(path, flags="", seed=0, **how):
    words = shlex.split(flags)
    pairs = list(zip(words[::2], words[1::2], strict=True))
    fields, labels = ([value for flag, value in pairs if flag == name] for name in ("--field", "--labels"))
    with in_force(Reading.of(fields, dict(pairs).get("--answer-base"), labels, seed), "test"):
        return read_items(path, **how)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.jsonl"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text("\n".join(map(json.dumps, content)) if type(content) is list else text)
        return tmp_path / name

    return save


def refusal(path, flags="", **how):
    with pytest.raises(InputError) as caught:
        read(path, flags, **how)
    return str(caught.value)


def first_flag(message):
    return re.search(r"--(?:field|answer-base|labels) (?:'[^']*'|[^\s;]*[^\s.,;])", message)[0]


def numbered(stem, options, start):
    return {f"{stem}{n}": text for n, text in enumerate(options, start)}


def lettered(stem, options):
    return {f"{stem}{key}": text for key, text in zip(LETTERS.lower(), options, strict=False)}


def keyed(options):
    return dict(zip(LETTERS, options, strict=False))


# Each gives a record from a question, its options and the position of the right one.
SHAPES = {
    "letter": lambda q, o, g: {"question": q, "options": o, "answer": LETTERS[g]},
    "text": lambda q, o, g: {"question": q, "choices": o, "answer": o[g]},
    "from 0": lambda q, o, g: {"question": q, "choices": o, "answer": g},
    "from 1": lambda q, o, g: {"question": q, "options": o, "correct": g + 1},
    "quoted index": lambda q, o, g: {"ctx": q, "endings": o, "label": str(g)},
    "by letter": lambda q, o, g: {
        "question": q,
        "options": keyed(o),
        "answer_idx": LETTERS[g],
        "answer": o[g],
    },
    "prefixed": lambda q, o, g: {
        "question": q,
        "options": [f"({key}){text}" for key, text in keyed(o).items()],
        "gold": LETTERS[g],
    },
    "parallel": lambda q, o, g: {
        "question": q,
        "choices": {"text": o, "label": [*keyed(o)]},
        "answerKey": LETTERS[g],
    },
    "objects": lambda q, o, g: {
        "question": {"stem": q, "choices": [{"label": str(n), "text": text} for n, text in enumerate(o, 1)]},
        "answerKey": str(g + 1),
    },
    "marked": lambda q, o, g: {"prompt": q, "options": [{"text": t, "correct": t == o[g]} for t in o]},
    "scores": lambda q, o, g: {"input": q, "target_scores": {text: int(text == o[g]) for text in o}},
    "score list": lambda q, o, g: {
        "question": q,
        "mc1_targets": {"choices": o, "labels": [int(text == o[g]) for text in o]},
    },
    "columns from 0": lambda q, o, g: {"question": q, **numbered("ans", o, 0), "label": g},
    "columns from 1": lambda q, o, g: {"sentence": q, **numbered("option", o, 1), "answer": str(g + 1)},
    "lettered columns": lambda q, o, g: {"question": q, **lettered("op", o), "cop": g + 1},
    "inside": lambda q, o, g: {
        "input": q + "\nOptions:" + "".join(f"\n({key}) {text}" for key, text in keyed(o).items()),
        "target": f"({LETTERS[g]})",
    },
    "own column": lambda q, o, g: {
        "Question": q,
        "Correct Answer": o[g],
        **numbered("Incorrect Answer ", [text for text in o if text != o[g]], 1),
    },
}


def _lines(records, path):
    path.write_text("\n".join(map(json.dumps, records)))


FORMATS = {
    "lines": _lines,
    "by id": lambda records, path: path.write_text(json.dumps(dict(enumerate(records, 1)))),
    "wrapped": lambda records, path: path.write_text(json.dumps({"name": "mine", "examples": records})),
    "gzip": lambda records, path: path.write_bytes(gzip.compress(json.dumps(records).encode())),
    "csv": lambda records, path: pd.DataFrame(records).to_csv(path),
    "flat csv": lambda records, path: pd.json_normalize(records).to_csv(path, index=False, sep=";"),
    "parquet": lambda records, path: pd.DataFrame(records).to_parquet(path),
    "csv of arrays": lambda records, path: (
        pd.DataFrame(records).to_parquet(path) or pd.read_parquet(path).to_csv(path, index=False)
    ),
}
_OPTION = st.one_of(st.integers(0, 5).map(str), st.sampled_from(["red", "it's", "a, b", "1.5", "x; y", "Z"]))
_QUESTION = st.lists(_OPTION, min_size=2, max_size=5, unique=True).flatmap(
    lambda options: st.tuples(st.just(options), st.integers(0, len(options) - 1))
)


@pytest.mark.parametrize("shape", SHAPES)
@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(questions=st.lists(_QUESTION, min_size=1, max_size=4), format=st.sampled_from([*FORMATS]))
def test_questions_come_back_equal_or_are_refused_with_a_flag_that_works(tmp_path, shape, questions, format):
    records = [SHAPES[shape](f"Which is {n}?", *question) for n, question in enumerate(questions)]
    # A table of scores has a column for each option of any row, which forgets their order.
    unordered = shape == "own column" or (
        shape == "scores" and format in ("flat csv", "parquet", "csv of arrays")
    )
    assume(shape != "text" or not any(options[gold] == "Z" for options, gold in questions))
    FORMATS[format](records, path := tmp_path / "questions")
    with warnings.catch_warnings(action="ignore"):
        try:
            items = read(path)
        except InputError as error:
            way = {"text": "text", "from 1": "1", "columns from 1": "1", "lettered columns": "1"}.get(
                shape, "0"
            )
            assert f"--answer-base {way} " in str(error)  # noqa: PT017
            items = read(path, f"--answer-base {way}")
    order = sorted if unordered else list
    assert [(item.question, order(item.options.values()), item.options[item.gold]) for item in items] == [
        (f"Which is {n}?", order(options), options[gold]) for n, (options, gold) in enumerate(questions)
    ]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_file_that_settles_its_reading_needs_no_flag(tmp_path, shape, format):
    FORMATS[format]([SHAPES[shape](f"Which is {n}?", TOOLS, n) for n in range(3)], path := tmp_path / "q")
    assert [(item.id, item.options[item.gold]) for item in read(path)] == list(zip("123", TOOLS, strict=True))


def test_an_index_is_never_matched_to_a_numeral(saved):
    path = saved([{"question": f"{n}?", "choices": ["1", "2", "3", "4"], "answer": n} for n in (1, 2, 3)])
    assert re.findall(r"--answer-base (\w+)", refusal(path)) == ["0", "1", "text"]
    assert [item.gold for item in read(path, "--answer-base 0")] == ["B", "C", "D"]


def test_numerals_that_can_be_no_index_are_texts_and_quoted_ones_are_too_with_a_warning(saved):
    assert read(saved([{"question": "?", "options": ["10", "20"], "answer": 20}]))[0].gold == "B"
    with pytest.warns(UserWarning, match="read as an option's text. Add --answer-base 0"):
        assert read(saved([{"question": "?", "options": ["2", "1", "3"], "answer": "2"}]))[0].gold == "A"


def test_a_column_of_texts_is_not_read_as_letters_where_a_text_is_one(saved):
    path = saved([{"question": "Group?", "options": ["O", "A", "B"], "answer": gold} for gold in "AO"])
    assert [item.gold for item in read(path)] == ["B", "A"]


def test_indices_that_fit_neither_base_clearly_are_refused(saved):
    path = saved([{"question": "?", "options": TOOLS, "answer": gold} for gold in (0, 0, 3)])
    assert re.findall(r"--answer-base (\w+)", refusal(path)) == ["0", "1"]


@pytest.mark.parametrize(
    "passage",
    [
        {"passage": "One. Two."},
        {"Article": ["One.", "Two."]},
        {"context": {"contexts": ["One.", "Two."], "labels": ["AIM", "RESULT"]}},
        {"contexts_0": "One.", "contexts_1": "Two."},
        {"context": "['One.' 'Two.']"},
        {"passage": "One. Two.", "context": "One. Two."},
    ],
)
def test_a_passage_is_shown(saved, passage):
    (item,) = read(saved([{**passage, "question": "Is it?", "label": True}]))
    assert (item.text, item.gold) == ("Passage: One. Two.\nYes or no: Is it?", "yes")


@pytest.mark.parametrize(
    "questions",
    [
        {
            "questions": [
                {"question": "P?", "options": TOOLS, "gold_label": 3},
                {"question": "Q?", "options": TOOLS, "gold_label": 1},
            ]
        },
        {"questions": ["P?", "Q?"], "options": [TOOLS, TOOLS], "answers": ["C", "A"]},
        {"question1": "P?", **numbered("question1option", TOOLS, 1), "question1_gold_label": 3}
        | {"question2": "Q?", **numbered("question2option", TOOLS, 1), "question2_gold_label": 1},
    ],
)
def test_questions_share_their_records_passage(saved, questions):
    items = read(saved({"id": "a", "article": "Long ago.", **questions}))
    assert [(one.id, one.passage, one.question, one.gold) for one in items] == [
        ("a.1", "Long ago.", "P?", "C"),
        ("a.2", "Long ago.", "Q?", "A"),
    ]


def test_spans_in_nested_paragraphs_are_open_answers(saved):
    asked = {
        "id": "x",
        "question": "Who?",
        "answers": [{"text": "The Duke", "answer_start": 0}, {"text": "Ann"}],
    }
    (item,) = read(saved({"data": [{"paragraphs": [{"context": "Ann, the Duke.", "qas": [asked]}]}]}))
    assert (item.id, item.passage, item.gold, item.open_answer) == (
        "x",
        "Ann, the Duke.",
        ["duke", "ann"],
        "text",
    )


def test_a_table_without_a_header_keeps_every_row(saved):
    path = saved("Which is a verb?,run,red,A\nWhat is read?,question,text,B\n", "mmlu.csv")
    assert [(item.question, item.gold) for item in read(path)] == [
        ("Which is a verb?", "A"),
        ("What is read?", "B"),
    ]
    path = saved("2,Which of these is a colour?,run,red\n1,Which is a verb?,run,red\n", "other.csv")
    assert "by number" in refusal(path)
    assert [item.gold for item in read(path, "--field question=2 --field options=3,4 --field answer=1")] == [
        "B",
        "A",
    ]


def test_the_right_option_is_shuffled_in_by_seed(saved):
    rows = [f"Q{n}?,Ice,Glass; Brick; Iron" for n in range(40)]
    path = saved("\n".join(["Question,Best Answer,Incorrect Answers", *rows]), "truth.csv")
    assert {item.gold for item in read(path)} == {*"ABCD"}
    assert {item.options[item.gold] for item in read(path)} == {"Ice"}
    assert read(path) == read(path) != read(path, seed=1)
    path = saved([SHAPES["score list"](f"{n}?", TOOLS, 0) for n in range(30)])
    assert {(item.gold, item.options[item.gold]) for item in read(path)} == {
        (key, "A spoon") for key in "ABC"
    }


@pytest.mark.parametrize(
    ("labels", "flags", "options", "golds"),
    [
        (
            ["sport", "World", "tech", "Sport"],
            "",
            ["sport", "tech", "World"],
            ["sport", "World", "tech", "sport"],
        ),
        (["maybe", "No", "true"], "", ["yes", "no", "maybe"], ["maybe", "no", "yes"]),
        ([1, 0, 2], "--labels bad,fair,good", ["bad", "fair", "good"], ["fair", "bad", "good"]),
        ([1, 2], "--labels 1,2,3", ["1", "2", "3"], ["1", "2"]),
        (
            [f"c{n:02}" for n in range(77)],
            "",
            [f"c{n:02}" for n in range(77)],
            [f"c{n:02}" for n in range(77)],
        ),
    ],
)
def test_labels(saved, labels, flags, options, golds):
    items = read(saved([{"text": "News.", "label": label} for label in labels]), flags)
    assert ([*items[0].options], [item.gold for item in items]) == (options, golds)
    assert items[0].text.endswith(f"{', '.join(options)}.")


def test_numbered_labels_take_their_names_or_ask_for_them(saved, tmp_path):
    records = [{"text": "Fine.", "label": 1}, {"text": "Awful.", "label": 0}]
    with pytest.warns(UserWarning, match="--labels"):
        assert [item.gold for item in read(saved(records))] == ["1", "0"]
    named = [record | {"label_text": name} for record, name in zip(records, ("good", "bad"), strict=True)]
    assert [item.gold for item in read(saved(named))] == ["good", "bad"]
    about = {"info": {"features": {"label": {"names": ["bad", "good"], "_type": "ClassLabel"}}}}
    table = pa.Table.from_pylist(records).replace_schema_metadata({"huggingface": json.dumps(about)})
    pq.write_table(table, tmp_path / "hub.parquet")
    assert [item.gold for item in read(tmp_path / "hub.parquet")] == ["good", "bad"]


@pytest.mark.parametrize(
    ("answers", "kind", "golds"),
    [
        (
            ["6*200 = <<6*200=1200>>1200.\n#### 1,200", "$3.50", 4.0, "1/2"],
            "number",
            ["1200", "3.5", "4", "0.5"],
        ),
        ([r"So it is $\boxed{\frac{1}{3}}$.", "-0"], "number", ["1/3", "0"]),
        ([r"2\frac{1}{2}", "9 (pears)", "5 dollars"], "number", ["2.5", "9", "5"]),
        (["10⁴", r"\leftarrow"], "text", ["10000", r"\leftarrow"]),
        (["The Nile.", "3 Musketeers", "[1, 2]"], "text", ["nile", "3 musketeers", "[1,2]"]),
    ],
)
def test_open_answers(saved, answers, kind, golds):
    items = read(saved([{"question": "?", "answer": answer} for answer in answers]))
    assert [(item.options, item.open_answer, item.gold) for item in items] == [
        ({}, kind, gold) for gold in golds
    ]


@pytest.mark.parametrize(
    ("records", "how", "golds"),
    [
        ([{"ask": "Which tool?", "options": TOOLS, "answer": "B"}], {}, ["B"]),
        ([{"question": "?", "picks": TOOLS, "answer": 0}], {}, ["A"]),
        ([{"question": "?", "meta": {"picks": TOOLS}, "answer": "A brush"}], {}, ["C"]),
        ([{"question": "?", "first": "x", "second": "y", "answer": "B"}], {}, ["B"]),
        ([{"question": "?", "guess 1": "x", "guess 2": "y", "label": n} for n in (0, 1)], {}, ["A", "B"]),
        ([{"question": "?", "options": TOOLS, "topic": "tools", "truth": "C"}], {"graded": True}, ["C"]),
        ([{"question": "?", "options": TOOLS, "answer": "A", "gold": "C"}], {}, ["C"]),
        ([{"id": 1, "question": "?", "options": TOOLS, "answer": key} for key in "AB"], {}, ["A", "B"]),
    ],
)
def test_a_refusal_prints_the_flag_that_works(saved, records, how, golds):
    path = saved(records)
    assert [item.gold for item in read(path, first_flag(refusal(path, **how)), **how)] == golds


@pytest.mark.parametrize(
    ("records", "flags", "said"),
    [
        ([{"text": "?", "label": "spam"}], "", "the other labels are not known"),
        ([{"question": "?", "answer": "B"}], "", "is a letter, and there are no options"),
        ([{"input": "?", "target_scores": {"a cat": 1, "a dog": 1}}], "", "several options as right"),
        ([{"question": "?", "options": TOOLS, "answer": [0, 1, 2]}], "", "only one right answer"),
        ([{"question": "?", "options": TOOLS, "answer": ["A", "B"]}], "", "only one right answer"),
        (
            [{"questions": ["?", "?"], "options": [TOOLS], "context": "."}],
            "",
            "2 questions, but 'options' has 1",
        ),
        ([{"question": "?", "answer": 1}], "--field answer=answr", "no field 'answr'.*nearest is 'answer'"),
        ([{"question": "?", "answer": 1}], "--field gold=answer", "role for --field"),
        ([{"question": "?", "answer": 1}], "--field answer", "takes ROLE=NAME"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(saved, records, flags, said):
    assert re.search(said, refusal(saved(records), flags))


def test_what_is_left_over_is_named(saved):
    story = "The ferry leaves at nine and takes an hour. It carries bicycles but no cars."
    path = saved([{"question": "When?", "options": TOOLS, "about": {"tale": story}, "key": "B"}])
    with pytest.warns(UserWarning, match="Fields left over|no prompt") as caught:
        (item,) = read(path)
    ungraded, unshown = (str(one.message) for one in caught)
    assert item.gold is None
    assert "nothing will be graded" in ungraded
    assert "'about.tale', 'key'" in ungraded
    (item,) = read(path, f"{first_flag(ungraded)} {first_flag(unshown).replace('NAME', 'about.tale')}")
    assert (item.passage, item.gold) == (story, "B")
    assert read(path, "--field passage=none --field answer=none")[0].text == "When?"


def test_rows_without_a_gold_are_kept_unless_the_scenario_needs_it(saved):
    path = saved([{"question": "?", "options": TOOLS, "label": gold} for gold in (0, None, -1)])
    with pytest.warns(UserWarning, match="2 of 3 questions have no 'label'"):
        assert [item.gold for item in read(path)] == ["A", None, None]
    with pytest.warns(UserWarning, match="are left out: line 2, line 3"):
        assert [item.gold for item in read(path, graded=True)] == ["A"]


def test_a_passage_that_is_missing_among_others_is_pointed_out(saved):
    with pytest.warns(UserWarning, match="line 2: there is no passage here, though 2 other"):
        read(saved([{"passage": text, "question": "?", "answer": "yes"} for text in ("One.", "", "Two.")]))


@pytest.mark.parametrize("labels", [["same", "other", "-"], [0, 1, 2, -1]])
def test_a_pair_of_sentences_is_kept_whole_and_a_withheld_label_is_no_class(saved, labels):
    path = saved([{"sentence1": "A long one.", "sentence2": "Two.", "gold_label": label} for label in labels])
    with warnings.catch_warnings(action="ignore"):
        last = read(path, first_flag(refusal(path)))[-1]
    assert (last.question, len(last.options), last.gold) == ("A long one.\nTwo.", len(labels) - 1, None)


def test_lettered_parts_of_a_question_are_not_options(saved):
    (item,) = read(saved([{"question": "Add (a) 4 and (b) 5.", "answer": 9}]))
    assert (item.question, item.options, item.gold) == ("Add (a) 4 and (b) 5.", {}, "9")


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("['a' 'b c']", ["a", "b c"]),
        ("[\"it's\" 'b'\n 'c']", ["it's", "b", "c"]),
        ("[ 1 -2  3]", ["1", "-2", "3"]),
    ],
)
def test_a_list_as_numpy_prints_it(tmp_path, cell, items):
    with (tmp_path / "q.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "options"], [1, cell]])
    assert read_rows(tmp_path / "q.csv")[0].texts("options") == items


@pytest.mark.parametrize("cell", ["['a' 'b', 'c']", "['a' ... 'z']"])
def test_a_list_with_a_comma_or_items_missing_is_refused(saved, cell):
    assert "is not valid JSON" in refusal(saved([{"question": "?", "options": cell}]))


def test_limits_count_the_unpacked_size(tmp_path):
    (tmp_path / "big.gz").write_bytes(gzip.compress(b" " * 100_000_001, 1))
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 300), pa.array(["x" * 500_000]))
    pq.write_table(pa.table({"question": repeated}), tmp_path / "big.parquet", store_schema=False)
    for name in ("big.gz", "big.parquet"):
        assert "unpacked, it is over the limit of 100 MB" in refusal(tmp_path / name)


@pytest.mark.parametrize("format", ["gzip", "parquet"])
def test_a_download_that_was_cut_short_is_named(tmp_path, format):
    FORMATS[format]([SHAPES["letter"]("?", TOOLS, 0)], path := tmp_path / "q")
    path.write_bytes(path.read_bytes()[:-12])
    assert "was not downloaded whole" in refusal(path)


def test_images_are_refused(tmp_path):
    pq.write_table(pa.table({"question": ["What is this?"], "image": [b"\x89PNG"]}), tmp_path / "q")
    assert "binary data" in refusal(tmp_path / "q")
