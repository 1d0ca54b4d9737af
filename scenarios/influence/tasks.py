"""The items to label: which question they answer, and the optional cleaning."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

import beacof
from beacof import Case, DataSet, InputError, Item
from scenarios.influence.settings import InfluenceSettings
from scenarios.questions import usable

_TEXT, _LABEL = "text|claim|sentence|question", "label|gold|answer"
_OWN_TASK = "--set question=... --set label0=... --set label1=..."
_AUTHORS = "fridanl/InfluenceDynamicsMAS"
_DATA = f"https://raw.githubusercontent.com/{_AUTHORS}/f85ac485b8cb5f6b0b938bbce1459f0c13ca9d1d/data"
DATA_SETS = [
    DataSet(
        "commonsense",
        f"{_DATA}/commonsense/commonsense.csv",
        sha256="f8acb018130acffa01d3ae50e848f841c8c19e887ee5653d0cb8695e2ae98d9d",
        credit="CommonsenseQA 2.0, Talmor et al. 2022, CC BY 4.0.",
    ),
    DataSet("sentiment", f"{_DATA}/sentiment/sentiment.csv", credit=f"From {_AUTHORS}, at a fixed commit."),
    DataSet("sarcasm", f"{_DATA}/sarc/sarcasm.csv", credit=f"From {_AUTHORS}, at a fixed commit."),
]


class Task(NamedTuple):
    question: str
    labels: tuple[str, str]


TASKS = {
    "commonsense": Task("Going by common sense, is this true?", ("no", "yes")),
    "sentiment": Task("Is the sentiment of this text negative or positive?", ("negative", "positive")),
    "sarcasm": Task("Is this text literal or sarcastic?", ("literal", "sarcastic")),
}


def read_items(data: Path | None, settings: InfluenceSettings) -> list[Case]:
    """Each case carries its task, so that a stored run needs nothing else to be read."""
    if data is None and (settings.label0 or settings.label1):
        raise InputError(
            "Your own labels need your own items: add --data FILE, with the columns id,text,label."
        )
    path = data or Path(__file__).with_name(f"{settings.task or 'commonsense'}.csv")
    read = beacof.read_items(path, infer=False, prefer={"question": _TEXT, "answer": _LABEL})
    task = _task(read, settings)
    items = usable(
        read, lambda one: Case(_text(one, task), id=one.id, data=task._asdict(), gold=_gold(one, task))
    )
    if not (kept := cleaned(items, settings)):
        raise InputError(
            f"Cleaning dropped all {len(items):,} items. Lower min_words, or list fewer keywords."
        )
    if dropped := len(items) - len(kept):
        kept[0] = attrs.evolve(kept[0], data={**kept[0].data, "cleaned": dropped})
    return kept


def _task(items: Sequence[Item], settings: InfluenceSettings) -> Task:
    named = TASKS[settings.task] if settings.task else None
    question = (settings.question or "").strip()
    if settings.label0 is not None or settings.label1 is not None:
        first, second = (settings.label0 or "").strip(), (settings.label1 or "").strip()
        if not first or not second or first.casefold() == second.casefold():
            raise InputError("label0 and label1 must both be given, and differ.")
        if not (question := question or (named.question if named else "")):
            raise InputError("Your own labels need the question that they answer: add --set question=...")
        return Task(question, (first, second))
    seen = [_label(item).casefold() for item in items if item.gold is not None]
    if not named and seen:
        # By the majority, so that a stray label is reported with its row.
        words = [{"true": "yes", "false": "no"}.get(label, label) for label in seen]
        fitting = (t for t in TASKS.values() if 2 * sum(word in t.labels for word in words) > len(words))
        named = next(fitting, None)
    if not named:
        shown = ", ".join(label[:30] for label in sorted(set(seen))[:5])
        cause = "The data has no labels to tell the task by"
        if seen:
            cause = f"The labels ({shown}) fit no built-in task"
        raise InputError(f"{cause}. Choose with --set task={'|'.join(TASKS)}, or give your own: {_OWN_TASK}")
    return Task(question or named.question, named.labels)


def _text(item: Item, task: Task) -> str:
    if item.options and {text.casefold() for text in item.options.values()} != {
        x.casefold() for x in task.labels
    }:
        raise item.error(
            f"it has options, and this study needs the labels {' and '.join(task.labels)} alone. To leave "
            "the options out, add --field options=none"
        )
    return f"{item.passage}\n{item.question}".strip()


def _label(item: Item) -> str:
    return item.options.get(str(item.gold), str(item.gold))


def _gold(item: Item, task: Task) -> str | None:
    if item.gold is None:
        return None
    if (text := _label(item).removesuffix(".0")) in ("0", "1") and not set(task.labels) & {"0", "1"}:
        return task.labels[int(text)]
    return item.gold_among(task.labels)


def cleaned(items: Sequence[Case], settings: InfluenceSettings) -> list[Case]:
    shortest = 6 * settings.clean if settings.min_words is None else settings.min_words
    keywords = [re.escape(word.strip()) for word in (settings.keywords or "").split(",") if word.strip()]
    banned = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(keywords)})(?![a-z0-9])", re.IGNORECASE)
    kept: list[Case] = []
    for item in items:
        if len(item.text.split()) < shortest or (keywords and banned.search(item.text)):
            continue
        if settings.clean and kept and kept[-1].gold == item.gold:
            shorter, longer = sorted((item, kept[-1]), key=lambda case: len(case.text))
            if longer.text.startswith(shorter.text):
                kept[-1] = longer
                continue
        kept.append(item)
    return kept
