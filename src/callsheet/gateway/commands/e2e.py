"""`callsheet e2e`: twelve scenarios against a running chat gateway."""

import re
from typing import Annotated

from cyclopts import Parameter

from callsheet.gateway.commands.e2e_output import show_scenario, show_summary
from callsheet.gateway.e2e.driver import key_of, load_driver, only_driver
from callsheet.gateway.e2e.scenarios import SCENARIOS, Scenario, find_scenario
from callsheet.gateway.settings import find_endpoint, find_token
from callsheet.model.errors import UsageError
from callsheet.model.results import Provenance, Run
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.flags import NO_OUTPUTS, OutputFlags
from callsheet.runs.listeners import TerminalListener
from callsheet.runs.recorder import RunRecorder
from callsheet.support.config import load_config
from callsheet.support.flags import POSITIVE, SEVERAL, command_app
from callsheet.support.secrets import scrub
from callsheet.support.signals import run_interruptibly
from callsheet.support.terminal import warn

app = command_app(
    "e2e", "Run twelve end-to-end scenarios against a running chat gateway. See docs/reference/gateway.md."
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
    outputs = claim_outputs(out.outputs())
    skipped = _scenarios(skip or [])
    config = load_config()
    token = find_token(token, config)
    endpoint = find_endpoint(config, url=url, token=token, timeout=timeout, device="callsheet-e2e")
    driver = load_driver(config, endpoint, warn)
    provenance = Provenance(targets={"gateway": scrub(endpoint.url)})
    planned = Run(kind="e2e", pending=tuple(map(key_of, SCENARIOS)), provenance=provenance)
    terminal = TerminalListener(show_result=show_scenario, show_summary=show_summary)
    with (
        RunRecorder(planned, outputs, config, [terminal]) as recorder,
        only_driver(warn),
    ):
        try:
            run_interruptibly(driver.play(skipped, recorder.add))
        finally:
            recorder.describe(notes=tuple(driver.notes))
    return exit_code(recorder.run)


def _scenarios(values: list[str]) -> list[Scenario]:
    scenarios = []
    for word in filter(None, re.split(r"[,\s]+", " ".join(values))):
        scenario = find_scenario(word)
        if scenario is None:
            names = ", ".join(each.name for each in SCENARIOS)
            raise UsageError(f'there is no scenario "{word}"', hint=f"--skip takes 1 to 12, or {names}")
        scenarios.append(scenario)
    return scenarios
