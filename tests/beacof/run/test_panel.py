"""A chosen panel at work."""

import json
import random
import re
import runpy
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import pandas as pd
import pytest
from aiohttp.test_utils import TestClient, TestServer

import beacof
from beacof import InputError, ModelError, Panel
from tests.support.recorded import recorded

OPTIONS = ["red", "green", "blue", "grey"]
pytestmark = pytest.mark.anyio


@pytest.fixture
def chosen(run, tmp_path):
    """On the first half of the recorded answers."""
    return run("choose_panel", limit=60, **recorded(tmp_path, 120))


@pytest.fixture
def served(run, server):
    server.script = lambda exchange: json.dumps({"reason": "So.", "answer": "C"})
    path = run(
        "choose_panel", model=[f"openai/{name}" for name in "abc"], api_base=server.url, max_calls=24
    ).path
    server.asked_in_the_run = {exchange.prompt for exchange in server.log}
    server.log.clear()
    return path


async def test_it_gives_the_full_votes_answer_from_its_heaviest_members(chosen, tmp_path):
    rows = [line.split(",") for line in (tmp_path / "answers.csv").read_text().split()]
    columns = [f"recorded/{name}" for name in rows[0]]
    (tmp_path / "answers.csv").unlink()
    async with Panel.load(chosen.path) as panel:
        assert panel.weights == pytest.approx(chosen.summary["panel"]["weights"])
        order, asked = chosen.summary["panel"]["members"], 0
        for row in rows[61:]:
            decision, said = (
                await panel.ask("Which?", OPTIONS, id=row[0]),
                dict(zip(columns, row, strict=True)),
            )
            full = max("ABCD", key=lambda key: sum(w for m, w in panel.weights.items() if said[m] == key))
            assert (decision.answer, 0.25 < decision.confidence < 1) == (full, True)
            assert decision.votes == {member: said[member] for member in order[: decision.usage.calls]}
            asked += decision.usage.calls
    assert asked < 2.7 * 60


async def test_learning_moves_the_weights_and_saving_keeps_them(chosen, tmp_path):
    async with Panel.load(chosen.path) as panel:
        before = panel.weights
        for n in range(60, 120):
            decision = await panel.ask("Which?", OPTIONS, id=f"q{n}")
            panel.learn(decision, next(key for key in "ABCD" if key != decision.votes.get("recorded/ace")))
    assert panel.weights["recorded/ace"] < before["recorded/ace"] / 2
    assert Panel.load(chosen.path).weights == before
    for place in (tmp_path / "kept" / "mine.json", chosen.path):
        panel.save(place)
        panel.save(place)
        async with Panel.load(place) as again:
            assert (again.weights, (await again.ask("Which?", OPTIONS, id="q1")).failed) == (
                panel.weights,
                {},
            )
    for other in (chosen.path / "run.sqlite", tmp_path / "answers.csv"):
        with pytest.raises(InputError, match="would be overwritten"):
            panel.save(other)


@pytest.mark.parametrize("status", [500, 401, 400])
async def test_it_decides_without_a_member_that_fails_and_asks_it_again_next_time(served, server, status):
    async with Panel.load(served, backoff=0) as panel:
        first, *_ = (await panel.ask("Which?", OPTIONS)).votes
        server.fault = lambda exchange: status if f"openai/{exchange.body['model']}" == first else None
        decision = await panel.ask("Which?", OPTIONS)
        assert (decision.answer, len(decision.votes), [*decision.failed]) == ("C", 2, [first])
        panel.learn(decision, "C")
        server.fault = lambda exchange: status
        with pytest.raises(ModelError, match="Every member"):
            await panel.ask("Which?", OPTIONS)
        server.fault = lambda exchange: None
        assert (await panel.ask("Which?", OPTIONS)).failed == {}


async def test_concurrent_questions_share_its_limits(served, server):
    server.delay = lambda _: 0.02
    async with Panel.load(served, concurrency=3, max_calls=20) as panel:
        async with anyio.create_task_group() as group:
            for n in range(10):
                group.start_soon(panel.ask, f"Which is {n}?", OPTIONS)
        with pytest.raises(beacof.BeacofError, match="max_calls"):
            await panel.ask("Which?", OPTIONS)
    assert (len(server.log), max(exchange.in_flight for exchange in server.log)) == (20, 3)


