"""`callsheet e2e`: twelve scenarios against a running chat gateway."""

import asyncio
import re
import time
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from callsheet.analysis.exit_code import exit_code
from callsheet.cli.options import NO_OUTPUTS, OutputFlags
from callsheet.cli.parsing import POSITIVE, SEVERAL, command_app
from callsheet.e2e.driver import Driver, key_of, load_driver, only_driver
from callsheet.e2e.scenarios import SCENARIOS, Scenario, find_scenario
from callsheet.gateway.settings import find_endpoint, find_token
from callsheet.model.errors import UsageError
from callsheet.model.results import Provenance, Run
from callsheet.reports.gateway_e2e import show_scenario, show_summary
from callsheet.support.config import load_config
from callsheet.support.secrets import scrub
from callsheet.support.signals import cancel_on_sigterm
from callsheet.support.terminal import warn

app = command_app(
    "e2e", "Run twelve end-to-end scenarios against a running chat gateway. See docs/gateway.md."
)


@app.default
def e2e(
    *,
    url: Annotated[str | None, Parameter(help="By default ws://127.0.0.1:8790/ws.")] = None,
    token: Annotated[str | None, Parameter(help="By default ANDROID_TOKEN.")] = None,
    timeout: Annotated[float, POSITIVE, Parameter(help="Seconds for each wait; a turn is one.")] = 120,
    skip: Annotated[list[str] | None, SEVERAL, Parameter(help="Scenarios to leave out, as in 3,5,7.")] = None,
    out: OutputFlags = NO_OUTPUTS,
) -> int:
    skipped = _scenarios(skip or [])
    config = load_config()
    token = find_token(token, config)
    endpoint = find_endpoint(config, url=url, token=token, timeout=timeout, device="callsheet-e2e")
    driver = load_driver(config, endpoint, warn)
    provenance = Provenance(targets={"gateway": scrub(endpoint.url)})
    planned = Run(kind="e2e", pending=tuple(map(key_of, SCENARIOS)), provenance=provenance)
    outputs = out.outputs()
    outputs.begin(planned, config.state_folder, [config.path] if config.path else [])
    started, interrupted = time.perf_counter(), False
    try:
        with only_driver(warn):
            asyncio.run(_play(driver, skipped))
    except (KeyboardInterrupt, asyncio.CancelledError):
        interrupted = True
    run = replace(
        planned,
        results=tuple(driver.results),
        pending=planned.pending[len(driver.results) :],
        interrupted=interrupted,
        provenance=replace(provenance, seconds=time.perf_counter() - started, notes=tuple(driver.notes)),
    )
    try:
        show_summary(run)
    finally:
        outputs.write(run)
    return exit_code(run)


async def _play(driver: Driver, skipped: list[Scenario]) -> None:
    cancel_on_sigterm()
    await driver.play(skipped, show_scenario)


def _scenarios(values: list[str]) -> list[Scenario]:
    scenarios = []
    for word in filter(None, re.split(r"[,\s]+", " ".join(values))):
        scenario = find_scenario(word)
        if scenario is None:
            names = ", ".join(each.name for each in SCENARIOS)
            raise UsageError(f'there is no scenario "{word}"', hint=f"--skip takes 1 to 12, or {names}")
        scenarios.append(scenario)
    return scenarios
