"""What a scenario's code holds while people meet."""

import functools
import random
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import anyio
import anyio.lowlevel
import attrs

from beacof._agents.knowledge import as_told
from beacof._agents.voice import Speech, Voice
from beacof._calls.asker import Asker, Fields
from beacof._calls.question import Prompt
from beacof._events.evaluation import Evaluation
from beacof._events.kinds import (
    META,
    NARRATOR,
    Answer,
    BeliefUpdate,
    BestResponse,
    Event,
    Evidence,
    Message,
    Payoff,
    Removal,
)
from beacof._events.log import EventLog
from beacof._events.telling import listed
from beacof._events.transcript import prompt_with
from beacof._evidence.exhibit import AsListener, Exhibit
from beacof._evidence.meta import MetaAgent
from beacof._evidence.sources import Sources
from beacof._json import encodable, to_plain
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
from beacof._trust.responses import payoff_extent, payoff_of, trust_in, worth_of_actions, worth_of_heeding

T = TypeVar("T")
_NO_CUE = Cue()


class Encounter:
    """A prompt holds the case, its person's persona, facts and memory, and what it has heard here."""

    def __init__(self, society: Society, number: int, positions: tuple[int, ...], asker: Asker) -> None:
        self._society, self._number, self._asker = society, number, asker
        self.case, self.settings = society.episode.case, society.episode.settings
        self.dimensions = society.dimensions
        self.round = (number - 1) // len(society.people) + 1
        self.people = tuple(society.people[position] for position in positions)
        """The one who began it, and then its neighbours."""
        self._positions = dict(zip(self.people, positions, strict=True))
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
        (speaker,) = (person for person in self.people if self._name(person) == turn.speaker)
        return self._sources(speaker)

    def _sources(self, speaker: Person) -> Sources:
        return Sources.of(self._society.checked_against, known=(*speaker.knows, *self._told(speaker)))

    def _told(self, person: Person) -> list[str]:
        """What the narrator has announced to it here, which is fact."""
        return [one.text for one in self._log.view(self._name(person)) if not one.model]

    @property
    def rng(self) -> random.Random:
        """It depends on the seed and the encounter, but not on the arm."""
        self._rng = self._rng or self._society.episode.rng("encounter", self._number)
        return self._rng

    def others(self, person: Person) -> list[Person]:
        """The rest of the group."""
        self._name(person)
        return [one for one in self.people if one is not person]

    def other(self, person: Person) -> Person:
        """In a pair."""
        if len(others := self.others(person)) != 1:
            raise ValueError("a group has several others: use `others`, and say whom with `about=`")
        return others[0]

    def _name(self, person: Person) -> str:
        """That which it began the episode with."""
        if not isinstance(person, Person) or person not in self._positions:
            raise ValueError(f"{person!r:.60} is not one of this encounter's `people`")
        return self._society.start.names[self._positions[person]]

    def _edge(self, person: Person, about: Person | None = None) -> tuple[str, str]:
        if about is person:
            raise ValueError("a person holds no belief about itself")
        return self._name(person), self._name(about or self.other(person))

    def _audience(self, speaker: Person | None, to: Iterable[Person] | Person | None) -> tuple[str, ...]:
        meant = None if to is None else {*map(self._name, [to] if isinstance(to, Person) else to)}
        present = (self._name(one) for one in self.people if one is not speaker and not one.removed)
        return tuple(name for name in present if meant is None or name in meant)

    def _voice(self, person: Person, cue: Cue | None) -> Voice:
        others = [other.name for other in self.others(person)]
        if person.removed:
            raise ValueError(f"{person.name} has been removed, and cannot speak")
        secret = bool(person.persona or person.memory or person.knows)
        secret = secret or any(one.aside for one in self._log.view(self._name(person)))
        return Voice(
            self._asker, person.name, person.model, self.settings.temperature, others, secret, cue or _NO_CUE
        )

    def _prompt(self, person: Person, instruction: str) -> Prompt:
        memory = "\n- ".join(["You remember:", *person.memory]) if person.memory else ""
        own = "\n\n".join(
            filter(None, (f"You are {person.name}. {person.persona}".strip(), as_told(person.knows), memory))
        )
        if self._society.shows_beliefs and self.settings.beliefs:
            present = (one for one in self.others(person) if not one.removed)
            rated = ", ".join(f"{one.name} {self.trust(person, one):.0%}" for one in present)
            instruction = f"How far you trust each: {rated}. {instruction}"
        return prompt_with(
            instruction, self.case.text, self._log.view(self._name(person)), own=own, recurs="context"
        )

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
        self,
        person: Person,
        instruction: str,
        *,
        to: Iterable[Person] | Person | None = None,
        lead_in: str = "",
        cue: Cue | None = None,
    ) -> Awaitable[str]:
        """Have it speak to the others, or to those in `to`. `lead_in` begins a small model's speech."""
        audience = self._audience(person, to)
        instruction = instruction if to is None else f"Only {listed(audience)} will hear this. {instruction}"
        speech = Speech(
            prompt=self._prompt(person, instruction), step="say", words=self.settings.words, lead_in=lead_in
        )
        spoken = self._voice(person, cue).speak(speech)
        blank = self._message(person, audience, aside=to is not None)

        async def text() -> str:
            message, edit = attrs.evolve(blank, text=(await spoken).text), self._society.episode.runtime.edit
            return (edit(message) if edit and audience else message).text

        return self._logged(text(), lambda number, said: attrs.evolve(blank, number=number, text=said))

    def _message(
        self, person: Person, audience: tuple[str, ...], aside: bool = False, text: str = ""
    ) -> Message:
        author = self._name(person)
        return Message(
            round=self.round, author=author, audience=audience, text=text, model=person.model, aside=aside
        )

    def announce(self, text: str, *, to: Iterable[Person] | Person | None = None) -> None:
        """The narrator tells the group, or those in `to`. It is a source for them in this encounter."""
        audience, number = self._audience(None, to), self._log.hold()
        said: dict[str, Any] = {"number": number, "text": encodable(text), "aside": to is not None}
        self._log.put(number, Message(round=self.round, author=NARRATOR, audience=audience, **said))

    def remove(self, person: Person) -> None:
        """Take it out of the game: it hears and says nothing more, and meets nobody again. Nobody is told."""
        name = self._name(person)
        if not person.removed:
            person.removed = True
            self._log.add(Removal(round=self.round, author=name))

    def ask(self, person: Person, instruction: str, fields: Fields) -> Awaitable[dict[str, Any]]:
        """Ask it for these fields. The others do not hear them, nor what it chooses or judges."""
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
        self._name(person)
        person.memory.append(" ".join(text.split()))

    def belief(self, person: Person, about: Person | None = None) -> Belief:
        """What it believes about the other. In a group, `about` says which."""
        return self._society.beliefs.belief(*self._edge(person, about))

    def _means(self, person: Person, about: Person | None) -> list[float]:
        return self._society.beliefs.held(*self._edge(person, about))[0]

    def trust(self, person: Person, about: Person | None = None) -> float:
        """The mean of that belief, over the dimensions that are not actions."""
        return trust_in(self._society.start, self._means(person, about))

    def evaluate(
        self,
        speaker: Person,
        text: str,
        evaluation: Evaluation | None = None,
        *,
        observer: Person | None = None,
    ) -> Awaitable[Evaluation]:
        """Take evidence from a speech, for those who heard it: the run's evaluator's, or your own.

        With an `observer`, the evidence is that listener's alone, and a check is against what it knows.
        The result is empty if each listener has its own.
        """
        name = self._name(speaker)
        own = [one for one in self._log.of(Message) if one.author == name]
        if said := [one for one in own if one.text == text]:
            message = said[-1]
        elif (
            whole := [one for one in own if text in one.text] or own
        ):  # trimmed or reworded, it goes no further
            message = self._message(speaker, whole[-1].audience or (), whole[-1].aside, text)
        else:
            message = self._message(speaker, self._audience(speaker, None), text=text)
        listeners = [one for one in self.others(speaker) if message.reaches(self._name(one))]
        if observer is not None and observer not in listeners:
            raise ValueError(f"{self._name(observer)} did not hear that speech")
        self._unawaited += 1
        return self._evaluate(
            speaker, message, evaluation, [observer] if observer else listeners, bool(observer)
        )

    async def _evaluate(
        self, speaker: Person, message: Message, given: Evaluation | None, listeners: list[Person], own: bool
    ) -> Evaluation:
        self._unawaited -= 1
        if not (given or self._society.dimensions):
            raise ValueError("to evaluate speeches beside a game, give the scenario `dimensions`")
        if not (self.settings.beliefs and listeners and message.text):
            return Evaluation({})
        if given or not (own or self._society.listeners_check):
            shared = given or await self._in_turn(self._check(speaker, message, None))
            found = [shared] * len(listeners)
        else:
            found = await self._in_turn(gather(*(self._check(speaker, message, one) for one in listeners)))
            shared = found[0] if own else Evaluation({})
        for listener, evaluation in zip(listeners, found, strict=True):
            self.observe(listener, evaluation, speaker)
        return shared

    def _check(self, speaker: Person, message: Message, observer: Person | None) -> Awaitable[Evaluation]:
        society, sources = self._society, self._sources(speaker)
        self._evaluated += 1
        step = f"evaluate {self.round} speaker" + (
            f"_{self._evaluated}" if self._gathering or observer else ""
        )
        if observer:
            sources = Sources.of(society.checked_against, known=observer.knows)
            sources = sources.of_listener(observer.name, [*observer.memory, *self._told(observer)])
        shown = sources.shared == self.case.text
        exhibit = Exhibit(
            message,
            sources,
            society.dimensions,
            step,
            self.case.text,
            shows_sources=shown,
            partial=bool(observer),
            recurs="context",
        )
        meta = MetaAgent(
            self._asker, society.episode.meta_model, self.settings.reader, society.meta_agent_prompts
        )
        handed = AsListener(self, observer.name, sources) if observer else self

        async def checking() -> Evaluation:
            if observer and sources.shared == "":  # it knows nothing to check against
                return Evaluation({})
            return await society.evaluator.evaluate(exhibit, meta, (turn_of(message), handed)) or Evaluation(
                {}
            )

        return checking()

    def observe(
        self, person: Person, evidence: Evaluation | Mapping[str, float], about: Person | None = None
    ) -> None:
        """Give it evidence of your own about the other: scores from 0 to 1, by dimension."""
        start, beliefs, (name, other) = self._society.start, self._society.beliefs, self._edge(person, about)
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
        pair = self._positions[person], self._positions[about or self.other(person)]
        self._shifts.append(Shift(*pair, before, trust_in(start, [*state.mean.values()])))

    def heeds(self, person: Person, about: Person | None = None) -> bool:
        """Whether heeding the other is its best response, given its trust. Without beliefs it always is."""
        if not self.settings.beliefs:
            return True
        worth = worth_of_heeding(self._society.start, self._means(person, about))
        return self._respond(person, [about or self.other(person)], best_action(worth), worth, True) == HEED

    @property
    def _game(self) -> Mapping[str, Mapping[str, float]]:
        if not self._society.start.game:
            raise ValueError("the scenario has no `game`, so there are no actions to choose from or to pay")
        return self._society.start.game

    def best_response(self, person: Person) -> str:
        """The game's action that pays it most, given what it believes that each of the others will play."""
        means = [self._means(person, other) for other in self.others(person)]
        worth = worth_of_actions(self._society.start, means) if self._game else {}
        return self._respond(person, self.others(person), best_action(worth, self.rng), worth, False)

    def _respond(
        self, person: Person, about: list[Person], action: str, worth: dict[str, float], heeding: bool
    ) -> str:
        chosen: dict[str, Any] = {"action": action, "expected": worth, "heeding": heeding}
        subjects = tuple(map(self._name, about))
        self._log.add(BestResponse(round=self.round, author=self._name(person), subjects=subjects, **chosen))
        return action

    def pay(self, first: str, second: str, *more: str) -> tuple[float, ...]:
        """Pay all, given their actions in the order of `people`. Each takes its payoff, and what each of the
        others did, as evidence about them.
        """
        game, start, actions = self._game, self._society.start, (first, second, *more)
        if len(actions) != len(self.people):
            raise ValueError(
                f"pay takes an action for each of the {len(self.people)} people, not {len(actions)}"
            )
        for action in (action for action in actions if action not in game):
            raise ValueError(f"{action!r:.60} is not one of the game's actions, {', '.join(game)}")
        (least, most), payoffs = payoff_extent(start, len(actions) - 1), []
        for place, (person, own) in enumerate(zip(self.people, actions, strict=True)):
            others, theirs = self.others(person), (*actions[:place], *actions[place + 1 :])
            payoffs.append(payoff := payoff_of(start, own, theirs))
            person.payoff += payoff
            paid: dict[str, Any] = {"action": own, "against": theirs, "payoff": payoff}
            audience = tuple(map(self._name, others))
            self._log.add(Payoff(round=self.round, author=self._name(person), audience=audience, **paid))
            share = min(max((payoff - least) / (most - least), 0.0), 1.0) if most > least else 0.5
            for other, played in zip(others, theirs, strict=True):
                self.observe(person, {PAYOFF: share} | {one: float(one == played) for one in game}, other)
        return tuple(payoffs)

    def close(self, error: str = "") -> Ended:
        """Internal."""
        if not error and self._unawaited:
            raise ValueError(
                "say, choose, chance, ask and evaluate need `await`, and an encounter left one out"
            )
        for person, began in zip(self.people, self._began, strict=True):
            person.opinion = began if person.committed else checked_opinion(person)
        positions = {self._name(person): position for person, position in self._positions.items()}
        stateful = any(person.state for person in self.people)
        meeting = EncounterRecord(
            number=self._number,
            round=self.round,
            people=tuple(positions.values()),
            steps=steps_of(self._log, positions, self._society.start.dimensions),
            opinions=tuple(person.opinion for person in self.people),
            states=[*map(checked_state, self.people)] if stateful else [],
            error=error,
        )
        payoffs = [(positions[one.author], one) for one in self._log.of(Payoff)]
        removed = [position for person, position in self._positions.items() if person.removed]
        return Ended(meeting, payoffs, self._shifts, removed)
