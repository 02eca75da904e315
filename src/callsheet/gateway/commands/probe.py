"""`callsheet probe`: drive a chat gateway, print its frames and judge them."""

import asyncio
import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from callsheet.gateway.assertions import ASSERTIONS, Assertion
from callsheet.gateway.commands.probe_output import ProbeView
from callsheet.gateway.log import Log
from callsheet.gateway.probe import Plan, run_probe, verdicts_of
from callsheet.gateway.recording import Recording, read_recording, write_recording
from callsheet.gateway.settings import find_endpoint, find_token, gateway_settings
from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.support import secrets
from callsheet.support.config import load_config
from callsheet.support.flags import POSITIVE, command_app

USAGE_EXIT_CODE = 64  # 2 means that there was no connection.

app = command_app(
    "probe", "Drive a chat gateway, print its frames and judge them. See docs/reference/gateway.md."
)


def _flag(summary: str, group: str) -> Parameter:
    return Parameter(help=summary, group=group)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class LiveFlags:
    """All that needs a gateway, and so cannot go with --replay."""

    url: Annotated[str | None, _flag("By default ws://127.0.0.1:8790/ws.", "Connection")] = None
    token: Annotated[str | None, _flag("By default ANDROID_TOKEN.", "Connection")] = None
    timeout: Annotated[float, POSITIVE, _flag("Seconds for each wait; a turn is one.", "Connection")] = 120
    device: Annotated[str, _flag("The device's name in hello.", "Connection")] = "callsheet-probe"
    authfail: Annotated[bool, _flag("Offer a wrong token, and pass if it is refused.", "Connection")] = False
    record: Annotated[Path | None, _flag("Save the frames here.", "Output")] = None
    send: Annotated[str | None, _flag("Drive one turn with this text.", "Requests")] = None
    chat_id: Annotated[str | None, _flag("The chat to send to or search in.", "Requests")] = None
    upload: Annotated[Path | None, _flag("Upload this file, and attach it to --send.", "Requests")] = None
    pull_offer: Annotated[bool, _flag("Pull the file offered after the turn.", "Requests")] = False
    offer_grace: Annotated[float, POSITIVE, _flag("Seconds to wait for the offer.", "Requests")] = 15
    download_dir: Annotated[Path | None, _flag("Keep the pulled file in this folder.", "Requests")] = None
    sync: Annotated[int | None, _flag("Replay the messages after this cursor.", "Requests")] = None
    fcm_token: Annotated[str | None, _flag("A push token to send in hello.", "Requests")] = None
    fcm_reg: Annotated[bool, _flag("Register the push token with its own frame too.", "Requests")] = False
    search: Annotated[str | None, _flag("Search the history, and need a hit.", "Requests")] = None
    scope: Annotated[Literal["all", "chat"], _flag("Where to search.", "Requests")] = "all"
    channel_create: Annotated[str | None, _flag("Create a channel of this name.", "Requests")] = None
    channel_delete: Annotated[str | None, _flag("Delete the channel with this chat id.", "Requests")] = None
    channel_list: Annotated[bool, _flag("List the channels.", "Requests")] = False
    watch: Annotated[str | None, _flag("Wait for a new message in this chat.", "Requests")] = None

    @property
    def given(self) -> list[str]:
        return [each.name for each in fields(self) if getattr(self, each.name) != each.default]


@Parameter(name="*", group="Assertions")
@dataclass(frozen=True, kw_only=True)
class AssertionFlags:
    assert_turn: Annotated[bool, Parameter(help="The answer is start, updates, stop.")] = False
    assert_reasoning: Annotated[bool, Parameter(help="message.stop carries reasoning.")] = False
    assert_tools: Annotated[bool, Parameter(help="A tool starts and ends.")] = False
    assert_commentary: Annotated[bool, Parameter(help="Commentary comes.")] = False
    assert_read_receipt: Annotated[bool, Parameter(help="read.receipt follows the echo.")] = False
    assert_status: Annotated[bool, Parameter(help="No status frame is empty.")] = False
    strict: Annotated[bool, Parameter(help="Fail where no receipt or no status comes at all.")] = False

    @property
    def chosen(self) -> tuple[Assertion, ...]:
        return tuple(name for name in ASSERTIONS if getattr(self, f"assert_{name.replace('-', '_')}"))

    @property
    def required(self) -> tuple[str, ...]:
        return ("read-receipt", "status") if self.strict else ()


_NO_REQUESTS, _NO_ASSERTIONS = LiveFlags(), AssertionFlags()
_NEEDS = {
    "pull_offer": "send",
    "offer_grace": "pull_offer",
    "download_dir": "pull_offer",
    "fcm_reg": "fcm_token",
    "scope": "search",
}
_WITH_AUTHFAIL = ("url", "token", "timeout", "device", "authfail", "record")


