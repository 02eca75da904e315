"""The questions that a report can ask of any result, and their default answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple

from callsheet.model.case import Turn
from callsheet.model.findings import Finding
from callsheet.model.results import OneDetail, Result, Run
from callsheet.model.transcript import Transcript
from callsheet.runs.reports.dialogue import Line


class TitledTranscript(NamedTuple):
    title: str | None
    transcript: Transcript
    findings: Sequence[Finding]
    turns: Sequence[Turn] = ()  # As they were played.


class ResultView(ABC, Generic[OneDetail]):
    """Gives reports the title, facts, evidence and rerun command of one result, whatever its kind.

    All text is as it was recorded. Each report makes it printable and escapes it.
    """

    def __init__(self, result: Result, detail: OneDetail) -> None:
        self.result, self.detail = result, detail

    def title(self) -> str:
        return self.result.description or self.result.key.id

    def subtitle(self) -> str | None:
        """What to say of a result that has no finding."""
        return None

    def labels(self) -> list[str]:
        """Words that qualify the outcome, such as "flaky"."""
        return []

    @abstractmethod
    def facts(self) -> Iterable[tuple[str, str | None]]:
        """Names and values, in the order to show them. Reports leave out those with no value."""

    def log(self) -> str:
        """The evidence of a result that is not a conversation."""
        return ""

    def dialogue(self) -> Iterable[Line]:
        """The evidence of a conversation: the attempt that explains the outcome."""
        return ()

    def timeline(self) -> list[str]:
        """Lines of text that draw who spoke when, for a live call that failed."""
        return []

    def transcripts(self) -> Iterable[TitledTranscript]:
        """Every attempt at a conversation, for a report that has the room."""
        return ()

    def rerun_command(self, run: Run) -> str | None:
        """A shell command that runs this result's case again, where there is one."""
        return None
