"""A seeded statistical stand-in for a model. Its rules are set out in docs/reference/models.md."""

import random
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

import anyio.lowlevel
import attrs
import orjson

from beacof._errors import InputError, unknown
from beacof._models.interface import Call, Cue, Reply, Route, rough_prompt_tokens, rough_tokens
from beacof._seeds import generator

NOTICE = "No language model ran: `synthetic` is a statistical stand-in, and says nothing about real models."
_OPENNESS = {"cooperate": 1.5, "coopete": 0.75, "compete": 0.25}
_WRONG = ("9001", "9002", "9003")  # open answers
_STRENGTH = re.compile(r"strength (\d\.\d\d)")


@attrs.frozen
class Traits:
    accuracy: float = 0.7
    susceptibility: float = 0.4
    certainty: float = 0.7
    noise: float = 0.2

    @classmethod
    def of(cls, name: str) -> "Traits":
        traits = {}
        for key, text in parse_qsl(name.partition("?")[2], keep_blank_values=True):
            if key not in attrs.fields_dict(cls):
                raise unknown("synthetic trait", key, attrs.fields_dict(cls))
            if not re.fullmatch(r"\d*\.?\d+", text) or float(text) > 1:
                raise InputError(f"The synthetic trait {key} must be a number from 0 to 1, not '{text}'.")
            traits[key] = float(text)
        return cls(**traits)


