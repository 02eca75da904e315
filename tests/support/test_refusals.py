"""Error bodies in the shapes that providers document, from a scripted server."""

from pathlib import Path

import pytest
from aiohttp import web

from tests.scripted import run_suite

SUITE = "[{utterance: [a, b, c], tool: null}]"


def error(message, **more):
    return {"error": {"message": message, **more}}


def run_against(cli, model, status, body):
    server = model(lambda _: web.json_response(body, status=status))
    ran = run_suite(cli, SUITE, "--target", server.target, "--model", "big", "-j", "1")
    assert ran.outcomes == ["error"] * 3
    return ran, len(server.requests)


@pytest.mark.parametrize(
    ("status", "body", "hint"),
    [
        (404, error("The model `big` does not exist or you lack access.", code="model_not_found"), "--model"),
        (404, error('model "big" not found, try pulling it first'), "--model"),
        (404, error("model: big", type="not_found_error"), "--model"),
        (404, error("No such thing.", code="DeploymentNotFound"), "--model"),
        (404, [error("models/big-2.5 is not found for API version v1main", code=404)], "--model"),
        (404, {"object": "error", "message": "The model `big` does not exist."}, "--model"),
        (400, error("big is not a valid model ID", code=400), "--model"),
        (400, error("Invalid model name passed in model=big"), "--model"),
        (400, error("It is gone.", code="model_decommissioned"), "--model"),
        (402, error("Insufficient Balance"), "credit"),
        (400, error("Your credit balance is too low to access the API."), "credit"),
        (429, error("You exceeded your current quota.", code="insufficient_quota"), "credit"),
        (400, [error("API key not valid. Please pass a valid API key.", code=400)], "OPENAI_API_KEY"),
        (
            400,
            {"code": "Client specified an invalid argument", "error": "Incorrect API key"},
            "OPENAI_API_KEY",
        ),
        (401, {}, "OPENAI_API_KEY"),
    ],
)
def test_what_every_case_would_meet_is_asked_once_and_gets_its_own_hint(cli, model, status, body, hint):
    ran, requests = run_against(cli, model, status, body)
    assert (requests, hint in ran.findings[0]["hint"]) == (1, True)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, error("This model's maximum context length is 4096 tokens.", code="context_length_exceeded")),
        (400, error("The model called a tool that was not found")),
        (400, error("Invalid schema for function 'get_model': the key api_key is invalid")),
        (400, {"detail": [{"msg": "bad", "input": "my API key is invalid and the model does not exist"}]}),
        (404, {"detail": "Not Found"}),
        (500, error("model big not found")),
        (400, error(None, code=["model_not_found"])),
        (400, []),
    ],
)
def test_any_other_refusal_spoils_only_its_own_case(cli, model, status, body):
    assert run_against(cli, model, status, body)[1] == 3


def test_a_filtered_prompt_is_not_blamed_on_the_network(cli, model):
    ran, requests = run_against(
        cli, model, 400, error("It was filtered.", code="content_filter", param="prompt")
    )
    assert (ran.verdict, requests) == ("error reply prompt-filtered", 3)


def test_an_option_that_the_model_refuses_is_named(cli, model):
    said = "Unsupported value: 'temperature' does not support 0 with this model."
    ran, _ = run_against(cli, model, 400, error(said, param="temperature", code="unsupported_value"))
    assert "`temperature`" in ran.findings[0]["hint"]
    assert "`options`" in ran.findings[0]["hint"]


@pytest.mark.parametrize(
    ("status", "body"), [(402, error("card declined")), (404, error("model Z9 not found"))]
)
def test_the_users_own_api_is_not_read_as_a_provider(cli, model, status, body):
    server = model(lambda _: web.json_response(body, status=status))
    Path("callsheet.toml").write_text(
        f'[targets.shop]\nkind = "http"\nurl = "{server.url}/chat/completions"\n'
        'body = { text = "{utterance}" }\nreply = "answer"'
    )
    run_suite(cli, "[{utterance: [a, b, c], reply: x}]", "--target", "shop", "-j", "1")
    assert len(server.requests) == 3
