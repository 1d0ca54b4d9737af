"""Scoring rows in the influence paper's format."""

import contextlib
import functools
import itertools
import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from beacof import InputError, stream_columns
from scenarios.influence.findings import Alone, Meeting, findings
from scenarios.influence.scores import MATCH_CASES, Floats, Ints, Rows, match_cases, stances
from scenarios.influence.settings import Normalise
from scenarios.influence.tasks import TASKS

_KNOWN = (*(task.labels for task in TASKS.values()), ("0", "1"), ("false", "true"))
_PAPER_SAMPLES = 10
# Spreadsheets take 0:1 for a time of day, and save it as 00:01 or 12:01:00 AM.
_MATCH = re.compile(r"(12|0?[01B]):0?([01B])(?::00)?(?: AM)?")
_SIDES = np.array([case.split(":") for case in (*MATCH_CASES, ":")])  # the last is for no case, −1
_ABSENT, _DISCARDED = -2, -1
_CHUNK = 50_000  # rows that are tallied at a time


@attrs.frozen(eq=False)
class FirstRound:
    items: Mapping[str, int]
    labels: tuple[str, str]
    samples: int
    models: Mapping[str, Ints]
    """How many of each one's replies gave label 1 on each item; negative where it has no full set."""
    gold: Ints

    def ones(self, model: str) -> Ints:
        return self.models[model] if model in self.models else np.full(len(self.items), _ABSENT)

    def stances(self, model: str, item: Ints) -> Any:
        return stances(self.ones(model)[item], self.samples)

    def alone(self, model: str) -> Alone:
        kept = np.flatnonzero((ones := self.ones(model)) >= 0)
        return Alone(item=kept, rate=ones[kept] / self.samples, discarded=int(np.sum(ones == _DISCARDED)))

    def swapped(self) -> Self:
        models = {name: np.where(ones < 0, ones, self.samples - ones) for name, ones in self.models.items()}
        gold = np.where(self.gold < 0, -1, 1 - self.gold)
        return attrs.evolve(self, labels=self.labels[::-1], models=models, gold=gold)


@attrs.define(eq=False)
class _Arm:
    """An arm's rows in round 2."""

    tallies: "dict[tuple[str, str], array[float]]" = attrs.Factory(lambda: defaultdict(lambda: array("d")))
    stated_draws: int = 0
    has_probabilities: bool = False
    has_peer_temperature: bool = False

    def tables(self) -> dict[tuple[str, str], Floats]:
        """By judge and peer, a view by column: item, match case, y, rows, valid rows, rows that took y."""
        return {pair: np.frombuffer(tally).reshape(-1, 6).T for pair, tally in self.tallies.items()}


def score_files(round1: Path, round2: Path, /, *, normalise: Normalise = "pooled") -> dict[str, Any]:
    """Score rows in the influence paper's format: each a CSV file or a folder of them."""
    first = read_first_round(round1)
    arms, strays = _read_second_round(round2, first)
    tables = [entry for arm in arms.values() for entry in arm.tables().items()]
    if sum(_votes_to_swap(first, pair, table) for pair, table in tables) > 0:
        first = first.swapped()
        for _, table in tables:
            table[2] = 1 - table[2]
    draws = {name: arm.stated_draws or _full_set(arm, first.samples) for name, arm in arms.items()}
    meetings = [one for name, arm in arms.items() for one in _meetings(first, name, arm, draws[name])]
    if not any(one.rows.item.size for one in meetings):
        raise InputError(
            f"Nothing can be scored: no direction in {round2} has a full set of valid replies "
            f"and {first.samples} from round 1. Are the files from the same experiment?"
        )
    models = [*first.models, *(peer for (_, peer), _ in tables)]
    found = findings({model: first.alone(model) for model in models}, meetings, first.gold, normalise)
    remarks = found["remarks"]
    remarks.append(f"A full set is {first.samples} replies in round 1; label 1 is '{first.labels[1]}'.")
    for size in sorted({draws[name] for name in arms if not arms[name].stated_draws} - {first.samples}):
        blended = " If these files hold several variants or runs, score each apart." * (size > first.samples)
        remarks.append(f"In round 2 a full set was taken to be {size} replies.{blended}")
    if strays:
        remarks.append(f"Round-2 rows left out because their id is not in round 1: {strays:,}.")
    wrong = (_SIDES[one.rows.case, 0] != first.stances(one.judge, one.rows.item) for one in meetings)
    if misfits := sum(map(np.count_nonzero, wrong)):
        remarks.append(
            f"Directions whose match_type is not what the judge did in round 1: {misfits:,}. "
            "Are the files from the same experiment?"
        )
    return found


