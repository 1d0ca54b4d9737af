"""All that a panel is, read from a run of `choose_panel` or kept in a JSON file."""

import functools
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import attrs
import orjson

from beacof._data.answers import Answers
from beacof._errors import InputError
from beacof._functions import names_in
from beacof._json import from_json, from_plain, to_json
from beacof._models.recorded import PREFIX
from beacof._plan.functions import Functions
from beacof._plan.options import revise
from beacof._plan.plan import Design, Plan
from beacof._run.folder import stored_answers
from beacof._run.recorded import recorded_among
from beacof._scenario.case import is_right
from beacof._scenario.records import Record
from beacof._store.files import write_whole
from beacof._store.store import Store
from beacof._theory.history import History, Poll
from beacof._theory.reputation import Reputation, spliced

_NAME = "panel.json"
# Someone waits for each answer, and other members can stand in. A study's caps were for the study.
_SERVING = {"attempts": 3, "timeout": 60.0, "max_calls": None, "max_cost": None}


@attrs.frozen(kw_only=True)
class SavedPanel:
    beacof_panel: Literal[1] = 1
    """The version of the file's format."""
    reputation: Reputation
    forgetting: float
    plan: Plan
    answers: Answers | None
    history: History
    origin: str
    """A hash of the winner that had the history's lessons. Empty if the panel has learnt more than those."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """A run's folder gives its winner, with whatever the panel that was saved there has learnt."""
        if not path.is_dir():
            return cls._of_file(path)
        if not (path / _NAME).exists():
            return cls._of_run(path)
        saved = cls._of_file(path / _NAME)
        try:
            winner = cls._of_run(path)
        except InputError:  # no run is there, or it has no winner until it is finished
            return saved
        return saved if saved.origin == winner.origin else saved.succeeded_by(winner)

    def after(self, lesson: Poll) -> Self:
        learnt = self.reputation.learn(*lesson.labelled(lesson.votes), self.forgetting)
        history = self.history.after(lesson)
        whole = len(history.lessons) > len(self.history.lessons)
        return attrs.evolve(self, reputation=learnt, history=history, origin=self.origin if whole else "")

    def succeeded_by(self, winner: Self) -> Self:
        """The winner of a run that has grown, with what this panel has learnt."""
        if {*self.reputation.members} == {*winner.reputation.members}:
            winner = attrs.evolve(winner, plan=self.plan, answers=self.answers)
        else:
            winner = attrs.evolve(winner, plan=attrs.evolve(winner.plan, operation=self.plan.operation))
        history = attrs.evolve(winner.history, lessons=self.history.lessons)
        if self.origin:
            reputation = history.taught(winner.reputation, winner.forgetting)
            return attrs.evolve(winner, reputation=reputation, history=history)
        reputation = spliced(self.reputation, winner.reputation)
        return attrs.evolve(winner, reputation=reputation, history=history, origin="")

    @classmethod
    def _of_file(cls, file: Path) -> Self:
        try:
            given = orjson.loads(file.read_bytes())
            if given["beacof_panel"] != 1:
                raise InputError(f"{file} was saved by a later release. Upgrade beacof.")
            return cls._of(given)
        except OSError as error:
            raise InputError(f"Cannot read the panel {file}: {error.strerror}.") from None
        except InputError:
            raise
        except (ValueError, LookupError, TypeError):
            raise InputError(
                f"{file} is not a panel as `Panel.save` writes it, nor a run's folder."
            ) from None

    @classmethod
    def _of(cls, given: Mapping[str, Any]) -> Self:
        return cls(
            reputation=Reputation(**given["reputation"]),
            forgetting=float(given["forgetting"]),
            plan=from_plain(given["plan"], Plan),
            answers=given["answers"] and from_plain(given["answers"], Answers),
            history=from_plain(given.get("history", {}), History),
            origin=given.get("origin", ""),
        )

    @classmethod
    def _of_run(cls, folder: Path) -> Self:
        with Store.open(folder) as store:
            plan, answers = from_plain(store.get("plan"), Plan), stored_answers(store)
            winner = (store.get("summary") or {}).get("panel")
        if not isinstance(winner, dict) or "reputation" not in winner:
            ours = plan.scenario == "choose_panel"
            why = (
                "Finish it with `resume`" if ours else f"It is a run of {plan.scenario}, not of choose_panel"
            )
            raise InputError(f"{folder} has chosen no panel. {why}.")
        reputation = Reputation(**winner["reputation"])
        members, columns = reputation.members, _columns(reputation)
        with Store.open(folder) as store:
            history = History.of(_polls(store, members))
        serving = attrs.evolve(
            plan,
            design=Design(model=members, seed=plan.design.seed),
            settings={},
            models={name: spec for name, spec in plan.models.items() if name in members},
            operation=attrs.evolve(plan.operation, **_SERVING),  # type: ignore[arg-type]
            functions=[one for one in plan.functions or () if one.removeprefix("model ") in members],
        )
        return cls(
            reputation=reputation,
            forgetting=plan.settings["reputation_forgetting"][0],
            plan=serving,
            answers=answers
            and attrs.evolve(answers, columns={name: answers.columns[name] for name in columns}),
            history=history,
            origin=hashlib.sha256(to_json(reputation)).hexdigest(),
        )

    def revised(self, functions: Functions, options: Mapping[str, Any]) -> Self:
        """With the options of `Panel.load`. The functions among them are put into `functions`."""
        given = functions.take(options)
        if names_in(options.get("model")):
            del given["model"]
        for missing in sorted({*(self.plan.functions or ())} - {*functions.among(self.plan.values())}):
            raise InputError(
                f"The {missing} is a function of your own. Pass it again: load(..., model=[...])."
            )
        table = given.pop("answers", None)
        answers = Answers.read(Path(table), _columns(self.reputation)) if table else self.answers
        return attrs.evolve(self, plan=revise(self.plan, given), answers=answers)

    def write(self, path: Path) -> None:
        write_whole(path / _NAME if path.is_dir() else path, to_json(self), "panel", _is_panel)


def _polls(store: Store, members: Sequence[str]) -> Iterator[Poll]:
    """The run's cases on which no member failed."""
    records = (from_json(body, Record) for member in members for body in store.bodies(member))
    said = {(one.case, one.arm): one.outcome["answer"] for one in records if not one.error}
    for case in store.cases():
        if all((case.id, member) in said for member in members):
            votes = {member: said[case.id, member] for member in members}
            yield Poll.of(votes, len(case.options), functools.partial(is_right, gold=case.gold), members)


def _columns(reputation: Reputation) -> list[str]:
    return [name.removeprefix(PREFIX) for name in recorded_among(reputation.members)]


def _is_panel(file: Path) -> bool:
    """An empty file holds nothing to lose."""
    with file.open("rb") as opened:
        return not (start := opened.read(200)) or b'"beacof_panel"' in start
