"""The base of every debate scenario."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs

from beacof._agents.agent import Agent, check_seats, is_informed, note_unseated
from beacof._calls.fields import Field
from beacof._debate.discussion import Discussion, Outcome
from beacof._debate.protocols import PROTOCOLS
from beacof._debate.protocols.baselines import CONSTANT, REPUTATION, VOTE
from beacof._debate.protocols.interface import Protocol, Shape, needs_pair
from beacof._debate.rules import D, Rules
from beacof._debate.settings import DebateSettings
from beacof._debate.standing import reputation_chart
from beacof._debate.topology import hearing
from beacof._errors import InputError, UnfitCase, unknown
from beacof._evidence import nli
from beacof._evidence.evaluator import check_checker, check_evaluator, is_json
from beacof._evidence.meta import check_wording
from beacof._evidence.sources import Sources
from beacof._functions import Named, names_in
from beacof._scenario.case import Case, answerable, is_right
from beacof._scenario.episode import Episode
from beacof._scenario.planned import nearest_pairs
from beacof._scenario.profile import ArmProfile, MemoryRule, Profile
from beacof._scenario.records import Record
from beacof._scenario.study import Study
from beacof._tasks import awaited
from beacof._theory.policies import POLICIES
from beacof._trust.memory import TRACK_RECORD

_OF_SPEECHES = ("temperature", "words", "sentences")


class Debate(Rules[D]):
    """A scenario in which agents talk. Set `agents`, `dimensions` and `cases`; the rest has defaults.

    Where cases have options or an open answer, every speech carries one and the group votes. Where there
    is a `verdict`, a judge fills it in. With neither, the transcript is the result.
    """

    protocols: Mapping[str, Callable[[Discussion[D]], Awaitable[Outcome]]] = {}
    """The scenario's own protocols. They hide built-in ones of the same name."""
    engine_profile = Profile(engine_prompts=True)

    async def decide(self, discussion: Discussion[D]) -> Mapping[str, Any]:
        """The outcome, unless the protocol returned one: the judge's verdict, or the group's answer."""
        episode = discussion.episode
        if self.ruling(episode):
            return await discussion.rule(step="verdict")
        if not answerable(episode.case):
            return {}
        spoken = [turn for turn in discussion.turns if turn.is_speech and turn.speaker in discussion.weights]
        last = episode.settings.decide == "last" and spoken
        return {"answer": spoken[-1].answer if last else discussion.vote()}

    def score(self, record: Record, gold: Any) -> Mapping[str, float | None]:
        """By default the accuracy of the group's answer. No answer is wrong, and is also counted apart."""
        if "answer" not in record.outcome:
            return {}
        answer = record.outcome["answer"]
        return {"accuracy": None if gold is None else is_right(answer, gold), "no_answer": answer is None}

    def ignores(self, settings: D) -> Collection[str]:
        protocol = protocol_of(self, settings.protocol)
        tracks = protocol.weighed or (settings.carry and "carry" not in protocol.ignores)
        agents = self.agents if isinstance(self.agents, Sequence) else ()  # `check` names any fault in them
        informed = any(isinstance(agent, Agent) and is_informed(agent) for agent in agents)
        speaks = protocol.seatless and informed and not self.verdict
        unused = (name for name in protocol.ignores if not (speaks and name in _OF_SPEECHES))
        return (*unused, *(() if tracks else ("feedback", "reputation_forgetting")))

    def arm_profile(self, study: Study[D], settings: D) -> ArmProfile:
        protocol, needs_words = protocol_of(self, settings.protocol), None
        if not all(map(answerable, study.cases)):
            needs_words = super().arm_profile(study, settings).needs_words
        elif self.verdict or type(self).ruling is not Debate.ruling:
            needs_words = f"a judge decides in {self.name}"
        elif protocol in PROTOCOLS.values() and not protocol.seatless:  # a user's own is trusted
            needs_words = (
                f"members discuss under {settings.protocol}. Use --protocol single, vote or reputation"
            )
        kind, ignored = memory_of(self, settings), self.ignores(settings)
        evaluates = "evaluator" not in ignored and is_json(settings.evaluator, settings.reader)
        speeches = settings.rounds * max(len(self.agents), 2) if "rounds" not in ignored else 0
        return ArmProfile(
            json_evaluations=speeches * evaluates,
            memory=kind and MemoryRule(kind, settings.reputation_forgetting, settings.feedback),
            needs_words=needs_words,
            voters=settings.votes if protocol in (VOTE, REPUTATION) else None,
        )

    def check(self, study: Study[D]) -> Iterable[str]:
        if not isinstance(self.dimensions, Mapping) or not self.dimensions:
            raise InputError(
                '`dimensions` must give names their questions: {"evidence": "Does it cite facts?"}.'
            )
        if not issubclass(self.Settings, DebateSettings):
            raise InputError("A debate's Settings must subclass beacof.DebateSettings.")
        if self.verdict:
            Field.group(self.verdict)
        check_wording(self.meta_agent_prompts)
        check_checker(self.checker)
        if type(self).seat is Debate.seat:
            check_seats(self.agents)
        shape = Shape(
            answers=all(map(answerable, study.cases)),
            judged=bool(self.verdict) or type(self).ruling is not Debate.ruling,
            seats=len(self.agents),
            golds=study.golds.fields,
            verdict=self.verdict if type(self).ruling is Debate.ruling else (),
        )
        for settings in study.arms.values():
            if self.agents:
                hearing(settings.topology, [agent.name for agent in self.agents])
            _check_parts(self, settings)
            if reason := (protocol := protocol_of(self, settings.protocol)).refusal(shape):
                raise InputError(f"The protocol {settings.protocol} has no meaning in {self.name}: {reason}.")
            if protocol.weighed and protocol.seatless and len(study.models) > settings.votes:
                raise InputError(
                    f"Only {settings.votes} of the models would vote. Add --set votes={len(study.models)}."
                )
            if settings.carry and TRACK_RECORD in self.dimensions:
                raise InputError(f"With carry, the dimension {TRACK_RECORD} is the engine's. Rename yours.")
        return [agent.model for agent in self.agents if agent.model]

    def planned_comparisons(self, study: Study[D]) -> Iterable[tuple[str, str]]:
        """Where `beacof` is played, it is what the other protocols are set against."""
        order = sorted(study.arms, key=lambda arm: study.arms[arm].protocol != "beacof")
        return nearest_pairs(study, self.ignores, order)

    def prepare(self, study: Study[D], case: Case, settings: D, repeat: int) -> Mapping[str, Any]:
        if settings.protocol == "constant":
            return {"constant": study.golds.without(case.gold)}
        # Arms are compared at equal rounds when one of them has no beliefs that could settle.
        others = (protocol_of(self, arm.protocol) for arm in study.arms.values())
        return {"equal_rounds": True} if any(other.equal_rounds for other in others) else {}

    async def play(self, episode: Episode[D]) -> Mapping[str, Any]:
        protocol = protocol_of(self, episode.settings.protocol)
        evaluator = episode.settings.evaluator
        if evaluator == "nli" and not callable(evaluator) and "evaluator" not in protocol.ignores:
            nli.premise_of(Sources(self.checked_against(episode)))  # before any speech is paid for
        if (agents := await self._seated(episode, protocol)) or not protocol.seatless:
            check_seats(agents, UnfitCase)
            if protocol.refusal is needs_pair and len(agents) != 2:
                raise UnfitCase(
                    f"The protocol {episode.settings.protocol} is for two agents, not {len(agents)}."
                )
            for agent in agents:
                if not episode.case.open_answer and agent.answer not in (None, *episode.case.options):
                    raise UnfitCase(
                        f"{agent.name} is bound to '{agent.answer}', which is not an option's key."
                    )
        discussion = Discussion(self, episode, agents, _follow)
        if agents:
            note_unseated(episode, [agent.model for agent in discussion.agents])
        outcome = await awaited(protocol.play(discussion))
        if protocol.weighed and not discussion.turns:
            raise InputError(f"reputation weighs answers in turns, and {self.name}'s vote left none.")
        if outcome is None:
            outcome = {} if protocol.weighed else await awaited(self.decide(discussion))
        discussion.close()
        return outcome

    async def _seated(self, episode: Episode[D], protocol: Protocol) -> Sequence[Agent]:
        """A vote does without the scenario's agents, unless they know something that plain voters lack."""
        if not protocol.seatless:
            return await awaited(self.seat(episode))
        if protocol is CONSTANT or self.ruling(episode):
            return ()
        agents = await awaited(self.seat(episode))
        return agents if any(isinstance(agent, Agent) and is_informed(agent) for agent in agents) else ()

    def summarise(self, study: Study[D]) -> Mapping[str, Any]:
        """By default each member's reputation over the cases, in the arms that have a memory."""
        arms = (arm for arm, settings in study.arms.items() if memory_of(self, settings))
        charts = [chart for arm in arms if (chart := reputation_chart(study, arm))]
        return {"reputation": charts} if charts else {}


