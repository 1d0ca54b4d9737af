"""Tidying the text of a reply, and reading it as a speech."""

import functools
import re
from collections.abc import Sequence

from beacof._calls.sentences import whole_sentences
from beacof._models.reasoning import spoken

_FENCE = re.compile(r"```(?:[a-zA-Z][a-zA-Z5]{0,11}(?=[ \t]*[\r\n{\[]))?")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")


class Unreadable(Exception):
    """A reply that cannot be read without guessing. The message is shown to the model."""


def visible(reply: str | None) -> str:
    """The reply without its reasoning blocks and code fences."""
    text = spoken(reply or "")
    if "```" in text:
        text = _FENCE.sub("", text)
    if not (text := text.strip()):
        raise Unreadable("it was empty")
    return text


def title(name: str) -> str:
    """How a seat's name is written in a transcript."""
    return name[:1].upper() + name[1:].replace("_", " ")


@functools.lru_cache(maxsize=256)
def _label(names: tuple[str, ...], start: str) -> re.Pattern[str]:
    either = "|".join("[ _]".join(map(re.escape, re.split("[ _]", name))) for name in names)
    return re.compile(
        rf"{start}[*# ]{{0,6}}(?:{either})(?: \([^()\n]{{0,80}}\))?\*{{0,2}}[:：]\*{{0,2}}", re.I
    )


def read_speech(reply: str | None, speaker: str, others: Sequence[str], cut: bool = False) -> str:
    """The speaker's own words, up to the last whole sentence if the reply was `cut` short."""
    text = _label((speaker,), "^").sub("", visible(reply)).strip()
    labelled = ":" in text or "：" in text
    if labelled and others and (intrusion := _label(tuple(others), r"(?:^|\n|(?<=[.!?。]) )").search(text)):
        text, cut = text[: intrusion.start()].strip(), False
        if not text:
            raise Unreadable(f"it spoke as someone else, and you are {title(speaker)}")
    if cut:
        text = whole_sentences(text)
        if not text:
            raise Unreadable("it stopped in the middle of its first sentence")
    if not _WORD.search(text):
        raise Unreadable("it had no words")
    return text


def repeats(speech: str, earlier: Sequence[str]) -> bool:
    """Whether most of a speech's three-word phrases come from one earlier speech."""
    phrases = _phrases(speech)
    return bool(phrases) and any(len(phrases & _phrases(old)) > 0.5 * len(phrases) for old in earlier)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    return set(zip(words, words[1:], words[2:], strict=False))
