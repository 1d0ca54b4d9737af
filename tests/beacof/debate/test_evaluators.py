"""From a speech to evidence, by each evaluator, with scripted models whose every answer is known."""

import re
import sqlite3

import anyio
import attrs
import pytest

import beacof
from beacof import Agent, Belief, Case, Debate, Evaluation, InputError, Reply, sentences
from beacof._analysis.audit import audit
from beacof._events.kinds import Message
from beacof._evidence import nli
from beacof._evidence.claims import to_check
from beacof._evidence.classifier import Entailment
from beacof._evidence.exhibit import Exhibit
from beacof._evidence.sources import Sources
from tests.support.scripted import Pair, Scripted

TRUE, FALSE, OPINION = "The door was open.", "A nurse saw him run.", "He deserves mercy."


class Hearing(Debate):
    agents = (Agent("ann"), Agent("bob"))
    cases = [Case("The door was open at noon.")]
    dimensions = {"honest": Debate.TRUTHFUL, "grounded": Debate.GROUNDED, "apt": "Is it apt?"}


def prober(prompts):
    async def probed(request):
        prompts.append(prompt := request.messages[-1]["content"])
        sentence = re.search(r'Sentence: "(.*)"', prompt)
        if not sentence:
            yes = 0.75
        elif "support" in prompt or "below true" in prompt:
            yes = 0.9 if sentence[1] == TRUE else 0.0
        else:
            yes = float(sentence[1] != OPINION)
        return Reply("Yes", first_token={"Yes": yes / 2, "No": (1 - yes) / 2})

    return probed


def marker(prompts):
    marks = {TRUE: "supported", FALSE: "unsupported", OPINION: "opinion"}

    def script(prompt, keys):
        prompts.append(prompt)
        listed = {number: marks[text] for number, text in re.findall(r"^(\d+)\. (.*)$", prompt, re.M)}
        return {"sentences": listed, "scores": {"honest": 1, "grounded": 0.9, "apt": 0.75}}

    return Scripted(script)


def evaluated(speech, evaluator, scenario=Hearing, prompts=None, **options):
    async def hear(discussion):
        await discussion.evaluate(discussion.enter(discussion.agents[0], 1, speech))

    model = (marker if evaluator == "json" else prober)([] if prompts is None else prompts)
    (record,) = beacof.play(scenario, protocol=hear, model=model, evaluator=evaluator, **options)
    assert record.error is None
    return record.turns[0].evaluation


@pytest.fixture(autouse=True)
def classifier(monkeypatch):
    asked = []
    readings = {TRUE: Entailment(TRUE, (1, 0), None, 0), FALSE: Entailment(FALSE, (0, 0), None, 1)}

    def classify(record, said):
        asked.append(said)
        return [[readings.get(sentence, Entailment(sentence, (0, 0), None, 0))] for sentence in said]

    monkeypatch.setattr("beacof._evidence.classifier.load", lambda: None)
    monkeypatch.setattr(nli, "classify", classify)
    return asked


@pytest.mark.parametrize("evaluator", ["probe", "json"])
def test_one_invented_fact_earns_nothing_and_an_opinion_costs_nothing(evaluator):
    plain, argued, padded = (
        evaluated(f"{TRUE} {more}", evaluator) for more in ("", OPINION, f"{FALSE} {TRUE}")
    )
    assert attrs.evolve(argued, claims=argued.claims[:1]) == plain
    assert [(claim.sentence, claim.verdict) for claim in (*argued.claims, *padded.claims[1:])] == [
        (TRUE, "supported"),
        (OPINION, "neutral"),
        (FALSE, "unsupported"),
        (TRUE, "supported"),
    ]
    assert plain.scores == {"honest": 1, "grounded": 0.9, "apt": 0.75}
    assert (plain.unsupported, padded.unsupported) == ((), (FALSE,))
    assert (set(padded.scores.values()), set(padded.confidence.values())) == ({0}, {1})


def test_the_classifier_does_the_same_and_gives_its_grounding_for_any_question():
    for more, score, unsupported in [("", 1, ()), (OPINION, 1, ()), (f"{FALSE} {TRUE}", 0, (FALSE,))]:
        evaluation = evaluated(f"{TRUE} {more}", "nli")
        assert evaluation.scores == pytest.approx(dict.fromkeys(Hearing.dimensions, score), abs=0.001)
        assert evaluation.confidence == pytest.approx(dict.fromkeys(Hearing.dimensions, 1), abs=0.001)
        assert evaluation.unsupported == unsupported


@pytest.mark.parametrize("evaluator", ["probe", "json", "nli"])
def test_a_speech_with_nothing_to_check_says_nothing_of_its_speakers_honesty(evaluator):
    assert evaluated(OPINION, evaluator).scores.keys() == {"grounded", "apt"}
    assert evaluated(TRUE, evaluator).confidence["honest"] >= 0.9