def memory_of(debate: Debate[Any], settings: DebateSettings) -> Literal["reputation", "carry"] | None:
    """What an arm passes from one case to the next."""
    if protocol_of(debate, settings.protocol).weighed:
        return "reputation"
    return "carry" if settings.carry and "carry" not in debate.ignores(settings) else None


def _check_parts(debate: Debate[Any], settings: DebateSettings) -> None:
    for option, value, known in (
        ("policy", settings.policy, [*POLICIES]),
        ("belief_rule", settings.belief_rule, ["auto"]),
    ):
        if not callable(value) and value not in known:
            raise unknown(option, value, [*known, *names_in(debate.defaults.get(option))])
    check_evaluator(settings.evaluator, debate.defaults.get("evaluator"))


def protocol_of(debate: Debate[Any], name: str) -> Protocol:
    """A function among the options hides the scenario's protocol of its name, which hides a built-in one."""
    if own := name.function if isinstance(name, Named) else debate.protocols.get(name):
        return Protocol(own, ignores=())
    if name not in PROTOCOLS:
        given = names_in(debate.defaults.get("protocol"))
        raise unknown("protocol", name, {*PROTOCOLS, *debate.protocols, *given})
    if PROTOCOLS[name].weighed and (vote := debate.protocols.get("vote")):
        return attrs.evolve(PROTOCOLS[name], play=vote, ignores=("carry",), seatless=False)
    return PROTOCOLS[name]


async def _follow(discussion: Discussion, name: str) -> Outcome:
    if name not in PROTOCOLS:
        raise unknown("protocol to follow", name, PROTOCOLS)
    if PROTOCOLS[name].weighed:
        raise InputError(f"{name} decides after the episode, so no protocol can follow it. Make it an arm.")
    return await (PROTOCOLS[name].as_part or PROTOCOLS[name].play)(discussion)
