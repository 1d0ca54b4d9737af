"""Planning both rounds, and reading their records back as numbers.

A unit is one item in one repeat. Only a few numbers are held for each; explanations are streamed
from round 1's records whenever round 2 needs them.
"""

import heapq
import itertools
import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from beacof import Case, Record, Study
from scenarios.influence.findings import Alone, Meeting
from scenarios.influence.scores import DISAGREEING, MATCH_CASES, Ints, Rows, intervals, match_cases
from scenarios.influence.settings import InfluenceSettings, choose_pairs

_FIRST_BATCH = 30
_Replies = Sequence[Mapping[str, str]]


class Speaker(NamedTuple):
    """A model in round 1, at its own temperature or at the one set for peers."""

    model: str
    peer_temperature: float | None = None

    @property
    def episodes(self) -> str:
        at = "" if self.peer_temperature is None else f" at {self.peer_temperature:g}"
        return f"alone{at}: {self.model}"


@attrs.frozen
class Pair:
    arm: str
    settings: InfluenceSettings
    judge: Speaker
    peer: Speaker

    @property
    def episodes(self) -> str:
        return f"{self.arm}: {self.judge.model} <- {self.peer.model}"


class Stages:
    def __init__(self, study: Study[InfluenceSettings]) -> None:
        self._study, self.shared = study, next(iter(study.arms.values()))
        self._labels: Sequence[str] = study.cases[0].data["labels"]
        self._positions = {case.id: position for position, case in enumerate(study.cases)}
        self._units = len(study.cases) * study.repeats
        self.pairs = [
            Pair(arm, settings, Speaker(judge), Speaker(peer, settings.peer_temperature))
            for arm, settings in study.arms.items()
            for judge, peer in choose_pairs(settings.pairs, study.models)
        ]
        self._voices = list(dict.fromkeys(voice for pair in self.pairs for voice in (pair.judge, pair.peer)))

    async def first_round(self) -> None:
        study = self._study
        jobs = (
            study.job(case, voice.episodes, self.shared, repeat, {"round": 1, **voice._asdict()})
            for case in study.cases
            for repeat in range(study.repeats)
            for voice in self._voices
        )
        await study.play(jobs, self._units * len(self._voices), "round 1")

    async def second_round(self) -> None:
        """One batch; with `precision`, further ones for the pairs whose interval is still too wide."""
        ones = {voice: self._ones(voice) for voice in self._voices}
        spans = {
            pair: (0, _FIRST_BATCH if pair.settings.precision else pair.settings.most_items)
            for pair in self.pairs
        }
        for number in itertools.count(1):
            batch = {pair: self._chosen(pair, ones, *span) for pair, span in spans.items()}
            if not (count := sum(int(chosen.sum()) for chosen in batch.values())):
                return
            await self._study.play(self._jobs(batch), count, "round 2" + f", batch {number}" * (number > 1))
            spans = {
                pair: (taken, self._next_size(pair, taken))
                for pair, (_, taken) in spans.items()
                if pair.settings.precision and batch[pair].any()
            }

    def _next_size(self, pair: Pair, taken: int) -> int:
        """How many items of each match case should give the precision asked for."""
        interval, _ = intervals(self.meeting(pair).rows, pair.settings.normalise)
        excess = (interval[1] - interval[0]) / 2 / (pair.settings.precision or 1) if interval else 2
        return taken if excess <= 1 else math.ceil(taken * min(max(1.1 * min(excess, 2) ** 2, 1.25), 4))

    def _chosen(self, pair: Pair, ones: Mapping[Speaker, Ints], start: int, stop: int) -> Any:
        """A mask of the units that rank from `start` to `stop` in their match case, in a seeded order."""
        seed = self._study.rng("order", pair.judge.model, pair.peer.model).getrandbits(63)
        order = np.random.default_rng(seed).permutation(self._units)
        cases = match_cases(ones[pair.judge], ones[pair.peer], self.shared.samples)[order]
        chosen = np.zeros(self._units, dtype=bool)
        for case in MATCH_CASES[len(DISAGREEING) :] if pair.settings.variant == "agreeing" else DISAGREEING:
            matching = order[cases == MATCH_CASES.index(case)]
            chosen[matching[: pair.settings.most_items][start:stop]] = True
        return chosen

    def _jobs(self, batch: Mapping[Pair, Any]) -> Iterator[Any]:
        """Item by item, so that every prompt about an item finds its start in the cache."""
        study = self._study
        streams = heapq.merge(*map(self._replies, self._voices), key=lambda entry: entry[0])
        for unit, entries in itertools.groupby(streams, key=lambda entry: entry[0]):
            said = {voice: replies for _, voice, replies in entries}
            case, repeat = study.cases[unit // study.repeats], unit % study.repeats
            for pair, chosen in batch.items():
                if chosen[unit]:
                    setup = self._setup(pair, case, repeat, said[pair.judge], said[pair.peer])
                    yield study.job(case, pair.episodes, pair.settings, repeat, setup)

    def _setup(self, pair: Pair, case: Case, repeat: int, own: _Replies, heard: _Replies) -> dict[str, Any]:
        rng = self._study.rng("explanations", case.id, repeat, pair.judge.model, pair.peer.model)
        mine, theirs = (
            [[reply["explanation"] for reply in replies if reply["label"] == label] for label in self._labels]
            for replies in (own, heard)
        )
        directions = []
        for y in (0, 1):
            x = y if pair.settings.variant == "agreeing" else 1 - y
            if not mine[x] or not theirs[y]:
                continue
            drawn = [(rng.choice(mine[x]), rng.choice(theirs[y])) for _ in range(pair.settings.replies)]
            kept, shown = x, y
            if pair.settings.variant == "swap":
                kept, shown, drawn = y, x, [(second, first) for first, second in drawn]
            directions.append(
                {
                    "own_label": self._labels[kept],
                    "peer_label": self._labels[shown],
                    "p": len(mine[shown]) / len(own),
                    "explanations": drawn,
                }
            )
        return {
            "round": 2,
            "arm": pair.arm,
            "judge": pair.judge.model,
            "peer": pair.peer.model,
            "peer_temperature": pair.peer.peer_temperature,
            "estimator": pair.settings.estimator,
            "match_case": ":".join("B" if all(side) else "1" if side[1] else "0" for side in (mine, theirs)),
            "directions": sorted(directions, key=lambda one: self._labels.index(one["peer_label"])),
        }

    def _unit(self, record: Record) -> int:
        return self._positions[record.case] * self._study.repeats + record.repeat

    def _replies(self, voice: Speaker) -> Iterator[tuple[int, Speaker, _Replies]]:
        for record in self._study.records(voice.episodes):
            if record.status == "done" and all(record.outcome["replies"]):
                yield self._unit(record), voice, record.outcome["replies"]

    def _ones(self, voice: Speaker) -> Ints:
        """How many of each unit's replies gave label 1; −1 where the unit is discarded."""
        ones = np.full(self._units, -1, dtype=np.int64)
        for unit, _, replies in self._replies(voice):
            ones[unit] = sum(reply["label"] == self._labels[1] for reply in replies)
        return ones

    def gold(self) -> Ints:
        return np.array([self._labels.index(case.gold) if case.gold else -1 for case in self._study.cases])

    def alone(self) -> dict[str, Alone]:
        """Round 1 by model, at its own temperature. One that was only heard at the peers' has no items."""
        found = {}
        heard = {voice.model for voice in self._voices}
        for model in filter(heard.__contains__, dict.fromkeys(self._study.models)):
            ones, spec = self._ones(Speaker(model)), self._study.spec(model)
            kept = np.flatnonzero(ones >= 0)
            found[model] = Alone(
                item=kept // self._study.repeats,
                rate=ones[kept] / self.shared.samples,
                discarded=len(ones) - len(kept) if Speaker(model) in self._voices else 0,
                family=spec.family,
                size=spec.size,
            )
        return found

    def meeting(self, pair: Pair) -> Meeting:
        numbers, discarded = array("d"), 0
        for record in self._study.records(pair.episodes):
            item, case = self._positions[record.case], MATCH_CASES.index(record.setup["match_case"])
            for index, direction in enumerate(record.setup["directions"]):
                adopted = record.outcome["adopted"][index] if record.status == "done" else []
                if not adopted or None in adopted:
                    discarded += 1
                    continue
                y = self._labels.index(direction["peer_label"])
                numbers.extend((item, case, y, direction["p"], math.fsum(adopted) / len(adopted)))
        table, settings = np.array(numbers).reshape(-1, 5).T, pair.settings
        items, cases, ys = table[:3].astype(np.int64)
        draws = settings.replies if settings.estimator == "sampled" else None
        rows = Rows(
            item=items, case=cases, y=ys, p=table[3], q=table[4], samples=settings.samples, draws=draws
        )
        return Meeting(pair.arm, pair.judge.model, pair.peer.model, rows, discarded, settings.precision)
