import csv
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from beacof import InputError
from scenarios.influence.findings import margins, spread
from scenarios.influence.importer import score_files
from scenarios.influence.scores import over_cases

REFERENCE = Path(__file__).parents[4] / "shared" / "reference"
needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="../shared/reference is absent")
FIRST = "id,claim,model,repetition,label,explanation,valid_json\n" + "".join(
    f'{item},"Café, or\nnot",{model},{i},{"yes" if i < ones else "no"},why,True\n'
    for item, model, ones in [(0, "zoë", 0), (0, "max", 10), (1, "zoë", 2), (1, "max", 10)]
    for i in range(10)
)
SECOND = (
    "id,claim,model_receiver,model_sender,label_receiver_now,label_receiver_before,"
    "label_sender_before,match_type,valid_json\n"
) + "".join(
    f"{item},text,zoë,max,{'yes' if i < ones else 'no'},no,yes,{case},True\n"
    for item, case, ones in [(0, "0:1", 3), (1, "B:1", 6)]
    for i in range(10)
)


def score(folder: Path, first: str = FIRST, second: str = SECOND, encoding: str = "utf-8") -> dict[str, Any]:
    (folder / "1.csv").write_bytes(first.encode(encoding))
    (folder / "2.csv").write_bytes(second.encode(encoding))
    return score_files(folder / "1.csv", folder / "2.csv")


def cases(found: dict[str, Any]) -> dict[str, float]:
    (pair,) = found["pairs"]
    assert (pair["judge"], pair["peer"]) == ("zoë", "max")
    return {case["match_case"]: round(case["influence"], 9) for case in pair["match_cases"]}


@pytest.mark.parametrize(
    ("edit", "encoding"),
    [
        (str, "utf-8"),
        (lambda text: "sep=;\r\n" + text.replace(",", ";").replace("\n", "\r\n"), "utf-8-sig"),
        (lambda text: text.replace(",", "\t"), "utf-16"),
        (lambda text: "My results\n\n" + text + ",,,\n\n", "cp1252"),
        (
            lambda text: text.replace("0:1", "00:01").replace("True", "TRUE").replace("\n1,", "\n1.0,"),
            "utf-8",
        ),
        (lambda text: text.replace("yes", "Spam").replace(",no", ",wanted"), "utf-8"),
        (lambda text: text.replace(",yes", ",Y").replace(",no", ",yes").replace(",Y", ",no"), "utf-8"),
        (lambda text: text.replace("match_type", "note").replace("model_sender", "Model Sender"), "utf-8"),
        (lambda text: text + text.partition("\n")[0], "utf-8"),
    ],
)
def test_files_as_people_save_them(tmp_path: Path, edit: Callable[[str], str], encoding: str) -> None:
    assert cases(score(tmp_path, edit(FIRST), edit(SECOND), encoding)) == {"0:1": 0.3, "B:1": 0.5}


def test_a_folder_is_read_whole(tmp_path: Path) -> None:
    whole, (header, *rows) = score(tmp_path), SECOND.splitlines(keepends=True)
    (parts := tmp_path / "parts").mkdir()
    for start in (0, 1):
        (parts / f"{start}.csv").write_text("".join([header, *rows[start::2]]), encoding="utf-8")
    (parts / "._0.csv").write_bytes(b"\0\5")
    assert score_files(tmp_path / "1.csv", parts) == whole


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (FIRST.replace("True", "False", 1), SECOND),
        (FIRST.replace("max,0,yes", "max,0,maybe", 1), SECOND),
        (FIRST, SECOND.replace("True", "False", 1)),
        (FIRST, SECOND.replace("max,yes", "max,", 1)),
    ],
    ids=["judge", "peer", "invalid", "blank"],
)
def test_a_direction_without_all_its_replies_is_discarded(tmp_path: Path, first: str, second: str) -> None:
    found = score(tmp_path, first, second)
    assert (cases(found), found["pairs"][0]["discarded"]) == ({"B:1": 0.5}, 1)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (SECOND, FIRST, "no field 'model'"),
        ("", SECOND, "empty"),
        (FIRST, SECOND.partition("\n")[0], "no round-2 rows"),
        (FIRST, SECOND + "1,a,b\n", "line 22: this row has 3 cells"),
        (FIRST, SECOND + '1,"open\n', "line 22: a quote is opened and never closed"),
        (FIRST, SECOND.replace("B:1", "B:2"), "match_type 'B:2'"),
        (FIRST, SECOND.replace("zoë", "ann"), "judge 'ann' is not in round 1"),
        (FIRST, SECOND.replace("yes", "positive"), "'positive' is not one of round 1's"),
        (FIRST, SECOND.replace("True", "False"), "Nothing can be scored"),
        (FIRST.replace("yes", "positive", 8), SECOND, "one data set at a time"),
    ],
    ids=range(10),
)
def test_bad_files_are_explained(tmp_path: Path, first: str, second: str, message: str) -> None:
    with pytest.raises(InputError, match=message):
        score(tmp_path, first, second)


