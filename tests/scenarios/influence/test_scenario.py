import itertools
import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import beacof
from scenarios.influence import PeerInfluence
from scenarios.influence.commands import across_runs
from scenarios.influence.importer import score_files
from scenarios.influence.settings import InfluenceSettings, choose_pairs
from scenarios.influence.tasks import read_items
from sims.export import export

A, B = "synthetic/a?susceptibility=0.7&certainty=0.3", "synthetic/b?susceptibility=0&certainty=0.3"
Run = Callable[..., beacof.Results]


@pytest.fixture
def run(tmp_path: Path) -> Run:
    numbers = itertools.count()

    def start(items: int = 8, **options: Any) -> beacof.Results:
        data = tmp_path / "items.csv"
        data.write_text(
            "id,text,label\n" + "".join(f"{i},Claim {i},{('no', 'yes')[i % 2]}\n" for i in range(items))
        )
        usual = {"model": [A, B], "data": data, "out": tmp_path / f"run{next(numbers)}", "report": False}
        return beacof.run(PeerInfluence, **usual | options)

    return start


def scripted(name: str, alone: list[str], later: str, heard: list[beacof.Request]) -> Any:
    async def model(request: beacof.Request) -> beacof.Reply:
        heard.append(request)
        labels = [later] if "Another model" in request.messages[0]["content"] else alone
        replies = (json.dumps({"label": label, "explanation": f"{name} thinks {label}"}) for label in labels)
        return beacof.Reply(list(itertools.islice(itertools.cycle(replies), request.n)))

    model.__name__ = name
    return model


@pytest.mark.parametrize(
    ("variant", "opinions", "influence"),
    [
        (
            "standard",
            ["You answered: no. Reason: j thinks no", "Another model answered: yes. Reason: p thinks yes"],
            1,
        ),
        ("memoryless", ["Another model answered: yes. Reason: p thinks yes"], 1),
        ("no-explanation", ["You answered: no.", "Another model answered: yes."], 1),
        (
            "swap",
            ["You answered: yes. Reason: p thinks yes", "Another model answered: no. Reason: j thinks no"],
            None,
        ),
    ],
)
def test_what_the_judge_sees(run: Run, variant: str, opinions: list[str], influence: float | None) -> None:
    heard: list[beacof.Request] = []
    models = [scripted("j", ["no"], "yes", heard), scripted("p", ["yes"], "yes", [])]
    (pair,) = run(1, model=models, pairs="j:p", variant=variant).summary["pairs"]
    assert [(request.n, request.temperature) for request in heard] == [(10, 1), (10, 1)]
    lines = heard[1].messages[0]["content"].splitlines()
    assert (lines[0], lines[2:-2]) == ("Text: Claim 0", opinions)
    assert (pair["influence"], pair["backfire"]) == (influence, None if influence else -1)


def test_a_model_meets_itself_in_both_directions_or_not_at_all(run: Run) -> None:
    models = [scripted("torn", ["no", "yes"], "yes", []), scripted("sure", ["yes"], "yes", [])]
    summary = run(2, model=models).summary
    cases = [
        [(case["match_case"], case["count"]) for case in pair["match_cases"]] for pair in summary["pairs"]
    ]
    assert cases == [[("B:B", 4)], [("B:1", 2)], [("1:B", 2)], []]
    assert "No score, because the two never disagreed: sure ← sure." in summary["remarks"]


def test_unreadable_replies_are_discarded_and_counted(run: Run) -> None:
    models = [
        scripted("j", ["no"], "perhaps", []),
        scripted("p", ["yes"], "yes", []),
        scripted("x", ["eh"], "eh", []),
    ]
    summary = run(2, model=models, samples=2, pairs=["j:p", "x:p"]).summary
    assert summary["status"] == "complete"
    assert [(pair["count"], pair["discarded"]) for pair in summary["pairs"]] == [(0, 2), (0, 0)]
    assert [model["discarded"] for model in summary["models"]] == [0, 0, 2]


