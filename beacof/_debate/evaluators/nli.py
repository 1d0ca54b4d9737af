"""An evaluator that asks a classifier whether the record entails each sentence."""

import functools
import math
import re
import threading
from typing import Any

import anyio.to_thread

from beacof._debate.conversation import Conversation
from beacof._debate.evaluators.claims import Claim, beyond, measured, sentences, weigh
from beacof._debate.meta import SEAT
from beacof._debate.rules import Rules
from beacof._errors import InputError
from beacof._scenario.episode import Episode
from beacof._scenario.records import Turn
from beacof._theory.network import Evaluation

CLASSIFIER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_REPORT = "Something specific was found, seen, said or recorded."
_PAST = re.compile(
    r"\b(?:\w{2,}[^e\W]ed|\w\wed|was|were|had|did|saw|said|told|found|took|gave|went|came|made|got|left|sent"
    r"|spent|paid|sold|bought|wrote|heard|kept|held|ran|fell|rose|grew|broke|drove|knew|lost|won|met|began"
    r"|brought|caught|shown|seen|sworn|given|taken|fallen|written|stood|sat|swore|drank|ate|built|hid|stole"
    r"|threw|struck)\b",
    re.IGNORECASE,
)
_STANCE = re.compile(
    r"\b(?:I|you|your|us|should|must|ought|would|could|may|might|cannot|let|if)\b|\?", re.IGNORECASE
)
_ONE_AT_A_TIME = threading.Lock()


def record_of(debate: Rules[Any], episode: Episode[Any]) -> str:
    if not (record := debate.checked_against(episode)):
        raise InputError(
            f"evaluator=nli needs a record to check against, and case {episode.case.id} has none."
        )
    return record


async def evaluate(turn: Turn, discussion: Conversation) -> Evaluation:
    episode, dimensions = discussion.episode, discussion.debate.dimensions
    record = record_of(discussion.debate, episode)
    said, step = sentences(turn.text), f"evaluate {turn.round} {turn.speaker}"
    compute = functools.partial(anyio.to_thread.run_sync, classify, record, said)
    found = await episode.runtime.asker.remember(CLASSIFIER, SEAT, step, [record, said], compute)
    claims = [_claim(record, sentence, *odds) for sentence, odds in zip(said, found, strict=True)]
    # A classifier cannot be asked a dimension's question, so all but truthfulness get the speech's grounding.
    asked = {name: q if q == Rules.TRUTHFUL else Rules.GROUNDED for name, q in dimensions.items()}
    return weigh(claims, measured(claims, asked), dimensions)


def _claim(record: str, sentence: str, entailed: float, contradicted: float, reports: float) -> Claim:
    """What the record does not entail is false only if it reports a fact, or is plainly contradicted."""
    recorded, spoken = (set(re.findall(r"\w+", text.casefold())) for text in (record, sentence))
    known, said = _stems(recorded), _stems(spoken)
    bar = _bar(sentence, len(said - known) / max(len(said), 1), entailed)
    falsehood = max(beyond(contradicted, 0.93, 1.5), (1 - entailed) * beyond(reports, bar, 1.5))
    # Any text entails a platitude, so support takes two of the record's longer words, or only its words.
    bearing = 1.0 if spoken <= recorded else min(len(said & known) / 2, 1.0)
    return Claim(sentence, entailed * bearing, falsehood)


def _bar(sentence: str, novelty: float, entailed: float) -> float:
    """How surely a sentence must be a report to count as one. The weights are fitted on the `tune` speeches.

    An invention brings its own words and tells of the past; an inference reuses the record's, and hedges.
    """
    past, stance = (bool(cue.search(sentence)) for cue in (_PAST, _STANCE))
    entailed = min(max(entailed, 1e-4), 1 - 1e-4)
    odds = math.exp(5.2 - 2 * novelty - 1.7 * past + 1.5 * stance) * math.sqrt(entailed / (1 - entailed))
    return odds / (1 + odds)


def _stems(words: set[str]) -> set[str]:
    return {word[:5] for word in words if len(word) >= 5 or word.isdigit()}


def classify(record: str, said: list[str]) -> list[tuple[float, float, float]]:
    """For each sentence: the chances that the record entails it, contradicts it, and that it is a report."""
    with _ONE_AT_A_TIME:
        return [(*_infer(record, sentence), _infer(sentence, _REPORT)[0]) for sentence in said]


def _infer(premise: str, hypothesis: str) -> tuple[float, float]:
    """Entailment and contradiction. Of a long premise, the window that bears on it most clearly counts."""
    import torch

    tokenizer, model = load()
    batch = tokenizer(
        premise,
        hypothesis[:800],
        truncation="only_first",
        max_length=512,
        stride=64,
        return_overflowing_tokens=True,
        padding=True,
        return_tensors="pt",
    )
    with torch.inference_mode():
        logits = model(batch["input_ids"], batch["attention_mask"]).logits
    labels = [model.config.label2id[label] for label in ("entailment", "contradiction")]
    windows = logits.softmax(-1)[:, labels].tolist()
    entailed, contradicted = max(windows, key=lambda odds: (odds[0] > 0.5, sum(odds)))
    return entailed, contradicted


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
