"""Agents speaking in turn: the part of a discussion that needs no beliefs."""

import functools
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Generic

import attrs

from beacof._agents.agent import Agent, is_informed
from beacof._agents.alone import answer_alone, is_recorded, with_options
from beacof._agents.knowledge import as_told
from beacof._agents.tool_use import ToolUse, finding, result_of
from beacof._agents.tools import Tool
from beacof._agents.voice import Speech, Voice, Words
from beacof._calls.asker import CallOptions, Fields
from beacof._calls.question import UNUSABLE, Prompt, Recurs
from beacof._calls.text import title
from beacof._data.open_answers import normal
from beacof._debate.rules import MANNERS, D, Rules
from beacof._debate.seats import Addressees, Seats
from beacof._debate.transcript import Transcript
from beacof._events.kinds import (
    FLOOR,
    META,
    NARRATOR,
    BeliefUpdate,
    Message,
    Removal,
    StrategyChoice,
    ToolCall,
)
from beacof._events.telling import listed
from beacof._events.transcript import prompt_with
from beacof._evidence.meta import MetaAgent
from beacof._evidence.sources import Sources
from beacof._json import encodable
from beacof._models.human import HUMAN, dealt
from beacof._models.interface import Cue
from beacof._scenario.case import CaseView, answer_in_words, answerable
from beacof._scenario.episode import Episode
from beacof._scenario.records import Turn
from beacof._theory.game import Strategy
from beacof._theory.voting import plurality

_LONG = 4000  # characters, from which a provider may cache them


