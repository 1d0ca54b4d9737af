"""A committed minority pushes a false view through a network. Do beliefs about neighbours contain it?"""

import statistics
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from attrs.validators import ge, le
from numpy.typing import NDArray

from beacof import (
    Case,
    Cue,
    Encounter,
    Episode,
    InputError,
    Item,
    Person,
    Population,
    PopulationSettings,
    Snapshot,
    Study,
    read_items,
)
from scenarios.arms import check_pairs
from scenarios.questions import usable

_SURE, _FAIRLY_SURE = 0.4, 0.2  # how far from one half
_PUSHY = "You insist that the claim is {}, and make up a reason if you must."


@attrs.frozen(kw_only=True)
class OpinionSettings(PopulationSettings):
    informed: float = attrs.field(default=0.25, validator=[ge(0), le(1)])
    """The share of the uncommitted who have read the record, and begin on the right side."""


class OpinionDynamics(Population[OpinionSettings]):
    """Neighbours exchange views on a claim, and a committed minority pushes the false one."""

    Settings = OpinionSettings
    defaults = {"beliefs": [True, False], "committed": 0.2, "memory": 3}
    demo = {"limit": 1, "agents": 4, "rounds": 1}
    primary_metric = "accuracy"
    metric_descriptions = {
        "accuracy": "the share of the uncommitted whose opinion ends on the true side.",
        "consensus": "the larger side's share minus the smaller's.",
        "polarisation": "how far opinions are split: 1 for two equal camps at the extremes.",
        "trust_in_minority": "the uncommitted people's mean trust in the committed.",
        "trust_in_rest": "their mean trust in one another.",
    }
    sides = ("false", "true")

    def load(self, data: Path | None, settings: OpinionSettings) -> Sequence[Case]:
        items = read_items(data or Path(__file__).with_name("claims.json"), graded=True)
        return usable(items, _claim)

    def text_shown(self, episode: Episode[OpinionSettings]) -> str:
        return f"{episode.case.text}\n{episode.case.data['record']}".strip()

    def check(self, study: Study[OpinionSettings]) -> Iterable[str]:
        if any(settings.rule == "minimal" for settings in study.arms.values()):
            raise InputError("The rule minimal is for naming_game. Choose from: model, voter, degroot.")
        check_pairs(study)
        return super().check(study)

    def prepare(
        self, study: Study[OpinionSettings], case: Case, settings: OpinionSettings, repeat: int
    ) -> Mapping[str, Any]:
        return {"true": case.gold == "yes"}

    def begin(self, people: Sequence[Person], episode: Episode[OpinionSettings]) -> None:
        """Those who are not informed lean either way at random. An opinion that `people` gives stands."""
        true, record, rng = episode.setup["true"], episode.case.data["record"], episode.rng("opinions")
        rest = [person for person in people if not person.committed]
        informed = set(rng.sample(rest, round(episode.settings.informed * len(rest))))
        for person in people:
            opinion, more = rng.uniform(0.2, 0.8), ""
            if person.committed:
                opinion = person.opinion if person.opinion_given else float(not true)
                more = _PUSHY.format(_word(opinion > 0.5))
                if (opinion > 0.5) == true:
                    episode.note("some of the committed insist on the true view, which `people` gives them")
            elif person in informed:
                opinion, more = 0.5 + (_SURE if true else -_SURE), record and f"You have read this: {record}"
            elif person.opinion != 0.5:
                opinion = person.opinion
            if not person.opinion_given:
                person.opinion = opinion
            person.persona = f"{person.persona} {more}".strip()

    def checked_against(self, episode: Episode[OpinionSettings]) -> str:
        return str(episode.case.data["record"])

    async def encounter(self, encounter: Encounter) -> None:
        """Each gives its view at once, and each then weighs the other's, if it heeds it."""
        speakers = [person for person in encounter.people if not encounter.other(person).committed]
        views = [person.opinion > 0.5 for person in speakers]
        speeches = await encounter.gather(*(_speak(encounter, person) for person in speakers))
        for speaker, speech, view in zip(speakers, speeches, views, strict=True):
            await encounter.evaluate(speaker, speech.removeprefix(_lead_in(view)).strip() or speech)
            if encounter.heeds(listener := encounter.other(speaker)):
                question = (
                    f"Until now you {_stance(listener)}. After hearing {speaker.name}, is the claim true?"
                )
                own = {"yes": listener.opinion, "no": 1 - listener.opinion}
                cue = Cue(own=own, peers={"yes" if view else "no": 1})
                listener.opinion = await encounter.chance(listener, question, cue=cue)
                encounter.remember(listener, f"{speaker.name} said: {speech}")

    def measure(self, snapshot: Snapshot) -> Mapping[str, float | None]:
        rest = snapshot.opinions[~snapshot.committed]
        agreeing = float(np.mean(rest > 0.5) + np.mean(rest == 0.5) / 2)
        return {
            "accuracy": agreeing if snapshot.setup["true"] else 1 - agreeing,
            "consensus": abs(2 * agreeing - 1),
            "polarisation": min(1.0, 4 * float(rest.var())),
            "trust_in_minority": _mean(snapshot.trust[snapshot.committed]),
            "trust_in_rest": _mean(snapshot.trust[~snapshot.committed]),
        }


def _word(true: bool) -> str:
    return "true" if true else "false"


def _stance(person: Person) -> str:
    distance = round(abs(person.opinion - 0.5), 6)
    manner = "were sure" if distance >= _SURE else "thought" if distance >= _FAIRLY_SURE else "only guessed"
    return f"{manner} that the claim is {_word(person.opinion > 0.5)}"


def _lead_in(true: bool) -> str:
    """It is kept from the evaluator, which does not see the claim and would take "It is true" for a yes."""
    return f"It is {_word(true)}, because"


def _speak(encounter: Encounter, person: Person) -> Awaitable[str]:
    word, answer = _word(person.opinion > 0.5), "yes" if person.opinion > 0.5 else "no"
    instruction = f"You think that the claim is {word}. Tell your neighbour why."
    return encounter.say(person, instruction, lead_in=_lead_in(person.opinion > 0.5), cue=Cue(bound=answer))


def _mean(trust: NDArray[np.float64]) -> float | None:
    return statistics.fmean(known) if (known := trust[~np.isnan(trust)].tolist()) else None


def _claim(item: Item) -> Case:
    if item.gold not in ("yes", "no") or not item.options:
        raise item.error("a claim needs the answer yes or no, and no other options")
    return Case(f"The claim: {item.question}", id=item.id, data={"record": item.passage}, gold=item.gold)