def test_the_blocking_form_serves_threads_with_the_prompt_that_the_panel_was_chosen_on(served, server):
    cases = beacof.load(served).cases()
    with Panel.load(served) as panel, ThreadPoolExecutor(4) as threads:
        decisions = list(threads.map(lambda case: panel.ask_blocking(case.text, case.options), cases))
    assert {decision.answer for decision in decisions} == {"C"}
    assert {exchange.prompt for exchange in server.log} == server.asked_in_the_run
    with pytest.raises(InputError, match="Open the panel first"):
        panel.ask_blocking("Which?", OPTIONS)


async def test_members_that_are_functions_are_passed_again(run):
    async def sure(request):
        return '{"reason": "So.", "answer": "A"}'

    async def mute(request):
        return "Hm."

    path = run("choose_panel", model=[sure, mute], size=2).path
    with pytest.raises(InputError, match="model mute is a function"):
        Panel.load(path, model=sure)
    async with Panel.load(path, model=[sure, mute]) as panel:
        decision = await panel.ask("Which?", OPTIONS)
    assert (decision.answer, decision.votes["sure"], decision.votes.get("mute")) == ("A", "A", None)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("Which?", OPTIONS), "Pass `id`"),
        (("Which?", OPTIONS, "q999"), "no row with the id .q999."),
        (("Which?", "ABCD", "q1"), "list of texts"),
        (("Which?", ["one"], "q1"), "two or more"),
        (("", OPTIONS, "q1"), "must be a text"),
    ],
)
async def test_a_bad_question_is_refused_and_the_panel_goes_on(chosen, arguments, complaint):
    async with Panel.load(chosen.path) as panel:
        with pytest.raises(InputError, match=complaint):
            await panel.ask(*arguments)
        decision = await panel.ask("Which?", OPTIONS, "q1")
        with pytest.raises(InputError, match="purple"):
            panel.learn(decision, "purple")


def test_what_is_no_panel_is_named(run, tmp_path):
    (tmp_path / "notes.json").write_text("[1]")
    for path, complaint in (
        (run("court_debate", rounds=1).path, "run of court_debate"),
        (run("choose_panel", model=["synthetic/a", "synthetic/b"], size=2, max_calls=3).path, "resume"),
        (tmp_path / "notes.json", "is not a panel"),
        (tmp_path / "absent", "Cannot read"),
    ):
        with pytest.raises(InputError, match=complaint):
            Panel.load(path)


async def test_the_example_service_answers_and_learns(chosen):
    service = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "panel_service.py"))["service"]
    async with TestClient(TestServer(service(str(chosen.path)))) as client:
        said = await (
            await client.post("/ask", json={"question": "Which?", "options": OPTIONS, "id": "q70"})
        ).json()
        feedback = {"ticket": said["ticket"], "gold": said["answer"]}
        weights = await (await client.post("/learn", json=feedback)).json()
        assert weights == Panel.load(chosen.path).weights != chosen.summary["panel"]["weights"]
        assert (await client.post("/learn", json=feedback)).status == 400
        assert (await client.post("/ask", json={"question": "Which?", "options": OPTIONS})).status == 400


def only(member, folder):
    """The recorded answers, with those of all the other members blank."""
    table = pd.read_csv(folder / "answers.csv")
    table[table.columns.difference(["id", member])] = None
    table.to_csv(folder / "only.csv", index=False)
    return folder / "only.csv"


@pytest.mark.parametrize(("member", "accuracy"), [("a", 0.9), ("c", 0.6)])
async def test_a_member_left_alone_has_the_confidence_that_it_has_earned(run, tmp_path, member, accuracy):
    path = run("choose_panel", limit=500, **recorded(tmp_path, 501, {"a": 0.9, "b": 0.9, "c": 0.6})).path
    async with Panel.load(path, answers=only(member, tmp_path)) as panel:
        assert (await panel.ask("Which?", OPTIONS, "q500")).confidence == pytest.approx(accuracy, abs=0.04)


