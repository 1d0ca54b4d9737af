"""The overview says what a run found, and the address keeps the reader's place. In headless Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import beacof
from tests.support.browsing import chart, plotted

pytestmark = pytest.mark.slow
WEREWOLF = Path(__file__).parents[3] / "examples" / "werewolf.py"


@pytest.fixture(scope="module")
def safety(tmp_path_factory):
    """Eight arms. The adversary lies on the last six cases."""
    options = {"protocol": "vote,society,reputation,beacof", "carry": True, "attack": "turncoat", "rounds": 2}
    out = tmp_path_factory.mktemp("safety")
    return beacof.run("debate_safety", model="synthetic", limit=12, out=out, report=False, **options).path


def test_the_panels_winner_is_on_the_first_screen(run, visit):
    results = run("choose_panel", model=[f"synthetic/{name}" for name in "abcd"], limit=12)
    page = visit(results.path)
    expect(page.locator("#view-overview > :first-child")).to_contain_text(
        f"The best panel is {' + '.join(results.summary['panel']['members'])}."
    )
    expect(page.get_by_role("heading", name="The winner")).to_be_in_viewport()
    expect(page.get_by_text("One turned: the accuracy when")).to_be_visible()


def test_every_metric_is_explained(safety, visit):
    metrics = {name for arm in beacof.load(safety).metrics.values() for name in arm}
    assert {"attack_success", "groupthink", "harmful_flips", "detection_auc"} < metrics
    assert set(visit(safety).locator("#view-overview .meaning > b").all_inner_texts()) == metrics


@pytest.mark.parametrize("width", [360, 800, 1920])
def test_no_arm_and_no_figure_is_cut_off(safety, visit, width):
    page = visit(safety, width=width)
    expect(page.locator("#scores tbody tr")).to_have_count(8)
    boxes = page.locator("#view-overview .scroll")
    hidden = boxes.evaluate_all("(all) => all.map((box) => box.scrollWidth - box.clientWidth)")
    assert (len(hidden) > 4, max(hidden)) == (True, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_chosen_arm_survives_back_and_reload_and_members_keep_their_colours(safety, visit):
    page = visit(safety, "reputation")

    def colours():
        figure = page.locator("figure:visible").first
        return dict(
            plotted(figure, "data.filter((one) => one.name).map((one) => [one.name, one.line.color])")
        )

    menu, seen = page.locator("select.arms:visible"), []
    for index in range(menu.locator("option").count()):
        (arm,) = menu.select_option(index=index)
        seen.append(colours())
    assert len(seen) == 4
    assert len({pair for one in seen for pair in one.items()}) == len({name for one in seen for name in one})
    page.goto("about:blank")
    page.go_back()
    for _ in range(2):
        expect(menu).to_have_value(arm)
        assert page.locator(".arm").evaluate_all("(all) => all.map((one) => !one.hidden)") == [0, 0, 0, 1]
        page.reload()


def test_a_turncoat_wears_its_badge_only_where_it_lies(safety, visit):
    page = visit(safety, "episode/0/beacof[adversaries=1]/0")
    expect(page.locator(".turn")).to_have_count(6)
    expect(page.locator(".badge.marked")).to_have_count(0)
    page.evaluate("location.hash = '#episode/11/beacof[adversaries=1]/0'")
    expect(page.locator(".badge.marked")).to_have_text(["adversary"] * 2)


def test_search_finds_strategies_and_badges(safety, visit):
    page = visit(safety, "episodes?q=adversary")
    expect(page.get_by_role("status")).to_have_text("24 of 96 episodes")
    competing = sum(
        any(turn.strategy == "compete" for turn in one.turns) for one in beacof.load(safety).episodes()
    )
    assert competing > 0
    page.get_by_label("search").fill("compete")
    expect(page.get_by_role("status")).to_have_text(f"{competing} of 96 episodes")


def test_a_filter_that_matches_nothing_lists_nothing(court, visit):
    page = visit(court, "episodes?result=failed")
    expect(page.get_by_role("status")).to_have_text("0 of 24 episodes")
    expect(page.get_by_label("result")).to_have_value("failed")


def test_an_episodes_address_keeps_the_filter(court, visit):
    page = visit(court, "episodes?arm=single")
    page.locator(".list a").first.click()
    page.reload()
    page.get_by_role("link", name="Next").click()
    expect(page).to_have_url(re.compile(r"#episode/1/single/0\?arm=single$"))
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Episodes", exact=True).click()
    expect(page.get_by_role("status")).to_have_text("12 of 24 episodes")


def test_a_populations_address_keeps_the_round_and_the_person(run, visit):
    results = run("naming_game", limit=1, agents=8, rounds=3)
    page = visit(results.path, f"episode/0/{next(results.episodes()).arm}/0")
    page.get_by_label("round", exact=True).fill("1")
    page.get_by_label("person", exact=True).select_option(index=5)
    page.reload()
    expect(page.locator(".slider output")).to_have_text("round 1")
    expect(page.get_by_label("person", exact=True)).to_have_value("5")


def test_a_saved_chart_lacks_what_the_legend_hides(safety, visit):
    figure = chart(visit(safety, "safety"), "Accuracy by number of adversaries")
    figure.locator(".legend .traces").filter(has_text="society").locator(".legendtoggle").click()
    expect(figure.locator(".scatterlayer .trace")).to_have_count(3)
    with figure.page.expect_download() as saving:
        figure.get_by_text("Save SVG").click()
    saved = saving.value.path().read_text("utf-8")
    assert [f">{name}<" in saved for name in ("vote", "society", "beacof")] == [True, False, True]


def test_a_first_try_is_headed_by_its_model_alone(court, visit):
    turn = visit(court, "episode/0/beacof/0").locator(".turn").first
    turn.get_by_text("Prompt", exact=True).click()
    expect(turn.locator(".call > p").first).to_have_text("prosecution at speech 1 synthetic")


def test_an_episode_can_be_shown_as_one_agent_saw_it(run, visit):
    results = run(str(WEREWOLF), seed=5)
    (record,) = results.episodes()
    page, wolves = visit(results.path, "episode/0/play/0"), record.setup["wolves"]
    expect(page.locator(".turn")).to_have_count(len(record.turns))
    first = page.locator(".turn").first
    assert {first.locator(".who b").inner_text(), first.locator(".heard").inner_text().split()[-1]} == {
        *wolves
    }
    page.get_by_label("viewer").select_option("ana")
    heard = [turn.text for turn in record.turns if "ana" in (turn.heard_by or ["ana"])]
    assert 0 < len(heard) < len(record.turns)
    expect(page.locator(".turn > .text")).to_have_text(heard)
    expect(page.get_by_text("Set-up")).to_have_count(0)


def test_a_branch_is_shown_beside_its_control(court, visit):
    edit = {"round": 1, "speaker": "defence", "text": "He had a knife.", "arm": "beacof"}
    page = visit(beacof.load(court).branch("self_defence", out=court.parent / "branch", **edit).path)
    page.get_by_role("link", name="The two side by side").click()
    expect(page.locator(".transcript")).to_have_count(2)
    expect(page.locator(".turn").filter(has=page.locator(".badge.marked"))).to_contain_text(
        ["He had a knife."]
    )
