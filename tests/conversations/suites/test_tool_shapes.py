import json
from pathlib import Path

import pytest

from tests.scripted import call, run_suite

SCHEMA = {"type": "object", "properties": {"type": {"type": "string"}}, "required": ["type"]}
CAPITALS = {"type": "OBJECT", "properties": {"type": {"type": "STRING"}}, "required": ["type"]}
HEAD = {"name": "brew", "description": "Make a drink."}
MCP = HEAD | {"title": "Brew", "inputSchema": SCHEMA, "outputSchema": {}, "annotations": {}}
GEMINI = HEAD | {"parameters": CAPITALS}
SHAPES = {
    "mcp": {"tools": [MCP]},
    "mcp in json-rpc": {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
    "mcp, bare": [MCP],
    "anthropic": [HEAD | {"input_schema": SCHEMA, "type": "custom", "cache_control": {"type": "ephemeral"}}],
    "responses": [HEAD | {"type": "function", "parameters": SCHEMA}],
    "gemini": {"function_declarations": [GEMINI]},
    "gemini, rest": {"tools": [{"functionDeclarations": [GEMINI]}]},
    "gemini, one tool": {"tools": {"functionDeclarations": [GEMINI]}},
    "gemini, bare": [GEMINI],
    "gemini, json schema": [{"functionDeclarations": [HEAD | {"parametersJsonSchema": SCHEMA}]}],
    "gemini, dumped": [{"function_declarations": [GEMINI | {"parameters_json_schema": None}], "x": None}],
}
CASE = "cases: [{utterance: tea please, tool: brew}]"


def run_with(cli, tools, server, case=CASE):
    Path("tools.json").write_text(json.dumps(tools, indent=1))
    return run_suite(cli, f"tools: tools.json\n{case}", "--target", server.target)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_offers_the_same_tool(cli, model, shape):
    server = model(call("brew", type="tea"))
    ran = run_with(cli, SHAPES[shape], server)
    assert (ran.verdict, ran.warnings) == ("pass", [])
    assert server.requests[0]["tools"] == [{"type": "function", "function": HEAD | {"parameters": SCHEMA}}]


@pytest.mark.parametrize("shape", SHAPES)
def test_such_a_file_is_not_taken_for_a_suite(cli, shape):
    Path("tools.json").write_text(json.dumps(SHAPES[shape]))
    assert "this is a tools file" in cli("run", "tools.json", "--target", "sample").text


def test_geminis_schema_becomes_json_schema(cli, model):
    properties = {
        "size": {"type": "STRING", "enum": ["S", "OBJECT"], "nullable": True, "format": "enum"},
        "cups": {"type": "INTEGER", "enum": ["1", "2"], "title": None},
        "extras": {"type": "ARRAY", "minItems": "1", "items": {"any_of": [{"ref": "#/defs/Extra"}]}},
    }
    schema = {"type": "OBJECT", "properties": properties, "propertyOrdering": ["size"]}
    declared = HEAD | {"parameters": schema | {"defs": {"Extra": {"type": "STRING"}}}}
    server = model(call("brew", size=None, cups=2, extras=["milk"]))
    ran = run_with(cli, {"functionDeclarations": [declared]}, server)
    assert (ran.verdict, ran.warnings) == ("pass", [])
    assert server.requests[0]["tools"][0]["function"]["parameters"] == {
        "type": "object",
        "properties": {
            "size": {"type": ["string", "null"], "enum": ["S", "OBJECT", None]},
            "cups": {"type": "integer", "enum": [1, 2]},
            "extras": {"type": "array", "minItems": 1, "items": {"anyOf": [{"$ref": "#/$defs/Extra"}]}},
        },
        "$defs": {"Extra": {"type": "string"}},
    }


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ([{"type": "web_search"}], '"web_search" is a tool that the provider runs itself'),
        ([{"functionDeclarations": [GEMINI]}, {"googleSearch": {}}], '"googleSearch" is a tool that'),
        ({"functionDeclarations": 3}, "functionDeclarations"),
        ({"functionDeclarations": []}, "must hold a list of tools"),
        ([HEAD | {"inputSchema": []}], "inputSchema"),
        ([MCP | {"parameters": SCHEMA}], "has two schemas"),
        ([{"functionDeclarations": [GEMINI]}, MCP], 'duplicate tool "brew"'),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -1}}, "must hold a list of tools"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(cli, model, tools, message):
    ran = run_with(cli, tools, model("hi"))
    assert ran.code == 2
    assert message in ran.text
    assert "tools.json" in ran.text
