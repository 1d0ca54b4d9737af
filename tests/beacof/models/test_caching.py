"""Prompt caching and its price, on servers that keep the providers' rules."""

import json

import pytest
from aiohttp import web

import beacof
from beacof import Agent, Case, Debate
from beacof._calls.question import Prompt
from beacof._models.caching import steady
from tests.support import KEY
from tests.support.billing import RATES, Billing, court_case

CLAUDE = "anthropic/claude-sonnet-4-6"


@pytest.fixture
def billed(server, run, monkeypatch):
    for name, value in {"ANTHROPIC_API_BASE": server.origin, "OPENAI_BASE_URL": server.url}.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(f"{name.partition('_')[0]}_API_KEY", KEY)

    def play(model=CLAUDE, tokens=2000, scenario="court_debate", **options):
        server.raw = bill = Billing(model)
        options |= {"data": court_case(tokens)} if scenario == "court_debate" else {}
        return bill, run(scenario, model=model, early_stop=False, **options)

    return play


def in_full(results, model):
    return results.usage.prompt_tokens * RATES[model][0] / 1e6


@pytest.mark.parametrize("model", RATES)
def test_a_long_debate_costs_under_half_and_what_we_report_is_the_bill(billed, model):
    bill, results = billed(model)
    assert (results.status, results.usage.calls, bill.input < 0.45 * in_full(results, model)) == (
        "complete",
        20,
        True,
    )
    assert results.usage.cost == pytest.approx(bill.total)
    assert results.summary["usage"]["cache_saving"] == pytest.approx(in_full(results, model) - bill.input)
    assert len(bill.unread) <= 1  # the last two evaluations may be in flight together


@pytest.mark.parametrize("options", [{"tokens": 100, "rounds": 2}, {"protocol": "single"}], ids=str)
def test_nothing_is_written_that_will_not_be_read(billed, options):
    bill, results = billed(**options)
    assert (bill.input, bill.unread) == (pytest.approx(in_full(results, CLAUDE)), set())


def test_voters_wait_for_the_one_that_writes(billed):
    bill, results = billed(protocol="vote")
    assert bill.input / in_full(results, CLAUDE) == pytest.approx((1.25 + 4 * 0.1) / 5, abs=0.05)


def test_an_agents_long_documents_are_cached_too(billed):
    class Experts(Debate):
        agents = [Agent(name, knows=f"{name}: {court_case(3000)[0]['facts']}") for name in ("ann", "bob")]
        cases = [Case("What happened?")]

    bill, results = billed(scenario=Experts, protocol="cooperate")
    assert bill.input < 0.45 * in_full(results, CLAUDE)


@pytest.mark.parametrize("cap", [0.05, 0.16, 0.19, 0.22])
def test_a_cap_is_never_passed(billed, cap):
    bill, results = billed(max_cost=cap, rounds=8)
    assert (results.status, bill.total <= cap) == ("partial", True)


def test_breakpoints_are_no_part_of_a_stored_request(billed, server):
    _, first = billed()
    server.log.clear()
    _, second = billed(reuse=first.path)
    assert (server.log, second.status) == ([], "complete")
    assert {type(row["prompt"]) for row in first.rows("calls")} == {str}


def test_a_dry_run_allows_for_caching(billed, command, tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(court_case(2000)))
    words = ("court_debate", "--data", "case.json", "--model", CLAUDE, "--set", "early_stop=false")
    expected = json.loads(command(*words, "--dry-run", "--json").out)["usage"]
    assert expected["cache_saving"] == pytest.approx(billed()[1].summary["usage"]["cache_saving"], rel=0.25)
    assert "Prompt caching saved 0." in command(*words, "--set", "report=false").err


def test_a_price_of_ones_own_takes_both_rates(server):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10}
    usage["prompt_tokens_details"] = {"cached_tokens": 600, "cache_write_tokens": 300}
    server.raw = lambda _: web.json_response(
        {"choices": [{"message": {"content": "The answer is A."}}], "usage": usage}
    )
    price = {"input": 1000, "output": 2000, "cache_read": 100, "cache_write": 1250}
    options = {"model": "openai/own", "api_base": server.url, "models": {"openai/own": {"price": price}}}
    (record,) = beacof.play("medqa", protocol="single", **options)
    assert record.usage.cost == pytest.approx(0.1 + 0.06 + 0.375 + 0.02)


@pytest.mark.parametrize(("context", "own"), [("Case.", "Mine."), ("Case.", ""), ("", "Mine."), ("", "")])
def test_a_layout_ends_where_the_parts_of_its_prompt_do(context, own):
    prompt = Prompt("Speak.", context, ["Ann: one", "Bob: two"], own=own, recurs="history")
    text, layout = prompt.render(0), prompt.layout(0)
    parts = [*filter(None, (context, own)), "Ann: one", "Bob: two"]
    assert [text[:end][-len(part) :] for end, part in zip(layout.ends, parts, strict=True)] == parts
    assert layout.recurs == (*layout.ends[:-2], layout.ends[-1])


def test_only_a_part_of_a_schema_becomes_a_list():
    numbered = {"type": "object", "properties": {key: {"type": "string"} for key in "12"}}
    assert steady(numbered) == numbered
    assert steady({"properties": {"marks": numbered}})["properties"]["marks"]["type"] == "array"
