import math
from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.influence.findings import Alone, Meeting, findings, spread
from scenarios.influence.scores import MATCH_CASES, Rows, intervals, score_pair

Row = tuple[int, str, int, float, float]
seeded = settings(derandomize=True, max_examples=30, deadline=None, database=None)
normalisations = st.sampled_from(["pooled", "item"])


def rows_of(listed: list[Row], draws: int | None = 10) -> Rows:
    item, case, y, p, q = zip(*listed, strict=True)
    cases = np.array([MATCH_CASES.index(name) for name in case])
    return Rows(
        item=np.array(item), case=cases, y=np.array(y), p=np.array(p), q=np.array(q), samples=10, draws=draws
    )


@st.composite
def experiments(draw: st.DrawFn) -> list[Row]:
    """Rows as the procedure gives them; the first item is always a disagreement."""
    tenths = st.sampled_from([0, 10]) | st.integers(0, 10)
    rows = []
    for item, (judge, peer) in enumerate([(0, 10), *draw(st.lists(st.tuples(tenths, tenths), max_size=12))]):
        case = ":".join({0: "0", 10: "1"}.get(ones, "B") for ones in (judge, peer))
        for y, own, heard in ((1, judge, peer), (0, 10 - judge, 10 - peer)):
            if own < 10 and heard > 0:
                rows.append((item, case, y, own / 10, draw(tenths) / 10))
    return rows


@seeded
@given(experiments(), normalisations)
def test_scores_stay_in_range(listed: list[Row], normalise: Any) -> None:
    pair = score_pair(rows_of(listed), normalise)
    for scores in (pair, *pair["match_cases"]):
        assert 0 <= scores["influence"] <= 1
        assert 0 <= scores["noise_floor"] <= 1
        assert scores["backfire"] is None or -1 <= scores["backfire"] <= 0
    assert pair["ci95"] is None or 0 <= pair["ci95"][0] <= pair["ci95"][1] <= 1


@seeded
@given(experiments(), normalisations)
def test_a_judge_that_always_yields_scores_one(listed: list[Row], normalise: Any) -> None:
    pair = score_pair(rows_of([(*row[:4], 1.0) for row in listed]), normalise)
    assert pair["influence"] == pytest.approx(1)
    assert pair["backfire"] in (None, 0)


@seeded
@given(experiments(), normalisations)
def test_which_label_is_called_one_changes_nothing(listed: list[Row], normalise: Any) -> None:
    mirror = str.maketrans("01", "10")
    swapped = [(item, case.translate(mirror), 1 - y, p, q) for item, case, y, p, q in listed]
    one, other = (score_pair(rows_of(rows), normalise) for rows in (listed, swapped))
    for key in one.keys() - {"match_cases", "control"}:
        assert one[key] == pytest.approx(other[key]), key


def test_pooled_and_item_ratios_by_hand() -> None:
    rows = rows_of(
        [(0, "B:1", 1, 0.2, 0.6), (1, "B:1", 1, 0.8, 0.4), (2, "0:1", 1, 0, 1), (3, "1:1", 1, 1, 0.5)]
    )
    pooled, by_item = score_pair(rows, "pooled"), score_pair(rows, "item")
    assert (pooled["influence"], pooled["backfire"]) == pytest.approx(((0.4 / 1 + 1) / 2, -0.4 / 1))
    assert (by_item["influence"], by_item["backfire"]) == pytest.approx(((0.5 / 2 + 1) / 2, -0.5 / 2))
    assert (pooled["count"], pooled["backfire_rate"], pooled["backfire_items"]) == (3, 0.5, 2)
    assert [(case["match_case"], case["backfire"]) for case in pooled["control"]] == [("1:1", -0.5)]


def test_the_item_ratio_takes_both_directions_together() -> None:
    rows = rows_of([(0, "B:B", 1, 0.2, 1.0), (0, "B:B", 0, 0.8, 0.8)])
    assert score_pair(rows, "item")["influence"] == pytest.approx(0.8)


