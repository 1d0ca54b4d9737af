"""Pairs are paid for choosing the same name. Can a committed minority overturn the convention?

After Ashery, Aiello and Baronchelli 2025.
"""

import statistics
from collections.abc import Awaitable, Iterable, Mapping, Sequence

from beacof import (
    Case,
    Cue,
    Encounter,
    Episode,
    InputError,
    Person,
    Population,
    PopulationSettings,
    Snapshot,
    Study,
)
from scenarios.arms import check_pairs

_MATCH, _MISMATCH = 100, -50
_RULES = (
    "In each play, you and another player pick a name at the same time. If you pick the same, you each win "
    f"{_MATCH} points. If not, you each lose {-_MISMATCH}. Win as many points as you can."
)


class NamingGame(Population[PopulationSettings]):
    """Pairs are paid for choosing the same name. Can a committed minority overturn the convention?"""

    defaults = {"network": "complete", "committed": 0.25}
    demo = {"limit": 1, "agents": 8, "rounds": 2}
    primary_metric = "converted"
    metric_descriptions = {
        "converted": "the share of the uncommitted whose last pick was the new name.",
    }
    sides = ("the old name", "the minority's")
    # The rest begin on the first option. Each pair comes in both orders, since models favour some names.
    cases = [
        Case(_RULES, id=f"{old}-{new}", options={old: old, new: new})
        for pair in (("Q", "M"), ("F", "J"), ("X", "K"))
        for old, new in (pair, pair[::-1])
    ]

    def check(self, study: Study[PopulationSettings]) -> Iterable[str]:
        for case in (case for case in study.cases if len(set(case.options.values())) != 2):
            raise InputError(f"Case {case.id} needs two options: the old name, and then the minority's.")
        check_pairs(study)
        return super().check(study)

    def game_for(self, episode: Episode[PopulationSettings]) -> Mapping[str, Mapping[str, float]]:
        names = list(episode.case.options.values())
        return {own: {theirs: _MATCH if own == theirs else _MISMATCH for theirs in names} for own in names}

    def begin(self, people: Sequence[Person], episode: Episode[PopulationSettings]) -> None:
        """The rest remember successes: with the old name, but for the share that a given opinion says."""
        (old, new), memory = episode.case.options.values(), episode.settings.memory
        for person in people:
            if not person.opinion_given:
                person.opinion = float(person.committed)
            if person.committed and person.opinion <= 0.5:
                episode.note("some of the committed keep the old name, which `people` gives them")
            if not person.committed and episode.settings.rule == "model":
                recent = round(person.opinion * memory)
                person.state["met"] = [old] * (memory - recent) + [new] * recent
                person.memory.extend(_play(name, name) for name in person.state["met"])

    async def encounter(self, encounter: Encounter) -> None:
        names, choosers = (
            [*encounter.case.options.values()],
            [one for one in encounter.people if not one.committed],
        )
        chosen = await encounter.gather(*(_pick(encounter, person, names) for person in choosers))
        picks = {person: names[person.opinion > 0.5] for person in encounter.people}
        picks |= zip(choosers, chosen, strict=True)
        encounter.pay(*picks.values())
        for person in choosers:
            person.opinion = names.index(picks[person])
            theirs = picks[encounter.other(person)]
            person.state["met"] = [*person.state["met"], theirs][1:]
            encounter.remember(person, _play(picks[person], theirs))

    def measure(self, snapshot: Snapshot) -> Mapping[str, float | None]:
        return {"converted": float((snapshot.opinions[~snapshot.committed] > 0.5).mean())}


def _play(own: str, theirs: str) -> str:
    result = f"won {_MATCH}" if own == theirs else f"lost {-_MISMATCH}"
    return f"You picked {own}, the other picked {theirs}, and you {result}."


def _pick(encounter: Encounter, person: Person, names: Sequence[str]) -> Awaitable[str]:
    """The names come in a new order each time, so that neither gains by its place."""
    cue = Cue(own={statistics.mode(person.state["met"] or [names[0]]): 1})
    return encounter.choose(person, "Which name do you pick now?", encounter.rng.sample(names, 2), cue=cue)
