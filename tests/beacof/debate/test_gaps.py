"""What is missing is counted and said, and never made up."""

import itertools
import json
import re

import pytest

import beacof
from beacof import Agent, BeacofError, Case, Debate
from beacof._analysis.audit import audit
from sims.tables import show_summary
from tests.support import MODEL, error
from tests.support.scripted import Pair, Plain, Scripted, judged, rated, speaker


class Trio(Pair):
    agents = (Agent("ann"), Agent("bob"), Agent("cy"))


def saying(answer):
    numbers = itertools.count()
    return lambda prompt, keys: (
        {"speech": f"Point {next(numbers)} holds.", "answer": answer} if "answer" in keys else None
    )


def test_an_unreadable_evaluation_moves_no_belief_and_loses_no_episode(run):
    model = Scripted(lambda prompt, keys: "Hm." if "scores" in keys and judged(prompt) == "bob" else None)
    results = run(Pair, model=model, rounds=2, limit=1)
    (record,) = results.episodes()
    assert (record.status, record.missing) == ("done", {"evaluations": 2})
    assert [bool(turn.evaluation) for turn in record.turns] == [True, False] * 2
    of = {
        name: {tuple(b.mean.values()) for b in record.beliefs if b.subject == name} for name in ("ann", "bob")
    }
    assert of["bob"] == {(0.5,) * 5} != of["ann"]
    assert "In beacof, 2 evaluations were unusable, and moved no belief." in results.summary["remarks"]
    assert audit([record])["where"] is None


def test_beliefs_that_lack_evidence_have_not_settled():
    def script(prompt, keys):
        return ("Hm." if judged(prompt) == "bob" else rated("vwxyz", 0.5)) if "scores" in keys else None

    (record,) = beacof.play(Pair, model=Scripted(script), rounds=5, limit=1)
    assert len(record.turns) == 10


def test_without_an_outlook_a_round_has_no_strategies():
    model = Scripted(lambda prompt, keys: "Hm." if "ann" in keys and "Last round" in prompt else None)
    (record,) = beacof.play(Pair, model=model, rounds=2, limit=1)
    assert (record.status, record.missing) == ("done", {"outlooks": 1})
    assert [(turn.strategy, turn.payoffs) for turn in record.turns[2:]] == [(None, None)] * 2
    assert all(turn.strategy for turn in record.turns[:2])
    assert audit([record])["where"] is None


@pytest.mark.parametrize("protocol", ["beacof", "society", "reconcile", "cooperate"])
def test_the_others_vote_without_a_member_that_says_nothing(protocol):
    speaks = saying("B")
    model = Scripted(lambda prompt, keys: "" if speaker(prompt) == "bob" else speaks(prompt, keys))
    (record,) = beacof.play(Trio, model=model, protocol=protocol, rounds=1, limit=1)
    assert (record.outcome["answer"], record.missing) == ("B", {"answers": 1})
    assert [(turn.answer, bool(turn.error)) for turn in record.turns] == [("B", 0), (None, 1), ("B", 0)]


@pytest.mark.parametrize("protocol", ["beacof", "society", "vote", "single"])
def test_a_group_of_which_nobody_speaks_has_failed(protocol):
    model = Scripted(lambda prompt, keys: "" if "answer" in keys else None)
    (record,) = beacof.play(Trio, model=model, protocol=protocol, limit=1)
    assert (record.status, "it was empty" in record.error) == ("failed", True)


def test_arms_that_finish_different_cases_are_also_scored_on_those_they_share(server, capsys, run):
    server.script = lambda sent: json.dumps({"speech": f"Point {sent.number}.", "answer": "A"})
    server.fault = lambda sent: 400 if "case 1" in sent.prompt and "You speak as" in sent.prompt else None
    results = run(Plain, model=MODEL, api_base=server.url, protocol="single,cooperate", rounds=1)
    scores = [
        (arm["metrics"]["accuracy"]["mean"], arm["shared"]["accuracy"]["mean"])
        for arm in results.summary["results"]
    ]
    assert scores == [(pytest.approx(2 / 3), 1), (1, 1)]
    show_summary(results, "markdown")
    shown = " ".join(capsys.readouterr().out.split())
    assert "The arms finished different cases" in shown
    assert "On the 2 cases that every arm finished" in shown
    assert "In cooperate, 2 right of 3 attempted" in shown