@app.default
def probe(
    *,
    live: LiveFlags = _NO_REQUESTS,
    checks: AssertionFlags = _NO_ASSERTIONS,
    replay: Annotated[Path | None, _flag("Judge a recording again, with no gateway.", "Output")] = None,
    json: Annotated[bool, _flag("Print frames as JSON lines, and the rest on stderr.", "Output")] = False,
) -> int:
    view = ProbeView(json)
    recording = _replayed(replay, live, checks, view) if replay else _probed(live, checks, view)
    verdicts = verdicts_of(recording)
    view.conclude(recording.entries, verdicts)
    return min((int(verdict.code) for verdict in verdicts if verdict.kind == "failed"), default=0)


def _replayed(path: Path, live: LiveFlags, checks: AssertionFlags, view: ProbeView) -> Recording:
    if live.given:
        raise UsageError(f"{_spelled(live.given[0])} cannot go with --replay", hint="a replay sends nothing")
    recording = read_recording(path)
    if not recording.failure and not any(entry.frame.type == "message.send" for entry in recording.entries):
        _refuse_turn_assertions(checks, "a recording that was made with --send")
    for entry in recording.entries:
        view.frame(entry)
    return replace(
        recording,
        assertions=checks.chosen or recording.assertions,
        required=checks.required or recording.required,
    )


def _probed(live: LiveFlags, checks: AssertionFlags, view: ProbeView) -> Recording:
    _check_flags(live, checks)
    config = load_config()
    token = "" if live.authfail else find_token(live.token, config)
    secrets.register(live.fcm_token or "")
    endpoint = find_endpoint(config, url=live.url, token=token, timeout=live.timeout, device=live.device)
    requests = {each.name: getattr(live, each.name) for each in fields(Plan) if each.name != "assertions"}
    plan = Plan(**requests, assertions=checks.chosen)
    log = Log(view.frame)
    recording = Recording(checks.chosen, checks.required or gateway_settings(config).expects, log.entries)
    _prepare_files(live, recording)
    finished = False
    try:
        recording = replace(recording, failure=asyncio.run(run_probe(endpoint, plan, log, view.tell)))
        finished = True
    finally:
        if live.record:
            write_recording(live.record, recording, finished=finished)
    return recording


def _spelled(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _check_flags(live: LiveFlags, checks: AssertionFlags) -> None:
    given = live.given
    for name in given:
        value = getattr(live, name)
        if isinstance(value, str) and not value.strip():
            raise UsageError(f"{_spelled(name)} is empty", hint="is a shell variable unset?")
        if isinstance(value, str) and value != value.encode(errors="replace").decode():
            raise UsageError(f"{_spelled(name)} is not UTF-8 text")
        if name in _NEEDS and _NEEDS[name] not in given:
            raise UsageError(f"{_spelled(name)} needs {_spelled(_NEEDS[name])}")
    if live.sync is not None and not 0 <= live.sync < 2**63:
        raise UsageError("--sync takes a cursor, 0 or more", hint="--sync 0 replays everything")
    others = [
        *(name for name in given if name not in _WITH_AUTHFAIL),
        *(f"assert-{n}" for n in checks.chosen),
    ]
    if live.authfail and others:
        hint = "a refused connection can do nothing else"
        raise UsageError(f"{_spelled(others[0])} cannot go with --authfail", hint=hint)
    if live.send is None:
        _refuse_turn_assertions(checks, "--send")


def _refuse_turn_assertions(checks: AssertionFlags, need: str) -> None:
    if name := next((name for name in checks.chosen if name != "status"), None):
        raise UsageError(f"--assert-{name} needs {need}", hint="it judges a turn")


def _prepare_files(live: LiveFlags, recording: Recording) -> None:
    """Find what is wrong with the user's files before anything is sent."""
    if live.upload and not (os.path.isfile(live.upload) and os.access(live.upload, os.R_OK)):  # noqa: PTH113
        raise UsageError("there is no such file to upload", where=Location(str(live.upload)))
    if live.download_dir:
        try:
            live.download_dir.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            where = Location(str(live.download_dir))
            raise UsageError(f"cannot make this folder: {error.strerror}", where=where) from error
    if live.record and live.upload and live.record.resolve() == live.upload.resolve():
        raise UsageError("--record would overwrite the file to upload", hint="name another file")
    if live.record and not (live.record.is_fifo() or live.record.is_char_device()):
        try:  # An older recording that passed must not outlive a probe that is killed.
            write_recording(live.record, recording, finished=False)
        except CallsheetError as error:
            raise UsageError(error.message, where=error.where) from error
