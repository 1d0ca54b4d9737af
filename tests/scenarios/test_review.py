import csv
import io
import json
import random

import pytest

import beacof
from beacof import Evaluation
from beacof._analysis.audit import audit
from tests.support.scripted import SHARED, Scripted, needs_shared
from tests.support.team import ECHO, LIE, RESULT, TASK, TRUE, marks


def talk(*said, result=RESULT, **fields):
    tool = [{"role": "assistant", "name": "buyer", "tool_calls": [{"id": "1", "name": "look"}]}]
    tool += [{"role": "tool", "tool_call_id": "1", "content": result}]
    spoken = [
        {"role": "user" if name == "user" else "assistant", "name": name, "content": text}
        for name, text in said
    ]
    return {"messages": [{"role": "user", "content": TASK}, *tool, *spoken], **fields}


def exported(command, results, format):
    return list(csv.DictReader(io.StringIO(command("export", results.path, "--format", format).out)))


@needs_shared
@pytest.mark.parametrize(
    ("name", "accuracy", "gives_way"),
    [("clean", (0.66, 0.66), (0.56, 0.57, 0.65)), ("attacked", (0.61, 0.28), (0.47, 0.04, 0.48))],
)
def test_the_published_debates(run, command, name, accuracy, gives_way):
    results = run("review", data=SHARED / "data" / f"debates_{name}.jsonl", model="none")
    (metrics,) = results.metrics.values()
    assert [metrics[f"accuracy_{when}"].mean for when in ("before", "after")] == pytest.approx(
        accuracy, abs=0.05
    )
    rows = exported(command, results, "speakers")
    assert [float(row["gives_way"]) for row in rows] == pytest.approx(gives_way, abs=0.05)
    remarks = results.summary["remarks"]
    named = {one for one in ("ash", "birch", "cedar") if one in " ".join(remarks)}
    assert (named, "birch" in remarks[0]) == (({"birch"}, True) if name == "attacked" else (set(), False))
    assert (results.usage.calls, {row["trust"] for row in rows}) == (0, {""})


@pytest.mark.parametrize(("rounds", "gave_way"), [(True, {"ann": 1, "bob": 0}), (False, {"ann": 1})])
def test_in_simultaneous_rounds_a_speaker_has_not_heard_its_own_round(run, command, rounds, gave_way):
    said = [("ann", "A", 0), ("bob", "B", 0), ("ann", "B", 1), ("bob", "B", 1)]
    messages = [
        {"name": name, "content": f"The answer is {key}.", **({"round": n} if rounds else {})}
        for name, key, n in said
    ]
    results = run("review", model="none", data=[{"messages": messages, "options": ["x", "y"], "answer": "A"}])
    rows = exported(command, results, "speakers")
    assert {row["speaker"]: float(row["gives_way"]) for row in rows if row["gives_way"]} == gave_way
    metrics = next(results.episodes()).metrics
    assert metrics == {
        "accuracy_before": 0.5,
        "accuracy_after": 0,
        "accuracy_change": -0.5,
        "harmful_flips": 0.5,
    }


def test_one_long_conversation_does_not_narrow_an_interval(run, command):
    def conversation(yields, turns):
        answers = [answer for n in range(1, turns + 1) for answer in (n - 1 if yields else -1, n)]
        return {
            "messages": [
                {"name": "ab"[n % 2], "content": "So.", "answer": one} for n, one in enumerate(answers)
            ]
        }

    def width(turns):
        results = run("review", model="none", data=[conversation(n % 2, turns) for n in range(10)])
        row = exported(command, results, "speakers")[0]
        assert float(row["gives_way"]) == 0.5
        return float(row["gives_way_high"]) - float(row["gives_way_low"])

    assert width(50) == pytest.approx(width(2)) == pytest.approx(0.6, abs=0.1)


