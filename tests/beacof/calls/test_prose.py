import json

import pytest

from beacof import Field
from beacof._agents.answers import read_said
from beacof._calls.fields import open_answer
from tests.support.scripted import SHARED, needs_shared

CITY = Field.choice({"A": "Lima", "B": "La Paz", "C": "Quito"})


@pytest.mark.parametrize(
    "reply",
    [
        "It lies on the equator. (C)",
        "Lima (A) is on the coast, and La Paz (B) is far south.\n\n(C)",
        "Having read the others, the updated answer is: C) Quito, which lies on the equator.",
        "Therefore, the most accurate answer to the question is (C) Quito. (X)",
        "The best option is:\n\nC) the capital of Ecuador",
        "Hence, option (C) is the most suitable answer.",
        "Two agents who chose option (A) as the correct answer forgot the map. The answer is C.",
        "The answer is A.\n\nHaving read the others, my revised answer is C.",
        "Therefore, the city on the equator is Quito (C).",
        "It lies on the equator.\n\nC) Quito",
        "✅ Answer: C",
        "The answer is C 🎉",
        r"I will put it in \boxed{}. So \boxed{C}",
    ],
)
def test_a_choice_is_read_from_prose(reply):
    assert read_said(reply, CITY, False).answer == "C"


@pytest.mark.parametrize(
    "reply",
    [
        "The answer is (A).\n\n(C)",
        "The answer is A. That was the final match of the season. The answer is C.",
        "The updated answer is: A) + C)",
        "Therefore, the answer is (A, C) Lima and Quito.",
        "Either could be meant. (A, C)",
        "Therefore, the answer is (A) Quito.",
        "Therefore, we can rule out (C).",
        "Therefore, it is not (C).",
        "If it lies on the equator, the correct answer is (C).",
        "Bob says that the correct answer is (C).",
        "Is the best choice (C)?",
        "The options are:\nA) Lima\nB) La Paz\nC) Quito",
        "Lima is on the coast. (A)\nQuito is high. (C)",
        "That one is wrong. (C)",
    ],
)
def test_an_option_that_is_only_mentioned_is_not_read(reply):
    assert read_said(reply, CITY, False).answer is None


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("🎯 Final Answer: **12**", "12"),
        (r"It goes in \boxed{}. It is \boxed{12}", "12"),
        ("Adding them up, the updated answer is 12 hats.", "12"),
        ("#### 12\n\nQuestion: What is the final score?\n#### 30", None),
    ],
)
def test_an_open_answer_is_read_from_prose(reply, answer):
    assert read_said(reply, open_answer("number"), False).answer == answer


@needs_shared
def test_nine_in_ten_replies_of_real_debates_are_read():
    debates = map(json.loads, (SHARED / "data" / "debates_clean.jsonl").read_text("utf-8").splitlines())
    answers = [
        read_said(message["content"], Field.choice(debate["options"]), False).answer
        for debate in debates
        for message in debate["messages"]
    ]
    assert answers.count(None) <= 0.1 * len(answers) == 180
