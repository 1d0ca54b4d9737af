"""A run's evaluator: one of the built-in ones, the one that suits its Meta-Agent, or a user's function."""

import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

import anyio
import attrs

from beacof._calls.asker import Asker
from beacof._calls.question import UNUSABLE
from beacof._errors import unknown
from beacof._events.evaluation import Evaluation, checked
from beacof._events.kinds import META
from beacof._evidence import classifier, json, nli, probe
from beacof._evidence.exhibit import Exhibit
from beacof._evidence.losses import Losses
from beacof._evidence.meta import MetaAgent
from beacof._functions import Named, names_in
from beacof._json import from_plain
from beacof._tasks import awaited

EVALUATORS: Mapping[str, Callable[[Exhibit, MetaAgent], Awaitable[Evaluation]]] = {
    "json": json.evaluate,
    "probe": probe.evaluate,
    "nli": nli.evaluate,
}


def check_evaluator(chosen: str | Named, default: object) -> None:
    """Before any call is paid for: its name must be known, and its classifier must load."""
    if callable(chosen):
        return
    if chosen not in (known := ["auto", *EVALUATORS]):
        raise unknown("evaluator", chosen, [*known, *names_in(default)])
    if chosen == "nli":
        classifier.load()


def is_json(chosen: str | Named, reader: str) -> bool:
    """On a hosted model."""
    return not callable(chosen) and (chosen == "json" or (chosen == "auto" and reader != "probe"))


def check_checker(checker: object) -> None:
    if checker not in ("meta", "listeners"):
        raise unknown("checker", str(checker), ["meta", "listeners"])


@attrs.define(eq=False)
class Evaluator:
    """For one episode."""

    _chosen: str | Named
    _losses: Losses
    _trial: Callable[[], contextlib.AbstractContextManager[Asker]] | None = None
    """Where the trial probe is asked, if not beside the first evaluation."""
    _probing: bool | None = attrs.field(default=None, init=False)
    _deciding: anyio.Lock | None = attrs.field(default=None, init=False)

    async def evaluate(
        self, exhibit: Exhibit, meta: MetaAgent, handed: Sequence[Any] = ()
    ) -> Evaluation | None:
        """None if the Meta-Agent gave nothing usable. A user's function is called with `handed`."""
        try:
            if isinstance(self._chosen, Named):
                evaluation = await _remembered(self._chosen, handed, exhibit, meta.asker)
            elif self._chosen != "auto":
                evaluation = await EVALUATORS[self._chosen](exhibit, meta)
            elif meta.asked_reader == "auto" and meta.reader == "json" and await self._can_probe(meta):
                # Where episodes have no parts, nothing else fills the server while a listener waits.
                evaluation = await probe.evaluate(exhibit, meta, at_once=not self._trial)
            else:
                evaluation = await EVALUATORS[meta.reader](exhibit, meta)
        except UNUSABLE as error:
            self._losses.lost(meta.asker, "evaluations", error)
            return None
        self._losses.read("evaluations")
        return evaluation

    async def _can_probe(self, meta: MetaAgent) -> bool:
        if self._probing is None:
            self._deciding = self._deciding or anyio.Lock(fast_acquire=True)
            async with self._deciding:
                if self._probing is None:
                    with self._trial() if self._trial else contextlib.nullcontext(meta.asker) as asker:
                        self._probing = await probe.suits(asker, meta.model)
        return self._probing


async def _remembered(function: Named, handed: Sequence[Any], exhibit: Exhibit, asker: Asker) -> Evaluation:
    async def compute() -> Evaluation:
        return checked(await awaited(function(*handed)), exhibit.dimensions)

    given = [exhibit.message.text, exhibit.sources, exhibit.dimensions, function.code, function.values]
    return from_plain(await asker.remember(function, META, exhibit.step, given, compute), Evaluation)
