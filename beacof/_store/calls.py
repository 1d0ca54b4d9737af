"""The stored calls: those that were paid for, and the copies of replies that were shared or reused."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import attrs
import orjson

from beacof._calls.keys import RESULT, CallKey, EpisodeKey, part_prefix
from beacof._calls.recorder import Replies, StoredCall
from beacof._calls.sharing import Group
from beacof._calls.usage import Usage
from beacof._json import from_json
from beacof._models.interface import Reply

EPISODE = "position = ? AND arm = ? AND repeat = ?"
_AT_ONCE = 64  # SQLite may allow a statement as few as 999 values
_PAGE = 1000
_KEY = "seat, step, sample, fingerprint"
_SHOWN = ("seat", "step", "sample", "model", "prompt_tokens", "completion_tokens", "cached_tokens", "cost")


def _of_both(columns: str, where: str) -> str:
    """`?1` and so on let one list of values serve both tables."""
    paid, copied = (f"SELECT {columns} FROM {table} WHERE {where}" for table in ("calls", "copies"))
    return f"{paid} UNION ALL {copied}"


_OWN = "position = ?1 AND arm = ?2 AND repeat = ?3"
_REPLIES = _of_both(f"{_KEY}, reply, cost", _OWN)
_KNOWN = _of_both(f"{_KEY}, model, arm, reply", f"position = ?1 AND repeat = ?2 AND sample != '{RESULT}'")
# A part's steps begin with its prefix, which ends on a space, and "!" sorts next.
_PART = "position = ?1 AND repeat = ?2 AND step > ?3 AND step < rtrim(?3) || '!'"
_REPLIES_OF_PART = _of_both(f"{_KEY}, reply, cost", f"{_PART} AND +arm = ?4")
_KNOWN_IN_PART = _of_both(f"{_KEY}, model, arm, reply", f"{_PART} AND sample != '{RESULT}'")


@attrs.frozen
class Calls:
    _run: Callable[..., list[Any]]

    def add(self, calls: Sequence[StoredCall]) -> None:
        rows: dict[str, list[tuple[Any, ...]]] = {}
        for episode, key, model, used, reply, request, source in calls:
            tokens = used.prompt_tokens, used.completion_tokens, used.cached_tokens
            row = (*episode, *key, model, *tokens, used.cost, reply, request)
            rows.setdefault("copies" if source else "calls", []).append((*row, source) if source else row)
        for table, own in rows.items():
            for start in range(0, len(own), _AT_ONCE):
                some, blanks = own[start : start + _AT_ONCE], f"({', '.join('?' * len(own[0]))})"
                values = [value for row in some for value in row]
                self._run(f"INSERT INTO {table} VALUES {', '.join([blanks] * len(some))}", *values)

    def index_parts(self) -> None:
        """Only runs whose episodes have parts pay for this index."""
        for table in ("calls", "copies"):
            self._run(f"CREATE INDEX IF NOT EXISTS {table}_by_step ON {table} (position, repeat, step)")

    def replies(self, key: EpisodeKey, part: int | None = None) -> Replies:
        if part is None:
            rows = self._run(_REPLIES, *key)
        else:
            rows = self._run(_REPLIES_OF_PART, key.position, key.repeat, part_prefix(part), key.arm)
        return {CallKey(*call): (from_json(reply, Reply), cost) for *call, reply, cost in rows}

    def copies_of(self, episode: EpisodeKey) -> list[StoredCall]:
        """All that it holds, results of tools too, for another run to keep."""
        columns = f"{_KEY}, model, prompt_tokens, completion_tokens, cached_tokens, cost, reply, request"
        return [
            StoredCall(
                episode,
                CallKey(*key),
                model,
                Usage(
                    calls=1, prompt_tokens=read, completion_tokens=written, cached_tokens=cached, cost=cost
                ),
                reply,
                request,
            )
            for *key, model, read, written, cached, cost, reply, request in self._run(
                _of_both(columns, _OWN), *episode
            )
        ]

    def of_group(self, group: Group) -> list[tuple[CallKey, str, str, Reply]]:
        """Each distinct reply in any arm, after its model and an arm that has it."""
        position, repeat, *part = group
        rows = self._run(_KNOWN_IN_PART if part else _KNOWN, position, repeat, *map(part_prefix, part))
        distinct = {CallKey(*row[:4]): row[4:] for row in reversed(rows)}
        return [(key, model, arm, from_json(reply, Reply)) for key, (model, arm, reply) in distinct.items()]

    def supersede(self, episode: EpisodeKey, keys: Sequence[CallKey]) -> None:
        self._run(f"DELETE FROM superseded WHERE {EPISODE}", *episode)
        for key in keys:
            self._run("INSERT INTO superseded VALUES (?, ?, ?, ?, ?, ?, ?)", *episode, *key)

    def told(self, episode: EpisodeKey, superseded: bool = False) -> Iterator[dict[str, Any]]:
        """The calls behind an episode: its own as they were answered, and then the copies."""
        stale = set(self._run(f"SELECT {_KEY} FROM superseded WHERE {EPISODE}", *episode))
        for table, source in (("calls", "NULL"), ("copies", "source")):
            columns = f"{', '.join(_SHOWN)}, fingerprint, {source}, request, reply, rowid"
            where, last = f"{EPISODE} AND sample != ? AND rowid > ? ORDER BY rowid LIMIT {_PAGE}", -1
            while rows := self._run(f"SELECT {columns} FROM {table} WHERE {where}", *episode, RESULT, last):
                for *shown, mark, origin, request, reply, _ in rows:
                    if superseded or (*shown[:3], mark) not in stale:
                        exchange = {
                            "request": request and orjson.loads(request),
                            "reply": orjson.loads(reply),
                        }
                        yield dict(zip(_SHOWN, shown, strict=True)) | {"source": origin} | exchange
                last = rows[-1][-1]

    def episodes(self) -> list[EpisodeKey]:
        """Those that have any, finished or not."""
        sql = _of_both("position, arm, repeat", "1").replace("UNION ALL", "UNION")
        return [EpisodeKey(*row) for row in self._run(f"{sql} ORDER BY position, repeat, arm")]

    def paid(self) -> Usage:
        return self._total("calls")

    def cache_saving(self) -> float:
        """What the calls would have cost more without their providers' caches."""
        sql = "SELECT total(json_extract(reply, '$.cache_saving')) FROM calls WHERE cost > 0"
        return float(round(self._run(sql)[0][0], 12))

    def saved(self) -> Usage:
        return self._total("copies")

    def _total(self, table: str) -> Usage:
        ((calls, prompt, completion, cached, cost, priced),) = self._run(
            "SELECT count(*), total(prompt_tokens), total(completion_tokens), total(cached_tokens), "
            f"total(cost), count(cost) FROM {table} WHERE sample != ?",
            RESULT,
        )
        return Usage(
            calls=calls,
            prompt_tokens=int(prompt),
            completion_tokens=int(completion),
            cached_tokens=int(cached),
            cost=round(cost, 12) if calls and priced == calls else None,
        )
