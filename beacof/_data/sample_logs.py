"""Models' answers in the per-sample logs of Inspect and of lm-evaluation-harness."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beacof._data.header import ID_FIELDS
from beacof._data.limits import listing, located, printable, quote
from beacof._data.logs import inspect_logs
from beacof._data.logs.fields import Json, text_of
from beacof._data.logs.files import files_at, values_in
from beacof._errors import InputError


def holds_sample_logs(path: Path) -> bool:
    return path.is_dir() or inspect_logs.is_inspect_log(path) or _is_harness_log(path)


def _is_harness_log(path: Path) -> bool:
    if path.suffix.lower() != ".jsonl":
        return False
    _, first = next(values_in(path), ("", None))
    return isinstance(first, dict) and {"doc_id", "filtered_resps"} <= first.keys()


def read_sample_logs(path: Path) -> dict[str, dict[str, str]]:
    """Each model's answers, by the question's id."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for file in files_at(path):
        if inspect_logs.is_inspect_log(file):
            model, answers = _of_inspect(inspect_logs.read(file))
        elif _is_harness_log(file):
            model, answers = (
                file.resolve().parent.name.replace("__", "/"),
                dict(reversed([*_of_harness(file)])),
            )
        else:
            continue
        if twice := [*found[model].keys() & answers.keys()]:
            raise InputError(
                f"{printable(file)}: an earlier log also has answers of {quote(model)} to {listing(twice)}. "
                "Keep one log of each model on these questions."
            )
        found[model] |= answers
    if not found:
        raise InputError(f"{printable(path)}: this folder has no log of Inspect or lm-evaluation-harness.")
    return found


def _of_inspect(log: Any) -> tuple[str, dict[str, str]]:
    """In the first epoch, what the first scorer took for the answer."""
    samples = (sample for sample in log.samples or () if sample.epoch == 1)
    scores = {str(one.id): next(iter((one.scores or {}).values()), None) for one in samples}
    return log.eval.model, {id: text_of(score and score.answer) for id, score in scores.items()}


def _of_harness(file: Path) -> Iterator[tuple[str, str]]:
    """A question has a line for each filter, and the first counts. It numbers them from 0."""
    for place, row in values_in(file):
        try:
            ids = ID_FIELDS.split("|")
            own = next((row["doc"][key] for key in ids if key in row["doc"]), row["doc_id"] + 1)
            yield text_of(own), _harness_answer(row)
        except (LookupError, TypeError, ValueError):
            raise located(printable(file), place, "this is not a sample of lm-evaluation-harness") from None


def _harness_answer(row: Json) -> str:
    replies = row["filtered_resps"]
    if len(replies) == 1:
        return "" if replies[0] == "[invalid]" else text_of(replies[0])
    likeliest = max(range(len(replies)), key=lambda number: float(replies[number][0]))
    return text_of(row["arguments"][f"gen_args_{likeliest}"]["arg_1"])
