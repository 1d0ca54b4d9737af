"""The base of a scenario whose cases are conversations that have already happened."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from beacof._agents.alone import with_options
from beacof._agents.answers import answer_field, read_said
from beacof._calls.text import Unreadable
from beacof._data.logs.chat import LoggedMessage
from beacof._data.logs.reader import Log, read_logs
from beacof._data.open_answers import OpenAnswer, normal
from beacof._errors import InputError
from beacof._events.kinds import META, BeliefUpdate, Event, Evidence, Message, Seating, ToolCall
from beacof._events.mechanism import Mechanism, Observer
from beacof._evidence.evaluator import Evaluator, check_evaluator, is_json
from beacof._evidence.meta import MetaAgent
from beacof._evidence.sources import Sources
from beacof._json import from_plain, to_json
from beacof._models.absent import NONE
from beacof._review.settings import ReviewSettings
from beacof._review.thread import DIMENSIONS, Check, Thread
from beacof._scenario.case import Case, CaseView, answerable
from beacof._scenario.episode import Episode
from beacof._scenario.profile import ArmProfile, MemoryRule, Profile
from beacof._scenario.scenario import Scenario
from beacof._scenario.study import Study
from beacof._theory.game import StageGame
from beacof._trust.network import BeliefNetwork

OBSERVER = "the review"
"""Who holds the beliefs."""


class Review(Scenario[ReviewSettings]):
    """Each message becomes a turn, and is checked. Subclass it to score logs in your own way.

    The outcome has the `speakers`, and whether the rounds were `simultaneous`.
    """

    Settings = ReviewSettings
    engine_profile = Profile(engine_prompts=True)

    def load(self, data: Path | None, settings: ReviewSettings) -> Sequence[Case]:
        if data is None:
            raise InputError(f"{self.name} needs logs to read: add --data FILE or FOLDER.")
        return [_case(log) for log in read_logs(data)]

    def text_shown(self, episode: Episode[ReviewSettings]) -> str:
        lines = [episode.case.text]
        for one in _logged(episode.case):
            lines += [f"{one.speaker} calls {call.tool}: {call.result}" for call in one.calls]
            lines += [f"{one.speaker}: {one.text}"] * bool(one.text)
        return "\n".join(lines)

    def check(self, study: Study[ReviewSettings]) -> Iterable[str]:
        for settings in study.arms.values():
            check_evaluator(settings.evaluator, self.defaults.get("evaluator"))
        return ()

    def arm_profile(self, study: Study[ReviewSettings], settings: ReviewSettings) -> ArmProfile:
        memory = MemoryRule("carry", settings.forgetting, 0.0, inert=True) if settings.carry else None
        messages = sum(len(case.data["messages"]) for case in study.cases) // len(study.cases)
        evaluations = messages * is_json(settings.evaluator, settings.reader)
        return attrs.evolve(super().arm_profile(study, settings), memory=memory, json_evaluations=evaluations)

    async def play(self, episode: Episode[ReviewSettings]) -> Mapping[str, Any]:
        logged, settings, asker = _logged(episode.case), episode.settings, episode.runtime.asker
        speakers = [*dict.fromkeys(one.speaker for one in logged if one.text and not one.from_user)]
        simultaneous = all(one.round is not None for one in logged if one.text and not one.from_user)
        meta = MetaAgent(asker, episode.meta_model, settings.reader)
        checking = meta.model != NONE or callable(settings.evaluator) or settings.evaluator == "nli"
        thread = Thread(meta.small) if checking else None
        if thread:
            thread.add(with_options(episode.case.text, episode.case))
            thread.add(Sources.of("", episode.case.data.get("system", "")).private)
        checks = [*_enter(episode, zip(logged, _rounds(logged, simultaneous), strict=True), thread)]
        if checks:
            await _believe(episode, checks, speakers, meta)
        for event in sorted(episode.runtime.log, key=_as_told):
            episode.runtime.watcher.happened(event)
        return {"speakers": speakers, "simultaneous": simultaneous}


def _as_told(event: Event) -> tuple[int, float]:
    """Round by round, each message after its calls, and then what came of them."""
    if isinstance(event, ToolCall) and event.message is not None:
        return event.round, event.message - 0.5
    return event.round, event.number if isinstance(event, Message) else math.inf


def _case(log: Log) -> Case:
    chat = log.chat
    kind: OpenAnswer | None = None
    if not log.options and (given := [*filter(None, (log.gold, *(one.answer for one in chat.messages)))]):
        kind = "number" if normal(given[0], "number") else "text"
    data = {"messages": chat.messages, **({"system": chat.system} if chat.system else {})}
    return Case(chat.task, id=log.id, options=log.options, gold=log.gold, open_answer=kind, data=data)


def _logged(case: CaseView) -> list[LoggedMessage]:
    return [from_plain(one, LoggedMessage) for one in case.data["messages"]]


def _rounds(logged: Sequence[LoggedMessage], given: bool) -> Iterator[int]:
    """From 1. Where the log has none, a round ends when someone speaks again."""
    round, spoken, last = 1, set[str](), None
    for one in logged:
        if one.text and not one.from_user:
            if last is not None and (one.round != last.round if given else one.speaker in spoken):
                round, spoken = round + 1, set()
            spoken.add(one.speaker)
            last = one
        yield round


def _answer(one: LoggedMessage, case: CaseView) -> str | None:
    if one.from_user or not answerable(case):
        return None
    try:
        field = answer_field(case)
        return str(field.read(one.answer)) if one.answer else read_said(one.text, field, False).answer
    except Unreadable:
        return None


def _enter(
    episode: Episode[ReviewSettings], logged: Iterable[tuple[LoggedMessage, int]], thread: Thread | None
) -> Iterator[Check]:
    """Put the conversation into the episode's log."""
    log = episode.runtime.log
    for one, round in logged:
        number = log.hold() if one.text else None
        for call in one.calls:
            ending: dict[str, Any] = (
                {"error": call.result or "it failed"} if call.failed else {"result": call.result}
            )
            log.add(
                ToolCall(
                    round=round,
                    author=one.speaker,
                    message=number,
                    tool=call.tool,
                    arguments=call.arguments,
                    **ending,
                )
            )
            if thread:
                thread.add(tool_result(call.tool, call.arguments, call.result), one.speaker)
        if number is None:
            continue
        answer = _answer(one, episode.case)
        message = Message(
            round=round, author=one.speaker, audience=None, number=number, text=one.text, answer=answer
        )
        log.put(number, message)
        if thread and one.from_user:
            thread.add(one.text)
        elif thread:
            yield thread.say(message)


