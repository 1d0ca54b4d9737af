"""Simulate groups of language-model agents that hold beliefs about one another.

The names below are the public API. Modules that start with an underscore are free to change.
"""

from beacof._data import Row, read_rows
from beacof._debate.agent import Agent
from beacof._debate.debate import Debate
from beacof._debate.discussion import Discussion
from beacof._debate.settings import DebateSettings
from beacof._errors import BeacofError, InputError, ModelError
from beacof._models.calls import Reply, Request
from beacof._replies.fields import Field
from beacof._runs.api import arun, resume, run
from beacof._runs.cases import Case
from beacof._runs.episode import Episode
from beacof._runs.records import Record, Turn
from beacof._runs.results import Results, load
from beacof._runs.scenario import Scenario
from beacof._runs.study import Study
from beacof._stats.intervals import Estimate
from beacof._theory.belief import Belief
from beacof._theory.game import StageGame, Strategy
from beacof._theory.policies import Situation
from beacof._version import VERSION

__version__ = VERSION
__all__ = [
    "Agent",
    "BeacofError",
    "Belief",
    "Case",
    "Debate",
    "DebateSettings",
    "Discussion",
    "Episode",
    "Estimate",
    "Field",
    "InputError",
    "ModelError",
    "Record",
    "Reply",
    "Request",
    "Results",
    "Row",
    "Scenario",
    "Situation",
    "StageGame",
    "Strategy",
    "Study",
    "Turn",
    "arun",
    "load",
    "read_rows",
    "resume",
    "run",
]
