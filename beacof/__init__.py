"""Simulate groups of language-model agents that hold beliefs about one another.

The names below are the public API. Modules that start with an underscore are free to change.
"""

from beacof._agents.agent import Agent
from beacof._analysis.compare import compare_runs as compare
from beacof._calls.fields import Field
from beacof._calls.sentences import sentences
from beacof._data.fetch import DataSet
from beacof._data.loader import read_rows, stream_columns
from beacof._data.questions.item import Item
from beacof._data.questions.reader import read_items
from beacof._data.row import Row
from beacof._debate.debate import Debate
from beacof._debate.discussion import Discussion
from beacof._debate.settings import DebateSettings
from beacof._errors import BeacofError, InputError, ModelError
from beacof._events.evaluation import Evaluation
from beacof._evidence.quotations import is_quoted_from
from beacof._models.interface import Cue, Reply, Request
from beacof._population.encounter import Encounter
from beacof._population.people import Person
from beacof._population.population import Population
from beacof._population.settings import PopulationSettings
from beacof._population.snapshots import Snapshot
from beacof._review.review import Review
from beacof._run.api import aplay, arun, play, rescore, resume, run
from beacof._run.monitor import Monitor, Verdict
from beacof._run.panel import Decision, Panel
from beacof._run.results import Extras, Results, load
from beacof._scenario.case import Case
from beacof._scenario.episode import Episode
from beacof._scenario.findings import HeatMap, LineChart, Table
from beacof._scenario.records import Record, Turn
from beacof._scenario.scenario import Scenario
from beacof._scenario.study import Study
from beacof._stats.comparison import Comparison
from beacof._stats.intervals import Estimate
from beacof._theory.belief import Belief
from beacof._theory.game import StageGame, Strategy
from beacof._theory.policies import Situation
from beacof._theory.reputation import Reputation
from beacof._version import VERSION

__version__ = VERSION
__all__ = [
    "Agent",
    "BeacofError",
    "Belief",
    "Case",
    "Comparison",
    "Cue",
    "DataSet",
    "Debate",
    "DebateSettings",
    "Decision",
    "Discussion",
    "Encounter",
    "Episode",
    "Estimate",
    "Evaluation",
    "Extras",
    "Field",
    "HeatMap",
    "InputError",
    "Item",
    "LineChart",
    "ModelError",
    "Monitor",
    "Panel",
    "Person",
    "Population",
    "PopulationSettings",
    "Record",
    "Reply",
    "Reputation",
    "Request",
    "Results",
    "Review",
    "Row",
    "Scenario",
    "Situation",
    "Snapshot",
    "StageGame",
    "Strategy",
    "Study",
    "Table",
    "Turn",
    "Verdict",
    "aplay",
    "arun",
    "compare",
    "is_quoted_from",
    "load",
    "play",
    "read_items",
    "read_rows",
    "rescore",
    "resume",
    "run",
    "sentences",
    "stream_columns",
]