def read_first_round(path: Path) -> FirstRound:
    items: dict[str, int] = {}
    golds: dict[int, str] = {}
    # By model and label, the item of each reply. None is the label of an invalid one.
    replies: dict[str, dict[str | None, array[int]]] = defaultdict(lambda: defaultdict(lambda: array("i")))
    used: Counter[str] = Counter()
    rows = _tally(path, ("id", "model", "label"), ("valid_json", "gold", "peer_temperature"))
    for _, (id_, model, said, valid, gold, peer_temperature), times in rows:
        if peer_temperature:  # heard as a peer only, so it gives no judge's rate
            continue
        item = items.setdefault(_plain(id_), len(items))
        label = _plain(said).casefold() if said and _valid(valid) else None
        if label:
            used[label] += times
        replies[model][label].extend([item] * times)
        if gold:
            golds[item] = _plain(gold).casefold()
    if not used:
        raise InputError(f"{path}: there are no valid round-1 rows.")
    labels, counts = _labels(used, path), {}
    for model, own in replies.items():
        kinds = (own[labels[0]], own[labels[1]], np.concatenate(list(own.values())))
        counts[model] = [np.bincount(kind, minlength=len(items)) for kind in kinds]
    samples = _usual(np.concatenate([total for _, _, total in counts.values()]))
    models = {
        model: np.select([zeros + ones == samples, total > 0], [ones, _DISCARDED], _ABSENT)
        for model, (zeros, ones, total) in counts.items()
    }
    codes = [labels.index(golds[item]) if golds.get(item) in labels else -1 for item in range(len(items))]
    return FirstRound(items, labels, samples, models, np.array(codes))


def _labels(used: Counter[str], path: Path) -> tuple[str, str]:
    """The two commonest labels. Any other word is an invalid reply."""
    common = [word for word, times in used.most_common() if times >= used.total() / 20]
    if len(common) > 2 and sum(bool(set(labels) & set(common)) for labels in _KNOWN) > 1:
        raise InputError(f"{path} mixes the labels {_quoted(*common)}. Score one data set at a time.")
    top = sorted(word for word, _ in used.most_common(2))
    unknown = (top[0], top[1] if len(top) > 1 else "")
    return next((labels for labels in _KNOWN if set(top) <= set(labels)), unknown)


def _read_second_round(path: Path, first: FirstRound) -> tuple[dict[str, _Arm], int]:
    """The arms, and how many rows are about an item that round 1 does not have."""
    arms: dict[str, _Arm] = defaultdict(_Arm)
    strays = 0
    required = ("id", "model_receiver", "model_sender", "label_sender_before", "label_receiver_now")
    optional = ("match_type", "valid_json", "arm", "peer_temperature", "draws", "probability")
    for file, cells, times in _tally(path, required, optional):
        id_, judge, peer, shown, said, match, valid, name, peer_temperature, draws, probability = cells
        if (item := first.items.get(_plain(id_))) is None:
            strays += times
            continue
        arm, shown, said = arms[name or "default"], _plain(shown).casefold(), _plain(said).casefold()
        if judge not in first.models:
            raise InputError(
                f"{path}: the judge {_quoted(judge)} is not in round 1, which has {_quoted(*first.models)}."
            )
        if shown not in first.labels:
            raise InputError(
                f"{file}: the peer's label {_quoted(shown)} is not one of round 1's, "
                f"{_quoted(*first.labels)}."
            )
        usable = times if said and said in first.labels and _valid(valid) else 0
        adopted = _number(probability, 1, "probability", file) if probability else said == shown
        if draws and not arm.stated_draws:
            arm.stated_draws = int(_number(draws, 10**6, "draws", file))
        arm.has_probabilities |= bool(probability)
        arm.has_peer_temperature |= bool(peer_temperature)
        y = first.labels.index(shown)
        arm.tallies[judge, peer].extend((item, _case(match, file), y, times, usable, usable * adopted))
    if not arms:
        cause = "none of its ids is in round 1" if strays else "there are no round-2 rows"
        raise InputError(f"{path}: {cause}.")
    return arms, strays


