"""Telling whether a scenario has been edited since its run was last played."""

from typing import Any

from beacof._code import code_hash, values_hash
from beacof._plan.options import Prepared
from beacof._store.store import Store


class Edits:
    """A scenario may change its own lists and dictionaries as it plays, and that is no edit.

    So a run keeps, under `aliases`, the hash that it left behind beside the one that it began with.
    """

    def __init__(self, prepared: Prepared) -> None:
        self._prepared, self._functions = prepared, prepared.functions.shaping()
        self._roots: list[Any] = [prepared.scenario.authored, *(named.function for named in self._functions)]
        self._code, self._values = code_hash(self._roots), values_hash(self._roots)
        self._own_values = [named.values for named in self._functions]

    def since(self, store: Store) -> str | None:
        """What has changed, if anything has."""
        aliases = store.get("aliases", {})
        self._values = aliases.get(self._values, self._values)
        for named, values in zip(self._functions, self._own_values, strict=True):
            named.values = aliases.get(values, values)
        if store.get("code", self._code) != self._code or store.get("values", self._values) != self._values:
            return "The scenario's code has changed"
        if not store.holds(self._prepared.cases):
            return "Gold answers have changed"
        return None

    def adopt(self, store: Store) -> None:
        store.put(code=self._code, values=self._values)

    def note_own_changes(self, store: Store) -> None:
        """After playing."""
        left = {values_hash([named.function]): named.values for named in self._functions}
        left[values_hash(self._roots)] = self._values
        if aliases := {now: then for now, then in left.items() if now and now != then}:
            store.put(aliases=store.get("aliases", {}) | aliases)
