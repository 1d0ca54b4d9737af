import builtins
import itertools
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from beacof._data.open_answers import kind_of, normal

seeded = settings(derandomize=True, deadline=None, database=None)

# The answers in a row are equal, and differ from those in every other row.
EQUAL = [
    ["1200", "$1,200.00", r"\$1,\!200", "1 200", "1.2e3", r"1.2\times10^3", r"\boxed{1{,}200}"],
    ["3.5", "3 1/2", r"3\frac{1}{2}", "3½", "7/2", "x = 7/2", r"\dfrac72"],
    ["-3.5", r"-3\frac12", "−7/2", "-$3.50"],
    ["1/6", "2/12", "0.1666666666666667", "0.16666666666666666"],
    ["0.166667"],
    ["0.0000001"],
    ["0.0000002"],
    ["30", r"30^\circ", "30°", "30%", "30 🎉"],
    ["9", "9 (pears)", "3^2", "3(3)"],
    [r"\sqrt{8}", r"2\sqrt2", "sqrt(8)", "2√2", r"\frac{4}{\sqrt{2}}", "8^(1/2)"],
    ["2.828427"],
    [r"\sqrt{e}", "e^{0.5}"],
    ["10", r"\binom{5}{2}", "5!/12"],
    [r"\frac{\pi}{2}", "pi/2", "0.5π"],
    ["ln 2", r"\ln(2)"],
    ["2", r"\log_2 4", "4(1/2)"],
    ["(x+1)^2", "x^2 + 2x + 1", "1 + x(x+2)"],
    ["2m", "m*2", "m + m"],
    ["y = 2x + 3", "y=3+2x"],
    ["2x + 3"],
    ["1/(1+i)", r"\frac{1}{2} - \frac{i}{2}"],
    ["2, 7", "2,7"],
    ["7, 2"],
    ["1, 200"],
    ["(1/2, 2]", r"\left(0.5, \sqrt{4}\right]"],
    ["(1/2, 2)"],
    [r"\infty", "∞"],
    [r"(-\infty, 2] \cup [3, \infty)", "(-∞,2] ∪ [3,∞)"],
    [r"x \geq y", "x ≥ y"],
    [r"\{0.5, 2\}", "{1/2,2}"],
    ["1990-1995"],
    ["2000-2005"],
    ["12 Angry Men", "12 angry men"],
    ["12 Monkeys"],
    ["A negative", "a negative."],
    ["negative"],
    ["A dog", "the dog", "Dog."],
]
TOO_LARGE = [
    "9^9^9^9",
    "9^{9^{9^{9}}}",
    "(9^{9^{9^9}}, 1)",
    "((9^{300})^{300})^{300}",
    "99999999!",
    r"\sin(9^{9^{9^9}})",
    "e^{e^{e^{e^9}}}",
    "(x+y+z)^{999}",
    "2^{x+999999999}",
    r"\binom{9^{99}}{9^{50}}",
    r"\binom{999999937}{1/2}",
    "(" * 50 + "1+1" + ")" * 50,
]


def test_answers_have_one_form_exactly_when_they_are_equal():
    forms = [{normal(text, "text") for text in row} for row in EQUAL]
    assert [(row, form) for row, form in zip(EQUAL, forms, strict=True) if len(form) != 1] == []
    assert len(set().union(*forms)) == len(EQUAL)


@pytest.mark.parametrize(
    "text",
    [
        "18 eggs",
        "18 (eggs)",
        "18cm",
        r"18\text{ cm}^2",
        "18 miles per hour",
        "18个",
        "18 (°C)",
        "18 (dozen)",
        "18 two-seaters",
    ],
)
def test_a_number_may_have_a_unit(text):
    assert (kind_of(text), normal(text, "number")) == ("number", "18")


@pytest.mark.parametrize(
    "text",
    [
        *("I cannot answer question 5", "≠ 5", "5 or 6", "at least 5", "5 is wrong", "5x", "5 pm", "5 May"),
        *("5 Millionen", "5 millones", "5 tenths", "5 dozen", "$5M", "5k", "5万", "5 squared", "5,5", "5-6"),
        *("5 tens", "5 point five", "5 times ten"),
    ],
)
def test_words_that_change_a_number_leave_none(text):
    assert (kind_of(text), normal(text, "number")) == ("text", None)


def spellings(value):
    yield f"{value.numerator}/{value.denominator}"
    yield rf"\frac{{{value.numerator}}}{{{value.denominator}}}"
    yield f"({value.numerator})/({value.denominator})"
    if value > 1 and value.denominator > 1:
        yield f"{int(value)} {value.numerator % value.denominator}/{value.denominator}"
    if 10**9 % value.denominator == 0:
        yield f"{Decimal(value.numerator) / value.denominator:,f}"


NUMBERS = st.fractions(-(10**4), 10**4, max_denominator=999) | st.decimals(-(10**4), 10**4, places=9).map(
    Fraction
)


@settings(seeded, max_examples=150)
@given(
    NUMBERS,
    NUMBERS | st.integers(1, 30).map(lambda n: Fraction(1, 10**n)),
    st.sampled_from(["number", "text"]),
)
def test_unequal_numbers_never_match_and_equal_ones_do(one, gap, kind):
    assume(gap)
    first, second = ({normal(text, kind) for text in spellings(value)} for value in (one, one + gap))
    assert len(first) == len(second) == 1
    assert [Fraction(form) for form in (*first, *second)] == [one, one + gap]


PIECES = [*"0129xyie+-*/^(){},=!. ", r"\frac", r"\sqrt", r"\pi", "ln", "the ", " cm", "1/2", "100"]


@settings(seeded, max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.sampled_from([*itertools.chain(*EQUAL)])
)
def test_a_normal_form_is_its_own(text):
    for kind in ("number", "text"):
        if form := normal(text, kind):
            assert normal(form, kind) == form


def test_formulas_are_read_off_the_main_thread_and_none_is_too_large_to_return():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(normal, TOO_LARGE, itertools.repeat("number"))) == {None}
        assert len(set(pool.map(normal, TOO_LARGE, itertools.repeat("text")))) == len(TOO_LARGE)
        assert pool.submit(normal, r"\sqrt{98}", "number").result() == r"7\sqrt{2}"


def test_nothing_of_an_answer_but_its_digits_is_evaluated(monkeypatch):
    normal(r"\sqrt{12}", "text")
    sources, evaluate = [], eval
    monkeypatch.setattr(
        builtins, "eval", lambda source, *rest: sources.append(source) or evaluate(source, *rest)
    )
    for text in ("__import__('os').getpid() + 1", r"\text{print(1)} + 1", "id(7) + 1", "41 + 1.25"):
        normal(text, "text")
    assert sources
    assert all(re.fullmatch(r"Integer \(\d+ \)", source) for source in sources)


def test_plain_numbers_and_words_need_no_sympy():
    answers = ["1,200", "3 1/2", r"\frac{1}{2}", "x=3/2", "9 (pears)", "Saint-Denis", "2, 7", "1990-1995"]
    program = (
        "import sys; from beacof._data.open_answers import normal\n"
        f"[normal(text, kind) for text in {answers} for kind in ('number', 'text')]\n"
        "sys.exit('sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
