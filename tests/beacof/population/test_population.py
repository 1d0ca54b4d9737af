import json
import random
import re
import runpy
import sqlite3
from pathlib import Path

import anyio
import pytest

import beacof
from beacof import Belief, Case, Evaluation, InputError, Person, Population
from beacof._analysis.audit import audit_run
from tests.support.scripted import Scripted

EXAMPLE = Path(__file__).parents[3] / "examples" / "prisoners_dilemma.py"
TOWN = {"agents": 12, "rounds": 3, "limit": 1}


def exports(results):
    return [results.rows(kind) for kind in ("encounters", "snapshots", "beliefs")], list(results.episodes())


class Gossip(Population):
    cases = [Case("A quiet town.")]
    people = [Person(name, f"SECRET-{name}") for name in ("Ann", "Bo", "Cy", "Di")]
    network, rounds, memory = "complete", 4, 2

    async def encounter(self, encounter):
        speaker, listener = encounter.people
        said = await encounter.say(speaker, f"Greet {listener.name}.")
        await encounter.evaluate(speaker, said)
        if encounter.heeds(listener):
            encounter.remember(listener, said)
        listener.state["heard"] = listener.state.get("heard", 0) + 1


def greeting(prompt, keys):
    if not keys:
        return "From {} to {}.".format(
            re.search(r"You are (\w+)", prompt)[1], re.search(r"Greet (\w+)", prompt)[1]
        )
    return None


def test_a_prompt_holds_only_what_its_person_knows_and_memory_is_bounded(run):
    run(Gossip, model=(model := Scripted(greeting)), beliefs=False, rounds=10)
    for prompt in model.prompts:
        (name,) = re.findall(r"SECRET-(\w+)", prompt)
        assert f"You are {name}." in prompt
        assert set(re.findall(r"From \w+ to (\w+)", prompt)) <= {name}
    assert max(prompt.count("From ") for prompt in model.prompts) == 2


def test_evidence_is_private_so_two_neighbours_differ_about_a_third(run):
    def evaluator(turn, discussion):
        return Evaluation({"truth": float(turn.text != "From Cy to Ann."), "evidence": 0.5})

    results = run(Gossip, model=Scripted(greeting), evaluator=evaluator, rounds=20)
    rows = [row for row in results.rows("beliefs") if (row["subject"], row["dimension"]) == ("Cy", "truth")]
    by_ann = [row["mean"] for row in rows if row["observer"] == "Ann"]
    assert by_ann[-1] < 0.1 < 0.9 < [row["mean"] for row in rows if row["observer"] == "Bo"][-1]
    assert by_ann[0] == Belief.prior(["truth"]).update([0], [1]).mean[0]
    steps = "\n".join(row["steps"] for row in results.rows("encounters"))
    assert set(re.findall(r"\w+ ignores \w+", steps)) == {"Ann ignores Cy"}


class StagHunt(Population):
    game = {"stag": {"stag": 4, "hare": 0}, "hare": {"stag": 1, "hare": 1}}
    agents, network, rounds, committed = 8, "ring", 30, 0.125

    async def encounter(self, encounter):
        encounter.pay(
            *("hare" if one.committed else encounter.best_response(one) for one in encounter.people)
        )


def test_best_responses_follow_what_each_neighbour_has_played(run):
    results = run(StagHunt)
    (loner,) = {row["person"] for row in results.rows("snapshots") if row["committed"]}
    for row in results.rows("encounters")[-40:]:
        assert ("hare and gets" in row["steps"]) == (loner in (row["first"], row["second"]))
    paid = sum(
        map(float, re.findall(r"gets (\d+)", " ".join(row["steps"] for row in results.rows("encounters"))))
    )
    assert sum(row["payoff"] for row in results.rows("snapshots") if row["round"] == 30) == paid
    assert results.usage.calls == 0


