"""What reports show of a test that another program ran: a service's own, or a lane's case."""

import shlex
from collections.abc import Iterator

from callsheet.model.process import ProcessDetail
from callsheet.model.results import Run
from callsheet.runs.reports.kinds.view import ResultView
from callsheet.runs.reports.phrases import percent


class ProcessView(ResultView[ProcessDetail]):
    def subtitle(self) -> str | None:
        """The test behind a lane's case."""
        return self.detail.test if self.detail.test != self.result.key.id else None

    def facts(self) -> Iterator[tuple[str, str | None]]:
        detail = self.detail
        yield "Suite", self.result.key.suite
        yield "Test", detail.test
        yield "Command", detail.command
        yield "Exit code", None if detail.exit_code is None else str(detail.exit_code)
        yield "Coverage", None if detail.coverage is None else percent(detail.coverage)
        yield "Not covered", "\n".join(f"{file}: {lines}" for file, lines in detail.missing_lines.items())

    def log(self) -> str:
        return self.detail.log

    def rerun_command(self, run: Run) -> str | None:
        """A lane runs as a whole, since its tests share the services that it starts."""
        command = run.provenance.rerun
        return shlex.join([*command, *["--allow-skips"] * run.policy.allow_skips]) if command else None
