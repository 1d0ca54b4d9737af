"""Whispers, announcements, removals and beliefs of one's own."""

import re
import tempfile
from pathlib import Path

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import beacof
from beacof import Agent, Case, Debate, Evaluation, Field
from beacof._analysis.audit import audit
from tests.support.scripted import Scripted, speaker

NAMES = ["ann", "bob", "cat", "dan"]
EXAMPLES = Path(__file__).parents[3] / "examples"


class Table(Debate):
    agents = [Agent(name, knows=f"{name} holds a card.") for name in NAMES]
    cases = [Case("A game."), Case("Another.")]
    dimensions = {"honest": Debate.TRUTHFUL}
    shows_beliefs = True


def talker(mood="supported"):
    """A speech repeats the token in its instruction. Whatever holds TOKEN0 is marked as `mood` says."""

    def script(prompt, keys):
        if speaker(prompt):
            return f"I say {re.findall(r'Say (TOKEN.)', prompt)[-1]}."
        if "scores" in keys:
            return {
                "sentences": {"1": mood if "1. I say TOKEN0" in prompt else "supported"},
                "scores": {"honest": 1},
            }
        return None

    return Scripted(script)


def protocol(moves):
    async def scripted(discussion):
        for number, (kind, name, to) in enumerate(moves):
            round, agent = number + 1, next((one for one in discussion.agents if one.name == name), None)
            await discussion.choose(round)
            if kind == "announce":
                discussion.announce(f"Hear TOKEN{number}.", to=to, round=round)
            elif agent and kind == "remove" and len(discussion.agents) > 1:
                discussion.remove(agent)
            elif agent and kind == "speak":
                await discussion.evaluate(await discussion.speak(agent, round, f"Say TOKEN{number}.", to=to))
            discussion.update(round)

    return scripted


AUDIENCES = st.none() | st.lists(st.sampled_from(NAMES), unique=True)
MOVES = st.lists(
    st.tuples(st.sampled_from(["speak", "speak", "announce", "remove"]), st.sampled_from(NAMES), AUDIENCES),
    max_size=7,
)


def hearers(moves):
    """Worked out apart from the engine: for each token, who may know it, and who is in the game then."""
    present, found = set(NAMES), {}
    for number, (kind, name, to) in enumerate(moves):
        if kind == "remove" and len(present) > 1:
            present = present - {name}
        found[number] = (
            (present & {*(NAMES if to is None else to)}) | ({name} if kind == "speak" else set()),
            present,
        )
    return found


@settings(max_examples=60, deadline=None, derandomize=True)
@given(MOVES, AUDIENCES, st.sampled_from(["meta", "listeners"]))
def test_nothing_reaches_an_outsiders_prompt_or_beliefs(later, first_to, checker):
    moves = [("speak", "ann", first_to), *later]
    scenario, known = type("Game", (Table,), {"checker": checker}), hearers(moves)

    def played(mood):
        (record,) = beacof.play(scenario, protocol=protocol(moves), model=(model := talker(mood)), limit=1)
        assert record.error is None
        return record, model.prompts

    record, prompts = played("unsupported")
    assert audit([record])["ok"]
    for prompt in prompts:
        tokens = {int(number) for number in re.findall(r"TOKEN(\d)", prompt)}
        if name := speaker(prompt):
            readers = {name}
        elif "neutral coordinator" in prompt:
            readers = known[int(re.search(r"round (\d) is about", prompt)[1]) - 2][1]
        elif listener := re.search(r"(\w+), who is addressed here as \"you\", knows", prompt):
            readers = {listener[1].lower()}
        else:  # the Meta-Agent also opens the speaker's sources, in which announcements are
            readers, tokens = (
                known[max(tokens)][0],
                {n for n in tokens if f"Narrator: Hear TOKEN{n}" in prompt or moves[n][0] == "speak"},
            )
        assert all(readers <= known[number][0] for number in tokens), prompt
    outsiders, other = set(NAMES) - known[0][0], played("supported")[0]

    def held(by, record):
        return [state for state in record.beliefs if state.observer in by]

    assert held(outsiders, record) == held(outsiders, other)
    assert all(held({name}, record) != held({name}, other) for name in known[0][0] - {"ann"})


@settings(max_examples=12, deadline=None, derandomize=True)
@given(MOVES, st.integers(0, 12))
def test_the_records_are_the_same_at_any_concurrency_and_after_a_stop(moves, calls):
    async def slow(request):
        await anyio.sleep(request.seed % 3 / 1000)
        return await talker("unsupported")(request)

    scenario = type("Game", (Table,), {"checker": "listeners"})
    options = {"protocol": protocol(moves), "model": slow}
    one, many = (beacof.play(scenario, concurrency=n, **options) for n in (1, 64))
    with tempfile.TemporaryDirectory() as folder:
        beacof.run(scenario, out=folder, max_calls=calls, report=False, **options)
        assert one == many == [*beacof.resume(folder, scenario=scenario, max_calls=999, **options).episodes()]


