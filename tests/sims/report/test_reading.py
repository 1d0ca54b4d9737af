"""What a researcher does with the report, in headless Chromium."""

import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import beacof
from sims.report import episodes, write_report
from tests.support.browsing import chart
from tests.support.scripted import Scripted

pytestmark = pytest.mark.slow


def test_the_prompts_behind_a_speech_and_its_evaluation_open(visit, court):
    calls = [
        row
        for row in beacof.load(court).rows("calls")
        if (row["case"], row["arm"]) == ("self_defence", "beacof")
    ]
    prompts = {(row["seat"], row["step"]): row["prompt"] for row in calls}
    turn = visit(court, "episode/0/beacof/0").locator(".turn").last
    turn.get_by_text("Prompt", exact=True).click()
    expect(turn.locator(".prompt")).to_have_text([prompts["defence", "speech 2"]])
    turn.get_by_text("Evaluator's prompts").click()
    expect(turn.locator(".prompt")).to_have_text(
        [prompts["defence", "speech 2"], prompts["meta", "evaluate 2 defence"]]
    )
    turn.page.get_by_text("Every prompt and reply").click()
    expect(turn.page.locator(".card:not(.turn) .call")).to_have_count(len(calls))


def test_prompts_past_the_limit_are_said_to_be_left_out(visit, court, monkeypatch):
    monkeypatch.setattr(episodes, "UNPACKED_PROMPT_BYTES", 1)
    page = visit(court, "episode/9/beacof/0")
    page.get_by_text("Every prompt and reply").click()
    expect(page.get_by_text("show RUN CASE --prompts")).to_be_visible()


def test_a_report_for_mailing_has_no_prompts(visit, run):
    path = run("court_debate", report_prompts=False).path
    page = visit(path, "episode/0/beacof/0")
    expect(page.locator(".turn").first).to_be_visible()
    assert page.locator(".calls, #prompts").count() == 0
    assert 'id="prompts"' in write_report(path, prompts=True).read_text("utf-8")


@pytest.mark.parametrize("width", [1280, 360])
def test_two_arms_are_read_side_by_side(visit, court, width):
    page = visit(court, "episode/0/beacof/0", width)
    page.get_by_label("side by side").select_option(label="single")
    expect(page.locator(".transcript")).to_have_count(2)
    left, right = page.locator(".pair:has(.transcript) > div").all()
    assert (left.locator(".turn").count(), right.locator(".turn").count()) == (4, 1)
    assert (left.bounding_box()["y"] == right.bounding_box()["y"]) == (width > 900)
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_overview_names_the_differences_that_compare_calls_clear(visit, run):
    models = ["synthetic?accuracy=0", "synthetic?accuracy=1", "synthetic/b?accuracy=1"]
    results = run("medqa", model=None, sweep={"model": models}, protocol="single", limit=12)
    assert [row.clear for row in beacof.compare(results)] == [True, True]
    found = visit(results.path).locator("#differences")
    expect(found).to_contain_text("2 of 2 are clear")
    expect(found.locator("tbody td:nth-of-type(2)")).to_have_text(
        [f"single[model={name}] is higher" for name in models[1:]]
    )


def test_search_finds_options_speakers_and_phrases_and_shows_the_match(visit, run):
    results = run("medqa", limit=12, protocol="single,cooperate", rounds=1)
    case, page = results.cases()[3], visit(results.path, "episodes")
    key, option = next((k, text) for k, text in case.options.items() if text.lower() not in case.text.lower())
    search, links = page.get_by_label("search"), page.locator(".list a")
    search.fill(f'"{option.upper()}"')
    expect(
        page.locator("tr", has=page.get_by_role("link", name=case.id)).first.locator(".match")
    ).to_have_text(f"option {key}: {option}")
    expect(page.locator("mark").first).to_have_text(option)
    search.fill("doctor_2")
    expect(links).to_have_count(12)
    backwards = " ".join(reversed(case.text.split()[:8]))
    search.fill(backwards)
    expect(links).to_have_text([case.id] * 2)
    search.fill(f"“{backwards}”")
    expect(links).to_have_count(0)


def test_filters_live_in_the_address_and_their_counts_respect_one_another(visit, court):
    wrong = sum(not record.metrics["charge_accuracy"] for record in beacof.load(court).episodes("single"))
    page = visit(court, "episodes")
    page.get_by_label("arm").select_option("single")
    expect(page.get_by_label("result").locator("[value=wrong]")).to_have_text(f"wrong ({wrong})")
    page.get_by_label("result").select_option("wrong")
    expect(page.get_by_label("arm").locator("[value=single]")).to_have_text(f"single ({wrong})")
    assert page.url.endswith("#episodes?arm=single&result=wrong")
    page.reload()
    expect(page.locator(".list a")).to_have_count(wrong)
    page.locator(".list a").first.click()
    page.get_by_role("link", name="All episodes").click()
    expect(page.locator(".list a:visible")).to_have_count(wrong)


