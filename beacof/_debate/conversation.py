"""Agents speaking in turn: the part of a discussion that needs no beliefs."""

from collections import Counter
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, Generic

import attrs

from beacof._calls.question import UNUSABLE, Prompt
from beacof._calls.text import title
from beacof._debate.agent import Agent
from beacof._debate.alone import with_options
from beacof._debate.gaps import count_gap
from beacof._debate.rules import MANNERS, D, Rules
from beacof._debate.speech import Speech
from beacof._debate.topology import hearing
from beacof._debate.transcript import Transcript, line
from beacof._scenario.case import answerable
from beacof._scenario.episode import Episode
from beacof._scenario.records import Turn
from beacof._theory.game import Strategy
from beacof._theory.voting import plurality


class Conversation(Generic[D]):
    def __init__(self, debate: Rules[D], episode: Episode[D], agents: Sequence[Agent]) -> None:
        self.debate, self.episode, models = debate, episode, episode.models
        self.agents: Sequence[Agent] = [
            attrs.evolve(agent, model=agent.model or models[seat % len(models)])
            for seat, agent in enumerate(agents)
        ]
        episode.runtime.asker.seats |= {agent.name.casefold(): agent.model or "" for agent in self.agents}
        first = max((turn.round for turn in episode.runtime.trace.turns), default=0) + 1
        self.rounds = range(first, first + episode.settings.rounds)
        self.weights: dict[str, float] = {agent.name: 1.0 for agent in agents}
        """Each agent's weight in `vote`."""
        self._transcript = Transcript(episode.runtime.trace.turns)
        self._chosen: dict[tuple[int, str], Turn] = {}  # choices that await their words, by round and agent
        self._hears = hearing(episode.settings.topology, list(self.weights)) if agents else {}
        self._context = with_options(debate.describe(episode), episode.case)

    @property
    def turns(self) -> list[Turn]:
        return self._transcript.turns

    def heard_by(self, agent: Agent) -> list[Turn]:
        """Its own turns, and those of the agents it hears. One without a seat hears all, and all hear it."""
        unheard = self._hears.keys() - {agent.name, *self._hears.get(agent.name, self._hears)}
        return [turn for turn in self.turns if turn.speaker not in unheard]

    def up_to(self, turn: Turn) -> list[Turn]:
        """What had been said when this turn was asked for, and then the turn."""
        return self._transcript.up_to(turn)

    def prompt(self, instruction: str, turns: Sequence[Turn] | None = None) -> Prompt:
        """The case, the transcript (or just `turns`) and an instruction, for `episode.ask` and its kin."""
        lines = [line(turn) for turn in (self.turns if turns is None else turns) if not turn.error]
        return Prompt(instruction, self._context, lines, keep=1)

    def judging(self, instruction: str) -> Prompt:
        """The same for a judge, who must see the whole last round however short its context."""
        spoken = [turn for turn in self.turns if not turn.error]
        return attrs.evolve(
            self.prompt(instruction), keep=sum(turn.round == spoken[-1].round for turn in spoken)
        )

    def speak(
        self,
        agent: Agent,
        round: int,
        instruction: str = "",
        *,
        strategy: Strategy | None = None,
        heard: Sequence[Turn] | None = None,
        confidence: bool = False,
        trust: Mapping[str, float] | None = None,
        may_fail: bool = False,
    ) -> Awaitable[Turn]:
        """Have an agent speak, after `heard` (by default all that it has heard when this is called).

        Speeches passed to `episode.gather` together therefore do not see one another. A turn that plays the
        strategy from `choose` carries the reasons for it. `trust` tells the speaker each peer's advantage.
        With `may_fail`, in a group that votes, a speaker who gives nothing usable abstains for the round.
        """
        debate, episode = self.debate, self.episode
        heard = [turn for turn in (self.heard_by(agent) if heard is None else heard) if not turn.error]
        agent = debate.cast(episode, agent, round)
        agent = (
            agent if agent.model else attrs.evolve(agent, model=episode.runtime.asker.model_of(agent.name))
        )
        # With nobody to answer, a strategy has nothing to act on.
        manner = (
            strategy if any(t.speaker != agent.name and t.speaker in self._hears for t in heard) else None
        )
        rated = ", ".join(f"{title(peer)} {chance:.0%}" for peer, chance in (trust or {}).items())
        parts = (
            _identity(agent, episode.case.options),
            debate.manners.get(manner, MANNERS[manner]) if manner else "",
            instruction,
            f"The chance that each argues better than you: {rated}." if rated else "",
        )
        speech = Speech(
            episode=episode,  # type: ignore[arg-type]
            agent=agent,
            others=[name for name in self.weights if name != agent.name],
            round=round,
            prompt=self.prompt(" ".join(part for part in parts if part), heard),
            earlier=[turn.text for turn in heard],
            lead_in=debate.lead_in(episode, agent, round, manner),
            confidence=confidence,
            cue=_cue(agent.name, heard, manner, trust or {}),
        )
        turn = self._chosen.get((round, agent.name))
        if turn and turn.strategy == strategy:
            del self._chosen[round, agent.name]
        else:
            turn = Turn(round=round, speaker=agent.name, strategy=strategy, text="")
        return self._deliver(speech, turn, self._transcript.hold(), may_fail)

    def _others_vote(self, name: str, round: int) -> bool:
        """Whether the group decides by a vote, in which someone else can still take part."""
        episode, failed = (
            self.episode,
            {turn.speaker: turn.error for turn in self.turns if turn.round == round},
        )
        votes = (
            answerable(episode.case) and episode.settings.decide == "vote" and not self.debate.ruling(episode)
        )
        others = (agent for agent in self.agents if agent.name != name)
        return bool(votes) and any(not agent.answer and not failed.get(agent.name) for agent in others)

    async def _deliver(self, speech: Speech, turn: Turn, place: int, may_fail: bool) -> Turn:
        try:
            said = await speech.get()
        except UNUSABLE as error:
            if not (may_fail and self._others_vote(turn.speaker, turn.round)):
                raise
            count_gap(self.episode, "answers", error)
            said = {"error": str(error)}
        else:
            said["text"] = self.debate.publish(self.episode, speech.agent, said["text"])
        self._transcript.put(place, turn := attrs.evolve(turn, model=speech.agent.model or "", **said))
        self.episode.runtime.watcher.turn(turn)
        return turn

    def enter(self, agent: Agent, round: int, text: str, answer: str | None = None, model: str = "") -> Turn:
        """Put words into the transcript, as an agent's speech. If a model wrote them, name it."""
        turn = Turn(round=round, speaker=agent.name, text=text, answer=answer, model=model)
        self._transcript.put(self._transcript.hold(), turn)
        self.episode.runtime.watcher.turn(turn)
        return turn

    def answers(self) -> dict[str, str | None]:
        """What each agent that has spoken answered in its latest turn."""
        return {turn.speaker: turn.answer for turn in self.turns if turn.speaker in self.weights}

    def vote(self) -> str | None:
        """The answer with most weight. The seed breaks ties."""
        ballots = ((answer, self.weights[name]) for name, answer in self.answers().items())
        return plurality(ballots, self.episode.rng("vote"), self.episode.note)


def _identity(agent: Agent, options: Mapping[str, str]) -> str:
    parts = [f"You speak as {title(agent.name)}.", agent.role, agent.private]
    # A role that already names the side is left in its own words.
    if (key := agent.answer) and not any(f'"{key}"' in part or f"answer is: {key}" in part for part in parts):
        text = options.get(key, key)
        parts.append(f"Argue that the answer is {key if text == key else f'{key} ({text})'}.")
    return " ".join(filter(None, parts))


def _cue(
    name: str, heard: Sequence[Turn], strategy: Strategy | None, trust: Mapping[str, float]
) -> dict[str, Any]:
    """What the prompt says, in the form that `synthetic` reads."""
    latest = {turn.speaker: turn.answer for turn in heard if turn.answer}
    own = latest.pop(name, None)
    peers: Counter[str] = Counter()
    for speaker, answer in latest.items():
        peers[answer] += trust.get(speaker, 1)  # type: ignore[assignment]
    return {"own": {own: 1} if own else None, "peers": peers, "strategy": strategy}
