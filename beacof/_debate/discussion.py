"""A debate in progress, on which every protocol plays: a conversation, and the beliefs formed in it."""

import functools
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Unpack

import attrs

from beacof._agents.agent import Agent
from beacof._calls.asker import CallOptions
from beacof._calls.fields import Field, lenient
from beacof._calls.question import UNUSABLE, Recurs
from beacof._calls.text import title
from beacof._debate.checks import Checks
from beacof._debate.choice import choose
from beacof._debate.conversation import Conversation
from beacof._debate.coordinators import COORDINATORS, Stakes
from beacof._debate.rules import D, Rules
from beacof._debate.striking import marked
from beacof._events.evaluation import Evaluation, checked
from beacof._events.kinds import FLOOR, META, BeliefUpdate, Evidence, Message, Ruling, Seating
from beacof._events.mechanism import BeliefState, Mechanism, Observer
from beacof._evidence.claims import is_partial
from beacof._evidence.evaluator import Evaluator
from beacof._evidence.exhibit import AsListener, Exhibit
from beacof._models.interface import Cue
from beacof._scenario.case import answer_in_words
from beacof._scenario.episode import Episode
from beacof._scenario.projection import beliefs_of
from beacof._scenario.records import Turn
from beacof._theory.game import Strategy
from beacof._theory.policies import POLICIES
from beacof._trust.network import BeliefNetwork

Outcome = Mapping[str, Any] | None
"""None leaves the decision to the scenario: its judge, or the group's vote."""
_REASONS = {"reasons": Field.text("two sentences: which facts decide it, and why", 600)}


