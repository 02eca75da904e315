import asyncio
import json

import pytest
from aiohttp import web

from callsheet.services.github import client

SHA = "a" * 40


@pytest.fixture
def dispatch(cli, stack, tmp_path, monkeypatch):
    def run(repo="acme/auth", body=None, *flags, to="acme/stack", **head):
        head = {"sha": SHA, "ref": "feat/x", "repo": {"full_name": "fork/tts"}} | head
        event = {
            "action": "edited",
            "pull_request": {"number": 7, "body": body, "head": head},
            "repository": {"full_name": repo},
        }
        (tmp_path / "event.json").write_text(json.dumps(event))
        monkeypatch.setenv("GITHUB_EVENT_PATH", "event.json")
        return cli("lane", "dispatch", "--to", to, *flags)

    return run


def test_a_core_service_starts_only_the_fast_lane(dispatch, github):
    assert dispatch().out == "sent pr-integration to acme/stack\n"
    assert dispatch("acme/monorepo", None, "--service", "core").code == 0
    assert [(kind, sent["service"]) for kind, sent in github.dispatches] == [
        ("pr-integration", "auth"),
        ("pr-integration", "command-center"),
    ]


def test_a_faked_service_with_a_marker_starts_all_three(dispatch, github):
    assert dispatch("acme/tts", "- Linked-PR: auth@feat/y").code == 0
    common = {"service": "tts", "pr_number": "7", "head_sha": SHA, "originating_repo": "acme/tts"}
    linked = '{"auth":"feat/y"}'
    assert github.dispatches == [
        ("pr-integration", common | {"head_ref": "feat/x", "qa_plan_comment_id": "", "linked_prs": linked}),
        ("from-source-integration", common | {"source_repo": "fork/tts", "source_ref": SHA}),
        (
            "cross-repo-integration",
            common | {"source_ref": SHA, "feature_key": "auth+tts", "linked_prs": linked},
        ),
    ]


def test_without_a_token_it_warns_and_passes(dispatch, github, monkeypatch):
    monkeypatch.setenv("INTEGRATION_DISPATCH_TOKEN", "")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    done = dispatch()
    assert (done.code, github.requests) == (0, [])
    assert done.err.startswith("::warning::INTEGRATION_DISPATCH_TOKEN is not set")


def test_a_refused_token_is_no_pass_and_is_not_shown(dispatch, github, monkeypatch):
    assert dispatch(to="acme/private").code == 3
    monkeypatch.setenv("INTEGRATION_DISPATCH_TOKEN", "ghp_expired")
    done = dispatch()
    assert (done.code, "401" in done.err, "INTEGRATION_DISPATCH_TOKEN" in done.err) == (3, True, True)
    assert "ghp_expired" not in done.text


@pytest.mark.parametrize(
    "given",
    [
        {"repo": "acme/unknown"},
        {"body": "Linked-PR: tts@-x"},
        {"sha": "main"},
        {"ref": "-x"},
        {"sha": 5},
        {"to": "acme/.."},
        {"to": "stack"},
    ],
    ids=str,
)
def test_bad_input_sends_nothing(dispatch, github, given):
    assert (dispatch(**given).code, github.requests) == (2, [])


def test_outside_a_workflow_it_says_what_is_missing(cli, stack, github):
    done = cli("lane", "dispatch", "--to", "acme/stack")
    assert (done.code, "GITHUB_EVENT_PATH is not set" in done.err) == (2, True)


def test_an_outage_is_no_pass(dispatch, serve, monkeypatch):
    async def hang(request):
        await asyncio.Event().wait()

    monkeypatch.setenv("INTEGRATION_DISPATCH_TOKEN", "ghp_anything")
    assert dispatch().code == 3
    app = web.Application()
    app.router.add_post("/{path:.*}", hang)
    monkeypatch.setenv("GITHUB_API_URL", serve(app))
    monkeypatch.setattr(client, "REQUEST_SECONDS", 0.05)
    done = dispatch()
    assert (done.code, "did not answer" in done.err) == (3, True)
