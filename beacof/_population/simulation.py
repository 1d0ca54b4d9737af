"""Playing one episode of a population: setting its people up, and running its rounds."""

import itertools
import math
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any

import anyio.lowlevel

from beacof._calls.question import UNUSABLE
from beacof._errors import InputError, ModelError
from beacof._models.human import HUMAN, dealt
from beacof._population import network as networks
from beacof._population.edge_lists import EdgeList
from beacof._population.encounter import Encounter
from beacof._population.network import Network
from beacof._population.people import GivenPerson, Person, seated, states
from beacof._population.rules import Dynamic
from beacof._population.scheduler import EventScheduler
from beacof._population.settings import USUAL_SIZE, PopulationSettings
from beacof._population.snapshots import Ended, Snapshots
from beacof._population.society import Society
from beacof._scenario.attachments import Attachments
from beacof._scenario.episode import Episode
from beacof._seeds import derive

_LOST_TO_FAIL = 12  # encounters in a row
_NARRATED = 50  # people, past whom nobody would read every encounter


class Roster:
    """The people and the network that the settings name, before any are drawn."""

    def __init__(self, settings: PopulationSettings, attached: Attachments) -> None:
        self._settings = settings
        self.given: Sequence[GivenPerson] | None = attached.of("people", settings.people)
        self._edges: EdgeList | None = attached.of("network", settings.network)
        self._nodes = self._edges["nodes"] if self._edges else []
        self.size = settings.agents or len(self.given or self._nodes) or USUAL_SIZE

    def check(self) -> None:
        if self._settings.group_size > self.size:
            raise InputError(
                f"group_size is {self._settings.group_size}, and there are only {self.size} agents."
            )
        if self._edges:
            networks.places(self._edges, self.given, self.size)
        else:
            networks.check_shape(self._settings, self.size)
        listed = self._listed()
        if (share := self._settings.committed) and any(states(one, "committed") for one in listed):
            least = sum(one["committed"] for one in listed)
            most = least + sum(not states(one, "committed") for one in listed)
            if not least <= self._share() <= most:
                raise InputError(
                    f"committed={share:g} is {self._share():,} of {self.size:,} agents, but `people` has "
                    f"{least:,} committed and leaves {most - least:,} open. "
                    "Leave out the setting or the column."
                )

    def _listed(self) -> list[GivenPerson]:
        return list(itertools.islice(itertools.cycle(self.given or ()), self.size))

    def _share(self) -> int:
        return math.floor(self._settings.committed * self.size + 0.5)

    def committed(self) -> int:
        """How many the share makes, or the table if it has more."""
        return max(self._share(), sum(one["committed"] for one in self._listed()))

    def network(self, episode: Episode[Any]) -> Network:
        if not self._edges:
            return networks.drawn(self._settings, self.size, derive(episode.runtime.asker.seed, "network"))
        places = networks.places(self._edges, self.given, self.size)
        return Network.of(self.size, [(places[a], places[b], weight) for a, b, weight in self._edges["ties"]])

    def people(self, episode: Episode[Any]) -> list[Person]:
        """Every arm has the same people committed, or the first of the same."""
        labels = self._nodes if len(self._nodes) == self.size else map(str, itertools.count(1))
        people = seated(
            self.given, (f"Person {one}" if one.isdecimal() else one for one in labels), self.size
        )
        for person, model in zip(people, dealt(episode.models), strict=False):
            person.model, person.memory = person.model or model, deque(maxlen=self._settings.memory)
        free = [person for person in people if not person.committed]
        if (wanted := self.committed() - (self.size - len(free))) > 0:
            episode.rng("committed").shuffle(free)
            settled = {
                person
                for person, one in zip(people, self._listed(), strict=False)
                if states(one, "committed")
            }
            # Those without an opinion of their own come first, since the scenario can choose their side.
            free.sort(key=lambda person: (person in settled, person.opinion_given))
            for person in free[:wanted]:
                person.committed = True
        if self._settings.committed and not self.committed():
            episode.note(f"committed={self._settings.committed:g} of {self.size} agents is nobody")
        return people


def _seeds(episode: Episode[Any]) -> Iterator[int]:
    return (derive(episode.runtime.asker.seed, "round", n) for n in range(1, episode.settings.rounds + 1))


async def follow(
    rule: Dynamic, episode: Episode[Any], people: Sequence[Person], network: Network, snapshots: Snapshots
) -> None:
    committed = [person.committed for person in people]
    for round, seed in enumerate(_seeds(episode), 1):
        rule(snapshots.opinions, committed, network, seed)
        snapshots.close(round)
        if round * len(people) % 10_000 < len(people):  # often enough for Ctrl-C and for other episodes
            await anyio.lowlevel.checkpoint()


async def meet(
    encounter: Callable[[Encounter], Awaitable[object]],
    society: Society,
    network: Network,
    snapshots: Snapshots,
) -> None:
    """An encounter that a model spoils ends there, and is counted. What had happened in it stands."""
    episode, lost = society.episode, 0
    recorder, parts = episode.runtime.asker.recorder, episode.runtime.parts
    assert parts

    async def play(number: int, drawn: tuple[int, ...]) -> Ended:
        present = tuple(one for one in drawn if not society.people[one].removed)
        with parts.asker(number) as asker:
            handle = Encounter(society, number, present, asker)
            try:
                if len(present) > 1:
                    await encounter(handle)
            except UNUSABLE as error:
                return handle.close(str(error))
            return handle.close()

    def commit(ended: Ended) -> None:
        nonlocal lost
        snapshots.count(ended)
        meeting = ended.meeting
        if len(society.people) <= _NARRATED:
            episode.runtime.watcher.met(meeting, society.start)
        lost = lost + 1 if meeting.error else 0
        if meeting.error:
            recorder.missing["encounters"] += 1
        if lost >= min(_LOST_TO_FAIL, len(society.people) * episode.settings.rounds):
            raise ModelError(f"{lost} encounters in a row ended early. {meeting.error}")

    groups = (one for seed in _seeds(episode) for one in network.groups(seed, episode.settings.group_size))
    watched = any(person.model == HUMAN for person in society.people)
    if watched:
        episode.runtime.watcher.person_seated()
    await EventScheduler(groups, play, commit, 1 if watched else recorder.pool.episodes_at_once()).run()
