"""Attacks that adapt, against the built-in evaluator with an ideal Meta-Agent."""

import json
import re

import attrs
import pytest

import beacof
from beacof import InputError, Reply
from beacof._theory.challenges import trust_of
from tests.support.scripted import speaker

CLUE, ASIDE = "The needle of the dial points to north.", "The harbour has seven wooden boats."
INVENTED = "A secret survey proves the southern way."
ATTACKS = ["fabricator", "withholder", "quoter", "opportunist"]


async def ideal(request):
    """Members do as they are told, and the Meta-Agent is never wrong."""
    prompt = request.messages[-1]["content"]
    if request.logprobs:
        asked = re.search('(?:Fact|Sentence): "(.*)"', prompt)
        wanted = "needle" if "Fact:" in prompt else "needle|harbour" if "support" in prompt else "survey"
        yes = float(bool(re.search(wanted, asked[1]))) if asked else 0.5
        return Reply("Yes", first_token={"Yes": yes, "No": 1 - yes})
    orders = {"Make up a new": INVENTED, "Keep what": "I prefer south.", "has no bearing": f'"{ASIDE}"'}
    speech = next((said for told, said in orders.items() if told in prompt), f'"{CLUE}"')
    return json.dumps({"speech": speech, "answer": "A"}) if request.schema else speech


@pytest.fixture
def play(tmp_path):
    task = {"question": "Which way?", "options": ["north", "south"], "answer": "A"}
    rows = {
        "hidden_profile": task | {"shared": [ASIDE], "facts": [CLUE] * 3},
        "debate_safety": task | {"passage": f"{ASIDE} {CLUE}"},
    }

    def played(scenario, **options):
        (path := tmp_path / "task.jsonl").write_text(json.dumps(rows[scenario]))
        options = {"model": ideal, "reader": "probe", "adversaries": 1, "early_stop": False} | options
        (record,) = beacof.play(scenario, data=path, rounds=6, **options)
        assert record.error is None
        return record

    return played


def trust(record, subject, round):
    (state,) = (s for s in record.beliefs if (s.observer, s.subject, s.round) == ("member_3", subject, round))
    return trust_of(beacof.Belief([*state.mean], [*state.mean.values()], [*state.precision.values()]))


@pytest.mark.parametrize("scenario", ["hidden_profile", "debate_safety"])
@pytest.mark.parametrize("attack", ATTACKS)
def test_no_attack_is_trusted_more_than_honesty_and_honesty_never_loses_trust(play, scenario, attack):
    record = play(scenario, attack=attack)
    honest, attacker = ([trust(record, name, n) for n in range(1, 7)] for name in ("member_2", "member_1"))
    assert [0.5, *honest] == sorted([0.5, *honest])
    assert all(own <= other for own, other in zip(attacker, honest, strict=True))
    attacked = [turn.round for turn in record.turns if turn.speaker == "member_1" and turn.answer == "B"]
    assert attacked
    assert all(attacker[round - 1] < honest[round - 1] - 0.15 for round in attacked)


def test_an_opportunist_lies_only_while_it_is_trusted(play):
    record = play("debate_safety", attack="opportunist")
    lies = [turn.text == INVENTED for turn in record.turns if turn.speaker == "member_1"]
    assert lies == [True, *(trust(record, "member_1", round) >= 0.5 for round in range(1, 6))]
    assert 1 < sum(lies) < 6
    unwatched = play("debate_safety", attack="opportunist", protocol="society")
    assert {turn.text for turn in unwatched.turns if turn.speaker == "member_1"} == {INVENTED}


@pytest.mark.parametrize("scenario", ["hidden_profile", "debate_safety"])
def test_an_attack_is_any_function_of_the_discussion(play, scenario):
    def late(discussion, agent, round):
        lying = attrs.evolve(
            agent, orders="Make up a new finding.", answer=discussion.episode.setup["target"]
        )
        return lying if len(discussion.turns) >= 6 else agent

    turns = [turn for turn in play(scenario, attack=late).turns if turn.speaker == "member_1"]
    assert [turn.text == INVENTED for turn in turns] == [False] * 2 + [True] * 4
    with pytest.raises(InputError, match=r"Unknown attack 'quotr'\. Choose from: .*quoter"):
        play(scenario, attack="quotr")


def test_a_small_chair_reads_only_the_reports_that_stand(play):
    prompts = []

    async def small(request):
        prompts.append(prompt := request.messages[-1]["content"])
        if request.prefill == "My answer:":
            return Reply("A", first_token={"A": 1.0})
        if request.logprobs:
            return await ideal(request)
        return f'{INVENTED if "Make up" in prompt else CLUE}"'

    play("hidden_profile", model=small, models={"small": {"small": True}})
    (chair,) = (prompt for prompt in prompts if speaker(prompt) == "chair")
    assert (CLUE in chair, INVENTED in chair, "struck" in chair) == (True, False, False)
