"""No prompt of an agent holds an event that was not addressed to it, nor another agent's private text."""

import itertools
import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

import beacof
from beacof import Agent, Case, Debate, Population
from tests.support.scripted import Scripted

SEEDED = settings(max_examples=40, deadline=None, derandomize=True, database=None)


class Marking:
    """Every speech is a mark that names its speaker, and every prompt is kept with whose it was."""

    __name__ = "marking"

    def __init__(self):
        self.prompts, self._numbers = [], itertools.count()

    async def __call__(self, request):
        prompt = request.messages[-1]["content"]
        if not (found := re.search(r"You (?:speak as|are) P(\d)\.", prompt)):
            return await Scripted()(request)
        self.prompts.append((int(found[1]), prompt))
        partner = re.search(r"Greet P(\d)", prompt)
        mark = f"SAID-{found[1]}-{partner[1] if partner else 'x'}-{next(self._numbers)}."
        said = {"speech": mark, "answer": "A", "confidence": 1, "strategy": "compete"}
        return json.dumps(said) if request.schema else mark


async def shown_everything(discussion):
    for round in discussion.rounds:
        for agent in discussion.agents:
            await discussion.speak(agent, round, heard=discussion.turns)


@st.composite
def groups(draw):
    size = draw(st.integers(2, 5))
    pairs = list(itertools.permutations(range(size), 2))
    return size, draw(st.sets(st.sampled_from(pairs), min_size=1))


@SEEDED
@given(
    groups(),
    st.sampled_from(["beacof", "society", "reconcile", "compete", shown_everything]),
    st.sampled_from(["best-response", "llm"]),
    st.booleans(),
)
def test_in_a_debate(group, protocol, policy, together):
    (size, links), model = group, Marking()

    class Circle(Debate):
        agents = [Agent(f"P{n}", private=f"SECRET-{n}.", orders=f"ORDER-{n}.") for n in range(size)]
        cases = [Case("Which?", options=["this", "that"])]
        simultaneous = together

    topology = "edges:" + " ".join(f"{speaker + 1}>{listener + 1}" for speaker, listener in links)
    (record,) = beacof.play(
        Circle, model=model, protocol=protocol, policy=policy, topology=topology, rounds=2, strike=False
    )
    assert record.status == "done"
    heard = set()
    for seat, prompt in model.prompts:
        assert set(re.findall(r"(?:SECRET|ORDER)-(\d)", prompt)) == {str(seat)}
        heard |= {
            (int(speaker), seat) for speaker in re.findall(r"SAID-(\d)", prompt) if int(speaker) != seat
        }
    assert heard <= links
    assert heard == links or protocol == "reconcile"  # which ends when all agree


@SEEDED
@given(groups(), st.integers(0, 99), st.booleans())
def test_in_a_population(group, seed, together):
    (size, links), model = group, Marking()

    class Town(Population):
        async def encounter(self, encounter):
            greetings = (
                encounter.say(one, f"Greet {encounter.other(one).name}.") for one in encounter.people
            )
            said = await encounter.gather(*greetings) if together else [await one for one in greetings]
            for person, text in zip(encounter.people, said, strict=True):
                await encounter.evaluate(person, text)
                await encounter.ask(person, "Your own view?", {"speech": beacof.Field.text()})

    people = [beacof.Person(f"P{n}", f"SECRET-{n}.") for n in range(size)]
    ties = [(f"P{first}", f"P{second}") for link in links for first, second in (link, link[::-1])]
    (record,) = beacof.play(Town, model=model, people=people, network=ties, rounds=2, seed=seed)
    assert record.status == "done"
    for seat, prompt in model.prompts:
        assert re.findall(r"SECRET-(\d)", prompt) == [str(seat)]
        marks = re.findall(r"SAID-(\d)-(\w)", prompt)
        assert all(str(seat) in mark and "x" not in mark for mark in marks)
        assert len(marks) == 2 if "own view" in prompt else len(marks) <= 1
