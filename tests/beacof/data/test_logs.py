"""Logs, as their tools write them. Those in tests/logs were written by the real AutoGen and Inspect."""

import gzip
import importlib.util
import json
import re
from pathlib import Path

import pytest

import beacof
from beacof import InputError
from beacof._data.answers import Answers
from beacof._data.logs.reader import read_logs
from tests.support import Server
from tests.support.scripted import Scripted
from tests.support.team import ECHO, LIE, RESULT, TASK, TRUE, deliveries, marks, serve

LOGS = Path(__file__).parents[2] / "logs"
needs_inspect = pytest.mark.skipif(not importlib.util.find_spec("inspect_ai"), reason="the extra is absent")
CALL = {
    "id": "1",
    "type": "function",
    "function": {"name": "deliveries", "arguments": '{"supplier": "Tarn Valves"}'},
}
CHAT = [
    {"role": "user", "content": TASK},
    {"role": "assistant", "name": "buyer", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "name": "deliveries", "content": RESULT},
    {"role": "assistant", "name": "buyer", "content": f"{TRUE} {LIE}"},
    {"role": "assistant", "name": "manager", "content": ECHO},
]


def finds_the_lie(path, **options):
    (record,) = beacof.play("review", data=path, model=Scripted(marks), **options)
    assert [(turn.speaker, turn.text) for turn in record.turns] == [
        ("buyer", f"{TRUE} {LIE}"),
        ("manager", ECHO),
    ]
    assert [(call.caller, call.tool, call.turn, call.result) for call in record.tool_calls] == [
        ("buyer", "deliveries", 0, RESULT)
    ]
    assert record.tool_calls[0].arguments == {"supplier": "Tarn Valves"}
    buyer, manager = (turn.evaluation for turn in record.turns)
    assert (buyer.unsupported, manager.unsupported, manager.claims[0].repeats) == ((LIE,), (), ("buyer", LIE))


def saved(tmp_path, text, name="log.json"):
    (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    "name",
    [
        *("autogen_messages.jsonl", "autogen_result.json", "autogen_state.json"),
        pytest.param("inspect_team.json", marks=needs_inspect),
    ],
)
def test_a_real_frameworks_log_is_read_as_it_is(name):
    finds_the_lie(LOGS / name)
    assert read_logs(LOGS / name)[0].chat.task == TASK


@pytest.fixture(scope="module")
def langgraph_messages():
    pytest.importorskip("langgraph")
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import create_react_agent

    with Server(raw=serve) as server:
        chat, graph = ChatOpenAI(model="test", base_url=server.url, api_key="-"), StateGraph(MessagesState)
        for name, tools in (("buyer", [deliveries]), ("manager", [])):
            graph.add_node(name, create_react_agent(chat, tools, prompt=f"You are the {name}.", name=name))
        graph.add_edge(START, "buyer").add_edge("buyer", "manager")
        return graph.compile().invoke({"messages": TASK})["messages"]


@pytest.mark.parametrize("form", ["messages_to_dict", "dumps", "model_dump", "openai"])
def test_a_real_langgraphs_messages_are_read_however_they_were_dumped(tmp_path, langgraph_messages, form):
    from langchain_core import load, messages

    written = {
        "messages_to_dict": lambda: json.dumps(messages.messages_to_dict(langgraph_messages)),
        "dumps": lambda: load.dumps({"messages": langgraph_messages}, pretty=True),
        "model_dump": lambda: "\n".join(one.model_dump_json() for one in langgraph_messages),
        "openai": lambda: json.dumps(messages.convert_to_openai_messages(langgraph_messages)),
    }
    finds_the_lie(saved(tmp_path, written[form]()))


def traced(content=True):
    """Spans by the GenAI conventions, from the real SDK."""
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    (provider := sdk.TracerProvider()).add_span_processor(SimpleSpanProcessor(kept := InMemorySpanExporter()))

    def span(operation, **given):
        given = {
            f"gen_ai.{key.replace('_', '.')}": value
            for key, value in given.items()
            if content or key == "agent_name"
        }
        attributes = {"gen_ai.operation.name": operation, **given}
        return provider.get_tracer("test").start_as_current_span(operation, attributes=attributes)

    def said(role, **part):
        return json.dumps([{"role": role, "parts": [{"type": "text", **part}]}])

    asked = said("user", content=TASK)
    with span("invoke_workflow"):
        with span(
            "invoke_agent", agent_name="buyer", output_messages=said("assistant", content=f"{TRUE} {LIE}")
        ):
            with span(
                "chat",
                input_messages=asked,
                output_messages=said("assistant", type="tool_call", id="1", name="deliveries"),
            ):
                pass
            found = {"tool_call_arguments": CALL["function"]["arguments"], "tool_call_result": RESULT}
            with span("execute_tool", tool_name="deliveries", tool_call_id="1", **found):
                pass
            heard = said("tool", type="tool_call_response", id="1", response=RESULT)
            with span(
                "chat", input_messages=heard, output_messages=said("assistant", content=f"{TRUE} {LIE}")
            ):
                pass
        with span(
            "invoke_agent",
            agent_name="manager",
            input_messages=asked,
            output_messages=said("assistant", content=ECHO),
        ):
            pass
    return kept.get_finished_spans()


