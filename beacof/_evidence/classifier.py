"""Running the classifier behind `evaluator=nli` on the sentences of a speech."""

import functools
import itertools
import re
import statistics
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import attrs

from beacof._errors import InputError
from beacof._evidence.excerpt import excerpt

CLASSIFIER = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_REPORTS = (
    "Something specific was found, seen, said or recorded.",
    "This text gives specific factual details, such as names, numbers or events.",
)
_JOINT = re.compile(r"[;:] | ?— ?|, (?:and|but|yet|so|while|whereas|because|though|although|which) ")
_SHORTEST_CLAUSE = 4  # words
_BATCH = 8  # a pass has a high fixed cost, but its memory grows with the batch
_ONE_AT_A_TIME = threading.Lock()
_CERTAIN = 0.997

Odds = tuple[float, float]
"""The chances of entailment and of contradiction."""


@attrs.frozen
class Entailment:
    """What the classifier makes of a sentence or a clause."""

    text: str
    by_record: Odds
    by_excerpt: Odds | None
    reports: float
    """The chance that it reports a fact. Nothing is asked of a text that the record entails."""


def clauses(sentence: str) -> list[str]:
    """Each as a sentence of its own. One too short to judge stays with its neighbour."""
    found, start = [], 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if min(len(before.split()), len(after.split())) >= _SHORTEST_CLAUSE:
            found.append(f"{before}.")
            start = joint.end()
    return [clause[0].upper() + clause[1:] for clause in (*found, sentence[start:])] if found else [sentence]


def classify(record: str, said: list[str]) -> list[list[Entailment]]:
    """No record entails a fact that is joined to an opinion, so an undecided sentence is read by clauses."""
    odds = _infer((record, sentence) for sentence in said)
    parts = [clauses(one) if sum(odds[record, one]) < 0.5 else [one] for one in said]
    texts = list(itertools.chain(*parts))
    odds |= _infer((record, text) for text in texts if (record, text) not in odds)
    # A changed detail is plainer beside the record's nearest sentence than beside all of it.
    nearest = {text: excerpt(record, text) for text in texts if odds[record, text][0] < _CERTAIN}
    beside = _infer((near, text) for text, near in nearest.items() if near)
    doubted = [text for text in texts if odds[record, text][0] < 0.5]
    kinds = _infer(itertools.product(doubted, _REPORTS))
    reports = {text: statistics.fmean(kinds[text, report][0] for report in _REPORTS) for text in doubted}

    def reading(text: str) -> Entailment:
        by_excerpt = beside.get((nearest.get(text, ""), text))
        return Entailment(text, odds[record, text], by_excerpt, reports.get(text, 0.0))

    return [list(map(reading, own)) for own in parts]


def _infer(pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Odds]:
    """Of a long premise, the window that bears on it most clearly counts."""
    import torch

    if not (asked := list(dict.fromkeys(pairs))):
        return {}
    with _ONE_AT_A_TIME, torch.inference_mode():
        tokenizer, model = load()
        rows = tokenizer(
            [premise for premise, _ in asked],
            [hypothesis[:800] for _, hypothesis in asked],
            truncation="only_first",
            max_length=512,
            stride=64,
            return_overflowing_tokens=True,
            padding=True,
            return_tensors="pt",
        )
        batches = zip(rows["input_ids"].split(_BATCH), rows["attention_mask"].split(_BATCH), strict=True)
        chances = torch.cat([model(*batch).logits for batch in batches]).softmax(-1)
    labels = [model.config.label2id[label] for label in ("entailment", "contradiction")]
    windows = defaultdict(list)
    for number, odds in zip(
        rows["overflow_to_sample_mapping"].tolist(), chances[:, labels].tolist(), strict=True
    ):
        windows[asked[number]].append(tuple(odds))
    return {pair: max(own, key=lambda odds: (odds[0] > 0.5, sum(odds))) for pair, own in windows.items()}


@functools.cache
def load() -> tuple[Any, Any]:
    try:
        import torch
        import transformers
    except ImportError:
        raise InputError(
            "evaluator=nli needs the extra `nli`: pip install '.[nli]' in the checkout."
        ) from None
    try:
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            CLASSIFIER, dtype=torch.float32
        )
        return transformers.AutoTokenizer.from_pretrained(CLASSIFIER), model.eval()
    except OSError as error:
        raise InputError(f"{CLASSIFIER} could not be loaded: {str(error).splitlines()[0]}") from None
