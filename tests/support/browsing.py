"""Opening reports in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from sims.report import write_report

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing("chromium is not on PATH")
    expect.set_options(timeout=30_000)  # a busy machine draws slowly
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a run's report, and fails the test on any console error or request."""
    page, problems, requests, reports = browser.new_page(offline=True), [], [], set()
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def go(run, view="overview", width=1280):
        reports.add(address := write_report(run).as_uri())
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(f"{address}#{view}", timeout=120_000)
        return page

    yield go
    page.close()
    assert problems == []
    assert {url.split("#")[0] for url in requests if not url.startswith(("data:", "blob:"))} == reports


def chart(page, title):
    return page.locator("figure:visible").filter(has=page.get_by_role("img", name=title, exact=True))


def plotted(figure, expression):
    expect(figure.locator(".main-svg").first).to_be_visible()
    return figure.locator(".plot").evaluate(f"({{data}}) => {expression}")
