"""What a scenario's code holds while two people meet."""

import functools
import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

import anyio
import anyio.lowlevel
import attrs

from beacof._agents.knowledge import as_told
from beacof._agents.voice import Speech, Voice
from beacof._calls.asker import Asker, Fields
from beacof._calls.question import Prompt
from beacof._events.evaluation import Evaluation
from beacof._events.kinds import META, Answer, BeliefUpdate, BestResponse, Event, Evidence, Message, Payoff
from beacof._events.log import EventLog
from beacof._events.transcript import prompt_with
from beacof._evidence.exhibit import Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._evidence.sources import Sources
from beacof._json import to_plain
from beacof._models.interface import Cue
from beacof._population.people import Person, checked_opinion, checked_state
from beacof._population.snapshots import Ended, Shift
from beacof._population.society import PAYOFF, Society
from beacof._scenario.encounters import EncounterRecord, steps_of
from beacof._scenario.episode import Episode
from beacof._scenario.projection import turn_of
from beacof._scenario.records import Turn
from beacof._tasks import gather
from beacof._theory.belief import Belief
from beacof._theory.matrix_game import HEED, best_action
from beacof._trust.responses import trust_in, worth_of_actions, worth_of_heeding

T = TypeVar("T")
_NO_CUE = Cue()


class Encounter:
    """A prompt holds the case, its person's persona, facts and memory, and what it has heard here."""

    def __init__(self, society: Society, number: int, pair: tuple[int, int], asker: Asker) -> None:
        self._society, self._number, self._pair, self._asker = society, number, pair, asker
        self.case, self.settings = society.episode.case, society.episode.settings
        self.dimensions = society.dimensions
        self.round = (number - 1) // len(society.people) + 1
        self.people = society.people[pair[0]], society.people[pair[1]]
        """The one who began it, and then its neighbour."""
        self._began = [person.opinion for person in self.people]
        self._log = EventLog()
        self._shifts: list[Shift] = []
        self._rng: random.Random | None = None
        self._gathering = self._evaluated = self._unawaited = 0
        self._last_reply: anyio.Event | None = None

    @functools.cached_property
    def episode(self) -> Episode[Any]:
        """Calls that are made through it belong to this encounter."""
        whole = self._society.episode
        self._asker.seats = self._asker.seats | {
            person.name.casefold(): person.model for person in self.people
        }
        return attrs.evolve(whole, runtime=attrs.evolve(whole.runtime, asker=self._asker, log=self._log))

    @property
    def turns(self) -> list[Turn]:
        return list(map(turn_of, self._log.of(Message)))

    def sources(self, turn: Turn) -> Sources:
        """What a speech is checked against: the `shared` facts, and its speaker's `private` ones."""
        return self._sources(self.people[turn.speaker != self._name(self.people[0])])

    def _sources(self, speaker: Person) -> Sources:
        return Sources.of(self._society.checked_against, known=speaker.knows)

    @property
    def rng(self) -> random.Random:
        """It depends on the seed and the encounter, but not on the arm."""
        self._rng = self._rng or self._society.episode.rng("encounter", self._number)
        return self._rng

    def other(self, person: Person) -> Person:
        if person not in self.people:
            raise ValueError(f"{person!r:.60} is not one of this encounter's `people`")
        return self.people[person is self.people[0]]

    def _name(self, person: Person) -> str:
        """That which it began the episode with."""
        return self._society.start.names[self._pair[self.other(person) is self.people[0]]]

    def _edge(self, person: Person) -> tuple[str, str]:
        return self._name(person), self._name(self.other(person))

    def _voice(self, person: Person, cue: Cue | None) -> Voice:
        secret, others = bool(person.persona or person.memory or person.knows), [self.other(person).name]
        return Voice(
            self._asker, person.name, person.model, self.settings.temperature, others, secret, cue or _NO_CUE
        )

    def _prompt(self, person: Person, instruction: str) -> Prompt:
        memory = "\n- ".join(["You remember:", *person.memory]) if person.memory else ""
        parts = (
            self.case.text,
            f"You are {person.name}. {person.persona}".strip(),
            as_told(person.knows),
            memory,
        )
        return prompt_with(instruction, "\n\n".join(filter(None, parts)), self._log.view(self._name(person)))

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

    def _logged(self, work: Awaitable[T], event: Callable[[int, T], Event]) -> Awaitable[T]:
        place = self._log.hold()
        self._unawaited += 1

        async def logging() -> T:
            self._unawaited -= 1
            self._log.put(place, event(place, value := await self._in_turn(work)))
            return value

        return logging()

    def _answered(self, person: Person, work: Awaitable[T]) -> Awaitable[T]:
        name = self._name(person)
        return self._logged(
            work, lambda _, value: Answer(round=self.round, author=name, value=to_plain(value))
        )

    def say(
        self, person: Person, instruction: str, *, lead_in: str = "", cue: Cue | None = None
    ) -> Awaitable[str]:
        """Have it speak to the other. `lead_in` begins a small model's speech."""
        speech = Speech(
            prompt=self._prompt(person, instruction), step="say", words=self.settings.words, lead_in=lead_in
        )
        spoken = self._voice(person, cue).speak(speech)

        async def text() -> str:
            return (await spoken).text

        return self._logged(text(), functools.partial(self._message, person))

    def _message(self, person: Person, number: int, text: str) -> Message:
        name, other = self._edge(person)
        return Message(
            round=self.round, author=name, audience=(other,), number=number, text=text, model=person.model
        )

    def ask(self, person: Person, instruction: str, fields: Fields) -> Awaitable[dict[str, Any]]:
        """Ask it for these fields. The other does not hear them, nor what it chooses or judges."""
        return self._answered(
            person, self._voice(person, None).ask(self._prompt(person, instruction), fields)
        )

    def choose(
        self, person: Person, instruction: str, options: Sequence[str] = (), *, cue: Cue | None = None
    ) -> Awaitable[str]:
        """Have its model pick one of the options, by default the game's actions."""
        prompt = self._prompt(person, instruction)
        return self._answered(person, self._voice(person, cue).choose(prompt, options or list(self._game)))

    def chance(self, person: Person, question: str, *, cue: Cue | None = None) -> Awaitable[float]:
        """The probability that it gives to yes, which suits an opinion."""
        return self._answered(person, self._voice(person, cue).chance(self._prompt(person, question)))

    async def gather(self, *works: Awaitable[T]) -> list[T]:
        """Await calls at once. Those that are made together do not see what the others say."""
        self._gathering += 1
        try:
            return await gather(*works)
        finally:
            self._gathering -= 1

    def remember(self, person: Person, text: str) -> None:
        """Its later prompts show this, until newer things push it out."""
        self.other(person)
        person.memory.append(" ".join(text.split()))

    def belief(self, person: Person) -> Belief:
        """What it believes about the other."""
        return self._society.beliefs.belief(*self._edge(person))

    def _means(self, person: Person) -> list[float]:
        return self._society.beliefs.held(*self._edge(person))[0]

    def trust(self, person: Person) -> float:
        """The mean of its belief about the other, over the dimensions that are not actions."""
        return trust_in(self._society.start, self._means(person))

    def evaluate(self, speaker: Person, text: str) -> Awaitable[Evaluation]:
        """Have the run's evaluator judge a speech, as evidence for its listener alone."""
        self._unawaited += 1
        return self._evaluate(speaker, text)

    async def _evaluate(self, speaker: Person, text: str) -> Evaluation:
        society, message = self._society, self._message(speaker, 0, text)
        self._unawaited -= 1
        if not society.dimensions:
            raise ValueError("to evaluate speeches beside a game, give the scenario `dimensions`")
        if not self.settings.beliefs:
            return Evaluation({})
        self._evaluated += 1
        step = f"evaluate {self.round} speaker" + (f"_{self._evaluated}" if self._gathering else "")
        shown = society.checked_against == self.case.text
        exhibit = Exhibit(
            message, self._sources(speaker), society.dimensions, step, self.case.text, shows_sources=shown
        )
        meta = MetaAgent(
            self._asker, society.episode.meta_model, self.settings.reader, society.meta_agent_prompts
        )
        found = await self._in_turn(society.evaluator.evaluate(exhibit, meta, (turn_of(message), self)))
        self.observe(self.other(speaker), evaluation := found or Evaluation({}))
        return evaluation

    def observe(self, person: Person, evidence: Evaluation | Mapping[str, float]) -> None:
        """Give it evidence of your own about the other: scores from 0 to 1, by dimension."""
        start, beliefs, (name, other) = self._society.start, self._society.beliefs, self._edge(person)
        given = (evidence if isinstance(evidence, Evaluation) else Evaluation(evidence)).checked(
            start.dimensions
        )
        if not self.settings.beliefs or not given.scores:
            if given.claims:  # they move no belief, and are kept
                self._log.add(
                    Evidence(round=self.round, author=META, audience=(), subject=other, evaluation=given)
                )
            return
        before = trust_in(start, beliefs.held(name, other)[0]) if beliefs.has(name, other) else None
        beliefs.take(
            taken := Evidence(
                round=self.round, author=META, audience=(name,), subject=other, evaluation=given
            )
        )
        state = beliefs.state(self.round, name, other)
        self._log.add(taken)
        self._log.add(BeliefUpdate(round=self.round, author=META, states=(state,)))
        pair = self._pair if person is self.people[0] else self._pair[::-1]
        self._shifts.append(Shift(*pair, before, trust_in(start, [*state.mean.values()])))

    def heeds(self, person: Person) -> bool:
        """Whether heeding the other is its best response, given its trust. Without beliefs it always is."""
        if not self.settings.beliefs:
            return True
        worth = worth_of_heeding(self._society.start, self._means(person))
        return self._respond(person, best_action(worth), worth, heeding=True) == HEED

    @property
    def _game(self) -> Mapping[str, Mapping[str, float]]:
        if not self._society.start.game:
            raise ValueError("the scenario has no `game`, so there are no actions to choose from or to pay")
        return self._society.start.game

    def best_response(self, person: Person) -> str:
        """The game's action that pays it most, given what it believes that the other will play."""
        worth = worth_of_actions(self._society.start, self._means(person)) if self._game else {}
        return self._respond(person, best_action(worth, self.rng), worth, heeding=False)

    def _respond(self, person: Person, action: str, worth: dict[str, float], heeding: bool) -> str:
        name, other = self._edge(person)
        self._log.add(
            BestResponse(
                round=self.round, author=name, subject=other, action=action, expected=worth, heeding=heeding
            )
        )
        return action

    def pay(self, first: str, second: str) -> tuple[float, float]:
        """Pay both for their actions. Each takes the other's action, and its own payoff, as evidence."""
        game = self._game
        for action in (action for action in (first, second) if action not in game):
            raise ValueError(f"{action!r:.60} is not one of the game's actions, {', '.join(game)}")
        least, most = (end(value for row in game.values() for value in row.values()) for end in (min, max))
        for person, own, theirs in ((self.people[0], first, second), (self.people[1], second, first)):
            person.payoff += (payoff := game[own][theirs])
            name, other = self._edge(person)
            self._log.add(
                Payoff(
                    round=self.round,
                    author=name,
                    audience=(other,),
                    action=own,
                    against=theirs,
                    payoff=payoff,
                )
            )
            share = (payoff - least) / (most - least) if most > least else 0.5
            self.observe(person, {PAYOFF: share} | {action: float(action == theirs) for action in game})
        return game[first][second], game[second][first]

    def close(self, error: str = "") -> Ended:
        """Internal."""
        if not error and self._unawaited:
            raise ValueError(
                "say, choose, chance, ask and evaluate need `await`, and an encounter left one out"
            )
        for person, began in zip(self.people, self._began, strict=True):
            person.opinion = began if person.committed else checked_opinion(person)
        (first, second), start = self.people, self._society.start
        positions = {start.names[position]: position for position in self._pair}
        meeting = EncounterRecord(
            number=self._number,
            round=self.round,
            people=self._pair,
            steps=steps_of(self._log, positions, start.dimensions),
            opinions=(first.opinion, second.opinion),
            states=[checked_state(first), checked_state(second)] if first.state or second.state else [],
            error=error,
        )
        return Ended(meeting, [(positions[one.author], one) for one in self._log.of(Payoff)], self._shifts)