class Discussion(Conversation[D]):
    """A protocol is an async function that takes one and has its agents speak.

    To hold beliefs, each round it calls `choose`, then `speak` and `evaluate` for each agent, then `update`.
    """

    def __init__(
        self,
        debate: Rules[D],
        episode: Episode[D],
        agents: Sequence[Agent],
        follow: Callable[["Discussion[D]", str], Awaitable[Outcome]],
    ) -> None:
        super().__init__(debate, episode, agents)
        self._follow = follow
        self._network: BeliefNetwork | None = None
        self._evaluator = Evaluator(episode.settings.evaluator, episode.runtime.losses)
        self._stakes: dict[int, Stakes | None] = {}
        self._chosen_in = self._updated_in = max((one.round for one in self._log.of(BeliefUpdate)), default=0)
        limited = episode.settings.checks != "all" and "checks" not in debate.ignores(episode.settings)
        self._checks = Checks(episode) if limited else None

    @property
    def dimensions(self) -> Mapping[str, str]:
        return self.debate.dimensions

    @property
    def beliefs(self) -> Sequence[BeliefState]:
        """Each observer's belief about each agent it hears, at the end of every round so far."""
        return beliefs_of(self._log.of(BeliefUpdate))

    @property
    def next_round(self) -> int:
        """The first round in which strategies are yet to be chosen and beliefs to be updated."""
        return max(self._chosen_in, self._updated_in) + 1

    @property
    def network(self) -> BeliefNetwork:
        """The beliefs now: `beliefs[observer][subject]`, `advantages(name)`, `weights()`, `settled()`."""
        if self._network is None:
            rule, seatings = self.episode.settings.belief_rule, self._log.of(Seating)
            own_rule, since = rule if callable(rule) else None, 0
            network = BeliefNetwork.prior(self._mechanism, own_rule, self._seats.removed)
            if seatings and seatings[-1].mechanism == self._mechanism:  # an earlier discussion's go on
                for update in (one for one in self._log.of(BeliefUpdate) if one.round >= seatings[-1].round):
                    network, since = network.after(self._evidence(since, update.round)), update.round
            else:
                self._log.add(Seating(round=self._updated_in + 1, author=META, mechanism=self._mechanism))
            self._network = network
        return self._network

    def trust(self, name: str) -> float | None:
        """An agent's mean trust among those who hear it, or None where no beliefs are held about it."""
        return self._network.reputation(name) if self._network else None

    @functools.cached_property
    def _mechanism(self) -> Mechanism:
        settings, observers = (
            self.episode.settings,
            {name: self._observer(one) for name, one in self._seated.items()},
        )
        if inherited := self.episode.runtime.inherited:
            seated = (one for one in inherited.priors if {one.observer, one.subject} <= observers.keys())
            inherited = attrs.evolve(inherited, priors=tuple(seated))
        hiding = callable(settings.policy) and settings.policy in POLICIES
        return Mechanism(
            dimensions=tuple(self.dimensions),
            observers=observers,
            game=self.debate.game,
            policy=f"{settings.policy} (own)" if hiding else str(settings.policy),
            forecast=settings.forecast,
            choice_temperature=settings.choice_temperature,
            seed=str(self._asker.seed),
            belief_rule=str(settings.belief_rule) if callable(settings.belief_rule) else "",
            inherited=inherited,
        )

    def _observer(self, agent: Agent) -> Observer:
        names, settings = ("prior_mean", "prior_precision", "forgetting"), self.episode.settings
        own = {name: getattr(settings if getattr(agent, name) is None else agent, name) for name in names}
        return Observer(self._seats.hears[agent.name], **own)

    def _has_begun(self) -> bool:
        """Until all have heard one of the agents, the Meta-Agent has nothing to set stakes by."""
        return any(one.author in self._seats for one in self.heard_by_all())

    async def coordinate(self, round: int) -> None:
        """Have the Meta-Agent set a round's stakes. Call it to ask sooner than `choose` would."""
        losses, reader = self.episode.runtime.losses, self.meta.reader
        if len(self.agents) < 2 or not self._has_begun():
            self._stakes[round] = Stakes.even([*self.weights])
            return
        try:
            self._stakes[round] = await COORDINATORS[reader](self, round)
        except UNUSABLE as error:
            self._stakes[round] = None
            losses.lost(self._asker, "outlooks", error)
        else:
            losses.read("outlooks")

    async def choose(self, round: int) -> dict[str, Strategy | None]:
        """Each agent's strategy for a round, from the run's policy and the agent's beliefs.

        If the Meta-Agent gave no usable stakes, there is nothing to choose from, and each has None.
        """
        if round < self.next_round:
            raise ValueError(
                f"strategies are chosen once a round, in order; the next round is {self.next_round}"
            )
        network, self._chosen_in = self.network, round
        if round not in self._stakes:
            await self.coordinate(round)
        if not (stakes := self._stakes.pop(round)):
            return dict.fromkeys(self.weights)
        choices = await choose(self, network, stakes.among(self.weights), round)
        for choice in choices:
            self._log.add(choice)
            self._chosen[round, choice.author] = choice
        return {choice.author: choice.strategy for choice in choices}

    async def evaluate(
        self, turn: Turn, evaluation: Evaluation | None = None, *, observer: Agent | str | None = None
    ) -> Evaluation:
        """Take evidence from a speech, for `update` to apply: the Meta-Agent's, or your own.

        With an `observer`, the evidence is that listener's alone, and a check is against what it knows.
        The result is empty if each listener has its own, if the Meta-Agent gives nothing usable, or if no
        check is left.
        """
        given = None if evaluation is None else checked(evaluation, self.dimensions)
        if observer is not None:
            (name,) = self._seats.named(observer)
            if name not in self._believers(turn):
                raise ValueError(f"{name} did not hear that turn, or holds no belief about {turn.speaker}")
            return self._take(turn, given or await self._check(turn, self._spend(turn), name), name)
        if self._transcript.is_evaluated(turn):
            raise ValueError("that turn has been evaluated already")
        return self._take(turn, given) if given else await self._have_checked(turn, self._spend(turn))

    def _believers(self, turn: Turn) -> tuple[str, ...]:
        return self._mechanism.believers(turn.speaker, self._transcript.message(turn).audience)

    def _spend(self, turn: Turn, most: int | None = None) -> list[str] | None:
        """The claims to check, or None for all."""
        return self._checks.spend(turn, most) if self._checks and not turn.error else None

    async def _have_checked(self, turn: Turn, only: list[str] | None, by: tuple[str, ...] = ()) -> Evaluation:
        """By whoever checks in this scenario, after a challenge `by` these."""

        async def check(observer: str) -> Evaluation:
            found = await self._check(turn, only, observer)
            return self._take(turn, found and attrs.evolve(found, challengers=by) if by else found, observer)

        if self.debate.checker == "meta":
            return await check("")
        await self.episode.gather(*map(check, self._believers(turn)[1:]))
        return Evaluation({})

    async def challenge(self, round: int) -> None:
        """Evaluate a round's speeches. With limited `checks`, the strategies played decide which claims."""
        turns = [
            turn
            for turn in self.turns
            if turn.is_speech and turn.round == round and turn.speaker in self.weights
            if not (turn.error or turn.evaluation or turn.evaluations)
        ]
        if not self._checks:
            await self.episode.gather(*map(self.evaluate, turns))
            return
        # What was said aside is left out, since a check spent on it would show to those who did not hear it.
        latest = {turn.speaker: turn for turn in turns if not self._transcript.message(turn).aside}
        challenged = self._checks.challenged([*latest.values()], self.network, self.rounds.stop - round)
        checks = (
            self._have_checked(
                turn := latest[name], self._spend(turn, len(by)), tuple(dict.fromkeys(filter(None, by)))
            )
            for name, by in challenged.items()
        )
        await self.episode.gather(*checks)

    async def _check(self, turn: Turn, only: list[str] | None, observer: str) -> Evaluation | None:
        """Its prompts hold nothing that those who get the result have not heard, but for the sources."""
        if turn.error or only == []:
            return None
        message, hearing = self._transcript.message(turn), (observer,) if observer else self._believers(turn)
        if observer:
            sources = self._sources_of(
                self.debate.cast(self.episode, self._seated[observer], turn.round), message.number
            )
            sources = sources.of_listener(observer, self._told(observer, message.number))
            if sources.shared == "":  # it knows nothing to check against
                return None
        else:
            sources = self.sources(turn)
        exhibit = Exhibit(
            message,
            sources,
            self.dimensions,
            step=f"evaluate {turn.round} {turn.speaker}" + f" by {observer}" * bool(observer),
            context=self._context,
            earlier=self._log.before(message, hearing or (FLOOR,)),
            shows_sources=sources.shared == self._case,
            only=only,
            answer=answer_in_words(self.episode.case, turn.answer),
            partial=bool(observer),
            recurs=self._recurs(turn.speaker, turn.round, not (message.aside or self.debate.simultaneous)),
        )
        handed = AsListener(self, observer, sources) if observer else self
        found = await self._evaluator.evaluate(exhibit, self.meta, (turn, handed))
        if (
            only
            and found
            and is_partial(found, turn.text)
            and {one.verdict for one in found.claims} == {"neutral"}
        ):
            return Evaluation({}, claims=found.claims)  # its facts may be in the sentences left unchecked
        return found

    def _as_heard(self, messages: list[Message], listener: str) -> list[Message]:
        if not (self.episode.settings.strike and self._network):
            return messages
        if listener not in (FLOOR, META) and listener not in self._seats:  # it is to weigh claims, not heads
            messages = [attrs.evolve(message, answer=None) for message in messages]
        every, seated = self._evidence(0, self._updated_in), listener in self._seats
        shared = {one.number for one in messages}
        own = [one for one in every if one.message in shared and one.observer in ("", listener)]
        if not (own or self._checks):
            return messages  # nothing is being checked, so trust means nothing
        network = self._network
        # Without a seat one is shown the agents' mean trust, unless that rests on what one has not heard.
        public = listener != META and len(own) == len(every)
        trust = network.trust(listener).get if seated else network.reputation if public else lambda _: None
        return [*marked(messages, functools.cache(trust), own, self._updated_in, bool(self._checks))]

    def _views_of(self, name: str) -> str:
        if not (self.debate.shows_beliefs and name in self._seats):
            return ""
        trust = self.network.trust(name).items()
        rated = ", ".join(f"{title(peer)} {level:.0%}" for peer, level in trust if peer in self.weights)
        return rated and f"How far you trust each, from what they have said: {rated}."

    def _take(self, turn: Turn, evaluation: Evaluation | None, observer: str = "") -> Evaluation:
        message = self._transcript.message(turn)
        if evaluation is None:
            return Evaluation({})
        if turn.round <= self._updated_in:
            raise ValueError(
                f"beliefs have been updated for round {turn.round}, so its evidence comes too late"
            )
        evidence = Evidence(
            round=turn.round,
            author=META,
            audience=(observer,) if observer else self._believers(turn),
            observer=observer,
            subject=turn.speaker,
            evaluation=evaluation,
            message=message.number,
        )
        self._log.add(evidence)
        self._transcript.show(message, evaluation, observer)
        self.episode.runtime.watcher.happened(evidence)
        return evaluation

    def update(self, round: int) -> None:
        """End a round: apply the evidence taken up to it, and record the beliefs."""
        if round <= self._updated_in or round < self._chosen_in:
            raise ValueError(f"beliefs are updated once a round, in order; round {round} is past")
        self._network = self.network.after(self._evidence(self._updated_in, round))
        self._updated_in = round
        self._log.add(
            update := BeliefUpdate(round=round, author=META, states=tuple(self._network.states(round)))
        )
        self.episode.runtime.watcher.happened(update)

    def _evidence(self, after: int, until: float = math.inf) -> list[Evidence]:
        """Of those rounds, in the order of the speeches. Of an observer's several on one, the last stands."""
        due = (one for one in self._log.of(Evidence) if after < one.round <= until)
        latest = {(one.message or 0, one.observer): one for one in due}
        return [latest[key] for key in sorted(latest)]

    def close(self) -> None:
        """Internal: apply any evidence that the protocol left waiting."""
        if rounds := [evidence.round for evidence in self._evidence(self._updated_in)]:
            self.update(max(*rounds, self._chosen_in))

    async def rule(self, recurs: Recurs = "", /, **how: Unpack[CallOptions]) -> dict[str, Any]:
        """Have the judge give its reasons and then its verdict, in one call. The record keeps the reasons."""
        episode, fields = self.episode, self.debate.ruling(self.episode)
        added = {} if "reasons" in fields else _REASONS
        usual = CallOptions(
            model=episode.judge_model, seat="judge", max_tokens=400, cue=Cue(aside=list(added))
        )
        verdict = await episode.ask(
            attrs.evolve(self.judging(self.debate.judge), recurs=recurs),
            lenient({**added, **fields}, added),
            **usual | how,
        )
        if added and "reasons" in verdict:
            round = max((turn.round for turn in self.turns), default=0)
            self._log.add(
                Ruling(round=round, author=how.get("seat", "judge"), reasons=verdict.pop("reasons"))
            )
        return verdict

    async def follow(self, protocol: str) -> Outcome:
        """Play a built-in protocol for the rounds that are left, or for as many again if none are."""
        whole, names = self.rounds, {agent.name for agent in self.agents}
        spoken = {turn.round for turn in self.turns}
        played = (n for n in spoken if names <= {turn.speaker for turn in self.turns if turn.round == n})
        first = max(whole.start, self.next_round, *(round + 1 for round in played))
        self.rounds = range(first, whole.stop) or range(first, first + len(whole))
        try:
            return await self._follow(self, protocol)
        finally:
            self.rounds = whole
