import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beacof import StageGame, Strategy
from beacof._events.evaluation import Evaluation
from beacof._events.kinds import Evidence
from beacof._events.mechanism import Mechanism, Observer
from beacof._theory.equilibrium import logit_equilibrium
from beacof._theory.game import expected_utilities, softmax
from beacof._theory.policies import best, quantal
from beacof._theory.utilities import RoundUtilities
from beacof._theory.voting import plurality
from beacof._trust.network import BeliefNetwork

DIMENSIONS = list("vwxyz")
PAIR = {"me": Observer(("peer",)), "peer": Observer(("me",))}


def utilities_of(game, network, payoffs, *rest):
    return RoundUtilities.of(game, {name: network.advantages(name) for name in payoffs}, payoffs, *rest)


def by_strategy(*values):
    return dict(zip(Strategy, values, strict=True))


def prior(observers):
    usual = {"policy": "best-response", "forecast": "meta", "choice_temperature": 1, "seed": "0"}
    return BeliefNetwork.prior(
        Mechanism(dimensions=DIMENSIONS, observers=observers, game=StageGame(), **usual)
    )


def scored(minds, **scores):
    def evidence(name, score):
        evaluation = Evaluation(dict.fromkeys(DIMENSIONS, score), dict.fromkeys(DIMENSIONS, 0.8))
        return Evidence(
            round=1, author="meta", audience=(*minds.observers,), subject=name, evaluation=evaluation
        )

    return minds.after([evidence(name, score) for name, score in scores.items()])


def reckoning(peer, me):
    minds = scored(prior(PAIR), peer=peer, me=me)
    payoffs, forecasts = (dict.fromkeys(PAIR, by_strategy(*row)) for row in ((5, 6, 7), (0.2, 0.3, 0.5)))
    return utilities_of(StageGame(), minds, payoffs, forecasts, None)


@pytest.mark.parametrize(
    ("peer", "me", "p", "utilities", "choice"),
    [
        (0.9, 0.4, 0.979375, (6.913373, 6.984531, 4.911876), "coopete"),
        (0.4, 0.9, 0.020625, (2.886627, 6.265469, 7.788124), "compete"),
    ],
)
def test_the_worked_choices(peer, me, p, utilities, choice):
    worked = reckoning(peer, me)
    assert worked.advantages["me"]["peer"] == pytest.approx(p, abs=1e-6)
    assert list(worked.utilities("me").values()) == pytest.approx(utilities, abs=1e-6)
    assert best(worked.utilities("me"), random.Random(0), 1) == choice


def test_a_lenient_evaluator_cancels_out():
    assert reckoning(0.9, 0.7).advantages["me"] == pytest.approx(reckoning(0.3, 0.1).advantages["me"])


def test_hindsight_uses_what_was_really_played():
    # At p = 1/2 against a cooperator the table adds (-0.5, 0.5, 0.5) to (5, 6, 7).
    found = reckoning(0.5, 0.5).hindsight("me", {"me": Strategy.COOPERATE, "peer": Strategy.COOPERATE})
    assert found._asdict() == pytest.approx({"regret": 2, "epsilon": 3, "brier": 0.8**2 + 0.3**2 + 0.5**2})


def test_with_no_peers_the_utility_is_the_payoff():
    assert expected_utilities(StageGame(), by_strategy(1, 2, 3), []) == by_strategy(1, 2, 3)


def test_the_seed_breaks_ties():
    assert {best(by_strategy(3, 1, 3), random.Random(seed), 1) for seed in range(20)} == {
        "cooperate",
        "compete",
    }
    ballots = [("A", 1), ("B", 0.5), ("B", 0.5), ("C", 0.9), (None, 5)]
    assert {plurality(ballots, random.Random(seed)) for seed in range(20)} == {"A", "B"}


def test_quantal_samples_the_softmax():
    rng = random.Random(0)
    counts = Counter(quantal(by_strategy(0, 1, 2), rng, 1) for _ in range(4000))
    assert [counts[strategy] / 4000 for strategy in Strategy] == pytest.approx(
        [0.090, 0.245, 0.665], abs=0.02
    )


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.integers(2, 5), st.floats(0.5, 3), st.randoms())
def test_the_equilibrium_is_a_fixed_point(size, temperature, rng):
    names = list("abcde"[:size])
    payoffs = {name: by_strategy(*(rng.uniform(0, 10) for _ in Strategy)) for name in names}
    advantages = {name: {peer: rng.random() for peer in names if peer != name} for name in names}
    mix, residual = logit_equilibrium(StageGame(), payoffs, advantages, temperature)
    assert residual < 1e-8
    for name in names:
        utilities = expected_utilities(
            StageGame(), payoffs[name], [(p, mix[o]) for o, p in advantages[name].items()]
        )
        assert softmax(utilities, temperature) == pytest.approx(mix[name], abs=1e-7)


def test_a_speaker_nobody_hears_weighs_a_half():
    observers = {"me": Observer(("peer",)), "peer": Observer(())}
    minds = scored(prior(observers), peer=0.9, me=0.4)
    assert minds.weights() == pytest.approx({"me": 0.5, "peer": 0.979375}, abs=1e-6)


def test_stillness_counts_only_in_a_row_and_only_for_listeners():
    minds = prior({"me": Observer(("peer",)), "peer": Observer(())})
    settled = []
    for score in (0.5, 0.5, 0.9, 0.63, 0.63, 0.63):
        minds = scored(minds, peer=score, me=0.5)
        settled.append(minds.settled())
    assert settled == [False] * 5 + [True]


def test_a_table_must_be_three_by_three():
    with pytest.raises(ValueError, match="3 rows of 3"):
        StageGame(strong=[[1, 2], [3, 4]])