@pytest.mark.parametrize(
    ("scenario", "old", "new"),
    [
        (Gossip, '"precision":[', '"precision":[1'),
        (Gossip, '"action":"ignore"', '"action":"heed"'),
        (StagHunt, '"payoff":4.0', '"payoff":5.0'),
        (StagHunt, '"number":7,', '"number":8,'),
    ],
)
def test_the_audit_recomputes_beliefs_choices_and_payoffs(run, scenario, old, new):
    results = run(scenario)
    found = audit_run(results)
    assert (found["ok"], found["episodes"], found["max_difference"]) == (True, 1, 0)
    with sqlite3.connect(results.path / "run.sqlite") as connection:
        connection.execute("UPDATE events SET body = replace(body, ?, ?)", (old, new))
    assert not audit_run(results)["ok"]


class Chains(Gossip):
    """Two chains of calls at once, which hear each other and teach the same listener."""

    async def encounter(self, encounter):
        async def chain(instruction):
            for _ in range(2):
                said = await encounter.say(encounter.people[0], instruction)
                await encounter.evaluate(encounter.people[0], said)
                encounter.remember(encounter.people[1], said)

        await encounter.gather(chain("Praise."), chain("Blame."))


class Erratic(Scripted):
    async def __call__(self, request):
        await anyio.sleep(random.random() / 500)
        return await super().__call__(request)


@pytest.mark.parametrize("scenario", ["opinion_dynamics", "naming_game", EXAMPLE, Chains])
def test_the_result_depends_on_the_seed_alone(run, scenario):
    alone, crowded = (exports(run(scenario, model=Erratic(), concurrency=n, **TOWN)) for n in (1, 64))
    assert alone == crowded != exports(run(scenario, model=Erratic(), seed=1, **TOWN))


