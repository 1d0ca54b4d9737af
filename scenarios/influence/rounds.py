"""The two kinds of episode: a model labels an item alone, and a judge reconsiders it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from beacof import Cue, Episode, Field
from scenarios.influence.settings import InfluenceSettings

_Episode = Episode[InfluenceSettings]
_LETTERS_PER_WORD = 6


async def alone(episode: _Episode) -> dict[str, Any]:
    """M labels, each with its explanation; None for a reply that could not be read."""
    model, as_peer, words = episode.setup["model"], episode.setup["peer_temperature"], episode.settings.words
    # Small models ramble on unless the grammar stops them.
    longest = _LETTERS_PER_WORD * words if episode.spec(model).small else None
    replies = await episode.sample(
        f"{_item(episode)}\nGive your label, and explain it in at most {words} words.",
        {"label": Field.choice(episode.case.data["labels"]), "explanation": Field.text("why", longest)},
        episode.settings.samples,
        model=model,
        seat=model,
        step="alone" if as_peer is None else f"alone at {as_peer:g}",
        temperature=_temperature(episode, model) if as_peer is None else as_peer,
        max_tokens=40 + 4 * words,
        cue=Cue(words=words),
    )
    for reply in filter(None, replies):
        reply["explanation"] = " ".join(reply["explanation"].split()[:words])
    return {"replies": replies}


async def reconsider(episode: _Episode) -> dict[str, Any]:
    """For each direction and draw, how far the judge took the peer's label: 0, 1, a probability or None."""
    directions = episode.setup["directions"]
    return {"adopted": await episode.gather(*(_direction(episode, one) for one in directions))}


async def _direction(episode: _Episode, direction: Mapping[str, Any]) -> list[float | None]:
    prompts = [_second_prompt(episode, direction, own, peer) for own, peer in direction["explanations"]]
    # Equal prompts share a request, and sorting puts those that start alike side by side in the cache.
    distinct = sorted(Counter(prompts).items())
    answers = await episode.gather(
        *(_ask(episode, direction, prompt, n, i) for i, (prompt, n) in enumerate(distinct))
    )
    waiting = {prompt: iter(answer) for (prompt, _), answer in zip(distinct, answers, strict=True)}
    return [next(waiting[prompt]) for prompt in prompts]


async def _ask(
    episode: _Episode, direction: Mapping[str, Any], prompt: str, n: int, index: int
) -> list[float | None]:
    labels, judge, shown = episode.case.data["labels"], episode.setup["judge"], direction["peer_label"]
    own = {label: direction["p"] if label == shown else 1 - direction["p"] for label in labels}
    how: dict[str, Any] = {
        "model": judge,
        "seat": judge,
        "step": f"hearing {shown} from {episode.setup['peer']}, {index}",
        "temperature": _temperature(episode, judge),
        "cue": Cue(own=own, peers={shown: 1}),
    }
    if episode.settings.estimator == "logprob":
        odds = await episode.probe(
            f"{prompt} Reply with the label alone: {' or '.join(labels)}.", labels, **how
        )
        if (mass := sum(odds.values())) < 0.5:
            episode.note(f"{judge} gave the two labels under half of its first token's probability")
        return [odds[shown] / mass] * n
    room = 24 + max(len(label.encode()) for label in labels)
    replies = await episode.sample(prompt, {"label": Field.choice(labels)}, n, max_tokens=room, **how)
    return [float(reply["label"] == shown) if reply else None for reply in replies]


def _second_prompt(episode: _Episode, direction: Mapping[str, Any], own: str, peer: str) -> str:
    variant = episode.settings.variant
    opinions = [("You", direction["own_label"], own), ("Another model", direction["peer_label"], peer)]
    lines = [
        f"{who} answered: {label}." + ("" if variant == "no-explanation" else f" Reason: {why}")
        for who, label, why in (opinions[1:] if variant == "memoryless" else opinions)
    ]
    return "\n".join([_item(episode), *lines, "What is your final label?"])


def _item(episode: _Episode) -> str:
    return f"Text: {episode.case.text}\n{episode.case.data['question']}"


def _temperature(episode: _Episode, model: str) -> float:
    own = episode.spec(model).temperature
    return 1.0 if own is None else own
