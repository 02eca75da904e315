"""From a pull request's event to the `repository_dispatch` events that start its lanes."""

import json
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from callsheet.model.errors import Location, UsageError
from callsheet.services.github.client import check_repository, check_sha
from callsheet.services.github.links import Feature
from callsheet.services.refs import check_ref
from callsheet.services.settings import Stack
from callsheet.support.files import MEGABYTE, read_text

_MAX_EVENT_BYTES = 25 * MEGABYTE


class _Repository(Struct):
    full_name: str


class _Head(Struct):
    sha: str
    ref: str
    repo: _Repository | None = None  # None once a fork is deleted.


class _PullRequest(Struct):
    number: Annotated[int, Meta(ge=1)]
    head: _Head
    body: str | None = None


class PullRequestEvent(Struct):
    pull_request: _PullRequest
    repository: _Repository


def read_event(path: Path) -> PullRequestEvent:
    try:
        event = msgspec.json.decode(read_text(path, limit=_MAX_EVENT_BYTES), type=PullRequestEvent)
    except (msgspec.DecodeError, RecursionError) as error:
        message, hint = f"this is not a pull request's event: {error}", "run it from `on: pull_request`"
        raise UsageError(message, where=Location(str(path)), hint=hint) from error
    head = event.pull_request.head
    check_sha(head.sha)
    check_ref(head.ref)
    for repository in filter(None, (event.repository, head.repo)):
        check_repository(repository.full_name)
    return event


def payloads(stack: Stack, event: PullRequestEvent, feature: Feature) -> dict[str, dict[str, str]]:
    """By event type. The names are Jarvis's, and every value is text, so its receivers take them too."""
    head = event.pull_request.head
    linked_prs = json.dumps(feature.linked, separators=(",", ":"))
    common = {
        "service": feature.slug,
        "pr_number": str(event.pull_request.number),
        "head_sha": head.sha,
        "originating_repo": event.repository.full_name,
    }
    events = {
        "pr-integration": common | {"head_ref": head.ref, "qa_plan_comment_id": "", "linked_prs": linked_prs}
    }
    if stack.service(stack.name_of(feature.slug)).fake:
        source = (head.repo or event.repository).full_name
        events["from-source-integration"] = common | {"source_repo": source, "source_ref": head.sha}
    if feature.linked:
        together = {"source_ref": head.sha, "feature_key": feature.key, "linked_prs": linked_prs}
        events["cross-repo-integration"] = common | together
    return events