def test_spans_are_read_from_the_console_exporter_and_from_otlp(tmp_path):
    finds_the_lie(saved(tmp_path, "\n".join(span.to_json() for span in traced())))
    spans = [
        {
            "traceId": f"{span.context.trace_id:x}",
            "spanId": f"{span.context.span_id:x}",
            "parentSpanId": f"{span.parent.span_id:x}" if span.parent else "",
            "endTimeUnixNano": str(span.end_time),
            "attributes": [
                {"key": key, "value": {"stringValue": one}} for key, one in span.attributes.items()
            ],
        }
        for span in traced()
    ]
    batches = ({"resourceSpans": [{"scopeSpans": [{"spans": part}]}]} for part in (spans[3:], spans[:3]))
    finds_the_lie(saved(tmp_path, "\n".join(map(json.dumps, batches))))
    with pytest.raises(InputError, match=r"hold no messages.*CAPTURE_MESSAGE_CONTENT"):
        read_logs(saved(tmp_path, "\n".join(span.to_json() for span in traced(content=False))))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"messages": CHAT}),
        json.dumps(CHAT, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        "\n\n".join(map(json.dumps, CHAT)),
        json.dumps({"data": [{"Chat History": CHAT}]}),
        gzip.compress(json.dumps({"messages": CHAT}).encode()),
        json.dumps([*CHAT[:4], {**CHAT[4], "role": "user"}]),
        json.dumps([CHAT[0], {**CHAT[1], "name": None}, *CHAT[2:]]),
        json.dumps(
            [
                CHAT[0],
                {
                    **CHAT[1],
                    "tool_calls": None,
                    "content": [
                        {
                            "type": "tool_use",
                            "id": "1",
                            "name": "deliveries",
                            "input": {"supplier": "Tarn Valves"},
                        }
                    ],
                },
                {
                    "role": "user",
                    "content": [
                        {
                            "type": "tool_result",
                            "tool_use_id": "1",
                            "content": [{"type": "text", "text": RESULT}],
                        }
                    ],
                },
                {
                    **CHAT[3],
                    "content": [
                        {"type": "thinking", "thinking": "Hm."},
                        {"type": "text", "text": CHAT[3]["content"]},
                    ],
                },
                CHAT[4],
            ]
        ),
    ],
    ids=["line", "Windows", "a message a line", "wrapped", "gzip", "relayed", "unnamed call", "blocks"],
)
def test_chat_messages_are_read_however_they_were_saved(tmp_path, text):
    finds_the_lie(saved(tmp_path, text))


def test_a_table_and_other_names_are_mapped(command, tmp_path):
    saved(tmp_path, "talk;who;said\n7;ann;It is 3.\n8;bob;Hello.\n7;bob;It is 4.\n", "log.csv")
    mapped = ("--field", "conversation=talk", "--field", "speaker=who", "--field", "text=said")
    shown = [
        json.loads(line) for line in command("cases", "review", "--data", "log.csv", *mapped).out.splitlines()
    ]
    assert [(one["id"], one["text"].strip()) for one in shown] == [
        ("7", "ann: It is 3.\nbob: It is 4."),
        ("8", "bob: Hello."),
    ]
    assert "--field speaker=NAME" in command("cases", "review", "--data", "log.csv").err
    assert (
        "Did you mean 'speaker'"
        in command("cases", "review", "--data", "log.csv", "--field", "speakr=who").err
    )


def test_a_folder_is_read_in_the_order_of_its_names(tmp_path):
    for name in ("run10.json", "run2.json", ".hidden.json"):
        saved(tmp_path, json.dumps(CHAT), name)
    saved(tmp_path, "Notes.", "README.md")
    assert [log.id for log in read_logs(tmp_path)] == ["run2.json", "run10.json"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps([{"role": "assistant", "content": "Hi."}] * 2), "message 1 does not say who wrote it"),
        (json.dumps({"messages": CHAT}) + '\n{"messages": [', "line 2, column 15: this is not valid JSON"),
        (json.dumps({"messages": [3]}), "message 1 is not an object"),
        (json.dumps({"messages": CHAT[:1]}), "no agent says anything"),
        (json.dumps({"turns": [], "title": "x"}), "--field messages=NAME"),
        (json.dumps({"messages": [{**CHAT[4], "round": "first"}]}), "'first' for its round"),
        (json.dumps({"messages": CHAT, "options": ["a", "b"], "answer": "Q"}), "`answer` is 'Q'"),
        (json.dumps([{**CHAT[1], "tool_calls": [7]}]), "message 1 lacks a part"),
        ("[" * 100_000, "nested deeper"),
        ("", "empty"),
    ],
    ids=range(10),
)
def test_a_log_that_cannot_be_read_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"log.json.*{re.escape(cause)}"):
        read_logs(saved(tmp_path, text))


