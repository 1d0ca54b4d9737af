import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import logsumexp

from beacof import Reputation
from beacof._theory.voting import plurality, still_needed

KEYS, MEMBERS = list("ABCD"), list("vwxyz")
seeded = settings(derandomize=True, max_examples=60, deadline=None)
votes = st.fixed_dictionaries(dict.fromkeys(MEMBERS, st.sampled_from([*KEYS, None])))
histories = st.lists(st.tuples(votes, st.sampled_from(KEYS)), max_size=12)


def cases(count, voters, seed=0):
    rng = random.Random(seed)

    def guess(accuracy):
        return "A" if rng.random() < accuracy else rng.choice("BCD")

    return [(voters(guess), KEYS, "A") for _ in range(count)]


def learnt(members, history, forgetting=0.99):
    reputation = Reputation.prior(members)
    for case in history:
        reputation = reputation.learn(*case, forgetting)
    return reputation


def test_a_fit_is_the_mode_of_the_posterior_and_learning_case_by_case_comes_near_it():
    history = cases(300, lambda guess: {"a": guess(0.8), "b": guess(0.6), "c": guess(0.5)})

    def loss(weights):
        odds = [[sum(weights[[said[m] == key for m in "abc"]]) for key in KEYS] for said, _, _ in history]
        return np.sum(logsumexp(odds, axis=1) - np.array(odds)[:, 0]) + 0.25 * np.sum((weights - 0.5) ** 2)

    mode = minimize(loss, np.zeros(3)).x
    assert [*Reputation.fit("abc", history).weights().values()] == pytest.approx(mode, abs=1e-3)
    assert [*learnt("abc", history, 1).weights().values()] == pytest.approx(mode, abs=0.15)


def test_copies_share_one_weight_and_one_left_alone_takes_it_over():
    history = cases(600, lambda guess: {"own": guess(0.7)} | dict.fromkeys(["a", "b", "c"], guess(0.7)))
    reputation = Reputation.fit(["own", "a", "b", "c"], history)
    weights = reputation.weights()
    assert weights["a"] + weights["b"] + weights["c"] == pytest.approx(weights["own"], rel=0.15)
    assert reputation.weights(["own", "a"])["a"] == pytest.approx(weights["own"], rel=0.15)


def test_a_liar_ends_with_no_weight_and_forgetting_finds_a_turncoat_sooner():
    honest = cases(400, lambda guess: {"loyal": guess(0.6), "turncoat": guess(0.9)})
    history = honest + cases(150, lambda guess: {"loyal": guess(0.6), "turncoat": guess(0)}, 1)
    forgetful, faithful = (learnt(["loyal", "turncoat"], history, rate).weights() for rate in (0.99, 1))
    assert 0 < forgetful["turncoat"] < 0.3 < forgetful["loyal"]
    assert faithful["turncoat"] > 1


@seeded
@given(votes, st.lists(st.sampled_from([1e-6, 0.5, 1, 2]) | st.floats(0.01, 3), min_size=5, max_size=5))
def test_stopping_early_gives_the_full_votes_answer(said, values):
    weights, heard = dict(zip(MEMBERS, values, strict=True)), {}
    while needed := still_needed(weights, heard):
        heard |= {name: said[name] for name in needed}
    early, full = ([(some[name], weights[name]) for name in some] for some in (heard, said))
    assert plurality(early, random.Random(0)) == plurality(full, random.Random(0))


def test_only_as_many_are_asked_as_could_settle_it():
    weights = {"c": 1, "a": 3, "b": 2, "d": 1}
    assert still_needed(weights, {}) == ["a", "b"]
    assert still_needed(weights, {"a": "A", "b": "A"}) == []
    assert still_needed(weights, {"a": "A", "b": "B"}) == ["c"]


@seeded
@given(histories, votes, st.permutations(MEMBERS), st.permutations(KEYS))
def test_renaming_members_or_options_changes_no_chance(history, last, members, keys):
    member, key = dict(zip(MEMBERS, members, strict=True)), dict(zip(KEYS, keys, strict=True))

    def renamed(said):
        return dict(sorted((member[name], key.get(vote)) for name, vote in said.items()))

    before = learnt(MEMBERS, [(said, KEYS, gold) for said, gold in history]).chances(last, KEYS)
    after = learnt(MEMBERS, [(renamed(said), KEYS, key[gold]) for said, gold in history]).chances(
        renamed(last), KEYS
    )
    assert {key[one]: chance for one, chance in before.items()} == pytest.approx(after, abs=1e-9)


@pytest.mark.parametrize(
    ("case", "complaint"),
    [(({"q": "A"}, KEYS, "A"), "q is not one"), (({"v": "A"}, KEYS, "E"), "'E' is not")],
)
def test_a_stranger_or_an_unknown_option_is_named(case, complaint):
    with pytest.raises(ValueError, match=complaint):
        Reputation.prior(MEMBERS).learn(*case)
