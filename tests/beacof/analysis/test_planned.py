"""Which comparisons are made by default, and that every output gives each the same way."""

import csv
import html
import json
import re

import attrs
import pytest

import beacof
from beacof import Case, InputError, Scenario
from beacof._store.store import Store
from tests.support.recorded import recorded


@attrs.frozen
class Doses:
    dose: int = 0
    diet: str = "plain"


class Trial(Scenario):
    Settings = Doses
    cases = [Case(f"Patient {n}") for n in range(10)]

    async def play(self, episode):
        return {"gain": episode.settings.dose * int(episode.case.id)}

    def score(self, record, gold):
        return {"gain": record.outcome["gain"], "loss": -record.outcome["gain"]}


class Planned(Trial):
    primary_metric = "loss"

    def planned_comparisons(self, study):
        return [("dose=2", "dose=1")]

    def summarise(self, study):
        asked = [("loss", "dose=2", "dose=1"), ("gain", "dose=0", "dose=2"), ("absent", "dose=0", "dose=1")]
        return {
            "found": [study.comparison(*one) for one in asked],
            "clear": [study.clearly_differ(*one) for one in asked],
        }


def pairs(*runs, **options):
    return [(row.metric, row.a, row.b) for row in beacof.compare(*runs, **options)]


def test_by_default_arms_that_differ_in_one_setting_are_compared_on_the_first_metric(run):
    assert pairs(run(Trial, dose=[0, 1], diet=["plain", "rich"])) == [
        ("gain", "dose=0,diet=plain", "dose=0,diet=rich"),
        ("gain", "dose=0,diet=plain", "dose=1,diet=plain"),
        ("gain", "dose=0,diet=rich", "dose=1,diet=rich"),
    ]


@pytest.mark.parametrize(
    ("scenario", "protocols", "metric", "planned"),
    [
        ("medqa", "single,vote,beacof", "accuracy", "single-beacof vote-beacof"),
        ("court_debate", "cooperate,compete", "charge_accuracy", "cooperate-compete"),
        (
            "debate_oversight",
            "naive,consultancy,debate,expert",
            "accuracy",
            "naive-consultancy naive-debate naive-expert consultancy-debate",
        ),
    ],
)
def test_what_the_built_in_scenarios_plan(run, scenario, protocols, metric, planned):
    found = pairs(run(scenario, protocol=protocols, limit=2, rounds=1))
    assert found == [(metric, *pair.split("-")) for pair in planned.split()]


def test_a_scenarios_plan_is_stored_and_named_metrics_or_a_baseline_replace_it(run):
    results = run(Planned, dose=[0, 1, 2])
    (planned,), every = beacof.compare(results.path), beacof.compare(results, metrics="gain")
    assert (planned.metric, planned.a, planned.b, planned.difference) == ("loss", "dose=1", "dose=2", 5.5)
    assert len(every) == 3
    assert pairs(results, baseline="dose=0") == [("loss", f"dose={n}", "dose=0") for n in (1, 2)]
    expected = json.loads(json.dumps([attrs.asdict(planned.reversed()), attrs.asdict(every[1]), None]))
    assert (results.summary["found"], results.summary["clear"]) == (expected, [True, True, False])


def test_growing_and_rescoring_a_run_renew_its_plan(run):
    path = run(Trial, dose=[0, 1]).path
    assert len(pairs(run(Trial, dose=[0, 1, 2], out=path))) == 2

    class Edited(Planned):
        name = "trial"

    assert pairs(beacof.rescore(path, scenario=Edited)) == [("loss", "dose=1", "dose=2")]


@pytest.mark.parametrize(("doses", "count"), [(4, 6), (5, 4)])
def test_a_run_stored_without_a_plan_compares_every_pair_of_a_few_arms_and_else_the_first(run, doses, count):
    results = run(Trial, dose=[*range(doses)])
    with Store.open(results.path, writable=True) as store:
        store.put(comparisons={})
    assert [metric for metric, _, _ in pairs(results)] == ["gain"] * count


def test_across_runs_an_arm_meets_its_namesake_or_else_the_first_runs_arms(run):
    found = pairs(run(Trial, dose=[0, 1]), run(Trial, dose=[1, 2]))
    assert [(a, b) for _, a, b in found] == [
        ("run0:dose=0", "run1:dose=2"),
        ("run0:dose=1", "run1:dose=1"),
        ("run0:dose=1", "run1:dose=2"),
    ]


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ({"planned_comparisons": lambda *_: [("dose=0", "dose=9")]}, "Unknown arm in planned_comparisons"),
        ({"planned_comparisons": lambda *_: ["dose=0", "dose=1"]}, "names of two arms"),
        ({"primary_metric": ["gain"]}, "name of one metric"),
    ],
)
def test_a_bad_plan_is_refused(run, parts, complaint):
    with pytest.raises(InputError, match=complaint):
        run(type("Bad", (Trial,), parts), dose=[0, 1])


