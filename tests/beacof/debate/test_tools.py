"""Agents call tools, and a scenario records any other outside work."""

import functools
import json
from typing import Literal

import pytest
from aiohttp import web

import beacof
from beacof import Agent, Case, Debate, Evaluation, InputError, Population, Scenario
from tests.support import MODEL
from tests.support.scripted import Scripted
from tests.support.server import error


def debate(*tools):
    class Lookup(Debate):
        agents = [Agent("ann", tools=tools), Agent("bob")]
        cases = [Case("How tall is the tower?")]
        defaults = {"rounds": 1, "protocol": "compete"}

    return Lookup


def calling(tool, arguments, times=1):
    """A model that asks for a tool by the schema until it has seen that many results."""

    def script(prompt, keys):
        if keys == {"tool"}:
            return {"tool": tool if prompt.count(f"- {tool}(") < times else "none"}
        return arguments if "Give its arguments" in prompt else None

    return Scripted(script)


def height(name: str, unit: Literal["m", "ft"] = "m", floors: int = 1) -> dict:
    """Look up a building's height."""
    return {"name": name, "height": 310 * floors, "unit": unit}


async def height_later(name):
    """The same, from a slow source."""
    return f"{name} is 310 m tall."


@pytest.mark.parametrize("tool", [height, height_later, functools.partial(height, unit="m")])
def test_a_result_reaches_its_caller_alone_and_is_a_source(tool):
    name, sources = getattr(tool, "__name__", "height"), {}

    def evaluator(turn, discussion):
        sources[turn.round, turn.speaker] = discussion.sources(turn).private
        return Evaluation({})

    model = calling(name, {"name": "Shard"})
    (record,) = beacof.play(debate(tool), model=model, protocol="beacof", rounds=2, evaluator=evaluator)
    assert [(call.turn, call.caller, call.tool, call.arguments) for call in record.tool_calls] == [
        (0, "ann", name, {"name": "Shard"})
    ]
    assert all("310" in prompt for prompt in model.to("ann")[2:])
    assert all("You speak as Ann" in prompt for prompt in model.prompts if "310" in prompt)
    assert {key for key, text in sources.items() if "310" in text} == {(1, "ann"), (2, "ann")}


def test_what_an_agent_puts_into_a_call_is_no_source():
    def search(query):
        return "Nothing found."

    told = []
    evaluator = lambda turn, discussion: told.append(discussion.sources(turn).private) or Evaluation({})  # noqa: E731
    model = calling("search", {"query": "The tower is 999 m tall."})
    beacof.play(debate(search), model=model, protocol="beacof", evaluator=evaluator)
    assert told == ["Nothing found.", ""]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"name": "Shard", "floors": 0}, "ZeroDivisionError: division by zero"),
        ({"name": "Shard", "floors": "many"}, "floors: Input should be a valid integer"),
        ({"floors": 1}, "name: Field required"),
    ],
)
def test_an_error_goes_back_to_the_model_and_calls_are_bounded(arguments, complaint):
    def per_floor(name: str, floors: int):
        return 310 / floors

    (record,) = beacof.play(
        debate(per_floor), model=(model := calling("per_floor", arguments, 99)), tool_calls=2
    )
    assert (record.status, [complaint in call.error for call in record.tool_calls]) == ("done", [True, True])
    assert model.to("ann")[-1].count(complaint) == 2


def test_resume_repeats_no_finished_call_and_a_dry_run_makes_none(run, tmp_path, command):
    def count():
        with (tmp_path / "calls").open("a") as file:
            file.write("x")
        return (tmp_path / "calls").read_text()

    scenario, model = debate(count), calling("count", {}, times=3)
    half = run(scenario, model=model, max_calls=2)
    assert (half.status, (tmp_path / "calls").read_text()) == ("partial", "xx")
    whole = beacof.resume(half.path, scenario=scenario, model=model, max_calls=99)
    assert [row["result"] for row in whole.rows("tool_calls")] == ["x", "xx", "xxx"]
    assert 'Ann calls count with {}, which gives "xxx"' in command("show", whole.path, 1).out

    (tmp_path / "mine.py").write_text(
        "import beacof\n"
        "def launch(): raise SystemExit('called')\n"
        "class Mine(beacof.Debate):\n"
        "    agents = [beacof.Agent(name, tools=[launch]) for name in 'ab']\n"
        "    cases = [beacof.Case('Go?')]\n"
    )
    assert command("mine.py", "--dry-run").status == 0


def test_a_long_result_is_stored_whole_and_shown_in_part():
    def dump():
        return "word " * 5000

    (record,) = beacof.play(debate(dump), model=(model := calling("dump", {})))
    assert len(record.tool_calls[0].result) == 25_000
    assert "(17,000 more characters left out)" in model.to("ann")[-1]


