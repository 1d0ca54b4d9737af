"""A run's folder: making it, holding it against other writers, and never overwriting it."""

import contextlib
import itertools
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import filelock

from beacof._code import code_hash
from beacof._data.answers import Answers
from beacof._errors import InputError
from beacof._functions import names_in
from beacof._json import from_plain
from beacof._plan.functions import Functions
from beacof._plan.growth import renamed_arms, widened
from beacof._plan.lookup import ScenarioLike, find
from beacof._plan.names import check_names
from beacof._plan.options import Prepared, revise
from beacof._plan.plan import Plan
from beacof._plan.sweeps import take_sweeps
from beacof._plan.values import by_key, coerce, with_defaults
from beacof._run.branched import Branched
from beacof._run.golds import same_but_for_golds, with_todays_golds
from beacof._scenario.scenario import Scenario
from beacof._store.about import About
from beacof._store.store import FILE, Store

_LOCK = ".lock"


def held(folder: Path) -> contextlib.AbstractContextManager[object]:
    """The lock that keeps other writers out, once it is taken."""
    try:
        return filelock.FileLock(folder / _LOCK, timeout=0).acquire()
    except filelock.Timeout:
        raise InputError(f"Another process is writing {folder}. Wait for it, or stop it first.") from None


@contextlib.contextmanager
def claimed(prepared: Prepared, about: About) -> Iterator[tuple[Path, Store]]:
    """The folder and its store, new or resumed, for this process alone."""
    with contextlib.ExitStack() as stack:
        try:
            folder = prepared.out or _new_folder(
                prepared.plan.scenario + "-branch" * bool(prepared.plan.branch)
            )
            folder.mkdir(parents=True, exist_ok=True)
            names = {path.name for path in folder.iterdir()}
            if FILE not in names and names - {_LOCK, f"{FILE}.partial", ".DS_Store"}:
                raise InputError(
                    f"{folder} holds other files and is not a run. Give --out a new or empty folder."
                )
            stack.enter_context(held(folder))
        except OSError as error:
            raise InputError(f"Cannot make the run's folder {error.filename}: {error.strerror}.") from None
        recorded = {"answers": prepared.answers} if prepared.answers else {}
        if (folder / FILE).exists():
            with Store.open(folder) as stored:
                plan = _with_new_settings(from_plain(stored.get("plan"), Plan), prepared.scenario)
                changes = widened(plan, prepared.plan, len(prepared.cases)).differences(prepared.plan)
                same = stored.holds(prepared.cases) or same_but_for_golds(stored.cases(), prepared.cases)
                changes = changes or ([] if same else ["the data has changed"])
                if not changes and _changed(stored_answers(stored), prepared.answers):
                    changes = ["the recorded answers have changed"]
            if changes:
                raise InputError(
                    f"{folder} holds a run with other settings: {'; '.join(changes)}. A run can only grow, "
                    "by more cases, repeats, protocols or swept values beside those it has. Choose another "
                    f"--out (--reuse {folder} pays for no request twice), or finish that run with `resume`."
                )
            store = stack.enter_context(Store.open(folder, writable=True))
        else:
            meta = {"plan": prepared.plan, "about": about, **recorded}
            store = stack.enter_context(Store.create(folder, meta, prepared.cases))
        yield folder, store


def grow(store: Store, prepared: Prepared, about: About) -> None:
    """Make a claimed run the larger study that it has been given, if it has."""
    scenario, first = prepared.scenario, store.about()
    if not (old := _with_new_settings(from_plain(store.get("plan"), Plan), scenario)).differences(
        prepared.plan
    ):
        return
    about = attrs.evolve(about, version=first.version, created=first.created, ranges=first.ranges)
    with store.transaction():
        if names := renamed_arms(old, prepared.plan, scenario.Settings, scenario.ignores, prepared.functions):
            store.rename_arms(names)
        store.put(plan=prepared.plan, about=about, summary=None, grown=True)
        if prepared.answers:
            store.put(answers=prepared.answers)


def stored_answers(store: Store) -> Answers | None:
    return from_plain(table, Answers) if (table := store.get("answers")) else None


def _changed(old: Answers | None, new: Answers | None) -> bool:
    if not old or not new:
        return bool(old)
    return old.rows != new.rows or any(new.columns.get(name) != own for name, own in old.columns.items())


def as_begun(prepared: Prepared) -> Prepared:
    """A run that is already in `out` goes on with the `local` and the token limits that it began with."""
    if not prepared.out or not (prepared.out / FILE).is_file():
        return prepared
    with Store.open(prepared.out) as store:
        begun = from_plain(store.get("plan"), Plan)
    limits = begun.raised_by(prepared.plan) | begun.first_limits
    return attrs.evolve(prepared, plan=attrs.evolve(prepared.plan, local=begun.local, first_limits=limits))


def _with_new_settings(plan: Plan, scenario: Scenario[Any]) -> Plan:
    """Settings that the scenario has gained since the run began are taken to have had their defaults."""
    if plan.scenario != scenario.name:
        return plan
    return attrs.evolve(plan, settings=with_defaults(scenario.Settings, plan.settings))


def reopen(
    folder: Path,
    options: Mapping[str, Any],
    scenario: ScenarioLike | None = None,
    known: Mapping[str, str] | None = None,
    plays: bool = True,
) -> Prepared:
    """A stored run, ready to go on. It brings its own cases, so the data file is not needed."""
    options = dict(options)
    pay_again = coerce("pay_again", bool, options.pop("pay_again", False))
    with Store.open(folder) as store:
        plan, cases, answers = from_plain(store.get("plan"), Plan), store.cases(), stored_answers(store)
    if not (wanted := scenario or plan.source):
        verb = "resume" if plays else "rescore"
        raise InputError(
            f"{folder} was started from Python. {verb.title()} it there: beacof.{verb}(RUN, scenario=...)."
        )
    found, source = find(wanted, known)
    if found.name != plan.scenario:
        raise InputError(f"{folder} is a run of {plan.scenario}, not of {found.name}.")
    check_names(found)
    plan, functions = _with_new_settings(plan, found), Functions()
    functions.take(found.defaults)
    # Functions cannot be stored, so they are passed again under the option that first took them.
    if plan.sweeps and "sweep" in options:
        take_sweeps({}, options.pop("sweep"), functions)
    again = by_key({key: value for key, value in options.items() if names_in(value)})
    given = {key: value for key, value in functions.take(options).items() if key not in again}
    if not plays:
        functions.stand_in(plan.functions or ())
    revised = attrs.evolve(
        revise(plan, given), source=source or plan.source, functions=functions.among(plan.values())
    )
    if changes := plan.differences(revised):
        raise InputError(f"{folder} cannot be resumed like this: {'; '.join(changes)}.")
    if plan.branch:
        branched = Branched(found, plan.branch, plan.design.seed)
        return Prepared(branched, revised, cases, functions, folder, answers, pay_again)
    prepared = Prepared(found, revised, cases, functions, folder, answers, pay_again)
    # `resume` needs no data file, and so does not read one. The scenario's own cases are part of its code.
    own_cases = plan.design.data is None and code_hash([found])
    return with_todays_golds(prepared) if own_cases or (plan.design.data and not plays) else prepared


def _new_folder(scenario: str) -> Path:
    stem = f"{scenario}-{time.strftime('%Y%m%d-%H%M%S')}"
    Path("runs").mkdir(exist_ok=True)
    for count in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (folder := Path("runs", stem if count == 1 else f"{stem}-{count}")).mkdir()
            break
    return folder
