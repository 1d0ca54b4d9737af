"""The people of a population, and reading them from a table or a list."""

import itertools
import os
import re
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, cast

import attrs

from beacof._agents.knowledge import facts
from beacof._code import HASHED_IF_SET
from beacof._data.header import ID_FIELDS, Hints, alternatives, find, fold
from beacof._data.loader import read_rows
from beacof._data.row import Row
from beacof._data.values import truth_of
from beacof._errors import InputError
from beacof._json import to_plain
from beacof._plan.records import as_file

_PERSONA = "persona|description|bio|text"
_TAKEN = alternatives(f"name|{_PERSONA}|model|committed|opinion|knows")


@attrs.define(eq=False)
class Person:
    """An agent of a population. An encounter may change `opinion`, `state` and `knows`."""

    name: str = attrs.field(converter=str)
    persona: str = ""
    """Who it is, as its prompts say."""
    model: str = attrs.field(default="", kw_only=True)
    """By default the run's models are dealt in turn."""
    committed: bool = attrs.field(default=False, kw_only=True)
    """It keeps the opinion that it begins with."""
    opinion: float = attrs.field(default=0.5, kw_only=True)
    """Where it stands, from 0 to 1. The report colours the network by it."""
    state: dict[str, Any] = attrs.field(factory=dict, kw_only=True)
    """Anything that JSON can hold."""
    knows: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=facts, metadata=HASHED_IF_SET)
    """Facts or documents that it alone has. Its speeches are checked against them too."""
    opinion_given: bool = attrs.field(default=False, init=False)
    """Whether `people` gave its first opinion, which `begin` should then leave as it is."""
    payoff: float = attrs.field(default=0.0, init=False)
    """What the game has paid it so far."""
    removed: bool = attrs.field(default=False, init=False, metadata=HASHED_IF_SET)
    """Whether an encounter has taken it out of the game."""
    memory: deque[str] = attrs.field(factory=deque, init=False, repr=False)
    """What it remembers of its own last encounters, oldest first."""


class GivenPerson(TypedDict):
    """A person as the plan keeps it."""

    id: str
    name: str
    persona: str
    model: str
    committed: bool
    opinion: float
    state: dict[str, Any]
    knows: NotRequired[list[str]]
    stated: NotRequired[list[str]]
    """Which of `committed` and `opinion` were given, and are not defaults."""


def states(person: GivenPerson, field: Literal["committed", "opinion"]) -> bool:
    return field in person.get("stated", ())


def settled_by(people: Sequence[GivenPerson]) -> dict[str, float]:
    """Where the people say who is committed, a scenario's own share adds nobody."""
    return {"committed": 0.0} if any(states(person, "committed") for person in people) else {}


def read_people(given: Any) -> list[GivenPerson] | None:
    """From a file, a data frame, or a list of texts, dictionaries or `Person`s; as JSON, with their ids."""
    if given is None:
        return None
    if isinstance(given, str | os.PathLike):
        people = _from_table(Path(given).expanduser())
    elif isinstance(given, list | tuple) and all(isinstance(one, str | Person) for one in given):
        listed = (one if isinstance(one, Person) else Person("", one) for one in given)
        people = [_from_person(str(number), person) for number, person in enumerate(listed, 1)]
    else:
        with as_file(given, "people") as file:
            people = _from_table(file)
    for person in people:
        person["name"] = person["name"] or f"Person {person['id']}"
    if len(people) < 2:
        raise InputError(f"A population needs two or more people, and was given {len(people)}.")
    try:
        return list(to_plain(people))
    except TypeError as error:
        raise InputError(f"A person's state may hold only what JSON can: {error}.") from None


def _from_person(id: str, person: Person) -> GivenPerson:
    about = attrs.asdict(person, recurse=False, filter=lambda field, value: field.init and value != ())
    stated = {"committed": person.committed, "opinion": person.opinion != 0.5}
    return _stating(cast(GivenPerson, {"id": id, **about}), [field for field in stated if stated[field]])


