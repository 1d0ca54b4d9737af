"""A run's models, made and checked when they are first named."""

import difflib
import itertools
from collections.abc import Callable, Sequence

import attrs

from beacof._data.answers import Answers
from beacof._errors import InputError
from beacof._models.room import Room
from beacof._models.routes import SERVED, Model, is_served, make_model
from beacof._models.spec import address_problem
from beacof._models.synthetic import Synthetic
from beacof._plan.functions import Functions
from beacof._plan.plan import Plan


@attrs.frozen
class Models:
    _plan: Plan
    _functions: Functions
    _status: Callable[[str], None]
    _answers: Answers | None
    _rehearsal: bool = False
    """Whether a stand-in answers for every model."""
    _offline: bool = False
    """Whether none will be called, so that none needs a route or a key."""
    _made: dict[str, Model] = attrs.field(factory=dict, init=False)

    def get(self, name: str) -> Model:
        return self._made.get(name) or self._made.setdefault(name, self._make(name))

    def names(self) -> list[str]:
        return list(self._made)

    def _make(self, name: str) -> Model:
        spec, own = self._plan.spec(name), self._functions.get("model", name)
        meant = f"local/{self._plan.local}" if own == "local" and not callable(own) else own
        first_limit = self._plan.first_limits.get(name, spec.max_tokens)
        if self._offline:
            routes = [("offline", Synthetic("synthetic"))]
            room = Room(spec, first_limit, False)
            return Model(str(name), "external", spec, spec.price, routes, room, is_served(meant))
        capped = self._plan.operation.max_cost is not None
        given = self._plan.settings["temperature"] if self._plan.sets_temperature else ()
        model = make_model(
            meant, spec, self._status, self._rehearsal, self._answers, first_limit, capped, given
        )
        model = attrs.evolve(model, name=str(name))
        if capped and model.price is None:
            raise InputError(
                f"--max-cost needs the price of {name}, which is not known. In --config, under "
                f'[models."{name}"], give price = {{input = X, output = Y}} per million tokens; '
                "a run that has started without one can only be capped with --max-calls."
            )
        return model

    def check(self, used: Sequence[str]) -> None:
        """Refuse a server address that is malformed, or that no model of this run would use."""
        shared = self._plan.operation.api_base
        for address in itertools.chain(shared, *(spec.api_base for spec in self._plan.models.values())):
            if problem := address_problem(address):
                raise InputError(f"--api-base {problem}.")
        if shared and not any(name.startswith(SERVED) for name in used):
            raise InputError(
                "--api-base needs a model named openai/NAME, hosted_vllm/NAME or ollama_chat/NAME."
            )
        for name in used:
            self._mention_near_table(name)

    def _mention_near_table(self, name: str) -> None:
        """A configuration may describe models that a run leaves out, so a misspelt one cannot be refused."""
        spare = self._plan.models.keys() - self._plan.model_names()
        tables = {table.lower(): table for table in sorted(spare)}
        if name not in self._plan.models:
            for near in difflib.get_close_matches(name.lower(), tables, n=1, cutoff=0.8):
                self._status(f'{name} has no table of its own; [models."{tables[near]}"] does not apply.')
