import pytest
from playwright.sync_api import expect

from beacof import Person
from tests.support.browsing import chart, plotted

pytestmark = pytest.mark.slow
NETWORK = "The network, by opinion"


def test_measures_have_bands_over_repeats(run, visit):
    results = run("opinion_dynamics", agents=10, rounds=14, repeats=3, limit=1)
    page = visit(results.path, "rounds")
    for title in ("Accuracy", "Trust in minority"):
        assert plotted(chart(page, title), "data.some((trace) => trace.fill === 'toself')")
    expect(visit(results.path).locator("#view-overview")).to_contain_text("Means over n repeats")


@pytest.mark.parametrize("width", [1280, 380])
def test_the_slider_moves_the_network_through_time_and_a_person_can_be_followed(run, visit, width):
    people = [Person(name) for name in ("Ann", "<b>Bo</b>", "Cy", "Di", "Ed", "Flo")]
    results = run("opinion_dynamics", people=people, beliefs=True, rounds=4, limit=1)
    page = visit(results.path, "episode/0/model/0", width)
    for round in (0, 4):
        page.get_by_role("slider", name="round").fill(str(round))
        stored = [row["opinion"] for row in results.rows("snapshots") if row["round"] == round]
        assert plotted(chart(page, NETWORK), "data[1].marker.color") == pytest.approx(stored, abs=0.006)
    page.get_by_label("person").select_option(label="<b>Bo</b>")
    met = [row for row in results.rows("encounters") if "<b>Bo</b>" in (row["first"], row["second"])]
    expect(page.locator(".encounter")).to_have_count(len(met))
    expect(page.locator(".history")).to_contain_text("<b>Bo</b> over the rounds")
    chart(page, NETWORK).locator(".points path").nth(3).click(force=True)
    expect(page.locator(".history")).to_contain_text("Di over the rounds")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_large_network_is_sampled_and_says_so(run, visit):
    results = run("opinion_dynamics", rule="voter", agents=3000, rounds=100, limit=1)
    network = chart(visit(results.path, "episode/0/voter/0"), NETWORK)
    assert plotted(network, "data[1].x.length") == 200
    expect(network).to_contain_text("A sample of 200 of the 3,000 people")