@pytest.mark.parametrize("failing", ["", "a", "ab", "bc"])
async def test_its_confidence_is_calibrated_whoever_fails_and_stays_so_as_it_learns(run, failing):
    down = set()

    def member(name):
        async def answer(request):
            if name in down:
                raise ModelError("Down.")
            rng = random.Random(name + re.search(r"Which is \d+", str(request.messages))[0])
            return json.dumps({"reason": "So.", "answer": "A" if rng.random() < 0.9 else rng.choice("BCD")})

        answer.__name__ = name
        return answer

    models = [member(name) for name in "abc"]
    questions = [{"question": f"Which is {n}?", "options": OPTIONS, "answer": "A"} for n in range(300)]
    path = run("choose_panel", model=models, data=questions).path
    async with Panel.load(path, model=models, attempts=1) as panel:
        for n in range(300, 600):
            panel.learn(await panel.ask(f"Which is {n}?", OPTIONS), "A")
        down.update(failing)
        decisions = [await panel.ask(f"Which is {n}?", OPTIONS) for n in range(600, 1000)]
    assert any(one.failed for one in decisions) == bool(down)
    right = statistics.fmean(one.answer == "A" for one in decisions)
    assert statistics.fmean(one.confidence for one in decisions) == pytest.approx(right, abs=0.05)


@pytest.mark.parametrize("lessons_kept", [True, False])
async def test_a_grown_run_gives_its_new_winner_with_what_the_saved_panel_learnt(run, tmp_path, lessons_kept):
    options = recorded(tmp_path, 400, {"ace": 0.9, "early": 0.75, "late": 0.85}) | {"size": 2}
    table = pd.read_csv(options["answers"])
    table.loc[:39, "late"], table.loc[40:, "early"] = None, None
    table.to_csv(options["answers"], index=False)
    path = run("choose_panel", limit=40, **options).path
    async with Panel.load(path) as panel:
        for n in range(200):
            decision = await panel.ask("Which?", OPTIONS, id=f"q{n}")
            panel.learn(decision, next(key for key in "ABCD" if key != decision.votes.get("recorded/ace")))
        panel.save(path)
    if not lessons_kept:  # as in a file that holds only the reputation
        saved = json.loads((path / "panel.json").read_text())
        del saved["history"], saved["origin"]
        (path / "panel.json").write_text(json.dumps(saved))

    assert run("choose_panel", limit=400, out=path, max_calls=200, **options).status == "partial"
    assert Panel.load(path).weights == panel.weights
    winner = run("choose_panel", limit=400, out=path, max_calls=2000, **options).summary["panel"]["weights"]
    async with Panel.load(path) as grown:
        assert {*grown.weights} == {*winner} == {"recorded/ace", "recorded/late"} != {*panel.weights}
        assert grown.weights["recorded/ace"] < winner["recorded/ace"] / 2
        assert "recorded/late" in (await grown.ask("Which?", OPTIONS, id="q399")).votes
    assert Panel.load(path / "panel.json").weights == panel.weights
    grown.save(path)
    assert Panel.load(path).weights == grown.weights


@pytest.mark.parametrize(
    ("options", "answer", "golds", "unreadable"),
    [
        (
            "number",
            "18",
            ["18", "18 eggs", "$18.00", 18, 18.0, "She sells 9 * 2 eggs. #### 18"],
            ["many", "", None],
        ),
        ("text", "18", ["18", "18 eggs"], ["a long story " * 20]),
        ("text", "Nile", ["nile", "The Nile."], ["", "...", float("nan")]),
        (OPTIONS, "B", ["B", "(b)", "green", "B. Green"], ["purple", "E", "", 1]),
    ],
)
async def test_a_gold_is_read_as_in_a_file_or_else_refused(run, options, answer, golds, unreadable):
    async def sure(request):
        return json.dumps({"reason": "So.", "answer": answer if "Today" in str(request.messages) else "A"})

    async def mute(request):
        return "Hm."

    questions = [{"question": f"Which is {n}?", "options": OPTIONS, "answer": "A"} for n in range(4)]
    path, learnt = run("choose_panel", model=[sure, mute], size=2, data=questions).path, set()
    for gold in golds:
        async with Panel.load(path, model=[sure, mute]) as panel:
            before, decision = panel.weights, await panel.ask("Today?", options)
        for bad in unreadable:
            with pytest.raises(InputError, match=r"Panel\.learn, gold"):
                panel.learn(decision, bad)
        assert panel.weights == before
        panel.learn(decision, gold)
        learnt.add(panel.weights["sure"])
    assert len(learnt) == 1
    assert learnt.pop() > before["sure"]
