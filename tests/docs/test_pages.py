"""The manual's programs print what it shows, and its configurations and links work."""

import re
import runpy

import pytest

from tests.docs.manual import PAGES, ROOT, blocks


def each_block(language):
    found = blocks(language)
    return pytest.mark.parametrize(("code", "shown"), found.values(), ids=list(found))


@each_block("python")
def test_python_prints_what_the_page_shows(code, shown, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.csv").write_text("id,question,A,B,answer\n7,Which is larger?,2,3,B\n")
    (tmp_path / "block.py").write_text(code, "utf-8")
    runpy.run_path(str(tmp_path / "block.py"), run_name="__main__")
    assert capsys.readouterr().out == shown != ""


@each_block("toml")
def test_a_configuration_is_accepted(code, shown, command, tmp_path, monkeypatch):
    for variable in re.findall(r'api_key_env = "(\w+)"', code):
        monkeypatch.setenv(variable, "not-a-real-key")
    (tmp_path / "study.toml").write_text(code, "utf-8")
    scenario = "peer_influence" if re.search("^(task|pairs|family) ", code, re.MULTILINE) else "court_debate"
    done = command(scenario, "--config", "study.toml", "--limit", 2, "--dry-run")
    assert (done.status, "would use about" in done.out) == (0, True), done.err


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    broken = []
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    assert broken == []


def test_the_generated_pages_are_current_and_explain_every_setting():
    pages = runpy.run_path(str(ROOT / "docs" / "reference" / "generate.py"))["pages"]()
    assert [path.name for path, text in pages.items() if path.read_text("utf-8") != text] == []
    assert [line for text in pages.values() for line in text.splitlines() if line.endswith("|  |")] == []


def test_the_manual_is_short_and_every_page_can_be_reached():
    read_through = [page for page in PAGES if page.parent.name != "reference" and page.stem != "results"]
    assert sum(len(page.read_text("utf-8").split()) for page in read_through) <= 13_000
    linked = re.findall(r"\]\((docs/[^)#]*\.md)", (ROOT / "README.md").read_text("utf-8"))
    assert {ROOT / name for name in linked} == set(PAGES[1:])
