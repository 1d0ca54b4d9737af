"""One round's arithmetic, from stakes and beliefs to utilities. The engine and the audit share it."""

from collections.abc import Mapping
from typing import NamedTuple

import attrs

from beacof._theory.equilibrium import logit_equilibrium
from beacof._theory.game import STRATEGIES, StageGame, Strategy, expected_utilities

ByAgent = Mapping[str, dict[Strategy, float]]
_CERTAIN = {played: {option: float(option == played) for option in STRATEGIES} for played in STRATEGIES}


class Hindsight(NamedTuple):
    regret: float
    epsilon: float
    brier: float


@attrs.frozen
class RoundUtilities:
    game: StageGame
    payoffs: ByAgent
    forecasts: ByAgent
    advantages: Mapping[str, dict[str, float]]
    residual: float | None

    @classmethod
    def of(
        cls,
        game: StageGame,
        advantages: Mapping[str, dict[str, float]],
        payoffs: ByAgent,
        forecasts: ByAgent,
        equilibrium_at: float | None,
    ) -> "RoundUtilities":
        """With `equilibrium_at`, the logit equilibrium at that temperature replaces the forecasts."""
        if equilibrium_at is None:
            return cls(game, payoffs, forecasts, advantages, None)
        solved, residual = logit_equilibrium(game, payoffs, advantages, equilibrium_at)
        return cls(game, payoffs, solved, advantages, residual)

    def utilities(self, name: str, play: ByAgent | None = None) -> dict[Strategy, float]:
        """An agent's expected utilities against the forecasts, or against other `play`."""
        peers = [(p, (play or self.forecasts)[peer]) for peer, p in self.advantages[name].items()]
        return expected_utilities(self.game, self.payoffs[name], peers)

    def hindsight(self, name: str, played: Mapping[str, Strategy]) -> Hindsight:
        """Once everyone has chosen."""
        real = {who: _CERTAIN[played[who]] for who in (name, *self.advantages[name])}
        payoffs, utilities, forecast = self.payoffs[name], self.utilities(name, real), self.forecasts[name]
        return Hindsight(
            regret=max(payoffs.values()) - payoffs[played[name]],
            epsilon=max(utilities.values()) - utilities[played[name]],
            brier=sum((forecast[option] - real[name][option]) ** 2 for option in STRATEGIES),
        )
