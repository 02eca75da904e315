"""Check the default scheduler commands of `callsheet e2e` against the real `hermes cron`.

    python -m benchmarks.hermes_cron

Hermes gets an environment of its own and a scratch HOME. What the commands did is read from Hermes's own
jobs.json, not through the code under test. No job runs: that takes a model and a Hermes gateway.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.environments import environment
from callsheet.gateway.e2e.scheduler import load_scheduler
from callsheet.gateway.settings import DEFAULT_URL, Endpoint
from callsheet.support.config import Config

PIN = "hermes-agent==0.19.0"
PROMPT = 'What\'s "17" times $23?'
OTHERS = {"nightly e2e-report", "my-e2e-job", "backup"}


def hermes(*words):
    return subprocess.run(["hermes", "cron", *words], capture_output=True, text=True, check=False)


async def checks(home):
    def stored():
        return json.loads((home / ".hermes" / "cron" / "jobs.json").read_text())["jobs"]

    scheduler = load_scheduler(Config(home), Endpoint(url=DEFAULT_URL, token="unused"))
    yield "the command is found", scheduler.missing_program is None
    yield "an empty list reads as no jobs", await scheduler.jobs("e2e-") == []

    await scheduler.create("e2e-schedule-1", "chat_1", PROMPT)
    (job,) = stored()
    yield "create stores the name and the prompt", (job["name"], job["prompt"]) == ("e2e-schedule-1", PROMPT)
    yield "it is to be delivered to the channel", job["deliver"] == "android:chat_1"
    wait = (datetime.fromisoformat(job["next_run_at"]) - datetime.now(UTC)).total_seconds()
    yield "it runs once, at the next tick", job["schedule"]["kind"] == "once" and -60 < wait <= 2
    yield "list gives its id", [each.id for each in await scheduler.jobs("e2e-")] == [job["id"]]

    for name in [*OTHERS, "e2e-twin", "e2e-twin", "e2e-paused"]:
        hermes("create", "every 2h", "e2e-prompt", "--name", name)
    hermes("pause", stored()[-1]["id"])
    yield "a job was paused, to be found below", stored()[-1]["state"] == "paused"
    gone, left = await scheduler.remove("e2e-")
    yield "remove takes all four `e2e-*` jobs, paused or of one name", (len(gone), left) == (4, [])
    yield "the three other jobs stay", {each["name"] for each in stored()} == OTHERS
    yield (
        "a failed remove exits 0, so only a new listing can be trusted",
        hermes("remove", "none").returncode == 0,
    )


async def main():
    programs = environment("hermes", [PIN]).parent
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()  # No HERMES_HOME, and none of the user's keys.
        os.environ.update(HOME=home, PATH=os.pathsep.join([str(programs), os.defpath]), LANG="C.UTF-8")
        results = [each async for each in checks(Path(home))]
    print(f"| Against {PIN} | Holds |\n|---|---|")
    for claim, holds in results:
        print(f"| {claim} | {'yes' if holds else 'NO'} |")
    return 0 if all(holds for _, holds in results) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
