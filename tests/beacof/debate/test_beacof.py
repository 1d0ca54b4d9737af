import anyio
import attrs
import pytest

from beacof import Agent, InputError
from beacof._analysis.audit import audit
from beacof._debate.topology import hearing, resolve_topology
from tests.support.scripted import Pair, Scripted, judged, rated, speaker, stakes


def meta(ann, bob):
    def script(prompt, keys):
        if "scores" in keys:
            return rated(Pair.dimensions, {"ann": ann, "bob": bob}[judged(prompt)])
        return stakes(keys) if "ann" in keys else None

    return Scripted(script)


def episode(run, scenario=Pair, **options):
    (record,) = run(scenario, limit=1, **options).episodes()
    return record


def test_changing_only_a_belief_changes_the_strategy(run):
    doubted, admired = (
        episode(run, model=meta(*scores), rounds=2).turns for scores in ((0.9, 0.4), (0.4, 0.9))
    )
    assert (doubted[2].payoffs, doubted[3].forecast) == (admired[2].payoffs, admired[3].forecast)
    assert (doubted[2].strategy, admired[2].strategy) == ("compete", "coopete")
    assert admired[2].advantages == pytest.approx({"bob": 0.979375}, abs=1e-6)


def test_without_beliefs_they_stay_at_the_prior(run):
    record = episode(run, model=meta(0.9, 0.1), protocol="beacof-no-belief")
    assert {mean for state in record.beliefs for mean in state.mean.values()} == {0.5}


@pytest.mark.parametrize(
    ("options", "rounds"), [({}, 3), ({"early_stop": False}, 6), ({"protocol": "beacof,cooperate"}, 6)]
)
def test_still_beliefs_end_the_debate_unless_arms_need_equal_rounds(run, options, rounds):
    model = meta(0.5, 0.5)
    record = next(run(Pair, limit=1, model=model, rounds=6, **options).episodes())
    assert record.turns[-1].round == rounds
    # None is paid for in vain: not after the end, nor before anyone has spoken.
    assert sum("neutral coordinator" in prompt for prompt in model.prompts) == rounds - 1


def test_evaluations_overlap_speeches_and_coordination(run):
    inner, finished = meta(0.9, 0.1), [0]

    async def counting(request):
        depth = max(finished) + 1
        await anyio.wait_all_tasks_blocked()
        finished.append(depth)
        return await inner(request)

    episode(run, model=counting)
    assert len(inner.prompts) == 19
    assert max(finished) <= 14


def test_a_private_profile_reaches_only_its_agent_and_whoever_checks_its_speech(run):
    episode(run, model=(model := Scripted()), policy="llm")
    holders = [prompt for prompt in model.prompts if "ANN-SECRET" in prompt]
    assert len(holders) > len(model.to("ann")) > 0
    assert all(
        speaker(prompt) == "ann" or "You are Ann." in prompt or "speech, by Ann," in prompt
        for prompt in holders
    )


def test_the_first_speaker_is_told_to_answer_nobody(run):
    episode(run, model=(model := Scripted()), protocol="compete", rounds=1)
    assert ["Compete:" in prompt for prompt in model.prompts] == [False, True]


def test_the_llm_policy_plays_what_the_model_picks(run):
    model = Scripted(
        lambda prompt, keys: (
            {"strategy": "Cooperation"} if "strategy" in keys else meta(1, 0).script(prompt, keys)
        )
    )
    record = episode(run, model=model, policy="llm")
    assert {turn.strategy for turn in record.turns} == {"cooperate"}
    assert [turn.regret for turn in record.turns] == [0, 0] + [2] * 6


def test_sixteen_agents_on_a_ring_hear_only_their_neighbours(run):
    class Ring(Pair):
        agents = [Agent(f"seat_{n}") for n in range(16)]

    record = episode(run, Ring, model=(model := Scripted()), topology="ring", rounds=2)
    assert {state.subject for state in record.beliefs if state.observer == "seat_0"} == {"seat_1", "seat_15"}
    assert [n for n in range(16) if f"\nSeat {n} (" in model.to("seat_0")[-1]] == [0, 1, 15]


def test_seats_take_the_models_in_turn(run):
    record = episode(run, model=["synthetic/a", "synthetic/b"], rounds=1)
    assert [turn.model for turn in record.turns] == ["synthetic/a", "synthetic/b"]


def test_priors_and_forgetting_may_differ_by_agent(run):
    class Uneven(Pair):
        agents = (Agent("ann", prior_mean=0.2, prior_precision=2, forgetting=1), Agent("bob"))

    of_bob, of_ann = episode(run, Uneven, model=meta(0.9, 0.9), rounds=1).beliefs
    assert (of_bob.mean["v"], of_bob.precision["v"], of_ann.precision["v"]) == pytest.approx((0.4, 2.8, 1.1))


def test_an_edge_list(tmp_path):
    (file := tmp_path / "edges.txt").write_text("# who hears whom\n1 2\nb > c\n")
    assert hearing(resolve_topology(str(file)), list("abc")) == {"a": ("b",), "b": ("a",), "c": ("b",)}
    assert hearing("star", list("abc")) == {"a": ("b", "c"), "b": ("a",), "c": ("a",)}
    with pytest.raises(InputError, match="names '2'"):
        hearing(resolve_topology(str(file)), ["a"])


@pytest.mark.parametrize(
    "options", [{}, {"policy": "quantal"}, {"forecast": "equilibrium"}, {"reader": "probe"}]
)
def test_the_audit_passes_a_true_record_and_catches_each_alteration(run, options):
    record = episode(run, **options)
    assert audit([record])["max_difference"] < 1e-12
    turn, *turns = record.turns
    state, *states = record.beliefs
    other = next(strategy for strategy in turn.payoffs if strategy != turn.strategy)
    nudged = attrs.evolve(state, mean=state.mean | {"v": state.mean["v"] + 1e-8})
    assert not audit([attrs.evolve(record, turns=(attrs.evolve(turn, strategy=other), *turns))])["ok"]
    assert not audit([attrs.evolve(record, beliefs=(nudged, *states))])["ok"]
    assert not audit([attrs.evolve(record, beliefs=tuple(states))])["ok"]
    assert (turn.residual is not None) == ("forecast" in options)