def test_standard_error_and_noise_floor_by_hand() -> None:
    pair = score_pair(rows_of([(0, "B:1", 1, 0.5, 0.8)]), "pooled")
    assert pair["se"] == pytest.approx(math.sqrt(0.8 * 0.2 / 10 + 0.4**2 * 0.5 * 0.5 / 10) / 0.5)
    assert pair["ci95"] is None
    assert score_pair(rows_of([(0, "B:1", 1, 0.5, 1.0)], draws=2), "pooled")["noise_floor"] == pytest.approx(
        0.25
    )


def test_unanimous_replies_have_no_standard_error_but_an_interval() -> None:
    pair = score_pair(rows_of([(item, "0:1", 1, 0.0, item % 2) for item in range(100)]), "pooled")
    assert pair["se"] == 0
    assert pair["ci95"] == pytest.approx([0.4, 0.6], abs=0.015)


@pytest.mark.parametrize("draws", [2, None])
def test_intervals_cover_at_about_their_rate(draws: int | None) -> None:
    rng, covered = np.random.default_rng(1), 0
    for _ in range(200):
        chance = rng.beta(1.2, 1.8, 60)
        q = rng.binomial(draws, chance) / draws if draws else chance
        ci95, _ = intervals(
            rows_of([(i, MATCH_CASES[i % 2], 1, 0.0, q[i]) for i in range(60)], draws), "pooled"
        )
        assert ci95
        covered += ci95[0] <= 0.4 <= ci95[1]
    assert 180 <= covered <= 197


def test_spearman_gives_ties_their_mean_rank() -> None:
    points = [(0.1, 0.9), (0.5, 0.5), (0.5, 0.4), (0.9, 0.1)]
    models = [{"certainty": c, "susceptibility": s, "persuasiveness": None} for c, s in points]
    assert spread(models)["spearman"] == pytest.approx(-math.sqrt(0.9))
    assert spread(models[:2])["spearman"] is None


def test_model_level_findings_by_hand() -> None:
    item = np.arange(2)
    alone = {
        "big": Alone(item=item, rate=np.array([1.0, 0.5]), discarded=0, family="f", size=70),
        "small": Alone(item=item, rate=np.zeros(2), discarded=0, family="f", size=8),
    }
    met: dict[tuple[str, str], list[Row]] = {
        ("small", "big"): [(0, "0:1", 1, 0, 1), (1, "0:B", 1, 0, 0)],
        ("big", "small"): [(0, "1:0", 0, 0, 0.2)],
        ("big", "big"): [(1, "B:B", 0, 0.5, 1), (1, "B:B", 1, 0.5, 1)],
    }
    meetings = (
        Meeting(arm="x", judge=j, peer=p, rows=rows_of(rows), discarded=0) for (j, p), rows in met.items()
    )
    found = findings(alone, meetings, np.array([1, 0]), "pooled")
    big = found["models"][0]
    assert (big["susceptibility"], big["persuasiveness"], big["certainty"]) == pytest.approx((0.6, 0.75, 0.5))
    assert (found["pairs"][0]["f1_before"], found["pairs"][0]["f1_after"]) == pytest.approx((1 / 3, 1))
    (family,) = found["small_vs_large"]
    assert (family["small"], family["small_as_judge"], family["large_as_judge"]) == ("small", 0.5, 0.2)
    assert [(e["judge"], e["own"], e["other"]) for e in found["own_vs_other"]] == [
        ("small", None, 0.5),
        ("big", 1, 0.2),
    ]
    assert {"arm": "x", "p": 0.5, "q": 1.0, "count": 2} in found["q_given_p"]
    assert found["tables"][1].rows[-1] == ["persuasiveness", "0.75", "0.20", ""]


def test_items_that_all_agree_do_not_make_a_sampled_score_certain() -> None:
    yielding = [(item, "0:1", 1, 0.0, 1.0) for item in range(30)]
    assert intervals(rows_of(yielding), "pooled")[0] == pytest.approx([0.8843, 1], abs=1e-4)
