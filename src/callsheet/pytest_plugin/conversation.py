"""The `converse` fixture: a Python test holds a conversation, with a suite's keys."""

import asyncio
from collections.abc import Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from callsheet.conversations.api.interactive import InteractiveConversation
from callsheet.conversations.api.keyword_source import KeywordSource, next_turn, opening_case
from callsheet.conversations.api.matching import Reply
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.runner.background_loop import BackgroundLoop
from callsheet.conversations.targets.given import GivenTarget
from callsheet.model import case as model
from callsheet.model.events import Call, ToolResult
from callsheet.model.results import ConversationDetail, Result
from callsheet.pytest_plugin import verdicts
from callsheet.pytest_plugin.harness import Harness
from callsheet.pytest_plugin.tool_events import named_calls, named_results
from callsheet.support.secrets import scrubbed


class Turn:
    """What the assistant did in one turn. What the target cannot show fails the test, and is never empty."""

    def __init__(self, item: pytest.Item, result: Result) -> None:
        detail = result.detail_as(ConversationDetail)
        self._item, self._result = item, result
        self._context = TurnContext.of(detail.case, detail.attempts[0].transcript, len(detail.case.turns) - 1)
        self._tools = {tool.name for tool in detail.case.briefing.tools}

    @property
    def reply(self) -> str:
        return self._words(self._context.reply)

    @property
    def said(self) -> str:
        """All that was said in the turn, words beside calls included."""
        return self._words(self._context.said)

    @property
    def calls(self) -> list[Call]:
        self._require(
            not self._context.calls_are_hidden, "it reads calls, and this target's calls are hidden"
        )
        return named_calls(self._context.calls, self._tools)

    @property
    def results(self) -> list[ToolResult]:
        self._require(
            not self._context.calls_are_hidden, "it reads results, and this target's calls are hidden"
        )
        return named_results(self._context.record.tool_results, self._tools)

    @property
    def seconds(self) -> float:
        """On a call, from the caller's last sound, or the start of its wait, to the assistant's first."""
        record = self._context.record
        seconds = record.live.latency if record.live else record.seconds
        self._require(seconds is not None, "it reads the time of an answer, and this turn had none")
        return seconds or 0.0

    def __repr__(self) -> str:
        return f"<Turn {scrubbed(self._context.record.sent)!r}>"

    def _words(self, text: str) -> Reply:
        context = self._context
        self._require(context.transcript.replies, "it reads the reply, and this target gives none")
        return Reply(text, said=context.said, language=context.case.language)

    def _require(self, is_shown: bool, reason: str) -> None:
        if not is_shown:
            verdicts.settle(self._item, replace(self._result, outcome="skip", skip_reason=reason))


class Conversation:
    def __init__(
        self, item: pytest.Item, loop: BackgroundLoop, live: InteractiveConversation, case: model.Case
    ) -> None:
        self._item, self._loop, self._live, self._case = item, loop, live, case
        self._files: list[str] = []  # Where each turn was written.

    def say(self, utterance: str | None, **expected: Any) -> Turn:
        """Say one thing, and fail the test unless the turn meets `expected`, the keys of a suite's turn.

        The utterance is None beside `wait` or `press`.
        """
        turn, file = self._read(utterance, expected)
        with verdicts.errors_as_failures(self._item):
            result = self._loop.call(self._live.say(turn))
        return self._judge(result, file)

    def wait(self, seconds: float, **expected: Any) -> Turn:
        """Say nothing, and give the assistant this long to begin."""
        return self.say(None, wait=seconds, **expected)

    def press(self, keys: str, **expected: Any) -> Turn:
        """Press keys of the keypad, on a call."""
        return self.say(None, press=keys, **expected)

    def say_async(self, utterance: str | None, **expected: Any) -> Coroutine[Any, Any, Turn]:
        """`say`, leaving the test's own event loop free."""
        turn, file = self._read(utterance, expected)
        doubts, doubt = self._item.stash[verdicts.DOUBTS], f"{file}:{turn.line}: this turn was never awaited"
        doubts.append(doubt)

        async def play() -> Turn:
            try:
                with verdicts.errors_as_failures(self._item):
                    result = await asyncio.wrap_future(self._loop.submit(self._live.say(turn)))
            finally:
                if doubt in doubts:
                    doubts.remove(doubt)
            return self._judge(result, file)

        return play()

    def end(self) -> None:
        with verdicts.errors_as_failures(self._item):
            result = self._loop.call(self._live.end())
        if result:
            verdicts.settle(self._item, self._placed(result))

    def _read(self, utterance: str | None, expected: dict[str, Any]) -> tuple[model.Turn, str]:
        with verdicts.errors_as_failures(self._item):
            written = KeywordSource(expected if utterance is None else {"utterance": utterance, **expected})
            return next_turn(written, self._case), verdicts.short_path(str(written.path))

    def _judge(self, result: Result, file: str) -> Turn:
        index = len(self._files)
        self._files.append(file)
        result = self._placed(result)
        verdicts.settle(self._item, result)
        verdicts.warn_of((each for each in result.warnings if (each.turn or 0) == index), Path.cwd())
        return Turn(self._item, result)

    def _placed(self, result: Result) -> Result:
        """A fixture may start the conversation in one file, and the test speak in another."""
        files = dict(enumerate(self._files))
        findings = (
            each if each.turn is None else replace(each, file=files.get(each.turn, each.file))
            for each in result.findings
        )
        return replace(result, findings=tuple(findings))


class Converse:
    def __init__(self, item: pytest.Item, target: str | None) -> None:
        self._item, self._target = item, target
        self._endings = ExitStack()
        verdicts.watch(item)

    def __call__(self, *, target: GivenTarget | None = None, **settings: Any) -> Conversation:
        """Start a fresh conversation. `settings` are keys of a suite, such as `tools` and `system`."""
        item, harness = self._item, Harness.of(self._item.config)
        with verdicts.errors_as_failures(item):
            case = opening_case(KeywordSource(settings), item.name)
            opened = harness.opened(item.session)
            shared = opened.target(self._target if target is None else target, harness.project_of(item.path))
            harness.refuse_parallel(shared, case)
            conversation = Conversation(item, opened.loop, InteractiveConversation(shared, case), case)
        self._endings.callback(conversation.end)
        return conversation

    def end_all(self) -> None:
        self._endings.close()
