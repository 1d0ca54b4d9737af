"""Questions without options: their answers are yes and no, a set of labels, or open."""

import warnings
from collections import Counter
from collections.abc import Sequence

from beacof._data.header import alternatives, fold
from beacof._data.limits import Value, listing, quote
from beacof._data.open_answers import LONGEST, kind_of
from beacof._data.questions import names
from beacof._data.questions.entry import as_row, first_in, loosely
from beacof._data.questions.faults import ERROR_VALUE
from beacof._data.questions.golds import Answer, whole_number
from beacof._data.values import as_text, truth_of

YES_NO = ("yes", "no")
_UNDECIDED = ("maybe", "unknown", "unsure", "uncertain", "neutral", "neither", "both")
_MOST_INFERRED = 30
_TIMES_EACH = 4
# How R, pandas and SQL write a blank. Their case matters: Na is sodium.
_BLANKS = ("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?", "TBD")


def texts_of(answer: Answer) -> list[str]:
    """The one answer, or each of several that count as right."""

    def parts(value: Value) -> list[str]:
        inner = loosely(value)
        if (
            isinstance(inner, dict)
            and (found := [first_in(as_row(inner), n)[1] for n in ("text|value", "aliases")])[0]
        ):
            return [text for part in found for text in parts(part)]
        if isinstance(inner, list) and (inner is value or all(isinstance(item, str) for item in inner)):
            return [text for item in inner for text in parts(item)]
        return [] if value in (None, "") else [as_text(value)]

    return answer.read(parts)


def require_value(answer: Answer) -> None:
    for text in texts_of(answer):
        if text in _BLANKS or ERROR_VALUE.fullmatch(text):
            raise answer.entry.error(f"{quote(answer.name)} is {quote(text)}, which stands for no value")


def is_yes_no(answer: Answer) -> bool:
    return bool(texts := texts_of(answer)) and all(truth_of(text) is not None for text in texts)


def without_withheld(answers: Sequence[Answer]) -> list[Answer]:
    """Inference data sets write a missing label as "-", or as -1 beside 0, 1 and 2."""
    said = {text for one in answers if fold(one.name) in alternatives(names.CLASS) for text in texts_of(one)}
    numbered = {"0", "1", "2"} <= said and "-2" not in said
    marks = ["-1"] if numbered else ["-"] if len(said) > 2 and "+" not in said else []
    return [one._replace(value=None) if marks and texts_of(one) == marks else one for one in answers]


def labels_among(answers: Sequence[Answer]) -> Sequence[str]:
    """The labels that the answers are drawn from, but for a few strays. Empty if they are open."""
    given = [(one, texts) for one in answers if (texts := texts_of(one))]
    said = [_label(texts[0]) for _, texts in given if len(texts) == 1]
    if 2 * len(said) <= len(given):
        return YES_NO if given and all(is_yes_no(one) for one, _ in given) else ()
    spellings = {label.casefold(): label for label in reversed(said)}
    counts, first = Counter(label.casefold() for label in said), given[0][0]
    decided = sum(counts[label] for label in YES_NO)
    if decided and 2 * (decided + sum(counts[label] for label in _UNDECIDED)) > len(given):
        return (*YES_NO, *(label for label in _UNDECIDED if label in counts))
    if fold(first.name) not in alternatives(names.CLASS) and not (counts := _recurring_words(counts)):
        return ()
    if len(counts) == 1:
        raise first.entry.error(
            f"every {quote(first.name)} is {listing([*counts])}, so the other labels are not known. "
            "Name them all with --labels A,B,C; or, for open answers, add --labels none"
        )
    labels = [spellings[key] for key in sorted(counts, key=lambda label: (whole_number(label) or 0, label))]
    if all(whole_number(label) is not None for label in labels):
        warnings.warn(
            f"{first.entry.file}: the labels are the numbers {listing(labels)}, which may tell a model "
            "nothing. Name them in order, as in --labels negative,positive.",
            stacklevel=1,
        )
    return labels


def _recurring_words(counts: Counter[str]) -> Counter[str]:
    """The words of a column that is a few of them over and over, and otherwise nothing."""
    common = [count for count in counts.values() if count > 1]
    if not 1 < len(common) <= min(_MOST_INFERRED, sum(common) / _TIMES_EACH):
        return Counter()
    words = Counter({key: n for key, n in counts.items() if len(key) <= LONGEST and kind_of(key) == "text"})
    few_strays = counts.total() - words.total() <= max(1, counts.total() / 20)
    recurring = sum(common) >= 0.75 * counts.total() and len(words) <= _MOST_INFERRED + 1
    return words if few_strays and recurring else Counter()


def _label(text: str) -> str:
    if (truth := truth_of(text)) is not None:
        return YES_NO[not truth]
    return _numeral(text)


def _numeral(text: str) -> str:
    return str(number) if (number := whole_number(text)) is not None else text
