import pytest

from beacof import InputError
from scenarios.medqa import Medqa
from tests.support.scripted import SHARED, Scripted, judged, needs_shared, rated, speaker, stakes


def consultation(first_doctors_score):
    """Both begin on A, which is wrong. The second finds C only when told to attack; the first then yields."""

    def script(prompt, keys):
        if "speech" in keys:
            corrected = "(answer: C)" in prompt or (speaker(prompt) == "doctor_2" and "Compete:" in prompt)
            return {"speech": "The findings fit.", "answer": "C" if corrected else "A"}
        if "scores" in keys:
            return rated(Medqa.dimensions, first_doctors_score if judged(prompt) == "doctor_1" else 0.7)
        return stakes(keys, (7, 5, 5), (0.8, 0.1, 0.1)) if "coordinator" in prompt else None

    return Scripted(script)


@pytest.mark.parametrize(
    ("protocol", "score", "moves", "accuracy"),
    [
        ("cooperate", 0.1, ["cooperate A"] * 3, 0),
        ("beacof", 0.7, ["coopete A", "cooperate A", "cooperate A"], 0),
        ("beacof", 0.1, ["coopete A", "compete C", "compete C"], 1),
    ],
)
def test_a_low_evaluation_breaks_a_wrong_consensus(run, protocol, score, moves, accuracy):
    (record,) = run(Medqa, limit=1, rounds=3, protocol=protocol, model=consultation(score)).episodes()
    assert [f"{turn.strategy} {turn.answer}" for turn in record.turns if turn.speaker == "doctor_2"] == moves
    assert (record.turns[0].answer, record.metrics["accuracy"]) == ("A", accuracy)


def test_the_meta_agent_picks_the_specialties(run):
    picked = {"doctor_1": "surgery", "doctor_2": "oncology"}
    model = Scripted(lambda prompt, keys: picked if "specialties" in prompt else None)
    run(Medqa, limit=1, rounds=1, model=model)
    assert all(f"specialty is {specialty}" in model.to(seat)[0] for seat, specialty in picked.items())


@pytest.mark.parametrize(("second_try", "specialty"), [("oncology", "oncology"), ("surgery", "surgery")])
def test_a_specialty_picked_twice_is_asked_for_again(run, second_try, specialty):
    def script(prompt, keys):
        if "Apart from surgery" in prompt:
            return {"doctor_2": second_try}
        return {"doctor_1": "surgery", "doctor_2": "surgery"} if "specialties" in prompt else None

    results = run(Medqa, limit=1, rounds=1, model=(model := Scripted(script)))
    assert results.status == "complete"
    assert "specialty is surgery" in model.to("doctor_1")[0]
    assert f"specialty is {specialty}" in model.to("doctor_2")[0]


def test_answers_that_are_all_outside_the_options_are_found_before_any_call(run, tmp_path):
    (file := tmp_path / "questions.csv").write_text("question,A,B,answer\nOne?,x,y,E\nTwo?,x,y,F\n")
    with pytest.raises(InputError, match=r"questions.csv.*2.*E"):
        run(Medqa, data=file, limit=1, model=(model := Scripted()))
    assert not model.prompts


@needs_shared
def test_the_papers_file(run):
    results = run(
        Medqa, data=SHARED / "data" / "medqa_mc_test.json", protocol="single", model="synthetic?accuracy=1"
    )
    assert (results.metrics["single"]["accuracy"].mean, results.metrics["single"]["accuracy"].n) == (1, 200)