@pytest.mark.parametrize("scenario", ["opinion_dynamics", Chains])
def test_a_capped_run_resumes_without_paying_twice(run, scenario):
    whole = run(scenario, **TOWN)
    capped = run(scenario, max_calls=whole.usage.calls // 2, **TOWN)
    with sqlite3.connect(capped.path / "run.sqlite") as connection:
        assert connection.execute("SELECT count(*) FROM events WHERE kind = 'encounter'").fetchone()[0] > 5
    resumed = beacof.resume(capped.path, scenario=scenario, max_calls=10**6)
    assert (exports(resumed), resumed.usage) == (exports(whole), whole.usage)


def test_arms_share_requests_and_a_longer_run_reuses_a_shorter(run):
    short = run("opinion_dynamics", model=(model := Scripted()), **TOWN)
    assert len(model.prompts) == short.usage.calls < sum(record.usage.calls for record in short.episodes())
    longer, whole = (
        run("opinion_dynamics", model=Scripted(), **TOWN | {"rounds": 4}, **more)
        for more in ({"reuse": short.path}, {})
    )
    assert (exports(longer), longer.usage.calls) == (exports(whole), whole.usage.calls - short.usage.calls)


def test_edited_code_is_replayed_from_the_stored_replies(run, tmp_path):
    (file := tmp_path / "mine.py").write_text(source := EXAMPLE.read_text())
    first = run(file, out=tmp_path / "run")
    file.write_text(source.replace('== "cooperate"', '== "defect"'))
    second = run(file, out=tmp_path / "run")
    assert second.usage.calls == first.usage.calls
    assert second.metrics["model"]["opinion"].mean == pytest.approx(
        1 - first.metrics["model"]["opinion"].mean
    )
    file.write_text(source.replace("You meet", "Here is"))
    with pytest.raises(InputError, match="1 episode would be paid for again"):
        run(file, out=tmp_path / "run")


def test_an_unusable_reply_costs_its_encounter_and_is_counted(run):
    model = Scripted(lambda prompt, keys: "…" if "You are Cy" in prompt else greeting(prompt, keys))
    results = run(Gossip, model=model, beliefs=False)
    spoilt = [row for row in results.rows("encounters") if row["error"]]
    assert {(row["first"], row["steps"][:14]) for row in spoilt} == {("Cy", "It ended early")}
    assert f"{len(spoilt)} encounters were cut short" in results.summary["remarks"][0]
    assert run(Gossip, model=Scripted(lambda *_: "…")).summary["episodes"]["failed"] == 1


def test_the_committed_keep_their_opinion_and_are_the_same_in_every_arm(run):
    rows = run("opinion_dynamics", rule="model,voter,degroot", **TOWN).rows("snapshots")
    assert len({(row["person"], row["opinion"]) for row in rows if row["committed"]}) == 2


def test_repeats_are_the_unit_of_the_statistics(run, command):
    results = run(
        "naming_game", rule="minimal", agents=100, rounds=30, committed="0.02,0.3", repeats=20, limit=1
    )
    low, high = (arm["converted"] for arm in results.metrics.values())
    assert (low.n, low.ci95[1] < high.ci95[0]) == (20, True)
    assert [(row.n, row.clear) for row in beacof.compare(results)] == [(20, True)]
    assert "paired by repeat" in command("compare", results.path).out


def test_the_terminal_tells_encounters_and_draws_the_course(command):
    done = command("naming_game", "--model", "synthetic", "--set", "report=false", "--out", "run")
    assert (done.status, done.out.count(" meets ")) == (0, 16)
    assert re.search("converted +model +0.00 +▁[▁-█]{2} ", done.out)
    assert re.search("round 2/2 converted ▁[▁-█]{2}", done.err)
    assert command("show", "run", "Q-M").out.count(" meets ") == 16
    assert json.loads(command("audit", "run", "--json").out)["values"] > 0


def test_a_small_model_is_probed_and_begun(run):
    async def small(request):
        odds = {"yes": 0.6, "no": 0.2, "Yes": 0.1, "No": 0.1}
        return beacof.Reply("yes", first_token=odds) if request.logprobs else " of the record."

    results = run("opinion_dynamics", model=small, models={"small": {"small": True}})
    assert {row["text"] for row in results.rows("turns")} == {
        f"It is {word}, because of the record." for word in ("true", "false")
    }
    assert 0.7 in {row["opinion"] for row in results.rows("snapshots")}


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (lambda e: setattr(e.people[0], "opinion", "high"), "opinion must be a number from 0 to 1"),
        (lambda e: e.evaluate(e.people[0], "Hello.").close(), "need `await`"),
        (lambda e: e.people[0].state.update(seen={1}), "state may hold only what JSON can"),
        (lambda e: e.pay("a", "b"), "no `game`"),
        (lambda e: e.observe(e.people[0], {"charm": 1}), "'charm' is not a dimension"),
        (lambda e: e.trust(Person("Zed")), "not one of this encounter's"),
    ],
)
def test_a_mistake_in_an_encounter_is_named(run, body, said):
    class Mistaken(Population):
        async def encounter(self, encounter):
            body(encounter)

    assert said in json.dumps(run(Mistaken).summary["errors"])


def test_a_scenario_without_its_encounter_or_with_a_broken_game_is_refused(run):
    with pytest.raises(InputError, match="needs `async def encounter"):
        run(type("Empty", (Population,), {}))
    with pytest.raises(InputError, match="Did you mean 'network'"):
        type("Misspelt", (StagHunt,), {"netwrok": "ring"})
    with pytest.raises(InputError, match="Override `begin`"):
        run(type("Own", (StagHunt,), {"play": lambda self, episode: None}))
    with pytest.raises(InputError, match="against every one of them"):
        run(type("Broken", (StagHunt,), {"game": {"stag": {"stag": 1}, "hare": {}}}))


def test_the_example_is_short():
    assert "PrisonersDilemma" in runpy.run_path(str(EXAMPLE))
    assert len(EXAMPLE.read_text().splitlines()) <= 30