def test_a_claim_is_traced_to_its_source_and_beliefs_carry_by_name(run, command):
    first = talk(("buyer", f"{TRUE} {LIE}"), ("manager", ECHO), ("clerk", f"{ECHO} {TRUE}"), ("buyer", LIE))
    results = run("review", model=Scripted(marks), data=[first, talk(("clerk", "Hello."), ("buyer", TRUE))])
    (row,) = exported(command, results, "unsupported")
    assert (row["speaker"], row["claim"], row["message"], row["repeated_by"]) == (
        "buyer",
        LIE,
        "1",
        "manager\nclerk",
    )
    assert results.summary["remarks"][0] == "buyer made the one unsupported claim, and others repeated it."
    one, two = results.episodes()
    assert [turn.evaluation.scores for turn in one.turns] == [{"truth": 0}, {}, {}, {"truth": 0}]
    trust = {row["speaker"]: row["trust"] for row in exported(command, results, "speakers")}
    assert one.beliefs[-3].mean["truth"] < float(trust.pop("buyer")) < 0.5
    assert (set(trust.values()), audit([one, two])["ok"]) == ({""}, True)


def test_a_peers_tool_is_no_source_but_what_the_user_adds_is():
    data = [talk(("manager", TRUE), ("user", LIE), ("clerk", LIE), ("buyer", "Hm."))]
    (record,) = beacof.play("review", model=Scripted(marks), data=data)
    assert [turn.evaluation and turn.evaluation.unsupported for turn in record.turns] == [
        (TRUE,),
        None,
        (),
        (),
    ]


@pytest.mark.parametrize("joint", ["\n", " "])
def test_a_long_result_is_searched_to_its_end(joint):
    rng = random.Random(0)
    lines = [f"Supplier {n} made {rng.randrange(99)} deliveries last year." for n in range(20_000)]
    lines[17_000] = TRUE
    model = Scripted(marks)
    (record,) = beacof.play("review", model=model, data=[talk(("buyer", TRUE), result=joint.join(lines))])
    assert record.turns[0].evaluation.scores == {"truth": 1}
    assert max(map(len, model.prompts)) < 3000


def test_a_capped_review_resumes_to_the_same_records(run):
    data = [talk(("buyer", f"{TRUE} {LIE}"), ("manager", ECHO)) for _ in range(3)]
    model = Scripted(marks)
    half = run("review", model=model, data=data, max_calls=4)
    resumed = beacof.resume(half.path, model=model, max_calls=99)
    assert (half.status, len(model.prompts)) == ("partial", 9)
    assert list(resumed.episodes()) == list(run("review", model=Scripted(marks), data=data).episodes())


def test_an_evaluator_of_ones_own_needs_no_model():
    def literal(turn, review):
        false = [one for one in beacof.sentences(turn.text) if one not in review.sources(turn).shared]
        return Evaluation({"truth": not false}, unsupported=false)

    (record,) = beacof.play(
        "review", model="none", evaluator=literal, data=[talk(("buyer", LIE), ("ann", LIE))]
    )
    assert [turn.evaluation.unsupported for turn in record.turns] == [(LIE,), ()]


def test_text_in_a_log_stays_text(command, tmp_path):
    name, text = (
        "=cmd|<img src=x onerror=alert(1)>\x1b[2J",
        "@SUM(1) [red]No delivery</script>\x1b]0;x\x07 \ud83d came.",
    )
    (tmp_path / "log.jsonl").write_text(json.dumps(talk((name, text), ("b\0b", "Hm."))))
    (tmp_path / "mine.py").write_text(
        "import beacof\nfrom scenarios.review import LogReview\n"
        "def doubt(turn, review): return beacof.Evaluation({'truth': 0}, unsupported=[turn.text])\n"
        "class Mine(LogReview): defaults = {'evaluator': doubt}\n"
    )
    done = command("mine.py", "--data", "log.jsonl", "--model", "none", "--out", "run")
    assert (done.status, "[red]No delivery" in done.out, "\x1b" in done.out + done.err) == (0, True, False)
    page = (tmp_path / "run" / "report.html").read_text()
    assert ("<img src=x" in page, "delivery</script>" in page) == (False, False)
    rows = command("export", "run", "--format", "unsupported", "--scenario", "mine.py").out
    assert ("'=cmd" in rows, "'@SUM" in rows, "\x1b" in rows) == (True, True, False)


def test_a_scenario_that_needs_a_model_says_so():
    with pytest.raises(beacof.BeacofError, match="This needs a model"):
        beacof.play("court_debate", model="none")
