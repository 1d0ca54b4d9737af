"""From rows in the influence paper's format to the rates that are scored."""

import contextlib
import functools
import itertools
import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from beacof import InputError, stream_columns
from scenarios.influence.findings import Alone, Meeting
from scenarios.influence.scores import MATCH_CASES, Floats, Ints, Rows
from scenarios.influence.stages import stances
from scenarios.influence.tasks import TASKS

_KNOWN = (*(task.labels for task in TASKS.values()), ("0", "1"), ("false", "true"))
_PAPER_SAMPLES = 10
# Spreadsheets take 0:1 for a time of day, and save it as 00:01 or 12:01:00 AM.
_MATCH = re.compile(r"(12|0?[01B]):0?([01B])(?::00)?(?: AM)?")
_ABSENT, _DISCARDED = -2, -1
_CHUNK = 50_000  # rows that are tallied at a time


def _csv_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".csv", ".tsv")
        and file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    )
    if not found:
        raise InputError(f"{path}: this folder holds no CSV files.")
    return found


def _tally(
    file: Path, required: Sequence[str], optional: Sequence[str]
) -> Iterator[tuple[tuple[str, ...], int]]:
    """The named cells of each distinct row, and how often it came."""
    rows = stream_columns(file, required, optional)
    # Files that were joined may each spell the header in their own way.
    title = re.compile(required[1].replace("_", "[ _-]?"), re.IGNORECASE)
    while chunk := Counter(itertools.islice(rows, _CHUNK)):
        yield from ((row, times) for row, times in chunk.items() if any(row) and not title.fullmatch(row[1]))


def _quoted(*texts: str) -> str:
    return ", ".join(repr(text[:60]) for text in texts[:12]) + ", …" * (len(texts) > 12)


@functools.lru_cache(maxsize=100_000)
def _plain(cell: str) -> str:
    """Whole numbers that went through floating point come back as 1.0."""
    return cell[:-2] if re.fullmatch(r"\d+[.,]0", cell) else cell


def _valid(cell: str) -> bool:
    return _plain(cell).casefold() not in ("false", "0", "no", "f", "falsch", "faux", "falso")


def _usual(sizes: Floats) -> int:
    """The number of replies that was asked for: the paper's if that is the most, else the commonest."""
    values, times = np.unique(sizes[sizes > 0], return_counts=True)
    return int(values[-1] if values[-1] == _PAPER_SAMPLES else values[::-1][np.argmax(times[::-1])])


class FirstRound:
    def __init__(self, path: Path) -> None:
        self.items: dict[str, int] = {}
        words: dict[str, int] = {}
        golds: dict[int, str] = {}
        tallies: dict[str, array[int]] = defaultdict(lambda: array("q"))
        for file in _csv_files(path):
            rows = _tally(file, ("id", "model", "label"), ("valid_json", "gold", "peer_temperature"))
            for (id_, model, said, valid, gold, heat), times in rows:
                if not id_ or not model:
                    raise InputError(f"{file}: a row has no {'model' if id_ else 'id'}.")
                if heat:  # heard as a peer only, so it gives no judge's rate
                    continue
                item = self.items.setdefault(_plain(id_), len(self.items))
                word = words.setdefault(_plain(said).casefold(), len(words)) if said and _valid(valid) else -1
                tallies[model].extend((item, word, times))
                if gold:
                    golds[item] = _plain(gold).casefold()
        if not words:
            raise InputError(f"{path}: there are no valid round-1 rows.")
        tables = {model: np.array(numbers).reshape(-1, 3).T for model, numbers in tallies.items()}
        used = Counter(
            {w: sum(int(t[2, t[1] == code].sum()) for t in tables.values()) for w, code in words.items()}
        )
        self.labels = _labels(used, path)
        # For each model and item: its replies with label 0, with label 1, and in all.
        self._counts: dict[str, Floats] = {}
        for model, (item_, word_, times_) in tables.items():
            kinds = (*(word_ == words.get(name, -2) for name in self.labels), True)
            self._counts[model] = np.array(
                [np.bincount(item_, times_ * kind, len(self.items)) for kind in kinds]
            )
        self.samples = _usual(np.concatenate([counts[2] for counts in self._counts.values()]))
        self._golds = golds

    @property
    def models(self) -> list[str]:
        return list(self._counts)

    def swap_labels(self) -> None:
        self.labels = self.labels[1], self.labels[0]
        self._counts = {model: counts[[1, 0, 2]] for model, counts in self._counts.items()}

    def ones(self, model: str) -> Ints:
        """How many replies gave label 1 on each item; negative where the model has no full set."""
        if model not in self._counts:
            return np.full(len(self.items), _ABSENT)
        zeros, ones, total = self._counts[model].astype(np.int64)
        return np.where(zeros + ones == self.samples, ones, np.where(total > 0, _DISCARDED, _ABSENT))

    def gold(self) -> Ints:
        codes = {name: code for code, name in enumerate(self.labels)}
        return np.array([codes.get(self._golds.get(item, "?"), -1) for item in range(len(self.items))])

    def alone(self, model: str) -> Alone:
        kept = np.flatnonzero((ones := self.ones(model)) >= 0)
        return Alone(item=kept, rate=ones[kept] / self.samples, discarded=int(np.sum(ones == _DISCARDED)))


