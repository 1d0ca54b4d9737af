import json
import math
import os
from pathlib import Path
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beacof import Field
from beacof._calls.fields import distribution
from beacof._calls.parse import read_fields
from beacof._calls.text import Unreadable, read_speech, repeats

REFERENCE = Path(
    os.environ.get("BEACOF_REPLIES") or Path(__file__).parents[4] / "shared" / "reference" / "replies.jsonl"
)
STRATEGIES = ("cooperate", "coopete", "compete")
CITY = Field.choice({"A": "Lima", "B": "La Paz", "C": "Quito"})
SHARE = Field.number(0, 1)
NAMES = Field.several(Field.text())
FORM = Field.group({"answer": CITY, "score": SHARE, "names": NAMES, "age": Field.number(0, 99, integer=True)})


def reading(reply: str | None, field: Field, cut: bool = False, name: str = "answer") -> Any:
    try:
        return read_fields(reply, Field.group({name: field}), cut)[name]
    except Unreadable:
        return None


def speech(reply: str | None, cut: bool = False) -> str | None:
    try:
        return read_speech(reply, "prosecution", ["defence", "doctor_2"], cut)
    except Unreadable:
        return None


def forecast(reply: str) -> list[float] | None:
    try:
        return list(read_fields(reply, distribution(STRATEGIES)).values())
    except Unreadable:
        return None


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference replies are not part of the repository")
def test_every_reference_reply_is_read_as_it_says() -> None:
    rows = [json.loads(line) for line in REFERENCE.read_text("utf-8").splitlines()]
    assert rows
    for row in rows:
        reply, cut, (name, _, detail) = (
            row["reply"],
            row["finish_reason"] == "length",
            row["asked"].partition(": "),
        )
        if name == "answer":
            options = dict(option.split(" ", 1) for option in detail.removeprefix("one of ").split(", "))
            read = reading(reply, Field.choice(options), cut)
        elif name == "score":
            read = reading(reply, SHARE, cut, name)
        else:
            read = forecast(reply) if name == "forecast" else speech(reply, cut)
        assert read == pytest.approx(row["reading"]), reply


@pytest.mark.parametrize(
    "reply",
    [
        '{"answer": "C"}',
        '```JSON\n{"answer": "C",}\n```',
        '```json{"answer": "C"}```',
        "```C```",
        "Of course! {'ANSWER': 'c'} Anything else?",
        '{"answer": "quito."}',
        '{"answer": "C) Quito"}',
        '{"answer": "Option C"}',
        '{"result": {"answer": "C"}}',
        '[{"answer": "C"}]',
        '{"why": "a } and a\nline break", "answer": "C"}',
        '{"answer": "C"} To repeat: {"answer": "C"}',
        '{"answer": "C", "answer": "C"}',
        '<thinking>{"answer": "A"}</thinking>{"answer": "C"}',
        "Lima, perhaps?</think>C",
        "｛“answer”：“Ｃ”｝",
        "**Final answer:** C",
        "It lies on the equator. The answer is C.",
        "[c]",
    ],
)
def test_an_untidy_choice_is_read(reply: str) -> None:
    assert reading(reply, CITY) == "C"


@pytest.mark.parametrize(
    "reply",
    [
        None,
        " \n",
        "A city in the Andes.",
        "Answer: not C",
        "Answer: A\nAnswer: C",
        '{"answer": "D"}',
        '{"answer": "A, C"}',
        '{"answer": "A) Quito"}',
        '{"answer": ["A", "C"]}',
        '{"answer": null}',
        '{"answer": "A"} or {"answer": "C"}',
        '{"answer": "A", "answer": "C"}',
        "{'answer': 'A', 'answer': 'C'}",
        '{"answer": "C',
        '<think>{"answer": "C"}',
        pytest.param("{answer: 0x" + "f" * 4000 + "}", id="a number too long to print"),
        pytest.param('{"answer":' * 5000 + "1" + "}" * 5000, id="deep nesting"),
    ],
)
def test_a_choice_is_never_guessed(reply: str | None) -> None:
    assert reading(reply, CITY) is None


@pytest.mark.parametrize(
    ("reply", "field", "value"),
    [
        ('{"answer": "0.25"}', SHARE, 0.25),
        ('{"answer": "40 %"}', SHARE, 0.4),
        ('I see 3 gaps. {"answer": .5 /* middling */}', SHARE, 0.5),
        ("Answer: 1", SHARE, 1.0),
        ('{"answer": "12,500"}', Field.number(0, 10**6, integer=True), 12500),
        ('{"answer": "12,5"}', Field.number(0, 1000), None),
        ('{"answer": "50%"}', Field.number(0, 60), None),
        ('{"answer": 2.5}', Field.number(0, 9, integer=True), None),
        ('{"answer": 1.01}', SHARE, None),
        ('{"answer": -Infinity}', SHARE, None),
        ('{"answer": false}', SHARE, None),
        ("Between 0.2 and 0.4", SHARE, None),
        ('{"answer": ".5"}', Field.choice({"A": "5", "B": "50"}), None),
        ('{"answer": ["Ana", "Bo", "Ana"]}', NAMES, ["Ana", "Bo"]),
        ('{"answer": "Ana"}', NAMES, ["Ana"]),
        ('["Ana", "Bo"]', NAMES, ["Ana", "Bo"]),
        ("Answer: ['Ana', 'Bo']", NAMES, ["Ana", "Bo"]),
        ("Answer: Ana, Bo", NAMES, None),
        ("Just words.", Field.text(), "Just words."),
        ('{"answer": "half a', Field.text(), None),
    ],
)
def test_numbers_lists_and_texts(reply: str, field: Field, value: Any) -> None:
    assert reading(reply, field) == value


