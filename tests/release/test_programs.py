"""The examples and documented programs of 83cfb29, unchanged, on today's source."""

import json
import re
import runpy
import shutil
from pathlib import Path

import pytest
from aiohttp.test_utils import TestClient, TestServer

import beacof
from tests.release.observing import FIXTURES, printed, program_output

PROGRAMS = FIXTURES / "83cfb29" / "programs"
PRINTED = json.loads((FIXTURES / "83cfb29" / "printed.json").read_text())
# What these print hangs on the wording of beacof's own prompts: their length, or the stand-in's draws.
_FIGURE = r"-?\d+\.\d+"
WORDING = {
    "custom_policy.py": _FIGURE,
    "forgetting_sweep.py": rf"{_FIGURE}(?=,| \[|\]\n)",
    "models-1.py": _FIGURE,
    "models-2.py": r"\d+(?= characters)",
    "run-format-1.py": r"\d+(?=\))|(?<='meta', )\d+|(?<=: )(?:'[^']*'|\[[^]]*]|\d+)",
}
SCENARIO_FILES = {
    "committee.py": ("--protocol beacof,society --repeats 5", "accuracy", [3, 3], 30),
    "prisoners_dilemma.py": ("--model synthetic --set beliefs=true,false", "cooperate", [1, 1], 2),
    "salary_negotiation.py": ("--model synthetic --protocol beacof,compete", "above_market", [2, 2], 4),
    "writing-a-scenario-1.py": ("--model synthetic", "error", [1], 1),
}
SERVICE = "panel_service.py"
CONFIGURATIONS = {
    "paper_court.toml": ("court_debate", 11),
    "paper_medqa.toml": ("medqa", 12),
    "paper_persona.toml": ("persona_chat", 8),
}


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def thawed(name):
    return shutil.copyfile(PROGRAMS / f"{name}.txt", name)


def summary(*words):
    return json.loads(printed(*words, "--set", "report=false", "--json"))


@pytest.mark.parametrize("name", PRINTED)
def test_a_program_prints_what_it_did(name):
    then, now = "\n".join([*PRINTED[name], ""]), program_output(thawed(name))
    if loose := WORDING.get(name):
        then, now = re.sub(loose, "N", then), re.sub(loose, "N", now)
    assert now == then


@pytest.mark.parametrize("name", SCENARIO_FILES)
def test_a_scenario_file_runs(name):
    options, metric, cases, done = SCENARIO_FILES[name]
    found = summary(thawed(name), *options.split())
    assert [arm["metrics"][metric]["n"] for arm in found["results"]] == cases
    assert found["episodes"]["done"] == done


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_a_configuration_gives_its_arms(name):
    scenario, arms = CONFIGURATIONS[name]
    sample = (
        Path(beacof.__file__).parents[1]
        / "scenarios"
        / Path(name).stem.removeprefix("paper_")
        / "sample.json"
    )
    words = ["--config", thawed(name), "--model", "synthetic", "--data", sample, "--limit", 1]
    judge = ["--set", "nli=judge"] if scenario == "persona_chat" else []
    assert [arm["episodes"]["done"] for arm in summary(scenario, *words, *judge)["results"]] == [3] * arms


@pytest.fixture
def chosen(run):
    return run("choose_panel", model=[f"synthetic/{name}?accuracy=0.8" for name in "abcd"], limit=12).path


@pytest.mark.anyio
async def test_the_service_answers_learns_and_saves(chosen):
    before = beacof.Panel.load(chosen).weights
    async with TestClient(TestServer(runpy.run_path(thawed(SERVICE))["service"](str(chosen)))) as client:
        said = await (await client.post("/ask", json={"question": "Odd?", "options": ["4", "7"]})).json()
        feedback = {"ticket": said["ticket"], "gold": said["answer"]}
        weights = await (await client.post("/learn", json=feedback)).json()
        assert weights == beacof.Panel.load(chosen).weights != before
        assert (await client.post("/learn", json=feedback)).status == 400


def test_every_frozen_file_is_run():
    assert {file.stem for file in PROGRAMS.iterdir()} == {*PRINTED, *SCENARIO_FILES, *CONFIGURATIONS, SERVICE}
