"""The logit equilibrium of one round's stage game (McKelvey and Palfrey 1995)."""

from collections.abc import Mapping

import numpy as np

from beacof._theory.belief import Vector
from beacof._theory.game import STRATEGIES, ByStrategy, StageGame, Strategy


def logit_equilibrium(
    game: StageGame,
    payoffs: Mapping[str, ByStrategy],
    advantages: Mapping[str, Mapping[str, float]],
    temperature: float,
) -> tuple[dict[str, dict[Strategy, float]], float]:
    """Forecasts that are each a softmax response to the others, and the largest residual left."""
    from scipy import optimize, special

    names = list(payoffs)
    base = np.array([[payoffs[name][strategy] for strategy in STRATEGIES] for name in names])
    strong, weak = np.array(game.strong), np.array(game.weak)
    coupling = np.zeros((len(names), 3, len(names), 3))
    for row, name in enumerate(names):
        for peer, p in advantages[name].items():
            coupling[row, :, names.index(peer)] = (p * strong + (1 - p) * weak) / len(advantages[name])

    def play(utilities: Vector, heat: float) -> Vector:
        return np.asarray(special.softmax(utilities.reshape(-1, 3) / heat, axis=1))

    def respond(mix: Vector) -> Vector:
        return np.asarray(base + np.tensordot(coupling, mix, 2)).ravel()

    def gap(utilities: Vector, heat: float) -> Vector:
        return respond(play(utilities, heat)) - utilities

    # The fixed point is unique when play is nearly random. Cooling from there follows that one
    # branch, so a game with several equilibria always yields the same one.
    utilities = base.ravel()
    for heat in np.geomspace(max(8.0, temperature), temperature, 12):
        for method in ("hybr", "lm"):
            solved = optimize.root(gap, utilities, args=(heat,), method=method, tol=1e-13).x
            if np.abs(gap(solved, heat)).max() < 1e-9:
                break
        utilities = solved
    mix = play(utilities, temperature)
    residual = float(np.abs(play(respond(mix), temperature) - mix).max())
    rows = (dict(zip(STRATEGIES, row, strict=True)) for row in mix.tolist())
    return dict(zip(names, rows, strict=True)), residual
