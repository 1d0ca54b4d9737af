"""An interval, its p-value and its verdict agree, and equal arms are rarely called different."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beacof import Comparison
from beacof._stats.comparison import Contrast
from beacof._stats.comparison import tested as with_correction
from benchmarks.calibration import differences, false_alarms, false_alarms_with_memory


@st.composite
def contrasts(draw):
    rng, count = np.random.default_rng(draw(st.integers(0, 1000))), draw(st.integers(1, 40))
    lead, kind = draw(st.floats(-0.6, 0.6)), draw(st.sampled_from(["right", "share", "tiny", "constant"]))
    gaps = {
        "right": 1.0 * (rng.random(count) < 0.5 + lead) - (rng.random(count) < 0.5),
        "share": rng.uniform(-0.4, 0.4, count) + lead,
        "tiny": rng.normal(lead, 1, count) * 1e-5,
        "constant": np.full(count, round(lead, 2)),
    }[kind]
    bounds = None if kind == "tiny" else (-1, 1)
    return Contrast("score", "a", "b", gaps.tolist(), bounds, draw(st.sampled_from([1, 1.5, 6])))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(contrasts(), min_size=1, max_size=5))
def test_an_interval_excludes_zero_exactly_when_the_difference_is_clear(family):
    for tested in with_correction(family):
        for row in (tested, tested.reversed()):
            assert row.clear == (row.p_holm < 0.05) == (row.verdict != "no clear difference")
            for ends in (row.ci95 or (), row.figures()[1:], row.figures(0, scale=100)[1:]):
                low, high = map(float, ends or (0, 0))
                assert (low > 0 or high < 0) == row.clear
            assert not row.ci95 or row.ci95[0] - 1e-9 <= row.difference <= row.ci95[1] + 1e-9


def scores(wins, losses, cases=100):
    values = [1] * wins + [0] * losses + [0.5] * (cases - wins - losses)
    return dict(enumerate(values)), dict(enumerate(1 - value for value in values))


def test_a_difference_that_is_clear_alone_gets_a_wider_interval_among_others():
    a, b = scores(15, 4)
    sides = {"a": a, "b": b, "c": a, "d": a}
    (alone,) = Comparison.among("accuracy", sides, [("a", "b")], (0, 1))
    first, *_ = Comparison.among("accuracy", sides, [("a", "b"), ("a", "c"), ("a", "d")], (0, 1))
    assert (alone.clear, alone.level, alone.difference) == (True, 0.95, 0.11)
    assert (first.clear, first.level, first.p) == (False, pytest.approx(1 - 0.05 / 3), alone.p)
    assert first.ci95[0] <= 0 < alone.ci95[0] < alone.ci95[1] < first.ci95[1]


def test_sides_without_a_case_in_common_are_named():
    with pytest.raises(ValueError, match="a and b have no case in common"):
        Comparison.among("accuracy", {"a": {"1": 1}, "b": {"2": 1}}, [("a", "b")])


@pytest.mark.parametrize("arms", [2, 4])
def test_equal_arms_are_rarely_called_different(arms):
    assert 0 < false_alarms(cases=20, repeats=3, arms=arms, trials=400) <= 0.05


@pytest.mark.parametrize("feedback", [1, 0.1])
def test_equal_arms_with_a_memory_are_rarely_called_different(feedback):
    assert false_alarms_with_memory(cases=100, liars=2, feedback=feedback, arms=2, trials=80) <= 0.05


def test_a_real_lead_is_covered_and_found():
    covered, found = differences(cases=200, lead=0.2, trials=30)
    assert (covered >= 0.93, found >= 0.9) == (True, True)
