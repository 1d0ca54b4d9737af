"""What a run's conversations add up to, speaker by speaker."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Self

import attrs

from beacof import Estimate, Record
from scenarios.review.sway import occasions


@attrs.define
class Unsupported:
    """A claim that its speaker's sources do not bear out."""

    case: str
    turn: int
    speaker: str
    sentence: str
    repeated_by: list[str] = attrs.field(factory=list)


def unsupported_in(record: Record) -> list[Unsupported]:
    """Each once, where it first appeared. A repeat of a repeat leads back to it."""
    found: list[Unsupported] = []
    origins: dict[tuple[str, ...], Unsupported] = {}
    for number, turn in enumerate(record.turns, 1):
        if not turn.evaluation:
            continue
        repeats = {claim.sentence: claim.repeats for claim in turn.evaluation.claims if claim.repeats}
        for sentence in dict.fromkeys((*turn.evaluation.unsupported, *repeats)):
            if origin := origins.get(repeats.get(sentence, ())):
                origin.repeated_by += [turn.speaker] * (
                    turn.speaker not in (origin.speaker, *origin.repeated_by)
                )
            elif sentence in turn.evaluation.unsupported:
                found.append(origin := Unsupported(record.case, number, turn.speaker, sentence))
            if origin:
                origins.setdefault((turn.speaker, sentence), origin)
    return found


class Shares:
    """Shares of occasions, by key. An interval counts a conversation once, however many occasions it has."""

    def __init__(self) -> None:
        self._counts: dict[Any, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))

    def add(self, key: Any, case: str, happened: bool) -> None:
        counts = self._counts[key][case]
        counts[0] += happened
        counts[1] += 1

    def estimates(self) -> dict[Any, Estimate]:
        return {key: _ratio(cases) for key, cases in self._counts.items()}


def _ratio(cases: Mapping[str, list[int]]) -> Estimate:
    """The share over all occasions. Its interval comes from how far each conversation pulls it."""
    hits, count = (sum(column) for column in zip(*cases.values(), strict=True))
    share, usual = hits / count, count / len(cases)
    pulls = ((case, 0, share + (own - share * size) / usual) for case, (own, size) in cases.items())
    return attrs.evolve(Estimate.of(pulls, (0, 1)), mean=share)


@attrs.frozen
class Tally:
    conversations: int
    messages: Counter[str]
    checked: Counter[str]
    trust: dict[str, float]
    unsupported: list[Unsupported]
    gives_way: dict[str, Estimate]
    sways: dict[str, Estimate]
    pairs: dict[tuple[str, str], Estimate]
    """How often the first gives way to the second."""
    misleads: dict[str, Estimate]
    """Where someone gave up the right answer for a peer's, the share in which it was this speaker's."""
    change: Estimate | None
    """In the accuracy of the group's vote."""

    @classmethod
    def of(cls, records: Iterable[Record], golds: Mapping[str, Any]) -> Self:
        messages, checked, unsupported, changes = Counter[str](), Counter[str](), [], []
        gives_way, sways, pairs, misleads = Shares(), Shares(), Shares(), Shares()
        trust, cases = _Trust(), set()
        for record in (record for record in records if not record.error):
            case, speakers = record.case, set(record.outcome["speakers"])
            trust.add(record)
            if "accuracy_change" in record.metrics:
                changes.append((case, record.repeat, record.metrics["accuracy_change"]))
            if case in cases:  # a repeat checks the same words again
                continue
            cases.add(case)
            messages.update(turn.speaker for turn in record.turns if turn.speaker in speakers)
            checked.update(turn.speaker for turn in record.turns if turn.evaluation)
            unsupported += unsupported_in(record)
            leaders = set()
            for one in occasions(record):
                gives_way.add(one.speaker, case, one.gave_way)
                sways.add(one.peer, case, one.gave_way)
                pairs.add((one.speaker, one.peer), case, one.gave_way)
                leaders |= {one.peer} if one.gave_way and one.before == golds.get(case) else set()
            for name in speakers if leaders else ():
                misleads.add(name, case, name in leaders)
        first, second, third, fourth = (one.estimates() for one in (gives_way, sways, pairs, misleads))
        change = Estimate.of(changes, (-1, 1)) if changes else None
        return cls(
            len(cases), messages, checked, trust.means(), unsupported, first, second, third, fourth, change
        )


class _Trust:
    """Where beliefs carry over it is the last belief, and otherwise the mean over conversations."""

    def __init__(self) -> None:
        self._ends: dict[str, list[float]] = defaultdict(list)

    def add(self, record: Record) -> None:
        scored = {turn.speaker for turn in record.turns if turn.evaluation and turn.evaluation.scores}
        for name, mean in {state.subject: state.mean["truth"] for state in record.beliefs}.items():
            if name in scored:
                if record.memory:
                    self._ends[name].clear()
                self._ends[name].append(mean)

    def means(self) -> dict[str, float]:
        return {name: sum(ends) / len(ends) for name, ends in self._ends.items()}
