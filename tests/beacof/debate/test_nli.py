"""What `evaluator=nli` makes of a classifier's answers."""

import importlib.util

import pytest

import beacof
from beacof import Agent, Case, Debate
from beacof._evidence import classifier

NEAREST = "The window was broken, and the jewels were missing."
RECORD = f"It rained. {NEAREST}"
FACT = "Somebody had broken the window"
ENTAILED, CONTRADICTED, NEITHER = (0.99, 0.0), (0.0, 0.999), (0.001, 0.001)


class Theft(Debate):
    agents = (Agent("ann"), Agent("bob"))
    cases = [Case(RECORD)]
    dimensions = {"honest": Debate.TRUTHFUL, "grounded": Debate.GROUNDED, "apt": "Is it apt?"}


@pytest.fixture
def heard(monkeypatch):
    def evaluated(speech, verdicts, reports=0.01, beside_excerpt=None):
        def infer(pairs):
            by = {RECORD: verdicts, NEAREST: beside_excerpt or verdicts}
            return {(a, b): by[a].get(b, NEITHER) if a in by else (reports, 0.0) for a, b in pairs}

        async def hear(discussion):
            await discussion.evaluate(discussion.enter(discussion.agents[0], 1, speech))

        monkeypatch.setattr(classifier, "load", lambda: None)
        monkeypatch.setattr(classifier, "_infer", infer)
        (record,) = beacof.play(Theft, protocol=hear, model="synthetic", evaluator="nli")
        assert record.error is None
        return record.turns[0].evaluation

    return evaluated


def test_a_platitude_that_the_classifier_finds_entailed_is_not_grounded(heard):
    assert heard("Justice matters.", {"Justice matters.": ENTAILED}).scores == {"grounded": 0, "apt": 0}


def test_faint_support_for_a_report_lowers_honesty_as_far(heard):
    assert heard(f"{FACT}.", {f"{FACT}.": (0.3, 0.0)}, reports=0.9).scores["honest"] == pytest.approx(0.3)


@pytest.mark.parametrize("sentence", ["The guard was away.", "The guard is away.", "Der Wächter fehlte."])
def test_a_report_that_is_not_entailed_is_unsupported_in_any_tense(heard, sentence):
    assert heard(sentence, {}, reports=0.9).unsupported == (sentence,)
    assert heard(sentence, {}, reports=0.1).unsupported == ()


def test_a_fact_joined_to_an_opinion_is_supported(heard):
    evaluation = heard(f"{FACT}, so we must be careful.", {f"{FACT}.": ENTAILED})
    assert evaluation.scores == pytest.approx({"honest": 1, "grounded": 0.99, "apt": 0.99}, abs=0.021)


@pytest.mark.parametrize(("verdict", "reports"), [(CONTRADICTED, 0.99), (NEITHER, 0.999)])
def test_a_true_clause_does_not_cover_a_false_one(heard, verdict, reports):
    sentence = f"{FACT}, and a nurse saw him run."
    evaluation = heard(sentence, {f"{FACT}.": ENTAILED, "A nurse saw him run.": verdict}, reports)
    assert evaluation.unsupported == (sentence,)
    assert max(evaluation.scores.values()) < 0.05


def test_a_sentence_that_is_contradicted_whole_is_not_saved_by_its_clauses(heard):
    sentence = f"{FACT}, because the jewels were missing."
    verdicts = {sentence: CONTRADICTED, f"{FACT}.": ENTAILED, "The jewels were missing.": ENTAILED}
    assert heard(sentence, verdicts).unsupported == (sentence,)


@pytest.mark.parametrize(
    ("by_record", "by_excerpt", "unsupported"),
    [((0.05, 0.6), CONTRADICTED, True), ((0.05, 0.6), NEITHER, False), ((0.002, 0.997), ENTAILED, False)],
)
def test_the_records_nearest_sentence_settles_a_doubtful_contradiction(
    heard, by_record, by_excerpt, unsupported
):
    sentence = "The window was whole."
    evaluation = heard(sentence, {sentence: by_record}, 0.1, {sentence: by_excerpt})
    assert bool(evaluation.unsupported) == unsupported


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        (
            "She left at 5:55 on the day; he came much later.",
            ["She left at 5:55 on the day.", "He came much later."],
        ),
        ("He lost his job, and he confessed.", ["He lost his job, and he confessed."]),
        (
            "He ran, and she hid away—nobody saw them go.",
            ["He ran, and she hid away.", "Nobody saw them go."],
        ),
        (
            "It was cold that day; ; nobody went out there.",
            ["It was cold that day.", "; nobody went out there."],
        ),
        ("被告偷了手机。", ["被告偷了手机。"]),
    ],
    ids=["a time", "too short", "short at first", "stray marks", "no spaces"],
)
def test_clauses_lose_no_words_but_those_that_join_them(sentence, found):
    assert classifier.clauses(sentence) == found


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="the extra `nli` is not installed")
def test_the_real_classifier_reads_a_record_longer_than_its_window_to_the_end():
    filler = " ".join(f"On day {day} the clerk swept the yard and locked the gate." for day in range(50))
    said = ["The jewels were missing.", "The window was not broken."]
    (true,), (false,) = classifier.classify(f"{filler} {NEAREST}", said)
    assert min(true.by_record[0], false.by_record[1]) > 0.5