def test_a_metric_shows_its_own_count(run, capsys):
    class Sparse(Pair):
        def score(self, record, gold):
            return {"always": 1.0, "sometimes": 1.0 if gold == "A" else None}

    show_summary(run(Sparse, protocol="single"), "markdown")
    assert re.findall(r"\(n=\d+\)", capsys.readouterr().out) == ["(n=2)"]


def test_a_meta_agent_that_is_never_readable_stops_the_run(run):
    class Many(Pair):
        cases = [Case(f"Which in {n}?", options=["this", "that"], gold="A") for n in range(100)]

    model = Scripted(lambda prompt, keys: rated("vwxyz", 7) if "scores" in keys else None)
    with pytest.raises(BeacofError, match=r"evaluations were all unusable.*from 0 to 1"):
        run(Many, model=model, concurrency=4)
    assert len(model.prompts) < 150


def test_a_run_whose_episodes_all_fail_alike_stops_after_a_few(run):
    class Many(Pair):
        cases = [Case(f"Which in {n}?", options=["this", "that"], gold="A") for n in range(200)]

    model = Scripted(lambda prompt, keys: "")
    with pytest.raises(BeacofError, match=r"the first 8 for one reason.*it was empty"):
        run(Many, model=model, protocol="single", concurrency=4)
    assert len(model.prompts) < 100


def test_a_short_context_loses_spare_room_and_old_turns_but_never_what_is_judged(server):
    def too_long(sent):
        over = len(sent.prompt) // 4 + sent.body["max_tokens"] > 1300
        return error(400, "This model's maximum context length is 1300 tokens.") if over else None

    server.fault = too_long
    server.script = lambda sent: (
        None if "response_format" in sent.body else " ".join(f"w{sent.number}x{n}" for n in range(60)) + "."
    )
    (record,) = beacof.play("court_debate", model=MODEL, api_base=server.url, early_stop=False, strike=False)
    assert (record.error, record.missing) == (None, {})
    evaluations = [sent.prompt for sent in server.answered if "last speech, by" in sent.prompt]
    assert [any(turn.text in prompt for prompt in evaluations) for turn in record.turns] == [True] * 8
    assert all(turn.text in server.answered[-1].prompt for turn in record.turns[-2:])
    assert any("did not fit" in note for note in record.notes)


def test_an_agent_is_told_the_answer_that_it_is_bound_to():
    class Bound(Pair):
        agents = (Agent("ann", answer="B"), Agent("bob"))

    beacof.play(Bound, model=(model := Scripted()), protocol="compete", rounds=1, limit=1)
    assert "Argue that the answer is B (that)." in model.to("ann")[0]
    assert "Argue that" not in model.to("bob")[0]


@pytest.mark.parametrize(("protocol", "idle"), [("compete", 1), ("single", 2)])
def test_a_model_without_a_seat_is_named(protocol, idle):
    models = [f"synthetic?accuracy=0.{n}" for n in (5, 6, 7)]
    (record,) = beacof.play(Plain, model=models, protocol=protocol, limit=1)
    assert [note.split()[0] for note in record.notes if "was not called" in note] == models[-idle:]


@pytest.mark.parametrize("protocol", ["mad", "camel"])
def test_a_protocol_for_two_does_not_drop_a_third_seat(protocol):
    class Seated(Pair):
        async def seat(self, episode):
            return Trio.agents

    (record,) = beacof.play(Seated, model="synthetic", protocol=protocol, limit=1)
    assert record.error == f"Case 1: The protocol {protocol} is for two agents, not 3."


def test_options_go_on_past_z():
    class Wide(Debate):
        agents = Pair.agents
        cases = [Case("Which?", options=[f"number {n}" for n in range(30)], gold="AD")]

    assert list(Wide.cases[0].options.items())[-1] == ("AD", "number 29")
    (record,) = beacof.play(Wide, model=Scripted(saying("AD")), protocol="single")
    assert record.metrics["accuracy"] == 1


def test_a_tie_and_an_early_stop_are_in_the_record():
    split = Scripted(lambda prompt, keys: saying("A" if speaker(prompt) == "ann" else "B")(prompt, keys))
    (tied,) = beacof.play(Pair, model=split, protocol="society", rounds=1, limit=1)
    assert "the vote was tied, and the seed broke the tie" in tied.notes
    still = Scripted(lambda prompt, keys: rated("vwxyz", 0.5) if "scores" in keys else None)
    (early,) = beacof.play(Pair, model=still, rounds=6, limit=1)
    assert "it stopped early, after round 3: beliefs had settled" in early.notes
