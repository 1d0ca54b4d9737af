"""Reading a file of questions, in whatever layout it has."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from beacof._data.header import alternatives, fold
from beacof._data.limits import BadValue, quote
from beacof._data.open_answers import OpenAnswer
from beacof._data.questions import names
from beacof._data.questions.entries import read_entries
from beacof._data.questions.entry import Entry, as_prose, first_in, loosely
from beacof._data.questions.golds import LETTER, Answer, keys_named, whole_number
from beacof._data.questions.item import Item
from beacof._data.questions.labels import (
    YES_NO,
    all_yes_no,
    labels_among,
    open_golds,
    texts_of,
    without_withheld,
)
from beacof._data.questions.leftovers import no_answers, no_question, refuse_hidden_options, warn_unshown
from beacof._data.questions.options import LABELS, Offered, distractors, inside, offered, shuffled
from beacof._data.questions.reading import Reading, current, flag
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

    @property
    def options(self) -> Mapping[str, str]:
        return self.answer.offered.options

    def offer(self, found: Offered) -> None:
        self.answer, self.gold = self.answer._replace(offered=found), found.right


def read_items(
    path: str | Path, *, graded: bool = False, infer: bool = True, prefer: Mapping[str, str] | None = None
) -> list[Item]:
    """Read a file of questions. Within a scenario's `load`, it follows `--field` and its kin.

    Args:
        path: Any file that `read_rows` takes.
        graded: Whether every question must have its answer.
        infer: Whether questions without options get labels or open answers. If not, each keeps its text as
            its `gold`, and a file may have none.
        prefer: Names to try first for "question" and "answer", as in {"question": "claim|text"}.

    Raises:
        InputError: The file cannot be read without guessing. The message gives the flag that would settle it.
    """
    reading, prefer = current(), prefer or {}
    question = "|".join(filter(None, (prefer.get("question"), names.QUESTION)))
    question = "|".join(reading.fields.get("question", [question]))
    file, entries = read_entries(Path(path), question, reading)
    answer = _answer_names(entries, reading, prefer.get("answer", names.ANSWER))
    drafts = [_draft(entry, question, answer, reading) for entry in entries]
    for draft in (draft for draft in drafts if not draft.question):
        raise _unasked(draft.answer.entry, entries, question, any(other.question for other in drafts))
    if not any(draft.options for draft in drafts) and infer:
        _look_inside(drafts, reading)
    _choose([draft for draft in drafts if draft.options], reading, file.typed)
    if bare := [draft for draft in drafts if not draft.options]:
        if infer or reading.labels:
            _infer(bare, reading, file.typed, alone=len(bare) == len(drafts))
        else:
            for draft in bare:
                draft.gold = draft.answer.read(as_text) or None
    if "answer" not in reading.fields:
        _refuse_rival(drafts)
    _check_graded(drafts, graded, expected=infer or any(draft.options for draft in drafts), reading=reading)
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
    for group in (names.CLASS_NAME, usual, names.ANSWER, *names.OTHER_ANSWERS.split("|")):
        free = "|".join(key for key in alternatives(group) if key in roots - taken)
        numbered = group != names.CLASS_NAME or all(_numbered_label(entry) for entry in entries)
        if free and numbered and any(first_in(entry.row, free)[0] for entry in entries):
            return free
    return ""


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


def _unasked(entry: Entry, entries: Sequence[Entry], question: str, others_are: bool) -> InputError:
    written = [entry.row.header.names[key] for key in alternatives(question) if key in entry.row.header.names]
    if written or others_are:
        return entry.error(
            f"{quote(written[0])} is empty" if written else "there is no field 'question' here"
        )
    return no_question(entry, entries)


def _look_inside(drafts: Sequence[_Draft], reading: Reading) -> None:
    """Options at the end of the question count where the answers bear them out."""
    answers = [draft.answer for draft in drafts]
    if "options" in reading.fields or reading.labels is not None or all_yes_no(answers):
        return
    if not any(split := [inside(draft.question) for draft in drafts]):
        return
    said = [texts_of(answer)[:1] for answer in answers]
    lettered = any(said) and all(
        LETTER.match(text) and LETTER.fullmatch(text.split()[0]) for own in said for text in own
    )
    for draft, parts, own in zip(drafts, split, said, strict=True):
        if not parts and lettered:
            raise draft.answer.entry.error(
                "the other questions end with their options, and this one has none"
            )
        if not parts or not (lettered or not own or own[0] in parts[1].options.values()):
            return
    for draft, parts in zip(drafts, split, strict=True):
        if parts:
            draft.question = parts[0]
            draft.offer(parts[1])


def _choose(drafts: Sequence[_Draft], reading: Reading, typed: bool) -> None:
    """Settle the golds of the questions that have options."""
    if drafts and reading.labels:
        raise drafts[0].answer.entry.error(f"it has options, so --labels needs {flag('options', 'none')}")
    marked = [draft for draft in drafts if draft.gold]
    named = [draft for draft in drafts if not draft.gold]
    for draft, gold in zip(
        named, keys_named([one.answer for one in named], reading.base, typed), strict=True
    ):
        draft.gold = gold
    ordered = len(marked) >= _ALWAYS_FIRST and all(draft.gold == "A" for draft in marked)
    for draft in marked:
        right, texts = draft.options[str(draft.gold)], list(draft.options.values())
        if sorted(map(str.casefold, texts)) == sorted(YES_NO):
            draft.offer(Offered({label: label for label in YES_NO}, right=right.casefold()))
        elif ordered:
            draft.offer(shuffled(right, texts, generator(reading.seed, "options", draft.answer.entry.id)))


def _infer(drafts: Sequence[_Draft], reading: Reading, typed: bool, alone: bool) -> None:
    """Settle what the questions without options ask for. `alone` says that no other question has any."""
    answers = [draft.answer for draft in drafts]
    labels = YES_NO if reading.labels is None and all_yes_no(answers) else reading.labels
    if labels is None and not alone:
        stray = next((answer for answer in answers if not all_yes_no([answer])), answers[0])
        raise stray.entry.error("it has no options, and no label that is yes or no")
    if labels is None:
        if "options" not in reading.fields:
            refuse_hidden_options(answers)
        for draft, answer in zip(drafts, answers := without_withheld(answers), strict=True):
            draft.answer = answer
        labels = labels_among(answers)
    if not labels:
        kind, golds = open_golds(answers)
        for draft, gold in zip(drafts, golds, strict=True):
            draft.gold, draft.open_answer = gold, kind
        return
    found = Offered({label: label for label in labels}, source=LABELS)
    for draft in drafts:
        draft.offer(found)
    numbered = reading.labels and any(text not in labels for answer in answers for text in texts_of(answer))
    base = reading.base if numbered else "text"
    for draft, gold in zip(drafts, keys_named([draft.answer for draft in drafts], base, typed), strict=True):
        draft.gold = gold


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


def _check_graded(drafts: Sequence[_Draft], graded: bool, expected: bool, reading: Reading) -> None:
    if not (blank := [draft.answer for draft in drafts if draft.gold is None]):
        return
    entries, file = [answer.entry for answer in blank], blank[0].entry.file
    if len(blank) < len(drafts):
        name = next(draft.answer.name for draft in drafts if draft.gold is not None)
        if graded:
            raise entries[0].error(f"{quote(name)} is empty, and this scenario needs every answer")
        cause = f"{len(blank):,} of {len(drafts):,} questions have no {quote(name)}, and are left ungraded"
    else:
        cause = no_answers(entries, [draft.options for draft in drafts])
        if graded:
            raise InputError(f"{file}: this scenario needs a field 'answer' or 'label', and {cause}")
        cause = f"nothing will be graded, since {cause}"
    if expected and reading.fields.get("answer") != []:
        warnings.warn(f"{file}: {cause}.", stacklevel=1)
