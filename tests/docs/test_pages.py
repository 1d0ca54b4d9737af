"""Every block of code in the manual is run. Commands that need a real model or server are rehearsed."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest

from sims.cli import app
from tests.support.scripted import SHARED

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def blocks(language):
    return [
        pytest.param(code, shown, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (kind, code, shown) in enumerate(BLOCK.findall(page.read_text("utf-8")))
        if kind == language
    ]


@pytest.mark.parametrize(("code", "shown"), blocks("python"))
def test_python_prints_what_the_page_shows(code, shown, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.csv").write_text("id,question,A,B,answer\n7,Which is larger?,2,3,B\n")
    (tmp_path / "block.py").write_text(code, "utf-8")
    runpy.run_path(str(tmp_path / "block.py"), run_name="__main__")
    assert capsys.readouterr().out == shown != ""


@pytest.mark.parametrize(("code", "shown"), blocks("toml"))
def test_a_configuration_is_accepted(code, shown, command, tmp_path, monkeypatch):
    for variable in re.findall(r'api_key_env = "(\w+)"', code):
        monkeypatch.setenv(variable, "not-a-real-key")
    (tmp_path / "study.toml").write_text(code, "utf-8")
    scenario = "peer_influence" if re.search("^(task|pairs|family) ", code, re.MULTILINE) else "court_debate"
    done = command(scenario, "--config", "study.toml", "--limit", 2, "--dry-run")
    assert (done.status, "would use about" in done.out) == (0, True), done.err


@pytest.mark.parametrize(("code", "shown"), blocks("sh"))
def test_commands_work(code, shown, command, tmp_path):
    subprocess.run(["bash", "-n"], input=code, text=True, check=True)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for line in re.findall(r"(?:python -m sims|^beacof) ([^\n#&]*)", code.replace("\\\n", ""), re.MULTILINE):
        words = shlex.split(re.sub(r'"\$\{\w+\[@\]\}"', "", line))
        app.parse_args(words, exit_on_error=False, print_error=False)
        if runnable := _runnable(words, tmp_path):
            done = command(*runnable)
            assert done.status == 0, (line, done.err)


def _runnable(words, folder):
    """The command as it can run here, or None if it needs a network, a cluster or the reader's own files."""
    text = " ".join(words)
    if words[0] in app:
        return words if words[0] == "list" or (folder / words[1]).exists() else None
    if re.search(r"\$|\.gguf|--executor|--ray-address|paper_|(?<!examples/)\b\w+\.(py|toml)", text):
        return None
    if "--data" in words:
        at = words.index("--data") + 1
        if not (public := SHARED / "data" / Path(words[at]).with_suffix(".csv").name).exists():
            return None
        words = [*words[:at], public, *words[at + 1 :]]
    return words if "--model synthetic" in text and "--data" not in words else [*words, "--dry-run"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