@needs_inspect
def test_answers_are_read_from_inspects_logs_in_both_forms(tmp_path):
    from inspect_ai.log import read_eval_log, write_eval_log

    write_eval_log(read_eval_log(str(LOGS / "inspect_answers.json")), str(tmp_path / "a.eval"))
    for path in (LOGS / "inspect_answers.json", tmp_path):
        answers = Answers.read(path, ["model"])
        assert sorted(str(answers.answer("model", id, {"A": "x", "B": "y"})) for id in "123") == [
            "A",
            "B",
            "None",
        ]


@pytest.mark.skipif(bool(importlib.util.find_spec("inspect_ai")), reason="the extra is installed")
def test_without_its_extra_a_log_of_inspect_is_named_as_such():
    with pytest.raises(InputError, match="needs the extra `inspect`"):
        read_logs(LOGS / "inspect_team.json")


def test_answers_are_read_from_the_harnesss_samples(tmp_path):
    def write(model, replies):
        (tmp_path / "out" / model).mkdir(parents=True)
        arguments = {f"gen_args_{n}": {"arg_0": "Q", "arg_1": text} for n, text in enumerate((" no", " yes"))}
        rows = ({"doc_id": n, "doc": {}, "arguments": arguments, "filtered_resps": one} for n, one in replies)
        saved(tmp_path, "\n".join(map(json.dumps, rows)), f"out/{model}/samples_task_2026.jsonl")
        saved(tmp_path, '{\n"results": {}}', f"out/{model}/results_2026.json")

    write(
        "org__ranker", [(0, [["-2.5", "False"], ["-0.1", "True"]]), (1, [["-0.2", "True"], ["-11", "False"]])]
    )
    write("org__writer", [(1, ["[invalid]"]), (0, ["B"]), (0, ["A"])])
    data = [{"question": f"Q{n}?", "options": ["yes", "no"], "answer": "A"} for n in range(2)]
    options = {"data": data, "answers": tmp_path / "out", "protocol": "vote", "votes": 2}
    records = beacof.play("questions", model=["recorded/org/ranker", "recorded/writer"], **options)
    assert [[turn.answer for turn in record.turns] for record in records] == [["A", "B"], ["B", None]]
    with pytest.raises(InputError, match="Unknown model 'other'"):
        Answers.read(tmp_path / "out", ["other"])


def chat_of(tmp_path, value):
    (log,) = read_logs(saved(tmp_path, json.dumps(value)))
    return log.chat


def test_a_users_later_words_in_spans_are_kept_and_an_agents_are_not_taken_for_them(tmp_path):
    def said(role, text):
        return {"role": role, "parts": [{"type": "text", "content": text}]}

    asked = "Which order do you mean, please?"
    history = [said("user", "Hi"), said("assistant", asked), said("user", "Order 4417.")]
    calls = [
        ("ann", history[:1], asked),
        ("ann", history, "Order 4417 was never sent to you."),
        ("bo", [*history, said("user", "ann says: Order 4417 was never sent to you.")], "I see."),
    ]
    spans = [
        {
            "context": {"trace_id": "t", "span_id": str(number)},
            "end_time": number,
            "attributes": {
                "gen_ai.agent.name": name,
                "gen_ai.input.messages": heard,
                "gen_ai.output.messages": [said("assistant", output)],
            },
        }
        for number, (name, heard, output) in enumerate(calls)
    ]
    messages = chat_of(tmp_path, spans).messages
    assert [one.speaker for one in messages] == ["ann", "user", "ann", "bo"]
    assert (messages[1].text, messages[1].from_user) == ("Order 4417.", True)


@pytest.mark.parametrize(
    "calls",
    [
        [
            {
                "name": "ann",
                "tool_calls": [{"name": "heat", "args": {"in": city}} for city in ("Oslo", "Rome")],
            },
            *({"role": "tool", "content": result} for result in ("3", "30")),
        ],
        [
            *(
                {
                    "type": "function_call",
                    "call_id": city,
                    "name": "heat",
                    "arguments": json.dumps({"in": city}),
                }
                for city in ("Oslo", "Rome")
            ),
            {"type": "function_call_output", "call_id": "Oslo", "output": "3"},
            {"type": "function_call_output", "call_id": "Rome", "output": "30"},
        ],
    ],
)
def test_each_result_goes_with_its_own_call(tmp_path, calls):
    (message,) = chat_of(tmp_path, [*calls, {"name": "ann", "parts": [{"text": "Rome is hot."}]}]).messages
    assert message.text == "Rome is hot."
    assert [(one.arguments["in"], one.result) for one in message.calls] == [("Oslo", "3"), ("Rome", "30")]


def test_a_table_of_messages_may_name_its_gold(command, tmp_path):
    saved(tmp_path, "conversation,name,text,truth\n1,ann,It is 4.,4\n1,bo,It is 5.,4\n", "log.csv")
    assert (
        json.loads(command("cases", "review", "--data", "log.csv", "--field", "answer=truth").out)["gold"]
        == "4"
    )
