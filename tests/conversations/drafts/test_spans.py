"""`callsheet import` on OpenTelemetry GenAI spans. Pydantic AI's instrumentation writes the first ones."""

import asyncio
import base64
import json
import sys
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import ModelRetry
from pydantic_ai.models.instrumented import InstrumentationSettings

from tests.conversations.drafts.logs import import_draft, write_lines
from tests.conversations.targets.frameworks.examples import EXAMPLES
from tests.scripted import run_suite

AGENT = "python:traced_agent:respond"
CONVERSATIONS = [
    ["what's the weather in Miami", "what about Boston"],
    ["add milk to the shopping list"],
    ["add milk to the shopping list"],
    ["hello"],
]


@pytest.fixture
def agent(module, monkeypatch, sample_url):
    """The example agent, with the sample assistant as its model."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{sample_url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    module("traced_agent", (EXAMPLES / "pydantic_ai" / "pydantic_ai_agent.py").read_text())
    monkeypatch.syspath_prepend(Path.cwd())

    def fresh():
        """Its HTTP client belongs to the event loop that first used it."""
        sys.modules.pop("traced_agent", None)
        return import_module("traced_agent")

    return fresh


def as_otlp_json(spans):
    """As a collector's file exporter writes them: ids in hex, and enums as numbers."""
    export = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
    for span in export["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        span |= {key: base64.b64decode(value).hex() for key, value in span.items() if key.endswith("Id")}
    return export


async def trace(traced, conversations, **settings):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    traced.agent.instrument = InstrumentationSettings(tracer_provider=provider, **settings)
    for number, lines in enumerate(conversations):
        for line in lines:
            await traced.respond([{"role": "user", "content": line}], number)
    spans = exporter.get_finished_spans()
    write_lines("spans.jsonl", (as_otlp_json(spans[at : at + 2]) for at in range(0, len(spans), 2)))


@pytest.fixture
def write_spans(cli, agent):
    return lambda conversations, traced=None, **settings: asyncio.run(
        trace(traced or agent(), conversations, **settings)
    )


def test_the_draft_passes_against_the_agent_until_an_argument_is_altered(cli, agent, write_spans):
    write_spans(CONVERSATIONS)
    draft = import_draft(cli, "spans.jsonl")
    assert [turn["args"]["city"] for turn in draft.cases[0]["turns"]] == ["Miami", "Boston"]
    agent()
    assert run_suite(cli, draft.text, "--target", AGENT).outcomes == ["pass"] * 3

    agent()
    altered = run_suite(cli, draft.text.replace("city: Boston", "city: Denver"), "--target", AGENT)
    assert (altered.verdict, altered.outcomes[1:]) == ("fail arguments wrong-argument", ["pass"] * 2)

    traced = agent()
    request = traced.agent.model.request

    async def with_another_city(*args):
        response = await request(*args)
        for part in response.tool_calls:
            part.args = part.args.replace("Boston", "Denver")
        return response

    traced.agent.model.request = with_another_city
    broken = run_suite(cli, draft.text, "--target", AGENT)
    assert (broken.verdict, broken.outcomes[1:]) == ("fail arguments wrong-argument", ["pass"] * 2)


def test_answered_calls_let_the_draft_test_the_model_alone(cli, write_spans, sample_url):
    write_spans(CONVERSATIONS)
    draft = import_draft(cli, "spans.jsonl", "--calls", "answered")
    assert [each["function"]["name"] for each in draft.top["tools"]] == [
        "add_to_shopping_list",
        "get_weather",
    ]
    assert draft.cases[1]["result"] == {"added": ["milk"]}
    assert run_suite(cli, draft.text, "--target", f"openai:{sample_url}/v1").outcomes == ["pass"] * 3


def test_a_tool_that_failed_is_expected_to(cli, agent, write_spans):
    class FullList(list):
        def extend(self, items):
            raise ModelRetry("the list is full")

    def with_full_list():
        traced = agent()
        traced.shopping_list = FullList()
        return traced

    write_spans(CONVERSATIONS[1:2], with_full_list())
    assert "the list is full" in import_draft(cli, "spans.jsonl", "--calls", "answered").cases[0]["error"]
    draft = import_draft(cli, "spans.jsonl")
    with_full_list()
    assert run_suite(cli, draft.text, "--target", AGENT).verdict == "pass"
    agent()
    assert run_suite(cli, draft.text, "--target", AGENT).verdict.endswith("did-not-raise")


def test_spans_without_content_are_counted(cli, write_spans):
    write_spans(CONVERSATIONS[:1], include_content=False)
    finished = cli("import", "spans.jsonl", "-o", "draft.yaml")
    assert (finished.code, "Left out 4: the span has no content" in finished.out) == (5, True), finished.text
    assert not Path("draft.yaml").exists()


def any_value(value):
    if isinstance(value, dict):
        return {
            "kvlistValue": {"values": [{"key": key, "value": any_value(each)} for key, each in value.items()]}
        }
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def export(*spans):
    started = str(int(datetime(2026, 3, 10, 12, tzinfo=UTC).timestamp()) * 10**9)
    listed = [
        {
            "startTimeUnixNano": started,
            "attributes": [
                {"key": f"gen_ai.{key}", "value": any_value(value)} for key, value in each.items()
            ],
        }
        for each in spans
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}


def message(role, **part):
    return {"role": role, "parts": [{"type": "text"} | part]}


BOOKING = {
    "operation.name": "chat",
    "system_instructions": "Be brief.",
    "input.messages": [
        message("user", content="a table tomorrow"),
        message(
            "assistant", type="tool_call", id="1", name="book", arguments={"seats": 2, "day": "2026-03-11"}
        ),
        message("tool", type="tool_call_response", id="1", response="booked"),
    ],
    "output.messages": [message("assistant", content="Booked.")],
}


def test_structured_attributes_are_read_and_dates_follow_the_day_of_the_span(cli):
    Path("spans.json").write_text(json.dumps(export(BOOKING, {"operation.name": "embeddings"}), indent=2))
    assert import_draft(cli, "spans.json").cases[0]["args"] == {"seats": 2, "day": {"date": "tomorrow"}}
    draft = import_draft(cli, "spans.json", "--calls", "answered")
    (case,) = draft.cases
    assert (case["args"]["day"], case["result"], draft.top["system"]) == ("2026-03-11", "booked", "Be brief.")


@pytest.mark.parametrize(
    ("line", "code", "reason"),
    [
        (export({"operation.name": "chat"}), 0, "no content"),
        (export({"request.model": "m", "prompt.0.content": "hi"}), 3, "older gen_ai.prompt"),
        (export(BOOKING | {"input.messages": '[{"role": "us'}), 3, "may have cut them"),
        (export(BOOKING | {"input.messages": '[{"role": "user"}]'}), 3, "GenAI conventions"),
        ({"resourceSpans": 5}, 3, "shape of OTLP JSON"),
        ({"messages": []}, 3, "shape of OTLP JSON"),
        ("{", 3, "not valid JSON"),
    ],
)
def test_a_bad_span_is_counted_and_the_others_are_kept(cli, line, code, reason):
    write_lines("spans.jsonl", [export(BOOKING), line])
    draft = import_draft(cli, "spans.jsonl", code=code)
    assert (reason in draft.out, "spans.jsonl:2" in draft.out, len(draft.cases)) == (True, True, 1), draft.out


def test_words_after_a_call_in_one_message_are_not_the_reply(cli):
    asked, called, _ = BOOKING["input.messages"]
    beside = called | {"parts": [*called["parts"], {"type": "text", "content": "One moment."}]}
    first = BOOKING | {"input.messages": [asked], "output.messages": [beside]}
    write_lines("spans.jsonl", [export(first), {"resourceMetrics": []}, export(BOOKING)])
    assert [each["result"] for each in import_draft(cli, "spans.jsonl", "--calls", "answered").cases] == [
        "booked"
    ]


@pytest.mark.parametrize(
    "steps",
    [
        [{"type": "tool_call", "arguments": {"query": "tea"}}, {"type": "tool_call_response", "result": "x"}],
        [
            {"type": "server_tool_call", "server_tool_call": {"type": "search", "query": "tea"}},
            {"type": "server_tool_call_response", "server_tool_call_response": {"type": "search"}},
        ],
    ],
)
def test_a_call_that_the_provider_ran_is_drafted(cli, steps):
    parts = [*(each | {"id": "s", "name": "search"} for each in steps), {"type": "text", "content": "Tea."}]
    span = {
        "input.messages": [message("user", content="go")],
        "output.messages": [{"role": "assistant", "parts": parts}],
    }
    write_lines("spans.jsonl", [export(span)])
    (case,) = import_draft(cli, "spans.jsonl").cases
    assert (case["tool"], case["args"], "extra_calls" in case) == ("search", {"query": "tea"}, False)


@pytest.mark.parametrize(("status", "reason"), [(2, "stop"), (0, "length"), (0, "error")])
def test_a_response_that_did_not_finish_is_not_drafted_as_one_with_no_call(cli, status, reason):
    output = message("assistant", content="Let me") | {"finish_reason": reason}
    line = export({"input.messages": [message("user", content="go")], "output.messages": [output]})
    line["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["status"] = {"code": status}
    write_lines("spans.jsonl", [export(BOOKING), line])
    draft = import_draft(cli, "spans.jsonl")
    assert (len(draft.cases), "failed or was cut off" in draft.out) == (1, True)
