"""An episode's allowance of checks, and the claims that it is spent on."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from beacof._events.kinds import Evidence
from beacof._evidence.claims import claims_in
from beacof._scenario.episode import Episode
from beacof._scenario.records import Turn
from beacof._theory.challenges import Speaker, allowance, assign
from beacof._trust.network import BeliefNetwork


class Checks:
    def __init__(self, episode: Episode[Any]) -> None:
        self._episode = episode
        used = sum(
            {one.message: len(one.evaluation.claims) for one in episode.runtime.log.of(Evidence)}.values()
        )
        self._left = max(allowance(episode.settings.checks, episode.rng("checks")) - used, 0)

    def challenged(
        self, turns: Sequence[Turn], network: BeliefNetwork, rounds_left: int
    ) -> dict[str, list[str | None]]:
        """By speaker, a challenger for each claim that is to be checked. Rounds share what is left."""
        speakers = [
            Speaker(
                one.speaker, len(claims_in(one.text)), one.answer, one.strategy, network.trust(one.speaker)
            )
            for one in turns
        ]
        share, found = math.ceil(self._left / max(rounds_left, 1)), defaultdict(list)
        for subject, challenger in assign(share, speakers, self._episode.rng("challenges", rounds_left)):
            found[subject].append(challenger)
        return found

    def spend(self, turn: Turn, most: int | None) -> list[str]:
        """The claims to check. Chance picks them, so that no place in a speech is safe."""
        claims = claims_in(turn.text)
        count = min(most or len(claims), len(claims), self._left)
        self._left -= count
        drawn = self._episode.rng("claims", turn.round, turn.speaker).sample(range(len(claims)), count)
        return [claims[place] for place in sorted(drawn)]
