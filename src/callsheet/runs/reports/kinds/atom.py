"""What reports show of an atom that was checked or executed."""

import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from callsheet.model.atom import AtomDetail
from callsheet.model.results import Run
from callsheet.runs.reports.kinds.view import ResultView
from callsheet.runs.reports.phrases import as_json
from callsheet.support.text import counted

_CONNECTION_CHECKS = {"connection", "gateway"}


class AtomView(ResultView[AtomDetail]):
    def facts(self) -> Iterator[tuple[str, str | None]]:
        detail = self.detail
        yield "Suite", self.result.key.suite
        yield "File", detail.file
        yield "Checks held", ", ".join(detail.passed)
        yield "Output", None if detail.output is None else as_json(detail.output)
        if standing := detail.standing:
            streak = counted(standing.streak, "success", "successes")
            yield "Stage", f"{standing.stage} ({standing.basis}), {streak} in a row"

    def log(self) -> str:
        return self.detail.log

    def rerun_command(self, run: Run) -> str | None:
        """ARGS and ID are for the reader to fill in, since results keep no arguments or connection."""
        detail, file = self.detail, PurePosixPath(self.detail.file)  # It is ROOT/BUNDLE/ATOM.py.
        atom = ["--bundle", file.parent.name, "--atom", file.stem, "--root", str(file.parent.parent)]
        checks = {*detail.passed, *(each.rule for each in self.result.findings)}
        connection = ["--connection-id", "ID"] * bool(checks & _CONNECTION_CHECKS)
        if detail.standing:  # It was executed.
            return shlex.join(["callsheet", "atom", "run", *atom, "--args", "ARGS", *connection])
        flags = ["--contract", detail.contract] * ("valid-python" in detail.passed)
        flags += ["--strict"] * run.policy.strict + ["--mode", "integration"] * bool(connection)
        return shlex.join(["callsheet", "atom", "test", *atom, *flags, *connection])