def _stating(person: GivenPerson, fields: list[str]) -> GivenPerson:
    return {**person, "stated": fields} if fields else person


def _from_table(path: Path) -> list[GivenPerson]:
    """Without `id`, a column such as `respondent_id` serves, if it tells the people apart."""
    rows = read_rows(path, Hints(["name|persona"], whole="", headless=False))
    named = (
        [] if rows[0].has(ID_FIELDS) else [name for name in rows[0].fields if re.search(r"(?i)[ _]id$", name)]
    )
    own = next((name for name in named if len({row.text(name, "") for row in rows} - {""}) == len(rows)), "")
    return [_from_row(row, own) for row in rows]


def _from_row(row: Row, id_field: str) -> GivenPerson:
    """Every other column is shown in the persona, and kept in the state."""
    # A bar would separate alternative names. The full-width one matches it, and separates nothing.
    columns = {name: key for name in row.fields if row.has(key := name.replace("|", "｜"))}
    keys = [*map(fold, columns)]
    taken = (*_TAKEN, fold(id_field), find(ID_FIELDS, keys))
    traits = {name: _trait(row, key) for name, key in columns.items() if fold(name) not in taken}
    passages = (row.texts(key, ()) for key in (_PERSONA, *filter(keys.__contains__, alternatives(_PERSONA))))
    about = " ".join(dict.fromkeys(" ".join(filter(None, lines)) for lines in passages))
    listed = "; ".join(f"{name}: {value}" for name, value in traits.items())
    flag = row.text("committed", "no").removesuffix(".0")
    if (committed := {"0": False, "1": True}.get(flag, truth_of(flag))) is None:
        raise row.error(f"'committed' must be yes or no, not '{flag:.40}'")
    if not 0 <= (opinion := row.number("opinion", 0.5)) <= 1:
        raise row.error(f"'opinion' must be from 0 to 1, not {opinion:g}")
    person: GivenPerson = {
        "id": row.text(id_field) if id_field else row.id,
        "name": row.text("name", ""),
        "persona": f"{about} ({listed})" if about and listed else about or listed,
        "model": row.text("model", ""),
        "committed": committed,
        "opinion": opinion,
        "state": traits,
    }
    if known := facts(row.texts("knows", ())):
        person["knows"] = list(known)
    return _stating(
        person, [field for field in ("committed", "opinion") if field in keys and row.text(field, "")]
    )


def _trait(row: Row, name: str) -> str:
    with suppress(InputError):
        return row.text(name)
    with suppress(InputError):
        return ", ".join(f"{key} {text}" for key, text in row.mapping(name).items())
    return ", ".join(row.texts(name))


def seated(given: Sequence[GivenPerson] | None, names: Iterable[str], count: int) -> list[Person]:
    """`count` people: the given ones in turn, or else plain ones with these names."""
    if not given:
        return [Person(name) for name in itertools.islice(names, count)]
    people: dict[str, Person] = {}
    namesakes = Counter[str]()
    for one in itertools.islice(itertools.cycle(given), count):
        name = one["name"]
        while name in people:
            namesakes[one["name"]] += 1
            name = f"{one['name']} ({namesakes[one['name']] + 1})"
        people[name] = Person(
            name,
            one["persona"],
            model=one["model"],
            committed=one["committed"],
            opinion=one["opinion"],
            state=to_plain(one["state"]),
            knows=one.get("knows", ()),
        )
        people[name].opinion_given = states(one, "opinion")
    return list(people.values())


def checked_opinion(person: Person) -> float:
    if isinstance(person.opinion, str | None) or not 0 <= float(person.opinion) <= 1:
        raise ValueError(f"{person.name}'s opinion must be a number from 0 to 1, not {person.opinion!r:.60}")
    return float(person.opinion)


def checked_state(person: Person) -> dict[str, Any]:
    """A copy."""
    try:
        return dict(to_plain(person.state)) if person.state else {}
    except TypeError:
        raise ValueError(
            f"{person.name}'s state may hold only what JSON can, not {person.state!r:.80}"
        ) from None
