"""Scoring a run's stored episodes again."""

from beacof._analysis.scoring import Scorer
from beacof._errors import StopRun
from beacof._scenario.records import Record
from beacof._store.store import Store


def score_stored(store: Store, scorer: Scorer) -> None:
    """All or nothing, and with one name for each metric, so that no column mixes two meanings."""

    def scored(record: Record) -> Record:
        if not record.error and (record := scorer.score(record)).error:
            raise StopRun(f"Case {record.case} cannot be scored: {record.error}")
        return record

    with store.transaction():
        names = None
        while names != scorer.names:
            names = scorer.names
            store.rewrite(scored)
        store.put(renamed={usual: name for usual, name in scorer.names.items() if name != usual})
        store.put_ranges(scorer.ranges)


def score_new(record: Record, store: Store, scorer: Scorer) -> Record:
    """If it shows that the scenario uses the name of one of the engine's metrics, the stored ones follow."""
    names = scorer.names
    record = record if record.error else scorer.score(record)
    if scorer.names != names:
        score_stored(store, scorer)
    return record
