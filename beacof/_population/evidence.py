"""Having a debate's evaluators judge what is said in an encounter."""

from collections.abc import Mapping
from typing import Any

import anyio
import attrs

from beacof._calls.asker import Asker
from beacof._calls.question import UNUSABLE
from beacof._debate.agent import Agent
from beacof._debate.conversation import Conversation
from beacof._debate.evaluators import DefaultEvaluator, checked, evaluate, probe
from beacof._debate.gaps import judgement_lost, judgement_read
from beacof._debate.meta import reader
from beacof._debate.rules import Rules
from beacof._debate.settings import DebateSettings
from beacof._scenario.episode import Episode, Runtime
from beacof._scenario.watcher import Watcher
from beacof._theory.network import Evaluation


class _Judged(Rules[DebateSettings]):
    def __init__(self, dimensions: Mapping[str, str], prompts: Mapping[str, str], record: str | None) -> None:
        self.dimensions, self.meta_agent_prompts, self._record = dimensions, prompts, record

    def checked_against(self, episode: Episode[DebateSettings]) -> str | None:
        return self._record


class SpeechEvaluator:
    """It sees the case and one message, but not who spoke."""

    def __init__(
        self,
        episode: Episode[Any],
        dimensions: Mapping[str, str],
        prompts: Mapping[str, str],
        record: str | None,
    ) -> None:
        own = DebateSettings(reader=episode.settings.reader, evaluator=episode.settings.evaluator)
        self._episode = attrs.evolve(episode, settings=own, case=attrs.evolve(episode.case, options={}))
        self._rules = _Judged(dimensions, prompts, record)
        self._settled, self._settling = False, anyio.Lock(fast_acquire=True)

    def _within(self, asker: Asker) -> Episode[DebateSettings]:
        return attrs.evolve(self._episode, runtime=Runtime(asker, Watcher(), dict))

    async def _settle(self) -> None:
        """The default evaluator tries a probe once. That call belongs to no encounter."""
        settings, parts = self._episode.settings, self._episode.runtime.parts
        async with self._settling:
            if (
                not self._settled
                and parts
                and settings.evaluator == "auto"
                and not callable(settings.evaluator)
            ):
                with parts.asker(0) as asker:
                    episode = self._within(asker)
                    probing = reader(episode) == "probe" or (
                        settings.reader == "auto" and await probe.suits(episode)
                    )
                self._episode.settings = attrs.evolve(settings, evaluator="probe" if probing else "json")
            self._settled = True

    async def __call__(self, asker: Asker, round: int, name: str, text: str) -> Evaluation:
        """Empty if the Meta-Agent gave nothing usable."""
        if not self._settled:
            await self._settle()
        conversation = Conversation(self._rules, episode := self._within(asker), ())
        try:
            given = await evaluate(
                conversation.enter(Agent(name), round, text), conversation, DefaultEvaluator()
            )
        except UNUSABLE as error:
            judgement_lost(episode, "evaluations", error)
            return Evaluation({})
        judgement_read(episode, "evaluations")
        return checked(given, conversation)