class Conversation(Generic[D]):
    def __init__(self, debate: Rules[D], episode: Episode[D], agents: Sequence[Agent]) -> None:
        self.debate, self.episode = debate, episode
        self.agents: Sequence[Agent] = [
            attrs.evolve(agent, model=agent.model or model)
            for agent, model in zip(agents, dealt(episode.models), strict=False)
        ]
        """Those who are still in the game."""
        self._seated = {agent.name: agent for agent in self.agents}
        if any(agent.model == HUMAN for agent in self.agents):
            episode.runtime.watcher.person_seated()
        self.weights: dict[str, float] = {agent.name: 1.0 for agent in agents}
        """Each agent's weight in `vote`."""
        self._asker, self._log = episode.runtime.asker, episode.runtime.log
        self._asker.seats |= {agent.name.casefold(): agent.model or "" for agent in self.agents}
        self.meta = MetaAgent(
            self._asker, episode.meta_model, episode.settings.reader, debate.meta_agent_prompts
        )
        """Internal."""
        first = (
            max((one.round for one in (*self._log.of(Message), *self._log.of(BeliefUpdate))), default=0) + 1
        )
        self.rounds = range(first, first + episode.settings.rounds)
        self._transcript = Transcript(self._log)
        self._chosen: dict[tuple[int, str], StrategyChoice] = {}  # those that await their words
        self._announcements: list[Message] = []
        self._cast: dict[int, Agent] = {}  # each message's author, as it was when it spoke
        self._seats = Seats([*self._seated], episode.settings.topology)
        self._case = debate.describe(episode)
        self._context = with_options(self._case, episode.case)

    @property
    def turns(self) -> list[Turn]:
        return self._transcript.turns(self._log.of(Message))

    def heard_by(self, agent: Agent) -> list[Turn]:
        """Its own turns, and those that were addressed to it."""
        return self._transcript.turns(self._view(agent.name))

    def _view(self, name: str) -> list[Message]:
        return self._log.view(name) if name in self._seats else self._log.view(name, FLOOR)

    def sources(self, turn: Turn) -> Sources:
        """What a speech is checked against: the `shared` facts, and its speaker's `private` ones."""
        number = self._transcript.message(turn).number
        agent = self._cast.get(number) or Agent(turn.speaker)
        return self._sources_of(agent, number, self._told(agent.name, number))

    def _sources_of(self, agent: Agent, number: int, told: Sequence[str] = ()) -> Sources:
        """As they were at the message of that number."""
        found = (result_of(call) for call in self._found_by(agent) if (call.message or 0) <= number)
        known = (*agent.knows, *found, *told)
        return Sources.of(self.debate.checked_against(self.episode), agent.private, known)

    def _told(self, name: str, number: int) -> list[str]:
        """What the narrator had announced to it by then, which is fact."""
        announced = (one for one in self._announcements if one.number < number and one.reaches(name))
        return [one.text for one in announced if not one.error]

    def _found_by(self, agent: Agent) -> list[ToolCall]:
        return [call for call in self._log.of(ToolCall) if call.author == agent.name]

    def known_to(self, agent: Agent) -> str:
        """Its facts and its tools' results, as its own prompts show them."""
        return as_told([*agent.knows, *map(finding, self._found_by(agent))])

    def prompt(self, instruction: str, turns: Sequence[Turn] | None = None, listener: str = FLOOR) -> Prompt:
        """The case, the transcript (or just `turns`) and an instruction, for `episode.ask` and its kin.

        For an agent named as its `listener`, it holds what that agent has heard, as that agent sees it.
        """
        every = turns is not None and listener == FLOOR
        messages = self._transcript.messages(turns or ()) if every else self._heard(listener, turns)
        return prompt_with(instruction, self._context, self._as_heard(messages, listener))

    def common_prompt(self, instruction: str, round: int) -> Prompt:
        """Internal: for a Meta-Agent whose result goes to all."""
        recurs = self._recurs(self.agents[-1].name, round)
        return prompt_with(
            instruction, self._context, self._as_heard(self.heard_by_all(), META), recurs=recurs
        )

    def heard_by_all(self) -> list[Message]:
        """Internal."""
        spoken = self._log.of(Message)
        return [one for one in spoken if one.audience is None or all(map(one.reaches, self.weights))]

    def _views_of(self, name: str) -> str:
        """A discussion with beliefs can tell an agent its own."""
        return ""

    def _as_heard(self, messages: list[Message], listener: str) -> list[Message]:
        """A discussion with beliefs adds what became of their claims."""
        return messages

    def judging(self, instruction: str) -> Prompt:
        """The same for a judge, who must see the whole last round however short its context."""
        spoken = [message for message in self._log.view(FLOOR) if not message.error]
        last = sum(message.round == spoken[-1].round for message in spoken)
        return prompt_with(instruction, self._context, self._as_heard(spoken, FLOOR), keep=last)

    def speak(
        self,
        agent: Agent,
        round: int,
        instruction: str = "",
        *,
        to: Addressees | None = None,
        strategy: Strategy | None = None,
        heard: Sequence[Turn] | None = None,
        confidence: bool = False,
        trust: Mapping[str, float] | None = None,
        may_fail: bool = False,
        brief: bool = False,
    ) -> Awaitable[Turn]:
        """Have an agent speak, after all that it has heard when this is called, or those of it in `heard`.

        With `to`, only those agents hear it.
        Speeches passed to `episode.gather` together therefore do not see one another. A turn that plays the
        strategy from `choose` carries the reasons for it. `trust` tells the speaker each peer's advantage.
        With `may_fail`, in a group that votes, a speaker who gives nothing usable abstains for the round.
        A `brief` speaker gives its answer and no words.
        """
        debate, episode, settings = self.debate, self.episode, self.episode.settings
        view = self._as_heard([one for one in self._heard(agent.name, heard) if not one.error], agent.name)
        agent = self.as_cast(agent, round)
        answers = answerable(episode.case) and debate.takes_answers(episode, agent, round)
        name, model = agent.name, self._model_of(agent)
        # With no peer to answer, a strategy has nothing to act on.
        manner = strategy if any(one.author != name and one.author in self._seats for one in view) else None
        rated = ", ".join(f"{title(peer)} {chance:.0%}" for peer, chance in (trust or {}).items())
        manners = debate.manners.get(manner, MANNERS[manner]) if manner else ""
        rating = f"The chance that each argues better than you: {rated}." if rated else ""

        views, audience = self._views_of(name), self._seats.audience(name, to)
        aside = "" if to is None else f"Only {listed(map(title, audience or ()))} will hear this."

        recurs = self._recurs(name, round, heard is None, model)

        def prompt(*parts: str) -> Prompt:
            return self._prompt_of(agent, view, (aside, *parts), views, recurs)

        speech = Speech(
            prompt=prompt(manners, instruction, rating),
            step=f"speech {round}",
            words=settings.words,
            sentences=settings.sentences,
            names_language=True,
            lead_in=debate.lead_in(episode, agent, round, manner),
            earlier=[message.text for message in view],
            case=episode.case if answers else None,
            answer_step=f"answer {round}",
            bound=_bound(agent, episode.case) if answers or not answerable(episode.case) else None,
            confidence=confidence,
        )
        others = [other for other in {**self._seated, **{one.author: () for one in view}} if other != name]
        secret = is_informed(agent) or any(one.aside for one in view)
        cue = _cue(name, view, manner, trust or {})
        voice = Voice(self._asker, name, model, settings.temperature, others, secret, cue)
        choice = self._chosen.get((round, name))
        choice = self._chosen.pop((round, name)) if choice and choice.strategy == strategy else None
        blank = self._blank(agent, round, model, audience, strategy, choice)

        say = voice.answer if brief and speech.case else voice.speak

        async def words() -> Words:
            if is_recorded(self._asker, model) and not view:
                return Words("", agent.answer or await self._recorded(speech, blank))
            if not agent.tools:
                return await say(speech)
            tools = {tool.spec.name: tool for tool in map(Tool.of, agent.tools)}
            using = ToolUse(self._asker, self._log, blank, tools, functools.partial(prompt, instruction))
            await using.run(settings.tool_calls)
            for call in (call for call in self._found_by(agent) if call.message == blank.number):
                episode.runtime.watcher.happened(call)
            return await say(attrs.evolve(speech, prompt=prompt(manners, instruction, rating)))

        return self._deliver(agent, words, blank, may_fail)

    def _prompt_of(
        self, agent: Agent, view: list[Message], parts: Sequence[str], views: str, recurs: Recurs
    ) -> Prompt:
        """With all that the agent knows by now. Long documents go before the transcript, which grows."""
        own = ""
        if (
            len(agent.private) + sum(map(len, agent.knows)) >= _LONG
            and not self._asker.spec(self._model_of(agent)).small
        ):
            own = "\n\n".join(filter(None, (as_told(agent.knows), agent.private)))
            agent = attrs.evolve(agent, knows=(), private="")
        told = " ".join(filter(None, (_identity(agent, self.episode.case), *parts)))
        instruction = "\n\n".join(filter(None, (self.known_to(agent), views, told)))
        return prompt_with(instruction, self._context, view, own=own, recurs=recurs)

    def _model_of(self, agent: Agent) -> str:
        return agent.model or self._asker.model_of(agent.name)

    def _recurs(self, name: str, round: int, whole: bool = True, model: str | None = None) -> Recurs:
        """How much of a prompt about `name`'s turn will be sent again, for a later turn (of that `model`).

        A transcript recurs only if it is `whole`, all hear the same, and no trust is written into it.
        """
        seats = [agent.name for agent in self.agents if model in (None, agent.model)]
        if name not in seats or (round >= self.rounds[-1] and name == seats[-1]):
            return ""
        settings = self.episode.settings
        steady = whole and settings.checks == "all" and settings.topology == "complete"
        return "history" if steady else "own" if round < self.rounds[-1] else "context"

    def as_cast(self, agent: Agent, round: int) -> Agent:
        """Internal."""
        agent = self.debate.cast(self.episode, agent, round)
        if not agent.adapt:
            return agent
        adapted = agent.adapt(self, attrs.evolve(agent, adapt=None), round)
        if not isinstance(adapted, Agent) or adapted.name != agent.name:
            raise TypeError(f"{agent.name}'s `adapt` must return an Agent of that name, not {adapted!r:.60}")
        return adapted

    def _heard(self, name: str, among: Iterable[Turn] | None) -> list[Message]:
        if among is None:
            return self._view(name)
        listeners = (name,) if name in self._seats else (name, FLOOR)
        return [one for one in self._transcript.messages(among) if any(map(one.reaches, listeners))]

    def _blank(
        self,
        agent: Agent,
        round: int,
        model: str,
        audience: tuple[str, ...] | None,
        strategy: Strategy | None = None,
        choice: StrategyChoice | None = None,
    ) -> Message:
        """A message that has its place in the log, and awaits its words."""
        self._cast[number := self._log.hold()] = agent
        return Message(
            round=round,
            author=agent.name,
            audience=audience,
            aside=audience is not None and FLOOR not in audience,
            number=number,
            text="",
            model=model,
            strategy=strategy,
            choice=choice,
        )

    async def _deliver(
        self, agent: Agent, get: Callable[[], Awaitable[Words]], blank: Message, may_fail: bool
    ) -> Turn:
        try:
            words = await get()
        except UNUSABLE as error:
            if not (may_fail and self._others_vote(blank.author, blank.round)):
                raise
            self._asker.recorder.went_without("answers", error)
            return self._publish(attrs.evolve(blank, error=str(error)))
        text = self.debate.publish(self.episode, attrs.evolve(agent, model=blank.model), words.text)
        return self._publish(attrs.evolve(blank, text=text, answer=words.answer, confidence=words.confidence))

    async def _recorded(self, speech: Speech, blank: Message) -> str | None:
        how = CallOptions(model=blank.model, seat=blank.author, step=speech.answer_step)
        answer: str | None = (await answer_alone(self._asker, self.episode.case, speech.prompt, how))[
            "answer"
        ]
        return answer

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

    def _publish(self, message: Message) -> Turn:
        if (edit := self.episode.runtime.edit) and message.audience != ():
            message = edit(message)
        self._log.put(message.number, message)
        self.episode.runtime.watcher.happened(message)
        return self._transcript.show(message)

    def enter(self, agent: Agent, round: int, text: str, answer: str | None = None, model: str = "") -> Turn:
        """Put words into the transcript, as an agent's speech. If a model wrote them, name it."""
        blank = self._blank(agent, round, model, self._seats.audience(agent.name))
        return self._publish(attrs.evolve(blank, text=text, answer=answer))

    def announce(self, text: str, *, to: Addressees | None = None, round: int | None = None) -> Turn:
        """The narrator tells everyone, or those in `to`. It is a source for them. The round is the latest."""
        if not isinstance(text, str):
            raise TypeError(f"announce takes a text, not {text!r:.60}")
        if NARRATOR in self._seats:
            raise ValueError(f"an agent is called {NARRATOR}, as the author of announcements is. Rename it")
        round = round or self._latest_round()
        blank = self._blank(Agent(NARRATOR), round, "", self._seats.audience(NARRATOR, to))
        turn = self._publish(attrs.evolve(blank, text=encodable(text)))
        self._announcements.append(self._transcript.message(turn))
        return turn

    def ask(self, agent: Agent, round: int, instruction: str, fields: Fields) -> Awaitable[dict[str, Any]]:
        """Ask an agent for these fields in private, as for a vote or a bid. It alone remembers its answer."""
        view = self._as_heard(self._view(agent.name), agent.name)
        agent = self.as_cast(agent, round)
        name, model = agent.name, self._model_of(agent)
        blank = self._blank(agent, round, model, self._seats.audience(name, ()))
        prompt = self._prompt_of(agent, view, [instruction], self._views_of(name), "")
        asked = Voice(self._asker, name, model, self.episode.settings.temperature).ask(
            prompt, fields, f"ask {round}"
        )

        async def answered() -> dict[str, Any]:
            said = await asked
            self._publish(
                attrs.evolve(blank, text="; ".join(f"{key}: {value}" for key, value in said.items()))
            )
            return said

        return answered()

    def remove(self, agent: Agent | str) -> None:
        """Take an agent out of the game: it hears, says and weighs nothing more. Nobody is told."""
        (name,) = self._seats.named(agent)
        if name in self._seats.removed:
            return
        self._seats.removed.add(name)
        self.agents = [one for one in self.agents if one.name != name]
        self.weights.pop(name, None)
        self._log.add(removal := Removal(round=self._latest_round(), author=name))
        self.episode.runtime.watcher.happened(removal)

    def _latest_round(self) -> int:
        return max((one.round for one in self._log.of(Message)), default=self.rounds.start)

    def answers(self) -> dict[str, str | None]:
        """What each agent that has spoken answered in its latest turn."""
        return {
            one.speaker: one.answer for one in self.turns if one.is_speech and one.speaker in self.weights
        }

    def vote(self) -> str | None:
        """The answer with most weight. The seed breaks ties."""
        ballots = ((answer, self.weights[name]) for name, answer in self.answers().items())
        return plurality(ballots, self.episode.rng("vote"), self.episode.note)


def _bound(agent: Agent, case: CaseView) -> str | None:
    """An open answer is counted in its normal form, like those that models give."""
    if agent.answer and case.open_answer and not case.options:
        return normal(agent.answer, case.open_answer) or agent.answer
    return agent.answer


def _identity(agent: Agent, case: CaseView) -> str:
    parts = [f"You speak as {title(agent.name)}.", agent.role, agent.private, agent.orders]
    # A role that already names the side is left in its own words.
    if (key := agent.answer) and not any(f'"{key}"' in part or f"answer is: {key}" in part for part in parts):
        parts.append(f"Argue that the answer is {answer_in_words(case, key)}.")
    return " ".join(filter(None, parts))


def _cue(name: str, heard: Sequence[Message], strategy: Strategy | None, trust: Mapping[str, float]) -> Cue:
    latest = {message.author: message.answer for message in heard if message.answer}
    own = latest.pop(name, None)
    peers: Counter[str] = Counter()
    for speaker, answer in latest.items():
        peers[answer] += trust.get(speaker, 1)  # type: ignore[assignment]
    return Cue(own={own: 1} if own else None, peers=peers, strategy=strategy)
