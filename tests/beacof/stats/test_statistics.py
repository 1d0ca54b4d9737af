import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta

from beacof import Estimate, InputError
from beacof._analysis.compare import compare
from beacof._stats.gaffke import gaffke
from beacof._stats.paired import holm, sign_flip_p
from benchmarks.calibration import coverage, coverage_near_ceiling, coverage_with_memory
from tests.support.scripted import Pair


def test_an_unbounded_score_gets_students_interval():
    estimate = Estimate.of((str(case), 0, value) for case, value in enumerate([10, 12, 14]))
    assert estimate.ci95 == pytest.approx((12 - 4.302653 * 2 / 3**0.5, 12 + 4.302653 * 2 / 3**0.5))


def test_copies_of_a_case_do_not_narrow_the_interval():
    once, often = (
        Estimate.of(((str(c), r, c % 2) for c in range(10) for r in range(n)), (0, 1)) for n in (1, 5)
    )
    assert (often.ci95, often.n, often.sd) == (once.ci95, 10, 0)


def test_one_case_gives_no_interval_and_agreement_does_not_give_certainty():
    assert Estimate.of([("a", 0, 1), ("a", 1, 0)]).ci95 is None
    assert Estimate.of(((str(case), 0, 1) for case in range(10)), (0, 1)).ci95 == pytest.approx(
        (0.6915, 1), abs=1e-4
    )


def test_intervals_cover_the_truth_with_correlated_repeats():
    assert 0.93 <= coverage(cases=40, repeats=5, accuracy=0.6, trials=400) < 0.99


@pytest.mark.parametrize(("cases", "repeats"), [(15, 5), (15, 10), (30, 5)])
@pytest.mark.parametrize("hard", [0.05, 0.1])
def test_intervals_cover_the_truth_near_the_ceiling(cases, repeats, hard):
    assert coverage_near_ceiling(cases, repeats, hard, trials=200) >= 0.93


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(2, 30), st.integers(1, 10), st.data())
def test_no_wrong_answer_raises_either_end(cases, repeats, data):
    usual = data.draw(st.sampled_from([0, repeats]))
    rights = data.draw(
        st.lists(st.just(usual) | st.integers(0, repeats), min_size=cases - 1, max_size=cases - 1)
    )
    last = data.draw(st.integers(1, repeats))
    before, after = (
        Estimate.of(
            ((str(c), r, r < k) for c, k in enumerate([*rights, own]) for r in range(repeats)), (0, 1)
        )
        for own in (last, last - 1)
    )
    assert after.ci95[0] <= before.ci95[0] + 1e-9
    assert after.ci95[1] <= before.ci95[1] + 1e-9


def test_gaffkes_interval_is_what_its_definition_gives():
    assert gaffke([1] * 11 + [0] * 4) == pytest.approx(
        (beta.ppf(0.025, 11, 5), beta.ppf(0.975, 12, 4)), abs=1e-6
    )
    shares = [1, 1, 1, 0.8, 0.8, 0.2, 1, 0.6]
    weights = np.random.default_rng(0).dirichlet([1] * 9, 200_000)
    drawn = np.quantile(weights @ [*shares, 0], 0.025), np.quantile(weights @ [*shares, 1], 0.975)
    assert gaffke(shares) == pytest.approx(drawn, abs=0.003)


@pytest.mark.parametrize("liars", [0, 2])
def test_intervals_cover_the_truth_although_a_reputation_links_the_cases(liars):
    assert 0.93 <= coverage_with_memory(cases=60, liars=liars, turn=30, trials=150) < 1


def test_the_permutation_test_and_holm_by_hand():
    assert sign_flip_p([1, 1, 1, 0]) == 2 / 8
    assert sign_flip_p([0, 0]) == 1
    assert sign_flip_p([1] * 15 + [-1] * 5) == pytest.approx(0.0414, abs=0.005)  # the sign test's value
    assert sign_flip_p([0.2] * 530 + [-0.2] * 470) == pytest.approx(0.0620, abs=0.005)
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_compare_finds_a_real_difference_between_runs(run):
    good, bad = (run("medqa", limit=12, protocol="single", model=f"synthetic?accuracy={a}") for a in (1, 0))
    (row,) = compare([good, bad])
    assert (row.difference, row.n, row.verdict) == (1, 12, "run0:single is higher")


@pytest.mark.parametrize(
    "change", [{"text": "Another?"}, {"options": ["that", "this", "neither"]}, {"gold": "C"}]
)
def test_compare_refuses_to_pair_different_cases(run, change):
    class Other(Pair):
        cases = [attrs.evolve(case, **change) for case in Pair.cases]

    with pytest.raises(InputError, match=f"not the same case.*its {next(iter(change))}"):
        compare([run(scenario, protocol="single") for scenario in (Pair, Other)])


def test_an_arm_with_a_memory_gets_a_wider_interval_for_the_same_scores(run):
    metrics = run("medqa", limit=12, protocol="vote,reputation", votes=1).metrics
    plain, linked = (metrics[arm]["accuracy"] for arm in ("vote", "reputation"))
    assert plain.mean == linked.mean
    assert linked.ci95[0] == pytest.approx(plain.mean - 1.5**0.5 * (plain.mean - plain.ci95[0]))
