"""The base of every population scenario."""

import difflib
import functools
import inspect
import statistics
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np
from typing_extensions import TypeVar

from beacof._errors import InputError
from beacof._events.mechanism import Start
from beacof._evidence.evaluator import Evaluator, check_checker, check_evaluator, is_json
from beacof._evidence.exhibit import GROUNDED, TRUTHFUL
from beacof._evidence.meta import check_wording
from beacof._population.charts import over_the_rounds
from beacof._population.encounter import Encounter
from beacof._population.network import Network
from beacof._population.people import Person, checked_opinion
from beacof._population.rules import RULES
from beacof._population.settings import PopulationSettings
from beacof._population.simulation import Roster, follow, meet
from beacof._population.snapshots import Snapshot, Snapshots
from beacof._population.society import PAYOFF, Society
from beacof._scenario.case import Case
from beacof._scenario.episode import Episode
from beacof._scenario.profile import ArmProfile, Profile
from beacof._scenario.records import Record
from beacof._scenario.scenario import Scenario
from beacof._scenario.study import Study
from beacof._theory.group_game import Outcomes, PayoffFunctions, tabulated
from beacof._theory.matrix_game import Payoffs, check_payoffs
from beacof._trust.beliefs import Beliefs

P = TypeVar("P", bound=PopulationSettings, default=Any)
_USUAL_DIMENSIONS = {"truth": TRUTHFUL, "evidence": GROUNDED}
_OF_BELIEFS = ("forgetting", "prior_mean", "prior_precision", "caution", "reader", "evaluator")
_OF_MODELS = (
    *_OF_BELIEFS,
    "beliefs",
    "group_size",
    "memory",
    "temperature",
    "words",
    "model",
    "meta_model",
    "judge_model",
)


