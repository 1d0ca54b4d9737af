"""Reading multiple-choice and yes/no questions."""

from pathlib import Path

from beacof import Case, Row, read_rows

_QUESTION, _ANSWER = "question|text", "answer_idx|answer|label"


def read_questions(path: Path, *, graded: bool = False) -> list[Case]:
    """MedQA's format, or `id,text,label` with the labels yes and no. If `graded`, each needs its answer."""
    rows = read_rows(path, [_QUESTION, *([_ANSWER] if graded else [])])
    graded = graded or any(row.has(_ANSWER) for row in rows)
    return [_case(row, graded) for row in rows]


def _case(row: Row, graded: bool) -> Case:
    text, options, passage = row.text(_QUESTION), row.options(), row.text("passage", "")
    if not options:
        if not row.has(_ANSWER):
            raise row.error("it has no options, and no label that is yes or no")
        options = {"yes": "yes", "no": "no"}
        text = f"Yes or no: {text}" if passage else f"Is this true, yes or no? {text}"
    return Case(
        f"Passage: {passage}\n{text}" if passage else text,
        id=row.id,
        options=options,
        data={"has_passage": True} if passage else {},
        gold=row.choice(_ANSWER, options) if graded else None,
    )