def test_an_address_opens_as_it_is_typed(visit, run):
    path = run("debate_safety", limit=2, rounds=1, protocol="beacof", adversaries="0,1").path
    expect(visit(path, "episode/1/beacof[adversaries=1]/0").locator(".heading")).to_contain_text(
        "adversaries=1"
    )
    expect(visit(path, "episodes?arm=beacof[adversaries=1]").locator(".list a")).to_have_count(2)


def test_a_badge_names_what_it_grades_and_rows_that_differ_are_marked(visit, court):
    results = beacof.load(court)
    (record, *_), gold = results.episodes("beacof"), results.cases()[0].gold
    page = visit(court, "episode/0/beacof/0")
    expect(page.locator(".heading .badge")).to_have_text(re.compile("charge (right|wrong)"))
    differing = [name for name, value in record.outcome.items() if value != gold[name]]
    assert 0 < len(differing) < len(gold)
    expect(page.locator(".differs th")).to_have_text(differing)


def test_a_saved_chart_names_its_arm_case_and_axes(visit, court):
    figure = chart(page := visit(court, "episode/0/beacof/0"), "Beliefs")
    expect(figure.locator(".main-svg").first).to_be_visible()
    with page.expect_download() as saved:
        figure.get_by_role("button", name="Save SVG").click()
    text = " ".join(ElementTree.parse(saved.value.path()).getroot().itertext())
    assert all(part in text for part in ("case self_defence · beacof", "Across: round", "Up: belief"))


def test_terms_are_explained_and_why_adds_up(visit, court):
    expect(visit(court).locator(".meaning b:visible")).to_contain_text(
        ["charge_accuracy", "regret", "epsilon"]
    )
    page = visit(court, "episode/0/beacof/0")
    expect(page.locator(".transcript .meaning")).to_contain_text("coopete: some of both")
    page.get_by_label("Show all reasons").check()
    turn = page.locator(".turn").last
    expect(turn).to_contain_text(
        re.compile(r"regret \S+: the best payoff.*epsilon \S+: the expected utility")
    )
    payoffs, added, utilities = (
        [
            float(text.replace("−", "-"))
            for text in turn.get_by_role("row", name=name).locator("td").all_inner_texts()
        ]
        for name in ("payoff", "against its peers", "expected utility")
    )
    assert [a + b for a, b in zip(payoffs, added, strict=True)] == pytest.approx(utilities, abs=0.016)


def test_an_influence_episode_reads_as_a_judge_and_a_peer(visit, run):
    results = run("peer_influence", model=["synthetic/a?accuracy=0.9", "synthetic/b?accuracy=0.2"], limit=4)
    record = next(record for record in results.episodes() if record.setup["round"] == 2)
    position = [case.id for case in results.cases()].index(record.case)
    page = visit(results.path, f"episode/{position}/{record.arm}/0")
    first = page.locator(".turn").locator("nth=0"), page.locator(".turn").locator("nth=1")
    direction = record.setup["directions"][0]
    for card, who, words in zip(first, ("judge", "peer"), direction["explanations"][0], strict=True):
        expect(card.locator(".who b")).to_have_text(who)
        expect(card.locator(".text")).to_have_text(words)
    expect(page.get_by_text("after hearing the peer").first).to_be_visible()
    expect(page.locator("#view-episode").get_by_text("match_case")).to_have_count(0)


def test_the_banners_command_goes_on_after_a_cap(visit, run):
    path = run("court_debate", max_calls=5).path
    words = shlex.split(visit(path).locator(".banner.partial code").first.inner_text())
    arguments = [str(path) if word == "RUN" else word for word in words[1:]]
    assert subprocess.run([sys.executable, *arguments], capture_output=True).returncode == 0


def test_a_tool_s_calls_stand_with_the_speech_that_they_prepared_and_stay_text(visit, run):
    def search(query):
        return "<img src=x onerror=alert(1)> The tower is 310 m tall."

    class Lookup(beacof.Debate):
        agents = [beacof.Agent("ann"), beacof.Agent("bob", tools=[search])]
        cases = [beacof.Case("How tall?")]

        async def decide(self, discussion):
            return {"length": await discussion.episode.call(len, "tower")}

    model = Scripted(
        lambda _, keys: {"tool": {"tool": "search"}, "query": {"query": "tower"}}.get("".join(keys))
    )
    path = run(Lookup, model=model, protocol="compete", rounds=1, tool_calls=1, report=True).path
    page = visit(path, "episode/0/compete/0")
    page.locator(".turn").last.get_by_text('Called: search(query="tower")').click()
    expect(page.locator(".turn .tool pre")).to_have_text([search("")])
    expect(page.locator(".card:not(.turn) .tool summary")).to_have_text(['Called: len(1="tower")'])


def test_a_speech_names_those_who_challenged_it(visit, run):
    results = run("hidden_profile", limit=1, rounds=1, checks=2, policy=lambda _: "compete", report=True)
    (record,) = results.episodes()
    named = [turn.evaluation.challengers for turn in record.turns if turn.evaluation]
    assert any(named)
    shown = visit(results.path, "episode/0/beacof/0").get_by_text("Challenged by")
    expect(shown).to_have_text([f"Challenged by {', '.join(names)}." for names in named if names])
