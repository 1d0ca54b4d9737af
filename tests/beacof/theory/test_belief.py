import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beacof import Belief
from beacof._theory.belief import advantage_of

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
unit = st.floats(0, 1)
forgetting = st.floats(0, 1, exclude_min=True)
precisions = st.floats(0, 50)
evidence = st.lists(st.tuples(unit, unit), max_size=25)


def one(mean=0.5, precision=0.5):
    return Belief.prior(["x"], mean, precision)


def after(belief, steps, forgetting):
    for score, confidence in steps:
        belief = belief.update([score], [confidence], forgetting)
    return belief


def test_the_worked_updates():
    first = one().update([0.9], [0.8], 0.6)
    second = first.update([0.2], [0.6], 0.6)
    assert (first.mean[0], first.precision[0]) == pytest.approx((0.746154, 1.1), abs=1e-6)
    assert (second.mean[0], second.precision[0]) == pytest.approx((0.553394, 1.26), abs=1e-6)


def test_a_belief_is_a_value():
    prior = Belief.prior(["a", "b"])
    prior.update([1, 1], [1, 1])
    assert prior == Belief.prior(["a", "b"]) != Belief.prior(["a", "b"], mean=0.4)
    with pytest.raises(ValueError, match="read-only"):
        prior.mean[0] = 1


@pytest.mark.parametrize(
    ("scores", "confidence", "forgetting", "named"),
    [
        ([1.1], [1], 0.6, "scores"),
        ([math.nan], [1], 0.6, "scores"),
        ([0.5, 0.5], [1], 0.6, "scores"),
        ([0.5], [-0.1], 0.6, "confidence"),
        ([0.5], [1], 0, "forgetting"),
        ([0.5], [1], math.nan, "forgetting"),
        (["high"], [1], 0.6, "numbers"),
    ],
)
def test_bad_arguments_are_named(scores, confidence, forgetting, named):
    with pytest.raises(ValueError, match=named):
        one().update(scores, confidence, forgetting)


@seeded
@given(unit, precisions, unit, unit, forgetting)
def test_the_mean_moves_towards_the_score_and_no_further(mean, precision, score, confidence, forgetting):
    assert (
        min(mean, score)
        <= after(one(mean, precision), [(score, confidence)], forgetting).mean[0]
        <= max(mean, score)
    )


@seeded
@given(unit, precisions, unit, forgetting)
def test_no_confidence_keeps_the_mean_and_decays_the_precision(mean, precision, score, forgetting):
    assert after(one(mean, precision), [(score, 0)], forgetting) == one(mean, forgetting * precision)


@seeded
@given(precisions, evidence, st.floats(0.01, 0.99))
def test_forgetting_bounds_the_precision(precision, steps, forgetting):
    assert (
        after(one(0.5, precision), steps, forgetting).precision[0]
        <= max(precision, 1 / (1 - forgetting)) + 1e-9
    )


@seeded
@given(unit, st.floats(0.01, 50), evidence, st.randoms())
def test_without_forgetting_it_is_the_batch_posterior_in_any_order(mean, precision, steps, rng):
    total = precision + sum(w for _, w in steps)
    posterior = (precision * mean + sum(e * w for e, w in steps)) / total
    belief = after(one(mean, precision), rng.sample(steps, len(steps)), 1)
    assert (belief.mean[0], belief.precision[0]) == pytest.approx((posterior, total), abs=1e-9)


@settings(seeded, max_examples=20)
@given(st.floats(0.05, 1), st.floats(0.05, 0.9))
def test_the_gain_settles(confidence, forgetting):
    steady = after(one(0), [(0, confidence)] * 200, forgetting)
    gain = after(steady, [(1, confidence)], forgetting).mean[0]
    assert gain == pytest.approx((1 - forgetting) / (2 - forgetting), abs=1e-6)


@seeded
@given(st.floats(0.05, 1), st.floats(0.05, 0.8), st.floats(0.01, 0.15), st.integers(1, 10))
def test_faster_forgetting_follows_a_change_sooner(confidence, fast, gap, steps):
    def reached(forgetting):
        return after(one(0.1, confidence / (1 - forgetting)), [(0.9, confidence)] * steps, forgetting).mean[0]

    assert reached(fast) > reached(fast + gap)


@seeded
@given(unit, precisions, evidence, forgetting)
def test_nothing_becomes_nan_or_infinite(mean, precision, steps, forgetting):
    belief = after(one(mean, precision), steps, forgetting)
    assert np.isfinite([*belief.mean, *belief.precision]).all()
    held, blank = ((it.mean.tolist(), it.precision.tolist()) for it in (belief, one(0.5, 0)))
    assert advantage_of(held, blank) + advantage_of(blank, held) == pytest.approx(1)