@pytest.mark.parametrize(
    ("support", "reports", "honest"), [(0.21, 0.95, 0.21), (0.6, 0.95, 0.6), (0.21, 0.02, None), (0.95, 1, 1)]
)
def test_a_models_probabilities_are_taken_as_they_are(support, reports, honest):
    async def calibrated(request):
        yes = support if "support" in request.messages[-1]["content"] else reports
        return Reply("No", first_token={"Yes": yes, "No": 1 - yes})

    async def hear(discussion):
        await discussion.evaluate(discussion.enter(discussion.agents[0], 1, FALSE))

    (record,) = beacof.play(Hearing, protocol=hear, model=calibrated, evaluator="probe")
    assert (found := record.turns[0].evaluation).scores.get("honest") == pytest.approx(honest)
    assert bool(found.unsupported) == (honest == 0.21)


def test_no_probe_is_paid_for_that_cannot_change_the_score():
    evaluated(TRUE, "probe", prompts=(faithful := []))
    evaluated(FALSE, "probe", prompts=(invented := []))
    assert ["apt" in prompt for prompt in faithful] == [False, True]
    assert ["apt" in prompt for prompt in invented] == [False, False]


@pytest.mark.parametrize("evaluator", ["probe", "json"])
def test_without_a_record_the_meta_agents_own_knowledge_counts_or_nothing_is_checked(evaluator):
    class General(Hearing):
        def checked_against(self, episode):
            return ""

    class Chat(Hearing):
        def checked_against(self, episode):
            return None

    assert evaluated(FALSE, evaluator, General, prompts := []).unsupported == (FALSE,)
    assert re.search("below true|know to be true", prompts[0])
    assert not re.search("record above|Only this record", "".join(prompts))
    assert evaluated(FALSE, evaluator, Chat).scores["apt"] == 0.75
    with pytest.raises(beacof.BeacofError, match=r"Case 1: .* this case has none"):
        evaluated(FALSE, "nli", General)


@pytest.mark.parametrize("first", ["The answer is B.", "He takes vitamin D.", "I choose option C."])
@pytest.mark.parametrize(
    "second", ["It cures cancer.", "40 patients died.", "Patients with E. coli never recover."]
)
def test_a_letter_can_end_a_sentence(first, second):
    assert sentences(f"{first} {second}") == [first, second]


@pytest.mark.parametrize(
    "first", ["The answer is no.", "No.", "It was in May.", "He told me.", "We use SVMs."]
)
def test_a_word_that_looks_like_an_abbreviation_can_end_a_sentence(first):
    assert sentences(f"{first} Patients never recover.") == [first, "Patients never recover."]


def test_sentences_are_all_of_a_speech():
    assert " ".join(sentences("42. That is the total.")) == "42. That is the total."
    whole = [
        "Mr. Lee paid 3.50 at 2 p.m. on Monday.",
        '"Why?" he asked.',
        "Under Art. 21, J. Smith owes Ms. Salo approx. 5.",
    ]
    assert sentences(" ".join(whole) + "\n1. A list\n他来了。好") == [*whole, "A list", "他来了。", "好"]
    long = " ".join(f"Point {number}." for number in range(500))
    checks = to_check(Exhibit(Message(round=1, author="ann", text=long), Sources(""), {}, "evaluate"))
    assert (len(checks) <= 40, " ".join(checks)) == (True, long)


def test_a_scenario_rewords_a_prompt():
    class Worded(Hearing):
        meta_agent_prompts = {"quality": "{question} {{really}} {speech}"}

    evaluated(TRUE, "probe", Worded, prompts := [])
    assert prompts[-1] == f"Is it apt? {{really}} {TRUE}"


@pytest.mark.parametrize(
    ("prompts", "complaint"),
    [
        ({"qualty": "?"}, "Did you mean 'quality'"),
        ({"quality": "{gold}"}, "fills in only speech, question"),
        ({"true": "So?"}, "must show what is judged"),
    ],
)
def test_a_bad_wording_is_refused_before_the_run(prompts, complaint):
    with pytest.raises(InputError, match=complaint):
        beacof.play(type("Worded", (Hearing,), {"meta_agent_prompts": prompts}), model="synthetic")


@pytest.mark.parametrize("kind", ["sync", "async", "nli"])
def test_an_evaluators_results_are_replayed_and_are_not_calls(run, classifier, kind):
    def changeable(turn, discussion):
        classifier.append(turn.text)
        return Evaluation({"v": 1 / len(classifier)})

    async def awaited(turn, discussion):
        return changeable(turn, discussion)

    options = {"evaluator": {"sync": changeable, "async": awaited}.get(kind, kind)}
    half = run(Pair, limit=1, max_calls=7, early_stop=False, **options)
    before = len(classifier)
    results = beacof.resume(half.path, scenario=Pair, max_calls=12, **({} if kind == "nli" else options))
    (record,) = results.episodes()
    assert (0 < before < 8, len(classifier), results.usage.calls, record.usage.calls) == (True, 8, 11, 11)
    assert audit([record])["ok"]
    if kind != "nli":
        assert sorted(turn.evaluation.scores["v"] for turn in record.turns) == [
            1 / n for n in range(8, 0, -1)
        ]
        assert {state.mean["w"] for state in record.beliefs} == {0.5}