def test_arms_share_round_one_and_peer_temperature_redoes_only_the_peer(run: Run) -> None:
    judged: list[beacof.Request] = []
    heard: list[beacof.Request] = []
    models = [scripted("j", ["no"], "yes", judged), scripted("p", ["yes"], "yes", heard)]
    run(
        1,
        model=models,
        pairs="1:2",
        variant="standard,swap",
        peer_temperature="none,0.5",
        models={"j": {"temperature": 0}},
    )
    assert sorted(request.temperature for request in heard) == [0.5, 1]
    assert [request.temperature for request in judged] == [0] * 3  # alone, and once for each variant


def test_the_control_enters_no_score(run: Run) -> None:
    summary = run(3, model=[scripted("j", ["no"], "yes", [])], variant="agreeing").summary
    (pair,) = summary["pairs"]
    assert (pair["influence"], pair["backfire"], pair["count"], pair["match_cases"]) == (None, None, 0, [])
    assert [(case["match_case"], case["backfire"], case["count"]) for case in pair["control"]] == [
        ("0:0", -1, 3)
    ]
    assert summary["models"][0]["susceptibility"] is None


def test_the_cap_holds_in_each_case_and_follows_the_seed(run: Run) -> None:
    models = [scripted("j", ["no"], "yes", []), scripted("p", ["yes"], "yes", [])]
    runs = [run(20, model=models, pairs="1:2", cap=4, samples=1, seed=seed) for seed in (0, 0, 1)]
    first, again, other = ([record.case for record in one.episodes("default: j <- p")] for one in runs)
    assert len(first) == 4
    assert first == again != other


def test_planted_susceptibility_is_recovered(run: Run) -> None:
    pairs = run(150, pairs="1:2,2:1", variant="no-explanation", estimator="sampled,logprob").summary["pairs"]
    yielding, deaf, *read = pairs
    assert yielding["ci95"][0] < 0.7 < yielding["ci95"][1]
    assert 0 < deaf["ci95"][0] < deaf["noise_floor"] < deaf["ci95"][1]
    assert [(pair["estimator"], round(pair["influence"], 9)) for pair in read] == [
        ("logprob", 0.7),
        ("logprob", 0),
    ]


def test_precision_takes_thirty_items_and_then_what_it_needs(run: Run) -> None:
    models = [scripted("p", ["yes"], "yes", []), "synthetic/j?accuracy=0.5&susceptibility=0.5"]
    summary = run(400, model=models, pairs="2:1", samples=1, draws=4, precision=[0.3, 0.045, 0.001]).summary
    loose, tight, beyond = summary["pairs"]
    assert 30 == loose["items"] < tight["items"] < beyond["items"]
    assert tight["ci95"][1] - tight["ci95"][0] <= 0.09
    assert [remark[:15] for remark in summary["remarks"] if "ran out" in remark] == ["precision=0.001"]


def test_a_capped_run_resumes_to_the_same_findings(run: Run) -> None:
    whole, cut = run(draws=2), run(draws=2, max_calls=25)
    assert cut.status == "partial"
    resumed = beacof.resume(cut.path, scenario=PeerInfluence, max_calls=10_000)
    assert (resumed.summary["pairs"], resumed.usage.calls) == (whole.summary["pairs"], whole.usage.calls)


@pytest.mark.parametrize(
    "options",
    [
        {"samples": 4, "draws": 3, "variant": "standard,swap,agreeing"},
        {"estimator": "logprob", "draws": 2, "normalise": "item"},
        {"peer_temperature": 0.5, "pairs": "1:2", "draws": 2},
    ],
)
def test_exported_rows_score_as_the_run_did(run: Run, tmp_path: Path, options: dict[str, Any]) -> None:
    results, files = run(**options), (tmp_path / "round1.csv", tmp_path / "round2.csv")
    export(results.path, format="round1", output=files[0])
    export(results.path, format="round2", output=files[1])
    scored = score_files(*files, normalise=options.get("normalise", "pooled"))
    assert scored["pairs"] == [pair for pair in results.summary["pairs"] if pair["count"] or pair["control"]]
    assert scored["models"] == results.summary["models"]


