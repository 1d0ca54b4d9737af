"""The base of every debate scenario."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from beacof._calls.fields import Field
from beacof._debate.agent import Agent, check_seats
from beacof._debate.discussion import MANNERS, D, Discussion
from beacof._debate.protocols import PROTOCOLS
from beacof._debate.protocols.baselines import constant_for
from beacof._debate.protocols.interface import Shape
from beacof._debate.settings import DebateSettings
from beacof._debate.topology import hearing
from beacof._errors import InputError, unknown
from beacof._scenario.case import Case
from beacof._scenario.episode import Episode
from beacof._scenario.records import Record
from beacof._scenario.scenario import Scenario
from beacof._scenario.study import Study
from beacof._theory.game import StageGame, Strategy
from beacof._theory.policies import POLICIES


class Debate(Scenario[D]):
    """A scenario in which agents talk. Set `agents`, `dimensions` and `cases`; the rest has defaults.

    Where cases have options, every speech carries an answer and the group votes. Where there is a
    `verdict`, a judge fills it in. With neither, the transcript is the result.
    """

    Settings: type[Any] = DebateSettings
    agents: Sequence[Agent] = ()
    dimensions: Mapping[str, str] = {
        "evidence": "Does it give concrete details?",
        "reasoning": "Does it give a reason for its conclusion?",
    }
    """What agents believe about one another, each with a concrete yes/no question about a speech."""
    verdict: Mapping[str, Field] = {}
    judge: str = "You are an impartial judge. Decide from the case and the transcript."
    game: StageGame = StageGame()
    simultaneous: bool = False
    """Whether the speeches of a round are made at once, none seeing the others."""
    manners: Mapping[Strategy, str] = MANNERS
    """What each strategy tells a speaker."""
    protocols: Mapping[str, Callable[[Discussion[D]], Awaitable[Mapping[str, Any] | None]]] = {}
    """The scenario's own protocols. They hide built-in ones of the same name."""
    ranges: Mapping[str, tuple[float, float]] = {
        "regret": (0, 10),
        "epsilon": (0, 15),
        "forecast_brier": (0, 2),
    }

    async def seat(self, episode: Episode[D]) -> Sequence[Agent]:
        """The agents for one case, in speaking order."""
        return self.agents

    def describe(self, episode: Episode[D]) -> str:
        """The case as every agent, the Meta-Agent and the judge read it."""
        return episode.case.text

    def cast(self, episode: Episode[D], agent: Agent, round: int) -> Agent:
        """The agent as it speaks in one round, for a part that changes over time."""
        return agent

    def lead_in(self, episode: Episode[D], agent: Agent, round: int, strategy: Strategy | None) -> str:
        """The first words of a speech by the embedded model. `{answer}` stands for the option it chose.

        Ending on a double quotation mark says that the speech quotes, so it is not kept from copying.
        """
        return "My answer is {answer}, because" if episode.case.options else ""

    def publish(self, episode: Episode[D], agent: Agent, text: str) -> str:
        """A speech as it enters the transcript."""
        return text

    def ruling(self, episode: Episode[D]) -> Mapping[str, Field]:
        """The judge's fields for one case."""
        return self.verdict

    async def decide(self, discussion: Discussion[D]) -> Mapping[str, Any]:
        """The outcome, unless the protocol returned one: the judge's verdict, or the group's answer."""
        episode = discussion.episode
        if fields := self.ruling(episode):
            prompt = discussion.prompt(self.judge)
            return await episode.ask(prompt, fields, model=episode.judge_model, seat="judge", step="verdict")
        if not episode.case.options:
            return {}
        last = episode.settings.decide == "last" and discussion.turns
        return {"answer": discussion.turns[-1].answer if last else discussion.vote()}

    def score(self, record: Record, gold: Any) -> Mapping[str, float | None]:
        """By default the accuracy of the group's answer. No answer is wrong, and is also counted apart."""
        if "answer" not in record.outcome:
            return {}
        answer = record.outcome["answer"]
        return {"accuracy": None if gold is None else answer == gold, "no_answer": answer is None}

    def ignores(self, settings: D) -> Collection[str]:
        built_in = None if settings.protocol in self.protocols else PROTOCOLS.get(settings.protocol)
        return built_in.ignores if built_in else ()

    def check(self, study: Study[D]) -> Iterable[str]:
        if not isinstance(self.dimensions, Mapping) or not self.dimensions:
            raise InputError(
                '`dimensions` must give names their questions: {"evidence": "Does it cite facts?"}.'
            )
        if not issubclass(self.Settings, DebateSettings):
            raise InputError("A debate's Settings must subclass beacof.DebateSettings.")
        if self.verdict:
            Field.group(self.verdict)
        if type(self).seat is Debate.seat:
            check_seats(self.agents)
        shape = Shape(
            answers=all(case.options for case in study.cases),
            judged=bool(self.verdict) or type(self).ruling is not Debate.ruling,
            seats=len(self.agents),
            golds=sum(case.gold is not None for case in study.all_cases),
        )
        for settings in study.arms.values():
            if self.agents:
                hearing(settings.topology, [agent.name for agent in self.agents])
            if settings.policy not in (policies := {*POLICIES, *study._functions}):
                raise unknown("policy", settings.policy, policies)
            if (name := settings.protocol) not in (own := {*self.protocols, *study._functions}):
                if name not in PROTOCOLS:
                    raise unknown("protocol", name, {*PROTOCOLS, *own})
                if reason := PROTOCOLS[name].refusal(shape):
                    raise InputError(f"The protocol {name} has no meaning in {self.name}: {reason}.")
        return [agent.model for agent in self.agents if agent.model]

    def prepare(self, study: Study[D], case: Case, settings: D, repeat: int) -> Mapping[str, Any]:
        if settings.protocol == "constant":
            return {"constant": constant_for(study, case)}
        # Arms are compared at equal rounds when one of them has no beliefs that could settle.
        others = (PROTOCOLS.get(arm.protocol) for arm in study.arms.values())
        return {"equal_rounds": True} if any(other and other.equal_rounds for other in others) else {}

    async def play(self, episode: Episode[D]) -> Mapping[str, Any]:
        name = episode.settings.protocol
        own = episode._functions.get(name) or self.protocols.get(name)
        agents: Sequence[Agent] = ()
        if own or not PROTOCOLS[name].seatless:
            check_seats(agents := await self.seat(episode))
            for agent in agents:
                if agent.answer not in (None, *episode.case.options):
                    raise InputError(
                        f"{agent.name} is bound to '{agent.answer}', which is not an option's key."
                    )
        discussion = Discussion(self, episode, agents)
        outcome = await (own or PROTOCOLS[name].play)(discussion)
        return await self.decide(discussion) if outcome is None else outcome
