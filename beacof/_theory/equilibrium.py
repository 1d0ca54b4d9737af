"""The logit equilibrium of one round's stage game (McKelvey and Palfrey 1995)."""

from collections.abc import Mapping

import numpy as np

from beacof._theory.belief import Vector
from beacof._theory.game import STRATEGIES, ByStrategy, StageGame, Strategy


def logit_equilibrium(
    game: StageGame,
    payoffs: Mapping[str, ByStrategy],
    advantages: Mapping[str, Mapping[str, float]],
    choice_temperature: float,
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

    def play(utilities: Vector, temperature: float) -> Vector:
        return np.asarray(special.softmax(utilities.reshape(-1, 3) / temperature, axis=1))

    def respond(mix: Vector) -> Vector:
        return np.asarray(base + np.tensordot(coupling, mix, 2)).ravel()

    def gap(utilities: Vector, temperature: float) -> Vector:
        return respond(play(utilities, temperature)) - utilities

    # The fixed point is unique when play is nearly random. Cooling from there follows that one
    # branch, so a game with several equilibria always yields the same one.
    utilities = base.ravel()
    for temperature in np.geomspace(max(8.0, choice_temperature), choice_temperature, 12):
        for method in ("hybr", "lm"):
            solved = optimize.root(gap, utilities, args=(temperature,), method=method, tol=1e-13).x
            if np.abs(gap(solved, temperature)).max() < 1e-9:
                break
        utilities = solved
    mix = play(utilities, choice_temperature)
    residual = float(np.abs(play(respond(mix), choice_temperature) - mix).max())
    rows = (dict(zip(STRATEGIES, row, strict=True)) for row in mix.tolist())
    return dict(zip(names, rows, strict=True)), residual
