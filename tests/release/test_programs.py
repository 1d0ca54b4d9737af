"""The release's examples and documented programs, unchanged, on today's source."""

import json
import re
import shutil
from pathlib import Path

import pytest

import beacof
from tests.release.observing import FIXTURES, printed, program_output

PROGRAMS = FIXTURES / "programs"
PRINTED = json.loads((FIXTURES / "printed.json").read_text())
# These print the length of beacof's own prompts, which may be reworded.
PROMPT_LENGTHS = {"models-2.py": r"\d+(?= characters)", "run-format-1.py": r"\d+(?=\))"}
# An interval around scores at the ceiling, which the release made too narrow.
CORRECTED = {"forgetting_sweep.py": ("0.96 [0.76, 0.99]", "0.96 [0.69, 1.00]")}
SCENARIO_FILES = {
    "committee.py": ("--protocol beacof,society --repeats 5", "accuracy", [3, 3], 30),
    "salary_negotiation.py": ("--model synthetic --protocol beacof,compete", "above_market", [2, 2], 4),
    "writing-a-scenario-1.py": ("--model synthetic", "error", [1], 1),
}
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
    if length := PROMPT_LENGTHS.get(name):
        then, now = re.sub(length, "N", then), re.sub(length, "N", now)
    assert now == then.replace(*CORRECTED.get(name, ("", "")))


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


def test_every_frozen_file_is_run():
    assert {file.stem for file in PROGRAMS.iterdir()} == {*PRINTED, *SCENARIO_FILES, *CONFIGURATIONS}
