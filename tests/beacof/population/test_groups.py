"""Groups of more than two, their games, and who hears what in them."""

import itertools
import math
import re
from pathlib import Path

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import beacof
from beacof import Evaluation, InputError
from beacof._analysis.audit import audit_run
from beacof._population.network import Network
from beacof._theory.group_game import GroupGame, tabulated
from tests.support.scripted import Scripted

EXAMPLE = Path(__file__).parents[3] / "examples" / "public_goods.py"


def test_free_riding_takes_over_below_a_return_of_one_and_giving_above(run):
    results = run(EXAMPLE, model="none", returns=[0.9, 1.1], repeats=3)
    low, high = results.metrics.values()
    assert (low["give"].mean, high["give"].mean, high["give"].n, results.usage.calls) == (0, 1, 3, 0)
    assert (low["payoff"].mean, high["payoff"].mean) == pytest.approx((1, 4.4))
    assert audit_run(results)["ok"]
    assert len(EXAMPLE.read_text().splitlines()) <= 35


def test_an_expected_payoff_is_the_mean_over_all_that_the_others_may_do():
    functions = {
        name: lambda others, name=name: others.count(name) ** 2 - others.count("c") for name in "abc"
    }
    forecasts = [[0.2, 0.3, 0.5], [1, 0, 1], [0.1, 0.1, 0.6]]
    game = GroupGame(tuple("abc"), {tuple(counts): paid for counts, paid in tabulated(functions, 4)})
    plays = [
        (
            math.prod(own[n] / sum(own) for own, n in zip(forecasts, play, strict=True)),
            ["abc"[n] for n in play],
        )
        for play in itertools.product(range(3), repeat=3)
    ]
    assert game.expected(forecasts) == pytest.approx(
        {a: sum(p * f(o) for p, o in plays) for a, f in functions.items()}
    )


def test_beliefs_about_each_member_decide_a_best_response(run):
    class Hunt(beacof.Population):
        agents, group_size, network, rounds = 3, 3, "complete", 2
        game = {"stag": lambda others: 9.0 * ("hare" not in others), "hare": lambda others: 3}

        async def encounter(self, encounter):
            first = min(encounter.people, key=lambda person: person.name)
            first.state["moves"] = [*first.state.get("moves", ()), encounter.best_response(first)]
            encounter.pay(*["stag"] * 3)

        def measure(self, snapshot):
            return {"stags": snapshot.states[0].get("moves", []).count("stag")}

    results = run(Hunt, model="none")  # at first two stags have a chance of a quarter
    assert (results.metrics["model"]["stags"].mean, audit_run(results)["ok"]) == (5, True)


def test_a_group_is_connected_and_as_large_as_it_can_be():
    network = Network.of(8, [(0, 1, 1), (1, 2, 1), (2, 3, 1), (3, 4, 1), (5, 6, 1)])
    for group in (one for seed in range(20) for one in network.groups(seed, 4)):
        assert sorted(group) in ([0, 1, 2, 3], [1, 2, 3, 4], [5, 6])
    assert {len({*group}) for group in Network(5, None).groups(0, 4)} == {4}


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.sampled_from(["meta", "listeners"]))
def test_nothing_reaches_an_outsider_and_the_removed_meet_nobody(tmp_path_factory, seed, who):
    allowed = {}

    class Whispers(beacof.Population):
        agents, group_size, rounds, checker = 6, 4, 2, who
        cases = [beacof.Case("A market.")]
        shows_beliefs = True

        async def encounter(self, encounter):
            assert not any(person.removed for person in encounter.people)
            rng, (first, *rest) = encounter.rng, encounter.people
            to, token = rng.sample(rest, rng.randrange(len(rest) + 1)), f"TOKEN{rng.getrandbits(30)}"
            allowed[token] = {person.name for person in (first, *to)}
            before = [encounter.belief(person, first) for person in rest]
            encounter.announce(f"Note {token}.", to=to)
            await encounter.evaluate(first, await encounter.say(first, f"Say {token}.", to=to))
            moved = [
                person
                for person, old in zip(rest, before, strict=True)
                if encounter.belief(person, first) != old
            ]
            assert {*moved} == {*to}
            await encounter.gather(*(encounter.say(person, "Say more.") for person in rest))
            if rng.random() < 0.25:
                encounter.remove(rest[0])

    def script(prompt, keys):
        return None if keys else f"I say {re.search(r'Say (.*?)[.]', prompt)[1]}."

    async def slow(request):
        await anyio.sleep(request.seed % 3 / 1000)
        return await model(request)

    model, options = Scripted(script), {"model": slow, "seed": seed, "report": False}
    one = beacof.run(Whispers, out=tmp_path_factory.mktemp("one"), concurrency=1, **options)
    half = beacof.run(
        Whispers, out=tmp_path_factory.mktemp("two"), concurrency=64, max_calls=seed % 30, **options
    )
    many = beacof.resume(half.path, scenario=Whispers, model=slow, max_calls=999)
    assert (one.status, audit_run(one)["ok"], one.rows("encounters")) == (
        "complete",
        True,
        many.rows("encounters"),
    )
    for prompt in model.prompts:
        if reader := re.search(
            r"You are (Person \d)|(Person \d), who is addressed here as \"you\", knows", prompt
        ):
            assert all(
                (reader[1] or reader[2]) in allowed[token] for token in re.findall(r"TOKEN\d+", prompt)
            )


def test_one_member_gets_evidence_of_its_own(run):
    class Gossip(beacof.Population):
        agents, group_size, network, rounds = 3, 3, "complete", 1

        async def encounter(self, encounter):
            ann, bob, cat = sorted(encounter.people, key=lambda person: person.name)
            await encounter.evaluate(ann, "Hello.", Evaluation({"truth": 0}), observer=bob)
            assert encounter.trust(bob, ann) < encounter.trust(cat, ann) == 0.5

    results = run(Gossip, model="none")
    assert (results.status, audit_run(results)["ok"]) == ("complete", True)
    assert {(row["observer"], row["subject"]) for row in results.rows("beliefs")} == {
        ("Person 2", "Person 1")
    }


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"group_size": 30}, "only 20 agents"),
        ({"game": {"a": lambda others: "much", "b": len}}, "not all numbers"),
        ({"game": {"a": len, "b": {"a": 1}}}, "a function of the others' actions"),
        ({"checker": "listener"}, "Did you mean 'listeners'"),
        ({"statistical_unit": "repeats"}, "Did you mean 'repeat'"),
    ],
)
def test_a_mistake_is_refused_before_the_run(given, cause):
    async def encounter(self, encounter):
        pass

    with pytest.raises(InputError, match=cause):
        beacof.play(type("Bad", (beacof.Population,), given | {"encounter": encounter}), model="none")
