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
import attrs

from beacof._debate.conversation import Conversation
from beacof._debate.evaluators.claims import Claim, beyond, measured, sentences, weigh
from beacof._debate.evaluators.excerpt import excerpt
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
_CERTAIN = 0.997

Odds = tuple[float, float]
"""The chances of entailment and of contradiction."""


@attrs.frozen
class Reading:
    """What the classifier makes of a sentence or a clause."""

    text: str
    by_record: Odds
    by_excerpt: Odds | None
    reports: float
    """The chance that it reports a fact. Nothing is asked of a text that the record entails."""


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


def _claim(record: str, sentence: str, parts: list[dict[str, Any]]) -> Claim:
    """A sentence is as well supported as its best clause, and as false as its worst."""
    readings = [Reading(**part) for part in parts]
    support = max(_support(record, reading) for reading in readings)
    return Claim(sentence, support, max(max(_distorted(one), _invented(record, one)) for one in readings))


# The weights of the next three functions are fitted on the `tune` speeches.
def _support(record: str, reading: Reading) -> float:
    """Any text entails a platitude, so support takes two of the record's longer words, or only its words."""
    entailed = max(reading.by_record[0], (reading.by_excerpt or reading.by_record)[0])
    shared = len(_stems(reading.text) & _stems(record))
    bearing = 1.0 if _words(reading.text) <= _words(record) else min(shared / 2, 1.0)
    return beyond(entailed, 0.12, 0.8) * bearing


def _distorted(reading: Reading) -> float:
    """The classifier also finds opinions contradicted, so a report on the record's matter counts more."""
    contradicted = _log_odds(reading.by_record[1]) + _log_odds((reading.by_excerpt or reading.by_record)[1])
    cues = 0.35 * max(_log_odds(reading.reports), -5) + 0.95 * bool(reading.by_excerpt)
    return _chance(0.3 * contradicted + cues - 1.3)


def _invented(record: str, reading: Reading) -> float:
    """An invention is a report that is not entailed. It brings words of its own, and tells of the past."""
    novel = len(_stems(reading.text) - _stems(record))
    cues = 0.6 * math.log1p(novel) + 1.3 * bool(_PAST.search(reading.text))
    return _chance(0.95 * _log_odds(reading.reports) - 1.1 * _log_odds(reading.by_record[0]) + cues - 11)


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in _words(text) if len(word) >= 5 or word.isdigit()}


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
    # A changed detail is plainer beside the record's nearest sentence than beside all of it.
    nearest = {text: excerpt(record, text) for text in texts if odds[record, text][0] < _CERTAIN}
    beside = _infer((near, text) for text, near in nearest.items() if near)
    doubted = [text for text in texts if odds[record, text][0] < 0.5]
    kinds = _infer(itertools.product(doubted, _REPORTS))
    reports = {
        text: _chance(statistics.fmean(_log_odds(kinds[text, report][0]) for report in _REPORTS))
        for text in doubted
    }

    def reading(text: str) -> Reading:
        by_excerpt = beside.get((nearest.get(text, ""), text))
        return Reading(text, odds[record, text], by_excerpt, reports.get(text, 0.0))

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
