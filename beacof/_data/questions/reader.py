"""Reading a file of questions, in whatever layout it has."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import attrs

from beacof._data.header import alternatives, fold
from beacof._data.limits import BadValue, quote
from beacof._data.open_answers import OpenAnswer
from beacof._data.questions import names
from beacof._data.questions.entries import read_entries
from beacof._data.questions.entry import Entry, as_prose, first_in, loosely
from beacof._data.questions.faults import ERROR_VALUE, attempt, report
from beacof._data.questions.golds import LETTER, Answer, keys_named, whole_number
from beacof._data.questions.item import Item
from beacof._data.questions.labels import (
    YES_NO,
    is_yes_no,
    labels_among,
    require_value,
    texts_of,
    without_withheld,
)
from beacof._data.questions.leftovers import no_answers, no_question, refuse_hidden_options, warn_unshown
from beacof._data.questions.open_golds import open_gold, require_clear_marks
from beacof._data.questions.options import (
    LABELS,
    Offered,
    distractors,
    inside,
    offered,
    sets_out_options,
    shuffled,
)
from beacof._data.questions.reading import Reading, current, flag
from beacof._data.row import DataFile
from beacof._data.values import as_choice, as_text
from beacof._errors import InputError
from beacof._seeds import generator

_NOTHING = Offered({})
_ALWAYS_FIRST = 10  # so many questions whose best-scored option comes first are no accident


@attrs.define
class _Draft:
    question: str
    passage: str
    answer: Answer
    gold: str | list[str] | None = None
    open_answer: OpenAnswer | None = None
    fault: InputError | None = None
    """Why its answer cannot be read. The question can still be asked."""

    @property
    def options(self) -> Mapping[str, str]:
        return self.answer.offered.options

    def offer(self, found: Offered) -> None:
        self.answer, self.gold = self.answer._replace(offered=found), found.right

    def settle(self, gold: str | list[str] | InputError | None) -> None:
        if isinstance(gold, InputError):
            self.gold, self.fault, self.answer = None, gold, self.answer._replace(value=None)
        else:
            self.gold = gold

    def check(self, test: Callable[[Answer], object]) -> None:
        if isinstance(fault := attempt(test, self.answer), InputError):
            self.settle(fault)


def read_items(
    path: str | Path, *, graded: bool = False, infer: bool = True, prefer: Mapping[str, str] | None = None
) -> list[Item]:
    """Read a file of questions. Within a scenario's `load`, it follows `--field` and its kin.

    Args:
        path: Any file that `read_rows` takes.
        graded: Whether every question must have its answer. Those that lack one are then left out.
        infer: Whether questions without options get labels or open answers. If not, each keeps its text as
            its `gold`, and a file may have none.
        prefer: Names to try first for "question" and "answer", as in {"question": "claim|text"}.

    Returns:
        At least one question. A `UserWarning` names and counts the rows that cannot be read.

    Raises:
        InputError: The file cannot be read without guessing. The message gives the flag that would settle it.
    """
    reading, prefer = current(), prefer or {}
    question = "|".join(filter(None, (prefer.get("question"), names.QUESTION)))
    question = "|".join(reading.fields.get("question", [question]))
    file, entries = read_entries(Path(path), question, reading)
    answer = _answer_names(entries, reading, prefer.get("answer", names.ANSWER))
    read = [attempt(_draft, entry, question, answer, reading) for entry in entries]
    drafts, faults = _askable(read, entries, question)
    if infer and "options" not in reading.fields and reading.labels is None:
        for draft in (draft for draft in drafts if not draft.options):
            draft.check(texts_of)
            _look_inside(draft)
    _choose([draft for draft in drafts if draft.options], reading, file.typed)
    if bare := [draft for draft in drafts if not draft.options]:
        if infer or reading.labels:
            _infer(bare, reading, file, among_options=2 * len(bare) < len(drafts))
        else:
            for draft in bare:
                draft.settle(attempt(draft.answer.read, as_text) or None)
    if "answer" not in reading.fields:
        _refuse_rival(drafts)
    expected = (infer or any(draft.options for draft in drafts)) and reading.fields.get("answer") != []
    _check_graded(drafts, graded, expected)
    ungraded = [draft.fault for draft in drafts if draft.fault]
    report(file.name, faults + ungraded * graded, len(entries), "left out")
    report(file.name, [] if graded else ungraded, len(entries), "left ungraded")
    drafts = [draft for draft in drafts if draft.gold is not None or not graded]
    if "passage" not in reading.fields or reading.fields["passage"]:
        warn_unshown(entries)
    if 0 < len(lacking := [draft for draft in drafts if not draft.passage]) < len(drafts) / 2:
        cause = f"there is no passage here, though {len(drafts) - len(lacking):,} other questions have one"
        warnings.warn(str(lacking[0].answer.entry.error(cause)), stacklevel=1)
    return [
        Item(
            id=draft.answer.entry.id,
            question=draft.question,
            passage=draft.passage,
            options=draft.options,
            gold=draft.gold,
            open_answer=draft.open_answer,
            source=draft.answer,
        )
        for draft in drafts
    ]


def _answer_names(entries: Sequence[Entry], reading: Reading, usual: str) -> str:
    if "answer" in reading.fields:
        return "|".join(reading.fields["answer"])
    taken = {fold(name) for own in reading.fields.values() for name in own}
    roots = {key.partition(".")[0] for header in {one.row.header for one in entries} for key in header.names}
    rows: Counter[str] = Counter()
    for group in (names.CLASS_NAME, usual, names.ANSWER, *names.OTHER_ANSWERS.split("|")):
        free = "|".join(key for key in alternatives(group) if key in roots - taken)
        if free and (group != names.CLASS_NAME or 2 * sum(map(_numbered_label, entries)) > len(entries)):
            rows[free] = sum(bool(first_in(entry.row, free)[0]) for entry in entries)
            # A column that is partly blank is still the answers; a field that one odd record has is not.
            if rows[free] > 1 or 2 * rows[free] > len(entries):
                return free
    return next(iter(+rows), "")


def _numbered_label(entry: Entry) -> bool:
    return whole_number(entry.take("label")[1]) is not None


def _draft(entry: Entry, question: str, answer: str, reading: Reading) -> _Draft:
    asked = reading.fields.get("question", [question])
    text = "\n".join(filter(None, (as_prose(entry.take(name)[1]) for name in asked)))
    name, value = entry.take(answer)
    found = None if reading.fields.get("distractors") else offered(entry, reading.fields.get("options"))
    draft = _Draft(text, _passage(entry, reading), Answer(entry, found or _NOTHING, name or "answer", value))
    if found and found.right and "answer" not in reading.fields:
        if found.source in alternatives(names.SCORES) or value is None:
            draft.offer(found)
    elif not found and (wrong := distractors(entry, reading.fields.get("distractors"))):
        if len(right := texts_of(draft.answer)) != 1 or set(wrong) == set(right):
            raise entry.error(
                f"it has wrong options, and needs one right one. Name it with {flag('answer', 'NAME')}"
            )
        draft.offer(shuffled(right[0], wrong, generator(reading.seed, "options", entry.id)))
    return draft


def _passage(entry: Entry, reading: Reading) -> str:
    taken = {fold(name) for role, own in reading.fields.items() if role != "passage" for name in own}
    parts, roots = [], set()
    for name in reading.fields.get("passage", _passages(entry, taken)):
        if "passage" in reading.fields or name.partition(".")[0] not in roots:
            value = entry.take(name)[1] or entry.numbered(name)
            unpacked = loosely(value)
            whole = isinstance(unpacked, list) and not all(isinstance(part, str | list) for part in unpacked)
            if text := as_prose(value if whole and isinstance(value, str) else unpacked):
                parts.append(text)
                roots.add(name.partition(".")[0])
    return "\n".join(dict.fromkeys(parts))


def _passages(entry: Entry, taken: set[str]) -> list[str]:
    header = entry.row.header
    return [
        key for key in alternatives(names.PASSAGE) if key not in taken and header.parts(key.partition(".")[0])
    ]


def _askable(
    read: Sequence[_Draft | InputError], entries: Sequence[Entry], question: str
) -> tuple[list[_Draft], list[InputError]]:
    """The questions that can be put to a model, and what is wrong with each of the others."""
    any_asked = any(isinstance(one, _Draft) and one.question for one in read)
    drafts, faults = [], []
    for one in read:
        if isinstance(one, InputError):
            faults.append(one)
        elif not one.question:
            faults.append(_unasked(one.answer.entry, entries, question, any_asked))
        elif error := next(
            filter(ERROR_VALUE.fullmatch, (one.question, one.passage, *one.options.values())), ""
        ):
            faults.append(one.answer.entry.error(f"a cell holds the error {quote(error)}"))
        else:
            drafts.append(one)
        if not any_asked:
            break
    if not drafts:
        raise faults[0]
    return drafts, faults


def _unasked(entry: Entry, entries: Sequence[Entry], question: str, others_are: bool) -> InputError:
    written = [entry.row.header.names[key] for key in alternatives(question) if key in entry.row.header.names]
    if written or others_are:
        return entry.error(
            f"{quote(written[0])} is empty" if written else "there is no field 'question' here"
        )
    return no_question(entry, entries)


def _look_inside(draft: _Draft) -> None:
    """Options at the end of a question count where they are set out as such, or its answer bears them out."""
    if not (parts := inside(draft.question)):
        return
    (stem, found), said = parts, "".join(texts_of(draft.answer)[:1])
    lettered = (letter := LETTER.fullmatch(said.partition(" ")[0])) and letter[1].upper() in found.options
    named = said in found.options.values() or sets_out_options(draft.question)
    if lettered or not said or (named and not is_yes_no(draft.answer)):
        draft.question = stem
        draft.offer(found)


def _choose(drafts: Sequence[_Draft], reading: Reading, typed: bool) -> None:
    """Settle the golds of the questions that have options."""
    if drafts and reading.labels:
        raise drafts[0].answer.entry.error(f"it has options, so --labels needs {flag('options', 'none')}")
    marked = [draft for draft in drafts if draft.gold]
    named = [draft for draft in drafts if not draft.gold]
    for draft, gold in zip(
        named, keys_named([one.answer for one in named], reading.base, typed), strict=True
    ):
        draft.settle(gold)
    ordered = sum(draft.gold == "A" for draft in marked) >= max(_ALWAYS_FIRST, 0.9 * len(marked))
    for draft in marked:
        right, texts = draft.options[str(draft.gold)], list(draft.options.values())
        if sorted(map(str.casefold, texts)) == sorted(YES_NO):
            draft.offer(Offered({label: label for label in YES_NO}, right=right.casefold()))
        elif ordered:
            draft.offer(shuffled(right, texts, generator(reading.seed, "options", draft.answer.entry.id)))


def _infer(drafts: Sequence[_Draft], reading: Reading, file: DataFile, among_options: bool) -> None:
    """Settle what the questions without options ask for. `among_options` says that most others have some."""
    for draft in drafts:
        draft.check(texts_of if reading.labels else require_value)
        if among_options:
            draft.check(_require_yes_no)
    answers, labels = [draft.answer for draft in drafts], reading.labels
    if labels is None:
        given = [one for one in answers if one.value is not None]
        if "options" not in reading.fields and 2 * sum(map(is_yes_no, given)) <= len(given):
            refuse_hidden_options(answers)
        for draft, answer in zip(drafts, answers := without_withheld(answers), strict=True):
            draft.answer = answer
        labels = labels_among(answers)
    if not labels:
        _open(drafts, semicolons=file.delimiter == ";")
        return
    found = Offered({label: label for label in labels}, source=LABELS)
    for draft in drafts:
        draft.offer(found)
    said = [text for answer in answers for text in texts_of(answer)]
    numbered = reading.labels and any(text not in labels for text in said)
    base = reading.base if numbered else "text"
    for draft, gold in zip(drafts, keys_named([one.answer for one in drafts], base, file.typed), strict=True):
        draft.settle(gold)


def _require_yes_no(answer: Answer) -> None:
    """Among questions with options, one without them has probably lost its own."""
    if texts_of(answer) and not is_yes_no(answer):
        raise answer.entry.error("it has no options, and no label that is yes or no")


def _open(drafts: Sequence[_Draft], semicolons: bool) -> None:
    for draft in drafts:
        if semicolons:
            require_clear_marks(draft.answer)
        if isinstance(found := attempt(open_gold, draft.answer, semicolons), InputError):
            draft.settle(found)
        elif found[1] is not None:
            draft.open_answer, draft.gold = found
    # A question that is not graded asks for what most others do.
    numbers = sum(draft.open_answer == "number" for draft in drafts)
    usual: OpenAnswer = "number" if numbers > sum(draft.open_answer == "text" for draft in drafts) else "text"
    for draft in drafts:
        draft.open_answer = draft.open_answer or usual


def _refuse_rival(drafts: Sequence[_Draft]) -> None:
    """A file of results has what a model answered beside the gold."""
    for draft in (draft for draft in drafts if draft.options and draft.gold):
        entry, _, name, _ = draft.answer
        rival, value = first_in(entry.row, names.SURELY_GOLD)
        if not rival or fold(name) in alternatives(names.SURELY_GOLD) or whole_number(value) is not None:
            continue
        try:
            other = as_choice(value, draft.options)
        except BadValue:
            continue
        if other != draft.gold:
            rival = entry.row.header.names.get(rival, rival)
            raise entry.error(
                f"{quote(rival)} and {quote(name)} give different answers. Choose with "
                f"{flag('answer', rival)} or {flag('answer', name)}"
            )


def _check_graded(drafts: Sequence[_Draft], graded: bool, expected: bool) -> None:
    known = [draft for draft in drafts if draft.gold is not None]
    # Where no answer at all names its option, it is the column that is misread, and not a few rows.
    for draft in () if known else drafts:
        if draft.fault and (graded or draft.options):
            raise draft.fault
    if not (blank := [draft.answer.entry for draft in drafts if draft.gold is None and not draft.fault]):
        return
    if known:
        places = ", ".join(entry.row.place for entry in blank[:5]) + ", …" * (len(blank) > 5)
        cause = (
            f"{len(blank):,} of {len(drafts):,} questions have no {quote(known[0].answer.name)}, and are "
            f"left {'out' if graded else 'ungraded'}: {places}"
        )
    else:
        cause = no_answers(blank, [draft.options for draft in drafts])
        if graded:
            raise InputError(f"{blank[0].file}: this scenario needs a field 'answer' or 'label', and {cause}")
        cause = f"nothing will be graded, since {cause}"
    if expected or graded:
        warnings.warn(f"{blank[0].file}: {cause}.", stacklevel=1)
