import asyncio
import json
import os
import signal
from pathlib import Path

import pytest
from distributed import LocalCluster

from tests.scripted import call, last_said, run_suite, tools_yaml

WORDINGS = json.dumps([f"lamp {n}" for n in range(40)])
SUITE = tools_yaml("lamp") + f"cases: [{{utterance: {WORDINGS}, tool: lamp}}]"


def answer(body):
    return "No." if last_said(body) == "lamp 7" else call("lamp")


def essentials(ran):
    return [(each["test_number"], each["id"], each["outcome"], each["findings"]) for each in ran.entries]


def test_a_worker_killed_in_mid_run_loses_and_doubles_nothing(cli, model):
    alone = run_suite(cli, SUITE, "--target", model(answer).target)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster:
        victims = [nanny.pid for nanny in cluster.workers.values()]

        async def kill_a_worker(body):
            await asyncio.sleep(0)
            os.kill(victims[0], signal.SIGKILL)
            return answer(body)

        server = model(*[answer] * 20, kill_a_worker, answer)
        spread = run_suite(cli, SUITE, "--target", server.target, "--dask", cluster.scheduler_address)
    with pytest.raises(ProcessLookupError):
        os.kill(victims[0], 0)
    assert (spread.code, spread.results["complete"]) == (1, True)
    assert essentials(spread) == essentials(alone)
    assert len(spread.results["briefings"]) == 1


def test_a_local_cluster_passes_a_workers_refusal_on(cli, model):
    suite = "execute: python:gone\ncases: [{utterance: go, tool: lamp}]"
    ran = run_suite(cli, suite, "--target", model(answer).target, "--dask", "local")
    assert (ran.code, 'cannot import "gone"' in ran.text) == (2, True)


def test_what_acts_or_shares_state_is_refused(cli, model, module):
    server = model("Hi.")
    module("world", "def before(case): pass")
    Path("callsheet.toml").write_text(
        f'[targets.agent]\nkind = "openai"\nurl = "{server.url}"\ncalls = "hidden"'
    )
    acting = run_suite(cli, SUITE, "--target", "agent", "--dask", "local")
    sharing = run_suite(cli, "hooks: python:world\n" + SUITE, "--target", server.target, "--dask", "local")
    assert (acting.code, sharing.code, server.requests) == (2, 2, [])


def test_a_scheduler_that_is_not_there_is_an_error(cli, model, dead_port):
    ran = run_suite(cli, SUITE, "--target", model("Hi.").target, "--dask", f"tcp://127.0.0.1:{dead_port}")
    assert (ran.code, ran.results["complete"], "cannot reach" in ran.text) == (3, False, True)
