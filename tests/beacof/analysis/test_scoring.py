import pytest

import beacof
from beacof._analysis.compare import compare
from sims.tables import show_summary
from tests.support.scripted import Pair


class Rueful(Pair):
    def score(self, record, gold):
        return {"regret": 100} if record.case == "3" else {}


@pytest.mark.parametrize("cap", [None, 45], ids=["whole", "resumed"])
def test_a_scenarios_metric_keeps_its_name_and_the_engines_gives_way_in_every_episode(run, cap):
    results = run(Rueful, max_calls=cap, concurrency=1, early_stop=False)
    results = beacof.resume(results.path, scenario=Rueful, max_calls=999)
    usual = [record.metrics["regret"] for record in run(Pair, early_stop=False).episodes()]
    assert [record.metrics.get("regret") for record in results.episodes()] == [None, None, 100]
    assert [record.metrics["choice_regret"] for record in results.episodes()] == usual
    assert (results.metrics["beacof"]["regret"].mean, results.metrics["beacof"]["choice_regret"].n) == (
        100,
        3,
    )


def test_score_is_given_the_record_as_it_is_stored(run):
    seen = []

    class Watched(Pair):
        def score(self, record, gold):
            seen.append((record.case, gold, record.turns, record.outcome))
            return {}

    stored = zip(run(Watched).episodes(), "ABA", strict=True)
    assert sorted(seen) == [(record.case, gold, record.turns, record.outcome) for record, gold in stored]


def test_a_huge_metric_is_summed_up_and_shown(run, capsys):
    class Huge(Pair):
        def score(self, record, gold):
            return {"size": 1e200 * int(record.case)}

    results = run(Huge, protocol="single,vote", repeats=2, report=True)
    size = results.summary["results"][0]["metrics"]["size"]
    assert (size["mean"], size["ci95"][1]) == pytest.approx((2e200, 2e200 + 4.302653e200 / 3**0.5))
    show_summary(results, "markdown")
    assert "2.000e+200" in capsys.readouterr().out
    assert compare([results])[0].difference == 0
