"""One question, as it was read."""

from collections.abc import Mapping, Sequence

import attrs

from beacof._data.open_answers import OpenAnswer
from beacof._data.questions.golds import Answer
from beacof._data.questions.labels import YES_NO
from beacof._data.questions.options import LABELS
from beacof._data.values import as_choice
from beacof._errors import InputError


@attrs.frozen(kw_only=True)
class Item:
    """A question of a file, as `read_items` returns it. `Case.of(item)` makes it a case."""

    id: str
    question: str
    passage: str
    options: Mapping[str, str]
    """By letter; a label is its own key."""
    gold: str | list[str] | None
    """An option's key; or an open answer in its normal form, or a list of those that count as right."""
    open_answer: OpenAnswer | None
    _source: Answer = attrs.field(eq=False, repr=False)

    @property
    def text(self) -> str:
        """The passage and the question, as prompts show them."""
        text = self.question
        if tuple(self.options) == YES_NO:
            text = f"Yes or no: {text}" if self.passage else f"Is this true, yes or no? {text}"
        elif self._source.offered.source == LABELS:
            text += f"\nAnswer with the label that fits: {', '.join(self.options)}."
        return f"Passage: {self.passage}\n{text}" if self.passage else text

    def gold_among(self, labels: Sequence[str]) -> str:
        """The label that the gold answer names, in any letter case."""
        gold = self.options.get(str(self.gold), str(self.gold))
        return self._source.read(lambda _: as_choice(gold, {x: x for x in labels}))

    def error(self, cause: str) -> InputError:
        """An error to raise about this question, with its file and place before the cause."""
        return self._source.entry.error(cause)
