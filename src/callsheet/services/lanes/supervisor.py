"""Starting a lane's services, and watching them while its scripts run."""

import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from callsheet.services import processes
from callsheet.services.credentials import hiding_credentials
from callsheet.services.lanes import seeds
from callsheet.services.lanes.addresses import probe, reserve_addresses
from callsheet.services.lanes.environment import Environment, with_local_programs
from callsheet.services.lanes.errors import StackError
from callsheet.services.lanes.plan import Plan
from callsheet.services.lanes.sources import Checkout
from callsheet.services.lanes.templates import fill_command
from callsheet.services.processes import Process, ending
from callsheet.services.settings import HealthCommand
from callsheet.support.files import MEGABYTE
from callsheet.support.secrets import scrub

_POLL_SECONDS = 0.05
_PROBE_SECONDS = 10.0
_STOP_SECONDS = 120.0
_LAST_WORDS_SECONDS = 3.0  # For tests to write their results, after a service has died under them.


@dataclass(frozen=True)
class _Running:
    process: Process
    folder: Path
    variables: dict[str, str]
    health: str | HealthCommand
    may_detach: bool = False  # With a `stop` command, `start` may return at once, as `compose up -d` does.


class Supervisor:
    """All that it starts is stopped, last first, when `cleanup` closes."""

    def __init__(
        self,
        plan: Plan,
        cleanup: ExitStack,
        tell: Callable[[str], None],
        on_failed_stop: Callable[[StackError], None],
    ) -> None:
        self._plan = plan
        self._cleanup = cleanup
        self._tell = tell
        self._on_failed_stop = on_failed_stop
        self._addresses = reserve_addresses(plan, cleanup)
        self._running: dict[str, _Running] = {}
        self.environment = Environment(plan, self._addresses)

    def bring_up(self, checkouts: Mapping[str, Checkout]) -> None:
        plan = self._plan
        for name, mode in plan.members.items():
            if mode == "fake":  # They need nothing, so they start side by side.
                self._start_fake(name)
        for name, mode in plan.members.items():
            if mode != "fake":
                self._start(name, checkouts.get(name))
            self._await_health(name)
            self._tell(f"{name} is up at {self._addresses[name].url}{' (fake)' if mode == 'fake' else ''}")
            if mode != "fake" and (seed := plan.stack.services[name].seed):
                self._seed(seed, name)
        if plan.lane.seed:
            self._seed(plan.lane.seed, None)

    def run_tests(self, junit: Path, log: Path) -> int | None:
        command = fill_command(self._plan.lane.run, self.environment.placeholders() | {"junit": str(junit)})
        return self._run_script(command, log, self.environment.for_script())

    def check_survivors(self) -> None:
        """A detached service has no process to watch, so its health check speaks for it."""
        self._check_alive()
        for name, running in self._running.items():
            if running.process.exit_code is not None and (problem := self._probe(name, _PROBE_SECONDS)):
                message = f"{name} is no longer healthy: {problem}"
                raise StackError(name, message, rule="service-died", log=running.process.log)

    def _start_fake(self, name: str) -> None:
        service, project = self._plan.stack.services[name], self._plan.stack.config.folder
        command = [sys.executable, "-P", "-m", "callsheet", "fake", str(service.fake)]
        command += ["--port", str(self._addresses[name].port)]
        if service.responses:
            command.append(f"--responses={service.responses}")
        variables = self.environment.inherited
        process = self._launch(name, command, project, variables)
        self._running[name] = _Running(process, project, variables, "/health")

    def _start(self, name: str, checkout: Checkout | None) -> None:
        service = self._plan.stack.services[name]
        folder = checkout.folder if checkout else self._plan.stack.folder(name)
        base = checkout.variables if checkout else with_local_programs(self.environment.inherited, folder)
        variables = self.environment.for_service(name, base)
        process = self._launch(name, self._filled(service.start or "", name), folder, variables)
        self._running[name] = _Running(process, folder, variables, service.health, bool(service.stop))
        if service.stop:
            self._cleanup.callback(self._stop, name, service.stop)

    def _launch(self, name: str, command: processes.Command, folder: Path, env: dict[str, str]) -> Process:
        self._addresses[name].reservation.close()
        # Buffered output would be missing from the log of a service that hangs or is killed.
        env = {"PYTHONUNBUFFERED": "1"} | env
        process = Process(command, cwd=folder, log=self._plan.logs / f"{name}.log", env=env)
        return self._cleanup.enter_context(process)

    def _stop(self, name: str, command: str) -> None:
        finished = self._run_beside(name, command, "stop", _STOP_SECONDS)
        if not finished.ok:
            message = f"{name} may still be running: its stop command {ending(finished.exit_code)}"
            self._on_failed_stop(StackError(f"{name} stop", message, rule="stop-failed", log=finished.log))

    def _await_health(self, name: str) -> None:
        seconds = self._plan.stack.services[name].health_timeout
        deadline = time.monotonic() + seconds
        while problem := self._probe(name, min(_PROBE_SECONDS, max(deadline - time.monotonic(), 1))):
            self._check_alive()
            if time.monotonic() >= deadline:
                raise StackError(
                    name,
                    f"{name} was not healthy within {seconds:g} s: {problem}",
                    rule="unhealthy",
                    log=self._running[name].process.log,
                    hint="check that it listens on {port}, and its `health`; or raise `health_timeout`",
                )
            time.sleep(_POLL_SECONDS)
        self._check_alive()

    def _probe(self, name: str, timeout: float) -> str | None:
        health = self._running[name].health
        if isinstance(health, str):
            return probe(self._addresses[name], health, timeout)
        finished = self._run_beside(name, health.command, "health", timeout)
        said = finished.tail(1)
        return None if finished.ok else f"its check {ending(finished.exit_code)}{f': {said}' if said else ''}"

    def _run_beside(self, name: str, command: str, kind: str, timeout: float) -> processes.Finished:
        running, log = self._running[name], self._plan.logs / f"{name}.{kind}.log"
        command = self._filled(command, name)
        return processes.run(command, cwd=running.folder, log=log, env=running.variables, timeout=timeout)

    def _seed(self, command: str, service: str | None) -> None:
        log = self._plan.logs / (f"{service}.seed.log" if service else "_seed.log")
        with tempfile.TemporaryDirectory(prefix="callsheet-seed-") as folder:
            printed, written = Path(folder, "output"), Path(folder, "variables")
            written.touch()
            variables = self.environment.for_script(service) | {"GITHUB_ENV": str(written)}
            with printed.open("wb") as output:
                try:
                    exit_code = self._run_script(
                        self._filled(command, service), log, variables, output.fileno()
                    )
                finally:  # However it ends, its log must not keep a secret.
                    mistake = self._learn_from_seed(_start_of(printed), _start_of(written), log)
        if exit_code != 0 or mistake:
            self._check_alive()
            problem = ending(exit_code) if exit_code != 0 else f"went wrong: {mistake}"
            message = f"the seed of {service or 'the lane'} {problem}"
            raise StackError(service or "seed", message, rule="seed-failed", log=log)

    def _learn_from_seed(self, printed: str, written: str, log: Path) -> str | None:
        """Keep its variables, and rewrite its log without secrets. Gives what is wrong with `written`."""
        said = printed + _start_of(log, limit=-1)
        seeds.hide_credential_fields(said)
        self.environment.learn(seeds.printed_variables(printed))
        mistake = None
        try:
            self.environment.learn(seeds.written_variables(written))
        except ValueError as error:
            hiding_credentials(seeds.printed_variables(written))
            mistake = str(error)
        if said:
            log.write_text(scrub(said), encoding="utf-8")
        return mistake

    def _run_script(
        self, command: str, log: Path, variables: Mapping[str, str], stdout: int | None = None
    ) -> int | None:
        project = self._plan.stack.config.folder
        deadline = time.monotonic() + self._plan.lane.timeout
        with Process(command, cwd=project, log=log, env=variables, stdout=stdout) as script:
            while script.wait(_POLL_SECONDS) is None and time.monotonic() < deadline:
                try:
                    self._check_alive()
                except StackError:
                    script.wait(_LAST_WORDS_SECONDS)
                    raise
            return script.exit_code

    def _check_alive(self) -> None:
        for name, running in self._running.items():
            exit_code = running.process.exit_code
            if exit_code is None or (exit_code == 0 and running.may_detach):
                continue
            hint = (
                "if `start` returns once the service is up, give it a `stop` command"
                if exit_code == 0
                else None
            )
            message = f"{name} died: it {ending(exit_code)}"
            raise StackError(name, message, rule="service-died", log=running.process.log, hint=hint)

    def _filled(self, command: str, service: str | None) -> str:
        return fill_command(command, self.environment.placeholders(service))


def _start_of(path: Path, limit: int = MEGABYTE) -> str:
    """Empty for a file that the seed removed, or that was never made."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(limit).decode("utf-8-sig", errors="replace")
    return ""
