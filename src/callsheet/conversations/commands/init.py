"""`callsheet init`, which writes a starter suite and callsheet.toml."""

import asyncio
import json
import os
import re
import shlex
from pathlib import Path
from typing import Annotated, cast

from cyclopts import Parameter

from callsheet.conversations import bundled
from callsheet.conversations.suites.fields import FORMAT_VERSION
from callsheet.conversations.suites.writing import suite_text
from callsheet.conversations.targets.registry import settings_of
from callsheet.model.errors import Location, UsageError
from callsheet.plugins.target import Settings
from callsheet.support.config import CONFIG_NAME, Config, load_config
from callsheet.support.files import read_text
from callsheet.support.flags import command_app
from callsheet.support.http import check_url
from callsheet.support.secrets import scrub
from callsheet.support.terminal import say

SUITE, TOOLS = "suite.yaml", "tools.yaml"
_USER_IN_ADDRESS = re.compile(r"://[^/]*@")
_DRAFT_HEADER = "# Drafted from what Home Assistant exposes. Read it before you pass --act.\n"

app = command_app("init", "Write a starter suite and callsheet.toml. No file is ever overwritten.")


@app.default
def init(
    folder: Annotated[Path, Parameter(help="Where to write; the working folder by default.")] = Path(),
    /,
    *,
    target: Annotated[
        str, Parameter(help="The default target. For home-assistant:URL, the suite is drafted from it.")
    ] = "sample",
) -> int:
    config = load_config()
    settings = settings_of(target, config)
    # A second callsheet.toml would hide the one that defines the name.
    is_named = target in config.table("targets")
    files = {} if is_named else {CONFIG_NAME: _config_text(target, settings)}
    if settings.kind == "home-assistant":
        _refuse_to_overwrite(folder, [SUITE, *files])
        files = {SUITE: _drafted_suite(settings, config), **files}
    else:
        files = {name: read_text(bundled.STARTER / name) for name in (SUITE, TOOLS)} | files
        _refuse_to_overwrite(folder, list(files))
    _write_all(folder, files)
    say(f"Wrote {', '.join(str(folder / name) for name in files)}\n\nNext:")
    for step in _next_steps(folder, settings.kind, target if is_named else None):
        say(f"  {step}")
    return 0


def _config_text(target: str, settings: Settings) -> str:
    if _USER_IN_ADDRESS.search(target) or scrub(target) != target:
        raise UsageError(
            f"the target's address holds a credential, which does not belong in {CONFIG_NAME}",
            hint="leave it out, and put it in the environment or .env, as OPENAI_API_KEY or HASS_TOKEN",
        )
    if not target.isprintable():
        raise UsageError("the target holds a character that cannot be printed", hint="type it again")
    if settings.kind in ("openai", "jarvis"):
        check_url(settings.url)
    template = read_text(bundled.STARTER / f"{CONFIG_NAME}.in")
    return template.replace('"sample"', json.dumps(target, ensure_ascii=False), 1)


def _drafted_suite(settings: Settings, config: Config) -> str:
    from callsheet.conversations.targets.home_assistant.draft import draft_suite
    from callsheet.conversations.targets.home_assistant.settings import Settings as HomeSettings

    document = asyncio.run(draft_suite(cast(HomeSettings, settings), config))
    return scrub(_DRAFT_HEADER + suite_text({"format_version": FORMAT_VERSION, **document}))


def _refuse_to_overwrite(folder: Path, names: list[str]) -> None:
    if taken := [str(folder / name) for name in names if os.path.lexists(folder / name)]:
        raise UsageError(
            f"nothing was written, because it would replace {', '.join(taken)}",
            hint="name a new folder, as in `callsheet init voice-tests`",
        )


def _write_all(folder: Path, files: dict[str, str]) -> None:
    """All of them or none."""
    written = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            with (folder / name).open("xb") as file:
                written.append(folder / name)
                file.write(text.encode())
    except OSError as error:
        for path in written:
            path.unlink()
        where = Location(str(error.filename or folder))
        raise UsageError(
            f"cannot write there: {error.strerror}", where=where, hint="name another folder"
        ) from error


def _next_steps(folder: Path, kind: str, target_name: str | None) -> list[str]:
    if target_name:
        run, steps = shlex.join(["callsheet", "run", str(folder / SUITE), "--target", target_name]), []
    else:
        run, steps = "callsheet run", [] if folder == Path() else [shlex.join(["cd", str(folder)])]
    if kind == "home-assistant":
        return [*steps, f"{run}          # switches nothing", f"{run} --act    # switches real devices"]
    if kind == "sample" and not target_name:
        steps += [run, f"{run} --target openai:http://127.0.0.1:8080/v1    # your own assistant"]
    else:
        steps.append(run)
    return [*steps, f"# Put your own cases in {SUITE} and tools in {TOOLS}, and keep .callsheet/ out of git."]