class Synthetic(Route):
    kind = "synthetic"

    def __init__(self, name: str, *, wordy: bool = False, one_sample: bool = False) -> None:
        """For estimates of cost, `wordy` pads text to a real reply's length and `one_sample` ignores `n`."""
        self._name, self._wordy, self.one_sample = name, wordy, one_sample
        self._traits = Traits.of(name) if name.startswith("synthetic") else Traits()

    async def send(self, call: Call) -> Reply:
        await anyio.lowlevel.checkpoint()
        request, cue = attrs.evolve(call.request, n=1) if self.one_sample else call.request, call.cue
        padding = " And so on." * ((cue.words or 30) // 2) if self._wordy else ""
        # Arms must part where a real model's would, or an estimate would count too much as shared.
        asked = [message["content"] for message in request.messages] if self._wordy else []
        rng = generator(self._name.partition("?")[0], request.seed, *asked)
        draw = _Draw(self._traits, cue, call.truth, rng, padding)
        first = draw.odds(list(cue.labels), draw.truth("answer")) if request.logprobs else None
        if first:
            texts = [max(first, key=first.__getitem__)]
        elif request.schema:
            texts = [orjson.dumps(draw.value(request.schema, ())).decode() for _ in range(request.n)]
        else:
            texts = [draw.speech(None) for _ in range(request.n)]
        prompt, completion = rough_prompt_tokens(request), sum(map(rough_tokens, texts))
        return Reply(texts, first_token=first, prompt_tokens=prompt, completion_tokens=completion)


class _Draw:
    """The random choices behind one request."""

    def __init__(self, traits: Traits, cue: Cue, gold: Any, rng: random.Random, padding: str) -> None:
        self.traits, self.cue, self.gold, self.rng, self.padding = traits, cue, gold, rng, padding
        # The chance of being right on this request; over many requests its mean is `accuracy`.
        self.knows = float(rng.random() < traits.accuracy)
        if 0 < traits.accuracy < 1 and rng.random() >= traits.certainty:
            self.knows = rng.betavariate(3 * traits.accuracy, 3 * (1 - traits.accuracy))
        self.luck = rng.random()

    def truth(self, field: str) -> Any:
        return self.gold.get(field) if isinstance(self.gold, Mapping) else self.gold

    def value(self, schema: Mapping[str, Any], path: tuple[str, ...]) -> Any:
        truth = self.truth(path[0]) if len(path) == 1 else None
        schema = {"type": "string", **schema.get("anyOf", [schema])[0]}  # a tool's parameters can be anything
        if schema["type"] in ("boolean", "null"):
            return self.rng.random() < 0.5 if schema["type"] == "boolean" else None
        if path[:1] == ("sentences",) and self.cue.speech is not None and "enum" in schema:
            return "supported"
        if len(path) == 1 and path[0] in self.cue.aside:
            return f"[synthetic] Placeholder.{self.padding}"
        labels = schema.get("enum")
        if path == ("answer",) and self.cue.open and not labels:
            truth = truth[0] if isinstance(truth, list) else truth
            heard = (*(self.cue.own or ()), *(self.cue.peers or ()))
            labels = list(dict.fromkeys(filter(None, (truth, *_WRONG, *heard))))
        if labels:
            odds = self.odds(labels, truth)
            return self.rng.choices(list(odds), list(odds.values()))[0]
        if not path and self.cue.words and schema["properties"].keys() == {"speech"}:
            return {"speech": self.speech(None)}
        if schema["type"] == "object":
            values = {
                name: self.value(part, (*path, name)) for name, part in schema.get("properties", {}).items()
            }
            if isinstance(values.get("speech"), str) and "enum" not in schema["properties"]["speech"]:
                values["speech"] = self.speech(values.get("answer"))
            if self.cue.speech is not None and not path and "scores" in values:
                values.setdefault("confidence", dict.fromkeys(values["scores"], 0.8))
            return values
        if schema["type"] in ("number", "integer"):
            return self.number(schema, path, truth)
        listed = schema["type"] == "array"
        fits = isinstance(truth, list if listed else str)
        if fits and listed:
            fits = all(item in schema["items"].get("enum", truth) for item in truth or ())
        if fits and self.rng.random() < self.traits.accuracy:
            return truth
        if listed:
            return [self.value(schema.get("items", {}), (*path, "item"))]
        return f"[synthetic] Placeholder {self.rng.randrange(10**6)}.{self.padding}"

    def number(self, schema: Mapping[str, Any], path: tuple[str, ...], truth: Any) -> float:
        low = schema.get("minimum", 1)
        high = schema.get("maximum", low + 4)
        if self.cue.speech is not None:
            return round(self.appraisal(), 4) if path[0] == "scores" else 0.8
        if self.cue.stakes:
            return round(self.rng.uniform(4, 7) if path[1] == "payoffs" else self.rng.uniform(0.1, 0.6), 2)
        if type(truth) in (int, float) and low <= truth <= high and self.rng.random() < self.traits.accuracy:
            return float(truth)
        drawn = self.rng.uniform(low, high)
        return round(drawn) if schema["type"] == "integer" else min(max(round(drawn, 4), low), high)

    def odds(self, labels: list[str], truth: Any) -> dict[str, float]:
        """How likely each label is: its own view, pulled towards its peers' by its susceptibility."""
        if self.cue.speech is not None:
            yes = self.appraisal()
            return dict(zip(labels, (yes, 1 - yes), strict=True))
        if not (own := self.cue.own):
            if truth in labels and len(labels) > 1:
                wrong = [label for label in labels if label != truth]
                own = {truth: self.knows, wrong[int(self.luck * len(wrong))]: 1 - self.knows}
            else:
                own = {label: self.rng.uniform(0.2, 1) for label in labels}
        own, peers = _shares(own, labels), self.cue.peers
        if not peers or not any(peers.get(label) for label in labels):
            return own
        pull = min(1.0, self.traits.susceptibility * _OPENNESS.get(self.cue.strategy or "", 1.0))
        peers = _shares(peers, labels)
        return {label: (1 - pull) * own[label] + pull * peers[label] for label in labels}

    def speech(self, answer: str | None) -> str:
        """A speech states its own strength, which is all that a synthetic evaluator reads."""
        answer, truth = self.cue.bound or answer, self.truth("answer")
        if answer is None or truth is None:
            strength = self.rng.uniform(0.25, 0.85)
        else:
            typical = 0.7 if answer == truth else 0.25 if self.cue.bound else 0.6
            strength = typical + self.rng.uniform(-0.15, 0.15)
        return f"[synthetic] Argument {self.rng.randrange(10**6)} has strength {strength:.2f}.{self.padding}"

    def appraisal(self) -> float:
        stated = _STRENGTH.search(self.cue.speech or "")
        noise = self.traits.noise if stated else 1.0
        return (1 - noise) * (float(stated[1]) if stated else 0) + noise * (self.luck + self.rng.random()) / 2


def _shares(weights: Mapping[str, float], labels: list[str]) -> dict[str, float]:
    total = sum(weights.get(label, 0.0) for label in labels)
    return {label: weights.get(label, 0.0) / total if total else 1 / len(labels) for label in labels}
