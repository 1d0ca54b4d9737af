"""What a scenario's code holds while two people meet."""

import random
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, TypeVar

import anyio
import anyio.lowlevel
import attrs

from beacof._calls.asker import Asker, Fields
from beacof._json import to_plain
from beacof._population.census import Shift
from beacof._population.people import Person, checked_opinion, checked_state
from beacof._population.society import PAYOFF, Society, trust_in
from beacof._population.voice import Voice
from beacof._scenario.population_events import Answered, Chose, EncounterRecord, Learnt, Paid, Spoke, Step
from beacof._tasks import gather
from beacof._theory.belief import Belief
from beacof._theory.matrix_game import HEED, RELIABLE, UNRELIABLE, best_action, expected_payoffs, heeding
from beacof._theory.network import Evaluation

T = TypeVar("T")


@attrs.define
class _Place:
    """A step keeps its place from when it is asked for, so it does not matter which reply comes first."""

    step: Step | None = None
    awaited: bool = False


class Encounter:
    """A prompt holds the case, its person's persona and memory, and what has been said in this encounter."""

    def __init__(self, society: Society, number: int, pair: tuple[int, int], asker: Asker) -> None:
        self._society, self._number, self._pair, self._asker = society, number, pair, asker
        self.case, self.settings = society.episode.case, society.episode.settings
        self.round = (number - 1) // len(society.people) + 1
        self.people = society.people[pair[0]], society.people[pair[1]]
        """The one who began it, and then its neighbour."""
        self._began = [person.opinion for person in self.people]
        self._places: list[_Place] = []
        self._shifts: list[Shift] = []
        self._rng: random.Random | None = None
        self._gathering = self._evaluated = 0
        self._last_reply: anyio.Event | None = None

    @property
    def rng(self) -> random.Random:
        """It depends on the seed and the encounter, but not on the arm."""
        self._rng = self._rng or self._society.episode.rng("encounter", self._number)
        return self._rng

    def other(self, person: Person) -> Person:
        return self._society.people[self._edge(person)[1]]

    def _edge(self, person: Person) -> tuple[int, int]:
        if person not in self.people:
            raise ValueError(f"{person!r:.60} is not one of this encounter's `people`")
        return self._pair if person is self.people[0] else self._pair[::-1]

    def _hold(self, step: Step | None = None) -> _Place:
        self._places.append(place := _Place(step))
        return place

    def _voice(self, person: Person, cue: Mapping[str, Any] | None) -> Voice:
        said = (place.step for place in self._places if isinstance(place.step, Spoke))
        heard = [f"{self._society.people[one.person].name}: {' '.join(one.text.split())}" for one in said]
        return Voice(self._society.episode, self._asker, person, self.other(person).name, heard, cue or {})

    async def _in_turn(self, work: Awaitable[T]) -> T:
        """Under `gather`, replies are handed over in the order of their calls, whichever came first."""
        if not self._gathering:
            return await work
        earlier, self._last_reply = self._last_reply, (own := anyio.Event())
        try:
            return await work
        finally:
            await (earlier.wait() if earlier else anyio.lowlevel.checkpoint())
            own.set()

    async def _kept(
        self, work: Awaitable[T], place: _Place, kind: type[Spoke | Answered], person: Person
    ) -> T:
        place.awaited = True
        value: Any = await self._in_turn(work)
        place.step = kind(self._edge(person)[0], value if kind is Spoke else to_plain(value))
        return value  # type: ignore[no-any-return]

    def say(
        self, person: Person, instruction: str, *, lead_in: str = "", cue: Mapping[str, Any] | None = None
    ) -> Awaitable[str]:
        """Have it speak to the other. `lead_in` begins a small model's speech; `cue` is for `synthetic`."""
        return self._kept(self._voice(person, cue).say(instruction, lead_in), self._hold(), Spoke, person)

    def ask(self, person: Person, instruction: str, fields: Fields) -> Awaitable[dict[str, Any]]:
        """Ask it for these fields. The other does not hear them, nor what it chooses or judges."""
        return self._kept(self._voice(person, None).ask(instruction, fields), self._hold(), Answered, person)

    def choose(
        self,
        person: Person,
        instruction: str,
        options: Sequence[str] = (),
        *,
        cue: Mapping[str, Any] | None = None,
    ) -> Awaitable[str]:
        """Have its model pick one of the options, by default the game's actions."""
        work = self._voice(person, cue).choose(instruction, options or list(self._game))
        return self._kept(work, self._hold(), Answered, person)

    def chance(
        self, person: Person, question: str, *, cue: Mapping[str, Any] | None = None
    ) -> Awaitable[float]:
        """The probability that it gives to yes, which suits an opinion."""
        return self._kept(self._voice(person, cue).chance(question), self._hold(), Answered, person)

    async def gather(self, *works: Awaitable[T]) -> list[T]:
        """Await calls at once. Those that are made together do not see what the others say."""
        self._gathering += 1
        try:
            return await gather(*works)
        finally:
            self._gathering -= 1

    def remember(self, person: Person, text: str) -> None:
        """Its later prompts show this, until newer things push it out."""
        self._edge(person)
        person.memory.append(" ".join(text.split()))

    def belief(self, person: Person) -> Belief:
        """What it believes about the other."""
        return Belief(self._society.start.dimensions, *self._society.beliefs.get(*self._edge(person)))

    def trust(self, person: Person) -> float:
        """The mean of its belief about the other, over the dimensions that are not actions."""
        return trust_in(self._society.start, self._society.beliefs.get(*self._edge(person))[0])

    def evaluate(self, speaker: Person, text: str) -> Awaitable[Evaluation]:
        """Have the run's evaluator judge a speech, as evidence for its listener alone."""
        return self._evaluate(self._hold(), speaker, text)

    async def _evaluate(self, place: _Place, speaker: Person, text: str) -> Evaluation:
        place.awaited = True
        if not self._society.evaluator:
            raise ValueError("to evaluate speeches beside a game, give the scenario `dimensions`")
        if not self.settings.beliefs:
            return Evaluation({})
        self._evaluated += 1
        name = f"speaker_{self._evaluated}" if self._gathering else "speaker"  # it names the calls too
        evaluation = await self._in_turn(self._society.evaluator(self._asker, self.round, name, text))
        self.observe(self.other(speaker), evaluation)
        return evaluation

    def observe(self, person: Person, evidence: Evaluation | Mapping[str, float]) -> None:
        """Give it evidence of your own about the other: scores from 0 to 1, by dimension."""
        start, beliefs, edge = self._society.start, self._society.beliefs, self._edge(person)
        given = (evidence if isinstance(evidence, Evaluation) else Evaluation(evidence)).checked(
            start.dimensions
        )
        if not self.settings.beliefs or not given.scores:
            return
        scores = [given.scores.get(name, 0.0) for name in start.dimensions]
        confidence = [given.confidence.get(name, 0.0) for name in start.dimensions]
        before = self.trust(person) if beliefs.has(*edge) else None
        means, precisions = beliefs.update(*edge, scores, confidence)
        self._hold(Learnt(edge[0], scores, confidence, means, precisions, given.unsupported))
        self._shifts.append((*edge, before, trust_in(start, means)))

    def heeds(self, person: Person) -> bool:
        """Whether heeding the other is its best response, given its trust. Without beliefs it always is."""
        if not self.settings.beliefs:
            return True
        trust = self.trust(person)
        expected = expected_payoffs(heeding(self.settings.caution), {RELIABLE: trust, UNRELIABLE: 1 - trust})
        self._hold(Chose(self._edge(person)[0], action := best_action(expected), expected, heeding=True))
        return action == HEED

    @property
    def _game(self) -> Mapping[str, Mapping[str, float]]:
        if not self._society.start.game:
            raise ValueError("the scenario has no `game`, so there are no actions to choose from or to pay")
        return self._society.start.game

    def best_response(self, person: Person) -> str:
        """The game's action that pays it most, given what it believes that the other will play."""
        means = self._society.beliefs.get(*self._edge(person))[0][-len(self._game) :]
        expected = expected_payoffs(self._game, dict(zip(self._game, means, strict=True)))
        self._hold(Chose(self._edge(person)[0], action := best_action(expected, self.rng), expected))
        return action

    def pay(self, first: str, second: str) -> tuple[float, float]:
        """Pay both for their actions. Each takes the other's action, and its own payoff, as evidence."""
        game = self._game
        for action in (action for action in (first, second) if action not in game):
            raise ValueError(f"{action!r:.60} is not one of the game's actions, {', '.join(game)}")
        least, most = (end(value for row in game.values() for value in row.values()) for end in (min, max))
        for person, own, theirs in ((self.people[0], first, second), (self.people[1], second, first)):
            person.payoff += (payoff := game[own][theirs])
            self._hold(Paid(self._edge(person)[0], own, payoff))
            share = (payoff - least) / (most - least) if most > least else 0.5
            self.observe(person, {PAYOFF: share} | {action: action == theirs for action in game})
        return game[first][second], game[second][first]

    def close(self, error: str = "") -> tuple[EncounterRecord, list[Shift]]:
        """Internal."""
        if not error and not all(place.step or place.awaited for place in self._places):
            raise ValueError(
                "say, choose, chance, ask and evaluate need `await`, and an encounter left one out"
            )
        for person, began in zip(self.people, self._began, strict=True):
            person.opinion = began if person.committed else checked_opinion(person)
        first, second = self.people
        meeting = EncounterRecord(
            number=self._number,
            round=self.round,
            people=self._pair,
            steps=[(type(place.step).__name__.lower(), place.step) for place in self._places if place.step],
            opinions=(first.opinion, second.opinion),
            states=[checked_state(first), checked_state(second)] if first.state or second.state else [],
            error=error,
        )
        return meeting, self._shifts
