"""`callsheet lane link`, `dispatch` and `comment`."""

import asyncio
import json
import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.model.errors import ExitCode, UsageError
from callsheet.model.results import Provenance, Run
from callsheet.runs.store.results_file import read_results
from callsheet.services.github.client import check_repository, check_sha, connect
from callsheet.services.github.dispatches import payloads, read_event
from callsheet.services.github.links import MAX_BODY_BYTES, read_feature
from callsheet.services.github.pull_request import PullRequestReport, default_name
from callsheet.services.settings import load_stack
from callsheet.support.config import load_config
from callsheet.support.files import read_text
from callsheet.support.flags import POSITIVE
from callsheet.support.http import check_url
from callsheet.support.terminal import say, warn
from callsheet.support.text import excerpt

DISPATCH_TOKEN = "INTEGRATION_DISPATCH_TOKEN"
COMMENT_TOKEN = "INTEGRATION_COMMENT_TOKEN"


def link(
    *,
    repo: Annotated[str, Parameter(help="The slug of the pull request's own service.")],
    body_file: Annotated[Path, Parameter(help="The pull request's description.")],
) -> int:
    body = read_text(body_file, limit=MAX_BODY_BYTES)
    feature = read_feature(load_stack(load_config()), repo, body, str(body_file))
    _show_warnings(*feature.warnings)
    say(json.dumps({"feature_key": feature.key, "linked_prs": feature.linked}))
    return ExitCode.PASSED


def dispatch(
    *,
    to: Annotated[str, Parameter(help="OWNER/REPO, whose workflows run the lanes.")],
    service: Annotated[str | None, Parameter(help="The service, if not the repository's name.")] = None,
) -> int:
    check_repository(to)
    config = load_config()
    if not (token := config.secret(DISPATCH_TOKEN)):
        _show_warnings(f"{DISPATCH_TOKEN} is not set, so no lane was started")
        return ExitCode.PASSED
    if not (event_path := os.environ.get("GITHUB_EVENT_PATH")):
        raise UsageError("GITHUB_EVENT_PATH is not set", hint="run it from a pull request's workflow")
    stack, event = load_stack(config), read_event(Path(event_path))
    body = event.pull_request.body or ""
    feature = read_feature(
        stack, service or event.repository.full_name, body, "the pull request's description"
    )
    _show_warnings(*feature.warnings)

    async def send() -> None:
        async with connect(DISPATCH_TOKEN, token) as github:
            for event_type, payload in payloads(stack, event, feature).items():
                await github.dispatch(to, event_type, payload)
                say(f"sent {event_type} to {to}")

    asyncio.run(send())
    return ExitCode.PASSED


def comment(
    results: Annotated[Path, Parameter(help="A file that -o wrote.")],
    /,
    *,
    repo: Annotated[str, Parameter(help="OWNER/REPO of the pull request.")],
    pr: Annotated[int, POSITIVE, Parameter(help="The pull request's number.")],
    sha: Annotated[str, Parameter(help="The commit that gets the status.")],
    name: Annotated[
        str | None, Parameter(help="Each name keeps its own comment. Default: the lane's.")
    ] = None,
    context: Annotated[str | None, Parameter(help="The status's context. Default: callsheet/NAME.")] = None,
    run_url: Annotated[str | None, Parameter(help="Where to link to. Default: this workflow run.")] = None,
    report_missing: Annotated[bool, Parameter(help="Report an unreadable results file as an error.")] = False,
) -> int:
    check_repository(repo)
    check_sha(sha)
    if report_missing and not name:
        raise UsageError("--report-missing needs --name", hint="a missing file cannot say which lane it was")
    if not (token := load_config().secret(COMMENT_TOKEN)):
        raise UsageError(f"{COMMENT_TOKEN} is not set", hint="it must be able to write comments and statuses")
    run = _read_run(results, report_missing=report_missing)
    url = check_url(run_url) if run_url else _workflow_run_url()
    report = PullRequestReport(run=run, name=excerpt(name or default_name(run), 80), sha=sha, run_url=url)
    status = report.status(context)

    async def send() -> None:
        async with connect(COMMENT_TOKEN, token) as github:
            # A token that may do only one of the two must not leave an old green in the other.
            try:
                await github.set_status(repo, sha, status)
                say(f"set {status['context']} to {status['state']}: {status['description']}")
            finally:
                await github.keep_comment(repo, pr, report.comment())
                say(f"the comment on {repo}#{pr} is up to date")

    asyncio.run(send())
    return ExitCode.PASSED


def _read_run(path: Path, *, report_missing: bool) -> Run:
    try:
        return read_results(path)
    except UsageError as error:
        if not report_missing:
            raise
        _show_warnings(str(error))
        return Run(kind="lane", finished=False, provenance=Provenance(notes=("The run left no results.",)))


def _workflow_run_url() -> str | None:
    parts = [os.environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID")]
    return "{}/{}/actions/runs/{}".format(*parts) if all(parts) else None


def _show_warnings(*messages: str) -> None:
    """In a workflow they are annotations, which show on the run's page although the step is green."""
    for message in map(excerpt, messages):
        in_workflow = os.environ.get("GITHUB_ACTIONS") == "true"
        warn(f"::warning::{message.replace('%', '%25')}" if in_workflow else f"warning: {message}")
