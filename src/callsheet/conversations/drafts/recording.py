"""Sends a list of utterances to an assistant, and writes a draft suite from its answers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from callsheet.conversations.drafts.draft import Drafted, Unrecorded, check_draft_path, draft_case, draft_text
from callsheet.conversations.runner.executor import Batch
from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.plan import Plan, make_plan
from callsheet.conversations.runner.request import default_targets
from callsheet.conversations.suites.fields import FORMAT_VERSION
from callsheet.conversations.suites.toolsets import NO_TOOLS, Toolsets
from callsheet.conversations.suites.utterances import read_utterances
from callsheet.conversations.targets.registry import ChosenTarget, TargetFlags, choose_targets
from callsheet.model.case import Briefing, Case, Depth, Expectation, Turn
from callsheet.model.errors import UsageError
from callsheet.model.results import ConversationDetail, Result
from callsheet.runs.listeners import RunListener
from callsheet.support.config import Config
from callsheet.support.files import write_text
from callsheet.support.signals import run_interruptibly


class RecordRequest(Struct, frozen=True, kw_only=True):
    utterances: Path
    output: Path
    target: str | None = None  # By default, the one under [run].
    target_flags: TargetFlags = TargetFlags()
    tools: Path | None = None
    system: str | None = None
    until: Depth = "first_response"
    execute: str | None = None
    options: RunOptions = RunOptions()
    force: bool = False


class Recording(Struct, frozen=True, kw_only=True):
    cases: list[Drafted]  # With none, no file was written.
    unrecorded: list[Unrecorded]
    repeats: int
    interrupted: bool
    lacked_tools: bool  # The target takes tools, was offered none, and called none.


def record(request: RecordRequest, config: Config, progress: RunListener) -> Recording:
    """We answer calls only until `turn_end`, and run a tool only with `execute`."""
    utterances = read_utterances(request.utterances)
    tools = Toolsets({}).from_file(request.tools) if request.tools else NO_TOOLS
    check_draft_path(request.output, filter(None, (request.utterances, request.tools)), force=request.force)
    target, briefing = _target(request, config), Briefing.of(tools.values(), request.system)
    takes_tools = target.create(config).capabilities.takes_tools
    turns = [Turn(Expectation(), words, line=line) for words, line in utterances.lines.items()]
    # `execute` is looked for beside the suite.
    suite = str(request.output.absolute() if request.execute else request.utterances)
    cases = [
        Case(suite, str(turn.line), (turn,), briefing=briefing, until=request.until, execute=request.execute)
        for turn in turns
    ]
    answers: dict[int, Drafted | Unrecorded] = {}

    def keep(result: Result) -> None:
        detail = result.detail_as(ConversationDetail)
        answers[result.number] = draft_case(detail.case, detail.attempts[0].transcript)
        progress.result_added(result)

    progress.started(len(cases))
    try:
        interrupted = _ask(make_plan(list(enumerate(cases)), [target], request.options), config, keep)
    finally:
        progress.stopped()
    every = [
        answers.get(number) or Unrecorded(line, words, "interrupted")
        for number, (words, line) in enumerate(utterances.lines.items())
    ]
    drafted = [each for each in every if isinstance(each, Drafted)]
    unrecorded = [each for each in every if isinstance(each, Unrecorded)]
    if drafted:
        origin = f"Recorded from {target.description}."
        write_text(request.output, draft_text(_suite_keys(request), origin, drafted, unrecorded))
    has_calls = any(each.keys.get("tool") or "calls" in each.keys for each in drafted)
    return Recording(
        cases=drafted,
        unrecorded=unrecorded,
        repeats=utterances.repeats,
        interrupted=interrupted,
        lacked_tools=takes_tools and not (tools or has_calls or request.execute),
    )


def _target(request: RecordRequest, config: Config) -> ChosenTarget:
    specs = [request.target] if request.target else default_targets(config)
    if len(specs) != 1:
        hint = "give --target openai:http://127.0.0.1:8080/v1, or a name from callsheet.toml"
        raise UsageError("a draft is recorded from one target", hint=hint)
    return choose_targets(specs, config, request.target_flags)[0]


def _ask(plan: Plan, config: Config, keep: Callable[[Result], None]) -> bool:
    """Returns whether Ctrl-C cut it short. The last run's journal and outcomes are left alone."""
    try:
        run_interruptibly(Batch(plan.targets[0], plan.jobs(), plan.options, config).run(keep))
    except KeyboardInterrupt:
        return True
    return False


def _suite_keys(request: RecordRequest) -> dict[str, Any]:
    keys: dict[str, Any] = {"format_version": FORMAT_VERSION}
    if request.tools:
        keys["tools"] = Path(os.path.relpath(request.tools, request.output.parent.resolve())).as_posix()
    if request.system:
        keys["system"] = request.system
    if request.execute:
        keys["execute"] = request.execute
    if request.until == "turn_end":
        keys["until"] = request.until
    return keys
