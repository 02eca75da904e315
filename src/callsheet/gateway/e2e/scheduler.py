"""The agent's scheduled jobs, reached through its own command line."""

import asyncio
import os
import re
import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from callsheet.gateway.settings import TOKEN_VARIABLE, Endpoint
from callsheet.support.command_words import split_command
from callsheet.support.config import Config
from callsheet.support.files import MEGABYTE
from callsheet.support.text import did_you_mean, excerpt, without_colour

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLACEHOLDERS = {
    "create": ("url", "name", "chat_id", "prompt", "when"),
    "list": ("url",),
    "remove": ("url", "id", "name"),
}
# As `hermes cron list` prints a job, or else a name alone on its line.
_LISTED_JOB = r"^[ \t]*(?:(?P<id>\w\S*) \[\w+\]\n[ \t]*Name:[ \t]+)?(?P<name>(?(id).*\S|\S+))[ \t]*$"
_LEAD_SECONDS = 2
_MAX_OUTPUT_BYTES = 10 * MEGABYTE


class JobCommands(Struct, frozen=True):
    """`[gateway.jobs]` in callsheet.toml. Each command is a string or a list of words.

    Attributes:
        create: The command that schedules a job. It must use `{name}`.
        list: The command that lists the jobs.
        remove: The command that removes a job. It must use `{id}` or `{name}`.
        pattern: A regular expression that finds each job in the listing, with the groups `name` and,
            optionally, `id`.
    """

    create: str | tuple[str, ...] = (
        "hermes cron create {when} {prompt} --name {name} --deliver android:{chat_id}"
    )
    list: str | tuple[str, ...] = "hermes cron list --all"
    remove: str | tuple[str, ...] = "hermes cron remove {id}"
    pattern: str = _LISTED_JOB


class SchedulerError(Exception):
    """A command failed, or did not do what it was asked."""


@dataclass(frozen=True)
class Job:
    id: str
    name: str


@dataclass(frozen=True)
class Scheduler:
    commands: dict[str, list[str]]
    pattern: re.Pattern[str]
    folder: Path
    endpoint: Endpoint

    @property
    def missing_program(self) -> str | None:
        return next((words[0] for words in self.commands.values() if not self._find(words[0])), None)

    async def create(self, name: str, chat_id: str, prompt: str) -> str:
        """Schedule one run, a moment from now. Gives what the command printed."""
        when = (datetime.now(UTC) + timedelta(seconds=_LEAD_SECONDS)).isoformat(timespec="seconds")
        return await self._run("create", name=name, chat_id=chat_id, prompt=prompt, when=when)

    async def jobs(self, prefix: str = "") -> list[Job]:
        return self._read(await self._run("list"), prefix)

    async def remove(self, prefix: str) -> tuple[list[str], list[str]]:
        """Remove the jobs whose names start with `prefix`. Gives the names of those gone and those left."""
        found = await self.jobs(prefix)
        for job in found:
            # `hermes cron` exits 0 when it fails, and a job may just have run: only a new listing tells.
            with suppress(SchedulerError):
                await self._run("remove", id=job.id, name=job.name)
        left = await self.jobs(prefix) if found else []
        return [job.name for job in found if job not in left], [job.name for job in left]

    async def is_listed(self, name: str) -> bool:
        listing = await self._run("list")
        if name in listing and not self._read(listing, name):
            raise SchedulerError(f"cannot pick {name} out of the list of jobs: set jobs.pattern")
        return name in listing

    def _read(self, listing: str, prefix: str) -> list[Job]:
        matches = (match.groupdict() for match in self.pattern.finditer(listing))
        jobs = (Job(match.get("id") or match["name"], match["name"]) for match in matches if match["name"])
        return [job for job in jobs if job.name.startswith(prefix)]

    def _find(self, program: str) -> str | None:
        """On PATH, else beside our interpreter, for a virtual environment that was not activated."""
        path = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
        found = shutil.which(str(self.folder / program) if os.sep in program else program, path=path)
        return found and str(Path(found).absolute())

    async def _run(self, verb: str, **values: str) -> str:
        """With no shell: each value stays within the one argument that names it."""
        values["url"] = self.endpoint.url
        program, *words = self.commands[verb]
        label = f"the scheduler's {verb} command"
        try:
            process = await asyncio.create_subprocess_exec(
                self._find(program) or program,
                *(_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in words),
                cwd=self.folder,
                env=os.environ | {TOKEN_VARIABLE: self.endpoint.token, "NO_COLOR": "1"},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise SchedulerError(f"{label} did not start: {error}") from error
        output = await _output_of(process, label, self.endpoint.timeout)
        if process.returncode:
            raise SchedulerError(f"{label} exited with {process.returncode}: {excerpt(output)}")
        return output


async def _output_of(process: asyncio.subprocess.Process, label: str, seconds: float) -> str:
    assert process.stdout is not None
    output = bytearray()
    try:
        async with asyncio.timeout(seconds):
            while chunk := await process.stdout.read(65536):
                output += chunk
                if len(output) > _MAX_OUTPUT_BYTES:
                    raise SchedulerError(f"{label} printed over {_MAX_OUTPUT_BYTES // MEGABYTE} MB")
            await process.wait()
    except BaseException as error:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 1)
        if isinstance(error, TimeoutError):
            raise SchedulerError(f"{label} did not finish within {seconds:g} s") from error
        raise
    return without_colour(output.decode(errors="replace")).replace("\r\n", "\n")


def load_scheduler(config: Config, endpoint: Endpoint) -> Scheduler:
    settings = config.section(JobCommands, "gateway", "jobs", expand=True)
    commands = {verb: _words(config, verb, getattr(settings, verb)) for verb in _PLACEHOLDERS}
    if not any("{name}" in word for word in commands["create"]):
        hint = "a job is found again, and removed, by its name"
        raise config.error("jobs.create must use {name}", "gateway", "jobs", "create", hint=hint)
    if not any("{name}" in word or "{id}" in word for word in commands["remove"]):
        hint = "it must remove one job and no other"
        raise config.error("jobs.remove must use {id} or {name}", "gateway", "jobs", "remove", hint=hint)
    try:
        pattern = re.compile(settings.pattern, re.MULTILINE)
    except re.error as error:
        raise config.error(f"jobs.pattern: {error}", "gateway", "jobs", "pattern") from error
    if "name" not in pattern.groupindex:
        raise config.error("jobs.pattern needs a group (?P<name>…)", "gateway", "jobs", "pattern")
    return Scheduler(commands, pattern, config.folder, endpoint)


def _words(config: Config, verb: str, command: str | tuple[str, ...]) -> list[str]:
    keys = ("gateway", "jobs", verb)
    try:
        words = split_command(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        raise config.error(f"jobs.{verb}: {str(error).lower()}", *keys) from error
    if not words:
        raise config.error(f"jobs.{verb} is empty", *keys)
    for name in _PLACEHOLDER.findall(" ".join(words)):
        if name not in _PLACEHOLDERS[verb]:
            raise config.error(
                f"jobs.{verb} has no {{{name}}}", *keys, hint=did_you_mean(name, _PLACEHOLDERS[verb])
            )
    return words
