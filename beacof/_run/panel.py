"""A chosen panel at work: one question at a time, with no run folder."""

import functools
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs

from beacof._agents.alone import INSTRUCTION, answer_alone, with_options
from beacof._calls.asker import CallOptions
from beacof._calls.budget import CapReached
from beacof._calls.question import NoReading, Prompt
from beacof._calls.usage import Usage
from beacof._data.open_answers import OpenAnswer
from beacof._errors import InputError, ModelError, StopRun
from beacof._plan.functions import Functions
from beacof._plan.models import Models
from beacof._plan.plan import RunOptions
from beacof._run.panel_file import SavedPanel
from beacof._run.panel_gold import right_answers
from beacof._run.recorded import recorded_among
from beacof._run.service import Service, ignore
from beacof._scenario.case import Case, CaseView
from beacof._seeds import derive, generator
from beacof._tasks import gather
from beacof._theory.history import Poll, refitted
from beacof._theory.reputation import Votes
from beacof._theory.voting import still_needed


@attrs.frozen(kw_only=True)
class Decision:
    """What a panel made of one question."""

    answer: str | None
    """An option's key, or None if every member that replied abstained."""
    confidence: float
    """The chance that the answer is right."""
    votes: dict[str, str | None]
    """By member, of those who were asked and replied. None is an abstention."""
    failed: dict[str, str]
    """Why each of the others that were asked gave nothing."""
    options: dict[str, str]
    usage: Usage
    open_answer: OpenAnswer | None = None
    """The kind of answer that was asked for, where there were no options."""


class Panel(Service):
    """Models that answer alone, in a vote weighted by reputation. Get one from `load`, and use it in a block.

    Under `async with`, call `ask`. Under a plain `with`, call `ask_blocking`, from any thread.
    """

    _noun, _made = "panel", "beacof.Panel.load(run)"

    def __init__(self, saved: SavedPanel, functions: Functions) -> None:
        super().__init__()
        self._saved, self._functions = saved, functions
        self._learning, self._saving = threading.Lock(), threading.Lock()

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Any) -> Self:
        """The winner of a run of `choose_panel`, or a panel that `save` kept.

        The options are those of `resume`, such as `api_base`, `concurrency`, `timeout` and `max_cost`, with
        `answers` for another table. Members that are functions must be passed again, as `model`.
        """
        functions = Functions()
        return cls(SavedPanel.read(Path(path)).revised(functions, options), functions)

    @property
    def weights(self) -> dict[str, float]:
        """Each member's weight now: the log-odds that its vote adds to an option."""
        return self._saved.reputation.weights()

    async def ask(
        self, question: str, options: Mapping[str, str] | Sequence[str], id: str | int | None = None
    ) -> Decision:
        """Ask the heaviest members first, until the rest cannot change the answer.

        A list of options is lettered A, B, C. `id` finds a recorded member's answer. It raises `ModelError`
        only if every member fails.
        """
        case, saved = self._case(question, options, id), self._saved
        reputation, plan = saved.reputation, saved.plan
        seed = derive(plan.design.seed, case.id, 0)
        asker = self._asker(seed)
        prompt = Prompt(INSTRUCTION, with_options(case.text, case))
        votes: dict[str, str | None] = {}
        failed: dict[str, str] = {}

        async def hear(member: str) -> None:
            try:
                said = await answer_alone(asker, case, prompt, CallOptions(model=member, seat=member))
                votes[member] = said["answer"]
            except NoReading:
                votes[member] = None
            except CapReached:
                raise
            except (ModelError, StopRun) as error:
                failed[member] = str(error)

        # Members that share a weight with one who has failed take it over.
        while weights := reputation.weights(name for name in reputation.members if name not in failed):
            if not (needed := still_needed(weights, votes)):
                break
            await gather(*map(hear, needed))
        if not votes:
            raise ModelError(f"Every member of the panel failed. {' '.join(failed.values())}")
        votes = {name: votes[name] for name in reputation.members if name in votes}
        answer = reputation.vote(votes, generator(seed, "vote"), among=weights)
        return Decision(
            answer=answer,
            confidence=0.0 if answer is None else _chances(saved, votes, [*case.options])[answer],
            votes=votes,
            failed=failed,
            options=dict(case.options),
            usage=asker.recorder.usage,
            open_answer=case.open_answer,
        )

    def _case(
        self, question: str, options: Mapping[str, str] | Sequence[str], id: str | int | None
    ) -> CaseView:
        if not isinstance(question, str) or not question.strip():
            raise InputError(f"The question must be a text, not {question!r:.60}.")
        if id is None and (recorded := recorded_among(self._saved.reputation.members)):
            raise InputError(f"{recorded[0]} finds its answer by the question's id. Pass `id`.")
        name = question if id is None else str(id)
        if options == "number" or options == "text":
            return CaseView(name, question, {}, {}, "number" if options == "number" else "text")
        texts = [*options, *options.values()] if isinstance(options, Mapping) else options
        if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
            raise InputError(f"The options must be a list of texts, or texts by key, not {options!r:.60}.")
        if len(keyed := Case(question, options=options).options) < 2:
            raise InputError("A question takes two or more options.")
        return CaseView(name, question, keyed, {})

    def ask_blocking(
        self, question: str, options: Mapping[str, str] | Sequence[str], id: str | int | None = None
    ) -> Decision:
        """`ask`, for code that is not async."""
        return self._blocking(functools.partial(self.ask, question, options, id))

    def learn(self, decision: Decision, gold: str | float) -> None:
        """Tell the panel, once, the right answer to a question that it decided, as a file would give it."""
        right = right_answers(gold, decision.options, decision.open_answer or "text")
        with self._learning:
            reputation = self._saved.reputation
            weights = reputation.weights(name for name in reputation.members if name not in decision.failed)
            first = [name for name in still_needed(weights, {}) if name in decision.votes]
            lesson = Poll.of(decision.votes, len(decision.options), right.__contains__, first)
            self._saved = self._saved.after(lesson)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Keep the panel as it is now, in a file or as `panel.json` in a folder, for `load`."""
        with self._saving:  # so that an earlier state never lands after a later one
            self._saved.write(Path(path))

    def _needs(self) -> tuple[Models, Iterable[str], RunOptions]:
        saved = self._saved
        models = Models(saved.plan, self._functions, ignore, saved.answers)
        return models, saved.reputation.members, saved.plan.operation


def _chances(saved: SavedPanel, votes: Votes, options: Sequence[str]) -> dict[str, float]:
    """Going by those who gave an answer, as they have done without the rest."""
    given = {name: vote for name, vote in votes.items() if vote is not None}
    return (refitted(saved.history, tuple(given), saved.forgetting) or saved.reputation).chances(
        given, options
    )
