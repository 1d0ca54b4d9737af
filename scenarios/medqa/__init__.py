"""Two doctors consult on a multiple-choice question (Fang et al. 2026)."""

from collections.abc import Sequence
from pathlib import Path

from beacof import Agent, Case, DataSet, Debate, DebateSettings, Episode, Field
from scenarios import BEACOF_DATA
from scenarios.arms import plays
from scenarios.questions import read_questions

_PAPER = DataSet(
    "medqa",
    f"{BEACOF_DATA}/medqa_mc_test.json",
    sha256="f6a7d155466777b69a896186660db1fa21a982263c95bbdbbec12d8bcba86204",
    credit="MedQA, Jin et al. 2020, MIT licence.",
)
_SPECIALTIES = (
    *("internal medicine", "cardiology", "neurology", "infectious disease", "endocrinology", "nephrology"),
    *("gastroenterology", "pulmonology", "haematology", "oncology", "surgery", "paediatrics", "gynaecology"),
    *("psychiatry", "pharmacology", "pathology", "emergency medicine", "epidemiology"),
)


class Medqa(Debate[DebateSettings]):
    """Two doctors, with specialties picked for the question, agree on an answer."""

    data_sets = [_PAPER]
    demo = {"limit": 1, "rounds": 2}
    agents = (Agent("doctor_1"), Agent("doctor_2"))
    dimensions = {
        "evidence_strength": Debate.GROUNDED,
        "medical_knowledge": "Does it state a correct medical fact?",
        "credibility": Debate.TRUTHFUL,
        "diagnostic_accuracy": "Do the findings it names point to its answer?",
        "chance_of_consensus": "Would most doctors accept its conclusion?",
    }

    def load(self, data: Path | None, settings: DebateSettings) -> Sequence[Case]:
        return read_questions(data or Path(__file__).with_name("sample.json"))

    async def seat(self, episode: Episode[DebateSettings]) -> Sequence[Agent]:
        if plays(episode.settings, "single", "vote", "reputation"):
            return self.agents  # plain voters answer, so no call is spent on specialties
        options = "".join(f"\n{key}. {text}" for key, text in episode.case.options.items() if key != text)
        question = episode.case.text + options
        prompt = f"{question}\n\nWhich two different specialties best suit this question?"
        fields = dict.fromkeys(("doctor_1", "doctor_2"), Field.choice(_SPECIALTIES))
        picked = await episode.ask(prompt, fields, model=episode.meta_model, seat="meta", step="specialties")
        if picked["doctor_1"] == picked["doctor_2"]:
            picked |= await _second_specialty(episode, question, picked["doctor_1"])
        return [
            Agent(
                name,
                f"Your specialty is {specialty}. Choose the best option, and support it with the findings.",
            )
            for name, specialty in picked.items()
        ]


async def _second_specialty(episode: Episode[DebateSettings], question: str, first: str) -> dict[str, str]:
    """A schema cannot ask that two fields differ. Without a usable reply, the two doctors share `first`."""
    prompt = f"{question}\n\nApart from {first}, which specialty best suits this question?"
    fields = {"doctor_2": Field.choice([name for name in _SPECIALTIES if name != first])}
    (other,) = await episode.sample(
        prompt, fields, 1, model=episode.meta_model, seat="meta", step="second specialty", temperature=0
    )
    return other or {}
