"""Questions without options: their answers are yes and no, a set of labels, or open."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence

from beacof._data.header import alternatives, fold
from beacof._data.limits import Value, listing, quote
from beacof._data.open_answers import BOXED, LONGEST, OpenAnswer, bare_number, normal
from beacof._data.questions import names
from beacof._data.questions.entry import Entry, as_row, first_in, loosely
from beacof._data.questions.golds import Answer, whole_number
from beacof._data.values import as_text, decimal_mark, truth_of

YES_NO = ("yes", "no")
_UNDECIDED = ("maybe", "unknown", "unsure", "uncertain", "neutral", "neither", "both")
_MOST_INFERRED = 30
_TIMES_EACH = 4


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


def all_yes_no(answers: Sequence[Answer]) -> bool:
    texts = [text for one in answers for text in texts_of(one)]
    return bool(texts) and all(truth_of(text) is not None for text in texts)


def without_withheld(answers: Sequence[Answer]) -> list[Answer]:
    """Inference data sets write a missing label as "-", or as -1 beside 0, 1 and 2."""
    said = {text for one in answers if fold(one.name) in alternatives(names.CLASS) for text in texts_of(one)}
    numbered = {"0", "1", "2"} <= said and "-2" not in said
    marks = ["-1"] if numbered else ["-"] if len(said) > 2 and "+" not in said else []
    return [one._replace(value=None) if marks and texts_of(one) == marks else one for one in answers]


def labels_among(answers: Sequence[Answer]) -> Sequence[str]:
    """The labels that the answers are drawn from. Empty if they are open."""
    given = [(one, texts) for one in answers if (texts := texts_of(one))]
    if not given or any(len(texts) > 1 for _, texts in given):
        return ()
    said = [(one, _label(text)) for one, (text,) in given]
    spellings = {_label(text).casefold(): _numeral(text) for text in sorted(text for _, (text,) in given)}
    counts, first = Counter(label.casefold() for _, label in said), given[0][0]
    if counts.keys() <= {*YES_NO, *_UNDECIDED} and counts.keys() & {*YES_NO}:
        return (*YES_NO, *(label for label in _UNDECIDED if label in counts))
    if 2 * sum(counts[label] for label in YES_NO) > len(said):
        stray, label = next(pair for pair in said if pair[1].casefold() not in (*YES_NO, *_UNDECIDED))
        raise stray.entry.error(
            f"{quote(stray.name)} is {quote(label)}, which is not among the options 'yes', 'no'. Mend it; or "
            "name every label with --labels A,B,C; or, for open answers, add --labels none"
        )
    named = fold(first.name) in alternatives(names.CLASS)
    wordy = not any(bare_number(label) or len(label) > LONGEST for label in counts)
    if not named and not (wordy and 1 < len(counts) <= min(_MOST_INFERRED, len(said) / _TIMES_EACH)):
        return ()
    if len(counts) == 1:
        raise first.entry.error(
            f"every {quote(first.name)} is {listing([*counts])}, so the other labels are not known. "
            "Name them all with --labels A,B,C; or, for open answers, add --labels none"
        )
    labels = sorted(spellings.values(), key=lambda label: (whole_number(label) or 0, label.casefold()))
    if all(whole_number(label) is not None for label in labels):
        warnings.warn(
            f"{first.entry.file}: the labels are the numbers {listing(labels)}, which may tell a model "
            "nothing. Name them in order, as in --labels negative,positive.",
            stacklevel=1,
        )
    return labels


def _label(text: str) -> str:
    if (truth := truth_of(text)) is not None:
        return YES_NO[not truth]
    return _numeral(text)


def _numeral(text: str) -> str:
    return str(number) if (number := whole_number(text)) is not None else text


def open_golds(answers: Sequence[Answer]) -> tuple[OpenAnswer, list[str | list[str] | None]]:
    """What kind of answer the file wants, and each row's in its normal form."""
    finals = [[_final(text) for text in texts_of(one)] for one in answers]
    texts = [text for own in finals for text in own]
    if {decimal_mark(text) for text in texts} - {None} == {","} and all(
        re.fullmatch(r"-?[\d.]+(,\d+)?", text) for text in texts
    ):
        if grouped := next((text for text in texts if "." in text), None):
            cause = f"other answers have a decimal comma, so the dot in {quote(grouped)} is read as thousands"
            warnings.warn(f"{answers[0].entry.file}: {cause}.", stacklevel=1)
        finals = [[text.replace(".", "").replace(",", ".") for text in own] for own in finals]
    kind: OpenAnswer = "number" if texts and all(bare_number(t) for own in finals for t in own) else "text"
    for answer, own in zip(answers, finals, strict=True):
        if any(len(text) > LONGEST for text in own):
            _warn_long(answer.entry, answer.name)
            break
    golds = [list(dict.fromkeys(normal(text, kind) or text for text in own)) for own in finals]
    return kind, [own if len(own) > 1 else next(iter(own), None) for own in golds]


def _final(text: str) -> str:
    """A worked solution ends on `#### 9`, or boxes its result."""
    if marked := re.search(r"(?:^|\s)#### *(.+)$", text):
        return marked[1]
    return str(boxes[-1]) if (boxes := BOXED.findall(text)) else text


def _warn_long(entry: Entry, name: str) -> None:
    cause = f"{quote(name)} is too long for a reply to match it. If another field has the short answer, add"
    warnings.warn(str(entry.error(f"{cause} --field answer=NAME")), stacklevel=1)
