"""The replies that an episode can have without a call: other arms', and those of the runs in `--reuse`."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import attrs

from beacof._calls.keys import CallKey
from beacof._calls.sharing import Group, Known
from beacof._json import from_plain
from beacof._models.human import HUMAN
from beacof._models.recorded import PREFIX
from beacof._plan.plan import Plan
from beacof._scenario.case import Case
from beacof._store.store import FILE, Store


@attrs.frozen
class _Other:
    name: str
    store: Store
    plan: Plan


@attrs.frozen
class KnownReplies:
    _store: Store
    _plan: Plan
    _cases: Sequence[Case]
    _others: Sequence[_Other]
    _status: Callable[[str], None]
    _alike: dict[tuple[str, str], bool] = attrs.field(factory=dict, init=False)

    def known(self, group: Group) -> dict[CallKey, Known]:
        found = {}
        for other in self._others:
            if (position := other.store.position_of(self._cases[group[0]].id)) is not None:
                for key, model, _, reply in other.store.calls.of_group((position, *group[1:])):
                    if self._same(other, model):
                        found[key] = Known(reply, f"run {other.name}")
        return found | {
            key: Known(reply, f"arm {arm}") for key, _, arm, reply in self._store.calls.of_group(group)
        }

    def of_part(self, group: Group) -> dict[CallKey, Known]:
        """Nothing for a whole episode, which could have millions."""
        return self.known(group) if len(group) > 2 else {}

    def _same(self, other: _Other, model: str) -> bool:
        """A request does not hold all that shapes its reply. The rest is in the model's table."""
        if (other.name, model) not in self._alike:
            mine, theirs = (plan.identity(model) for plan in (self._plan, other.plan))
            self._alike[other.name, model] = (
                mine == theirs and not model.startswith(PREFIX) and model != HUMAN
            )
            if mine != theirs and model in self._plan.model_names():
                keys = ", ".join(key for key in mine if mine[key] != theirs[key])
                self._status(f"{other.name} is not reused for {model}, which differs there in {keys}.")
        return self._alike[other.name, model]


@contextlib.contextmanager
def sources(
    store: Store, plan: Plan, cases: Sequence[Case], status: Callable[[str], None]
) -> Iterator[KnownReplies]:
    with contextlib.ExitStack() as stack:
        others = []
        for folder in map(Path, plan.operation.reuse):
            if not (folder / FILE).is_file():
                status(f"{folder}, which this run reuses, is gone. What was taken from it is kept.")
                continue
            other = stack.enter_context(Store.open(folder))
            others.append(_Other(folder.name, other, from_plain(other.get("plan"), Plan)))
        yield KnownReplies(store, plan, cases, others, status)
