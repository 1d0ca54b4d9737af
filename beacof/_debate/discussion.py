"""The floor of one debate, on which every protocol plays."""

import functools
from collections import Counter
from collections.abc import Awaitable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic

import attrs
from typing_extensions import TypeVar

from beacof._calls.asking import Prompt
from beacof._calls.text import title
from beacof._debate.agent import Agent
from beacof._debate.settings import DebateSettings
from beacof._debate.speech import Speech
from beacof._debate.topology import hearing
from beacof._scenario.episode import Episode
from beacof._scenario.records import BeliefState, Turn
from beacof._theory.game import Strategy
from beacof._theory.voting import plurality

if TYPE_CHECKING:
    from beacof._debate.debate import Debate

D = TypeVar("D", bound=DebateSettings, default=Any)
MANNERS: Mapping[Strategy, str] = {
    Strategy.COOPERATE: "Cooperate: accept what is sound in the others' points and build on it.",
    Strategy.COOPETE: "Grant one fair point of the others, and challenge their weakest.",
    Strategy.COMPETE: "Compete: attack the flaws in the others' points and press your own view.",
}


class Discussion(Generic[D]):
    """A debate in progress. A protocol is an async function that takes one and has its agents speak."""

    def __init__(self, debate: "Debate[D]", episode: Episode[D], agents: Sequence[Agent]) -> None:
        self._debate, self.episode, models = debate, episode, episode.models
        self.agents: Sequence[Agent] = [
            attrs.evolve(agent, model=agent.model or models[seat % len(models)])
            for seat, agent in enumerate(agents)
        ]
        self.rounds = range(1, episode.settings.rounds + 1)
        self.weights: dict[str, float] = {agent.name: 1.0 for agent in agents}
        """Each agent's weight in `vote`."""
        self._hears = hearing(episode.settings.topology, list(self.weights)) if agents else {}
        options = episode.case.options
        listed = [f"{key}. {text}" for key, text in options.items() if key != text]
        self._context = "\n".join([debate.describe(episode), *listed])

    @property
    def turns(self) -> list[Turn]:
        return [turn for turn in self.episode._turns if turn]

    @property
    def beliefs(self) -> Sequence[BeliefState]:
        """Each observer's belief about each agent it hears, at the end of every round so far."""
        return self.episode._beliefs

    def heard_by(self, agent: Agent) -> list[Turn]:
        """The agent's own turns, and those of the agents it hears."""
        audible = (agent.name, *self._hears[agent.name])
        return [turn for turn in self.turns if turn.speaker in audible]

    def prompt(self, instruction: str, turns: Sequence[Turn] | None = None) -> Prompt:
        """The case, the transcript (or just `turns`) and an instruction, for `episode.ask` and its kin."""
        return Prompt(
            instruction, self._context, [_line(turn) for turn in (self.turns if turns is None else turns)]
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
    ) -> Awaitable[Turn]:
        """Have an agent speak, after `heard` (by default all that it has heard when this is called).

        Speeches passed to `episode.gather` together therefore do not see one another.
        """
        return self._speak(agent, round, instruction, strategy, heard, confidence)

    def _speak(
        self,
        agent: Agent,
        round: int,
        instruction: str,
        strategy: Strategy | None,
        heard: Sequence[Turn] | None = None,
        confidence: bool = False,
        reasons: Mapping[str, Any] | None = None,
        trust: Mapping[str, float] | None = None,
    ) -> Awaitable[Turn]:
        debate, episode = self._debate, self.episode
        heard = self.heard_by(agent) if heard is None else heard
        agent = debate.cast(episode, agent, round)
        # With nobody to answer, a strategy has nothing to act on.
        manner = strategy if any(turn.speaker != agent.name for turn in heard) else None
        parts = (_identity(agent), debate.manners.get(manner, MANNERS[manner]) if manner else "", instruction)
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
        episode._turns.append(None)  # its place is held, so the order does not depend on who finishes first
        turn = Turn(
            round=round,
            speaker=agent.name,
            strategy=strategy,
            text="",
            model=agent.model or "",
            **reasons or {},
        )
        return self._deliver(speech, turn, len(episode._turns) - 1)

    async def _deliver(self, speech: Speech, turn: Turn, place: int) -> Turn:
        said = await speech.get()
        said["text"] = self._debate.publish(self.episode, speech.agent, said["text"])
        self.episode._turns[place] = turn = attrs.evolve(turn, **said)
        self.episode._watcher.turn(turn)
        return turn

    def answers(self) -> dict[str, str | None]:
        """What each agent that has spoken answered in its latest turn."""
        return {turn.speaker: turn.answer for turn in self.turns}

    def vote(self) -> str | None:
        """The answer with most weight. The seed breaks ties."""
        ballots = ((answer, self.weights[name]) for name, answer in self.answers().items())
        return plurality(ballots, self.episode.rng("vote"))

    async def follow(self, protocol: str) -> Mapping[str, Any] | None:
        """Play a built-in protocol, as a part of your own."""
        from beacof._debate.protocols import PROTOCOLS

        return await PROTOCOLS[protocol].play(self)


def _line(turn: Turn) -> str:
    answer = f" (answer: {turn.answer})" if turn.answer else ""
    return f"{title(turn.speaker)}{answer}: {_flat(turn.text)}"


@functools.lru_cache(maxsize=4096)  # every later prompt of the debate repeats the speech
def _flat(speech: str) -> str:
    """One line a turn, so that no speech can pass for several."""
    return " ".join(speech.split())


def _identity(agent: Agent) -> str:
    return " ".join(
        part for part in (f"You speak as {title(agent.name)}.", agent.role, agent.private) if part
    )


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
