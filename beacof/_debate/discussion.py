"""A debate in progress, on which every protocol plays: a conversation, and the beliefs formed in it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Self, Unpack

import attrs

from beacof._calls.asker import How
from beacof._calls.fields import Field, lenient
from beacof._calls.question import UNUSABLE
from beacof._debate.agent import Agent
from beacof._debate.choice import choose
from beacof._debate.conversation import Conversation
from beacof._debate.coordinators import COORDINATORS, Outlook
from beacof._debate.evaluators import DefaultEvaluator, checked, evaluate
from beacof._debate.gaps import judgement_lost, judgement_read
from beacof._debate.meta import reader
from beacof._debate.rules import D, Rules
from beacof._debate.settings import later_setting
from beacof._scenario.episode import Episode
from beacof._scenario.records import BeliefState, Mechanism, Trace, Turn, belief_states
from beacof._theory.belief import Belief
from beacof._theory.game import Strategy
from beacof._theory.network import BeliefNetwork, Evaluation, Observer
from beacof._theory.policies import POLICIES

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
        self._follow, self._earlier = follow, episode.runtime.trace
        self._beliefs = list(self._earlier.beliefs)
        self._mechanism = self._earlier.mechanism
        self._network: BeliefNetwork | None = None
        self._rule = later_setting(episode.settings, "belief_rule")
        self._evaluator = DefaultEvaluator()
        self._reasons = dict(self._earlier.reasons)
        self._outlooks: dict[int, Outlook | None] = {}
        self._chosen_in = self._updated_in = max((state.round for state in self._beliefs), default=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Leave the episode what its record needs."""
        if not failure and (rounds := [turn.round for turn in self._evidence()]):
            self.update(max(*rounds, self._chosen_in))
        mechanism = self._mechanism
        if mechanism and self._chosen:
            mechanism = attrs.evolve(mechanism, unspoken=(*mechanism.unspoken, *self._chosen.values()))
        if mechanism and mechanism.inherited and self._network:
            mechanism = attrs.evolve(
                mechanism, own=tuple(belief_states(self._network, self._updated_in, own=True))
            )
        network, reasons = self._network or self._earlier.network, dict(sorted(self._reasons.items()))
        self.episode.runtime.trace = Trace(
            tuple(self.turns), tuple(self._beliefs), mechanism, network, reasons
        )

    @property
    def beliefs(self) -> Sequence[BeliefState]:
        """Each observer's belief about each agent it hears, at the end of every round so far."""
        return self._beliefs

    @property
    def next_round(self) -> int:
        """The first round in which strategies are yet to be chosen and beliefs to be updated."""
        return max(self._chosen_in, self._updated_in) + 1

    @property
    def network(self) -> BeliefNetwork:
        """The beliefs now: `beliefs[observer][subject]`, `advantages(name)`, `weights()`, `settled()`."""
        if self._network is None:
            observers = {agent.name: self._observer(agent) for agent in self.agents}
            if self._earlier.network and self._earlier.network.observers == observers:
                self._network = self._earlier.network
            else:
                self._mechanism = self._describe(observers)
                self._network = self._mechanism.prior()
        return self._network

    def _observer(self, agent: Agent) -> Observer:
        names, settings = ("prior_mean", "prior_precision", "forgetting"), self.episode.settings
        own = {name: getattr(settings if getattr(agent, name) is None else agent, name) for name in names}
        return Observer(self._hears[agent.name], **own)

    def _describe(self, observers: dict[str, Observer]) -> Mechanism:
        settings = self.episode.settings
        if inherited := self.episode.runtime.inherited:
            seated = (one for one in inherited.priors if {one.observer, one.subject} <= observers.keys())
            inherited = attrs.evolve(inherited, priors=tuple(seated))
        hiding = callable(settings.policy) and settings.policy in POLICIES
        return Mechanism(
            dimensions=tuple(self.debate.dimensions),
            observers=observers,
            game=self.debate.game,
            policy=f"{settings.policy} (own)" if hiding else str(settings.policy),
            forecast=settings.forecast,
            choice_temperature=settings.choice_temperature,
            seed=str(self.episode.runtime.asker.seed),
            belief_rule=str(self._rule) if callable(self._rule) else "",
            inherited=inherited,
        )

    async def coordinate(self, round: int) -> None:
        """Have the Meta-Agent set a round's stakes. Call it to ask sooner than `choose` would."""
        try:
            self._outlooks[round] = await COORDINATORS[reader(self.episode)](self, round)
        except UNUSABLE as error:
            self._outlooks[round] = None
            judgement_lost(self.episode, "outlooks", error)
        else:
            if self.turns or reader(self.episode) == "json":  # probes ask nothing before the first speech
                judgement_read(self.episode, "outlooks")

    async def choose(self, round: int) -> dict[str, Strategy | None]:
        """Each agent's strategy for a round, from the run's policy and the agent's beliefs.

        If the Meta-Agent gave no usable stakes, there is nothing to choose from, and each has None.
        """
        if round < self.next_round:
            raise ValueError(
                f"strategies are chosen once a round, in order; the next round is {self.next_round}"
            )
        network, self._chosen_in = self.network, round
        if round not in self._outlooks:
            await self.coordinate(round)
        if not (outlook := self._outlooks.pop(round)):
            return dict.fromkeys(self.weights)
        choices = await choose(self, network, outlook, round)
        self._chosen |= {(round, choice.speaker): choice for choice in choices}
        return {choice.speaker: choice.strategy for choice in choices if choice.strategy}

    async def evaluate(self, turn: Turn, evaluation: Evaluation | None = None) -> Evaluation:
        """Take evidence from a speech, for `update` to apply: the Meta-Agent's, or your own.

        If the Meta-Agent gives none that is usable, the evaluation is empty and the beliefs stay.
        """
        place = self._transcript.place(turn)
        if evaluation is None:
            if turn.error:
                return Evaluation({})
            try:
                evaluation = await evaluate(turn, self, self._evaluator)
            except UNUSABLE as error:
                judgement_lost(self.episode, "evaluations", error)
                return Evaluation({})
            judgement_read(self.episode, "evaluations")
        evaluation = checked(evaluation, self)
        if turn.round <= self._updated_in:
            raise ValueError(
                f"beliefs have been updated for round {turn.round}, so its evidence comes too late"
            )
        self._transcript.put(place, turn := attrs.evolve(turn, evaluation=evaluation))
        self.episode.runtime.watcher.evaluated(turn)
        return evaluation

    def update(self, round: int) -> None:
        """End a round: apply the evidence taken up to it, and record the beliefs."""
        if round <= self._updated_in or round < self._chosen_in:
            raise ValueError(f"beliefs are updated once a round, in order; round {round} is past")
        evidence = [(t.speaker, t.evaluation) for t in self._evidence() if t.evaluation and t.round <= round]
        self._network = self.network.after(evidence, self._rule if callable(self._rule) else Belief.update)
        self._updated_in = round
        self._beliefs += (states := belief_states(self._network, round))
        self.episode.runtime.watcher.beliefs(states)

    def _evidence(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.evaluation and turn.round > self._updated_in]

    async def rule(self, **how: Unpack[How]) -> dict[str, Any]:
        """Have the judge give its reasons and then its verdict, in one call. The record keeps the reasons."""
        episode, fields = self.episode, self.debate.ruling(self.episode)
        added = {} if "reasons" in fields else _REASONS
        usual = How(model=episode.judge_model, seat="judge", max_tokens=400, cue={"aside": list(added)})
        verdict = await episode.ask(
            self.judging(self.debate.judge), lenient({**added, **fields}, added), **usual | how
        )
        if added and "reasons" in verdict:
            self._reasons[how.get("seat", "judge")] = verdict.pop("reasons")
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