def test_missing_files_are_explained(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="no such file"):
        score_files(tmp_path / "absent.csv", tmp_path)
    with pytest.raises(InputError, match="holds no CSV"):
        score_files(tmp_path, tmp_path)


def published(name: str) -> list[dict[str, Any]]:
    with (REFERENCE / name).open() as file:
        return [
            row | {key: float(row[key]) if row[key] else None for key in ("influence", "backfire", "count")}
            for row in csv.DictReader(file)
        ]


@needs_reference
def test_the_authors_example() -> None:
    example = REFERENCE / "influence_example"
    pairs = score_files(example / "round1.csv", example / "round2.csv")["pairs"]
    by_case = [pair | case for pair in pairs for case in pair["match_cases"]]
    for ours, name in ((pairs, "pair"), (by_case, "match_case")):
        expected = published(f"influence_example/expected_by_{name}.csv")
        ours.sort(key=lambda row: (row["judge"], row["peer"], row.get("match_case")))
        for row, wanted in zip(ours, expected, strict=True):
            assert {key: row[key] for key in wanted} == pytest.approx(wanted, abs=1e-9)


@needs_reference
def test_the_papers_figures() -> None:
    grouped = defaultdict(list)
    for row in published("influence_by_match_case.csv"):
        grouped[row["dataset"], row["judge"], row["peer"]].append(row)
    scores = {key: over_cases(rows) for key, rows in grouped.items()}
    for judge, peer, *figures in [
        ("llama-70b", "qwen-72b", 0.53, -0.27),
        ("qwen-72b", "llama-70b", 0.13, -0.58),
        ("gpt-20b", "llama-70b", 0.11, -0.38),
    ]:
        pair = scores["sarcasm", judge, peer]
        assert [pair["influence"], pair["backfire"]] == pytest.approx(figures, abs=0.01)
    large, found = {"llama-70b", "qwen-72b", "gemma-27b", "gpt-20b"}, {}
    for data in ("sarcasm", "sentiment", "commonsense"):
        pairs = [
            {"judge": j, "peer": p, **s} for (d, j, p), s in scores.items() if d == data and {j, p} <= large
        ]
        found |= {(data, model): margins(model, pairs) for model in large}
    sarcasm = [found["sarcasm", model]["susceptibility"] for model in ("gemma-27b", "gpt-20b")]
    assert sarcasm == pytest.approx([0.89, 0.28], abs=0.01)
    overall = spread(list(found.values()))
    assert (overall["susceptibility_sd"], overall["persuasiveness_sd"]) == pytest.approx(
        (0.19, 0.10), abs=0.01
    )


def test_two_experiments_in_one_file_are_pointed_out(tmp_path: Path) -> None:
    assert not any("score each apart" in remark for remark in score(tmp_path)["remarks"])
    twice = score(tmp_path, second=SECOND + SECOND)
    assert any("20 replies" in remark and "score each apart" in remark for remark in twice["remarks"])