def played(game, scenario=Table, model=None):
    (record,) = beacof.play(scenario, protocol=game, model=model or talker(), limit=1)
    return record


def test_one_agent_gets_evidence_of_its_own_and_is_shown_its_beliefs():
    async def game(discussion):
        ann, bob, *_ = discussion.agents
        turn = await discussion.speak(ann, 1, "Say TOKEN1.")
        await discussion.evaluate(turn, Evaluation({"honest": 0}), observer=bob)
        await discussion.evaluate(turn, Evaluation({"honest": 1}), observer="cat")
        discussion.update(1)
        discussion.remove("dan")
        await discussion.speak(bob, 2, "Say TOKEN2.")

    record = played(game, model=(model := talker()))
    means = {
        state.observer: round(state.mean["honest"], 2) for state in record.beliefs if state.subject == "ann"
    }
    assert (means, record.removed, audit([record])["ok"]) == (
        {"bob": 0.17, "cat": 0.83, "dan": 0.5},
        {"dan": 1},
        True,
    )
    assert "from what they have said: Ann 17%, Cat 50%." in model.to("bob")[0]


def test_a_listener_takes_only_what_it_knows_to_be_false_for_a_lie():
    class Roles(Table):
        checker = "listeners"
        agents = [Agent("ann"), Agent("bob", knows="Ann is a wolf."), Agent("cat", knows="It is Monday.")]

    async def meta(request):
        prompt = request.messages[-1]["content"]
        yes = float("to be false" in prompt and "Ann is a wolf" in prompt)
        return beacof.Reply("No", first_token={"Yes": yes, "No": 1 - yes})

    async def game(discussion):
        await discussion.evaluate(
            discussion.enter(discussion.agents[0], 1, '"I am a harmless simple villager."')
        )

    (record,) = beacof.play(Roles, protocol=game, model=meta, evaluator="probe", limit=1)
    found = record.turns[0].evaluations
    assert {name: one.scores for name, one in found.items()} == {"bob": {"honest": 0}, "cat": {}}


def test_a_private_answer_is_remembered_by_its_agent_alone_and_keeps_its_vote():
    class Poll(Table):
        cases = [Case("Which?", options=["this", "that"])]

    async def game(discussion):
        ann, bob, *_ = discussion.agents
        discussion.enter(ann, 1, "This.", "A")
        await discussion.ask(ann, 1, "Bid.", {"bid": Field.number(7, 7, integer=True)})
        await discussion.episode.gather(
            *(discussion.ask(one, 2, "Again.", {"x": Field.text()}) for one in (ann, bob))
        )

    record = played(game, Poll, model := Scripted())
    assert [("bid: 7" in model.to(name)[-1]) for name in ("ann", "bob")] == [True, False]
    assert record.outcome == {"answer": "A"}


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (lambda d, ann: d.speak(ann, 1, to=["eve"]), "'eve' has no seat"),
        (lambda d, ann: (d.remove(ann), d.speak(ann, 1))[1], "ann has been removed"),
        (lambda d, ann: d.evaluate(d.announce("Hi.", to="bob"), observer="cat"), "cat did not hear"),
    ],
)
def test_a_slip_is_named(slip, cause):
    async def game(discussion):
        await slip(discussion, discussion.agents[0])

    assert cause in played(game).error


def test_the_built_in_protocol_plays_on_without_the_removed():
    async def game(discussion):
        await discussion.follow("beacof")
        discussion.remove("bob")
        await discussion.follow("beacof")
        assert [*discussion.weights] == ["ann", "cat", "dan"]

    (record,) = beacof.play(
        Table, protocol=game, model="synthetic", limit=1, rounds=2, forecast="equilibrium", early_stop=False
    )
    assert [turn.speaker for turn in record.turns if turn.round > 2] == ["ann", "cat", "dan"] * 2
    last, then = ([s.mean for s in record.beliefs if (s.observer, s.round) == ("bob", n)] for n in (4, 2))
    assert (last, audit([record])["ok"]) == (then, True)


def test_werewolf_keeps_its_secrets(run):
    results = run(file := EXAMPLES / "werewolf.py", model=(model := Scripted()), repeats=4)
    records = [*results.episodes()]
    assert audit(records)["ok"]
    assert results.metrics["play"]["villagers_win"].n == 4
    assert all(
        ("The wolves are" in prompt) == ("You are a wolf" in prompt)
        for prompt in model.prompts
        if speaker(prompt)
    )
    for record in records:
        assert all(
            turn.speaker != name for name, after in record.removed.items() for turn in record.turns[after:]
        )
    assert len(file.read_text().splitlines()) <= 70
