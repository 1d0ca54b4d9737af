"""The embedded route. The slow tests download SmolLM2-135M (0.3 GB) unless Hugging Face's cache has it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from huggingface_hub.errors import GatedRepoError

from beacof import BeacofError, Case, Episode, Field, Request, Scenario
from beacof._calls.question import Prompt
from beacof._models.local.convert import check_convertible
from beacof._models.local.engine import Embedded
from beacof._models.local.weights import choose_gguf, locate
from beacof._models.spec import ModelSpec
from tests.support.quiz import quiz

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = f"local/{REPOSITORY}"


class Everything(Scenario):
    cases = [Case("What is the capital of France?")]

    async def play(self, episode: Episode) -> dict[str, Any]:
        question, number = episode.case.text, {"n": Field.number(300, 700, integer=True)}
        return {
            "said": await episode.say(question, max_tokens=12),
            "odds": await episode.probe(f"{question} Answer with its name only.", ["Paris", "Rome"]),
            "samples": await episode.sample("Pick a number.", number, 12, temperature=1),
            "late": await episode.ask(Prompt("Pick a number.", question, ["word " * 2000, "Hello."]), number),
        }


@pytest.fixture(scope="module")
def first_use(tmp_path_factory: pytest.TempPathFactory) -> Iterator[tuple[Path, list[str]]]:
    """The converted file in an empty cache, and what was said while it was made."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEACOF_CACHE", str(tmp_path_factory.mktemp("cache")))
        said: list[str] = []
        yield locate(REPOSITORY, said.append), said


@pytest.mark.slow
def test_first_use_announces_the_download_and_converts_once(first_use: tuple[Path, list[str]]) -> None:
    path, said = first_use
    assert said[0] == f"First use of {REPOSITORY}: downloading 0.3 GB from huggingface.co."
    assert said[-1] == f"Converting to {path.name}: 100%"
    assert [file for file in path.parent.iterdir() if file.suffix != ".lock"] == [path]
    assert locate(REPOSITORY, pytest.fail) == path


@pytest.mark.slow
@pytest.mark.usefixtures("first_use")
def test_the_converted_model_speaks_probes_samples_and_forgets(tmp_path: Path) -> None:
    (episode,) = quiz(tmp_path, Everything, model=MODEL, models={MODEL: {"context": 1024}}).episodes()
    assert episode.error is None
    assert "Paris" in episode.outcome["said"]
    assert episode.outcome["odds"]["Paris"] > 10 * episode.outcome["odds"]["Rome"]
    numbers = [sample["n"] for sample in episode.outcome["samples"]]
    assert len(numbers) == 12
    assert len(set(numbers[:10])) > 1  # the ten that came from one request
    assert episode.notes == ("model at ask #4: the oldest 1 turns did not fit",)


@pytest.mark.slow
def test_a_court_debate_runs_on_a_gguf_file(first_use: tuple[Path, list[str]], tmp_path: Path) -> None:
    (tmp_path / "case.csv").write_text("facts\nAna took Bo's bicycle from his shed and sold it.\n")
    options = {"model": f"local/{first_use[0]}", "data": tmp_path / "case.csv", "rounds": 1}
    (episode,) = quiz(tmp_path / "run", "court_debate", **options).episodes()
    assert episode.error is None
    assert [turn.speaker for turn in episode.turns] == ["prosecution", "defence"]
    assert any(mean != 0.5 for state in episode.beliefs for mean in state.mean.values())
    assert episode.outcome["charge"]


@pytest.mark.slow
def test_a_probe_of_the_case_does_not_cost_the_transcript_its_cache(first_use):
    case, transcript = "The door was open at noon. " * 30, "Ann: He came in and ran away. " * 10
    route = Embedded(f"local/{first_use[0]}", ModelSpec(context=1024), print)
    route._load()

    def tokens_read(rest):
        reply = route._complete(Request(messages=({"role": "user", "content": case + rest},), max_tokens=1))
        return reply.prompt_tokens - reply.cached_tokens

    first, probe, again = map(tokens_read, (f"{transcript}Who ran?", "Open?", f"{transcript}Who came?"))
    assert (first > 300, probe < 20, again < 20) == (True, True, True)


@pytest.mark.slow
def test_a_damaged_file_is_a_clear_error(tmp_path: Path) -> None:
    (tmp_path / "half.gguf").write_bytes(b"GGUF\3\0\0\0")
    with pytest.raises(BeacofError, match="Is it a whole GGUF file"):
        quiz(tmp_path / "run", model=f"local/{tmp_path / 'half.gguf'}")


def test_a_repositorys_best_quantisation_is_chosen_with_all_its_shards() -> None:
    shards = ["m-Q8_0-00001-of-00002.gguf", "m-Q8_0-00002-of-00002.gguf"]
    files = ["README.md", "m-Q4_K_M.gguf", "mmproj-Q8_0.gguf", *shards]
    assert choose_gguf(files) == shards
    assert choose_gguf(files, "q4_k_m") == ["m-Q4_K_M.gguf"]
    assert choose_gguf(["model.safetensors"]) == []
    with pytest.raises(BeacofError, match="no GGUF file marked Q2_K"):
        choose_gguf(files, "Q2_K")


def test_a_tag_is_matched_whole_and_a_draft_model_is_never_chosen() -> None:
    files = [
        "MTP/mtp-m-Q8_0.gguf",
        "m-BF16.gguf",
        "m-F16.gguf",
        "m-IQ4_XS.gguf",
        "m-Q6_K.gguf",
        "m-Q6_K_L.gguf",
    ]
    assert [choose_gguf(files, tag) for tag in ("f16", "")] == [["m-F16.gguf"], ["m-Q6_K.gguf"]]
    with pytest.raises(BeacofError, match=r"whole tag of one of m-IQ4_XS\.gguf"):
        choose_gguf(files, "Q4")


def test_a_cached_file_is_found_offline(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("BEACOF_CACHE", str(tmp_path / "own"))
    stored, commit = tmp_path / "models--some--repo", "0" * 40
    file = stored / "snapshots" / commit / "m-Q4_0.gguf"
    for path, text in ((file, "GGUF"), (stored / "refs" / "main", commit)):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert locate("some/repo", print) == file
    with pytest.raises(BeacofError, match="not in Hugging Face's cache, and HF_HUB_OFFLINE is set"):
        locate("some/other", print)


def test_first_use_reaches_the_hubs_cache_in_a_fresh_process(tmp_path: Path) -> None:
    """The hub loads its submodules lazily, and this process has loaded them already."""
    empty = {"BEACOF_CACHE": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "sims", "court_debate", "--out", tmp_path / "run"]
    finished = subprocess.run(command, env=os.environ | empty, capture_output=True, text=True, check=False)
    assert "is not in Hugging Face's cache" in " ".join(finished.stderr.split())


def test_a_gated_repository_says_to_log_in(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("BEACOF_CACHE", str(tmp_path))

    def refuse(repo: str) -> None:
        raise GatedRepoError.__new__(GatedRepoError)

    monkeypatch.setattr("huggingface_hub.list_repo_files", refuse)
    with pytest.raises(BeacofError, match=r"is gated.*hf auth login"):
        locate("some/gated", print)


def test_other_families_are_not_converted_wrongly() -> None:
    with pytest.raises(BeacofError, match="only SmolLM2"):
        check_convertible("some/llama", {"model_type": "llama", "vocab_size": 128256})