def asks_for_height(exchange, arguments):
    if "tools" not in exchange.body:
        return None
    (tool,) = exchange.body["tools"]
    assert (tool["function"]["description"], tool["function"]["parameters"]["required"]) == (
        height.__doc__,
        ["name"],
    )
    call = {"id": "1", "type": "function", "function": {"name": "height", "arguments": arguments}}
    message = {"role": "assistant", "content": "Ready"}
    if "height(" not in exchange.prompt:
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    usage = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    ollama = {"message": message, "prompt_eval_count": 9, "eval_count": 9}
    return web.json_response(
        {"id": "1", "model": "test", "created": 1, "choices": [choice], "usage": usage} | ollama
    )


@pytest.mark.parametrize("route", ["direct", "litellm", "ollama"])
def test_a_provider_s_own_tool_calling_is_used(server, route, monkeypatch):
    arguments = {"name": "Shard", "floors": 2}
    server.fault = lambda one: asks_for_height(one, arguments if route == "ollama" else json.dumps(arguments))
    options = {"model": "ollama_chat/test" if route == "ollama" else MODEL, "api_base": server.url}
    if route == "litellm":
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
        options = {"model": "hosted_vllm/test"}
    (record,) = beacof.play(debate(height), **options)
    assert [call.result for call in record.tool_calls] == [{"name": "Shard", "height": 620, "unit": "m"}]
    assert ["tools" in exchange.body for exchange in server.log] == [True, True, False, False]


def test_a_server_without_tool_calling_is_asked_by_a_schema(server):
    refusal = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
    server.fault = lambda exchange: error(400, refusal) if "tools" in exchange.body else None
    server.script = lambda exchange: '{"tool": "height"}' if "Which do you call" in exchange.prompt else None
    (record,) = beacof.play(debate(height), model=MODEL, api_base=server.url, rounds=2, tool_calls=1)
    assert [(call.round, call.error) for call in record.tool_calls] == [(1, ""), (2, "")]
    assert sum("tools" in exchange.body for exchange in server.log) == 1
    assert record.notes == (f"{MODEL} takes no tools, so it was asked for them in JSON",)


def test_a_llama_server_that_would_drop_the_tools_is_asked_by_a_schema(server):
    server.owner = "llamacpp"
    server.script = lambda exchange: '{"tool": "height"}' if "Which do you call" in exchange.prompt else None
    (record,) = beacof.play(debate(height), model=MODEL, api_base=server.url, tool_calls=1)
    assert [call.tool for call in record.tool_calls] == ["height"]
    assert not any("tools" in exchange.body for exchange in server.log)


def test_a_call_that_the_server_left_in_the_text_is_asked_for_by_a_schema(server):
    def script(exchange):
        if "tools" in exchange.body:
            return '<tool_call>{"name": "height", "arguments": {"name": "Shard"}}</tool_call>'
        return '{"tool": "height"}' if "Which do you call" in exchange.prompt else None

    server.script = script
    (record,) = beacof.play(debate(height), model=MODEL, api_base=server.url, tool_calls=1)
    assert [(call.tool, call.error) for call in record.tool_calls] == [("height", "")]


def opaque(connection: web.Application):
    pass


@pytest.mark.parametrize(
    ("tools", "cause"),
    [
        (["search"], "a list of functions"),
        ([lambda: 1], "Write it with `def`"),
        ([height, height], "Two of an agent's tools are called height"),
        ([opaque], "The parameters of the tool opaque cannot be put to a model"),
    ],
)
def test_what_cannot_be_a_tool_is_refused_at_once(tools, cause):
    with pytest.raises(InputError, match=cause):
        Agent("ann", tools=tools)


def test_outside_work_is_done_once_unless_it_failed(run, tmp_path):
    def fetch(page, times=1):
        with (tmp_path / "log").open("a") as log:
            log.write(page)
        if page == "b" and (tmp_path / "log").read_text() == "ab":
            raise ConnectionError("the site is down")
        return page * times

    class Crawl(Scenario):
        cases = [Case("One.")]

        async def play(self, episode):
            return {"pages": [await episode.call(fetch, page, times=2) for page in "ab"]}

    first = run(Crawl)
    assert "the site is down" in next(first.episodes()).error
    (record,) = beacof.resume(first.path, scenario=Crawl).episodes()
    assert (record.outcome, (tmp_path / "log").read_text()) == ({"pages": ["aa", "bb"]}, "abb")
    assert [call.arguments for call in record.tool_calls] == [{"1": page, "times": 2} for page in "ab"]


def test_an_encounter_records_outside_work_too(run):
    class Town(Population):
        agents, rounds = 2, 1

        async def encounter(self, encounter):
            await encounter.episode.call(len, encounter.people[0].name)

    rows = run(Town).rows("tool_calls")
    assert [(row["encounter"], row["round"], row["tool"], row["result"]) for row in rows] == [
        (number, 1, "len", "8") for number in (1, 2)
    ]
