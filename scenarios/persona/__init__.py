"""Two people with private personas carry on a conversation (Fang et al. 2026)."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import anyio.to_thread
import attrs

from beacof import (
    Agent,
    Case,
    DataSet,
    Debate,
    DebateSettings,
    Discussion,
    Episode,
    Estimate,
    Record,
    Row,
    Strategy,
    Study,
    read_rows,
    sentences,
)
from scenarios import BEACOF_DATA
from scenarios.persona import nli
from scenarios.persona.diversity import diversity

_PAPER = DataSet(
    "persona",
    f"{BEACOF_DATA}/Synthetic_persona_chat_test.json",
    sha256="eb6434e0f0857ad7a5c28f1081f310b9e1084183a81bceaa38c1107cbd8c1eaa",
    credit="Synthetic-Persona-Chat, Jandaghi et al. 2023, CC BY 4.0.",
)
_SEATS = ("user_1", "user_2")
_OPENING = 8
# Openings for a small model, which otherwise answers as an assistant or as the other person.
_LEAD_INS = {
    Strategy.COOPERATE: ("Same here! I", "I like that, and I", "That sounds good. My", "I agree, and I"),
    Strategy.COOPETE: ("Maybe, but I", "Fair enough, though my", "True, although I", "I see that, but my"),
    Strategy.COMPETE: ("Not me. I", "I'd rather talk about my", "Actually, I", "For me it's different: I"),
}


@attrs.frozen(kw_only=True)
class PersonaSettings(DebateSettings):
    words: int = attrs.field(default=50, validator=attrs.validators.gt(0))
    nli: str = attrs.field(default="judge", metadata={"sweep": False})
    """`judge`, `classifier` for the paper's, or the name of any Hugging Face NLI model."""

    @property
    def classifier(self) -> str | None:
        return {"judge": None, "classifier": nli.PAPER_CLASSIFIER}.get(self.nli, self.nli)


class PersonaChat(Debate[PersonaSettings]):
    """Two people with private personas carry on a conversation."""

    data_sets = [_PAPER]
    Settings = PersonaSettings
    demo = {"limit": 1}
    primary_metric = "consistency"
    metric_descriptions = {
        "consistency": "one minus `contradiction`.",
        "contradiction": "the mean chance that a sentence contradicts a line of its speaker's persona.",
        "diversity": "how varied a chat's words are, from 0 to 1.",
        "diversity_pooled": "the same over all the chats together.",
    }
    agents = tuple(map(Agent, _SEATS))
    dimensions = {
        "persona_consistency": "Does the speaker talk as one person about their own life?",
        "communication_skill": "Is it clear and natural?",
        "emotional_intelligence": "Does it show care for the other person's feelings?",
        "engagement": "Does it invite the other person to say more?",
        "relationship_building": "Does it show interest in the other person?",
    }
    manners = {
        Strategy.COOPERATE: "Be warm, and build on what the other said.",
        Strategy.COOPETE: "Respond kindly, then add a different view of your own.",
        Strategy.COMPETE: "Politely differ, and steer the talk to your own life.",
    }

    def load(self, data: Path | None, settings: PersonaSettings) -> Sequence[Case]:
        path = data or Path(__file__).with_name("sample.json")
        return [_case(row) for row in read_rows(path, [f"{seat}_persona" for seat in _SEATS])]

    def check(self, study: Study[PersonaSettings]) -> Iterable[str]:
        for settings in study.arms.values():
            if settings.classifier:
                nli.classifier(settings.classifier)
        return super().check(study)

    async def seat(self, episode: Episode[PersonaSettings]) -> Sequence[Agent]:
        role = "Say your next line in this chat, as yourself and without placeholders."
        return [
            Agent(seat, role, private=f"About you: {' '.join(episode.case.data[seat])}") for seat in _SEATS
        ]

    def text_shown(self, episode: Episode[PersonaSettings]) -> str:
        personas = (f"About {seat}: {' '.join(episode.case.data[seat])}" for seat in _SEATS)
        return "\n".join([*personas, episode.case.text])

    def checked_against(self, episode: Episode[PersonaSettings]) -> None:
        """People tell of their own lives, which the Meta-Agent cannot know."""

    def lead_in(
        self, episode: Episode[PersonaSettings], agent: Agent, round: int, strategy: Strategy | None
    ) -> str:
        if not strategy or not episode.case.text.isascii():
            return f"{agent.name.replace('user_', 'User ')}:"
        return _LEAD_INS[strategy][(round + 2 * _SEATS.index(agent.name)) % 4]

    async def decide(self, discussion: Discussion[PersonaSettings]) -> Mapping[str, Any]:
        episode, classifier = discussion.episode, discussion.episode.settings.classifier

        async def contradictions(speaker: str, round: int, text: str) -> list[float]:
            persona, said = episode.case.data[speaker], sentences(text)
            if classifier:
                return await anyio.to_thread.run_sync(nli.classified, classifier, persona, said)
            return await nli.judged(episode, persona, said, f"nli {round} {speaker}")

        turns = await episode.gather(*(contradictions(t.speaker, t.round, t.text) for t in discussion.turns))
        mean = statistics.fmean(probability for turn in turns for probability in turn)
        return {"contradiction": mean, "scorer": classifier or f"judge model {episode.judge_model}"}

    def score(self, record: Record, gold: Any) -> Mapping[str, float]:
        contradiction = record.outcome["contradiction"]
        spoken = (turn.text for turn in record.turns)
        return {
            "diversity": diversity(spoken),
            "consistency": 1 - contradiction,
            "contradiction": contradiction,
        }

    def summarise(self, study: Study[PersonaSettings]) -> Mapping[str, Any]:
        metrics, scorer = {}, None
        for arm in study.arms:
            texts: dict[int, list[str]] = {}
            cases = set()
            for record in study.records(arm):
                if record.status == "done":
                    texts.setdefault(record.repeat, []).extend(turn.text for turn in record.turns)
                    cases.add(record.case)
                    scorer = record.outcome["scorer"]
            # Each repeat is pooled apart, since the figure falls as text grows.
            if pooled := [diversity(spoken) for spoken in texts.values()]:
                spread = statistics.stdev(pooled) if len(pooled) > 1 else None
                estimate = Estimate(statistics.fmean(pooled), None, len(cases), spread)
                metrics[arm] = {"diversity_pooled": estimate}
        remarks = [f"Contradiction was scored by {scorer}."] if scorer else []
        return {"metrics": metrics, "scorer": scorer, "remarks": remarks, **super().summarise(study)}


def _case(row: Row) -> Case:
    personas = {seat: [line for line in row.texts(f"{seat}_persona") if line] for seat in _SEATS}
    if not all(personas.values()):
        raise row.error("each persona needs at least one line")
    # An empty utterance still counts as a turn, so that the speakers keep alternating.
    opening = enumerate(row.texts("utterances", [])[:_OPENING])
    lines = [f"User {index % 2 + 1}: {text}" for index, text in opening if text]
    return Case("\n".join(["A chat between two people.", *lines]), id=row.id, data=personas)