def test_a_value_cut_at_the_token_limit_is_not_trusted() -> None:
    assert reading("0.2", SHARE, cut=True) is None
    assert reading('{"answer": 0.25} because', SHARE, cut=True) == 0.25


def test_a_forecast_is_scaled_but_never_invented() -> None:
    assert forecast('{"COMPETITION": 0.2, "co-opetition": 0.1, "Cooperate": 0.1}') == [0.25, 0.25, 0.5]
    assert forecast('{"cooperate": 0.0, "coopete": 0.0, "compete": 0.0}') is None
    assert forecast('{"cooperate": 0.5, "compete": 0.5}') is None


def test_the_complaint_names_the_field_and_what_it_takes() -> None:
    with pytest.raises(Unreadable, match='for "score", it must be a number from 0 to 1'):
        read_fields('{"answer": "A", "score": 8, "names": [], "age": 3}', FORM)


@pytest.mark.parametrize(
    ("reply", "cut", "words"),
    [
        ("**Prosecution (round 2):** He lied.", False, "He lied."),
        ("<think>Be firm.</think>He lied.", False, "He lied."),
        ("He lied. Doctor 2: No, he", True, "He lied."),
        ("He lied.\n\n**Defence:** He did not.", False, "He lied."),
        ("I ask the defence: where was he?", False, "I ask the defence: where was he?"),
        ("He lied. He told Dr. Okafor that 3.5", True, "He lied."),
        ("他撒谎了。而且他", True, "他撒谎了。"),
        ("Doctor_2: I agree.", False, None),
        ("He told the", True, None),
        ("Prosecution: ...", False, None),
    ],
)
def test_a_speech_is_the_speakers_own_whole_sentences(reply: str, cut: bool, words: str | None) -> None:
    assert speech(reply, cut) == words


def test_a_repeat_is_noticed_through_small_changes() -> None:
    earlier = ["The camera shows him at the door with the knife in his hand."]
    assert repeats("Again, the camera shows him at the door with the knife.", earlier)
    assert not repeats("The camera was broken on the night of the attack.", earlier)


PIECES = [*"{}[]:,\"'\\\n .%-C7", '"answer"', '"score"', "Answer:", "Defence:", "<think>", "</think>", "```"]
PIECES += ["//", "/*", "NaN", "1e999", "0x", "\ud83d", "\\ud83d", "\\u", "｛", "｝", "²", "٣", '{"answer": ']
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["C", "9%", 0.5]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)
REPLIES = (
    st.text()
    | st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
    | VALUES.map(lambda value: json.dumps({"answer": value}))
)


@settings(derandomize=True, deadline=None, max_examples=600, database=None)
@given(REPLIES, st.booleans())
def test_any_text_gives_a_valid_value_or_is_unreadable(reply: str, cut: bool) -> None:
    assert reading(reply, CITY, cut) in (None, "A", "B", "C")
    share = reading(reply, SHARE, cut)
    assert share is None or (type(share) is float and math.isfinite(share) and 0 <= share <= 1)
    for text in (reading(reply, Field.text(), cut), *(reading(reply, NAMES, cut) or ())):
        assert text is None or text.strip().encode()
    words = speech(reply, cut)
    assert words is None or words == words.strip() != ""


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.fixed_dictionaries(
        {
            "answer": st.sampled_from("ABC"),
            "score": st.floats(0, 1),
            "names": st.lists(st.text(min_size=1).filter(lambda name: name == name.strip()), unique=True)
            | st.just(["a </think> tag", "```python\nfence```"]),
            "age": st.integers(0, 99),
        }
    ),
    st.sampled_from(["{}", "```json\n{}\n```", "Here it is: {} Done.", "<think>Hm.</think>\n{}"]),
)
def test_a_valid_value_survives_any_wrapping(value: dict[str, Any], wrapping: str) -> None:
    if wrapping != "{}":  # outside a reply that is JSON alone, tags and fences are taken for markup
        value["names"] = [name for name in value["names"] if "<" not in name and "`" not in name]
    assert read_fields(wrapping.format(json.dumps(value, ensure_ascii=False)), FORM) == value
