"""An evaluator that asks a classifier whether the record entails each sentence."""

import functools
import itertools
import math
import re
import statistics
import threading
from collections import defaultdict
from collections.abc import Iterable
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
_BATCH = 8  # a pass has a high fixed cost, but its memory grows with the batch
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
    return [clause[0].upper() + clause[1:] for clause in (*found, sentence[start:])] if found else [sentence]


def classify(record: str, said: list[str]) -> list[list[Reading]]:
    """No record entails a fact that is joined to an opinion, so an undecided sentence is read by clauses."""
    odds = _infer((record, sentence) for sentence in said)
    parts = [clauses(one) if sum(odds[record, one]) < 0.5 else [one] for one in said]
    texts = list(itertools.chain(*parts))
    odds |= _infer((record, text) for text in texts if (record, text) not in odds)
    doubted = [text for text in texts if odds[record, text][0] < 0.5]
    kinds = _infer(itertools.product(doubted, _REPORTS))
    reports = {
        text: _chance(statistics.fmean(_log_odds(kinds[text, report][0]) for report in _REPORTS))
        for text in doubted
    }
    return [[(text, *odds[record, text], reports.get(text, 0.0)) for text in own] for own in parts]


def _infer(pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], tuple[float, float]]:
    """Entailment and contradiction. Of a long premise, the window that bears on it most clearly counts."""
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