class Population(Scenario[P]):
    """Many people on a network, who meet in pairs or groups. Write `encounter`; the rest has defaults.

    A class attribute with the name of a setting, such as `people` or `network`, is its default.
    """

    Settings: type[Any] = PopulationSettings
    cases: Sequence[Case] = (Case(""),)
    """Topics. Each is played by a population of its own, whose prompts begin with its text."""
    dimensions: Mapping[str, str] = {}
    """What people believe about their neighbours, each with a yes/no question about a speech.

    Without any, and without a game, they are `truth` and `evidence`.
    """
    game: Payoffs | PayoffFunctions = {}
    """By a player's own action, what it earns: against each action of another, or as a function of all."""
    checker: Literal["meta", "listeners"] = "meta"
    """Who checks a speech: the Meta-Agent against its speaker's sources, or each listener against its own."""
    shows_beliefs: bool = False
    """Whether a person's prompts tell it how far it trusts those whom it meets."""
    sides: tuple[str, str] = ("0", "1")
    """What the report calls an opinion of 0 and of 1."""
    meta_agent_prompts: Mapping[str, str] = {}
    statistical_unit = "repeat"
    engine_profile = Profile(in_parts=True, engine_prompts=True)

    def __init_subclass__(cls) -> None:
        names = [*attrs.fields_dict(cls.Settings)] if attrs.has(cls.Settings) else []
        known = {*names, *(name for name in dir(cls.__mro__[1]) if not name.startswith("_"))}
        for name in (name for name in vars(cls).keys() - known if not name.startswith("_")):
            for near in difflib.get_close_matches(name, known - vars(cls).keys(), n=1, cutoff=0.85):
                raise InputError(
                    f"{cls.__name__} sets '{name}'. Did you mean '{near}'? If not, start its name with _."
                )
        own = [name for name in names if name in vars(cls)]
        if own:
            cls.defaults = {**cls.defaults, **{name: vars(cls)[name] for name in own}}
            for name in own:
                delattr(cls, name)
        super().__init_subclass__()

    def begin(self, people: Sequence[Person], episode: Episode[P]) -> None:
        """Give the people their first opinions, states, personas and memories."""

    async def encounter(self, encounter: Encounter) -> None:
        """What happens when neighbours meet. It must change nobody but them."""
        raise NotImplementedError

    def measure(self, snapshot: Snapshot) -> Mapping[str, float | None]:
        """Numbers to follow over the rounds. Those of the last round are the episode's metrics."""
        played = sum(snapshot.actions.values())
        measures = {action: count / played for action, count in snapshot.actions.items() if played}
        if snapshot.actions and snapshot.round:
            measures["payoff"] = float(snapshot.payoffs.mean()) / snapshot.round / snapshot.group_size
        if not snapshot.actions or (snapshot.opinions != 0.5).any():
            measures["opinion"] = float(snapshot.opinions.mean())
        known = snapshot.trust[~np.isnan(snapshot.trust)].tolist()
        return measures | {"trust": statistics.fmean(known) if known else None}

    def game_for(self, episode: Episode[P]) -> Payoffs | PayoffFunctions:
        """The game of one topic, or of one arm."""
        return self.game

    def checked_against(self, episode: Episode[P]) -> str | None:
        """The facts that speeches are checked against: if "", what the Meta-Agent knows; if None, none."""
        return episode.case.text

    def ignores(self, settings: P) -> Collection[str]:
        unused = _OF_MODELS if settings.rule != "model" else () if settings.beliefs else _OF_BELIEFS
        return (*unused, *(() if settings.network == "small-world" else ("rewire",)))

    def arm_profile(self, study: Study[P], settings: P) -> ArmProfile:
        evaluates = "evaluator" not in self.ignores(settings) and is_json(settings.evaluator, settings.reader)
        speeches = (
            Roster(settings, study.attached).size * settings.rounds if self._judged_on(self.game) else 0
        )
        return attrs.evolve(super().arm_profile(study, settings), json_evaluations=speeches * evaluates)

    def check(self, study: Study[P]) -> Iterable[str]:
        if not issubclass(self.Settings, PopulationSettings):
            raise InputError("A population's Settings must subclass beacof.PopulationSettings.")
        if not isinstance(self.dimensions, Mapping):
            raise InputError('`dimensions` must give names their questions: {"kind": "Is it friendly?"}.')
        if type(self).play is not Population.play:
            raise InputError("A population's calls belong to its encounters. Override `begin`, not `play`.")
        check_wording(self.meta_agent_prompts)
        check_checker(self.checker)
        self._checked_game(self.game, 2)
        models = []
        for settings in study.arms.values():
            (roster := Roster(settings, study.attached)).check()
            usual = roster.given and settings.committed == self.defaults.get("committed")
            if settings.committed and not roster.committed() and not usual:
                raise InputError(
                    f"committed={settings.committed:g} of {roster.size} agents is nobody. Raise one."
                )
            if roster.committed() == roster.size:
                raise InputError(f"All {roster.size} agents would be committed, so no opinion could change.")
            if settings.rule == "model":
                self._check_encounters(settings)
                models += [person["model"] for person in roster.given or () if person["model"]]
        return dict.fromkeys(models)

    def _check_encounters(self, settings: P) -> None:
        if type(self).encounter is Population.encounter or not inspect.iscoroutinefunction(self.encounter):
            raise InputError(f"The scenario {self.name} needs `async def encounter(self, encounter)`.")
        check_evaluator(settings.evaluator, self.defaults.get("evaluator"))

    def _checked_game(self, game: Any, size: int) -> tuple[dict[str, dict[str, float]], Outcomes]:
        outcomes: Outcomes = []
        try:
            if isinstance(game, Mapping) and any(map(callable, game.values())):
                outcomes = tabulated(game, size)
            else:
                check_payoffs(game)
        except ValueError as error:
            raise InputError(f"In {self.name}, {error}.") from None
        if game and (
            taken := {*game} & {PAYOFF, "trust", "opinion", *self.dimensions} or {PAYOFF} & {*self.dimensions}
        ):
            raise InputError(
                f"An action is also a measure and a dimension, as `payoff` is. Rename '{min(taken)}'."
            )
        return {
            own: {theirs: float(game[own][theirs]) for theirs in game if not outcomes} for own in game
        }, outcomes

    async def play(self, episode: Episode[P]) -> Mapping[str, Any]:
        settings = episode.settings
        roster = Roster(settings, episode.runtime.attached)
        assert episode.runtime.agents_at_once
        async with episode.runtime.agents_at_once.taken(roster.size):
            people, network = roster.people(episode), roster.network(episode)
            if network.ties and (alone := roster.size - len(network.ties.sociable)):
                episode.note(f"{alone:,} of the agents have no neighbour, and meet nobody")
            self.begin(people, episode)
            start = self._start(episode, people, network)
            snapshots = Snapshots(episode, start, people, self.measure)
            try:
                snapshots.close(0)
                if settings.rule == "model":
                    await meet(self.encounter, self._society(episode, people, start), network, snapshots)
                else:
                    await follow(RULES[settings.rule], episode, people, network, snapshots)
            finally:
                snapshots.flush()
        return snapshots.measures

    def _judged_on(self, game: Payoffs | PayoffFunctions) -> Mapping[str, str]:
        return self.dimensions or ({} if game else _USUAL_DIMENSIONS)

    def _start(self, episode: Episode[P], people: Sequence[Person], network: Network) -> Start:
        settings = episode.settings
        game, outcomes = self._checked_game(self.game_for(episode), settings.group_size)
        for person in people:
            person.opinion = checked_opinion(person)
        if len({person.name for person in people}) < len(people):
            raise InputError("`begin` gave two people the same name. Each needs its own.")
        return Start(
            names=[person.name for person in people],
            personas=[person.persona for person in people],
            models=[person.model for person in people] if settings.rule == "model" else [],
            committed=[place for place, person in enumerate(people) if person.committed],
            ties=network.pairs(),
            sides=self.sides,
            dimensions=(*self._judged_on(game), *([PAYOFF] if game else ()), *game),
            prior_mean=settings.prior_mean,
            prior_precision=settings.prior_precision,
            forgetting=settings.forgetting,
            caution=settings.caution,
            game=game,
            outcomes=outcomes,
        )

    def _society(self, episode: Episode[P], people: Sequence[Person], start: Start) -> Society:
        runtime = episode.runtime
        assert runtime.parts
        return Society(
            episode=episode,
            people=people,
            start=start,
            beliefs=Beliefs.prior(start),
            # The trial probe belongs to no encounter.
            evaluator=Evaluator(
                episode.settings.evaluator, runtime.losses, functools.partial(runtime.parts.asker, 0)
            ),
            dimensions=self._judged_on(start.game),
            meta_agent_prompts=self.meta_agent_prompts,
            checked_against=self.checked_against(episode),
            listeners_check=self.checker == "listeners",
            shows_beliefs=self.shows_beliefs,
        )

    def score(self, record: Record, gold: Any) -> Mapping[str, float | None]:
        return record.outcome

    def summarise(self, study: Study[P]) -> Mapping[str, Any]:
        """By default each measure over the rounds."""
        return over_the_rounds(study, self.ranges)
