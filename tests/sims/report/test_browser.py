"""The report as a reader uses it, in headless Chromium."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import beacof
from beacof import Agent, Case, Debate, Estimate, HeatMap, LineChart, ModelError
from sims.report import episodes, write_report
from tests.support.browsing import chart, plotted

pytestmark = pytest.mark.slow

MARKUP = '</script><img src=x onerror="window.injected=1"><!-- 辩护人 &amp; <b>'
NAME = "<b>甲</b> &amp;"


class Hostile(Debate):
    agents = (Agent("甲"), Agent("second"), Agent("third", forgetting=0.9))
    dimensions = {"<i>wit</i>": "Is it witty?"}
    cases = (Case(MARKUP, id=MARKUP, options=["yes", MARKUP], gold="A"), Case("Unanswerable", id="doomed"))

    def publish(self, episode, agent, text):
        if episode.case.id == "doomed":
            raise ModelError(f"No reply {MARKUP}")
        return f"{text} {MARKUP}"


@pytest.fixture
def hostile(tmp_path):
    return beacof.run(Hostile, model="synthetic", rounds=2, out=tmp_path / "run", report=False).path


def test_filter_and_open_an_episode(visit, court):
    records = list(beacof.load(court).episodes("beacof"))
    wrong = [record for record in records if not record.metrics["charge_accuracy"]]
    page = visit(court)
    page.get_by_role("link", name="Episodes", exact=True).click()
    links = page.locator(".list a")
    expect(links).to_have_count(24)
    page.get_by_label("arm").select_option("beacof")
    expect(links).to_have_count(12)
    page.get_by_label("result").select_option("wrong")
    expect(links).to_have_text([record.case for record in wrong])
    page.get_by_label("search").fill("no such words")
    expect(page.get_by_text("No episode matches.")).to_be_visible()
    record = wrong[-1]
    page.get_by_label("search").fill(record.turns[-1].text.upper())
    expect(links).to_have_text([record.case])
    links.click()

    expect(page.locator(".turn .text")).to_have_text([turn.text for turn in record.turns])
    expect(page.locator(".turn .badge")).to_have_text([turn.strategy for turn in record.turns])
    page.get_by_label("Show all reasons").check()
    utilities = page.locator(".turn").last.get_by_role("row", name="expected utility").locator("td")
    expect(utilities).to_have_count(3)
    shown = [float(text) for text in utilities.all_inner_texts()]
    assert shown == pytest.approx(list(record.turns[-1].expected_utilities.values()), abs=0.006)

    last = record.beliefs[-1]
    panel = f"data.filter((trace) => trace.yaxis === 'y2' && trace.legendgroup === '{last.subject}')"
    band, line = plotted(chart(page, "Beliefs"), f"{panel}.map((trace) => trace.y)")
    mean, deviation = last.mean["evidence_strength"], 0.25 / last.precision["evidence_strength"] ** 0.5
    assert [line[2], *band[2:4]] == pytest.approx([mean, mean + deviation, mean - deviation], abs=1e-3)

    page.go_back()
    expect(links).to_have_text([record.case])


def test_an_episode_has_an_address_and_leads_to_its_other_arms(visit, court):
    page = visit(court, "episode/1/beacof/0")
    expect(page.locator(".heading h2")).to_have_text(beacof.load(court).cases()[1].id)
    page.locator(".siblings a").click()
    expect(page.locator(".heading")).to_contain_text("single")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".heading h2")).to_have_text(beacof.load(court).cases()[2].id)
    expect(visit(court, "episode/99/beacof/0").get_by_text("does not hold that episode")).to_be_visible()


def test_markup_in_a_run_shows_as_text(visit, hostile):
    page = visit(hostile)
    expect(page.get_by_role("cell", name=f"No reply {MARKUP}")).to_be_visible()
    page.get_by_role("link", name="Episodes", exact=True).click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".turn .text")).to_contain_text([MARKUP] * 6)
    page.get_by_label("observer").select_option("third")
    expect(page.locator(".legendtext")).to_have_text(["甲", "second"])
    expect(page.locator(".annotation-text")).to_have_text(["<i>wit</i>"])
    assert page.locator("img").count() == 0
    assert page.evaluate("window.injected") is None


def test_a_failed_episode_is_found_and_gives_its_cause(visit, hostile):
    page = visit(hostile, "episodes")
    page.get_by_label("result").select_option("failed")
    expect(page.locator(".list a")).to_have_text(["doomed"])
    page.locator(".list .gist").click()
    expect(page.locator("#view-episode .banner")).to_contain_text(f"No reply {MARKUP}")


def test_episodes_left_out_are_listed_but_do_not_open(visit, court, monkeypatch, unpack):
    monkeypatch.setattr(episodes, "UNPACKED_BYTES", 20_000)
    page = visit(court, "episodes")
    held = len(unpack(court / "report.html")[1])
    expect(page.locator("#left-out")).to_contain_text(f"lists all 24 episodes and holds {held} in full")
    expect(page.get_by_text("Left out of this file")).to_have_count(24 - held)
    page.get_by_label("Held in full").check()
    expect(page.locator(".list tbody tr")).to_have_count(held)


def test_a_chart_is_saved_as_svg_with_its_title_and_warning(visit, court):
    figure = chart(page := visit(court), "charge_accuracy")
    metrics = beacof.load(court).metrics
    assert plotted(figure, "data[0].x") == [arm["charge_accuracy"].mean for arm in metrics.values()]
    with page.expect_download() as saved:
        figure.get_by_role("button", name="Save SVG").click()
    assert saved.value.suggested_filename == "charge-accuracy.svg"
    text = " ".join(ElementTree.parse(saved.value.path()).getroot().itertext())
    assert all(part in text for part in ("charge_accuracy", "beacof", "single", "synthetic stand-in"))


def test_influence_stored_without_charts_is_still_drawn(visit, court, add_findings):
    def pair(arm, judge, peer, influence, backfire):
        return {"arm": arm, "judge": judge, "peer": peer, "influence": influence, "backfire": backfire}

    add_findings(
        court,
        format=2,
        pairs=[
            pair("plain", "7", "7", 0.25, -0.5),
            pair("plain", "7", NAME, 0.75, None),
            pair("plain", NAME, NAME, 0.0, -0.25),
            pair("swap", "7", "7", 1.0, 0.0),
        ],
        own_vs_other=[{"arm": "plain", "judge": "7", "own": 0.25, "other": 0.5, "other_mixed": 0.75}],
        q_given_p=[{"arm": "plain", "p": 0, "q": q, "count": count} for q, count in ((0, 1), (1, 3))],
    )
    page = visit(court, "influence")
    influence = chart(page, "Influence")
    assert plotted(influence, "data[0].z") == [[0.25, 0.75, 0.5], [None, 0, 0], [0.25, 0.375, None]]
    expect(influence.locator(".ytick")).to_have_text(["7", NAME, "mean"])
    expect(chart(page, "Backfire").locator(".annotation-text").first).to_have_text("−0.50")
    assert plotted(chart(page, "Own model against other models"), "data.map((t) => t.x)") == [[0.25], [0.75]]
    assert plotted(chart(page, "q given p"), "data[0].y") == [0.75]
    assert plotted(chart(page, "The spread of q"), "data[0].z") == [[0.75], [0.25]]
    page.get_by_label("arm").select_option(label="swap")
    assert plotted(influence, "data[0].z") == [[1, 1], [1, None]]


@pytest.mark.parametrize("charts_are_stored", [True, False])
def test_the_safety_view_plots_the_summary(visit, tmp_path, add_findings, charts_are_stored):
    options = {"limit": 3, "rounds": 2, "protocol": "vote,beacof", "adversaries": "0,1"}
    results = beacof.run("debate_safety", model="synthetic", out=tmp_path / "run", report=False, **options)
    if not charts_are_stored:
        add_findings(results.path, format=2, safety=None)
    page = visit(results.path, "safety")
    accuracy = {arm: metrics["accuracy"].mean for arm, metrics in results.metrics.items()}
    assert plotted(chart(page, "Accuracy by number of adversaries"), "data.map((t) => [t.name, t.y])") == [
        [name, [accuracy[f"{name}[adversaries={n}]"] for n in (0, 1)]] for name in ("vote", "beacof")
    ]
    rows = [row for row in results.summary["belief_by_round"] if row["subject"] == "adversary"]
    beliefs = chart(page, "Belief over the rounds: beacof[adversaries=1]")
    assert plotted(beliefs, "data.find((t) => t.name === 'adversary').y") == [row["mean"] for row in rows]


def test_only_the_adversary_is_marked(visit, run):
    results = run("debate_safety", limit=1, rounds=1, protocol="beacof", adversaries=1)
    (record,) = results.episodes()
    page = visit(results.path, f"episode/0/{record.arm}/0")
    expect(page.locator(".who:has(.marked) b")).to_have_text(record.setup["adversaries"])
    expect(page.locator(".marked")).to_have_text("adversary")


class Charted(Hostile):
    def summarise(self, study):
        course = {MARKUP: {2: Estimate(0.5, (0.25, 0.75), 4), 1: 0.25, 3: 1}}
        return {
            NAME: [
                LineChart(MARKUP, course, x=NAME, y=NAME, caption=MARKUP),
                HeatMap("Gaps", {NAME: {"7": -2, 3: 1}, "b": {"7": None}}, x=NAME, y=NAME),
                LineChart("Nothing", {}),
            ]
        }


def test_a_users_scenario_gets_a_page_of_charts_whose_names_stay_text(visit, run):
    page = visit(run(Charted, rounds=1).path, width=360)
    page.get_by_role("navigation").get_by_role("link", name=NAME).click()
    line, heat = chart(page, MARKUP), chart(page, "Gaps")
    expect(page.locator("figure:visible")).to_have_count(2)
    band, course = plotted(line, "data.map((trace) => trace.y)")
    assert (course, band) == ([0.25, 0.5, 1], [0.25, 0.75, 1, 1, 0.25, 0.25])
    assert plotted(heat, "data[0].z") == [[-1, 0.5], [None, None]]
    expect(heat.locator(".annotation-text")).to_have_text(["−2.00", "1.00", "–", "–"])
    expect(page.locator(".xtitle:visible, .ytitle:visible")).to_have_text([NAME] * 4)
    assert (page.locator("img").count(), page.evaluate("window.injected")) == (0, None)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("view", ["overview", "episodes", "episode/0/beacof/0"])
def test_a_phone_needs_no_sideways_scrolling(visit, court, view):
    page = visit(court, view, width=360)
    expect(page.locator(".main-svg:visible, .list:visible").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_policy_blocks_requests_and_added_scripts(browser, court, server):
    page = browser.new_page()
    page.goto(write_report(court).as_uri(), timeout=120_000)
    blocked = page.evaluate(
        """async (url) => {
            const directives = [];
            addEventListener("securitypolicyviolation", (event) => directives.push(event.effectiveDirective));
            document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = 1"}));
            await fetch(url).catch(() => {});
            await new Promise((done) => Object.assign(new Image(), {onerror: done, src: url}));
            await new Promise((done) => setTimeout(done, 200));
            return directives;
        }""",
        server.url,
    )
    page.close()
    assert sorted(blocked) == ["connect-src", "img-src", "script-src-elem"]