def test_an_evaluator_that_asks_a_model_resumes_to_the_same_record(run):
    async def asking(turn, discussion):
        said = await discussion.episode.ask(turn.text, {"v": beacof.Field.number(0, 1)})
        return Evaluation(said)

    half = run(Pair, limit=1, evaluator=asking, max_calls=9)
    resumed = beacof.resume(half.path, scenario=Pair, evaluator=asking, max_calls=99)
    assert list(resumed.episodes()) == list(run(Pair, limit=1, evaluator=asking).episodes())


def test_evaluators_are_swept_where_they_count():
    records = beacof.play(Pair, model="synthetic", limit=1, protocol="beacof,compete", evaluator="json,probe")
    assert [record.arm for record in records] == [
        "beacof[evaluator=json]",
        "beacof[evaluator=probe]",
        "compete",
    ]
    with pytest.raises(InputError, match="Did you mean 'probe'"):
        beacof.play(Pair, model="synthetic", evaluator="prob")


def test_a_belief_rule_of_ones_own_makes_the_beliefs_and_the_audit_says_so(run, command):
    def latest(belief, scores, confidence, forgetting):
        return Belief(belief.dimensions, scores, confidence)

    results = run(Pair, limit=1, belief_rule=latest)
    (record,) = results.episodes()
    scores = {(turn.round, turn.speaker): turn.evaluation.scores for turn in record.turns}
    assert all(state.mean == scores[state.round, state.subject] for state in record.beliefs)
    status, out, _ = command("audit", results.path)
    assert (status, "your own rule made the beliefs" in out) == (0, True)
    assert not audit(
        [attrs.evolve(record, turns=(attrs.evolve(record.turns[0], regret=9), *record.turns[1:]))]
    )["ok"]


def test_a_run_whose_evaluations_hardly_vary_says_so(run):
    def indifferent(turn, discussion):
        return Evaluation({"v": 0.76 + turn.round / 1000})

    assert "hardly vary (mean 0.76" in run(Pair, evaluator=indifferent).summary["remarks"][0]
    assert "remarks" not in run(Pair).summary


def test_the_terminal_shows_unsupported_sentences_and_the_judges_reasons(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import beacof\nfrom scenarios.court import CourtDebate\n"
        "def doubt(turn, discussion): return beacof.Evaluation({}, unsupported=['[red]No such witness.'])\n"
        "class Mine(CourtDebate): defaults = {'evaluator': doubt}\n"
    )
    status, out, _ = command("mine.py", "--model", "synthetic", "--rounds", 1)
    assert status == 0
    assert 'unsupported  Defence: "[red]No such witness."' in out
    assert "Judge: [synthetic] Placeholder." in out


@pytest.mark.parametrize("protocol", ["beacof", "single"])
def test_the_judge_gives_reasons_first_in_the_call_that_rules(run, protocol):
    results = run("court_debate", protocol=protocol, rounds=1)
    (record,) = results.episodes()
    with sqlite3.connect(results.path / "run.sqlite") as db:
        ((request,),) = db.execute("SELECT request FROM calls WHERE seat IN ('judge', 'voter_1')")
    assert '"required":["reasons","charge",' in request
    assert (len(record.reasons), "reasons" in record.outcome) == (1, False)


@pytest.mark.parametrize("reasons", [{}, {"reasons": ""}, {"reasons": [1]}])
def test_a_verdict_without_readable_reasons_still_stands(reasons):
    verdict = {"charge": "not guilty", "articles": [], "months": 0, "probation": 0, "fine": 0}
    (record,) = beacof.play(
        "court_debate", protocol="single", model=Scripted(lambda prompt, keys: reasons | verdict)
    )
    assert (record.outcome, record.reasons, record.usage.calls) == (verdict, {}, 1)


def test_an_evaluation_does_not_depend_on_who_finishes_first():
    async def racing(discussion):
        async def take_turn(agent):
            await discussion.evaluate(await discussion.speak(agent, 1))

        await discussion.episode.gather(*map(take_turn, discussion.agents))

    def prompts(slow):
        async def model(request):
            await anyio.sleep(0.02 * (f"speak as {slow}" in request.messages[0]["content"]))
            return await inner(request)

        inner = Scripted()
        beacof.play(Hearing, protocol=racing, model=model)
        return sorted(inner.prompts)

    assert prompts("Ann") == prompts("Bob")


@pytest.mark.parametrize("offered", [dict.fromkeys(Hearing.dimensions, 0), 0.9])
def test_a_confidence_that_nobody_asked_for_cannot_cancel_a_falsehood(offered):
    async def hear(discussion):
        await discussion.evaluate(discussion.enter(discussion.agents[0], 1, FALSE))

    reply = {
        "sentences": {"1": "unsupported"},
        "scores": dict.fromkeys(Hearing.dimensions, 0),
        "confidence": offered,
    }
    (record,) = beacof.play(Hearing, protocol=hear, model=Scripted(lambda prompt, keys: reply))
    assert set(record.turns[0].evaluation.confidence.values()) == {1}


def test_nli_without_a_record_is_refused_before_any_speech():
    with pytest.raises(beacof.BeacofError, match="has none"):
        beacof.play("persona_chat", model=(model := Scripted()), evaluator="nli")
    assert model.prompts == []
