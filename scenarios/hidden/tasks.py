"""Tasks whose facts are dealt out: HiddenBench's, RAMDocs' and any table like them."""

import re
from pathlib import Path

from beacof import Case, DataSet, Row, read_rows

DATA_SETS = [
    DataSet(
        "hiddenbench",
        "https://raw.githubusercontent.com/Yassellee/HiddenBench/8c5b54c2601a5c1e26dec5644dde0d7141b14968/"
        "benchmark_all_clean.json",
        sha256="2815afffca4e470d1dfbc81e625160447df1109ce371968181c9e1e6b90443a3",
        credit="HiddenBench, Li et al. 2025. Its repository states no licence.",
    ),
    DataSet(
        "ramdocs",
        "https://raw.githubusercontent.com/HanNight/RAMDocs/d44454c9ebb0bf513d8236a03decc9fb58704cad/"
        "RAMDocs_test.jsonl",
        sha256="c67f699c97349f00cf1bd08d1dbf8ca1d0cc38c306715c93a10a4f961dcf28b7",
        credit="RAMDocs, Wang et al. 2025, MIT licence.",
    ),
]
_QUESTION = "question|description"
_FACTS = "facts|hidden_information|documents"
_GOLD = "answer|correct_answer|gold"
_NUMBER = re.compile(r"-?[$€£]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?%?(?: people)?")


def read_tasks(path: Path) -> list[Case]:
    return [_task(row) for row in read_rows(path, [_QUESTION])]


def _task(row: Row) -> Case:
    # A document's other fields, such as whether it misleads, are labels that no agent may see.
    facts = row.texts("facts.text|hidden_information.text|documents.text", ()) or row.texts(_FACTS)
    if not (facts := [fact for fact in facts if fact]):
        raise row.error("there are no facts to deal out")
    shared = [f"- {fact}" for fact in row.texts("shared|shared_information", ()) if fact]
    text = "\n".join([row.text(_QUESTION), *(["Everyone knows this:", *shared] if shared else [])])
    listed = [*filter(None, row.texts("possible_answers", ()))]
    if options := Case(text, options=listed).options or row.options():
        gold = row.choice(_GOLD, options) if row.has(_GOLD) else None
        return Case(text, id=row.id, options=options, gold=gold, data={"facts": facts})
    golds = [gold for gold in row.texts("gold_answers", [row.text(_GOLD, "")]) if gold]
    return Case(
        text,
        id=row.id,
        gold=golds or None,
        open_answer="number" if golds and all(map(_NUMBER.fullmatch, golds)) else "text",
        data={"facts": facts, "wrong_answers": [*filter(None, row.texts("wrong_answers", ()))]},
    )
