"""What reports show of an end-to-end scenario against a chat gateway."""

from collections.abc import Iterator

from callsheet.model.scenario import ScenarioDetail
from callsheet.runs.reports.kinds.view import ResultView

PARTIAL = "partial"  # The label of a scenario that has a step which only a person can check.


class ScenarioView(ResultView[ScenarioDetail]):
    def subtitle(self) -> str:
        return self.detail.note

    def labels(self) -> list[str]:
        return [PARTIAL] if self.detail.manual_step else []

    def facts(self) -> Iterator[tuple[str, str | None]]:
        yield "Suite", self.result.key.suite
        yield "Seen", self.detail.note
        yield "Check by hand", self.detail.manual_step

    def log(self) -> str:
        return self.detail.log