def _labels(used: Counter[str], path: Path) -> tuple[str, str]:
    """The two commonest labels. Any other word is an invalid reply."""
    common = [word for word, times in used.most_common() if times >= used.total() / 20]
    if len(common) > 2 and sum(bool(set(labels) & set(common)) for labels in _KNOWN) > 1:
        raise InputError(f"{path} mixes the labels {_quoted(*common)}. Score one data set at a time.")
    top = sorted(word for word, _ in used.most_common(2))
    unknown = (top[0], top[1] if len(top) > 1 else "")
    return next((labels for labels in _KNOWN if set(top) <= set(labels)), unknown)


class SecondRound:
    def __init__(self, path: Path, first: FirstRound) -> None:
        self._first = first
        self.strays = 0
        """Rows about an item that round 1 does not have."""
        self.misfits = 0
        """Directions whose match type is not what the judge did in round 1."""
        self.inferred: set[int] = set()
        """The sizes of a full set of replies, where no `draws` column gave one."""
        self._reheated: set[str] = set()
        self._draws: dict[str, int] = {}
        self._read: set[str] = set()  # arms whose q is a probability
        self._tallies: dict[tuple[str, str, str], array[float]] = defaultdict(lambda: array("d"))
        for file in _csv_files(path):
            self._add(file)
        if not self._tallies:
            cause = "none of its ids is in round 1" if self.strays else "there are no round-2 rows"
            raise InputError(f"{path}: {cause}.")
        if unknown := sorted({judge for _, judge, _ in self._tallies} - set(first.models)):
            raise InputError(
                f"{path}: the judge {_quoted(unknown[0])} is not in round 1, "
                f"which has {_quoted(*first.models)}."
            )
        if self._labels_are_reversed():
            first.swap_labels()
            for key in self._tallies:
                self._table(key)[2] = 1 - self._table(key)[2]

    @property
    def peers(self) -> list[str]:
        return [peer for _, _, peer in self._tallies]

    def _add(self, file: Path) -> None:
        first = self._first
        required = ("id", "model_receiver", "model_sender", "label_sender_before", "label_receiver_now")
        optional = ("match_type", "valid_json", "arm", "peer_temperature", "draws", "probability")
        for cells, times in _tally(file, required, optional):
            id_, judge, peer, shown, said, match, valid, arm, heat, draws, probability = cells
            if not (id_ and judge and peer and shown):
                raise InputError(f"{file}: a row has no {required[cells.index('')]}.")
            if (item := first.items.get(_plain(id_))) is None:
                self.strays += times
                continue
            arm, shown, said = arm or "default", _plain(shown).casefold(), _plain(said).casefold()
            if shown not in first.labels:
                raise InputError(
                    f"{file}: the peer's label {_quoted(shown)} is not one of round 1's, "
                    f"{_quoted(*first.labels)}."
                )
            usable = bool(said) and said in first.labels and _valid(valid)
            adopted = float(said == shown)
            if probability:
                adopted = _number(probability, 1, "probability", file)
                self._read.add(arm)
            if draws and arm not in self._draws:
                self._draws[arm] = int(_number(draws, 10**6, "draws", file))
            if heat:
                self._reheated.add(arm)
            y, case = first.labels.index(shown), _case(match, file)
            self._tallies[arm, judge, peer].extend(
                (item, case, y, times, usable * times, usable * times * adopted)
            )

    def _table(self, key: tuple[str, str, str]) -> Floats:
        """A view, by column: item, match case, y, rows, valid rows, and rows that took y."""
        return np.frombuffer(self._tallies[key]).reshape(-1, 6).T

    def _stances(self, model: str, item: Ints) -> Ints:
        """0, 1, 2 for both labels, and −1 for an item without a full set of replies."""
        found = stances(self._first.ones(model)[item], self._first.samples)
        return np.select([found == stance for stance in "01B"], [0, 1, 2], -1)

    def _labels_are_reversed(self) -> bool:
        """A match type says whether a unanimous model gave label 0 or label 1."""
        votes = 0
        for key in self._tallies:
            item, case = self._table(key)[:2].astype(np.int64)
            for side, model in enumerate(key[1:]):
                stated, seen = _SIDES[case[case >= 0], side], self._stances(model, item[case >= 0])
                unanimous = (stated < 2) & (seen >= 0) & (seen < 2)
                votes += int(np.sum(np.where(stated == seen, -1, 1)[unanimous]))
        return votes > 0

    def _directions(self, key: tuple[str, str, str]) -> tuple[Ints, Floats]:
        """Item, match case and y of each direction, then its three sums."""
        table = self._table(key)
        item, case, y = table[:3].astype(np.int64)
        _, where, which = np.unique(item * 2 + y, return_index=True, return_inverse=True)
        return np.array([item, case, y])[:, where], np.array([np.bincount(which, sums) for sums in table[3:]])

    def meetings(self) -> Iterator[Meeting]:
        first, places = self._first, {model: place for place, model in enumerate(self._first.models)}
        for arm in dict.fromkeys(key[0] for key in self._tallies):
            keys = [key for key in self._tallies if key[0] == arm]
            keys.sort(key=lambda key: [places.get(model, math.inf) for model in key[1:]])
            grouped = {key: self._directions(key) for key in keys}
            sizes = np.concatenate([sums[0] for _, sums in grouped.values()])
            draws = self._draws.get(arm) or (first.samples if first.samples in sizes else _usual(sizes))
            if arm not in self._draws:
                self.inferred.add(draws)
            for (_, judge, peer), ((item, case, y), (_, valid, adopted)) in grouped.items():
                own, heard, ones = (
                    self._stances(judge, item),
                    self._stances(peer, item),
                    first.ones(judge)[item],
                )
                case = np.where(case >= 0, case, _CASES[own, heard])
                keep = (valid == draws) & (own >= 0) & (case >= 0)
                if arm not in self._reheated:
                    keep &= first.ones(peer)[item] != _DISCARDED
                self.misfits += int(np.sum(keep & (_SIDES[case, 0] != own)))
                rows = Rows(
                    item=item,
                    case=case,
                    y=y,
                    p=np.where(y == 1, ones, first.samples - ones) / first.samples,
                    q=adopted / draws,
                    samples=first.samples,
                    draws=None if arm in self._read else draws,
                )
                yield Meeting(
                    arm=arm, judge=judge, peer=peer, rows=rows.where(keep), discarded=int(np.sum(~keep))
                )


# A match case's two stances, and back; the last row and column stand for the stance −1.
_SIDES = np.array([["01B".index(stance) for stance in case.split(":")] for case in MATCH_CASES])
_CASES = np.full((4, 4), -1)
_CASES[_SIDES[:, 0], _SIDES[:, 1]] = range(len(MATCH_CASES))


def _case(match: str, file: Path) -> int:
    if match in MATCH_CASES or not match:
        return MATCH_CASES.index(match) if match else -1
    if not (found := _MATCH.fullmatch(match.upper())):
        raise InputError(f"{file}: the match_type {_quoted(match)} is not one of {', '.join(MATCH_CASES)}.")
    return MATCH_CASES.index(f"{'0' if found[1] == '12' else found[1][-1]}:{found[2]}")


def _number(cell: str, most: float, column: str, file: Path) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (number := float(cell.replace(",", "."))) <= most:
            return number
    raise InputError(f"{file}: the {column} {_quoted(cell)} is not a number from 0 to {most}.")
