"""A model that keeps its prompts and says what a test tells it to, and a small debate to try it on."""

import json
import re
from pathlib import Path

import pytest

import beacof
from beacof import Agent, Case, Debate
from beacof._models.interface import Call, Cue
from beacof._models.synthetic import Synthetic

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data in ../shared is absent")


class Scripted:
    """`script(prompt, keys)` gives a reply, or None to leave it to a stand-in that knows no truth."""

    __name__ = "scripted"

    def __init__(self, script=lambda prompt, keys: None):
        self.script, self.prompts = script, []

    async def __call__(self, request):
        prompt = request.messages[-1]["content"]
        self.prompts.append(prompt)
        keys = set(request.schema["properties"]) if request.schema else set()
        if speech := keys == {"speech"}:  # a script gives a speech alike, whether or not a field is wanted
            keys = set()
        reply = self.script(prompt, keys)
        reply = {"speech": reply} if speech and isinstance(reply, str) else reply
        if reply is None:
            return await Synthetic("synthetic").send(Call("synthetic", request, Cue()))
        return json.dumps(reply) if isinstance(reply, dict) else reply

    def to(self, seat):
        return [prompt for prompt in self.prompts if speaker(prompt) == seat]


def speaker(prompt):
    found = re.search(r"You speak as ([\w ]+)\.", prompt)
    return found and found[1].lower().replace(" ", "_")


def judged(prompt):
    return re.search(r"last speech, by ([\w ]+),", prompt)[1].lower().replace(" ", "_")


def rated(dimensions, score, confidence=0.8):
    return {"scores": dict.fromkeys(dimensions, score), "confidence": dict.fromkeys(dimensions, confidence)}


def stakes(names, payoffs=(5, 6, 7), forecast=(0.2, 0.3, 0.5)):
    each = {"payoffs": payoffs, "forecast": forecast}
    return {
        name: {key: dict(zip(beacof.Strategy, row, strict=True)) for key, row in each.items()}
        for name in names
    }


class Pair(Debate):
    agents = (Agent("ann", private="ANN-SECRET"), Agent("bob", private="BOB-SECRET"))
    dimensions = {name: f"Is it {name}?" for name in "vwxyz"}
    cases = [
        Case(f"Which holds in case {n}?", options=["this", "that", "neither"], gold="ABA"[n])
        for n in range(3)
    ]


class Plain(Pair):
    """Its agents know the same, so plain voters stand in for them."""

    agents = (Agent("ann"), Agent("bob"))