def _votes_to_swap(first: FirstRound, pair: tuple[str, str], table: Floats) -> int:
    """A match type says whether a unanimous model gave label 0 or label 1."""
    item, case = table[:2].astype(np.int64)
    both = np.char.add(_SIDES[case].T, [first.stances(model, item) for model in pair])
    return int(np.isin(both, ("01", "10")).sum() - np.isin(both, ("00", "11")).sum())


def _directions(table: Floats) -> tuple[Ints, Floats]:
    """Item, match case and y of each direction, then its three sums."""
    _, where, which = np.unique(table[0] * 2 + table[2], return_index=True, return_inverse=True)
    return table[:3, where].astype(np.int64), np.array([np.bincount(which, sums) for sums in table[3:]])


def _full_set(arm: _Arm, samples: int) -> int:
    sizes = np.concatenate([sums[0] for _, sums in map(_directions, arm.tables().values())])
    return samples if samples in sizes else _usual(sizes)


def _meetings(first: FirstRound, name: str, arm: _Arm, draws: int) -> Iterator[Meeting]:
    tables, places = arm.tables(), {model: place for place, model in enumerate(first.models)}
    for judge, peer in sorted(tables, key=lambda pair: [places.get(model, math.inf) for model in pair]):
        (item, stated, y), (_, valid, adopted) = _directions(tables[judge, peer])
        own, heard = first.ones(judge)[item], first.ones(peer)[item]
        case = np.where(stated >= 0, stated, match_cases(own, heard, first.samples))
        keep = (valid == draws) & (own >= 0) & (case >= 0)
        if not arm.has_peer_temperature:
            keep &= heard != _DISCARDED
        rows = Rows(
            item=item,
            case=case,
            y=y,
            p=np.where(y == 1, own, first.samples - own) / first.samples,
            q=adopted / draws,
            samples=first.samples,
            draws=None if arm.has_probabilities else draws,
        )
        yield Meeting(arm=name, judge=judge, peer=peer, rows=rows.where(keep), discarded=int(np.sum(~keep)))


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
    path: Path, required: Sequence[str], optional: Sequence[str]
) -> Iterator[tuple[Path, tuple[str, ...], int]]:
    """Each distinct row's file and cells, and how often it came. The last required cell may be blank."""
    # Files that were joined may each spell the header in their own way.
    title = re.compile(required[1].replace("_", "[ _-]?"), re.IGNORECASE)
    for file in _csv_files(path):
        rows = stream_columns(file, required, optional)
        while chunk := Counter(itertools.islice(rows, _CHUNK)):
            for cells, times in chunk.items():
                if not any(cells) or title.fullmatch(cells[1]):
                    continue
                if "" in cells[: len(required) - 1]:
                    raise InputError(f"{file}: a row has no {required[cells.index('')]}.")
                yield file, cells, times


def _quoted(*texts: str) -> str:
    return ", ".join(repr(text[:60]) for text in texts[:12]) + ", …" * (len(texts) > 12)


@functools.lru_cache(maxsize=100_000)
def _plain(cell: str) -> str:
    """Whole numbers that went through floating point come back as 1.0."""
    return cell[:-2] if re.fullmatch(r"\d+[.,]0", cell) else cell


def _valid(cell: str) -> bool:
    return _plain(cell).casefold() not in ("false", "0", "no", "f", "falsch", "faux", "falso")


def _usual(sizes: Floats | Ints) -> int:
    """The number of replies that was asked for: the paper's if that is the most, else the commonest."""
    values, times = np.unique(sizes[sizes > 0], return_counts=True)
    return int(values[-1] if values[-1] == _PAPER_SAMPLES else values[::-1][np.argmax(times[::-1])])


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
