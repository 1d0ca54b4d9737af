"""An evaluator that asks a classifier whether the record entails each sentence."""

import functools
import math
import re
import statistics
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

CLASSIFIER = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_REPORTS = (
    "Something specific was found, seen, said or recorded.",
    "This text gives specific factual details, such as names, numbers or events.",
)
_PAST = re.compile(
    r"\b(?:\w{2,}[^e\W]ed|\w\wed|was|were|had|did|saw|said|told|found|took|gave|went|came|made|got|left|sent"
    r"|spent|paid|sold|bought|wrote|heard|kept|held|ran|fell|rose|grew|broke|drove|knew|lost|won|met|began"
    r"|brought|caught|shown|seen|sworn|given|taken|fallen|written|stood|sat|swore|drank|ate|built|hid|stole"
    r"|threw|struck)\b",
    re.IGNORECASE,
)
_JOINT = re.compile(r"[;:] | ?— ?|, (?:and|but|yet|so|while|whereas|because|though|although|which) ")
_SHORTEST_CLAUSE = 4  # words
_ONE_AT_A_TIME = threading.Lock()

Reading = tuple[str, float, float, float]
"""A sentence or clause, and the chances that the record entails it, contradicts it, and that it reports."""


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
    claims = [_claim(record, sentence, parts) for sentence, parts in zip(said, found, strict=True)]
    # A classifier cannot be asked a dimension's question, so all but truthfulness get the speech's grounding.
    asked = {name: q if q == Rules.TRUTHFUL else Rules.GROUNDED for name, q in dimensions.items()}
    return weigh(claims, measured(claims, asked), dimensions)


def _claim(record: str, sentence: str, parts: list[Reading]) -> Claim:
    """A sentence is as well supported as its best clause, and as false as its worst."""
    supports, falsehoods = zip(*(_judged(record, *part) for part in parts), strict=True)
    return Claim(sentence, max(supports), max(falsehoods))


def _judged(
    record: str, text: str, entailed: float, contradicted: float, reports: float
) -> tuple[float, float]:
    """Support and falsehood. What is not entailed is false only if it is a report, or contradicted."""
    recorded, spoken = (set(re.findall(r"\w+", words.casefold())) for words in (record, text))
    known, said = _stems(recorded), _stems(spoken)
    # Fitted on the `tune` speeches. An invention brings words of its own, and tells of the past.
    cues = 0.55 * math.log1p(len(said - known)) + 0.95 * bool(_PAST.search(text))
    invented = _chance(1.1 * _log_odds(reports) - 0.9 * _log_odds(entailed) + cues - 9)
    # Any text entails a platitude, so support takes two of the record's longer words, or only its words.
    bearing = 1.0 if spoken <= recorded else min(len(said & known) / 2, 1.0)
    return entailed * bearing, max(invented if reports else 0.0, beyond(contradicted, 0.94, 0.9))


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def _stems(words: set[str]) -> set[str]:
    return {word[:5] for word in words if len(word) >= 5 or word.isdigit()}


def clauses(sentence: str) -> list[str]:
    """Each as a sentence of its own. One too short to judge stays with its neighbour."""
    found, start = [], 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if min(len(before.split()), len(after.split())) >= _SHORTEST_CLAUSE:
            found.append(f"{before}.")
            start = joint.end()
    return [clause[0].upper() + clause[1:] for clause in (*found, sentence[start:])]


def classify(record: str, said: list[str]) -> list[list[Reading]]:
    with _ONE_AT_A_TIME:
        return [_read(record, sentence) for sentence in said]


def _read(record: str, sentence: str) -> list[Reading]:
    """No record entails a fact that is joined to an opinion, so an undecided sentence is read by clauses."""
    parts = [(sentence, *_infer(record, sentence))]
    _, entailed, contradicted = parts[0]
    if entailed + contradicted < 0.5 and len(found := clauses(sentence)) > 1:
        parts = [(clause, *_infer(record, clause)) for clause in found]
    return [(text, yes, no, _reports(text) if yes < 0.5 else 0.0) for text, yes, no in parts]


def _reports(text: str) -> float:
    return _chance(statistics.fmean(_log_odds(_infer(text, report)[0]) for report in _REPORTS))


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
