"""When two models disagree, who moves whom? After *Peer Influence across Heterogeneous AI Models*."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from beacof import Case, Episode, Estimate, InputError, Scenario, Study
from scenarios.influence.commands import EXTRAS
from scenarios.influence.findings import findings
from scenarios.influence.rounds import alone, reconsider
from scenarios.influence.settings import InfluenceSettings, choose_pairs
from scenarios.influence.stages import Stages
from scenarios.influence.tasks import DATA_SETS, read_items
from scenarios.influence.views import charts


class PeerInfluence(Scenario[InfluenceSettings]):
    """Models label items alone, then reconsider on hearing a peer who disagrees."""

    Settings = InfluenceSettings
    defaults = {"model": [f"local/HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("360M", "135M")]}
    demo = {"limit": 4, "draws": 3}
    data_sets = DATA_SETS
    extras = EXTRAS

    def load(self, data: Path | None, settings: InfluenceSettings) -> Sequence[Case]:
        return read_items(data, settings)

    def text_shown(self, episode: Episode[InfluenceSettings]) -> str:
        return f"{episode.case.text}\n{episode.case.data['question']}"

    def check(self, study: Study[InfluenceSettings]) -> Iterable[str]:
        first, second = (label.casefold() for label in study.cases[0].data["labels"])
        alike = first.startswith(second[:2]) or second.startswith(first[:2])
        for settings in study.arms.values():
            choose_pairs(settings.pairs, study.models)
            if settings.estimator == "logprob" and alike:
                raise InputError(
                    f"estimator=logprob reads a reply's first token, and '{first}' and '{second}' start "
                    "alike. Rename a label, or use estimator=sampled."
                )
        return ()

    async def conduct(self, study: Study[InfluenceSettings]) -> None:
        stages = Stages(study)
        await stages.first_round()
        await stages.second_round()

    async def play(self, episode: Episode[InfluenceSettings]) -> Mapping[str, Any]:
        return await (alone if episode.setup["round"] == 1 else reconsider)(episode)

    def summarise(self, study: Study[InfluenceSettings]) -> Mapping[str, Any]:
        stages = Stages(study)
        meetings = map(stages.meeting, stages.pairs)
        found = findings(stages.alone(), meetings, stages.gold(), stages.shared.normalise)
        if dropped := study.cases[0].data.get("cleaned"):
            loaded = dropped + len(study.all_cases)
            found["remarks"].append(f"Cleaning dropped {dropped:,} of {loaded:,} items.")
        metrics = {
            pair.episodes: {
                "influence": Estimate(scores["influence"], scores["ci95"], scores["influence_items"])
            }
            for pair, scores in zip(stages.pairs, found["pairs"], strict=True)
            if scores["influence"] is not None
        }
        page = charts(found, other_metrics=type(self).score is not Scenario.score)
        return found | {"metrics": metrics, "influence": page}