def tool_result(tool: str, arguments: Mapping[str, Any], result: str) -> str:
    """A bare figure means little without what was asked. Long arguments are the agent's own words."""
    asked = to_json(arguments).decode()
    return f"{tool}({asked if arguments and len(asked) <= 200 else ''}) returned: {result}"


async def _believe(
    episode: Episode[ReviewSettings], checks: Sequence[Check], speakers: Sequence[str], meta: MetaAgent
) -> None:
    runtime, settings = episode.runtime, episode.settings
    evaluator = Evaluator(settings.evaluator, runtime.losses)
    found = await episode.gather(*(check.run(evaluator, meta) for check in checks))
    network = BeliefNetwork.prior(mechanism := _mechanism(episode, speakers))
    runtime.log.add(Seating(round=1, author=META, mechanism=mechanism))
    pairs = zip((check.message for check in checks), found, strict=True)
    for round, own in itertools.groupby(pairs, lambda pair: pair[0].round):
        evidence = [
            Evidence(
                round=round,
                author=META,
                audience=(message.author, OBSERVER),
                subject=message.author,
                evaluation=evaluation,
                message=message.number,
            )
            for message, evaluation in own
            if evaluation
        ]
        network = network.after(evidence)
        for event in (*evidence, BeliefUpdate(round=round, author=META, states=tuple(network.states(round)))):
            runtime.log.add(event)


def _mechanism(episode: Episode[ReviewSettings], speakers: Sequence[str]) -> Mechanism:
    settings = episode.settings
    prior = settings.prior_mean, settings.prior_precision, settings.forgetting
    observers = {name: Observer((), *prior) for name in speakers} | {
        OBSERVER: Observer(tuple(speakers), *prior)
    }
    if inherited := episode.runtime.inherited:
        seated = (one for one in inherited.priors if one.subject in observers)
        inherited = attrs.evolve(inherited, priors=tuple(seated))
    return Mechanism(
        dimensions=tuple(DIMENSIONS),
        observers=observers,
        game=StageGame(),
        policy="",
        forecast="",
        choice_temperature=1.0,
        seed="",
        inherited=inherited,
    )
