"""`--config`, and the reading of a setting's value."""

from pathlib import Path
from typing import Any

import pytest

from beacof import InputError
from beacof._plan.lookup import find
from beacof._plan.options import prepare
from beacof._plan.plan import Plan
from tests.support import Server
from tests.support.quiz import quiz

CLEAN = """\
model = ["openai/café", "synthetic"]
rounds = 2
forgetting = [0.5, 0.8]
early_stop = false

[models."openai/café"]
api_base = "http://127.0.0.1:8000/v1"
price = { input = 0.5, output = 1.5 }
"""


def plan(folder: Path, content: str | bytes, **options: Any) -> Plan:
    (path := folder / "study.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return prepare(*find("court_debate"), {"config": path, **options}).plan


def test_a_configuration_is_read_and_options_override_it(tmp_path: Path) -> None:
    read = plan(tmp_path, CLEAN, rounds=3)
    assert read.design.model == ("openai/café", "synthetic")
    assert [read.settings[key] for key in ("rounds", "forgetting", "early_stop")] == [
        [3],
        [0.5, 0.8],
        [False],
    ]
    assert read.spec("openai/café").price.of(10**6, 10**6) == 2


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("early_stop", "Early-Stop").replace("api_base", "API-base"),
        CLEAN.replace("= 2", '= "2"').replace("false", '"No"').replace("[0.5, 0.8]", '"0.5, 0.8"'),
        CLEAN.replace("= 2", "= 2.0"),
        CLEAN.replace("rounds = ", "\xa0rounds\xa0=\xa0"),
        CLEAN.replace("forgetting", "[set]\nforgetting"),
        CLEAN.replace("price = { input = 0.5, output = 1.5 }", "price.input = 0.5\nprice.output = 1.5"),
    ],
    ids=["bom", "utf-16", "cp1252", "crlf", "spelling", "quoted", "float", "nbsp", "set", "dotted"],
)
def test_ordinary_variations_mean_the_same(tmp_path: Path, saved: str | bytes) -> None:
    assert plan(tmp_path, saved) == plan(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (" \n", "is empty"),
        ("```toml\nrounds = 2\n```", "line 1.*name = value"),
        ("forgeting = 0.5", "Did you mean 'forgetting'"),
        ("[models.local]\ntemprature = 1", "Did you mean 'temperature'"),
        ("reader = 'prob'", "Did you mean 'probe'"),
        ("rounds = 2.5", "rounds needs a whole number"),
        ("rounds = true", "rounds needs a whole number"),
        ("model = true", "model needs a short text"),
        ("max_cost = nan", "max_cost needs a number"),
        ("forgetting = 1.5", "'forgetting' must be <= 1"),
        ("forgetting = []", "takes one value"),
        ("max_calls = 1\nmax-calls = 2", "given twice"),
        ("rounds = 1\nrounds = 2\n", "line 2.*given twice"),
        ("rounds = 1\n[set]\nrounds = 2", "gives rounds twice"),
        ("[models.local]\nprice = 3", "a table with input and output"),
        ("[models.local]\nprice = {input = 1}", "output is missing"),
        ("model = “synthetic”", "line 1.*straight quotes"),
        ("forgetting = 0,5", "decimal point"),
        ('data = "C:\\Users\\me.csv"', "single quotes"),
        ("[models.openai/x]", "name needs quotes"),
        pytest.param("x = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="nesting"),
    ],
)
def test_a_mistake_is_named(tmp_path: Path, content: str, complaint: str) -> None:
    with pytest.raises(InputError, match=complaint):
        plan(tmp_path, content)


def test_a_data_file_is_found_beside_the_configuration(tmp_path: Path) -> None:
    (tmp_path / "cases.csv").write_text("facts\nA theft.\n")
    assert plan(tmp_path, "data = 'cases.csv'").design.data == str(tmp_path / "cases.csv")


def test_each_model_gets_its_own_server_and_sampling(server: Server, tmp_path: Path) -> None:
    with Server() as other:
        (tmp_path / "study.toml").write_text(
            f'[models."openai/b"]\napi_base = "{other.url}"\ntemperature = 1.3\ntop_p = 0.9\n'
        )
        options = {"model": ["openai/a", "openai/b"], "config": tmp_path / "study.toml", "rounds": 1}
        quiz(tmp_path / "run", "court_debate", api_base=server.url, **options)
    (speech,) = other.log
    assert speech.body.items() >= {"model": "b", "temperature": 1.3, "top_p": 0.9}.items()
    assert {(exchange.body["model"], exchange.body.get("top_p")) for exchange in server.log} == {("a", None)}


def test_a_misspelt_table_is_pointed_out(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    quiz(tmp_path, model="synthetic", models={"Synthetc": {"temperature": 1}})
    assert '[models."Synthetc"] does not apply' in capsys.readouterr().err