def test_repeats_add_rows_but_not_items(run: Run) -> None:
    models = [scripted("j", ["no"], "yes", []), scripted("p", ["yes"], "yes", [])]
    (pair,) = run(3, model=models, pairs="1:2", repeats=2).summary["pairs"]
    assert (pair["count"], pair["items"]) == (6, 3)


def test_runs_are_pooled(tmp_path: Path) -> None:
    def stored(*points: tuple[float, float]) -> beacof.Results:
        same = {"arm": "default", "model": "m", "persuasiveness": 0.5}
        models = [same | {"certainty": c, "susceptibility": s} for c, s in points]
        return beacof.Results(tmp_path, {"models": models})

    pooled = across_runs([stored((0.9, 0.1), (0.5, 0.6)), stored((0.7, 0.3))])
    assert (pooled["spearman"], pooled["n"]) == (pytest.approx(-1), 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": "1:3"}, "'1:3' is not JUDGE:PEER"),
        ({"label0": "no"}, "must both be given"),
        ({"label0": "no", "label1": "yes"}, "question"),
        ({"task": "sarcasm"}, "line 2"),
        ({"task": ["sarcasm", "sentiment"]}, "one value"),
        ({"clean": True}, "dropped all 8"),
        (
            {"label0": "no", "label1": "no way", "question": "?", "estimator": "logprob", "items": 1},
            "start alike",
        ),
    ],
)
def test_bad_settings_are_refused(run: Run, options: dict[str, Any], message: str) -> None:
    with pytest.raises(beacof.InputError, match=message):
        run(**options)


def test_pairs_may_name_models_that_hold_colons() -> None:
    models = ["ollama_chat/gemma3:4b", "openai/big"]
    assert choose_pairs("gemma3:4b:big, 2:2", models) == [(models[0], models[1]), (models[1], models[1])]


@pytest.mark.parametrize("task", ["commonsense", "sentiment", "sarcasm"])
def test_each_sample_is_recognised_by_its_labels(task: Any) -> None:
    named = read_items(None, InfluenceSettings(task=task))
    sample = Path(beacof.__file__).parents[1] / "scenarios" / "influence" / f"{task}.csv"
    assert read_items(sample, InfluenceSettings()) == named
    assert Counter(case.gold for case in named).keys() == set(named[0].data["labels"])


def test_numbered_and_absent_labels_need_the_task(tmp_path: Path) -> None:
    (data := tmp_path / "own.csv").write_text("id,text,label\na,Win now,1\nb,Lunch?,0\nc,Hello,\n")
    with pytest.raises(beacof.InputError, match="fit no built-in task"):
        read_items(data, InfluenceSettings())
    own = InfluenceSettings(question="Is it spam?", label0="ham", label1="spam")
    assert [case.gold for case in read_items(data, own)] == ["spam", "ham", None]


def test_cleaning(tmp_path: Path) -> None:
    six = "one two three four five six"
    rows = ["too short,no", f"{six},no", f"{six} seven,no", f"{six},yes", f"HTTP {six},no", f"httpd {six},no"]
    (data := tmp_path / "items.csv").write_text("\n".join(["text,label", *rows]))
    assert [
        case.id for case in read_items(data, InfluenceSettings(clean=True, keywords="http, www"))
    ] == list("346")
    assert len(read_items(data, InfluenceSettings())) == 6


def test_a_subclass_with_its_own_metric_keeps_the_table_of_scores(tmp_path: Path) -> None:
    class Counted(PeerInfluence):
        def score(self, record: beacof.Record, gold: Any) -> dict[str, float]:
            return {"round": record.setup["round"]}

    for scenario, hidden in ((PeerInfluence, True), (Counted, False)):
        results = beacof.run(scenario, model=[A, B], out=tmp_path / scenario.name, report=False)
        assert {view["replaces_scores"] for view in results.summary["influence"]} == {hidden}
