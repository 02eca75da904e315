"""What reports show of an atom that was checked or executed."""

from collections.abc import Iterator

from callsheet.model.atom import AtomDetail
from callsheet.runs.reports.kinds.view import ResultView
from callsheet.runs.reports.phrases import as_json
from callsheet.support.text import counted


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