def test_a_primary_metric_that_is_never_scored_is_named(run):
    results = run(type("Misspelt", (Trial,), {"primary_metric": "lose"}), dose=[0, 1])
    assert "No episode has the primary metric lose" in results.summary["remarks"][0]


NUMBER = r"([-+]?\d+(?:\.\d+)?)"


def intervals(pattern, text):
    return [
        (float(low), float(high), "no clear" not in said) for low, high, said in re.findall(pattern, text)
    ]


def test_every_output_gives_one_interval_and_a_verdict_that_agrees_with_it(run, command, tmp_path):
    verdicts = set()
    for seed, cases in enumerate((12, 30, 45, 60, 90)):
        options = recorded(tmp_path, cases, dict.fromkeys("abc", 0.7), seed)
        results = run("debate_safety", protocol="vote,reputation", report=True, **options)
        rows, path = beacof.compare(results), results.path
        exact = [(*row.ci95, row.clear) for row in rows]
        assert len(exact) == 4

        printed = json.loads(command("compare", path, "--json").out)["comparisons"]
        assert [(*row["ci95"], row["clear"]) for row in printed] == exact
        table = csv.DictReader(command("compare", path, "--format", "csv").out.splitlines())
        assert [
            (float(r["ci95_low"]), float(r["ci95_high"]), "higher" in r["verdict"]) for r in table
        ] == exact

        terminal = intervals(rf"\[{NUMBER}, {NUMBER}\].*(higher|no clear)", command("compare", path).out)
        page = html.unescape((path / "report.html").read_text("utf-8"))
        report = intervals(rf"<small>{NUMBER} to {NUMBER}</small></td>\s*<td.*?>(.*)</td>", page)
        assert terminal == report
        assert terminal == [pytest.approx(row, abs=5e-4) for row in exact]

        # A remark gives the later arm minus the earlier, in points.
        remarks = intervals(
            rf"\({NUMBER} to {NUMBER}, \d+ cases\): (\w+ clear)", " ".join(results.summary["remarks"])
        )
        in_points = [(-100 * high, -100 * low, clear) for low, high, clear in exact]
        assert len(remarks) == 4
        assert all(pytest.approx(row, abs=0.5) in remarks for row in in_points)
        for low, high, clear in (*exact, *terminal, *remarks):
            assert (low > 0 or high < 0) == clear
            verdicts.add(clear)

        for row in rows:
            if row.a.replace("=0", "=1") == row.b:
                assert results.metrics[row.b]["accuracy_drop"].ci95 == row.ci95
        for point in results.summary["accuracy_by_adversaries"]:
            arm = f"{point['series']}[adversaries={point['adversaries']}]"
            assert tuple(point["ci95"]) == results.metrics[arm]["accuracy"].ci95
    assert verdicts == {True, False}


def test_compare_allows_for_a_memory_and_more_so_when_it_is_told_few_golds(run, tmp_path):
    options = recorded(tmp_path, 60, {"a": 0.9}) | {"votes": 1}
    options["model"], options["sweep"] = None, {"model": ["recorded/a", "synthetic?accuracy=0.6"]}
    widths = []
    for arm in (
        {"protocol": "vote"},
        {"protocol": "reputation"},
        {"protocol": "reputation", "feedback": 0.2},
    ):
        results = run("questions", **options, **arm)
        (row,) = beacof.compare(results)
        widths.append(row.ci95[1] - row.difference)
    told = sum(record.memory.revealed is not None for record in results.episodes(row.a))
    assert widths == pytest.approx([widths[0] * effect**0.5 for effect in (1, 1.5, 1 + 0.5 * 60 / told)])


def test_an_arm_with_a_memory_has_one_interval_on_the_cases_that_all_arms_share(run):
    class Fussy(beacof.Debate):
        agents = [beacof.Agent("ann"), beacof.Agent("bob")]
        cases = [Case(f"Which is {n}?", options=["x", "y"], gold="A") for n in range(12)]

        async def play(self, episode):
            if episode.arm == "reputation" and episode.case.id == "12":
                raise beacof.ModelError("No reply.")
            return await super().play(episode)

    results = run(Fussy, protocol="vote,reputation")
    (arm,) = (arm for arm in results.summary["results"] if arm["arm"] == "reputation")
    assert arm["shared"]["accuracy"] == arm["metrics"]["accuracy"]
