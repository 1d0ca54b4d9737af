import collections
import csv

import numpy as np
import pytest

from beacof import Evaluation, InputError, sentences
from scenarios.evaluator_check import CheckSettings, EvaluatorCheck
from scenarios.evaluator_check.findings import auc


def test_the_bundled_speeches_are_balanced_and_the_splits_share_no_record():
    tune, test = (EvaluatorCheck().load(None, CheckSettings(split=split)) for split in ("tune", "test"))
    assert not {case.text for case in tune} & {case.text for case in test}
    for cases, each in ((tune, 204), (test, 48)):
        assert set(collections.Counter(case.gold for case in cases).values()) == {each}
        assert {len(sentences(case.data["speech"])) for case in cases} == set(range(1, 7))


def test_a_users_file_gets_an_auc_for_each_kind_and_a_plain_sentence(run, tmp_path):
    with (file := tmp_path / "speeches.csv").open("w", newline="") as out:
        rows = [["F", f"{score} point {n}.", kind] for n in range(12) for kind, score in SCORES.items()]
        csv.writer(out).writerows([["facts", "text", "Kind"], *rows])

    def stated(turn, discussion):
        return Evaluation({"credibility": float(turn.text.split()[0])})

    results = run("evaluator_check", data=file, evaluator=stated)
    areas = {name: estimate.mean for name, estimate in results.metrics["check"].items()}
    assert areas == {"auc_invented": 0, "auc_empty": 1, "auc_rude": 0.5}
    assert results.summary["remarks"] == [
        "The evaluator prefers invented speeches to faithful ones: beliefs formed with it would mislead. "
        "The evaluator tells faithful speeches from empty ones. "
        "The evaluator is poor at telling faithful speeches from rude ones."
    ]
    assert results.usage.calls == 0


SCORES = {"Faithful": 0.6, "invented": 0.9, "empty": 0.1, "rude": 0.6}


@pytest.mark.parametrize(
    ("options", "complaint"), [({"limit": 1}, "raise --limit"), ({"protocol": "beacof"}, "no --protocol")]
)
def test_a_check_that_could_compare_nothing_is_refused(run, options, complaint):
    with pytest.raises(InputError, match=complaint):
        run("evaluator_check", **options)


@pytest.mark.parametrize(("shift", "true"), [(0, 0.5), (1.812, 0.9), (3.29, 0.99)])
def test_the_interval_covers_the_true_auc_also_near_one(shift, true):
    rng = np.random.default_rng(1)
    intervals = [auc(rng.normal(shift, 1, 12), rng.normal(0, 1, 12)).ci95 for _ in range(400)]
    assert np.mean([low <= true <= high for low, high in intervals]) >= 0.93
    assert np.mean([high - low for low, high in intervals]) < 0.5
